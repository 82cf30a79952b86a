// A chain of springs that hangs from the origin.
#ifndef SPRING_H
#define SPRING_H

#define STIFFNESS 2.0

double energy(const double x[LINKS]); // The build defines LINKS.

#endif
