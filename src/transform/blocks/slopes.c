// slopes.c: forward mode in which each value has a tangent only for the columns that it depends on.
#include "transform/blocks/logger.h"

#include "opt/fold.h"
#include "transform/derive/sweeps/partials.h"

#include <limits.h>

static SlopeList slopes_of(const Logger *logger, const Value *value) {
    return ir_is_constant(value) ? (SlopeList){0} : logger->slopes[value->index];
}

static int column_number(Logger *logger, BlockColumn wanted) {
    FOR_EACH (const BlockColumn, column, logger->columns)
        if (column->line.key == wanted.line.key && column->line.offset == wanted.line.offset &&
            column->read == wanted.read)
            return (int)(column - logger->columns.items);
    PUSH(logger->context, logger->columns, wanted);
    return logger->columns.count - 1;
}

void seed_value(Logger *logger, const Value *value, BlockColumn column) {
    ColumnSlope one = {column_number(logger, column), ir_real(logger->module, value->type, 1)};
    PUSH(logger->context, logger->slopes[value->index], one);
}

// Takes the first column off those lists that have it, and gives their tangents for it, or null.
// The column is -1 once all are empty.
static int take_column(SlopeList *lists, int count, Value **tangents) {
    int column = INT_MAX;
    for (int i = 0; i < count; i++)
        if (lists[i].count && lists[i].items->column < column)
            column = lists[i].items->column;
    for (int i = 0; i < count; i++) {
        bool has_it = lists[i].count && lists[i].items->column == column;
        tangents[i] = has_it ? lists[i].items->tangent : NULL;
        if (has_it)
            lists[i] = (SlopeList){lists[i].items + 1, lists[i].count - 1, 0};
    }
    return column == INT_MAX ? -1 : column;
}

static void add_slope(Logger *logger, const Value *value, ColumnSlope slope) {
    if (value->name && !ir_is_constant(slope.tangent) && !slope.tangent->name)
        slope.tangent->name = format(logger->context, "d_%s", value->name);
    PUSH(logger->context, logger->slopes[value->index], slope);
    logger->tangent_count++;
}

// ---- Arithmetic ----

// Several tangents that one number divides are multiplied by its reciprocal instead.
static Partial without_division(Builder *b, Partial partial, int tangent_count) {
    enum { FEWEST_TANGENTS = 3 };
    if (!partial.divisor || partial.second_factor || partial.keeps_zero_factor ||
        tangent_count < FEWEST_TANGENTS)
        return partial;
    partial.second_factor = partial.factor;
    partial.factor = ir_div(b, ir_constant(b, partial.divisor, 1), partial.divisor);
    partial.divisor = NULL;
    return partial;
}

static void propagate_arithmetic(Logger *logger, Builder *b, const Op *op, const Value *result) {
    const BlockProblem *problem = logger->flows->problem;
    const Op *source = source_op(logger, op);
    SlopeList lists[MOST_ARITHMETIC_OPERANDS] = {0};
    Partial partials[MOST_ARITHMETIC_OPERANDS] = {0};
    Value *tangents[MOST_ARITHMETIC_OPERANDS];
    for (int i = 0; i < op->operands.count; i++) {
        if (has_partial(op, i))
            lists[i] = slopes_of(logger, op_operand(op, i));
        if (!lists[i].count)
            continue;
        Partial partial = chosen_partial(problem->subject, b, source, op, i, result->position);
        partial = guarded_partial(problem->subject, partial, source, i);
        partials[i] = without_division(b, partial, lists[i].count);
    }
    for (int column; (column = take_column(lists, op->operands.count, tangents)) >= 0;) {
        Value *total = NULL;
        for (int i = 0; i < op->operands.count; i++) {
            if (!tangents[i])
                continue;
            Value *share = tangent_share(b, partials[i], tangents[i], problem->strong_zero);
            total = add_tangents(b, total, ir_convert(b, share, result->type));
        }
        total = guarded_tangent(problem->subject, b, source, op, tangents, total);
        add_slope(logger, result, (ColumnSlope){column, total});
    }
}

// ---- Choices ----

Value *export_from_arm(Module *module, Op *branch, int arm, Value *value, Value *otherwise) {
    return ir_if_result(module, branch, arm ? otherwise : value, arm ? value : otherwise);
}

static void propagate_choice(Logger *logger, Builder *b, Op *op, const Value *result) {
    Value *choices[2], *tangents[2], *zero = ir_zero(b->module, result->type);
    ir_choices(result, choices);
    SlopeList lists[] = {slopes_of(logger, choices[0]), slopes_of(logger, choices[1])};
    for (int column; (column = take_column(lists, 2, tangents)) >= 0;) {
        Value *if_true = tangents[0] ? tangents[0] : zero;
        Value *if_false = tangents[1] ? tangents[1] : zero;
        Value *tangent = if_true;
        if (if_true != if_false)
            tangent = op->code == OP_IF ? ir_if_result(b->module, op, if_true, if_false)
                                        : ir_select(b, op_operand(op, 0), if_true, if_false);
        add_slope(logger, result, (ColumnSlope){column, tangent});
    }
}

void propagate_slopes(Logger *logger, Op *op) {
    const Op *source = source_op(logger, op);
    Builder b = builder_after(logger->module, op);
    for (int i = 0; i < source->results.count && op->code != OP_LOAD && !op_is_loop(op); i++) {
        const Value *result = op->results.items[i];
        if (!value_set_has(&logger->flows->needed, result) ||
            value_set_has(&logger->flows->open, result))
            continue;
        if (op->code == OP_IF || op->code == OP_SELECT)
            propagate_choice(logger, &b, op, result);
        else
            propagate_arithmetic(logger, &b, op, result);
    }
}

// ---- Contributions ----

// The copy of a value of the entry, which is computed here if the entry only does so after `user`.
static Value *early_value(Logger *logger, Builder *b, Value *source, const Op *user) {
    if (is_at_hand(source, user))
        return ir_is_constant(source) ? source : logger->copies[source->index];
    ValueMap map = {.context = logger->context};
    FOR_EACH (Use *const, use, source->op->operands)
        value_map_set(&map, (*use)->value, early_value(logger, b, (*use)->value, user));
    return clone_op(b, source->op, &map)->results.items[source->position];
}

static Partial scaling_partial(Logger *logger, Builder *b, const Scaling *step, const Op *user) {
    if (step->op->code != OP_MUL && step->op->code != OP_DIV)
        return (Partial){.is_negative = true};
    Value *other = early_value(logger, b, op_operand(step->op, 1 - step->operand), user);
    other = ir_convert(b, other, ir_type(b, TYPE_DOUBLE));
    return step->op->code == OP_MUL ? (Partial){.factor = other} : (Partial){.divisor = other};
}

SlopeList scaled_slopes(Logger *logger, Builder *b, const Contribution *contribution,
                        const Op *user) {
    SlopeList own = slopes_of(logger, contribution->value), scaled = {0};
    FOR_EACH (const ColumnSlope, slope, own) {
        ColumnSlope wide = {slope->column,
                            folded_convert(b, slope->tangent, ir_type(b, TYPE_DOUBLE))};
        PUSH(logger->context, scaled, wide);
    }
    for (const Scaling *step = contribution->scaling; step; step = step->next) {
        Partial partial = without_division(b, scaling_partial(logger, b, step, user), own.count);
        FOR_EACH (ColumnSlope, slope, scaled)
            slope->tangent =
                apply_partial(b, partial, slope->tangent, logger->flows->problem->strong_zero);
    }
    return scaled;
}
