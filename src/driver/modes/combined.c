// combined.c: grad, vjp and jvp: one function that computes the values and their derivatives.
#include "driver/members/members.h"

// These two give the call that has the function's results, and how many of those there are.
static Op *call_once(Wrapper *wrapper, Value *tape, int *result_count) {
    ValueList arguments = {0};
    prepare_shadows(wrapper, tape, &arguments);
    prepare_seeds(wrapper, &arguments);
    Op *call = ir_call(&wrapper->draft.b,
                       logic_derivative(wrapper->logic, wrapper->key, MODE_COMBINED), arguments);
    *result_count = deliver_results(wrapper, call);
    deliver_derivatives(wrapper, call, *result_count);
    return call;
}

// A tangent's single sweep takes the shadows of blocks from the heap, and frees each with its
// block. Two passes take them from the tape, which ends with the wrapper.
static Op *call_two_passes(Wrapper *wrapper, Value *tape, int *result_count) {
    Builder *b = &wrapper->draft.b;
    ValueList first = {0}, second = {0};
    PUSH(b->module->context, first, tape);
    prepare_shadows(wrapper, tape, &first);
    Op *call = ir_call(b, logic_augmented(wrapper->logic, wrapper->key)->function, first);
    *result_count = deliver_results(wrapper, call);
    PUSH(b->module->context, second, LAST(call->results));
    prepare_seeds(wrapper, &second);
    Function *tangent = logic_derivative(wrapper->logic, wrapper->key, MODE_SECOND_PASS);
    deliver_derivatives(wrapper, ir_call(b, tangent, second), 0);
    return call;
}

Function *build_combined_in(Wrapper wrapper) {
    const Derivative *derivative = wrapper.derivative;
    draft_pass(&wrapper, PASS_WHOLE);
    Value *tape = ir_new_tape(&wrapper.draft.b, "scratch_tape");
    bool would_leak = derivative->direction == DIRECTION_FORWARD &&
                      leaves_new_blocks(wrapper.key.subject->activity);
    int result_count = 0;
    Op *call = (would_leak ? call_two_passes : call_once)(&wrapper, tape, &result_count);
    ir_op(&wrapper.draft.b, OP_TAPE_DESTROY, 1, &tape);
    Function *function =
        finish_wrapper(&wrapper, derivative->name, call, result_count ? op_result(call) : NULL);
    function->comment = derivative_comment(wrapper.logic->module, derivative);
    return function;
}

Function *build_combined(Logic *logic, const Derivative *derivative) {
    return build_combined_in(wrapper_new(logic, derivative));
}
