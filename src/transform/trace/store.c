// store.c: builds the calls to a store, and describes values to it.
#include "transform/trace/store.h"

#include "analysis/calls/model.h"

void seal_store(Module *module, TraceStore *store) {
    for (int i = 0; i < STORE_FUNCTION_COUNT; i++)
        if (store->functions[i])
            seal_function(store->functions[i]);
    store->probe_type = new_probe_type(module, store);
}

static const Type *sole_member_scalar(const Record *record) {
    const Type *scalar = NULL;
    int64_t size = 0;
    FOR_EACH (Field *const, field, record->fields) {
        const Type *own = (*field)->is_bit_field ? NULL : sole_scalar((*field)->declared);
        if (!own || (scalar && own != scalar))
            return NULL;
        scalar = own;
        size += type_size((*field)->declared);
    }
    return size == record->size ? scalar : NULL;
}

const Type *sole_scalar(const Type *type) {
    if (is_sequence(type))
        return sole_scalar(type->element);
    return type->kind == TYPE_RECORD ? sole_member_scalar(type->record) : type->plain;
}

Value *type_name(Builder *b, const Type *type) {
    const Type *scalar = sole_scalar(type);
    const char *name = "bytes";
    if (scalar)
        name = is_pointer(scalar) ? "pointer" : type_basic_spelling(scalar->kind);
    return ir_text(b, name);
}

Value *call_store(Builder *b, StoreAccess access, StoreFunction which, int count,
                  Value *const *arguments) {
    Function *function = access.store->functions[which];
    if (!function)
        return NULL;
    ValueList passed = {0};
    if (access.context)
        PUSH(b->module->context, passed, access.context);
    TypeList types = signature_argument_types(b->module, function->signature);
    for (int i = 0; i < count && passed.count < types.count; i++) {
        Value *argument = ir_convert(b, arguments[i], types.items[passed.count]);
        PUSH(b->module->context, passed, argument);
    }
    const Op *call = ir_call(b, function, passed);
    return call->results.count ? op_result(call) : NULL;
}

Value *call_store_with(Builder *b, StoreAccess access, StoreFunction which, int count,
                       Value *const *arguments, Value *object) {
    Context *context = b->module->context;
    ValueList all = {0};
    for (int i = 0; i < count; i++)
        PUSH(context, all, arguments[i]);
    PUSH(context, all, object);
    PUSH(context, all, ir_size(b->module, type_size(object->type->element)));
    PUSH(context, all, type_name(b, object->type->element));
    return call_store(b, access, which, all.count, all.items);
}
