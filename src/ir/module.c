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

bool visit_initializer(const Initializer *initializer, ValueVisitor *visit, void *state) {
    for (int i = 0; initializer && i < initializer->parts.count; i++)
        if (visit_initializer(initializer->parts.items[i], visit, state))
            return true;
    return initializer && initializer->value && visit(state, initializer->value);
}

// It takes only numbers.
static bool is_arithmetic_op(const Op *op) {
    return op_class(op) == CLASS_LIBM ||
           (op_class(op) == CLASS_OPERATOR && op_info[op->code].result == RESULT_SAME);
}

// Constants track no uses. So a use that is linked to another need not look at its value, which in
// a large function is seldom in the cache.
static bool uses_address(const Use *use) {
    return !use->previous && !use->next && ir_is_address(use->value);
}

bool visit_addresses(const Value *address, ValueVisitor *visit, void *state) {
    if (address->kind == VALUE_GLOBAL && address->global->setup)
        return visit(state, address->global->setup->address);
    if (address->kind == VALUE_GLOBAL)
        return visit_initializer(address->global->initializer, visit, state);
    if (address->function->body)
        FOR_EACH_NESTED_OP (op, address->function->body)
            for (int i = 0; i < op->operands.count && !is_arithmetic_op(op); i++)
                if (uses_address(op->operands.items[i]) && visit(state, op_operand(op, i)))
                    return true;
    return false;
}

static bool is_wanted(void *wanted, Value *value) { return value == *(const Value **)wanted; }

bool initializer_holds(const Initializer *initializer, const Value *value) {
    return visit_initializer(initializer, is_wanted, (void *)&value);
}

typedef struct {
    Context *context;
    PointerSet *seen;
    FunctionList found;
} AddressSearch;

static bool reach(void *state, Value *value) {
    AddressSearch *search = state;
    if (!ir_is_address(value) || !pointer_set_add(search->context, &search->seen, value))
        return false;
    if (value->kind == VALUE_GLOBAL)
        return visit_addresses(value, reach, search);
    PUSH(search->context, search->found, value->function);
    return false;
}

FunctionList reachable_from_any(Module *module, FunctionList roots) {
    AddressSearch search = {.context = module->context};
    int next = 0;
    FOR_EACH (Function *const, root, roots) {
        reach(&search, ir_function_address(module, *root));
        for (; next < search.found.count; next++)
            visit_addresses(search.found.items[next]->address, reach, &search);
    }
    return search.found;
}

FunctionList reachable_functions(Module *module, Function *root) {
    return reachable_from_any(module, (FunctionList){&root, 1, 1});
}

Op *find_reachable_op(Module *module, Function *root, bool (*test)(const Op *op)) {
    FunctionList functions = reachable_functions(module, root);
    Op *found = NULL;
    FOR_EACH (Function *const, function, functions)
        if (!found && (*function)->body)
            found = region_find_op((*function)->body, test);
    return found;
}

bool calls_itself(Module *module, Function *function) {
    FunctionList functions = reachable_functions(module, function);
    FOR_EACH (Function *const, reached, functions)
        if ((*reached)->body)
            FOR_EACH_NESTED_OP (op, (*reached)->body)
                if (op->code == OP_CALL && op_callee(op) == function)
                    return true;
    return false;
}

void report_refusals(Context *context, const Refusal *refusal) {
    for (; refusal; refusal = refusal->next) {
        report(context, SEVERITY_ERROR, refusal->location, "%s", refusal->message);
        if (refusal->advice)
            report(context, SEVERITY_NOTE, refusal->location, "%s", refusal->advice);
    }
}
