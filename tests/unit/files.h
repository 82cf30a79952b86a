// files.h: files in a temporary folder, which goes when the context does.
#ifndef ADC_TESTS_FILES_H
#define ADC_TESTS_FILES_H

#include "unit.h"

#include "frontend/frontend.h"
#include "opt/pipeline.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static inline int remove_entry(const char *path, const struct stat *status, int kind,
                               struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static inline void remove_folder(void *path) { nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS); }

static inline const char *new_folder(Context *context) {
    Text path = {.context = context};
    text_append(&path, "/tmp/adc-frontend-XXXXXX");
    assert_non_null(mkdtemp(path.bytes));
    context_defer(context, remove_folder, path.bytes);
    return path.bytes;
}

static inline const char *write_file(Context *context, const char *folder, const char *name,
                                     const char *contents) {
    const char *path = format(context, "%s/%s", folder, name);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(contents, file) >= 0 && fclose(file) == 0);
    return path;
}

// The source's function `f`, with its variables promoted and its loops counted.
static inline Function *prepared_function(Context *context, const char *source, Module **module) {
    SourceInput input = {.path = write_file(context, new_folder(context), "f.c", source)};
    *module = read_program(context, (SourceInputList){&input, 1, 1}, &(Directives){0});
    Function *found = NULL;
    FOR_EACH (Function *const, function, (*module)->functions) {
        if ((*function)->body)
            prepare_function(*module, *function, OPTIMIZE_PLAIN);
        found = strcmp((*function)->name, "f") == 0 ? *function : found;
    }
    assert_non_null(found);
    return found;
}

#endif
