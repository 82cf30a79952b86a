// variables.c: gives each value that needs one a C variable, sharing them so that copies vanish.
//
// Two values share a variable only if they are never live together, and one is yielded to, carried
// as or computed from the other. So the earliest value of a variable is also the outermost, and
// declaring it there puts it in scope for all of them.
#include "emit/plan.h"

#include <stdlib.h>
#include <string.h>

// Each op has four moments: it reads its operands, writes its variables, reads a loop's bounds, and
// ends.
typedef enum { READING, WRITING, BOUNDING, ENDING, MOMENT_COUNT } Moment;

static int moment(const Op *op, Moment which) {
    return MOMENT_COUNT * (which == ENDING ? op->last_index : op->index) + (int)which;
}

static Variable *variable_of(const FunctionPlan *plan, const Value *value) {
    Variable *variable = ir_is_constant(value) ? NULL : value_plan(plan, value)->variable;
    while (variable && variable->merged)
        variable = variable->merged;
    return variable;
}

// ---- Where values are live ----

static bool is_merge(const FunctionPlan *plan, const Value *value) {
    return value->kind == VALUE_RESULT && value->op->region_count &&
           !is_conditional(plan, value->op);
}

static int birth(const FunctionPlan *plan, const Value *value) {
    if (value->kind == VALUE_RESULT)
        return moment(value->op, is_merge(plan, value) ? ENDING : WRITING);
    return value->region->owner ? moment(value->region->owner, WRITING) : -1;
}

static void add_interval(const FunctionPlan *plan, Variable *variable, int first, int last) {
    PUSH(plan->context, variable->live, ((Interval){first, last}));
}

static void add_variable(FunctionPlan *plan, const Value *value) {
    Variable *variable = NEW(plan->context, Variable);
    *variable = (Variable){.wish = held_as(plan, value)->name, .value = value};
    variable->wish = variable->wish ? variable->wish : value->name;
    value_plan(plan, value)->variable = variable;
    add_interval(plan, variable, birth(plan, value), birth(plan, value));
}

// Makes the value live on every path from its definition to a moment in `region`. Reads come in
// program order, so the way into a region that holds an earlier one is covered already.
static void extend_life(FunctionPlan *plan, const Value *value, const Op *statement, int until) {
    Variable *variable = variable_of(plan, value);
    const Op *earlier = value_plan(plan, value)->last_reader;
    value_plan(plan, value)->last_reader = statement;
    const Region *region = statement->parent;
    for (; region != ir_region_of(value); region = region->owner->parent) {
        if (region->owner->code == OP_IF)
            add_interval(plan, variable, moment(region->first, READING), until);
        if (earlier && earlier->index >= region->first->index)
            return;
        until = moment(region->owner, region->owner->code == OP_IF ? READING : ENDING);
    }
    add_interval(plan, variable, birth(plan, value), until);
}

typedef void Visitor(FunctionPlan *plan, const Value *value, const Op *statement, int when);

static void visit_inputs(FunctionPlan *plan, const Op *op, Visitor *visit, const Op *statement,
                         int when);

// Visits the values in variables that the text of `value` reads.
static void visit_value(FunctionPlan *plan, const Value *value, Visitor *visit, const Op *statement,
                        int when) {
    const Op *op = inline_op(plan, value);
    if (op)
        visit_inputs(plan, op, visit, statement, when);
    else if (!ir_is_constant(value))
        visit(plan, value, statement, when);
}

static void visit_inputs(FunctionPlan *plan, const Op *op, Visitor *visit, const Op *statement,
                         int when) {
    FOR_EACH (Value *, input, op_plan(plan, op)->inputs)
        visit_value(plan, *input, visit, statement, when);
    for (int arm = 0; is_conditional(plan, op) && arm < 2; arm++)
        visit_inputs(plan, op->regions[arm]->last, visit, statement, when);
}

static void note_statement(FunctionPlan *plan, const Op *op) {
    visit_inputs(plan, op, extend_life, op, moment(op, READING));
    if (op->code == OP_FOR) {
        bool is_downward = op->flags & OP_DOWNWARD;
        visit_value(plan, op_operand(op, is_downward), extend_life, op, moment(op, BOUNDING));
        visit_value(plan, op_operand(op, !is_downward), extend_life, op, moment(op, ENDING));
    }
    FOR_EACH (Value *, result, op->results) {
        Variable *variable = is_merge(plan, *result) ? variable_of(plan, *result) : NULL;
        for (int i = 0; variable && i < op->region_count; i++)
            add_interval(plan, variable, moment(op->regions[i]->last, WRITING),
                         moment(op->regions[i]->last, ENDING));
    }
}

static int compare_intervals(const void *first, const void *second) {
    return ((const Interval *)first)->first - ((const Interval *)second)->first;
}

static void join_neighbours(IntervalList *list) {
    int count = 1;
    for (int i = 1; i < list->count; i++) {
        Interval *last = &list->items[count - 1];
        if (list->items[i].first > last->last + 1)
            list->items[count++] = list->items[i];
        else if (list->items[i].last > last->last)
            last->last = list->items[i].last;
    }
    list->count = count;
}

static void normalise(IntervalList *list) {
    qsort(list->items, (size_t)list->count, sizeof *list->items, compare_intervals);
    join_neighbours(list);
}

// Both lists are in order.
static void unite(Context *context, IntervalList *list, IntervalList other) {
    int own = list->count;
    FOR_EACH (const Interval, interval, other)
        PUSH(context, *list, *interval);
    for (int end = list->count; other.count > 0;) {
        bool is_own_later = own > 0 && list->items[own - 1].first > LAST(other).first;
        list->items[--end] = is_own_later ? list->items[--own] : POP(other);
    }
    join_neighbours(list);
}

static bool overlap(const IntervalList *first, const IntervalList *second) {
    for (int i = 0, j = 0; i < first->count && j < second->count;) {
        if (first->items[i].last < second->items[j].first)
            i++;
        else if (second->items[j].last < first->items[i].first)
            j++;
        else
            return true;
    }
    return false;
}

// ---- Sharing ----

static int first_mention(const Value *value) {
    if (value->kind == VALUE_RESULT)
        return value->op->index;
    return value->region->owner ? value->region->owner->index : -1;
}

static void merge(const FunctionPlan *plan, Variable *kept, Variable *other) {
    if (first_mention(other->value) < first_mention(kept->value)) {
        Variable *earlier = other;
        other = kept;
        kept = earlier;
    }
    other->merged = kept;
    kept->wish = kept->wish ? kept->wish : other->wish;
    unite(plan->context, &kept->live, other->live);
}

// Whether other values may be assigned to the value's variable.
static bool is_assignable(const FunctionPlan *plan, const Value *value) {
    if (value->kind == VALUE_ARGUMENT) {
        const Op *owner = value->region->owner;
        return owner ? value->position >= loop_first_argument(owner) : !is_pointer(value->type);
    }
    Opcode code = value->op->code;
    return code != OP_VARIABLE && code != OP_STACK_ARRAY && code != OP_SHARED &&
           code != OP_TAPE_CREATE && (code != OP_CALL || value->position == 0) &&
           held_as(plan, value) == value;
}

static bool names_differ(const Variable *first, const Variable *second) {
    return first->wish && second->wish && strcmp(first->wish, second->wish) != 0;
}

static unsigned address_space(const Value *value) {
    const Type *type = value->declared;
    return type && is_pointer(type) ? qualifiers_of(type->element) & QUALIFIER_SPACES : 0;
}

static void try_to_share(FunctionPlan *plan, const Value *target, const Value *source,
                         bool may_rename) {
    Variable *first = variable_of(plan, target), *second = variable_of(plan, source);
    if (!first || !second || first == second || target->type != source->type ||
        address_space(target) != address_space(source))
        return;
    if (!is_assignable(plan, target) || !is_assignable(plan, source) ||
        (!may_rename && names_differ(first, second)))
        return;
    if (!overlap(&first->live, &second->live))
        merge(plan, first, second);
}

static void share_yielded(FunctionPlan *plan, const Op *op) {
    for (int i = op->region_count - 1; i >= 0; i--) {
        FOR_EACH (Value *, result, op->results) {
            const Value *source = op_yielded(op, i, (*result)->position);
            try_to_share(plan, *result, source,
                         is_merge(plan, source) && ir_is_defined_within(source, op));
        }
    }
}

// `x = x * y` needs no new variable for the second x.
static void share_updated(FunctionPlan *plan, const Value *value, const Op *statement, int when) {
    (void)when;
    const Value *result = needed_result(plan, statement);
    if (result->name && value->name)
        try_to_share(plan, result, value, false);
}

static void share_variables(FunctionPlan *plan, OpList statements) {
    for (int i = 0; i < statements.count; i++) // Outer ops first: their copies cost the most.
        if (statements.items[i]->region_count && !is_conditional(plan, statements.items[i]))
            share_yielded(plan, statements.items[i]);
    FOR_EACH (Op *, op, statements)
        for (int i = 0; op_is_loop(*op) && i < (*op)->results.count; i++)
            try_to_share(plan, (*op)->results.items[i], loop_carried(*op, i).initial, false);
    FOR_EACH (Op *, op, statements) {
        const Value *result = needed_result(plan, *op);
        if (result && !is_merge(plan, result) && op_class(*op) != CLASS_COMPLEX)
            visit_inputs(plan, *op, share_updated, *op, 0);
    }
}

// ---- The whole function ----

static void add_variables(FunctionPlan *plan, const Op *op) {
    if (op->code == OP_FOR)
        add_variable(plan, loop_counter(op));
    FOR_EACH (Value *, result, op->results) {
        const Value *holder = *result;
        if (op_is_loop(op))
            holder = loop_carried(op, (*result)->position).argument;
        if (!value_plan(plan, holder)->is_needed)
            continue;
        add_variable(plan, *result);
        if (holder == *result)
            continue;
        add_variable(plan, holder);
        merge(plan, variable_of(plan, holder), variable_of(plan, *result));
    }
}

void plan_variables(FunctionPlan *plan) {
    const Region *body = plan->function->body;
    OpList statements = {0};
    FOR_EACH (Value *, argument, body->arguments)
        add_variable(plan, *argument);
    FOR_EACH_NESTED_OP (op, body) {
        if (!is_statement(plan, op))
            continue;
        PUSH(plan->context, statements, op);
        add_variables(plan, op);
        note_statement(plan, op);
    }
    for (int i = 0; i < plan->numbering.value_count; i++)
        if (plan->values[i].variable)
            normalise(&plan->values[i].variable->live);
    share_variables(plan, statements);
    for (int i = 0; i < plan->numbering.value_count; i++)
        if (plan->values[i].variable)
            plan->values[i].variable = variable_of(plan, plan->values[i].variable->value);
}
