// frames.c: moves large local arrays from the stack to a tape.
//
// A frame outgrows its source's by the shadows of its arrays, and by the arrays of the calls that
// were inlined. An array of unknown length stays on the stack whenever it turns out to be short.
#include "schedule/schedule.h"

#include "analysis/loops/range.h"
#include "analysis/memory/escape.h"
#include "emit/emit.h"
#include "ir/builder.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "support/pointer_map.h"
#include "transform/derive/sweeps/sweep.h"

#include <stdlib.h>

// In bytes.
enum { LARGEST_FRAME = 256 << 10, LARGEST_RECURSIVE_FRAME = 1 << 10, SMALLEST_MOVED = 256 };
// The source's stack had space for one array of unknown length, so the first stays, unless its rows
// are larger than this: each of those may have been on the stack of another thread.
enum { LARGEST_KEPT_ROW = 4 << 10 };
enum { ARRAYS_IN_FRAME = 4 }; // Each array of unknown length may fill one such part of a frame.

typedef struct {
    Module *module;
    Function *function;
    PointerMap *tapes; // By region.
} FrameShrinker;

void drop_forgets(const Op *variable) {
    FOR_EACH_USE (use, op_result(variable))
        if (use->user->code == OP_FORGET)
            op_erase(use->user);
}

// A tape that lasts as long as the region runs.
static Value *tape_for(FrameShrinker *frame, Region *region) {
    Value *tape = pointer_map_find(frame->tapes, region);
    if (tape)
        return tape;
    Builder start = builder_before(frame->module, region->first);
    Builder end = builder_before(frame->module, region->last);
    tape = ir_open_tape(&start, &end, "arrays");
    pointer_map_set(frame->module->context, &frame->tapes, region, tape);
    return tape;
}

// The outermost op around `op` that runs on the same thread, and that is a loop if `is_loop`. If
// there is none, `op` itself.
static Op *outermost(Op *op, bool is_loop) {
    Op *found = op;
    for (; op && !(op->flags & OP_THREADED); op = op_enclosing(op))
        found = !is_loop || op_is_loop(op) ? op : found;
    return found;
}

static Value *take(Builder *b, Value *tape, const Type *pointer, Value *count) {
    count = ir_convert(b, count, ir_type(b, TYPE_SIZE));
    if (type_size(pointer->element) > 1)
        return ir_take(b, tape, pointer->element, count);
    const Type *unit = ir_type(b, TYPE_LONG_DOUBLE); // Untyped storage is aligned for anything.
    return ir_convert(b, ir_take(b, tape, unit, count_for(b, count, unit)), pointer);
}

static int64_t element_size(const Op *op) { return type_size(op_result(op)->type->element); }

static void move_variable(FrameShrinker *frame, Op *variable) {
    Op *place = outermost(variable, true);
    Value *tape = tape_for(frame, place->parent);
    Builder b = builder_before(frame->module, place);
    Value *storage = take(&b, tape, op_result(variable)->type, ir_size(b.module, 1));
    drop_forgets(variable);
    op_replace(variable, storage);
}

static int64_t total_size(OpList variables) {
    int64_t total = 0;
    FOR_EACH (Op *const, variable, variables)
        total += element_size(*variable);
    return total;
}

// By size, and then by place in the function.
static int compare_variables(const void *first, const void *second) {
    const Op *x = *(Op *const *)first, *y = *(Op *const *)second;
    int64_t excess = element_size(x) - element_size(y);
    return excess ? (excess > 0) - (excess < 0) : x->index - y->index;
}

// The largest go first.
static void move_variables(FrameShrinker *frame, OpList variables, int64_t limit) {
    int64_t total = total_size(variables);
    if (total <= limit)
        return;
    ir_number(frame->function->body);
    qsort((void *)variables.items, (size_t)variables.count, sizeof(Op *), compare_variables);
    while (total > limit && element_size(LAST(variables)) >= SMALLEST_MOVED) {
        total -= element_size(LAST(variables));
        move_variable(frame, POP(variables));
    }
}

//   double d_a[n];   =>   double local[n <= most ? n : 1], *d_a = n <= most ? local : take(n);
static void move_if_long(FrameShrinker *frame, Op *array, int64_t most) {
    Value *count = op_operand(array, 0), *storage = op_result(array);
    if (value_range(count).high <= (long double)most)
        return;
    bool outlives = may_outlive_region(frame->module->context, array);
    Value *tape = tape_for(frame, outlives ? outermost(array, false)->parent : array->parent);
    Builder b = builder_before(frame->module, array);
    Value *is_short = ir_binary(&b, OP_LE, count, ir_constant(&b, count, (long double)most));
    is_short->name = "fits";
    op_set_operand(array, 0, ir_select(&b, is_short, count, ir_constant(&b, count, 1)));

    b = builder_after(frame->module, array);
    Op *branch = ir_if(&b, is_short);
    Builder otherwise = builder_within(&b, branch->regions[1]);
    Value *taken = take(&otherwise, tape, storage->type, count);
    Value *chosen = ir_if_result(b.module, branch, ir_undefined(b.module, storage->type), taken);
    ir_replace_uses(storage, chosen);
    op_set_operand(branch->regions[0]->last, 0, storage);
    storage->name = "room";
}

// A copy of one of the user's functions keeps its own arrays.
static OpList added_arrays(const FrameShrinker *frame, Opcode code) {
    OpList arrays = {0};
    FOR_EACH_NESTED_OP (op, frame->function->body)
        if (op->code == code &&
            (frame->function->origin == ORIGIN_GENERATED || op->location.inlined_at))
            PUSH(frame->module->context, arrays, op);
    return arrays;
}

static int64_t largest_frame(Module *module, Function *function) {
    return is_recursive(module, function) ? LARGEST_RECURSIVE_FRAME : LARGEST_FRAME;
}

int64_t spare_frame_bytes(Module *module, Function *function) {
    FrameShrinker frame = {.module = module, .function = function};
    return largest_frame(module, function) - total_size(added_arrays(&frame, OP_VARIABLE));
}

void move_off_stack(Module *module, Op *variable) {
    move_variable(&(FrameShrinker){.module = module}, variable);
}

void shrink_frame(Module *module, Function *function) {
    FrameShrinker frame = {.module = module, .function = function};
    OpList variables = added_arrays(&frame, OP_VARIABLE);
    OpList arrays = added_arrays(&frame, OP_STACK_ARRAY);
    int kept = arrays.count && element_size(arrays.items[0]) <= LARGEST_KEPT_ROW;
    if (total_size(variables) <= LARGEST_RECURSIVE_FRAME && arrays.count == kept)
        return;
    int64_t limit = largest_frame(module, function);
    move_variables(&frame, variables, limit);
    for (int i = kept; i < arrays.count; i++) {
        int64_t size = element_size(arrays.items[i]);
        move_if_long(&frame, arrays.items[i], limit / ARRAYS_IN_FRAME / (size ? size : 1));
    }
    if (module->context->verify_passes)
        ir_verify(module, function, "shrinking its frame");
}
