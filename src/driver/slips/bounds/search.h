// search.h: what the steps of the search for an array's bounds share. bounds.c states the method.
#ifndef ADC_DRIVER_SLIPS_BOUNDS_SEARCH_H
#define ADC_DRIVER_SLIPS_BOUNDS_SEARCH_H

#include "analysis/loops/facts.h"
#include "analysis/loops/range.h"
#include "driver/slips/slips.h"

enum { WIDEST_RANGE = 4096 }; // Of a value that is known by nothing but its range.

// A bound on its way to holding only foreseen values.
typedef struct Search {
    ByteBound bound;
    int depth;
    int first_fact; // The steps of the path before this depth speak of another iteration.
    // The last time that a loop's carried value was replaced by what the iteration before left.
    const struct Search *earlier;
    const Value *carried;
} Search;

typedef struct {
    const Forecast *forecast;
    const BitSet *objects;
    ArrayBounds bounds;
    bool is_hull;
    int budget;
} Bounder;

// ---- variables.c ----

bool is_step_invariant(const Forecast *forecast, const OpPath *step);
bool is_carried(const Value *value);
int rank_of_variable(const OpPath *path, const Value *variable);
const Value *changing_variable(const Forecast *forecast, const OpPath *path, Polynomial offset);
Polynomial polynomial_along(const OpPath *path, Polynomial polynomial, bool is_exact);
Polynomial exactly_along(const OpPath *path, const Value *value);

// ---- keep.c ----

bool bound_covers(const ByteBound *wider, const ByteBound *other);
bool can_be_built(const Forecast *forecast, ByteBound bound);
void keep_bound(Bounder *bounder, ByteBound bound);

// ---- ends.c ----

void replace_with(Bounder *bounder, Search search, const Value *variable, Polynomial value);
Polynomial slope_in(Polynomial offset, const Value *variable);
bool seems_to_rise(const Bounder *bounder, const OpPath *path, Polynomial slope);
bool wants_greatest(Bounder *bounder, Search search, const Value *variable);
bool go_to_limit(const Bounder *bounder, ByteBound *bound, Fact fact, const Value *variable,
                 bool is_greatest);
FactList facts_about(const Bounder *bounder, const Search *search, const Value *variable);
void replace_variable(Bounder *bounder, Search search, const Value *variable);

// ---- choices.c ----

void replace_choice(Bounder *bounder, Search search, const Value *chosen);
bool resolve_carried(Bounder *bounder, Search *search);

// ---- bases.c ----

bool is_array_pointer(const Forecast *forecast, const OpPath *path, const Value *pointer);
void settle_base(Bounder *bounder, Search search);

// ---- bounds.c ----

void search_on(Bounder *bounder, Search search);

#endif
