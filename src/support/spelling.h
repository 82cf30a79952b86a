// spelling.h: guesses which name a mistyped one was meant to be.
#ifndef ADC_SUPPORT_SPELLING_H
#define ADC_SUPPORT_SPELLING_H

#include "support/array.h"

// The end of a message, "; did you mean 'name'?", or "" if no name is close.
const char *did_you_mean(Context *context, const char *typed, StringList names);

#endif
