double kernel(int n, double k, double *a) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] *= k;
  return sum;
}
