// schedule.c: builds the function that spaces snapshots, by Griewank's binomial rule.
//
// With s snapshots and no step run more than r times, B(s, r) = (s + r)! / (s! r!) steps can be
// reversed. For the least r that reaches l steps, a stride of min(B(s, r - 1), l - B(s - 1, r - 1))
// makes the total least.
#include "transform/derive/sweeps/snapshots.h"

#include <string.h>

static const char stride_name[] = "snapshot_stride";

static Value *binomial_stride(Builder *b, Value *steps, Value *spare) {
    Module *module = b->module;
    Value *one = ir_constant(b, steps, 1);
    Op *loop = ir_loop(b);
    Carried repeats = loop_add_carried(module, loop, ir_constant(b, steps, 0), "repeats");
    Carried reach = loop_add_carried(module, loop, one, "reach");   // B(s, r)
    Carried before = loop_add_carried(module, loop, one, "before"); // B(s, r - 1)
    Builder body = builder_within(b, loop->regions[0]);
    Value *next = ir_add(&body, repeats.argument, one);
    Value *factor = ir_add(&body, ir_add(&body, spare, one), next);
    Value *further = ir_div(&body, ir_mul(&body, reach.argument, factor), next);
    op_set_operand(body.next, repeats.result->position, next);
    op_set_operand(body.next, reach.result->position, further);
    op_set_operand(body.next, before.result->position, reach.argument);
    loop_set_condition(loop, ir_binary(&body, OP_LT, further, steps));

    Value *scaled = ir_mul(b, before.result, ir_add(b, spare, one));
    Value *rest = ir_sub(b, steps, ir_div(b, scaled, ir_add(b, spare, repeats.result)));
    return ir_select(b, ir_binary(b, OP_LT, before.result, rest), before.result, rest);
}

static Function *define_stride(Module *module) {
    const Type *count = type_basic(module->types, TYPE_INT64);
    Function *function = module_add_function(module, stride_name, LINKAGE_INTERNAL, NULL);
    function->comment = "How many steps to take before the next snapshot, to repeat the fewest.";
    function->derivation = DERIVE_AS_CONSTANT;
    function->body = region_new(module);
    PUSH(module->context, function->results, count);
    Value *steps = region_add_argument(module, function->body, count, "steps");
    Value *spare = region_add_argument(module, function->body, count, "spare");
    Builder b = builder_at_end(module, function->body);
    Value *has_space = ir_compare_with_zero(&b, OP_GT, spare);
    Value *is_long = ir_binary(&b, OP_GT, steps, ir_constant(&b, steps, 1));
    Op *branch = ir_if(&b, ir_binary(&b, OP_AND, has_space, is_long));
    Builder then = builder_within(&b, branch->regions[0]);
    Value *stride = ir_if_result(module, branch, binomial_stride(&then, steps, spare), steps);
    ir_op(&b, OP_YIELD, 1, &stride);
    return function;
}

Value *snapshot_stride(Builder *b, Value *steps, Value *spare) {
    Function *stride = NULL;
    FOR_EACH (Function *const, function, b->module->functions)
        if (!(*function)->signature && !(*function)->source &&
            strcmp((*function)->name, stride_name) == 0)
            stride = *function;
    ValueList arguments = {(Value *[]){steps, spare}, 2, 2};
    return op_result(ir_call(b, stride ? stride : define_stride(b->module), arguments));
}
