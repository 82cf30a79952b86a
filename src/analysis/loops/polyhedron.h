// polyhedron.h: a set of integer points, and the questions about it that isl answers.
//
// Its coordinates are products of variables. It does not know that n * m has to do with n, so it
// may hold points that no values of the variables give. It also leaves out the constraints that it
// has no space for. Both only make its ranges wider than need be.
#ifndef ADC_ANALYSIS_LOOPS_POLYHEDRON_H
#define ADC_ANALYSIS_LOOPS_POLYHEDRON_H

#include "analysis/loops/polynomial.h"
#include "analysis/loops/range.h"

enum { MOST_COORDINATES = 40, MOST_CONSTRAINTS = 96 };

// A constant, and then a coefficient for each coordinate.
typedef struct {
    int64_t coefficients[1 + MOST_COORDINATES];
} LinearForm;

// A zeroed one holds every point.
typedef struct {
    Term coordinates[MOST_COORDINATES];
    LinearForm constraints[MOST_CONSTRAINTS]; // Each is at least zero.
    int coordinate_count, constraint_count;
} Polyhedron;

void constrain_at_most(Polyhedron *set, Polynomial lesser, Polynomial greater);
void constrain_to_zero(Polyhedron *set, Polynomial polynomial);

// -INFINITY if the set is empty. INFINITY if there is no bound, or if isl gives up.
long double greatest_in(Polyhedron *set, Polynomial polynomial);
Range range_in(Polyhedron *set, Polynomial polynomial);

#endif
