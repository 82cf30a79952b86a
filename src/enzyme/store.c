// store.c: has adc's traced functions reach their traces through Enzyme's trace interface.
#include "enzyme/expansion.h"

// The order of the interface's table.
typedef enum {
    GET_TRACE,
    GET_CHOICE,
    INSERT_CALL,
    INSERT_CHOICE,
    INSERT_ARGUMENT,
    INSERT_RETURN,
    INSERT_FUNCTION,
    INSERT_GRADIENT_CHOICE,
    INSERT_GRADIENT_ARGUMENT,
    NEW_TRACE,
    FREE_TRACE,
    HAS_CALL,
    HAS_CHOICE,
} TraceEntry;

// One of the store's functions, as it is being built.
typedef struct {
    const Adapter *adapter;
    Draft draft;
    Value *table;        // Null if the interface is found by its names.
    ValueList arguments; // For the next call to the interface. They start with the trace.
} Bridge;

// ---- Calling the interface ----

static bool is_like(const Type *a, const Type *b) {
    return (is_pointer(a) && is_pointer(b)) || (is_integer(a) && is_integer(b)) ||
           (is_float(a) && is_float(b));
}

static const Op *call_named(const Bridge *bridge, Builder *b, TraceEntry slot, const Type *result) {
    const Adapter *adapter = bridge->adapter;
    Function *function = adapter->expansion->uses->trace_functions[slot];
    if (!function)
        fail(adapter->context, adapter->site->location,
             "%s needs the function '%s'; declare it, or pass a table with enzyme_interface",
             entry_names[adapter->site->entry], trace_function_names[slot]);
    const Type *signature = function->signature->plain;
    bool fits = signature->parameters.count == bridge->arguments.count &&
                (result->kind == TYPE_VOID ? !is_aggregate(signature->element)
                                           : is_like(result, signature->element));
    ValueList arguments = {0};
    for (int i = 0; fits && i < bridge->arguments.count; i++) {
        fits = is_like(bridge->arguments.items[i]->type, signature->parameters.items[i]);
        PUSH(adapter->context, arguments,
             ir_convert(b, bridge->arguments.items[i], signature->parameters.items[i]));
    }
    if (!fits)
        fail(adapter->context, function->location,
             "'%s' does not have the signature that the trace interface gives it", function->name);
    return ir_call(b, function, arguments);
}

// The pointer is read as a member, since only a declaration keeps the const of a parameter.
static const Op *call_listed(const Bridge *bridge, Builder *b, TraceEntry slot,
                             const Type *result) {
    TypeTable *types = b->module->types;
    TypeList parameters = {0};
    FOR_EACH (Value *const, argument, bridge->arguments)
        PUSH(b->module->context, parameters,
             (*argument)->declared ? (*argument)->declared : (*argument)->type);
    const Type *cell = type_new_record(types, "trace_function", false);
    const Field *field =
        record_append(types, cell->record, "call",
                      type_pointer(types, type_function(types, result, parameters, false)));
    Value *entry = ir_convert(b, ir_index(b, bridge->table, ir_size(b->module, slot)),
                              type_pointer(types, cell));
    return ir_call_indirect(b, ir_load(b, ir_field(b, entry, field)), bridge->arguments);
}

// Gives the result, or null if `result` is void.
static Value *call_slot(const Bridge *bridge, Builder *b, TraceEntry slot, const Type *result) {
    const Op *call = (bridge->table ? call_listed : call_named)(bridge, b, slot, result);
    return result->kind == TYPE_VOID ? NULL : ir_convert(b, op_result(call), result);
}

// ---- Parameters ----

static const Type *text_type(const Module *module) {
    TypeTable *types = module->types;
    return type_pointer(types,
                        type_qualified(types, type_basic(types, TYPE_CHAR), QUALIFIER_CONST));
}

static Value *pass_on(Bridge *bridge, Value *value) {
    PUSH(bridge->adapter->context, bridge->arguments, value);
    return value;
}

static Bridge bridge_new(const Adapter *adapter, const TraceStore *store, const Type *result) {
    Bridge bridge = {adapter,
                     .draft = draft_new(adapter->b.module, result, adapter->site->location)};
    if (store->context_type)
        bridge.table = draft_parameter(&bridge.draft, store->context_type, "interface");
    pass_on(&bridge, draft_parameter(&bridge.draft, store->trace_type, "trace"));
    return bridge;
}

static Value *add_name(Bridge *bridge) {
    return draft_parameter(&bridge->draft, text_type(bridge->draft.b.module), "name");
}

// A value that is no wider than a pointer goes as its bits, and a pointer with a size of 0.
static void pass_value(Bridge *bridge) {
    Builder *b = &bridge->draft.b;
    Module *module = b->module;
    Value *data = draft_parameter(&bridge->draft, void_pointer(module), "data");
    Value *size = draft_parameter(&bridge->draft, ir_type(b, TYPE_LONG), "size");
    Value *initial = ir_load(b, draft_parameter(&bridge->draft, text_type(module), "type"));
    Value *is_narrow = ir_binary(b, OP_LE, size, ir_constant(b, size, type_size(data->type)));
    Value *bits = ir_variable_with(b, data->type, data, "value");
    Builder then = builder_if(b, is_narrow);
    assign_zero(&then, bits);
    ir_op(&then, OP_COPY, 3,
          (Value *[]){bits, data, ir_convert(&then, size, ir_type(b, TYPE_SIZE))});
    initial = ir_convert(b, initial, ir_type(b, TYPE_INT));
    Value *is_address = ir_binary(b, OP_EQ, initial, ir_constant(b, initial, *"pointer"));
    is_address = ir_binary(b, OP_AND, is_address, is_narrow);
    pass_on(bridge, ir_load(b, bits));
    pass_on(bridge, ir_select(b, is_address, ir_zero(module, size->type), size));
}

static Function *finish_bridge(Bridge *bridge, TraceEntry slot, Value *result) {
    const char *name = format(bridge->adapter->context, "call%s", trace_function_names[slot] + 1);
    return finish_glue(&bridge->draft, name, result);
}

// ---- The store's functions ----

static Function *build_inserter(const Adapter *adapter, const TraceStore *store, TraceEntry slot) {
    const Type *nothing = ir_type(&adapter->b, TYPE_VOID);
    Bridge bridge = bridge_new(adapter, store, nothing);
    Draft *draft = &bridge.draft;
    Value *name = slot == INSERT_RETURN ? NULL : add_name(&bridge);
    if (name && slot != INSERT_FUNCTION)
        pass_on(&bridge, name);
    if (slot == INSERT_CHOICE)
        pass_on(&bridge, draft_parameter(draft, ir_type(&draft->b, TYPE_DOUBLE), "score"));
    if (slot == INSERT_CALL)
        draft_parameter(draft, ir_type(&draft->b, TYPE_LONG), "ordinal");
    if (slot == INSERT_CALL || slot == INSERT_FUNCTION)
        pass_on(&bridge, draft_parameter(draft, void_pointer(draft->b.module), "item"));
    else
        pass_value(&bridge);
    call_slot(&bridge, &draft->b, slot, nothing);
    return finish_bridge(&bridge, slot, NULL);
}

static Function *build_new_trace(const Adapter *adapter, const TraceStore *store) {
    Bridge bridge = bridge_new(adapter, store, store->trace_type);
    bridge.arguments.count = 0;
    return finish_bridge(&bridge, NEW_TRACE,
                         call_slot(&bridge, &bridge.draft.b, NEW_TRACE, store->trace_type));
}

// Gives whether the choice is there; or the sub-trace, or null.
static Function *build_getter(const Adapter *adapter, const TraceStore *store, TraceEntry slot) {
    Module *module = adapter->b.module;
    const Type *truth = ir_type(&adapter->b, TYPE_BOOL);
    Bridge bridge = bridge_new(adapter, store, slot == GET_CHOICE ? truth : store->trace_type);
    Builder *b = &bridge.draft.b;
    pass_on(&bridge, add_name(&bridge));
    Value *is_there = call_slot(&bridge, b, slot == GET_CHOICE ? HAS_CHOICE : HAS_CALL, truth);
    Op *branch = ir_if(b, is_there);
    Builder then = builder_within(b, branch->regions[0]);
    if (slot == GET_TRACE) {
        Value *part = call_slot(&bridge, &then, slot, store->trace_type);
        return finish_bridge(&bridge, slot,
                             ir_if_result(module, branch, part, ir_zero(module, part->type)));
    }
    pass_on(&bridge, draft_parameter(&bridge.draft, void_pointer(module), "data"));
    pass_on(&bridge, draft_parameter(&bridge.draft, ir_type(b, TYPE_LONG), "size"));
    call_slot(&bridge, &then, slot, ir_type(b, bridge.table ? TYPE_LONG : TYPE_VOID));
    return finish_bridge(&bridge, slot, is_there);
}

static TraceStore *new_store(const Adapter *adapter, StoreNeeds needs) {
    Module *module = adapter->b.module;
    TraceStore *store = NEW(adapter->context, TraceStore);
    *store = (TraceStore){.trace_type = void_pointer(module),
                          .observations_type = void_pointer(module),
                          .call_prefix = "."};
    if (needs & STORE_HAS_TABLE)
        store->context_type = type_pointer(module->types, void_pointer(module));
    Function **functions = store->functions;
    functions[STORE_BEGIN] = build_inserter(adapter, store, INSERT_FUNCTION);
    functions[STORE_ADD_ARGUMENT] = build_inserter(adapter, store, INSERT_ARGUMENT);
    functions[STORE_ADD_CHOICE] = build_inserter(adapter, store, INSERT_CHOICE);
    functions[STORE_ADD_OBSERVATION] = functions[STORE_ADD_CHOICE];
    functions[STORE_ADD_RESULT] = build_inserter(adapter, store, INSERT_RETURN);
    functions[STORE_ADD_CALL] = build_new_trace(adapter, store);
    functions[STORE_END_CALL] = build_inserter(adapter, store, INSERT_CALL);
    if (needs & STORE_IS_READ) {
        functions[STORE_GET_CHOICE] = build_getter(adapter, store, GET_CHOICE);
        functions[STORE_GET_CALL] = build_getter(adapter, store, GET_TRACE);
    }
    if (needs & STORE_TAKES_GRADIENTS) {
        functions[STORE_CHOICE_GRADIENT] = build_inserter(adapter, store, INSERT_GRADIENT_CHOICE);
        functions[STORE_ARGUMENT_GRADIENT] =
            build_inserter(adapter, store, INSERT_GRADIENT_ARGUMENT);
    }
    seal_store(module, store);
    return store;
}

const TraceStore *interface_store(const Adapter *adapter, StoreNeeds needs) {
    const TraceStore **store = &adapter->expansion->stores[needs];
    return *store ? *store : (*store = new_store(adapter, needs));
}
