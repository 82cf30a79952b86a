// module.c: the functions and globals of a program, and which of them a function reaches.
#include "ir/ir.h"
#include "support/pointer_map.h"

#include <string.h>

Module *module_new(Context *context) {
    Module *module = NEW(context, Module);
    module->context = context;
    module->types = type_table_new(context);
    module->side_tables = memo_new(context);
    return module;
}

Function *module_add_function(Module *module, const char *name, Linkage linkage,
                              const Type *signature) {
    Function *function = NEW(module->context, Function);
    *function = (Function){.name = name, .linkage = linkage, .signature = signature};
    if (signature && signature->element->kind != TYPE_VOID && !is_aggregate(signature->element))
        PUSH(module->context, function->results, signature->element->plain);
    PUSH(module->context, module->functions, function);
    return function;
}

Global *module_add_global(Module *module, const char *name, Linkage linkage, const Type *declared) {
    Global *global = NEW(module->context, Global);
    *global = (Global){.name = name, .linkage = linkage, .declared = declared};
    PUSH(module->context, module->globals, global);
    return global;
}

void *side_record(const Module *module, const MemoTable *table, const void *object) {
    return memo_record(module->side_tables, table, MEMO_KEY((uintptr_t)object));
}

void seal_function(Function *function) {
    function->is_sealed = true;
    function->derivation = DERIVE_AS_CONSTANT;
}

const char *without_builtin_prefix(const char *name) {
    static const char prefix[] = "__builtin_";
    return has_prefix(name, prefix) ? name + strlen(prefix) : name;
}

const char *source_name(const Function *function) {
    return function->source ? source_name(function->source) : function->name;
}

Function *original_of(Function *function) {
    return function->origin == ORIGIN_WORKING_COPY ? function->source : function;
}

int snapshots_at(const Module *module, Location loop) {
    FOR_EACH (const Checkpoint, checkpoint, module->checkpoints)
        if (checkpoint->loop.file == loop.file && checkpoint->loop.line == loop.line)
            return checkpoint->snapshots;
    return 0;
}

bool global_list_contains(GlobalList globals, const Global *global) {
    FOR_EACH (Global *const, other, globals)
        if (*other == global)
            return true;
    return false;
}

bool function_list_contains(FunctionList functions, const Function *function) {
    FOR_EACH (Function *const, other, functions)
        if (*other == function)
            return true;
    return false;
}

TypeList signature_argument_types(Module *module, const Type *signature) {
    TypeList types = {0};
    if (is_aggregate(signature->element))
        PUSH(module->context, types, type_pointer(module->types, signature->element->plain));
    for (int i = 0; i < signature->parameters.count; i++) {
        const Type *type = signature->parameters.items[i]->plain;
        PUSH(module->context, types, is_aggregate(type) ? type_pointer(module->types, type) : type);
    }
    return types;
}

typedef struct {
    Context *context;
    PointerSet *seen;
    FunctionList found;
} Search;

static void reach_address(Search *search, const Value *value);

static void reach_initializer(Search *search, const Initializer *initializer) {
    if (!initializer)
        return;
    if (initializer->value)
        reach_address(search, initializer->value);
    for (int i = 0; i < initializer->parts.count; i++)
        reach_initializer(search, initializer->parts.items[i]);
}

static void reach_address(Search *search, const Value *value) {
    if (value->kind != VALUE_FUNCTION && value->kind != VALUE_GLOBAL)
        return;
    Context *context = search->context;
    if (!pointer_set_add(context, &search->seen, value))
        return;
    if (value->kind == VALUE_FUNCTION)
        PUSH(context, search->found, value->function);
    else
        reach_initializer(search, value->global->initializer);
}

FunctionList reachable_functions(Module *module, Function *root) {
    Search search = {.context = module->context};
    reach_address(&search, ir_function_address(module, root));
    for (int next = 0; next < search.found.count; next++) {
        const Region *body = search.found.items[next]->body;
        if (!body)
            continue;
        FOR_EACH_NESTED_OP (op, body)
            for (int i = 0; i < op->operands.count; i++)
                reach_address(&search, op_operand(op, i));
    }
    return search.found;
}
