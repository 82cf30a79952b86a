// opaque_calls.c: a callee that adc cannot see may give back, or store, a pointer to anything that
// it can reach.
#include "analysis/calls/model.h"
#include "analysis/memory/solver/solver.h"

bool may_call_back(const Op *call) {
    return !(call_traits(call) & (CALL_IS_SEALED | CALL_IS_SHALLOW));
}

bool runs_unseen_user_code(const Op *call) {
    return !op_callee(call) || op_callee(call)->refusal || op_callee(call)->body;
}

// Anywhere in the objects of the set, and in all that they lead to.
static SetId reach_from(PointerSolver *solver, SetId set) {
    static const MemoTable reaches = {sizeof(SetId)};
    SetId *reach = memo_record(solver->memo, &reaches, MEMO_KEY((uint64_t)set));
    if (*reach || set == solver->nothing)
        return *reach;
    *reach = new_set(solver->graph);
    add_targets(solver, move_targets(solver, (Targets){.set = set}, any_offset()), *reach);
    Targets loaded = {.set = load_through(solver, *reach, any_access())};
    add_targets(solver, move_targets(solver, loaded, any_offset()), *reach);
    return *reach;
}

// Once a call can reach a function, it may reach all globals.
typedef struct {
    Watcher watcher;
    PointerSolver *solver;
    SetId ambient;
    bool has_found;
} CallbackSearch;

static void notice_callback(Watcher *watcher, int member) {
    CallbackSearch *search = (CallbackSearch *)watcher;
    PointerSolver *solver = search->solver;
    if (search->has_found ||
        !solver_object(solver, solver->referents.items[member].object)->object.function)
        return;
    search->has_found = true;
    add_subset(solver->graph, reach_from(solver, solver->globals), search->ambient);
}

// As `ambient_objects` gives them.
static SetId ambient_set(PointerSolver *solver, const Op *call, SetId arguments) {
    SetId ambient = new_set(solver->graph);
    if (call_traits(call) & (CALL_READS_STATE | CALL_WRITES_STATE))
        add_subset(solver->graph, reach_from(solver, solver->foreign), ambient);
    if (call_traits(call) & CALL_USES_GLOBALS)
        add_subset(solver->graph, reach_from(solver, solver->external_globals), ambient);
    if (may_call_back(call) && runs_unseen_user_code(call)) {
        add_subset(solver->graph, reach_from(solver, solver->globals), ambient);
    } else if (may_call_back(call)) {
        CallbackSearch *search = NEW(solver->context, CallbackSearch);
        *search = (CallbackSearch){{.notice = notice_callback}, solver, .ambient = ambient};
        watch_set(solver->graph, arguments, &search->watcher);
    }
    return ambient;
}

// The pointers include all that the objects hold, so their members can no longer be told apart.
static void store_anywhere(PointerSolver *solver, SetId pointers, SetId objects) {
    collapse_objects(solver, objects);
    add_subset(solver->graph, pointers, store_through(solver, objects, any_access()));
}

SetId constrain_opaque_call(PointerSolver *solver, const Op *call, const Targets *arguments) {
    bool keeps_pointers = call_traits(call) & CALL_KEEPS_POINTERS;
    const Type *result = call->results.count ? op_result(call)->type : NULL;
    // The C library points into an argument only with a char * or a void *.
    if (!keeps_pointers && !(result && is_pointer(result) && type_size(result->element) == 1))
        return solver->foreign;
    SetId given = new_set(solver->graph), known = new_set(solver->graph);
    SetId ambient = ambient_set(solver, call, given);
    add_subset(solver->graph, solver->foreign, known);
    add_subset(solver->graph, given, known);
    add_subset(solver->graph, ambient, known);
    if (keeps_pointers)
        store_anywhere(solver, known, ambient);
    for (int i = 1; i < call->operands.count; i++) {
        if (arguments[i].set == solver->nothing)
            continue;
        SetId reach = reach_from(solver, arguments[i].set);
        add_subset(solver->graph, reach, given);
        if (keeps_pointers && call_may_write(call, i))
            store_anywhere(solver, known, reach);
    }
    return known;
}
