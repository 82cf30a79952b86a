// block_moves.c: turns memmove and memset, which a GPU lacks or does by bytes, into loops.
#include "analysis/memory/alias.h"
#include "analysis/memory/views.h"
#include "gpu/lower/steps.h"
#include "opt/fold.h"

typedef struct {
    Value *target;
    Value *source; // Null for a FILL.
    Value *byte;   // Of a FILL.
    bool may_overlap;
} Move;

Value *whole_count(Builder *b, Value *bytes, int64_t size) {
    const Type *type = ir_type(b, TYPE_SIZE);
    if (size == 1)
        return folded_convert(b, bytes, type);
    if (bytes->kind == VALUE_INTEGER)
        return bytes->integer % size ? NULL : ir_size(b->module, bytes->integer / size);
    const Op *product = ir_defined_by(bytes, OP_MUL);
    for (int i = 0; product && i < 2; i++) {
        Value *factor = whole_count(b, op_operand(product, i), size);
        if (factor)
            return folded_binary(b, OP_MUL, folded_convert(b, op_operand(product, !i), type),
                                 factor);
    }
    return NULL;
}

static void move_objects(Builder *b, Move move, const Type *type, Value *count);

static bool has_plain_fields(const Record *record) {
    FOR_EACH (Field *const, field, record->fields)
        if ((*field)->is_bit_field || !(*field)->name || !type_size((*field)->declared))
            return false;
    return !record->is_union;
}

static void clear_object(Builder *b, Move move) {
    const Type *type = move.target->type->element;
    if (!is_aggregate(type) && type->kind != TYPE_LONG_DOUBLE) {
        ir_store(b, move.target, ir_zero(b->module, type));
    } else if (is_sequence(type)) {
        move_objects(b, move, type->element, ir_size(b->module, type->length));
    } else if (type->kind == TYPE_RECORD && has_plain_fields(type->record)) {
        FOR_EACH (Field *const, field, type->record->fields)
            clear_object(b, (Move){ir_field(b, move.target, *field), .byte = move.byte});
    } else {
        move_objects(b, move, ir_type(b, TYPE_UNSIGNED_CHAR), ir_size(b->module, type_size(type)));
    }
}

static void move_object(Builder *b, Move move) {
    const Type *type = move.target->type->element;
    if (!move.source && ir_is_integer(move.byte, 0))
        clear_object(b, move);
    else if (!move.source)
        ir_store(b, move.target, ir_convert(b, move.byte, type));
    else if (is_aggregate(type))
        ir_copy(b, move.target, move.source);
    else
        ir_store(b, move.target, ir_load(b, move.source));
}

static void move_in_loop(Builder *b, Move move, Value *count, unsigned direction) {
    Op *loop = ir_for(b, ir_size(b->module, 0), count, NULL);
    loop->flags = direction;
    Builder body = builder_within(b, loop->regions[0]);
    move.target = ir_index(&body, move.target, loop_counter(loop));
    move.source = move.source ? ir_index(&body, move.source, loop_counter(loop)) : NULL;
    move_object(&body, move);
}

static void move_objects(Builder *b, Move move, const Type *type, Value *count) {
    const Type *pointer = type_pointer(b->module->types, type);
    move.target = folded_convert(b, move.target, pointer);
    move.source = move.source ? folded_convert(b, move.source, pointer) : NULL;
    if (ir_is_integer(count, 1)) {
        move_object(b, move);
        return;
    }
    if (!move.may_overlap) {
        move_in_loop(b, move, count, 0);
        return;
    }
    // As integers, since OpenCL compares only pointers into one address space.
    Value *to = ir_convert(b, move.target, ir_type(b, TYPE_SIZE));
    Op *branch = ir_if(b, ir_binary(b, OP_LT, to, ir_convert(b, move.source, to->type)));
    for (int arm = 0; arm < 2; arm++) {
        Builder within = builder_within(b, branch->regions[arm]);
        move_in_loop(&within, move, count, arm ? OP_DOWNWARD : 0);
    }
}

static bool may_overlap(Context *context, Value *first, Value *second) {
    Place x = whole_place(first), y = whole_place(second);
    return may_alias(&(Aliases){.context = context}, &x, &y);
}

static void expand_move(Module *module, Op *op) {
    Builder b = builder_before(module, op);
    Move move = {.target = op_operand(op, 0)};
    *(op->code == OP_COPY ? &move.source : &move.byte) = op_operand(op, 1);
    move.may_overlap = move.source && may_overlap(module->context, move.target, move.source);
    const Type *type = lane_type(type_before_casts(move.target));
    bool is_typed = type->kind != TYPE_VOID && type->kind != TYPE_LONG_DOUBLE &&
                    type_size(type) > 0 &&
                    (move.source ? lane_type(type_before_casts(move.source)) == type
                                 : ir_is_integer(move.byte, 0));
    Value *count = is_typed ? whole_count(&b, op_operand(op, 2), type_size(type)) : NULL;
    if (count)
        move_objects(&b, move, type, count);
    else
        move_objects(&b, move, ir_type(&b, TYPE_UNSIGNED_CHAR),
                     whole_count(&b, op_operand(op, 2), 1));
    op_erase(op);
}

void expand_block_moves(Module *module, Function *function) {
    OpList ops = region_ops(module->context, function->body);
    FOR_EACH (Op *, op, ops)
        if (op_is_copy_or_fill(*op))
            expand_move(module, *op);
}
