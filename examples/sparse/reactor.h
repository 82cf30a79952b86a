// A Brusselator: two chemicals that react and spread on a square grid, whose edges let nothing out.
#ifndef REACTOR_H
#define REACTOR_H

#include <nvector/nvector_serial.h>

typedef struct {
    int side; // Cells along an edge. Each has its two concentrations next to each other.
    double feed, conversion, spread;
} Reactor;

int react(sunrealtype t, N_Vector y, N_Vector ydot, void *user_data);

#endif
