int kernel(int n, int *a, int *b) {
  for (int i = 0; i < n; i++) b[i] = a[i] * 3 + (a[i] >> 1);
  int sum = 0;
  for (int i = 0; i < n; i++) sum += b[n - 1 - i] ^ i;
  return sum;
}
