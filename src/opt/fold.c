// fold.c: applies the local rewrites to every op, in program order.
//
// The walk keeps what the enclosing branches and counted loops have established, and settles the
// conditions that follow from it.
#include "opt/fold.h"

#include "analysis/loops/facts.h"
#include "ir/narrow.h"
#include "opt/passes.h"

typedef struct {
    Module *module;
    FactList facts; // Of the branches around the op in hand.
    bool changed;
} Folder;

// ---- Pure ops ----

static Value *fold_pure(Builder *b, const Op *op) {
    if (op_has_lanes(op))
        return fold_lanes_op(b, op);
    if (op_is_narrowing(op))
        return fold_narrowing(b, op);
    switch (op->code) {
    case OP_IF_VECTORS:
    case OP_CHUNKS:
    case OP_APART:
    case OP_IS_OLDER:
        return NULL;
    case OP_SELECT:
        return fold_select(b, op);
    case OP_CONVERT:
    case OP_BITCAST:
        return fold_conversion(b, op);
    case OP_INDEX:
    case OP_DIFFERENCE:
        return fold_address(b, op);
    default:
        break;
    }
    const Type *type = op_operand(op, 0)->type;
    if (op_is_comparison(op))
        return fold_comparison(b, op);
    if (type->kind == TYPE_BOOL)
        return fold_logic_op(b, op);
    if (is_integer(type))
        return type_size(type) <= 8 ? fold_integer_op(b, op) : NULL;
    return is_float(type) && op->results.count == 1 ? fold_float_op(b, op) : NULL;
}

static Value *fold_new(const Builder *b, Value *value) {
    Builder before = *b;
    before.next = value->op;
    Value *simpler = fold_pure(&before, value->op);
    if (!simpler)
        return value;
    op_erase(value->op);
    return simpler;
}

Value *folded_unary(Builder *b, Opcode code, Value *x) { return fold_new(b, ir_unary(b, code, x)); }

Value *folded_binary(Builder *b, Opcode code, Value *x, Value *y) {
    return fold_new(b, ir_binary(b, code, x, y));
}

Value *folded_clone(Builder *b, const Op *op, ValueMap *map) {
    Op *copy = clone_op(b, op, map);
    copy->flags |= b->flags;
    return fold_new(b, op_result(copy));
}

Value *folded_offset(Builder *b, Value *x, int64_t offset) {
    bool subtracts = offset < 0 && offset > INT32_MIN;
    Value *amount = ir_integer(b->module, x->type, subtracts ? -offset : offset);
    return folded_binary(b, subtracts ? OP_SUB : OP_ADD, x, amount);
}

Value *folded_compare(Builder *b, Opcode comparison, Value *x, int number) {
    return folded_binary(b, comparison, x, ir_constant(b, x, number));
}

Value *folded_select(Builder *b, Value *condition, Value *if_true, Value *if_false) {
    return fold_new(b, ir_select(b, condition, if_true, if_false));
}

Value *folded_convert(Builder *b, Value *value, const Type *type) {
    return value->type == type ? value : fold_new(b, ir_convert(b, value, type));
}

Value *folded_lane(Builder *b, Value *lanes, int index) {
    Value *lane = ir_lane(b, lanes, index);
    return ir_is_constant(lane) ? lane : fold_new(b, lane);
}

Value *folded_maximum(Builder *b, Value *x, Value *y) {
    return folded_select(b, folded_binary(b, OP_LT, x, y), y, x);
}

Value *folded_minimum(Builder *b, Value *x, Value *y) {
    return folded_select(b, folded_binary(b, OP_LT, x, y), x, y);
}

Value *folded_trip_count(Builder *b, Value *lower, Value *upper) {
    return folded_binary(b, OP_SUB, folded_maximum(b, lower, upper), lower);
}

Value *folded_divide_up(Builder *b, Value *x, int64_t divisor) {
    Value *raised = folded_offset(b, x, divisor - 1);
    return folded_binary(b, OP_DIV, raised, ir_integer(b->module, x->type, divisor));
}

Value *folded_take(Builder *b, Value *tape, const Type *element, Value *count, const char *name) {
    count = folded_convert(b, count, ir_type(b, TYPE_SIZE));
    return ir_named(ir_take(b, tape, element, count), name);
}

// ---- Facts ----

static void settle_conditions(Folder *folder, Op *op) {
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        if (operand->type->kind != TYPE_BOOL || ir_is_constant(operand))
            continue;
        Value *truth = known_truth(folder->module, folder->facts, op, operand);
        if (truth) {
            op_set_operand(op, i, truth);
            folder->changed = true;
        }
    }
}

// ---- Ops with effects ----

static bool does_nothing(const Op *op) {
    switch (op->code) {
    case OP_STORE:
        return op_operand(op, 1)->kind == VALUE_UNDEFINED;
    case OP_ACCUMULATE:
        return ir_is_real(op_operand(op, 1), 0);
    case OP_FREE:
        return ir_is_integer(op_operand(op, 0), 0);
    case OP_COPY:
    case OP_FILL:
        return ir_is_integer(op_operand(op, 2), 0);
    default:
        return false;
    }
}

// A constant is stored in a bit-field as the value that the field will then have.
static void fit_bit_field(Module *module, Op *store) {
    const Value *stored = op_operand(store, 1);
    int spare = 64 - store->field->bit_width;
    if (stored->kind != VALUE_INTEGER || spare <= 0)
        return;
    uint64_t top = (uint64_t)stored->integer << spare;
    int64_t fitted = is_signed(stored->type) ? (int64_t)top >> spare : (int64_t)(top >> spare);
    op_set_operand(store, 1, ir_integer(module, stored->type, fitted));
}

static bool fold_plain_op(Module *module, Op *op) {
    Builder b = builder_replacing(module, op);
    b.flags = op->flags & (OP_RELAXED | OP_PINNED);
    Value *simpler = NULL;
    if (op_is_pure(op))
        simpler = fold_pure(&b, op);
    else if (op->code == OP_LOAD)
        simpler = fold_load(&b, op);
    else if (op->code == OP_STORE_BITS)
        fit_bit_field(module, op);
    if (!simpler && !does_nothing(op))
        return false;
    if (simpler)
        ir_replace_uses(op_result(op), simpler);
    op_erase(op);
    return true;
}

// ---- The walk ----

static void fold_region(Folder *folder, Region *region);

static void fold_nested(Folder *folder, Op *owner) {
    enum { DEEPEST_FACT = 3 };
    for (int i = 0; i < owner->region_count; i++) {
        int fact_count = folder->facts.count;
        if (owner->code == OP_IF)
            add_shallow_fact(folder->module->context, &folder->facts, op_operand(owner, 0), i == 0,
                             DEEPEST_FACT);
        fold_region(folder, owner->regions[i]);
        folder->facts.count = fact_count;
    }
}

// Returns the op to go on with.
static Op *fold_control(Folder *folder, Op *op) {
    fold_nested(folder, op);
    Op *next = op->next;
    folder->changed |=
        op_is_loop(op) ? fold_loop(folder->module, op) : fold_branch(folder->module, op);
    if (!op->parent || op->code != OP_IF)
        return next;
    while (thread_branch(folder->module, op))
        folder->changed = true;
    return op->next;
}

static void fold_region(Folder *folder, Region *region) {
    for (Op *op = region->first, *next; op; op = next) {
        next = op->next;
        settle_conditions(folder, op);
        if (op->region_count > 0)
            next = fold_control(folder, op);
        else if (!(op->flags & OP_VOLATILE))
            folder->changed |= fold_plain_op(folder->module, op);
    }
}

bool fold_operations(Module *module, Function *function) {
    Folder folder = {.module = module};
    fold_region(&folder, function->body);
    return folder.changed;
}
