// depfile.h: writes the rules that tell Make and Ninja when to run adc again.
#ifndef ADC_CLI_DEPFILE_H
#define ADC_CLI_DEPFILE_H

#include "support/array.h"

// Fails if a path has a line break, which the format cannot hold.
const char *depfile_text(Context *context, StringList outputs, StringList files_read);

#endif
