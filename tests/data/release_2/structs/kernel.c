struct item { char kind; short count; int total; };
void kernel(int n, struct item *items) {
  for (int i = 0; i < n; i++) items[i].total = items[i].kind * items[i].count;
}
