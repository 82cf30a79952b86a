// bases.c: traces the pointer of a hull's bound back to the one that the caller passed.
#include "driver/slips/bounds/search.h"

bool stands_for_rows(const PointsTo *points_to, int object) {
    const Object *rows = object_at(points_to, object);
    return rows->kind == OBJECT_BEYOND && !rows->member && rows->offset == 0 &&
           is_pointer(object_at(points_to, rows->holder)->type);
}

// Whether the pointer is an argument, a global or a member of either, and so always the same one.
bool is_array_pointer(const Forecast *forecast, const OpPath *path, const Value *pointer) {
    const Value *root = passed_value(path, pointer);
    while (ir_defined_by(root, OP_LOAD) || ir_defined_by(root, OP_FIELD) ||
           ir_defined_by(root, OP_GRAFT) || ir_defined_by(root, OP_CONVERT))
        root = passed_value(path, op_operand(root->op, 0));
    return (root->kind == VALUE_GLOBAL || slot_of(forecast, root)) &&
           is_invariant_on(forecast, path, pointer);
}

// Whether the pointer is loaded from a table that the function makes, such as one of rows.
static bool is_from_own_table(const Forecast *forecast, const Value *pointer) {
    const PointsTo *points_to = forecast->activity->points_to;
    const Value *address = ir_operand_of(pointer, OP_LOAD);
    if (!address)
        return false;
    FOR_EACH_BIT (table, pointees(points_to, address))
        if (!object_at(points_to, table)->allocation)
            return false;
    return true;
}

// The steps of `tail` after those of `path`, so that both are taken. Fails on a call, whose
// parameters could then stand for two things.
static bool append_path(const Forecast *forecast, const OpPath **path, const OpPath *tail) {
    if (!tail)
        return true;
    if (tail->op->code == OP_CALL || !append_path(forecast, path, tail->outer))
        return false;
    *path = extend_path(forecast, *path, tail->op, tail->truth);
    return true;
}

// It is one of the pointers that are stored there.
static void look_up_base(Bounder *bounder, Search search) {
    const Forecast *forecast = bounder->forecast;
    const BitSet *tables =
        pointees(forecast->activity->points_to, op_operand(search.bound.base->op, 0));
    search.first_fact = depth_of(search.bound.path);
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        if (!bitset_intersects(&effects_of(forecast->activity->effects, visit->op)->writes, tables))
            continue;
        bounder->bounds.is_known &= visit->op->code == OP_STORE;
        if (!bounder->bounds.is_known ||
            !may_point_into(forecast->activity->points_to, op_operand(visit->op, 1),
                            bounder->objects))
            continue;
        Search next = search;
        bounder->bounds.is_known &= is_pointer(op_operand(visit->op, 1)->type) &&
                                    append_path(forecast, &next.bound.path, visit->path);
        if (!bounder->bounds.is_known)
            return;
        Address stored = address_of(op_operand(visit->op, 1));
        next.bound.base = stored.base;
        next.bound.offset = polynomial_add(search.bound.offset, 1, stored.offset);
        search_on(bounder, next);
    }
}

// Keeps a bound on a row of the caller's table, with the table's pointer for its base.
static void keep_for_rows(Bounder *bounder, ByteBound bound) {
    const Forecast *forecast = bounder->forecast;
    const PointsTo *points_to = forecast->activity->points_to;
    const Value *address = ir_operand_of(bound.base, OP_LOAD);
    bound.base = address ? address_along(bound.path, address).base : NULL;
    int table = object_at(points_to, bitset_next(bounder->objects, 0))->holder;
    if (bound.base && is_array_pointer(forecast, bound.path, bound.base) &&
        bitset_next(pointees(points_to, bound.base), 0) == table &&
        bitset_next(pointees(points_to, bound.base), table + 1) < 0)
        keep_bound(bounder, bound);
    else
        bounder->bounds.is_known = false;
}

// Whether the pointer is loaded from a member that holds the caller's array, unless the function
// has put memory of its own there, as one does that allocates on its first call.
static bool is_callers_or_new(const Bounder *bounder, const ByteBound *bound) {
    const Forecast *forecast = bounder->forecast;
    const PointsTo *points_to = forecast->activity->points_to;
    const Value *address = ir_operand_of(bound->base, OP_LOAD);
    if (!address || !is_array_pointer(forecast, bound->path, address) ||
        bitset_intersects(&forecast->passed_on, bounder->objects))
        return false;
    FOR_EACH_BIT (object, pointees(points_to, bound->base))
        if (!bitset_has(bounder->objects, object) && !object_at(points_to, object)->allocation)
            return false;
    return true;
}

void settle_base(Bounder *bounder, Search search) {
    const ByteBound *bound = &search.bound;
    const PointsTo *points_to = bounder->forecast->activity->points_to;
    if (is_chosen(bound->base) || is_carried(bound->base))
        replace_choice(bounder, search, bound->base);
    else if (is_from_own_table(bounder->forecast, bound->base))
        look_up_base(bounder, search);
    else if (stands_for_rows(points_to, bitset_next(bounder->objects, 0)))
        keep_for_rows(bounder, *bound);
    else if ((is_array_pointer(bounder->forecast, bound->path, bound->base) &&
              bitset_is_subset(pointees(points_to, bound->base), bounder->objects)) ||
             is_callers_or_new(bounder, bound))
        keep_bound(bounder, *bound);
    else
        bounder->bounds.is_known = false;
}
