// cells.c: connects the loads of pointers, and the copies of blocks, to the stores that they see.
//
// An object has a cell for each way in which pointers are stored in it. A reader sees each cell
// whose offsets overlap its own, unless both name members of structs whose types no program may
// confuse. That keeps apart the states of many methods behind one `void *`.
#include "analysis/memory/solver/solver.h"

#include "analysis/memory/views.h"

enum { MOST_CELLS = 512 }; // In one object; further stores go to one cell that is anywhere.

struct BlockCopy {
    Watcher watcher;
    PointerSolver *solver;
    Targets to, from;
    int64_t size;
    const Type *type;
};

// The cells of all the heap blocks that one set points to the start of, laid over one another. When
// hundreds of methods load their states through one `void *`, each load looks here once, and not
// into every block.
struct Overlay {
    Watcher watcher;
    PointerSolver *solver;
    int load_count;
    CellTable table;
    SetId others; // The rest of the set's referents.
};

enum { MOST_LOADS_WITHOUT_OVERLAY = 128 }; // Through one set.

// ---- Types ----

PointeeClass pointee_class(const Type *pointee) {
    const Type *type = innermost_type(pointee);
    if (type->kind == TYPE_FUNCTION)
        return POINTEE_FUNCTION;
    if (type->kind == TYPE_RECORD)
        return POINTEE_RECORD;
    if (is_raw_type(type) || !is_real_type(type))
        return POINTEE_ANY;
    return is_float(type) ? POINTEE_FLOAT : POINTEE_INTEGER;
}

static PointeeClass member_class(CellAccess access) {
    return access.member && !access.is_recast ? pointee_class(access.pointee) : POINTEE_ANY;
}

bool types_agree(CellAccess x, CellAccess y) {
    PointeeClass first = member_class(x), second = member_class(y);
    return (first == second || first == POINTEE_ANY || second == POINTEE_ANY) &&
           shapes_agree(x.shape, y.shape);
}

// ---- Tables ----

static SetId overlay_cell(Overlay *overlay, CellAccess access);

static void connect(PointerSolver *solver, CellReader reader, PointerCell cell) {
    BlockCopy *copy = reader.copy;
    int64_t size = copy ? copy->size : solver->pointer_size;
    spend_steps(solver->graph, 1);
    if (reader.overlay) {
        add_subset(solver->graph, cell.contents, overlay_cell(reader.overlay, cell.access));
        return;
    }
    if (!offsets_overlap(reader.access.offsets, size, cell.access.offsets, solver->pointer_size))
        return;
    if (copy) {
        // The copy may change the pointer's type, so the store that it makes names no member.
        Offsets within = offsets_within(cell.access.offsets, reader.access.offsets, size);
        CellAccess store = {.offsets = add_offsets(copy->to.moved, within)};
        add_subset(solver->graph, cell.contents, store_through(solver, copy->to.set, store));
    } else if (types_agree(reader.access, cell.access)) {
        add_subset(solver->graph, cell.contents, reader.result);
    }
}

static void add_reader(PointerSolver *solver, CellTable *table, CellReader reader) {
    PUSH(solver->context, table->readers, reader);
    FOR_EACH (const PointerCell, cell, table->cells)
        connect(solver, reader, *cell);
}

static bool is_same_access(CellAccess x, CellAccess y) {
    return offsets_equal(x.offsets, y.offsets) && member_class(x) == member_class(y) &&
           x.shape == y.shape;
}

static const PointerCell *find_cell(const PointerSolver *solver, PointerCellList cells,
                                    CellAccess access) {
    spend_steps(solver->graph, cells.count / 8);
    FOR_EACH (const PointerCell, cell, cells)
        if (is_same_access(cell->access, access))
            return cell;
    return NULL;
}

static SetId add_cell(PointerSolver *solver, CellTable *table, CellAccess access) {
    PointerCell cell = {access, new_set(solver->graph)};
    PUSH(solver->context, table->cells, cell);
    FOR_EACH (const CellReader, reader, table->readers)
        connect(solver, *reader, cell);
    return cell.contents;
}

static SetId add_view(PointerSolver *solver, CellTable *table, CellAccess access) {
    PointerCell view = {access, new_set(solver->graph)};
    PUSH(solver->context, table->views, view);
    add_reader(solver, table, (CellReader){access, .result = view.contents});
    return view.contents;
}

static SetId cell_in(PointerSolver *solver, CellTable *table, CellAccess access) {
    const PointerCell *known = find_cell(solver, table->cells, access);
    if (known)
        return known->contents;
    if (table->cells.count >= MOST_CELLS && !is_same_access(access, any_access()))
        return cell_in(solver, table, any_access());
    return add_cell(solver, table, access);
}

// What a load sees of the table's cells. Loads that are alike share it.
static SetId view_in(PointerSolver *solver, CellTable *table, CellAccess access) {
    const PointerCell *known = find_cell(solver, table->views, access);
    if (known)
        return known->contents;
    if (table->views.count >= MOST_CELLS && !is_same_access(access, any_access()))
        return view_in(solver, table, any_access());
    return add_view(solver, table, access);
}

SetId cell_of(PointerSolver *solver, int object, CellAccess access) {
    if (solver->grain == GRAIN_MEMORY)
        return solver->all_memory;
    SolverObject *holder = solver_object(solver, object);
    return cell_in(solver, &holder->table,
                   solver->grain == GRAIN_MEMBERS && !holder->is_collapsed ? access : any_access());
}

typedef struct {
    Watcher watcher;
    PointerSolver *solver;
} Collapser;

static void collapse_referent(Watcher *watcher, int member) {
    const PointerSolver *solver = ((const Collapser *)watcher)->solver;
    SolverObject *holder = solver_object(solver, solver->referents.items[member].object);
    holder->is_collapsed =
        !(holder->object.kind == OBJECT_GLOBAL && holder->object.global->is_constant);
}

void collapse_objects(PointerSolver *solver, SetId set) {
    static const MemoTable collapsers = {sizeof(Collapser)};
    Collapser *collapser = memo_record(solver->memo, &collapsers, MEMO_KEY((uint64_t)set));
    if (collapser->solver)
        return;
    *collapser = (Collapser){{.notice = collapse_referent}, solver};
    watch_set(solver->graph, set, &collapser->watcher);
}

// ---- Overlays ----

// An overlay has too many cells and views to search through.
static SetId *overlay_entry(const Overlay *overlay, CellAccess access, bool is_view) {
    static const MemoTable entries = {sizeof(SetId)};
    return memo_record(overlay->solver->memo, &entries,
                       MEMO_KEY((uintptr_t)overlay, is_view, OFFSETS_KEY(access.offsets),
                                member_class(access), (uintptr_t)access.shape));
}

static SetId overlay_cell(Overlay *overlay, CellAccess access) {
    SetId *cell = overlay_entry(overlay, access, false);
    if (!*cell)
        *cell = add_cell(overlay->solver, &overlay->table, access);
    return *cell;
}

static SetId overlay_view(Overlay *overlay, CellAccess access) {
    SetId *view = overlay_entry(overlay, access, true);
    if (!*view)
        *view = add_view(overlay->solver, &overlay->table, access);
    return *view;
}

static void overlay_referent(Watcher *watcher, int member) {
    Overlay *overlay = (Overlay *)watcher;
    PointerSolver *solver = overlay->solver;
    Referent referent = solver->referents.items[member];
    SolverObject *block = solver_object(solver, referent.object);
    if (block->object.kind == OBJECT_HEAP && is_zero_offset(referent.offsets))
        add_reader(solver, &block->table, (CellReader){.overlay = overlay});
    else
        add_member(solver->graph, overlay->others, member);
}

// Counts a new kind of load through the set. Null while there have been few.
static Overlay *overlay_for_load(PointerSolver *solver, SetId set) {
    static const MemoTable overlays = {sizeof(Overlay)};
    Overlay *overlay = memo_record(solver->memo, &overlays, MEMO_KEY((uint64_t)set));
    if (++overlay->load_count <= MOST_LOADS_WITHOUT_OVERLAY)
        return NULL;
    if (!overlay->solver) {
        overlay->watcher.notice = overlay_referent;
        overlay->solver = solver;
        overlay->others = new_set(solver->graph);
        watch_set(solver->graph, set, &overlay->watcher);
    }
    return overlay;
}

// ---- Memory that is older than the entry's call ----

// Two paths from one root may lead to one struct, so what is stored along either is seen along
// both. This is the access to the root's table of such stores, which knows only members.
static CellAccess along_any_path(CellAccess access) {
    access.offsets = access.member ? (Offsets){.start = access.member->offset} : any_offset();
    return access;
}

static CellTable *stored_beyond(const PointerSolver *solver, int object) {
    int root = solver_object(solver, object)->object.root;
    return root ? &solver_object(solver, root)->stored_beyond : NULL;
}

// What a pointer at an unknown place in the holder may lead to.
static SetId rest_set(PointerSolver *solver, int holder) {
    static const MemoTable rests = {sizeof(SetId)};
    int rest = rest_beyond(solver, holder);
    SetId *set = memo_record(solver->memo, &rests, MEMO_KEY((uint64_t)rest));
    if (!*set) {
        *set = targets_at(solver, rest, any_offset()).set;
        add_subset(solver->graph, view_in(solver, stored_beyond(solver, holder), any_access()),
                   *set);
    }
    return *set;
}

static bool is_roots_own_cell(const Object *holder, CellAccess access) {
    return holder->kind != OBJECT_BEYOND && !access.offsets.period;
}

// Two roots may lead to one struct too, as in `system->params = &local; step(solver)`. To share all
// stores would mix the arrays of `f(Matrix *out, const Matrix *in)`, so the caller's own arrays do
// not pass, nor do blocks between the roots' own cells. driver/slips/rivals.c tests for those.
static void see_other_roots(PointerSolver *solver, int holder, CellAccess access) {
    const Object *object = &solver_object(solver, holder)->object;
    if (!access.member)
        return;
    MemberStores stores = stores_to_member(solver, access.member);
    add_subset(solver->graph,
               is_roots_own_cell(object, access) ? stores.near_view : stores.far_view,
               cell_of(solver, holder, access));
}

static void show_other_roots(PointerSolver *solver, const Object *holder, CellAccess access,
                             SetId pointers) {
    if (!access.member)
        return;
    MemberStores stores = stores_to_member(solver, access.member);
    add_subset(solver->graph, pointers, stores.stored);
    if (!is_roots_own_cell(holder, access))
        add_subset(solver->graph, pointers, stores.stored_far);
}

static void add_older_pointer(PointerSolver *solver, int holder, CellAccess access) {
    int beyond = object_beyond(solver, holder, access);
    SetId cell = cell_of(solver, holder, access);
    add_member(solver->graph, cell, solver_object(solver, beyond)->start);
    add_subset(solver->graph,
               view_in(solver, stored_beyond(solver, holder), along_any_path(access)), cell);
    see_other_roots(solver, holder, access);
}

static void add_older_members(PointerSolver *solver, int holder, CellAccess access,
                              const Type *type) {
    if (is_pointer(type)) {
        access.pointee = type->plain->element;
        add_older_pointer(solver, holder, access);
    } else if (is_sequence(type)) {
        access.offsets = add_offsets(access.offsets, element_offsets(type, type->element));
        add_older_members(solver, holder, access, type->element);
    } else if (type->kind == TYPE_RECORD) {
        FOR_EACH (Field *const, field, type->record->fields) {
            Offsets offsets = add_offsets(access.offsets, (Offsets){.start = (*field)->offset});
            add_older_members(
                solver, holder,
                (CellAccess){offsets, .member = type->record->is_union ? NULL : *field},
                (*field)->declared);
        }
    }
}

// Where the reader's offsets and type tell which pointer it reads, that gets an object of its own.
// Otherwise the reader alone sees the object that stands for the rest.
static void read_older_pointers(PointerSolver *solver, int holder, CellReader reader) {
    CellAccess access = reader.access;
    const BlockCopy *copy = reader.copy;
    const Type *type = copy ? copy->type : NULL;
    bool is_placed = !is_any_offset(access.offsets);
    if (is_placed && type) {
        if (copy->size > type_size(type))
            access.offsets = add_offsets(access.offsets, (Offsets){.period = type_size(type)});
        add_older_members(solver, holder, access, type);
    } else if (is_placed && access.pointee) {
        add_older_pointer(solver, holder, access);
    } else if (access.pointee ||
               (type ? type_holds_address(type) : may_hold_older_pointers(solver, holder))) {
        connect(solver, reader, (PointerCell){any_access(), rest_set(solver, holder)});
        see_other_roots(solver, holder, access);
    }
}

// ---- Loads, stores and copies ----

// A variable keeps its declared type, whatever pointers a container of `void *` mixes its own with.
static bool may_access(PointerSolver *solver, int number, CellAccess access) {
    const Object *object = &solver_object(solver, number)->object;
    if (is_past_end(solver, number, access.offsets))
        return false;
    if (object->kind == OBJECT_GLOBAL)
        return type_admits(solver, object->global->declared, access);
    return object->kind != OBJECT_STACK ||
           type_admits(solver, op_result(object->allocation)->type->element, access);
}

// `reader` has the offsets from the referent.
static void read_referent(PointerSolver *solver, int member, CellReader reader) {
    Referent referent = solver->referents.items[member];
    reader.access.offsets = add_offsets(referent.offsets, reader.access.offsets);
    CellTable *table = &solver_object(solver, referent.object)->table;
    if (is_inert(&solver_object(solver, referent.object)->object) ||
        !may_access(solver, referent.object, reader.access))
        return;
    if (solver_object(solver, referent.object)->is_collapsed)
        connect(solver, reader, (PointerCell){any_access(), view_in(solver, table, any_access())});
    else if (reader.copy)
        add_reader(solver, table, reader);
    else
        add_subset(solver->graph, view_in(solver, table, reader.access), reader.result);
    if (stored_beyond(solver, referent.object))
        read_older_pointers(solver, referent.object, reader);
}

// All the loads, or all the stores, that access one set's referents in one way.
typedef struct {
    Watcher watcher;
    PointerSolver *solver;
    CellAccess access;
    SetId pointers;
} Accessor;

static void load_referent(Watcher *watcher, int member) {
    const Accessor *load = (const Accessor *)watcher;
    read_referent(load->solver, member, (CellReader){load->access, .result = load->pointers});
}

static void store_referent(Watcher *watcher, int member) {
    const Accessor *store = (const Accessor *)watcher;
    PointerSolver *solver = store->solver;
    Referent referent = solver->referents.items[member];
    const Object *object = &solver_object(solver, referent.object)->object;
    if (object->function || (object->kind == OBJECT_GLOBAL && object->global->is_constant))
        return;
    CellAccess access = store->access;
    access.offsets = add_offsets(referent.offsets, access.offsets);
    if (!may_access(solver, referent.object, access))
        return;
    add_subset(solver->graph, store->pointers, cell_of(solver, referent.object, access));
    CellTable *shared = stored_beyond(solver, referent.object);
    if (!shared)
        return;
    add_subset(solver->graph, store->pointers, cell_in(solver, shared, along_any_path(access)));
    show_other_roots(solver, object, access, store->pointers);
}

static SetId access_through(PointerSolver *solver, SetId set, CellAccess access,
                            void (*notice)(Watcher *watcher, int member)) {
    static const MemoTable accessors = {sizeof(Accessor)};
    if (solver->grain == GRAIN_MEMORY)
        return solver->all_memory;
    const Field *member = access.member;
    Accessor *accessor = memo_record(
        solver->memo, &accessors,
        MEMO_KEY((uint64_t)set, notice == load_referent, OFFSETS_KEY(access.offsets),
                 (uintptr_t)access.pointee, member ? (uint64_t)member->offset : UINT64_MAX,
                 is_restrict_member(member), access.is_recast, (uintptr_t)access.shape));
    if (!accessor->solver) {
        *accessor = (Accessor){{.notice = notice}, solver, access, new_set(solver->graph)};
        if (member && !access.is_recast)
            PUSH(solver->context, solver->member_accesses, ((SetAccess){set, access}));
        Overlay *overlay = notice == load_referent ? overlay_for_load(solver, set) : NULL;
        if (overlay)
            add_subset(solver->graph, overlay_view(overlay, access), accessor->pointers);
        watch_set(solver->graph, overlay ? overlay->others : set, &accessor->watcher);
    }
    return accessor->pointers;
}

SetId load_through(PointerSolver *solver, SetId set, CellAccess access) {
    return access_through(solver, set, access, load_referent);
}

SetId store_through(PointerSolver *solver, SetId set, CellAccess access) {
    return access_through(solver, set, access, store_referent);
}

static void copy_referent(Watcher *watcher, int member) {
    BlockCopy *copy = (BlockCopy *)watcher;
    read_referent(copy->solver, member, (CellReader){{.offsets = copy->from.moved}, .copy = copy});
}

void copy_block(PointerSolver *solver, Targets to, Targets from, int64_t size, const Type *type) {
    static const MemoTable copies = {sizeof(BlockCopy)};
    BlockCopy *copy =
        memo_record(solver->memo, &copies,
                    MEMO_KEY((uint64_t)to.set, OFFSETS_KEY(to.moved), (uint64_t)from.set,
                             OFFSETS_KEY(from.moved), (uint64_t)size, (uintptr_t)type));
    if (copy->solver || solver->grain == GRAIN_MEMORY)
        return;
    *copy = (BlockCopy){{.notice = copy_referent}, solver, to, from, size, type};
    watch_set(solver->graph, from.set, &copy->watcher);
}
