// rule_tangents.c: the partials that a scalar function's rule gives, and tangents by rule.
//
// A scalar function may have a rule of any kind, in either mode and at any width.
#include "transform/derive/sweeps/sweep.h"
#include "transform/derive/user_rules.h"

Function *choose_rule(const Sweep *sweep, const Op *call) {
    const Function *callee = op_callee(call);
    const Rules *rules = callee->rules;
    Function *reverse = rules->first_pass ? rules->first_pass : rules->vjp;
    Function *suited = sweep->is_forward_mode ? rules->jvp : reverse;
    Function *opposite = sweep->is_forward_mode ? reverse : rules->jvp;
    if (rules->is_scalar)
        return suited ? suited : opposite;
    if (!suited)
        fail(sweep->context, call->location,
             "'%s' needs a %s rule, as it does not just take and return floating values",
             callee->name, sweep->is_forward_mode ? "jvp" : "vjp");
    if (sweep->key.width > 1)
        fail(sweep->context, call->location,
             "the rule for '%s' takes arrays of one direction at a time; use --width 1",
             callee->name);
    return suited;
}

static Value *slope_from_first_pass(const Sweep *sweep, const Op *call, int position) {
    int result = 0;
    for (int i = 1; i <= position; i++)
        result += is_float(op_operand(call, i)->type);
    return step_of(sweep, call)->forward->results.items[result];
}

// A unit direction, or a unit seed, gives one partial derivative.
static Value *slope_from_rule(const Sweep *sweep, Builder *b, const Op *call, int position) {
    Function *rule = step_of(sweep, call)->rule;
    bool is_jvp = rule == op_callee(call)->rules->jvp;
    Signature signature =
        rule_signature(sweep->module, op_callee(call),
                       is_jvp ? DIRECTION_FORWARD : DIRECTION_REVERSE, PASS_WHOLE, NULL);
    int seeded = is_jvp ? position : RESULT_NUMBER, wanted = is_jvp ? RESULT_NUMBER : position;
    Value *slope = ir_zeroed_variable(b, signature.primals.items[wanted].declared->plain, "slope");
    ValueList arguments = {0};
    FOR_EACH (const Parameter, parameter, signature.parameters) {
        int number = parameter->primal->number;
        Value *argument = slope;
        if (parameter->kind == PARAMETER_PRIMAL)
            argument = step_of(sweep, call)->rule_arguments.items[number - 1];
        else if (!parameter->is_by_address)
            argument = ir_real(b->module, parameter->type, number == seeded);
        else if (number != wanted)
            argument = ir_zeroed_variable(b, parameter->type->element, "slope");
        PUSH(sweep->context, arguments, argument);
    }
    ir_call(b, rule, arguments);
    return ir_load(b, slope);
}

Partial rule_partial(const Sweep *sweep, Builder *b, const Op *call, int position) {
    Value *slope = step_of(sweep, call)->rule == op_callee(call)->rules->first_pass
                       ? slope_from_first_pass(sweep, call, position)
                       : slope_from_rule(sweep, b, call, position);
    return (Partial){.factor = ir_convert(b, slope, op_result(call)->type)};
}

static void tangent_by_partials(Sweep *sweep, Builder *b, const Op *call) {
    const Type *type = zero_derivative(sweep, op_result(call)->type)->type;
    Value *total = NULL;
    for (int i = 1; i < call->operands.count; i++) {
        Value *tangent = tangent_or_null(sweep, op_operand(call, i));
        if (!tangent || !is_float(op_operand(call, i)->type))
            continue;
        Partial partial = rule_partial(sweep, b, call, i);
        total = add_tangents(
            b, total,
            apply_partial(b, partial, ir_convert(b, tangent, type), sweep->key.strong_zero));
    }
    set_tangent(sweep, op_result(call), total);
}

void tangent_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    if (op_callee(call)->rules->is_scalar)
        tangent_by_partials(sweep, b, call);
    else
        call_users_rule(sweep, b, call, op_callee(call)->rules->jvp, PASS_WHOLE);
}

// The rule of a function that takes arrays runs in its place, so that they are written once.
void joint_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    const Rules *rules = op_callee(call)->rules;
    start_rule_call(sweep, call);
    if (rules->is_scalar) {
        (step_of(sweep, call)->rule == rules->first_pass ? call_rule_first_pass
                                                         : copy_plainly)(sweep, b, call);
        tangent_by_partials(sweep, b, call);
        return;
    }
    const Op *rule = call_users_rule(sweep, b, call, rules->jvp, PASS_WHOLE);
    if (call->results.count)
        value_map_set(&sweep->primals, op_result(call), op_result(rule));
}
