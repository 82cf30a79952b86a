// powers.c: takes a product apart into powers of its factors.
#include "analysis/numbers/singularities.h"

#include "analysis/activity/usage.h"
#include "analysis/numbers/numbers.h"
#include "analysis/slice.h"

#include <math.h>

enum { MOST_LEVELS = 4 };

typedef struct {
    const Value *base;
    double exponent;
} Power;

typedef struct {
    const Activity *activity;
    Power powers[2 << MOST_LEVELS];
    int count;
} Product;

static void multiply(Product *product, const Value *base, double exponent) {
    int i = 0;
    while (i < product->count && product->powers[i].base != base)
        i++;
    if (i == product->count)
        product->powers[product->count++] = (Power){base, 0};
    product->powers[i].exponent += exponent;
}

// A root or a constant power counts as a product too, of one factor.
static int base_count(const Op *op) {
    if (op->code == OP_POW)
        return op_operand(op, 1)->kind == VALUE_FLOAT;
    return op->code == OP_SQRT ? 1 : factor_count(op);
}

static double exponent_of(const Op *op) {
    if (op->code == OP_POW)
        return (double)op_operand(op, 1)->real;
    return op->code == OP_SQRT ? 0.5 : 1;
}

// A clamp is never negative either, but it has a corner at zero.
static bool is_flat_at_zero(const Op *user, int operand) {
    const Value *value = op_operand(user, operand);
    return !may_have_sign(user, operand, SIGN_NEGATIVE) &&
           (value->kind != VALUE_RESULT || !is_choice(value->op));
}

static void take_apart(Product *product, const Op *op, double exponent, int levels) {
    exponent *= exponent_of(op);
    for (int i = 0; i < base_count(op); i++) {
        const Value *factor = op_operand(op, i);
        if (!is_active(product->activity, factor) || !may_be_zero(op, i))
            continue;
        if (levels && factor->kind == VALUE_RESULT && base_count(factor->op))
            take_apart(product, factor->op, exponent, levels - 1);
        else
            multiply(product, factor, is_flat_at_zero(op, i) ? 2 * exponent : exponent);
    }
}

double order_of_zero(const Activity *activity, const Value *value) {
    if (value->kind != VALUE_RESULT || !base_count(value->op))
        return 1;
    Product product = {.activity = activity};
    take_apart(&product, value->op, 1, MOST_LEVELS);
    double order = 0;
    for (int i = 0; i < product.count; i++)
        order = fmax(order, product.powers[i].exponent);
    return order;
}
