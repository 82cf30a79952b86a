// changes.h: whether what a load read is still there when the reverse sweep wants it.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_CHANGES_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_CHANGES_H

#include "transform/derive/sweeps/sweep.h"

typedef struct Changes Changes;

typedef struct {
    enum { RELOAD_FREELY, RELOAD_AFTER_UNDOING, RELOAD_NEVER } way;
    // What has to be undone: these stores if there are any, and otherwise every store to the load's
    // objects from the index `since` on.
    OpList stores;
    int since;
    Staging *staging;    // Unless it is null, the load is free only if this runs again.
    bool delays_outputs; // The same, if the kernel's final stores are put off.
} Reload;

Changes *find_changes(const Sweep *sweep, Context *scratch); // Within the current scope.

// For a load that is wanted by the adjoints of source ops up to index `last_position`.
Reload find_reload(Changes *changes, const Op *load, int last_position);
// Whether nothing in the loop changes any cell that the load reads there.
bool is_steady_in(Changes *changes, const Op *load, const Op *loop);

typedef enum {
    UNDO_NEVER,
    UNDO_FOR_GOOD,   // Nothing reads its memory after the scope.
    UNDO_FOR_A_TIME, // Its value has to be put back when the scope ends.
} Undo;

Undo way_to_undo(const Sweep *sweep, const Op *op);
OpList stores_to_undo(const Changes *changes, int object); // Those that can be, in program order.

#endif
