// independence.c: checks that no lane touches what another writes, except to add derivatives.
#include "schedule/lanes/draft.h"

#include "analysis/loops/polynomial.h"

// One op's use of memory that the lanes share.
typedef struct {
    const Op *op;
    Value *pointer;
    Place place; // Anywhere in the objects that the pointer may lead to.
    bool writes;
} Access;

typedef ARRAY(Access) AccessList;

// ---- Objects ----

static Access access_through(const Op *op, int position, bool writes) {
    Access access = {op, op_operand(op, position), .writes = writes};
    access.place = place_at(access.pointer);
    access.place.size = 0;
    if (op->code != OP_LOAD && op->code != OP_STORE && op->code != OP_ACCUMULATE) {
        access.place.type = NULL;
        access.place.field = NULL;
    }
    return access;
}

static bool is_lanes_own(const LoopDraft *draft, const Place *place) {
    if (place->origin_count > MOST_ORIGINS)
        return false;
    for (int i = 0; i < place->origin_count; i++) {
        const Value *origin = place->origins[i];
        if (origin->kind != VALUE_RESULT || !op_is_allocation(origin->op) ||
            !ir_is_defined_within(origin, draft->spread.lanes))
            return false;
    }
    return true;
}

static AccessList shared_accesses(const LoopDraft *draft, const Shape *shape) {
    AccessList accesses = {0};
    FOR_EACH_NESTED_OP (op, draft->spread.groups->regions[0]) {
        if (op_class(op) != CLASS_MEMORY && op->code != OP_TAPE_FREE)
            continue;
        for (int i = 0; i < op->operands.count; i++) {
            const Value *pointer = op_operand(op, i);
            if (!is_pointer(pointer->type) || (op->code == OP_STORE && i == 1) ||
                is_interleaved(shape, pointer))
                continue;
            bool reads =
                op->code == OP_LOAD || op->code == OP_LOAD_BITS || (op->code == OP_COPY && i);
            Access access = access_through(op, i, !reads);
            if (!is_lanes_own(draft, &access.place))
                PUSH(draft->module->context, accesses, access);
        }
    }
    return accesses;
}

static bool may_be_same_memory(Aliases *aliases, const Access *write, const Access *other) {
    if (other->writes)
        return may_alias(aliases, &write->place, &other->place);
    MemoryEffect effect = {.op = write->op, .written = write->place, .writes = true};
    return effect_may_write(aliases, &effect, &other->place);
}

static bool are_tested(const LoopDraft *draft, const Access *first, const Access *second) {
    const Value *one = address_of(first->pointer).base, *other = address_of(second->pointer).base;
    int tested = 0;
    FOR_EACH (Value *const, base, draft->overlap.bases)
        tested += *base == one || *base == other;
    return tested == 2;
}

static bool may_overlap(LoopDraft *draft, const Access *write, const Access *other) {
    return may_be_same_memory(&draft->aliases, write, other) && !are_tested(draft, write, other);
}

static bool commute(const Access *first, const Access *second) {
    return first->op->code == OP_ACCUMULATE && second->op->code == OP_ACCUMULATE &&
           first->place.type == second->place.type;
}

bool accesses_may_conflict(Aliases *aliases, const Op *first, const Op *second) {
    Access x = access_through(first, 0, first->code != OP_LOAD);
    Access y = access_through(second, 0, second->code != OP_LOAD);
    return !commute(&x, &y) && ((x.writes && may_be_same_memory(aliases, &x, &y)) ||
                                (y.writes && may_be_same_memory(aliases, &y, &x)));
}

// ---- Rows ----

// The bytes [start, end) past `base` that an access may touch in one iteration.
typedef struct {
    const Value *base;
    Polynomial start, end;
} Extent;

static Polynomial extreme(const LoopDraft *draft, Polynomial offset, const Op *op,
                          bool is_greatest) {
    for (const Op *loop = op_enclosing(op); loop != draft->spread.groups;
         loop = op_enclosing(loop)) {
        if (loop->code != OP_FOR)
            continue;
        Polynomial rest, stride = polynomial_split(offset, loop_counter(loop), &rest);
        bool rises = polynomial_is_natural(stride);
        if (!rises && !polynomial_is_natural(polynomial_add((Polynomial){0}, -1, stride)))
            return (Polynomial){.is_unknown = true};
        Polynomial counter = polynomial_of(op_operand(loop, rises == is_greatest));
        counter = polynomial_add(counter, -(rises == is_greatest), polynomial_constant(1));
        offset = polynomial_add(rest, 1, polynomial_multiply(stride, counter));
    }
    return offset;
}

static Extent extent_of(const LoopDraft *draft, const Access *access) {
    Address address = address_of(access->pointer);
    if (!access->place.type || ir_is_defined_within(address.base, draft->spread.lanes))
        return (Extent){0};
    Polynomial size = polynomial_constant(type_size(access->place.type));
    return (Extent){address.base, extreme(draft, address.offset, access->op, false),
                    polynomial_add(extreme(draft, address.offset, access->op, true), 1, size)};
}

// How far the offset moves from one lane to the next, if that is all that differs between lanes.
static Polynomial lane_stride(const LoopDraft *draft, Polynomial offset) {
    const Spread *spread = &draft->spread;
    Polynomial rest, fixed, stride = polynomial_split(offset, loop_counter(spread->lanes), &rest);
    Polynomial per_group = polynomial_split(rest, loop_counter(spread->groups), &fixed);
    stride.is_unknown |= !polynomial_is_invariant(stride, spread->lanes) ||
                         !polynomial_is_invariant(per_group, spread->lanes) ||
                         !polynomial_is_invariant(fixed, spread->lanes);
    return stride;
}

static bool ends_before_next(Extent first, Extent second, int64_t sign, Polynomial stride) {
    Polynomial next = polynomial_add(second.start, sign, stride);
    return polynomial_is_natural(polynomial_add(next, -1, first.end));
}

static bool share_rows(const LoopDraft *draft, const Access *first, const Access *second) {
    Extent x = extent_of(draft, first), y = extent_of(draft, second);
    if (!x.base || x.base != y.base)
        return false;
    Polynomial stride = lane_stride(draft, x.start);
    if (!polynomial_equal(stride, lane_stride(draft, x.end)) ||
        !polynomial_equal(stride, lane_stride(draft, y.start)) ||
        !polynomial_equal(stride, lane_stride(draft, y.end)))
        return false;
    for (int64_t sign = -1; sign <= 1; sign += 2)
        if (ends_before_next(x, y, sign, stride) && ends_before_next(y, x, sign, stride))
            return true;
    return false;
}

// ---- Questions ----

static bool conflict(LoopDraft *draft, const Access *write, const Access *other) {
    return !commute(write, other) && may_overlap(draft, write, other) &&
           !share_rows(draft, write, other);
}

static const char *describe_memory(Context *context, const Value *pointer) {
    const char *name = NULL;
    for (; is_pointer(pointer->type); pointer = op_operand(pointer->op, 0)) {
        if (pointer->kind == VALUE_GLOBAL)
            name = pointer->global->name;
        else if (pointer->name)
            name = pointer->name;
        if (pointer->kind != VALUE_RESULT || !op_is_pure(pointer->op))
            break;
    }
    return name ? format(context, "'%s'", name) : "memory";
}

const char *memory_obstacle(LoopDraft *draft, const Shape *shape) {
    enum { MOST_ACCESSES = 2000 };
    Context *context = draft->module->context;
    AccessList accesses = shared_accesses(draft, shape);
    if (accesses.count > MOST_ACCESSES)
        return "it is too large";
    FOR_EACH (const Access, write, accesses)
        for (int i = 0; write->writes && i < accesses.count; i++)
            if (conflict(draft, write, &accesses.items[i]))
                return format(context, "%s may pass values between iterations",
                              describe_memory(context, write->pointer));
    return NULL;
}

static bool may_write(LoopDraft *draft, const Op *op, const Access *read) {
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_OP (inner, op->regions[i])
            if (may_write(draft, inner, read))
                return true;
    if (op_class(op) != CLASS_MEMORY || !memory_effect(op).writes)
        return op->code == OP_CALL;
    Access write = access_through(op, 0, true);
    return may_overlap(draft, &write, read);
}

bool is_unwritten_since(LoopDraft *draft, const Op *first, const Op *load) {
    Access read = access_through(load, 0, false);
    const Op *end = op_ancestor_in(load, first->parent)->next;
    for (const Op *op = first; op != end; op = op->next)
        if (!op || may_write(draft, op, &read))
            return false;
    return !(load->flags & OP_VOLATILE);
}
