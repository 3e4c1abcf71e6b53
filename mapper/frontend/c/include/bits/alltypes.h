/* Most headers of the C library include this one. Those of glibc bring these names for the exact-width types. */
#include_next <bits/alltypes.h>
#ifndef __MAPPER_EXACT_TYPES
#define __MAPPER_EXACT_TYPES
typedef signed char __int8_t;
typedef unsigned char __uint8_t;
typedef short __int16_t;
typedef unsigned short __uint16_t;
typedef int __int32_t;
typedef unsigned __uint32_t;
typedef long long __int64_t;
typedef unsigned long long __uint64_t;
#endif
