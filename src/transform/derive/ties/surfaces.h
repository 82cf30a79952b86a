// surfaces.h: finds the kinks of a function that lie on the same surface, and so may cancel.
//
// `fmax(a, b)`, `fabs(b - a)` and `exp(a - b) > 1` all switch where a equals b.
#ifndef ADC_TRANSFORM_DERIVE_TIES_SURFACES_H
#define ADC_TRANSFORM_DERIVE_TIES_SURFACES_H

#include "analysis/activity/activity.h"
#include "ir/clone.h"

typedef struct Descent Descent;
typedef ARRAY(struct Kink *) KinkList;

// A place where an op switches between two formulas, as x passes y.
typedef struct Kink {
    Op *op;
    int operand; // 0, but for the second kink of `copysign`.
    Value *x, *y;
    Descent *descent;
    struct Kink *leader; // The first kink of its group, or one that leads there.
    KinkList group;      // Of that first kink: all the members.
} Kink;

typedef ARRAY(KinkList) KinkGroups;

bool has_kink(const Op *op); // It chooses by the order of floats, or by a sign.

// Each group has two kinks or more, in program order.
KinkGroups find_kink_groups(const Activity *activity, const Function *function);

// The slope of x - y, when the inputs move off the surface in one direction or the other. The
// direction is the same for all of a group. The slope is often a constant.
Value *drift_of(Builder *b, const Kink *kink, int direction);

// ---- kinks.c ----

// Grafts that side onto each `fabs`, `fmax` and the like. A test or a sign that takes the other
// side is entered in `beside`, with what it is on the right one. Returns whether it added any op.
bool align_kinks(const Activity *activity, const Function *function, ValueMap *beside);

// Gives each `fabs` slope 1 at 0, as the second derivative of |x| * |x| needs.
bool lean_magnitudes(const Activity *activity, const Function *function);

#endif
