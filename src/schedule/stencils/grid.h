// grid.h: the steps that simplify a stencil's loops for the cells away from their edges.
//
// A *grid* is an innermost FOR and the rectangular nest around it. Each step rewrites it for its
// *interior*, and notes how wide a *margin* at each end of each loop the rewrite does not hold for.
#ifndef ADC_SCHEDULE_STENCILS_GRID_H
#define ADC_SCHEDULE_STENCILS_GRID_H

#include "analysis/loops/range.h"
#include "ir/builder.h"

enum { MOST_AXES = 3, WIDEST_MARGIN = 8 };

// The interior is empty unless the bounds lie from 0 to this, so that no subscript wraps around.
enum { LONGEST_AXIS = 1 << 29 };

typedef struct {
    Op *loop;
    bool is_cut;        // Something holds only in its interior.
    int64_t margins[2]; // By End.
    // With a mask, the interior is also empty unless the upper bound plus this is a power of two.
    bool has_mask;
    int64_t mask_excess;
} Axis;

typedef struct {
    Module *module;
    Axis items[MOST_AXES]; // The innermost first.
    int count;
} Grid;

static inline void widen_margin(Axis *axis, End end, int64_t width) {
    axis->is_cut = true;
    axis->margins[end] = width > axis->margins[end] ? width : axis->margins[end];
}

// ---- edges.c ----

// Whether it has an *edge test*, such as `i == n - 1`, or a *wrap*, such as `(i + 1) % n`.
bool has_edges(Module *module, const Axis *axis);
// Gives each the value that it has in the interior. Leaves out the OP_EDGE loops.
void settle_edges(Grid *grid);

// ---- branches.c ----

// Whether the innermost loop has a branch whose accesses could all run whichever way it goes.
bool has_flat_branch(const Grid *grid);
// Takes the accesses out of those branches, so that lanes need no masks for them.
void flatten_branches(Grid *grid);

#endif
