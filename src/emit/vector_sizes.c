// vector_sizes.c: writes what differs between the sizes of vectors, for the preprocessor to choose.
#include "emit/vector_sizes.h"

#include "emit/helpers.h"
#include "emit/types.h"
#include "support/numbers.h"

#include <string.h>

// ---- Choosing by the preprocessor ----

const char *test_of_sizes(Context *context, VectorSizes sizes) {
    bool is_one = is_power_of_two(sizes);
    return format(context, "ADC_VECTOR_BYTES %s %u",
                  is_one ? "==" : "!=", is_one ? sizes : ALL_VECTOR_SIZES & ~sizes);
}

void write_for_each_size(CUnit *unit, Text *out, SizedTexts texts) {
    Context *context = unit->context;
    use_helper(unit, "ADC_VECTOR_BYTES", NULL);
    VectorSizes like_middle = VECTOR_BYTES;
    like_middle |= strcmp(texts.narrow, texts.middle) == 0 ? NARROW_VECTOR_BYTES : 0;
    like_middle |= strcmp(texts.wide, texts.middle) == 0 ? WIDE_VECTOR_BYTES : 0;
    if (like_middle == ALL_VECTOR_SIZES) {
        text_append(out, texts.middle);
        return;
    }
    text_format(out, "#if %s\n%s", test_of_sizes(context, like_middle), texts.middle);
    if (!(like_middle & WIDE_VECTOR_BYTES))
        text_format(out, "#elif %s\n%s", test_of_sizes(context, WIDE_VECTOR_BYTES), texts.wide);
    if (!(like_middle & NARROW_VECTOR_BYTES))
        text_format(out, "#elif %s\n%s", test_of_sizes(context, NARROW_VECTOR_BYTES), texts.narrow);
    text_append(out, "#endif\n");
}

// ---- The types of lanes ----

int mask_lane_bytes(const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body)
        FOR_EACH (Value *const, result, op->results)
            if (is_lanes((*result)->type) && type_size((*result)->type->element) == 8)
                return 8;
    return 4;
}

const Type *stored_element(const CUnit *unit, const Type *lanes) {
    if (!is_mask(lanes))
        return lanes->element;
    int room = unit->vector_bytes / lane_count(lanes);
    return type_signed_integer(unit->types,
                               room < unit->mask_lane_bytes ? room : unit->mask_lane_bytes);
}

const char *lanes_name(CUnit *unit, const Type *lanes) {
    const Type *stored = stored_element(unit, lanes);
    if (is_mask(lanes))
        return format(unit->context, "mask%d_x%d", 8 * (int)type_size(stored), lane_count(lanes));
    const char *element = type_basic_spelling(stored->kind);
    Text name = {.context = unit->context};
    for (element += strspn(element, "_"); *element; element++)
        text_append_bytes(&name, *element == ' ' ? "_" : element, 1);
    text_format(&name, "_x%d", lane_count(lanes));
    return text_string(&name);
}

static const Type *part_for_size(const CUnit *unit, const Type *lanes, int vector_bytes) {
    if (unit->module->is_portable || !is_vector_element(lanes->element))
        return lanes->element;
    int count = vector_bytes / (int)type_size(lanes->element);
    return count < lane_count(lanes) ? type_lanes(unit->types, lanes->element, count) : NULL;
}

const Type *lanes_part(const CUnit *unit, const Type *type) {
    bool has_parts = is_lanes(type) && !is_mask(type) && unit->vector_bytes;
    return has_parts ? part_for_size(unit, type, unit->vector_bytes) : NULL;
}

static void write_vector_type(const CUnit *unit, Text *out, const Type *lanes, const char *name) {
    const Type *element = stored_element(unit, lanes);
    int size = (int)type_size(element);
    layout_format(out, 0, "typedef %s %s __attribute__((vector_size(%d), aligned(%d)));",
                  type_basic_spelling(element->kind), name, lane_count(lanes) * size, size);
}

// The list of types has each one after those that it may be made of.
void define_lanes_type(CUnit *unit, const Type *lanes, const char *name) {
    if (is_mask(lanes)) {
        write_vector_type(unit, &unit->mask_definitions, lanes, name);
        return;
    }
    int only = unit->module->vector_bytes;
    for (int bytes = NARROW_VECTOR_BYTES; bytes <= WIDE_VECTOR_BYTES; bytes *= 2) {
        const Type *part = part_for_size(unit, lanes, only ? only : bytes);
        if (part)
            spell_type(unit, part);
    }
    PUSH(unit->context, unit->lanes_types, lanes);
}

static const char *lanes_types_for_size(CUnit *unit, int vector_bytes) {
    Text out = {.context = unit->context};
    FOR_EACH (const Type *const, lanes, unit->lanes_types) {
        const Type *part = part_for_size(unit, *lanes, vector_bytes);
        const char *name = spell_type(unit, *lanes);
        if (part)
            layout_format(&out, 0, "typedef struct { %s part[%d]; } %s;", spell_type(unit, part),
                          lane_count(*lanes) / lane_count(part), name);
        else
            write_vector_type(unit, &out, *lanes, name);
    }
    return text_string(&out);
}

void write_lanes_types(CUnit *unit, Text *out) {
    if (!unit->lanes_types.count)
        return;
    if (unit->module->vector_bytes) {
        text_append(out, lanes_types_for_size(unit, unit->module->vector_bytes));
        return;
    }
    SizedTexts texts = {.narrow = lanes_types_for_size(unit, NARROW_VECTOR_BYTES)};
    texts.middle = lanes_types_for_size(unit, VECTOR_BYTES);
    texts.wide = lanes_types_for_size(unit, WIDE_VECTOR_BYTES);
    write_for_each_size(unit, out, texts);
}
