// widen.h: copies a region so that it runs for several lanes at once.
//
// A uniform value stays a scalar, and a varying one becomes lanes; those of a pointer are integers.
// Code that some lanes skip runs under a *mask*, and only if some lane is live, unless it is
// harmless. So a uniform op never does what no lane would have done.
#ifndef ADC_TRANSFORM_BATCH_WIDEN_H
#define ADC_TRANSFORM_BATCH_WIDEN_H

#include "ir/clone.h"
#include "transform/batch/shape.h"
#include "transform/logic.h"

typedef struct {
    Logic *logic;
    const Shape *shape;
    Builder b;
    ValueMap *values; // The counterpart of each value of the region.
    ValueMap *copies; // For a VARIABLE that is not interleaved: the first of the lanes' copies.
    Value *mask;      // Null if every lane is live.
    const Value *lane_number; // The value that counts the lanes, or null.
} Widener;

// One lane, which is known or is counted by a loop.
typedef struct {
    int index;
    Value *counter;
    Builder *before;  // Ahead of that loop.
    ValueMap *arrays; // The lanes that have been put in memory there.
} Lane;

// Whether the region has nothing that lanes cannot do, and would fit the stack several times over.
// If not, gives the reason.
const char *widening_obstacle(const Region *region);

// Adds the ops of the region but its yield. The arguments must have their counterparts.
void widen_ops(Widener *w, const Region *region);

// ---- copies.c ----

void copy_by_elements(Module *module, Function *function, const Region *region);

// ---- widen.c ----

const Type *lanes_for(const Module *module, const Type *type, int width);
const Type *lanes_type_for(const Widener *w, const Type *type);
const Type *counterpart_type(const Widener *w, const Value *value);
void set_counterpart(Widener *w, const Value *value, Value *counterpart);
Value *uniform_value(Widener *w, Value *value);
Value *lanes_of(Widener *w, Value *value); // A uniform value gives its splat.
// The counterpart of `value`, in the form of that of `model`, which it flows into.
Value *counterpart_like(Widener *w, Value *value, const Value *model);
Value *where_live(Widener *w, Value *lanes, Value *otherwise);
bool is_cheap_in_lanes(const Op *op); // A pure op that calls nothing.

// ---- variant.c ----

// A batched function takes lanes for each argument that varies, and gives lanes for each result.
typedef struct {
    Function *function;
    int width;
    uint64_t varying; // Bit i is for argument i.
    bool is_masked;   // A last argument says which lanes are live.
} BatchKey;

// A recursive callee is called lane by lane, as its frames would be several times as large.
bool can_batch_call(Logic *logic, const Op *call);
Function *logic_batch(Logic *logic, BatchKey key);

// ---- by_lane.c ----

// Its type is `type_in_lane`. Integers and addresses are computed again from their parts.
Value *value_in_lane(Widener *w, Builder *b, Value *value, const Lane *lane);
// Runs a copy of the op for each live lane, in their order.
void run_by_lane(Widener *w, const Op *op);

// ---- control.c and memory.c ----

void widen_control(Widener *w, const Op *op); // An IF, FOR, LOOP or CALL.
void widen_memory(Widener *w, const Op *op);
// Whether each lane's pointer is one element past that of the lane before.
bool is_contiguous(const Shape *shape, const Value *lane_number, const Value *pointer);

#endif
