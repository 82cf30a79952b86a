// targets.h: the functions that an indirect call may lead to.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_TARGETS_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_TARGETS_H

#include "transform/derive/subject/workspace.h"

typedef struct {
    Workspace *workspace;
    FunctionList handed_out; // The functions that a caller could pass a pointer to.
    PointerSet *methods;     // Those of them that are static, and lie in the table of a handle.
    Memo *casts;             // Whether a function is stored as one of another type.
    bool has_users_target;   // One has been found outside the entry's folder.
} TargetFinder;

void find_handed_out(TargetFinder *finder); // Fills those three, which `callers_targets` needs.

// Those whose addresses the program itself brings to the call.
FunctionList known_targets(const TargetFinder *finder, const PointsTo *points_to, const Op *call);
// Whether a test for each of those would recognise every function that the program brings there.
bool fits_every_pointee(const Program *program, const PointsTo *points_to, const Op *call);

bool may_come_from_outside(const PointsTo *points_to, const Op *call); // The call's pointer may.
// Those that the entry's caller may bring to such a call.
FunctionList callers_targets(TargetFinder *finder, const Program *program,
                             const PointsTo *points_to, const Op *call);

#endif
