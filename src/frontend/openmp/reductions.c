// reductions.c: gives the scalar of an OpenMP reduction a part of its own, and then merges that in.
#include "frontend/openmp/openmp.h"

#include <math.h>
#include <string.h>

typedef enum { MERGE_BY_OP, MERGE_TRUTHS, MERGE_BY_WINNER } Merge;

struct ReductionOperator {
    const char *name;
    Opcode code; // For a winner, its comparison with the loser.
    Merge merge;
    bool is_idempotent; // A part can then start from the total, in place of an identity.
};

static const ReductionOperator reducers[] = {
    {"+", OP_ADD, MERGE_BY_OP, false},     {"-", OP_ADD, MERGE_BY_OP, false},
    {"*", OP_MUL, MERGE_BY_OP, false},     {"^", OP_XOR, MERGE_BY_OP, false},
    {"&", OP_AND, MERGE_BY_OP, true},      {"|", OP_OR, MERGE_BY_OP, true},
    {"&&", OP_AND, MERGE_TRUTHS, true},    {"||", OP_OR, MERGE_TRUTHS, true},
    {"max", OP_GT, MERGE_BY_WINNER, true}, {"min", OP_LT, MERGE_BY_WINNER, true},
};

static bool applies_to(const ReductionOperator *reducer, const Type *type) {
    if (type->kind == TYPE_BOOL)
        return reducer->code == OP_AND || reducer->code == OP_OR;
    return is_float(type) || (is_integer(type) && type_size(type) >= 4);
}

const ReductionOperator *find_reducer(ClauseList clauses, const char *variable, const Type *type) {
    const char *name = reduction_of(clauses, variable);
    for (int i = 0; name && i < COUNT_OF(reducers); i++)
        if (strcmp(reducers[i].name, name) == 0 && applies_to(&reducers[i], type))
            return &reducers[i];
    return NULL;
}

bool reducer_adds(const ReductionOperator *reducer) { return reducer->code == OP_ADD; }

Reduction new_reduction(Lowering *lowering, const ReductionOperator *reducer, CXCursor variable,
                        Value *total) {
    Value *start = ir_load(&lowering->b, total);
    if (!reducer->is_idempotent)
        start = ir_constant(&lowering->b, start, reducer->code == OP_MUL);
    return (Reduction){reducer, variable, total, start};
}

Value *identity_of(Lowering *lowering, const Reduction *reduction) {
    const ReductionOperator *reducer = reduction->reducer;
    const Type *type = reduction->start->type;
    bool is_maximum = reducer->code == OP_GT;
    if (reducer->merge != MERGE_BY_WINNER) {
        int all_set = reducer->merge == MERGE_TRUTHS || type->kind == TYPE_BOOL ? 1 : -1;
        return ir_constant(&lowering->b, reduction->start,
                           reducer->code == OP_AND ? all_set : reducer->code == OP_MUL);
    }
    if (is_float(type))
        return ir_real(lowering->module, type, is_maximum ? -HUGE_VALL : HUGE_VALL);
    int64_t lowest = type_size(type) > 4 ? INT64_MIN : INT32_MIN;
    lowest = is_signed(type) ? lowest : 0;
    return ir_integer(lowering->module, type, is_maximum ? lowest : ~lowest);
}

void begin_part(Lowering *lowering, const Reduction *reduction, HiddenVariableList *hidden) {
    Value *part = variable_like(lowering, reduction->total);
    ir_store(&lowering->b, part, reduction->start);
    hide_variable(lowering, hidden, reduction->variable, part);
}

static Value *merged(Builder *b, const ReductionOperator *reducer, Value *total, Value *part) {
    if (reducer->merge == MERGE_BY_OP)
        return ir_binary(b, reducer->code, total, part);
    if (reducer->merge == MERGE_BY_WINNER)
        return ir_select(b, ir_binary(b, reducer->code, part, total), part, total);
    Value *first = ir_convert(b, total, ir_type(b, TYPE_BOOL));
    Value *second = ir_convert(b, part, first->type);
    return ir_convert(b, ir_binary(b, reducer->code, first, second), total->type);
}

void end_part(Lowering *lowering, const Reduction *reduction) {
    Builder *b = &lowering->b;
    Value *part = ir_load(b, cursor_map_find(&lowering->locals, reduction->variable));
    Value *total = ir_load(b, reduction->total);
    ir_store(b, reduction->total, merged(b, reduction->reducer, total, part));
}
