// buffers.h: tells apart, within one iteration, the arrays that a time loop swaps between them.
//
// To the points-to analysis each of the swapped pointers may lead to any of the arrays.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_BUFFERS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_BUFFERS_H

#include "transform/derive/sweeps/sweep.h"

typedef struct {
    BitSet buffers; // Reached through these carried pointers, by position.
    BitSet objects; // Reached in any other way.
} Reach;

typedef struct {
    const Sweep *sweep;
    const Region *body;
    BitSet swapped; // The carried pointers that are a permutation of distinct arrays, by position.
    Reach read, written;
} Buffers;

// The values that a carried pointer takes in turn, or none if the loop does more than swap it.
ValueList swap_cycle(Context *context, const Op *loop, int start);

// There are none unless the body is a loop's.
Buffers find_swapped_buffers(const Sweep *sweep, const Region *body);

// Whether the load or store is to a swapped array that is outside `reach` for the whole iteration.
bool is_out_of_reach(const Buffers *buffers, const Op *access, const Reach *reach);

#endif
