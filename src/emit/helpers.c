// helpers.c: instantiates the helpers that a unit uses, in the order of their table.
#include "emit/helpers.h"

#include "emit/device_math.h"
#include "emit/device_narrow.h"
#include "emit/dialect.h"

#include <assert.h>
#include <string.h>

// Sets of dialects.
enum {
    FOR_C = 1 << DIALECT_C,
    FOR_CUDA = 1 << DIALECT_CUDA,
    FOR_HIP = 1 << DIALECT_HIP,
    FOR_OPENCL = 1 << DIALECT_OPENCL,
    FOR_GPUS = FOR_CUDA | FOR_HIP | FOR_OPENCL,
};

typedef struct {
    unsigned dialects;
    const char *name, *needs, *text;
} Helper;

static const Helper helpers[] = {
#define HELPER(dialects, name, needs, text) {dialects, name, needs, text},
#include "emit/device_helpers.def"
#undef HELPER
#define HELPER(name, needs, text) {FOR_C | FOR_GPUS, name, needs, text},
#include "ir/helpers.def"
#undef HELPER
};

static const TypeKind precisions[] = {TYPE_FLOAT, TYPE_DOUBLE, TYPE_LONG_DOUBLE};

struct HelperUse {
    bool in_precision[COUNT_OF(precisions)];
};

static int find_helper(const Unit *unit, const char *name) {
    int index = 0;
    while (!(helpers[index].dialects & 1U << unit->dialect) ||
           strcmp(helpers[index].name, name) != 0) {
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

void use_needs(Unit *unit, const char *needs, const Type *precision) {
    for (; *needs; needs += strspn(needs, " ")) {
        int length = (int)strcspn(needs, " $");
        const char *need = format(unit->context, "%.*s", length, needs);
        if (*need == '<')
            unit_include(unit, need);
        else
            use_helper(unit, need, needs[length] == '$' ? precision : NULL);
        needs += strcspn(needs, " ");
    }
}

const char *use_helper(Unit *unit, const char *name, const Type *precision) {
    if (!unit->helpers)
        unit->helpers = NEW_ARRAY(unit->context, HelperUse, COUNT_OF(helpers));
    int index = find_helper(unit, name);
    bool *is_used = &unit->helpers[index].in_precision[precision_index(precision)];
    if (!*is_used) {
        *is_used = true;
        use_needs(unit, helpers[index].needs, precision);
        if (precision && strstr(helpers[index].text, "$("))
            fill_template(unit, helpers[index].text, precision); // This uses its math functions.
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
    if (!native_narrowing(unit, narrowing) && narrowing_needs(narrowing, &needed))
        use_narrowing(unit, needed);
    use_needs(unit, is_opencl(unit) ? "adc_sized_integers" : "<stdint.h>", NULL);
    PUSH(unit->context, unit->narrowings, narrowing);
    return name;
}

// A tape that is kept may pass to another output, so it has the same members in all.
static bool has_garbage(const Unit *unit) {
    static const char *const users[] = {"adc_call_later", "adc_keep", "adc_release_tape"};
    for (int i = 0; unit->helpers && i < COUNT_OF(users); i++)
        if (unit->helpers[find_helper(unit, users[i])].in_precision[precision_index(NULL)])
            return true;
    return false;
}

// `spelling` ends at a parenthesis.
static const char *math_function(Unit *unit, const char *spelling, const Type *precision) {
    const char *name = format(unit->context, "%.*s", (int)strcspn(spelling, ")"), spelling);
    Opcode code = OP_ACOS;
    while (strcmp(op_info[code].spelling, name) != 0)
        code++;
    return use_device_math(unit, code, precision, false);
}

// Gives the last character of the mark that starts with `mark`, after its `$`.
static const char *fill_mark(Unit *unit, Text *out, const char *mark, const Type *precision) {
    switch (*mark) {
    case 'T':
        text_append(out, type_basic_spelling(precision->kind));
        return mark;
    case 'f':
        text_append(out, type_libm_suffix(precision));
        return mark;
    case 'R':
        text_append(out, precision->kind == TYPE_FLOAT ? "f" : "d");
        return mark;
    case '(':
        text_append(out, math_function(unit, mark + 1, precision));
        return strchr(mark, ')');
    default:
        return has_garbage(unit) ? mark : strchr(mark, '\n');
    }
}

const char *fill_template(Unit *unit, const char *text, const Type *precision) {
    Text out = {.context = unit->context};
    for (const char *at = text; *at; at++) {
        bool starts_line = at == text || at[-1] == '\n';
        if (is_cplusplus(unit) && starts_line && has_prefix(at, "static "))
            text_append(&out, words_of(unit)->device);
        if (*at == '$')
            at = fill_mark(unit, &out, at + 1, precision);
        else
            text_append_bytes(&out, at, 1);
    }
    return text_string(&out);
}

void write_helpers(Unit *unit, Text *out) {
    for (int i = 0; unit->helpers && i < COUNT_OF(helpers); i++) {
        for (int j = 0; j < COUNT_OF(precisions); j++) {
            const Type *precision = type_basic(unit->types, precisions[j]);
            if (unit->helpers[i].in_precision[j])
                text_format(out, "\n%s", fill_template(unit, helpers[i].text, precision));
        }
    }
    FOR_EACH (const Narrowing, narrowing, unit->narrowings) {
        const char *text = native_narrowing(unit, *narrowing);
        text = text ? text : narrowing_text(unit->context, *narrowing);
        text_format(out, "\n%s",
                    fill_template(unit, text, type_basic(unit->types, narrowing->real)));
    }
}
