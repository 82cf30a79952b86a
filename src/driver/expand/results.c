// results.c: moves values through memory, and fits them to the type that an entry is declared with.
#include "driver/expand/expansion.h"
#include "emit/emit.h"

// ---- Memory ----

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

Value *variable_with(Builder *b, const Type *type, Value *value, const char *name) {
    Value *variable = ir_variable(b, type->plain, name);
    assign(b, variable, value);
    return variable;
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
    Value *size = ir_size(b->module, type_size(record));
    Value *block = ir_typed(b, OP_MALLOC, void_pointer(b->module), 1, &size);
    Value *is_null = ir_binary(b, OP_EQ, block, ir_zero(b->module, block->type));
    Builder then = builder_within(b, ir_if(b, is_null)->regions[0]);
    ir_fail(&then, "out of memory for the tape");
    Value *pointer = ir_convert(b, block, type_pointer(b->module->types, record));
    pointer->name = "record";
    return pointer;
}

void free_record(Builder *b, Value *record) {
    Value *block = ir_convert(b, record, void_pointer(b->module));
    ir_op(b, OP_FREE, 1, &block);
}

// ---- Fitting ----

// Adds the addresses of the object's scalars until there are `most`. A union counts as one.
static void add_cells(Builder *b, ValueList *cells, Value *object, int most) {
    const Type *type = object->type->element;
    if (is_sequence(type)) {
        for (int i = 0; i < type->length && cells->count < most; i++)
            add_cells(b, cells, ir_index(b, ir_decay(b, object), ir_size(b->module, i)), most);
    } else if (type->kind == TYPE_RECORD && !type->record->is_union) {
        FOR_EACH (Field *const, field, type->record->fields)
            if (!(*field)->is_bit_field)
                add_cells(b, cells, ir_field(b, object, *field), most);
    } else if (cells->count < most) {
        PUSH(b->module->context, *cells, object);
    }
}

static bool is_of_kind(const Type *a, const Type *b) {
    return a == b || (is_float(a) && is_float(b)) || (is_integer(a) && is_integer(b)) ||
           (is_pointer(a) && is_pointer(b));
}

static bool give_cells(Adapter *adapter, ValueList results) {
    Builder *b = &adapter->b;
    ValueList cells = {0}, places = {0};
    FOR_EACH (Value *const, result, results)
        add_cells(b, &cells, *result, is_aggregate(adapter->room->type->element) ? INT32_MAX : 1);
    add_cells(b, &places, adapter->room, cells.count);
    for (int i = 0; i < cells.count; i++)
        if (i == places.count ||
            !is_of_kind(cells.items[i]->type->element, places.items[i]->type->element))
            return false;
    for (int i = 0; i < cells.count; i++) {
        const Type *type = places.items[i]->type->element;
        Value *cell = cells.items[i];
        assign(b, places.items[i],
               is_aggregate(type) ? cell : ir_convert(b, ir_load(b, cell), type));
    }
    return true;
}

// A struct of bytes takes the results as a struct of them would lie in memory.
static bool give_bytes(Adapter *adapter, ValueList results) {
    Builder *b = &adapter->b;
    TypeTable *types = b->module->types;
    const Type *declared = adapter->room->type->element;
    if (!is_aggregate(declared) || type_holds_float(declared) || type_holds_pointer(declared))
        return false;
    Value *bytes = ir_convert(b, adapter->room, type_pointer(types, ir_type(b, TYPE_CHAR)));
    Record *layout = type_new_record(types, NULL, false)->record;
    FOR_EACH (Value *const, result, results) {
        const Type *type = (*result)->type->element;
        const Field *field = record_append(
            types, layout, unused_field_name(adapter->context, layout, "result"), type);
        Value *place = ir_index(b, bytes, ir_size(b->module, field->offset));
        ir_op(b, OP_COPY, 3, (Value *[]){place, *result, ir_size(b->module, type_size(type))});
    }
    return layout->size <= type_size(declared);
}

void give_results(Adapter *adapter, ValueList results) {
    Module *module = adapter->b.module;
    if (!adapter->room || !results.count)
        return;
    if (results.count == 1 && results.items[0]->type == adapter->room->type &&
        is_aggregate(adapter->room->type->element)) {
        ir_copy(&adapter->b, adapter->room, results.items[0]);
        return;
    }
    if (give_cells(adapter, results) || give_bytes(adapter, results))
        return;
    Text types = {.context = adapter->context};
    for (int i = 0; i < results.count; i++)
        text_format(&types, "%s%s", i ? ", " : "",
                    describe_type(module, results.items[i]->type->element));
    const EnzymeSite *site = adapter->site;
    fail(adapter->context, site->location,
         "%s gives (%s) here, which its declared result '%s' cannot take", entry_names[site->entry],
         text_string(&types), describe_type(module, site->declared->element));
}

void give_result(Adapter *adapter, Value *result) {
    give_results(adapter, (ValueList){.items = &result, .count = result != NULL});
}
