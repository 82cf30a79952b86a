// tie.c: puts one operand of a test in place of the other, and folds as on derivatives.
#include "transform/derive/ties/tie.h"

#include "analysis/numbers/functions.h"
#include "analysis/slice.h"
#include "opt/fold.h"

#include <math.h>

enum { DEEPEST = 48 };

Value *meets_singularity(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    if (op->code == OP_DIV)
        return is_float(y->type) ? folded_compare(b, OP_EQ, y, 0) : NULL;
    if (has_any_trait(op, MATH_POLE_AT_ZERO | MATH_STEEP_AT_ZERO))
        return folded_compare(b, OP_EQ, x, 0);
    if (has_any_trait(op, MATH_POLE_AT_ONE | MATH_STEEP_AT_ONE))
        return folded_compare(b, OP_EQ, folded_unary(b, OP_FABS, x), 1);
    if (op->code != OP_POW && op->code != OP_ATAN2 && op->code != OP_HYPOT)
        return NULL;
    Value *first = folded_compare(b, OP_EQ, x, 0);
    Value *second =
        op->code == OP_POW ? folded_compare(b, OP_LT, y, 1) : folded_compare(b, OP_EQ, y, 0);
    return folded_binary(b, OP_AND, first, second);
}

// ---- What the tests say ----

static bool vanishes_with_operand(const Value *value) {
    const Op *product = ir_defined_by(value, OP_MUL);
    return ir_defined_by(value, OP_FABS) || ir_defined_by(value, OP_SQRT) ||
           ir_defined_by(value, OP_NEG) ||
           (product && op_operand(product, 0) == op_operand(product, 1));
}

static void assume_equal(Tie *tie, Value *value, Value *equal) {
    if (ir_is_constant(value)) {
        if (!ir_is_constant(equal))
            assume_equal(tie, equal, value);
    } else if (ir_is_real(equal, 0) && vanishes_with_operand(value)) {
        assume_equal(tie, op_operand(value->op, 0), equal);
    } else {
        PUSH(tie->context, tie->equalities, ((Equality){value, equal}));
    }
}

// A comparison is of its two operands, and a test of a sign is of its last operand and zero.
static void assume_tied(Tie *tie, const Op *test) {
    Value *last = op_operand(test, test->operands.count - 1);
    if (op_is_comparison(test))
        assume_equal(tie, op_operand(test, 0), last);
    else if (is_float(last->type))
        assume_equal(tie, last, ir_zero(tie->module, last->type));
}

static void add_blocks(Tie *tie, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_pointer(op_operand(call, i)->type))
            PUSH(tie->context, tie->blocks, op_operand(call, i));
}

static void add_sources(Tie *tie, Value *tested) {
    ValueList slice = slice_of(tie->context, tested, SLICE_FLOATS);
    FOR_EACH (Value *const, value, slice) {
        if (!is_varied(tie->activity->graph, *value))
            continue;
        PUSH(tie->context, tie->sources, *value);
        if (ir_defined_by(*value, OP_CALL))
            add_blocks(tie, (*value)->op);
    }
}

Tie *tie_of(const Activity *activity, OpList tests, bool all_hold) {
    Module *module = activity->program->module;
    Context *context = module->context;
    Tie *tie = NEW(context, Tie);
    *tie = (Tie){.module = module,
                 .context = context,
                 .activity = activity,
                 .simplified = {.context = context},
                 .aliases = {.context = context}};
    FOR_EACH (Op *const, test, tests) {
        for (int i = 0; i < (*test)->operands.count; i++)
            add_sources(tie, op_operand(*test, i));
        if ((*test)->code == OP_CALL)
            add_blocks(tie, *test);
        if (all_hold)
            assume_tied(tie, *test);
    }
    return tie;
}

// ---- Values at the tie ----

static bool is_nan(const Value *value) { return value->kind == VALUE_FLOAT && isnan(value->real); }

static bool passes_nan(const Op *op) {
    bool ignores_it = op->code == OP_SELECT || op->code == OP_FMAX || op->code == OP_FMIN;
    for (int i = 0; i < (op->code == OP_GRAFT ? 1 : op->operands.count); i++)
        if (!ignores_it && is_nan(op_operand(op, i)))
            return is_float(op_result(op)->type);
    return false;
}

// `op` is a draft that has the operands' values at the tie.
static Value *simplify(const Tie *tie, Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *result = op_result(op);
    const Value *is_singular = meets_singularity(b, op);
    if (passes_nan(op) || (is_singular && ir_is_integer(is_singular, 1)))
        return ir_constant(b, result, NAN);
    Landmark landmark = math_functions[op->code].landmark;
    if (landmark.exists && ir_is_real(x, landmark.argument))
        return ir_constant(b, result, landmark.result);
    if (op->code == OP_SUB && ir_is_spelled_alike(x, op_operand(op, 1)))
        return ir_zero(b->module, result->type);
    return op->code == OP_GRAFT ? x : folded_clone(b, op, &(ValueMap){.context = tie->context});
}

static Value *value_within(Tie *tie, Value *value, int depth);

static Value *result_within(Tie *tie, const Op *op, int depth) {
    Region *drafts = region_new(tie->module);
    Builder b = builder_at_end(tie->module, drafts);
    b.flags = OP_RELAXED;
    Op *draft = duplicate_op(&b, op);
    for (int i = 0; i < op->operands.count; i++)
        op_set_operand(draft, i, value_within(tie, op_operand(op, i), depth - 1));
    Value *simpler = simplify(tie, &b, draft);
    bool is_draft = ir_region_of(simpler) == drafts;
    FOR_EACH_OP_BACKWARD (made, drafts)
        op_erase(made);
    return is_draft ? op_result(op) : simpler;
}

static Value *value_within(Tie *tie, Value *value, int depth) {
    FOR_EACH (const Equality, equality, tie->equalities)
        if (ir_is_spelled_alike(value, equality->value))
            return equality->equal;
    if (depth == 0 || value->kind != VALUE_RESULT || !op_is_pure(value->op) ||
        value->op->results.count != 1 || !(is_float(value->type) || value->type->kind == TYPE_BOOL))
        return value;
    if (!value_map_find(&tie->simplified, value))
        value_map_set(&tie->simplified, value, result_within(tie, value->op, depth));
    return value_map_find(&tie->simplified, value);
}

Value *at_tie(Tie *tie, Value *value) { return value_within(tie, value, DEEPEST); }

bool passes_singularity(Tie *tie, Value *value) {
    return !ir_is_constant(value) && is_nan(at_tie(tie, value));
}

// ---- What depends on the tested values ----

bool have_same_base(const Value *first, const Value *second) {
    return ir_is_spelled_alike(ir_before_moves(first), ir_before_moves(second));
}

static bool may_load_source(Tie *tie, Value *address) {
    Place place = place_at(address);
    FOR_EACH (Value *const, block, tie->blocks)
        if (have_same_base(address, *block))
            return true;
    FOR_EACH (Value *const, source, tie->sources) {
        const Op *load = ir_defined_by(*source, OP_LOAD);
        if (!load || !have_same_base(address, op_operand(load, 0)))
            continue;
        Place tested = place_at(op_operand(load, 0));
        if (may_alias(&tie->aliases, &place, &tested))
            return true;
    }
    return false;
}

static bool is_source(const Tie *tie, const Value *value) {
    FOR_EACH (Value *const, source, tie->sources)
        if (ir_is_spelled_alike(value, *source))
            return true;
    return false;
}

static bool comes_from_source(const Tie *tie, Value *value) {
    ValueList slice = slice_of(tie->context, value, SLICE_FLOATS);
    FOR_EACH (Value *const, input, slice)
        if (is_source(tie, *input))
            return true;
    return false;
}

bool moves_with(Tie *tie, Value *value) {
    ValueList slice = slice_of(tie->context, value, SLICE_FLOATS);
    FOR_EACH (Value *const, input, slice) {
        const Op *load = ir_defined_by(*input, OP_LOAD);
        if (is_source(tie, *input) || (load && may_load_source(tie, op_operand(load, 0))))
            return true;
    }
    return false;
}

static bool reads_source(const Tie *tie, const Op *op) {
    for (int i = 0; !op->region_count && i < op->operands.count; i++)
        if (comes_from_source(tie, op_operand(op, i)))
            return true;
    return false;
}

// As in `while (x >= t[i]) i++`.
static bool is_stepped_by_search(const Tie *tie, const Value *argument) {
    const Op *loop = argument->region->owner;
    if (!loop || loop->code != OP_LOOP || is_counted(tie->context, loop))
        return false;
    OpList tests = exit_tests(tie->context, loop);
    FOR_EACH (Op *const, test, tests)
        if (reads_source(tie, *test))
            return true;
    return false;
}

bool is_chosen_by(const Tie *tie, Value *value) {
    ValueList slice = slice_of(tie->context, value, SLICE_CONTROL);
    FOR_EACH (Value *const, input, slice)
        if ((*input)->op ? reads_source(tie, (*input)->op) : is_stepped_by_search(tie, *input))
            return true;
    return false;
}
