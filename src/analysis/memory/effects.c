// effects.c: sums up what ops do to memory, from the inside out and from callees to callers.
//
// Objects from outside the entry may overlap unless `restrict`, their types or a test at
// entry rule it out.
#include "analysis/memory/effects.h"

#include "analysis/calls/model.h"
#include "analysis/memory/kept.h"

typedef struct {
    Effects effects; // First, so that they lead to the rest.
    BitSet visible;
} FunctionEffects;

struct EffectTable {
    const Module *module;
    Context *context;
    const PointsTo *points_to;
    const Views *views;
    Memo *memo;
    BitSet globals;
    BitSet taken;                      // From tapes, or left for them to free.
    BitSet shared;                     // The objects that may overlap one another.
    BitSet separate, separate_written; // Those of the Separation.
    BitSet ambient; // Those that any code can reach with no pointer handed to it.
    // By index. Ops that do the same share theirs. A function's summary is at its function_index.
    Effects **ops;
    Effects *none;
    const Effects *entry;
};

const Effects *effects_of(const EffectTable *table, const Op *op) { return table->ops[op->index]; }

const BitSet *objects_visible_to_callers(const EffectTable *table, const Function *function) {
    return &((const FunctionEffects *)table->ops[function_index(function)])->visible;
}

const BitSet *objects_on_tapes(const EffectTable *table) { return &table->taken; }

void effects_add(Context *context, Effects *effects, const Effects *more) {
    bitset_unite(context, &effects->reads, &more->reads);
    bitset_unite(context, &effects->writes, &more->writes);
    bitset_unite(context, &effects->clobbers, &more->clobbers);
    bitset_unite(context, &effects->allocates, &more->allocates);
    bitset_unite(context, &effects->frees, &more->frees);
    bitset_unite(context, &effects->takes_away, &more->takes_away);
    effects->is_observable |= more->is_observable;
    effects->has_barrier |= more->has_barrier;
    effects->has_split_rule |= more->has_split_rule;
}

static bool may_overlap_others(const Program *program, const Object *object) {
    switch (object->kind) {
    case OBJECT_ARGUMENT:
        return !is_passed_by_value(program->entry, object->argument) &&
               !(object->argument->declared &&
                 (object->argument->declared->qualifiers & QUALIFIER_RESTRICT));
    case OBJECT_GLOBAL:
        return !object->global->is_constant;
    case OBJECT_BEYOND:
        return !(object->global && is_system_symbol(object->global->linking));
    default:
        return false;
    }
}

// The memory behind a `restrict` member is reached through no other, but two pointers may lead to
// the struct that holds it. Null for the objects that may overlap whatever they are reached
// through.
static const Field *only_way_to(const EffectTable *table, int number) {
    const Object *object = object_at(table->points_to, number);
    return is_restrict_member(object->member) && !object->is_summary ? object->member : NULL;
}

bool are_separated(const EffectTable *table, int first, int second) {
    return first != second && bitset_has(&table->separate, first) &&
           bitset_has(&table->separate, second) &&
           (bitset_has(&table->separate_written, first) ||
            bitset_has(&table->separate_written, second));
}

bool objects_may_overlap(const EffectTable *table, int first, int second) {
    return bitset_has(&table->shared, first) && bitset_has(&table->shared, second) &&
           !are_separated(table, first, second) &&
           only_way_to(table, first) == only_way_to(table, second) &&
           (table->views->objects[first].cells & table->views->objects[second].cells);
}

bool is_isolated(const EffectTable *table, int object) {
    const Effects *all = table->entry;
    if (!bitset_has(&table->separate, object))
        return false;
    FOR_EACH_BIT (other, &table->shared) {
        bool is_exposed = bitset_has(&all->writes, other) ||
                          (bitset_has(&all->reads, other) && bitset_has(&all->writes, object));
        if (is_exposed && other != object && !are_separated(table, object, other))
            return false;
    }
    return true;
}

// The objects that a write to a shared one may change. Two globals are always apart.
static const BitSet *overlapped_by(const EffectTable *table, int written, unsigned cells) {
    typedef struct {
        bool is_known;
        BitSet objects;
    } Overlapped;
    static const MemoTable overlaps = {sizeof(Overlapped)};
    bool is_global = bitset_has(&table->globals, written);
    const Field *member = only_way_to(table, written);
    bool is_separate = bitset_has(&table->separate_written, written);
    Overlapped *overlapped = memo_record(
        table->memo, &overlaps, MEMO_KEY(is_global, is_separate, (uintptr_t)member, cells));
    if (overlapped->is_known)
        return &overlapped->objects;
    overlapped->is_known = true;
    FOR_EACH_BIT (other, &table->shared)
        if ((table->views->objects[other].cells & cells) && only_way_to(table, other) == member &&
            !(is_global && bitset_has(&table->globals, other)) &&
            !(is_separate && bitset_has(&table->separate, other)))
            bitset_add(table->context, &overlapped->objects, other);
    return &overlapped->objects;
}

static void add_writes(const EffectTable *table, Effects *effects, const BitSet *objects,
                       unsigned cells) {
    bitset_unite(table->context, &effects->writes, objects);
    bitset_unite(table->context, &effects->clobbers, objects);
    if (!bitset_intersects(objects, &table->shared))
        return;
    FOR_EACH_BIT (written, objects)
        if (bitset_has(&table->shared, written))
            bitset_unite(table->context, &effects->clobbers, overlapped_by(table, written, cells));
}

static unsigned cells_at(const EffectTable *table, const Value *pointer) {
    CellKind kind = cell_kind(pointer->type->element);
    return may_pun(table->views, pointer, CELL_ANY & ~kind) ? CELL_ANY : kind;
}

static unsigned cells_stored(const EffectTable *table, const OpAccess *access) {
    if (!access->is_scalar)
        return CELL_ANY;
    return access->action == MEMORY_ADD ? CELL_FLOAT : cells_at(table, access->pointer);
}

static unsigned cells_written_by(const EffectTable *table, const Op *call, int position) {
    if (call_traits(call) & CALL_ONLY_COMPUTES)
        return cells_at(table, op_operand(call, position));
    if (call_takes_text(call, position))
        return CELL_INTEGER;
    bool is_state = (call_traits(call) & CALL_IS_SHALLOW) && call_takes_state(call, position);
    return is_state ? CELL_INTEGER | CELL_POINTER : CELL_ANY;
}

static void add_taken_away(const EffectTable *table, Effects *effects, const BitSet *objects) {
    FOR_EACH_BIT (object, objects) {
        ObjectKind kind = object_at(table->points_to, object)->kind;
        if (kind != OBJECT_STACK && kind != OBJECT_GLOBAL && object != FOREIGN_OBJECT)
            bitset_add(table->context, &effects->takes_away, object);
    }
}

static void add_opaque_call(const EffectTable *table, Effects *effects, const Op *call) {
    BitSet ambient = ambient_objects(table->points_to, call);
    bitset_unite(table->context, &effects->reads, &ambient);
    add_writes(table, effects, &ambient, CELL_ANY);
    BitSet kept = kept_objects(table->module, table->points_to, call);
    bitset_unite(table->context, &effects->reads, &kept);
    bitset_unite(table->context, &effects->clobbers, &kept);
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        BitSet reached = call_traits(call) & CALL_IS_SHALLOW
                             ? *pointees(table->points_to, argument)
                             : reachable_objects(table->points_to, argument);
        if (call_may_read(call, i))
            bitset_unite(table->context, &effects->reads, &reached);
        if (call_may_write(call, i))
            add_writes(table, effects, &reached, cells_written_by(table, call, i));
        if (call_may_write(call, i) && !(call_traits(call) & CALL_IS_SHALLOW))
            add_taken_away(table, effects, &reached);
    }
    effects->is_observable = !(call_traits(call) & CALL_ONLY_COMPUTES);
    const Rules *rules = op_callee(call) ? op_callee(call)->rules : NULL;
    effects->has_split_rule = rules && rules->first_pass && !rules->is_scalar;
}

static void add_access(const EffectTable *table, Effects *effects, const OpAccess *access) {
    const BitSet *objects = pointees(table->points_to, access->pointer);
    if (access->action & MEMORY_READ)
        bitset_unite(table->context, &effects->reads, objects);
    if (access->action & MEMORY_WRITE)
        add_writes(table, effects, objects, cells_stored(table, access));
    if (access->action & (MEMORY_FREE | MEMORY_FREE_LATER))
        bitset_unite(table->context, &effects->frees, objects);
}

static void add_memory_op(const EffectTable *table, Effects *effects, const Op *op) {
    OpAccesses accesses = op_accesses(op);
    for (int i = 0; i < accesses.count; i++)
        add_access(table, effects, &accesses.items[i]);
    if (op_is_allocation(op))
        bitset_unite(table->context, &effects->allocates,
                     pointees(table->points_to, op_result(op)));
    if (op->code == OP_REALLOC) { // Unlike a free it cannot be put off, so it counts as a write.
        add_writes(table, effects, pointees(table->points_to, op_result(op)), CELL_ANY);
        add_taken_away(table, effects, pointees(table->points_to, op_operand(op, 0)));
    }
    if (op->code == OP_TAPE_CLEAR || op->code == OP_TAPE_DESTROY || op->code == OP_TAPE_RELEASE)
        bitset_unite(table->context, &effects->clobbers, &table->taken);
}

static void add_own_effects(const EffectTable *table, Effects *effects, const Op *op) {
    if (is_opaque_call(op))
        add_opaque_call(table, effects, op);
    else if (op_class(op) == CLASS_MEMORY || op_class(op) == CLASS_TAPE)
        add_memory_op(table, effects, op);
    // A library may change what it has handed out, such as errno or the result of gmtime.
    if ((is_opaque_call(op) && effects->is_observable) ||
        (op_class(op) <= CLASS_COMPLEX && (op->flags & OP_VOLATILE)))
        bitset_add(table->context, &effects->clobbers, FOREIGN_OBJECT);
    effects->has_barrier = op_is_collective(op);
    effects->is_observable |= !op_is_plain(op) || op->code == OP_FAIL || op_is_collective(op) ||
                              op->code == OP_FETCH_ADD || op_class(op) == CLASS_TAPE;
}

static Effects *shared_effects(const EffectTable *table, const Op *op) {
    typedef struct {
        bool is_known;
        Effects effects;
    } SharedEffects;
    static const MemoTable accesses = {sizeof(SharedEffects)};
    OpAccess access = op_accesses(op).items[0];
    unsigned cells = access.action & MEMORY_WRITE ? cells_stored(table, &access) : 0;
    SharedEffects *shared = memo_record(
        table->memo, &accesses,
        MEMO_KEY((uintptr_t)pointees(table->points_to, access.pointer), op->code, cells));
    if (!shared->is_known)
        add_own_effects(table, &shared->effects, op);
    shared->is_known = true;
    return &shared->effects;
}

static Effects *own_effects(const EffectTable *table, const Op *op) {
    if (op_is_plain(op) && (op_is_pure(op) || op->code == OP_YIELD))
        return table->none;
    if (op_is_plain(op) && op_is_scalar_access(op))
        return shared_effects(table, op);
    Effects *effects = NEW(table->context, Effects);
    add_own_effects(table, effects, op);
    return effects;
}

// The other threads run this same program, so at a barrier they may have done whatever it does.
static void add_barrier_effects(const EffectTable *table, const Program *program) {
    OpList barriers = {0};
    FOR_EACH (Op *const, op, program->ops)
        if (op_is_barrier(*op))
            PUSH(table->context, barriers, *op);
    Effects all = {0};
    for (int i = 0; barriers.count && i < program->ops.count; i++)
        effects_add(table->context, &all, table->ops[i]);
    FOR_EACH (Op *const, op, barriers) {
        bitset_unite(table->context, &table->ops[(*op)->index]->reads, &all.reads);
        bitset_unite(table->context, &table->ops[(*op)->index]->clobbers, &all.clobbers);
    }
}

static void gather_region(const EffectTable *table, const Region *region, Effects *total) {
    for (const Op *op = region->first; op != region->last; op = op->next) {
        Effects *own = table->ops[op->index];
        if (own == table->none)
            continue;
        if (defined_callee(op))
            effects_add(table->context, own, table->ops[function_index(defined_callee(op))]);
        for (int i = 0; i < op->region_count; i++)
            gather_region(table, op->regions[i], own);
        effects_add(table->context, total, own);
    }
}

static bool summarize(const EffectTable *table, const Function *function) {
    Context *context = table->context;
    const BitSet *visible = objects_visible_to_callers(table, function);
    Effects *summary = table->ops[function_index(function)];
    Effects all = {0};
    gather_region(table, function->body, &all);
    bool changed = all.is_observable != summary->is_observable ||
                   all.has_split_rule != summary->has_split_rule ||
                   all.has_barrier != summary->has_barrier;
    summary->has_barrier = all.has_barrier;
    summary->has_split_rule = all.has_split_rule;
    summary->is_observable = all.is_observable;
    changed |= bitset_unite_common(context, &summary->reads, &all.reads, visible);
    changed |= bitset_unite_common(context, &summary->writes, &all.writes, visible);
    changed |= bitset_unite_common(context, &summary->clobbers, &all.clobbers, visible);
    changed |= bitset_unite_common(context, &summary->allocates, &all.allocates, visible);
    changed |= bitset_unite_common(context, &summary->frees, &all.frees, visible);
    changed |= bitset_unite_common(context, &summary->takes_away, &all.takes_away, visible);
    return changed;
}

static void add_pointees(const EffectTable *table, BitSet *objects, ValueList values) {
    for (int i = 0; i < values.count; i++)
        bitset_unite(table->context, objects, pointees(table->points_to, values.items[i]));
}

// What can be reached from the region's arguments, what it yields, and what is always there.
static BitSet boundary_objects(const EffectTable *table, const Region *region) {
    BitSet objects = {0};
    add_pointees(table, &objects, region->arguments);
    add_pointees(table, &objects, op_operand_values(table->context, region->last, 0));
    close_over_contents(table->points_to, &objects);
    bitset_unite(table->context, &objects, &table->ambient);
    return objects;
}

// What the op's regions reach without following a pointer in memory.
static BitSet objects_named_around(const EffectTable *table, const Op *op) {
    BitSet objects = {0};
    for (int i = 0; i < op->region_count; i++) {
        BitSet boundary = boundary_objects(table, op->regions[i]);
        bitset_unite(table->context, &objects, &boundary);
        FOR_EACH_NESTED_OP (inner, op->regions[i])
            for (int k = 0; k < inner->operands.count; k++)
                if (is_pointer(op_operand(inner, k)->type) &&
                    !ir_is_defined_within(op_operand(inner, k), op))
                    bitset_unite(table->context, &objects,
                                 pointees(table->points_to, op_operand(inner, k)));
    }
    return objects;
}

BitSet objects_visible_around(const EffectTable *table, const Op *op) {
    BitSet objects = objects_named_around(table, op);
    close_over_contents(table->points_to, &objects);
    return objects;
}

static bool precedes_every_read(const EffectTable *table, const Op *forget, int object) {
    FOR_EACH_NESTED_OP (op, op_function_body(forget))
        if (!op->region_count && op->code != OP_YIELD &&
            bitset_has(&effects_of(table, op)->reads, object) &&
            (op->index < forget->index || !op_ancestor_in(op, forget->parent)))
            return false;
    return true;
}

BitSet objects_outlasting_iteration(const EffectTable *table, const Op *loop) {
    BitSet objects = objects_named_around(table, loop);
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        const Op *variable =
            op->code == OP_FORGET ? ir_defined_by(op_operand(op, 0), OP_VARIABLE) : NULL;
        if (!variable || !type_holds_pointer(op_result(variable)->type->element))
            continue;
        int object = bitset_next(pointees(table->points_to, op_result(variable)), 0);
        if (!bitset_has(&table->ambient, object) && precedes_every_read(table, op, object))
            bitset_remove(&objects, object);
    }
    close_over_contents(table->points_to, &objects);
    return objects;
}

static void find_ambient_objects(EffectTable *table, const Program *program) {
    bitset_add(table->context, &table->ambient, FOREIGN_OBJECT);
    bitset_unite(table->context, &table->ambient, &table->globals);
    bitset_unite(table->context, &table->ambient, &table->shared);
    FOR_EACH (Op *const, op, program->ops)
        if (makes_pointer_from_integer(*op))
            add_pointees(table, &table->ambient, (*op)->results);
    close_over_contents(table->points_to, &table->ambient);
}

// Whether one argument, one global or one path from either leads to both.
static bool have_one_path(const PointsTo *ours, int our, const PointsTo *theirs, int their) {
    const Object *x = object_at(ours, our), *y = object_at(theirs, their);
    if (x->kind != y->kind || x->is_summary || y->is_summary)
        return false;
    if (x->kind == OBJECT_BEYOND)
        return x->offset == y->offset && x->type == y->type &&
               have_one_path(ours, x->holder, theirs, y->holder);
    return x->argument ? x->argument->position == y->argument->position : x->global == y->global;
}

int separate_object(const EffectTable *table, const Separation *separation, int object) {
    FOR_EACH_BIT (own, &table->shared)
        if (have_one_path(table->points_to, own, separation->points_to, object))
            return own;
    return -1;
}

static BitSet renumbered(const EffectTable *table, const Separation *separation,
                         const BitSet *objects) {
    BitSet own = {0};
    FOR_EACH_BIT (object, objects) {
        int number = separate_object(table, separation, object);
        if (number >= 0)
            bitset_add(table->context, &own, number);
    }
    return own;
}

static void classify_objects(EffectTable *table, const Program *program) {
    Context *context = table->context;
    for (int i = 0; i < object_count(table->points_to); i++) {
        const Object *object = object_at(table->points_to, i);
        if (object->kind == OBJECT_GLOBAL)
            bitset_add(context, &table->globals, i);
        if (object->allocation && object->allocation->code == OP_TAPE_TAKE)
            bitset_add(context, &table->taken, i);
        if (may_overlap_others(program, object))
            bitset_add(context, &table->shared, i);
    }
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_TAPE_FREE)
            bitset_unite(context, &table->taken, pointees(table->points_to, op_operand(*op, 1)));
}

const EffectTable *analyze_effects(const Program *program, const Views *views,
                                   const Separation *separation) {
    Context *context = program->context;
    EffectTable *table = NEW(context, EffectTable);
    *table = (EffectTable){.module = program->module,
                           .context = context,
                           .points_to = views->points_to,
                           .views = views,
                           .memo = memo_new(context)};
    table->ops = NEW_ARRAY(context, Effects *, program->ops.count);
    table->none = NEW(context, Effects);
    classify_objects(table, program);
    if (separation) {
        table->separate = renumbered(table, separation, &separation->objects);
        table->separate_written = renumbered(table, separation, &separation->written);
    }
    find_ambient_objects(table, program);
    FOR_EACH (Op *const, op, program->ops)
        table->ops[(*op)->index] = own_effects(table, *op);
    add_barrier_effects(table, program);
    FOR_EACH (Function *const, function, program->functions) {
        FunctionEffects *summary = NEW(context, FunctionEffects);
        summary->visible = boundary_objects(table, (*function)->body);
        table->ops[function_index(*function)] = &summary->effects;
    }
    table->entry = table->ops[function_index(program->entry)];
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (Function *const, function, program->functions)
            changed |= summarize(table, *function);
    }
    return table;
}
