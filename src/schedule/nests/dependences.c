// dependences.c: says whether touches may change places, and what must be tested for that.
//
// Two touches are told apart by their objects, or by their subscripts if they have one base, or
// else by a test at run time on all that the original loop touches of their slices.
#include "schedule/nests/nest.h"

#include "opt/evaluate.h"

// ---- Objects ----

// Whether a pointer that has that origin surely leads to no kept values. The mark may be lost on
// the way to a load of them, but not on the way to their store.
static bool is_not_kept(const Value *origin, const Touch *touch) {
    if (origin->kind == VALUE_RESULT)
        return origin->op->provenance != PROVENANCE_KEPT_VALUES &&
               (op_is_allocation(origin->op) || touch->kind != TOUCH_READS);
    return origin->kind == VALUE_GLOBAL ||
           (origin->kind == VALUE_ARGUMENT && !origin->region->owner);
}

// Pointers into a tape are often loaded from it, so only their marks tell them from the program's
// arrays and their shadows.
static bool is_kept_apart(const Touch *kept, const Touch *other) {
    const Place *place = &other->place;
    if (!holds_kept_values(&kept->place) || holds_kept_values(place))
        return false;
    const Value *record = kept->place.origins[0];
    bool is_apart = kept->place.origin_count == 1 && record->kind == VALUE_RESULT && place->type &&
                    is_float(place->type) && place->origin_count <= MOST_ORIGINS;
    for (int i = 0; is_apart && i < place->origin_count; i++)
        is_apart = place->origins[i] != record && is_not_kept(place->origins[i], other);
    return is_apart || other->kind == TOUCH_SUMS;
}

static bool are_other_objects(const NestDraft *draft, const Touch *x, const Touch *y) {
    return is_kept_apart(x, y) ||
           (is_allocated_within(&x->place, draft->loop) &&
            !ir_is_defined_within(address_of(y->pointer).base, draft->version));
}

static bool may_depend(NestDraft *draft, const Touch *x, const Touch *y) {
    return (may_conflict(&draft->aliases, x, y) || may_conflict(&draft->aliases, y, x)) &&
           !are_other_objects(draft, x, y) && !are_other_objects(draft, y, x);
}

// ---- Tests at run time ----

// The area of all slices has an unknown one.
static bool is_same_slice(Polynomial x, Polynomial y) {
    return x.is_unknown ? y.is_unknown : polynomial_equal(x, y);
}

static NestArea *area_of(NestDraft *draft, const Value *base, Polynomial slice) {
    FOR_EACH (NestArea *, known, draft->areas)
        if ((*known)->area.base == base && is_same_slice((*known)->slice, slice))
            return *known;
    TouchList all = touches_within(draft->context, draft->original), own = {0};
    FOR_EACH (const Touch, other, all)
        if (address_of(other->pointer).base == base &&
            (slice.is_unknown || polynomial_equal(slice_offset(other, draft->original), slice)))
            PUSH(draft->context, own, *other);
    NestArea *area = NEW(draft->context, NestArea);
    area->slice = slice;
    area->area = own.count ? footprint_of(draft->context, draft->original, own).areas.items[0]
                           : (Area){.base = (Value *)base};
    PUSH(draft->context, draft->areas, area);
    return area;
}

static bool has_pair(OverlapTests pairs, NestAreaPair pair) {
    FOR_EACH (const NestAreaPair, known, pairs)
        if ((known->first == pair.first && known->second == pair.second) ||
            (known->first == pair.second && known->second == pair.first))
            return true;
    return false;
}

// Whether a slice that far from the touch's own is only a few of its rows away. Their hulls would
// then always overlap.
static bool is_few_rows(const NestDraft *draft, const Touch *touch, Polynomial gap) {
    for (const Op *loop = touch->op; gap.term_count == 1 && loop != draft->version;
         loop = op_enclosing(loop)) {
        Polynomial stride = stride_in(address_of(touch->pointer).offset, loop);
        if (stride.term_count == 1 && terms_are_alike(stride.terms, gap.terms))
            return true;
    }
    return gap.term_count == 0;
}

static bool can_test(NestDraft *draft, const Touch *x, const Touch *y, OverlapTests *tests) {
    const Value *bases[] = {address_of(x->pointer).base, address_of(y->pointer).base};
    Polynomial slices[] = {{.is_unknown = true}, {.is_unknown = true}};
    if (bases[0] == bases[1]) {
        slices[0] = slice_offset(x, draft->version);
        slices[1] = slice_offset(y, draft->version);
        if (is_few_rows(draft, x, polynomial_subtract(slices[0], slices[1])))
            return false;
    }
    NestAreaPair pair = {area_of(draft, bases[0], slices[0]), NULL};
    pair.second = area_of(draft, bases[1], slices[1]);
    if (!pair.first->area.is_bounded || !pair.second->area.is_bounded)
        return false;
    PUSH(draft->context, *tests, pair);
    return true;
}

void require_apart(NestDraft *draft, OverlapTests tests) {
    Builder b = builder_before(draft->module, draft->version);
    Footprint footprint = {.context = draft->context, .loop = draft->original};
    FOR_EACH (const NestAreaPair, pair, tests) {
        if (has_pair(draft->tested, *pair))
            continue;
        PUSH(draft->context, draft->tested, *pair);
        require_for_draft(draft,
                          test_apart(&b, &footprint, &pair->first->area, &pair->second->area));
    }
    require_for_draft(draft, test_strides(&b, &footprint));
}

// ---- Orders ----

bool can_leave(NestDraft *draft, const Touch *touch, const Op *loop, Timing timing,
               const NestProduct *exempt, OverlapTests *tests) {
    TouchList others = touches_within(draft->context, loop);
    FOR_EACH (const Touch, other, others) {
        if ((exempt && (other->op == exempt->read || other->op == exempt->write)) ||
            !may_depend(draft, touch, other))
            continue;
        const Touch *first = timing == AHEAD_OF_LOOP ? other : touch;
        if (may_meet_later(draft->context, loop->parent, first, first == touch ? other : touch) &&
            !can_test(draft, touch, other, tests))
            return false;
    }
    return true;
}

bool can_interchange(NestDraft *draft, const Op *middle, OverlapTests *tests) {
    TouchList touches = touches_within(draft->context, draft->loop);
    FOR_EACH (const Touch, first, touches) {
        FOR_EACH (const Touch, second, touches) {
            if (!op_contains(middle, first->op) || !may_depend(draft, first, second) ||
                (is_allocated_within(&first->place, draft->loop) &&
                 is_allocated_within(&second->place, draft->loop)))
                continue;
            bool is_overtaken =
                op_contains(middle, second->op)
                    ? may_meet_across(draft->context, draft->loop, middle, first, second)
                    : may_meet_later(draft->context, draft->loop->parent, first, second);
            if (is_overtaken && !can_test(draft, first, second, tests))
                return false;
        }
    }
    return true;
}
