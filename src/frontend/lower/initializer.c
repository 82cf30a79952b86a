// initializer.c: works out which subobject each expression of an initialiser is for (C11 6.7.9).
//
// libclang shows an initialiser as it was written, with braces elided and designators unresolved.
#include "frontend/lower/lowering.h"

#include <limits.h>

// A place in an aggregate that a brace-enclosed list has got to.
typedef struct {
    const Type *type;
    Subobject *part;
    int position;
} Level;

// From the list's own object down to the one whose subobject comes next.
typedef ARRAY(Level) LevelStack;

static Subobject *new_part(Lowering *lowering) {
    Subobject *part = NEW(lowering->context, Subobject);
    part->expression = clang_getNullCursor();
    return part;
}

// ---- Subobjects ----

const Type *subobject_type(const Type *aggregate, int position) {
    return aggregate->kind == TYPE_RECORD
               ? aggregate->record->fields.items[position]->declared->plain
               : aggregate->element;
}

static int64_t subobject_count(const Type *aggregate) {
    return aggregate->kind == TYPE_RECORD ? aggregate->record->fields.count : aggregate->length;
}

static bool is_union(const Type *type) {
    return type->kind == TYPE_RECORD && type->record->is_union;
}

static bool is_padding(const Type *aggregate, int position) {
    const Field *field =
        aggregate->kind == TYPE_RECORD ? aggregate->record->fields.items[position] : NULL;
    return field && field->is_bit_field && !field->name;
}

static Subobject **current_part(Lowering *lowering, const Level *level) {
    Subobject *whole = level->part;
    for (int i = 0; is_union(level->type) && i < whole->parts.count; i++)
        if (i != level->position)
            whole->parts.items[i] = NULL;
    while (whole->parts.count <= level->position)
        PUSH(lowering->context, whole->parts, NULL);
    return &whole->parts.items[level->position];
}

static const Type *current_type(const LevelStack *path) {
    return subobject_type(LAST(*path).type, LAST(*path).position);
}

// A range designator may have given several elements one part, so it is copied to be changed.
static void descend(Lowering *lowering, LevelStack *path) {
    const Type *type = current_type(path);
    if (type->kind == TYPE_ARRAY && type->length == UNKNOWN_LENGTH)
        refuse(lowering, NULL, "initialising a flexible array member is not supported");
    Subobject **part = current_part(lowering, &LAST(*path));
    if (!*part || (*part)->is_shared) {
        Subobject *own = new_part(lowering);
        if (*part) {
            own->expression = (*part)->expression;
            FOR_EACH (Subobject *, inner, (*part)->parts) {
                if (*inner)
                    (*inner)->is_shared = true;
                PUSH(lowering->context, own->parts, *inner);
            }
        }
        *part = own;
    }
    PUSH(lowering->context, *path, ((Level){.type = type, .part = *part}));
}

static void advance(Level *level) {
    level->position = is_union(level->type) ? INT_MAX : level->position + 1;
}

// Moves on to a subobject that exists. Returns false if the list's object has no more.
static bool settle(LevelStack *path) {
    for (;;) {
        Level *level = &LAST(*path);
        if (level->position < subobject_count(level->type)) {
            if (!is_padding(level->type, level->position))
                return true;
            level->position++;
        } else if (path->count > 1) {
            path->count--;
            advance(&LAST(*path));
        } else {
            return false;
        }
    }
}

// ---- Values ----

static bool is_string_for(Lowering *lowering, const Type *type, CXCursor expression) {
    return type->kind == TYPE_ARRAY && is_integer(type->element) &&
           is_array_kind(cursor_type(expression)) &&
           strip_expression(lowering, expression).kind == CXCursor_StringLiteral;
}

static bool gives_whole(Lowering *lowering, const Type *type, CXCursor value) {
    if (value.kind == CXCursor_InitListExpr || !is_aggregate(type) || type->kind == TYPE_COMPLEX)
        return true;
    if (type->kind == TYPE_VECTOR)
        return cursor_type(value).kind == CXType_Vector;
    return is_string_for(lowering, type, value) || object_type(lowering, value) == type;
}

// The items of a list go to the first subobject that they fit.
static void place_value(Lowering *lowering, LevelStack *path, CXCursor value) {
    while (settle(path) && !gives_whole(lowering, current_type(path), value))
        descend(lowering, path);
    if (!settle(path))
        return;
    Subobject *part = read_initializer(lowering, current_type(path), value);
    *current_part(lowering, &LAST(*path)) = part;
    advance(&LAST(*path));
}

// ---- Designators ----

static int index_of(Lowering *lowering, CXCursor designator) {
    int64_t index = 0;
    if (!cursor_integer(designator, &index) || index >= INT_MAX)
        refuse(lowering, NULL, "this designator is not supported");
    return (int)index;
}

// `[1 ... 2]` is shown just as `[1][2]` is. Only the latter needs an element that is an array.
static bool starts_range(Lowering *lowering, const Level *level, const CXCursor *designator,
                         const CXCursor *end) {
    if (designator + 1 == end || designator[1].kind == CXCursor_MemberRef)
        return false;
    return level->type->element->kind != TYPE_ARRAY || is_range_designator(lowering, designator[0]);
}

static void designate_field(Lowering *lowering, LevelStack *path, CXCursor designator) {
    const Field *field =
        read_field(&lowering->program->types, clang_getCursorReferenced(designator));
    IntList positions = field_path(lowering->context, LAST(*path).type->record, field);
    for (int i = 0; i < positions.count; i++) {
        if (i > 0)
            descend(lowering, path);
        LAST(*path).position = positions.items[i];
    }
}

static void designate(Lowering *lowering, LevelStack *path, const CXCursor *designator,
                      const CXCursor *value);

static void follow(Lowering *lowering, LevelStack *path, const CXCursor *rest,
                   const CXCursor *value) {
    if (rest == value) {
        place_value(lowering, path, *value);
    } else {
        descend(lowering, path);
        designate(lowering, path, rest, value);
    }
}

// Elements that had nothing before share one part, whose expressions are then evaluated once.
static void designate_range(Lowering *lowering, LevelStack *path, const CXCursor *bounds,
                            const CXCursor *value) {
    int depth = path->count, first = index_of(lowering, bounds[0]),
        last = index_of(lowering, bounds[1]);
    Subobject *shared = NULL;
    for (int index = first; index <= last; index++) {
        path->count = depth;
        LAST(*path).position = index;
        Level level = LAST(*path);
        bool is_fresh = !*current_part(lowering, &level);
        if (is_fresh && shared) {
            *current_part(lowering, &level) = shared;
            shared->is_shared = true;
            advance(&LAST(*path));
            continue;
        }
        follow(lowering, path, bounds + 2, value);
        if (is_fresh && path->count == depth)
            shared = *current_part(lowering, &level);
    }
}

static void designate(Lowering *lowering, LevelStack *path, const CXCursor *designator,
                      const CXCursor *value) {
    if (designator->kind == CXCursor_MemberRef) {
        designate_field(lowering, path, *designator);
    } else if (starts_range(lowering, &LAST(*path), designator, value)) {
        designate_range(lowering, path, designator, value);
        return;
    } else {
        LAST(*path).position = index_of(lowering, *designator);
    }
    follow(lowering, path, designator + 1, value);
}

// ---- Whole initialisers ----

static Subobject *read_list(Lowering *lowering, const Type *type, CursorList items) {
    if (type->kind == TYPE_ARRAY && type->length == UNKNOWN_LENGTH && items.count > 0)
        refuse(lowering, NULL, "initialising a flexible array member is not supported");
    Subobject *whole = new_part(lowering);
    LevelStack path = {0};
    PUSH(lowering->context, path, ((Level){.type = type, .part = whole}));
    FOR_EACH (CXCursor, item, items) {
        if (cursor_is_designation(*item)) {
            CursorList parts = cursor_children(lowering->context, *item);
            path.count = 1;
            designate(lowering, &path, parts.items, &LAST(parts));
        } else {
            place_value(lowering, &path, *item);
        }
    }
    return whole;
}

static Subobject *read_string(Lowering *lowering, const Type *type, CXCursor literal) {
    if (type->length == UNKNOWN_LENGTH)
        refuse(lowering, NULL, "initialising a flexible array member is not supported");
    ValueList units = string_units(lowering, strip_expression(lowering, literal));
    PUSH(lowering->context, units, ir_zero(lowering->module, type->element));
    Subobject *whole = new_part(lowering);
    for (int i = 0; i < units.count && i < type->length; i++) {
        PUSH(lowering->context, whole->parts, new_part(lowering));
        LAST(whole->parts)->operand =
            scalar_operand(convert_scalar(lowering, units.items[i], type->element));
    }
    return whole;
}

Subobject *read_initializer(Lowering *lowering, const Type *type, CXCursor initializer) {
    if (initializer.kind != CXCursor_InitListExpr) {
        if (is_string_for(lowering, type, initializer))
            return read_string(lowering, type, initializer);
        Subobject *part = new_part(lowering);
        part->expression = initializer;
        return part;
    }
    CursorList items = cursor_operands(lowering->context, initializer);
    if (items.count == 0)
        return NULL;
    bool is_wrapped =
        !is_aggregate(type) || is_string_for(lowering, type, items.items[0]) ||
        (has_lanes(type) && items.count == 1 &&
         (type->kind == TYPE_COMPLEX || cursor_type(items.items[0]).kind == CXType_Vector));
    return is_wrapped ? read_initializer(lowering, type, items.items[0])
                      : read_list(lowering, type, items);
}

// ---- Automatic objects ----

static bool has_value(const Subobject *part) {
    return part->operand.type || !clang_Cursor_isNull(part->expression);
}

static bool leaves_zeros(const Type *type, const Subobject *part) {
    if (!part || has_value(part))
        return !part;
    if (is_union(type)) {
        for (int i = 0; i < part->parts.count; i++)
            if (part->parts.items[i] && type_size(subobject_type(type, i)) == type_size(type))
                return type->record->fields.items[i]->is_bit_field ||
                       leaves_zeros(subobject_type(type, i), part->parts.items[i]);
        return true;
    }
    for (int i = 0; i < part->parts.count; i++)
        if (!is_padding(type, i) && leaves_zeros(subobject_type(type, i), part->parts.items[i]))
            return true;
    return part->parts.count < subobject_count(type);
}

static void store_part(Lowering *lowering, Lvalue lvalue, Subobject *part) {
    if (!part->operand.type && has_value(part))
        part->operand = lower_operand(lowering, part->expression);
    if (part->operand.type)
        store_lvalue(lowering, lvalue, part->operand);
    const Type *type = lvalue_type(lvalue);
    for (int i = 0; i < part->parts.count; i++) {
        if (!part->parts.items[i])
            continue;
        store_part(lowering,
                   type->kind == TYPE_RECORD
                       ? member_lvalue(lowering, lvalue, type->record->fields.items[i])
                       : element_lvalue(lowering, lvalue, integer_constant(lowering, TYPE_INT, i)),
                   part->parts.items[i]);
    }
}

void initialize_lvalue(Lowering *lowering, Lvalue lvalue, CXCursor initializer) {
    const Type *type = lvalue_type(lvalue);
    Subobject *part = read_initializer(lowering, type, initializer);
    if (!is_aggregate(type) && !part)
        store_lvalue(lowering, lvalue, scalar_operand(ir_zero(lowering->module, type)));
    else if (leaves_zeros(type, part))
        ir_clear(&lowering->b, lvalue.address);
    if (part)
        store_part(lowering, lvalue, part);
}
