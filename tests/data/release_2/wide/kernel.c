int kernel(long long n, int *a) {
  int count = 0;
  for (long long i = 0; i < n && a[i]; i++) count++;
  return count;
}
