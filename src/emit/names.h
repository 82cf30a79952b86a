// names.h: hands out identifiers that collide with nothing and shadow nothing.
#ifndef ADC_EMIT_NAMES_H
#define ADC_EMIT_NAMES_H

#include "support/array.h"
#include "support/string_map.h"

#define CPLUSPLUS_KEYWORDS                                                                         \
    "and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return co_yield "   \
    "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "   \
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public " \
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual " \
    "wchar_t xor xor_eq"

typedef struct Name Name;

typedef struct {
    Context *context;
    Name *table;
    StringMap *reserved;  // To the few Names that are, as every use of a field asks.
    ARRAY(Name *) locals; // Those in scope, oldest first.
} Names;

// Reserves what `include` declares; with null, the keywords and the headers that any output may
// use.
void names_reserve(Names *names, const char *include);
// Reserves a name that other text has declared at file scope.
void names_reserve_declared(Names *names, const char *name);
StringList names_reserved(const Names *names);

bool names_is_reserved(Names *names, const char *name);
// A keyword or macro, which not even a field can be called.
bool names_is_unusable(Names *names, const char *name);

// `wish` or a name like it, which no file-scope name or local has had.
const char *names_claim_global(Names *names, const char *wish);
// Takes a name whose spelling is not ours to choose.
void names_claim_exactly(Names *names, const char *name);

// `wish` or a name like it, until its scope ends.
const char *names_claim_local(Names *names, const char *wish);
// As that, but it may hide a function of the C library.
const char *names_claim_parameter(Names *names, const char *wish);
// `stem` and a number from 1 up.
const char *names_claim_numbered(Names *names, const char *stem);
bool names_is_free(Names *names, const char *name);
bool names_is_local(Names *names, const char *name);

static inline int names_open_scope(const Names *names) { return names->locals.count; }
void names_close_scope(Names *names, int scope);

// Any text as an identifier.
const char *identifier_from(Context *context, const char *text);
bool is_identifier_character(char character);

#endif
