/* As glibc's does, this header brings <sys/types.h>. */
#include_next <sys/param.h>
#include <bits/glibc_types.h>
