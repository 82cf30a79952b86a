// globals.c: catches a global that leads to a named member, whose derivative it would miss.
//
//   f(m) { return m->k * current->k; }       if (&current->k == &m->k) ADC_FAIL(...);
#include "driver/members/members.h"

enum { MOST_TESTS = 64 }; // For one member.

typedef struct {
    const MemberShadows *shadows;
    const Member *named;
    ARRAY(ByteSpan) spans; // Those that have been tested, and their bases.
    ValueList bases;
} GlobalSearch;

static bool is_behind_global(const Activity *activity, const Value *pointer) {
    FOR_EACH_BIT (number, pointees(activity->points_to, pointer)) {
        const Object *object = object_at(activity->points_to, number);
        if (object->global && objects_may_overlap(activity->effects, number, number) &&
            role_of_object(activity->question, object) == ROLE_CONSTANT &&
            is_useful_part(activity->graph, number, PART_FLOATS))
            return true;
    }
    return false;
}

// The scalar member of a struct that the address names, or null.
static const Field *scalar_member(const Value *address) {
    const Op *op = ir_defined_by(address, OP_FIELD);
    return op && !op->field->record->is_union ? op->field : NULL;
}

// A scalar global is no member and no array, and two members of structs are one or apart.
static bool may_read(const Member *named, const Value *address) {
    const Type *type = type_before_casts(address);
    const Field *field = scalar_member(address);
    if (!is_part_of(type, innermost_type(named->element)) &&
        !is_part_of(innermost_type(named->element), type))
        return false;
    if (is_pointer(named->type) || !is_float(named->type))
        return !field || is_pointer(named->type) || !is_float(innermost_type(named->element));
    return field ? field == named->field
                 : !ir_is_constant(ir_before_moves(address)) || type->kind == TYPE_RECORD;
}

static bool is_new_span(GlobalSearch *search, const Value *base, ByteSpan span) {
    for (int i = 0; i < search->spans.count; i++) {
        const ByteSpan *known = &search->spans.items[i];
        if (search->bases.items[i] == base && is_prefix_of(known->path, span.path) &&
            polynomial_equal(known->start, span.start) && polynomial_equal(known->end, span.end))
            return false;
    }
    PUSH(search->shadows->forecast.context, search->spans, span);
    PUSH(search->shadows->forecast.context, search->bases, (Value *)base);
    return true;
}

static void warn_of_untested(const GlobalSearch *search, const Value *address) {
    const Activity *activity = search->shadows->forecast.activity;
    FOR_EACH_BIT (object, pointees(activity->points_to, address))
        if (object_at(activity->points_to, object)->global)
            warn_of_missed_array(search->shadows->plan,
                                 describe_object(activity->points_to, object), search->named);
}

static void test_read(GlobalSearch *search, const FloatAccess *read) {
    const MemberShadows *shadows = search->shadows;
    const Forecast *forecast = &shadows->forecast;
    const OpPath *path = read->visit.path;
    const Value *base = NULL;
    ByteSpan span = span_at_entry(forecast, read, &base);
    if (!span.is_known || search->spans.count == MOST_TESTS) {
        warn_of_untested(search, read->pointer);
        return;
    }
    if (!is_new_span(search, base, span))
        return;
    Builder b = where_taken(forecast, &shadows->wrapper->draft.b, span.path);
    MemberValues bytes = {.start = foresee_offset(forecast, &b, path, span.start)};
    bytes.end = foresee_offset(forecast, &b, path, span.end);
    Value *pointer = foresee(forecast, &b, path, base);
    b = builder_if(&b, shadows->values[search->named->index].is_kept);
    Instance start = each_start(shadows, &b, search->named);
    b = where_bytes_meet(&start.b, pointer, &bytes, start.primal,
                         &shadows->values[search->named->index]);
    ir_fail(&b,
            format(forecast->context, "%s overlaps %s, and they share no shadow",
                   search->named->path, describe_pointer(forecast, path, base)),
            "keep them apart, or name the global and the whole parameter in --wrt and pass one "
            "shadow");
}

void require_globals_apart(const MemberShadows *shadows, const Member *named) {
    const Forecast *forecast = &shadows->forecast;
    GlobalSearch search = {shadows, .named = named};
    FOR_EACH (const ReachedOp, visit, forecast->visits) {
        const Op *op = visit->op;
        if (op->code != OP_COPY && !(op->code == OP_LOAD && is_float(op_result(op)->type) &&
                                     is_useful(forecast->activity->graph, op_result(op))))
            continue;
        const Value *address = op_loaded_pointer(op);
        if (!is_behind_global(forecast->activity, address) || !may_read(named, address))
            continue;
        FloatAccess read = reached_access(forecast, visit, address, op_accesses(op).items[0].bytes);
        test_read(&search, &read);
    }
}
