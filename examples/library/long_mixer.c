// A loop body that is too large for one configuration of the stock array.
// args: 256 i32[256] i32[256]
// args: 1 i32[1] i32[1]
#define MIX(k) x = (x ^ (x >> (5 + (k) % 7))) * (2 * (k) + 3) + (x << 3);
#define MIX8(k) MIX(k) MIX(k + 1) MIX(k + 2) MIX(k + 3) MIX(k + 4) MIX(k + 5) MIX(k + 6) MIX(k + 7)
#define MIX32(k) MIX8(k) MIX8(k + 8) MIX8(k + 16) MIX8(k + 24)

void kernel(int n, const unsigned *in, unsigned *out) {
  for (int i = 0; i < n; i++) {
    unsigned x = in[i];
    MIX32(0) MIX32(32) MIX32(64)
    out[i] = x;
  }
}
