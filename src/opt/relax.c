// relax.c: marks the sums and libm calls whose exact bits do not matter, so they can run in lanes.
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

// Whether the float goes only into derivatives, by no more than that many ops.
static bool is_partial(const Value *value, int steps) {
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        if (user->code == OP_SUM || (user->code == OP_ACCUMULATE && !user->flags) ||
            (user->code == OP_MUL && user->flags == OP_RELAXED))
            continue;
        bool is_arithmetic = op_class(user) <= CLASS_HELPER && is_float(op_result(user)->type);
        if (!is_arithmetic || user->flags & OP_PINNED || steps == 0 ||
            !is_partial(op_result(user), steps - 1))
            return false;
    }
    return true;
}

void relax_partials(const Function *function) {
    enum { MOST_STEPS = 6 };
    FOR_EACH_NESTED_OP (op, function->body) {
        if ((op->code != OP_EXP && op->code != OP_LOG) || op->flags)
            continue;
        TypeKind kind = op_result(op)->type->kind;
        if ((kind == TYPE_FLOAT || kind == TYPE_DOUBLE) && is_partial(op_result(op), MOST_STEPS))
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
