// formulas.c: spells a size as a tree, which a caller can evaluate without C's macros and types.
//
//   --size 'w[DIM * grid->n]'   =>   ["mul", 3, "grid.n"], within the test that clamps it at zero
//
// A part that has no such spelling, as a loop has not, is null.
#include "driver/manifest/writer.h"

#include "ir/clone.h"

#include <math.h>

// A value is spelled again for each use, so a tree could grow exponentially.
enum { MOST_NODES = 4096 };

// The parameter or the member that a pointer leads to, or is loaded from. Null if there is none.
static const char *route_to(Context *context, const Value *pointer) {
    pointer = ir_before_casts(pointer);
    if (pointer->kind == VALUE_ARGUMENT)
        return pointer->name;
    const Op *op = pointer->op;
    if (!op || (op->code != OP_FIELD && op->code != OP_LOAD))
        return NULL;
    const char *start = route_to(context, op_operand(op, 0));
    return start && op->code == OP_FIELD && op->field->name
               ? format(context, "%s.%s", start, op->field->name)
               : start;
}

static void put_value(JsonPlace place, const Value *value, int *budget);

static JsonPlace put_node(JsonPlace place, const char *name) {
    JsonPlace node = put_array(place);
    put_string(node, name);
    return node;
}

static void put_load(JsonPlace place, const Value *pointer, int *budget) {
    if (ir_defined_by(pointer, OP_FIELD)) {
        put_string(place, route_to(place.context, pointer));
        return;
    }
    const Op *index = ir_defined_by(pointer, OP_INDEX);
    JsonPlace node = put_node(place, "index");
    put_string(node, route_to(place.context, index ? op_operand(index, 0) : pointer));
    if (index)
        put_value(node, op_operand(index, 1), budget);
    else
        put_integer(node, 0);
}

static void put_conversion(JsonPlace place, const Value *value, int *budget) {
    const Value *operand = op_operand(value->op, 0);
    if (value->type->kind == TYPE_BOOL)
        place = put_node(place, "bool");
    else if (is_float(value->type) != is_float(operand->type))
        place = put_node(place, is_float(value->type) ? "float" : "int");
    put_value(place, operand, budget);
}

static void put_branch(JsonPlace place, const Value *value, int *budget) {
    JsonPlace node = put_node(place, "select");
    put_value(node, op_operand(value->op, 0), budget);
    for (int arm = 0; arm < 2; arm++)
        put_value(node, op_yielded(value->op, arm, value->position), budget);
}

// Arithmetic in any other floating type would round otherwise than a reader's does.
static bool is_arithmetic(const Value *value) {
    const Op *op = value->op;
    return (is_integer(value->type) || value->type->kind == TYPE_DOUBLE) &&
           (op_class(op) == CLASS_OPERATOR || op_class(op) == CLASS_LIBM || op->code == OP_SELECT ||
            op->code == OP_CONVERT);
}

static void put_result(JsonPlace place, const Value *value, int *budget) {
    const Op *op = value->op;
    if (op->code == OP_LOAD) {
        put_load(place, op_operand(op, 0), budget);
    } else if (op->code == OP_IF) {
        put_branch(place, value, budget);
    } else if (!is_arithmetic(value)) {
        put_string(place, NULL);
    } else if (op->code == OP_CONVERT) {
        put_conversion(place, value, budget);
    } else {
        bool flips_bits = op->code == OP_NOT && value->type->kind != TYPE_BOOL;
        JsonPlace node = put_node(place, flips_bits ? "invert" : op_info[op->code].name);
        for (int i = 0; i < op->operands.count; i++)
            put_value(node, op_operand(op, i), budget);
    }
}

static void put_value(JsonPlace place, const Value *value, int *budget) {
    bool is_number = is_real_type(value->type) && --*budget > 0;
    if (is_number && value->kind == VALUE_INTEGER)
        put_integer(place, value->integer);
    else if (is_number && value->kind == VALUE_FLOAT && isfinite((double)value->real))
        put_real(place, (double)value->real);
    else if (is_number && value->kind == VALUE_RESULT)
        put_result(place, value, budget);
    else
        put_string(place, is_number && value->kind == VALUE_ARGUMENT ? value->name : NULL);
}

void put_formula(Logic *logic, JsonPlace place, Function *length) {
    Function *copy = logic_prepared(logic, clone_function(logic->module, length, length->name));
    int budget = MOST_NODES;
    put_value(place, op_operand(copy->body->last, 0), &budget);
}
