/* As glibc's does, this header brings <stddef.h> and <stdio.h>. */
#include_next <malloc.h>
#include <stddef.h>
#include <stdio.h>
