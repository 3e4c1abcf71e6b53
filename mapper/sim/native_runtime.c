/* The functions that compiled code takes for granted, for a native run. They run inside the sandbox.
 *
 * They are weak, so that a kernel may define its own. The rest of <math.h> is imported (see native_sandbox.py).
 */

#define WEAK __attribute__((weak))

typedef __SIZE_TYPE__ size_t;
typedef unsigned long long u64;
typedef unsigned __int128 u128;

/* Memory and strings. The builtins become single instructions. */

void mapper_fill(void *to, int byte, unsigned size) { __builtin_memset(to, byte, size); }
void mapper_copy(void *to, const void *from, unsigned size) { __builtin_memmove(to, from, size); }

WEAK void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }
WEAK void *memcpy(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
WEAK void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
WEAK void bzero(void *to, size_t size) { __builtin_memset(to, 0, size); }

WEAK void memset_pattern16(unsigned char *to, const unsigned char *pattern, size_t size) {
  for (size_t i = 0; i < size; i++) to[i] = pattern[i % 16];
}

WEAK int memcmp(const unsigned char *a, const unsigned char *b, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (a[i] != b[i]) return a[i] - b[i];
  return 0;
}

WEAK int bcmp(const unsigned char *a, const unsigned char *b, size_t size) { return memcmp(a, b, size); }

WEAK const void *memchr(const unsigned char *text, int byte, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (text[i] == (unsigned char)byte) return text + i;
  return 0;
}

WEAK size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

WEAK int abs(int x) { return x < 0 ? -(unsigned)x : x; }
WEAK long labs(long x) { return x < 0 ? -(unsigned long)x : x; }
WEAK long long llabs(long long x) { return x < 0 ? -(u64)x : x; }
WEAK long long imaxabs(long long x) { return llabs(x); }

/* Integers of 128 bits, by their halves: the operators themselves would call these functions. */

typedef union {
  u128 whole;
  struct { u64 low, high; };
} halves;

static u128 joined(u64 low, u64 high) { return (halves){.low = low, .high = high}.whole; }

WEAK u128 __ashlti3(u128 value, int by) {
  halves x = {value};
  if (by == 0) return value;
  if (by >= 64) return joined(0, x.low << (by - 64));
  return joined(x.low << by, x.high << by | x.low >> (64 - by));
}

WEAK u128 __lshrti3(u128 value, int by) {
  halves x = {value};
  if (by == 0) return value;
  if (by >= 64) return joined(x.high >> (by - 64), 0);
  return joined(x.low >> by | x.high << (64 - by), x.high >> by);
}

WEAK u128 __ashrti3(u128 value, int by) {
  return (__int128)value < 0 ? ~__lshrti3(~value, by) : __lshrti3(value, by);
}

WEAK u128 __multi3(u128 left, u128 right) {
  halves a = {left}, b = {right};
  u64 a0 = (unsigned)a.low, a1 = a.low >> 32, b0 = (unsigned)b.low, b1 = b.low >> 32;
  u64 first = a1 * b0 + (a0 * b0 >> 32);
  u64 second = a0 * b1 + (unsigned)first;
  return joined(a.low * b.low, a1 * b1 + (first >> 32) + (second >> 32) + a.low * b.high + a.high * b.low);
}

/* Floats. `F` is the suffix of the functions on the type `T`, and `LETTER` names the type in the compiler's own. */

#define IS_NAN(x) ((x) != (x))
#define IS_INFINITE(x) __builtin_isinf(x)

#define FLOAT_FUNCTIONS(T, F, LETTER)                                                                   \
  WEAK T fabs##F(T x) { return __builtin_fabs##F(x); }                                                  \
  WEAK T sqrt##F(T x) { return __builtin_sqrt##F(x); }                                                  \
  WEAK T floor##F(T x) { return __builtin_floor##F(x); }                                                \
  WEAK T ceil##F(T x) { return __builtin_ceil##F(x); }                                                  \
  WEAK T trunc##F(T x) { return __builtin_trunc##F(x); }                                                \
  WEAK T rint##F(T x) { return __builtin_rint##F(x); }                                                  \
  WEAK T nearbyint##F(T x) { return __builtin_rint##F(x); }                                             \
  WEAK T roundeven##F(T x) { return __builtin_rint##F(x); }                                             \
  WEAK T copysign##F(T x, T sign) { return __builtin_copysign##F(x, sign); }                            \
                                                                                                        \
  /* Of two zeros, C lets either be the result. */                                                      \
  WEAK T fmin##F(T a, T b) { return b < a || IS_NAN(a) ? b : a; }                                       \
  WEAK T fmax##F(T a, T b) { return b > a || IS_NAN(a) ? b : a; }                                       \
                                                                                                        \
  WEAK T round##F(T x) {                                                                                \
    T whole = __builtin_trunc##F(x);                                                                    \
    return __builtin_fabs##F(x - whole) >= (T)0.5 ? whole + __builtin_copysign##F(1, x) : whole;        \
  }                                                                                                     \
                                                                                                        \
  WEAK T __powi##LETTER##f2(T base, int exponent) {                                                     \
    T product = 1;                                                                                      \
    for (unsigned rest = abs(exponent); rest; rest /= 2, base *= base)                                  \
      if (rest % 2) product *= base;                                                                    \
    return exponent < 0 ? 1 / product : product;                                                        \
  }                                                                                                     \
                                                                                                        \
  /* An infinite complex number becomes its direction. Then its partner's NaNs count as zeros. */       \
  static T direction##F(T x) { return __builtin_copysign##F(IS_INFINITE(x) ? 1 : 0, x); }               \
  static T number##F(T x) { return IS_NAN(x) ? __builtin_copysign##F(0, x) : x; }                       \
                                                                                                        \
  /* (a + bi)(c + di). C's Annex G makes it infinite, and not NaN, if a factor or a term is. */         \
  void mapper__mul##LETTER##c3(T *result, T a, T b, T c, T d) {                                         \
    result[0] = a * c - b * d;                                                                          \
    result[1] = a * d + b * c;                                                                          \
    int left = IS_INFINITE(a) || IS_INFINITE(b), right = IS_INFINITE(c) || IS_INFINITE(d);              \
    int term = IS_INFINITE(a * c) || IS_INFINITE(b * d) || IS_INFINITE(a * d) || IS_INFINITE(b * c);    \
    if (!IS_NAN(result[0]) || !IS_NAN(result[1]) || !(left || right || term)) return;                   \
    a = left ? direction##F(a) : number##F(a);                                                          \
    b = left ? direction##F(b) : number##F(b);                                                          \
    c = right ? direction##F(c) : number##F(c);                                                         \
    d = right ? direction##F(d) : number##F(d);                                                         \
    result[0] = __builtin_inf##F() * (a * c - b * d);                                                   \
    result[1] = __builtin_inf##F() * (a * d + b * c);                                                   \
  }

FLOAT_FUNCTIONS(float, f, s)
FLOAT_FUNCTIONS(double, , d)
