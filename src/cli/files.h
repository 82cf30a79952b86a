// files.h: writes the outputs: all of them whole, or none.
#ifndef ADC_CLI_FILES_H
#define ADC_CLI_FILES_H

#include "support/context.h"

typedef struct {
    const char *path; // Null or "-" for standard output.
    const char *text;
} OutputFile;

bool is_standard_output(const char *path);

// Whether writing to `output` would change the file that `other` names, or is going to name.
bool would_overwrite(Context *context, const char *output, const char *other);

// Fails, and leaves every regular file as it was, if one of the outputs cannot be written.
void write_outputs(Context *context, const OutputFile *outputs, int count);

#endif
