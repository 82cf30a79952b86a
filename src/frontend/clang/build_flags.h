// build_flags.h: turns the command that builds a file into the flags to read it with.
#ifndef ADC_FRONTEND_CLANG_BUILD_FLAGS_H
#define ADC_FRONTEND_CLANG_BUILD_FLAGS_H

#include "support/array.h"

typedef struct FlagFilter FlagFilter;

// `later` are the flags that will follow each command's. With `is_for_host`, the code is to run
// here, so a command's own target is dropped.
FlagFilter *flag_filter_new(Context *context, StringList later, bool is_for_host);

// `command` starts with the compiler, and runs in `directory`. The paths in the result do not
// depend on the working directory.
StringList flags_of_command(FlagFilter *filter, const char *directory, StringList command);

const char *path_from(Context *context, const char *directory, const char *path);

#endif
