// rounding.c: matches a large constant that is added and taken away again.
#include "analysis/numbers/numbers.h"

#include <math.h>

// A constant such as 0x1.8p52, whose sum with a small number has few bits left of the fraction.
// Its last bits may hold the bias of an exponent, as in 0x1.8000FEp23.
static bool is_rounding_constant(const Value *value) {
    enum { MOST_FRACTION_BITS = 8 };
    int exponent = 0;
    long double fraction = value->kind == VALUE_FLOAT ? fabsl(frexpl(value->real, &exponent)) : 0;
    if (fraction != 0.5L && (fraction < 0.75L || fraction > 0.75L + 0x1p-13L))
        return false;
    int digits = type_digits(value->type);
    return exponent <= digits && exponent >= digits - MOST_FRACTION_BITS;
}

typedef bool ConstantTest(const Value *value);

static bool is_unit(const Value *value) { return ir_is_real(value, 1) || ir_is_real(value, -1); }

static bool all_parts_match(const Initializer *initializer, ConstantTest *match) {
    if (!initializer || initializer->value)
        return initializer && match(initializer->value);
    FOR_EACH (Initializer *const, part, initializer->parts)
        if (!all_parts_match(*part, match))
            return false;
    return initializer->parts.count > 0;
}

// Vector code writes such a constant by its bits.
static bool bits_match(const Op *cast, ConstantTest *match) {
    const Value *word = op_operand(cast, 0);
    Value constant = {VALUE_FLOAT, .type = op_result(cast)->type};
    if (word->kind != VALUE_INTEGER)
        return false;
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)word->integer};
    union {
        int64_t bits;
        double real;
    } wide = {word->integer};
    constant.real = constant.type->kind == TYPE_FLOAT ? narrow.real : wide.real;
    return match(&constant);
}

// Whether the value is such a constant on every path, though the program may choose its sign.
static bool always_matches(const Value *value, ConstantTest *match, int depth) {
    if (value->kind != VALUE_RESULT || depth == 0)
        return match(value);
    const Op *op = value->op;
    switch (op->code) {
    case OP_BITCAST:
        return bits_match(op, match);
    case OP_NEG:
    case OP_FABS:
    case OP_COPYSIGN:
        return always_matches(op_operand(op, 0), match, depth - 1);
    case OP_MUL:
        for (int i = 0; i < 2; i++)
            if (match(op_operand(op, i)))
                return always_matches(op_operand(op, 1 - i), is_unit, depth - 1);
        return false;
    case OP_LOAD: {
        const Value *table = ir_before_moves(op_operand(op, 0));
        return table->kind == VALUE_GLOBAL && table->global->is_constant &&
               all_parts_match(table->global->initializer, match);
    }
    default:
        return is_chosen(value) && always_matches(chosen_way(value, true), match, depth - 1) &&
               always_matches(chosen_way(value, false), match, depth - 1);
    }
}

static bool is_rounding_amount(const Value *value) {
    enum { DEEPEST = 3 };
    return always_matches(value, is_rounding_constant, DEEPEST);
}

typedef struct {
    const Value *amount; // Null if the op is no shift.
    int sign;
} Shift;

// What the op adds to its other operand, if that is such an amount.
static Shift shift_of(const Op *op) {
    if (!op || (op->code != OP_ADD && op->code != OP_SUB) || (op->flags & OP_RELAXED))
        return (Shift){0};
    const Value *left = op_operand(op, 0), *right = op_operand(op, 1);
    if (is_rounding_amount(right))
        return (Shift){right, op->code == OP_ADD ? 1 : -1};
    return (Shift){op->code == OP_ADD && is_rounding_amount(left) ? left : NULL, 1};
}

static bool is_undone_by(const Value *value, Shift second) {
    const Op *fused = ir_defined_by(value, OP_FMA);
    Shift first = fused && is_rounding_amount(op_operand(fused, 2))
                      ? (Shift){op_operand(fused, 2), 1}
                      : shift_of(value->op);
    if (!first.amount)
        return false;
    if (first.amount->kind == VALUE_FLOAT && second.amount->kind == VALUE_FLOAT)
        return first.sign * first.amount->real == -second.sign * second.amount->real;
    return first.sign == -second.sign && ir_is_spelled_alike(first.amount, second.amount);
}

// What a load gives, if the last op with any effect stored it; or else the value itself.
static const Value *before_volatile(const Value *value) {
    const Op *load = ir_defined_by(value, OP_LOAD);
    const Op *store = load ? load->previous : NULL;
    while (store && op_is_pure(store))
        store = store->previous;
    bool is_stored =
        store && store->code == OP_STORE && op_operand(store, 0) == op_operand(load, 0);
    return is_stored ? op_operand(store, 1) : value;
}

bool completes_rounding(const Op *op, const Value *operand) {
    Shift shift = shift_of(op);
    return shift.amount && is_undone_by(before_volatile(operand), shift);
}
