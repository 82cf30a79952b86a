// helpers.c: instantiates the helpers that a unit uses, in the order of their table.
#include "emit/helpers.h"

#include <assert.h>
#include <string.h>

typedef struct {
    const char *name, *needs, *text;
} Helper;

static const Helper helpers[] = {
#define HELPER(name, needs, text) {name, needs, text},
#include "ir/helpers.def"
#undef HELPER
};

static const TypeKind precisions[] = {TYPE_FLOAT, TYPE_DOUBLE, TYPE_LONG_DOUBLE};

struct HelperUse {
    bool in_precision[COUNT_OF(precisions)];
};

static int find_helper(const char *name) {
    int index = 0;
    while (strcmp(helpers[index].name, name) != 0) {
        index++;
        assert(index < COUNT_OF(helpers));
    }
    return index;
}

static int precision_index(const Type *precision) {
    if (!precision)
        return 1;
    return precision->kind <= TYPE_FLOAT ? 0 : (int)precision->kind - TYPE_FLOAT;
}

static void use_needs(Unit *unit, const char *needs) {
    for (; *needs; needs += strspn(needs, " ")) {
        int length = (int)strcspn(needs, " ");
        const char *need = format(unit->context, "%.*s", length, needs);
        if (*need == '<')
            unit_include(unit, need);
        else
            use_helper(unit, need, NULL);
        needs += length;
    }
}

const char *use_helper(Unit *unit, const char *name, const Type *precision) {
    if (!unit->helpers)
        unit->helpers = NEW_ARRAY(unit->context, HelperUse, COUNT_OF(helpers));
    int index = find_helper(name);
    bool *is_used = &unit->helpers[index].in_precision[precision_index(precision)];
    if (!*is_used) {
        *is_used = true;
        use_needs(unit, helpers[index].needs);
    }
    return format(unit->context, "%s%s", name, precision ? type_libm_suffix(precision) : "");
}

const char *use_narrowing(Unit *unit, Narrowing narrowing) {
    const char *name = narrowing_name(unit->context, narrowing);
    FOR_EACH (const Narrowing, used, unit->narrowings)
        if (used->code == narrowing.code && used->real == narrowing.real &&
            rounding_number(used->rounding) == rounding_number(narrowing.rounding))
            return name;
    Narrowing needed;
    if (narrowing_needs(narrowing, &needed))
        use_narrowing(unit, needed);
    unit_include(unit, "<stdint.h>");
    PUSH(unit->context, unit->narrowings, narrowing);
    return name;
}

// A tape that is kept may pass to another output, so it has the same members in all.
static bool has_garbage(const Unit *unit) {
    static const char *const users[] = {"adc_call_later", "adc_keep", "adc_release_tape"};
    for (int i = 0; unit->helpers && i < COUNT_OF(users); i++)
        if (unit->helpers[find_helper(users[i])].in_precision[precision_index(NULL)])
            return true;
    return false;
}

static void instantiate(Unit *unit, Text *out, const char *text, const Type *precision) {
    bool defers = has_garbage(unit);
    text_append(out, "\n");
    for (const char *at = text; *at; at++) {
        if (*at != '$')
            text_append_bytes(out, at, 1);
        else if (*++at == 'T')
            text_append(out, type_basic_spelling(precision->kind));
        else if (*at == 'f')
            text_append(out, type_libm_suffix(precision));
        else if (!defers)
            at += strcspn(at, "\n");
    }
}

void write_helpers(Unit *unit, Text *out) {
    for (int i = 0; unit->helpers && i < COUNT_OF(helpers); i++)
        for (int j = 0; j < COUNT_OF(precisions); j++)
            if (unit->helpers[i].in_precision[j])
                instantiate(unit, out, helpers[i].text, type_basic(unit->types, precisions[j]));
    FOR_EACH (const Narrowing, narrowing, unit->narrowings)
        instantiate(unit, out, narrowing_text(unit->context, *narrowing),
                    type_basic(unit->types, narrowing->real));
}
