// unions.c: keeps arrays of numbers out of the pointers to structs that share a union with them.
//
// The members of `union { const double *input; struct Cell *link; }` are one cell, so `link` seems
// to lead to the inputs, and a store through it to put pointers there. It can only do so if the
// program has cast an input's address to a struct that holds pointers, as an arena's is cast.
// The union itself is that cast if the array never leaves one as numbers, or if a link that is
// loaded from it could otherwise lead nowhere.
#include "analysis/memory/solver/solver.h"

#include "analysis/memory/kept.h"
#include "analysis/memory/views.h"

typedef struct UnionWatcher {
    Watcher watcher;
    PointerSolver *solver;
    SetId result; // Of a load.
} UnionWatcher;

typedef struct {
    int referent;
    SetId set;
} Withheld;

typedef struct {
    bool is_recast, is_loaded_as_numbers;
    ARRAY(Withheld) withheld; // What loads will get if it turns out to be.
} Recasting;

static Recasting *recasting_of(const PointerSolver *solver, int referent) {
    static const MemoTable recastings = {sizeof(Recasting)};
    return memo_record(solver->memo, &recastings,
                       MEMO_KEY((uint64_t)solver->referents.items[referent].object));
}

bool is_link(const Type *type) {
    return is_pointer(type) && type->element->kind == TYPE_RECORD &&
           type_holds_pointer(type->element);
}

static bool is_array_of_numbers(const PointerSolver *solver, int referent) {
    const Object *object = &solver_object(solver, solver->referents.items[referent].object)->object;
    const Type *type = first_type(object);
    return type && is_float(type);
}

static void notice_load(Watcher *watcher, int referent) {
    const UnionWatcher *load = (const UnionWatcher *)watcher;
    PointerSolver *solver = load->solver;
    if (is_array_of_numbers(solver, referent) && !recasting_of(solver, referent)->is_recast)
        PUSH(solver->context, recasting_of(solver, referent)->withheld,
             ((Withheld){referent, load->result}));
    else
        add_member(solver->graph, load->result, referent);
}

static void notice_cast(Watcher *watcher, int referent) {
    PointerSolver *solver = ((const UnionWatcher *)watcher)->solver;
    if (!is_array_of_numbers(solver, referent))
        return;
    Recasting *recasting = recasting_of(solver, referent);
    recasting->is_recast = true;
    while (recasting->withheld.count) {
        Withheld withheld = POP(recasting->withheld);
        add_member(solver->graph, withheld.set, withheld.referent);
    }
}

static void notice_numbers(Watcher *watcher, int referent) {
    recasting_of(((const UnionWatcher *)watcher)->solver, referent)->is_loaded_as_numbers = true;
}

static UnionWatcher *watch(PointerSolver *solver, SetId set,
                           void (*notice)(Watcher *watcher, int referent)) {
    static const MemoTable watchers = {sizeof(UnionWatcher)};
    UnionWatcher *watcher =
        memo_record(solver->memo, &watchers, MEMO_KEY((uint64_t)set, (uintptr_t)notice));
    if (!watcher->solver) {
        *watcher = (UnionWatcher){{.notice = notice}, solver, new_set(solver->graph)};
        watch_set(solver->graph, set, &watcher->watcher);
        if (notice == notice_load)
            PUSH(solver->context, solver->link_loads, watcher);
    }
    return watcher;
}

SetId links_among(PointerSolver *solver, SetId loaded) {
    return watch(solver, loaded, notice_load)->result;
}

void note_cast_to_link(PointerSolver *solver, SetId set) { watch(solver, set, notice_cast); }

void note_numbers_from_union(PointerSolver *solver, SetId loaded) {
    watch(solver, loaded, notice_numbers);
}

// Nothing is stored in an array of constants.
static bool may_be_room(const PointerSolver *solver, int referent) {
    const Object *object = &solver_object(solver, solver->referents.items[referent].object)->object;
    return !is_inert(object) && !is_read_only_argument(object);
}

bool release_unread_arrays(PointerSolver *solver) {
    bool has_any = false;
    FOR_EACH (UnionWatcher *const, load, solver->link_loads) {
        bool leads_nowhere = bitset_is_empty(members_of(solver->graph, (*load)->result));
        FOR_EACH_BIT (referent, &(*load)->watcher.noticed) {
            const Recasting *recasting = recasting_of(solver, referent);
            if (!recasting->withheld.count || !may_be_room(solver, referent) ||
                (recasting->is_loaded_as_numbers && !leads_nowhere))
                continue;
            notice_cast(&(*load)->watcher, referent);
            has_any = true;
        }
    }
    return has_any;
}
