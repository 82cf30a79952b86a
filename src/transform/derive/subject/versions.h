// versions.h: the tests under which a loop gets a second version.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_VERSIONS_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_VERSIONS_H

#include "analysis/activity/activity.h"
#include "analysis/loops/footprint.h"

typedef struct {
    Area *read, *written;
} ApartAreas;

typedef struct {
    Op *loop;
    PolynomialList conditions; // Each has to be at least zero.
    Footprint footprint;
    ARRAY(ApartAreas) pairs; // Each has to be apart.
} Version;

typedef ARRAY(Version) VersionList;

// Adds those that let a nest load its arrays again, or tape them once. See nest_tests.c.
void choose_nest_versions(const Activity *activity, VersionList *versions);

#endif
