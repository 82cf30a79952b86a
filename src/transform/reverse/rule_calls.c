// rule_calls.c: the adjoint of a call whose callee has a rule.
//
// The rule runs the function again, so it must find the inputs as they were, and must not disturb
// what has been computed since. Memory that may have changed is copied to the tape for it.
#include "analysis/library.h"
#include "analysis/polynomial.h"
#include "transform/override_checks.h"
#include "transform/overrides.h"
#include "transform/reverse/sweep.h"

// ---- Keeping the inputs ----

static Value *snapshot(const Sweep *sweep, Builder *b, Value *base) {
    Value *bytes = object_bytes(sweep, b, base);
    if (!bytes || type_holds_pointer(base->type->element))
        return NULL;
    Value *copy = take_bytes(sweep, b, bytes, 0);
    copy->name = derived_name(sweep->context, "saved", base->name);
    ir_op(b, OP_COPY, 3, (Value *[]){copy, primal_of(sweep, base), bytes});
    return copy;
}

// The same place in the copy as `pointer` is in the object at `base`.
static Value *within_copy(Builder *b, Value *copy, Value *base, Value *pointer) {
    const Type *bytes = type_pointer(b->module->types, ir_type(b, TYPE_CHAR));
    Value *start = ir_convert(b, base, bytes);
    Value *offset = ir_binary(b, OP_DIFFERENCE, ir_convert(b, pointer, bytes), start);
    return ir_convert(b, ir_index(b, ir_convert(b, copy, bytes), offset), pointer->type);
}

// Whether the body may load through the pointer, or let it go where it cannot be followed.
static bool may_read_through(const Value *pointer) {
    FOR_EACH_USE (use, pointer) {
        const Op *user = use->user;
        bool derives = user->code == OP_INDEX || user->code == OP_FIELD || user->code == OP_CONVERT;
        bool writes = (user->code == OP_STORE || user->code == OP_FILL || user->code == OP_COPY) &&
                      use->position == 0;
        if (derives ? may_read_through(op_result(user)) : !writes)
            return true;
    }
    return false;
}

static bool is_only_written(const Sweep *sweep, const Op *call, int position) {
    Function *callee = op_callee(call);
    return callee->body &&
           !may_read_through(
               logic_prepared(sweep->logic, callee)->body->arguments.items[position - 1]);
}

static bool stays_as_it_was(const Sweep *sweep, const Op *call, int position,
                            const BitSet *changed) {
    BitSet reached = reachable_objects(sweep->activity->points_to, op_operand(call, position));
    if (bitset_intersects(&reached, changed))
        return false;
    for (int i = 1; i < call->operands.count; i++) {
        BitSet written = reachable_objects(sweep->activity->points_to, op_operand(call, i));
        if (library_may_write(call, i) && bitset_intersects(&written, &reached) &&
            !(i == position && is_only_written(sweep, call, i)))
            return false;
    }
    return true;
}

_Noreturn static void fail_changed_input(const Sweep *sweep, const Op *call, int position) {
    const Function *callee = op_callee(call);
    report(sweep->context, SEVERITY_ERROR, call->location,
           "the rule '%s' runs '%s' again, but the memory of argument %d may have changed by then",
           callee->rule->name, callee->name, position);
    report_inlined_calls(sweep->context, call->location);
    report(sweep->context, SEVERITY_NOTE, (Location){0},
           "declare it const if '%s' only reads it; or pass what adc can copy: a parameter with a "
           "--size, or an array that the caller of '%s' declares or allocates",
           callee->name, callee->name);
    context_unwind(sweep->context);
}

void prepare_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    Effects later = effects_after(sweep, call);
    BitSet changed = {0};
    bitset_unite(sweep->context, &changed, &later.clobbers);
    bitset_unite(sweep->context, &changed, &sweep->scope->overwritten);
    check_rule_can_run_again(sweep->activity, call, &changed);
    ValueMap copies = {.context = sweep->context};
    ValueList arguments = {0};
    for (int i = 1; i < call->operands.count; i++) {
        Value *argument = primal_of(sweep, op_operand(call, i));
        if (is_data_pointer(argument->type) && !stays_as_it_was(sweep, call, i, &changed)) {
            Value *base = (Value *)address_of(op_operand(call, i)).base;
            Value *copy = value_map_find(&copies, base);
            copy = copy ? copy : snapshot(sweep, b, base);
            if (!copy)
                fail_changed_input(sweep, call, i);
            value_map_set(&copies, base, copy);
            argument = within_copy(b, copy, primal_of(sweep, base), argument);
        }
        PUSH(sweep->context, arguments, argument);
    }
    step_of(sweep, call)->rule_arguments = arguments;
}

// ---- Calling the rule ----

static Value *zeroed_variable(Builder *b, const Type *type) {
    Value *variable = ir_variable(b, type, NULL);
    ir_store(b, variable, ir_zero(b->module, type));
    return variable;
}

static void reverse_by_partial(Sweep *sweep, Builder *b, const Op *call, int position) {
    Partial partial = rule_partial(sweep, b, call, position);
    Value *seed = adjoint_of(sweep, b, op_result(call));
    Value *share = apply_partial(b, partial, seed, sweep->key.strong_zero);
    const Value *operand = op_operand(call, position);
    add_adjoint(sweep, b, operand,
                ir_convert(b, share, zero_derivative(sweep, operand->type)->type));
}

Value *shadow_for_rule(const Sweep *sweep, Builder *b, Value *pointer) {
    if (has_shadow(sweep->activity, pointer) && shadow_is_certain(sweep->activity, pointer))
        return shadow_of(sweep, pointer);
    Value *primal = primal_of(sweep, pointer);
    Value *exists = ir_binary(b, OP_NE, primal, ir_zero(b->module, primal->type));
    Value *is_own = ir_binary(b, OP_EQ, shadow_of(sweep, pointer), primal);
    Builder then = builder_if(b, ir_binary(b, OP_AND, exists, is_own));
    ir_fail(&then, format(sweep->context, "line %d: a rule is handed memory that has no shadow",
                          b->location.line));
    return shadow_of(sweep, pointer);
}

static void reverse_by_vjp(Sweep *sweep, Builder *b, const Op *call) {
    const ValueList *primals = &step_of(sweep, call)->rule_arguments;
    Value **adjoints = NEW_ARRAY(sweep->context, Value *, primals->count);
    ValueList arguments = {0};
    for (int i = 0; i < primals->count; i++) {
        Value *operand = op_operand(call, i + 1);
        PUSH(sweep->context, arguments, primals->items[i]);
        if (is_float(operand->type)) {
            adjoints[i] = zeroed_variable(b, operand->type);
            PUSH(sweep->context, arguments, adjoints[i]);
        } else if (type_reaches_float(sweep->context, operand->type)) {
            PUSH(sweep->context, arguments, shadow_for_rule(sweep, b, operand));
        }
    }
    if (call->results.count && is_float(op_result(call)->type))
        PUSH(sweep->context, arguments, adjoint_of(sweep, b, op_result(call)));
    ir_call(b, op_callee(call)->rule, arguments);
    for (int i = 0; i < primals->count; i++)
        if (adjoints[i])
            add_adjoint(sweep, b, op_operand(call, i + 1), ir_load(b, adjoints[i]));
}

void reverse_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    const Function *callee = op_callee(call);
    if (!is_scalar_function(sweep->context, callee) ||
        (callee->derivation == DERIVE_BY_VJP && sweep->key.width == 1)) {
        require_array_rule(sweep, call);
        reverse_by_vjp(sweep, b, call);
        return;
    }
    for (int i = 1; i < call->operands.count; i++)
        if (is_float(op_operand(call, i)->type) && is_active(sweep->activity, op_operand(call, i)))
            reverse_by_partial(sweep, b, call, i);
}
