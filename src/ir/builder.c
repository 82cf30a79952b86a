// builder.c: adds ops at an insertion point. It never simplifies; that is the optimiser's job.
#include "ir/builder.h"

#include <assert.h>

Builder builder_at_end(Module *module, Region *region) {
    Builder b = {.module = module};
    if (region->owner)
        b.location = region->owner->location;
    return builder_within(&b, region);
}

Builder builder_before(Module *module, Op *op) {
    return (Builder){.module = module, .region = op->parent, .next = op, .location = op->location};
}

Builder builder_after(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    b.next = op->next;
    return b;
}

Builder builder_replacing(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    b.origin = op->origin;
    return b;
}

Builder builder_within(const Builder *b, Region *region) {
    Builder inner = *b;
    inner.region = region;
    inner.next = region->last && region->last->code == OP_YIELD ? region->last : NULL;
    return inner;
}

Builder builder_if(Builder *b, Value *condition) {
    return condition ? builder_within(b, ir_if(b, condition)->regions[0]) : *b;
}

Builder builder_if_nonzero(Builder *b, Value *value) {
    return builder_if(b, ir_compare_with_zero(b, OP_NE, value));
}

Builder builder_in_for(Builder *b, Value *lower, Value *upper, const char *name, Value **counter) {
    Op *loop = ir_for(b, lower, upper, name);
    *counter = loop_counter(loop);
    return builder_within(b, loop->regions[0]);
}

const Type *ir_type(const Builder *b, TypeKind kind) { return type_basic(b->module->types, kind); }

const Type *ir_pointer_type(const Builder *b, TypeKind element) {
    return type_pointer(b->module->types, ir_type(b, element));
}

static const Type *in_lanes_of_operand(const Builder *b, const Op *op, TypeKind kind) {
    return type_in_lanes_of(b->module->types, ir_type(b, kind), op_operand(op, 0)->type);
}

static const Type *fixed_result_type(const Builder *b, const Op *op) {
    switch (op_info[op->code].result) {
    case RESULT_SAME:
    case RESULT_PAIR:
        return op_operand(op, 0)->type;
    case RESULT_BOOL:
        return in_lanes_of_operand(b, op, TYPE_BOOL);
    case RESULT_INT:
        return in_lanes_of_operand(b, op, TYPE_INT);
    case RESULT_LONG:
        return in_lanes_of_operand(b, op, TYPE_LONG);
    case RESULT_OFFSET:
        return in_lanes_of_operand(b, op, TYPE_OFFSET);
    default:
        return NULL;
    }
}

Op *ir_op(Builder *b, Opcode code, int operand_count, Value *const *operands) {
    Op *op = op_new(b->module, code, b->location);
    op->flags = op_class(op) == CLASS_OPERATOR ? b->flags : 0;
    op->origin = b->origin;
    for (int i = 0; i < operand_count; i++)
        op_add_operand(b->module, op, operands[i]);
    const Type *type = fixed_result_type(b, op);
    if (type)
        op_add_result(b->module, op, type, NULL);
    if (op_info[code].result == RESULT_PAIR)
        op_add_result(b->module, op, type, NULL);
    op_move(op, b->region, b->next);
    return op;
}

Value *ir_typed(Builder *b, Opcode code, const Type *type, int operand_count,
                Value *const *operands) {
    assert(op_info[code].result == RESULT_GIVEN);
    return op_add_result(b->module, ir_op(b, code, operand_count, operands), type, NULL);
}

Value *ir_unary(Builder *b, Opcode code, Value *x) { return op_result(ir_op(b, code, 1, &x)); }

Value *ir_binary(Builder *b, Opcode code, Value *x, Value *y) {
    return op_result(ir_op(b, code, 2, (Value *[]){x, y}));
}

Value *ir_constant(Builder *b, const Value *like, long double number) {
    return is_float(lane_type(like->type)) ? ir_real(b->module, like->type, number)
                                           : ir_integer(b->module, like->type, (int64_t)number);
}

Value *ir_int(Builder *b, int64_t number) {
    return ir_integer(b->module, ir_type(b, TYPE_INT), number);
}

Value *ir_add(Builder *b, Value *x, Value *y) { return ir_binary(b, OP_ADD, x, y); }
Value *ir_sub(Builder *b, Value *x, Value *y) { return ir_binary(b, OP_SUB, x, y); }
Value *ir_mul(Builder *b, Value *x, Value *y) { return ir_binary(b, OP_MUL, x, y); }
Value *ir_div(Builder *b, Value *x, Value *y) { return ir_binary(b, OP_DIV, x, y); }
Value *ir_neg(Builder *b, Value *x) { return ir_unary(b, OP_NEG, x); }

Value *ir_compare_with_zero(Builder *b, Opcode comparison, Value *x) {
    return ir_binary(b, comparison, x, ir_zero(b->module, x->type));
}

Value *ir_select(Builder *b, Value *condition, Value *if_true, Value *if_false) {
    return ir_typed(b, OP_SELECT, if_true->type, 3, (Value *[]){condition, if_true, if_false});
}

Value *ir_zero_unless(Builder *b, Value *condition, Value *value) {
    return condition ? ir_select(b, condition, value, ir_zero(b->module, value->type)) : value;
}

Value *ir_convert(Builder *b, Value *value, const Type *type) {
    return value->type == type ? value : ir_typed(b, OP_CONVERT, type, 1, &value);
}

static const Type *pointer_to(const Builder *b, const Type *type) {
    return type_pointer(b->module->types, type->plain);
}

Value *ir_cast_pointer(Builder *b, Value *pointer, const Type *element) {
    return ir_convert(b, pointer, pointer_to(b, element));
}

Value *ir_splat(Builder *b, Value *scalar, int count) {
    const Type *type = type_lanes(b->module->types, scalar->type, count);
    return ir_is_constant(scalar) ? ir_retyped(b->module, scalar, type)
                                  : ir_typed(b, OP_SPLAT, type, 1, &scalar);
}

Value *ir_lane(Builder *b, Value *lanes, int index) {
    if (ir_is_constant(lanes))
        return ir_retyped(b->module, lanes, lanes->type->element);
    return ir_typed(b, OP_LANE, lanes->type->element, 2, (Value *[]){lanes, ir_int(b, index)});
}

Value *ir_pack(Builder *b, ValueList scalars) {
    const Type *type = type_lanes(b->module->types, scalars.items[0]->type, scalars.count);
    return ir_typed(b, OP_PACK, type, scalars.count, scalars.items);
}

Value *ir_reduce(Builder *b, Value *lanes) {
    return ir_typed(b, OP_REDUCE, lanes->type->element, 1, &lanes);
}

Value *ir_lanes_pointer(Builder *b, Value *pointer, int count) {
    const Type *lanes = type_lanes(b->module->types, lane_type(pointer->type->element), count);
    return ir_convert(b, pointer, pointer_to(b, lanes));
}

Value *ir_variable(Builder *b, const Type *type, const char *name) {
    Value *pointer = ir_typed(b, OP_VARIABLE, pointer_to(b, type), 0, NULL);
    pointer->name = name;
    return pointer;
}

Value *ir_variable_with(Builder *b, const Type *type, Value *value, const char *name) {
    Value *variable = ir_variable(b, type, name);
    (is_aggregate(type) ? ir_copy : ir_store)(b, variable, value);
    return variable;
}

Value *ir_zeroed_variable(Builder *b, const Type *type, const char *name) {
    return ir_variable_with(b, type, ir_zero(b->module, type), name);
}

Value *ir_load(Builder *b, Value *pointer) {
    return ir_typed(b, OP_LOAD, pointer->type->element, 1, &pointer);
}

Op *ir_store(Builder *b, Value *pointer, Value *value) {
    return ir_op(b, OP_STORE, 2, (Value *[]){pointer, value});
}

Op *ir_accumulate(Builder *b, Value *pointer, Value *value) {
    return ir_op(b, OP_ACCUMULATE, 2, (Value *[]){pointer, value});
}

Value *ir_launch_value(Builder *b, Opcode code, int axis) {
    Value *operand = ir_int(b, axis);
    return ir_typed(b, code, ir_type(b, TYPE_UNSIGNED), 1, &operand);
}

Value *ir_index(Builder *b, Value *pointer, Value *index) {
    return ir_binary(b, OP_INDEX, pointer, index);
}

Value *ir_field(Builder *b, Value *pointer, const Field *field) {
    Value *address = ir_typed(b, OP_FIELD, pointer_to(b, field->declared), 1, &pointer);
    address->op->field = field;
    return address;
}

Value *ir_field_at(Builder *b, Value *pointer, int position) {
    return ir_field(b, pointer, pointer->type->element->record->fields.items[position]);
}

Value *ir_decay(Builder *b, Value *pointer) {
    return ir_convert(b, pointer, pointer_to(b, pointer->type->element->element));
}

Value *allocation_bytes(Builder *b, const Op *allocation) {
    ByteCount bytes = op_allocated_bytes(allocation);
    Value *product = NULL;
    for (int i = 0; i < 2 && bytes.factors[i]; i++) {
        Value *factor = ir_convert(b, bytes.factors[i], ir_type(b, TYPE_SIZE));
        product = product ? ir_mul(b, product, factor) : factor;
    }
    Value *unit = ir_size(b->module, bytes.unit);
    if (!product)
        return unit;
    return bytes.unit == 1 ? product : ir_mul(b, product, unit);
}

Op *ir_copy(Builder *b, Value *destination, Value *source) {
    Value *bytes = ir_size(b->module, type_size(destination->type->element));
    return ir_op(b, OP_COPY, 3, (Value *[]){destination, source, bytes});
}

Op *ir_clear(Builder *b, Value *pointer) {
    return ir_fill_zero(b, pointer, ir_size(b->module, type_size(pointer->type->element)));
}

Op *ir_fill_zero(Builder *b, Value *pointer, Value *bytes) {
    return ir_op(b, OP_FILL, 3, (Value *[]){pointer, ir_int(b, 0), bytes});
}

Value *ir_open_tape(Builder *start, Builder *end, const char *name) {
    Value *tape = ir_new_tape(start, name);
    end->next = ir_op(end, OP_TAPE_DESTROY, 1, &tape);
    return tape;
}

Value *ir_new_tape(Builder *b, const char *name) {
    return ir_named(ir_typed(b, OP_TAPE_CREATE, ir_type(b, TYPE_TAPE), 0, NULL), name);
}

static Value *require_block(Builder *b, Opcode code, int count, Value *const *sizes) {
    Value *block = ir_typed(b, code, ir_pointer_type(b, TYPE_VOID), count, sizes);
    ir_fail_if_out_of_memory(b, ir_compare_with_zero(b, OP_EQ, block));
    return block;
}

Value *ir_malloc(Builder *b, Value *bytes) { return require_block(b, OP_MALLOC, 1, &bytes); }

Value *ir_calloc(Builder *b, Value *count, const Type *element) {
    return require_block(b, OP_CALLOC, 2,
                         (Value *[]){count, ir_size(b->module, type_size(element))});
}

void ir_free(Builder *b, Value *pointer) {
    Value *block = ir_convert(b, pointer, ir_pointer_type(b, TYPE_VOID));
    ir_op(b, OP_FREE, 1, &block);
}

Value *ir_take(Builder *b, Value *tape, const Type *element, Value *count) {
    const Type *pointer = type_pointer(b->module->types, element);
    return ir_typed(b, OP_TAPE_TAKE, pointer, 2, (Value *[]){tape, count});
}

static Op *call_without_results(Builder *b, Value *callee, ValueList arguments) {
    Op *call = ir_op(b, OP_CALL, 1, &callee);
    for (int i = 0; i < arguments.count; i++)
        op_add_operand(b->module, call, arguments.items[i]);
    return call;
}

Op *ir_call(Builder *b, Function *callee, ValueList arguments) {
    Op *call = call_without_results(b, ir_function_address(b->module, callee), arguments);
    for (int i = 0; i < callee->results.count; i++)
        op_add_result(b->module, call, callee->results.items[i], NULL);
    return call;
}

Op *ir_call_converted(Builder *b, Function *callee, ValueList given) {
    TypeList types = signature_argument_types(b->module, callee->signature);
    ValueList arguments = {0};
    for (int i = 0; i < given.count; i++)
        PUSH(b->module->context, arguments,
             i < types.count ? ir_convert(b, given.items[i], types.items[i]) : given.items[i]);
    return ir_call(b, callee, arguments);
}

Op *ir_call_indirect(Builder *b, Value *callee, ValueList arguments) {
    Op *call = call_without_results(b, callee, arguments);
    const Type *result = callee->type->element->element;
    if (result->kind != TYPE_VOID && !is_aggregate(result))
        op_add_result(b->module, call, result, NULL);
    return call;
}

Value *ir_text(Builder *b, const char *text) { return ir_decay(b, ir_string(b->module, text)); }

static Region *add_empty_region(Builder *b, Op *op) {
    Builder inner = builder_within(b, op_add_region(b->module, op));
    ir_op(&inner, OP_YIELD, 0, NULL);
    return inner.region;
}

Op *ir_if(Builder *b, Value *condition) {
    Op *branch = ir_op(b, OP_IF, 1, &condition);
    add_empty_region(b, branch);
    add_empty_region(b, branch);
    return branch;
}

Op *ir_for(Builder *b, Value *lower, Value *upper, const char *counter_name) {
    Op *loop = ir_op(b, OP_FOR, 2, (Value *[]){lower, upper});
    region_add_argument(b->module, add_empty_region(b, loop), lower->type, counter_name);
    return loop;
}

Op *ir_loop(Builder *b) {
    Op *loop = ir_op(b, OP_LOOP, 0, NULL);
    op_add_operand(b->module, add_empty_region(b, loop)->last, ir_bool(b->module, false));
    return loop;
}

Op *ir_graft(Builder *b, Value *value, Value *model) {
    Value *grafted = ir_binary(b, OP_GRAFT, model, model);
    grafted->index = value->index;
    ir_replace_uses(value, grafted);
    op_set_operand(grafted->op, 0, value);
    op_set_operand(grafted->op, 1, model);
    return grafted->op;
}

Value *ir_if_result(Module *module, Op *branch, Value *if_true, Value *if_false) {
    op_add_operand(module, branch->regions[0]->last, if_true);
    op_add_operand(module, branch->regions[1]->last, if_false);
    return op_add_result(module, branch, if_true->type, NULL);
}

void ir_yield_from_arm(Module *module, const Region *arm, Value *value, Value *otherwise) {
    Value *result = ir_if_result(module, arm->owner, otherwise, otherwise);
    result->index = value->index;
    ir_replace_uses(value, result);
    op_set_operand(arm->last, result->position, value);
}

void loop_set_condition(Op *loop, Value *condition) {
    op_set_operand(loop->regions[0]->last, loop->results.count, condition);
}

Value *ir_trip_count(Builder *b, Value *lower, Value *upper) {
    Value *runs = ir_binary(b, OP_LT, lower, upper);
    return ir_sub(b, ir_select(b, runs, upper, lower), lower);
}

Op *ir_yield(Builder *b, ValueList values) {
    return ir_op(b, OP_YIELD, values.count, values.items);
}
