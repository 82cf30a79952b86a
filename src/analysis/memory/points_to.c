// points_to.c: Andersen's analysis over a whole program, blind to flow and to calling context.
//
// It is solved over *referents*: an object with a byte offset, or with ANYWHERE once an index has
// moved the pointer. That keeps the pointer members of a struct apart. Sets only grow, and the
// program is swept until none does.
#include "analysis/memory/points_to.h"

#include "analysis/calls/model.h"
#include "support/hash.h"

enum { ANYWHERE = -1, LARGEST_OFFSET = 4096, RECORDS_IN_REACH = 4 };

typedef struct {
    int object;
    int64_t offset;
    BitSet contents; // Referents.
} Referent;

typedef struct {
    Object object;
    IntList referents;
} ObjectEntry;

typedef struct {
    BitSet referents, objects;
} Targets;

typedef struct {
    const Value *address;
    Targets targets;
    UT_hash_handle hh;
} AddressEntry;

struct PointsTo {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    Context *context;
    ARRAY(ObjectEntry *) objects;
    ARRAY(Referent *) referents;
    Targets *values; // By index.
    AddressEntry *addresses;
    Targets nothing;
    Targets exposed; // What pointers that were turned into integers point to.
    int64_t reach;   // Offsets past a few structs come from a cycle that adds a member's each time.
    bool changed;
};

int object_count(const PointsTo *points_to) { return points_to->objects.count; }

const Object *object_at(const PointsTo *points_to, int object) {
    return &points_to->objects.items[object]->object;
}

static int referent_in(PointsTo *solver, int object, int64_t offset) {
    if (offset < 0 || offset > LARGEST_OFFSET || offset > solver->reach)
        offset = ANYWHERE;
    IntList *referents = &solver->objects.items[object]->referents;
    for (int i = 0; i < referents->count; i++)
        if (solver->referents.items[referents->items[i]]->offset == offset)
            return referents->items[i];
    Referent *referent = NEW(solver->context, Referent);
    *referent = (Referent){.object = object, .offset = offset};
    PUSH(solver->context, *referents, solver->referents.count);
    PUSH(solver->context, solver->referents, referent);
    return solver->referents.count - 1;
}

static int add_object(PointsTo *solver, Object object) {
    ObjectEntry *entry = NEW(solver->context, ObjectEntry);
    entry->object = object;
    PUSH(solver->context, solver->objects, entry);
    return solver->objects.count - 1;
}

static void add_target(PointsTo *solver, Targets *targets, int referent) {
    solver->changed |= bitset_add(solver->context, &targets->referents, referent);
    bitset_add(solver->context, &targets->objects, solver->referents.items[referent]->object);
}

static void add_targets(PointsTo *solver, Targets *targets, const BitSet *referents) {
    if (!bitset_is_subset(referents, &targets->referents))
        FOR_EACH_BIT (referent, referents)
            add_target(solver, targets, referent);
}

static void add_contents(PointsTo *solver, int referent, const BitSet *referents) {
    Referent *holder = solver->referents.items[referent];
    if (!bitset_unite(solver->context, &holder->contents, referents))
        return;
    solver->changed = true;
    FOR_EACH_BIT (held, referents)
        bitset_add(solver->context, &solver->objects.items[holder->object]->object.contents,
                   solver->referents.items[held]->object);
}

static BitSet anywhere_in(PointsTo *solver, const BitSet *objects) {
    BitSet referents = {0};
    FOR_EACH_BIT (object, objects)
        bitset_add(solver->context, &referents, referent_in(solver, object, ANYWHERE));
    return referents;
}

static void add_held_object(PointsTo *solver, int holder, int held) {
    BitSet referents = {0};
    bitset_add(solver->context, &referents, referent_in(solver, held, ANYWHERE));
    add_contents(solver, referent_in(solver, holder, ANYWHERE), &referents);
}

// Whatever ran before the entry may have left pointers in `holder`.
static void add_object_beyond(PointsTo *solver, int holder) {
    const Object *near = object_at(solver, holder);
    int beyond = add_object(
        solver,
        (Object){.kind = OBJECT_BEYOND, .argument = near->argument, .global = near->global});
    add_held_object(solver, holder, beyond);
    add_held_object(solver, beyond, beyond);
}

static Targets *find_targets(const PointsTo *solver, const Value *value) {
    if (!ir_is_constant(value))
        return &solver->values[value->index];
    AddressEntry *entry = NULL;
    HASH_FIND_PTR(solver->addresses, &value, entry);
    return entry ? &entry->targets : NULL;
}

// A library's handle leads to nothing that the program can touch.
static const Targets *targets_of(const PointsTo *solver, const Value *value) {
    bool may_point = is_pointer(value->type) && !is_library_handle(value->type);
    const Targets *targets = may_point ? find_targets(solver, value) : NULL;
    return targets ? targets : &solver->nothing;
}

static void add_address(PointsTo *solver, const Value *address);

static void add_initializer(PointsTo *solver, int global, const Initializer *initializer) {
    if (!initializer)
        return;
    if (initializer->value) {
        add_address(solver, initializer->value);
        FOR_EACH_BIT (held, pointees(solver, initializer->value))
            add_held_object(solver, global, held);
    }
    for (int i = 0; i < initializer->parts.count; i++)
        add_initializer(solver, global, initializer->parts.items[i]);
}

static bool holds_any_pointer(const Type *type) {
    if (is_sequence(type))
        return holds_any_pointer(type->element);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (holds_any_pointer(type->record->fields.items[i]->declared))
            return true;
    return is_pointer(type);
}

static void add_address(PointsTo *solver, const Value *address) {
    bool is_global = address->kind == VALUE_GLOBAL;
    if ((!is_global && address->kind != VALUE_FUNCTION) || find_targets(solver, address))
        return;
    Context *context = solver->context;
    int object = add_object(
        solver, is_global ? (Object){.kind = OBJECT_GLOBAL, .global = address->global}
                          : (Object){.kind = OBJECT_FUNCTION, .function = address->function});
    AddressEntry *entry = NEW(context, AddressEntry);
    entry->address = address;
    HASH_ADD_PTR(solver->addresses, address, entry);
    add_target(solver, &entry->targets, referent_in(solver, object, 0));
    if (!is_global)
        return;
    const Global *global = address->global;
    add_initializer(solver, object, global->initializer);
    if (!(global->is_constant && global->is_defined) && holds_any_pointer(global->declared))
        add_object_beyond(solver, object);
}

static void add_objects_of(PointsTo *solver, const Op *op) {
    bool is_direct_call = op->code == OP_CALL && op_callee(op);
    for (int i = is_direct_call; i < op->operands.count; i++)
        add_address(solver, op_operand(op, i));
    if (op->code == OP_FIELD && RECORDS_IN_REACH * op->field->record->size > solver->reach)
        solver->reach = RECORDS_IN_REACH * op->field->record->size;
    if (!op_is_allocation(op))
        return;
    bool is_stack = op_storage(op) == STORAGE_STACK || op_storage(op) == STORAGE_SHARED;
    int object = add_object(
        solver, (Object){.kind = is_stack ? OBJECT_STACK : OBJECT_HEAP, .allocation = op});
    add_target(solver, find_targets(solver, op_result(op)), referent_in(solver, object, 0));
}

static void add_entry_objects(PointsTo *solver, const Function *entry) {
    for (int i = 0; i < entry->body->arguments.count; i++) {
        const Value *argument = entry->body->arguments.items[i];
        if (!is_pointer(argument->type))
            continue;
        int object = add_object(solver, (Object){.kind = OBJECT_ARGUMENT, .argument = argument});
        add_target(solver, find_targets(solver, argument), referent_in(solver, object, 0));
        const Type *pointee = argument->type->element;
        if (pointee->kind == TYPE_RECORD || type_size(pointee) == 1 || holds_any_pointer(pointee))
            add_object_beyond(solver, object);
    }
}

// ---- Constraints ----

static void flow(FlowVisitor *visitor, Value *from, Value *to) {
    PointsTo *solver = (PointsTo *)visitor;
    if (is_pointer(to->type))
        add_targets(solver, find_targets(solver, to), &targets_of(solver, from)->referents);
}

static int64_t moved(int64_t offset, int64_t distance) {
    return offset == ANYWHERE || distance == ANYWHERE ? ANYWHERE : offset + distance;
}

static void move_pointer(PointsTo *solver, const Op *op, int64_t distance) {
    FOR_EACH_BIT (from, &targets_of(solver, op_operand(op, 0))->referents) {
        const Referent *referent = solver->referents.items[from];
        add_target(solver, find_targets(solver, op_result(op)),
                   referent_in(solver, referent->object, moved(referent->offset, distance)));
    }
}

static void convert_pointer(PointsTo *solver, Value *from, Value *to) {
    if (is_pointer(from->type) && is_pointer(to->type)) {
        flow(&solver->visitor, from, to);
    } else if (is_pointer(to->type)) {
        add_targets(solver, find_targets(solver, to), &solver->exposed.referents);
    } else if (is_pointer(from->type) && to->type->kind != TYPE_BOOL) {
        BitSet referents = anywhere_in(solver, pointees(solver, from));
        add_targets(solver, &solver->exposed, &referents);
    }
}

static void load_pointer(PointsTo *solver, const Op *load) {
    FOR_EACH_BIT (from, &targets_of(solver, op_operand(load, 0))->referents) {
        const Referent *referent = solver->referents.items[from];
        FOR_EACH (const int, other, solver->objects.items[referent->object]->referents) {
            const Referent *cell = solver->referents.items[*other];
            if (cell == referent || cell->offset == ANYWHERE || referent->offset == ANYWHERE)
                add_targets(solver, find_targets(solver, op_result(load)), &cell->contents);
        }
    }
}

static void store_pointer(PointsTo *solver, const Op *store) {
    FOR_EACH_BIT (referent, &targets_of(solver, op_operand(store, 0))->referents)
        add_contents(solver, referent, &targets_of(solver, op_operand(store, 1))->referents);
}

static void copy_between(PointsTo *solver, const Referent *to, const Referent *from, int64_t size) {
    const IntList *cells = &solver->objects.items[from->object]->referents;
    for (int i = 0; i < cells->count; i++) {
        const Referent *cell = solver->referents.items[cells->items[i]];
        int64_t distance = ANYWHERE;
        if (cell->offset != ANYWHERE && from->offset != ANYWHERE) {
            distance = cell->offset - from->offset;
            if (distance < 0 || distance >= size)
                continue;
        }
        if (!bitset_is_empty(&cell->contents))
            add_contents(solver, referent_in(solver, to->object, moved(to->offset, distance)),
                         &cell->contents);
    }
}

static void copy_pointers(PointsTo *solver, const Value *destination, const Value *source,
                          const Value *bytes) {
    int64_t size = bytes->kind == VALUE_INTEGER ? bytes->integer : INT64_MAX;
    FOR_EACH_BIT (to, &targets_of(solver, destination)->referents)
        FOR_EACH_BIT (from, &targets_of(solver, source)->referents)
            copy_between(solver, solver->referents.items[to], solver->referents.items[from], size);
}

// The callee may give back, or store, a pointer to anything that it can reach.
static void call_opaque(PointsTo *solver, const Op *call) {
    bool keeps_pointers = call_traits(call) & CALL_KEEPS_POINTERS;
    bool gives_pointer = call->results.count && is_pointer(op_result(call)->type);
    if (!keeps_pointers && !gives_pointer)
        return;
    BitSet known = ambient_objects(solver, call);
    BitSet written = keeps_pointers ? ambient_objects(solver, call) : (BitSet){0};
    bitset_add(solver->context, &known, FOREIGN_OBJECT);
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(solver, op_operand(call, i));
        bitset_unite(solver->context, &known, &reached);
        if (keeps_pointers && call_may_write(call, i))
            bitset_unite(solver->context, &written, &reached);
    }
    BitSet referents = anywhere_in(solver, &known);
    FOR_EACH_BIT (object, &written)
        add_contents(solver, referent_in(solver, object, ANYWHERE), &referents);
    if (!gives_pointer)
        return;
    Targets *result = find_targets(solver, op_result(call));
    if (keeps_pointers || type_size(op_result(call)->type->element) == 1)
        add_targets(solver, result, &referents);
    else // The C library points into an argument only with a char * or a void *.
        add_target(solver, result, referent_in(solver, FOREIGN_OBJECT, ANYWHERE));
}

static void constrain(PointsTo *solver, const Op *op) {
    switch (op->code) {
    case OP_INDEX:
        move_pointer(solver, op, ir_is_integer(op_operand(op, 1), 0) ? 0 : ANYWHERE);
        break;
    case OP_FIELD:
        move_pointer(solver, op, op->field->offset);
        break;
    case OP_CONVERT:
    case OP_BITCAST:
        convert_pointer(solver, op_operand(op, 0), op_result(op));
        break;
    case OP_LOAD:
        if (is_pointer(op_result(op)->type))
            load_pointer(solver, op);
        break;
    case OP_STORE:
        if (is_pointer(op_operand(op, 1)->type))
            store_pointer(solver, op);
        break;
    case OP_COPY:
        copy_pointers(solver, op_operand(op, 0), op_operand(op, 1), op_operand(op, 2));
        break;
    case OP_REALLOC:
        copy_pointers(solver, op_result(op), op_operand(op, 0), op_operand(op, 1));
        break;
    default:
        visit_flows(op, &solver->visitor);
    }
}

const PointsTo *analyze_points_to(const Program *program, bool ignore_indirect_calls) {
    Context *context = program->module->context;
    PointsTo *solver = NEW(context, PointsTo);
    solver->visitor.visit = flow;
    solver->context = context;
    solver->values = NEW_ARRAY(context, Targets, program->values.count);
    add_object(solver, (Object){.kind = OBJECT_FOREIGN});
    add_held_object(solver, FOREIGN_OBJECT, FOREIGN_OBJECT);
    add_target(solver, &solver->exposed, referent_in(solver, FOREIGN_OBJECT, ANYWHERE));
    add_entry_objects(solver, program->entry);
    FOR_EACH (Op *const, op, program->ops)
        add_objects_of(solver, *op);

    while (solver->changed) {
        solver->changed = false;
        // Callers first, as most pointers flow inward.
        for (int i = program->functions.count - 1; i >= 0; i--)
            FOR_EACH_NESTED_OP (op, program->functions.items[i]->body) {
                if (!is_opaque_call(op))
                    constrain(solver, op);
                else if (op_callee(op) || !ignore_indirect_calls)
                    call_opaque(solver, op);
            }
    }
    return solver;
}

// ---- Queries ----

static const char *allocation_name(const Op *allocation) {
    const Value *block = op_result(allocation);
    FOR_EACH_USE (use, block)
        if (!block->name && use->user->code == OP_CONVERT)
            return op_result(use->user)->name;
    return block->name;
}

const char *describe_object(const PointsTo *points_to, int object) {
    const Object *known = object_at(points_to, object);
    const char *name = NULL;
    if (known->allocation)
        name = allocation_name(known->allocation);
    else if (known->argument || known->global)
        name = known->argument ? known->argument->name : known->global->name;
    if (name)
        return format(points_to->context, "%s'%s'",
                      known->kind == OBJECT_BEYOND ? "the memory behind " : "", name);
    if (known->allocation)
        return format(points_to->context, "the memory of line %d",
                      known->allocation->location.line);
    return known->argument ? "the result" : "memory that belongs to other code";
}

const BitSet *pointees(const PointsTo *points_to, const Value *value) {
    return &targets_of(points_to, value)->objects;
}

bool points_to_start(const PointsTo *points_to, const Value *pointer) {
    FOR_EACH_BIT (referent, &targets_of(points_to, pointer)->referents)
        if (points_to->referents.items[referent]->offset != 0)
            return false;
    return true;
}

bool makes_pointer_from_integer(const Op *op) {
    return (op->code == OP_CONVERT || op->code == OP_BITCAST) && is_pointer(op_result(op)->type) &&
           !is_pointer(op_operand(op, 0)->type);
}

void close_over_contents(const PointsTo *points_to, BitSet *objects) {
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH_BIT (object, objects)
            grew |=
                bitset_unite(points_to->context, objects, &object_at(points_to, object)->contents);
    }
}

BitSet reachable_objects(const PointsTo *points_to, const Value *value) {
    BitSet objects = {0};
    bitset_unite(points_to->context, &objects, pointees(points_to, value));
    close_over_contents(points_to, &objects);
    return objects;
}

// Whether the callee may run code of the program's that is not part of the analysis.
static bool may_run_user_code(const PointsTo *points_to, const Op *call) {
    if (call_traits(call) & (CALL_IS_SEALED | CALL_IS_SHALLOW))
        return false;
    if (!op_callee(call) || op_callee(call)->refusal || op_callee(call)->body)
        return true;
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(points_to, op_operand(call, i));
        FOR_EACH_BIT (object, &reached)
            if (object_at(points_to, object)->kind == OBJECT_FUNCTION)
                return true;
    }
    return false;
}

BitSet ambient_objects(const PointsTo *points_to, const Op *call) {
    unsigned traits = call_traits(call);
    bool uses_all_globals = may_run_user_code(points_to, call);
    BitSet objects = {0};
    if (traits & (CALL_READS_STATE | CALL_WRITES_STATE))
        bitset_add(points_to->context, &objects, FOREIGN_OBJECT);
    for (const AddressEntry *entry = points_to->addresses; entry; entry = entry->hh.next) {
        int i = bitset_next(&entry->targets.objects, 0);
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_GLOBAL || object->global->is_constant)
            continue;
        bool is_external = object->global->linkage != LINKAGE_INTERNAL;
        if (uses_all_globals || (is_external && (traits & CALL_USES_GLOBALS)))
            bitset_add(points_to->context, &objects, i);
    }
    close_over_contents(points_to, &objects);
    return objects;
}
