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

static const Type *element_of(const Parameter *parameter) {
    const Type *type = parameter->declared->plain;
    return is_pointer(type) ? type->element : type;
}

static const Type *wider_float(const Type *widest, const Type *type) {
    if (is_sequence(type))
        return wider_float(widest, type->element);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        widest = wider_float(widest, type->record->fields.items[i]->declared);
    return is_float(type) && type->kind > widest->kind ? type->plain : widest;
}

const Type *widest_input_type(const Module *module, const Derivative *derivative) {
    const Type *widest = type_basic(module->types, TYPE_HALF);
    FOR_EACH (const Parameter, parameter, derivative->parameters)
        if (parameter->is_input)
            widest = wider_float(widest, element_of(parameter));
    FOR_EACH (const InputGlobal, input, derivative->globals)
        widest = wider_float(widest, input->global->declared);
    return widest;
}

// ---- Finding ----

// The arithmetic of sizes, done at once where it can be: a matrix's shape decides how to build it.
static Value *size_op(Builder *b, Opcode code, Value *x, Value *y) {
    if (x->kind != VALUE_INTEGER || y->kind != VALUE_INTEGER)
        return ir_binary(b, code, x, y);
    return ir_size(b->module, code == OP_ADD ? x->integer + y->integer : x->integer * y->integer);
}

static Value *total_floats(Builder *b, const Sides *sides, bool are_inputs) {
    Value *total = ir_size(b->module, 0);
    FOR_EACH (const Side, side, sides->all) {
        if (!(are_inputs ? side->is_input : side->is_output) || !side->count)
            continue;
        Value *each = ir_size(b->module, float_count(side->element));
        total = size_op(b, OP_ADD, total, size_op(b, OP_MUL, side->count, each));
    }
    return total;
}

static Side *add_side(Context *context, const Derivative *derivative, Sides *sides, Side side) {
    if (!type_holds_float(side.element) || !is_plain_data(context, side.element))
        fail(context, derivative->function->location,
             "'%s' cannot be laid out as rows or columns, as it is not plain floating data; leave "
             "it "
             "out with --wrt and --out, or use jvp or vjp",
             side.name);
    sides->all.items[sides->all.count] = side;
    return &sides->all.items[sides->all.count++];
}

// An added parameter is a gradient, whose count is left until the columns are known.
static Side parameter_side(Logic *logic, Builder *b, const Derivative *derivative, int position,
                           ValueList primals) {
    const Parameter *parameter = &derivative->parameters.items[position];
    const char *name = parameter->argument->name ? parameter->argument->name : "";
    Side side = {name,
                 element_of(parameter),
                 ir_size(b->module, 1),
                 .is_input = parameter->is_input,
                 .is_output = parameter->is_output,
                 .input_rank = parameter->input_rank,
                 .output_rank = parameter->output_rank};
    if (!is_pointer(parameter->declared))
        return side;
    if (!parameter->length && !parameter->is_added)
        fail(b->module->context, derivative->function->location,
             "the length of '%s' is not known; give it with --size '%s[LENGTH]'", name, name);
    if (parameter->length)
        logic_prepared(logic, (Function *)parameter->length);
    side.count = parameter->is_added ? NULL : length_of(b, derivative, parameter, primals);
    side.primal = primals.items[position];
    return side;
}

Sides find_sides(Logic *logic, Builder *b, const Derivative *derivative, ValueList primals) {
    Context *context = b->module->context;
    int parameter_count = derivative->parameters.count, global_count = derivative->globals.count;
    Value *one = ir_size(b->module, 1);
    Sides sides = {.all = {NEW_ARRAY(context, Side, parameter_count + global_count + 1), 0, 0},
                   .parameters = NEW_ARRAY(context, Side *, parameter_count),
                   .globals = NEW_ARRAY(context, Side *, global_count)};
    const Type *result = derivative->function->signature->element->plain;
    if (derivative->result != RESULT_IGNORED && type_holds_float(result))
        sides.result =
            add_side(context, derivative, &sides,
                     (Side){"return", result, one, .is_output = true, .output_rank = -1});
    for (int i = 0; i < parameter_count; i++)
        if (has_shadow_parameter(&derivative->parameters.items[i]))
            sides.parameters[i] = add_side(context, derivative, &sides,
                                           parameter_side(logic, b, derivative, i, primals));
    for (int i = 0; i < global_count; i++) {
        Global *global = derivative->globals.items[i].global;
        Side side = {global->name,
                     global->declared->plain,
                     one,
                     ir_global_address(b->module, global),
                     .is_input = true,
                     .input_rank = derivative->globals.items[i].rank};
        sides.globals[i] = add_side(context, derivative, &sides, side);
    }
    sides.columns = total_floats(b, &sides, true);
    FOR_EACH (Side, side, sides.all)
        side->count = side->count ? side->count : sides.columns;
    sides.rows = total_floats(b, &sides, false);
    return sides;
}

// Whether floats that the caller leaves behind the parameter serve as an input, and as no output.
static bool is_used_as_input(const Activity *activity, const Parameter *parameter) {
    const Region *body = activity->program->entry->body;
    const Effects *effects = effects_of(activity->effects, body->last);
    BitSet objects = reachable_objects(activity->points_to,
                                       body->arguments.items[parameter->argument->position]);
    if (parameter->is_output)
        return bitset_intersects(&objects, &effects->reads) &&
               !bitset_intersects(&objects, &effects->writes);
    return has_useful_floats(activity->dependence, &objects);
}

// The shape of a matrix never depends on the function's body, so this cannot just add columns.
void refuse_left_out_inputs(Context *context, const Derivative *derivative,
                            const Activity *activity) {
    FOR_EACH (const Parameter, parameter, derivative->parameters)
        if (parameter->is_left_out && is_used_as_input(activity, parameter))
            fail(context, derivative->function->location,
                 "'%s' reads '%s', which would have no columns as it can be written through; name "
                 "the inputs with --wrt",
                 derivative->function->name, parameter->argument->name);
}

// ---- Using ----

static Value *bytes_of(Builder *b, const Side *side, int width) {
    return size_op(b, OP_MUL, side->count, ir_size(b->module, type_size(side->element) * width));
}

static Value *starts_within(Builder *b, const Side *inner, const Side *outer) {
    const Type *integer = ir_type(b, TYPE_SIZE);
    Value *start = ir_convert(b, inner->primal, integer);
    Value *offset = ir_sub(b, start, ir_convert(b, outer->primal, integer));
    Value *is_within = ir_binary(b, OP_LT, offset, bytes_of(b, outer, 1));
    return ir_binary(b, OP_AND, is_within,
                     ir_binary(b, OP_NE, inner->count, ir_size(b->module, 0)));
}

void require_distinct_sides(Builder *b, const Sides *sides) {
    FOR_EACH (const Side, side, sides->all)
        for (const Side *earlier = sides->all.items; earlier < side; earlier++) {
            if (!side->primal || !earlier->primal || !(side->is_output || earlier->is_output))
                continue;
            Value *one_way = starts_within(b, side, earlier);
            Value *overlaps = ir_binary(b, OP_OR, one_way, starts_within(b, earlier, side));
            Builder then = builder_if(b, overlaps);
            ir_fail(&then,
                    format(b->module->context, "%s and %s overlap", earlier->name, side->name));
        }
}

void clear_side(Builder *b, const Side *side, int width) {
    Value *bytes = bytes_of(b, side, width);
    op_set_operand(ir_clear(b, side->shadow), 2, bytes);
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

// The side that follows `last` by rank, and by position among equals.
static const Side *next_side(const Sides *sides, bool are_inputs, const Side *last) {
    const Side *next = NULL;
    FOR_EACH (const Side, side, sides->all) {
        if (!(are_inputs ? side->is_input : side->is_output))
            continue;
        int rank = are_inputs ? side->input_rank : side->output_rank;
        int lead = last ? rank - (are_inputs ? last->input_rank : last->output_rank) : 1;
        if ((lead > 0 || (lead == 0 && side > last)) &&
            (!next || rank < (are_inputs ? next->input_rank : next->output_rank)))
            next = side;
    }
    return next;
}

void visit_floats(Builder *b, const Sides *sides, bool are_inputs, int width,
                  const FloatVisitor *visitor) {
    FloatWalk walk = {{CELL_FLOAT, visit_next_float, {width, width}},
                      visitor,
                      ir_variable(b, ir_type(b, TYPE_SIZE), are_inputs ? "column" : "row")};
    ir_store(b, walk.counter, ir_size(b->module, 0));
    for (const Side *side = NULL; (side = next_side(sides, are_inputs, side));)
        visit_array(b, &walk.cells, (Pair){side->shadow, NULL}, side->count);
}
