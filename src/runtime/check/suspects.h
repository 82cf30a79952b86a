// suspects.h: the kinds of code that may be why a derivative is wrong. adc includes it too.
#ifndef ADC_CHECK_SUSPECTS_H
#define ADC_CHECK_SUSPECTS_H

// Each says what counts as a hit when the function is traced.
typedef enum {
    SUSPECT_CLAIM,       // A rule, or something said to be constant, is reached.
    SUSPECT_EQUALITY,    // A test for equality finds it.
    SUSPECT_KINK,        // An op that chooses between two formulas is at its tie.
    SUSPECT_BRANCH,      // Any other comparison holds.
    SUSPECT_SINGULARITY, // A result is finite, and its slope is not.
    SUSPECT_OVERFLOW,    // A result is not finite, though all that the inputs gave it is.
    SUSPECT_FLAT,        // Code runs that is flat where its author most likely means a slope.
    SUSPECT_SOLVER,      // An iteration stops with no step since it last stopped.
} SuspectKind;

#endif
