// keys.c: turns the address of an input or an output into the number of its column or row.
#include "transform/blocks/logger.h"

#include "opt/evaluate.h"
#include "opt/fold.h"

static BlockKey *add_key(Logger *logger, BlockKey model) {
    BlockKey *key = NEW(logger->context, BlockKey);
    *key = model;
    PUSH(logger->context, logger->keys, key);
    return key;
}

BlockKey *private_key(Logger *logger, const BlockSide *side, Value *value) {
    return add_key(logger, (BlockKey){side, .value = value});
}

static BlockKey *shared_key(Logger *logger, BlockKey wanted) {
    FOR_EACH (BlockKey *const, key, logger->keys)
        if (!(*key)->value && (*key)->side == wanted.side && (*key)->base == wanted.base &&
            polynomial_equal((*key)->subscript, wanted.subscript))
            return *key;
    return add_key(logger, wanted);
}

BlockLine line_at(Logger *logger, const BlockSide *side, const Value *pointer) {
    if (!pointer)
        return (BlockLine){shared_key(logger, (BlockKey){.side = side}), 0};
    Address address = address_of(pointer);
    Polynomial bytes = polynomial_offset(address.offset, -side->offset), rest;
    Polynomial subscript =
        polynomial_divide(bytes, polynomial_constant(type_size(side->scalar)), &rest);
    if (subscript.is_unknown || !polynomial_is_zero(rest) || !polynomial_is_modest(subscript))
        return (BlockLine){shared_key(logger, (BlockKey){side, .base = pointer}), 0};
    bool is_from_start =
        points_to_start(logger->flows->activity->points_to, source_value(logger, address.base));
    BlockKey key = {side, is_from_start ? NULL : address.base,
                    .subscript = without_constant_term(subscript)};
    return (BlockLine){shared_key(logger, key), polynomial_constant_term(subscript)};
}

// How many floats lie between the side's start and the key's base.
static Value *floats_before(const Logger *logger, Builder *b, const BlockKey *key) {
    const BlockSide *side = key->side;
    const Value *start =
        side->start ? logger->copies[side->start->index] : address_of(key->base).base;
    Value *end = ir_convert(b, (Value *)key->base, ir_type(b, TYPE_SIZE));
    Value *bytes = ir_sub(b, end, ir_convert(b, (Value *)start, end->type));
    bytes = ir_convert(b, folded_offset(b, bytes, -side->offset), ir_type(b, TYPE_OFFSET));
    Value *floats = ir_div(b, bytes, ir_constant(b, bytes, (long double)type_size(side->scalar)));
    return ir_convert(b, floats, end->type);
}

Value *key_value(const Logger *logger, Builder *b, const BlockKey *key) {
    if (key->value)
        return key->value;
    Value *first = key->side->space
                       ? ir_size(b->module, 0)
                       : logger->firsts.items[key->side - logger->flows->problem->sides.items];
    if (key->base)
        first = ir_add(b, first, floats_before(logger, b, key));
    return folded_binary(b, OP_ADD, first, evaluate_polynomial(b, key->subscript, first->type));
}

static bool is_known_outside(BlockKey key, const Op *branch) {
    FOR_EACH_FACTOR (factor, key.subscript)
        if (ir_is_defined_within(*factor, branch))
            return false;
    return !key.value && !(key.base && ir_is_defined_within(key.base, branch));
}

// A key that can be computed outside is the same whichever way the branch goes, so the slots stay
// valid. Its terms are zero where the arm is not taken.
void export_keys(Logger *logger, Op *branch, int arm, int first) {
    Builder b = builder_at_end(logger->module, branch->regions[arm]);
    const Type *size = ir_type(&b, TYPE_SIZE);
    Value *far_from_any_line =
        ir_integer(b.module, size, (int64_t)(UINT64_MAX >> (65 - 8 * type_size(size))));
    for (int i = first; i < logger->keys.count; i++) {
        BlockKey *key = logger->keys.items[i];
        if (!is_known_outside(*key, branch))
            key->value = export_from_arm(b.module, branch, arm, key_value(logger, &b, key),
                                         far_from_any_line);
    }
}

bool is_above_diagonal(BlockLine row, BlockLine column) {
    if (row.key->side->rank != column.key->side->rank)
        return row.key->side->rank < column.key->side->rank;
    return !row.key->base && !column.key->base && row.offset < column.offset &&
           polynomial_equal(row.key->subscript, column.key->subscript);
}
