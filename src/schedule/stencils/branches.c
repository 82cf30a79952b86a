// branches.c: takes the accesses out of a stencil's branches, and leaves only arithmetic there.
//
//     if (v > 0) d_u[i - 1] += g; else d_u[i + 1] += h;
//     =>  d_u[i - 1] += v > 0 ? g : 0;  d_u[i + 1] += v > 0 ? 0 : h;
//
// Lanes then use whole vectors, where a mask would have them go one by one. The cell has to exist
// whichever way the branch goes. It does if the same or a nearby iteration surely accesses it, or
// if it lies between the cells of two such accesses.
#include "schedule/stencils/grid.h"

#include "analysis/cost.h"
#include "opt/fold.h"
#include "opt/motion.h"
#include "schedule/lanes/draft.h"

#include <math.h>
#include <stdlib.h>

// From one iteration to another, along each axis.
typedef struct {
    int64_t steps[MOST_AXES];
} Displacement;

// Each iteration of their loop makes one of these accesses or the other. They may be the same.
typedef struct {
    const Op *ways[2];
} SureAccess;

typedef ARRAY(SureAccess) SureAccessList;

typedef struct {
    const Grid *grid;
    SureAccessList sure;
} BranchStudy;

// For each way of a sure access, the iteration in which it reaches some cell. If neither iteration
// goes that way, they reach cells of the same array on both sides of that one.
typedef struct {
    Displacement shifts[2];
} Witness;

// ---- Cells that other iterations access ----

static Polynomial shifted(const Grid *grid, Polynomial offset, Displacement shift) {
    for (int i = 0; i < grid->count; i++) {
        const Value *counter = loop_counter(grid->items[i].loop);
        if (shift.steps[i])
            offset = polynomial_substitute(
                offset, counter, polynomial_offset(polynomial_variable(counter), shift.steps[i]));
    }
    return offset;
}

static int64_t steps_within(Polynomial distance, Polynomial stride) {
    int64_t bytes = 0, step = 0, steps = 0;
    if (polynomial_is_zero(stride) || !polynomial_is_modest(stride) ||
        !polynomial_is_modest(distance))
        return 0;
    if (polynomial_as_constant(distance, &bytes) && polynomial_as_constant(stride, &step))
        steps = llround((double)bytes / (double)step);
    else if (!polynomial_as_constant(polynomial_divide(distance, stride, &(Polynomial){0}), &steps))
        return 0;
    return steps < -WIDEST_MARGIN || steps > WIDEST_MARGIN ? 0 : steps;
}

static bool are_different_rows(Address first, Address second) {
    return first.base != second.base && ir_defined_by(first.base, OP_LOAD) &&
           ir_defined_by(second.base, OP_LOAD);
}

static Displacement guess_shift(const Grid *grid, const Value *from, const Value *to) {
    Address source = address_of(from), target = address_of(to);
    Displacement shift = {0};
    if (are_different_rows(source, target))
        shift = guess_shift(grid, op_operand(source.base->op, 0), op_operand(target.base->op, 0));
    for (int i = grid->count - 1; i >= 0; i--)
        shift.steps[i] +=
            steps_within(polynomial_subtract(target.offset, shifted(grid, source.offset, shift)),
                         stride_in(source.offset, grid->items[i].loop));
    return shift;
}

// Whether it is a counter of the grid, or else is the same in both iterations.
static bool follows_shift(const Grid *grid, const Value *value, Displacement shift) {
    bool follows = true;
    for (int i = 0; i < grid->count; i++) {
        if (value == loop_counter(grid->items[i].loop))
            return true;
        follows &= !shift.steps[i] || !ir_is_defined_within(value, grid->items[i].loop);
    }
    return follows;
}

static bool is_unwritten(const Grid *grid, Op *load) {
    Context *context = grid->module->context;
    Aliases aliases = {.context = context};
    TouchList reads = {0}, touches = touches_within(context, LAST(*grid).loop);
    add_touches(context, &reads, load);
    FOR_EACH (const Touch, touch, touches)
        if (may_conflict(&aliases, touch, reads.items))
            return false;
    return true;
}

// Whether `to` is what `from` is in the iteration that lies that far away.
static bool is_shifted(const Grid *grid, const Value *from, const Value *to, Displacement shift) {
    Address source = address_of(from), target = address_of(to);
    if (from->type->element != to->type->element ||
        !polynomial_equal(shifted(grid, source.offset, shift), target.offset))
        return false;
    FOR_EACH_FACTOR (factor, source.offset)
        if (!follows_shift(grid, *factor, shift))
            return false;
    if (!are_different_rows(source, target))
        return source.base == target.base && follows_shift(grid, source.base, shift);
    Op *row = source.base->op;
    return op_contains(LAST(*grid).loop, row) && op_contains(LAST(*grid).loop, target.base->op) &&
           is_shifted(grid, op_operand(row, 0), op_operand(target.base->op, 0), shift) &&
           is_unwritten(grid, row);
}

// A nest takes a cell of tape for each iteration.
static bool is_on_tape(const Grid *grid, const Value *pointer) {
    Address address = address_of(pointer);
    const Op *take = ir_defined_by(address.base, OP_TAPE_TAKE);
    return take && take->provenance == PROVENANCE_KEPT_VALUES &&
           !op_contains(LAST(*grid).loop, take) && is_of_counters(address.offset, LAST(*grid).loop);
}

static int64_t length_of(Witness witness) {
    int64_t length = 0;
    for (int i = 0; i < MOST_AXES; i++)
        length += llabs(witness.shifts[0].steps[i]) + llabs(witness.shifts[1].steps[i]);
    return length;
}

// Another thread may be running the other iteration, and a store to its cell would keep this loop
// from lanes.
static bool is_witness(const Grid *grid, SureAccess sure, const Op *access, Witness *witness) {
    bool may_shift =
        access->code == OP_LOAD || (access->code == OP_ACCUMULATE && !grid->module->has_threads);
    for (int way = 0; way < 2; way++) {
        const Value *from = op_operand(sure.ways[way], 0), *to = op_operand(access, 0);
        witness->shifts[way] = may_shift ? guess_shift(grid, from, to) : (Displacement){0};
        if ((access->code != OP_LOAD && sure.ways[way]->code == OP_LOAD) ||
            !is_shifted(grid, from, to, witness->shifts[way]))
            return false;
    }
    return true;
}

static bool find_nearest_witness(const BranchStudy *study, const Op *access, Witness *nearest) {
    bool is_found = is_on_tape(study->grid, op_operand(access, 0));
    *nearest = (Witness){0};
    FOR_EACH (const SureAccess, sure, study->sure) {
        Witness witness = {0};
        if (is_found && !length_of(*nearest))
            break;
        if (is_witness(study->grid, *sure, access, &witness) &&
            (!is_found || length_of(witness) < length_of(*nearest))) {
            *nearest = witness;
            is_found = true;
        }
    }
    return is_found;
}

// Whether they are at a fixed distance in one array.
static bool are_alternatives(const Grid *grid, SureAccess first, SureAccess second) {
    Address x = address_of(op_operand(first.ways[0], 0));
    Address y = address_of(op_operand(second.ways[0], 0));
    return first.ways[0] == first.ways[1] && second.ways[0] == second.ways[1] &&
           first.ways[0]->code == second.ways[0]->code && x.base == y.base &&
           polynomial_is_invariant(polynomial_subtract(x.offset, y.offset), LAST(*grid).loop);
}

static void add_sure_accesses(const Grid *grid, const Region *region, SureAccessList *sure) {
    enum { MOST_SURE = 128 };
    Context *context = grid->module->context;
    FOR_EACH_OP (op, region) {
        if (op_is_scalar_access(op) && sure->count < MOST_SURE)
            PUSH(context, *sure, ((SureAccess){{op, op}}));
        SureAccessList arms[2] = {{0}, {0}};
        for (int arm = 0; arm < 2 && op->code == OP_IF; arm++)
            add_sure_accesses(grid, op->regions[arm], &arms[arm]);
        FOR_EACH (const SureAccess, first, arms[0])
            FOR_EACH (const SureAccess, second, arms[1])
                if (sure->count < MOST_SURE && are_alternatives(grid, *first, *second))
                    PUSH(context, *sure, ((SureAccess){{first->ways[0], second->ways[0]}}));
    }
}

// It lists nothing if an iteration might not be reached, or memory might be freed meanwhile.
static BranchStudy study_branches(const Grid *grid) {
    BranchStudy study = {grid, {0}};
    FOR_EACH_NESTED_OP (op, LAST(*grid).loop->regions[0])
        if (!op_is_plain(op) || op_has_lanes(op) ||
            !(op_is_pure(op) || op_is_scalar_access(op) || op->region_count ||
              op->code == OP_YIELD))
            return study;
    FOR_EACH (const Axis, axis, *grid)
        add_sure_accesses(grid, axis->loop->regions[0], &study.sure);
    return study;
}

// ---- Choosing ----

static bool may_give_address(const Op *op) {
    if (op->code == OP_LOAD)
        return is_pointer(op_result(op)->type);
    return op_is_pure(op) && !op_may_trap(op) && !is_float(op_operand(op, 0)->type);
}

// The taped outcome of an inner branch stays in its arm, as a _Bool that was never stored cannot be
// loaded.
static bool is_lifted(const Op *op) {
    return op_is_scalar_access(op) && op_operand(op, 0)->type->element->kind != TYPE_BOOL;
}

static bool can_lift(const BranchStudy *study, const Op *access, const Op *branch) {
    enum { DEEPEST = 12 };
    const Value *pointer = op_operand(access, 0);
    return (access->code == OP_LOAD || is_float(pointer->type->element)) &&
           can_recompute(&(Recomputation){branch, may_give_address, NULL}, pointer, DEEPEST) &&
           find_nearest_witness(study, access, &(Witness){0});
}

static bool is_flat(const BranchStudy *study, const Op *branch) {
    if (branch->code != OP_IF || !study->sure.count ||
        is_fixed_in(op_operand(branch, 0), study->grid->items[0].loop))
        return false;
    bool has_access = false;
    FOR_EACH_OP_FROM (op, branch) {
        if (op->code == OP_SIN || op->code == OP_COS) // They are one call only within one arm.
            return false;
        if (op_is_scalar_access(op) &&
            !(is_lifted(op) ? can_lift(study, op, branch)
                            : is_on_tape(study->grid, op_operand(op, 0))))
            return false;
        has_access |= is_lifted(op);
    }
    return has_access;
}

static bool is_branch(const Op *op) { return op->code == OP_IF; }

static OpList flat_branches(const Grid *grid, BranchStudy *study) {
    const Op *loop = grid->items[0].loop;
    OpList branches = {0};
    if (!region_find_op(loop->regions[0], is_branch) ||
        carried_obstacle(grid->module->context, loop))
        return branches;
    *study = study_branches(grid);
    FOR_EACH_OP (op, loop->regions[0])
        if (is_flat(study, op))
            PUSH(grid->module->context, branches, op);
    return branches;
}

bool has_flat_branch(const Grid *grid) { return flat_branches(grid, &(BranchStudy){0}).count > 0; }

// ---- Rewriting ----

// Moves the arithmetic ahead of `end` to a branch of its own, whose results are otherwise zero.
static void split_arm_before(Module *module, Op *branch, int arm, const Op *end) {
    Builder b = builder_replacing(module, branch);
    Op *first = ir_if(&b, op_operand(branch, 0));
    Region *region = first->regions[arm];
    while (end->previous)
        op_move(end->parent->first, region, region->last);
    FOR_EACH_OP (op, region) {
        FOR_EACH (Value *const, value, op->results) {
            Value *zero = ir_zero(module, (*value)->type), *result = NULL;
            ARRAY(Use *) outside = {0};
            FOR_EACH_USE (use, *value)
                if (!op_contains(first, use->user))
                    PUSH(module->context, outside, use);
            if (outside.count)
                result =
                    ir_named(ir_if_result(module, first, arm ? zero : *value, arm ? *value : zero),
                             (*value)->name);
            FOR_EACH (Use *const, use, outside)
                op_set_operand((*use)->user, (*use)->position, result);
        }
    }
}

// In the other arm, a sum adds zero and a store puts back what was there.
static void lift_write(Module *module, Op *branch, int arm, Op *write) {
    bool is_zero_elsewhere = ir_is_defined_within(op_operand(write, 1), branch);
    split_arm_before(module, branch, arm, write);
    op_move(write, branch->parent, branch);
    if (write->code == OP_ACCUMULATE && is_zero_elsewhere)
        return;
    Builder b = builder_replacing(module, write);
    Value *value = op_operand(write, 1);
    Value *other =
        write->code == OP_STORE ? ir_load(&b, op_operand(write, 0)) : ir_zero(module, value->type);
    op_set_operand(write, 1,
                   ir_select(&b, op_operand(branch, 0), arm ? other : value, arm ? value : other));
}

static void mark_address(Context *context, const Value *value, const Op *branch, PointerSet **ops) {
    if (ir_is_defined_within(value, branch) && pointer_set_add(context, ops, value->op))
        for (int i = 0; i < value->op->operands.count; i++)
            mark_address(context, op_operand(value->op, i), branch, ops);
}

// The accesses keep their order.
static void flatten(Module *module, Op *branch) {
    for (int arm = 0; arm < 2; arm++) {
        FOR_EACH_OP (op, branch->regions[arm])
            if (op->code == OP_IF)
                flatten(module, op);
        PointerSet *addresses = NULL;
        FOR_EACH_OP (op, branch->regions[arm])
            if (is_lifted(op))
                mark_address(module->context, op_operand(op, 0), branch, &addresses);
        FOR_EACH_OP (op, branch->regions[arm]) {
            if ((is_lifted(op) && op->code == OP_LOAD) || pointer_set_has(addresses, op))
                op_move(op, branch->parent, branch);
            else if (is_lifted(op))
                lift_write(module, branch, arm, op);
        }
    }
}

// The other iteration has to lie in the interior that there was before, as only there is it sure.
static void make_room(Grid *grid, const Grid *before, Displacement shift) {
    for (int i = 0; i < grid->count; i++) {
        End end = shift.steps[i] < 0 ? LEAST : GREATEST;
        if (shift.steps[i])
            widen_margin(&grid->items[i], end,
                         before->items[i].margins[end] + llabs(shift.steps[i]));
    }
}

void flatten_branches(Grid *grid) {
    const Grid before = *grid;
    BranchStudy study = {0};
    OpList branches = flat_branches(&before, &study);
    FOR_EACH (Op *const, branch, branches) {
        FOR_EACH_OP_FROM (op, *branch) {
            Witness witness = {0};
            if (is_lifted(op))
                find_nearest_witness(&study, op, &witness);
            make_room(grid, &before, witness.shifts[0]);
            make_room(grid, &before, witness.shifts[1]);
        }
    }
    FOR_EACH (Op *const, branch, branches)
        flatten(grid->module, *branch);
}
