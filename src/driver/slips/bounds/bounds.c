// bounds.c: bounds all the bytes that a call may touch behind one pointer.
//
// An offset is a polynomial. Each variable in it that changes as the function runs is replaced by
// its two extremes, until only foreseen values are left. The offset is linear in the variable, so
// it has its own extremes there:
//
//   for i < n: for j < m: w[i * m + j]      end = 8 * ((n - 1) * m + (m - 1)) + 8
//
// A hull takes only the end that a guess at the stride's sign points to, here on the condition that
// `m` is not negative. Conditions also let it follow quotients, squares and unsigned arithmetic.
#include "driver/slips/bounds/search.h"

#include "analysis/calls/model.h"
#include "opt/fold.h"
#include "transform/derive/library_extents.h"
#include "transform/derive/library_rules.h"

enum { MOST_SUBSTITUTIONS = 32, HULL_BUDGET = 20000 };

// ---- Bounds ----

void search_on(Bounder *bounder, Search search) {
    ByteBound *bound = &search.bound;
    const PointsTo *points_to = bounder->forecast->activity->points_to;
    if (bound->base && !may_point_into(points_to, bound->base, bounder->objects))
        return;
    bound->offset = polynomial_along(bound->path, bound->offset, !bound->base && bounder->is_hull);
    bounder->bounds.is_known &= polynomial_is_modest(bound->offset) &&
                                search.depth++ < MOST_SUBSTITUTIONS && bounder->budget-- > 0;
    if (!bounder->bounds.is_known)
        return;
    const Value *variable = changing_variable(bounder->forecast, bound->path, bound->offset);
    if (bounder->is_hull && resolve_carried(bounder, &search))
        search_on(bounder, search);
    else if (variable)
        replace_variable(bounder, search, variable);
    else if (bound->base)
        settle_base(bounder, search);
    else
        keep_bound(bounder, *bound);
}

static bool is_surely_taken(const Forecast *forecast, const OpPath *path) {
    for (; path; path = path->outer)
        if (path->op->code == OP_IF && !is_step_invariant(forecast, path))
            return false;
    return true;
}

// An access with no `bytes` of its own has gaps, and so no span.
static void add_access(Bounder *bounder, FloatAccess access, Polynomial bytes) {
    const Forecast *forecast = bounder->forecast;
    const PointsTo *points_to = forecast->activity->points_to;
    const OpPath *path = access.visit.path;
    Address address = address_along(path, access.pointer);
    if (!may_point_into(points_to, address.base, bounder->objects))
        return;
    bool is_only = bitset_is_subset(pointees(points_to, address.base), bounder->objects);
    bool is_placed = points_to_start(points_to, address.base) && !bytes.is_unknown;
    access.is_placed = is_placed && is_only && access.bytes.unit;
    PUSH(forecast->context, bounder->bounds.accesses, access);
    bounder->bounds.is_known &= is_placed || bounder->is_hull;
    ByteBound bound = {path, address.offset, .is_sure = is_only && is_surely_taken(forecast, path),
                       .base = bounder->is_hull ? address.base : NULL};
    search_on(bounder, (Search){.bound = bound});
    bound.offset = polynomial_add(bound.offset, 1, bytes);
    bound.is_end = true;
    search_on(bounder, (Search){.bound = bound});
}

static void add_core_accesses(Bounder *bounder, const ReachedOp *visit, MemoryAction actions) {
    const Forecast *forecast = bounder->forecast;
    const Op *call = visit->op;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *array = op_operand(call, i);
        if (!is_data_pointer(array->type) ||
            !((actions & MEMORY_READ) || call_may_write(call, i)) ||
            !may_point_into(forecast->activity->points_to, array, bounder->objects))
            continue;
        CoreExtent extent = core_extent(forecast->wrapper->logic, call, i);
        bool may_go_down = extent.is_vector && !polynomial_is_natural(extent.stride);
        if (may_go_down && bounder->is_hull)
            search_on(bounder, (Search){.bound = {visit->path, .offset = extent.stride}});
        bounder->bounds.is_known &= !may_go_down || bounder->is_hull;
        add_access(bounder, (FloatAccess){*visit, .pointer = array}, extent.bytes);
    }
}

static bool touches(const Forecast *forecast, const Op *op, const BitSet *objects) {
    const Effects *effects = effects_of(forecast->activity->effects, op);
    return bitset_intersects(&effects->reads, objects) ||
           bitset_intersects(&effects->writes, objects);
}

static ArrayBounds bound_accesses(const Forecast *forecast, const BitSet *objects, bool is_hull,
                                  MemoryAction actions) {
    Bounder bounder = {
        forecast, objects, {.is_known = true}, is_hull, is_hull ? HULL_BUDGET : INT32_MAX};
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Effects *effects = effects_of(forecast->activity->effects, visit->op);
        if (!((actions & MEMORY_READ) && bitset_intersects(&effects->reads, objects)) &&
            !bitset_intersects(&effects->writes, objects))
            continue;
        if (is_core_call(forecast->activity->program->module, visit->op)) {
            add_core_accesses(&bounder, visit, actions);
            continue;
        }
        OpAccesses accesses = op_accesses(visit->op);
        bounder.bounds.is_known &= accesses.count > 0;
        for (const OpAccess *access = accesses.items; access < accesses.items + accesses.count;
             access++)
            if (access->action & actions)
                add_access(&bounder, (FloatAccess){*visit, access->pointer, .bytes = access->bytes},
                           polynomial_of_bytes(access->bytes));
    }
    return bounder.bounds;
}

ArrayBounds hull_of_array(const Forecast *forecast, int object, MemoryAction actions) {
    BitSet *objects = NEW(forecast->context, BitSet);
    bitset_add(forecast->context, objects, object);
    return bound_accesses(forecast, objects, true, actions);
}

// An object stands for a member in all of its holder's elements, as in `parts[j].u`. It is one
// array only if the call never takes the pointer out of any but the first.
static bool is_one_array(const Forecast *forecast, int object) {
    const PointsTo *points_to = forecast->activity->points_to;
    int holder = object_at(points_to, object)->holder;
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Op *op = visit->op;
        if (!op_loaded_pointer(op) ||
            !bitset_has(pointees(points_to, op_loaded_pointer(op)), holder))
            continue;
        if (op->code == OP_COPY || (bitset_has(pointees(points_to, op_result(op)), object) &&
                                    !is_array_pointer(forecast, visit->path, op_result(op))))
            return false;
    }
    return true;
}

ByteBound start_of_array(const Forecast *forecast, int object) {
    if (!is_one_array(forecast, object))
        return (ByteBound){0};
    BitSet alone = {0};
    bitset_add(forecast->context, &alone, object);
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        if (visit->op->code != OP_LOAD)
            continue;
        const BitSet *objects = pointees(forecast->activity->points_to, op_result(visit->op));
        ByteBound start = {visit->path, .base = op_result(visit->op)};
        if (!bitset_has(objects, object) || !bitset_is_subset(objects, &alone) ||
            !is_array_pointer(forecast, start.path, start.base))
            continue;
        start.guards = guards_of(forecast, start.path);
        if (can_be_built(forecast, start))
            return start;
    }
    return (ByteBound){0};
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
    ArrayBounds bounds = bound_accesses(forecast, objects, false, MEMORY_UPDATE);
    bounds.is_known &= element_size > 0;
    bounds.is_exact = bounds.is_known;
    FOR_EACH (const ByteBound, bound, bounds.all) {
        bounds.is_exact =
            bounds.is_exact && (!bound->is_end || ends_surely(&bounds, bound, element_size));
        bounds.may_start_early |= !bound->is_end;
    }
    return bounds;
}

const OpPath *path_to_all_accesses(const Forecast *forecast, const BitSet *objects) {
    const OpPath *common = NULL;
    bool is_first = true;
    FOR_EACH (const ReachedOp, visit, forecast->visits)
        if (touches(forecast, visit->op, objects)) {
            common = is_first ? visit->path : shared_path(common, visit->path);
            is_first = false;
        }
    Forecast wary = common ? with_structs_aliased(forecast) : *forecast;
    for (const OpPath *step = common; step; step = step->outer)
        if (!step->is_foreseen || !is_step_invariant(&wary, step))
            common = step->outer;
    return common;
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
    Value *most = ir_zeroed_variable(b, type, "length");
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
