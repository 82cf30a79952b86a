// shape.c: finds what varies, starting from the guess that only the given arguments do.
#include "transform/batch/shape.h"

bool is_varying(const Shape *shape, const Value *value) {
    return value_set_has(&shape->varying, value);
}

bool is_masked(const Shape *shape, const Op *op) { return bitset_has(&shape->masked, op->index); }

bool diverges(const Shape *shape, const Op *op) {
    switch (op->code) {
    case OP_IF:
        return runs_in_turn(op) || is_varying(shape, op_operand(op, 0));
    case OP_FOR:
        return is_varying(shape, op_operand(op, 0)) || is_varying(shape, op_operand(op, 1));
    default:
        return op->code == OP_LOOP && is_varying(shape, loop_condition(op));
    }
}

static bool mark(Shape *shape, const Value *value, bool varies) {
    return varies && bitset_add(shape->module->context, &shape->varying, value->index);
}

static bool result_varies(const Shape *shape, const Value *result) {
    const Op *op = result->op;
    if (op_is_allocation(op))
        return !is_interleaved(shape, result);
    switch (op->code) {
    case OP_CALL:
    case OP_LOAD_BITS:
        return true;
    case OP_IF:
        return diverges(shape, op) || is_varying(shape, op_yielded(op, 0, result->position)) ||
               is_varying(shape, op_yielded(op, 1, result->position));
    case OP_LOAD:
        return (op->flags & OP_VOLATILE) || has_operand_in(&shape->varying, op) ||
               holds_lanes(shape, op_operand(op, 0));
    default:
        return has_operand_in(&shape->varying, op);
    }
}

// If only one bound varies, the lanes share a counter that covers the longest of their ranges.
static bool mark_loop(Shape *shape, const Op *loop) {
    bool changed = loop->code == OP_FOR && mark(shape, loop_counter(loop),
                                                is_varying(shape, op_operand(loop, 0)) &&
                                                    is_varying(shape, op_operand(loop, 1)));
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        bool varies = diverges(shape, loop) || is_varying(shape, carried.initial) ||
                      is_varying(shape, carried.next);
        changed |= mark(shape, carried.argument, varies);
        changed |= mark(shape, carried.result, varies);
    }
    return changed;
}

static bool mark_region(Shape *shape, const Region *region, bool is_masked) {
    bool changed = false;
    FOR_EACH_OP (op, region) {
        if (is_masked)
            bitset_add(shape->module->context, &shape->masked, op->index);
        if (op_is_loop(op))
            changed |= mark_loop(shape, op);
        for (int i = 0; i < op->region_count; i++)
            changed |= mark_region(shape, op->regions[i], is_masked || diverges(shape, op));
        changed |= update_cells(shape, op);
        if (op_is_loop(op))
            continue;
        FOR_EACH (Value *const, result, op->results)
            changed |= mark(shape, *result, result_varies(shape, *result));
    }
    return changed;
}

Shape *find_shape(Module *module, Function *function, const Region *region, int width,
                  ValueList varying, bool is_masked) {
    Shape *shape = NEW(module->context, Shape);
    *shape = (Shape){.module = module, .region = region, .width = width};
    join_cells(shape, ir_number(function->body).value_count);
    FOR_EACH (Value *, value, varying)
        mark(shape, *value, true);
    while (mark_region(shape, region, is_masked))
        continue;
    return shape;
}
