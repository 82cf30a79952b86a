// compile_commands.h: takes each file's command from a project's compile_commands.json.
#ifndef ADC_FRONTEND_CLANG_COMPILE_COMMANDS_H
#define ADC_FRONTEND_CLANG_COMPILE_COMMANDS_H

#include "frontend/clang/build_flags.h"
#include "frontend/frontend.h"

// The inputs for `paths`, or for every C file that `directory`/compile_commands.json lists if there
// are none. Fails if the database is unusable or lacks a file.
SourceInputList read_compile_commands(Context *context, const char *directory, StringList paths,
                                      FlagFilter *filter);

#endif
