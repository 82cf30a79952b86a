// chunks.c: builds the loops that run a loop piece by piece, and join what the pieces leave.
#include "schedule/threads/division.h"

#include "analysis/loops/chain.h"
#include "analysis/loops/trips.h"
#include "opt/fold.h"

enum { UNEVEN_CHUNKS_PER_THREAD = 8, CACHE_LINES_BYTES = 128 };

typedef struct {
    Division *division;
    Builder before, after;      // Around all of it.
    Builder prologue, epilogue; // Around the loop, in a piece.
    Value *pieces, *piece;      // How many there are, and which this is.
    Value *tape, *own_tape;     // These last for all the pieces, and for one.
    Op *chunks;
} Cutter;

static Op *loop_over_pieces(Cutter *cutter) {
    return ir_for(&cutter->after, ir_constant(&cutter->after, cutter->pieces, 0), cutter->pieces,
                  "piece");
}

// ---- The nest ----

static bool needs_phases(const Division *division) {
    FOR_EACH (const Area, area, division->footprint.areas)
        if (*sharing_of(division, area) == SHARED_IN_PHASES)
            return true;
    return false;
}

static Value *piece_bound(Cutter *cutter, Value *lower, Value *count, Value *piece) {
    Builder *b = &cutter->prologue;
    Value *offset = ir_div(b, ir_mul(b, count, piece), cutter->pieces);
    Value *start = folded_convert(b, lower, offset->type);
    return folded_convert(b, folded_binary(b, OP_ADD, start, offset), lower->type);
}

static void build_nest(Cutter *cutter) {
    Division *division = cutter->division;
    Op *loop = division->loop;
    Builder *b = &cutter->before;
    bool is_uneven = (loop->flags & OP_UNEVEN) || is_irregular(loop);
    Value *count = ir_named(count_iterations_of(b, loop), "count");
    Value *zero = ir_constant(b, count, 0), *one = ir_constant(b, count, 1);
    Value *two = ir_constant(b, count, 2), *phases = one, *phase = zero;
    Value *most = most_pieces(division, b, count);
    if (needs_phases(division))
        most = ir_div(b, most, two);
    Value *per_thread = ir_constant(b, count, is_uneven ? UNEVEN_CHUNKS_PER_THREAD : 1);
    Value *chunks = ir_named(ir_binary(b, OP_CHUNKS, most, per_thread), "chunks");
    if (needs_phases(division))
        phases = ir_named(ir_select(b, ir_binary(b, OP_GT, chunks, one), two, one), "phases");
    cutter->pieces = phases == one ? chunks : ir_named(ir_mul(b, chunks, phases), "pieces");
    cutter->tape = ir_open_tape(b, &cutter->after, "pieces_tape");

    Builder outer = *b;
    if (phases != one) {
        b->next = ir_for(&outer, zero, phases, "phase");
        phase = loop_counter(b->next);
        outer = builder_within(b, b->next->regions[0]);
    }
    cutter->chunks = ir_for(&outer, zero, chunks, "chunk");
    cutter->chunks->flags = OP_THREADED | (is_uneven ? OP_UNEVEN : 0);
    b->next = phases == one ? cutter->chunks : b->next;
    op_move(loop, cutter->chunks->regions[0], cutter->chunks->regions[0]->last);
    cutter->prologue = builder_before(division->module, loop);
    cutter->epilogue = builder_after(division->module, loop);

    Builder *p = &cutter->prologue;
    Value *first = folded_binary(p, OP_MUL, loop_counter(cutter->chunks), phases);
    cutter->piece = folded_binary(p, OP_ADD, first, phase);
    cutter->piece->name = phases == one ? "chunk" : "piece";
    Value *lower = op_operand(loop, 0), *next = ir_add(p, cutter->piece, one);
    op_set_operand(loop, 0, ir_named(piece_bound(cutter, lower, count, cutter->piece), "first"));
    op_set_operand(loop, 1, ir_named(piece_bound(cutter, lower, count, next), "end"));
    cutter->own_tape = ir_open_tape(p, &cutter->epilogue, "chunk_tape");
}

// ---- Carried values ----

// The piece that one thread would run first, or else last.
static Value *end_piece(const Cutter *cutter, Builder *b, bool is_first) {
    bool is_downward = (cutter->division->loop->flags & OP_DOWNWARD) != 0;
    return is_first == is_downward ? folded_offset(b, cutter->pieces, -1)
                                   : ir_constant(b, cutter->pieces, 0);
}

static Value *add_up(Cutter *cutter, Value *parts) {
    Module *module = cutter->division->module;
    const Type *type = parts->type->element;
    Op *loop = loop_over_pieces(cutter);
    Carried total = loop_add_carried(module, loop, neutral_term(module, type), NULL);
    Builder b = builder_within(&cutter->after, loop->regions[0]);
    Value *part = ir_load(&b, ir_index(&b, parts, loop_counter(loop)));
    op_set_operand(loop->regions[0]->last, 0,
                   ir_binary(&b, type->kind == TYPE_BOOL ? OP_OR : OP_ADD, total.argument, part));
    return total.result;
}

static void join_carried(Cutter *cutter, int position) {
    Module *module = cutter->division->module;
    Op *loop = cutter->division->loop;
    Carried carried = loop_carried(loop, position);
    bool is_sum = cutter->division->carried.items[position] == CARRIED_SUM;
    Builder *b = &cutter->prologue;
    if (carried.argument->uses) {
        Value *is_first = ir_binary(b, OP_EQ, cutter->piece, end_piece(cutter, b, true));
        Value *later = is_sum ? neutral_term(module, carried.result->type) : carried.next;
        op_set_operand(loop, loop_first_initial(loop) + position,
                       ir_select(b, is_first, carried.initial, later));
    }
    const char *name = carried.argument->name ? carried.argument->name : "sum";
    Value *parts = folded_take(&cutter->before, cutter->tape, carried.result->type, cutter->pieces,
                               format(module->context, "%s_parts", name));
    b = &cutter->after;
    ir_replace_uses(carried.result,
                    is_sum ? add_up(cutter, parts)
                           : ir_load(b, ir_index(b, parts, end_piece(cutter, b, false))));
    b = &cutter->epilogue;
    ir_store(b, ir_index(b, parts, cutter->piece), carried.result);
}

// ---- Copies of sums ----

static Value *rebased(Builder *b, Value *pointer, const Area *area, Value *base) {
    if (pointer == area->base)
        return base;
    ValueMap map = {.context = b->module->context};
    Value *from = op_operand(pointer->op, 0);
    value_map_set(&map, from, rebased(b, from, area, base));
    return op_result(clone_op(b, pointer->op, &map));
}

// Adds each piece's copy to the array. The copied extent may reach past what the loop touches, and
// even past the array, so cells that are still zero are skipped.
static void add_copies(Cutter *cutter, Value *copies, Value *pitch, Value *length, Value *cells) {
    Builder b = cutter->after;
    Op *pieces = loop_over_pieces(cutter);
    b = builder_within(&b, pieces->regions[0]);
    Value *copy = ir_named(ir_index(&b, copies, ir_mul(&b, loop_counter(pieces), pitch)), "copy");
    Op *items = ir_for(&b, ir_constant(&b, length, 0), length, "i");
    b = builder_within(&b, items->regions[0]);
    Value *part = ir_named(ir_load(&b, ir_index(&b, copy, loop_counter(items))), "part");
    b = builder_if_nonzero(&b, part);
    ir_accumulate(&b, ir_index(&b, cells, loop_counter(items)), part);
}

static void copy_area(Cutter *cutter, Area *area) {
    Module *module = cutter->division->module;
    Builder *b = &cutter->before;
    const Type *type = lane_type(op_operand(area->touches.items[0].op, 1)->type);
    Value *size = ir_constant(b, cutter->pieces, (long double)type_size(type));
    Value *zero = ir_constant(b, size, 0);
    Value *is_cut =
        ir_named(ir_binary(b, OP_GT, cutter->pieces, ir_constant(b, size, 1)), "is_cut");
    Value *length = folded_binary(b, OP_DIV, copied_bytes(cutter->division, b, area), size);
    length = ir_named(ir_select(b, is_cut, length, zero), "length");
    Value *pitch = ir_named(folded_offset(b, length, CACHE_LINES_BYTES / type_size(type)), "pitch");
    Value *start = folded_binary(b, OP_DIV, area->start, size);
    const char *name = area->base->name ? area->base->name : "sum";
    Value *copies = folded_take(b, cutter->tape, type, ir_mul(b, cutter->pieces, pitch),
                                format(module->context, "%s_copies", name));

    b = &cutter->prologue;
    Value *copy = ir_index(b, copies, ir_mul(b, cutter->piece, pitch));
    Value *bytes = ir_convert(b, ir_mul(b, length, size), ir_type(b, TYPE_SIZE));
    ir_fill_zero(b, copy, bytes);
    copy = ir_convert(b, ir_index(b, copy, folded_unary(b, OP_NEG, start)), area->base->type);
    Value *base =
        ir_named(ir_select(b, is_cut, copy, area->base), format(module->context, "own_%s", name));
    FOR_EACH (const Touch, touch, area->touches) {
        Builder at = builder_before(module, touch->op);
        op_set_operand(touch->op, 0, rebased(&at, op_operand(touch->op, 0), area, base));
    }

    b = &cutter->after;
    add_copies(cutter, copies, pitch, length,
               ir_index(b, ir_convert(b, area->base, copies->type), start));
}

// ---- Tapes ----

// Gives the tape that one piece uses in place of a shared one. Unless each iteration clears it, the
// shared tape adopts its memory afterwards.
static Value *own_tape_for(Cutter *cutter, Value *tape) {
    if (is_cleared_in(tape, cutter->division->loop->regions[0]))
        return ir_open_tape(&cutter->prologue, &cutter->epilogue, tape->name);
    Value *own = ir_new_tape(&cutter->prologue, "own_tape");
    ir_op(&cutter->epilogue, OP_TAPE_ADOPT, 2, (Value *[]){tape, own});
    return own;
}

static void give_own_tapes(Cutter *cutter) {
    const Op *loop = cutter->division->loop;
    ValueMap tapes = {.context = cutter->division->module->context};
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *tape = op_operand(op, i);
            if (tape->type->kind != TYPE_TAPE || ir_is_constant(tape) ||
                ir_is_defined_within(tape, loop))
                continue;
            if (!value_map_find(&tapes, tape))
                value_map_set(&tapes, tape, own_tape_for(cutter, tape));
            op_set_operand(op, i, value_map_find(&tapes, tape));
        }
    }
}

void cut_into_chunks(Division *division) {
    Module *module = division->module;
    Op *loop = division->loop;
    Cutter cutter = {division, builder_before(module, loop), .after = builder_after(module, loop)};
    build_nest(&cutter);
    loop->flags &= ~(unsigned)SHARING_FLAGS;
    for (int i = 0; i < loop->results.count; i++)
        join_carried(&cutter, i);
    give_own_tapes(&cutter);
    if (!division->facts.has_own_sums)
        make_callees_atomic(division);
    FOR_EACH (Area, area, division->footprint.areas) {
        if (*sharing_of(division, area) == SHARED_BY_COPIES)
            copy_area(&cutter, area);
        FOR_EACH (const Touch, touch, area->touches)
            if (*sharing_of(division, area) == SHARED_ATOMICALLY && touch->kind == TOUCH_SUMS)
                make_atomic(module, touch->op);
    }
    copy_scratch(&(ScratchSite){module, loop, cutter.chunks, loop, cutter.own_tape, "own"});
}
