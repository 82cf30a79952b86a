// private.c: walks what output would carry a copy of, and looks for what cannot be copied.
#include "driver/driver.h"

#include "ir/clone.h"
#include "ir/verify.h"

typedef struct Walk Walk;
struct Walk {
    Context *context;
    ValueMap seen;
    void (*check)(const Walk *walk, const Value *address, Location use);
    Embedding *embedding; // May be null.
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

static bool is_copied(const Value *address) {
    if (address->kind == VALUE_GLOBAL)
        return address->global->linkage == LINKAGE_INTERNAL &&
               !address->global->linking.embedded_name;
    return address->kind == VALUE_FUNCTION && address->function->linkage == LINKAGE_INTERNAL &&
           !address->function->linking.embedded_name;
}

// Output would call it as a function that gives an int.
static void require_declared(Context *context, const Value *address, Location use) {
    if (address->kind != VALUE_FUNCTION || !(address->function->flags & FUNCTION_UNDECLARED))
        return;
    report(context, SEVERITY_ERROR, use, "call to undeclared function '%s'",
           address->function->name);
    report_inlined_calls(context, use);
    report(context, SEVERITY_NOTE, (Location){0},
           "declare it before the call; a header that has yet to be generated is read as empty");
    context_unwind(context);
}

static void walk_address(Walk *walk, Value *address, Location use) {
    require_declared(walk->context, address, use);
    if (!is_copied(address) || value_map_find(&walk->seen, address))
        return;
    value_map_set(&walk->seen, address, address);
    walk->check(walk, address, use);
    if (!is_copied(address))
        return;
    if (address->kind == VALUE_GLOBAL)
        walk_initializer(walk, address->global->initializer, use);
    else if (address->function->body)
        walk_body(walk, address->function->body);
}

static void check_data(const Walk *walk, const Value *address, Location use) {
    Context *context = walk->context;
    const Global *global = address->kind == VALUE_GLOBAL ? address->global : NULL;
    if (!global || global->is_constant || global->is_shadow ||
        (walk->embedding && share_local_static(walk->embedding, global)))
        return;
    if (walk->embedding)
        report(context, SEVERITY_ERROR, use,
               "--embed cannot share data that may change and that the source has no name for");
    else
        report(context, SEVERITY_ERROR, use,
               "'%s' is static and may change, so another file cannot share it", global->name);
    report_inlined_calls(context, use);
    report(context, SEVERITY_NOTE, global->location, "%s",
           walk->embedding ? "make it a variable at file scope"
                           : "use --embed, and compile the output in place of the source");
    context_unwind(context);
}

static void check_code(const Walk *walk, const Value *address, Location use) {
    (void)use;
    if (address->kind == VALUE_FUNCTION)
        require_body(walk->context, address->function);
}

bool runs_beside_source(const Compilation *compilation) {
    const Command *command = command_of(compilation->request);
    return !command->is_verbatim && !command->writes_no_code && !compilation->device;
}

void check_private_uses(const Compilation *compilation, Function *generated) {
    Context *context = compilation->context;
    if (compilation->embedding || runs_beside_source(compilation))
        walk_body(&(Walk){context, {context, NULL}, check_data, compilation->embedding},
                  generated->body);
    if (!command_of(compilation->request)->writes_no_code)
        walk_body(&(Walk){context, {context, NULL}, check_code, NULL}, generated->body);
    if (context->verify_passes)
        ir_verify(compilation->module, generated, "the driver");
}
