// patches.h: the cells that one access of a loop reaches over a range of steps, and copies of them.
//
// A snapshot of a patch touches just the cells that the loop does. So it needs no length of the
// array, and leaves alone what lies between the rows.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_PATCHES_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_PATCHES_H

#include "analysis/memory/alias.h"
#include "transform/derive/sweeps/state.h"

// Which of a loop's iterations have to be visited to reach all the cells.
typedef enum { VISIT_ALL, VISIT_FIRST, VISIT_LAST } Visit;

// A FOR or an arm of a branch around the access.
typedef struct {
    const Region *region;
    Visit visit;
} Enclosure;

typedef struct {
    const Op *loop;
    Value *address;
    Value *bytes;        // Null if the access is to one element.
    const Type *element; // Of a copy.
    // A pointer that the loop swaps, or null; and the one of its values that this patch is for.
    // That is known ahead of the loop, or else loaded from a member, which a snapshot restores
    // first.
    Value *swapped, *buffer;
    int first_step;    // The access reaches the buffer only if the loop gets to this step.
    Value *is_entered; // Null, or the finder's.
    ARRAY(Enclosure) enclosures; // Innermost first. The last is the loop, if that is a FOR.
    bool varies;                 // Other steps may reach other cells.
    bool moves;                  // The address itself depends on the step.
} Patch;

typedef ARRAY(Patch) PatchList;

// The counter's values [lower, upper). Both are null for a loop that has no counter.
typedef struct {
    Value *lower, *upper;
} StepRange;

// ---- patches.c ----

typedef struct {
    const LoopState *state;
    Aliases aliases;
    OpList writers; // The ops that may change an integer or a pointer between two snapshots.
    // The body of a loop that tests first, and whether its first step gets there; or null.
    const Region *entered_arm;
    Value *is_entered;
} PatchFinder;

PatchFinder new_patch_finder(const LoopState *state, Builder *b); // Ahead of the forward loop.
// Finds patches for all that a snapshot must hold of the object. Fails if there are none.
bool find_patches(PatchFinder *finder, int object, PatchList *patches);
void add_patch(Context *context, PatchList *patches, Patch patch); // Unless another covers it.

// ---- patch_copies.c ----

Value *count_patch(const Sweep *sweep, Builder *b, const Patch *patch,
                   StepRange steps); // A size_t.
void move_patch(const Sweep *sweep, Builder *b, const Patch *patch, StepRange steps, Value *copy,
                bool is_saving);

#endif
