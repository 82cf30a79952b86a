// rule_calls.c: the derivative of a call whose callee has one of the user's rules.
//
// A whole rule runs the function again, so it must find the inputs as they were, and must not
// disturb what has been computed since. Memory that may have changed is copied to the tape for it.
// A split rule's first pass runs in place of the function, and keeps what it needs by itself.
#include "transform/derive/sweeps/rule_calls.h"

#include "transform/derive/sweeps/rule_arrays.h"

// One call to a rule, which stands in the loop over directions.
typedef struct {
    Sweep *sweep;
    const Op *call;
    Directions directions;
    Value **derivatives; // By number: the variables for the derivatives of floating values.
} RuleRun;

// ---- Calling the rule ----

// A derivative that the rule adds to or sets starts at zero.
static Value *scalar_derivative(RuleRun *run, const Parameter *parameter) {
    const Sweep *sweep = run->sweep;
    Directions *directions = &run->directions;
    int number = parameter->primal->number;
    const Value *scalar =
        number == RESULT_NUMBER ? op_result(run->call) : op_operand(run->call, number);
    Value *first = zero_derivative(sweep, scalar->type);
    if (!parameter->is_by_address)
        first = number == RESULT_NUMBER ? adjoint_of(sweep, &directions->before, scalar)
                                        : tangent_of(sweep, scalar);
    Value *variable = derivative_variable(directions, scalar->type, first);
    Value *cell = cell_for_direction(directions, variable);
    if (!parameter->is_by_address)
        return ir_load(&directions->each, cell);
    run->derivatives[number] = variable;
    return cell;
}

static Value *argument_for_rule(RuleRun *run, const Parameter *parameter) {
    const Step *step = step_of(run->sweep, run->call);
    int number = parameter->primal->number;
    if (parameter->kind == PARAMETER_TAPE)
        return LAST(step->forward->results);
    if (parameter->kind == PARAMETER_PRIMAL)
        return step->rule_arguments.items[number - 1];
    return is_float(parameter->primal->declared)
               ? scalar_derivative(run, parameter)
               : shadow_for_rule(run->sweep, &run->directions, run->call, number);
}

static Op *run_rule(RuleRun *run, const RuleVariant *rule, SplitPass pass) {
    const Sweep *sweep = run->sweep;
    Function *callee = op_callee(run->call);
    bool is_jvp = step_of(sweep, run->call)->rule == callee->rules->jvp;
    Signature signature = rule_signature(
        sweep->module, callee, is_jvp ? DIRECTION_FORWARD : DIRECTION_REVERSE, pass, NULL);
    ValueList arguments = {0};
    FOR_EACH (const Parameter, parameter, signature.parameters)
        if (parameter->kind != PARAMETER_TAPE || pass != PASS_FIRST) // Its adapter gives the tape.
            PUSH(sweep->context, arguments, argument_for_rule(run, parameter));
    return call_rule_variant(&run->directions.each, rule, arguments);
}

// For the passes of a split rule that know nothing of directions.
static Op *run_rule_once(Sweep *sweep, Builder *b, const Op *call, const RuleVariant *rule,
                         SplitPass pass) {
    return run_rule(&(RuleRun){sweep, call, .directions = open_directions(b, 1)}, rule, pass);
}

static void take_scalar_derivatives(const RuleRun *run, Builder *b) {
    for (int i = 0; i < run->call->operands.count; i++) {
        if (!run->derivatives[i])
            continue;
        Value *derivative = load_derivative(b, run->derivatives[i], run->directions.width);
        if (i == RESULT_NUMBER)
            set_tangent(run->sweep, op_result(run->call), derivative);
        else
            add_adjoint(run->sweep, b, op_operand(run->call, i), derivative);
    }
}

// Gives the function's result, if the rule has one.
static Value *run_rule_for_each_direction(Sweep *sweep, Builder *b, const Op *call,
                                          const RuleVariant *rule, SplitPass pass) {
    Module *module = sweep->module;
    TypeList results = rule->function->results;
    Value *result = results.count ? ir_zeroed_variable(b, results.items[0], "result") : NULL;
    Op *end = ir_op(b, OP_ANCHOR, 0, NULL); // What follows the runs is built before they are.
    Builder ahead = *b;
    ahead.next = end;
    RuleRun run = {sweep, call, open_directions(&ahead, sweep->key.width),
                   NEW_ARRAY(module->context, Value *, call->operands.count)};
    surround_rule_runs(sweep, b, &run.directions, call);
    const Op *made = run_rule(&run, rule, pass);
    if (result)
        ir_store(&run.directions.each, result, op_result(made));
    close_directions(&run.directions);
    op_erase(end);
    take_scalar_derivatives(&run, b);
    return result ? ir_load(b, result) : NULL;
}

static Value *run_whole_rule(Sweep *sweep, Builder *b, const Op *call) {
    return run_rule_for_each_direction(sweep, b, call, &step_of(sweep, call)->rule_arrays->variant,
                                       PASS_WHOLE);
}

// ---- The first sweep ----

static Function *choose_rule(const Sweep *sweep, const Op *call) {
    const Function *callee = op_callee(call);
    const Rules *rules = callee->rules;
    Function *reverse = rules->first_pass ? rules->first_pass : rules->vjp;
    Function *suited = sweep->is_forward_mode ? rules->jvp : reverse;
    Function *opposite = sweep->is_forward_mode ? reverse : rules->jvp;
    if (!suited && !rules->is_scalar)
        fail(sweep->context, call->location,
             "'%s' needs a %s rule, as it does not just take and return floating values",
             callee->name, sweep->is_forward_mode ? "jvp" : "vjp");
    return suited ? suited : opposite;
}

// Returns whether the rule is the first pass of a split one.
static bool start_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    Step *step = step_of(sweep, call);
    step->rule = choose_rule(sweep, call);
    step->rule_arguments = primal_arguments(sweep, call);
    plan_rule_arrays(sweep, b, call);
    return step->rule == op_callee(call)->rules->first_pass;
}

static void call_first_pass(Sweep *sweep, Builder *b, const Op *call) {
    Step *step = step_of(sweep, call);
    step->forward = run_rule_once(sweep, b, call, &step->rule_arrays->variant, PASS_FIRST);
    if (call->results.count)
        value_map_set(&sweep->primals, op_result(call), op_result(step->forward));
}

// A second pass that the user runs any number of times leaves the rule's tape to the user's.
static void release_with_tape(const Sweep *sweep, Builder *b, const Op *call) {
    Function *release = op_callee(call)->rules->release_block;
    Value *block = ir_convert(b, LAST(step_of(sweep, call)->forward->results),
                              release->body->arguments.items[0]->type);
    ir_op(b, OP_TAPE_CALL, 3,
          (Value *[]){sweep->scope->tape, ir_function_address(b->module, release), block});
}

static void forward_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    if (!start_rule_call(sweep, b, call)) {
        keep_rule_inputs(sweep, b, call);
        copy_plainly(sweep, b, call);
        return;
    }
    call_first_pass(sweep, b, call);
    if (!op_callee(call)->rules->is_scalar && sweep->key.is_replayed)
        release_with_tape(sweep, b, call);
}

// ---- The derivatives ----

static void reverse_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    const Rules *rules = op_callee(call)->rules;
    bool needs_partials =
        rules->is_scalar && (sweep->key.width > 1 || keeps_zero(sweep, op_result(call)));
    if (step_of(sweep, call)->rule == rules->vjp && !needs_partials) {
        run_whole_rule(sweep, b, call);
    } else if (rules->is_scalar) {
        reverse_by_partials(sweep, b, call);
    } else {
        run_rule_for_each_direction(sweep, b, call,
                                    &(RuleVariant){.function = rules->split.reverse}, PASS_SECOND);
        if (!sweep->key.is_replayed)
            run_rule_once(sweep, b, call, &(RuleVariant){.function = rules->split.release},
                          PASS_RELEASE);
    }
}

static void tangent_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    if (op_callee(call)->rules->is_scalar)
        tangent_by_partials(sweep, b, call);
    else
        run_whole_rule(sweep, b, call);
}

// The rule of a function that takes arrays runs in its place.
static void joint_rule_call(Sweep *sweep, Builder *b, const Op *call) {
    bool is_split = start_rule_call(sweep, b, call);
    if (op_callee(call)->rules->is_scalar) {
        (is_split ? call_first_pass : copy_plainly)(sweep, b, call);
        tangent_by_partials(sweep, b, call);
        return;
    }
    Value *result = run_whole_rule(sweep, b, call);
    if (call->results.count)
        value_map_set(&sweep->primals, op_result(call), result);
}

const RuleCaller users_rule_caller = {forward_rule_call, reverse_rule_call, tangent_rule_call,
                                      joint_rule_call};
