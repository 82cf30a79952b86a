// copies.c: turns block copies into loops, so that what they touch can be interleaved.
#include "transform/batch/widen.h"

#include "analysis/loops/polynomial.h"
#include "analysis/memory/alias.h"
#include "opt/fold.h"

// The pointer, as one to the elements that the program uses it for.
static Value *to_elements(Builder *b, Value *pointer) {
    while (pointer->type->element->kind == TYPE_VOID && ir_defined_by(pointer, OP_CONVERT) &&
           is_pointer(op_operand(pointer->op, 0)->type))
        pointer = op_operand(pointer->op, 0);
    FOR_EACH_USE (use, pointer)
        if (pointer->type->element->kind == TYPE_VOID && use->user->code == OP_CONVERT &&
            is_data_pointer(op_result(use->user)->type))
            pointer = ir_convert(b, pointer, op_result(use->user)->type);
    while (pointer->type->element->kind == TYPE_ARRAY)
        pointer = ir_decay(b, pointer);
    return pointer;
}

static bool are_apart(Aliases *aliases, const Op *copy) {
    MemoryEffect effect = memory_effect(copy);
    effect.read.size = 0;
    return !may_alias(aliases, &effect.read, &effect.written);
}

static void copy_in_loop(Module *module, Op *copy) {
    Builder b = builder_before(module, copy);
    Value *to = to_elements(&b, op_operand(copy, 0)), *from = to_elements(&b, op_operand(copy, 1));
    Value *bytes = op_operand(copy, 2);
    const Type *element = to->type->element;
    if (from->type != to->type || !is_float(element) ||
        !polynomial_is_multiple(polynomial_of(bytes), type_size(element)))
        return;
    Value *count =
        folded_binary(&b, OP_DIV, bytes, ir_integer(module, bytes->type, type_size(element)));
    Op *loop = ir_for(&b, ir_zero(module, count->type), count, NULL);
    b = builder_within(&b, loop->regions[0]);
    Value *item = ir_load(&b, ir_index(&b, from, loop_counter(loop)));
    ir_store(&b, ir_index(&b, to, loop_counter(loop)), item);
    op_erase(copy);
}

void copy_by_elements(Module *module, Function *function, const Region *region) {
    Aliases aliases = {.context = module->context};
    OpList ops = region_ops(module->context, region);
    ir_number(function->body);
    FOR_EACH (Op *, op, ops)
        if ((*op)->code == OP_COPY && !(*op)->flags && are_apart(&aliases, *op))
            copy_in_loop(module, *op);
}
