// shortcuts.h: runs the general side of a test for equality as the model of the special side.
#ifndef ADC_TRANSFORM_DERIVE_TIES_SHORTCUTS_H
#define ADC_TRANSFORM_DERIVE_TIES_SHORTCUTS_H

#include "transform/derive/ties/tie.h"

// ---- equality.c ----

// The constant that a test for the equality of varied floats gives off its tie. Null for other ops.
Value *usual_result(const Activity *activity, const Op *op);

// ---- shortcuts.c ----

// What has been done to the sides of a function that are their own models.
typedef struct {
    OpList flags; // Each gives the `is_model` of one.
    PointerSet *guarded;
} SharedSides;

typedef struct {
    Tie *tie;
    Op *branch;
    int general;     // Which of its regions runs beside the tie.
    Value *is_tied;  // Holds where the other region runs only because of the tie.
    ValueMap *moved; // For numbers that differ just beside the tie: their values there.
    SharedSides *sharing;
    bool is_kink; // Neither side is the more general.
} Shortcut;

// Returns why the general side cannot be run, or null if it is run or is of no use.
const char *follow_shortcut(Shortcut shortcut);

// ---- sharing.c ----

// Has the general side be its own model. False if what it writes could not be put back.
bool share_general_side(Shortcut shortcut);

// ---- exits.c ----

OpList equality_exits(const Activity *activity, const Op *loop);
// Whether the test's tie ends the loop around the branch, whose general side is then not all there.
bool cuts_loop_short(const Activity *activity, const Op *branch, const Op *test);
// Models a loop that only reads, and that the tests may end early. Gives what each of its
// results would have been without them, or nothing.
ValueList follow_exits(const Activity *activity, Op *loop, OpList tests);

// ---- series.c ----

bool follow_series(const Activity *activity, Op *loop); // Returns whether it is one.

#endif
