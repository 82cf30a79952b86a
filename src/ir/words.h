// words.h: the vocabulary that the printer and the parser of the IR's text form share.
#ifndef ADC_IR_WORDS_H
#define ADC_IR_WORDS_H

#include "ir/ir.h"

#include <stddef.h>

// These three are indexed by the position of the bit.
static const char *const flag_words[] = {
    "volatile", "downward",   "zeroed",      "relaxed",    "possible", "for_value",
    "atomic",   "workshared", "independent", "uneven",     "if_long",  "threaded",
    "pinned",   "fallback",   "segmenting",  "not_narrow", "edge"};
static const char *const function_flag_words[] = {"kernel",     "never_returns", "never_inlined",
                                                  "undeclared", "part",          "runs_at_start"};
static const char *const qualifier_words[] = {"const", "volatile", "restrict"};

static const char *const linkage_words[] = {
    [LINKAGE_INTERNAL] = "internal",
    [LINKAGE_EXTERNAL] = "external",
    [LINKAGE_EXPORTED] = "exported",
};

// The defaults, `source_file`, `from_body` and `unknown`, are not written.
static const char *const origin_words[] = {"generated", "source_file", "library",
                                           "runtime",   "rewritten",   "working_copy"};
_Static_assert(COUNT_OF(origin_words) == ORIGIN_WORKING_COPY + 1, "each origin needs a word");
static const char *const derivation_words[] = {
    [DERIVE_FROM_BODY] = "from_body",
    [DERIVE_AS_CONSTANT] = "constant",
    [DERIVE_BY_RULE] = "by_rule",
};
static const char *const provenance_words[] = {
    [PROVENANCE_UNKNOWN] = "unknown",
    [PROVENANCE_KEPT_VALUES] = "kept_values",
    [PROVENANCE_ITERATION] = "of_iteration",
};

// A member of a struct that is written unless it is zero: its word, and then any value.
typedef struct {
    const char *word; // Null at the end of a table.
    enum { ATTRIBUTE_BOOL, ATTRIBUTE_STRING, ATTRIBUTE_FUNCTION } kind;
    size_t offset;
} Attribute;

static const Attribute global_attributes[] = {
    {"constant", ATTRIBUTE_BOOL, offsetof(Global, is_constant)},
    {"literal", ATTRIBUTE_BOOL, offsetof(Global, is_literal)},
    {"thread_local", ATTRIBUTE_BOOL, offsetof(Global, is_thread_local)},
    {"shared", ATTRIBUTE_BOOL, offsetof(Global, is_shared)},
    {"no_derivative", ATTRIBUTE_BOOL, offsetof(Global, has_no_derivative)},
    {"shadow", ATTRIBUTE_BOOL, offsetof(Global, is_shadow)},
    {0},
};

// These follow the type, as they name functions that may be declared later.
static const Attribute late_global_attributes[] = {
    {"setup", ATTRIBUTE_FUNCTION, offsetof(Global, setup)},
    {0},
};

static const Attribute linking_attributes[] = {
    {"weak", ATTRIBUTE_BOOL, offsetof(Linking, is_weak)},
    {"label", ATTRIBUTE_STRING, offsetof(Linking, label)},
    {"embedded", ATTRIBUTE_STRING, offsetof(Linking, embedded_name)},
    {0},
};

static const Attribute function_attributes[] = {
    {"from", ATTRIBUTE_FUNCTION, offsetof(Function, source)},
    {0},
};

static const Attribute rule_attributes[] = {
    {"scalar", ATTRIBUTE_BOOL, offsetof(Rules, is_scalar)},
    {"takes_constants", ATTRIBUTE_BOOL, offsetof(Rules, takes_constants)},
    {"jvp", ATTRIBUTE_FUNCTION, offsetof(Rules, jvp)},
    {"vjp", ATTRIBUTE_FUNCTION, offsetof(Rules, vjp)},
    {"forward", ATTRIBUTE_FUNCTION, offsetof(Rules, split.forward)},
    {"reverse", ATTRIBUTE_FUNCTION, offsetof(Rules, split.reverse)},
    {"release", ATTRIBUTE_FUNCTION, offsetof(Rules, split.release)},
    {"first_pass", ATTRIBUTE_FUNCTION, offsetof(Rules, first_pass)},
    {"release_block", ATTRIBUTE_FUNCTION, offsetof(Rules, release_block)},
    {0},
};

// Written in lower case.
static const char *const basic_type_words[] = {
#define BASIC(id, spelling, size, class, suffix) [TYPE_##id] = #id,
    BASIC_TYPES(BASIC)
#undef BASIC
};

#endif
