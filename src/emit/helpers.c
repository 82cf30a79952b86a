// helpers.c: instantiates the helpers that a unit uses, in the order of their files.
#include "emit/helpers.h"

#include "emit/dialect.h"
#include "emit/vector_sizes.h"

#include <assert.h>
#include <string.h>

static const TypeKind precisions[] = {TYPE_FLOAT, TYPE_DOUBLE, TYPE_LONG_DOUBLE, TYPE_FLOAT128};

static int find_helper(const CUnit *unit, const char *name) {
    static const char *const dialects[DIALECT_COUNT] = {"C", "CUDA", "HIP", "OpenCL"};
    for (int i = 0;; i++) {
        assert(i < unit->helpers.count);
        const Helper *helper = &unit->helpers.items[i];
        if (strcmp(helper->name, name) == 0 &&
            (!helper->dialects || is_word_in(dialects[unit->dialect], helper->dialects)))
            return i;
    }
}

// A helper that has one form only counts as made for double.
static VectorSizes *sizes_using(const CUnit *unit, int helper, const Type *precision) {
    TypeKind kind = precision ? precision->kind : TYPE_DOUBLE;
    return &unit->helper_uses[helper].sizes[kind <= TYPE_FLOAT ? 0 : kind - TYPE_FLOAT];
}

void use_needs(CUnit *unit, const char *needs, const Type *precision) {
    for (; *needs; needs += strspn(needs, " ")) {
        const char *need = format(unit->context, "%.*s", (int)strcspn(needs, " "), needs);
        if (precision && precision->kind == TYPE_FLOAT128 && strcmp(need, "<math.h>") == 0)
            use_helper(unit, "adc_quad_math", precision);
        if (*need == '<')
            unit_include(unit, need);
        else if (strstr(unit->helpers.items[find_helper(unit, need)].text, "TYPED("))
            use_helper(unit, need, precision);
        else
            use_helper(unit, need, NULL);
        needs += strlen(need);
    }
}

const char *use_helper(CUnit *unit, const char *name, const Type *precision) {
    int index = find_helper(unit, name);
    const Helper *helper = &unit->helpers.items[index];
    bool is_for_one_size = unit->vector_bytes && !unit->module->vector_bytes;
    VectorSizes *known = sizes_using(unit, index, precision);
    VectorSizes sizes = is_for_one_size ? (VectorSizes)unit->vector_bytes : ALL_VECTOR_SIZES;
    if (sizes & ~*known) {
        *known |= sizes;
        use_needs(unit, helper->needs, precision);
        if (precision && strstr(helper->text, "DEVICE("))
            fill_template(unit, helper->text, precision); // This uses its math functions.
    }
    return format(unit->context, "%s%s", name, precision ? type_libm_suffix(precision) : "");
}

const char *use_narrowing(CUnit *unit, Narrowing narrowing) {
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
static bool has_garbage(const CUnit *unit) {
    return *sizes_using(unit, find_helper(unit, "adc_call_later"), NULL) ||
           *sizes_using(unit, find_helper(unit, "adc_keep"), NULL) ||
           *sizes_using(unit, find_helper(unit, "adc_plan"), NULL) ||
           *sizes_using(unit, find_helper(unit, "adc_release_tape"), NULL);
}

// `spelling` ends at a parenthesis.
static const char *math_function(CUnit *unit, const char *spelling, const Type *precision) {
    const char *name = format(unit->context, "%.*s", (int)strcspn(spelling, ")"), spelling);
    Opcode code = OP_ACOS;
    while (strcmp(op_info[code].spelling, name) != 0)
        code++;
    return use_device_math(unit, code, precision, false);
}

// In CUDA and HIP, what a line declares `static` is for the device.
const char *fill_template(CUnit *unit, const char *text, const Type *precision) {
    text = helper_in_form(unit->context, text,
                          (HelperForm){type_basic_spelling(precision->kind),
                                       type_libm_suffix(precision), has_garbage(unit)});
    Text out = {.context = unit->context};
    for (const char *at = text; *at;) {
        if (is_cplusplus(unit) && (at == text || at[-1] == '\n') && has_prefix(at, "static "))
            text_append(&out, words_of(unit)->device);
        if (has_prefix(at, "DEVICE(")) {
            text_append(&out, math_function(unit, at + strlen("DEVICE("), precision));
            at = strchr(at, ')') + 1;
        } else if (has_prefix(at, "PTX_REGISTER")) {
            text_append(&out, precision->kind == TYPE_FLOAT ? "\"+f\"" : "\"+d\"");
            at += strlen("PTX_REGISTER");
        } else {
            text_append_bytes(&out, at++, 1);
        }
    }
    return text_string(&out);
}

// Compilers warn of a function that the chosen size of vector does not use, but not of a macro.
static void write_helper(CUnit *unit, Text *out, int index, const Type *precision) {
    const Helper *helper = &unit->helpers.items[index];
    VectorSizes sizes = *sizes_using(unit, index, precision);
    if (!sizes)
        return;
    const char *text = fill_template(unit, helper->text, precision);
    if (sizes == ALL_VECTOR_SIZES || has_prefix(helper->name, "ADC_"))
        text_format(out, "\n%s", text);
    else
        text_format(out, "\n#if %s\n%s#endif\n", test_of_sizes(unit->context, sizes), text);
}

void write_helpers(CUnit *unit, Text *out) {
    for (int i = 0; i < unit->helpers.count; i++)
        for (int j = 0; j < COUNT_OF(precisions); j++)
            write_helper(unit, out, i, type_basic(unit->types, precisions[j]));
    FOR_EACH (const Narrowing, narrowing, unit->narrowings) {
        const char *text = native_narrowing(unit, *narrowing);
        text = text ? text : narrowing_text(unit->context, *narrowing);
        text_format(out, "\n%s",
                    fill_template(unit, text, type_basic(unit->types, narrowing->real)));
    }
}
