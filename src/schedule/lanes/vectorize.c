// vectorize.c: picks the loops that go in lanes.
//
// Each loop is drafted to see what it would save, and is picked if that is more than the loops
// within it would.
#include "schedule/schedule.h"

#include "analysis/cost.h"
#include "analysis/loops/range.h"
#include "opt/fold.h"
#include "opt/passes.h"
#include "schedule/lanes/draft.h"
#include "transform/batch/widen.h"

#include <math.h>

static Value *add_tape(const LoopDraft *draft, const char *name) {
    Builder before = builder_before(draft->module, draft->spread.groups);
    Builder after = builder_after(draft->module, draft->spread.groups);
    return ir_open_tape(&before, &after, name);
}

// ---- One loop ----

static const char *plain_obstacle(Context *context, const Op *loop, int width) {
    const Type *counter = loop_counter(loop)->type;
    if (loop->flags & OP_THREADED)
        return "it runs on threads";
    if (counter->kind < TYPE_INT || type_size(counter) > 8)
        return "its counter has an unusual type";
    if (value_range(op_operand(loop, 1)).high - value_range(op_operand(loop, 0)).low < width)
        return "it is too short";
    if (spans_sparse_row(loop))
        return "it runs over a row of a sparse matrix, which is likely to be short";
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->code == OP_CALL || op->code == OP_ADD_PRODUCT || (op->flags & OP_VOLATILE))
            return "it makes a call or a volatile access";
        else if ((op->flags & OP_ATOMIC) || op->code == OP_FETCH_ADD || op_is_collective(op))
            return "it works with other threads";
    return carried_obstacle(context, loop);
}

// Several lanes' arrays might not fit the stack.
static void move_arrays_to_tape(const LoopDraft *draft) {
    FOR_EACH_OP (op, draft->spread.groups->regions[0]) {
        if (op->code != OP_STACK_ARRAY || type_size(op_result(op)->type->element) <= 1)
            continue;
        Builder b = builder_before(draft->module, op);
        Value *array = op_result(op), *count = op_operand(op, 0);
        count = folded_maximum(&b, count, ir_zero(b.module, count->type));
        op_replace(op, folded_take(&b, draft->step_tape, array->type->element, count, NULL));
    }
}

static const char *complete_draft(LoopDraft *draft) {
    Region *body = draft->spread.groups->regions[0];
    draft->tape = add_tape(draft, "lanes_tape");
    draft->step_tape = add_tape(draft, "group_tape");
    move_arrays_to_tape(draft);
    const char *obstacle = widening_obstacle(body);
    if (obstacle)
        return obstacle;
    copy_scratch(&(ScratchSite){draft->module, draft->spread.loop, draft->spread.guard,
                                draft->spread.groups, draft->tape, "lanes"});
    copy_by_elements(draft->module, draft->spread.function, body);
    scatter_in_turn(draft);
    const Shape *shape = spread_shape(&draft->spread);
    obstacle = memory_obstacle(draft, shape);
    if (obstacle)
        return obstacle;
    stage_gathers(draft, shape);
    obstacle = separate_sums(draft);
    Builder b = builder_at_end(draft->module, body);
    ir_op(&b, OP_TAPE_CLEAR, 1, &draft->step_tape);
    return obstacle;
}

double tune_draft(const Spread *spread) {
    Module *module = spread->logic->module;
    LoopDraft draft = {
        .spread = *spread, .module = module, .aliases = {.context = module->context}};
    Region *body = spread->groups->regions[0];
    draft.step_tape = add_tape(&draft, "group_tape");
    copy_by_elements(module, spread->function, body);
    stage_gathers(&draft, spread_shape(spread));
    Builder b = builder_at_end(module, body);
    ir_op(&b, OP_TAPE_CLEAR, 1, &draft.step_tape);
    return relative_cost(&draft, spread_shape(spread));
}

// ---- Choosing ----

typedef struct {
    Op *loop;
    const char *obstacle;
} LoopVerdict;

typedef struct {
    Logic *logic;
    Function *function;
    int drafts_left; // Each takes time in proportion to the whole function.
    bool is_changed;
    ARRAY(LoopVerdict) verdicts;
} Vectorizer;

static LoopDraft open_draft(Vectorizer *vectorizer, Op *loop, int width) {
    Module *module = vectorizer->logic->module;
    vectorizer->is_changed = true;
    ir_number(vectorizer->function->body);
    LoopDraft draft = {.overlap = test_overlap(module, loop),
                       .module = module,
                       .aliases = {.context = module->context}};
    draft.spread =
        open_spread(vectorizer->logic, vectorizer->function, loop, width, draft.overlap.condition);
    return draft;
}

// Sets the cycles that lanes would save on one run of the loop, or gives an obstacle.
static const char *weigh_loop(Vectorizer *vectorizer, Op *loop, double *saving) {
    const char *obstacle =
        plain_obstacle(vectorizer->logic->module->context, loop, choose_width(loop));
    if (obstacle || vectorizer->drafts_left-- <= 0)
        return obstacle ? obstacle : "the function has too many loops";
    ir_number(vectorizer->function->body);
    bool is_left = compilers_vectorize(loop);
    LoopDraft draft = open_draft(vectorizer, loop, choose_width(loop));
    obstacle = complete_draft(&draft);
    *saving = obstacle ? 0 : cycles_saved(&draft, spread_shape(&draft.spread));
    abandon_spread(&draft.spread);
    if (!obstacle && !draft.overlap.condition && runs_better_upward(loop))
        loop->flags &= ~(unsigned)OP_DOWNWARD;
    if (is_left && !draft.scatters) {
        *saving = 0;
        return "it is left to the C compiler";
    }
    return obstacle || *saving > 0 ? obstacle : "that would be no faster";
}

// A loop that refills a whole array in each iteration often has only a few, as of load cases. Those
// that fill no group run in the original loop, where the inner loops then go in lanes.
static bool may_leave_much(const Op *loop, double own, double inner) {
    if (inner < own / 4)
        return false;
    FOR_EACH_OP (op, loop->regions[0])
        if (op->code == OP_FILL && !ir_is_constant(op_operand(op, 2)))
            return true;
    return false;
}

// These two give the cycles that the best choice saves.
static double choose_in_region(Vectorizer *vectorizer, const Region *region);

static double choose_in_op(Vectorizer *vectorizer, Op *op) {
    if (op->flags & OP_EDGE)
        return 0;
    int position = vectorizer->verdicts.count;
    double own = 0, inner = 0;
    if (op->code == OP_FOR) {
        LoopVerdict verdict = {op, weigh_loop(vectorizer, op, &own)};
        PUSH(vectorizer->logic->module->context, vectorizer->verdicts, verdict);
    }
    for (int i = 0; i < op->region_count; i++)
        inner += expected_runs(op) * choose_in_region(vectorizer, op->regions[i]);
    if (own > inner && !may_leave_much(op, own, inner))
        vectorizer->verdicts.count = position + 1;
    else if (op->code == OP_FOR && own > 0 && own <= inner)
        vectorizer->verdicts.items[position].obstacle = "the loops within it gain more";
    return fmax(own, inner);
}

static double choose_in_region(Vectorizer *vectorizer, const Region *region) {
    double saving = 0;
    FOR_EACH_OP (op, region)
        saving += choose_in_op(vectorizer, op);
    return saving;
}

static void carry_out(Vectorizer *vectorizer, LoopVerdict verdict) {
    if (!verdict.obstacle) {
        LoopDraft draft = open_draft(vectorizer, verdict.loop, choose_width(verdict.loop));
        verdict.obstacle = complete_draft(&draft);
        if (!verdict.obstacle) {
            weigh_narrow_vectors(&draft, spread_shape(&draft.spread));
            widen_spread(&draft.spread);
            connect_sums(&draft);
            explain(vectorizer->logic, verdict.loop->location, "loop run in %d lanes",
                    draft.spread.width);
            return;
        }
        abandon_spread(&draft.spread);
    }
    if (!op_is_fallback(verdict.loop))
        explain(vectorizer->logic, verdict.loop->location, "loop not run in lanes: %s",
                verdict.obstacle);
}

static bool jam_rows(Vectorizer *vectorizer, Op *loop) {
    Context *context = vectorizer->logic->module->context;
    if (!gains_from_jamming(context, vectorizer->function, loop) ||
        plain_obstacle(context, loop, JAMMED_ROWS))
        return false;
    LoopDraft draft = open_draft(vectorizer, loop, JAMMED_ROWS);
    if (memory_obstacle(&draft, spread_shape(&draft.spread)) || separate_sums(&draft)) {
        abandon_spread(&draft.spread);
        return false;
    }
    jam_spread(&draft.spread);
    connect_sums(&draft);
    explain(vectorizer->logic, loop->location, "loop run %d rows at a time", JAMMED_ROWS);
    return true;
}

// Jamming beats lanes across the same rows, but not those of a loop around them, and the loops in
// such a one have no verdicts.
static bool jam_loops(Vectorizer *vectorizer) {
    bool is_jammed = false;
    FOR_EACH (const LoopVerdict, verdict, vectorizer->verdicts)
        if (!op_is_fallback(verdict->loop) && vectorizer->drafts_left > 0)
            is_jammed |= jam_rows(vectorizer, verdict->loop);
    return is_jammed;
}

static Vectorizer choose_loops(Logic *logic, Function *function) {
    enum { MOST_WORK = 2000000 };
    Vectorizer vectorizer = {logic, function,
                             .drafts_left = MOST_WORK / region_size(function->body)};
    choose_in_region(&vectorizer, function->body);
    return vectorizer;
}

void vectorize_loops(Logic *logic, Function *function) {
    simplify_interiors(logic, function);
    relax_partials(function);
    Vectorizer vectorizer = choose_loops(logic, function);
    if (jam_loops(&vectorizer)) {
        tidy_function(logic->module, function, logic->level);
        vectorizer = choose_loops(logic, function);
    }
    FOR_EACH (const LoopVerdict, verdict, vectorizer.verdicts)
        carry_out(&vectorizer, *verdict);
    if (!vectorizer.is_changed)
        return;
    tidy_function(logic->module, function, logic->level);
    if (gather_neighbours(logic->module, function))
        tidy_function(logic->module, function, logic->level);
}
