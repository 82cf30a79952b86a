// rules.c: reads adc's rules for MPI as one more file, with the flags that found <mpi.h>.
//
// So they fit whichever implementation the program uses, and are differentiated like any other C.
#include "frontend/mpi/library.h"

#include <string.h>

static const struct {
    const char *real, *type, *pair_type, *suffix;
} precisions[] = {{"double", "MPI_DOUBLE", "MPI_DOUBLE_INT", ""},
                  {"float", "MPI_FLOAT", "MPI_FLOAT_INT", "##f"}};

static const char *rules_text(Context *context) {
    Text text = {.context = context};
    text_append(&text, mpi_plain_rules);
    for (int i = 0; i < COUNT_OF(precisions); i++)
        text_format(&text,
                    "#define real %s\n#define REAL %s\n#define REAL_INT %s\n"
                    "#define TYPED(name) name%s\n%s"
                    "#undef real\n#undef REAL\n#undef REAL_INT\n#undef TYPED\n",
                    precisions[i].real, precisions[i].type, precisions[i].pair_type,
                    precisions[i].suffix, mpi_typed_rules);
    return text_string(&text);
}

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
                                       rules_text(program->context));
        if (unit)
            add_rules(program, unit);
        return;
    }
}
