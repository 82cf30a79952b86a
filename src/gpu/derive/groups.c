// groups.c: finds the stores that all threads of a group repeat, as in `sums[threadIdx.x / 32] =
// s`.
#include "gpu/derive/kernel.h"

#include "analysis/loops/facts.h"
#include "analysis/loops/polynomial.h"

enum { MOST_STEPS = 200 };

typedef struct {
    const Variation *variation;
    Grouping found;
    int steps;
} GroupSearch;

// Whether it goes up by one from each thread to the next along x, from 0 or more.
static bool numbers_threads(const Variation *variation, Polynomial sum) {
    int varying = 0;
    for (int i = 0; i < sum.term_count; i++) {
        const Term *term = &sum.terms[i];
        for (int k = 0; k < term->degree; k++)
            if (value_variation(variation, term->factors[k]) & AXES_OF_ROW)
                varying += term->degree == 1 && term->coefficient == 1 && axis_of(term->factors[k])
                               ? 1
                               : 2;
    }
    return varying == 1 && !sum.is_unknown && is_never_negative(sum);
}

static Grouping grouping_by(const Variation *variation, const Op *op) {
    enum { LONGEST_SHIFT = 10 };
    if ((op->code != OP_DIV && op->code != OP_SHR) || op_operand(op, 1)->kind != VALUE_INTEGER ||
        !numbers_threads(variation, polynomial_of(op_operand(op, 0))))
        return (Grouping){0};
    int64_t size = op_operand(op, 1)->integer;
    if (op->code == OP_SHR)
        size = size > 0 && size <= LONGEST_SHIFT ? 1 << size : 0;
    return size > 1 ? (Grouping){op_operand(op, 0), size} : (Grouping){0};
}

static bool have_one_group(GroupSearch *search, const Op *op, int operand_count);

// Whether the value differs along x only by the group, which the first quotient settles.
static bool is_of_group(GroupSearch *search, const Value *value) {
    if (!(value_variation(search->variation, value) & AXES_OF_ROW))
        return true;
    if (loop_of_counter(value))
        return have_one_group(search, loop_of_counter(value), 2);
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || !op_is_pure(op) || axis_of(value) || ++search->steps > MOST_STEPS)
        return false;
    Grouping own = grouping_by(search->variation, op);
    if (!own.number)
        return have_one_group(search, op, op->operands.count);
    if (!search->found.number)
        search->found = own;
    return own.size == search->found.size &&
           polynomial_equal(polynomial_of(own.number), polynomial_of(search->found.number));
}

static bool have_one_group(GroupSearch *search, const Op *op, int operand_count) {
    for (int i = 0; i < operand_count; i++)
        if (!is_of_group(search, op_operand(op, i)))
            return false;
    return true;
}

// Under a bound such as `i < n`, the first thread of a group passes if any does.
static bool is_upper_bound(const Variation *variation, Fact guard) {
    Polynomial lesser, greater;
    if (!read_inequality(guard, &lesser, &greater) || !numbers_threads(variation, lesser) ||
        greater.is_unknown || polynomial_equal(greater, polynomial_constant(1)))
        return false;
    FOR_EACH_FACTOR (factor, greater)
        if (value_variation(variation, *factor) & AXES_OF_ROW)
            return false;
    return true;
}

// Whether the first thread of a group runs the region as often as any other does.
static bool admits_first(Context *context, GroupSearch *search, const Region *region) {
    const Op *owner = region->owner;
    if (owner->code != OP_IF)
        return owner->code == OP_LOOP ? is_of_group(search, loop_condition(owner))
                                      : have_one_group(search, owner, 2);
    if (have_one_group(search, owner, 1))
        return true;
    FactList guards = {0};
    add_fact(context, &guards, op_operand(owner, 0), region == owner->regions[0]);
    FOR_EACH (const Fact, guard, guards)
        if (!guard->has_parts && !is_of_group(search, guard->condition) &&
            !is_upper_bound(search->variation, *guard))
            return false;
    return true;
}

Grouping grouping_of(Context *context, const Variation *variation, const Op *store) {
    GroupSearch search = {.variation = variation};
    bool is_common = is_of_group(&search, op_operand(store, 0)) && search.found.number;
    for (const Op *op = store; op_enclosing(op) && is_common; op = op_enclosing(op))
        is_common = admits_first(context, &search, op->parent);
    return is_common ? search.found : (Grouping){0};
}

Value *leads_group(Builder *b, Grouping grouping) {
    Value *size = ir_integer(b->module, grouping.number->type, grouping.size);
    Value *is_first = ir_compare_with_zero(b, OP_EQ, ir_binary(b, OP_REM, grouping.number, size));
    if (axis_of(ir_before_casts(grouping.number)))
        return is_first;
    // A block may start within a group.
    return ir_binary(b, OP_OR, is_first, ir_compare_with_zero(b, OP_EQ, index_along(b, 0)));
}
