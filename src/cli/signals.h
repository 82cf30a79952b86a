// signals.h: puts off the signals that end a program, until what it has begun is cleaned up.
#ifndef ADC_CLI_SIGNALS_H
#define ADC_CLI_SIGNALS_H

#include "support/context.h"

#include <signal.h>

typedef struct {
    sigset_t held, outer_mask;
} SignalHold;

// They take effect when the context is released, after every clean-up that is deferred from now on.
const SignalHold *hold_signals(Context *context);

// Unwinds if one of them has come.
void stop_if_signalled(Context *context, const SignalHold *hold);

#endif
