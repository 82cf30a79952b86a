// outside.c: the objects that lie beyond an argument or a global, one for each path that is read.
//
// `w->in` and `w->mesh->points` are two objects. A path that passes a member twice, as in a list,
// folds onto the object that it first led to. So does every path once a root has many.
#include "analysis/memory/solver/solver.h"

#include "analysis/memory/views.h"

enum { MOST_PATHS = 256 };

bool is_restrict_member(const Field *member) {
    return member && (member->declared->qualifiers & QUALIFIER_RESTRICT);
}

static Object *object_in(const PointerSolver *solver, int object) {
    return &solver_object(solver, object)->object;
}

static bool may_hide_pointers(const Type *type) {
    return type->kind == TYPE_RECORD || is_raw_type(type) || type_holds_address(type);
}

bool may_hold_older_pointers(const PointerSolver *solver, int holder) {
    const Type *type = object_in(solver, holder)->type;
    return type->kind != TYPE_FUNCTION && may_hide_pointers(type);
}

void make_root(PointerSolver *solver, int object) {
    Object *root = object_in(solver, object);
    root->type = root->argument ? root->argument->type->element : root->global->declared->plain;
    bool is_fixed = root->global && root->global->is_constant && root->global->is_defined;
    if (is_fixed ||
        !(root->global ? type_holds_address(root->type) : may_hide_pointers(root->type)))
        return;
    root->root = object;
    if (solver->grain == GRAIN_MEMORY) {
        int rest = rest_beyond(solver, object);
        add_member(solver->graph, solver->all_memory, solver_object(solver, rest)->start);
    }
}

static int add_object_beyond(PointerSolver *solver, int holder, int64_t offset, CellAccess access) {
    Object object = *object_in(solver, holder);
    object.kind = OBJECT_BEYOND;
    object.holder = holder;
    object.offset = offset;
    object.member = access.member;
    object.type = access.pointee;
    object.is_summary |= offset == ANYWHERE;
    solver_object(solver, object.root)->beyond_count++;
    return add_object(solver, object);
}

int rest_beyond(PointerSolver *solver, int holder) {
    static const MemoTable rests = {sizeof(int)};
    int root = object_in(solver, holder)->root;
    int *rest = memo_record(solver->memo, &rests, MEMO_KEY((uint64_t)root));
    CellAccess access = {.pointee = type_basic(solver->program->module->types, TYPE_VOID)};
    if (!*rest)
        *rest = add_object_beyond(solver, root, ANYWHERE, access);
    return *rest;
}

// The first object beyond the root that such a pointer led to, or 0.
static int *first_of_kind(const PointerSolver *solver, int root, CellAccess access) {
    static const MemoTable firsts = {sizeof(int)};
    return memo_record(
        solver->memo, &firsts,
        MEMO_KEY((uint64_t)root, (uintptr_t)access.member, (uintptr_t)access.pointee));
}

// The object that a new path folds onto, or 0.
static int object_to_share(const PointerSolver *solver, int holder, CellAccess access) {
    const Object *object = object_in(solver, holder);
    int root = object->root;
    for (; object->kind == OBJECT_BEYOND;
         holder = object->holder, object = object_in(solver, holder))
        if (object->member == access.member && object->type == access.pointee)
            return holder;
    bool is_crowded = solver_object(solver, root)->beyond_count >= MOST_PATHS;
    return is_crowded ? *first_of_kind(solver, root, access) : 0;
}

int object_beyond(PointerSolver *solver, int holder, CellAccess access) {
    static const MemoTable paths = {sizeof(int)};
    int *known = memo_record(
        solver->memo, &paths,
        MEMO_KEY((uint64_t)holder, (uint64_t)access.offsets.start, pointee_class(access.pointee)));
    if (*known) {
        Object *object = object_in(solver, *known);
        object->is_summary |=
            object->member && access.member &&
            is_restrict_member(object->member) != is_restrict_member(access.member);
        object->member = object->member ? object->member : access.member;
        return *known;
    }
    *known = object_to_share(solver, holder, access);
    if (*known) {
        object_in(solver, *known)->is_summary = true;
    } else {
        *known = add_object_beyond(solver, holder, access.offsets.start, access);
        int *first = first_of_kind(solver, object_in(solver, holder)->root, access);
        *first = *first ? *first : *known;
    }
    return *known;
}

typedef struct {
    Watcher watcher;
    PointerSolver *solver;
    unsigned kinds; // Bit k lets the objects of ObjectKind k pass.
    SetId result;
} KindFilter;

static void notice_store(Watcher *watcher, int referent) {
    const KindFilter *filter = (const KindFilter *)watcher;
    PointerSolver *solver = filter->solver;
    if (filter->kinds >> object_in(solver, solver->referents.items[referent].object)->kind & 1)
        add_member(solver->graph, filter->result, referent);
}

static void pass_kinds(PointerSolver *solver, SetId from, unsigned kinds, SetId to) {
    KindFilter *filter = NEW(solver->context, KindFilter);
    *filter = (KindFilter){{.notice = notice_store}, solver, kinds, to};
    watch_set(solver->graph, from, &filter->watcher);
}

MemberStores stores_to_member(PointerSolver *solver, const Field *member) {
    static const MemoTable members = {sizeof(MemberStores)};
    MemberStores *stores = memo_record(solver->memo, &members, MEMO_KEY((uintptr_t)member));
    if (stores->stored)
        return *stores;
    SetId *sets[] = {&stores->stored, &stores->stored_far, &stores->near_view, &stores->far_view};
    for (int i = 0; i < COUNT_OF(sets); i++)
        *sets[i] = new_set(solver->graph);
    unsigned variables = 1U << OBJECT_STACK | 1U << OBJECT_ARGUMENT | 1U << OBJECT_GLOBAL;
    pass_kinds(solver, stores->stored, variables, stores->near_view);
    pass_kinds(solver, stores->stored_far, 1U << OBJECT_HEAP, stores->near_view);
    pass_kinds(solver, stores->stored, variables | 1U << OBJECT_HEAP, stores->far_view);
    return *stores;
}
