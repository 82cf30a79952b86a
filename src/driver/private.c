// private.c: walks what output would carry a copy of, and looks for what cannot be copied.
#include "driver/private.h"

#include "driver/entries.h"
#include "ir/clone.h"

typedef struct Walk Walk;
struct Walk {
    Context *context;
    ValueMap seen;
    void (*check)(Context *context, const Value *address, Location use);
};

static void walk_address(Walk *walk, Value *address, Location use);

static void walk_initializer(Walk *walk, const Initializer *initializer, Location use) {
    if (!initializer)
        return;
    if (initializer->value)
        walk_address(walk, initializer->value, use);
    FOR_EACH (Initializer *const, part, initializer->parts)
        walk_initializer(walk, *part, use);
}

static void walk_body(Walk *walk, const Region *body) {
    FOR_EACH_NESTED_OP (op, body)
        for (int i = 0; i < op->operands.count; i++)
            walk_address(walk, op_operand(op, i), op->location);
}

static void walk_address(Walk *walk, Value *address, Location use) {
    bool is_global = address->kind == VALUE_GLOBAL;
    if ((!is_global && address->kind != VALUE_FUNCTION) || value_map_find(&walk->seen, address) ||
        (is_global ? address->global->linkage : address->function->linkage) != LINKAGE_INTERNAL)
        return;
    value_map_set(&walk->seen, address, address);
    walk->check(walk->context, address, use);
    if (is_global)
        walk_initializer(walk, address->global->initializer, use);
    else if (address->function->body)
        walk_body(walk, address->function->body);
}

static void check_data(Context *context, const Value *address, Location use) {
    const Global *global = address->kind == VALUE_GLOBAL ? address->global : NULL;
    if (!global || global->is_constant || global->is_shadow)
        return;
    report(context, SEVERITY_ERROR, use,
           "'%s' is static and may change, so another file cannot share it", global->name);
    report_inlined_calls(context, use);
    report(context, SEVERITY_NOTE, global->location,
           "use --embed, and compile the output in place of the source");
    context_unwind(context);
}

static void check_code(Context *context, const Value *address, Location use) {
    (void)use;
    if (address->kind == VALUE_FUNCTION)
        require_body(context, address->function);
}

void check_private_data(Module *module, Function *generated) {
    walk_body(&(Walk){module->context, {module->context, NULL}, check_data}, generated->body);
}

void check_private_code(Module *module, Function *generated) {
    walk_body(&(Walk){module->context, {module->context, NULL}, check_code}, generated->body);
}
