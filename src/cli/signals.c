// signals.c: puts off the signals that end a program. They are blocked, so no handler is needed.
#include "cli/signals.h"

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM};

static void release_signals(void *resource) {
    const SignalHold *hold = resource;
    sigprocmask(SIG_SETMASK, &hold->outer_mask, NULL);
}

const SignalHold *hold_signals(Context *context) {
    SignalHold *hold = NEW(context, SignalHold);
    sigemptyset(&hold->held);
    for (int i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&hold->held, endings[i]);
    }
    sigprocmask(SIG_BLOCK, &hold->held, &hold->outer_mask);
    context_defer(context, release_signals, hold);
    return hold;
}

void stop_if_signalled(Context *context, const SignalHold *hold) {
    sigset_t pending;
    sigpending(&pending);
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (sigismember(&pending, endings[i]) && sigismember(&hold->held, endings[i]))
            context_unwind(context);
}
