// spread.c: gives calls their own working copy of a callee, where their contexts may differ.
//
// The analyses merge the calls to a function, so one active call would make the others look active,
// and one allocator's blocks or one container's items would look like another's. So calls are
// spread over copies, and the program is analysed again. gather.c then joins the copies that turn
// out to have the same facts, which leaves one for each pattern:
//
//   g(x); g(y); g(c)    =>    g1(x); g2(y); g3(c)    =>    g1(x); g1(y); g3(c)
//
// All copies of a function do the same, so any choice among them is right. A small program gets a
// copy for every path of calls. A larger one gets them by what the merged analysis says of each
// call, breadth first and within a budget. What lies beyond that stays merged, and only loses
// precision. The functions of a recursion are copied together.
#include "transform/derive/subject/workspace.h"

// In ops.
enum {
    MOST_FOR_ALL_PATHS = 4000, // What a copy for every path may add.
    BUDGET = 20000,            // For each Purpose, on top of the program's own size.
};

// Why a function's calls may be worth telling apart. Each reason has its own budget, so that no
// number of other calls can crowd out the copies without which a container is refused.
typedef enum {
    PURPOSE_NONE,      // No derivative comes near it.
    PURPOSE_ACTIVITY,  // Some of its calls may be less active than others.
    PURPOSE_ALLOCATOR, // It leaves its caller blocks that have shadows.
    PURPOSE_GENERIC,   // It, or a callee, moves untyped blocks through raw pointers.
    PURPOSE_COUNT,
} Purpose;

// A call group of the merged program.
typedef struct {
    FunctionList functions;
    Purpose purpose;
    int size;
    double paths;  // From the entry. The count may be infinite.
    bool is_taken; // Its own functions serve as one of its copies.
} CallGroup;

typedef struct {
    CallGroup *group;
    int position;
} CallGroupMember;

// A copy serves one context. It passes that on to its callees, but a call that differs from another
// in its context starts a new one. All calls that are handed no derivatives have the same.
enum { CONSTANT_CONTEXT, ENTRY_CONTEXT };

typedef struct {
    const CallGroup *group;
    FunctionList functions; // In step with the group's.
    int context;
} GroupCopy;

typedef struct {
    Module *module;
    Context *context;
    const Activity *activity; // Of the merged program. Clones keep the indices of its values.
    ARRAY(CallGroup *) groups;
    PointerMap *members; // From a function of a group or of a copy.
    ARRAY(GroupCopy *) copies;
    Memo *memo;
    int budgets[PURPOSE_COUNT];
    int context_count;
    bool takes_all_paths, has_cloned;
} Spreader;

static CallGroupMember *member_called_by(const Spreader *spreader, const Op *op) {
    return defined_callee(op) ? pointer_map_find(spreader->members, op_callee(op)) : NULL;
}

// ---- Which functions matter ----

static bool is_raw_pointer_into(const Activity *activity, const Value *value,
                                const BitSet *objects) {
    return is_pointer(value->type) && is_raw_type(value->type->element) &&
           may_point_into(activity->points_to, value, objects);
}

static Purpose purpose_of_op(const Spreader *spreader, const Op *op) {
    const Activity *activity = spreader->activity;
    const CallGroupMember *callee = member_called_by(spreader, op);
    if (callee && callee->group->purpose == PURPOSE_GENERIC)
        return PURPOSE_GENERIC;
    bool matters = callee && callee->group->purpose != PURPOSE_NONE;
    FOR_EACH (Use *const, use, op->operands) {
        if (is_raw_pointer_into(activity, (*use)->value, &activity->untyped))
            return PURPOSE_GENERIC;
        matters |= is_active(activity, (*use)->value) || has_shadow(activity, (*use)->value);
    }
    return matters ? PURPOSE_ACTIVITY : PURPOSE_NONE;
}

static void raise_purpose(CallGroup *group, Purpose purpose) {
    group->purpose = purpose > group->purpose ? purpose : group->purpose;
}

static void add_group(Spreader *spreader, FunctionList functions) {
    CallGroup *group = NEW(spreader->context, CallGroup);
    group->functions = functions;
    PUSH(spreader->context, spreader->groups, group);
    for (int i = 0; i < functions.count; i++) {
        CallGroupMember *member = NEW(spreader->context, CallGroupMember);
        *member = (CallGroupMember){group, i};
        pointer_map_set(spreader->context, &spreader->members, functions.items[i], member);
        if (leaves_shadowed_blocks(spreader->activity, functions.items[i]))
            raise_purpose(group, PURPOSE_ALLOCATOR);
        FOR_EACH_NESTED_OP (op, functions.items[i]->body) {
            raise_purpose(group, purpose_of_op(spreader, op));
            group->size++;
        }
    }
}

// How many ops a copy for every path would add.
static double growth_for_all_paths(const Spreader *spreader) {
    double growth = 0;
    LAST(spreader->groups)->paths = 1;
    for (int i = spreader->groups.count - 1; i >= 0; i--) {
        const CallGroup *caller = spreader->groups.items[i];
        if (caller->purpose != PURPOSE_NONE)
            growth += (caller->paths - 1) * caller->size;
        FOR_EACH (Function *const, function, caller->functions)
            FOR_EACH_NESTED_OP (op, (*function)->body) {
                const CallGroupMember *callee = member_called_by(spreader, op);
                if (callee && callee->group != caller)
                    callee->group->paths += caller->paths;
            }
    }
    return growth;
}

// ---- Patterns ----

static bool has_constant_arguments(const Activity *activity, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_varied(activity->graph, op_operand(call, i)) ||
            has_shadow(activity, op_operand(call, i)))
            return false;
    return true;
}

static int context_of_call(const Spreader *spreader, const GroupCopy *caller, const Op *call) {
    bool is_inherited = caller->context == CONSTANT_CONTEXT;
    if (spreader->takes_all_paths ||
        member_called_by(spreader, call)->group->purpose != PURPOSE_ACTIVITY)
        return is_inherited ? ENTRY_CONTEXT : caller->context;
    return has_constant_arguments(spreader->activity, call) ? CONSTANT_CONTEXT : caller->context;
}

// Calls in one context that have the same pattern share a copy.
static MemoKey pattern_of_call(const Spreader *spreader, const Op *call, int context) {
    const Activity *activity = spreader->activity;
    const CallGroupMember *callee = member_called_by(spreader, call);
    MemoKey key = {0};
    PUSH(spreader->context, key, (uintptr_t)callee->group);
    PUSH(spreader->context, key, (uint64_t)context);
    if (context == CONSTANT_CONTEXT)
        return key;
    if (spreader->takes_all_paths || callee->group->purpose != PURPOSE_ACTIVITY) {
        PUSH(spreader->context, key, (uintptr_t)call);
        return key;
    }
    PUSH(spreader->context, key, (uint64_t)callee->position);
    for (int i = 1; i < call->operands.count; i++) {
        FOR_EACH_BIT (object, pointees(activity->points_to, op_operand(call, i)))
            PUSH(spreader->context, key, (uint64_t)object);
        PUSH(spreader->context, key, UINT64_MAX - is_varied(activity->graph, op_operand(call, i)));
    }
    FOR_EACH (Value *const, result, call->results)
        PUSH(spreader->context, key, is_useful(activity->graph, *result));
    return key;
}

// ---- Copies ----

static FunctionList clone_group(Spreader *spreader, const CallGroup *group) {
    FunctionList clones = {0};
    FOR_EACH (Function *const, function, group->functions) {
        PUSH(spreader->context, clones, clone_working_copy(spreader->module, *function));
        pointer_map_set(spreader->context, &spreader->members, LAST(clones),
                        pointer_map_find(spreader->members, *function));
    }
    spreader->has_cloned = true;
    return clones;
}

// Empty if the budget is spent. The constant context needs at most one copy of each group, so it
// has no budget. It never gets the group's own functions, as they also take the calls that are left
// over.
static FunctionList functions_for(Spreader *spreader, CallGroup *group, int context) {
    if (context == CONSTANT_CONTEXT)
        return clone_group(spreader, group);
    if (!group->is_taken) {
        group->is_taken = true;
        return group->functions;
    }
    if (spreader->budgets[group->purpose] < group->size)
        return (FunctionList){0};
    spreader->budgets[group->purpose] -= group->size;
    return clone_group(spreader, group);
}

static FunctionList add_copy(Spreader *spreader, CallGroup *group, int context) {
    static const MemoTable uses = {sizeof(bool)};
    FunctionList functions = functions_for(spreader, group, context);
    if (!functions.count)
        return group->functions;
    bool *is_used =
        memo_record(spreader->memo, &uses, MEMO_KEY((uintptr_t)group, (uint64_t)context));
    GroupCopy *copy = NEW(spreader->context, GroupCopy);
    *copy = (GroupCopy){group, functions, *is_used ? spreader->context_count++ : context};
    *is_used = true;
    PUSH(spreader->context, spreader->copies, copy);
    return functions;
}

static Function *callee_for(Spreader *spreader, const GroupCopy *caller, const Op *call) {
    static const MemoTable patterns = {sizeof(FunctionList)};
    const CallGroupMember *callee = member_called_by(spreader, call);
    if (callee->group == caller->group)
        return caller->functions.items[callee->position];
    if (callee->group->purpose == PURPOSE_NONE)
        return op_callee(call);
    int context = context_of_call(spreader, caller, call);
    FunctionList *copy =
        memo_record(spreader->memo, &patterns, pattern_of_call(spreader, call, context));
    if (!copy->count)
        *copy = add_copy(spreader, callee->group, context);
    return copy->items[callee->position];
}

static void redirect_calls(Spreader *spreader, const GroupCopy *copy, PointerSet **generic) {
    FOR_EACH (Function *const, function, copy->functions) {
        if (copy->group->purpose == PURPOSE_GENERIC)
            pointer_set_add(spreader->context, generic, *function);
        FOR_EACH_NESTED_OP (op, (*function)->body)
            if (defined_callee(op))
                op_set_callee(spreader->module, op, callee_for(spreader, copy, op));
    }
}

bool spread_calls(const Activity *merged, PointerSet **generic) {
    const Program *program = merged->program;
    Spreader spreader = {.module = program->module,
                         .context = context_of(merged),
                         .activity = merged,
                         .memo = memo_new(context_of(merged)),
                         .context_count = ENTRY_CONTEXT + 1};
    CallGroups groups = call_groups(program);
    FOR_EACH (const FunctionList, functions, groups)
        add_group(&spreader, *functions);
    if (spreader.groups.count < 2)
        return false;
    spreader.takes_all_paths = growth_for_all_paths(&spreader) <= MOST_FOR_ALL_PATHS;
    for (int i = 0; i < PURPOSE_COUNT; i++)
        spreader.budgets[i] = BUDGET + program->ops.count;
    add_copy(&spreader, LAST(spreader.groups), ENTRY_CONTEXT);
    for (int next = 0; next < spreader.copies.count; next++)
        redirect_calls(&spreader, spreader.copies.items[next], generic);
    return spreader.has_cloned;
}
