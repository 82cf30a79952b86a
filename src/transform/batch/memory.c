// memory.c: widens allocations, loads and stores.
//
// Lanes that lie side by side are accessed as one vector, and others one by one, in their order.
// Under a mask, a lane that is not live is sent to a spare variable, which takes no branch.
#include "transform/batch/widen.h"

#include "analysis/loops/polynomial.h"
#include "opt/fold.h"

// ---- Accesses ----

bool is_contiguous(const Shape *shape, const Value *lane_number, const Value *pointer) {
    const Type *element = pointer->type->element;
    if (!lane_number || is_interleaved(shape, pointer) || element->kind == TYPE_BOOL ||
        is_pointer(element))
        return false;
    Address address = address_of(pointer);
    Polynomial rest, stride = polynomial_split(address.offset, lane_number, &rest);
    FOR_EACH_FACTOR (factor, rest)
        if (is_varying(shape, *factor))
            return false;
    return !is_varying(shape, address.base) && !rest.is_unknown &&
           polynomial_equal(stride, polynomial_constant(type_size(element)));
}

// One load serves all lanes: it is of a vector, or of a scalar that they share.
static void load_once(Widener *w, const Op *op, Value *pointer) {
    Value *loaded = ir_load(&w->b, pointer), *result = op_result(op);
    set_counterpart(w, result, ir_convert(&w->b, loaded, counterpart_type(w, result)));
}

static void access_vector(Widener *w, const Op *op, Value *pointer) {
    Builder *b = &w->b;
    if (op->code == OP_LOAD) {
        load_once(w, op, pointer);
        return;
    }
    Value *lanes = folded_convert(b, lanes_of(w, op_operand(op, 1)), pointer->type->element);
    if (w->mask)
        lanes = where_live(
            w, lanes, op->code == OP_STORE ? ir_load(b, pointer) : ir_zero(b->module, lanes->type));
    ir_op(b, op->code, 2, (Value *[]){pointer, lanes});
}

// The address is the same for all lanes, and leads to one scalar.
static void access_scalar(Widener *w, const Op *op, Value *pointer) {
    Builder *b = &w->b;
    if (op->code == OP_LOAD) {
        load_once(w, op, pointer);
    } else if (is_interleaved(w->shape, op_operand(op, 0))) {
        Value *stored =
            folded_convert(b, uniform_value(w, op_operand(op, 1)), pointer->type->element);
        ir_op(b, op->code, 2, (Value *[]){pointer, stored});
    } else if (op->code == OP_ACCUMULATE) {
        Value *terms = lanes_of(w, op_operand(op, 1));
        ir_accumulate(b, pointer, ir_reduce(b, where_live(w, terms, ir_constant(b, terms, 0))));
    } else {
        run_by_lane(w, op);
    }
}

// The address in each live lane, and that of a spare variable in the others. Null if there is no
// mask.
static Value *safe_addresses(Widener *w, Value *pointer) {
    if (!w->mask)
        return NULL;
    Builder *b = &w->b;
    const Type *type = type_in_lane(w->shape, pointer)->element;
    Value *spare = ir_variable(b, type, "spare");
    ir_store(b, spare, ir_zero(b->module, type));
    Value *address = ir_splat(b, ir_convert(b, spare, ir_type(b, TYPE_SIZE)), w->shape->width);
    return where_live(w, lanes_of(w, pointer), address);
}

static Value *address_in_lane(Widener *w, Value *pointer, Value *safe, int index) {
    Builder *b = &w->b;
    Value *address = safe ? ir_convert(b, ir_lane(b, safe, index), type_in_lane(w->shape, pointer))
                          : value_in_lane(w, b, pointer, &(Lane){.index = index});
    const Type *type = address->type->element;
    if (!is_lanes(type))
        return address;
    address = ir_cast_pointer(b, address, type->element);
    return ir_index(b, address, ir_int(b, index));
}

static void access_each(Widener *w, const Op *op) {
    Builder *b = &w->b;
    Value *safe = safe_addresses(w, op_operand(op, 0));
    Value *stored = op->code == OP_LOAD ? NULL : lanes_of(w, op_operand(op, 1));
    ValueList loaded = {0};
    for (int i = 0; i < w->shape->width; i++) {
        Value *address = address_in_lane(w, op_operand(op, 0), safe, i);
        if (stored) {
            Value *scalar = folded_convert(b, folded_lane(b, stored, i), address->type->element);
            ir_op(b, op->code, 2, (Value *[]){address, scalar});
        } else {
            const Type *element = lanes_type_for(w, op_result(op)->type)->element;
            PUSH(b->module->context, loaded, ir_convert(b, ir_load(b, address), element));
        }
    }
    if (!stored)
        set_counterpart(w, op_result(op), ir_pack(b, loaded));
}

static void widen_access(Widener *w, const Op *op) {
    Value *pointer = op_operand(op, 0);
    if (op->flags & OP_VOLATILE) {
        run_by_lane(w, op);
    } else if (!is_varying(w->shape, pointer)) {
        (holds_lanes(w->shape, pointer) ? access_vector : access_scalar)(w, op,
                                                                         uniform_value(w, pointer));
    } else if (!w->mask && is_contiguous(w->shape, w->lane_number, pointer)) {
        Value *first = value_in_lane(w, &w->b, pointer, &(Lane){.index = 0});
        access_vector(w, op, ir_lanes_pointer(&w->b, first, w->shape->width));
    } else {
        access_each(w, op);
    }
}

// ---- Blocks ----

// What `bytes` of the block come to once it is interleaved.
static Value *interleaved_bytes(Widener *w, const Value *block, Value *bytes) {
    Builder *b = &w->b;
    int64_t before = type_size(block_element(w->shape, block));
    int64_t after = type_size(interleaved_element(w->shape, block));
    bytes = folded_convert(b, bytes, ir_type(b, TYPE_SIZE));
    if (after % before == 0)
        return folded_binary(b, OP_MUL, bytes, ir_size(b->module, after / before));
    Value *count =
        folded_binary(b, OP_DIV, folded_offset(b, bytes, before - 1), ir_size(b->module, before));
    return folded_binary(b, OP_MUL, count, ir_size(b->module, after));
}

// `block` is the operand or result whose size is the op's last operand, or null.
static void copy_once(Widener *w, const Op *op, const Value *block) {
    int last = op->operands.count - 1;
    Value *bytes =
        block ? interleaved_bytes(w, block, uniform_value(w, op_operand(op, last))) : NULL;
    Op *copy = clone_op(&w->b, op, w->values);
    if (bytes)
        op_set_operand(copy, last, bytes);
    if (op->results.count)
        op_result(copy)->type = type_in_lane(w->shape, op_result(op));
}

static void copy_variable_for_each(Widener *w, const Value *variable) {
    Builder *b = &w->b;
    const Type *type =
        type_sequence(b->module->types, TYPE_ARRAY, variable->type->element, w->shape->width);
    Value *first = ir_decay(b, ir_variable(b, type, variable->name));
    value_map_set(w->copies, variable, first);
    ValueList addresses = {0};
    for (int i = 0; i < w->shape->width; i++) {
        Value *copy = ir_index(b, first, ir_int(b, i));
        PUSH(b->module->context, addresses, ir_convert(b, copy, ir_type(b, TYPE_SIZE)));
    }
    set_counterpart(w, variable, ir_pack(b, addresses));
}

// The pointer to the block that the op makes, frees or fills.
static const Value *block_of(const Op *op) {
    if (op->results.count)
        return op_result(op);
    return op_operand(op, op->code == OP_TAPE_FREE);
}

void widen_memory(Widener *w, const Op *op) {
    bool has_bytes = op->code == OP_MALLOC || op->code == OP_CALLOC || op->code == OP_FILL;
    if (op->code == OP_FORGET)
        return;
    if (op_is_scalar_access(op))
        widen_access(w, op);
    else if (op->code == OP_TAPE_CREATE || op->code == OP_TAPE_CLEAR || op->code == OP_TAPE_DESTROY)
        copy_once(w, op, NULL);
    else if (is_interleaved(w->shape, block_of(op)))
        copy_once(w, op, has_bytes ? block_of(op) : NULL);
    else if (op->code == OP_VARIABLE)
        copy_variable_for_each(w, op_result(op));
    else
        run_by_lane(w, op);
}
