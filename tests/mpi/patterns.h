// The functions of patterns.c, which all take N inputs and may write N outputs on each rank.
#include <mpi.h>

enum { N = 8, MOST_RANKS = 4, BUFFERED = 400 };

#define SPLIT_PATTERNS(X)                                                                          \
    X(ring)                                                                                        \
    X(chain)                                                                                       \
    X(halo)                                                                                        \
    X(waits_out_of_order)                                                                          \
    X(split_phases)                                                                                \
    X(any_source)                                                                                  \
    X(workers)                                                                                     \
    X(polling)                                                                                     \
    X(array_polling)                                                                               \
    X(active_on_one_rank)                                                                          \
    X(constants_overwrite)                                                                         \
    X(recursive_sum)                                                                               \
    X(both_precisions)                                                                             \
    X(rooted)                                                                                      \
    X(everywhere)                                                                                  \
    X(in_place)                                                                                    \
    X(running_sums)                                                                                \
    X(unequal_shares)                                                                              \
    X(traded_shares)                                                                               \
    X(solver)                                                                                      \
    X(extremes)                                                                                    \
    X(passive)

// A split derivative would outlast this one's communicator.
#define PATTERNS(X) SPLIT_PATTERNS(X) X(own_communicator)

#define DECLARE(name) double name(const double *x, double *y, MPI_Comm comm);
PATTERNS(DECLARE)
#undef DECLARE

double tie(double x, MPI_Comm comm);
double losing_root(double x, MPI_Comm comm);
double buffered_exchange(const double *x, MPI_Comm comm);
double large_exchange(const double *x, int n, MPI_Comm comm);
