// words.h: the vocabulary that the printer and the parser of the IR's text form share.
#ifndef ADC_IR_WORDS_H
#define ADC_IR_WORDS_H

#include "ir/ir.h"

// These two are indexed by the position of the bit.
static const char *const flag_words[] = {
    "volatile",   "downward",    "zeroed", "relaxed", "possible", "for_value", "atomic",
    "workshared", "independent", "uneven", "if_long", "threaded", "pinned",    "fallback"};
static const char *const qualifier_words[] = {"const", "volatile", "restrict"};

static const char *const linkage_words[] = {
    [LINKAGE_INTERNAL] = "internal",
    [LINKAGE_EXTERNAL] = "external",
    [LINKAGE_EXPORTED] = "exported",
};

// Written in lower case.
static const char *const basic_type_words[] = {
#define BASIC(id, spelling, size, class, suffix) [TYPE_##id] = #id,
    BASIC_TYPES(BASIC)
#undef BASIC
};

#endif
