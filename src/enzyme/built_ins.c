// built_ins.c: the entries that transform nothing, but say something to the derivatives around
// them.
#include "enzyme/expansion.h"

void adapt_call_inactive(Adapter *adapter) {
    sort_arguments(adapter, 0);
    ValueList arguments = {0};
    for (int i = 0; i < adapter->target->signature->parameters.count; i++)
        PUSH(adapter->context, arguments, take_parameter(adapter, i));
    finish_arguments(adapter);
    give_result(adapter, call_into_variable(&adapter->b, adapter->target, arguments));
    adapter->site->function->derivation = DERIVE_AS_CONSTANT;
}

void adapt_ignore_derivatives(Adapter *adapter) {
    Builder *b = &adapter->b;
    sort_arguments(adapter, 0);
    Value *value = adapter->parameters.items[take_argument(adapter, "the value")->position];
    finish_arguments(adapter);
    const Type *type = value->declared;
    if (is_pointer(type))
        value = ir_binary(b, OP_GRAFT, value, ir_undefined(b->module, value->type));
    else
        adapter->site->function->derivation = DERIVE_AS_CONSTANT;
    give_result(adapter, ir_variable_with(b, type, value, NULL));
}

// adc keeps the types of the source, so it needs no hint.
void adapt_type_hint(Adapter *adapter) {
    sort_arguments(adapter, 0);
    take_value(adapter, void_pointer(adapter->b.module), "the pointer");
    if (adapter->next < adapter->rest.count)
        take_value(adapter, ir_type(&adapter->b, TYPE_SIZE), "the size");
    finish_arguments(adapter);
}

// ---- __enzyme_iter ----

// A constant function is never inlined, so each derivative still finds the call.
void adapt_iter(Adapter *adapter) {
    Builder *b = &adapter->b;
    const Type *type = ir_type(b, TYPE_LONG_LONG);
    sort_arguments(adapter, 0);
    Value *count = take_value(adapter, type, "the count");
    take_value(adapter, type, "the step");
    finish_arguments(adapter);
    give_result(adapter, ir_variable_with(b, type, count, NULL));
    adapter->site->function->derivation = DERIVE_AS_CONSTANT;
}

static bool is_iter(const CallEdit *edit, Function *callee) {
    FOR_EACH (EnzymeSite *const, site, edit->expansion->uses->sites)
        if ((*site)->entry == ENTRY_ITER && original_of(callee) == (*site)->function)
            return true;
    return false;
}

static void add_step(const CallEdit *edit, Op *call) {
    Builder b = builder_before(edit->expansion->module, call);
    const Type *wide = ir_type(&b, TYPE_LONG_LONG);
    Value *count = ir_convert(&b, op_operand(call, 1), wide);
    count = ir_add(&b, count, ir_convert(&b, op_operand(call, 2), wide));
    op_set_operand(call, 1, ir_convert(&b, count, op_operand(call, 1)->type));
}

Function *with_longer_iterations(const Expansion *expansion, Function *function) {
    return with_calls_edited(&(CallEdit){expansion, is_iter, add_step}, function);
}
