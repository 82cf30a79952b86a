// objects.c: moves scalars and aggregates alike in and out of memory.
#include "enzyme/expansion.h"

const Type *void_pointer(const Module *module) {
    return type_pointer(module->types, type_basic(module->types, TYPE_VOID));
}

void assign(Builder *b, Value *destination, Value *value) {
    if (is_aggregate(destination->type->element))
        ir_copy(b, destination, value);
    else
        ir_store(b, destination, value);
}

void assign_zero(Builder *b, Value *destination) {
    if (is_aggregate(destination->type->element))
        ir_clear(b, destination);
    else
        ir_store(b, destination, ir_zero(b->module, destination->type->element));
}

Value *value_at(Builder *b, Value *address) {
    return is_aggregate(address->type->element) ? address : ir_load(b, address);
}

Value *call_into_variable(Builder *b, Function *function, ValueList arguments) {
    const Type *type = function->signature->element->plain;
    Value *result = type->kind == TYPE_VOID ? NULL : ir_variable(b, type, "value");
    ValueList all = {0};
    if (is_aggregate(type))
        PUSH(b->module->context, all, result);
    FOR_EACH (Value *const, argument, arguments)
        PUSH(b->module->context, all, *argument);
    const Op *call = ir_call(b, function, all);
    if (call->results.count)
        ir_store(b, result, op_result(call));
    return result;
}

Value *allocate_record(Builder *b, const Type *record) {
    Value *block = ir_malloc(b, ir_size(b->module, type_size(record)));
    Value *pointer = ir_convert(b, block, type_pointer(b->module->types, record));
    pointer->name = "record";
    return pointer;
}
