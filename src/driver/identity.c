// identity.c: finds the static objects and functions that a program knows by their addresses.
//
// Output carries its own copy of a static function or of static data that never changes. The copy
// has another address, which shows if the program compares one that came from the original's file.
//
// An address is *at large* if code in another file may get it, as output is such code. It is then
// an identity if a comparison names it, or tests two structs or functions of its type for being
// one. Any other test counts if the address can be followed to it, and is not that of an array:
// routines that are handed arrays often test them for overlap, to which a copy gives the same
// answer. A library compares the address of an integer that several functions give it as a key.
#include "driver/driver.h"

#include "analysis/calls/model.h"
#include "analysis/memory/unwritten.h"
#include "analysis/memory/views.h"
#include "ir/comparison.h"
#include "transform/originals.h"

// ---- Finding them ----

static bool is_static(const Value *address) {
    if (address->kind == VALUE_GLOBAL)
        return address->global->linkage == LINKAGE_INTERNAL && !address->global->is_literal;
    return address->kind == VALUE_FUNCTION && address->function->linkage == LINKAGE_INTERNAL;
}

static const Value *variable_read_by(const Value *value) {
    const Op *load = ir_defined_by(ir_before_moves(value), OP_LOAD);
    return load && ir_defined_by(op_operand(load, 0), OP_VARIABLE) ? op_operand(load, 0) : NULL;
}

// Whether it is read from a variable that steps through an array, so that a test only ends a loop.
static bool is_walking(const Value *pointer) {
    const Value *variable = variable_read_by(pointer);
    for (const Use *use = variable ? variable->uses : NULL; use; use = use->next)
        if (use->user->code == OP_STORE && use->position == 0 &&
            variable_read_by(op_operand(use->user, 1)) == variable)
            return true;
    return false;
}

static bool compares_addresses(const Op *op) {
    if (!op_is_comparison(op) && op->code != OP_DIFFERENCE)
        return false;
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = ir_before_casts(op_operand(op, i));
        if (!is_pointer(operand->type) || operand->kind == VALUE_INTEGER || is_walking(operand))
            return false;
    }
    return true;
}

static bool may_compare(const Op *comparison, const Value *address, const Fated *compared) {
    const Value *first = ir_before_casts(op_operand(comparison, 0));
    const Value *left = ir_before_moves(first);
    const Value *right = ir_before_moves(ir_before_casts(op_operand(comparison, 1)));
    if (ir_is_constant(left) || ir_is_constant(right))
        return left != right && (left == address || right == address);
    if (comparison->code != OP_EQ && comparison->code != OP_NE)
        return false;
    const Type *type = innermost_type(address->type->element), *seen = first->type->element->plain;
    if (seen == type && (type->kind == TYPE_RECORD || type->kind == TYPE_FUNCTION))
        return true;
    return (seen == type || is_raw_type(seen)) && !is_sequence(address->type->element) &&
           pointer_set_has(compared->addresses, address);
}

static ValueList statics_at_large(Module *module) {
    Fated fated = find_fated(module, FATE_ESCAPED | FATE_PASSED_OUT);
    ValueList addresses = {0}, found = {0};
    FOR_EACH (Global *const, global, module->globals)
        PUSH(module->context, addresses, ir_global_address(module, *global));
    FOR_EACH (Function *const, function, module->functions)
        PUSH(module->context, addresses, ir_function_address(module, *function));
    FOR_EACH (Value *const, address, addresses)
        if (is_static(*address) && pointer_set_has(fated.addresses, *address))
            PUSH(module->context, found, *address);
    return found;
}

static OpList comparisons_in(Context *context, const Function *function) {
    OpList comparisons = {0};
    if (function->body)
        FOR_EACH_NESTED_OP (op, function->body)
            if (compares_addresses(op))
                PUSH(context, comparisons, op);
    return comparisons;
}

static const Op *find_comparison(OpList comparisons, const Value *address, const Fated *compared) {
    FOR_EACH (Op *const, comparison, comparisons)
        if (may_compare(*comparison, address, compared))
            return *comparison;
    return NULL;
}

// The static integer or pointer whose address the operand gives a library as a `void *`, or null.
static Value *key_in(const Op *call, int position) {
    const Function *callee = op_callee(call);
    Value *argument = op_operand(call, position), *address = (Value *)ir_before_casts(argument);
    if (!callee || callee->body || address->kind != VALUE_GLOBAL || !is_static(address) ||
        !is_pointer(argument->type) || argument->type->element->kind != TYPE_VOID)
        return NULL;
    const Type *type = address->type->element;
    return (is_integer(type) || is_pointer(type)) && !is_listed_in_library(callee) ? address : NULL;
}

static void add_keys(Context *context, IdentityList *identities, PointerMap **first_users,
                     Function *function) {
    FOR_EACH_NESTED_OP (op, function->body)
        for (int i = 1; op->code == OP_CALL && i < op->operands.count; i++) {
            Value *key = key_in(op, i);
            const Function *first = key ? pointer_map_find(*first_users, key) : NULL;
            if (key && !first)
                pointer_map_set(context, first_users, key, function);
            else if (key && first != function)
                PUSH(context, *identities, ((Identity){key, op->location, function}));
        }
}

IdentityList find_identities(Module *module) {
    Context *context = module->context;
    IdentityList identities = {0};
    ValueList statics = {0};
    Fated compared = {0};
    bool knows_statics = false;
    PointerMap *first_users = NULL;
    FOR_EACH (Function *const, function, module->functions) {
        if ((*function)->body)
            add_keys(context, &identities, &first_users, *function);
        OpList comparisons = comparisons_in(context, *function);
        if (comparisons.count && !knows_statics) {
            statics = statics_at_large(module);
            compared = find_fated(module, FATE_COMPARED);
            knows_statics = true;
        }
        FOR_EACH (Value *const, address, statics) {
            const Op *comparison = find_comparison(comparisons, *address, &compared);
            if (comparison)
                PUSH(context, identities, ((Identity){*address, comparison->location, *function}));
        }
    }
    return identities;
}

// ---- Checking an entry ----

// Whether the op only calls or reads what its operand leads to.
static bool keeps_address(const Use *use) {
    if (use->user->code == OP_CALL)
        return use->position == 0;
    return use_action(use) == MEMORY_READ || op_only_loads(use->user);
}

// A table that holds the address shows it only to a comparison within the entry.
static bool shows_address(const Use *use, const Value *address, bool is_compared) {
    if (use->value == address)
        return !keeps_address(use);
    return is_compared && use->value->kind == VALUE_GLOBAL &&
           initializer_holds(use->value->global->initializer, address);
}

static const Op *find_use(FunctionList functions, const Identity *identity) {
    bool is_compared = function_list_contains(functions, identity->comparer);
    FOR_EACH (Function *const, function, functions)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                FOR_EACH (Use *const, use, op->operands)
                    if (shows_address(*use, identity->address, is_compared))
                        return op;
    return NULL;
}

static void refuse_copy(Context *context, const Identity *identity, const Op *use) {
    const Value *address = identity->address;
    report(context, SEVERITY_ERROR, use->location,
           "'%s' is static and known by its address, so another file cannot have a copy",
           address->kind == VALUE_GLOBAL ? address->global->name : address->function->name);
    offer_option(context, "--embed");
    report_inlined_calls(context, use->location);
    report(context, SEVERITY_NOTE, identity->comparison, "the address may be compared here");
    report(context, SEVERITY_NOTE, (Location){0}, EMBED_ADVICE);
    context_fail_later(context);
}

void check_identities(const Compilation *compilation, Function *entry) {
    Module *module = compilation->module;
    IdentityList identities = compilation->identities;
    Embedding *embedding = compilation->embedding;
    FunctionList reached =
        identities.count ? reachable_functions(module, entry) : (FunctionList){0};
    FOR_EACH (const Identity, identity, identities) {
        const Value *address = identity->address;
        const Op *use = find_use(reached, identity);
        if (use && !embedding) {
            refuse_copy(module->context, identity, use);
            return;
        }
        if (use && address->kind == VALUE_GLOBAL && !address->global->linking.embedded_name)
            share_local_static(embedding, address->global);
    }
}
