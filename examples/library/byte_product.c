// A product of matrices of signed bytes, scaled back to bytes.
// args: {24;24;48;7} i8[1152] i8[1152] i8[576]
// args: {3;5;7;4} i8[21] i8[35] i8[15]
struct shape { int rows, columns, depth, shift; };

void kernel(const struct shape *shape, const signed char *a, const signed char *b, signed char *out) {
  for (int r = 0; r < shape->rows; r++)
    for (int c = 0; c < shape->columns; c++) {
      int sum = 0;
      for (int k = 0; k < shape->depth; k++)
        sum += a[r * shape->depth + k] * b[c * shape->depth + k];
      sum >>= shape->shift;
      out[r * shape->columns + c] = sum > 127 ? 127 : sum < -128 ? -128 : sum;
    }
}
