// combined.c: grad, vjp and jvp: one function that computes the values and their derivatives.
#include "driver/modes/wrapper.h"

Function *build_combined(Logic *logic, const Derivative *derivative) {
    Wrapper wrapper = wrapper_new(logic, derivative);
    draft_pass(&wrapper, PASS_WHOLE);
    Builder *b = &wrapper.draft.b;
    Value *tape = ir_new_tape(b, "scratch_tape");
    ValueList arguments = {0};
    prepare_shadows(&wrapper, tape, &arguments);
    prepare_seeds(&wrapper, &arguments);
    Op *call = ir_call(b, logic_derivative(logic, wrapper.key, MODE_COMBINED), arguments);
    int result_count = deliver_results(&wrapper, call);
    deliver_derivatives(&wrapper, call, result_count);
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);
    Function *function =
        finish_wrapper(&wrapper, derivative->name, call, result_count ? op_result(call) : NULL);
    function->comment = derivative_comment(logic->module, derivative);
    return function;
}
