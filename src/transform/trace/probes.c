// probes.c: builds the code that lays probes, and the code that collects them.
#include "transform/trace/store.h"

typedef enum {
    PROBE_NEXT,
    PROBE_RECEIVER,
    PROBE_TRACE,
    PROBE_ADDRESS,
    PROBE_BLOCK,
    PROBE_SIZE,
    PROBE_TYPE,
} ProbeMember;

const Type *new_probe_type(Module *module, const TraceStore *store) {
    TypeTable *types = module->types;
    const Type *text = type_pointer(types, type_basic(types, TYPE_CHAR));
    const Type *type = type_new_record(types, "adc_probe", false);
    record_append(types, type->record, "next", type_pointer(types, type));
    record_append(types, type->record, "receiver", type_basic(types, TYPE_INT));
    record_append(types, type->record, "trace", store->trace_type);
    record_append(types, type->record, "address", text);
    record_append(types, type->record, "block", type_pointer(types, type_basic(types, TYPE_VOID)));
    record_append(types, type->record, "size", type_basic(types, TYPE_SIZE));
    record_append(types, type->record, "type", text);
    return type;
}

static Value *get(Builder *b, Value *probe, ProbeMember which) {
    return ir_load(b, ir_field_at(b, probe, which));
}

static void set(Builder *b, Value *probe, ProbeMember which, Value *value) {
    Value *cell = ir_field_at(b, probe, which);
    ir_store(b, cell, ir_convert(b, value, cell->type->element));
}

static Value *new_zeroed(Builder *b, const Type *type, const char *name) {
    Value *block = ir_calloc(b, ir_size(b->module, 1), type);
    return ir_named(ir_convert(b, block, type_pointer(b->module->types, type)), name);
}

Value *add_probe(Builder *b, StoreAccess access, Value *list, ProbeTarget target,
                 const Type *type) {
    Value *copy = call_store(b, access, STORE_COPY_ADDRESS, 1, &target.address);
    Value *block = new_zeroed(b, type, "block");
    Value *probe = new_zeroed(b, access.store->probe_type, "probe");
    set(b, probe, PROBE_NEXT, ir_load(b, list));
    set(b, probe, PROBE_RECEIVER, ir_int(b, target.receiver));
    set(b, probe, PROBE_TRACE, target.trace);
    set(b, probe, PROBE_ADDRESS, copy ? copy : target.address);
    set(b, probe, PROBE_BLOCK, block);
    set(b, probe, PROBE_SIZE, ir_size(b->module, type_size(type)));
    set(b, probe, PROBE_TYPE, type_name(b, type));
    ir_store(b, list, probe);
    return block;
}

Value *new_probe_list(Builder *b, const TraceStore *store, const char *name) {
    const Type *type = type_pointer(b->module->types, store->probe_type);
    Value *list = ir_variable(b, type, name);
    ir_store(b, list, ir_zero(b->module, type));
    return list;
}

// ---- Collecting ----

// A block that no derivative passes through is its own shadow.
static void free_with_shadow(Builder *b, Value *block, Value *shadow) {
    Builder distinct = builder_if(b, ir_binary(b, OP_NE, block, shadow));
    ir_free(&distinct, shadow);
    ir_free(b, block);
}

static void report_probe(Builder *b, StoreAccess access, Value *probe, Value *shadow) {
    static const StoreFunction receivers[] = {STORE_CHOICE_GRADIENT, STORE_ARGUMENT_GRADIENT};
    Value *trace = get(b, probe, PROBE_TRACE), *address = get(b, probe, PROBE_ADDRESS);
    Value *adjoint = get(b, shadow, PROBE_BLOCK), *size = get(b, probe, PROBE_SIZE);
    Value *arguments[] = {trace, address, adjoint, size, get(b, probe, PROBE_TYPE)};
    for (int i = 0; i < COUNT_OF(receivers); i++) {
        Value *receiver = get(b, probe, PROBE_RECEIVER);
        Builder arm =
            builder_if(b, ir_binary(b, OP_EQ, receiver, ir_constant(b, receiver, receivers[i])));
        call_store(&arm, access, receivers[i], COUNT_OF(arguments), arguments);
    }
    if (access.store->functions[STORE_COPY_ADDRESS])
        ir_free(b, address);
    free_with_shadow(b, get(b, probe, PROBE_BLOCK), adjoint);
}

// If no derivative passes through any probe, nothing is put on the shadow list.
void report_probes(Builder *b, StoreAccess access, Value *list, Value *shadow_list) {
    Value *first = ir_load(b, list), *null = ir_zero(b->module, first->type);
    Builder unshadowed = builder_if(b, ir_binary(b, OP_EQ, ir_load(b, shadow_list), null));
    ir_store(&unshadowed, shadow_list, first);
    Builder some = builder_if(b, ir_binary(b, OP_NE, first, null));
    Op *loop = ir_loop(&some);
    Builder body = builder_within(b, loop->regions[0]);
    Value *probe = ir_load(&body, list), *shadow = ir_load(&body, shadow_list);
    report_probe(&body, access, probe, shadow);
    Value *next = get(&body, probe, PROBE_NEXT);
    ir_store(&body, list, next);
    ir_store(&body, shadow_list, get(&body, shadow, PROBE_NEXT));
    free_with_shadow(&body, probe, shadow);
    loop_set_condition(loop, ir_binary(&body, OP_NE, next, null));
}
