// gather.c: joins the working copies of a function that have the same code and the same facts.
//
// That undoes the spreading of calls where it has told nothing apart, so that later steps do their
// work once for each pattern. Allocators and generic functions stay apart. Copies with the same
// code do the same, so the facts only decide how precise the next analysis is.
#include "ir/structure.h"
#include "transform/derive/subject/workspace.h"

#include <stdlib.h>
#include <string.h>

// A pointer's activity is that of its objects.
static uint64_t activity_bits(const Activity *activity, const Value *value) {
    const ActivityGraph *graph = activity->graph;
    if (!is_pointer(value->type))
        return (uint64_t)is_varied(graph, value) << 1 | is_useful(graph, value);
    const BitSet *objects = pointees(activity->points_to, value);
    return (uint64_t)has_shadow(activity, value) << 2 |
           (uint64_t)has_varied_floats(graph, objects) << 1 | has_useful_floats(graph, objects);
}

// Whether the op hands pointers on to memory or to the caller. If copies that do so for different
// objects were one, each caller would seem to get the other's pointers.
static bool hands_on_pointers(const Activity *activity, const Op *op) {
    if (op->code == OP_COPY || op->code == OP_REALLOC)
        return may_hold_pointers(activity->views, source_of(op));
    if (op->code == OP_STORE)
        return is_pointer(op_operand(op, 1)->type);
    return op->code == OP_YIELD && !op_enclosing(op);
}

static void append_facts(const Activity *activity, MemoKey *key, const Function *function) {
    Context *context = activity->program->context;
    const BitSet *visible = objects_visible_to_callers(activity->effects, function);
    PUSH(context, *key, (uintptr_t)function->source);
    FOR_EACH_NESTED_OP (op, function->body) {
        bool lists_objects = hands_on_pointers(activity, op);
        FOR_EACH (Use *const, use, op->operands) {
            if (lists_objects)
                FOR_EACH_BIT (object, pointees(activity->points_to, (*use)->value))
                    if (bitset_has(visible, object))
                        PUSH(context, *key, (uint64_t)object);
            PUSH(context, *key, UINT64_MAX - activity_bits(activity, (*use)->value));
        }
        if (is_block_op(op))
            PUSH(context, *key, (uintptr_t)layout_of(activity->views, op).element);
    }
}

static int compare_names(const void *first, const void *second) {
    const Function *x = *(Function *const *)first, *y = *(Function *const *)second;
    int order = strcmp(x->name, y->name);
    return order ? order : function_index(x) - function_index(y);
}

typedef struct {
    const Activity *activity;
    const PointerSet *generic;
    PointerSet *repeated; // The functions of which the program has several copies.
    PointerMap *replacements;
    Memo *memo;
} Gatherer;

static bool may_be_joined(const Gatherer *gatherer, FunctionList group) {
    FOR_EACH (Function *const, function, group)
        if (!pointer_set_has(gatherer->repeated, (*function)->source) ||
            pointer_set_has(gatherer->generic, *function) ||
            leaves_shadowed_blocks(gatherer->activity, *function))
            return false;
    return true;
}

static void join_group(Gatherer *gatherer, FunctionList group) {
    static const MemoTable patterns = {sizeof(FunctionList)};
    Context *context = gatherer->activity->program->context;
    qsort((void *)group.items, (size_t)group.count, sizeof *group.items, compare_names);
    MemoKey key = {0};
    append_structure(context, &key, group, NULL);
    FOR_EACH (Function *const, function, group)
        append_facts(gatherer->activity, &key, *function);
    FunctionList *first = memo_record(gatherer->memo, &patterns, key);
    for (int i = 0; i < first->count; i++)
        pointer_map_set(context, &gatherer->replacements, group.items[i], first->items[i]);
    if (!first->count)
        *first = group;
}

static void call_replacements(const Gatherer *gatherer, const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body) {
        Function *replacement = pointer_map_find(gatherer->replacements, defined_callee(op));
        if (replacement)
            op_set_callee(gatherer->activity->program->module, op, replacement);
    }
}

// Callees come first, so copies whose callees have been joined look alike in turn.
bool gather_copies(const Activity *activity, const PointerSet *generic) {
    Context *context = activity->program->context;
    Gatherer gatherer = {activity, generic, .memo = memo_new(context)};
    PointerSet *sources = NULL;
    FOR_EACH (Function *const, function, activity->program->functions)
        if (!pointer_set_add(context, &sources, (*function)->source))
            pointer_set_add(context, &gatherer.repeated, (*function)->source);
    if (!gatherer.repeated)
        return false;
    CallGroups groups = call_groups(activity->program);
    FOR_EACH (const FunctionList, group, groups) {
        FOR_EACH (Function *const, function, *group)
            call_replacements(&gatherer, *function);
        if (group != &LAST(groups) && may_be_joined(&gatherer, *group))
            join_group(&gatherer, *group);
    }
    return gatherer.replacements != NULL;
}
