// pragmas.c: reads those of Enzyme's pragmas and attributes that leave no trace in Clang's tree.
#include "frontend/openmp/pragmas.h"
#include "frontend/enzyme/reading.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SNAPSHOTS = 64 };

// A clause, and where it is.
typedef struct {
    SourceProgram *program;
    const Unit *unit;
    CXFile file;
    const Clause *clause;
} Pragma;

static Location location_of(const Pragma *pragma) {
    return offset_location(&pragma->program->files, pragma->unit->tree, pragma->file,
                           pragma->clause->offset);
}

// ---- Checkpoints ----

static CXCursor next_loop(const Pragma *pragma) {
    int offset = pragma->clause->offset;
    FOR_EACH (const CXCursor, function, pragma->unit->declarations) {
        if (function->kind != CXCursor_FunctionDecl ||
            !span_holds(cursor_span(*function), offset) ||
            !is_same_file(cursor_file(*function), pragma->file))
            continue;
        CursorList loops =
            cursor_descendants(pragma->program->context, *function, CXCursor_ForStmt);
        FOR_EACH (const CXCursor, loop, loops)
            if (cursor_span(*loop).start >= offset)
                return *loop;
    }
    fail(pragma->program->context, location_of(pragma),
         "Enzyme's checkpoint goes in front of a 'for' loop");
}

// The number only trades time for memory, so the default will do for one that is not a literal.
static int snapshots_of(const Clause *clause) {
    const char *comma = strchr(clause->text, ',');
    long number = strtol(comma ? comma + 1 : clause->text, NULL, 0);
    if (number < 1)
        return DEFAULT_SNAPSHOTS;
    return number < MOST_SNAPSHOTS ? (int)number : MOST_SNAPSHOTS;
}

static void add_checkpoint(const Pragma *pragma) {
    SourceProgram *program = pragma->program;
    Checkpoint checkpoint = {cursor_location(&program->files, next_loop(pragma)),
                             snapshots_of(pragma->clause)};
    if (!string_list_contains(&pragma->clause->arguments, "store_all"))
        PUSH(program->context, program->module->checkpoints, checkpoint);
}

// ---- Any clause ----

// Whether the attribute can be passed over here: it says nothing of derivatives, or
// `registrations.c` reads it.
static bool is_accounted_for(const char *name, bool is_scoped) {
    static const char *const read[] = {"inactive", "inactive_noblock", "function_like", "shadow"};
    for (int i = 0; !is_scoped && i < COUNT_OF(read); i++)
        if (has_prefix(name, read[i]) &&
            !name[strlen(read[i]) + strspn(name + strlen(read[i]), "_")])
            return true;
    return has_any_prefix(name, "nofree sparse_accumulate");
}

// The name follows `enzyme_` in one word, or is the word after `enzyme`.
static void read_pragma(Pragma pragma, const Clause *last) {
    const char *word = pragma.clause->name + strspn(pragma.clause->name, "_");
    bool is_scoped = strcmp(word, "enzyme") == 0 && pragma.clause != last;
    if (!is_scoped && !has_prefix(word, "enzyme_"))
        return;
    const char *name = is_scoped ? (++pragma.clause)->name : word + strlen("enzyme_");
    if (has_prefix(name, "checkpoint"))
        add_checkpoint(&pragma);
    else if (!is_accounted_for(name, is_scoped))
        fail(pragma.program->context, location_of(&pragma), "Enzyme's '%s' is not supported%s",
             name,
             is_accounted_for(name, false) ? " in this spelling; use __attribute__((enzyme_...))"
                                           : "");
}

void read_enzyme_pragmas(SourceProgram *program) {
    FOR_EACH (Unit *const, unit, program->units) {
        FileClausesList files = read_all_clauses(program->context, *unit, "enzyme");
        FOR_EACH (const FileClauses, file, files)
            FOR_EACH (const Clause, clause, file->clauses)
                read_pragma((Pragma){program, *unit, file->file, clause}, &LAST(file->clauses));
    }
}
