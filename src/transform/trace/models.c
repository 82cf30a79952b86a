// models.c: keeps a copy of each generative function as it was written.
//
// Preparing a function inlines its calls, and a trace needs to know where those were.

#include "analysis/calls/model.h"
#include "ir/clone.h"
#include "opt/pipeline.h"
#include "transform/indirect.h"
#include "transform/trace/sites.h"

static const Function **model_of(const Module *module, const Function *function) {
    static const MemoTable models = {sizeof(Function *)};
    return (const Function **)side_record(module, &models, function);
}

bool has_model(const Module *module, const Function *function) {
    return *model_of(module, function);
}

const Function *with_sites(const Module *module, const Function *function) {
    return has_model(module, function) ? *model_of(module, function) : function;
}

// ---- Calls through pointers ----

static bool names_function(const Op *op, const Function *function) {
    if (op->code == OP_CALL && marker_kind(op_callee(op)) != SITE_NONE)
        return false;
    for (int i = op->code == OP_CALL; i < op->operands.count; i++)
        if (op_operand(op, i) == function->address)
            return true;
    return false;
}

static bool is_address_taken(const Module *module, const Function *function) {
    if (!function->address)
        return false;
    FOR_EACH (Global *const, global, module->globals)
        if (initializer_holds((*global)->initializer, function->address))
            return true;
    FOR_EACH (Function *const, user, module->functions) {
        if ((*user)->body)
            FOR_EACH_NESTED_OP (op, (*user)->body)
                if (names_function(op, function))
                    return true;
        for (int i = 0; (*user)->refusal && i < (*user)->refusal->mentions.count; i++)
            if ((*user)->refusal->mentions.items[i] == function->address)
                return true;
    }
    return false;
}

// A function may be cast to take other pointers, but only by code that takes its address.
FunctionList possible_callees(Module *module, const Op *call) {
    FunctionList callees = {0};
    FOR_EACH (Function *const, item, module->functions) {
        Function *function = *item;
        bool is_public = function->linkage == LINKAGE_EXTERNAL &&
                         !function_has_trait(function, CALL_IS_SEALED) &&
                         (function->body || function->refusal);
        if (call_fits(module, call, function, FIT_LOOSELY) &&
            ((is_public && call_fits(module, call, function, FIT_EXACTLY)) ||
             is_address_taken(module, function)))
            PUSH(module->context, callees, function);
    }
    return callees;
}

const Function *escaping_model(const Module *module, const Op *call) {
    const Function *callee = op_callee(call);
    if (!callee || callee->body || marker_kind(callee) != SITE_NONE)
        return NULL;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = ir_before_casts(op_operand(call, i));
        if (argument->kind == VALUE_FUNCTION && has_model(module, argument->function))
            return argument->function;
    }
    return NULL;
}

// ---- Which functions are generative ----

static bool is_generative(const Module *module, const Function *function) {
    return has_model(module, function) || marker_kind(function) != SITE_NONE;
}

static bool call_is_generative(Module *module, const Op *call) {
    if (op_callee(call))
        return is_generative(module, op_callee(call)) || escaping_model(module, call);
    FunctionList callees = possible_callees(module, call);
    FOR_EACH (Function *const, callee, callees)
        if (has_model(module, *callee))
            return true;
    return false;
}

static bool reaches_generative(Module *module, const Function *function) {
    for (int i = 0; function->refusal && i < function->refusal->mentions.count; i++) {
        const Value *mention = function->refusal->mentions.items[i];
        if (mention->kind == VALUE_FUNCTION && is_generative(module, mention->function))
            return true;
    }
    if (function->body)
        FOR_EACH_NESTED_OP (op, function->body)
            if (op->code == OP_CALL && call_is_generative(module, op))
                return true;
    return false;
}

// Marks each generative function as its own model, until `keep_model` makes the copy.
static void mark_generative(Module *module) {
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH (Function *const, function, module->functions) {
            if (has_model(module, *function) || !reaches_generative(module, *function))
                continue;
            *model_of(module, *function) = *function;
            grew = true;
        }
    }
}

// ---- The copies ----

// The copy stays out of the module's list, as it is no part of the program.
static void keep_model(Module *module, Function *function) {
    prepare_function(module, function, OPTIMIZE_PLAIN);
    *model_of(module, function) = clone_function(module, function, function->name);
    module->functions.count--;
    OpList calls = region_ops_with(module->context, function->body, OP_CALL);
    FOR_EACH (Op *const, call, calls) {
        TraceSite site = site_of(*call);
        if (site.kind != SITE_NONE)
            lower_site(module, &site);
    }
}

void find_models(Module *module) {
    bool has_sites = false;
    FOR_EACH (Function *const, function, module->functions) {
        has_sites |= marker_kind(*function) != SITE_NONE;
        if (is_indexer(*function))
            seal_function(*function);
    }
    if (!has_sites)
        return;
    mark_generative(module);
    for (int i = 0; i < module->functions.count; i++)
        if (has_model(module, module->functions.items[i]) && module->functions.items[i]->body)
            keep_model(module, module->functions.items[i]);
}
