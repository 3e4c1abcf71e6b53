// Counts a word in a text, with a table of where to resume after a mismatch.
// args: [0,1,0,2]:u8 [0,0,1,0]:i32 1024 u8[1024]:0..2 [0]:i32
// args: [0,1,0,2]:u8 [0,0,1,0]:i32 0 u8[1] [0]:i32
void kernel(const char *word, const int *resume, int n, const char *text, int *found) {
  int matched = 0;
  for (int i = 0; i < n; i++) {
    while (matched > 0 && word[matched] != text[i])
      matched = resume[matched - 1];
    if (word[matched] == text[i])
      matched++;
    if (matched == 4) {
      ++*found;
      matched = resume[3];
    }
  }
}
