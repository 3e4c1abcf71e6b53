// Attention scores of several heads, with every array behind one struct.
// args: {4;16;48;f32[64];f32[3072];f32[192]}
// args: {1;2;3;f32[2];f32[6];f32[3]}
struct state { int heads, size, seen; const float *query, *keys; float *score; };

void kernel(struct state *s) {
  for (int h = 0; h < s->heads; h++) {
    const float *query = s->query + h * s->size;
    for (int t = 0; t < s->seen; t++) {
      const float *key = s->keys + (t * s->heads + h) * s->size;
      float sum = 0.0f;
      for (int i = 0; i < s->size; i++)
        sum += query[i] * key[i];
      s->score[h * s->seen + t] = sum * 0.25f;
    }
  }
}
