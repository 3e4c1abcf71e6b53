/* As glibc's does, this header brings int8_t, uint, ssize_t, BYTE_ORDER and the rest of <sys/types.h>. */
#include_next <stdlib.h>
#if defined(_BSD_SOURCE) || defined(_GNU_SOURCE)
#include <bits/glibc_types.h>
#endif
