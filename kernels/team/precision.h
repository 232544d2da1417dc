/* The type of the work done on each observation. Parameters and sums are always double. */
#ifndef EMFIT_TEAM_PRECISION_H
#define EMFIT_TEAM_PRECISION_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* REAL_LOG_FLOOR bounds exp's argument: low enough to change no sum, and high enough that products
 * of the result are never denormal, which is slow. REAL_TINY is a little above its exponential. */
#if EMFIT_PRECISION == 32
typedef float real;
typedef int32_t real_bits;
#define REAL_EPSILON FLT_EPSILON
#define REAL_MAX_EXPONENT FLT_MAX_EXP
#define REAL_LOG_FLOOR (-60.0F)
#define REAL_TINY 1e-24
#else
typedef double real;
typedef int64_t real_bits;
#define REAL_EPSILON DBL_EPSILON
#define REAL_MAX_EXPONENT DBL_MAX_EXP
#define REAL_LOG_FLOOR (-460.0)
#define REAL_TINY 1e-198
#endif

#endif
