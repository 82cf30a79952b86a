// rerun.h: models a loop that only reads by running it again, if it has met a tie.
#ifndef ADC_TRANSFORM_DERIVE_TIES_RERUN_H
#define ADC_TRANSFORM_DERIVE_TIES_RERUN_H

#include "transform/derive/ties/model.h"

typedef struct {
    Model model; // Its fork comes after the loop, and has a result for each of the loop's.
    Op *loop, *copy;
    ValueMap copies; // Of the loop's values.
    Value *is_tied;  // A variable.
} Rerun;

// Call these in order, and change the copy after the first. If one fails, nothing has changed.
bool open_rerun(Rerun *rerun, Tie *tie, Op *loop);
bool disarm_rerun(Rerun *rerun);
void note_tie(const Rerun *rerun, Builder *b, Value *is_met); // `b` is within the loop.
// Gives one of the loop's results the model's derivative, if it has any.
void lend_result(const Rerun *rerun, Value *result);

#endif
