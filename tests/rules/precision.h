/* The precision under test: float if SINGLE is defined, or else double. */
#ifndef PRECISION_H
#define PRECISION_H

#include <float.h>

#ifdef SINGLE
typedef float Real;
typedef float _Complex Complex;
#define F(name) name##f
#define LIMIT(name) FLT_##name
#else
typedef double Real;
typedef double _Complex Complex;
#define F(name) name
#define LIMIT(name) DBL_##name
#endif

/* A few times this is an exponent beyond the range. */
enum { FAR = LIMIT(MAX_EXP) / 3 };

#endif
