// unit.h: one file of output, as its parts are found to be needed.
//
// Whatever spells a type, a function or a helper asks the unit for it, and the unit then declares
// it. So output holds only what it uses, each thing after what it depends on.
#ifndef ADC_EMIT_UNIT_H
#define ADC_EMIT_UNIT_H

#include "emit/layout.h"
#include "emit/names.h"
#include "ir/embedded.h"
#include "ir/launch.h"
#include "runtime/runtime.h"
#include "support/string_map.h"

typedef struct OutputRecord OutputRecord;
typedef struct CSymbol CSymbol;

// A function of the C library that output declares for itself, unless it includes the header.
typedef struct {
    const char *include, *prototype;
} LibraryFunction;

// A set of sizes of vectors, as their sum.
typedef unsigned VectorSizes;
enum { ALL_VECTOR_SIZES = NARROW_VECTOR_BYTES | VECTOR_BYTES | WIDE_VECTOR_BYTES };

// In float, double and long double: the sizes of vectors whose code uses a helper.
typedef struct {
    VectorSizes sizes[4];
} HelperUses;

typedef struct {
    Module *module;
    Context *context;
    Context
        *expressions; // Scratch for them and their texts, which is cleared after each statement.
    TypeTable *types;
    // Of a header: the function being declared. A header includes its types where a source file
    // defines them.
    const Function *declaring;
    const EmbeddedSource *embedded; // The user's text, if that comes first.
    unsigned assumptions;           // Of Assumption: those that its spellings add.
    bool has_no_includes;           // Basic types go by their keywords alone.
    Dialect dialect;
    const DeviceProgram *program; // Null unless the target is a GPU.
    bool is_on_host;              // The function being defined is the host's, in CUDA or HIP.
    // Of the function being defined: the size of its vectors, or 0 if it serves every size; and the
    // most that a lane of a mask takes.
    int vector_bytes, mask_lane_bytes;
    Names names;
    StringList feature_macros, includes;
    StringList unguarded; // Those of a header's includes that have no guard.
    ARRAY(LibraryFunction) library_functions;

    OutputRecord *records;
    StringMap *tags;        // To those records.
    StringMap *tag_numbers; // From a tag to the last number that was put after it.
    ARRAY(Typedef) typedefs;
    Text type_definitions; // All but those of lanes, which depend on the size of vectors.
    Text mask_definitions;
    TypeList lanes_types;

    CSymbol *symbols;
    ARRAY(CSymbol *) used_symbols; // In the order of their first use.
    CSymbol *defining;

    HelperList helpers;       // All that there are.
    HelperUses *helper_uses;  // For each of those.
    NarrowingList narrowings; // Each after those that it needs.
} CUnit;

CUnit *unit_new(Module *module, Dialect dialect);
// Has the unit keep clear of what the text declares.
void unit_follow(CUnit *unit, const EmbeddedSource *embedded);
void unit_include(CUnit *unit, const char *include);
// Includes the header. Freestanding output may have none, and takes the prototype instead.
void unit_use_library(CUnit *unit, LibraryFunction function);
void unit_declare_function(CUnit *unit, LibraryFunction function);
void unit_define_feature(CUnit *unit, const char *macro);

// Appends the feature macros and the #include lines.
void unit_include_header(CUnit *unit, const Header *header);
void unit_write_includes(CUnit *unit, Text *out);
void write_assertion(const CUnit *unit, Text *out, const char *test, const char *message);
// Appends one for each of the module's assumptions.
void unit_write_assumptions(CUnit *unit, Text *out);
// Appends a blank line and the text, unless that is empty.
void write_section(Text *out, const Text *section);

#endif
