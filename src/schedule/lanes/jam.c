// jam.c: unrolls a loop over rows, and jams the copies of its inner loop into one.
//
// The rows then share each load of a vector and each sum into one, and the inner loop goes in
// lanes as usual. A draft does this like widening, with a copy of each op in place of its lanes.
#include "schedule/lanes/draft.h"

#include "analysis/cost.h"
#include "analysis/loops/chain.h"
#include "analysis/loops/polynomial.h"
#include "opt/motion.h"

// ---- Which loops ----

static bool is_plain(const Op *op) {
    return op_is_pure(op) || op_is_scalar_access(op) || op->code == OP_IF || op->code == OP_YIELD;
}

static const Op *only_inner_loop(const Op *loop) {
    const Op *inner = NULL;
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        if (op->code == OP_FOR && !inner && op_enclosing(op) == loop)
            inner = op;
        else if (!is_plain(op))
            return NULL;
    }
    return inner;
}

static bool is_shared_by_rows(const Op *access, const Op *rows, const Op *inner) {
    Address address = address_of(op_operand(access, 0));
    Polynomial rest;
    polynomial_split(address.offset, loop_counter(inner), &rest);
    return !ir_is_defined_within(address.base, rows) && polynomial_is_invariant(rest, rows);
}

static bool carries_only_derivatives(Context *context, const Op *loop) {
    Chain chain;
    for (int i = 0; i < loop->results.count; i++)
        if (!find_chain(&chain, context, loop, i) || !may_be_reordered(&chain))
            return false;
    return true;
}

bool gains_from_jamming(Context *context, Function *function, const Op *loop) {
    enum { MOST_ACCESSES = 5 }; // The rows' pointers and sums have to fit the registers.
    const Op *inner = only_inner_loop(loop);
    if (!inner)
        return false;
    ir_number(function->body);
    if (!is_stream(inner) || !carries_only_derivatives(context, inner) ||
        !is_fixed_in(op_operand(inner, 0), loop) || !is_fixed_in(op_operand(inner, 1), loop) ||
        expected_runs(inner) < USUAL_TRIPS)
        return false;
    int accesses = 0;
    bool shares = false;
    FOR_EACH_OP (op, inner->regions[0]) {
        accesses += op_is_scalar_access(op);
        shares |= op_is_scalar_access(op) && is_shared_by_rows(op, loop, inner);
    }
    return shares && accesses <= MOST_ACCESSES;
}

// ---- Copying ----

typedef struct {

    ValueMap rows[JAMMED_ROWS];
} Jam;

static void share_value(Jam *jam, const Value *value, Value *copy) {
    for (int row = 0; row < JAMMED_ROWS; row++)
        value_map_set(&jam->rows[row], value, copy);
}

static void add_rows_at_once(Jam *jam, Builder *b, const Op *sum) {
    Value *total = value_map_get(&jam->rows[0], op_operand(sum, 1));
    for (int row = 1; row < JAMMED_ROWS; row++)
        total = ir_binary(b, OP_SUM, total, value_map_get(&jam->rows[row], op_operand(sum, 1)));
    op_set_operand(clone_op(b, sum, &jam->rows[0]), 1, total);
}

static void jam_region(Jam *jam, Builder *b, const Region *region);

static void jam_loop(Jam *jam, Builder *b, const Op *loop) {
    ValueMap *first = &jam->rows[0];
    Op *copy = ir_for_like(b, loop, value_map_get(first, op_operand(loop, 0)),
                           value_map_get(first, op_operand(loop, 1)), first);
    share_value(jam, loop_counter(loop), loop_counter(copy));
    for (int i = 0; i < loop->results.count * JAMMED_ROWS; i++) {
        ValueMap *map = &jam->rows[i % JAMMED_ROWS];
        Carried source = loop_carried(loop, i / JAMMED_ROWS);
        Carried own = loop_add_carried(b->module, copy, value_map_get(map, source.initial),
                                       source.argument->name);
        value_map_set(map, source.argument, own.argument);
        value_map_set(map, source.result, own.result);
    }
    Builder inner = builder_within(b, copy->regions[0]);
    jam_region(jam, &inner, loop->regions[0]);
    for (int i = 0; i < copy->results.count; i++)
        op_set_operand(
            copy->regions[0]->last, i,
            value_map_get(&jam->rows[i % JAMMED_ROWS], loop_carried(loop, i / JAMMED_ROWS).next));
}

static bool is_uniform(const Jam *jam, const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        for (int row = 1; row < JAMMED_ROWS && (i == 0 || op->code != OP_ACCUMULATE); row++)
            if (value_map_find(&jam->rows[row], op_operand(op, i)) !=
                value_map_find(&jam->rows[0], op_operand(op, i)))
                return false;
    return true;
}

static void jam_region(Jam *jam, Builder *b, const Region *region) {
    FOR_EACH_OP (op, region) {
        if (op->code == OP_FOR) {
            jam_loop(jam, b, op);
        } else if (op->code == OP_ACCUMULATE && is_uniform(jam, op)) {
            add_rows_at_once(jam, b, op);
        } else if ((op_is_pure(op) || op->code == OP_LOAD) && is_uniform(jam, op)) {
            clone_op(b, op, &jam->rows[0]);
            FOR_EACH (Value *const, result, op->results)
                share_value(jam, *result, value_map_get(&jam->rows[0], *result));
        } else if (runs_in_turn(op)) {
            for (int row = 0; row < JAMMED_ROWS; row++)
                clone_region_ops(b, op->regions[0], &jam->rows[row]);
        } else if (op->code != OP_YIELD) {
            for (int row = 0; row < JAMMED_ROWS; row++)
                clone_op(b, op, &jam->rows[row]);
        }
    }
}

void jam_spread(Spread *spread) {
    Builder b = builder_before(spread->logic->module, spread->lanes);
    const Value *lane = loop_counter(spread->lanes);
    Jam jam = {0};
    for (int row = 0; row < JAMMED_ROWS; row++) {
        jam.rows[row].context = b.module->context;
        value_map_set(&jam.rows[row], lane, ir_integer(b.module, lane->type, row));
    }
    jam_region(&jam, &b, spread->lanes->regions[0]);
    close_spread(spread);
}
