// rule_variants.c: folds a rule's tests of its shadows, and drops the parameters left unused.
#include "transform/derive/rule_variants.h"

#include "ir/clone.h"
#include "opt/passes.h"

void fold_null_tests(Module *module, const Value *pointer, bool is_null) {
    FOR_EACH_USE (use, pointer) {
        const Op *user = use->user;
        if (use_tests_for_null(use))
            ir_replace_uses(op_result(user), ir_bool(module, (user->code == OP_EQ) == is_null));
        else if (user->code == OP_CONVERT && is_pointer(op_result(user)->type))
            fold_null_tests(module, op_result(user), is_null);
    }
}

static void drop_unused_parameters(Context *context, RuleVariant *variant) {
    Region *body = variant->function->body;
    for (int i = body->arguments.count - 1; i >= 0; i--) {
        if (body->arguments.items[i]->uses)
            continue;
        bitset_add(context, &variant->dropped, i);
        region_remove_argument(body, i);
    }
}

static void specialise(Logic *logic, Function *rule, PresenceList presences, RuleVariant *variant) {
    Module *module = logic->module;
    Function *copy = variant->function =
        clone_function(module, logic_prepared(logic, rule), rule->name);
    copy->signature = NULL;
    copy->comment = rule->comment;
    copy->flags |= FUNCTION_NEVER_INLINED;
    if (rule->origin == ORIGIN_RUNTIME)
        copy->origin = ORIGIN_RUNTIME;
    else
        copy->name = format(module->context, "%s_specialised", rule->name);
    FOR_EACH (Value *const, parameter, copy->body->arguments) {
        Presence presence = presences.items[(*parameter)->position];
        if (presence == PRESENCE_NULL)
            ir_replace_uses(*parameter, ir_zero(module, (*parameter)->type));
        else if (presence == PRESENCE_CERTAIN)
            fold_null_tests(module, *parameter, false);
    }
    logic_prepared(logic, copy);
    drop_unused_parameters(module->context, variant);
}

static bool can_be_copied(Module *module, Function *rule) {
    return has_own_body(rule) && rule->derivation == DERIVE_FROM_BODY &&
           !uses_private_data(module, rule);
}

const RuleVariant *logic_rule_variant(Logic *logic, Function *rule, PresenceList presences) {
    static const MemoTable variants = {sizeof(RuleVariant)};
    MemoKey key = {0};
    bool gains = rule->origin == ORIGIN_RUNTIME;
    PUSH(logic->module->context, key, (uintptr_t)rule);
    FOR_EACH (const Presence, presence, presences) {
        PUSH(logic->module->context, key, *presence);
        gains |= *presence != PRESENCE_UNKNOWN;
    }
    RuleVariant *variant = memo_record(logic->memo, &variants, key);
    if (variant->function)
        return variant;
    variant->function = rule;
    if (gains && can_be_copied(logic->module, rule))
        specialise(logic, rule, presences, variant);
    return variant;
}

Op *call_rule_variant(Builder *b, const RuleVariant *variant, ValueList arguments) {
    ValueList taken = {0};
    for (int i = 0; i < arguments.count; i++)
        if (!bitset_has(&variant->dropped, i))
            PUSH(b->module->context, taken, arguments.items[i]);
    return ir_call(b, variant->function, taken);
}
