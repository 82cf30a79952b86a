// members.c: says whether a pointer that is stored as one member may be loaded as another.
//
// A container of `void *` brings structs of every type to each access. If members met wherever
// their offsets do, every pointer would soon lead everywhere. But programs see one struct as
// another in only two ways, and in both the scalars before the two members are of the same kinds:
//
// - The structs share a header, whose members have the same names or the same types.
// - One is a generic view of the other, such as `struct link { struct link *next; }`. Its member is
//   a link or a `void *`, and the scalars after the members agree too.
#include "analysis/memory/solver/solver.h"

#include "analysis/memory/views.h"

#include <string.h>

enum { WORD_BYTES = 4, MOST_WORDS = 64 };

// The kinds of the words on one side of a member, the nearest in the lowest bit. Padding, bytes,
// bit-fields and unions may stand for anything, as may an integer as wide as a pointer for one.
typedef struct {
    uint64_t floats, non_floats, pointers, narrow_integers;
} WordKinds;

struct MemberShape {
    const Field *member; // Null if it lies in a union.
    WordKinds before, after;
};

// Null if there is no telling.
static const Type *scalar_at(const Type *type, int64_t offset) {
    if (offset < 0 || offset >= type_size(type))
        return NULL;
    if (is_sequence(type))
        return scalar_at(type->element, offset % type_size(type->element));
    if (type->kind != TYPE_RECORD)
        return is_raw_type(type) ? NULL : type;
    int position = field_position_at(type->record, offset);
    const Field *field = position < 0 ? NULL : type->record->fields.items[position];
    return field ? scalar_at(field->declared, offset - field->offset) : NULL;
}

static WordKinds read_words(const PointerSolver *solver, const Type *type, int64_t offset,
                            int64_t step) {
    WordKinds kinds = {0};
    for (int word = 0; word < MOST_WORDS; word++, offset += step) {
        const Type *scalar = scalar_at(type, offset);
        uint64_t bit = scalar ? UINT64_C(1) << word : 0;
        *(scalar && is_float(scalar) ? &kinds.floats : &kinds.non_floats) |= bit;
        if (scalar && is_pointer(scalar))
            kinds.pointers |= bit;
        else if (scalar && is_integer(scalar) && type_size(scalar) < solver->pointer_size)
            kinds.narrow_integers |= bit;
    }
    return kinds;
}

static const MemberShape *shape_within(PointerSolver *solver, const Type *type, int64_t offset,
                                       const Field *member) {
    static const MemoTable shapes = {sizeof(MemberShape *)};
    MemberShape **known = (MemberShape **)memo_record(
        solver->memo, &shapes, MEMO_KEY((uintptr_t)type, (uint64_t)offset, (uintptr_t)member));
    if (!*known) {
        *known = NEW(solver->context, MemberShape);
        **known = (MemberShape){member, read_words(solver, type, offset - WORD_BYTES, -WORD_BYTES),
                                read_words(solver, type, offset, WORD_BYTES)};
    }
    return *known;
}

// A pointer to numbers leads no further, so it is not worth telling apart.
const MemberShape *member_shape(PointerSolver *solver, const Type *type, int64_t offset,
                                CellAccess access) {
    PointeeClass class = pointee_class(access.pointee);
    if (class == POINTEE_FLOAT || class == POINTEE_INTEGER || type->kind != TYPE_RECORD)
        return NULL;
    return shape_within(solver, type->plain, offset, access.member);
}

// ---- Comparing ----

static bool contradicts(WordKinds x, WordKinds y) {
    return (x.floats & y.non_floats) || (x.pointers & y.narrow_integers);
}

static bool words_agree(WordKinds x, WordKinds y) {
    return !contradicts(x, y) && !contradicts(y, x);
}

static const Type *pointee_of(const Field *member) { return member->declared->element->plain; }

static bool is_generic(const Field *member) {
    return is_raw_type(pointee_of(member)) || pointee_of(member)->record == member->record;
}

bool shapes_agree(const MemberShape *x, const MemberShape *y) {
    if (!x || !y || x == y)
        return true;
    if (!words_agree(x->before, y->before))
        return false;
    const Field *first = x->member, *second = y->member;
    if (!first || !second || pointee_of(first) == pointee_of(second) ||
        strcmp(first->name, second->name) == 0)
        return true;
    return (is_generic(first) || is_generic(second)) && words_agree(x->after, y->after);
}

// ---- Variables ----

// A struct with an array or a union may only be room for a type that its header does not show.
static bool may_be_room(const Type *type) {
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (may_be_room(type->record->fields.items[i]->declared))
            return true;
    return is_sequence(type) || (type->kind == TYPE_RECORD && type->record->is_union);
}

// Null if the offset is in padding or in a bit-field.
static const Field *innermost_member(const Record *record, int64_t offset) {
    int position = field_position_at(record, offset);
    const Field *field = position < 0 ? NULL : record->fields.items[position];
    return field && field->declared->kind == TYPE_RECORD
               ? innermost_member(field->declared->record, offset - field->offset)
               : field;
}

bool type_admits(PointerSolver *solver, const Type *type, CellAccess access) {
    if (!access.shape || access.offsets.period || access.offsets.span ||
        type->kind != TYPE_RECORD || may_be_room(type))
        return true;
    const Field *member = innermost_member(type->record, access.offsets.start);
    if (member && is_pointer(member->declared))
        return shapes_agree(access.shape,
                            shape_within(solver, type->plain, access.offsets.start, member));
    return member && is_integer(member->declared) &&
           type_size(member->declared) >= solver->pointer_size;
}
