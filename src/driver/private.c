// private.c: walks what output would carry a copy of, and looks for what cannot be copied.
#include "driver/driver.h"

#include "ir/clone.h"
#include "ir/verify.h"
#include "transform/originals.h"

typedef struct Walk Walk;
struct Walk {
    Module *module;
    Context *context;
    ValueMap seen;
    void (*check)(Walk *walk, const Value *address, Location use); // May be null.
    Embedding *embedding;                                          // May be null.
    PointerSet *exposed;     // The addresses that are used for more than a call or a comparison.
    bool can_embed;          // The request could have --embed, and has not.
    bool is_forecast;        // It walks a subject, from which no output could be made.
    bool has_asked_to_embed; // An error has said so.
};

static void walk_address(Walk *walk, Value *address, Location use);

static void walk_initializer(Walk *walk, const Initializer *initializer, Location use) {
    if (!initializer)
        return;
    if (initializer->value && ir_is_address(initializer->value)) {
        pointer_set_add(walk->context, &walk->exposed, initializer->value);
        walk_address(walk, initializer->value, use);
    }
    FOR_EACH (Initializer *const, part, initializer->parts)
        walk_initializer(walk, *part, use);
}

static bool hands_on(const Op *op, int position) {
    return op->code != OP_CONVERT && op->code != OP_EQ && op->code != OP_NE &&
           (op->code != OP_CALL || position > 0);
}

static void walk_body(Walk *walk, const Region *body) {
    FOR_EACH_NESTED_OP (op, body)
        for (int i = 0; i < op->operands.count; i++) {
            const Value *uncast = ir_before_casts(op_operand(op, i));
            if (uncast->kind == VALUE_FUNCTION && hands_on(op, i))
                pointer_set_add(walk->context, &walk->exposed, uncast);
            walk_address(walk, op_operand(op, i), op->location);
        }
}

bool is_copied(const Value *address) {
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
    context_fail_later(context);
}

// Output calls the original of a working copy that has no derivative.
static void walk_address(Walk *walk, Value *address, Location use) {
    if (address->kind == VALUE_FUNCTION && address->function->origin == ORIGIN_WORKING_COPY &&
        walk->is_forecast)
        address = ir_function_address(walk->module, address->function->source);
    if (walk->check)
        require_declared(walk->context, address, use);
    if (!is_copied(address) || value_map_find(&walk->seen, address))
        return;
    value_map_set(&walk->seen, address, address);
    if (walk->check)
        walk->check(walk, address, use);
    if (!is_copied(address))
        return;
    if (address->kind == VALUE_GLOBAL)
        walk_initializer(walk, address->global->initializer, use);
    else if (address->function->body)
        walk_body(walk, address->function->body);
}

static void check_data(Walk *walk, const Value *address, Location use) {
    Context *context = walk->context;
    const Global *global = address->kind == VALUE_GLOBAL ? address->global : NULL;
    if (!global || global->is_constant || global->is_shadow || global->setup ||
        (walk->embedding && share_local_static(walk->embedding, global)))
        return;
    if (walk->has_asked_to_embed) {
        report(context, SEVERITY_NOTE, use, "the same goes for '%s'", global->name);
        return;
    }
    walk->has_asked_to_embed = !walk->embedding;
    if (walk->embedding)
        report(context, SEVERITY_ERROR, use,
               "--embed cannot share data that may change and that the source has no name for");
    else
        report(context, SEVERITY_ERROR, use,
               "'%s' is static and may change, so another file cannot share it", global->name);
    offer_option(context, walk->embedding ? NULL : "--embed");
    report_inlined_calls(context, use);
    report(context, SEVERITY_NOTE, global->location, "%s",
           walk->embedding ? "make it a variable at file scope" : EMBED_ADVICE);
    context_fail_later(context);
}

static void check_code(Walk *walk, const Value *address, Location use) {
    Context *context = walk->context;
    const Function *function = address->kind == VALUE_FUNCTION ? address->function : NULL;
    if (!function || function->body)
        return;
    if (!function->refusal) {
        require_body(context, function);
        return;
    }
    Refusal first = *function->refusal;
    report(context, SEVERITY_ERROR, first.location, "%s", first.message);
    offer_option(context, walk->can_embed ? "--embed" : NULL);
    if (first.advice)
        report(context, SEVERITY_NOTE, first.location, "%s", first.advice);
    if (walk->can_embed)
        report(context, SEVERITY_NOTE, use, "output needs no copy of '%s' if you " EMBED_ADVICE,
               function->name);
    context_fail_later(context);
}

static Walk walk_from(const Compilation *compilation, FunctionList roots, Walk walk) {
    walk.module = compilation->module;
    walk.can_embed = !compilation->embedding && takes_option(compilation->request, "--embed");
    walk.seen.context = walk.context = compilation->context;
    FOR_EACH (Function *const, root, roots)
        walk_body(&walk, (*root)->body);
    return walk;
}

bool runs_beside_source(const Compilation *compilation) {
    const Command *command = command_of(compilation->request);
    bool stands_alone = command->is_verbatim && !compilation->request->signature_path;
    return !stands_alone && !command->writes_no_code && !compilation->device;
}

static void check_copies(const Compilation *compilation, FunctionList roots, bool is_forecast) {
    if (compilation->embedding || runs_beside_source(compilation))
        walk_from(compilation, roots,
                  (Walk){.check = check_data,
                         .embedding = compilation->embedding,
                         .is_forecast = is_forecast});
    if (!command_of(compilation->request)->writes_no_code)
        walk_from(compilation, roots, (Walk){.check = check_code, .is_forecast = is_forecast});
}

void check_private_uses(const Compilation *compilation, Function *generated) {
    check_copies(compilation, one_function(compilation->context, generated), false);
    if (compilation->context->verify_passes)
        ir_verify(compilation->module, generated, "the driver");
}

void forecast_private_uses(const Compilation *compilation) {
    check_copies(compilation, compilation->logic->last_differentiated, true);
}

PointerSet *exposed_functions(const Compilation *compilation, FunctionList generated) {
    return walk_from(compilation, generated, (Walk){0}).exposed;
}
