// ties.c: works out what each truth value, flag and sign would be beside its tie, and hands every
// branch or float that one of them decides to be modelled.
#include "transform/derive/ties/ties.h"

#include "opt/fold.h"
#include "opt/passes.h"
#include "transform/derive/ties/shortcuts.h"
#include "transform/derive/ties/surfaces.h"
#include "transform/derive/ties/tie.h"

enum { MOST_TESTS = 16 };

// A value that may change abruptly just beside a tie.
typedef struct {
    Value *beside;
    OpList tests;       // The ties at which it may differ.
    bool needs_all;     // It differs only where all of them hold.
    bool may_become[2]; // Of a truth value: false, true.
} Jump;

typedef struct {
    Module *module;
    Context *context;
    const Activity *activity;
    ValueMap overruled; // The tests and signs that `align_kinks` has overruled.
    ValueMap moved;     // The numbers that a loop would have given, had it gone on.
    PointerMap *jumps;
    SharedSides sharing;
    Breakage *breakage;
    bool has_changed;
} Breaker;

static const Jump *jump_of(const Breaker *breaker, const Value *value) {
    return pointer_map_find(breaker->jumps, value);
}

static Value *beside(const Breaker *breaker, Value *value) {
    const Jump *jump = jump_of(breaker, value);
    return jump ? jump->beside : value_map_get(&breaker->moved, value);
}

static void set_jump(Breaker *breaker, const Value *value, Jump jump) {
    if (jump.beside == value || jump.beside->kind == VALUE_UNDEFINED)
        return;
    if (jump.beside->kind == VALUE_INTEGER)
        jump.may_become[!jump.beside->integer] = false;
    Jump *entry = NEW(breaker->context, Jump);
    *entry = jump;
    pointer_map_set(breaker->context, &breaker->jumps, value, entry);
    breaker->has_changed = true;
}

// Adds the tests behind the jump of `cause`, if it has one, to those of `jump`.
static void inherit(const Breaker *breaker, Jump *jump, const Value *cause) {
    const Jump *other = jump_of(breaker, cause);
    if (!other)
        return;
    jump->needs_all = other->needs_all && (jump->needs_all || !jump->tests.count);
    for (int i = 0; i < COUNT_OF(jump->may_become); i++)
        jump->may_become[i] |= other->may_become[i] || cause->type->kind != TYPE_BOOL;
    for (int i = 0; i < other->tests.count && jump->tests.count < MOST_TESTS; i++)
        PUSH(breaker->context, jump->tests, other->tests.items[i]);
}

static Tie *tie_behind(const Breaker *breaker, const Jump *jump) {
    return tie_of(breaker->activity, jump->tests, jump->needs_all);
}

// ---- Pure ops ----

static void break_test(Breaker *breaker, Op *test, Value *result) {
    Jump jump = {.beside = result, .needs_all = true, .may_become = {true, true}};
    PUSH(breaker->context, jump.tests, test);
    if (op_is_comparison(test))
        jump.may_become[(comparison_orders(test->code) & ORDER_EQUAL) != 0] = false;
    set_jump(breaker, op_result(test), jump);
}

// `a == 0 && b == 1` changes only where both hold, and `a == 0 || b == 1` where either does.
static bool needs_all_operands(const Breaker *breaker, const Op *op) {
    int jumping = 0, deciding = 0;
    for (int i = 0; i < op->operands.count; i++) {
        const Jump *jump = jump_of(breaker, op_operand(op, i));
        jumping += jump != NULL;
        deciding += jump && ir_is_integer(jump->beside, op->code == OP_OR);
    }
    return jumping == 1 || ((op->code == OP_AND || op->code == OP_OR) && deciding == jumping);
}

static Jump jump_through(const Breaker *breaker, const Op *op) {
    Jump jump = {0};
    for (int i = 0; i < op->operands.count; i++)
        inherit(breaker, &jump, op_operand(op, i));
    jump.needs_all &= needs_all_operands(breaker, op);
    bool to_false = jump.may_become[false], to_true = jump.may_become[true];
    bool keeps_order = op->code == OP_AND || op->code == OP_OR;
    jump.may_become[false] = op->code == OP_NOT ? to_true : to_false || !keeps_order;
    jump.may_become[true] = op->code == OP_NOT ? to_false : to_true || !keeps_order;
    return jump;
}

static Value *clone_beside(const Breaker *breaker, Builder *b, const Op *op) {
    ValueMap map = {.context = breaker->context};
    for (int i = 0; i < op->operands.count; i++)
        value_map_set(&map, op_operand(op, i), beside(breaker, op_operand(op, i)));
    return folded_clone(b, op, &map);
}

static bool is_kink(const Jump *jump) { return has_kink(jump->tests.items[0]); }

static void model_select(Breaker *breaker, Op *op, const Jump *jump, int general) {
    Tie *tie = tie_behind(breaker, jump);
    Value *special = op_operand(op, 2 - general),
          *model = beside(breaker, op_operand(op, 1 + general));
    if (!moves_with(tie, op_operand(op, 1 + general)) &&
        !(is_kink(jump) && moves_with(tie, special)))
        return;
    Builder b = builder_before(breaker->module, op);
    Value *is_same = agrees(tie, &b, special, model);
    if (!is_same)
        return;
    Value *turns = general == 0 ? jump->beside : folded_unary(&b, OP_NOT, jump->beside);
    Value *chosen = ir_select(&b, folded_binary(&b, OP_AND, turns, is_same), model, special);
    Value *grafted = ir_binary(&b, OP_GRAFT, special, chosen);
    grafted->index = op_result(op)->index;
    op_set_operand(op, 2 - general, grafted);
}

// A factor that jumps does no harm where a later one is zero, as in sign(x) * a * fabs(x).
static bool is_inner_factor(const Op *op) {
    const Value *result = op_result(op);
    return op->code == OP_MUL && ir_has_one_use(result) && result->uses->user->code == OP_MUL &&
           result->uses->user->parent == op->parent;
}

// A term that jumps has no slope on either side.
static void model_float(Breaker *breaker, Op *op, const Jump *jump) {
    Tie *tie = tie_behind(breaker, jump);
    if (op->code == OP_ADD || op->code == OP_SUB || !moves_with(tie, op_result(op)))
        return;
    Builder b = builder_after(breaker->module, op);
    Op *graft = ir_graft(&b, op_result(op), op_result(op));
    b = builder_before(breaker->module, graft);
    op_set_operand(graft, 1, with_model(tie, &b, op_result(op), clone_beside(breaker, &b, op)));
}

static void break_pure(Breaker *breaker, Op *op) {
    Jump jump = jump_through(breaker, op);
    Value *result = op_result(op);
    if (!jump.tests.count || op_may_trap(op) || is_pointer(result->type) || op->results.count > 1)
        return;
    const Jump *condition = op->code == OP_SELECT ? jump_of(breaker, op_operand(op, 0)) : NULL;
    if (!is_float(result->type) || !is_varied(breaker->activity->graph, result) ||
        is_inner_factor(op)) {
        Builder b = builder_after(breaker->module, op);
        jump.beside = clone_beside(breaker, &b, op);
        set_jump(breaker, result, jump);
    } else if (condition) {
        for (int arm = 0; arm < 2 && is_active(breaker->activity, result); arm++)
            if (condition->may_become[!arm])
                model_select(breaker, op, condition, arm);
    } else if (is_active(breaker->activity, result)) {
        model_float(breaker, op, &jump);
    }
}

// ---- Branches ----

static bool only_chooses(const Region *arm) {
    FOR_EACH_NESTED_OP (op, arm) {
        bool is_choice = op->code == OP_SELECT || op->code == OP_IF || op->code == OP_YIELD;
        bool is_test = op_is_pure(op) && (op->code == OP_CONVERT || !is_float(op_result(op)->type));
        if (!is_choice && (!is_test || op_may_trap(op)))
            return false;
    }
    return true;
}

// Moves arms that only choose out of the branch, so that the sign `x > 0 ? 1 : x < 0 ? -1 : 0` is
// available from either arm.
static void hoist_choices(Op *branch) {
    for (int arm = 0; arm < 2; arm++)
        if (only_chooses(branch->regions[arm]))
            region_move_ops(branch->regions[arm], branch->parent, branch);
}

// What a result that is no varied float is beside the tie, if that can be had without a model.
static Value *result_beside(const Breaker *breaker, Op *branch, int position) {
    Value *yielded[2], *condition = beside(breaker, op_operand(branch, 0));
    for (int i = 0; i < COUNT_OF(yielded); i++)
        yielded[i] = beside(breaker, op_yielded(branch, i, position));
    if (condition->kind == VALUE_INTEGER)
        yielded[condition->integer] = yielded[!condition->integer];
    Builder b = builder_before(breaker->module, branch);
    if (!ir_is_defined_within(yielded[0], branch) && !ir_is_defined_within(yielded[1], branch))
        return folded_select(&b, condition, yielded[0], yielded[1]);
    if (jump_of(breaker, op_operand(branch, 0)))
        return branch->results.items[position];
    return ir_if_result(breaker->module, branch, yielded[0], yielded[1]);
}

static void break_results(Breaker *breaker, Op *branch) {
    for (int i = 0, count = branch->results.count; i < count; i++) {
        const Value *result = branch->results.items[i];
        Jump jump = {0};
        inherit(breaker, &jump, op_operand(branch, 0));
        bool is_decided = jump.tests.count > 0;
        for (int arm = 0; arm < 2; arm++)
            inherit(breaker, &jump, op_yielded(branch, arm, i));
        if (!jump.tests.count || is_pointer(result->type) ||
            (is_float(result->type) && is_varied(breaker->activity->graph, result)))
            continue;
        jump.needs_all &= jump.tests.count == 1;
        for (int truth = 0; is_decided && truth < 2; truth++)
            jump.may_become[truth] = true;
        jump.beside = result_beside(breaker, branch, i);
        set_jump(breaker, result, jump);
    }
}

// A fork takes over the results of its branch.
static void pass_jumps(Breaker *breaker, const Op *branch, const Op *fork) {
    FOR_EACH (Value *const, result, branch->results) {
        const Jump *jump = jump_of(breaker, *result);
        if (jump)
            set_jump(breaker, fork->results.items[(*result)->position], *jump);
    }
}

static void hold_out(const Breaker *breaker, const Jump *jump, const char *reason) {
    if (reason && !is_kink(jump))
        PUSH(breaker->context, breaker->breakage->holdouts,
             ((Holdout){jump->tests.items[0], reason}));
}

static void model_branch(Breaker *breaker, Op *branch, const Jump *jump, int general) {
    Builder b = builder_before(breaker->module, branch);
    Value *actual = op_operand(branch, 0);
    Value *is_false = folded_unary(&b, OP_NOT, general == 0 ? actual : jump->beside);
    Value *is_tied = folded_binary(&b, OP_AND, is_false, general == 0 ? jump->beside : actual);
    const Op *outer = op_enclosing(branch);
    const char *refusal =
        follow_shortcut((Shortcut){tie_behind(breaker, jump), branch, general, is_tied,
                                   &breaker->moved, &breaker->sharing, is_kink(jump)});
    if (op_enclosing(branch) != outer)
        pass_jumps(breaker, branch, op_enclosing(branch));
    hold_out(breaker, jump, refusal);
}

static void break_branch(Breaker *breaker, Op *branch) {
    const Jump *jump = jump_of(breaker, op_operand(branch, 0));
    if (jump && is_kink(jump))
        hoist_choices(branch);
    break_results(breaker, branch);
    if (jump && cuts_loop_short(breaker->activity, branch, jump->tests.items[0]))
        return;
    for (int arm = 0; jump && arm < 2 && has_adjoint(breaker->activity, branch); arm++)
        if (jump->may_become[!arm])
            model_branch(breaker, branch, jump, arm);
}

// ---- Loops ----

static void break_exits(Breaker *breaker, Op *loop) {
    OpList tests = equality_exits(breaker->activity, loop);
    ValueList modelled =
        tests.count ? follow_exits(breaker->activity, loop, tests) : (ValueList){0};
    FOR_EACH (Value *const, value, modelled) {
        Value *result = loop->results.items[(*value)->position];
        if (!is_float(result->type) && !is_pointer(result->type))
            set_jump(breaker, result, (Jump){*value, tests, false, {true, true}});
        if (is_integer(result->type) && result->type->kind != TYPE_BOOL)
            value_map_set(&breaker->moved, result, *value);
        FOR_EACH_USE (use, result)
            if (use->user->code == OP_GRAFT && use->position == 0)
                value_map_set(&breaker->moved, op_result(use->user), *value);
    }
    breaker->has_changed |= modelled.count > 0 || follow_series(breaker->activity, loop);
}

// A flag that any one iteration would set or clear, such as `is_same &= x[i] == last[i]`.
static void break_flags(Breaker *breaker, const Op *loop) {
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        const Jump *jump = jump_of(breaker, carried.next);
        if (jump && jump->beside->kind == VALUE_INTEGER && !jump_of(breaker, carried.result))
            set_jump(breaker, carried.result,
                     (Jump){jump->beside, jump->tests, false, {true, true}});
    }
}

// As after the zeros at the end of a polynomial have been trimmed.
static void check_bounds(const Breaker *breaker, const Op *loop) {
    for (int i = 0; i < 2 && has_adjoint(breaker->activity, loop); i++) {
        const Jump *jump = jump_of(breaker, op_operand(loop, i));
        if (jump)
            hold_out(breaker, jump, "would run a later loop over more numbers");
    }
}

// ---- The walk ----

// Inner branches come first, so that a model has the models of its own shortcuts.
static void break_region(Breaker *breaker, const Region *region) {
    OpList ops = {0};
    FOR_EACH_OP (op, region)
        if (breaker->activity->program->ops.items[op->index] == op) // Not one that is new.
            PUSH(breaker->context, ops, op);
    FOR_EACH (Op *const, item, ops) {
        Op *op = *item;
        if (op->code == OP_LOOP)
            break_exits(breaker, op);
        if (op->code == OP_FOR)
            check_bounds(breaker, op);
        for (int i = 0; i < op->region_count; i++)
            break_region(breaker, op->regions[i]);
        Value *usual = usual_result(breaker->activity, op);
        if (!usual && op->results.count)
            usual = value_map_find(&breaker->overruled, op_result(op));
        if (usual)
            break_test(breaker, op, usual);
        else if (op->code == OP_IF)
            break_branch(breaker, op);
        else if (op_is_loop(op))
            break_flags(breaker, op);
        else if (op_is_pure(op))
            break_pure(breaker, op);
    }
}

Breakage break_ties(const Activity *activity) {
    Module *module = activity->program->module;
    Breakage breakage = {0};
    FOR_EACH (Function *const, function, activity->program->functions) {
        Breaker breaker = {.module = module,
                           .context = module->context,
                           .activity = activity,
                           .breakage = &breakage,
                           .overruled = {.context = module->context},
                           .moved = {.context = module->context}};
        if (activity->question->is_of_gradient) {
            breaker.has_changed = lean_magnitudes(activity, *function);
        } else {
            breaker.has_changed = !activity->question->follows_enzyme &&
                                  align_kinks(activity, *function, &breaker.overruled);
            break_region(&breaker, (*function)->body);
        }
        if (breaker.has_changed)
            PUSH(module->context, breakage.changed, *function);
    }
    return breakage;
}

// ---- Inlining ----

static bool is_small_kink(const Function *callee) {
    enum { LARGEST = 40 }; // In ops.
    bool has_any = false;
    FOR_EACH_NESTED_OP (op, callee->body) {
        if (op->code == OP_CALL || op_is_loop(op) || op->code == OP_STORE)
            return false;
        has_any |= has_kink(op) || (op_is_comparison(op) && is_float(op_operand(op, 0)->type));
    }
    return has_any && callee->derivation == DERIVE_FROM_BODY &&
           region_size(callee->body) <= LARGEST;
}

void inline_kinks(Module *module, Function *function) {
    OpList calls = region_ops_with(module->context, function->body, OP_CALL);
    FOR_EACH (Op *const, call, calls)
        if (defined_callee(*call) && !(*call)->flags && is_small_kink(op_callee(*call)))
            inline_call(module, *call);
}
