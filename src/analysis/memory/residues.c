// residues.c: follows offsets modulo a power of two, which no wrapping or conversion disturbs.
#include "analysis/memory/residues.h"

enum { LARGEST_MODULUS = 128, DEEPEST_SUM = 4 };

// A number that is `offset` plus a multiple of the lowest bit of `strides`.
typedef struct {
    uint64_t strides, offset;
} Residue;

static Residue scaled(Residue residue, int64_t scale) {
    return (Residue){residue.strides * (uint64_t)scale, residue.offset * (uint64_t)scale};
}

static Residue sum_of(Residue x, Residue y) {
    return (Residue){x.strides | y.strides, x.offset + y.offset};
}

static Residue residue_of(const Value *number, int depth) {
    static const Residue unknown = {1, 0};
    if (number->kind == VALUE_INTEGER)
        return (Residue){0, (uint64_t)number->integer};
    const Op *op = number->kind == VALUE_RESULT && depth ? number->op : NULL;
    if (!op || op->region_count || !op->operands.count || !is_integer(op_operand(op, 0)->type) ||
        number->type->kind == TYPE_BOOL)
        return unknown;
    if (op->code == OP_CONVERT)
        return residue_of(op_operand(op, 0), depth - 1);
    if (op->code == OP_ADD || op->code == OP_SUB)
        return sum_of(
            residue_of(op_operand(op, 0), depth - 1),
            scaled(residue_of(op_operand(op, 1), depth - 1), op->code == OP_ADD ? 1 : -1));
    for (int i = 0; op->code == OP_MUL && i < 2; i++)
        if (op_operand(op, i)->kind == VALUE_INTEGER)
            return scaled(residue_of(op_operand(op, 1 - i), depth - 1), op_operand(op, i)->integer);
    return unknown;
}

// In bytes from `*root`.
static Residue residue_of_place(const Place *place, const Value **root) {
    Residue residue = {0, (uint64_t)place->offset};
    if (place->index)
        residue = sum_of(residue, scaled(residue_of(place->index, DEEPEST_SUM), place->scale));
    for (*root = place->base; ir_defined_by(*root, OP_INDEX); *root = op_operand((*root)->op, 0))
        residue = sum_of(residue, scaled(residue_of(op_operand((*root)->op, 1), DEEPEST_SUM),
                                         type_size((*root)->type->element)));
    return residue;
}

bool differ_in_residue(const Place *x, const Place *y) {
    const Value *x_root = NULL, *y_root = NULL;
    Residue gap = sum_of(residue_of_place(y, &y_root), scaled(residue_of_place(x, &x_root), -1));
    uint64_t strides = gap.strides | LARGEST_MODULUS, modulus = strides & -strides;
    int64_t distance = (int64_t)(gap.offset % modulus);
    return x_root == y_root && distance >= x->size && distance + y->size <= (int64_t)modulus;
}
