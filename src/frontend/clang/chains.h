// chains.h: refuses a chain of `else if`s that Clang would take too long to parse.
#ifndef ADC_FRONTEND_CLANG_CHAINS_H
#define ADC_FRONTEND_CLANG_CHAINS_H

#include "frontend/clang/files.h"

// A quick look at the file's bytes.
bool may_have_overlong_chain(const char *path);

// `skimmed` has been parsed without its functions' bodies.
void refuse_overlong_chain(FileTable *files, CXTranslationUnit skimmed, const char *path);

#endif
