// stack.h: the snapshots that a long loop's segments start from.
//
// A snapshot is a record that points to a copy of each part of the state. The records form a stack,
// and each is taken from the tape when the stack first grows that high.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_STACK_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_STACK_H

#include "transform/derive/sweeps/segments/patches.h"

// The first members of a record. It holds the patches of the steps from its segment's first on.
typedef enum {
    RECORD_BELOW,
    RECORD_ABOVE,
    RECORD_SEGMENT,
    RECORD_LOWER,
    RECORD_UPPER
} RecordMember;

typedef enum {
    PARTS_ALL,
    PARTS_VARYING, // The patches that an earlier snapshot may lack.
    PARTS_VISIBLE, // The memory that may be read after the scope.
} StateParts;

typedef struct SnapshotStack {
    const Sweep *sweep;
    LoopState *state; // Its objects are those that are copied whole.
    PatchList patches;
    ValueList variables; // They carry values from one segment to the next.
    const Type *pointer; // To a record.
    int first_variable;  // Among the members of a record. The objects and the patches follow.
} SnapshotStack;

// Locates the state ahead of the loop. Unless that has hindrances, add the variables and lay it
// out.
SnapshotStack *plan_stack(const Sweep *sweep, Builder *b, const Op *loop);
void lay_out_records(SnapshotStack *stack, Builder *b);
// A 64-bit unsigned integer: the bytes of a snapshot that is for those steps.
Value *snapshot_bytes(const SnapshotStack *stack, Builder *b, StepRange steps);
bool has_parts(const SnapshotStack *stack, StateParts parts);
bool is_all_moving(const SnapshotStack *stack); // It has patches, which all move, and no objects.

Value *new_snapshot(const SnapshotStack *stack, Builder *b);
Value *snapshot_above(const SnapshotStack *stack, Builder *b, Value *top); // That may be null.
void save_state(const SnapshotStack *stack, Builder *b, Value *record, StepRange steps,
                StateParts parts);
void restore_state(const SnapshotStack *stack, Builder *b, Value *record, StateParts parts);

#endif
