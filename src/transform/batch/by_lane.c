// by_lane.c: does for one lane after another what cannot be done for all at once.
//
// A small op is copied for each lane. A larger one goes in a loop, with the lanes in arrays.
#include "transform/batch/widen.h"

#include "opt/fold.h"

// ---- One lane's values ----

static const Type *array_element(const Builder *b, const Type *lanes) {
    return lanes->element->kind == TYPE_BOOL ? ir_type(b, TYPE_INT) : lanes->element;
}

static Value *new_array(Builder *b, const Type *lanes, const char *name) {
    const Type *type =
        type_sequence(b->module->types, TYPE_ARRAY, array_element(b, lanes), lane_count(lanes));
    name = name ? format(b->module->context, "%s_lanes", name) : "lanes";
    return ir_decay(b, ir_variable(b, type, name));
}

static void store_in_array(Builder *b, Value *array, Value *lanes) {
    Value *whole = ir_lanes_pointer(b, array, lane_count(lanes->type));
    ir_store(b, whole, folded_convert(b, lanes, whole->type->element));
}

static Value *extract(Builder *b, Value *lanes, const Lane *lane) {
    if (!lane->counter || ir_is_constant(lanes))
        return folded_lane(b, lanes, lane->index);
    Value *array = value_map_find(lane->arrays, lanes);
    if (!array) {
        array = new_array(lane->before, lanes->type, lanes->name);
        store_in_array(lane->before, array, lanes);
        value_map_set(lane->arrays, lanes, array);
    }
    return ir_convert(b, ir_load(b, ir_index(b, array, lane->counter)), lanes->type->element);
}

static Value *number_of(Builder *b, const Lane *lane) {
    return lane->counter ? lane->counter : ir_int(b, lane->index);
}

// Whether a scalar copy of the op costs less than taking a lane of its result.
static bool is_address_arithmetic(const Op *op) {
    const Type *type = op_result(op)->type;
    if (op->code == OP_CONVERT)
        return !is_float(op_operand(op, 0)->type) && !is_float(type) && type->kind != TYPE_BOOL;
    return op->code == OP_INDEX || op->code == OP_FIELD ||
           (is_integer(type) && (op->code == OP_ADD || op->code == OP_SUB || op->code == OP_MUL));
}

static Value *recompute(Widener *w, Builder *b, Value *value, const Lane *lane, int depth) {
    if (!is_varying(w->shape, value))
        return uniform_value(w, value);
    if (value == w->lane_number)
        return folded_convert(b, number_of(b, lane), value->type);
    if (value_map_find(w->copies, value))
        return ir_index(b, value_map_find(w->copies, value), number_of(b, lane));
    const Type *type = type_in_lane(w->shape, value);
    const Op *op = value->op;
    if (!op || depth == 0 || !is_address_arithmetic(op))
        return folded_convert(b, extract(b, value_map_get(w->values, value), lane), type);
    Value *first = recompute(w, b, op_operand(op, 0), lane, depth - !is_pointer(type));
    if (op->code == OP_CONVERT)
        return folded_convert(b, first, type);
    if (op->code == OP_FIELD)
        return ir_field(b, first, interleaved_field(w->shape, op));
    return folded_binary(b, op->code, first, recompute(w, b, op_operand(op, 1), lane, depth - 1));
}

Value *value_in_lane(Widener *w, Builder *b, Value *value, const Lane *lane) {
    enum { DEEPEST = 7 };
    return recompute(w, b, value, lane, DEEPEST);
}

// ---- One lane's ops ----

// Maps the values that the op, or one within it, takes from outside it.
static void map_operands(Widener *w, Builder *b, const Op *root, const Lane *lane, ValueMap *map) {
    FOR_EACH_OP_FROM (op, root) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *operand = op_operand(op, i);
            if (!ir_is_constant(operand) && !ir_is_defined_within(operand, root) &&
                !value_map_find(map, operand))
                value_map_set(map, operand, value_in_lane(w, b, operand, lane));
        }
    }
}

// The cosine that follows a sine of the same angle, or the reverse. Compilers make one call of
// both.
static const Op *partner_of(const Op *op) {
    if ((op->code != OP_SIN && op->code != OP_COS) || !op_is_pure(op))
        return NULL;
    for (const Op *next = op->next; next; next = next->next)
        if (next->code == (op->code == OP_SIN ? OP_COS : OP_SIN) && op_is_pure(next) &&
            op_operand(next, 0) == op_operand(op, 0))
            return next;
    return NULL;
}

// The op's results, followed by its partner's.
static ValueList results_of(Context *context, const Op *op) {
    ValueList results = {0};
    FOR_EACH (Value *const, result, op->results)
        PUSH(context, results, *result);
    if (partner_of(op))
        PUSH(context, results, op_result(partner_of(op)));
    return results;
}

static ValueList copy_for_lane(Widener *w, Builder *b, const Op *op, const Lane *lane) {
    ValueMap map = {.context = w->values->context};
    map_operands(w, b, op, lane, &map);
    if (runs_in_turn(op))
        return clone_region_ops(b, op->regions[0], &map);
    clone_op(b, op, &map);
    if (partner_of(op))
        clone_op(b, partner_of(op), &map);
    ValueList results = results_of(map.context, op);
    FOR_EACH (Value *, result, results)
        *result = value_map_get(&map, *result);
    return results;
}

// Gives the op's results in the lane, as elements of their counterparts.
static ValueList run_if_live(Widener *w, Builder *b, const Op *op, const Lane *lane) {
    Op *guard = w->mask ? ir_if(b, extract(b, w->mask, lane)) : NULL;
    Builder inner = guard ? builder_within(b, guard->regions[0]) : *b;
    ValueList results = {0}, copies = copy_for_lane(w, &inner, op, lane);
    FOR_EACH (Value *, copy, copies) {
        Value *result = folded_convert(&inner, *copy, lanes_type_for(w, (*copy)->type)->element);
        if (guard)
            result = ir_if_result(b->module, guard, result, ir_zero(b->module, result->type));
        if (!op->region_count && !ir_is_constant(result))
            result->name = NULL;
        PUSH(b->module->context, results, result);
    }
    return results;
}

static void run_unrolled(Widener *w, const Op *op) {
    Context *context = w->values->context;
    ValueList sources = results_of(context, op);
    ValueList *lanes = NEW_ARRAY(context, ValueList, sources.count + 1);
    for (int index = 0; index < w->shape->width; index++) {
        ValueList results = run_if_live(w, &w->b, op, &(Lane){.index = index});
        for (int i = 0; i < results.count; i++)
            PUSH(context, lanes[i], results.items[i]);
    }
    for (int i = 0; i < sources.count; i++)
        set_counterpart(w, sources.items[i], ir_pack(&w->b, lanes[i]));
}

static void run_in_loop(Widener *w, const Op *op) {
    Builder *b = &w->b;
    Op *loop = ir_for(b, ir_int(b, 0), ir_int(b, w->shape->width), "lane");
    Builder before = builder_before(b->module, loop), body = builder_within(b, loop->regions[0]);
    Lane lane = {0, loop_counter(loop), &before, &(ValueMap){.context = w->values->context}};
    ValueList results = run_if_live(w, &body, op, &lane);
    for (int i = 0; i < results.count; i++) {
        const Value *result = op->results.items[i];
        const Type *lanes = lanes_type_for(w, result->type);
        Value *array = new_array(&before, lanes, result->name);
        Value *scalar = ir_convert(&body, results.items[i], array->type->element);
        ir_store(&body, ir_index(&body, array, lane.counter), scalar);
        Value *loaded = ir_load(b, ir_lanes_pointer(b, array, w->shape->width));
        set_counterpart(w, result, ir_convert(b, loaded, lanes));
    }
}

void run_by_lane(Widener *w, const Op *op) {
    enum { MOST_UNROLLED_OPS = 128 };
    int size = op->region_count ? region_size(op->regions[0]) : 1;
    bool is_small = size * w->shape->width <= MOST_UNROLLED_OPS;
    if (is_small && op->code != OP_CALL && op->code != OP_FAIL)
        run_unrolled(w, op);
    else
        run_in_loop(w, op);
}
