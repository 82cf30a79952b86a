// workshop.h: a temporary folder, and the programs that are run to work in it.
//
// The folder is removed when the context is released. A signal that would end adc before then ends
// those programs, and takes effect once the folder is gone.
#ifndef ADC_CLI_WORKSHOP_H
#define ADC_CLI_WORKSHOP_H

#include "support/array.h"

typedef struct Workshop Workshop;

Workshop *open_workshop(Context *context);

// The path of a file there. The folders in `name` are made.
const char *workshop_path(const Workshop *workshop, const char *name);
const char *read_workshop_file(const Workshop *workshop, const char *name);

// Runs a program without a shell, and gives its status as waitpid does. The file `log` takes what
// it writes to standard error. Fails if it cannot be started.
int run_in_workshop(Workshop *workshop, StringList words, const char *log);

#endif
