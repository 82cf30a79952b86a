// changes.h: whether what a load read is still there when the reverse sweep wants it.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_CHANGES_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_CHANGES_H

#include "transform/derive/sweeps/sweep.h"

typedef struct Changes Changes;

// Objects that one access may touch form a group, which is named by one of them.
typedef struct {
    enum { RELOAD_FREELY, RELOAD_AFTER_UNDOING, RELOAD_NEVER } way;
    int group;
    int since; // Every store to the group from this index on has to be undone.
} Reload;

const Changes *find_changes(Context *context, const Sweep *sweep); // Within the current scope.

// For a load that is wanted by the adjoints of source ops up to index `last_position`.
Reload find_reload(const Changes *changes, const Op *load, int last_position);

bool can_be_undone(const Sweep *sweep, const Op *op);
const OpList *stores_to_group(const Changes *changes, int group); // Those that can be undone.

#endif
