// interchange.c: swaps the outer loop of a nest with the loop in its body.
//
//     for i in [0, n):                     for i in [0, n): rows[i] = new_row()
//         row = new_row()            =>    for j in [0, n):
//         for j in [0, i + 1): S               for i in [j, n): row = rows[i]; S
//
// What comes before the inner loop keeps a loop of its own, unless it is pure.
#include "schedule/nests/nest.h"

#include "opt/fold.h"

// The constant by which a moving bound exceeds the outer counter. Fails if there is none, or if the
// new bounds could wrap.
static bool find_lead(const Op *outer, const Op *middle, bool is_upper, int64_t *lead) {
    enum { FURTHEST = 1024 };
    Polynomial counter = polynomial_variable(loop_counter(outer));
    Polynomial bound = exact_polynomial_of(op_operand(middle, is_upper));
    bool can_wrap = !is_signed(loop_counter(outer)->type);
    return differ_by_constant(bound, counter, lead) && *lead >= (can_wrap ? 0 : -FURTHEST) &&
           *lead <= (can_wrap ? 1 : FURTHEST);
}

static bool only_computes(const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        if (touches_memory(op) || op_is_loop(op))
            return false;
    return true;
}

static bool is_simple_nest(const Op *outer, const Op *middle) {
    if (middle->next != outer->regions[0]->last || outer->results.count || middle->results.count ||
        loop_counter(outer)->type != loop_counter(middle)->type)
        return false;
    FOR_EACH_OP (op, outer->regions[0])
        if (op != middle && !only_computes(op) && !op_is_scalar_access(op) &&
            op->code != OP_TAPE_TAKE)
            return false;
    FOR_EACH_NESTED_OP (op, middle->regions[0])
        if (op_class(op) == CLASS_TAPE && op->code != OP_TAPE_TAKE)
            return false;
    return true;
}

static Value *row_cell(Builder *b, const Op *outer, Value *rows, Value *counter) {
    return ir_index(b, rows, folded_binary(b, OP_SUB, counter, op_operand(outer, 0)));
}

// Gives the new body, at `b`, all that the old outer loop computed ahead of the middle one.
static void pass_on_prelude(NestDraft *draft, Builder *b, Op *middle, ValueMap *map) {
    Op *outer = draft->loop;
    Builder ahead = builder_before(draft->module, outer);
    Builder after = builder_after(draft->module, middle);
    Value *counter = loop_counter(outer);
    for (Op *op = outer->regions[0]->first; op != middle; op = op->next) {
        if (only_computes(op)) {
            clone_op(b, op, map);
        } else if (op->results.count) {
            Value *value = op_result(op);
            const char *name =
                format(b->module->context, "each_%s", value->name ? value->name : "value");
            Value *rows = folded_take(&ahead, draft_tape(draft, &draft->nest_tape), value->type,
                                      trips_of(&ahead, outer), name);
            ir_store(&after, row_cell(&after, outer, rows, counter), value);
            Value *loaded = ir_load(b, row_cell(b, outer, rows, value_map_get(map, counter)));
            loaded->op->provenance = op->provenance;
            value_map_set(map, value, ir_named(loaded, value->name));
        }
    }
}

// `lead` is that of the middle loop's moving bound, if it has one.
static Op *build_swapped(NestDraft *draft, Op *middle, BoundsKind kind, int64_t lead) {
    Op *outer = draft->loop;
    bool is_upper = kind == BOUNDS_UPPER_MOVES;
    Builder b = builder_before(draft->module, draft->version);
    Value *rows[] = {op_operand(outer, 0), op_operand(outer, 1)};
    Value *columns[] = {op_operand(middle, 0), op_operand(middle, 1)};
    if (kind != BOUNDS_FIXED)
        columns[is_upper] = folded_offset(&b, rows[is_upper], lead - is_upper);

    ValueMap map = {.context = draft->context};
    b = builder_after(draft->module, outer);
    Op *swapped = ir_for_like(&b, middle, columns[0], columns[1], &map);
    b = builder_within(&b, swapped->regions[0]);
    if (kind != BOUNDS_FIXED) {
        Value *edge = folded_offset(&b, loop_counter(swapped), 1 - lead);
        rows[!is_upper] = (is_upper ? folded_maximum : folded_minimum)(&b, rows[!is_upper], edge);
    }
    b = builder_within(&b, ir_for_like(&b, outer, rows[0], rows[1], &map)->regions[0]);
    pass_on_prelude(draft, &b, middle, &map);
    clone_region_ops(&b, middle->regions[0], &map);
    op_erase(middle);
    return swapped;
}

bool interchange_loops(NestDraft *draft, Op *middle) {
    BoundsKind kind = bounds_kind(middle, draft->loop);
    int64_t lead = 0;
    OverlapTests tests = {0};
    if (kind == BOUNDS_IRREGULAR || !is_simple_nest(draft->loop, middle) ||
        (kind != BOUNDS_FIXED &&
         !find_lead(draft->loop, middle, kind == BOUNDS_UPPER_MOVES, &lead)) ||
        !can_interchange(draft, middle, &tests))
        return false;
    require_apart(draft, tests);
    require_trips(draft, draft->loop, LEAST_TRIPS);
    draft->loop = build_swapped(draft, middle, kind, lead);
    return true;
}
