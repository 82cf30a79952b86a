// user_rules.c: leaves the user's rules on their function, with adapters for a split one.
#include "transform/derive/user_rules.h"

#include "analysis/calls/model.h"

// ---- The function ----

static bool may_write_elsewhere(const Op *op) {
    if (op->code == OP_CALL)
        return !op_callee(op);
    return op_class(op) == CLASS_MEMORY && !op_is_load(op) && op->operands.count &&
           is_pointer(op_operand(op, 0)->type) && !ir_is_own_variable(op_operand(op, 0));
}

static bool writes_only_own_variables(Module *module, Function *function) {
    FunctionList reached = reachable_functions(module, function);
    FOR_EACH (Function *const, each, reached) {
        if (!(*each)->body && never_returns(*each))
            continue;
        if (!(*each)->body)
            return false;
        FOR_EACH_NESTED_OP (op, (*each)->body)
            if (may_write_elsewhere(op))
                return false;
    }
    return true;
}

static bool is_scalar_function(Context *context, const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if (is_pointer(*parameter) && type_reaches_float(context, *parameter))
            return false;
    return is_float(signature->element);
}

static Rules *rules_of(Module *module, Function *function) {
    Context *context = module->context;
    if (function->rules)
        return function->rules;
    function->derivation = DERIVE_BY_RULE;
    model_as_ruled(function,
                   !function->linking.is_weak && writes_only_own_variables(module, function));
    function->rules = NEW(context, Rules);
    function->rules->is_scalar = is_scalar_function(context, function->signature);
    return function->rules;
}

void run_rules_in_place(Module *module, Function *function) {
    rules_of(module, function)->is_scalar = false;
}

void set_jvp_rule(Module *module, Function *function, Function *rule) {
    rules_of(module, function)->jvp = rule;
}

void set_vjp_rule(Module *module, Function *function, Function *rule) {
    rules_of(module, function)->vjp = rule;
}

const Type *split_tape_type(const SplitRule *rule) {
    const TypeList *parameters = &rule->release->signature->parameters;
    return parameters->count && is_data_pointer(parameters->items[0]) ? parameters->items[0]->plain
                                                                      : NULL;
}

// ---- Adapters for a split rule ----

// Runs the rest of the rule with a unit seed, and adds the partials to `results`.
static void add_slopes(Builder *b, Function *function, const SplitRule *rule, Value *tape,
                       ValueList *results) {
    Context *context = b->module->context;
    Signature second = rule_signature(b->module, function, DIRECTION_REVERSE, PASS_SECOND, NULL);
    ValueList arguments = {0}, slopes = {0};
    FOR_EACH (const Parameter, parameter, second.parameters) {
        Value *argument = tape;
        if (parameter->is_by_address) {
            argument = ir_zeroed_variable(b, parameter->primal->declared, "slope");
            PUSH(context, slopes, argument);
        } else if (parameter->kind == PARAMETER_SHADOW) {
            argument = ir_real(b->module, parameter->type, 1);
        }
        PUSH(context, arguments, argument);
    }
    ir_call(b, rule->reverse, arguments);
    ir_call(b, rule->release, (ValueList){.items = &tape, .count = 1});
    FOR_EACH (Value *const, slope, slopes)
        PUSH(context, *results, ir_load(b, *slope));
}

// It has no C signature, as it gives several results.
static Function *adapt_first_pass(Module *module, Function *function, const SplitRule *rule) {
    Context *context = module->context;
    Function *adapter = module_add_function(module, format(context, "call_%s", rule->forward->name),
                                            LINKAGE_INTERNAL, NULL);
    adapter->origin = ORIGIN_REWRITTEN;
    adapter->body = region_new(module);
    Builder b = builder_at_end(module, adapter->body);
    b.location = adapter->location = rule->forward->location;
    ValueList arguments = {0}, results = {0};
    Signature first = rule_signature(module, function, DIRECTION_REVERSE, PASS_FIRST, NULL);
    Value *tape_variable = ir_zeroed_variable(&b, split_tape_type(rule), "tape");
    FOR_EACH (const Parameter, parameter, first.parameters)
        PUSH(context, arguments,
             parameter->kind == PARAMETER_TAPE
                 ? tape_variable
                 : region_add_argument(module, adapter->body, parameter->type, NULL));
    const Op *call = ir_call(&b, rule->forward, arguments);
    if (call->results.count)
        PUSH(context, results, op_result(call));
    Value *tape = ir_load(&b, tape_variable);
    if (function->rules->is_scalar)
        add_slopes(&b, function, rule, tape, &results);
    else
        PUSH(context, results, tape);
    FOR_EACH (Value *const, result, results)
        PUSH(context, adapter->results, (*result)->type);
    ir_yield(&b, results);
    return adapter;
}

// It takes the tape as a void *.
static Function *adapt_release(Module *module, Function *function, const SplitRule *rule) {
    Signature signature = rule_signature(module, function, DIRECTION_REVERSE, PASS_RELEASE, NULL);
    Draft draft = draft_from(module, &signature, rule->release->location);
    Value *tape =
        ir_convert(&draft.b, draft.passed[RESULT_NUMBER].as[PARAMETER_TAPE], split_tape_type(rule));
    ir_call(&draft.b, rule->release, (ValueList){.items = &tape, .count = 1});
    return finish_glue(&draft, format(module->context, "call_%s", rule->release->name), NULL);
}

void set_split_rule(Module *module, Function *function, SplitRule rule) {
    Rules *rules = rules_of(module, function);
    rules->split = rule;
    rules->first_pass = adapt_first_pass(module, function, &rule);
    rules->release_block = adapt_release(module, function, &rule);
}
