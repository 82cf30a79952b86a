// statement.c: lowers statements to a graph of blocks.
//
// Blocks are started in the order of the source. Code after a jump goes in a block of its own,
// which is dropped unless a label makes it reachable.
#include "frontend/lowering.h"

typedef struct {
    int64_t low, high;
} CaseRange;

// Labels with no statement between them.
typedef struct {
    Block *block;
    ARRAY(CaseRange) ranges;
} CaseGroup;

struct Switch {
    ARRAY(CaseGroup) groups;
    Block *otherwise;
};

static void leave_for(Lowering *lowering, Block *target) {
    jump(lowering, target, new_block(lowering));
}

static void lower_if(Lowering *lowering, CursorList parts) {
    Block *if_true = new_block(lowering), *if_false = new_block(lowering),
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
        store_place(lowering, (Place){.address = lowering->result},
                    lower_operand(lowering, parts.items[0]));
    else if (parts.count)
        lower_effects(lowering, parts.items[0]);
    leave_for(lowering, lowering->exit);
}

// ---- Loops ----

static void lower_breakable(Lowering *lowering, CXCursor body, Block *break_target,
                            Block *continue_target) {
    Block *outer_break = lowering->break_target, *outer_continue = lowering->continue_target;
    lowering->break_target = break_target;
    lowering->continue_target = continue_target;
    lower_statement(lowering, body);
    lowering->break_target = outer_break;
    lowering->continue_target = outer_continue;
}

// The condition and the step may be null.
static void lower_loop(Lowering *lowering, const CXCursor *condition, const CXCursor *step,
                       CXCursor body) {
    Block *head = new_block(lowering), *inside = new_block(lowering), *latch = new_block(lowering),
          *after = new_block(lowering);
    fall_into(lowering, head);
    if (condition)
        branch(lowering, lower_condition(lowering, *condition), inside, after, inside);
    lower_breakable(lowering, body, after, latch);
    fall_into(lowering, latch);
    if (step)
        lower_statement(lowering, *step);
    jump(lowering, head, after);
}

// libclang leaves out the clauses that are missing.
static void lower_for(Lowering *lowering, CXCursor statement, CursorList parts) {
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
    Block *head = new_block(lowering), *latch = new_block(lowering), *after = new_block(lowering);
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

static void branch_away(Lowering *lowering, Value *condition, Block *target) {
    Block *next = new_block(lowering);
    branch(lowering, condition, target, next, next);
}

static void lower_switch(Lowering *lowering, CursorList parts) {
    Value *value = lower_scalar(lowering, parts.items[0]);
    Block *head = lowering->block, *after = new_block(lowering);
    Switch cases = {.otherwise = after}, *outer = lowering->innermost_switch;
    lowering->innermost_switch = &cases;
    start_block(lowering, new_block(lowering));
    lower_breakable(lowering, parts.items[1], after, lowering->continue_target);
    lowering->innermost_switch = outer;
    leave_for(lowering, after);

    resume_block(lowering, head);
    FOR_EACH (CaseGroup, group, cases.groups) {
        Value *matches = NULL;
        FOR_EACH (CaseRange, range, group->ranges) {
            Value *test = is_in_range(&lowering->b, value, *range);
            matches = matches ? ir_binary(&lowering->b, OP_OR, matches, test) : test;
        }
        branch_away(lowering, matches, group->block);
    }
    jump(lowering, cases.otherwise, after);
}

// ---- Labels ----

static Block *label_block(Lowering *lowering, CXCursor label) {
    Block *block = cursor_map_find(&lowering->labels, label);
    if (!block) {
        block = new_block(lowering);
        cursor_map_set(lowering->context, &lowering->labels, label, block);
    }
    return block;
}

CXCursor lower_labels(Lowering *lowering, CXCursor statement) {
    while (statement.kind == CXCursor_LabelStmt) {
        fall_into(lowering, label_block(lowering, statement));
        CursorList parts = cursor_children(lowering->context, statement);
        statement = LAST(parts);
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
    FOR_EACH (CXCursor, use, uses) {
        CXCursor label = label_named_by(lowering, *use);
        if (cursor_position(labels, label) < 0)
            PUSH(lowering->context, labels, label);
    }
    return labels;
}

static Value *label_number(const Lowering *lowering, int position) {
    return ir_integer(lowering->module, pointer_type(lowering, basic_type(lowering, TYPE_VOID)),
                      position + 1);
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
    store_place(lowering, (Place){.address = lowering->target}, lower_operand(lowering, address));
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

static void lower_by_kind(Lowering *lowering, CXCursor statement) {
    CursorList parts = cursor_children(lowering->context, statement);
    switch (statement.kind) {
    case CXCursor_CompoundStmt:
    case CXCursor_NullStmt:
    case CXCursor_UnexposedStmt: // A statement with attributes.
        FOR_EACH (CXCursor, part, parts)
            lower_statement(lowering, *part);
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

void lower_statement(Lowering *lowering, CXCursor statement) {
    Location outer = locate(lowering, statement);
    Construct construct = enter_construct(lowering, statement);
    if (clang_isExpression(statement.kind))
        lower_effects(lowering, statement);
    else
        lower_by_kind(lowering, statement);
    leave_construct(lowering, &construct);
    lowering->b.location = outer;
}
