// names.c: keeps one table of every identifier that output uses or must avoid.
#include "emit/names.h"

#include "support/hash.h"
#include "support/text.h"

#include <ctype.h>

typedef enum {
    NAME_FREE,
    NAME_DECLARED,  // By a system header, so an inner scope could hide it.
    NAME_ESSENTIAL, // Likewise, but any function that we write may need it.
    NAME_UNUSABLE,
    NAME_MATH,    // DECLARED, as are its forms for the other precisions, such as sinf.
    NAME_VECTORS, // With a count of lanes appended it is UNUSABLE, as float4 is.
} Reservation;

struct Name {
    const char *text;
    Reservation reservation;
    bool is_global, is_local, was_local;
    Name *stem; // Of a numbered local, with `number`.
    int number;
    int used_number; // As a stem: no number up to this one is free.
    UT_hash_handle hh;
};

static const struct {
    const char *include;
    Reservation reservation;
    const char *words;
} reserved_words[] = {
#define RESERVE(include, reservation, words) {include, NAME_##reservation, words},
#include "emit/reserved.def"
#undef RESERVE
};

static Name *find_name(Names *names, const char *text) {
    Context *context = names->context;
    Name *name = NULL;
    HASH_FIND_STR(names->table, text, name);
    if (!name) {
        name = NEW(context, Name);
        name->text = copy_string(context, text);
        HASH_ADD_KEYPTR(hh, names->table, name->text, strlen(text), name);
    }
    return name;
}

static void reserve_word(Names *names, const char *word, Reservation reservation) {
    static const char *const precisions[] = {"", "f", "l", "f32", "f64", "f128"};
    static const int counts[] = {1, 2, 3, 4, 8, 16};
    if (reservation < NAME_MATH) {
        Name *name = find_name(names, word);
        name->reservation = reservation;
        string_map_set(names->context, &names->reserved, name->text, name);
    }
    for (int i = 0; reservation == NAME_MATH && i < COUNT_OF(precisions); i++)
        reserve_word(names, format(names->context, "%s%s", word, precisions[i]), NAME_DECLARED);
    for (int i = 0; reservation == NAME_VECTORS && i < COUNT_OF(counts); i++)
        reserve_word(names, format(names->context, "%s%d", word, counts[i]), NAME_UNUSABLE);
}

void names_reserve(Names *names, const char *include) {
    for (int i = 0; i < COUNT_OF(reserved_words); i++) {
        if (strcmp(reserved_words[i].include, include ? include : "") != 0)
            continue;
        for (const char *word = reserved_words[i].words; *word; word += strspn(word, " ")) {
            int length = (int)strcspn(word, " ");
            reserve_word(names, format(names->context, "%.*s", length, word),
                         reserved_words[i].reservation);
            word += length;
        }
    }
}

void names_reserve_declared(Names *names, const char *name) {
    if (!names_is_reserved(names, name))
        reserve_word(names, name, NAME_DECLARED);
}

StringList names_reserved(const Names *names) {
    StringList reserved = {0};
    for (const Name *name = names->table; name; name = name->hh.next)
        if (name->reservation)
            PUSH(names->context, reserved, name->text);
    return reserved;
}

bool names_is_reserved(Names *names, const char *name) {
    return find_name(names, name)->reservation != NAME_FREE;
}

bool names_is_unusable(Names *names, const char *name) {
    const Name *known = string_map_find(names->reserved, name);
    return known && known->reservation == NAME_UNUSABLE;
}

static bool is_free(const Name *name) {
    return name->reservation == NAME_FREE && !name->is_global && !name->is_local;
}

bool names_is_free(Names *names, const char *name) { return is_free(find_name(names, name)); }
bool names_is_local(Names *names, const char *name) { return find_name(names, name)->is_local; }

bool is_identifier_character(char character) {
    unsigned char byte = (unsigned char)character;
    return byte > 127 || isalnum(byte) || byte == '_' || byte == '$';
}

static bool is_identifier(const char *text) {
    const char *end = text;
    while (is_identifier_character(*end))
        end++;
    return end > text && !*end && !isdigit((unsigned char)*text);
}

const char *identifier_from(Context *context, const char *text) {
    if (is_identifier(text))
        return text;
    Text name = {.context = context};
    for (const char *at = text; *at; at++) {
        if (is_identifier_character(*at))
            text_append_bytes(&name, at, 1);
        else if (name.length && is_identifier_character(at[1]))
            text_append(&name, "_");
    }
    const char *result = text_string(&name);
    return *result && !isdigit((unsigned char)*result) ? result : format(context, "v%s", result);
}

// The wish, moved out of the name spaces of the compiler and of adc's helpers.
static Name *find_wish(Names *names, const char *wish) {
    while (wish[0] == '_' && (wish[1] == '_' || isupper((unsigned char)wish[1])))
        wish++;
    wish = identifier_from(names->context, wish);
    if (strncmp(wish, "adc_", 4) == 0 || strncmp(wish, "ADC_", 4) == 0)
        wish = format(names->context, "user_%s", wish);
    Name *name = find_name(names, wish);
    return name->reservation ? find_name(names, format(names->context, "%s_", wish)) : name;
}

static Name *numbered(Names *names, const Name *stem, int number) {
    bool ends_in_digit = isdigit((unsigned char)stem->text[strlen(stem->text) - 1]);
    const char *separator = ends_in_digit ? "_" : "";
    return find_name(names, format(names->context, "%s%s%d", stem->text, separator, number));
}

const char *names_claim_global(Names *names, const char *wish) {
    Name *stem = find_wish(names, wish);
    Name *name = stem;
    for (int number = 2; !is_free(name) || name->was_local; number++)
        name = numbered(names, stem, number);
    name->is_global = true;
    return name->text;
}

void names_claim_exactly(Names *names, const char *name) {
    find_name(names, name)->is_global = true;
}

static const char *make_local(Names *names, Name *name) {
    name->is_local = name->was_local = true;
    PUSH(names->context, names->locals, name);
    return name->text;
}

static const char *claim_after(Names *names, Name *stem, int number) {
    if (number < stem->used_number)
        number = stem->used_number;
    Name *name = NULL;
    do
        name = numbered(names, stem, ++number);
    while (!is_free(name));
    name->stem = stem;
    name->number = stem->used_number = number;
    return make_local(names, name);
}

const char *names_claim_local(Names *names, const char *wish) {
    Name *name = find_wish(names, wish);
    return is_free(name) ? make_local(names, name) : claim_after(names, name, 1);
}

const char *names_claim_parameter(Names *names, const char *wish) {
    Name *name = find_name(names, wish);
    if (name->reservation == NAME_DECLARED && !name->is_global && !name->is_local)
        return make_local(names, name);
    return names_claim_local(names, wish);
}

const char *names_claim_numbered(Names *names, const char *stem) {
    return claim_after(names, find_name(names, stem), 0);
}

void names_close_scope(Names *names, int scope) {
    while (names->locals.count > scope) {
        Name *name = POP(names->locals);
        name->is_local = false;
        if (name->stem)
            name->stem->used_number = name->number - 1;
        name->stem = NULL;
    }
}
