// summary.h: makes the errors of a run that has failed into one list to work through.
#ifndef ADC_SUPPORT_SUMMARY_H
#define ADC_SUPPORT_SUMMARY_H

#include "support/diagnostic.h"

// Drops each error that repeats an earlier one. If several are left, adds a note with all the
// options that they offer, to be pasted into the command line.
void summarize_errors(Context *context);

// Whether it lies in a file that adc brings along, such as the rules of a library.
bool is_in_runtime(Location location);

#endif
