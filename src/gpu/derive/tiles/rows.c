// rows.c: treats a block of one dimension as one of two, if the kernel cuts it into rows.
//
// With `threadIdx.x % 32` and `threadIdx.x / 32` as two indices, subscripts are linear again.
#include "gpu/derive/tiles/tiles.h"

#include "support/numbers.h"

static bool is_thread_along_row(const Value *value) {
    const Op *cast = ir_defined_by(value, OP_CONVERT);
    if (cast && is_integer(value->type) && type_size(value->type) >= (int64_t)sizeof(int))
        return is_thread_along_row(op_operand(cast, 0));
    return axis_of(value) == AXES_OF_ROW;
}

// The length of the rows, if the op gives the thread's row or its place in that; or else 0.
static int64_t cut_by(const Op *op, bool *gives_row) {
    if (op->operands.count != 2 || !op_is_pure(op) || !is_thread_along_row(op_operand(op, 0)) ||
        op_operand(op, 1)->kind != VALUE_INTEGER)
        return 0;
    enum { LONGEST_SHIFT = 10 };
    int64_t amount = op_operand(op, 1)->integer;
    *gives_row = op->code == OP_DIV || op->code == OP_SHR;
    if (amount < 1 || amount > LARGEST_BLOCK)
        return 0;
    if (op->code == OP_SHR)
        return amount < LONGEST_SHIFT ? INT64_C(1) << amount : 0;
    if (op->code == OP_AND)
        return is_power_of_two(amount + 1) ? amount + 1 : 0;
    return op->code == OP_DIV || op->code == OP_REM ? amount : 0;
}

int row_length_in(const Function *kernel) {
    FOR_EACH_NESTED_OP (op, kernel->body) {
        if (!is_contended_sum(op))
            continue;
        Address address = address_of(op_operand(op, 0));
        FOR_EACH_FACTOR (factor, address.offset) {
            bool gives_row = false;
            int64_t length = (*factor)->op ? cut_by((*factor)->op, &gives_row) : 0;
            if (length > 1 && !gives_row && tile_bytes(address.base))
                return (int)length;
        }
    }
    return 0;
}

void cut_into_rows(Module *module, Function *kernel, int length) {
    OpList ops = region_ops(module->context, kernel->body);
    Builder top = builder_before(module, kernel->body->first);
    Value *place = index_along(&top, 0), *row = index_along(&top, 1);
    Value *thread = ir_add(&top, ir_mul(&top, row, ir_constant(&top, row, length)), place);
    FOR_EACH (Op *const, op, ops) {
        bool gives_row = false;
        Builder b = builder_before(module, *op);
        if (cut_by(*op, &gives_row) == length)
            ir_replace_uses(op_result(*op),
                            ir_convert(&b, gives_row ? row : place, op_result(*op)->type));
    }
    FOR_EACH (Op *const, op, ops)
        if ((*op)->code == OP_THREAD_INDEX && axis_of(op_result(*op)) == AXES_OF_ROW)
            op_replace(*op, thread);
}

void join_rows(Module *module, Function *kernel, int length) {
    OpList indices = region_ops_with(module->context, kernel->body, OP_THREAD_INDEX);
    Builder top = builder_before(module, kernel->body->first);
    Value *thread = index_along(&top, 0), *size = ir_constant(&top, thread, length);
    Value *place = ir_binary(&top, OP_REM, thread, size), *row = ir_div(&top, thread, size);
    FOR_EACH (Op *const, op, indices)
        op_replace(*op, axis_of(op_result(*op)) == AXES_OF_ROW ? place : row);
}
