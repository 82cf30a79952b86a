// compile_commands.h: takes each file's flags from a project's compile_commands.json.
#ifndef ADC_FRONTEND_CLANG_COMPILE_COMMANDS_H
#define ADC_FRONTEND_CLANG_COMPILE_COMMANDS_H

#include "frontend/frontend.h"

// ---- build_flags.c ----

typedef struct FlagFilter FlagFilter;

// `later` are the flags that will follow each command's. With `is_for_host`, the code is to run
// here, so a command's own target is dropped.
FlagFilter *flag_filter_new(Context *context, StringList later, bool is_for_host);

// `command` starts with the compiler, and runs in `directory`. The paths in the result do not
// depend on the working directory.
StringList flags_of_command(FlagFilter *filter, const char *directory, StringList command);

const char *path_from(Context *context, const char *directory, const char *path);

// ---- compile_commands.c ----

// The inputs for `paths`, or for every C file that `directory`/compile_commands.json lists if there
// are none. Fails if the database is unusable or lacks a file.
SourceInputList read_compile_commands(Context *context, const char *directory, StringList paths,
                                      FlagFilter *filter);

#endif
