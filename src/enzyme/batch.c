// batch.c: __enzyme_batch, as a batch whose count is the width.
//
// The items of adc's batch have their pointers at a stride, and Enzyme's have any. So each pointer
// is passed in a struct of its own, as data.
#include "enzyme/expansion.h"

static const Type *boxed(Module *module, const Type *type) {
    if (!is_data_pointer(type))
        return type->plain;
    const Type *box = type_new_record(module->types, "batch_pointer", false);
    record_append(module->types, box->record, "pointer", type->plain);
    return box;
}

static Value *unboxed(Builder *b, Value *box, const Type *type) {
    return is_data_pointer(type) ? ir_field_at(b, box, 0) : box;
}

// The target, with boxes for its pointers.
static Function *build_item(const Adapter *adapter) {
    Module *module = adapter->b.module;
    Function *target = adapter->target;
    Draft draft = draft_new(module, target->signature->element->plain, adapter->site->location);
    ValueList arguments = {0};
    if (draft.result_buffer)
        PUSH(adapter->context, arguments, draft.result_buffer);
    for (int i = 0; i < target->signature->parameters.count; i++) {
        const Type *type = target->signature->parameters.items[i];
        Value *given =
            draft_parameter(&draft, boxed(module, type), target_parameter_name(adapter, i));
        PUSH(adapter->context, arguments,
             is_data_pointer(type) ? ir_load(&draft.b, unboxed(&draft.b, given, type)) : given);
    }
    const Op *call = ir_call(&draft.b, target, arguments);
    Function *item =
        finish_glue(&draft, format(adapter->context, "%s_item", target->name), call_result(call));
    return logic_prepared(adapter->expansion->logic, item);
}

// One value for each item, or one for all.
static ValueList take_lanes(Adapter *adapter, int position, int width) {
    const Type *type = adapter->target->signature->parameters.items[position];
    Value *stride = NULL;
    if (take_marker(adapter, MARKER_BUFFER)) {
        if (!is_data_pointer(type))
            fail(adapter->context, adapter->rest.items[adapter->next - 1]->location,
                 "enzyme_buffer: '%s' is not a pointer", target_parameter_name(adapter, position));
        stride = take_value(adapter, ir_type(&adapter->b, TYPE_OFFSET), "the stride");
    }
    bool is_shared = !stride && take_marker(adapter, MARKER_SCALAR);
    if (!is_shared)
        take_marker(adapter, MARKER_VECTOR);
    ValueList values = {0};
    for (int i = 0; i < (is_shared || stride ? 1 : width); i++)
        PUSH(adapter->context, values, take_parameter(adapter, position));
    return stride ? strided_pointers(adapter, values.items[0], stride, width) : values;
}

static Value *new_array(Builder *b, const Type *type, int count, const char *name) {
    return ir_variable(b, type_sequence(b->module->types, TYPE_ARRAY, type->plain, count), name);
}

static Value *pass_lanes(Adapter *adapter, const Function *item, BatchRequest *request,
                         int position) {
    Builder *b = &adapter->b;
    int width = requested_width(adapter);
    const Type *type = adapter->target->signature->parameters.items[position];
    const char *name = target_parameter_name(adapter, position);
    ValueList values = take_lanes(adapter, position, width);
    if (values.count == 1 && !is_data_pointer(type)) {
        PUSH(adapter->context, request->uniform, name);
        return values.items[0];
    }
    Value *array = new_array(b, item->signature->parameters.items[position], width, name);
    for (int i = 0; i < width; i++)
        assign(b, unboxed(b, buffer_for(b, array, i), type), values.items[i % values.count]);
    return ir_decay(b, array);
}

void adapt_batch(Adapter *adapter) {
    Builder *b = &adapter->b;
    sort_arguments(adapter, MARKER_BIT(WIDTH) | MARKER_BIT(SCALAR) | MARKER_BIT(VECTOR) |
                                MARKER_BIT(BUFFER));
    int width = requested_width(adapter);
    const Type *signature = adapter->target->signature;
    BatchRequest request = {.function = build_item(adapter),
                            .name = format(adapter->context, "%s_items", adapter->target->name),
                            .width = 1};
    // A derivative cannot pass through the masks of a batch, but can through its plain loop.
    while (2 * request.width <= width &&
           !pointer_set_has(adapter->expansion->nested, adapter->site->function))
        request.width *= 2;
    ValueList arguments = {0};
    PUSH(adapter->context, arguments, ir_size(b->module, width));
    for (int i = 0; i < signature->parameters.count; i++)
        PUSH(adapter->context, arguments, pass_lanes(adapter, request.function, &request, i));
    finish_arguments(adapter);
    Value *results = signature->element->kind == TYPE_VOID
                         ? NULL
                         : new_array(b, signature->element, width, "results");
    if (results)
        PUSH(adapter->context, arguments, ir_decay(b, results));
    Function *batch = build_batch(adapter->expansion->logic, &request);
    batch->linkage = LINKAGE_INTERNAL;
    ir_call(b, batch, arguments);
    give_result(adapter, results);
}
