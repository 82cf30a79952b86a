// program.h: links the functions and globals of all the files into one module.
#ifndef ADC_FRONTEND_LOWER_PROGRAM_H
#define ADC_FRONTEND_LOWER_PROGRAM_H

#include "frontend/clang/types.h"
#include "ir/builder.h"

typedef struct Variant Variant;

// One function or object of static storage, however many declarations it has.
typedef struct ProgramSymbol {
    const char *name;
    CXCursor declaration; // The first.
    CXCursor definition;  // A null cursor if there is none.
    Linking linking;
    bool is_external;
    bool is_emitted; // Some file's object code has it: not so if all its declarations are inline.
    bool is_overridden; // The user gives its derivative, so calls to it never become ops.
    const char *helper; // Its name among the helpers of adc's output, if it is one.
    struct ProgramSymbol *aliased; // The variable that it is another name for, or null.

    // Made when they are first referred to.
    Function *function;
    Global *global;
    Value *handle; // Stands for its address where that is one of a library's handles.
    ARRAY(Variant *) variants;
} Symbol;

typedef struct KnownLibrary KnownLibrary;

typedef struct {
    const KnownLibrary *library;
    const Unit *unit; // The first that includes it.
} LibraryUse;

typedef struct {
    Context *context;
    Module *module;
    FileTable files;
    TypeReader types;
    UnitList units;
    StringMap *externals;      // By kind and link name.
    CursorMap symbols;         // By canonical declaration.
    ARRAY(Symbol *) defined;   // In source files, or used from outside; in order.
    ARRAY(Symbol *) unlowered; // Functions that have been referred to, but have no body yet.
    CursorMap sites;           // A call to one of Enzyme's entries, to its EnzymeSite.
    CursorMap scripts;         // A function's definition, to its Script; made on first use.
    const Type *slot;          // See variadic.c; made on first use.
    ARRAY(LibraryUse) libraries;
    bool is_embedded; // Output holds the source, and so can name what is static there.
} SourceProgram;

// As `read_program`, for those who go on to ask about the text.
SourceProgram *parse_program(Context *context, SourceInputList inputs, Directives *directives,
                             bool is_embedded);

// Enters what the unit defines. Fails if it repeats a definition.
void program_add_unit(SourceProgram *program, Unit *unit);
Unit *program_unit(const SourceProgram *program, CXCursor cursor);

Symbol *program_symbol(SourceProgram *program, CXCursor declaration);
// The external symbol `name`. If it is new, `declaration` stands for its own.
Symbol *program_external(SourceProgram *program, const char *name, CXCursor declaration);
bool symbol_is_defined(const Symbol *symbol);

// Adds it to the module if it is not there; a definition joins `unlowered`.
Function *symbol_function(SourceProgram *program, Symbol *symbol);
// Adds it to the module, without an initialiser.
Global *symbol_add_global(SourceProgram *program, Symbol *symbol);

#endif
