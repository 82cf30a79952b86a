// rows.c: has a draft require that the rows of its matrices do not run into each other.
//
// The subscripts of `a[i * ld + j]` tell cells apart only if all the values of j fit one row. The
// loops' bounds may not show that: ld may be a parameter, or the nest one segment of a longer one.
// The analysis reads the draft's test like any other branch, so no result rests on this file.
#include "schedule/nests/nest.h"

#include "opt/evaluate.h"

// Splits an element's number into a multiple of the row length and a column, and leaves out the
// slice. Fails unless there is one row length, which is that given if that is not zero.
static bool find_column(const NestDraft *draft, const Touch *touch, Polynomial *length,
                        Polynomial *column) {
    Polynomial size = polynomial_constant(touch->bytes.unit), rest;
    Polynomial offset =
        polynomial_subtract(address_of(touch->pointer).offset, slice_offset(touch, draft->loop));
    if (!op_is_scalar_access(touch->op) || !is_of_counters(offset, draft->loop))
        return false;
    *column = polynomial_divide(offset, size, &rest);
    for (const Op *loop = touch->op; loop != draft->version; loop = op_enclosing(loop)) {
        Polynomial stride = polynomial_magnitude(stride_in(*column, loop));
        if (polynomial_is_natural(stride))
            continue;
        if (polynomial_is_zero(*length) && is_known_before(stride, draft->loop))
            *length = stride;
        if (!polynomial_equal(stride, *length))
            return false;
        *column = polynomial_substitute(*column, loop_counter(loop), (Polynomial){0});
    }
    return !polynomial_is_zero(*length);
}

static void require_rows_of(NestDraft *draft, const Area *area) {
    Polynomial length = {0}, column;
    PolynomialList ends[2] = {{0}, {0}}, gaps = {0};
    FOR_EACH (const Touch, touch, area->touches) {
        bool has_column = find_column(draft, touch, &length, &column);
        for (int is_last = 0; has_column && is_last < 2; is_last++) {
            Polynomial end = extreme_within(column, touch->op, draft->loop, is_last);
            if (!end.is_unknown)
                add_extreme(draft->context, &ends[is_last], end, is_last);
        }
    }
    FOR_EACH (const Polynomial, first, ends[0])
        FOR_EACH (const Polynomial, last, ends[1])
            add_extreme(draft->context, &gaps,
                        polynomial_subtract(polynomial_add(*first, 1, length), *last), false);
    Builder b = builder_before(draft->module, draft->version);
    FOR_EACH (const Polynomial, gap, gaps)
        if (polynomial_is_modest(*gap) &&
            !is_at_most_in(draft->context, draft->loop, polynomial_constant(1), *gap))
            require_for_draft(draft, test_natural(&b, polynomial_offset(*gap, -1)));
}

void require_own_rows(NestDraft *draft) {
    AreaList areas = areas_of(draft->context, touches_within(draft->context, draft->loop));
    FOR_EACH (const Area, area, areas) {
        const Place *place = &area->touches.items->place;
        if (area->kinds != TOUCH_READS && area->kinds != TOUCH_SUMS && !holds_kept_values(place) &&
            !ir_is_defined_within(area->base, draft->loop))
            require_rows_of(draft, area);
    }
}
