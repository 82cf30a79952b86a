// symbols.h: the functions and globals that a unit refers to.
#ifndef ADC_EMIT_SYMBOLS_H
#define ADC_EMIT_SYMBOLS_H

#include "emit/expression.h"
#include "support/hash.h"

typedef enum { SYMBOL_WAITING, SYMBOL_ENTERED, SYMBOL_WRITTEN } SymbolState;

struct CSymbol {
    const Value *address;
    const char *name;
    Linkage linkage;
    // A function's type as output declares it. One that has no signature returns its first result,
    // and takes a pointer for each of the others.
    const Type *type;
    bool is_used;
    bool is_included; // A system header or the compiler declares it.
    bool is_embedded; // The text that output takes in does.

    // Laid out as lines. What is defined elsewhere has no definition.
    const char *declaration, *definition;
    ARRAY(CSymbol *) references; // From its definition.
    SymbolState state;
    bool is_declared_early;
    UT_hash_handle hh;
};

// Names the exported functions and all that they reach, before any local can take those names.
void name_symbols(CUnit *unit, FunctionList exported);

// Notes that the definition being written refers to this function or global.
CSymbol *use_symbol(CUnit *unit, const Value *address);
// Uses the function, and gives its name for a call.
const Expression *function_name(CUnit *unit, const Value *address);
// Uses the function or global, and gives its address.
const Expression *symbol_address(CUnit *unit, const Value *address);

// Fills in the declaration of a function or global that is defined elsewhere.
void declare_external(CUnit *unit, CSymbol *symbol);

// ---- globals.c ----

void define_global(CUnit *unit, CSymbol *symbol);

// ---- function.c ----

// Fills in the symbol's declaration and definition. Fails if the function has no body.
void define_function(CUnit *unit, CSymbol *symbol);

// The source names of the parameters in a signature, or made-up ones.
StringList parameter_names(Context *context, const Function *function, const Type *signature);

// The function's signature, keeping its variable-length arrays if their lengths can be written in
// terms of parameters that are called `names`.
const Type *public_signature(CUnit *unit, const Function *function, StringList names);

// ---- launchers.c ----

// Appends the statements of a launcher whose parameters are called `names`.
void write_launch(CUnit *unit, Text *out, const Launch *launch, StringList names);

#endif
