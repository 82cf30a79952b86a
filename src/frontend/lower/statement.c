// statement.c: lowers statements to a graph of blocks.
//
// Blocks are started in the order of the source. Code after a jump goes in a block of its own,
// which is dropped unless a label makes it reachable.
#include "frontend/lower/lowering.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_CASES_IN_TURN = 32 };

typedef struct {
    int64_t low, high;
} CaseRange;

// Labels with no statement between them.
typedef struct {
    BasicBlock *block;
    ARRAY(CaseRange) ranges;
} CaseGroup;

struct Switch {
    ARRAY(CaseGroup) groups;
    BasicBlock *otherwise;
};

static void leave_for(Lowering *lowering, BasicBlock *target) {
    jump(lowering, target, new_block(lowering));
}

static void lower_if(Lowering *lowering, CursorList parts) {
    BasicBlock *if_true = new_block(lowering), *if_false = new_block(lowering),
               *after = new_block(lowering);
    branch(lowering, lower_condition(lowering, parts.items[0]), if_true, if_false, if_true);
    lower_statement(lowering, parts.items[1]);
    jump(lowering, after, if_false);
    if (parts.count > 2)
        lower_statement(lowering, parts.items[2]);
    fall_into(lowering, after);
}

static void lower_return(Lowering *lowering, CursorList parts) {
    if (parts.count && lowering->result)
        store_operand(lowering, lowering->result, lower_operand(lowering, parts.items[0]));
    else if (parts.count)
        lower_effects(lowering, parts.items[0]);
    leave_for(lowering, lowering->exit);
}

// ---- Loops ----

void lower_breakable(Lowering *lowering, CXCursor body, BasicBlock *break_target,
                     BasicBlock *continue_target) {
    BasicBlock *outer_break = lowering->break_target, *outer_continue = lowering->continue_target;
    lowering->break_target = break_target;
    lowering->continue_target = continue_target;
    lower_statement(lowering, body);
    lowering->break_target = outer_break;
    lowering->continue_target = outer_continue;
}

// Whether a step of one goes towards the bound in the condition, as in `i < n; i++`.
static bool nears_bound(Context *context, CXCursor condition, CXCursor step) {
    if (condition.kind != CXCursor_BinaryOperator || step.kind != CXCursor_UnaryOperator)
        return false;
    CXCursor tested = clang_getCursorReferenced(cursor_operands(context, condition).items[0]);
    CXCursor stepped = clang_getCursorReferenced(cursor_operands(context, step).items[0]);
    if (tested.kind != CXCursor_VarDecl || !clang_equalCursors(tested, stepped))
        return false;
    enum CXBinaryOperatorKind test = clang_getCursorBinaryOperatorKind(condition);
    enum CXUnaryOperatorKind change = clang_getCursorUnaryOperatorKind(step);
    if (change == CXUnaryOperator_PreInc || change == CXUnaryOperator_PostInc)
        return test == CXBinaryOperator_LT || test == CXBinaryOperator_LE;
    return test == CXBinaryOperator_GT || test == CXBinaryOperator_GE;
}

// A counter that cannot wrap stays signed, so that its loop is still a counted one.
static void lower_step(Lowering *lowering, const CXCursor *condition, CXCursor step,
                       bool is_shared) {
    bool wraps = lowering->wraps;
    if (wraps && (is_shared || (condition && nears_bound(lowering->context, *condition, step))))
        lowering->wraps = false;
    lower_statement(lowering, step);
    lowering->wraps = wraps;
}

// The condition and the step may be null.
static void lower_loop(Lowering *lowering, const CXCursor *condition, const CXCursor *step,
                       CXCursor body) {
    BasicBlock *head = new_block(lowering), *inside = new_block(lowering),
               *latch = new_block(lowering), *after = new_block(lowering);
    SharedLoop *sharing = start_sharing(lowering, head);
    fall_into(lowering, head);
    if (condition)
        branch(lowering, lower_condition(lowering, *condition), inside, after, inside);
    if (sharing)
        begin_iteration(lowering, sharing);
    lower_breakable(lowering, body, after, latch);
    fall_into(lowering, latch);
    if (sharing)
        end_iteration(lowering, sharing);
    if (step)
        lower_step(lowering, condition, *step, sharing != NULL);
    jump(lowering, head, after);
}

// libclang leaves out the clauses that are missing.
static void lower_for(Lowering *lowering, CXCursor statement, CursorList parts) {
    assert(parts.items);
    bool present[3] = {parts.count > 1, parts.count > 1, parts.count > 1};
    if (parts.count == 2 || parts.count == 3)
        find_for_clauses(lowering, statement, present);
    const CXCursor *clauses[3], *next = parts.items;
    for (int i = 0; i < 3; i++)
        clauses[i] = present[i] ? next++ : NULL;
    if (clauses[0])
        lower_statement(lowering, *clauses[0]);
    lower_loop(lowering, clauses[1], clauses[2], LAST(parts));
}

static void lower_do(Lowering *lowering, CursorList parts) {
    BasicBlock *head = new_block(lowering), *latch = new_block(lowering),
               *after = new_block(lowering);
    fall_into(lowering, head);
    lower_breakable(lowering, parts.items[0], after, latch);
    fall_into(lowering, latch);
    branch(lowering, lower_condition(lowering, parts.items[1]), head, after, after);
}

// ---- Switches ----

static int64_t case_value(Lowering *lowering, CXCursor expression) {
    int64_t value = 0;
    if (type_size(value_type(lowering, expression)) > (int64_t)sizeof value ||
        !cursor_integer(expression, &value))
        refuse(lowering, NULL, "a case label wider than 64 bits is not supported");
    return value;
}

static void lower_cases(Lowering *lowering, CXCursor statement) {
    CaseGroup group = {.block = new_block(lowering)};
    fall_into(lowering, group.block);
    while (statement.kind == CXCursor_CaseStmt || statement.kind == CXCursor_DefaultStmt) {
        CursorList parts = cursor_children(lowering->context, statement);
        if (statement.kind == CXCursor_DefaultStmt) {
            lowering->innermost_switch->otherwise = group.block;
        } else {
            int64_t low = case_value(lowering, parts.items[0]);
            int64_t high = case_value(lowering, parts.items[parts.count - 2]);
            PUSH(lowering->context, group.ranges, ((CaseRange){low, high}));
        }
        statement = LAST(parts);
    }
    if (lowering->innermost_switch->otherwise != group.block)
        PUSH(lowering->context, lowering->innermost_switch->groups, group);
    lower_statement(lowering, statement);
}

static Value *is_in_range(Builder *b, Value *value, CaseRange range) {
    Value *low = ir_integer(b->module, value->type, range.low);
    if (range.low == range.high)
        return ir_binary(b, OP_EQ, value, low);
    Value *is_above = ir_binary(b, OP_GE, value, low);
    Value *is_below = ir_binary(b, OP_LE, value, ir_integer(b->module, value->type, range.high));
    return ir_binary(b, OP_AND, is_above, is_below);
}

static void test_in_turn(Lowering *lowering, Value *value, const CaseGroup *groups, int count) {
    for (int i = 0; i < count; i++) {
        Value *matches = NULL;
        FOR_EACH (const CaseRange, range, groups[i].ranges) {
            Value *test = is_in_range(&lowering->b, value, *range);
            matches = matches ? ir_binary(&lowering->b, OP_OR, matches, test) : test;
        }
        branch_away(lowering, matches, groups[i].block);
    }
}

static CaseRange span_of(const CaseGroup *group) {
    CaseRange span = {INT64_MAX, INT64_MIN};
    FOR_EACH (const CaseRange, range, group->ranges) {
        span.low = range->low < span.low ? range->low : span.low;
        span.high = range->high > span.high ? range->high : span.high;
    }
    return span;
}

static int compare_groups(const void *first, const void *second) {
    int64_t x = span_of(first).low, y = span_of(second).low;
    return (x > y) - (x < y);
}

// Fails if a label is too large to be compared as an int64_t.
static bool sort_cases(const Lowering *lowering, Switch *cases, const Value *value) {
    FOR_EACH (CaseGroup, group, cases->groups) {
        FOR_EACH (CaseRange, range, group->ranges) {
            range->low = ir_integer(lowering->module, value->type, range->low)->integer;
            range->high = ir_integer(lowering->module, value->type, range->high)->integer;
            if (!is_signed(value->type) && (range->low < 0 || range->high < 0))
                return false;
        }
    }
    qsort(cases->groups.items, (size_t)cases->groups.count, sizeof(CaseGroup), compare_groups);
    return true;
}

// The count nearest to half such that the labels of so many groups lie below all the rest, or 0.
static int find_split(const CaseGroup *groups, int count) {
    int best = 0;
    int64_t highest = INT64_MIN;
    for (int i = 1; i < count; i++) {
        int64_t high = span_of(&groups[i - 1]).high;
        highest = high > highest ? high : highest;
        if (highest < span_of(&groups[i]).low && abs(2 * i - count) < abs(2 * best - count))
            best = i;
    }
    return best;
}

// Keeps the branches of a long switch shallow. Like `test_in_turn`, it ends where none has matched.
static void test_by_halves(Lowering *lowering, Value *value, const CaseGroup *groups, int count,
                           BasicBlock *otherwise) {
    int split = count > MOST_CASES_IN_TURN ? find_split(groups, count) : 0;
    if (!split) {
        test_in_turn(lowering, value, groups, count);
        return;
    }
    BasicBlock *below = new_block(lowering), *above = new_block(lowering);
    Value *middle = ir_integer(lowering->module, value->type, span_of(&groups[split]).low);
    branch(lowering, ir_binary(&lowering->b, OP_LT, value, middle), below, above, below);
    test_by_halves(lowering, value, groups, split, otherwise);
    jump(lowering, otherwise, above);
    test_by_halves(lowering, value, groups + split, count - split, otherwise);
}

static void lower_switch(Lowering *lowering, CursorList parts) {
    Value *value = lower_scalar(lowering, parts.items[0]);
    BasicBlock *head = lowering->block, *after = new_block(lowering);
    Switch cases = {.otherwise = after}, *outer = lowering->innermost_switch;
    lowering->innermost_switch = &cases;
    start_block(lowering, new_block(lowering));
    lower_breakable(lowering, parts.items[1], after, lowering->continue_target);
    lowering->innermost_switch = outer;
    leave_for(lowering, after);

    resume_block(lowering, head);
    if (cases.groups.count > MOST_CASES_IN_TURN && sort_cases(lowering, &cases, value))
        test_by_halves(lowering, value, cases.groups.items, cases.groups.count, cases.otherwise);
    else
        test_in_turn(lowering, value, cases.groups.items, cases.groups.count);
    jump(lowering, cases.otherwise, after);
}

// ---- Labels ----

static BasicBlock *label_block(Lowering *lowering, CXCursor label) {
    BasicBlock *block = cursor_map_find(&lowering->labels, label);
    if (!block) {
        block = new_block(lowering);
        cursor_map_set(lowering->context, &lowering->labels, label, block);
    }
    return block;
}

CXCursor lower_labels(Lowering *lowering, CXCursor statement) {
    while (statement.kind == CXCursor_LabelStmt) {
        fall_into(lowering, label_block(lowering, statement));
        statement = cursor_last_child(lowering->context, statement);
    }
    return statement;
}

static CXCursor label_named_by(Lowering *lowering, CXCursor user) {
    return clang_getCursorReferenced(cursor_children(lowering->context, user).items[0]);
}

static CursorList labels_with_addresses(Lowering *lowering) {
    CursorList uses =
        cursor_descendants(lowering->context, lowering->declaration, CXCursor_AddrLabelExpr);
    CursorList labels = {0};
    FOR_EACH (CXCursor, use, uses)
        cursor_list_add(lowering->context, &labels, label_named_by(lowering, *use));
    return labels;
}

static Value *label_number(const Lowering *lowering, int position) {
    return ir_integer(lowering->module, basic_pointer(lowering, TYPE_VOID), position + 1);
}

Value *label_address(Lowering *lowering, CXCursor expression) {
    CXCursor label = label_named_by(lowering, expression);
    return label_number(lowering, cursor_position(labels_with_addresses(lowering), label));
}

static void lower_computed_goto(Lowering *lowering, CXCursor address) {
    if (!lowering->computed_goto) {
        lowering->computed_goto = new_block(lowering);
        lowering->target = new_variable(lowering, label_number(lowering, 0)->type, "label");
    }
    store_operand(lowering, lowering->target, lower_operand(lowering, address));
    leave_for(lowering, lowering->computed_goto);
}

void finish_computed_gotos(Lowering *lowering) {
    if (!lowering->computed_goto)
        return;
    start_block(lowering, lowering->computed_goto);
    CursorList labels = labels_with_addresses(lowering);
    for (int i = 0; i < labels.count - 1; i++) {
        Value *target = ir_load(&lowering->b, lowering->target);
        branch_away(lowering, ir_binary(&lowering->b, OP_EQ, target, label_number(lowering, i)),
                    label_block(lowering, labels.items[i]));
    }
    leave_for(lowering, labels.count ? label_block(lowering, LAST(labels)) : lowering->exit);
}

// ---- Any statement ----

typedef struct {
    Lowering *lowering;
    CXCursor statement;
} StatementInHand;

static void lower_in_hand(void *state) {
    const StatementInHand *in_hand = state;
    lower_statement(in_hand->lowering, in_hand->statement);
}

// After a refusal, the later statements are still lowered, only to find the other reasons. That is
// not done within an expression or with OpenMP, whose parts would be left half built.
static void lower_sequence(Lowering *lowering, CursorList statements) {
    BasicBlock *break_target = lowering->break_target, *continue_target = lowering->continue_target;
    Switch *innermost_switch = lowering->innermost_switch;
    int depth = lowering->depth;
    FOR_EACH (const CXCursor, statement, statements) {
        if (lowering_try(lowering, lower_in_hand, &(StatementInHand){lowering, *statement}))
            continue;
        if (depth || lowering->team || lowering->script || lowering->sharing ||
            lowering->next_sharing || lowering->clauses.count)
            stop_if_refused(lowering);
        lowering->break_target = break_target;
        lowering->continue_target = continue_target;
        lowering->innermost_switch = innermost_switch;
        lowering->depth = depth;
        fall_into(lowering, new_block(lowering));
    }
}

static void lower_by_kind(Lowering *lowering, CXCursor statement) {
    CursorList parts = cursor_children(lowering->context, statement);
    switch (statement.kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_NullStmt:
    case CXCursor_UnexposedStmt: // A statement with attributes.
        lower_sequence(lowering, parts);
        break;
    case CXCursor_DeclStmt:
        FOR_EACH (CXCursor, part, parts)
            lower_declaration(lowering, *part);
        break;
    case CXCursor_IfStmt:
        lower_if(lowering, parts);
        break;
    case CXCursor_ForStmt:
        lower_for(lowering, statement, parts);
        break;
    case CXCursor_WhileStmt:
        lower_loop(lowering, &parts.items[0], NULL, parts.items[1]);
        break;
    case CXCursor_DoStmt:
        lower_do(lowering, parts);
        break;
    case CXCursor_SwitchStmt:
        lower_switch(lowering, parts);
        break;
    case CXCursor_CaseStmt:
    case CXCursor_DefaultStmt:
        lower_cases(lowering, statement);
        break;
    case CXCursor_LabelStmt:
        lower_statement(lowering, lower_labels(lowering, statement));
        break;
    case CXCursor_GotoStmt:
        leave_for(lowering, label_block(lowering, label_named_by(lowering, statement)));
        break;
    case CXCursor_IndirectGotoStmt:
        lower_computed_goto(lowering, parts.items[0]);
        break;
    case CXCursor_BreakStmt:
        leave_for(lowering, lowering->break_target);
        break;
    case CXCursor_ContinueStmt:
        leave_for(lowering, lowering->continue_target);
        break;
    case CXCursor_ReturnStmt:
        lower_return(lowering, parts);
        break;
    case CXCursor_GCCAsmStmt:
    case CXCursor_MSAsmStmt:
        refuse(lowering, "write it in C", "inline assembly is not supported");
    default:
        refuse(lowering, NULL, "this kind of statement is not supported");
    }
}

void lower_bare_statement(Lowering *lowering, CXCursor statement) {
    if (!clang_isExpression(statement.kind))
        lower_by_kind(lowering, statement);
    else if (!lower_shared_sum(lowering, statement))
        lower_effects(lowering, statement);
}

void lower_statement(Lowering *lowering, CXCursor statement) {
    Location outer = locate(lowering, statement);
    if (lowering->turns)
        lower_for_team(lowering, statement);
    else
        lower_with_pragmas(lowering, statement);
    lowering->b.location = outer;
}
