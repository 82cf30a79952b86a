// searches.h: nests of loops whose reverse sweep has work only where a test has passed.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SEARCHES_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SEARCHES_H

#include "transform/derive/sweeps/sweep.h"

// The *path* of a search is the loops and branches from `outermost` down to `hit`.
struct SearchNest {
    const Scope *scope;
    const Op *outermost;          // A source loop.
    const Region *hit;            // The source arm that holds all the work.
    SweptRegion *home;            // The innermost loop's body, which lists all that a hit keeps.
    Value *record, *record_again; // Of the current hit, in each sweep.
};

// Marks the ops on the path, if a search starts at this loop.
void find_search(const Sweep *sweep, const Op *loop);
SearchNest *search_through(const Sweep *sweep, const Op *op); // Null unless the op is on a path.
// What stands for a loop on the path in the reverse sweep. Its first region is the body.
Op *repeat_for_hits(const Sweep *sweep, Builder *b, const Op *loop);
Builder builder_at_hit(const Sweep *sweep,
                       const SearchNest *search); // Where it starts, going forward.

// Whether the data decides if this arm of a source branch runs, and it may do so seldom.
bool may_be_rare(const Sweep *sweep, const Region *arm);

#endif
