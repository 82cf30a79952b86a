// placement.c: decides which ops are written within the expressions that use them.
//
// Addresses and small index arithmetic are repeated at every use. Any other op moves to its one use
// if that is in the same region and nothing on the way could tell the difference.
#include "emit/plan.h"

#include <string.h>

// Widths are estimates, in characters.
enum { NAME_WIDTH = 4, OPERATOR_WIDTH = 3, WIDEST_REPEATED = 28, WIDEST_EXPRESSION = 130 };

typedef struct {
    int writes_before, accesses_before; // Among the needed ops, in program order.
    int width;
    bool is_repeated;
    bool is_expression; // Of an IF: neither arm has a statement.
    const Op *site;  // Where its operands are evaluated; null if that is not once, in its region.
    bool is_certain; // They are evaluated whenever the site is, and before all that it does.
} Facts;

typedef struct {
    FunctionPlan *plan;
    Facts *facts; // By op, and one more.
} Placer;

static Facts *facts_of(const Placer *placer, const Op *op) { return &placer->facts[op->index]; }

static bool is_needed(const Placer *placer, const Op *op) {
    return op_plan(placer->plan, op)->placement != PLACED_NOWHERE;
}

Value *needed_result(const FunctionPlan *plan, const Op *branch) {
    FOR_EACH (Value *, result, branch->results)
        if (value_plan(plan, *result)->is_needed)
            return *result;
    return NULL;
}

const Value *held_as(const FunctionPlan *plan, const Value *value) {
    if (value->kind != VALUE_RESULT || op_storage(value->op) != STORAGE_HEAP)
        return value;
    const Op *next = value->op->next;
    bool is_typed_at_once = next->code == OP_CONVERT && op_operand(next, 0) == value &&
                            is_data_pointer(op_result(next)->type);
    return is_typed_at_once && value_plan(plan, value)->use_count > 1 ? op_result(next) : value;
}

const Type *call_signature(const Op *call) {
    const Function *callee = op_callee(call);
    return callee ? callee->signature : op_operand(call, 0)->type->element;
}

// ---- What is repeated ----

static int width_of(const Placer *placer, const Value *value) {
    const Op *op = inline_op(placer->plan, value);
    if (op)
        return facts_of(placer, op)->width;
    return !ir_is_constant(value) && value->name ? (int)strlen(value->name) + 1 : NAME_WIDTH;
}

static int measure(const Placer *placer, const Op *op) {
    int width = op->code == OP_CONVERT || op->code == OP_LOAD ? 0 : OPERATOR_WIDTH;
    if (op_class(op) == CLASS_LIBM || op_class(op) == CLASS_HELPER)
        width += (int)strlen(op_info[op->code].spelling);
    FOR_EACH (Value *, input, op_plan(placer->plan, op)->inputs)
        width += width_of(placer, *input);
    for (int arm = 0; op->code == OP_IF && arm < 2; arm++)
        width += measure(placer, op->regions[arm]->last);
    return width;
}

// `row[j]` reads better than `(x + i * n)[j]`.
static bool is_base_of_index(const Op *op) {
    FOR_EACH_USE (use, op_result(op))
        if (use->user->code == OP_INDEX && !ir_is_constant(op_operand(use->user, 1)))
            return true;
    return false;
}

// Whether the op converts a pointer between lanes and their element.
static bool points_to_lanes(const Op *convert) {
    const Type *from = op_operand(convert, 0)->type, *to = op_result(convert)->type;
    return is_pointer(from) && is_pointer(to) && lane_type(from->element) == lane_type(to->element);
}

static bool is_worth_repeating(const Placer *placer, const Op *op) {
    if (op->code == OP_FIELD || op_is_decay(op) || foregone_result(placer->plan->module, op))
        return true;
    if (op->code == OP_CONVERT && held_as(placer->plan, op_operand(op, 0)) == op_result(op))
        return true;
    if (!op_is_pure(op) || op->results.count != 1 || op_result(op)->name)
        return false;
    const Type *type = op_result(op)->type;
    switch (op->code) {
    case OP_INDEX:
        return !is_base_of_index(op);
    case OP_CONVERT:
        return is_promotion(op_operand(op, 0)->type, type) || points_to_lanes(op);
    case OP_NOT:
        return type->kind == TYPE_BOOL;
    case OP_SPLAT:
    case OP_LANE:
        return true;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_NEG:
        return is_integer(type) && facts_of(placer, op)->width <= WIDEST_REPEATED;
    default:
        return false;
    }
}

static void gather_facts(Placer *placer) {
    Facts running = {0};
    FOR_EACH_NESTED_OP (op, placer->plan->function->body) {
        Facts *facts = facts_of(placer, op);
        *facts = running;
        if (!is_needed(placer, op))
            continue;
        bool writes = op_writes_memory(op);
        running.writes_before += writes;
        running.accesses_before += writes || op_class(op) == CLASS_MEMORY;
        if (op->region_count)
            continue;
        facts->width = measure(placer, op);
        facts->is_repeated = is_worth_repeating(placer, op);
        if (facts->is_repeated)
            op_plan(placer->plan, op)->placement = PLACED_AT_USES;
    }
    placer->facts[placer->plan->numbering.op_count] = running;
}

// ---- What moves to its one use ----

static bool passes_aggregates(const Op *call) {
    const Type *signature = call_signature(call);
    for (int i = 0; signature && i < signature->parameters.count; i++)
        if (is_aggregate(signature->parameters.items[i]))
            return true;
    return signature && is_aggregate(signature->element);
}

static bool evaluates_once(const Op *user, const Value *value) {
    switch (user->code) {
    case OP_FOR:
        return value != op_operand(user, user->flags & OP_DOWNWARD ? 0 : 1);
    case OP_CALL:
        return !passes_aggregates(user);
    default:
        return user->code != OP_STACK_ARRAY;
    }
}

static bool evaluates_inputs_first(const Placer *placer, const Op *op) {
    const OpPlan *entry = op_plan(placer->plan, op);
    switch (op->code) {
    case OP_YIELD:
        return entry->inputs.count == 1 && !entry->tail;
    case OP_AND:
    case OP_OR:
        return op_result(op)->type->kind != TYPE_BOOL;
    default:
        return op->code != OP_SELECT && op->code != OP_ACCUMULATE && op->code != OP_COPY &&
               !op_is_loop(op);
    }
}

static bool has_effect(const Op *op) { return op_writes_memory(op) || op_is_allocation(op); }

static bool can_move_to(const Placer *placer, const Op *op, const Facts *user) {
    const Facts *start = facts_of(placer, op);
    const Facts *after = &placer->facts[op->last_index + 1], *site = facts_of(placer, user->site);
    if (op->flags & OP_VOLATILE)
        return false;
    if (op->code == OP_CALL || op_storage(op) == STORAGE_HEAP)
        return op->results.count == 1 && user->is_certain &&
               after->accesses_before == site->accesses_before;
    switch (op->code) {
    case OP_IF:
        return start->is_expression && (start->accesses_before == after->accesses_before ||
                                        after->writes_before == site->writes_before);
    case OP_LOAD:
    case OP_LOAD_BITS:
        return after->writes_before == site->writes_before;
    default:
        return op_is_pure(op) && op->results.count == 1;
    }
}

static bool have_same_name(const Value *first, const Value *second) {
    return first->name && !ir_is_constant(second) && second->name &&
           strcmp(first->name, second->name) == 0;
}

static bool is_step(const Op *op) {
    return (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_INDEX) &&
           !is_float(op_result(op)->type) && ir_is_constant(op_operand(op, 1));
}

// Whether the value's name would add nothing, since its use gives it one or ends its life.
static bool can_lose_name(const Value *value, const Op *user) {
    if (user->code == OP_CONVERT && have_same_name(value, op_result(user)))
        return true;
    if (user->code != OP_YIELD) // An offset from a counter is often named after it.
        return is_integer(value->type) && value->op->code == OP_ADD &&
               have_same_name(value, op_operand(value->op, 0));
    const Op *owner = user->parent->owner;
    return is_step(value->op) || (value->op->next == user && !(owner && op_is_loop(owner)));
}

// The facts of the one op that uses the result, if `op` can be written there.
static const Facts *find_host(const Placer *placer, const Op *op) {
    const Value *result = needed_result(placer->plan, op);
    const ValuePlan *entry = result ? value_plan(placer->plan, result) : NULL;
    if (!entry || entry->use_count != 1 || entry->user->parent != op->parent)
        return NULL;
    const Facts *user = facts_of(placer, entry->user);
    if (!user->site || !evaluates_once(entry->user, result))
        return NULL;
    if (facts_of(placer, op)->is_repeated)
        return user;
    bool keeps_name = result->name && !can_lose_name(result, entry->user);
    return !keeps_name && can_move_to(placer, op, user) ? user : NULL;
}

static void place_op(Placer *placer, const Op *op) {
    Facts *facts = facts_of(placer, op);
    const Facts *host = find_host(placer, op);
    facts->is_certain = evaluates_inputs_first(placer, op);
    if (host)
        op_plan(placer->plan, op)->placement = PLACED_AT_USES;
    if (host && !has_effect(op)) {
        facts->site = host->site;
        facts->is_certain &= host->is_certain;
    } else if (!facts->is_repeated) {
        facts->site = op;
    }
}

// ---- What is too long ----

// Makes statements of the widest parts of the op, until it is narrow enough.
static void limit_width(Placer *placer, const Op *op) {
    Facts *facts = facts_of(placer, op);
    facts->width = measure(placer, op);
    while (facts->width > WIDEST_EXPRESSION && op->code != OP_YIELD && !op_is_loop(op) &&
           (op->code != OP_IF || facts->is_expression)) {
        const Op *widest = NULL;
        int most = WIDEST_REPEATED;
        FOR_EACH (Value *, input, op_plan(placer->plan, op)->inputs) {
            const Op *part = inline_op(placer->plan, *input);
            if (part && !facts_of(placer, part)->is_repeated && width_of(placer, *input) > most) {
                widest = part;
                most = width_of(placer, *input);
            }
        }
        if (!widest)
            return;
        op_plan(placer->plan, widest)->placement = PLACED_AS_STATEMENT;
        facts->width = measure(placer, op);
    }
}

static bool is_expression_arm(const Placer *placer, const Region *arm) {
    const OpPlan *yield = op_plan(placer->plan, arm->last);
    if (yield->inputs.count != 1 || yield->outcome || yield->tail ||
        yield->inputs.items[0]->kind == VALUE_UNDEFINED)
        return false;
    // `if (c) x = y;` reads better than `x = c ? y : x;`.
    const Value *yielded = yield->inputs.items[0];
    if (ir_region_of(yielded) != arm &&
        have_same_name(needed_result(placer->plan, arm->owner), yielded))
        return false;
    FOR_EACH_OP (op, arm)
        if (op != arm->last && is_needed(placer, op) &&
            (is_statement(placer->plan, op) || has_effect(op)))
            return false;
    return measure(placer, arm->last) <= WIDEST_EXPRESSION / 2;
}

static void place_region(Placer *placer, const Region *region) {
    FOR_EACH_OP_BACKWARD (op, region) {
        if (!is_needed(placer, op))
            continue;
        for (int i = 0; i < op->region_count; i++)
            place_region(placer, op->regions[i]);
        if (op->code == OP_IF && is_expression_arm(placer, op->regions[0]) &&
            is_expression_arm(placer, op->regions[1])) {
            facts_of(placer, op)->is_expression = true;
            for (int arm = 0; arm < 2; arm++)
                op_plan(placer->plan, op->regions[arm]->last)->placement = PLACED_AT_USES;
        }
        place_op(placer, op);
    }
    FOR_EACH_OP (op, region)
        if (is_needed(placer, op))
            limit_width(placer, op);
}

void plan_placement(FunctionPlan *plan) {
    Context *scratch = scratch_open(plan->context);
    Placer placer = {plan, NEW_ARRAY(scratch, Facts, plan->numbering.op_count + 1)};
    gather_facts(&placer);
    place_region(&placer, plan->function->body);
    scratch_close(scratch);
}
