// staging.c: copies each lane's row of an input into interleaved memory, if it is read many times.
//
// In `for c: for j: ... row[j]`, the lanes' rows lie apart, so each load is a gather. Ahead of the
// loop over c, and only if the load would have run, `for j: staged[j] = row[j]` gathers them once.
#include "schedule/lanes/draft.h"

#include "analysis/loops/polynomial.h"
#include "analysis/numbers/numbers.h"
#include "opt/fold.h"
#include "opt/motion.h"
#include "transform/batch/widen.h"

// Whether pure ops give the value from `counter` and from what is defined outside `outer`.
static bool is_computable(const Value *value, const Op *outer, const Value *counter) {
    enum { DEEPEST = 6 };
    return can_recompute(&(Recomputation){outer, op_is_repeatable, counter}, value, DEEPEST);
}

// Whether the load's addresses, and whether it runs, are the same in each iteration of `outer`.
static bool repeats_in(const Op *load, const Op *outer) {
    const Op *inner = op_enclosing(load);
    for (const Op *op = inner; op != op_enclosing(outer); op = op_enclosing(op)) {
        if (op->code == OP_LOOP)
            return false;
        for (int i = 0; i < (op->code == OP_FOR ? 2 : 1); i++)
            if (!is_computable(op_operand(op, i), outer, NULL))
                return false;
    }
    return is_computable(op_operand(load, 0), outer, loop_counter(inner));
}

// The outermost loop within a group that repeats the load, or null.
static Op *repeating_loop(const LoopDraft *draft, const Op *load) {
    Op *inner = op_enclosing(load), *found = NULL;
    if (inner == draft->spread.groups || inner->code != OP_FOR ||
        loop_counter(inner)->type->kind < TYPE_INT)
        return NULL;
    for (Op *op = op_enclosing(inner); op != draft->spread.groups && repeats_in(load, op);
         op = op_enclosing(op))
        found = op->code == OP_FOR ? op : found;
    return found;
}

typedef struct {
    LoopDraft *draft;
    Op *load, *outer;
    ValueMap map;
} Stager;

static Value *computed(Stager *stager, Builder *b, Value *value) {
    return recompute_outside(b, value, stager->outer, &stager->map);
}

static Value *copy_row(Stager *stager, Builder *b) {
    const Op *inner = op_enclosing(stager->load);
    Value *lower = computed(stager, b, op_operand(inner, 0));
    Value *upper = computed(stager, b, op_operand(inner, 1));
    Value *count = folded_trip_count(b, lower, upper);
    Value *row =
        folded_take(b, stager->draft->step_tape, op_result(stager->load)->type, count, "staged");
    Op *loop = ir_for(b, lower, upper, loop_counter(inner)->name);
    Builder body = builder_within(b, loop->regions[0]);
    value_map_set(&stager->map, loop_counter(inner), loop_counter(loop));
    Value *item = ir_load(&body, computed(stager, &body, op_operand(stager->load, 0)));
    ir_store(&body, ir_index(&body, row, folded_binary(&body, OP_SUB, loop_counter(loop), lower)),
             item);
    return row;
}

// Copies the row under the condition for entering `op` and each op on the way to the load.
static Value *copy_row_within(Stager *stager, Builder *b, const Op *op) {
    if (op == op_enclosing(stager->load))
        return copy_row(stager, b);
    int arm = op_ancestor_in(stager->load, op->regions[0]) ? 0 : 1;
    Value *condition = computed(stager, b, op_operand(op, 0));
    if (op->code == OP_FOR)
        condition = ir_binary(b, OP_LT, condition, computed(stager, b, op_operand(op, 1)));
    Op *guard = ir_if(b, arm ? ir_unary(b, OP_NOT, condition) : condition);
    Builder inner = builder_within(b, guard->regions[0]);
    Value *row = copy_row_within(stager, &inner, op_ancestor_in(stager->load, op->regions[arm]));
    row = ir_if_result(b->module, guard, row, ir_zero(b->module, row->type));
    row->name = "staged";
    return row;
}

// ---- Rows that are staged ----

typedef struct {
    const Op *load, *outer;
    Address address; // What the load read before.
    Value *row;
} Staged;

typedef ARRAY(Staged) StagedList;

static bool is_same_value(const Value *first, const Value *second) {
    return first == second || (is_integer(first->type) &&
                               polynomial_equal(polynomial_of(first), polynomial_of(second)));
}

static bool has_same_bounds(const Op *first, const Op *second) {
    return first->code == OP_FOR && second->code == OP_FOR &&
           is_same_value(op_operand(first, 0), op_operand(second, 0)) &&
           is_same_value(op_operand(first, 1), op_operand(second, 1));
}

// Whether reaching `later` shows that `guard` leads on to `load`.
static bool is_implied(const Op *guard, const Op *load, const Op *later) {
    for (const Op *op = later; op_enclosing(op); op = op_enclosing(op)) {
        const Op *owner = op_enclosing(op);
        if (has_same_bounds(guard, owner))
            return true;
        if (guard->code == OP_IF && owner->code == OP_IF &&
            op_operand(guard, 0) == op_operand(owner, 0) &&
            op_ancestor_in(load, guard->regions[op->parent != owner->regions[0]]))
            return true;
    }
    return false;
}

static bool holds_row_of(const Staged *staged, const Op *load) {
    const Op *first = op_enclosing(staged->load), *second = op_innermost_loop(load);
    Address address = address_of(op_operand(load, 0));
    if (!has_same_bounds(first, second) || address.base != staged->address.base ||
        op_result(load)->type != op_result(staged->load)->type ||
        !op_ancestor_in(load, staged->outer->parent))
        return false;
    for (const Op *op = op_enclosing(first); op != op_enclosing(staged->outer);
         op = op_enclosing(op))
        if (!is_implied(op, staged->load, load))
            return false;
    Polynomial rests[2];
    return polynomial_equal(
               polynomial_split(staged->address.offset, loop_counter(first), &rests[0]),
               polynomial_split(address.offset, loop_counter(second), &rests[1])) &&
           polynomial_equal(rests[0], rests[1]);
}

// Null if the load is not worth staging. Under a mask, it can only use a row that is there already.
static Value *row_for(LoopDraft *draft, const Shape *shape, Op *load, StagedList *rows) {
    FOR_EACH (const Staged, staged, *rows)
        if (holds_row_of(staged, load) && is_unwritten_since(draft, staged->outer, load))
            return staged->row;
    Op *outer = is_masked(shape, load) ? NULL : repeating_loop(draft, load);
    if (!outer || !is_unwritten_since(draft, outer, load))
        return NULL;
    Stager stager = {draft, load, outer, {.context = draft->module->context}};
    Builder b = builder_before(draft->module, outer);
    Staged staged = {load, outer, address_of(op_operand(load, 0)),
                     copy_row_within(&stager, &b, outer)};
    PUSH(draft->module->context, *rows, staged);
    return staged.row;
}

void stage_gathers(LoopDraft *draft, const Shape *shape) {
    const Value *lane = loop_counter(draft->spread.lanes);
    OpList gathers = {0};
    FOR_EACH_NESTED_OP (op, draft->spread.groups->regions[0]) {
        const Value *pointer = op->code == OP_LOAD ? op_operand(op, 0) : NULL;
        if (pointer && is_varying(shape, pointer) && !is_interleaved(shape, pointer) &&
            !is_contiguous(shape, lane, pointer))
            PUSH(draft->module->context, gathers, op);
    }
    StagedList rows = {0};
    FOR_EACH (Op *, load, gathers) {
        Value *row = row_for(draft, shape, *load, &rows);
        if (!row)
            continue;
        const Op *inner = op_innermost_loop(*load);
        Builder b = builder_before(draft->module, *load);
        Value *position = folded_binary(&b, OP_SUB, loop_counter(inner), op_operand(inner, 0));
        op_set_operand(*load, 0, ir_index(&b, row, position));
    }
}
