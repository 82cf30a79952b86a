// overlap.c: tests at run time that the memory behind different pointers is apart, where that is
// not known. If it is not apart, the loop runs one iteration at a time.
#include "schedule/lanes/draft.h"

#include "opt/evaluate.h"
#include "opt/fold.h"

#include <assert.h>

enum { MOST_RANGES = 16 };

// All of the loop's accesses through one base pointer.
typedef struct {
    Value *base;
    OpList accesses;
    bool is_unknown;
    Value *start, *end; // In bytes from the base; made when first needed.
} Range;

typedef ARRAY(Range) RangeList;

// Whether the address is linear in the counters of a rectangular nest within `loop`.
static bool has_known_range(const Op *access, const Op *loop) {
    Address address = address_of(op_operand(access, 0));
    if (ir_is_defined_within(address.base, loop))
        return false;
    for (const Op *outer = op_enclosing(access); outer != op_enclosing(loop);
         outer = op_enclosing(outer)) {
        if (outer->code != OP_FOR)
            continue;
        Polynomial stride = polynomial_split(address.offset, loop_counter(outer), &address.offset);
        if (stride.term_count == 0 && !stride.is_unknown)
            continue;
        if (!is_known_before(stride, loop) ||
            !is_known_before(polynomial_of(op_operand(outer, 0)), loop) ||
            !is_known_before(polynomial_of(op_operand(outer, 1)), loop))
            return false;
    }
    return is_known_before(address.offset, loop);
}

static void add_access(Context *context, RangeList *ranges, Op *op, const Value *pointer,
                       const Op *loop) {
    Value *base = (Value *)address_of(pointer).base;
    int i = 0;
    while (i < ranges->count && ranges->items[i].base != base)
        i++;
    if (i == ranges->count)
        PUSH(context, *ranges, ((Range){.base = base}));
    PUSH(context, ranges->items[i].accesses, op);
    ranges->items[i].is_unknown |= !op_is_scalar_access(op) || !has_known_range(op, loop);
}

static RangeList find_ranges(Context *context, const Op *loop) {
    RangeList ranges = {0}, known = {0};
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        for (int i = 0;
             op_class(op) == CLASS_MEMORY && i < (op_is_scalar_access(op) ? 1 : op->operands.count);
             i++)
            if (is_pointer(op_operand(op, i)->type) && ranges.count <= MOST_RANGES)
                add_access(context, &ranges, op, op_operand(op, i), loop);
    FOR_EACH (const Range, range, ranges)
        if (!range->is_unknown && ranges.count <= MOST_RANGES)
            PUSH(context, known, *range);
    return known;
}

// ---- Bounds ----

static Value *extreme(Builder *b, Opcode comparison, Value *x, Value *y) {
    return !x || x == y ? y : folded_select(b, folded_binary(b, comparison, x, y), x, y);
}

// The offset of an access when each counter is at the end that makes it least, or else greatest.
static Value *bound(Builder *b, const Op *access, const Op *loop, bool is_greatest) {
    Address address = address_of(op_operand(access, 0));
    Polynomial fixed =
        polynomial_constant(is_greatest * type_size(op_operand(access, 0)->type->element));
    Value *total = ir_size(b->module, 0);
    for (const Op *outer = op_enclosing(access); outer != op_enclosing(loop);
         outer = op_enclosing(outer)) {
        if (outer->code != OP_FOR)
            continue;
        Polynomial stride = polynomial_split(address.offset, loop_counter(outer), &address.offset);
        if (stride.term_count == 0)
            continue;
        Polynomial last =
            polynomial_add(polynomial_of(op_operand(outer, 1)), -1, polynomial_constant(1));
        Value *step = evaluate_polynomial(b, stride);
        Value *ends[] = {evaluate_polynomial(b, polynomial_of(op_operand(outer, 0))),
                         evaluate_polynomial(b, last)};
        Value *signed_step = folded_convert(b, step, ir_type(b, TYPE_OFFSET));
        Value *rises = folded_binary(b, OP_GT, signed_step, ir_zero(b->module, signed_step->type));
        Value *counter = folded_select(b, rises, ends[is_greatest], ends[!is_greatest]);
        total = folded_binary(b, OP_ADD, total, folded_binary(b, OP_MUL, counter, step));
    }
    total = folded_binary(b, OP_ADD, total,
                          evaluate_polynomial(b, polynomial_add(address.offset, 1, fixed)));
    return folded_convert(b, total, ir_type(b, TYPE_OFFSET));
}

// Whether another access of the range is always further out, by a constant.
static bool is_outdone(const Range *range, Op *const *access, int sign) {
    FOR_EACH (Op *const, other, range->accesses) {
        Polynomial lead = polynomial_add(address_of(op_operand(*other, 0)).offset, -1,
                                         address_of(op_operand(*access, 0)).offset);
        lead = polynomial_add((Polynomial){0}, sign, lead);
        if (op_operand(*other, 0)->type == op_operand(*access, 0)->type &&
            polynomial_is_natural(lead) && (lead.term_count > 0 || other < access))
            return true;
    }
    return false;
}

static void measure(Builder *b, Range *range, const Op *loop) {
    if (range->start)
        return;
    FOR_EACH (Op *const, access, range->accesses) {
        if (!is_outdone(range, access, -1))
            range->start = extreme(b, OP_LT, range->start, bound(b, *access, loop, false));
        if (!is_outdone(range, access, 1))
            range->end = extreme(b, OP_GT, range->end, bound(b, *access, loop, true));
    }
    assert(range->start && range->end);
    if (!ir_is_constant(range->start) && !range->start->name)
        range->start->name = "start";
    if (!ir_is_constant(range->end) && !range->end->name)
        range->end->name = "end";
}

// ---- The test ----

static bool need_test(Aliases *aliases, const Range *first, const Range *second) {
    FOR_EACH (Op *const, x, first->accesses)
        FOR_EACH (Op *const, y, second->accesses)
            if (accesses_may_conflict(aliases, *x, *y))
                return true;
    return false;
}

// The outermost loop, from this one out, for all of which one test will do.
static Op *widest_nest(const RangeList *ranges, Op *loop) {
    Op *outer = op_enclosing(loop);
    if (!outer || outer->code != OP_FOR)
        return loop;
    FOR_EACH (const Range, range, *ranges)
        FOR_EACH (Op *const, access, range->accesses)
            if (!has_known_range(*access, outer))
                return loop;
    return widest_nest(ranges, outer);
}

OverlapTest test_overlap(Module *module, Op *loop) {
    OverlapTest test = {0};
    RangeList ranges = find_ranges(module->context, loop);
    Aliases aliases = {.context = module->context};
    loop = widest_nest(&ranges, loop);
    Builder b = builder_before(module, loop);
    FOR_EACH (Range, range, ranges) {
        for (Range *other = ranges.items; other < range; other++) {
            if (!need_test(&aliases, range, other))
                continue;
            measure(&b, range, loop);
            measure(&b, other, loop);
            Value *operands[] = {range->base, range->start, range->end,
                                 other->base, other->start, other->end};
            Value *is_apart = op_result(ir_op(&b, OP_APART, COUNT_OF(operands), operands));
            test.condition =
                test.condition ? ir_binary(&b, OP_AND, test.condition, is_apart) : is_apart;
        }
        PUSH(module->context, test.bases, range->base);
    }
    if (test.condition)
        test.condition->name = "are_apart";
    return test;
}
