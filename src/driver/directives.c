// directives.c: finds what --const and --rule name. A name means all that have it, static or not.
#include "driver/directives.h"

#include "driver/names.h"
#include "ir/ir.h"
#include "transform/overrides.h"

#include <string.h>

static const Location nowhere = {0};

typedef struct {
    Derivation derivation; // From the body, for `like`.
    const char *function, *rule;
} Rule;

static const char *prefix_of(Context *context, const char *text, const char *end) {
    return format(context, "%.*s", (int)(end - text), text);
}

static Rule parse_rule(Context *context, const char *text) {
    static const char *const kinds[] = {
        [DERIVE_FROM_BODY] = "like", [DERIVE_BY_JVP] = "jvp", [DERIVE_BY_VJP] = "vjp"};
    const char *colon = strchr(text, ':');
    const char *equals = colon ? strchr(colon, '=') : NULL;
    for (int i = 0; equals && i < COUNT_OF(kinds); i++) {
        Rule rule = {(Derivation)i, prefix_of(context, colon + 1, equals), equals + 1};
        if (kinds[i] && strcmp(kinds[i], prefix_of(context, text, colon)) == 0 &&
            is_identifier(rule.function) && is_identifier(rule.rule) &&
            strcmp(rule.function, rule.rule) != 0)
            return rule;
    }
    fail(context, nowhere, "--rule '%s' is not jvp:G=H, vjp:G=H or like:G=H", text);
}

void check_directives(Context *context, const AdcRequest *request) {
    for (int i = 0; i < request->rules.count; i++)
        parse_rule(context, request->rules.items[i]);
}

static FunctionList functions_named(const Module *module, const char *name) {
    FunctionList found = {0};
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->signature && strcmp((*function)->name, name) == 0)
            PUSH(module->context, found, *function);
    return found;
}

static void apply_rule(Module *module, Rule rule) {
    FunctionList functions = functions_named(module, rule.function);
    FunctionList rules = functions_named(module, rule.rule);
    bool is_likeness = rule.derivation == DERIVE_FROM_BODY;
    if (!functions.count || (!rules.count && !is_likeness))
        fail(module->context, nowhere, "--rule: no function is named '%s'",
             functions.count ? rule.rule : rule.function);
    FOR_EACH (Function *const, function, functions) {
        if ((*function)->derivation != DERIVE_FROM_BODY)
            fail(module->context, (*function)->location, "'%s' is given more than one derivative",
                 rule.function);
        if (is_likeness)
            set_model(module, *function, rules.count ? rules.items[0] : NULL, rule.rule);
        else
            set_rule(module, *function, rule.derivation, rules.items[0]);
    }
}

static bool is_member_named(const Field *field, const char *type, const char *member) {
    const Record *record = field->record;
    return field->name && strcmp(field->name, member) == 0 &&
           ((record->tag && strcmp(record->tag, type) == 0) ||
            (record->typedef_name && strcmp(record->typedef_name, type) == 0));
}

static const Field *find_member(const Module *module, const char *type, const char *member) {
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (op->field && is_member_named(op->field, type, member))
                    return op->field;
    return NULL;
}

static bool apply_constant(Module *module, const char *name) {
    const char *dot = strchr(name, '.');
    if (dot) {
        const Field *member = find_member(module, prefix_of(module->context, name, dot), dot + 1);
        if (member)
            make_member_constant(module, member);
        return member != NULL;
    }
    FunctionList functions = functions_named(module, name);
    FOR_EACH (Function *const, function, functions)
        (*function)->derivation = DERIVE_AS_CONSTANT;
    bool is_found = functions.count > 0;
    FOR_EACH (Global *const, global, module->globals)
        if (!(*global)->is_literal && strcmp((*global)->name, name) == 0)
            is_found = (*global)->has_no_derivative = true;
    return is_found;
}

void apply_directives(Module *module, const AdcRequest *request) {
    for (int i = 0; i < request->constants.count; i++)
        if (!apply_constant(module, request->constants.items[i]))
            fail(module->context, nowhere,
                 "--const: the input uses no function, global or type.member named '%s'",
                 request->constants.items[i]);
    for (int i = 0; i < request->rules.count; i++)
        apply_rule(module, parse_rule(module->context, request->rules.items[i]));
}
