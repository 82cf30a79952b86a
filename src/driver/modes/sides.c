// sides.c: sizes, orders and walks the floats that are a matrix's rows and columns.
#include "driver/modes/sides.h"

#include "driver/modes/wrapper.h"
#include "transform/derive/cells.h"

static int64_t float_count(const Type *type) {
    if (is_sequence(type))
        return type->length * float_count(type->element);
    int64_t count = is_float(type);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        count += float_count(type->record->fields.items[i]->declared);
    return count;
}

static bool is_plain_data(Context *context, const Type *type) {
    if (is_sequence(type))
        return type->length > 0 && is_plain_data(context, type->element);
    if (type->kind != TYPE_RECORD)
        return is_float(type) || !type_reaches_float(context, type);
    if (type->record->is_union)
        return !type_reaches_float(context, type);
    FOR_EACH (Field *const, field, type->record->fields)
        if (!is_plain_data(context, (*field)->declared))
            return false;
    return true;
}

// ---- Finding ----

// The arithmetic of sizes, done at once where it can be: a matrix's shape decides how to build it.
static Value *size_op(Builder *b, Opcode code, Value *x, Value *y) {
    if (x->kind != VALUE_INTEGER || y->kind != VALUE_INTEGER)
        return ir_binary(b, code, x, y);
    return ir_size(b->module, code == OP_ADD ? x->integer + y->integer : x->integer * y->integer);
}

static Value *floats_in(Builder *b, const Sides *sides, const Primal *side) {
    return size_op(b, OP_MUL, sides->counts[side->number],
                   ir_size(b->module, float_count(primal_element(side))));
}

static Value *total_floats(Builder *b, const Sides *sides, bool are_inputs) {
    Value *total = ir_size(b->module, 0);
    FOR_EACH (const Primal, side, sides->all)
        if ((are_inputs ? side->is_input : side->is_output) && sides->counts[side->number])
            total = size_op(b, OP_ADD, total, floats_in(b, sides, side));
    return total;
}

static const char *name_of(const Primal *side) { return side->name ? spelling_of(side) : ""; }

static bool is_pointer_parameter(const Primal *side) {
    return primal_element(side) != side->declared->plain;
}

static void report_unknown_length(Context *context, const Derivative *derivative,
                                  const char *name) {
    const char *option = format(context, "--size '%s[LENGTH]'", name);
    report(context, SEVERITY_ERROR, derivative->function->location,
           "the length of '%s' is not known; give it with %s", name, option);
    offer_option(context, option);
    context_fail_later(context);
}

static Value *given_count(Logic *logic, Draft *draft, const Derivative *derivative,
                          Function *length, const char *name) {
    if (!length) {
        report_unknown_length(logic->module->context, derivative, name);
        return ir_size(logic->module, 1);
    }
    logic_prepared(logic, length);
    return length_of(&draft->b, derivative, length, draft->primals);
}

// How many elements the member has in all, over those of the arrays that it lies in.
static Value *member_count(Logic *logic, Draft *draft, const Derivative *derivative,
                           const Member *member) {
    Value *count = ir_size(logic->module, 1);
    for (; member; member = member->parent) {
        Value *own =
            ir_size(logic->module, member->type->kind == TYPE_ARRAY ? member->type->length : 1);
        if (is_pointer(member->type) && (member->is_each || (member->role && member->length) ||
                                         member->element->kind != TYPE_RECORD))
            own = given_count(logic, draft, derivative, member->length, member->path);
        count = size_op(&draft->b, OP_MUL, count, own);
    }
    return count;
}

// An added parameter is a gradient. Its count is null until the columns are known.
static Value *count_of(Logic *logic, Draft *draft, const Derivative *derivative,
                       const Primal *side) {
    if (side->owner)
        return member_count(logic, draft, derivative, side->member);
    if (!is_pointer_parameter(side) || side->is_one_struct)
        return ir_size(logic->module, 1);
    if (side->is_added)
        return NULL;
    return given_count(logic, draft, derivative, side->length, name_of(side));
}

Sides find_sides(Logic *logic, Draft *draft, const Derivative *derivative) {
    Context *context = logic->module->context;
    PrimalList primals = list_primals(context, derivative);
    Sides sides = {.counts = NEW_ARRAY(context, Value *, primals.count),
                   .passed = NEW_ARRAY(context, Passed, primals.count),
                   .is_flat = NEW_ARRAY(context, bool, primals.count)};
    FOR_EACH (const Primal, side, primals) {
        int number = side->number;
        Value **value = &sides.passed[number].as[PARAMETER_PRIMAL];
        if (side->global)
            *value = ir_global_address(logic->module, side->global);
        else if (!side->owner)
            *value =
                number == RESULT_NUMBER ? draft->result_buffer : draft->primals.items[number - 1];
        if (!takes_shadow(side))
            continue;
        sides.counts[number] = count_of(logic, draft, derivative, side);
        if (!type_holds_float(primal_element(side)) ||
            !is_plain_data(context, primal_element(side)))
            fail(context, derivative->function->location,
                 "'%s' cannot be laid out as rows or columns, as it is not plain floating data; "
                 "leave it out with --wrt and --out, or use jvp or vjp",
                 name_of(side));
        PUSH(context, sides.all, *side);
    }
    sides.columns = total_floats(&draft->b, &sides, true);
    FOR_EACH (const Primal, side, sides.all)
        if (side->is_added)
            sides.counts[side->number] = sides.columns;
    sides.rows = total_floats(&draft->b, &sides, false);
    return sides;
}

// Whether floats that the caller leaves behind the parameter serve as an input, and as no output.
static bool is_used_as_input(const Activity *activity, const Primal *parameter) {
    const Region *body = activity->program->entry->body;
    const Effects *effects = effects_of(activity->effects, body->last);
    BitSet objects = reachable_objects(
        activity->points_to, parameter_argument(activity->program->entry, parameter->number - 1));
    if (parameter->is_output)
        return bitset_intersects(&objects, &effects->reads) &&
               !bitset_intersects(&objects, &effects->writes);
    return has_useful_floats(activity->graph, &objects);
}

static bool is_more_than_one(const Activity *activity, const Primal *side) {
    const Member *member = side->owner ? resolved_member(activity->question, side->member) : NULL;
    if (member)
        return member->is_subscripted;
    const Value *pointer = parameter_argument(activity->program->entry, side->number - 1);
    return is_subscripted(find_subscripts(activity->program, activity->points_to),
                          pointees(activity->points_to, pointer), pointer->type->element);
}

// The shape of a matrix never depends on the function's body, so this cannot just add columns.
void refuse_left_out_inputs(Context *context, const Derivative *derivative,
                            const Activity *activity) {
    FOR_EACH (const Primal, parameter, derivative->parameters)
        if (parameter->is_left_out && is_used_as_input(activity, parameter))
            fail(context, derivative->function->location,
                 "'%s' reads '%s', which would have no columns as it can be written through; name "
                 "the inputs with --wrt",
                 derivative->function->name, parameter->name);
    PrimalList sides = list_primals(context, derivative);
    FOR_EACH (const Primal, side, sides)
        if (side->is_one_struct && !derivative->is_of_gradient && is_more_than_one(activity, side))
            report_unknown_length(context, derivative, name_of(side));
}

// ---- Using ----

static Value *bytes_of(Builder *b, const Sides *sides, const Primal *side, int width) {
    return size_op(b, OP_MUL, sides->counts[side->number],
                   ir_size(b->module, type_size(primal_element(side)) * width));
}

static Value *start_of(Builder *b, const Sides *sides, const Primal *side) {
    return ir_convert(b, sides->passed[side->number].as[PARAMETER_PRIMAL], ir_type(b, TYPE_SIZE));
}

static Value *starts_within(Builder *b, const Sides *sides, const Primal *inner,
                            const Primal *outer) {
    Value *start = start_of(b, sides, inner);
    Value *offset = ir_sub(b, start, start_of(b, sides, outer));
    Value *is_within = ir_binary(b, OP_LT, offset, bytes_of(b, sides, outer, 1));
    return ir_binary(b, OP_AND, is_within,
                     ir_compare_with_zero(b, OP_NE, sides->counts[inner->number]));
}

// A member counts if its pointer has been put among the passed values.
static bool is_callers_memory(const Sides *sides, const Primal *side) {
    return side->global ||
           (is_pointer_parameter(side) && sides->passed[side->number].as[PARAMETER_PRIMAL]);
}

void require_distinct_sides(Builder *b, const Sides *sides) {
    FOR_EACH (const Primal, side, sides->all)
        for (const Primal *earlier = sides->all.items; earlier < side; earlier++) {
            if (!is_callers_memory(sides, side) || !is_callers_memory(sides, earlier) ||
                !(side->is_output || earlier->is_output))
                continue;
            Value *one_way = starts_within(b, sides, side, earlier);
            Value *overlaps = ir_binary(b, OP_OR, one_way, starts_within(b, sides, earlier, side));
            ir_fail_if(
                b, overlaps,
                format(b->module->context, "%s and %s overlap", name_of(earlier), name_of(side)),
                "pass a copy for one of them");
        }
}

void clear_side(Builder *b, const Sides *sides, const Primal *side, int width) {
    Value *bytes = bytes_of(b, sides, side, width);
    op_set_operand(ir_clear(b, sides->passed[side->number].as[PARAMETER_SHADOW]), 2, bytes);
}

void clear_shadows(Builder *b, const Sides *sides, int width) {
    FOR_EACH (const Primal, side, sides->all)
        if (!sides->is_flat[side->number])
            clear_side(b, sides, side, width);
}

typedef struct {
    CellVisitor cells; // First, so that a visit can find the rest.
    const FloatVisitor *floats;
    Value *counter;
} FloatWalk;

static void visit_next_float(const CellVisitor *visitor, Builder *b, Pair cells) {
    const FloatWalk *walk = (const FloatWalk *)visitor;
    Value *number = ir_load(b, walk->counter);
    walk->floats->visit(walk->floats, b, cells.first, number);
    ir_store(b, walk->counter, ir_add(b, number, ir_size(b->module, 1)));
}

void visit_floats(Builder *b, const Sides *sides, bool are_inputs, int width,
                  const FloatVisitor *visitor) {
    FloatWalk walk = {{CELL_FLOAT, visit_next_float, .widths = {width, width}},
                      visitor,
                      ir_variable(b, ir_type(b, TYPE_SIZE), are_inputs ? "column" : "row")};
    ir_store(b, walk.counter, ir_size(b->module, 0));
    PrimalList ordered = in_matrix_order(b->module->context, sides->all, are_inputs);
    FOR_EACH (const Primal, side, ordered) {
        if (sides->is_flat[side->number]) {
            Value *count = floats_in(b, sides, side);
            ir_store(b, walk.counter, ir_add(b, ir_load(b, walk.counter), count));
            continue;
        }
        visit_array(b, &walk.cells, (Pair){sides->passed[side->number].as[PARAMETER_SHADOW], NULL},
                    sides->counts[side->number]);
    }
}

// ---- Flat arrays ----

static bool is_made_of(const Type *type, const Type *scalar) {
    return type->kind == TYPE_ARRAY ? is_made_of(type->element, scalar) : type == scalar;
}

void share_flat_array(Builder *b, const Sides *sides, bool are_inputs, Value *flat, int width) {
    Value *first = ir_size(b->module, 0);
    PrimalList ordered = in_matrix_order(b->module->context, sides->all, are_inputs);
    FOR_EACH (const Primal, side, ordered) {
        const Type *element = primal_element(side);
        if (!side->global && side->is_input != side->is_output &&
            is_made_of(element, flat->type->element)) {
            sides->is_flat[side->number] = true;
            sides->passed[side->number].as[PARAMETER_SHADOW] =
                ir_cast_pointer(b, shadow_index(b, flat, first, width), element);
        }
        first = size_op(b, OP_ADD, first, floats_in(b, sides, side));
    }
}

typedef struct {
    FloatVisitor visitor; // First, so that a visit can find the rest.
    Value *flat;
    int width;
    bool is_to_flat;
} FlatCopy;

static void copy_float(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number) {
    const FlatCopy *copy = (const FlatCopy *)visitor;
    Value *cell = shadow_index(b, copy->flat, number, copy->width);
    Value *from = copy->is_to_flat ? shadow : cell, *to = copy->is_to_flat ? cell : shadow;
    Value *derivative = ir_convert(b, load_derivative(b, from, copy->width),
                                   derivative_type(b->module, to->type->element, copy->width));
    store_derivative(b, to, derivative, copy->width);
}

void copy_from_flat_array(Builder *b, const Sides *sides, bool are_inputs, Value *flat, int width) {
    FlatCopy copy = {{copy_float}, flat, width, false};
    visit_floats(b, sides, are_inputs, width, &copy.visitor);
}

void copy_to_flat_array(Builder *b, const Sides *sides, bool are_inputs, Value *flat, int width) {
    FlatCopy copy = {{copy_float}, flat, width, true};
    visit_floats(b, sides, are_inputs, width, &copy.visitor);
}
