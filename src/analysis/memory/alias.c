// alias.c: tells accesses apart by their objects, their offsets and their types.
//
// An object that the function allocates, or that a `restrict` argument or result points to, is
// *private*: a pointer that is loaded or returned can lead to it only if its address escapes. Types
// tell a read from a write only as C's own aliasing rule does, and never where the source shows a
// pun.
#include "analysis/memory/alias.h"

#include "analysis/memory/residues.h"
#include "support/hash.h"

enum { MOST_STEPS = 24 }; // Of the search for a pointer's origins.

struct EscapeEntry {
    const Value *object;
    bool escapes;
    UT_hash_handle hh;
};

// ---- Places ----

// The pointer that `pointer` is a moved or converted copy of, or null.
static Value *moved_from(const Value *pointer) {
    const Op *op = pointer->kind == VALUE_RESULT ? pointer->op : NULL;
    if (!op || !op_is_move(op))
        return NULL;
    return is_pointer(op_operand(op, 0)->type) ? op_operand(op, 0) : NULL;
}

static bool is_pun(const Op *op) {
    if (op->code == OP_FIELD)
        return op->field->record->is_union;
    const Type *from = op_operand(op, 0)->type->element, *to = op_result(op)->type->element;

    return op->code == OP_CONVERT && from->kind != TYPE_VOID && !op_is_decay(op) &&
           lane_type(from) != lane_type(to);
}

typedef struct {
    Place *place;
    const Value *joins[MOST_STEPS];
    int join_count;
} OriginSearch;

static void add_origin(Place *place, Value *origin) {
    for (int i = 0; i < place->origin_count && i < MOST_ORIGINS; i++)
        if (place->origins[i] == origin)
            return;
    if (place->origin_count < MOST_ORIGINS)
        place->origins[place->origin_count] = origin;
    place->origin_count++;
}

static void find_origins(OriginSearch *search, Value *pointer) {
    for (; moved_from(pointer); pointer = moved_from(pointer))
        search->place->is_punned |= is_pun(pointer->op);
    Value *choices[2];
    if (!ir_choices(pointer, choices)) {
        if (pointer->kind != VALUE_UNDEFINED)
            add_origin(search->place, pointer);
        return;
    }
    for (int i = 0; i < search->join_count; i++)
        if (search->joins[i] == pointer)
            return;
    if (search->join_count == MOST_STEPS) {
        search->place->origin_count = MOST_ORIGINS + 1;
        return;
    }
    search->joins[search->join_count++] = pointer;
    find_origins(search, choices[0]);
    find_origins(search, choices[1]);
}

static bool is_small_constant(const Value *value) {
    return value->kind == VALUE_INTEGER && value->integer == (int32_t)value->integer;
}

// Fails on a second index that is not constant.
static bool add_index(Place *place, Value *index, int64_t scale) {
    if (is_small_constant(index)) {
        place->offset += index->integer * scale;
        return true;
    }
    if (place->index)
        return false;
    const Op *op = index->kind == VALUE_RESULT ? index->op : NULL;
    bool is_exact = is_signed(index->type) || type_size(index->type) == 8;
    if (op && is_exact && (op->code == OP_ADD || op->code == OP_SUB) &&
        is_small_constant(op_operand(op, 1))) {
        place->offset += (op->code == OP_ADD ? scale : -scale) * op_operand(op, 1)->integer;
        index = op_operand(op, 0);
    }
    place->index = index;
    place->scale = scale;
    return true;
}

static Place place_of_size(Value *pointer, int64_t size) {
    Place place = {.size = size};
    for (place.base = pointer; moved_from(place.base); place.base = moved_from(place.base)) {
        const Op *op = place.base->op;
        if (op->code == OP_FIELD)
            place.offset += op->field->offset;
        if (op->code == OP_INDEX &&
            !add_index(&place, op_operand(op, 1), type_size(place.base->type->element)))
            break;
    }
    OriginSearch search = {.place = &place};
    find_origins(&search, pointer);
    return place;
}

Place whole_place(Value *pointer) { return place_of_size(pointer, 0); }

Place place_at(Value *pointer) {
    Place place = place_of_size(pointer, type_size(pointer->type->element));
    const Op *field = ir_defined_by(pointer, OP_FIELD);
    place.type = pointer->type->element;
    place.field = field && !place.is_punned ? field->field : NULL;
    return place;
}

static bool differ_by_constant(const Place *x, const Place *y) {
    return x->base == y->base && x->index == y->index && x->scale == y->scale;
}

bool is_same_place(const Place *x, const Place *y) {
    return differ_by_constant(x, y) && x->offset == y->offset && x->type && x->type == y->type;
}

bool accesses_place(const Op *access, const Place *place) {
    Place own = place_at(op_operand(access, 0));
    return is_same_place(&own, place);
}

bool is_allocated_within(const Place *place, const Op *owner) {
    bool is_own = place->origin_count <= MOST_ORIGINS;
    for (int i = 0; is_own && i < place->origin_count; i++) {
        const Value *origin = place->origins[i];
        is_own = origin->kind == VALUE_RESULT && op_is_allocation(origin->op) &&
                 (!owner || ir_is_defined_within(origin, owner));
    }
    return is_own;
}

bool holds_kept_values(const Place *place) {
    if (place->field && place->field->record->is_generated)
        return true;
    return place->origin_count == 1 && place->origins[0]->kind == VALUE_RESULT &&
           place->origins[0]->op->provenance == PROVENANCE_KEPT_VALUES;
}

// ---- Escapes ----

static void add_copy(Context *context, ValueList *copies, Value *copy) {
    FOR_EACH (Value *, known, *copies)
        if (*known == copy)
            return;
    PUSH(context, *copies, copy);
}

static bool any_use_escapes(Context *context, ValueList *copies, const Value *pointer);

// Adds to `copies` the selected, yielded or carried value that the pointer may become.
static bool use_escapes(Context *context, ValueList *copies, const Use *use) {
    const Op *op = use->user;
    if (op_moves_pointer(op))
        return any_use_escapes(context, copies, op_result(op));
    Destinations destinations = use_destinations(use);
    FOR_EACH (Value *, copy, destinations)
        add_copy(context, copies, *copy);
    switch (op->code) {
    case OP_CONVERT:
        return op_result(op)->type->kind != TYPE_BOOL;
    case OP_STORE:
        return use->position == 1;
    case OP_BITCAST:
    case OP_CALL:
    case OP_REALLOC:
    case OP_TAPE_FREE:
    case OP_TAPE_CALL:
    case OP_FAIL:
        return true;
    default:
        return false;
    }
}

static bool any_use_escapes(Context *context, ValueList *copies, const Value *pointer) {
    FOR_EACH_USE (use, pointer)
        if (use_escapes(context, copies, use))
            return true;
    return false;
}

bool address_escapes(Aliases *aliases, const Value *object) {
    Context *context = aliases->context;
    EscapeEntry *entry;
    HASH_FIND_PTR(aliases->escapes, &object, entry);
    if (entry)
        return entry->escapes;
    entry = NEW(context, EscapeEntry);
    entry->object = object;
    ValueList copies = {0};
    entry->escapes = any_use_escapes(context, &copies, object);
    for (int i = 0; i < copies.count && !entry->escapes; i++)
        entry->escapes = any_use_escapes(context, &copies, copies.items[i]);
    HASH_ADD_PTR(aliases->escapes, object, entry);
    return entry->escapes;
}

// ---- Telling places apart ----

static bool is_private(const Value *origin) {
    if (origin->kind == VALUE_ARGUMENT || ir_defined_by(origin, OP_CALL))
        return origin->declared && (origin->declared->qualifiers & QUALIFIER_RESTRICT);
    return origin->kind == VALUE_RESULT && op_is_allocation(origin->op) &&
           origin->op->code != OP_REALLOC;
}

// Whether it was loaded, returned or made from an integer.
static bool is_opaque(const Value *origin) {
    return origin->kind == VALUE_RESULT && !is_private(origin);
}

// The function's argument that an origin is, or is loaded from through any pointers; or null.
static const Value *root_argument(const Value *origin) {
    while (moved_from(origin) || ir_defined_by(origin, OP_LOAD))
        origin = op_operand(origin->op, 0);
    return origin->kind == VALUE_ARGUMENT && !origin->region->owner ? origin : NULL;
}

// The shadows that a caller passes are apart from the memory that they are shadows of.
static bool is_shadow_and_primal(const Value *x, const Value *y) {
    x = root_argument(x);
    y = root_argument(y);
    return x && y && x->is_shadow != y->is_shadow;
}

// Every `extern __shared__` array starts at one address.
static bool is_dynamic_shared(const Value *origin) {
    return origin->kind == VALUE_GLOBAL && origin->global->is_shared &&
           origin->global->declared->length == UNKNOWN_LENGTH;
}

static bool may_be_same_object(Aliases *aliases, const Value *x, const Value *y) {
    if (x == y || (is_dynamic_shared(x) && is_dynamic_shared(y)))
        return true;
    if (is_private(x))
        return is_opaque(y) && address_escapes(aliases, x);
    if (is_private(y))
        return is_opaque(x) && address_escapes(aliases, y);
    return (x->kind != VALUE_GLOBAL || y->kind != VALUE_GLOBAL) && !is_shadow_and_primal(x, y);
}

static bool has_known_origins(const Place *place) { return place->origin_count <= MOST_ORIGINS; }

static bool may_share_object(Aliases *aliases, const Place *x, const Place *y) {
    if (!has_known_origins(x) || !has_known_origins(y))
        return true;
    for (int i = 0; i < x->origin_count; i++)
        for (int j = 0; j < y->origin_count; j++)
            if (may_be_same_object(aliases, x->origins[i], y->origins[j]))
                return true;
    return false;
}

bool may_alias(Aliases *aliases, const Place *x, const Place *y) {
    if (x->size > 0 && y->size > 0 && differ_by_constant(x, y))
        return x->offset < y->offset + y->size && y->offset < x->offset + x->size;
    if (x->field && y->field && x->field != y->field && x->field->record == y->field->record)
        return false;
    return may_share_object(aliases, x, y) &&
           !(x->size > 0 && y->size > 0 && differ_in_residue(x, y));
}

static bool is_typed_access(const Place *place) {
    return place->type && type_size(lane_type(place->type)) > 1 && !place->is_punned &&
           has_known_origins(place);
}

// Whether a load from `read` may see a store to `written`.
static bool may_flow(Aliases *aliases, const Place *written, const Place *read) {
    if (!may_alias(aliases, written, read))
        return false;
    if (!is_typed_access(written) || !is_typed_access(read) ||
        is_float(lane_type(written->type)) == is_float(lane_type(read->type)))
        return true;
    for (int i = 0; i < written->origin_count; i++)
        for (int j = 0; j < read->origin_count; j++)
            if (written->origins[i] == read->origins[j])
                return true;
    return false;
}

static bool is_shared(Aliases *aliases, const Place *place) {
    if (!has_known_origins(place))
        return true;
    for (int i = 0; i < place->origin_count; i++) {
        const Value *origin = place->origins[i];
        if (!is_private(origin) || ir_defined_by(origin, OP_TAPE_TAKE) ||
            address_escapes(aliases, origin))
            return true;
    }
    return false;
}

bool is_constant_place(const Place *place) {
    return place->origin_count == 1 && place->origins[0]->kind == VALUE_GLOBAL &&
           place->origins[0]->global->is_constant;
}

// ---- Effects ----

bool touches_memory(const Op *op) {
    return !op_is_pure(op) && op->region_count == 0 && op->code != OP_YIELD;
}

static Place place_of_access(const OpAccess *access) {
    if (access->is_scalar)
        return place_at(access->pointer);
    const Value *bytes = access->bytes.factors[0];
    return place_of_size(access->pointer, bytes && is_small_constant(bytes) ? bytes->integer : 0);
}

static void add_access(MemoryEffect *effect, const OpAccess *access) {
    Place place = place_of_access(access);
    if (access->action & MEMORY_READ) {
        effect->read = place;
        effect->reads = true;
    }
    if (access->action & (MEMORY_WRITE | MEMORY_FORGET | MEMORY_FREE)) {
        effect->written = place;
        effect->writes = true;
    }
}

MemoryEffect memory_effect(const Op *op) {
    MemoryEffect effect = {.op = op, .is_barrier = op->code == OP_ANCHOR || op_is_barrier(op)};
    OpAccesses accesses = op_accesses(op);
    for (int i = 0; i < accesses.count; i++)
        add_access(&effect, &accesses.items[i]);
    switch (op->code) {
    case OP_TAPE_CLEAR:
    case OP_TAPE_DESTROY:
    case OP_TAPE_RELEASE:
        effect.writes_shared = true;
        break;
    case OP_ADD_PRODUCT: // An effect has room for only one of the places that it reads.
        effect.is_barrier = true;
        break;
    case OP_CALL:
    case OP_FAIL:
        effect.reads_shared = true;
        effect.writes_shared = op->code == OP_CALL && !op_is_exit(op);
        break;
    default:
        break;
    }
    if (op->flags & OP_VOLATILE) // A libm call that sets errno is among these.
        effect.reads_shared = effect.writes_shared = true;
    return effect;
}

bool effect_may_write(Aliases *aliases, const MemoryEffect *effect, const Place *place) {
    if (is_constant_place(place))
        return false;
    return effect->is_barrier || (effect->writes && may_flow(aliases, &effect->written, place)) ||
           (effect->writes_shared && is_shared(aliases, place));
}

bool effect_may_read(Aliases *aliases, const MemoryEffect *effect, const Place *place) {
    return effect->is_barrier || (effect->reads && may_flow(aliases, place, &effect->read)) ||
           (effect->reads_shared && is_shared(aliases, place));
}

bool effect_may_overwrite(Aliases *aliases, const MemoryEffect *effect, const Place *place) {
    return effect_may_write(aliases, effect, place) ||
           (effect->writes && may_alias(aliases, &effect->written, place));
}

bool effect_may_touch(Aliases *aliases, const MemoryEffect *effect, const Place *place) {
    return effect_may_read(aliases, effect, place) || effect_may_overwrite(aliases, effect, place);
}

MemoryEffectList effects_within(Aliases *aliases, const Op *op) {
    MemoryEffectList effects = aliases->gathered;
    effects.count = 0;
    FOR_EACH_OP_FROM (inner, op)
        if (touches_memory(inner))
            PUSH(aliases->context, effects, memory_effect(inner));
    aliases->gathered = effects;
    return effects;
}

bool effects_may_write(Aliases *aliases, MemoryEffectList effects, const Place *place) {
    FOR_EACH (const MemoryEffect, effect, effects)
        if (effect_may_write(aliases, effect, place))
            return true;
    return false;
}
