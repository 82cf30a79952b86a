// constraints.c: says where each pointer of the program gets its targets from.
//
// Pointers that are computed alike share one set: a cast, a member's address, a parameter that one
// call passes, and two loads through one pointer. Only where values join is there a new set.
#include "analysis/memory/layout.h"
#include "analysis/memory/solver/solver.h"
#include "analysis/memory/views.h"

enum { LEAST_STEPS = 20000000, STEPS_PER_OP = 200 };

typedef struct {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    PointerSolver *solver;
    bool ignores_indirect_calls;
    ValueList *sources; // By index: the pointers that regions, calls and selects hand to it.
    BitSet is_open;     // By index: its targets are being worked out.
} ProgramReading;

bool may_point_to_objects(const Value *value) {
    return is_pointer(value->type) && !is_library_handle(value->type);
}

static Targets *new_targets(const PointerSolver *solver, Targets targets) {
    Targets *copy = NEW(solver->context, Targets);
    *copy = targets;
    return copy;
}

// ---- Objects ----

static const Targets *targets_of_address(PointerSolver *solver, Value *address);

static void add_initializer(PointerSolver *solver, int global, CellAccess access, const Type *type,
                            const Initializer *initializer) {
    if (!initializer)
        return;
    const Targets *targets =
        initializer->value ? targets_of_address(solver, initializer->value) : NULL;
    if (targets) {
        access = is_pointer(type)
                     ? (CellAccess){access.offsets, access.member, .pointee = type->plain->element}
                     : (CellAccess){.offsets = access.offsets};
        Targets moved = initializer->offset ? move_targets(solver, *targets,
                                                           (Offsets){.start = initializer->offset})
                                            : *targets;
        add_targets(solver, moved, cell_of(solver, global, access));
    }
    for (int i = 0; i < initializer->parts.count; i++) {
        const Field *field = is_sequence(type) ? NULL : type->record->fields.items[i];
        Offsets offsets =
            field ? (Offsets){.start = field->offset} : element_offsets(type, type->element);
        add_initializer(solver, global,
                        (CellAccess){.offsets = add_offsets(access.offsets, offsets)},
                        field ? field->declared : type->element, initializer->parts.items[i]);
    }
}

static void add_global(PointerSolver *solver, int object, Targets address) {
    const Global *global = solver_object(solver, object)->object.global;
    make_root(solver, object);
    add_initializer(solver, object, (CellAccess){0}, global->declared, global->initializer);
    if (!global->is_constant)
        add_targets(solver, address, solver->globals);
    if (!global->is_constant && global->linkage != LINKAGE_INTERNAL)
        add_targets(solver, address, solver->external_globals);
}

// Null unless the value is the address of a global or of a function.
static const Targets *targets_of_address(PointerSolver *solver, Value *address) {
    bool is_global = address->kind == VALUE_GLOBAL;
    if (!is_global && address->kind != VALUE_FUNCTION)
        return NULL;
    Targets *targets = pointer_map_find(solver->addresses, address);
    if (targets)
        return targets;
    int object = add_object(
        solver, is_global ? (Object){.kind = OBJECT_GLOBAL, .global = address->global}
                          : (Object){.kind = OBJECT_FUNCTION, .function = address->function});
    targets = new_targets(solver, targets_at(solver, object, (Offsets){0}));
    pointer_map_set(solver->context, &solver->addresses, address, targets);
    PUSH(solver->context, solver->named, address);
    if (is_global)
        add_global(solver, object, *targets);
    return targets;
}

static int add_pointed_object(PointerSolver *solver, const Value *pointer, Object object) {
    int number = add_object(solver, object);
    solver->values[pointer->index] = new_targets(solver, targets_at(solver, number, (Offsets){0}));
    return number;
}

static void add_objects_of(PointerSolver *solver, const Op *op) {
    bool is_direct_call = op->code == OP_CALL && op_callee(op);
    for (int i = is_direct_call; i < op->operands.count; i++)
        targets_of_address(solver, op_operand(op, i));
    if (!op_is_allocation(op))
        return;
    bool is_stack = op_storage(op) == STORAGE_STACK || op_storage(op) == STORAGE_SHARED;
    add_pointed_object(solver, op_result(op),
                       (Object){.kind = is_stack ? OBJECT_STACK : OBJECT_HEAP, .allocation = op});
}

static void add_objects(PointerSolver *solver) {
    int foreign = add_object(solver, (Object){.kind = OBJECT_FOREIGN});
    solver->foreign = targets_at(solver, foreign, any_offset()).set;
    add_subset(solver->graph, solver->foreign, cell_of(solver, foreign, any_access()));
    add_subset(solver->graph, solver->foreign, solver->exposed);
    FOR_EACH (Value *const, argument, solver->program->entry->body->arguments)
        if (is_pointer((*argument)->type))
            make_root(solver,
                      add_pointed_object(solver, *argument,
                                         (Object){.kind = OBJECT_ARGUMENT, .argument = *argument}));
    FOR_EACH (Op *const, op, solver->program->ops)
        add_objects_of(solver, *op);
}

// ---- Addresses ----

// The member that the pointer is the decayed array of, or null.
static const Op *array_member(const Value *pointer) {
    const Value *array = ir_operand_of(pointer, OP_CONVERT);
    const Op *member = array ? ir_defined_by(array, OP_FIELD) : NULL;
    return member && is_sequence(member->field->declared) ? member : NULL;
}

// A subscript stays within a member array, unless it counts bytes.
static Offsets subscript_offsets(const Op *index) {
    const Type *element = op_result(index)->type->element;
    const Op *member = array_member(op_operand(index, 0));
    if (ir_is_integer(op_operand(index, 1), 0))
        return (Offsets){0};
    if (member && !is_raw_type(element))
        return element_offsets(member->field->declared, element);
    return type_size(element) > 0 ? (Offsets){.period = type_size(element)} : any_offset();
}

static bool lies_in_union(const Value *address) {
    for (; address->kind == VALUE_RESULT && op_moves_pointer(address->op);
         address = op_operand(address->op, 0))
        if (address->op->code == OP_FIELD && address->op->field->record->is_union)
            return true;
    return false;
}

static const Field *member_at(const Value *address) {
    const Value *array = ir_defined_by(address, OP_INDEX) ? op_operand(address->op, 0) : address;
    const Op *member = array_member(array) ? array_member(array) : ir_defined_by(address, OP_FIELD);
    bool is_named = member && innermost_type(member->field->declared) == address->type->element;
    return is_named && !lies_in_union(address) ? member->field : NULL;
}

// ---- Pointers ----

static Targets targets_of(ProgramReading *reading, Value *value);

static SetId access_at(ProgramReading *reading, Value *address,
                       SetId (*through)(PointerSolver *solver, SetId set, CellAccess access)) {
    Targets targets = targets_of(reading, address);
    const Type *pointer = address->type->element;
    CellAccess access = {targets.moved, member_at(address), .pointee = pointer->element};
    int64_t offset = 0;
    for (; ir_defined_by(address, OP_FIELD); address = op_operand(address->op, 0))
        offset += address->op->field->offset;
    access = with_shape(reading->solver, address->type->element, offset, access);
    return through(reading->solver, targets.set, access);
}

static SetId load_pointer(ProgramReading *reading, const Op *load) {
    SetId loaded = access_at(reading, op_operand(load, 0), load_through);
    if (reading->solver->grain == GRAIN_MEMORY || !lies_in_union(op_operand(load, 0)))
        return loaded;
    if (is_link(op_result(load)->type))
        return links_among(reading->solver, loaded);
    note_numbers_from_union(reading->solver, loaded);
    return loaded;
}

static Targets load_targets(ProgramReading *reading, const Op *load) {
    Value *kept = kept_pointer_at(reading->solver, op_operand(load, 0));
    if (kept) {
        SetId records = targets_of(reading, op_operand(load, 0)).set;
        PUSH(reading->solver->context, reading->solver->kept_records, records);
        return targets_of(reading, kept);
    }
    return (Targets){.set = load_pointer(reading, load)};
}

static SetId call_opaque(ProgramReading *reading, const Op *call) {
    PointerSolver *solver = reading->solver;
    if (!op_callee(call) && reading->ignores_indirect_calls)
        return solver->nothing;
    Targets *arguments = NEW_ARRAY(solver->context, Targets, call->operands.count);
    for (int i = 1; i < call->operands.count; i++)
        arguments[i] = targets_of(reading, op_operand(call, i));
    return constrain_opaque_call(solver, call, arguments);
}

static void add_sources(ProgramReading *reading, const Value *value, SetId set) {
    FOR_EACH (Value *const, source, reading->sources[value->index])
        add_targets(reading->solver, targets_of(reading, *source), set);
}

static bool is_join(const ProgramReading *reading, const Value *value) {
    return reading->sources[value->index].count > 1;
}

static Targets derive_targets(ProgramReading *reading, const Value *value) {
    PointerSolver *solver = reading->solver;
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (reading->sources[value->index].count)
        return targets_of(reading, reading->sources[value->index].items[0]);
    if (!op)
        return (Targets){0};
    if (makes_pointer_from_integer(op))
        return (Targets){.set = solver->exposed};
    switch (op->code) {
    case OP_INDEX:
        return move_targets(solver, targets_of(reading, op_operand(op, 0)), subscript_offsets(op));
    case OP_FIELD:
        return move_targets(solver, targets_of(reading, op_operand(op, 0)),
                            (Offsets){.start = op->field->offset});
    case OP_CONVERT:
    case OP_BITCAST:
        return targets_of(reading, op_operand(op, 0));
    case OP_LOAD:
        return load_targets(reading, op);
    default:
        return (Targets){.set = is_opaque_call(op) ? call_opaque(reading, op) : solver->nothing};
    }
}

// A value gets a set of its own if it is a join, or is needed in order to derive itself.
static Targets targets_of(ProgramReading *reading, Value *value) {
    PointerSolver *solver = reading->solver;
    if (!may_point_to_objects(value))
        return (Targets){0};
    if (ir_is_constant(value))
        return targets_of_address(solver, value) ? *targets_of_address(solver, value)
                                                 : (Targets){0};
    Targets **known = &solver->values[value->index];
    if (*known)
        return **known;
    if (is_join(reading, value) || !bitset_add(solver->context, &reading->is_open, value->index)) {
        *known = new_targets(solver, (Targets){.set = new_set(solver->graph)});
        return **known;
    }
    Targets derived = derive_targets(reading, value);
    if (*known)
        add_targets(solver, derived, (*known)->set);
    else
        *known = new_targets(solver, derived);
    return **known;
}

static void note_flow(FlowVisitor *visitor, Value *from, Value *to) {
    ProgramReading *reading = (ProgramReading *)visitor;
    bool is_address =
        !ir_is_constant(from) || from->kind == VALUE_GLOBAL || from->kind == VALUE_FUNCTION;
    ValueList *sources = &reading->sources[to->index];
    if (may_point_to_objects(to) && is_address && from != to &&
        !(sources->count && LAST(*sources) == from))
        PUSH(reading->solver->context, *sources, from);
}

// ---- Ops ----

// What the block is an array of, where its pointers and its size show that; otherwise null.
static const Type *copied_type(const Value *pointer, const Value *bytes) {
    const Type *type = type_before_casts(pointer);
    if (is_raw_type(type) || type_size(type) <= 0)
        return NULL;
    bool is_one = bytes->kind == VALUE_INTEGER && bytes->integer <= type_size(type);
    const Op *member = ir_defined_by(typed_pointer(pointer), OP_FIELD);
    bool runs_on = member && !is_sequence(member->field->declared);
    bool is_array = type->kind != TYPE_RECORD || is_multiple_of(bytes, type_size(type));
    return is_one || (is_array && !runs_on) ? type : NULL;
}

// Whether all the pointers that a value of the type can hold are few members, and named as such.
static bool names_its_pointers(const Type *type) {
    if (is_sequence(type))
        return is_real_type(innermost_type(type)) && !is_raw_type(innermost_type(type));
    if (type->kind != TYPE_RECORD)
        return true;
    for (int i = 0; i < type->record->fields.count; i++)
        if (!names_its_pointers(type->record->fields.items[i]->declared))
            return false;
    return !type->record->is_union;
}

typedef struct {
    PointerSolver *solver;
    Targets to, from;
    const Type *type;
} StructCopy;

static void copy_members(const StructCopy *copy, const Record *record, int64_t start) {
    PointerSolver *solver = copy->solver;
    FOR_EACH (Field *const, field, record->fields) {
        const Type *type = (*field)->declared->plain;
        Offsets place = {.start = start + (*field)->offset};
        if (type->kind == TYPE_RECORD)
            copy_members(copy, type->record, place.start);
        if (!is_pointer(type))
            continue;
        CellAccess load = {move_targets(solver, copy->from, place).moved, *field,
                           .pointee = type->element};
        load = with_shape(solver, copy->type, place.start, load);
        CellAccess store = load;
        store.offsets = move_targets(solver, copy->to, place).moved;
        add_subset(solver->graph, load_through(solver, copy->from.set, load),
                   store_through(solver, copy->to.set, store));
    }
}

// An assignment of a struct is read as one for each of its members.
static bool copy_struct(ProgramReading *reading, Value *to, Value *from, const Value *bytes) {
    const Type *type = type_before_casts(from);
    if (type->kind != TYPE_RECORD || type != type_before_casts(to) ||
        !ir_is_integer(bytes, type_size(type)) || !names_its_pointers(type))
        return false;
    Targets destination = targets_of(reading, to);
    StructCopy copy = {reading->solver, destination, targets_of(reading, from), type};
    copy_members(&copy, type->record, 0);
    return true;
}

static void copy_pointers(ProgramReading *reading, Value *to, Value *from, const Value *bytes) {
    if (copy_struct(reading, to, from, bytes))
        return;
    bool is_known =
        bytes->kind == VALUE_INTEGER && bytes->integer > 0 && bytes->integer < UNKNOWN_SIZE;
    const Type *type = copied_type(from, bytes) ? copied_type(from, bytes) : copied_type(to, bytes);
    Targets destination = targets_of(reading, to);
    copy_block(reading->solver, destination, targets_of(reading, from),
               is_known ? bytes->integer : UNKNOWN_SIZE, type);
}

static bool exposes_pointer(const Op *op) {
    return (op->code == OP_CONVERT || op->code == OP_BITCAST) && !is_pointer(op_result(op)->type) &&
           op_result(op)->type->kind != TYPE_BOOL;
}

static void constrain(ProgramReading *reading, const Op *op) {
    PointerSolver *solver = reading->solver;
    if (op->code == OP_STORE && may_point_to_objects(op_operand(op, 1))) {
        Targets stored = targets_of(reading, op_operand(op, 1));
        // No load sees this cell, so it is not worth a referent for the offset in every object.
        if (kept_pointer_at(solver, op_operand(op, 0)) && !is_zero_offset(stored.moved))
            stored = move_targets(solver, stored, any_offset());
        if (stored.set != solver->nothing)
            add_targets(solver, stored, access_at(reading, op_operand(op, 0), store_through));
    } else if (op->code == OP_COPY) {
        copy_pointers(reading, op_operand(op, 0), op_operand(op, 1), op_operand(op, 2));
    } else if (op->code == OP_REALLOC) {
        copy_pointers(reading, op_result(op), op_operand(op, 0), op_operand(op, 1));
    } else if (op->code == OP_CONVERT && is_link(op_result(op)->type)) {
        note_cast_to_link(solver, targets_of(reading, op_result(op)).set);
    } else if (exposes_pointer(op)) {
        Targets exposed = targets_of(reading, op_operand(op, 0));
        add_targets(solver, move_targets(solver, exposed, any_offset()), solver->exposed);
    } else if (is_opaque_call(op) && !(op->results.count && may_point_to_objects(op_result(op)))) {
        call_opaque(reading, op);
    }
}

static void read_program(PointerSolver *solver, bool ignore_indirect_calls) {
    const Program *program = solver->program;
    ProgramReading reading = {{note_flow},
                              solver,
                              ignore_indirect_calls,
                              .sources =
                                  NEW_ARRAY(solver->context, ValueList, program->values.count)};
    FOR_EACH (Op *const, op, program->ops)
        visit_flows(*op, &reading.visitor);
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_CONVERT)
            note_struct_cast(solver, *op, reading.sources);
    FOR_EACH (Value *const, value, program->values) {
        bool is_given =
            (*value)->kind == VALUE_ARGUMENT && (*value)->region == program->entry->body;
        if (is_given || is_join(&reading, *value))
            add_sources(&reading, *value, targets_of(&reading, *value).set);
        else
            targets_of(&reading, *value);
    }
    FOR_EACH (Op *const, op, program->ops)
        constrain(&reading, *op);
}

static PointerSolver *new_solver(Context *context, const Program *program, Grain grain,
                                 int64_t budget) {
    PointerSolver *solver = NEW(context, PointerSolver);
    *solver = (PointerSolver){
        .context = context,
        .program = program,
        .grain = grain,
        .pointer_size = type_size(
            type_pointer(program->module->types, type_basic(program->module->types, TYPE_VOID))),
        .graph = subset_graph_new(context, grain == GRAIN_MEMORY ? INT64_MAX : budget),
        .memo = memo_new(context),
        .values = NEW_ARRAY(context, Targets *, program->values.count)};
    SetId *sets[] = {&solver->nothing, &solver->exposed, &solver->all_memory, &solver->globals,
                     &solver->external_globals};
    for (int i = 0; i < COUNT_OF(sets); i++)
        *sets[i] = new_set(solver->graph);
    add_objects(solver);
    return solver;
}

const PointerSolver *solve_points_to(Context *context, const Program *program,
                                     bool ignore_indirect_calls, Grain grain, int budget_divisor) {
    int64_t budget = (LEAST_STEPS + (int64_t)STEPS_PER_OP * program->ops.count) / budget_divisor;
    bool follows_kept = grain == GRAIN_MEMBERS;
    // The budget shrinks with each new start, so that there are few.
    for (PointerSet *recast = NULL;; budget -= budget / 4) {
        PointerSolver *solver = new_solver(context, program, grain, budget);
        solver->recast = recast;
        if (follows_kept)
            find_kept_pointers(solver);
        read_program(solver, ignore_indirect_calls);
        do {
            if (!solve_subsets(solver->graph))
                return NULL;
        } while (release_unread_arrays(solver));
        if (has_foreign_records(solver))
            follows_kept = false;
        else if (!note_stored_casts(solver))
            return solver;
        recast = solver->recast;
    }
}
