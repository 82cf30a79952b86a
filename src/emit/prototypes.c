// prototypes.c: spells declarations and types that stand outside the generated code.
#include "emit/emit.h"
#include "emit/types.h"

static CUnit *bare_unit(Module *module) {
    CUnit *unit = unit_new(module, DIALECT_C);
    unit->has_no_includes = true;
    return unit;
}

StringList emit_prototypes(Module *module, const EmbeddedSource *embedded, FunctionList functions) {
    Context *context = module->context;
    CUnit *unit = bare_unit(module);
    unit_follow(unit, embedded);
    StringList prototypes = {0};
    FOR_EACH (Function *const, function, functions) {
        const Type *type = flattened(context, module->types, (*function)->signature);
        const char *declaration = spell_declaration(unit, type, (*function)->name);
        PUSH(context, prototypes, laid_out(context, format(context, "static %s;", declaration)));
    }
    return prototypes;
}

const char *describe_type(Module *module, const Type *type) {
    Text text = {.context = module->context};
    for (const char *at = spell_type(bare_unit(module), type); *at; at++)
        if (*at != *OPEN && *at != *CLOSE)
            text_append_bytes(&text, *at == *BREAK ? " " : at, 1);
    return text_string(&text);
}
