// bundle.h: like operations in one iteration of a loop, which one vector op can do together.
//
// Small matrices are unrolled into scalars, and a loop that carries them cannot go in lanes. Its
// body still does the same to each entry of a row:
//
//     p0 = f * a0; p1 = f * a1; p2 = f * a2        =>        p = f * a
//
// A *bundle* is a few floats that go in the lanes of one value. No sum is regrouped, so each lane
// has the very bits of its scalar.
#ifndef ADC_SCHEDULE_BUNDLES_BUNDLE_H
#define ADC_SCHEDULE_BUNDLES_BUNDLE_H

#include "ir/clone.h"

enum { SMALLEST_BUNDLE = 3, LARGEST_BUNDLE = 8 };

typedef struct {
    Value *items[LARGEST_BUNDLE];
    int count;
} Scalars;

typedef struct ScalarBundle ScalarBundle;
struct ScalarBundle {
    Scalars scalars;
    // If it is computed, its scalars are the results of like ops or of one IF, or the loop carries
    // them. Otherwise it is gathered from them, wherever they are.
    bool is_computed;
    // Of a computed one: the operands of its ops, what each arm yields, or what the loop starts
    // with and goes on with.
    ScalarBundle *inputs[3];
    bool is_followed;   // Its users have been looked at.
    ScalarBundle *next; // Another with the same first scalar.
};

// What is known of each value within a loop, which has to be numbered.
typedef struct {
    Context *context;
    Op *loop;
    PointerMap *owners; // From a scalar to the one bundle that computes it.
} Bundling;

static inline ScalarBundle *owner_of(const Bundling *bundling, const Value *scalar) {
    return pointer_map_find(bundling->owners, scalar);
}

// ---- grouping.c ----

Bundling find_bundles(Context *context, Op *loop);
int lane_of_scalar(const ScalarBundle *bundle, const Value *scalar); // -1 if it has none.
bool is_uniform(const Scalars *scalars);                             // They are all one value.

// ---- rebuild.c ----

// Builds the loop again with vectors, and gives the copy. `results` gets those of the old loop.
Op *rebuild_loop(Builder *b, const Bundling *bundling, ValueList *results);

#endif
