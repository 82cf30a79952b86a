#ifndef PARTS_H
#define PARTS_H

extern double offset;

double inner(double x);
double outer(double x);

static inline double half(double x) { return x / 2; }

#endif
