// points_to.c: turns the solver's sets of referents into sets of objects, and answers from those.
#include "analysis/memory/points_to.h"

#include "analysis/calls/model.h"
#include "analysis/memory/solver/solver.h"
#include "analysis/memory/views.h"
#include "support/components.h"

#include <string.h>

// What the pointers of one of the solver's sets have in common.
typedef struct {
    BitSet objects;
    bool is_inside; // One of them may point past the first byte of its object.
} Pointees;

typedef struct {
    const Pointees *pointees; // Null for a value that is no pointer.
    bool is_moved;
} Pointer;

struct PointsTo {
    Context *context;
    const Function *entry;
    Grain grain;
    ARRAY(Object) objects;
    BitSet *reach;         // By object: all that it leads to through pointers, and itself.
    Pointer *values;       // By index.
    PointerMap *addresses; // From the address of a global or a function to its Pointer.
    BitSet all, constants, functions;
    BitSet all_globals, external_globals; // Those that can change, and all that they lead to.
    Pointees nothing;
};

bool tells_members_apart(const PointsTo *points_to) { return points_to->grain == GRAIN_MEMBERS; }

int object_count(const PointsTo *points_to) { return points_to->objects.count; }

const Object *object_at(const PointsTo *points_to, int object) {
    return &points_to->objects.items[object];
}

const BitSet *all_objects(const PointsTo *points_to) { return &points_to->all; }
const BitSet *constant_objects(const PointsTo *points_to) { return &points_to->constants; }

// ---- Reading the solution ----

typedef struct {
    ComponentVisitor visitor; // First, so that a visit can find the rest.
    PointsTo *points_to;
    const PointerSolver *solver;
    Pointees **sets;     // By the solver's representative set.
    IntList *successors; // By object: those that it leads to directly.
} Solution;

static const Pointees *pointees_of_set(const Solution *solution, SetId set) {
    const PointerSolver *solver = solution->solver;
    Context *context = solution->points_to->context;
    Pointees **known = &solution->sets[representative(solver->graph, set)];
    if (*known)
        return *known;
    *known = NEW(context, Pointees);
    FOR_EACH_BIT (member, members_of(solver->graph, set)) {
        bitset_add(context, &(*known)->objects, solver->referents.items[member].object);
        (*known)->is_inside |= !is_zero_offset(solver->referents.items[member].offsets);
    }
    return *known;
}

static Pointer pointer_to(const Solution *solution, const Targets *targets) {
    return (Pointer){pointees_of_set(solution, targets->set), !is_zero_offset(targets->moved)};
}

static void read_pointers(const Solution *solution) {
    PointsTo *points_to = solution->points_to;
    const PointerSolver *solver = solution->solver;
    points_to->values = NEW_ARRAY(points_to->context, Pointer, solver->program->values.count);
    for (int i = 0; i < solver->program->values.count; i++)
        if (solver->values[i])
            points_to->values[i] = pointer_to(solution, solver->values[i]);
    FOR_EACH (Value *const, address, solver->named) {
        Pointer *pointer = NEW(points_to->context, Pointer);
        *pointer = pointer_to(solution, pointer_map_find(solver->addresses, *address));
        pointer_map_set(points_to->context, &points_to->addresses, *address, pointer);
    }
}

static void read_objects(const Solution *solution) {
    PointsTo *points_to = solution->points_to;
    const PointerSolver *solver = solution->solver;
    Context *context = points_to->context;
    FOR_EACH (SolverObject *const, entry, solver->objects) {
        Object object = (*entry)->object;
        FOR_EACH (const PointerCell, cell, (*entry)->table.cells)
            bitset_unite(context, &object.contents,
                         &pointees_of_set(solution, cell->contents)->objects);
        if (solver->grain == GRAIN_MEMORY)
            object.contents = pointees_of_set(solution, solver->all_memory)->objects;
        bitset_add(context, &points_to->all, points_to->objects.count);
        if (object.kind == OBJECT_GLOBAL && object.global->is_constant)
            bitset_add(context, &points_to->constants, points_to->objects.count);
        if (object.function)
            bitset_add(context, &points_to->functions, points_to->objects.count);
        PUSH(context, points_to->objects, object);
    }
    for (int i = 0; i < object_count(points_to); i++)
        if (object_at(points_to, i)->kind == OBJECT_BEYOND)
            bitset_add(context, &points_to->objects.items[object_at(points_to, i)->holder].contents,
                       i);
}

// ---- Reach ----

// Pointers that the program never loads may lead from one object of a root to any other.
static void list_successors(const Solution *solution) {
    const PointsTo *points_to = solution->points_to;
    for (int i = 0; i < object_count(points_to); i++) {
        const Object *object = object_at(points_to, i);
        FOR_EACH_BIT (held, &object->contents)
            PUSH(solution->solver->context, solution->successors[i], held);
        if (object->kind != OBJECT_BEYOND)
            continue;
        int hub = object_count(points_to) + object->root;
        PUSH(solution->solver->context, solution->successors[hub], i);
        PUSH(solution->solver->context, solution->successors[object->root], hub);
        if (may_hold_older_pointers(solution->solver, i))
            PUSH(solution->solver->context, solution->successors[i], hub);
    }
}

static IntList successors_of(ComponentVisitor *visitor, int node) {
    return ((const Solution *)visitor)->successors[node];
}

static void gather_reach(ComponentVisitor *visitor, IntList nodes) {
    const PointsTo *points_to = ((const Solution *)visitor)->points_to;
    BitSet reach = {0};
    FOR_EACH (const int, node, nodes) {
        IntList successors = successors_of(visitor, *node);
        FOR_EACH (const int, next, successors)
            if (!bitset_has(&reach, *next))
                bitset_unite(points_to->context, &reach, &points_to->reach[*next]);
    }
    FOR_EACH (const int, node, nodes)
        if (*node < object_count(points_to))
            bitset_add(points_to->context, &reach, *node);
    FOR_EACH (const int, node, nodes)
        points_to->reach[*node] = reach;
}

// The graph has a node for each object, and after those a hub for each root.
static void find_reach(Solution *solution) {
    PointsTo *points_to = solution->points_to;
    Context *scratch = solution->solver->context;
    int count = object_count(points_to);
    solution->successors = NEW_ARRAY(scratch, IntList, 2 * count);
    points_to->reach = NEW_ARRAY(points_to->context, BitSet, 2 * count);
    list_successors(solution);
    visit_components(scratch, &solution->visitor, count, 2 * count);
    for (int i = 0; i < count; i++) {
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_GLOBAL || object->global->is_constant)
            continue;
        bitset_unite(points_to->context, &points_to->all_globals, &points_to->reach[i]);
        if (object->global->linkage != LINKAGE_INTERNAL)
            bitset_unite(points_to->context, &points_to->external_globals, &points_to->reach[i]);
    }
}

// A subject is analysed many times, and little changes between those. So each time that a grain
// runs out of budget, it gets a smaller share the next time.
static const PointerSolver *solve_at_finest_grain(Context *scratch, const Program *program,
                                                  bool ignore_indirect_calls) {
    enum { SHRINKAGE = 6, LARGEST_DIVISOR = 36 };
    static const MemoTable divisors = {2 * sizeof(int[GRAIN_MEMORY + 1])};
    int *of_entry = side_record(program->module, &divisors, program->entry);
    for (Grain grain = GRAIN_MEMBERS;; grain++) {
        int *divisor = &of_entry[2 * grain + ignore_indirect_calls];
        *divisor = *divisor ? *divisor : 1;
        scratch_clear(scratch);
        const PointerSolver *solver =
            solve_points_to(scratch, program, ignore_indirect_calls, grain, *divisor);
        if (solver)
            return solver;
        *divisor *= *divisor < LARGEST_DIVISOR ? SHRINKAGE : 1;
    }
}

const PointsTo *analyze_points_to(const Program *program, bool ignore_indirect_calls) {
    Context *scratch = scratch_open(program->context);
    const PointerSolver *solver = solve_at_finest_grain(scratch, program, ignore_indirect_calls);
    PointsTo *points_to = NEW(program->context, PointsTo);
    points_to->context = program->context;
    points_to->entry = program->entry;
    points_to->grain = solver->grain;
    Solution solution = {{successors_of, gather_reach},
                         points_to,
                         solver,
                         .sets = NEW_ARRAY(solver->context, Pointees *, set_count(solver->graph))};
    read_objects(&solution);
    read_pointers(&solution);
    find_reach(&solution);
    scratch_close(scratch);
    return points_to;
}

// ---- Names ----

bool is_passed_by_value(const Function *entry, const Value *argument) {
    const Type *signature = entry->signature;
    int parameter = argument->position - is_aggregate(signature->element);
    return parameter < 0 || is_aggregate(signature->parameters.items[parameter]);
}

static const char *allocation_name(const Op *allocation) {
    const Value *block = op_result(allocation);
    FOR_EACH_USE (use, block)
        if (!block->name && use->user->code == OP_CONVERT)
            return op_result(use->user)->name;
    return block->name;
}

// Members of a struct within a struct are named through it.
static const char *member_path(Context *context, const Type *type, int64_t offset) {
    type = innermost_type(type);
    int position = type->kind == TYPE_RECORD ? field_position_at(type->record, offset) : -1;
    if (position < 0)
        return NULL;
    const Field *field = type->record->fields.items[position];
    const char *name = format(context, "%s%s", field->name ? field->name : "",
                              is_sequence(field->declared) ? "[]" : "");
    const char *inner = member_path(context, field->declared, offset - field->offset);
    return inner ? format(context, "%s%s%s", name, field->name ? "." : "", inner) : name;
}

const char *object_path(const PointsTo *points_to, int object) {
    const Object *known = object_at(points_to, object);
    if (known->kind == OBJECT_ARGUMENT || known->kind == OBJECT_GLOBAL)
        return known->argument ? known->argument->name : known->global->name;
    if (known->kind != OBJECT_BEYOND || known->offset == ANYWHERE)
        return NULL;
    const Object *holder = object_at(points_to, known->holder);
    const char *start = object_path(points_to, known->holder);
    if (!start)
        return NULL;
    bool is_variable = holder->kind == OBJECT_GLOBAL && !is_sequence(holder->type);
    is_variable |=
        holder->kind == OBJECT_ARGUMENT && is_passed_by_value(points_to->entry, holder->argument);
    if (is_pointer(innermost_type(holder->type)))
        return is_variable ? start : format(context_owner(points_to->context), "%s[]", start);
    const char *member =
        member_path(context_owner(points_to->context), holder->type, known->offset);
    if (!member && known->member && known->member->offset == known->offset)
        member = known->member->name;
    return member ? format(context_owner(points_to->context), "%s%s%s", start,
                           is_variable ? "." : "->", member)
                  : NULL;
}

const char *describe_object(const PointsTo *points_to, int object) {
    const Object *known = object_at(points_to, object);
    const char *name =
        known->allocation ? allocation_name(known->allocation) : object_path(points_to, object);
    const char *root = known->kind == OBJECT_BEYOND ? object_path(points_to, known->root) : NULL;
    if (root && (!name || strcmp(name, root) == 0))
        return format(context_owner(points_to->context), "the memory behind '%s'", root);
    if (name)
        return format(context_owner(points_to->context), "'%s'", name);
    if (known->allocation)
        return format(context_owner(points_to->context), "the memory of line %d",
                      known->allocation->location.line);
    return known->argument ? "the result" : "memory that belongs to other code";
}

// ---- Pointers ----

static const Pointer *find_pointer(const PointsTo *points_to, const Value *value) {
    if (!may_point_to_objects(value))
        return NULL;
    const Pointer *pointer = ir_is_constant(value) ? pointer_map_find(points_to->addresses, value)
                                                   : &points_to->values[value->index];
    return pointer && pointer->pointees ? pointer : NULL;
}

const BitSet *pointees(const PointsTo *points_to, const Value *value) {
    const Pointer *pointer = find_pointer(points_to, value);
    return pointer ? &pointer->pointees->objects : &points_to->nothing.objects;
}

bool points_to_start(const PointsTo *points_to, const Value *value) {
    const Pointer *pointer = find_pointer(points_to, value);
    return !pointer || !(pointer->is_moved || pointer->pointees->is_inside);
}

bool makes_pointer_from_integer(const Op *op) {
    return (op->code == OP_CONVERT || op->code == OP_BITCAST) && is_pointer(op_result(op)->type) &&
           !is_pointer(op_operand(op, 0)->type);
}

static BitSet reach_of(const PointsTo *points_to, const BitSet *objects) {
    BitSet reach = {0};
    for (int object = bitset_next(objects, 0); object >= 0;
         object = bitset_next_outside(objects, &reach, object + 1))
        bitset_unite(points_to->context, &reach, &points_to->reach[object]);
    return reach;
}

void close_over_contents(const PointsTo *points_to, BitSet *objects) {
    *objects = reach_of(points_to, objects);
}

BitSet reachable_objects(const PointsTo *points_to, const Value *value) {
    return reach_of(points_to, pointees(points_to, value));
}

// ---- Opaque calls ----

static bool may_run_user_code(const PointsTo *points_to, const Op *call) {
    if (!may_call_back(call) || runs_unseen_user_code(call))
        return may_call_back(call);
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(points_to, op_operand(call, i));
        if (bitset_intersects(&reached, &points_to->functions))
            return true;
    }
    return false;
}

BitSet ambient_objects(const PointsTo *points_to, const Op *call) {
    unsigned traits = call_traits(call);
    BitSet objects = {0};
    if (traits & (CALL_READS_STATE | CALL_WRITES_STATE))
        bitset_unite(points_to->context, &objects, &points_to->reach[FOREIGN_OBJECT]);
    if (may_run_user_code(points_to, call))
        bitset_unite(points_to->context, &objects, &points_to->all_globals);
    else if (traits & CALL_USES_GLOBALS)
        bitset_unite(points_to->context, &objects, &points_to->external_globals);
    return objects;
}
