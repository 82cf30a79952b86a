// rounds.h: puts the code between a long loop's marks into a loop, and says when each part runs.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_ROUNDS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_ROUNDS_H

#include "transform/derive/sweeps/segments/segments.h"

// Variables of type bool. If the loop is not reached, they start as its only round needs them.
typedef struct {
    Value *is_first;     // This is the first round.
    Value *has_turned;   // An earlier round has run the rest of the function.
    Value *is_reversing; // This round's segment is reversed. Set it before MARK_TURN.
    Value *goes_on;      // Another round follows. Set it before MARK_END.
} Rounds;

// Whether only branches lie between the scope's region and the marks.
bool can_run_in_rounds(const LongLoop *loop, const Region *root);
Rounds declare_rounds(Builder *b); // Ahead of all that holds a mark.
// Any op may have used any value that was computed before it ran, in this round or an earlier one.
void run_in_rounds(const Sweep *sweep, const LongLoop *loop, Rounds rounds, Region *root);
// Lets later ops use the values that are computed within the regions of `holder`.
void pass_values_out(Module *module, Op *holder);

#endif
