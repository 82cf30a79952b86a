// needs.c: finds the ops and values that output must compute, and the outcome of each region.
//
// Unoptimised IR has dead values, which compilers would warn about.
#include "emit/plan.h"

#include "analysis/loops/range.h"
#include "emit/dialect.h"

typedef struct {
    FunctionPlan *plan;
    ValueList pending;
} NeedMarker;

bool op_writes_memory(const Op *op) {
    if (op_class(op) == CLASS_TAPE)
        return op->code != OP_TAPE_CREATE && op->code != OP_TAPE_TAKE;
    return op_is_collective(op) || op->code == OP_CALL || op->code == OP_FAIL ||
           op_written_pointer(op) || op_freed_block(op) || (op->flags & OP_VOLATILE);
}

// ---- Comparisons that can only go one way ----

static Range range_of_bits(int bits, bool has_sign) {
    long double high = (long double)(UINT64_MAX >> (64 - bits + has_sign));
    return (Range){has_sign ? -high - 1 : 0, high};
}

// What a C compiler sees from types alone, and warns about.
static Range evident_range(const Value *value) {
    if (value->kind == VALUE_UNDEFINED) // Output writes it as zero.
        return (Range){0, 0};
    const Op *convert = ir_defined_by(value, OP_CONVERT);
    if (convert && preserves_value(op_operand(convert, 0)->type, value->type))
        return evident_range(op_operand(convert, 0));
    const Op *bits = ir_defined_by(value, OP_LOAD_BITS);
    if (bits)
        return range_of_bits(bits->field->bit_width, is_signed(value->type));
    return ir_is_constant(value) ? value_range(value) : type_range(value->type);
}

Value *foregone_result(Module *module, const Op *op) {
    if (!op_is_comparison(op) || op_has_lanes(op))
        return NULL;
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    if (x == y && !is_float(x->type))
        return ir_bool(module, comparison_holds(op->code, 0, 0));
    if (!is_integer(x->type) || x->type->kind >= TYPE_INT128)
        return NULL;
    unsigned possible = range_orders(evident_range(x), evident_range(y));
    unsigned holding = possible & comparison_orders(op->code);
    return holding && holding != possible ? NULL : ir_bool(module, holding != 0);
}

// ---- Outcomes ----

static bool could_be_expression(const Op *branch) {
    if (branch->results.count != 1)
        return false;
    for (int arm = 0; arm < 2; arm++) {
        FOR_EACH_NESTED_OP (op, branch->regions[arm]) {
            bool is_named = op->results.count && op_result(op)->name && op->next->code != OP_YIELD;
            if (is_named || op_writes_memory(op) || op_is_loop(op) || op_is_allocation(op))
                return false;
        }
    }
    return true;
}

static const Value *without_negation(const Value *value, bool *is_negated) {
    for (const Op *op = NULL; (op = ir_defined_by(value, OP_NOT)); value = op_operand(op, 0))
        *is_negated = !*is_negated;
    return value;
}

static void find_outcomes(FunctionPlan *plan, const Region *region, Value *outcome, bool is_loop) {
    OpPlan *yield = op_plan(plan, region->last);
    const Op *branch = region->last->previous;
    if (is_loop && branch && branch == ir_defined_by(outcome, OP_NOT) && ir_has_one_use(outcome))
        branch = branch->previous;
    yield->outcome = outcome;
    if (!branch || branch->code != OP_IF)
        return;

    bool is_negated = false;
    bool is_test = is_loop && without_negation(outcome, &is_negated) ==
                                  without_negation(op_operand(branch, 0), &is_negated);
    bool is_result = branch == ir_defined_by(outcome, OP_IF) && ir_has_one_use(outcome);
    if (!is_test && (!is_result || could_be_expression(branch)))
        return;
    *yield = (OpPlan){.tail = branch};
    for (int arm = 0; arm < 2; arm++) {
        const Region *inner = branch->regions[arm];
        Value *settled = is_test ? ir_bool(plan->module, (arm == 0) != is_negated)
                                 : op_operand(inner->last, outcome->position);
        find_outcomes(plan, inner, settled, is_loop);
    }
}

// ---- Marking ----

static void need_value(NeedMarker *marker, Value *value) {
    ValuePlan *entry = value_plan(marker->plan, value);
    if (!entry->is_needed)
        PUSH(marker->plan->context, marker->pending, value);
    entry->is_needed = true;
}

static void add_input(NeedMarker *marker, const Op *user, Value *value) {
    PUSH(marker->plan->context, op_plan(marker->plan, user)->inputs, value);
    if (ir_is_constant(value))
        return;
    value_plan(marker->plan, value)->use_count++;
    value_plan(marker->plan, value)->user = user;
    need_value(marker, value);
}

static int fixed_input_count(const FunctionPlan *plan, const Op *op) {
    if (op_is_loop(op))
        return loop_first_initial(op);
    if (op->code == OP_YIELD)
        return op->parent->owner || plan->function->results.count == 1 ? 0 : op->operands.count;
    return foregone_result(plan->module, op) ? 0 : op->operands.count;
}

static void need_op(NeedMarker *marker, const Op *op) {
    if (!op || op_plan(marker->plan, op)->placement != PLACED_NOWHERE)
        return;
    OpPlan *entry = op_plan(marker->plan, op);
    entry->placement = PLACED_AS_STATEMENT;
    need_op(marker, op->parent->owner);
    need_op(marker, entry->tail);
    for (int i = 0; i < op->region_count; i++)
        need_op(marker, op->regions[i]->last);
    for (int i = 0, count = fixed_input_count(marker->plan, op); i < count; i++)
        add_input(marker, op, op_operand(op, i));
    if (entry->outcome)
        add_input(marker, op, entry->outcome);
    // These cannot be written without a place for each result.
    if (op->code == OP_REALLOC || (op->code == OP_CALL && op->results.count > 1))
        for (int i = op->code == OP_CALL; i < op->results.count; i++)
            need_value(marker, op->results.items[i]);
}

// Once the argument of a carried value is needed, so are its initial value and its next one.
static void need_argument(NeedMarker *marker, const Value *argument) {
    const Op *loop = argument->region->owner;
    int position = loop ? argument->position - loop_first_argument(loop) : -1;
    if (position < 0)
        return;
    Carried carried = loop_carried(loop, position);
    add_input(marker, loop, carried.initial);
    add_input(marker, argument->region->last, carried.next);
}

static void need_result(NeedMarker *marker, const Value *result) {
    const Op *op = result->op;
    need_op(marker, op);
    if (op_is_loop(op))
        need_value(marker, loop_carried(op, result->position).argument);
    for (int arm = 0; op->code == OP_IF && arm < 2; arm++) {
        const Op *yield = op->regions[arm]->last;
        add_input(marker, yield, op_operand(yield, result->position));
    }
}

FunctionPlan *plan_needs(Context *context, const CUnit *unit, const Function *function) {
    const Region *body = function->body;
    FunctionPlan *plan = NEW(context, FunctionPlan);
    *plan = (FunctionPlan){context, unit->module, function, ir_number(function->body),
                           .is_cplusplus = is_cplusplus(unit)};
    plan->ops = NEW_ARRAY(context, OpPlan, plan->numbering.op_count);
    plan->values = NEW_ARRAY(context, ValuePlan, plan->numbering.value_count);

    if (function->results.count == 1)
        find_outcomes(plan, body, op_operand(body->last, 0), false);
    FOR_EACH_NESTED_OP (op, body)
        if (op->code == OP_LOOP)
            find_outcomes(plan, op->regions[0], loop_condition(op), true);

    NeedMarker marker = {.plan = plan};
    FOR_EACH_NESTED_OP (op, body)
        if (op_writes_memory(op) || op == body->last)
            need_op(&marker, op);
    while (marker.pending.count) {
        const Value *value = POP(marker.pending);
        if (value->kind == VALUE_ARGUMENT)
            need_argument(&marker, value);
        else
            need_result(&marker, value);
    }
    return plan;
}
