// state.c: lists the program's variables that outlast a call, so that a caller who compiles the
// program more than once can keep the copies alike.
#include "driver/manifest/writer.h"

#include "support/summary.h"

#include <string.h>

typedef struct {
    Context *context;
    PointerSet *seen;
    ValueList found;
} VariableWalk;

static bool reach(void *state, Value *value) {
    VariableWalk *search = state;
    if (ir_is_address(value) && pointer_set_add(search->context, &search->seen, value))
        PUSH(search->context, search->found, value);
    return false;
}

// Code that adc has refused runs all the same, so what it mentions counts too.
static void reach_from(VariableWalk *search, const Value *address) {
    visit_addresses(address, reach, search);
    const Refusal *refusal =
        address->kind == VALUE_GLOBAL ? address->global->refusal : address->function->refusal;
    for (; refusal; refusal = refusal->next)
        FOR_EACH (Value *const, mention, refusal->mentions)
            reach(search, *mention);
}

static bool is_state(const Global *global) {
    return (global->is_defined || global->refusal || global->linking.is_weak) &&
           !global->is_constant && !global->is_shadow && !global->setup && global->location.file &&
           !is_in_runtime(global->location);
}

static const char *place_of(Context *context, const Global *global) {
    const char *path = global->location.file->path, *slash = strrchr(path, '/');
    return format(context, "%s:%d", slash ? slash + 1 : path, global->location.line);
}

// A header's static variable exists once for each file that includes the header.
static const char *identity_of(const Module *module, const Global *global) {
    if (global->linkage != LINKAGE_INTERNAL)
        return global->name;
    int twins = 0;
    for (Global *const *other = module->globals.items; *other != global; other++)
        twins += (*other)->location.line == global->location.line &&
                 strcmp((*other)->name, global->name) == 0;
    return format(module->context, "%s:%s:%d", place_of(module->context, global), global->name,
                  twins);
}

static void put_variable(const Compilation *compilation, JsonPlace array, const Global *global) {
    if (compilation->embedding && !global->linking.embedded_name)
        share_local_static(compilation->embedding, global);
    const char *symbol = global->linking.label ? global->linking.label : global->name;
    bool has_symbol = global->linkage != LINKAGE_INTERNAL && global->is_defined;
    JsonPlace object = put_object(array);
    put_string(json_at(object, "name"), global->name);
    put_string(json_at(object, "id"), identity_of(compilation->module, global));
    put_string(json_at(object, "symbol"), has_symbol ? symbol : NULL);
    put_string(json_at(object, "embedded_name"), global->linking.embedded_name);
    put_integer(json_at(object, "bytes"), type_size(global->declared));
    put_bool(json_at(object, "addresses"), type_holds_address(global->declared));
    put_bool(json_at(object, "thread_local"), global->is_thread_local);
}

void put_state(const Compilation *compilation, JsonPlace place, FunctionList roots) {
    VariableWalk search = {.context = compilation->context};
    FOR_EACH (Function *const, root, roots)
        reach(&search, ir_function_address(compilation->module, *root));
    JsonPlace array = put_array(place);
    for (int i = 0; i < search.found.count; i++) {
        const Value *address = search.found.items[i];
        reach_from(&search, address);
        if (address->kind == VALUE_GLOBAL && is_state(address->global))
            put_variable(compilation, array, address->global);
    }
}
