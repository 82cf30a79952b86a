// quantized.c: follows each number that is rounded to a whole one, to a table or back to a float.
//
// If the part that the rounding took away is put to use, as interpolation and the reduction of an
// argument do, the slope is still there. Indices that only select other indices or cells to add to,
// as in cell lists and histograms, are not followed.
#include "analysis/flats/rehearsal.h"

#include "analysis/numbers/functions.h"
#include "analysis/numbers/numbers.h"

#include <math.h>

// What a value has to do with the whole number.
typedef enum {
    TRAIL_INDEX,  // It is worked out from it in any way, or is a pointer that it moved.
    TRAIL_AMOUNT, // It is in proportion to it.
    TRAIL_ENTRY,  // It was loaded from where it points, or is worked out from such.
} TrailKind;

typedef struct {
    const Activity *activity;
    Context *context;
    OpList loads, calls;
} Accesses;

typedef struct {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    const Accesses *accesses;
    TrailKind kind;
    BitSet marked; // By value.
    ValueList values;
} Trail;

// ---- Following ----

static void mark(Trail *trail, Value *value) {
    if (value->type->kind != TYPE_BOOL &&
        bitset_add(trail->accesses->context, &trail->marked, value->index))
        PUSH(trail->accesses->context, trail->values, value);
}

static void flow(FlowVisitor *visitor, Value *from, Value *to) {
    if (value_set_has(&((Trail *)visitor)->marked, from))
        mark((Trail *)visitor, to);
}

static const Field *last_field(const Value *pointer) {
    for (const Op *op; pointer->kind == VALUE_RESULT; pointer = op_operand(op, 0)) {
        op = pointer->op;
        if (op->code != OP_INDEX && op->code != OP_CONVERT)
            return op->code == OP_FIELD ? op->field : NULL;
    }
    return NULL;
}

static bool may_be_same_array(const Activity *activity, const Value *first, const Value *second) {
    const Field *one = last_field(first), *other = last_field(second);
    return (one == other || !one || !other) && may_point_alike(activity->points_to, first, second);
}

static void follow_store(Trail *trail, const Op *store) {
    const Value *pointer = op_operand(store, 0), *stored = op_operand(store, 1);
    FOR_EACH (Op *const, load, trail->accesses->loads)
        if (op_result(*load)->type == stored->type &&
            may_be_same_array(trail->accesses->activity, pointer, op_operand(*load, 0)))
            mark(trail, op_result(*load));
}

// A value that came in as an argument returns only to the calls that passed it.
static void follow_return(Trail *trail, const Op *yield) {
    const Function *function = trail->accesses->activity->program->owners[yield->index];
    bool came_in = false;
    FOR_EACH (Value *const, argument, function->body->arguments)
        came_in |= value_set_has(&trail->marked, *argument);
    FOR_EACH (Op *const, call, trail->accesses->calls)
        if (defined_callee(*call) == function &&
            (!came_in || has_operand_in(&trail->marked, *call)))
            visit_flows(*call, &trail->visitor);
}

static bool passes_trail(const Trail *trail, const Use *use) {
    const Op *op = use->user;
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_MUL:
    case OP_FMA:
    case OP_CONVERT:
        return true;
    case OP_DIV:
    case OP_LDEXP:
    case OP_SCALBN:
    case OP_SHL:
    case OP_SHR:
        return use->position == 0;
    case OP_INDEX:
    case OP_FIELD:
    case OP_REM:
    case OP_AND:
    case OP_OR:
    case OP_FMAX:
    case OP_FMIN:
    case OP_FMOD:
        return trail->kind == TRAIL_INDEX;
    default:
        return false;
    }
}

// A trail of indices ends where it meets a varied float.
static void follow_use(Trail *trail, const Use *use) {
    const Op *op = use->user;
    if (op->code == OP_YIELD && !op_enclosing(op)) {
        follow_return(trail, op);
    } else if (op->code == OP_STORE || op->code == OP_ACCUMULATE || op->code == OP_FETCH_ADD) {
        if (use->position == 1 && trail->kind != TRAIL_ENTRY)
            follow_store(trail, op);
    } else if (!passes_trail(trail, use)) {
        visit_flows(op->code == OP_YIELD ? op_enclosing(op) : op, &trail->visitor);
    } else if (!is_float(op_result(op)->type) ||
               !is_varied(trail->accesses->activity->graph, op_result(op)) ||
               op->operands.count == 1 || ir_is_constant(op_operand(op, 1)) ||
               ir_is_constant(op_operand(op, 0))) {
        mark(trail, op_result(op));
    }
}

static Trail follow(const Accesses *accesses, TrailKind kind, ValueList starts) {
    Trail trail = {{flow}, accesses, kind, {0}, {0}};
    FOR_EACH (Value *const, start, starts)
        mark(&trail, *start);
    for (int i = 0; i < trail.values.count; i++)
        FOR_EACH_USE (use, trail.values.items[i])
            follow_use(&trail, use);
    return trail;
}

// ---- What was rounded ----

typedef struct {
    BitSet values;     // The rounded value, and all that it was computed from.
    OpList loads;      // Among those.
    long double scale; // The product of the constant factors.
    bool has_factor;   // Whether there is any factor, constant or not.
} Ancestry;

static void note_factor(const Activity *activity, Ancestry *ancestry, const Op *op) {
    bool is_shift = op->code == OP_LDEXP || op->code == OP_SCALBN;
    if (op->code != OP_MUL && op->code != OP_DIV && op->code != OP_FMA && !is_shift)
        return;
    ancestry->has_factor = true;
    for (int i = op->code == OP_DIV; i < 2; i++) {
        const Value *factor = op_operand(op, i);
        if (factor->kind == VALUE_FLOAT && factor->real != 0)
            ancestry->scale *= op->code == OP_DIV ? 1 / factor->real : factor->real;
        else if (is_shift && factor->kind == VALUE_INTEGER)
            ancestry->scale *= exp2l((long double)factor->integer);
        else if (ancestry->scale == 1 && !ir_is_constant(factor) &&
                 !is_varied(activity->graph, factor))
            ancestry->scale = NAN;
    }
}

static void add_ancestors(const Accesses *accesses, Ancestry *ancestry, const Value *value,
                          int depth) {
    const Activity *activity = accesses->activity;
    if (depth == 0 || !is_varied(activity->graph, value) ||
        !bitset_add(accesses->context, &ancestry->values, value->index))
        return;
    if (value->kind == VALUE_ARGUMENT) {
        FOR_EACH (Op *const, call, accesses->calls)
            if (defined_callee(*call)->body == value->region)
                add_ancestors(accesses, ancestry, op_operand(*call, value->position + 1),
                              depth - 1);
        return;
    }
    Op *op = value->op;
    if (op->code == OP_LOAD)
        PUSH(accesses->context, ancestry->loads, op);
    note_factor(activity, ancestry, op);
    for (int i = 0; i < op->region_count; i++)
        add_ancestors(accesses, ancestry, op_yielded(op, i, value->position), depth - 1);
    FOR_EACH (Use *const, use, op->operands)
        add_ancestors(accesses, ancestry, (*use)->value, depth - 1);
}

static Ancestry ancestry_of(const Accesses *accesses, const Value *value) {
    enum { DEEPEST = 8 };
    Ancestry ancestry = {.scale = 1};
    add_ancestors(accesses, &ancestry, value, DEEPEST);
    return ancestry;
}

// The subscript, if it is a constant.
static const Value *constant_subscript(const Op *load) {
    const Op *index = ir_defined_by(op_operand(load, 0), OP_INDEX);
    return index && ir_is_constant(op_operand(index, 1)) ? op_operand(index, 1) : NULL;
}

static bool are_related(const Accesses *accesses, const Ancestry *first, const Value *value) {
    Ancestry second = ancestry_of(accesses, value);
    FOR_EACH (Op *const, one, first->loads)
        FOR_EACH (Op *const, other, second.loads)
            if (constant_subscript(*one) == constant_subscript(*other) &&
                may_be_same_array(accesses->activity, op_operand(*one, 0), op_operand(*other, 0)))
                return true;
    return bitset_intersects(&first->values, &second.values);
}

// Whether the trail is combined with what was rounded: by a difference, or else by any arithmetic.
static bool meets_origin(const Trail *trail, const Ancestry *origin, bool by_difference) {
    const Activity *activity = trail->accesses->activity;
    FOR_EACH (Value *const, value, trail->values)
        FOR_EACH_USE (use, *value) {
            const Op *op = use->user;
            bool is_difference = op->code == OP_SUB || op->code == OP_FMA;
            if (!is_difference && (by_difference || op->code != OP_MUL))
                continue;
            FOR_EACH (Use *const, other, op->operands)
                if (*other != use && is_active(activity, (*other)->value) &&
                    is_active(activity, op_result(op)) &&
                    are_related(trail->accesses, origin, (*other)->value))
                    return true;
        }
    return false;
}

// As after `modf(u, &whole)` or `fmod(u, 1)`.
static bool has_fraction_taken(const Accesses *accesses, const Ancestry *origin,
                               const Op *rounding) {
    const Function *function = accesses->activity->program->owners[rounding->index];
    FOR_EACH_NESTED_OP (op, function->body)
        if ((op->code == OP_FRACTION || op->code == OP_FMOD || op->code == OP_REMAINDER) &&
            is_active(accesses->activity, op_result(op)) &&
            are_related(accesses, origin, op_operand(op, 0)))
            return true;
    return false;
}

// ---- Tables ----

// How the whole program uses such indices.
typedef struct {
    BitSet indices;   // By value: all that are on any such trail.
    BitSet scattered; // The objects that they write to.
} Indexing;

// Whether the array is only ever read at rounded indices. Inputs that are picked by category are
// read in other ways too, or are whole records.
static bool is_only_looked_up(const Trail *indices, const Indexing *indexing, const Op *load) {
    const Activity *activity = indices->accesses->activity;
    const Op *index = ir_defined_by(op_operand(load, 0), OP_INDEX);
    FOR_EACH (Op *const, other, indices->accesses->loads) {
        const Value *pointer = op_operand(*other, 0);
        if (is_active(activity, op_result(*other)) &&
            may_be_same_array(activity, pointer, op_operand(load, 0)) &&
            !value_set_has(&indexing->indices, pointer))
            return false;
    }
    return index && value_set_has(&indices->marked, op_operand(index, 1));
}

static bool is_table(const Trail *indices, const Indexing *indexing, const Op *load) {
    const Activity *activity = indices->accesses->activity;
    return !may_point_into(activity->points_to, op_operand(load, 0), &indexing->scattered) &&
           (!is_varied(activity->graph, op_result(load)) ||
            is_only_looked_up(indices, indexing, load));
}

// A table of integers counts if its entries are converted straight to floats.
static bool is_useful_number(const Activity *activity, const Value *entry) {
    if (!is_integer(entry->type))
        return is_float(entry->type) && is_useful(activity->graph, entry);
    FOR_EACH_USE (use, entry)
        if (use->user->code == OP_CONVERT && is_useful_number(activity, op_result(use->user)))
            return true;
    return false;
}

static Op *find_table_read(const Trail *indices, const Ancestry *origin, const Indexing *indexing) {
    const Accesses *accesses = indices->accesses;
    const Activity *activity = accesses->activity;
    ValueList entries = {0};
    FOR_EACH (Op *const, load, accesses->loads) {
        Value *entry = op_result(*load);
        if (!value_set_has(&indices->marked, op_operand(*load, 0)) ||
            !is_useful_number(activity, entry))
            continue;
        if (!is_table(indices, indexing, *load))
            return NULL;
        PUSH(accesses->context, entries, entry);
    }
    if (!entries.count)
        return NULL;
    Trail trail = follow(accesses, TRAIL_ENTRY, entries);
    return entries.count > 1 && meets_origin(&trail, origin, false) ? NULL : entries.items[0]->op;
}

static void note_indexing(const Trail *indices, Indexing *indexing) {
    const Activity *activity = indices->accesses->activity;
    bitset_unite(indices->accesses->context, &indexing->indices, &indices->marked);
    FOR_EACH (Value *const, value, indices->values)
        FOR_EACH_USE (use, *value)
            if (use->position == 0 && op_class(use->user) == CLASS_MEMORY &&
                use->user->code != OP_LOAD)
                bitset_unite(indices->accesses->context, &indexing->scattered,
                             pointees(activity->points_to, *value));
}

// ---- Fixed point ----

// A coarse scale, as for cents or counts of steps, is meant to round. A fine one stands in for a
// float.
static bool is_fixed_point(const Trail *amounts, const Ancestry *origin, const Indexing *indexing) {
    const long double summed_scale = 256, fine_scale = 0x1p16L;
    bool is_summed = false, comes_back = false;
    FOR_EACH (Value *const, value, amounts->values) {
        const Op *sum = ir_defined_by(*value, OP_ADD);
        is_summed |= sum && is_integer((*value)->type) &&
                     value_set_has(&indexing->indices, op_operand(sum, 0)) &&
                     value_set_has(&indexing->indices, op_operand(sum, 1));
        comes_back |=
            is_float((*value)->type) && is_useful(amounts->accesses->activity->graph, *value);
    }
    long double scale = fabsl(origin->scale);
    return comes_back &&
           (scale >= fine_scale || (is_summed && (isnan(scale) || scale >= summed_scale)));
}

// ---- The roundings ----

static bool rounds_to_whole(const Op *op) {
    if (op->code == OP_CONVERT)
        return is_integer(op_result(op)->type) && op_result(op)->type->kind != TYPE_BOOL;
    return op->code == OP_SUB ? completes_rounding(op, op_operand(op, 0))
                              : has_any_trait(op, MATH_WHOLE);
}

// The varied float that the op rounds to a whole number, or null.
static const Value *rounded_operand(const Activity *activity, const Op *op) {
    const Value *operand = rounds_to_whole(op) ? op_operand(op, 0) : NULL;
    return operand && is_float(operand->type) && is_varied(activity->graph, operand) ? operand
                                                                                     : NULL;
}

typedef struct {
    Op *op;
    Trail indices;
    Ancestry origin;
} Rounded;

typedef ARRAY(Rounded) RoundedList;

// An interpolation may round twice: `i = (int)u` and `t = u - floor(u)`.
static bool keeps_fraction(const Accesses *accesses, RoundedList all, const Rounded *rounded) {
    Function *const *owners = accesses->activity->program->owners;
    FOR_EACH (const Rounded, other, all) {
        bool rounds_same_number = owners[other->op->index] == owners[rounded->op->index] &&
                                  are_related(accesses, &rounded->origin, op_operand(other->op, 0));
        if (rounds_same_number && meets_origin(&other->indices, &other->origin, true))
            return true;
    }
    return has_fraction_taken(accesses, &rounded->origin, rounded->op);
}

// Without a factor, the float most likely holds a label or a count.
static Flat examine(const Accesses *accesses, const Rounded *rounded, const Indexing *indexing) {
    if (!rounded->origin.has_factor)
        return (Flat){0};
    Op *load = find_table_read(&rounded->indices, &rounded->origin, indexing);
    if (load)
        return (Flat){.kind = FLAT_TABLE, .op = load};
    Trail amounts = follow(accesses, TRAIL_AMOUNT, rounded->op->results);
    return (Flat){.kind = FLAT_FIXED_POINT,
                  .op = is_fixed_point(&amounts, &rounded->origin, indexing) ? rounded->op : NULL};
}

FlatList find_quantized(const Activity *activity) {
    enum { MOST_ROUNDINGS = 200 };
    Context *context = context_of(activity);
    Accesses accesses = {activity, context, {0}, {0}};
    FOR_EACH (Op *const, op, activity->program->ops)
        if ((*op)->code == OP_LOAD)
            PUSH(context, accesses.loads, *op);
        else if (defined_callee(*op) && !is_constant_call(*op))
            PUSH(context, accesses.calls, *op);
    RoundedList all = {0};
    Indexing indexing = {0};
    FOR_EACH (Op *const, op, activity->program->ops) {
        const Value *operand = rounded_operand(activity, *op);
        if (!operand)
            continue;
        if (all.count == MOST_ROUNDINGS)
            return (FlatList){0};
        Rounded rounded = {*op, follow(&accesses, TRAIL_INDEX, (*op)->results),
                           ancestry_of(&accesses, operand)};
        note_indexing(&rounded.indices, &indexing);
        PUSH(context, all, rounded);
    }
    FlatList flats = {0};
    FOR_EACH (const Rounded, rounded, all) {
        Flat flat = examine(&accesses, rounded, &indexing);
        if (flat.op && !keeps_fraction(&accesses, all, rounded))
            PUSH(context, flats, flat);
    }
    return flats;
}
