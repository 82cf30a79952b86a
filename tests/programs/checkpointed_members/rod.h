#ifndef ROD_H
#define ROD_H

typedef struct {
    int n;
    double *u, *u_new;
} Grid;

typedef struct {
    Grid *grid;
    const double *kappa;
    double time, *probe; // The probe may be null.
} Rod;

double callers(Rod *rod, int steps);
double repeated(int n, const double *start, const double *kappa, int steps);
double by_value(Grid grid, double rate);
double owned(int n, const double *start, const double *kappa, int steps);

#endif
