// versions.h: the tests under which a loop gets a second version.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_VERSIONS_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_VERSIONS_H

#include "analysis/activity/activity.h"
#include "analysis/loops/footprint.h"
#include "ir/builder.h"

typedef struct {
    Area *read, *written;
} ApartAreas;

typedef struct ScratchInspection ScratchInspection;

typedef struct {
    Op *loop;
    PolynomialList conditions; // Each has to be at least zero.
    Footprint footprint;
    ARRAY(ApartAreas) pairs;                      // Each has to be apart.
    ARRAY(const ScratchInspection *) inspections; // Each has to find its object to be scratch.
} Version;

typedef ARRAY(Version) VersionList;

// Adds those that let a nest load its arrays again, or tape them once. See nest_tests.c.
void choose_nest_versions(const Activity *activity, VersionList *versions);

// ---- inspector.c ----

// Null if no test can show the object to be scratch in the loop, or if it does not seem to be.
ScratchInspection *plan_inspection(const Activity *activity, Op *loop, int object);
// Gives the test's outcome. From then on the analyses take it to hold wherever the loop runs.
Value *build_inspector(Builder *b, const ScratchInspection *inspection);

#endif
