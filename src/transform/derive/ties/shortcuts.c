// shortcuts.c: puts a fork before the branch, whose first arm runs both sides.
//
//     if (a != 0)                    if (a == 0)
//         for (i...)         ->          for (i...)
//             y[i] += a * x[i];              y[i] = with_model(y[i], y[i] + a * x[i]);
//                                    else
//                                        for (i...)
//                                            y[i] += a * x[i];
//
// The model runs first, as it has to see memory as it was. Where both sides write an array in a
// loop, the two loops become one, and they take turns in each iteration.
#include "transform/derive/ties/shortcuts.h"

#include "analysis/slice.h"
#include "ir/comparison.h"
#include "opt/passes.h"
#include "transform/derive/cells.h"
#include "transform/derive/ties/model.h"
#include "transform/derive/ties/tie.h"

enum { LARGEST_COPY = 100 }; // In ops. A copy costs the usual path nothing, but copies multiply.

// ---- Blocks ----

// Rewrites a COPY or FILL as a loop over floats, whose stores can each lend a derivative.
static void expand_block(Module *module, Op *op) {
    const Type *element = type_before_casts(op_operand(op, 0));
    bool is_copy = op->code == OP_COPY;
    if (!is_float(element) || !is_multiple_of(op_operand(op, 2), type_size(element)) ||
        !(is_copy || ir_is_integer(op_operand(op, 1), 0))) {
        if (can_expand_copy(op))
            expand_copy(module, op);
        return;
    }
    Builder b = builder_before(module, op);
    Pair starts = {op_operand(op, 0), is_copy ? op_operand(op, 1) : NULL};
    visit_block(&b, &(CellVisitor){CELL_FLOAT, is_copy ? copy_cell : clear_cell, .widths = {1, 1}},
                (Block){.starts = starts, .element = element, .bytes = op_operand(op, 2)});
    op_erase(op);
}

static void expand_blocks(const Model *model, const Region *region, Opcode code) {
    OpList ops = region_ops_with(model->context, region, code);
    FOR_EACH (Op *const, op, ops)
        if (writes_outside(model, *op))
            expand_block(model->module, *op);
}

// ---- Taking turns ----

static ConstOpList writes_before(const Model *model, const Region *region, const Op *end) {
    ConstOpList writes = {0};
    for (const Op *op = region->first; op != end; op = op_next_nested(op, region))
        if (op->code != OP_FORGET && writes_outside(model, op))
            PUSH(model->context, writes, op);
    return writes;
}

static OpList move_ops_before(Builder *b, const Region *region, const Op *end) {
    OpList ops = {0};
    while (region->first != end) {
        PUSH(b->module->context, ops, region->first);
        op_move(region->first, b->region, b->next);
    }
    return ops;
}

static bool are_same_bound(const Value *first, const Value *second) {
    if (first->kind == VALUE_INTEGER && second->kind == VALUE_INTEGER)
        return first->integer == second->integer;
    return ir_is_spelled_alike(ir_before_casts(first), ir_before_casts(second));
}

static bool run_in_step(const Op *first, const Op *second) {
    return first->flags == second->flags &&
           are_same_bound(op_operand(first, 0), op_operand(second, 0)) &&
           are_same_bound(op_operand(first, 1), op_operand(second, 1));
}

// The first FOR that writes what one of `rivals` does, or else the yield.
static Op *contending_loop(const Model *model, const Region *region, ConstOpList rivals) {
    FOR_EACH_OP (op, region) {
        ConstOpList writes = op->code == OP_FOR
                                 ? writes_before(model, op->regions[0], op->regions[0]->last)
                                 : (ConstOpList){0};
        FOR_EACH (const Op *const, write, writes)
            if (has_rival(model, *write, rivals))
                return op;
    }
    return region->last;
}

static void take_turns(Model *model, Builder *b, Region *general, Region *special,
                       ConstOpList rivals);

// Gives the model's counter and carried values to the real loop.
static void join_loops(Model *model, Op *general, Op *special, ConstOpList rivals) {
    Module *module = model->module;
    Region *body = special->regions[0];
    Region *real = op_add_region(module, op_new(module, OP_IF, special->location));
    Builder end = builder_at_end(module, real);
    ir_op(&end, OP_YIELD, 0, NULL);
    region_move_ops(body, real, real->last);
    Builder b = builder_at_end(module, body);
    ir_replace_uses(loop_counter(general),
                    ir_convert(&b, loop_counter(special), loop_counter(general)->type));
    int first = special->results.count;
    for (int i = 0; i < general->results.count; i++) {
        Carried old = loop_carried(general, i);
        Carried joined = loop_add_carried(module, special, old.initial, old.argument->name);
        joined.argument->index = old.argument->index;
        joined.result->index = old.result->index;
        ir_replace_uses(old.argument, joined.argument);
        ir_replace_uses(old.result, joined.result);
    }
    take_turns(model, &b, general->regions[0], real, rivals);
    for (int i = 0; i < general->results.count; i++)
        op_set_operand(body->last, first + i, loop_carried(general, i).next);
    op_erase(general);
}

// Moves the ops of both regions to `b`.
static void take_turns(Model *model, Builder *b, Region *general, Region *special,
                       ConstOpList rivals) {
    Op *loop = contending_loop(model, general, rivals);
    Op *real = contending_loop(model, special, writes_before(model, general, general->last));
    bool joins = loop->code == OP_FOR && real->code == OP_FOR && run_in_step(loop, real);
    const Op *end = joins ? real : special->last;
    RealWrites turn = {.all = rivals, .next = writes_before(model, special, end)};
    OpList ops = move_ops_before(b, general, joins ? loop : general->last);
    StandInList stand_ins = disarm_turn(model, b, ops, turn);
    move_ops_before(b, special, end);
    lend_memory(model, b, stand_ins);
    if (!joins)
        return;
    op_move(real, b->region, b->next);
    join_loops(model, loop, real, rivals);
    take_turns(model, b, general, special, rivals);
}

static bool reads_base_of(const Region *general, const Op *write) {
    FOR_EACH_NESTED_OP (op, general)
        if ((op->code == OP_LOAD || op->code == OP_COPY) &&
            have_same_base(source_of(op), op_operand(write, 0)))
            return true;
    return false;
}

// If the model needs nothing that the real side changes, it can run last, whatever their shapes.
static bool may_run_last(const Region *general, ConstOpList rivals) {
    FOR_EACH (const Op *const, rival, rivals)
        if ((*rival)->code == OP_FREE || (*rival)->code == OP_REALLOC ||
            reads_base_of(general, *rival))
            return false;
    return rivals.count > 0;
}

static void run_both_sides(Model *model, Op *sides, Region *general, Region *special) {
    Builder b = builder_before(model->module, sides);
    expand_blocks(model, general, OP_COPY);
    expand_blocks(model, general, OP_FILL);
    if (writes_before(model, general, general->last).count && !inline_all_calls(model, special))
        model->refusal = "is recursive or too large";
    if (may_run_last(general, writes_before(model, special, special->last)))
        move_ops_before(&b, special, special->last);
    expand_blocks(model, special, OP_FILL);
    take_turns(model, &b, general, special, writes_before(model, special, special->last));
}

// ---- Branches ----

// A side that uses none of the tested values has no slope across the tie: the test is of a flag or
// a mask.
static bool uses_tested_values(Tie *tie, const Region *region) {
    FOR_EACH_NESTED_OP (op, region) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *operand = op_operand(op, i);
            bool is_input = !operand->op || operand->op->code == OP_LOAD ||
                            !op_ancestor_in(operand->op, region);
            if (op->code == OP_CALL && is_pointer(operand->type) &&
                points_to_active(tie->activity, operand))
                return true;
            if (is_input && !op_is_comparison(op) && moves_with(tie, operand))
                return true;
        }
    }
    return false;
}

static bool is_count_of(const Value *value, const Op *branch, int general) {
    FOR_EACH (Value *const, result, branch->results)
        if (is_integer(value->type) && op_yielded(branch, !general, (*result)->position) == value &&
            op_yielded(branch, general, (*result)->position) != value)
            return true;
    return false;
}

// As in `if (x != 0) packed[count++] = x`, where no place holds the zero.
static bool packs_numbers(Shortcut shortcut) {
    FOR_EACH_NESTED_OP (op, shortcut.branch->regions[shortcut.general]) {
        if (op->code != OP_STORE || !is_active(shortcut.tie->activity, op_operand(op, 1)))
            continue;
        ValueList slice = slice_of(shortcut.tie->context, op_operand(op, 0), SLICE_CONTROL);
        FOR_EACH (Value *const, value, slice)
            if (is_count_of(*value, shortcut.branch, shortcut.general))
                return true;
    }
    return false;
}

// What is left of `budget` after counting the region's ops and those of its callees, or else 0.
static int ops_left(const Region *region, int budget) {
    FOR_EACH_NESTED_OP (op, region) {
        if (budget-- == 0)
            return 0;
        if (defined_callee(op))
            budget = ops_left(defined_callee(op)->body, budget);
    }
    return budget;
}

// Kinks cancel in formulas. A model of a solver's step, as in `while (t < end) step()`, would
// double the solver, and run at the end of every call.
static bool is_step_of_solver(const Region *side) {
    enum { LARGEST_ITERATION = 500 }; // In ops.
    const Op *outer = op_enclosing(side->owner);
    return outer && outer->code == OP_LOOP && !ops_left(side, LARGEST_ITERATION);
}

static void use_moved_numbers(Model *model, const Region *general, const ValueMap *moved) {
    FOR_EACH_NESTED_OP (op, general) {
        for (int i = 0; i < op->operands.count; i++) {
            model->needs_copy |= value_map_find(moved, op_operand(op, i)) != NULL;
            op_set_operand(op, i, value_map_get(moved, op_operand(op, i)));
        }
    }
}

static ValueList lend_results(Model *model, Op *sides, int general) {
    Builder b = builder_before(model->module, sides);
    ValueList results = op_operand_values(model->context, sides->regions[!general]->last, 0);
    for (int i = 0; i < results.count; i++) {
        Value *value = results.items[i];
        if (is_float(value->type) && is_active(model->tie->activity, sides->results.items[i]))
            results.items[i] = with_model(model->tie, &b, value, op_yielded(sides, general, i));
        model->lends |= results.items[i] != value;
    }
    return results;
}

// The branch becomes the fork's second arm.
static void install_fork(Module *module, Op *fork, Op *branch, ValueList tied_results) {
    op_move(fork, branch->parent, branch); // Past any addresses that have been hoisted.
    op_move(branch, fork->regions[1], fork->regions[1]->last);
    for (int i = 0; i < tied_results.count; i++)
        ir_yield_from_arm(module, fork->regions[1], branch->results.items[i],
                          tied_results.items[i]);
}

const char *follow_shortcut(Shortcut shortcut) {
    Tie *tie = shortcut.tie;
    Op *branch = shortcut.branch;
    const Region *original = branch->regions[shortcut.general];
    if (either_arm_ends_program(branch) || (shortcut.is_kink && is_step_of_solver(original)))
        return NULL;
    Builder b = builder_before(tie->module, branch);
    Model model = {tie, tie->module, tie->context, .fork = ir_if(&b, shortcut.is_tied)};
    Builder tied = builder_within(&b, model.fork->regions[0]);
    Op *sides = duplicate_op(&tied, branch);
    Region *general = sides->regions[shortcut.general],
           *special = sides->regions[!shortcut.general];
    use_moved_numbers(&model, general, shortcut.moved);
    open_model(&model, general, original);
    bool is_of_use = !is_singular_model(&model, general) &&
                     (uses_tested_values(tie, general) ||
                      (shortcut.is_kink && uses_tested_values(tie, special)));
    if (packs_numbers(shortcut))
        model.refusal = "adds a number to a packed array";
    ValueList results = {0};
    if (is_of_use && !model.refusal) {
        run_both_sides(&model, sides, general, special);
        model.needs_copy |= region_size(model.fork->regions[0]) <=
                            LARGEST_COPY + region_size(branch->regions[!shortcut.general]);
        results = lend_results(&model, sides, shortcut.general);
    }
    op_erase(sides);
    bool is_copied =
        model.lends && !model.refusal && (model.needs_copy || !share_general_side(shortcut));
    if (is_copied && region_size(model.fork->regions[0]) > LARGEST_MODEL)
        model.refusal = "is recursive or too large";
    if (is_copied && !model.refusal)
        install_fork(tie->module, model.fork, branch, results);
    else
        op_erase(model.fork);
    return is_of_use ? model.refusal : NULL;
}
