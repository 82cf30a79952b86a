// library_extents.c: folds a core's descriptions of its arrays with one call's constant flags.
#include "transform/derive/library_extents.h"

#include "ir/clone.h"
#include "opt/pipeline.h"
#include "transform/derive/library_rules.h"

static const Polynomial unknown = {.is_unknown = true};

static const Function *descriptions_for(Logic *logic, const Op *call) {
    static const MemoTable folded = {sizeof(Function *)};
    Module *module = logic->module;
    Function **copy = (Function **)memo_record(logic->memo, &folded, MEMO_KEY((uintptr_t)call));
    if (*copy)
        return *copy;
    Function *arrays = logic_prepared(logic, library_rules_of(module, op_callee(call))->arrays);
    *copy = clone_unlisted(module, arrays);
    FOR_EACH (Value *const, parameter, (*copy)->body->arguments) {
        Value *operand = op_operand(call, (*parameter)->position + 1);
        if (operand->kind == VALUE_INTEGER && is_integer(operand->type))
            ir_replace_uses(*parameter, operand);
    }
    prepare_function(module, *copy, OPTIMIZE_TUNED);
    return *copy;
}

// A value of the descriptions, in terms of the call's operands.
static Polynomial at_call(const Op *call, const Value *value) {
    if (value->kind == VALUE_INTEGER)
        return polynomial_constant(value->integer);
    if (value->kind == VALUE_ARGUMENT)
        return polynomial_of(op_operand(call, value->position + 1));
    const Op *cast = ir_defined_by(value, OP_CONVERT);
    return cast && is_signed(op_operand(cast, 0)->type) ? at_call(call, op_operand(cast, 0))
                                                        : unknown;
}

CoreExtent core_extent(Logic *logic, const Op *call, int position) {
    FOR_EACH_OP (op, descriptions_for(logic, call)->body) {
        if (!describes_array(op) || ir_before_casts(op_operand(op, 1))->position != position - 1)
            continue;
        Polynomial count = at_call(call, op_operand(op, 2));
        CoreExtent extent = {.stride = at_call(call, op_operand(op, 4)),
                             .is_vector = ir_is_integer(op_operand(op, 3), 1)};
        if (polynomial_as_constant(extent.stride, &(int64_t){0}))
            extent.stride = polynomial_magnitude(extent.stride);
        Polynomial last_run = polynomial_multiply(polynomial_offset(count, -1), extent.stride);
        Polynomial elements = polynomial_add(last_run, 1, at_call(call, op_operand(op, 3)));
        extent.bytes = polynomial_add(
            (Polynomial){0}, type_size(op_operand(call, position)->type->element), elements);
        return extent;
    }
    return (CoreExtent){.bytes = unknown};
}
