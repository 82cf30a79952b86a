// qualifiers.c: C's rules for qualified types and implicit conversions.
#include "emit/qualifiers.h"

unsigned qualifiers_of(const Type *type) {
    return type->qualifiers | (type->kind == TYPE_ARRAY ? qualifiers_of(type->element) : 0);
}

const Type *unqualified(TypeTable *types, const Type *type) {
    if (!qualifiers_of(type))
        return type;
    if (type->name && !qualifiers_of(type->named))
        return type_named(types, type->name, type->named, type->header);
    if (type->name)
        return unqualified(types, type->named);
    if (is_pointer(type))
        return type_pointer(types, type->element);
    if (type->kind == TYPE_ARRAY)
        return type_sequence(types, TYPE_ARRAY, unqualified(types, type->element), type->length);
    return type->plain;
}

const Type *element_of(TypeTable *types, const Type *sequence) {
    return type_qualified(types, sequence->element, sequence->qualifiers);
}

const Type *with_element(TypeTable *types, const Type *type, const Type *element) {
    if (element == type->element)
        return type;
    const Type *made = is_pointer(type) ? type_pointer(types, element)
                                        : type_sequence(types, type->kind, element, type->length);
    return type_qualified(types, made, type->qualifiers);
}

bool is_flexible(const Type *type) {
    const Record *record = type->record;
    return record && record->fields.count && !type_size(LAST(record->fields)->declared);
}

static const Type *flattened_function(Context *context, TypeTable *types, const Type *type) {
    const Type *result = flattened(context, types, type->element);
    bool changed = result != type->element;
    TypeList parameters = {0};
    FOR_EACH (const Type *, parameter, type->parameters) {
        const Type *flat = flattened(context, types, *parameter);
        changed |= flat != *parameter;
        PUSH(context, parameters, flat);
    }
    return changed ? type_function(types, result, parameters, type->is_variadic) : type;
}

const Type *flattened(Context *context, TypeTable *types, const Type *type) {
    if (type->kind == TYPE_FUNCTION)
        return flattened_function(context, types, type);
    if (type->length_text)
        return flattened(context, types, element_of(types, type));
    return type->element ? with_element(types, type, flattened(context, types, type->element))
                         : type;
}

const Type *pointer_like(TypeTable *types, const Type *target, const Type *source) {
    if (!is_data_pointer(target) || !is_data_pointer(source))
        return target;
    unsigned qualifiers = qualifiers_of(source->element) & ~(unsigned)QUALIFIER_RESTRICT;
    if ((qualifiers & ~qualifiers_of(target->element)) == 0)
        return target;
    return type_pointer(types, type_qualified(types, target->element, qualifiers));
}

const Type *in_space_of(TypeTable *types, const Type *target, const Type *source) {
    if (!source || !is_data_pointer(target) || !is_data_pointer(source))
        return target;
    unsigned space = qualifiers_of(source->element) & QUALIFIER_SPACES;
    if (!space || (qualifiers_of(target->element) & space))
        return target;
    return type_qualified(types, type_pointer(types, type_qualified(types, target->element, space)),
                          target->qualifiers);
}

const Type *common_type(TypeTable *types, const Type *first, const Type *second) {
    return pointer_like(types, unqualified(types, first), second);
}

static bool is_same_unqualified(const Type *first, const Type *second) {
    if (first->plain != second->plain || first->kind != second->kind)
        return false;
    if (is_pointer(first))
        return is_same_type(first->element, second->element);
    for (int i = 0; i < first->parameters.count; i++)
        if (!is_same_unqualified(first->parameters.items[i], second->parameters.items[i]))
            return false;
    return !first->element || is_same_unqualified(first->element, second->element);
}

bool is_same_type(const Type *first, const Type *second) {
    return ((qualifiers_of(first) ^ qualifiers_of(second)) & ~(unsigned)QUALIFIER_SPACES) == 0 &&
           is_same_unqualified(first, second);
}

bool pointer_converts(const Type *from, const Type *to) {
    if (!is_pointer(from) || !is_pointer(to))
        return false;
    if (qualifiers_of(from->element) & ~(qualifiers_of(to->element) | QUALIFIER_SPACES))
        return false;
    if (from->element->kind == TYPE_VOID || to->element->kind == TYPE_VOID)
        return is_data_pointer(from) && is_data_pointer(to);
    return is_same_unqualified(from->element, to->element);
}

bool preserves_value(const Type *from, const Type *to) {
    if (!is_real_type(from) || !is_real_type(to))
        return false;
    if (is_integer(to) && (is_float(from) || (is_signed(from) && !is_signed(to))))
        return false;
    if (from->kind == TYPE_BFLOAT && to->kind == TYPE_HALF) // It has the wider range.
        return false;
    return type_digits(from) <= type_digits(to);
}

// The basic types are listed by rank.
bool is_promotion(const Type *from, const Type *to) {
    if (!is_real_type(from) || !is_real_type(to) || from->kind >= to->kind)
        return false;
    return to->kind >= TYPE_INT && (!is_signed(to) || preserves_value(from, to));
}
