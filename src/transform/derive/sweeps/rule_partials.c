// rule_partials.c: the partials that a scalar function's rule gives, and derivatives from those.
//
// A scalar function may have a rule of any kind, in either mode and at any width.
#include "transform/derive/sweeps/rule_calls.h"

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

static Partial rule_partial(const Sweep *sweep, Builder *b, const Op *call, int position) {
    Value *slope = step_of(sweep, call)->rule == op_callee(call)->rules->first_pass
                       ? slope_from_first_pass(sweep, call, position)
                       : slope_from_rule(sweep, b, call, position);
    return (Partial){.factor = ir_convert(b, slope, op_result(call)->type)};
}

void tangent_by_partials(Sweep *sweep, Builder *b, const Op *call) {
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

void reverse_by_partials(Sweep *sweep, Builder *b, const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Value *operand = op_operand(call, i);
        if (!is_float(operand->type) || !is_active(sweep->activity, operand))
            continue;
        Partial partial = rule_partial(sweep, b, call, i);
        Value *seed = adjoint_of(sweep, b, op_result(call));
        Value *share = apply_partial(b, partial, seed, keeps_zero(sweep, op_result(call)));
        add_adjoint(sweep, b, operand,
                    ir_convert(b, share, zero_derivative(sweep, operand->type)->type));
    }
}
