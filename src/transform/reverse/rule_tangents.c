// rule_tangents.c: the partials that a scalar function's rule gives, and tangents by rule.
//
// A scalar function may have a rule of either kind, in either mode and at any width.
#include "transform/reverse/sweep.h"

bool is_scalar_function(Context *context, const Function *function) {
    FOR_EACH (const Type *const, parameter, function->signature->parameters)
        if (is_pointer(*parameter) && type_reaches_float(context, *parameter))
            return false;
    return is_float(function->signature->element);
}

static Value *zeroed_slope(Builder *b, const Type *type) {
    Value *variable = ir_variable(b, type, "slope");
    ir_store(b, variable, ir_zero(b->module, type));
    return variable;
}

// A unit direction, or a unit seed, gives one partial derivative.
Partial rule_partial(const Sweep *sweep, Builder *b, const Op *call, int position) {
    const Function *callee = op_callee(call);
    const ValueList *primals = &step_of(sweep, call)->rule_arguments;
    bool is_jvp = callee->derivation == DERIVE_BY_JVP;
    const Type *type = op_result(call)->type;
    Value *slope = zeroed_slope(b, is_jvp ? type : op_operand(call, position)->type);
    ValueList arguments = {0};
    for (int i = 0; i < primals->count; i++) {
        Value *primal = primals->items[i];
        PUSH(sweep->context, arguments, primal);
        if (is_float(primal->type) && is_jvp)
            PUSH(sweep->context, arguments, ir_constant(b, primal, i + 1 == position));
        else if (is_float(primal->type))
            PUSH(sweep->context, arguments,
                 i + 1 == position ? slope : zeroed_slope(b, primal->type));
    }
    PUSH(sweep->context, arguments, is_jvp ? slope : ir_real(b->module, type, 1));
    ir_call(b, callee->rule, arguments);
    return (Partial){.factor = ir_convert(b, ir_load(b, slope), type)};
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

void require_array_rule(const Sweep *sweep, const Op *call) {
    const Function *callee = op_callee(call);
    Derivation needed = sweep->is_forward_mode ? DERIVE_BY_JVP : DERIVE_BY_VJP;
    if (callee->derivation != needed)
        fail(sweep->context, call->location,
             "'%s' needs a %s rule, as it does not just take and return floating values",
             callee->name, sweep->is_forward_mode ? "jvp" : "vjp");
    if (sweep->key.width > 1)
        fail(sweep->context, call->location,
             "the rule for '%s' takes arrays of one direction at a time; use --width 1",
             callee->name);
}

static const Op *call_jvp_rule(Sweep *sweep, Builder *b, const Op *call) {
    require_array_rule(sweep, call);
    ValueList arguments = {0};
    for (int i = 1; i < call->operands.count; i++) {
        Value *operand = op_operand(call, i);
        PUSH(sweep->context, arguments, step_of(sweep, call)->rule_arguments.items[i - 1]);
        if (is_float(operand->type))
            PUSH(sweep->context, arguments, tangent_of(sweep, operand));
        else if (type_reaches_float(sweep->context, operand->type))
            PUSH(sweep->context, arguments, shadow_for_rule(sweep, b, operand));
    }
    bool has_tangent = call->results.count && is_float(op_result(call)->type);
    if (has_tangent)
        PUSH(sweep->context, arguments, zeroed_slope(b, op_result(call)->type));
    const Op *rule = ir_call(b, op_callee(call)->rule, arguments);
    if (has_tangent)
        set_tangent(sweep, op_result(call), ir_load(b, LAST(arguments)));
    return rule;
}

void tangent_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    if (is_scalar_function(sweep->context, op_callee(call)))
        tangent_by_partials(sweep, b, call);
    else
        call_jvp_rule(sweep, b, call);
}

// The rule of a function that takes arrays runs in its place, so that they are written once.
void joint_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    ValueList arguments = {0};
    for (int i = 1; i < call->operands.count; i++)
        PUSH(sweep->context, arguments, primal_of(sweep, op_operand(call, i)));
    step_of(sweep, call)->rule_arguments = arguments;
    if (is_scalar_function(sweep->context, op_callee(call))) {
        copy_plainly(sweep, b, call);
        tangent_by_partials(sweep, b, call);
        return;
    }
    const Op *rule = call_jvp_rule(sweep, b, call);
    if (call->results.count)
        value_map_set(&sweep->primals, op_result(call), op_result(rule));
}
