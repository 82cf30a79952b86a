// collectives.c: the derivatives of what a kernel's threads do together.
//
// A barrier is a barrier in every sweep. A shuffle is linear: its tangent is the same shuffle, and
// its adjoint sends each value back the way that it came.
#include "transform/derive/sweeps/sweep.h"

static void repeat_barrier(const Sweep *sweep, Builder *b, const Op *op) {
    Value *mask = op->code == OP_WARP_BARRIER ? primal_of(sweep, mask_of(op)) : NULL;
    ir_op(b, op->code, op->operands.count, &mask);
}

static Shuffle primal_shuffle(const Sweep *sweep, const Op *op) {
    Shuffle source = shuffle_of(op);
    return (Shuffle){source.code, primal_of(sweep, source.amount), primal_of(sweep, source.width),
                     primal_of(sweep, source.mask)};
}

void tangent_collective(Sweep *sweep, Builder *b, const Op *op) {
    if (op_is_barrier(op)) {
        repeat_barrier(sweep, b, op);
        return;
    }
    Value *tangent = tangent_of(sweep, op_operand(op, SHUFFLE_VALUE));
    set_tangent(sweep, op_result(op), ir_shuffle(b, primal_shuffle(sweep, op), tangent));
}

void reverse_collective(Sweep *sweep, Builder *b, const Op *op) {
    if (op_is_barrier(op)) {
        repeat_barrier(sweep, b, op);
        return;
    }
    Value *adjoint = adjoint_of(sweep, b, op_result(op));
    add_adjoint(sweep, b, op_operand(op, SHUFFLE_VALUE),
                sweep->logic->kernels->transpose_shuffle(b, primal_shuffle(sweep, op), adjoint));
}
