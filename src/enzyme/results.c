// results.c: fits what an entry gives to the type that it is declared with.
#include "emit/emit.h"
#include "enzyme/expansion.h"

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
        add_cells(b, &cells, *result, is_aggregate(adapter->result->type->element) ? INT32_MAX : 1);
    add_cells(b, &places, adapter->result, cells.count);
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
    const Type *declared = adapter->result->type->element;
    if (!is_aggregate(declared) || type_holds_float(declared) || type_holds_pointer(declared))
        return false;
    Value *bytes = ir_convert(b, adapter->result, type_pointer(types, ir_type(b, TYPE_CHAR)));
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
    if (!adapter->result || !results.count)
        return;
    if (results.count == 1 && results.items[0]->type == adapter->result->type &&
        is_aggregate(adapter->result->type->element)) {
        ir_copy(&adapter->b, adapter->result, results.items[0]);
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
