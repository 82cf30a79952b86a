// control.c: writes branches, loops, and the ways out of them.
#include "analysis/loops/range.h"
#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/printer.h"

typedef struct {
    StatementList block, *outer;
    int names;
} OpenBlock;

static void enter(Printer *p, OpenBlock *scope) {
    *scope = (OpenBlock){.outer = p->block, .names = names_open_scope(&p->unit->names)};
    p->block = &scope->block;
    p->depth++;
}

static StatementList leave(Printer *p, OpenBlock *scope) {
    p->depth--;
    p->block = scope->outer;
    names_close_scope(&p->unit->names, scope->names);
    tidy_block(p->context, &scope->block);
    return scope->block;
}

void print_ops(Printer *p, const Region *region) {
    FOR_EACH_OP (op, region) {
        if (!is_statement(p->plan, op))
            continue;
        print_statement(p, op);
        scratch_clear(p->unit->expressions);
        p->reads.count = 0;
    }
}

static StatementList print_region(Printer *p, const Region *region) {
    OpenBlock scope;
    enter(p, &scope);
    print_ops(p, region);
    return leave(p, &scope);
}

static Condition spell_condition(Printer *p, const Value *test, bool is_negated) {
    int first_read = p->reads.count;
    const Expression *wanted = test_expression(p, test, is_negated);
    const Expression *opposite = test_expression(p, test, !is_negated);
    Condition result = {copy_string(p->context, wanted->text),
                        copy_string(p->context, opposite->text),
                        .is_loose = wanted->precedence < PRECEDENCE_LOGICAL_AND,
                        .is_negated_loose = opposite->precedence < PRECEDENCE_LOGICAL_AND};
    for (int i = first_read; i < p->reads.count; i++)
        if (p->reads.items[i]->depth > result.depth)
            result.depth = p->reads.items[i]->depth;
    return result;
}

// ---- Branches ----

static bool is_idle(const Printer *p, const Region *arm) {
    FOR_EACH_OP (op, arm)
        if (op != arm->last && is_statement(p->plan, op))
            return false;
    return true;
}

// Declares a result that has no variable yet. If an arm only passes a value on, that value becomes
// the initializer.
static void declare_result(Printer *p, const Op *branch, const Value *result) {
    Variable *variable = variable_for(p, result);
    if (!variable || variable->type)
        return;
    for (int arm = 1; arm >= 0; arm--) {
        const Value *source = op_yielded(branch, arm, result->position);
        if (is_idle(p, branch->regions[arm]) && !inline_op(p->plan, source)) {
            assign_variable(p, variable, loose_value(p, source));
            variable->set_for = branch->regions[arm]->last;
            return;
        }
    }
    declare_variable(p, variable, result->type, NULL);
}

// Exits that have nothing between them share a label.
static const char *label_here(Printer *p) {
    if (LAST(*p->block)->kind != STATEMENT_LABEL)
        add_statement(p, STATEMENT_LABEL, format(p->context, "resume_%d", ++p->label_count));
    return LAST(*p->block)->text;
}

static void print_rung(Printer *p, const Op *branch, const Region *rest) {
    bool is_negated = rest == branch->regions[0];
    Statement *exit = add_statement(p, STATEMENT_IF, NULL);
    exit->condition = spell_condition(p, op_operand(branch, 0), is_negated);
    exit->body = print_region(p, branch->regions[is_negated]);
    int first = p->block->count;
    print_ops(p, rest);
    if (ends_in_jump(exit->body))
        return;
    for (int i = first; is_cplusplus(p->unit) && i < p->block->count; i++)
        p->block->items[i]->is_set_apart = true;
    Statement *jump = NEW(p->context, Statement);
    *jump =
        (Statement){.kind = STATEMENT_GOTO, .text = format(p->context, "goto %s", label_here(p))};
    PUSH(p->context, exit->body, jump);
}

static void print_if(Printer *p, const Op *branch) {
    FOR_EACH (Value *, result, branch->results)
        declare_result(p, branch, *result);
    if (op_plan(p->plan, branch)->rest) {
        print_rung(p, branch, op_plan(p->plan, branch)->rest);
        return;
    }
    Statement *statement = add_statement(p, STATEMENT_IF, NULL);
    statement->condition = spell_condition(p, op_operand(branch, 0), false);
    statement->body = print_region(p, branch->regions[0]);
    statement->otherwise = print_region(p, branch->regions[1]);
}

// ---- Loops ----

static const Expression *last_below(Printer *p, const Value *upper) {
    Module *module = p->unit->module;
    if (upper->kind == VALUE_INTEGER)
        return loose_value(
            p, ir_integer(module, upper->type, (int64_t)((uint64_t)upper->integer - 1)));
    const Op *op = inline_op(p->plan, upper);
    if (op && op->code == OP_ADD && ir_is_integer(op_operand(op, 1), 1))
        return loose_value(p, op_operand(op, 0));
    const Expression *bound = loose_value(p, upper);
    return binary_expression(p, upper->type, bound, "-", plain_number(p, 1));
}

static bool has_predecessor(const Value *value) {
    return value_range(value).low > type_range(value->type).low;
}

// A signed counter must not pass below a bound that may be INT_MIN, so it then steps in the body.
static const char *spell_for(Printer *p, const Op *loop) {
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Variable *variable = variable_for(p, loop_counter(loop));
    const Type *type = variable->type = lower->type;
    name_variable(p, variable);
    const Expression *counter = read_variable(p, variable), *start = NULL, *test = NULL;
    const char *step = "";
    if (!(loop->flags & OP_DOWNWARD)) {
        start = loose_value(p, lower);
        test = binary_expression(p, type, counter, "<", loose_value(p, upper));
        step = format(p->context, BREAK "%s++", variable->name);
    } else if (is_signed(type) && !(has_predecessor(lower) && has_predecessor(upper))) {
        start = loose_value(p, upper);
        test = binary_expression(p, type, counter, ">", loose_value(p, lower));
        add_statement(p, STATEMENT_SIMPLE, format(p->context, "%s--", variable->name));
    } else if (is_signed(type)) {
        start = last_below(p, upper);
        test = binary_expression(p, type, counter, ">=", loose_value(p, lower));
        step = format(p->context, BREAK "%s--", variable->name);
    } else {
        start = loose_value(p, upper);
        counter = make_expression(p->unit, PRECEDENCE_POSTFIX, type, "%s--", variable->name);
        test = binary_expression(p, type, counter, ">", loose_value(p, lower));
    }
    return format(p->context, "for (" OPEN "%s = %s;" BREAK "%s;%s" CLOSE ")",
                  spell_declaration(p->unit, type, variable->name), start->text, test->text, step);
}

static void print_loop(Printer *p, const Op *loop) {
    copy_initial_values(p, loop);
    Statement *statement = add_statement(p, STATEMENT_LOOP, "for (;;)");
    OpenBlock scope;
    enter(p, &scope);
    if (loop->code == OP_FOR)
        statement->text = spell_for(p, loop);
    if (loop->flags & OP_THREADED)
        statement->directive = format(p->context, "%s(omp parallel for schedule(%s) if (%s > 1))",
                                      use_helper(p->unit, "ADC_OMP", NULL),
                                      loop->flags & OP_UNEVEN ? "dynamic" : "static",
                                      loose_value(p, op_operand(loop, 1))->text);
    print_ops(p, loop->regions[0]);
    statement->body = leave(p, &scope);
    if (loop->code == OP_LOOP)
        tidy_loop(p->context, statement, p->depth);
}

// ---- Yields ----

// The loop whose outcome the yield settles, or null if it settles the function's.
static const Op *settled_loop(const Op *yield) {
    const Op *owner = op_enclosing(yield);
    while (owner && owner->code == OP_IF)
        owner = op_enclosing(owner);
    return owner;
}

// Does what the yields around this one would have done on the way out.
static void print_break(Printer *p, const Op *yield) {
    while (op_enclosing(yield)->code == OP_IF) {
        yield = op_enclosing(yield)->parent->last;
        copy_yielded_values(p, yield, GOING_OUT);
    }
    add_statement(p, STATEMENT_BREAK, "break");
}

static void print_exit_test(Printer *p, const Op *yield, const Value *again) {
    int first_read = p->reads.count;
    Condition done = spell_condition(p, again, true);
    if (yield_changes_reads(p, yield, first_read)) {
        const Expression *test = test_expression(p, again, false);
        const char *name = save_in_variable(p, "again", again->type, test)->text;
        done = (Condition){format(p->context, "!%s", name), name, .depth = p->depth};
    }
    copy_yielded_values(p, yield, GOING_EITHER_WAY);
    Statement *statement = add_statement(p, STATEMENT_IF, NULL);
    statement->condition = done;
    OpenBlock scope;
    enter(p, &scope);
    print_break(p, yield);
    statement->body = leave(p, &scope);
}

static void print_return(Printer *p, const Op *yield, const Value *result) {
    for (int i = 0; i < p->result_pointers.count; i++) {
        const Value *value = op_operand(yield, i + 1);
        assign_lvalue(p,
                      make_expression(p->unit, PRECEDENCE_PREFIX, value->type, "*%s",
                                      p->result_pointers.items[i]),
                      loose_value(p, value));
    }
    const Type *type = p->signature->element;
    const Expression *returned = result ? assigned_value(p, result, type) : NULL;
    if (is_aggregate(type))
        returned = read_variable(p, variable_for(p, yield->parent->arguments.items[0]));
    if (returned)
        add_statement(p, STATEMENT_RETURN, format(p->context, "return %s", returned->text));
}

static void print_yield(Printer *p, const Op *yield) {
    const OpPlan *entry = op_plan(p->plan, yield);
    const Value *outcome = entry->outcome;
    if (outcome && !settled_loop(yield)) {
        print_return(p, yield, outcome);
    } else if (!op_enclosing(yield)) {
        if (!entry->tail)
            print_return(p, yield, yield->operands.count ? op_operand(yield, 0) : NULL);
    } else if (outcome && !ir_is_constant(outcome)) {
        print_exit_test(p, yield, outcome);
    } else {
        bool is_leaving = outcome && !ir_is_integer(outcome, true);
        copy_yielded_values(p, yield, is_leaving ? GOING_OUT : GOING_ROUND);
        if (is_leaving)
            print_break(p, yield);
    }
}

void print_control(Printer *p, const Op *op) {
    if (op->code == OP_IF)
        print_if(p, op);
    else if (op->code == OP_YIELD)
        print_yield(p, op);
    else
        print_loop(p, op);
}
