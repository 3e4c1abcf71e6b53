static const unsigned char table[4] = {200, 1, 90, 7};
int kernel(int n, unsigned char *text, short *out) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += out[i] = table[text[i] & 3] - 100;
  return sum;
}
