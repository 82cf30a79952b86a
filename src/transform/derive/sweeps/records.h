// records.h: what the layouts of a tape share.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_RECORDS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_RECORDS_H

#include "transform/derive/sweeps/plan.h"

typedef struct {
    const Sweep *sweep;
    Scope *scope;
    ValueMap cells;     // From a kept value to its address in the forward sweep.
    ValueMap again;     // From a forward value to the same in the reverse sweep.
    PointerSet *listed; // Values that are to be kept, and that may be asked for again.
} Taper;

// ---- tape.c ----

void keep_value(const Taper *taper, Value *value); // In the record of the loop around it.
const char *kept_name(const Value *value);
ValueList in_layout_order(Context *context, ValueList values);
// An empty struct, named after the line of a loop or a branch, as in `line_12_step`.
const Type *new_record_type(const Taper *taper, const Op *owner, const char *kind);
void add_fields(const Taper *taper, const Type *type, ValueList values);
// A value is stored as soon as it exists, which for an argument is after `start`.
Builder builder_for_store(const Taper *taper, const Builder *start, const Value *value);
// `record` points to a record whose last fields are for the kept values, or to the only one.
void store_kept(Taper *taper, const Builder *start, Value *record, ValueList kept);

void explain_kept(const Taper *taper, const SweptRegion *swept, ValueList kept);

// ---- hits.c ----

void lay_out_hits(Taper *taper, SearchNest *search, ValueList kept);
Value *keep_in_hit(Taper *taper, const SearchNest *search, Value *value); // Gives its cell.
// Gives the arm's values a record of their own, if they are many and the arm may be rare.
void lay_out_rare_arm(Taper *taper, SweptRegion *arm);

#endif
