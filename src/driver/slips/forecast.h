// forecast.h: what can be told of a call from its arguments, before it runs.
//
// An integer or a pointer is *foreseen* if it comes from the arguments by integer arithmetic, and
// by loads of cells that the function has not written yet. Within a loop, the value that is meant
// is that of the first iteration.
#ifndef ADC_DRIVER_SLIPS_FORECAST_H
#define ADC_DRIVER_SLIPS_FORECAST_H

#include "driver/modes/wrapper.h"
#include "support/pointer_map.h"

// The last step on the way from the entry to an op. The entry's own ops have a null path.
typedef struct Path {
    const Op *op; // An IF, a loop or a call.
    const struct Path *outer;
    int depth;
    bool truth;       // Of an IF's condition.
    bool is_foreseen; // Whether this step and those before it are taken.
} Path;

// A memory op, or a call without a body, as one chain of calls reaches it.
typedef struct {
    const Op *op;
    const Path *path;
} Visit;

// The cells of one kind that have been written.
typedef struct {
    PointerSet *fields;
    BitSet holders; // The objects that have those.
    BitSet objects; // Those that were written other than by member.
} Rewrites;

typedef struct {
    Wrapper *wrapper;
    Context *context;
    const Activity *activity;
    ARRAY(Visit) visits; // In program order.
    Rewrites integers, pointers;
    BitSet stale_loads; // By index: they may follow a write to their cell.
    int budget;         // Of ops to visit.
} Forecast;

const Forecast *make_forecast(Wrapper *wrapper);

// What a callee's parameter stands for along the path; any other value is itself.
Value *passed_value(const Path *path, const Value *value);
// The same, and for what a loop carries, its first value.
Value *first_value(const Path *path, const Value *value);
const Slot *slot_of(const Forecast *forecast, const Value *value); // Null unless an entry argument.

// With a loop, the value must also be the same in all of its iterations.
bool is_foreseen(const Forecast *forecast, const Path *path, const Value *value, const Op *loop);
bool is_step_foreseen(const Forecast *forecast, const Path *step, const Op *loop);
static inline bool is_path_foreseen(const Path *path) { return !path || path->is_foreseen; }

// These two take what is foreseen. A value may be built only where its path is taken.
Value *foresee(const Forecast *forecast, Builder *b, const Path *path, const Value *value);
Builder where_taken(const Forecast *forecast, Builder *b, const Path *path);

Builder where_not_null(Builder *b, Value *pointer);

// What the source would call a pointer that an argument or a global leads to, as in `m->rows[i]`.
const char *describe_pointer(const Forecast *forecast, const Path *path, const Value *pointer);
// The same for a pointer to a struct, with the `->` or `.` that a member follows.
const char *describe_members(const Forecast *forecast, const Path *path, const Value *pointer);

#endif
