// inline.c: replaces calls with the bodies of their callees, within a budget.
//
// Callees are prepared before their callers, so a callee's size is what inlining it will cost.
// An op is copied again at each level, so both the depth and the total are limited too.
#include "opt/passes.h"

#include "analysis/memory/alias.h"
#include "analysis/memory/escape.h"
#include "ir/clone.h"

#include <assert.h>

// In ops.
enum {
    TINY_CALLEE = 8,           // Inlined whatever the budget.
    SMALL_CALLEE = 60,         // Inlined into any caller, until the entry's budget is spent.
    LARGE_CALLEE = 120,        // A larger one is copied a second time only if that gains something.
    MOST_GROWTH = 2500,        // For all the calls to one callee from one caller.
    MOST_COPIED = 5000,        // Of one large callee, into all its callers.
    MOST_SHARED_GROWTH = 1000, // For the calls to one callee that several entries reach.
    LARGEST_CALLER = 8000,
    ENTRY_BUDGET = 50000,
    PREFERENCE = 4, // The factor by which a callee that gains the most seems smaller.
};

// A callee that is not small is inlined only if fewer levels than this have been inlined into it. A
// level with several calls counts twice.
enum { DEEPEST_INLINING = 8 };

typedef struct {
    bool is_known; // The rest is set when the inliner first meets a call to the function.
    bool is_recursive;
    bool needs_own_file; // Output can only call the user's copy of it.
    bool needs_alloca;   // Inlined in a loop, it would take more stack in each iteration.
} InliningFacts;

// How many levels of calls have been inlined into the function.
static int *inlining_depth(const Module *module, const Function *function) {
    static const MemoTable depths = {sizeof(int)};
    return side_record(module, &depths, function);
}

// How many of the function's ops have been copied into its callers.
static int *copied_size(const Module *module, const Function *function) {
    static const MemoTable sizes = {sizeof(int)};
    return side_record(module, &sizes, function);
}

// How many ops have been inlined since work on the current entry began.
static int *inlined_size(const Module *module) {
    static const MemoTable sizes = {sizeof(int)};
    return side_record(module, &sizes, module);
}

void renew_inlining_budget(Module *module) { *inlined_size(module) = 0; }

// How many calls to the function all the entries reach, or 0 if there is one entry.
static int *shared_calls(const Module *module, const Function *function) {
    static const MemoTable counts = {sizeof(int)};
    return side_record(module, &counts, function);
}

void count_shared_calls(Module *module, FunctionList entries) {
    if (entries.count < 2)
        return;
    FunctionList functions = reachable_from_any(module, entries);
    FOR_EACH (Function *const, function, functions)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                if (op->code == OP_CALL && op_callee(op))
                    ++*shared_calls(module, op_callee(op));
}

// A function that one caller calls.
typedef struct {
    Function *function;
    int call_count, size;
    bool is_inlinable, is_preferred;
} Callee;

// The callee's variables join those of the caller or its thread, and start afresh at each call.
static void lift_variables(Builder *b, Op *first, const Op *call) {
    Region *body = shared_iteration_of(call) ? shared_iteration_of(call) : op_function_body(call);
    Op *top = body->first;
    while (top->code == OP_VARIABLE && top != first)
        top = top->next;
    for (Op *op = first, *next; op != call; op = next) {
        next = op->next;
        if (op->code != OP_VARIABLE)
            continue;
        b->next = op;
        b->location = op->location;
        Op *forget = ir_op(b, OP_FORGET, 1, op->results.items);
        top = top == op ? forget : top;
        op_move(op, body, top);
    }
}

// Ops that came through the same calls go on sharing their sites.
typedef struct {
    Context *context;
    CallSite *site;
    PointerMap *extended; // From a site within the callee to the same as seen from the caller.
} Relocation;

// Whether the user wrote the call. One that adc generated has the location of its callee.
static bool is_written(const Op *call) {
    return !is_same_location(call->location, op_callee(call)->location);
}

static const CallSite *extend_site(Relocation *relocation, const CallSite *inner) {
    CallSite *site = inner ? pointer_map_find(relocation->extended, inner) : relocation->site;
    if (site)
        return site;
    site = NEW(relocation->context, CallSite);
    *site = *inner;
    site->location.inlined_at = extend_site(relocation, inner->location.inlined_at);
    pointer_map_set(relocation->context, &relocation->extended, inner, site);
    return site;
}

void inline_call(Module *module, Op *call) {
    const Function *callee = op_callee(call);
    assert(callee && callee->body);
    ValueMap map = {.context = module->context};
    FOR_EACH (Value *, parameter, callee->body->arguments) {
        Value *argument = op_operand(call, 1 + (*parameter)->position);
        value_map_set(&map, *parameter, ir_named(argument, (*parameter)->name));
    }
    Op *before = call->previous;
    Builder b = builder_before(module, call);
    ValueList results = clone_region_ops(&b, callee->body, &map);
    Op *first = before ? before->next : call->parent->first;

    Relocation relocation = {module->context, NEW(module->context, CallSite), NULL};
    *relocation.site = (CallSite){is_written(call) ? source_name(callee) : NULL, call->location};
    for (Op *op = first; op != call; op = op_next_nested(op, call->parent))
        if (op->location.file && op->location.file->is_prelude)
            op->location = call->location;
        else
            op->location.inlined_at = extend_site(&relocation, op->location.inlined_at);
    lift_variables(&b, first, call);
    FOR_EACH (Value *, item, call->results) {
        Value *result = results.items[(*item)->position];
        if ((*item)->name && ir_region_of(result) == call->parent && result->uses == NULL)
            result->name = (*item)->name;
        ir_replace_uses(*item, result);
    }
    op_erase(call);
}

// ---- Deciding ----

// What a function's body needs from its own file, which output cannot name.
typedef struct {
    Context *context;
    PointerSet *seen;
} PrivateSearch;

static bool reaches_private(void *state, Value *value) {
    PrivateSearch *search = state;
    bool is_global = value->kind == VALUE_GLOBAL;
    if (!ir_is_address(value) ||
        (is_global ? value->global->linkage : value->function->linkage) != LINKAGE_INTERNAL ||
        !pointer_set_add(search->context, &search->seen, value))
        return false;
    return (is_global ? !value->global->is_constant : !value->function->body) ||
           visit_addresses(value, reaches_private, search);
}

bool is_tied_to_its_file(Module *module, Function *function) {
    return reaches_private(&(PrivateSearch){.context = module->context},
                           ir_function_address(module, function));
}

bool uses_private_data(Module *module, Function *function) {
    return function->body && !function->linking.embedded_name &&
           visit_addresses(ir_function_address(module, function), reaches_private,
                           &(PrivateSearch){.context = module->context});
}

static InliningFacts *facts_so_far(const Module *module, const Function *function) {
    static const MemoTable facts = {sizeof(InliningFacts)};
    return side_record(module, &facts, function);
}

void forget_inlining_facts(Module *module, const Function *function) {
    facts_so_far(module, function)->is_known = false;
}

static bool may_be_recursive(const Module *module, const Function *function) {
    const InliningFacts *facts = facts_so_far(module, function);
    return !facts->is_known || facts->is_recursive;
}

static void mark_cycle(const Module *module, const PointerMap *callers, Function *last) {
    for (; last; last = pointer_map_find(callers, last))
        *facts_so_far(module, last) = (InliningFacts){.is_known = true, .is_recursive = true};
}

// Whether a function can reach a direct call to itself. A cycle that it only leads to is no matter,
// and no cycle passes through a function that is known to be on none.
// The rest of a cycle that it finds is marked, so that a long one is searched once.
static bool find_cycle(const Module *module, Function *function) {
    Context *context = module->context;
    FunctionList reached = {0};
    PointerMap *callers = NULL;
    PUSH(context, reached, function);
    for (int next = 0; next < reached.count; next++) {
        FOR_EACH_NESTED_OP (op, reached.items[next]->body) {
            Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
            if (callee == function) {
                mark_cycle(module, callers, reached.items[next]);
                return true;
            }
            bool is_new = callee && callee->body && may_be_recursive(module, callee);
            if (is_new && !pointer_map_find(callers, callee)) {
                pointer_map_set(context, &callers, callee, reached.items[next]);
                PUSH(context, reached, callee);
            }
        }
    }
    return false;
}

// Whether one of its stack arrays is untyped or may escape. Output takes such an array from alloca,
// and declares any other as a variable-length array.
static bool needs_alloca(Context *context, const Function *function) {
    Aliases aliases = {.context = context};
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_STACK_ARRAY && (type_size(op_result(op)->type->element) == 1 ||
                                           address_escapes(&aliases, op_result(op))))
            return true;
    return false;
}

static const InliningFacts *inlining_facts(Module *module, Function *function) {
    InliningFacts *facts = facts_so_far(module, function);
    if (facts->is_known)
        return facts;
    PrivateSearch search = {.context = module->context};
    facts->is_recursive = find_cycle(module, function);
    facts->needs_own_file =
        function->linkage != LINKAGE_INTERNAL &&
        visit_addresses(ir_function_address(module, function), reaches_private, &search);
    facts->needs_alloca = needs_alloca(module->context, function);
    facts->is_known = true;
    return facts;
}

// A search for a cycle stops at functions that are known to be on none, so this order keeps each
// short.
static void learn_callees_first(Module *module, Function *function, PointerSet **seen) {
    if (facts_so_far(module, function)->is_known ||
        !pointer_set_add(module->context, seen, function))
        return;
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_CALL && op_callee(op) && op_callee(op)->body)
            learn_callees_first(module, op_callee(op), seen);
    inlining_facts(module, function);
}

bool is_recursive(Module *module, Function *function) {
    learn_callees_first(module, function, &(PointerSet *){NULL});
    return inlining_facts(module, function)->is_recursive;
}

// Working copies do not have the flag of the function that they were made from.
static bool is_kept_apart(const Function *function) {
    return function &&
           ((function->flags & FUNCTION_NEVER_INLINED) || is_kept_apart(function->source));
}

bool can_force_inlining(Module *module, const Op *call) {
    Function *callee = op_callee(call);
    // An array that needs alloca would make the stack grow with each iteration of a loop.
    FOR_EACH_NESTED_OP (op, callee->body)
        if (op->code == OP_STACK_ARRAY && (type_size(op_result(op)->type->element) == 1 ||
                                           may_outlive_inlined_body(module->context, op)))
            return false;
    return !call->flags && callee->derivation == DERIVE_FROM_BODY && !is_kept_apart(callee) &&
           !(callee->signature && callee->signature->is_variadic) && !is_recursive(module, callee);
}

static bool is_inlinable(Module *module, Function *function) {
    const InliningFacts *facts = inlining_facts(module, function);
    bool is_variadic = function->signature && function->signature->is_variadic;
    return !facts->is_recursive && !facts->needs_own_file && !never_returns(function) &&
           !is_variadic && !(function->flags & FUNCTION_NEVER_INLINED) &&
           function->derivation == DERIVE_FROM_BODY;
}

// Inlining shows which block an allocation wrapper returns, and which function a callback is.
static bool is_preferred(const Function *function) {
    FOR_EACH (Value *, parameter, function->body->arguments)
        if (is_pointer((*parameter)->type) && !is_data_pointer((*parameter)->type))
            return true;
    return function->results.count == 1 && is_pointer(function->results.items[0]);
}

static Callee *find_callee(Module *module, PointerMap **callees, Function *function) {
    Context *context = module->context;
    Callee *callee = pointer_map_find(*callees, function);
    if (callee)
        return callee;
    callee = NEW(context, Callee);
    callee->function = function;
    callee->size = region_size(function->body);
    callee->is_preferred = is_preferred(function);
    callee->is_inlinable = is_inlinable(module, function);
    pointer_map_set(context, callees, function, callee);
    return callee;
}

// The first copy of a callee may be the only one, and then adds nothing to the output.
static bool is_worth_its_size(const Module *module, const Callee *callee, const Op *call) {
    int copied = *copied_size(module, callee->function);
    if (copied == 0 && callee->call_count == 1)
        return true;
    return copied + callee->size <= MOST_COPIED && inlining_gains(module->context, call);
}

static bool is_worth_inlining(const Module *module, const Callee *callee, const Op *call,
                              int caller_size) {
    if (facts_so_far(module, callee->function)->needs_alloca && op_innermost_loop(call))
        return false;
    int size = callee->is_preferred ? callee->size / PREFERENCE : callee->size;
    bool has_budget = *inlined_size(module) <= ENTRY_BUDGET;
    bool fits_caller = caller_size + size <= LARGEST_CALLER;
    if (callee->size <= TINY_CALLEE)
        return true;
    if (size <= SMALL_CALLEE)
        return has_budget || (fits_caller && (callee->is_preferred || op_innermost_loop(call)));
    if (*shared_calls(module, callee->function) - 1 > MOST_SHARED_GROWTH / size)
        return false;
    return has_budget && fits_caller && size <= MOST_GROWTH / callee->call_count &&
           *inlining_depth(module, callee->function) < DEEPEST_INLINING &&
           (size <= LARGE_CALLEE || is_worth_its_size(module, callee, call));
}

static void account_for(Module *module, Function *caller, const Callee *callee) {
    int depth = *inlining_depth(module, callee->function) + (callee->call_count > 1 ? 2 : 1);
    if (depth > *inlining_depth(module, caller))
        *inlining_depth(module, caller) = depth;
    *inlined_size(module) += callee->size;
    *copied_size(module, callee->function) += callee->size;
}

bool inline_calls(Module *module, Function *function) {
    Context *context = module->context;
    PointerMap *callees = NULL;
    OpList calls = {0};
    FOR_EACH_NESTED_OP (op, function->body) {
        Function *target = op->code == OP_CALL ? op_callee(op) : NULL;
        if (!target || target == function || !call_runs_body(op) ||
            (op->flags & (OP_FOR_VALUE | OP_VOLATILE)))
            continue;
        find_callee(module, &callees, target)->call_count++;
        PUSH(context, calls, op);
    }
    int size = region_size(function->body);
    bool changed = false;
    FOR_EACH (Op *, call, calls) {
        const Callee *callee = find_callee(module, &callees, op_callee(*call));
        if (!callee->is_inlinable || !is_worth_inlining(module, callee, *call, size))
            continue;
        inline_call(module, *call);
        account_for(module, function, callee);
        size += callee->size;
        changed = true;
    }
    return changed;
}
