// shuffles.c: builds the adjoint of a shuffle out of other shuffles.
//
// A shift or an exchange is undone by one shuffle the other way. A broadcast becomes a butterfly
// sum, and any other pattern a loop over the warp.
#include "gpu/derive/kernel.h"

// What the calling thread knows of a shuffle.
typedef struct {
    Shuffle shuffle;
    int size;       // Of the warp.
    Value *rank;    // Its own.
    Value *present; // The threads of the mask that exist. What the others send is indeterminate.
} Exchange;

static Value *own_rank(Builder *b, int warp_size) {
    Value *thread = ir_convert(b, thread_number(b), ir_type(b, TYPE_INT));
    return ir_named(ir_binary(b, OP_AND, thread, ir_int(b, warp_size - 1)), "rank");
}

// Where a shift or an exchange leads from `rank`, segments aside.
static Value *step_from(Builder *b, Shuffle shuffle, Value *rank) {
    Value *amount = ir_binary(b, OP_AND, shuffle.amount, ir_int(b, warp_size_of(shuffle.mask) - 1));
    Opcode shift = shuffle.code == OP_SHUFFLE_UP ? OP_SUB : OP_ADD;
    return ir_binary(b, shuffle.code == OP_SHUFFLE_XOR ? OP_XOR : shift, rank, amount);
}

// Whether that step would leave the segment, so that the thread reads its own value.
static Value *stays(Builder *b, Shuffle shuffle, Value *rank) {
    Value *target = step_from(b, shuffle, rank);
    if (shuffle.code == OP_SHUFFLE_UP)
        return ir_binary(b, OP_LT, target, ir_binary(b, OP_AND, rank, ir_neg(b, shuffle.width)));
    Value *last = ir_binary(b, OP_OR, rank, ir_sub(b, shuffle.width, ir_int(b, 1)));
    return ir_binary(b, OP_GT, target, last);
}

Value *source_rank(Builder *b, Shuffle shuffle) {
    Value *rank = own_rank(b, warp_size_of(shuffle.mask));
    if (shuffle.code != OP_SHUFFLE) {
        Value *is_own = stays(b, shuffle, rank);
        return ir_select(b, is_own, rank, step_from(b, shuffle, rank));
    }
    Value *first = ir_binary(b, OP_AND, rank, ir_neg(b, shuffle.width));
    Value *place = ir_binary(b, OP_AND, shuffle.amount, ir_sub(b, shuffle.width, ir_int(b, 1)));
    return ir_named(ir_binary(b, OP_OR, first, place), "source");
}

// ---- Shifts and exchanges ----

static Shuffle opposite_of(Shuffle shuffle) {
    if (shuffle.code != OP_SHUFFLE_XOR)
        shuffle.code = shuffle.code == OP_SHUFFLE_UP ? OP_SHUFFLE_DOWN : OP_SHUFFLE_UP;
    return shuffle;
}

static Value *send_back(Builder *b, const Exchange *exchange, Value *adjoint) {
    Shuffle forward = exchange->shuffle, back = opposite_of(forward);
    bool is_exchange = forward.code == OP_SHUFFLE_XOR;
    Value *reader = step_from(b, back, exchange->rank);
    Value *received = ir_shuffle(b, (Shuffle){back.code, back.amount, NULL, back.mask}, adjoint);
    Value *wrapped = ir_binary(b, OP_AND, reader, ir_int(b, exchange->size - 1));
    received = ir_zero_unless(b, ir_mask_has(b, exchange->present, wrapped), received);
    if (is_exchange && ir_is_integer(forward.width, exchange->size))
        return received;
    Value *is_unread = is_exchange ? stays(b, forward, reader) : stays(b, back, exchange->rank);
    received = ir_zero_unless(b, ir_unary(b, OP_NOT, is_unread), received);
    return ir_binary(b, OP_SUM, received,
                     ir_zero_unless(b, stays(b, forward, exchange->rank), adjoint));
}

// ---- Reads by rank ----

static Value *read_rank(Builder *b, const Exchange *exchange, Value *rank, Value *value) {
    return ir_shuffle(b, (Shuffle){OP_SHUFFLE, rank, NULL, exchange->shuffle.mask}, value);
}

// Whether the whole warp takes part, and each segment reads from one thread.
static Value *is_broadcast(Builder *b, const Exchange *exchange, Value *source) {
    Shuffle shuffle = exchange->shuffle;
    Value *full = ir_full_mask(b, exchange->size);
    if (ir_is_constant(shuffle.amount))
        return ir_binary(b, OP_EQ, exchange->present, full);
    shuffle.amount = ir_int(b, 0);
    Value *agrees = ir_binary(b, OP_EQ, source, ir_shuffle(b, shuffle, source));
    return ir_binary(b, OP_EQ, ir_ballot(b, agrees, shuffle.mask), full);
}

static Value *sum_over_segment(Builder *b, const Exchange *exchange, Value *sum) {
    Value *width = exchange->shuffle.width;
    int64_t widest = width->kind == VALUE_INTEGER ? width->integer : exchange->size;
    for (int distance = 1; distance < widest && distance < exchange->size; distance *= 2) {
        Shuffle swap = {OP_SHUFFLE_XOR, ir_int(b, distance), NULL, exchange->shuffle.mask};
        Value *other = ir_shuffle(b, swap, sum);
        sum = ir_binary(b, OP_SUM, sum,
                        ir_zero_unless(b, ir_binary(b, OP_LT, swap.amount, width), other));
    }
    return sum;
}

static Value *sum_over_readers(Builder *b, const Exchange *exchange, Value *source,
                               Value *adjoint) {
    Op *loop = ir_for(b, ir_int(b, 0), ir_int(b, exchange->size), "reader");
    Carried sum = loop_add_carried(b->module, loop, ir_zero(b->module, adjoint->type), NULL);
    Builder body = builder_within(b, loop->regions[0]);
    Value *reader = loop_counter(loop);
    Value *its_source = read_rank(&body, exchange, reader, source);
    Value *its_adjoint = read_rank(&body, exchange, reader, adjoint);
    Value *is_present = ir_mask_has(&body, exchange->present, reader);
    Value *has_read =
        ir_binary(&body, OP_AND, is_present, ir_binary(&body, OP_EQ, its_source, exchange->rank));
    Value *share = ir_zero_unless(&body, has_read, its_adjoint);
    op_set_operand(body.region->last, 0, ir_binary(&body, OP_SUM, sum.argument, share));
    return sum.result;
}

static Value *gather_from_readers(Builder *b, const Exchange *exchange, Value *adjoint) {
    Value *source = source_rank(b, exchange->shuffle);
    Op *branch = ir_if(b, is_broadcast(b, exchange, source));
    Builder tree = builder_within(b, branch->regions[0]);
    Value *total = sum_over_segment(&tree, exchange, adjoint);
    total = ir_zero_unless(&tree, ir_binary(&tree, OP_EQ, source, exchange->rank), total);
    Builder general = builder_within(b, branch->regions[1]);
    return ir_if_result(b->module, branch, total,
                        sum_over_readers(&general, exchange, source, adjoint));
}

Value *transpose_shuffle(Builder *b, Shuffle shuffle, Value *adjoint) {
    Exchange exchange = {shuffle, .size = warp_size_of(shuffle.mask)};
    exchange.rank = own_rank(b, exchange.size);
    exchange.present = ir_named(ir_ballot(b, ir_bool(b->module, true), shuffle.mask), "present");
    return (shuffle.code == OP_SHUFFLE ? gather_from_readers : send_back)(b, &exchange, adjoint);
}
