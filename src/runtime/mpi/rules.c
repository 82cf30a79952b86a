// rules.c: all the rules for MPI, with those that move floats once in each precision.
#include "requests.h"

#define real double
#define REAL MPI_DOUBLE
#define REAL_INT MPI_DOUBLE_INT
#define TYPED(name) name
// clang-format off: each uses those before it.
#include "blocks.h"
#include "pairs.h"
#include "collectives.h"
#include "shares.h"
#undef real
#undef REAL
#undef REAL_INT
#undef TYPED

#define real float
#define REAL MPI_FLOAT
#define REAL_INT MPI_FLOAT_INT
#define TYPED(name) name##f
#include "blocks.h"
#include "pairs.h"
#include "collectives.h"
#include "shares.h"
