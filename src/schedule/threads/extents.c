// extents.c: finds which bytes each iteration of a loop may touch.
#include "schedule/threads/division.h"

#include "opt/evaluate.h"
#include "opt/fold.h"
#include "schedule/private_scratch.h"

#include <assert.h>

static Polynomial negated(Polynomial polynomial) {
    return polynomial_add((Polynomial){0}, -1, polynomial);
}

static bool is_zero(Polynomial polynomial) { return polynomial_equal(polynomial, (Polynomial){0}); }

static bool seems_to_rise(Polynomial stride) { return stride.terms[0].coefficient > 0; }

static void assume_sign(Division *division, Polynomial stride) {
    stride = seems_to_rise(stride) ? stride : negated(stride);
    bool is_known = polynomial_is_natural(stride);
    FOR_EACH (const Polynomial, assumption, division->assumptions)
        is_known |= polynomial_equal(*assumption, stride);
    if (!is_known)
        PUSH(division->module->context, division->assumptions, stride);
}

static Polynomial stride_in(Polynomial offset, const Op *loop) {
    return polynomial_split(offset, loop_counter(loop), &(Polynomial){0});
}

// The offset when the loop's counter is at the end that makes it greatest, or else least.
static Polynomial at_extreme(Polynomial offset, const Op *loop, bool is_greatest) {
    Polynomial rest, stride = polynomial_split(offset, loop_counter(loop), &rest);
    if (is_zero(stride))
        return offset;
    bool is_last = seems_to_rise(stride) == is_greatest;
    Polynomial counter =
        polynomial_add(polynomial_of(op_operand(loop, is_last)), -is_last, polynomial_constant(1));
    return polynomial_add(rest, 1, polynomial_multiply(stride, counter));
}

// Takes the counters of the inner loops out of a bound. Fails unless it is then linear in the rest.
static bool settle_bound(Division *division, const Op *access, Polynomial *bound,
                         bool is_greatest) {
    for (const Op *loop = op_enclosing(access);; loop = op_enclosing(loop)) {
        if (loop->code != OP_FOR)
            continue;
        Polynomial stride = stride_in(*bound, loop),
                   extreme = at_extreme(*bound, loop, is_greatest);
        if (!is_known_before(stride, division->loop))
            return false;
        if (!is_zero(stride))
            assume_sign(division, stride);
        if (loop == division->loop)
            return is_known_before(extreme, loop);
        *bound = extreme;
    }
}

// ---- Gathering ----

bool is_own_memory(const Place *place, const Op *owner) {
    bool is_own = place->origin_count <= MOST_ORIGINS;
    for (int i = 0; is_own && i < place->origin_count; i++) {
        const Value *origin = place->origins[i];
        is_own = origin->kind == VALUE_RESULT && op_is_allocation(origin->op) &&
                 (!owner || ir_is_defined_within(origin, owner));
    }
    return is_own;
}

static bool is_own_again(const Division *division, const Place *place) {
    const Value *origin = place->origin_count == 1 ? place->origins[0] : NULL;
    return division->is_vouched_for && origin && origin->kind == VALUE_RESULT &&
           origin->op->provenance == PROVENANCE_ITERATION &&
           shared_iteration_of(origin->op) == division->loop->regions[0];
}

static Polynomial size_of_access(const Op *op) {
    if (op->code == OP_COPY || op->code == OP_FILL)
        return polynomial_of(op_operand(op, 2));
    if (op_is_scalar_access(op) || op->code == OP_LOAD_BITS || op->code == OP_STORE_BITS)
        return polynomial_constant(type_size(op_operand(op, 0)->type->element));
    return (Polynomial){.is_unknown = true};
}

static AreaUse use_of(const Op *op, int position) {
    if (op->code == OP_ACCUMULATE)
        return USE_SUMS;
    return op->code == OP_LOAD || op->code == OP_LOAD_BITS || position ? USE_READS : USE_WRITES;
}

static Area *area_at(Division *division, const Value *base) {
    FOR_EACH (Area, area, division->areas)
        if (area->base == base)
            return area;
    Area area = {.base = (Value *)base, .is_bounded = !ir_is_defined_within(base, division->loop)};
    PUSH(division->module->context, division->areas, area);
    return &LAST(division->areas);
}

// An access to a small variable is at worst to all of it.
static bool span_object(AreaAccess *access, const Value *base) {
    enum { LARGEST = 1 << 16 };
    int64_t size = type_size(base->type->element);
    access->start = (Polynomial){0};
    access->end = polynomial_constant(size);
    return (base->kind == VALUE_GLOBAL || ir_defined_by(base, OP_VARIABLE)) && size > 0 &&
           size <= LARGEST;
}

static void add_access(Division *division, Op *op, int position) {
    Value *pointer = op_operand(op, position);
    AreaAccess access = {op, op->code == OP_TAPE_FREE ? USE_WRITES : use_of(op, position),
                         .place = place_at(pointer)};
    ScratchSite site = {division->module, division->loop, .whole = division->loop};
    if (is_own_memory(&access.place, division->loop) || is_own_again(division, &access.place) ||
        is_copyable_scratch(&site, pointer))
        return;
    access.place.size = 0;
    if (!op_is_scalar_access(op)) {
        access.place.type = NULL;
        access.place.field = NULL;
    }
    Address address = address_of(pointer);
    access.start = address.offset;
    access.end = polynomial_add(address.offset, 1, size_of_access(op));
    Area *area = area_at(division, address.base);
    area->is_bounded = area->is_bounded && ((settle_bound(division, op, &access.start, false) &&
                                             settle_bound(division, op, &access.end, true)) ||
                                            span_object(&access, area->base));
    area->uses |= access.use;
    PUSH(division->module->context, area->accesses, access);
}

void find_areas(Division *division) {
    FOR_EACH_NESTED_OP (op, division->loop->regions[0]) {
        if (op_class(op) != CLASS_MEMORY && op->code != OP_TAPE_FREE)
            continue;
        for (int i = 0; i < op->operands.count; i++)
            if (is_pointer(op_operand(op, i)->type) && !(op->code == OP_STORE && i == 1))
                add_access(division, op, i);
    }
}

// ---- Questions ----

bool find_stride(const Division *division, const Area *area, unsigned uses, Polynomial *stride) {
    *stride = (Polynomial){0};
    FOR_EACH (const AreaAccess, access, area->accesses) {
        if (!(access->use & uses))
            continue;
        Polynomial own = stride_in(access->start, division->loop);
        if (!area->is_bounded || is_zero(own) ||
            !polynomial_equal(own, stride_in(access->end, division->loop)) ||
            (!is_zero(*stride) && !polynomial_equal(own, *stride)))
            return false;
        *stride = own;
    }
    return true;
}

static Polynomial stride_length(const Division *division, const Area *area, unsigned uses) {
    Polynomial stride;
    find_stride(division, area, uses, &stride);
    return seems_to_rise(stride) ? stride : negated(stride);
}

// It is negative if `first` runs into what `second` touches in the next iteration.
static Polynomial slack_between(const AreaAccess *first, const AreaAccess *second,
                                Polynomial stride) {
    return polynomial_add(polynomial_add(second->start, 1, stride), -1, first->end);
}

bool stays_in_stride(const Division *division, const Area *area, unsigned uses) {
    Polynomial stride = stride_length(division, area, uses);
    FOR_EACH (const AreaAccess, first, area->accesses)
        FOR_EACH (const AreaAccess, second, area->accesses)
            if ((first->use & uses) && (second->use & uses) &&
                !polynomial_is_natural(slack_between(first, second, stride)))
                return false;
    return true;
}

bool leaves_stride(const Division *division, const Area *area) {
    Polynomial stride = stride_length(division, area, area->uses);
    FOR_EACH (const AreaAccess, first, area->accesses) {
        FOR_EACH (const AreaAccess, second, area->accesses) {
            Polynomial slack = slack_between(first, second, stride);
            Polynomial lead = polynomial_add(first->start, -1, second->start);
            if ((!is_zero(slack) && polynomial_is_natural(negated(slack))) ||
                polynomial_equal(lead, stride))
                return true;
        }
    }
    return false;
}

bool has_fixed_access(const Division *division, const Area *area) {
    FOR_EACH (const AreaAccess, access, area->accesses)
        if (is_zero(stride_in(access->start, division->loop)) ||
            is_zero(stride_in(access->end, division->loop)))
            return true;
    return false;
}

// ---- Measuring ----

static Value *signed_value(Builder *b, Polynomial polynomial) {
    return folded_convert(b, evaluate_polynomial(b, polynomial), ir_type(b, TYPE_OFFSET));
}

// Keeps only those that may be the greatest, or else the least.
static void add_candidate(Context *context, PolynomialList *bounds, Polynomial bound,
                          bool is_greatest) {
    FOR_EACH (Polynomial, other, *bounds) {
        Polynomial lead = polynomial_add(bound, -1, *other);
        lead = is_greatest ? lead : negated(lead);
        if (polynomial_is_natural(lead))
            *other = bound;
        if (polynomial_is_natural(lead) || polynomial_is_natural(negated(lead)))
            return;
    }
    PUSH(context, *bounds, bound);
}

// Of the accesses with those uses: over the whole loop, or else with its counter at zero.
static Value *outer_bound(const Division *division, Builder *b, const Area *area, unsigned uses,
                          bool is_greatest, bool is_whole) {
    PolynomialList bounds = {0};
    FOR_EACH (const AreaAccess, access, area->accesses) {
        Polynomial bound = is_greatest ? access->end : access->start;
        if (is_whole)
            bound = at_extreme(bound, division->loop, is_greatest);
        else
            polynomial_split(bound, loop_counter(division->loop), &bound);
        if (access->use & uses)
            add_candidate(b->module->context, &bounds, bound, is_greatest);
    }
    assert(bounds.items);
    Value *best = signed_value(b, POP(bounds));
    FOR_EACH (const Polynomial, bound, bounds) {
        Value *other = signed_value(b, *bound);
        best = folded_select(b, folded_binary(b, is_greatest ? OP_GT : OP_LT, other, best), other,
                             best);
    }
    return best;
}

void measure_area(const Division *division, Builder *b, Area *area) {
    if (area->start)
        return;
    area->start = outer_bound(division, b, area, area->uses, false, true);
    area->end = outer_bound(division, b, area, area->uses, true, true);
}

Value *measure_reach(const Division *division, Builder *b, const Area *area, unsigned uses) {
    Value *start = outer_bound(division, b, area, uses, false, false);
    Value *end = outer_bound(division, b, area, uses, true, false);
    Value *one = ir_constant(b, start, 1);
    Value *stride = folded_maximum(b, signed_value(b, stride_length(division, area, uses)), one);
    Value *width = folded_maximum(b, folded_binary(b, OP_SUB, end, start), one);
    return folded_offset(b, folded_binary(b, OP_DIV, folded_offset(b, width, -1), stride), 1);
}

Value *test_assumptions(const Division *division, Builder *b) {
    Value *hold = ir_bool(b->module, true);
    FOR_EACH (const Polynomial, assumption, division->assumptions) {
        Value *stride = signed_value(b, *assumption);
        hold = folded_binary(b, OP_AND, hold,
                             folded_binary(b, OP_GT, stride, ir_constant(b, stride, 0)));
    }
    return hold;
}
