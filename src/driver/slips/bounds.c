// bounds.c: bounds all the bytes that a call may touch behind one pointer.
//
// An offset is a polynomial. Each variable in it that changes as the function runs is replaced by
// its two extremes, until only foreseen values are left. The offset is linear in the variable, so
// it has its own extremes there:
//
//   for i < n: for j < m: w[i * m + j]      end = 8 * ((n - 1) * m + (m - 1)) + 8
#include "driver/slips/slips.h"

#include "opt/fold.h"

enum { MOST_BOUNDS = 64, MOST_SUBSTITUTIONS = 24 };

// ---- Variables ----

static bool is_invariant(const Forecast *forecast, const OpPath *path, const Value *value) {
    for (const OpPath *step = path; step; step = step->outer)
        if (op_is_loop(step->op) && !is_foreseen(forecast, path, value, step->op))
            return false;
    return is_foreseen(forecast, path, value, NULL);
}

static bool is_step_invariant(const Forecast *forecast, const OpPath *step) {
    for (const OpPath *outer = step->outer; outer; outer = outer->outer)
        if (op_is_loop(outer->op) && !is_step_foreseen(forecast, step, outer->op))
            return false;
    return is_step_foreseen(forecast, step, NULL);
}

// An inner loop's bounds may hold an outer one's counter, and any other value may hold either.
static int rank_of_variable(const OpPath *path, const Value *variable) {
    for (const OpPath *step = path; step; step = step->outer)
        if (step->op == loop_of_counter(variable))
            return step->depth;
    return INT32_MAX;
}

// The one to replace first, or null.
static const Value *changing_variable(const Forecast *forecast, ByteBound bound) {
    const Value *chosen = NULL;
    FOR_EACH_FACTOR (factor, bound.offset)
        if (!is_invariant(forecast, bound.path, *factor) &&
            (!chosen ||
             rank_of_variable(bound.path, *factor) > rank_of_variable(bound.path, chosen)))
            chosen = *factor;
    return chosen;
}

typedef struct {
    Polynomial ends[2];
    bool is_known;
    bool is_ordered; // The first is the lesser.
    bool is_sure;    // Each is taken.
} VariableEnds;

static VariableEnds ends_of(const OpPath *path, const Value *variable) {
    const Value *passed = passed_value(path, variable);
    const Op *loop = loop_of_counter(variable), *remainder = ir_defined_by(variable, OP_REM);
    Value *choices[2];
    if (passed != variable)
        return (VariableEnds){{polynomial_of(passed), polynomial_of(passed)}, true, true, true};
    if (loop)
        return (VariableEnds){{polynomial_of(op_operand(loop, 0)),
                               polynomial_offset(polynomial_of(op_operand(loop, 1)), -1)},
                              true,
                              true,
                              true};
    if (remainder) {
        Polynomial divisor = polynomial_of(op_operand(remainder, 1));
        return (VariableEnds){
            {polynomial_offset(polynomial_negate(divisor), 1), polynomial_offset(divisor, -1)},
            .is_known = true};
    }
    if (variable->op && !op_is_loop(variable->op) && ir_choices(variable, choices))
        return (VariableEnds){{polynomial_of(choices[0]), polynomial_of(choices[1])},
                              .is_known = true};
    return (VariableEnds){0};
}

// ---- Bounds ----

static bool covers(const ByteBound *wider, const ByteBound *other) {
    return wider->is_end == other->is_end &&
           (wider->is_end ? polynomial_is_at_least(wider->offset, other->offset)
                          : polynomial_is_at_least(other->offset, wider->offset));
}

static void keep(Context *context, ArrayBounds *bounds, ByteBound bound) {
    if (!bound.is_end && is_never_negative(bound.offset))
        return;
    FOR_EACH (ByteBound, other, bounds->all)
        if (other->path == bound.path && other->is_sure >= bound.is_sure && covers(other, &bound))
            return;
    bounds->is_known &= bounds->all.count < MOST_BOUNDS;
    PUSH(context, bounds->all, bound);
}

static void add_bound(const Forecast *forecast, ArrayBounds *bounds, ByteBound bound, int depth) {
    bounds->is_known &= polynomial_is_modest(bound.offset) && depth < MOST_SUBSTITUTIONS;
    if (!bounds->is_known)
        return;
    const Value *variable = changing_variable(forecast, bound);
    if (!variable) {
        keep(forecast->context, bounds, bound);
        return;
    }
    Polynomial rest, stride = polynomial_split(bound.offset, variable, &rest);
    VariableEnds ends = ends_of(bound.path, variable);
    int64_t step = 0;
    bool has_sign = ends.is_ordered && polynomial_as_constant(stride, &step);
    bounds->is_known &= ends.is_known;
    bound.is_sure &= ends.is_sure;
    for (int i = 0; i < 2; i++) {
        if (has_sign ? i != ((step > 0) == bound.is_end)
                     : i && polynomial_equal(ends.ends[0], ends.ends[1]))
            continue;
        bound.offset = polynomial_add(rest, 1, polynomial_multiply(stride, ends.ends[i]));
        add_bound(forecast, bounds, bound, depth + 1);
    }
}

static bool is_surely_taken(const Forecast *forecast, const OpPath *path) {
    for (; path; path = path->outer)
        if (path->op->code == OP_IF && !is_step_invariant(forecast, path))
            return false;
    return true;
}

static void add_access(const Forecast *forecast, ArrayBounds *bounds, const BitSet *objects,
                       FloatAccess access) {
    const PointsTo *points_to = forecast->activity->points_to;
    const OpPath *path = access.visit.path;
    Address address = address_along(path, access.pointer);
    if (!may_point_into(points_to, address.base, objects))
        return;
    bool is_only = bitset_is_subset(pointees(points_to, address.base), objects);
    bool is_placed = points_to_start(points_to, address.base) && access.bytes.unit;
    access.is_placed = is_placed && is_only;
    PUSH(forecast->context, bounds->accesses, access);
    bounds->is_known &= is_placed;
    ByteBound bound = {path, address.offset, .is_sure = is_only && is_surely_taken(forecast, path)};
    add_bound(forecast, bounds, bound, 0);
    bound.offset = polynomial_add(bound.offset, 1, polynomial_of_bytes(access.bytes));
    bound.is_end = true;
    add_bound(forecast, bounds, bound, 0);
}

// Where the polynomial counts whole elements and then part of one, it gets all of that.
static Polynomial rounded_up(Polynomial bytes, int64_t size) {
    for (int i = 0; i < bytes.term_count; i++)
        if (!bytes.terms[i].degree) {
            int64_t missing = (size - bytes.terms[i].coefficient % size) % size;
            return polynomial_offset(bytes, missing);
        }
    return bytes;
}

static bool ends_surely(const ArrayBounds *bounds, const ByteBound *end, int64_t size) {
    FOR_EACH (const ByteBound, sure, bounds->all)
        if (sure->is_end && sure->is_sure &&
            polynomial_is_at_least(rounded_up(sure->offset, size), end->offset))
            return true;
    return false;
}

ArrayBounds bounds_of_array(const Forecast *forecast, const BitSet *objects, int64_t element_size) {
    ArrayBounds bounds = {.is_known = element_size > 0};
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Effects *effects = effects_of(forecast->activity->effects, visit->op);
        if (!bitset_intersects(&effects->reads, objects) &&
            !bitset_intersects(&effects->writes, objects))
            continue;
        OpAccesses accesses = op_accesses(visit->op);
        bounds.is_known &= accesses.count > 0;
        for (const OpAccess *access = accesses.items; access < accesses.items + accesses.count;
             access++)
            add_access(forecast, &bounds, objects,
                       (FloatAccess){*visit, access->pointer, .bytes = access->bytes});
    }
    bounds.is_exact = bounds.is_known;
    FOR_EACH (const ByteBound, bound, bounds.all) {
        bounds.is_exact =
            bounds.is_exact && (!bound->is_end || ends_surely(&bounds, bound, element_size));
        bounds.may_start_early |= !bound->is_end;
    }
    return bounds;
}

// ---- Code ----

// Unlike `where_taken`, it leaves out the steps that only some iterations take.
static Builder where_ever_taken(const Forecast *forecast, Builder *b, const OpPath *path) {
    if (!path)
        return *b;
    Builder outer = where_ever_taken(forecast, b, path->outer);
    return is_step_invariant(forecast, path) ? where_step_taken(forecast, &outer, path) : outer;
}

Value *foresee_elements(const Forecast *forecast, Builder *b, const ArrayBounds *bounds,
                        bool is_end, int64_t element_size) {
    const Type *type = ir_type(b, TYPE_OFFSET);
    Value *most = ir_variable_with(b, type, ir_zero(b->module, type), "length");
    FOR_EACH (const ByteBound, bound, bounds->all) {
        if (bound->is_end != is_end)
            continue;
        Builder there = where_ever_taken(forecast, b, bound->path);
        Polynomial bytes =
            rounded_up(is_end ? bound->offset : polynomial_negate(bound->offset), element_size);
        Polynomial rest, count = polynomial_divide(bytes, polynomial_constant(element_size), &rest);
        bool is_whole = polynomial_is_zero(rest) && !count.is_unknown;
        Value *value = foresee_offset(forecast, &there, bound->path, is_whole ? count : bytes);
        value = is_whole ? value : folded_divide_up(&there, value, element_size);
        ir_store(&there, most, folded_maximum(&there, ir_load(&there, most), value));
    }
    return ir_convert(b, ir_load(b, most), ir_type(b, TYPE_SIZE));
}
