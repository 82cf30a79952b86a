// members.c: says whether a pointer that is stored as one member may be loaded as another.
//
// A container of `void *` brings structs of every type to each access. If members met wherever
// their offsets do, every pointer would soon lead everywhere. But programs see one struct as
// another in only two ways, and in both the scalars before the two members are of the same kinds:
//
// - The structs share a header, whose members have the same names or the same types.
// - One is a generic view of the other, such as `struct link { struct link *next; }`. Its member is
//   a link or a `void *`, and the scalars after the members agree too.
//
// A program that takes any other view gives it away by a cast. The members that the cast lays over
// unlike ones are *recast*, and meet every member at their offset. Where the pointer lies in memory
// between its two types, the solution shows the cast, and the program is solved again.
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
CellAccess with_shape(PointerSolver *solver, const Type *type, int64_t offset, CellAccess access) {
    PointeeClass class = pointee_class(access.pointee);
    access.is_recast = access.member && pointer_set_has(solver->recast, access.member);
    if (class != POINTEE_FLOAT && class != POINTEE_INTEGER && type->kind == TYPE_RECORD &&
        !access.is_recast)
        access.shape = shape_within(solver, type->plain, offset, access.member);
    return access;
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

// ---- Casts ----

enum { MOST_CAST_STEPS = 64 }; // From one cast back toward the structs that it is given.

// A pointer to `view` that leads `offset` bytes into another struct.
typedef struct {
    const Type *view;
    int64_t offset;
    bool is_merged; // It came through a `void *` that other structs may come through too.
} StructView;

static void lay_over(PointerSolver *solver, StructView cast, const Type *real);

static CellAccess access_to(PointerSolver *solver, const Type *type, int64_t offset,
                            const Field *member) {
    CellAccess access = {.member = member, .pointee = innermost_type(member->declared)->element};
    return with_shape(solver, type, offset, access);
}

// Behind a merged pointer, only a generic view with the same kinds before it is likely to be meant.
static bool is_likely_view(const PointerSolver *solver, StructView cast, const Type *real,
                           const Field *member, int64_t offset) {
    return is_pointer(member->declared) && is_generic(member) &&
           words_agree(read_words(solver, cast.view, offset - WORD_BYTES, -WORD_BYTES),
                       read_words(solver, real, cast.offset + offset - WORD_BYTES, -WORD_BYTES));
}

static void lay_pointer_over(PointerSolver *solver, StructView cast, const Type *real,
                             const Field *member, int64_t offset) {
    const Type *under = scalar_at(real, cast.offset + offset);
    const Field *other = under ? innermost_member(real->record, cast.offset + offset) : NULL;
    bool is_over_pointer = other && is_pointer(innermost_type(other->declared));
    if (!other || other == member ||
        (cast.is_merged &&
         !(is_over_pointer && is_likely_view(solver, cast, real, member, offset))))
        return;
    CellAccess access = access_to(solver, cast.view, offset, member);
    if (!is_over_pointer ||
        !types_agree(access, access_to(solver, real, cast.offset + offset, other)))
        pointer_set_add(solver->context, &solver->recast, member);
    if (is_over_pointer)
        lay_over(solver, (StructView){access.pointee->plain, .is_merged = cast.is_merged},
                 under->element->plain);
}

static void lay_members_over(PointerSolver *solver, StructView cast, const Type *real,
                             const Record *record, int64_t start) {
    for (int i = 0; !record->is_union && i < record->fields.count; i++) {
        const Field *field = record->fields.items[i];
        const Type *type = innermost_type(field->declared);
        if (type->kind == TYPE_RECORD)
            lay_members_over(solver, cast, real, type->record, start + field->offset);
        else if (is_pointer(type))
            lay_pointer_over(solver, cast, real, field, start + field->offset);
    }
}

static void lay_over(PointerSolver *solver, StructView cast, const Type *real) {
    static const MemoTable laid = {sizeof(bool)};
    if (cast.view->kind != TYPE_RECORD || real->kind != TYPE_RECORD || cast.view == real)
        return;
    bool *is_done = memo_record(
        solver->memo, &laid,
        MEMO_KEY((uintptr_t)cast.view, (uint64_t)cast.offset, cast.is_merged, (uintptr_t)real));
    if (*is_done)
        return;
    *is_done = true;
    lay_members_over(solver, cast, real, cast.view->record, 0);
}

typedef struct {
    PointerSolver *solver;
    const ValueList *sources;
    int steps;
} CastSearch;

static void trace_cast(CastSearch *search, StructView cast, const Value *pointer);

// Folding turns `(B *)(A *)raw` into `(B *)raw`, so the other casts of a raw pointer count too.
static void trace_raw_pointer(CastSearch *search, StructView cast, const Value *pointer) {
    const Op *op = pointer->kind == VALUE_RESULT ? pointer->op : NULL;
    cast.is_merged |= !op || !(op_is_allocation(op) || op->code == OP_CALL);
    FOR_EACH_USE (use, pointer) {
        if (++search->steps > MOST_CAST_STEPS)
            return;
        if (use->user->code == OP_CONVERT && is_pointer(op_result(use->user)->type))
            lay_over(search->solver, cast, op_result(use->user)->type->element->plain);
    }
    cast.is_merged = true;
    FOR_EACH (Value *const, source, search->sources[pointer->index])
        trace_cast(search, cast, *source);
}

static void trace_cast(CastSearch *search, StructView cast, const Value *pointer) {
    if (!is_pointer(pointer->type) || ++search->steps > MOST_CAST_STEPS)
        return;
    const Type *type = pointer->type->element->plain;
    const Op *op = pointer->kind == VALUE_RESULT ? pointer->op : NULL;
    const Value *index = op && op->code == OP_INDEX ? op_operand(op, 1) : NULL;
    bool is_small =
        index && index->kind == VALUE_INTEGER && index->integer == (int32_t)index->integer;
    lay_over(search->solver, cast, type);
    if (op && (op->code == OP_CONVERT || op->code == OP_FIELD || is_small)) {
        cast.offset += is_small ? index->integer * type_size(type) : 0;
        cast.offset += op->code == OP_FIELD ? op->field->offset : 0;
        trace_cast(search, cast, op_operand(op, 0));
    } else if (is_raw_type(type) && !ir_is_constant(pointer)) {
        trace_raw_pointer(search, cast, pointer);
    }
}

void note_struct_cast(PointerSolver *solver, const Op *cast, const ValueList *sources) {
    const Type *type = op_result(cast)->type;
    if (is_pointer(type) && type->element->kind == TYPE_RECORD)
        trace_cast(&(CastSearch){solver, .sources = sources},
                   (StructView){.view = type->element->plain}, op_operand(cast, 0));
}

// ---- Casts of pointers that lie in memory between their two types ----

enum { MOST_CAST_REFERENTS = 64 }; // An access that has more is to a container's elements.

// What an access to a member finds at one referent.
typedef enum {
    FINDS_NO_POINTER,
    FINDS_ITS_OWN, // Or memory of no known type.
    FINDS_ANOTHER,
    FINDS_TWIN, // Another, in a struct of the same layout.
} Finding;

static bool are_twins(const PointerSolver *solver, const Field *x, const Field *y) {
    const Record *first = x->record, *second = y->record;
    bool are_alike = x->offset == y->offset && first->fields.count == second->fields.count;
    for (int i = 0; are_alike && i < first->fields.count; i++) {
        const Field *own = first->fields.items[i], *other = second->fields.items[i];
        are_alike = own->offset == other->offset &&
                    words_agree(read_words(solver, own->declared, 0, WORD_BYTES),
                                read_words(solver, other->declared, 0, WORD_BYTES));
    }
    return are_alike;
}

static Finding finding_at(PointerSolver *solver, Referent referent, CellAccess access) {
    const Object *object = &solver_object(solver, referent.object)->object;
    const Type *real = object->kind == OBJECT_BEYOND ? object->type->plain : first_type(object);
    Offsets offsets = add_offsets(referent.offsets, access.offsets);
    if (is_inert(object) || (real && is_float(real)))
        return FINDS_NO_POINTER;
    if (!real || real->kind != TYPE_RECORD || type_size(real) <= 0 ||
        offsets.period % type_size(real) != 0)
        return FINDS_ITS_OWN;
    int64_t offset = offsets.period ? offsets.start % type_size(real) : offsets.start;
    const Type *under = scalar_at(real, offset);
    if (!under)
        return FINDS_ITS_OWN;
    const Field *other = innermost_member(real->record, offset);
    if (!other || !is_pointer(innermost_type(other->declared))) {
        bool is_variable = object->kind == OBJECT_STACK || object->kind == OBJECT_GLOBAL;
        return is_variable ? FINDS_ANOTHER : FINDS_NO_POINTER;
    }
    if (types_agree(access, access_to(solver, real, offset, other)))
        return FINDS_ITS_OWN;
    return are_twins(solver, access.member, other) ? FINDS_TWIN : FINDS_ANOTHER;
}

// An access that finds its own member somewhere is taken to be meant for that alone, as a container
// brings it the other structs, unless one of those has the very same layout.
static bool is_of_view(PointerSolver *solver, SetAccess use) {
    bool finds[FINDS_TWIN + 1] = {0};
    int count = 0;
    FOR_EACH_BIT (referent, members_of(solver->graph, use.set)) {
        if (++count > MOST_CAST_REFERENTS)
            return false;
        finds[finding_at(solver, solver->referents.items[referent], use.access)] = true;
    }
    return finds[FINDS_TWIN] || (finds[FINDS_ANOTHER] && !finds[FINDS_ITS_OWN]);
}

bool note_stored_casts(PointerSolver *solver) {
    bool has_new = false;
    FOR_EACH (const SetAccess, use, solver->member_accesses)
        if (is_of_view(solver, *use))
            has_new |= pointer_set_add(solver->context, &solver->recast, use->access.member);
    return has_new;
}
