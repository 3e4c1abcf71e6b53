// A filter on 16-bit samples that keeps its history between calls, and walks by pointers.
// args: {16;i16[143];i16[16]:-2000..2000} i16[128] i16[128] 128
// args: {2;i16[4];i16[2]} i16[3] i16[3] 3
struct filter { int taps; short *history; const short *weight; };

void kernel(const struct filter *filter, const short *in, short *out, int n) {
  short *oldest = filter->history, *newest = oldest + filter->taps - 1;
  while (n--) {
    *newest++ = *in++;
    const short *sample = oldest++, *weight = filter->weight;
    int sum = 0;
    for (int left = filter->taps; left; left--)
      sum += *sample++ * *weight++;
    sum >>= 15;
    *out++ = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
  }
  for (int t = 0; t < filter->taps - 1; t++)
    filter->history[t] = oldest[t];
}
