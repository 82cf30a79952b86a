// rules.c: reads adc's rules for MPI as one more file, with the flags that found <mpi.h>.
//
// So they fit whichever implementation the program uses, and are differentiated like any other C.
#include "frontend/mpi/library.h"
#include "runtime/runtime.h"

#include <string.h>

// The rules are none of the user's functions, so no option finds them among those.
static void add_rules(Program *program, Unit *unit) {
    Module *module = program->module;
    int lowered = program->unlowered.count, defined = program->defined.count;
    program_add_unit(program, unit);
    for (int i = defined; i < program->defined.count; i++) {
        Symbol *symbol = program->defined.items[i];
        Function *rule = symbol_function(program, symbol);
        rule->comment = clang_Range_isNull(clang_Cursor_getCommentRange(symbol->definition))
                            ? NULL
                            : take_string(program->context,
                                          clang_Cursor_getBriefCommentText(symbol->definition));
        rule->is_mpi_rule = true;
        rule->flags |= FUNCTION_NEVER_INLINED;
        PUSH(program->context, module->mpi.rules, rule);
        (void)POP(module->functions);
    }
    for (int i = lowered; i < program->unlowered.count; i++)
        lower_function(program, program->unlowered.items[i]);
    program->defined.count = defined;
}

static int64_t status_size(Context *context, const Unit *unit) {
    FOR_EACH (const CXCursor, declaration, unit->declarations)
        if (declaration->kind == CXCursor_TypedefDecl &&
            strcmp(cursor_name(context, *declaration), "MPI_Status") == 0)
            return clang_Type_getSizeOf(cursor_type(*declaration));
    return 0;
}

void read_mpi_rules(Program *program) {
    for (int i = 0; i < program->units.count; i++) {
        const Unit *user = program->units.items[i];
        if (!user->mpi_macros.count)
            continue;
        program->module->mpi.status_size = status_size(program->context, user);
        Unit *unit = unit_parse_beside(&program->files, user, "/adc/mpi_rules.c",
                                       runtime_text_with_includes(program->context, "mpi/rules.c"));
        if (unit)
            add_rules(program, unit);
        return;
    }
}
