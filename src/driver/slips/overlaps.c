// overlaps.c: catches a value that is written under one name and read under another, where the two
// names do not share a shadow.
//
//   for i: y[i] = p * u[i - 1]       if (n > 1 && !adc_apart(y, ..., u, ...)) ADC_FAIL(...);
//
// Only a read that may follow a write matters, so `y[i] = p * u[i]` may run in place. Where the
// spans of the two are not foreseen, or both have the caller's shadows, their pointers are
// compared.
#include "driver/slips/slips.h"

#include "driver/members/members.h"
#include "transform/derive/shadow.h"

#include <string.h>

enum { MOST_PAIRS = 4096 };                    // Of a write and a read, to look at one by one.
enum { MOST_ARRAYS = 256, MOST_TESTS = 1024 }; // Each pair of arrays may get a test.

typedef enum { SHADOW_NONE, SHADOW_HIDDEN, SHADOW_CALLERS } ShadowKind;

// The caller's memory, behind an argument, a global, or a member of either.
typedef struct {
    const char *name;
    const Value *pointer;
    const OpPath *path; // A path along which the pointer is foreseen.
    int object;
    ShadowKind shadow;
    FloatAccessList writes, reads;
} Array;

typedef ARRAY(Array) ArrayList;

// ---- Gathering ----

static const Value *without_graft(const Value *pointer) {
    return ir_defined_by(pointer, OP_GRAFT) ? op_operand(pointer->op, 0) : pointer;
}

// The argument or global that the pointer is, or is a member of; or null.
static const Value *root_of(const Forecast *forecast, const OpPath *path, const Value *pointer) {
    pointer = without_graft(pointer);
    if (ir_defined_by(pointer, OP_LOAD) && op_operand(pointer->op, 0)->kind == VALUE_GLOBAL)
        return op_operand(pointer->op, 0);
    if (ir_defined_by(pointer, OP_LOAD) && ir_defined_by(op_operand(pointer->op, 0), OP_FIELD)) {
        pointer = op_operand(pointer->op, 0);
        while (ir_defined_by(pointer, OP_FIELD) && !pointer->op->field->record->is_union)
            pointer = passed_value(path, op_operand(pointer->op, 0));
    }
    return pointer->kind == VALUE_GLOBAL || slot_of(forecast, pointer) ? pointer : NULL;
}

static int object_behind(const Forecast *forecast, const Value *root, const Value *pointer) {
    const PointsTo *points_to = forecast->activity->points_to;
    int object = bitset_next(pointees(points_to, root), 0);
    if (object < 0 || pointer == root)
        return object;
    const Op *load = ir_defined_by(without_graft(pointer), OP_LOAD);
    const Op *field = load ? ir_defined_by(op_operand(load, 0), OP_FIELD) : NULL;
    const Field *member = field ? field->field : NULL;
    int found = -1;
    FOR_EACH_BIT (i, pointees(points_to, pointer)) {
        const Object *beyond = object_at(points_to, i);
        if (beyond->kind == OBJECT_BEYOND && beyond->root == object &&
            (found < 0 || (beyond->holder == object && beyond->member == member)))
            found = i;
    }
    return found;
}

static ShadowKind shadow_kind(const Activity *activity, const Value *pointer, int object) {
    if (ir_defined_by(pointer, OP_GRAFT) || !bitset_has(&activity->shadowed, object))
        return SHADOW_NONE;
    Role role = role_of_object(activity->question, object_at(activity->points_to, object));
    return role == ROLE_SHADOWED ? SHADOW_CALLERS : SHADOW_HIDDEN;
}

static Array *array_at(const Forecast *forecast, ArrayList *arrays, const OpPath *path,
                       const Value *base) {
    const Value *root = root_of(forecast, path, base);
    int object = root ? object_behind(forecast, root, base) : -1;
    if (object < 0 || !objects_may_overlap(forecast->activity->effects, object, object) ||
        !is_foreseen(forecast, path, base, NULL))
        return NULL;
    const char *name = describe_pointer(forecast, path, base);
    FOR_EACH (Array, array, *arrays)
        if (array->object == object && strcmp(array->name, name) == 0)
            return array;
    if (arrays->count == MOST_ARRAYS)
        return NULL;
    Array array = {name, base, path, object,
                   .shadow = shadow_kind(forecast->activity, base, object)};
    PUSH(forecast->context, *arrays, array);
    return &LAST(*arrays);
}

static void add_touch(const Forecast *forecast, ArrayList *arrays, const ReachedOp *visit,
                      OpAccess access) {
    FloatAccess touch = reached_access(forecast, visit, access.pointer, access.bytes);
    const Value *base = address_along(visit->path, touch.pointer).base;
    for (; first_value(visit->path, base) != base; touch.is_placed = false) // A loop steps it.
        base = address_along(visit->path, first_value(visit->path, base)).base;
    Array *array = array_at(forecast, arrays, visit->path, base);
    if (!array)
        return;
    FloatAccessList *touches = access.action == MEMORY_READ ? &array->reads : &array->writes;
    PUSH(forecast->context, *touches, touch);
}

static bool moves_floats(const Op *op) {
    if (op_is_copy_or_fill(op))
        return type_holds_float(type_before_casts(op_operand(op, 0)));
    return op_is_scalar_access(op) && is_float(lane_type(op_operand(op, 0)->type->element));
}

static ArrayList find_arrays(const Forecast *forecast) {
    ArrayList arrays = {0};
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Op *op = visit->op;
        if (!moves_floats(op) ||
            (op->code == OP_LOAD && !is_useful(forecast->activity->graph, op_result(op))))
            continue;
        OpAccesses accesses = op_accesses(op);
        while (accesses.count) // A copy reads before it writes.
            add_touch(forecast, &arrays, visit, POP(accesses));
    }
    return arrays;
}

// ---- Hazards ----

// The writes to one array that a read of another may follow, and those reads.
typedef struct {
    const Forecast *forecast;
    const Array *written, *read;
    FloatAccessList writes, reads;
} Hazard;

static Hazard find_hazard(const Forecast *forecast, const Array *written, const Array *read) {
    Hazard hazard = {forecast, .written = written, .read = read};
    if (!written->writes.count || !read->reads.count)
        return hazard;
    FOR_EACH (const FloatAccess, write, written->writes)
        if (may_follow(&LAST(read->reads), write))
            PUSH(forecast->context, hazard.writes, *write);
    FOR_EACH (const FloatAccess, touch, read->reads)
        if (may_follow(touch, written->writes.items))
            PUSH(forecast->context, hazard.reads, *touch);
    return hazard;
}

// Whether the read never sees what the write stored, if the two pointers are equal.
static bool stays_ahead(const Forecast *forecast, const FloatAccess *read,
                        const FloatAccess *write) {
    if (!may_follow(read, write))
        return true;
    ByteSpan seen = span_of(forecast, read), stored = span_of(forecast, write);
    if (!seen.is_one_pass || !stored.is_one_pass)
        return false;
    if (!read->nest && !write->nest)
        return polynomial_is_at_least(seen.start, stored.end) ||
               polynomial_is_at_least(stored.start, seen.end);
    return read->time <= write->time && read->visit.path == write->visit.path &&
           polynomial_equal(address_along(seen.path, read->pointer).offset,
                            address_along(stored.path, write->pointer).offset);
}

static bool works_in_place(const Hazard *hazard) {
    if (hazard->writes.count > MOST_PAIRS / hazard->reads.count)
        return false;
    FOR_EACH (const FloatAccess, write, hazard->writes)
        FOR_EACH (const FloatAccess, read, hazard->reads)
            if (!stays_ahead(hazard->forecast, read, write))
                return false;
    return true;
}

// ---- Tests ----

// The longest foreseen path that all the accesses share. A later iteration may go another way than
// the first.
static const OpPath *common_path(FloatAccessList touches) {
    const OpPath *common = touches.items ? touches.items[0].visit.path : NULL;
    FOR_EACH (const FloatAccess, touch, touches)
        common = shared_path(common, touch->visit.path);
    for (const OpPath *step = common; step; step = step->outer)
        if (!step->is_foreseen)
            common = step->outer;
        else if (op_is_loop(step->op))
            common = step;
    return common;
}

static Value *foresee_array(const Forecast *forecast, Builder *b, const Array *array) {
    const Value *root = root_of(forecast, array->path, array->pointer);
    const Slot *slot = slot_of(forecast, root);
    if (root != array->pointer && slot && slot->primal && is_pointer(slot->primal->declared))
        *b = builder_if_nonzero(b, slot->argument);
    return foresee(forecast, b, array->path, array->pointer);
}

static Value *compare(Builder *b, Opcode code, Value *x, Value *y) {
    const Type *type = x->type == y->type ? x->type : ir_pointer_type(b, TYPE_VOID);
    x = ir_convert(b, x, type);
    return ir_binary(b, code, x, ir_convert(b, y, type));
}

static Builder where_equal(const Hazard *hazard) {
    const Forecast *forecast = hazard->forecast;
    Builder b = where_taken(forecast, &forecast->wrapper->draft.b, common_path(hazard->writes));
    b = where_taken(forecast, &b, common_path(hazard->reads));
    Value *written = foresee_array(forecast, &b, hazard->written);
    Value *read = foresee_array(forecast, &b, hazard->read);
    b = builder_if(&b, compare(&b, OP_EQ, written, read));
    return hazard->written->shadow == hazard->read->shadow ? b : builder_if_nonzero(&b, written);
}

static Builder where_overlapping(const Hazard *hazard, const ByteSpan spans[2], bool allows_equal) {
    const Forecast *forecast = hazard->forecast;
    Builder b = forecast->wrapper->draft.b;
    Value *operands[2][3];
    for (int i = 0; i < 2; i++) {
        b = where_taken(forecast, &b, spans[i].path);
        const Array *array = i ? hazard->read : hazard->written;
        operands[i][0] = foresee(forecast, &b, array->path, array->pointer);
        operands[i][1] = foresee_offset(forecast, &b, spans[i].path, spans[i].start);
        operands[i][2] = foresee_offset(forecast, &b, spans[i].path, spans[i].end);
    }
    if (allows_equal)
        b = builder_if(&b, compare(&b, OP_NE, operands[0][0], operands[1][0]));
    Value *const *x = operands[0], *const *y = operands[1];
    const Op *apart = ir_op(&b, OP_APART, 6, (Value *[]){x[0], x[1], x[2], y[0], y[1], y[2]});
    return builder_if(&b, ir_unary(&b, OP_NOT, op_result(apart)));
}

// A struct may start with an array that is passed too, and that the function never reads from it.
static bool are_alike(const Hazard *hazard) {
    return innermost_type(hazard->written->pointer->type->element) ==
           innermost_type(hazard->read->pointer->type->element);
}

static void require_apart(const Hazard *hazard) {
    const Forecast *forecast = hazard->forecast;
    const char *message = format(forecast->context, "%s overlaps %s, and they share no shadow",
                                 hazard->written->name, hazard->read->name);
    const char *way_out = "keep them apart, or name both in --wrt or --out and pass one shadow";
    ByteSpan spans[] = {span_of_all(forecast, hazard->writes),
                        span_of_all(forecast, hazard->reads)};
    bool allows_equal = works_in_place(hazard);
    if (spans[0].is_known && spans[1].is_known) {
        Builder b = where_overlapping(hazard, spans, allows_equal);
        ir_fail(&b, message, way_out);
    }
    if (!(spans[0].is_whole && spans[1].is_whole) && !allows_equal && are_alike(hazard)) {
        Builder b = where_equal(hazard);
        ir_fail(&b, message, way_out);
    }
}

// Where the two overlap but start apart.
static void require_same_gap(const Hazard *hazard, const Slot *x, const Slot *y) {
    const Forecast *forecast = hazard->forecast;
    ByteSpan spans[] = {span_of_all(forecast, hazard->writes),
                        span_of_all(forecast, hazard->reads)};
    if (!spans[0].is_known || !spans[1].is_known)
        return;
    Builder b = where_overlapping(hazard, spans, true);
    Value *gap = distance_between_pointers(&b, x->argument, y->argument);
    Value *own = distance_between_pointers(&b, x->shadow, y->shadow);
    Value *differs = ir_binary(&b, OP_NE, own, widened(&b, gap, forecast->wrapper->key.width));
    if (forecast->wrapper->derivative->runtime_activity) // Both may be their own shadows.
        differs = ir_binary(&b, OP_AND, differs, ir_binary(&b, OP_NE, own, gap));
    ir_fail_if(&b, differs,
               format(forecast->context, "%s overlaps %s, but their shadows do not overlap alike",
                      hazard->written->name, hazard->read->name),
               "pass shadows that lie as far from each other");
}

// Returns whether it made a test.
static bool require_one_shadow(const Hazard *hazard) {
    const Slot *x = slot_of(hazard->forecast, hazard->written->pointer);
    const Slot *y = slot_of(hazard->forecast, hazard->read->pointer);
    if (!(hazard->forecast->wrapper->derivative->slips & SLIP_TWO_SHADOWS) || !x || !y ||
        !are_alike(hazard))
        return false;
    require_same_gap(hazard, x, y);
    if (works_in_place(hazard))
        return false;
    Builder b = where_equal(hazard);
    ir_fail_if(&b, compare(&b, OP_NE, x->shadow, y->shadow),
               format(hazard->forecast->context, "%s is %s, but their shadows differ",
                      hazard->written->name, hazard->read->name),
               "pass one shadow for both");
    return true;
}

// Whether a pointer that is used as an array could only overlap the other by running off its end.
static bool outgrows(const Array *array, const Array *other) {
    if (other->pointer->kind != VALUE_GLOBAL || is_aggregate(other->pointer->global->declared))
        return false;
    for (int i = 0; i < 2; i++)
        FOR_EACH (const FloatAccess, touch, i ? array->reads : array->writes)
            if (!touch->is_placed || ir_defined_by(touch->pointer, OP_INDEX))
                return true;
    return false;
}

// Those of two parameters are compared in driver/members/, if one has members with roles.
static bool are_compared_as_members(const Forecast *forecast, const Array *x, const Array *y) {
    const Activity *activity = forecast->activity;
    const Object *first = object_at(activity->points_to, x->object);
    const Object *second = object_at(activity->points_to, y->object);
    const Object *both[] = {first, second};
    for (int i = 0; i < COUNT_OF(both); i++)
        if (!both[i]->argument ||
            (both[i]->kind == OBJECT_BEYOND && !member_role(activity->question, both[i])))
            return false;
    return forecast->wrapper->members &&
           (member_role(activity->question, first) || member_role(activity->question, second));
}

static bool may_overlap(const Forecast *forecast, const Array *x, const Array *y) {
    if (are_compared_as_members(forecast, x, y))
        return false;
    bool are_globals = x->pointer->kind == VALUE_GLOBAL && y->pointer->kind == VALUE_GLOBAL;
    return !are_globals && objects_may_overlap(forecast->activity->effects, x->object, y->object) &&
           !outgrows(x, y) && !outgrows(y, x);
}

// Between two arrays that lack shadows, only a value that depends on the inputs loses anything.
static bool may_lose_derivatives(const Hazard *hazard) {
    return hazard->written->shadow != SHADOW_NONE || hazard->read->shadow != SHADOW_NONE ||
           is_given_derivatives(hazard->forecast->activity->graph, hazard->written->object);
}

// Returns whether they have a hazard.
static bool test_pair(const Forecast *forecast, const Array *x, const Array *y) {
    bool has_any = false;
    Hazard hazards[] = {find_hazard(forecast, x, y), find_hazard(forecast, y, x)};
    for (int i = 0; i < COUNT_OF(hazards); i++) {
        if (!hazards[i].reads.count || !hazards[i].writes.count ||
            !may_lose_derivatives(&hazards[i]))
            continue;
        has_any = true;
        if (x->shadow != SHADOW_CALLERS || y->shadow != SHADOW_CALLERS)
            require_apart(&hazards[i]);
        else if (require_one_shadow(&hazards[i]))
            break;
    }
    return has_any;
}

void require_no_overlap(const Forecast *forecast) {
    ArrayList arrays = find_arrays(forecast);
    int count = 0;
    FOR_EACH (const Array, array, arrays)
        for (const Array *other = arrays.items; other < array && count < MOST_TESTS; other++)
            if (may_overlap(forecast, other, array))
                count += test_pair(forecast, other, array);
}
