// byte_moves.c: turns hand-written copies of bytes and words into block copies.
//
// An integer carries no shadow pointer, and only a piece of a float's derivative. A block copy
// takes both along.
//
//   for i < n: to[i] = from[i]     =>   memmove(to, from, n)
//   t = *a; *a = *b; *b = t        =>   memcpy(&t, a, 1); memcpy(a, b, 1); memcpy(b, &t, 1)
#include "analysis/loops/polynomial.h"
#include "transform/derive/subject/workspace.h"

// The load of the integer that the op stores with all its bits, or null.
static Op *moving_load(const Op *store) {
    if (store->code != OP_STORE || store->flags)
        return NULL;
    const Value *value = op_operand(store, 1);
    int64_t size = type_size(value->type);
    for (; is_integer(value->type) && type_size(value->type) >= size;
         value = op_operand(value->op, 0))
        if (!ir_defined_by(value, OP_CONVERT)) {
            Op *load = ir_defined_by(value, OP_LOAD);
            return load && !load->flags && type_size(value->type) == size ? load : NULL;
        }
    return NULL;
}

// The function's own memory may be copied to a buffer that shows nothing of what it holds.
static bool may_move_pointer(const Activity *activity, const Op *load, const Op *store) {
    const Value *source = op_operand(load, 0);
    if (moves_pointer_as_integer(activity, store))
        return true;
    FOR_EACH_BIT (object, pointees(activity->points_to, source))
        if (!object_at(activity->points_to, object)->allocation)
            return false;
    return is_raw_type(source->type->element) && may_pun(activity->views, source, CELL_POINTER) &&
           holds_pointer_to_varied(activity, source);
}

// ---- Loops ----

// Whether the address moves up by one element on each iteration.
static bool walks_upward(const Op *loop, const Value *address) {
    for (int i = 0; i < loop->results.count; i++)
        if (loop_carried(loop, i).argument == address) {
            const Op *step = ir_defined_by(op_yielded(loop, 0, i), OP_INDEX);
            return step && op_operand(step, 0) == address && ir_is_integer(op_operand(step, 1), 1);
        }
    const Op *index = ir_defined_by(address, OP_INDEX);
    if (!index || ir_region_of(ir_before_casts(op_operand(index, 0))) == loop->regions[0])
        return false;
    Polynomial rest;
    Polynomial slope =
        polynomial_split(polynomial_of(op_operand(index, 1)), loop_counter(loop), &rest);
    return polynomial_equal(slope, polynomial_constant(loop->flags & OP_DOWNWARD ? -1 : 1)) &&
           polynomial_is_invariant(rest, loop);
}

static bool is_copy_loop(const Op *load, const Op *store) {
    const Op *loop = op_enclosing(store);
    if (!loop || loop->code != OP_FOR || load->parent != store->parent)
        return false;
    FOR_EACH (Value *const, result, loop->results)
        if ((*result)->uses)
            return false;
    FOR_EACH_OP (op, store->parent)
        if (op != load && op != store && op->code != OP_YIELD && !op_is_pure(op))
            return false;
    return walks_upward(loop, op_operand(load, 0)) && walks_upward(loop, op_operand(store, 0));
}

// Such a loop would repeat the start of its source, which a block copy does not.
static void fail_if_source_is_overrun(Builder *b, Value *to, Value *from, Value *bytes) {
    Value *start = ir_convert(b, from, bytes->type);
    Value *distance = ir_sub(b, ir_convert(b, to, bytes->type), start);
    Value *is_within = ir_binary(b, OP_LT, distance, bytes);
    ir_fail_if(b, ir_binary(b, OP_AND, is_within, ir_compare_with_zero(b, OP_NE, distance)),
               "a loop copies bytes with derivatives onto those that it has yet to read",
               "copy each value by assignment");
}

// The loop's first iteration makes the whole copy, and the others are left out.
static void copy_at_once(Module *module, const Op *load, Op *store) {
    Op *loop = op_enclosing(store);
    Builder b = builder_before(module, loop);
    Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    Value *count = ir_convert(&b, ir_trip_count(&b, lower, upper), ir_type(&b, TYPE_SIZE));
    Value *bytes = ir_mul(&b, count, ir_size(module, type_size(op_result(load)->type)));
    Value *once = ir_convert(&b, ir_binary(&b, OP_LT, lower, upper), lower->type);
    if (loop->flags & OP_DOWNWARD)
        op_set_operand(loop, 0, ir_sub(&b, upper, once));
    else
        op_set_operand(loop, 1, ir_add(&b, lower, once));
    b = builder_before(module, store);
    Value *to = op_operand(store, 0), *from = op_operand(load, 0);
    fail_if_source_is_overrun(&b, to, from, bytes);
    ir_op(&b, OP_COPY, 3, (Value *[]){to, from, bytes});
    op_erase(store);
}

// ---- Single moves ----

// Whether what the load reads is overwritten in the same region, as in an exchange.
static bool is_then_overwritten(const Op *load) {
    FOR_EACH_USE (use, op_operand(load, 0))
        if (use->user->code == OP_STORE && use->position == 0 &&
            use->user->parent == load->parent && use->user->index > load->index)
            return true;
    return false;
}

// Reverse mode cannot tell a byte of a pointer from one of a float, so where both occur it can
// follow the byte only if no second copy of it stays behind. A copy into a plain buffer is still
// made, so that the copy out of it is seen to move a pointer, and is refused.
static bool can_move_as_block(const Activity *activity, const Op *load, const Op *store) {
    return !moves_pointer_as_integer(activity, store) || type_size(op_result(load)->type) > 1 ||
           is_then_overwritten(load) || activity->question->direction == DIRECTION_FORWARD ||
           !may_pun(activity->views, op_operand(load, 0), CELL_FLOAT);
}

// The variable is cleared after use, so that its shadow keeps no copy of a pointer.
static void move_as_block(Module *module, Op *load, Op *store) {
    Value *bytes = ir_size(module, type_size(op_result(load)->type));
    Builder b = builder_before(module, load);
    const Type *type =
        type_sequence(module->types, TYPE_ARRAY, ir_type(&b, TYPE_UNSIGNED_CHAR), bytes->integer);
    Value *held = ir_variable(&b, type, op_result(load)->name);
    ir_op(&b, OP_COPY, 3, (Value *[]){held, op_operand(load, 0), bytes});
    b = builder_before(module, store);
    ir_op(&b, OP_COPY, 3, (Value *[]){op_operand(store, 0), held, bytes});
    if (store->parent == load->parent)
        ir_clear(&b, held);
    op_erase(store);
}

// ---- All of them ----

bool rewrite_byte_moves(const Activity *activity) {
    const Program *program = activity->program;
    OpList loops = {0}, moves = {0};
    FOR_EACH (Op *const, store, program->ops) {
        const Op *load = moving_load(*store);
        if (!load || program->owners[load->index]->derivation == DERIVE_AS_CONSTANT)
            continue;
        bool moves_pointer = may_move_pointer(activity, load, *store);
        bool moves_pieces =
            is_raw_type(op_result(load)->type) && is_active(activity, op_result(load));
        if ((moves_pointer || moves_pieces) && is_copy_loop(load, *store))
            PUSH(context_of(activity), loops, *store);
        else if (moves_pointer && can_move_as_block(activity, load, *store))
            PUSH(context_of(activity), moves, *store);
    }
    FOR_EACH (Op *const, store, loops)
        copy_at_once(program->module, moving_load(*store), *store);
    FOR_EACH (Op *const, store, moves)
        move_as_block(program->module, moving_load(*store), *store);
    return loops.count + moves.count > 0;
}
