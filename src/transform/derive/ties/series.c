// series.c: a series or continued fraction that stops at an exact zero goes on, as its own model.
//
// The terms after it are zero too, but they have slopes: the binomial series ends at a whole
// exponent, and at no other. A *scout* runs the loop with its inputs moved a little, to see how
// many of them count.
#include "analysis/slice.h"
#include "ir/comparison.h"
#include "transform/derive/ties/model.h"
#include "transform/derive/ties/shortcuts.h"

// ---- Terms ----

static bool is_own_factor(Context *context, const Value *product) {
    bool is_product = ir_defined_by(product, OP_MUL) || ir_defined_by(product, OP_DIV);
    for (int i = 0; is_product && i <= (product->op->code == OP_MUL); i++) {
        ValueList factors = slice_of(context, op_operand(product->op, i), SLICE_FACTORS);
        FOR_EACH (Value *const, factor, factors)
            if (*factor == product)
                return true;
    }
    return false;
}

// Whether it has a factor that each iteration multiplies by something.
static bool is_term(const Activity *activity, const Op *loop, Value *value) {
    Context *context = context_of(activity);
    ValueList factors = slice_of(context, value, SLICE_FACTORS);
    FOR_EACH (Value *const, factor, factors)
        if (is_varied(activity->graph, *factor) && ir_is_defined_within(*factor, loop) &&
            is_own_factor(context, *factor))
            return true;
    return false;
}

static bool adds_terms(const Activity *activity, const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if ((op->code == OP_ADD || op->code == OP_SUB) && is_active(activity, op_result(op)) &&
            is_term(activity, loop, op_operand(op, 0)) !=
                is_term(activity, loop, op_operand(op, 1)))
            return true;
    return false;
}

// ---- Coefficients ----

static bool only_adds(const Value *value) {
    Value *choices[2];
    return ir_choices(value, choices) || ir_defined_by(value, OP_ADD) ||
           ir_defined_by(value, OP_SUB) || ir_defined_by(value, OP_NEG) ||
           ir_defined_by(value, OP_CONVERT);
}

// Adds a factor such as `k - a`, which is zero in one iteration if `a` is whole, and its parts.
static void add_progression(const Activity *activity, const Op *loop, Value *factor,
                            ValueList *coefficients) {
    Context *context = context_of(activity);
    ValueList slice = slice_of(context, factor, SLICE_FLOATS);
    FOR_EACH (Value *const, part, slice)
        if (ir_is_defined_within(*part, loop) && !only_adds(*part))
            return;
    FOR_EACH (Value *const, part, slice)
        if (is_varied(activity->graph, *part) && ir_is_defined_within(*part, loop))
            PUSH(context, *coefficients, *part);
}

static ValueList coefficients_of(const Activity *activity, const Op *loop) {
    ValueList coefficients = {0};
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        for (int i = 0; op->code == OP_MUL && i < 2; i++)
            add_progression(activity, loop, op_operand(op, i), &coefficients);
    return coefficients;
}

// ---- Endings ----

static bool may_be_tolerance(const Value *value) {
    return value->kind != VALUE_FLOAT || value->real <= 1e-5L;
}

static bool is_magnitude(const Value *value) {
    if (is_chosen(value))
        return ir_defined_by(chosen_way(value, true), OP_FABS) ||
               ir_defined_by(chosen_way(value, false), OP_FABS);
    return ir_defined_by(value, OP_FABS);
}

// A test of convergence.
typedef struct {
    Op *test;
    int measure;       // Which operand is not the tolerance.
    ValueList factors; // It is met too soon if one of these is zero.
} Ending;

static ValueList factors_of(const Activity *activity, const Op *loop, Value *measure) {
    ValueList factors = {0};
    if (is_term(activity, loop, measure) && adds_terms(activity, loop))
        PUSH(context_of(activity), factors, measure);
    else if (is_varied(activity->graph, measure) && is_magnitude(measure))
        factors = coefficients_of(activity, loop);
    return factors;
}

static Ending ending_of(const Activity *activity, const Op *loop) {
    OpList tests = exit_tests(context_of(activity), loop);
    FOR_EACH (Op *const, test, tests) {
        for (int i = 0; is_float(op_operand(*test, 0)->type) && i < 2; i++) {
            Ending ending = {*test, i, factors_of(activity, loop, op_operand(*test, i))};
            if (ending.factors.count && may_be_tolerance(op_operand(*test, 1 - i)))
                return ending;
        }
    }
    return (Ending){0};
}

// ---- The scout ----

// Each input moves by its own amount, so that a difference of two moves too.
static Value *nudged(Builder *b, Value *value) {
    enum { AMOUNTS = 101 };
    return ir_add(b, value, ir_constant(b, value, 1e-3L + 1e-5L * (value->index % AMOUNTS)));
}

// Moves the inputs of the measured value, and leaves the tolerance alone.
static void nudge_inputs(const Activity *activity, const Op *scout, Value *measure) {
    Module *module = activity->program->module;
    ValueList slice = slice_of(module->context, measure, SLICE_FLOATS);
    FOR_EACH (Value *const, input, slice) {
        if (!is_varied(activity->graph, *input) ||
            (ir_is_defined_within(*input, scout) && !ir_defined_by(*input, OP_LOAD)))
            continue;
        FOR_EACH_USE (use, *input) {
            if (!op_contains(scout, use->user))
                continue;
            Builder b = builder_before(module, use->user);
            op_set_operand(use->user, use->position, nudged(&b, *input));
        }
    }
}

static Carried add_counter(Module *module, Op *loop, Value *start, int step) {
    Carried counter = loop_add_carried(module, loop, start, "terms");
    Builder b = builder_at_end(module, loop->regions[0]);
    op_set_operand(loop->regions[0]->last, counter.result->position,
                   ir_add(&b, counter.argument, ir_constant(&b, start, step)));
    return counter;
}

// How often the loop would go round again, beside the tie.
static Value *scout(const Rerun *rerun, Ending ending) {
    const Model *model = &rerun->model;
    Builder b = builder_before(model->module, rerun->copy);
    ValueMap copies = {.context = model->context};
    Op *loop = clone_op(&b, rerun->loop, &copies);
    nudge_inputs(model->tie->activity, loop,
                 value_map_get(&copies, op_operand(ending.test, ending.measure)));
    return add_counter(b.module, loop, ir_int(&b, -1), 1).result;
}

// ---- The model ----

static void sum_on(const Rerun *rerun, Ending ending, Value *rounds) {
    Module *module = rerun->model.module;
    Value *left = add_counter(module, rerun->copy, rounds, -1).argument;
    Value *result = value_map_find(&rerun->copies, op_result(ending.test));
    Builder b = builder_before(module, rerun->copy->regions[0]->first);
    Value *has_some = ir_compare_with_zero(&b, OP_GT, left);
    b = builder_after(module, result->op);
    bool if_large =
        comparison_orders(ending.test->code) & (ending.measure ? ORDER_LESS : ORDER_GREATER);
    Value *overruled = ir_select(&b, has_some, ir_bool(module, if_large), has_some);
    ir_replace_uses(result, overruled);
    op_set_operand(overruled->op, 2, result);
    b = builder_at_end(module, rerun->copy->regions[0]);
    loop_set_condition(rerun->copy, ir_binary(&b, OP_AND, loop_condition(rerun->copy), has_some));
}

bool follow_series(const Activity *activity, Op *loop) {
    Ending ending = ending_of(activity, loop);
    Rerun rerun;
    if (!ending.test ||
        !open_rerun(&rerun, tie_of(activity, (OpList){&ending.test, 1, 1}, false), loop))
        return false;
    sum_on(&rerun, ending, scout(&rerun, ending));
    if (!disarm_rerun(&rerun))
        return false;
    FOR_EACH (Value *const, factor, ending.factors) {
        Builder b = builder_at_end(activity->program->module, ir_region_of(*factor));
        note_tie(&rerun, &b, ir_compare_with_zero(&b, OP_EQ, *factor));
    }
    bool is_series = is_term(activity, loop, op_operand(ending.test, ending.measure));
    FOR_EACH (Value *const, result, loop->results)
        if (!is_series || !is_term(activity, loop, *result))
            lend_result(&rerun, *result);
    return true;
}
