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

static const char *on_one_line(const Module *module, const char *spelling) {
    Text text = {.context = module->context};
    for (const char *at = spelling; *at; at++)
        if (*at != *OPEN && *at != *CLOSE)
            text_append_bytes(&text, *at == *BREAK ? " " : at, 1);
    return text_string(&text);
}

const char *describe_type(Module *module, const Type *type) {
    return on_one_line(module, spell_type(bare_unit(module), type));
}

const char *describe_function(Module *module, const char *name, const Type *signature,
                              const StringList *names) {
    return on_one_line(module, spell_function(bare_unit(module), name, signature, names));
}
