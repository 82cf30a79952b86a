// symbols.c: gives each function and global that output may mention a name and a C type.
#include "emit/symbols.h"

#include "emit/dialect.h"
#include "emit/helpers.h"
#include "ir/helper.h"

#include <assert.h>

// What a function and a global have in common.
typedef struct {
    const char *name;
    Linkage linkage;
    Linking linking;
} Named;

static Named named_by(const Value *address) {
    if (address->kind == VALUE_GLOBAL)
        return (Named){address->global->name, address->global->linkage, address->global->linking};
    return (Named){address->function->name, address->function->linkage, address->function->linking};
}

static bool is_string(const Value *address) {
    return address->kind == VALUE_GLOBAL && address->global->is_literal &&
           address->global->declared->kind == TYPE_ARRAY &&
           address->global->declared->element->kind == TYPE_CHAR;
}

static CSymbol *find_symbol(const CUnit *unit, const Value *address) {
    CSymbol *symbol = NULL;
    HASH_FIND_PTR(unit->symbols, &address, symbol);
    return symbol;
}

static bool reach(void *state, Value *value) {
    CUnit *unit = state;
    Context *context = unit->context;
    if (!ir_is_address(value) || is_string(value) || find_symbol(unit, value))
        return false;
    CSymbol *symbol = NEW(context, CSymbol);
    symbol->address = value;
    symbol->linkage = named_by(value).linkage;
    symbol->name = named_by(value).linking.embedded_name;
    symbol->is_embedded = symbol->name != NULL;
    HASH_ADD_PTR(unit->symbols, address, symbol);
    return false;
}

static void reach_from(CUnit *unit, const Value *address) {
    if (named_by(address).linkage != LINKAGE_EXTERNAL && !named_by(address).linking.embedded_name)
        visit_addresses(address, reach, unit);
}

static const Type *invent_signature(CUnit *unit, const Function *function) {
    TypeList parameters = {0};
    FOR_EACH (Value *, argument, function->body->arguments) {
        const Type *declared = (*argument)->declared;
        bool fits = declared && declared->plain == (*argument)->type;
        PUSH(unit->context, parameters, fits ? declared : (*argument)->type);
    }
    for (int i = 1; i < function->results.count; i++)
        PUSH(unit->context, parameters, type_pointer(unit->types, function->results.items[i]));
    const Type *result =
        function->results.count ? function->results.items[0] : type_basic(unit->types, TYPE_VOID);
    return type_function(unit->types, result, parameters, false);
}

static const Type *read_only(TypeTable *types, const Type *type) {
    if (type->kind != TYPE_ARRAY)
        return type_qualified(types, type, QUALIFIER_CONST);
    const Type *element = read_only(types, type->element);
    return element == type->element ? type
                                    : type_sequence(types, TYPE_ARRAY, element, type->length);
}

// A copy of data that nothing writes is const, so that adc can copy it again from the output.
static const Type *global_type(CUnit *unit, const Global *global) {
    const Type *type = flattened(unit->context, unit->types, global->declared);
    bool is_copy = global->linkage == LINKAGE_INTERNAL && !global->linking.embedded_name;
    if (is_opencl(unit))
        return type_qualified(unit->types, type, QUALIFIER_CONSTANT);
    return is_copy && global->is_constant ? read_only(unit->types, type) : type;
}

static const Type *symbol_type(CUnit *unit, const Value *address) {
    if (address->kind == VALUE_GLOBAL)
        return global_type(unit, address->global);
    const Function *function = address->function;
    const Type *type = function->signature ? function->signature : invent_signature(unit, function);
    // A definition without a prototype and without parameters is written with `void`.
    if (function->linkage != LINKAGE_EXTERNAL && !type->parameters.count)
        type = type_function(unit->types, type->element, type->parameters, false);
    return flattened(unit->context, unit->types, type);
}

// The names that a header keeps to itself, such as __assert_fail, may be hidden by a macro.
// Windows's stdout is a call that must keep the attributes of its declaration.
static bool is_included(Named named) {
    if (named.linkage != LINKAGE_EXTERNAL || !is_system_symbol(named.linking))
        return false;
    return !named.linking.header->include || strncmp(named.name, "__", 2) != 0 ||
           strcmp(named.name, "__acrt_iob_func") == 0;
}

// The user's own `gamma` cannot be declared beside libm's, so it goes by another name here.
static bool keeps_name(CUnit *unit, const CSymbol *symbol) {
    Named named = named_by(symbol->address);
    if (named.linkage != LINKAGE_EXTERNAL)
        return named.linkage == LINKAGE_EXPORTED;
    return symbol->is_included || !names_is_reserved(&unit->names, named.name);
}

// Users know the parameters by name, so an internal function or global gives way to them.
static void set_aside_parameters(CUnit *unit, const Function *function) {
    int scope = names_open_scope(&unit->names);
    FOR_EACH (Value *, argument, function->body->arguments)
        if ((*argument)->name)
            names_claim_parameter(&unit->names, (*argument)->name);
    names_close_scope(&unit->names, scope);
}

void name_symbols(CUnit *unit, FunctionList exported) {
    FOR_EACH (Function *, function, exported)
        reach(unit, ir_function_address(unit->module, *function));
    FOR_EACH (Global *, global, unit->module->globals)
        if ((*global)->linkage == LINKAGE_EXPORTED)
            reach(unit, ir_global_address(unit->module, *global));
    for (CSymbol *symbol = unit->symbols; symbol; symbol = symbol->hh.next) {
        reach_from(unit, symbol->address);
        Named named = named_by(symbol->address);
        symbol->is_included = is_included(named);
        if (symbol->is_included && named.linking.header->include)
            names_reserve(&unit->names, named.linking.header->include);
    }
    for (CSymbol *symbol = unit->symbols; symbol; symbol = symbol->hh.next) {
        bool is_root = symbol->address->kind == VALUE_FUNCTION &&
                       function_list_contains(exported, symbol->address->function);
        if (!symbol->is_embedded && (is_root || keeps_name(unit, symbol)))
            symbol->name = named_by(symbol->address).name;
        if (symbol->name)
            names_claim_exactly(&unit->names, symbol->name);
    }
    FOR_EACH (Function *, function, exported)
        set_aside_parameters(unit, *function);
    for (CSymbol *symbol = unit->symbols; symbol; symbol = symbol->hh.next) {
        bool is_literal =
            symbol->address->kind == VALUE_GLOBAL && symbol->address->global->is_literal;
        if (!symbol->name)
            symbol->name = names_claim_global(
                &unit->names, is_literal ? "literal" : named_by(symbol->address).name);
    }
}

CSymbol *use_symbol(CUnit *unit, const Value *address) {
    CSymbol *symbol = find_symbol(unit, address);
    assert(symbol);
    if (!symbol->is_used) {
        symbol->is_used = true;
        symbol->type = symbol_type(unit, address);
        PUSH(unit->context, unit->used_symbols, symbol);
    }
    if (unit->defining)
        PUSH(unit->context, unit->defining->references, symbol);
    return symbol;
}

const Expression *function_name(CUnit *unit, const Value *address) {
    const CSymbol *symbol = use_symbol(unit, address);
    return make_expression(unit, PRECEDENCE_POSTFIX, type_pointer(unit->types, symbol->type), "%s",
                           symbol->name);
}

// Embedded text declares variable-length arrays where output's own types have them flat.
static const Expression *function_address(CUnit *unit, const Value *address) {
    const Expression *name = function_name(unit, address);
    const Type *signature = address->function->signature;
    if (named_by(address).linking.embedded_name &&
        flattened(unit->context, unit->types, signature) != signature)
        return make_cast(unit, name->type, name);
    return name;
}

const Expression *symbol_address(CUnit *unit, const Value *address) {
    if (is_string(address)) {
        const Type *type = address->global->declared->plain;
        if (unit->dialect != DIALECT_C)
            type = type_qualified(unit->types, type,
                                  is_opencl(unit) ? QUALIFIER_CONSTANT : QUALIFIER_CONST);
        const char *text = spell_string(unit, address->global->initializer, type->length - 1);
        return make_address(unit, make_expression(unit, PRECEDENCE_POSTFIX, type, "%s", text));
    }
    if (address->kind == VALUE_FUNCTION)
        return function_address(unit, address);
    if (ir_constant_name(address))
        return make_named_constant(unit, address);
    const CSymbol *symbol = use_symbol(unit, address);
    const Expression *object =
        make_expression(unit, PRECEDENCE_POSTFIX, symbol->type, "%s", symbol->name);
    return make_address(
        unit, symbol->is_embedded ? make_flat(unit, object, address->global->declared) : object);
}

static const char *storage_class(const Value *address) {
    if (address->kind == VALUE_GLOBAL)
        return address->global->is_thread_local ? "extern _Thread_local " : "extern ";
    return never_returns(address->function) ? "_Noreturn " : "";
}

void declare_external(CUnit *unit, CSymbol *symbol) {
    Named named = named_by(symbol->address);
    HelperName helper = symbol->address->kind == VALUE_FUNCTION
                            ? helper_name(unit->module, symbol->address->function)
                            : (HelperName){0};
    if (helper.name) {
        use_helper(unit, helper.name, helper.precision);
        return;
    }
    if (symbol->is_included) {
        unit_include(unit, named.linking.header->include);
        return;
    }
    const char *link_name = named.linking.label ? named.linking.label : named.name;
    const char *label = "";
    if (strcmp(symbol->name, link_name) != 0)
        label = format(unit->context, " __asm__(\"%s\")", link_name);
    const char *declaration = spell_declaration(unit, symbol->type, symbol->name);
    const char *weak = named.linking.is_weak ? " __attribute__((weak))" : "";
    symbol->declaration =
        laid_out(unit->context, format(unit->context, "%s%s%s%s;", storage_class(symbol->address),
                                       declaration, label, weak));
}
