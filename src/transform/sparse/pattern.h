// pattern.h: the transform that finds which entries of a Jacobian or a Hessian may be nonzero.
//
// It is forward mode with sets of inputs in place of tangents. A set is a node of a graph that
// grows at run time, so a union takes constant time; runtime/helpers/entries.c works out the
// entries from the finished graph. A shadow's cell holds a node's *handle*, which is a float that
// is only ever moved, and is zero for the empty set.
//
// A variant runs only the slices of structure.h, and logs its stores to the caller's memory so that
// they can be undone. Its *fingerprint* runs the same slices with no sets, and hashes each integer
// that enters them.
#ifndef ADC_TRANSFORM_SPARSE_PATTERN_H
#define ADC_TRANSFORM_SPARSE_PATTERN_H

#include "transform/derive/subject/subject.h"

typedef enum { FINDS_FINGERPRINT, FINDS_JACOBIAN, FINDS_HESSIAN } PatternGoal;

// What every variant takes after its other arguments.
typedef struct {
    Value *state; // A void *: the graph, or else the hash.
    Value *log;   // A void **: the stores that have to be undone.
    Value *tape;  // All of its memory comes from here.
} PatternRun;

void pass_pattern_run(Context *context, PatternRun run, ValueList *arguments);
// Tells the graph of a block of shadow memory. It has to know of all that are made for a call.
void declare_shadow(Builder *b, Value *graph, Value *shadow, Value *bytes);

// A fingerprint takes the entry's arguments. The others take and give what a combined tangent does
// (see variants.h), though the entry's own result means nothing.
Function *logic_pattern(Logic *logic, const Subject *subject, PatternGoal goal);

#endif
