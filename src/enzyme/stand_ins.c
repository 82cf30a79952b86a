// stand_ins.c: chooses, for each derivative, between a function's registered rule and its body.
//
// Enzyme takes the body wherever it has no rule for the mode in hand, which adc's own rules do not.
// So a registered function is never inlined, and one or the other stands in for it.
#include "analysis/memory/alias.h"
#include "enzyme/expansion.h"
#include "ir/clone.h"
#include "transform/derive/overrides.h"

struct Ruled {
    Function *function;
    Function *body;                      // A copy of it, or null.
    Function *stand_ins[RULE_USE_COUNT]; // Null for a use that has no rule.
};

static Ruled *ruled_of(Expansion *expansion, Function *function) {
    FOR_EACH (Ruled *const, known, expansion->ruled)
        if ((*known)->function == function)
            return *known;
    Ruled *ruled = NEW(expansion->context, Ruled);
    ruled->function = function;
    if (function->body)
        ruled->body = clone_function(expansion->module, function, function->name);
    function->derivation = DERIVE_AS_CONSTANT; // So no call to it is inlined.
    PUSH(expansion->context, expansion->ruled, ruled);
    return ruled;
}

static bool takes_memory(const Function *function) {
    FOR_EACH (const Type *const, type, function->signature->parameters)
        if (is_data_pointer(*type) || is_aggregate(*type))
            return true;
    return false;
}

static bool lends_a_variable(Context *context, const Function *function) {
    Aliases aliases = {.context = context};
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_VARIABLE && address_escapes(&aliases, op_result(op)))
            return true;
    return false;
}

// `rev` may read through its pointers, so each call of a caller needs variables of its own.
static void keep_callers_apart(Module *module, const Function *function) {
    FOR_EACH (Function *const, caller, module->functions)
        if ((*caller)->body && lends_a_variable(module->context, *caller) &&
            function_list_contains(reachable_functions(module, *caller), function))
            (*caller)->flags |= FUNCTION_NEVER_INLINED;
}

static void register_rule(Expansion *expansion, const Registration *registration) {
    static const RuleUse uses[] = {[REGISTERS_GRADIENT] = RULES_REVERSE,
                                   [REGISTERS_DERIVATIVE] = RULES_FORWARD,
                                   [REGISTERS_SPLIT_DERIVATIVE] = RULES_SPLIT_FORWARD};
    Function *function = registration->function;
    Function **stand_in = &ruled_of(expansion, function)->stand_ins[uses[registration->kind]];
    if (*stand_in)
        fail(expansion->context, registration->location, "'%s' already has a rule of this kind",
             function->name);
    *stand_in = build_ruled(expansion->module, registration);
    if (registration->kind == REGISTERS_GRADIENT && takes_memory(function))
        keep_callers_apart(expansion->module, function);
}

void register_rules(Expansion *expansion) {
    FOR_EACH (const Registration, registration, expansion->uses->registrations)
        if (registration->function->derivation != DERIVE_FROM_BODY)
            fail(expansion->context, registration->location,
                 "'%s' is given more than one derivative", registration->function->name);
    FOR_EACH (const Registration, registration, expansion->uses->registrations) {
        if (registration->kind != REGISTERS_ALLOCATOR) {
            register_rule(expansion, registration);
            continue;
        }
        check_allocator(expansion, registration);
        ruled_of(expansion, registration->function);
        ruled_of(expansion, registration->parts[0]);
    }
    choose_rules(expansion, RULES_REVERSE);
}

static Function *rule_for(const Ruled *ruled, RuleUse use) {
    return !ruled->stand_ins[use] && use == RULES_SPLIT_FORWARD ? ruled->stand_ins[RULES_FORWARD]
                                                                : ruled->stand_ins[use];
}

// With neither a rule nor a body, a function is as unknown as any other.
void choose_rules(const Expansion *expansion, RuleUse use) {
    FOR_EACH (Ruled *const, ruled, expansion->ruled) {
        Function *function = (*ruled)->function;
        bool has_rule = rule_for(*ruled, use) && function != expansion->skipped;
        Function *stand_in = has_rule ? rule_for(*ruled, use) : (*ruled)->body;
        *stand_in_of(expansion->module, function) = stand_in;
        function->derivation = stand_in ? DERIVE_AS_CONSTANT : DERIVE_FROM_BODY;
    }
}

void withdraw_rules(const Expansion *expansion) {
    FOR_EACH (Ruled *const, ruled, expansion->ruled) {
        *stand_in_of(expansion->module, (*ruled)->function) = NULL;
        (*ruled)->function->derivation = DERIVE_FROM_BODY;
    }
}

FunctionList ruled_within(const Expansion *expansion, Function *function, RuleUse use) {
    FunctionList reached = reachable_functions(expansion->module, function), found = {0};
    FOR_EACH (Ruled *const, ruled, expansion->ruled)
        if (rule_for(*ruled, use) && function_list_contains(reached, (*ruled)->function))
            PUSH(expansion->context, found, (*ruled)->function);
    return found;
}
