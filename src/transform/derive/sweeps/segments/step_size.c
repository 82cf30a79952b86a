// step_size.c: sums, over the allocations of a loop's forward sweep, size times runs in one step.
//
// The estimate only decides how long the segments are, so the gradient is right whatever it says.
#include "transform/derive/sweeps/segments/step_size.h"

#include "analysis/loops/bounds.h"
#include "opt/fold.h"

enum { DEEPEST_CALL = 8, MOST_OPS = 50000, ASSUMED_COUNT = 2 };

// The loop's own function, or a callee as one call runs it.
typedef struct CallView {
    Estimator estimator;
    Builder *b;
    const LongLoop *loop;
    const Op *call; // Null in the loop's own function, as is `caller`.
    struct CallView *caller;
    bool is_one_step; // The loop's bounds are taken to be 0 and 1.
    int depth;
} CallView;

// How often something runs in a step.
typedef struct {
    Value *count;
    bool is_guessed;
} Frequency;

typedef struct {
    StepSize size;
    int ops_left;
} StepTally;

// ---- Symbols ----

// The op is mostly near the mark or near the start of a region that may be long, so this looks both
// ways at once.
static bool precedes(const Op *op, const Op *mark) {
    const Op *ahead = op_ancestor_in(op, mark->parent), *behind = ahead;
    for (; behind && ahead != mark; ahead = ahead->next, behind = behind->previous)
        if (behind == mark || !ahead->next)
            return false;
    return true;
}

static Value *exact(Estimator *estimator, const Value *value) {
    const CallView *view = (const CallView *)estimator;
    const Type *type = ir_type(view->b, TYPE_LONG);
    for (int i = 0; i < 2; i++)
        if (value == view->loop->bounds[i])
            return view->is_one_step ? ir_integer(estimator->module, type, i) : NULL;
    const Op *op = ir_defining_op(value), *mark = view->loop->marks[MARK_FORWARD];
    bool is_at_hand =
        value->kind == VALUE_INTEGER || (!view->call && !ir_is_constant(value) &&
                                         is_integer(value->type) && (!op || precedes(op, mark)));
    return is_at_hand ? folded_convert(view->b, (Value *)value, type) : NULL;
}

// The variable of a bound has one store, which is just before its load.
static Value *other(Estimator *estimator, const Value *value, End end) {
    const CallView *view = (const CallView *)estimator;
    if (value == view->loop->bounds[0] || value == view->loop->bounds[1])
        return exact(estimator, op_operand(value->op->previous, 1));
    if (!view->call || ir_defining_op(value))
        return NULL;
    return estimate_bound(&view->caller->estimator, op_operand(view->call, value->position + 1),
                          end);
}

static Value *no_steps(Estimator *estimator, const Progress *way) {
    (void)estimator, (void)way;
    return NULL;
}

// A product of the bounds of loops that never run may overflow.
static Value *combine(Estimator *estimator, Opcode code, Value *x, Value *y) {
    Builder *b = ((const CallView *)estimator)->b;
    if (code == OP_MUL) {
        Value *first = folded_convert(b, x, ir_type(b, TYPE_UINT64));
        return folded_convert(b, folded_binary(b, code, first, folded_convert(b, y, first->type)),
                              x->type);
    }
    Value *result = folded_binary(b, code, x, y);
    return comparison_orders(code) ? folded_select(b, result, x, y) : result;
}

static CallView view_of(Builder *b, const LongLoop *loop) {
    static const Symbols symbols = {exact, other, no_steps, combine};
    return (CallView){{.module = b->module, .symbols = &symbols}, .b = b, .loop = loop};
}

// ---- Summing ----

static Value *amount(Builder *b, int64_t number) {
    return ir_integer(b->module, ir_type(b, TYPE_UINT64), number);
}

// A factor that is no better known than by its type counts as unknown.
static Frequency times(Builder *b, Frequency frequency, Value *factor) {
    bool is_known = factor && !(ir_is_constant(factor) && factor->integer >= INT32_MAX / 2);
    factor = is_known ? folded_convert(b, factor, frequency.count->type) : amount(b, ASSUMED_COUNT);
    return (Frequency){folded_binary(b, OP_MUL, frequency.count, factor),
                       frequency.is_guessed || !is_known};
}

static void add_allocation(StepTally *tally, CallView *view, const Op *op, Frequency frequency) {
    Builder *b = view->b;
    ByteCount bytes = op_allocated_bytes(op);
    for (int i = 0; i < COUNT_OF(bytes.factors); i++)
        if (bytes.factors[i])
            frequency = times(b, frequency, greatest_count(&view->estimator, bytes.factors[i]));
    StepSize *size = &tally->size;
    Value *unit = amount(b, bytes.unit);
    size->bytes =
        folded_binary(b, OP_ADD, size->bytes, folded_binary(b, OP_MUL, frequency.count, unit));
    if (frequency.is_guessed)
        size->bytes_per_cell = folded_binary(b, OP_ADD, size->bytes_per_cell, unit);
}

static bool takes_tape(const Op *op) {
    return op->code == OP_CALL && op_callee(op) && op_callee(op)->body && op->operands.count > 1 &&
           op_operand(op, 1)->type->kind == TYPE_TAPE;
}

static bool may_allocate(const Op *op) {
    return op_storage(op) == STORAGE_TAPE || op_storage(op) == STORAGE_HEAP || takes_tape(op);
}

static void add_region(StepTally *tally, CallView *view, const Region *region, Frequency frequency);

static void add_call(StepTally *tally, CallView *caller, const Op *call, Frequency frequency) {
    CallView view = view_of(caller->b, caller->loop);
    view.call = call;
    view.caller = caller;
    view.depth = caller->depth + 1;
    if (view.depth <= DEEPEST_CALL)
        add_region(tally, &view, op_callee(call)->body, frequency);
}

// The limit of a loop that may stop early says little of how often it runs.
static void add_region(StepTally *tally, CallView *view, const Region *region,
                       Frequency frequency) {
    FOR_EACH_OP (op, region) {
        if (tally->ops_left-- < 0)
            return;
        if (takes_tape(op))
            add_call(tally, view, op, frequency);
        else if (may_allocate(op))
            add_allocation(tally, view, op, frequency);
        for (int i = 0; i < op->region_count; i++) {
            if (!region_find_op(op->regions[i], may_allocate))
                continue;
            Value *trips = op->code == OP_FOR ? greatest_trips(&view->estimator, op) : NULL;
            add_region(tally, view, op->regions[i],
                       op_is_loop(op) ? times(view->b, frequency, trips) : frequency);
        }
    }
}

static bool depends_on(const Value *value, const Value *bound, const Op *mark) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (value == bound || !op || precedes(op, mark))
        return value == bound;
    for (int i = 0; i < op->operands.count; i++)
        if (depends_on(op_operand(op, i), bound, mark))
            return true;
    return false;
}

// A rectangular nest takes the records of all its steps ahead of the loop.
StepSize estimate_step_size(const Sweep *sweep, Builder *b, const LongLoop *loop) {
    StepTally tally = {{amount(b, 0), amount(b, 0)}, MOST_OPS};
    Frequency once = {amount(b, 1), false};
    const Op *forward = step_of(sweep, loop->source)->forward, *mark = loop->marks[MARK_FORWARD];
    CallView ahead = view_of(b, loop), within = view_of(b, loop);
    ahead.is_one_step = true;
    for (const Op *op = mark; op != forward; op = op->next)
        if (op->code == OP_TAPE_TAKE && depends_on(op_operand(op, 1), loop->bounds[1], mark))
            add_allocation(&tally, &ahead, op, once);
    add_region(&tally, &within, forward->regions[0], once);
    return tally.size;
}
