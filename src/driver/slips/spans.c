// spans.c: widens an access over the loops that step through its array, and joins those that meet.
#include "driver/slips/slips.h"

#include "opt/evaluate.h"
#include "opt/passes.h"
#include "support/numbers.h"

enum { MOST_TOUCHES = 64, WIDEST_STENCIL = 32 }; // In accesses to join, and in bytes.

Address address_along(const OpPath *path, const Value *pointer) {
    Address address = address_of(pointer);
    const Value *passed = passed_value(path, address.base);
    if (passed == address.base)
        return address;
    Address outer = address_along(path, passed);
    return (Address){outer.base, polynomial_add(outer.offset, 1, address.offset)};
}

static bool is_offset_foreseen(const Forecast *forecast, const OpPath *path, Polynomial offset,
                               const Op *loop) {
    FOR_EACH_FACTOR (factor, offset)
        if (!is_foreseen(forecast, path, *factor, loop))
            return false;
    return polynomial_is_modest(offset);
}

Value *foresee_offset(const Forecast *forecast, Builder *b, const OpPath *path, Polynomial offset) {
    FOR_EACH_FACTOR (factor, offset)
        *factor = foresee(forecast, b, path, *factor);
    return evaluate_polynomial(b, offset, ir_type(b, TYPE_OFFSET));
}

// ---- One access ----

// The outermost loop or recursion on the path, or null. A function's first op stands for its
// recursion, of which only the first level is visited.
static const Op *outermost_repetition(const Forecast *forecast, const OpPath *path, bool *recurs) {
    const Op *outer = path ? outermost_repetition(forecast, path->outer, recurs) : NULL;
    Function *function = path ? defined_callee(path->op) : forecast->activity->program->entry;
    if (function && is_recursive(forecast->activity->program->module, function)) {
        *recurs = true;
        return outer ? outer : function->body->first;
    }
    return !outer && path && op_is_loop(path->op) ? path->op : outer;
}

FloatAccess reached_access(const Forecast *forecast, const ReachedOp *visit, const Value *pointer,
                           ByteCount bytes) {
    bool recurs = false;
    const Op *nest = outermost_repetition(forecast, visit->path, &recurs);
    return (FloatAccess){
        *visit, pointer, bytes, (int)(visit - forecast->visits.items), nest, .is_placed = !recurs};
}

bool may_follow(const FloatAccess *later, const FloatAccess *earlier) {
    return later->time > earlier->time || (later->nest && later->nest == earlier->nest);
}

static bool runs_in_each_iteration(const Forecast *forecast, const OpPath *path,
                                   const OpPath *loop) {
    for (; path != loop; path = path->outer)
        if (!is_step_foreseen(forecast, path, loop->op))
            return false;
    return true;
}

// Succeeds if each iteration takes up where the last left off, or touches the same bytes again.
static bool widen(const Forecast *forecast, ByteSpan *span, const OpPath *step) {
    const Op *loop = step->op;
    Polynomial width = polynomial_subtract(span->end, span->start), rest = span->start,
               stride = {0};
    if (loop->code == OP_FOR)
        stride = polynomial_split(span->start, loop_counter(loop), &rest);
    if (!is_offset_foreseen(forecast, span->path, rest, loop) ||
        !is_offset_foreseen(forecast, span->path, width, loop) ||
        !runs_in_each_iteration(forecast, span->path, step))
        return false;
    if (polynomial_is_zero(stride)) {
        span->is_one_pass = false;
        return true;
    }
    Extent extent = {NULL, span->start, span->end};
    if (!sweep_exactly(&extent, loop))
        return false;
    span->start = extent.start;
    span->end = extent.end;
    return true;
}

ByteSpan span_of(const Forecast *forecast, const FloatAccess *touch) {
    const OpPath *path = touch->visit.path;
    if (!touch->is_placed)
        return (ByteSpan){0};
    ByteSpan span = {path, address_along(path, touch->pointer).offset, .is_whole = true,
                     .is_one_pass = true};
    span.end = polynomial_add(span.start, 1, polynomial_of_bytes(touch->bytes));
    for (const OpPath *step = path; step; step = step->outer)
        if (op_is_loop(step->op) && !widen(forecast, &span, step))
            span.is_whole = span.is_one_pass = false;
    span.is_known = is_path_foreseen(path) &&
                    is_offset_foreseen(forecast, path, span.start, NULL) &&
                    is_offset_foreseen(forecast, path, span.end, NULL);
    span.is_whole &= span.is_known;
    return span;
}

static bool is_offset_fixed(const Forecast *forecast, const OpPath *guards, const OpPath *path,
                            Polynomial offset) {
    FOR_EACH_FACTOR (factor, offset)
        if (!is_invariant_on(forecast, path, *factor) ||
            !is_harmless_under(forecast, guards, path, *factor))
            return false;
    return polynomial_is_modest(offset);
}

static Polynomial offset_in_element(Address address) {
    int64_t size = type_size(address.base->type->element);
    int64_t constant = polynomial_constant_term(address.offset);
    return polynomial_constant(size > 0 ? floor_remainder(constant, size) : 0);
}

// With a subscript that cannot be foreseen, the array's first element stands for the rest.
ByteSpan span_at_entry(const Forecast *forecast, const FloatAccess *touch, const Value **base) {
    const OpPath *path = touch->visit.path, *guards = guards_of(forecast, path);
    Address address = address_along(path, touch->pointer);
    if (!is_harmless_under(forecast, guards, path, address.base))
        return (ByteSpan){0};
    *base = address.base;
    ByteSpan span = guards == path ? span_of(forecast, touch) : (ByteSpan){0};
    if (span.is_known)
        return span;
    Polynomial start = is_offset_fixed(forecast, guards, path, address.offset)
                           ? address.offset
                           : offset_in_element(address);
    return (ByteSpan){guards, start,
                      polynomial_offset(start, type_size(type_before_casts(touch->pointer))),
                      .is_known = true};
}

// ---- Several ----

static bool is_near(Polynomial x, Polynomial y) {
    Polynomial reach = polynomial_constant(WIDEST_STENCIL);
    return polynomial_is_at_least(reach, polynomial_subtract(x, y)) &&
           polynomial_is_at_least(reach, polynomial_subtract(y, x));
}

static bool has_fixed_length(const ByteSpan *span) {
    return polynomial_is_at_least(span->end, span->start);
}

static bool can_join(const ByteSpan *x, const ByteSpan *y) {
    if (!y->is_known || x->path != y->path) // It may not be touched, so it must add nothing.
        return y->is_known && polynomial_is_at_least(y->start, x->start) &&
               polynomial_is_at_least(x->end, y->end);
    if (has_fixed_length(x))
        return polynomial_is_at_least(x->end, y->start) && polynomial_is_at_least(y->end, x->start);
    return is_near(x->start, y->start) && is_near(x->end, y->end);
}

static bool is_better(const ByteSpan *x, const ByteSpan *y) {
    return x->is_known && (!y->is_known || (has_fixed_length(y) && !has_fixed_length(x)));
}

ByteSpan span_of_all(const Forecast *forecast, FloatAccessList touches) {
    int count = touches.count < MOST_TOUCHES ? touches.count : MOST_TOUCHES;
    ByteSpan *spans = NEW_ARRAY(forecast->context, ByteSpan, count), all = {0};
    for (int i = 0; i < count; i++) {
        spans[i] = span_of(forecast, &touches.items[i]);
        if (is_better(&spans[i], &all))
            all = spans[i];
    }
    for (int i = 0; all.is_known && i < count; i++) {
        if (!can_join(&all, &spans[i]))
            continue;
        all.start = polynomial_is_at_least(all.start, spans[i].start) ? spans[i].start : all.start;
        all.end = polynomial_is_at_least(spans[i].end, all.end) ? spans[i].end : all.end;
        all.is_whole &= spans[i].is_whole;
        spans[i] = spans[--count];
        touches.count--;
        i = -1; // One that was passed over may meet it now.
    }
    all.is_whole &= touches.count == 0;
    return all;
}
