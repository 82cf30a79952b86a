// rule_calls.c: the adjoint of a call whose callee has a rule.
//
// A whole rule runs the function again, so it must find the inputs as they were, and must not
// disturb what has been computed since. Memory that may have changed is copied to the tape for it.
// A split rule's first pass runs in place of the function, and keeps what it needs by itself.
#include "transform/derive/sweeps/rule_calls.h"
#include "analysis/calls/model.h"
#include "analysis/loops/polynomial.h"
#include "transform/derive/override_checks.h"
#include "transform/derive/overrides.h"
#include "transform/derive/user_rules.h"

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
    const Type *bytes = ir_pointer_type(b, TYPE_CHAR);
    Value *start = ir_convert(b, base, bytes);
    Value *offset = ir_binary(b, OP_DIFFERENCE, ir_convert(b, pointer, bytes), start);
    return ir_convert(b, ir_index(b, ir_convert(b, copy, bytes), offset), pointer->type);
}

// Whether the body may load through the pointer, or let it go where it cannot be followed.
static bool may_read_through(const Value *pointer) {
    FOR_EACH_USE (use, pointer) {
        const Op *user = use->user;
        bool derives = op_is_move(user);
        if (derives ? may_read_through(op_result(user)) : use_action(use) != MEMORY_WRITE)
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
        if (call_may_write(call, i) && bitset_intersects(&written, &reached) &&
            !(i == position && is_only_written(sweep, call, i)))
            return false;
    }
    return true;
}

_Noreturn static void fail_changed_input(const Sweep *sweep, const Op *call, int position) {
    const Function *callee = op_callee(call);
    report(sweep->context, SEVERITY_ERROR, call->location,
           "the rule '%s' runs '%s' again, but the memory of argument %d may have changed by then",
           step_of(sweep, call)->rule->name, callee->name, position);
    report_inlined_calls(sweep->context, call->location);
    report(sweep->context, SEVERITY_NOTE, (Location){0},
           "declare it const if '%s' only reads it; or pass what adc can copy: a parameter with a "
           "--size, or an array that the caller of '%s' declares or allocates%s",
           callee->name, callee->name, split_rule_advice(sweep->context, call));
    context_unwind(sweep->context);
}

static void keep_inputs(Sweep *sweep, Builder *b, const Op *call) {
    BitSet changed = changed_before_second_sweep(sweep, call);
    check_rule_can_run_again(sweep->activity, call, step_of(sweep, call)->rule, &changed);
    ValueMap copies = {.context = sweep->context};
    for (int i = 1; i < call->operands.count; i++) {
        Value **argument = &step_of(sweep, call)->rule_arguments.items[i - 1];
        if (!is_data_pointer((*argument)->type) || stays_as_it_was(sweep, call, i, &changed))
            continue;
        Value *base = (Value *)address_of(op_operand(call, i)).base;
        Value *copy = value_map_find(&copies, base);
        copy = copy ? copy : snapshot(sweep, b, base);
        if (!copy)
            fail_changed_input(sweep, call, i);
        value_map_set(&copies, base, copy);
        *argument = within_copy(b, copy, primal_of(sweep, base), *argument);
    }
}

// ---- Calling the rule ----

static void reverse_by_partial(Sweep *sweep, Builder *b, const Op *call, int position) {
    Partial partial = rule_partial(sweep, b, call, position);
    Value *seed = adjoint_of(sweep, b, op_result(call));
    Value *share = apply_partial(b, partial, seed, keeps_zero(sweep, op_result(call)));
    const Value *operand = op_operand(call, position);
    add_adjoint(sweep, b, operand,
                ir_convert(b, share, zero_derivative(sweep, operand->type)->type));
}

static Value *shadow_for_rule(const Sweep *sweep, Builder *b, Value *pointer) {
    if (has_shadow(sweep->activity, pointer) && shadow_is_certain(sweep->activity, pointer))
        return shadow_of(sweep, pointer);
    Value *primal = primal_of(sweep, pointer);
    Value *exists = ir_compare_with_zero(b, OP_NE, primal);
    Value *is_own = ir_binary(b, OP_EQ, shadow_of(sweep, pointer), primal);
    Builder then = builder_if(b, ir_binary(b, OP_AND, exists, is_own));
    ir_fail(&then, "a rule is handed memory that has no shadow",
            "name what leads to it in --wrt or --out");
    return shadow_of(sweep, pointer);
}

// A derivative that the rule adds to or sets gets a variable, which starts at zero.
static Value *argument_for_rule(Sweep *sweep, Builder *b, const Op *call,
                                const Parameter *parameter) {
    const Step *step = step_of(sweep, call);
    int number = parameter->primal->number;
    if (parameter->kind == PARAMETER_TAPE)
        return LAST(step->forward->results);
    if (parameter->kind == PARAMETER_PRIMAL)
        return step->rule_arguments.items[number - 1];
    if (number == RESULT_NUMBER)
        return parameter->is_by_address ? ir_zeroed_variable(b, op_result(call)->type, "slope")
                                        : adjoint_of(sweep, b, op_result(call));
    Value *operand = op_operand(call, number);
    if (is_float(operand->type))
        return parameter->is_by_address ? ir_zeroed_variable(b, operand->type, NULL)
                                        : tangent_of(sweep, operand);
    return op_callee(call)->rules->takes_constants ? shadow_of(sweep, operand)
                                                   : shadow_for_rule(sweep, b, operand);
}

Op *call_users_rule(Sweep *sweep, Builder *b, const Op *call, Function *rule, SplitPass pass) {
    Direction direction =
        rule == op_callee(call)->rules->jvp ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    Signature signature = rule_signature(sweep->module, op_callee(call), direction, pass, NULL);
    ValueList arguments = {0};
    FOR_EACH (const Parameter, parameter, signature.parameters)
        if (parameter->kind != PARAMETER_TAPE || pass != PASS_FIRST) // Its adapter gives the tape.
            PUSH(sweep->context, arguments, argument_for_rule(sweep, b, call, parameter));
    Op *made = ir_call(b, rule, arguments);
    for (int i = 0; i < arguments.count; i++) {
        const Parameter *parameter = &signature.parameters.items[i];
        if (!parameter->is_by_address)
            continue;
        Value *derivative = ir_load(b, arguments.items[i]);
        if (direction == DIRECTION_FORWARD)
            set_tangent(sweep, op_result(call), derivative);
        else
            add_adjoint(sweep, b, op_operand(call, parameter->primal->number), derivative);
    }
    return made;
}

void call_rule_first_pass(Sweep *sweep, Builder *b, const Op *call) {
    Step *step = step_of(sweep, call);
    step->forward = call_users_rule(sweep, b, call, step->rule, PASS_FIRST);
    if (call->results.count)
        value_map_set(&sweep->primals, op_result(call), op_result(step->forward));
}

void start_rule_call(Sweep *sweep, const Op *call) {
    Step *step = step_of(sweep, call);
    step->rule = choose_rule(sweep, call);
    step->rule_arguments = primal_arguments(sweep, call);
}

// A second pass that the user runs any number of times leaves the rule's tape to the user's.
static void release_with_tape(const Sweep *sweep, Builder *b, const Op *call) {
    Function *release = op_callee(call)->rules->release_block;
    Value *block = ir_convert(b, LAST(step_of(sweep, call)->forward->results),
                              release->body->arguments.items[0]->type);
    ir_op(b, OP_TAPE_CALL, 3,
          (Value *[]){sweep->scope->tape, ir_function_address(b->module, release), block});
}

void forward_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    const Rules *rules = op_callee(call)->rules;
    start_rule_call(sweep, call);
    if (step_of(sweep, call)->rule != rules->first_pass) {
        keep_inputs(sweep, b, call);
        copy_plainly(sweep, b, call);
        return;
    }
    call_rule_first_pass(sweep, b, call);
    if (!rules->is_scalar && sweep->key.is_replayed)
        release_with_tape(sweep, b, call);
}

static void reverse_by_partials(Sweep *sweep, Builder *b, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_float(op_operand(call, i)->type) && is_active(sweep->activity, op_operand(call, i)))
            reverse_by_partial(sweep, b, call, i);
}

void reverse_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    const Rules *rules = op_callee(call)->rules;
    const Step *step = step_of(sweep, call);
    bool needs_partials =
        rules->is_scalar && (sweep->key.width > 1 || keeps_zero(sweep, op_result(call)));
    if (step->rule == rules->vjp && !needs_partials) {
        call_users_rule(sweep, b, call, rules->vjp, PASS_WHOLE);
    } else if (rules->is_scalar) {
        reverse_by_partials(sweep, b, call);
    } else {
        call_users_rule(sweep, b, call, rules->split.reverse, PASS_SECOND);
        if (!sweep->key.is_replayed)
            call_users_rule(sweep, b, call, rules->split.release, PASS_RELEASE);
    }
}

const RuleCaller users_rule_caller = {forward_rule_call, reverse_rule_call, tangent_rule_call,
                                      joint_rule_call};
