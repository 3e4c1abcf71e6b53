// A layer whose sizes and arrays are the fields of a struct.
// args: {48;64;f32[3072];f32[48]} f32[64] f32[48]
// args: {1;3;f32[3];f32[1]} f32[3] f32[1]
struct layer { int outputs, inputs; const float *weight, *bias; };

void kernel(const struct layer *layer, const float *in, float *out) {
  for (int o = 0; o < layer->outputs; o++) {
    out[o] = layer->bias[o];
    for (int i = 0; i < layer->inputs; i++)
      out[o] += layer->weight[o * layer->inputs + i] * in[i];
  }
}
