// counters.c: replaces the counters in a polynomial by the ends of their ranges.
#include "analysis/loops/counters.h"

static const Polynomial unknown = {.is_unknown = true};

bool has_counter_of(Polynomial polynomial, const Op *loop) {
    return loop->code == OP_FOR && polynomial_has(polynomial, loop_counter(loop));
}

Polynomial stride_in(Polynomial polynomial, const Op *loop) {
    if (loop->code != OP_FOR)
        return (Polynomial){0};
    return polynomial_split(polynomial, loop_counter(loop), &(Polynomial){0});
}

bool is_of_counters(Polynomial polynomial, const Op *nest) {
    FOR_EACH_FACTOR (factor, polynomial)
        if (ir_is_defined_within(*factor, nest) && !loop_of_counter(*factor))
            return false;
    return polynomial_is_modest(polynomial);
}

static bool has_constant_strides(Polynomial polynomial, const Op *nest) {
    FOR_EACH_FACTOR (factor, polynomial)
        if (term->degree > 1 && ir_is_defined_within(*factor, nest))
            return false;
    return is_of_counters(polynomial, nest);
}

// `read` turns the loop's bound into a polynomial.
static Polynomial substitute_end(Polynomial polynomial, const Op *loop, bool is_last,
                                 Polynomial (*read)(const Value *)) {
    Polynomial rest, stride = polynomial_split(polynomial, loop_counter(loop), &rest);
    if (polynomial_is_zero(stride))
        return polynomial;
    Polynomial counter = polynomial_offset(read(op_operand(loop, is_last)), -is_last);
    return polynomial_add(rest, 1, polynomial_multiply(stride, counter));
}

static bool peaks_last(Polynomial polynomial, const Op *loop, bool is_greatest) {
    return seems_positive(stride_in(polynomial, loop)) == is_greatest;
}

Polynomial at_end_of(Polynomial offset, const Op *loop, bool is_last) {
    return substitute_end(offset, loop, is_last, polynomial_of);
}

Polynomial extreme_over(Polynomial offset, const Op *loop, bool is_greatest) {
    return at_end_of(offset, loop, peaks_last(offset, loop, is_greatest));
}

static Polynomial extreme_in_nest(Polynomial polynomial, const Op *op, const Op *nest,
                                  bool is_greatest, bool is_sure) {
    while (op != nest) {
        op = op_enclosing(op);
        if (is_sure && !has_constant_strides(polynomial, nest))
            break;
        if (has_counter_of(polynomial, op))
            polynomial = substitute_end(polynomial, op, peaks_last(polynomial, op, is_greatest),
                                        is_sure ? exact_polynomial_of : polynomial_of);
    }
    return is_known_before(polynomial, nest) ? polynomial : unknown;
}

Polynomial extreme_within(Polynomial offset, const Op *op, const Op *nest, bool is_greatest) {
    return extreme_in_nest(offset, op, nest, is_greatest, false);
}

Polynomial sure_extreme_within(Polynomial number, const Op *op, const Op *nest, bool is_greatest) {
    return extreme_in_nest(number, op, nest, is_greatest, true);
}
