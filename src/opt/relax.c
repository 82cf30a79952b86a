// relax.c: gives up the primal's exact bits, so that its sums and libm calls can run in lanes.
#include "opt/passes.h"

#include "ir/builder.h"

// Those of glibc's vector library that take one argument.
static bool has_vector_version(Opcode code) {
    static const Opcode codes[] = {
        OP_ACOS,  OP_ACOSH, OP_ASIN, OP_ASINH, OP_ATAN, OP_ATANH, OP_CBRT, OP_COS,
        OP_COSH,  OP_ERF,   OP_ERFC, OP_EXP,   OP_EXP2, OP_EXPM1, OP_LOG,  OP_LOG10,
        OP_LOG1P, OP_LOG2,  OP_SIN,  OP_SINH,  OP_TAN,  OP_TANH,
    };
    for (int i = 0; i < COUNT_OF(codes); i++)
        if (codes[i] == code)
            return true;
    return false;
}

// Writes the op as (exp(-|x|) (1 + |tanh x|))^2, since its helper's branch cannot run in lanes.
static void expand_tanh_slope(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    Value *x = op_operand(op, 0);
    Value *tail = ir_unary(&b, OP_EXP, ir_neg(&b, ir_unary(&b, OP_FABS, x)));
    Value *rise = ir_add(&b, ir_constant(&b, x, 1), ir_unary(&b, OP_FABS, op_operand(op, 1)));
    Value *sech = ir_mul(&b, tail, rise);
    ir_replace_uses(op_result(op), ir_mul(&b, sech, sech));
    op_erase(op);
}

static void expand_helpers(Module *module, const Function *function) {
    OpList ops = region_ops(module->context, function->body);
    FOR_EACH (Op *const, op, ops)
        if ((*op)->code == OP_TANH_SLOPE)
            expand_tanh_slope(module, *op);
}

static void relax_arithmetic(const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->flags ||
            (op->code != OP_ADD && op->code != OP_SUB && !has_vector_version(op->code)))
            continue;
        TypeKind kind = lane_type(op_result(op)->type)->kind;
        if (kind != TYPE_FLOAT && kind != TYPE_DOUBLE)
            continue;
        op->flags = OP_RELAXED;
    }
}

void relax_functions(Module *module, FunctionList functions) {
    FOR_EACH (Function *, function, functions) {
        if (!(*function)->body)
            continue;
        expand_helpers(module, *function);
        relax_arithmetic(*function);
    }
}
