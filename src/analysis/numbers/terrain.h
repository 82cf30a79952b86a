// terrain.h: what the place of an op says about how often it runs, and about what it computes.
#ifndef ADC_ANALYSIS_NUMBERS_TERRAIN_H
#define ADC_ANALYSIS_NUMBERS_TERRAIN_H

#include "analysis/activity/activity.h"

enum { DEEPEST_LOOP = 6 }; // Deeper ones count as this deep.

typedef struct {
    Context *context;
    const Activity *activity;
    int *depths; // By op index: how many loops are around it, counting those of its callers.
    // The nodes of the graph of dependence that feed back into themselves through much arithmetic,
    // as in a simulation or a filter, and unlike an array that is rescaled in place.
    BitSet state;
    OpList arithmetic; // The ops that compute floating values, those of the deepest loops first.
} Terrain;

Terrain survey_terrain(const Activity *activity);

// Whether the op computes floating results from its operands alone.
bool is_real_arithmetic(const Op *op);
const Value *value_of_node(const Terrain *terrain, int node); // Null for memory and calls.

static inline int depth_of(const Terrain *terrain, const Op *op) {
    return terrain->depths[op->index];
}

#endif
