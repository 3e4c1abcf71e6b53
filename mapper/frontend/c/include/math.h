/* With g++, <math.h> and <cmath> bring <stdlib.h>, and so its types. */
#include_next <math.h>
#ifdef __cplusplus
#include <bits/glibc_types.h>
#endif
