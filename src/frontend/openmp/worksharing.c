// worksharing.c: lowers the loops that OpenMP shares among threads, so that they can be shared
// again.
//
// What an iteration declares is placed within the loop, and sums into shared memory are
// ACCUMULATEs.
#include "frontend/openmp/openmp.h"

// ---- Copies of variables ----

Value *variable_like(Lowering *lowering, const Value *original) {
    const char *name = original->kind == VALUE_GLOBAL ? original->global->name : original->name;
    Value *length = variable_length(original);
    if (!length)
        return new_variable(lowering, original->type->element, name);
    Value *copy = ir_typed(&lowering->b, OP_STACK_ARRAY, original->type, 1, &length);
    copy->name = name;
    return copy;
}

void copy_variable(Builder *b, Value *copy, Value *original) {
    const Type *type = original->type->element;
    if (variable_length(original)) {
        Value *length = ir_convert(b, variable_length(original), ir_type(b, TYPE_SIZE));
        Value *bytes = ir_mul(b, length, ir_size(b->module, type_size(type)));
        ir_op(b, OP_COPY, 3, (Value *[]){copy, original, bytes});
    } else if (is_aggregate(type)) {
        ir_copy(b, copy, original);
    } else {
        ir_store(b, copy, ir_load(b, original));
    }
}

void hide_variable(Lowering *lowering, HiddenVariableList *hidden, CXCursor variable, Value *copy) {
    Value *address = cursor_map_find(&lowering->locals, variable);
    PUSH(lowering->context, *hidden, ((HiddenVariable){variable, address}));
    cursor_map_set(lowering->context, &lowering->locals, variable, copy);
}

void reveal_variables(Lowering *lowering, HiddenVariableList hidden) {
    FOR_EACH (const HiddenVariable, variable, hidden)
        cursor_map_set(lowering->context, &lowering->locals, variable->declaration,
                       variable->address);
}

// ---- Loops ----

static bool is_uneven(ClauseList clauses) {
    const Clause *schedule = find_clause(clauses, "schedule");
    return schedule &&
           (!clause_lists(clauses, "schedule", "static") || schedule->arguments.count > 1);
}

SharedLoop *new_sharing(Lowering *lowering, CXCursor loop, ClauseList clauses) {
    SharedLoop *sharing = NEW(lowering->context, SharedLoop);
    *sharing = (SharedLoop){.loop = loop, .clauses = clauses};
    sharing->flags = OP_WORKSHARED | (is_uneven(clauses) ? OP_UNEVEN : 0);
    if (lowering->team && has_clause(lowering->script->clauses, "if"))
        sharing->flags |= OP_IF_LONG;
    if (shares_loop(clauses) && find_independence(lowering, sharing))
        sharing->flags |= OP_INDEPENDENT;
    else
        sharing->fresh.count = 0;
    PUSH(lowering->context, lowering->sharings, sharing);
    return sharing;
}

static Value *begin_workspace(Lowering *lowering, Value *variable, Value *bytes) {
    Builder *b = &lowering->b;
    const Type *type = basic_pointer(lowering, TYPE_VOID);
    Value *block = ir_typed(b, OP_MALLOC, type, 1, &bytes);
    ir_store(b, variable, ir_convert(b, block, variable->type->element));
    ir_fail_if_out_of_memory(b, ir_binary(b, OP_EQ, block, ir_zero(lowering->module, type)));
    return block;
}

// Each iteration works out its part alone, so that the loop carries no more than one operation.
static void find_reductions(Lowering *lowering, SharedLoop *sharing) {
    CursorList variables = mentioned_variables(lowering->context, lowering->script->mentions);
    FOR_EACH (const CXCursor, variable, variables) {
        Value *total = cursor_map_find(&lowering->locals, *variable);
        if (!total || is_array_kind(cursor_type(*variable)))
            continue;
        const char *name = cursor_name(lowering->context, *variable);
        const ReductionOperator *reducer =
            find_reducer(sharing->clauses, name, total->type->element);
        if (reducer && !reducer_adds(reducer) &&
            only_combines(lowering, *variable, sharing->loop, sharing->clauses))
            PUSH(lowering->context, sharing->reductions,
                 new_reduction(lowering, reducer, *variable, total));
    }
}

SharedLoop *start_sharing(Lowering *lowering, BasicBlock *head) {
    SharedLoop *sharing = lowering->next_sharing;
    lowering->next_sharing = NULL;
    if (!sharing)
        return NULL;
    sharing->head = head;
    head->loop_flags = sharing->flags;
    if (lowering->team && !leaves_record(lowering, sharing))
        find_reductions(lowering, sharing);
    return sharing;
}

void begin_iteration(Lowering *lowering, SharedLoop *sharing) {
    sharing->outer = lowering->sharing;
    lowering->sharing = sharing;
    FOR_EACH (const CXCursor, variable, sharing->fresh) {
        const Value *original = cursor_map_find(&lowering->locals, *variable);
        Value *copy = variable_like(lowering, original);
        if (is_pointer(original->type->element) && workspace_size(original))
            PUSH(lowering->context, sharing->workspaces,
                 begin_workspace(lowering, copy, workspace_size(original)));
        hide_variable(lowering, &sharing->hidden, *variable, copy);
    }
    FOR_EACH (const Reduction, reduction, sharing->reductions)
        begin_part(lowering, reduction, &sharing->hidden);
}

void end_iteration(Lowering *lowering, SharedLoop *sharing) {
    FOR_EACH (Value *const, block, sharing->workspaces)
        ir_op(&lowering->b, OP_FREE, 1, block);
    FOR_EACH (const Reduction, reduction, sharing->reductions)
        end_part(lowering, reduction);
    reveal_variables(lowering, sharing->hidden);
    lowering->sharing = sharing->outer;
}

// ---- Variables ----

void note_variable(Lowering *lowering, Value *variable) {
    if (lowering->sharing)
        PUSH(lowering->context, lowering->sharing->variables, variable);
}

static void drop_independence(const Op *op) {
    for (Op *outer = op_enclosing(op); outer; outer = op_enclosing(outer))
        outer->flags &= ~(unsigned)OP_INDEPENDENT;
}

static void confine_variable(Value *variable) {
    Region *home = NULL;
    FOR_EACH_USE (use, variable)
        if (use->user->code == OP_FORGET)
            home = shared_iteration_of(use->user);
    FOR_EACH_USE (use, variable)
        if (home && !op_ancestor_in(use->user, home))
            home = NULL;
    if (home)
        op_move(variable->op, home, home->first);
    else
        FOR_EACH_USE (use, variable)
            drop_independence(use->user);
}

void confine_variables(Lowering *lowering) {
    FOR_EACH (SharedLoop *const, sharing, lowering->sharings)
        FOR_EACH (Value *const, variable, (*sharing)->variables)
            confine_variable(*variable);
}

// ---- Sums ----

static bool adds_to_shared_memory(Lowering *lowering, CXCursor statement) {
    if (lowering->is_exclusive)
        return lowering->sharing || !lowering->team;
    MentionList mentions =
        lowering->sharing ? find_mentions(lowering->context, statement) : (MentionList){0};
    if (!mentions.count || mentions.items[0].kind != MENTION_SUMMED_INTO)
        return false;
    for (const SharedLoop *sharing = lowering->sharing; sharing; sharing = sharing->outer)
        if (cursor_map_find(&sharing->summed, mentions.items[0].variable))
            return true;
    return false;
}

bool lower_shared_sum(Lowering *lowering, CXCursor statement) {
    FloatSum sum;
    if (!adds_to_shared_memory(lowering, statement) ||
        !find_float_sum(lowering->context, statement, &sum))
        return false;
    Value *term = lower_scalar(lowering, sum.term);
    Value *address = lower_lvalue(lowering, sum.place).address;
    term = convert_scalar(lowering, term, address->type->element);
    if (sum.is_subtracted)
        term = ir_neg(&lowering->b, term);
    ir_accumulate(&lowering->b, address, term);
    return true;
}
