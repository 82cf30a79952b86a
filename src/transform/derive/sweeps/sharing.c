// sharing.c: whether the sweeps of a loop that OpenMP shares are as independent as the loop is.
//
// They are if every update of a shadow that other iterations may reach is an ACCUMULATE.
#include "support/hash.h"
#include "transform/derive/sweeps/sweep.h"

static bool updates_plainly(const Sweep *sweep, const Region *region, PointerSet **seen) {
    FOR_EACH_NESTED_OP (op, region) {
        if (!has_adjoint(sweep->activity, op))
            continue;
        const Function *callee = defined_callee(op);
        bool reads_bits = op->code == OP_LOAD && !is_float(op_result(op)->type);
        bool has_rule = op->code == OP_CALL && !callee &&
                        !(op_callee(op) && op_callee(op)->rules && op_callee(op)->rules->is_scalar);
        bool stages_source =
            op->code == OP_COPY && (layout_of(sweep->activity->views, op).unaligned & END_SOURCE);
        if (reads_bits || stages_source || has_rule ||
            (callee && pointer_set_add(sweep->context, seen, callee) &&
             updates_plainly(sweep, callee->body, seen)))
            return true;
    }
    return false;
}

unsigned swept_flags(const Sweep *sweep, const Op *loop) {
    PointerSet *seen = NULL;
    bool stays_independent =
        (loop->flags & OP_INDEPENDENT) && !updates_plainly(sweep, loop->regions[0], &seen) &&
        !bitset_intersects(&effects_in(sweep, loop)->reads, &sweep->activity->mixed);
    return stays_independent ? loop->flags : loop->flags & ~(unsigned)OP_INDEPENDENT;
}
