// referents.c: numbers objects and the places within them, and moves pointers between places.
#include "analysis/memory/solver/solver.h"

enum { MOST_REFERENTS = 256 }; // In one object. A cycle that adds a member's offset has no end.

static int new_referent(PointerSolver *solver, int object, Offsets offsets) {
    solver_object(solver, object)->referent_count++;
    PUSH(solver->context, solver->referents, ((Referent){object, offsets}));
    return solver->referents.count - 1;
}

bool is_inert(const Object *object) {
    return object->function || (object->kind == OBJECT_GLOBAL && object->global->is_constant &&
                                !type_holds_address(object->global->declared));
}

static int64_t block_size(const Op *allocation) {
    ByteCount bytes = allocation ? op_allocated_bytes(allocation) : (ByteCount){0};
    int64_t size = bytes.unit;
    for (int i = 0; i < COUNT_OF(bytes.factors) && size < UNKNOWN_SIZE; i++) {
        const Value *factor = bytes.factors[i];
        if (factor)
            size *= factor->kind == VALUE_INTEGER && factor->integer > 0 &&
                            factor->integer < UNKNOWN_SIZE
                        ? factor->integer
                        : 0;
    }
    return size > 0 && size < UNKNOWN_SIZE ? size : UNKNOWN_SIZE;
}

bool is_past_end(const PointerSolver *solver, int object, Offsets offsets) {
    return !offsets.period && offsets.start > solver_object(solver, object)->size;
}

int add_object(PointerSolver *solver, Object object) {
    SolverObject *entry = NEW(solver->context, SolverObject);
    entry->object = object;
    entry->size = block_size(object.allocation);
    PUSH(solver->context, solver->objects, entry);
    int number = solver->objects.count - 1;
    bool has_members = solver->grain == GRAIN_MEMBERS && object.kind != OBJECT_FOREIGN &&
                       object.offset != ANYWHERE;
    entry->start = new_referent(solver, number, has_members ? (Offsets){0} : any_offset());
    return number;
}

int referent_at(PointerSolver *solver, int object, Offsets offsets) {
    static const MemoTable referents = {sizeof(int)};
    const SolverObject *entry = solver_object(solver, object);
    if (is_zero_offset(offsets) || is_any_offset(solver->referents.items[entry->start].offsets))
        return entry->start;
    if (is_inert(&entry->object) || entry->is_collapsed)
        offsets = any_offset();
    int *known =
        memo_record(solver->memo, &referents, MEMO_KEY((uint64_t)object, OFFSETS_KEY(offsets)));
    if (*known)
        return *known;
    if (entry->referent_count >= MOST_REFERENTS && !is_any_offset(offsets))
        return *known = referent_at(solver, object, any_offset());
    return *known = new_referent(solver, object, offsets);
}

Targets targets_at(PointerSolver *solver, int object, Offsets offsets) {
    Targets targets = {.set = new_set(solver->graph)};
    add_member(solver->graph, targets.set, referent_at(solver, object, offsets));
    return targets;
}

Targets move_targets(const PointerSolver *solver, Targets targets, Offsets offsets) {
    if (solver->grain == GRAIN_MEMBERS)
        targets.moved = add_offsets(targets.moved, offsets);
    return targets;
}

// An array that ends a struct is often declared with one element or none, and has more.
Offsets element_offsets(const Type *array, const Type *element) {
    int64_t step = type_size(element);
    if (array->length <= 1 || !step || type_size(array) < step)
        return (Offsets){.period = step ? step : 1};
    return (Offsets){.step = step, .span = (type_size(array) / step - 1) * step};
}

typedef struct {
    Watcher watcher;
    PointerSolver *solver;
    Offsets offsets;
    SetId result;
} Mover;

static void move_referent(Watcher *watcher, int member) {
    const Mover *mover = (const Mover *)watcher;
    PointerSolver *solver = mover->solver;
    Referent from = solver->referents.items[member];
    Offsets offsets = add_offsets(from.offsets, mover->offsets);
    if (!is_past_end(solver, from.object, offsets))
        add_member(solver->graph, mover->result, referent_at(solver, from.object, offsets));
}

static SetId moved_set(PointerSolver *solver, Targets targets) {
    static const MemoTable movers = {sizeof(Mover)};
    if (is_zero_offset(targets.moved))
        return targets.set;
    Mover *mover = memo_record(solver->memo, &movers,
                               MEMO_KEY((uint64_t)targets.set, OFFSETS_KEY(targets.moved)));
    if (!mover->solver) {
        *mover = (Mover){{.notice = move_referent}, solver, targets.moved, new_set(solver->graph)};
        watch_set(solver->graph, targets.set, &mover->watcher);
    }
    return mover->result;
}

void add_targets(PointerSolver *solver, Targets targets, SetId set) {
    if (targets.set != solver->nothing)
        add_subset(solver->graph, moved_set(solver, targets), set);
}
