// relax.c: gives up the primal's exact bits, so that its sums and libm calls can run in lanes.
#include "opt/passes.h"

#include "ir/builder.h"

// Writes the op as (exp(-|x|) (1 + |tanh x|))^2, since its helper's branch cannot run in lanes.
static void expand_tanh_slope(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    Value *x = op_operand(op, 0);
    Value *tail = ir_unary(&b, OP_EXP, ir_neg(&b, ir_unary(&b, OP_FABS, x)));
    Value *rise = ir_add(&b, ir_constant(&b, x, 1), ir_unary(&b, OP_FABS, op_operand(op, 1)));
    Value *sech = ir_mul(&b, tail, rise);
    op_replace(op, ir_mul(&b, sech, sech));
}

static void relax_arithmetic(const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code != OP_ADD && op->code != OP_SUB && !op_info[op->code].has_vector_version)
            continue;
        TypeKind kind = lane_type(op_result(op)->type)->kind;
        if (!op->flags && (kind == TYPE_FLOAT || kind == TYPE_DOUBLE))
            op->flags = OP_RELAXED;
    }
}

void relax_functions(Module *module, FunctionList functions) {
    FOR_EACH (Function *, function, functions) {
        if (!(*function)->body)
            continue;
        OpList slopes = region_ops_with(module->context, (*function)->body, OP_TANH_SLOPE);
        FOR_EACH (Op *const, slope, slopes)
            expand_tanh_slope(module, *slope);
        relax_arithmetic(*function);
    }
}
