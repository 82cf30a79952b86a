// unit.h: parses one file with libclang.
#ifndef ADC_FRONTEND_CLANG_UNIT_H
#define ADC_FRONTEND_CLANG_UNIT_H

#include "frontend/clang/files.h"
#include "frontend/clang/tokens.h"
#include "frontend/frontend.h"

typedef struct Parse Parse;

// A file of the user's, as one unit saw it.
typedef struct {
    CXFile file;
    const char *text;
} UnitFile;

// A translation unit without errors. It lives as long as the context.
typedef struct {
    CXIndex index;
    CXTranslationUnit tree;
    const char *path;
    CXFile file; // The one at that path.
    Dialect dialect;
    Machine machine;
    ARRAY(UnitFile) own_files;                   // The user's headers, and then that one.
    const char *own_header, *own_header_text;    // As in SourceInput, and what stands in for it.
    StringList arguments;                        // All that libclang was given.
    ARRAY(struct CXUnsavedFile) files_in_memory; // The headers that adc carries.
    CursorList declarations;     // Those at file scope, among the preprocessor's directives.
    StringMap *answers;          // What `unit_evaluate` has found, each at the cost of a parse.
    bool awaits_header;          // One that it includes has yet to be generated.
    bool uses_openmp;            // Its flags say so, or it includes <omp.h>.
    bool wraps;                  // Its flags define signed overflow.
    CursorMap faults;            // In CUDA or HIP: a declaration that has an error, to a Refusal.
    StringList weak_names;       // Those after `#pragma weak`.
    StringList private_names;    // External ones that another program among the files defines too.
    StringList thread_data;      // The variables that are `threadprivate`.
    StringList varied_functions; // Those that have a `declare variant`.
    StringMap *macros;           // See pragmas.c; made on first use.
    Parse *early_parse;          // Null if parsing waits for `unit_finish`.
} Unit;

typedef ARRAY(Unit *) UnitList;
typedef ARRAY(CXFile) ClangFileList;
typedef ARRAY(CXDiagnostic) ClangErrorList;

// The errors among the tree's diagnostics, from the one at position `first` on. The tree owns them.
ClangErrorList tree_errors(Context *context, CXTranslationUnit tree, unsigned first);
const char *error_message(Context *context, CXDiagnostic error);

// Spells a path so that it cannot be taken for a flag.
const char *path_for_clang(Context *context, const char *path);

// Parses several files at a time, and reports nothing. Each unit has to be finished before use.
UnitList start_units(Context *context, SourceInputList inputs);
// What that made of the unit, which may have errors. Null if its parsing waits for `unit_finish`.
CXTranslationUnit unit_early_tree(const Unit *unit);
// Reports Clang's errors and unwinds if the file is not valid C for a supported target.
void unit_finish(FileTable *files, Unit *unit);

// Parses generated text as if it were in the current folder. It may have errors.
Unit *unit_parse_output(FileTable *files, CXIndex index, SourceInput input, const char *source,
                        const char *header);

// Parses text of adc's own with the include paths of `model`. Null if it has errors; the first then
// goes to `error`, unless that is null.
Unit *unit_parse_beside(FileTable *files, const Unit *model, const char *path, const char *source,
                        const char **error);

typedef struct {
    const char *message; // Null if there is nothing wrong.
    int line;            // Within the added text, from 0.
} Rejection;

// Reads the unit again, with `text` at the end of its file. If that has an error, nothing changes.
Rejection unit_extend(FileTable *files, Unit *unit, const char *text);
// Frees what `start_units` has parsed. Nothing may look at the units' cursors afterwards.
void dispose_early_trees(UnitList units);
// Takes what was added out of `declarations`.
void unit_hide_extension(FileTable *files, Unit *unit);

// The user's headers, and then the unit's own file, leaving out any whose text lacks the word.
ClangFileList unit_files_with(Context *context, const Unit *unit, const char *word);

// Adds each feature test macro that the unit's user defines, unless one of its name is there.
void unit_add_feature_macros(Context *context, const Unit *unit, StringList *macros);

// Has Clang evaluate an integer constant expression as if it stood at the end of the file.
bool unit_evaluate(Context *context, Unit *unit, const char *expression, int64_t *integer);

#endif
