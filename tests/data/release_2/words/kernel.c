int kernel(int n, const int *from, int *to) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += to[i] = from[i] + 1;
  return sum;
}
