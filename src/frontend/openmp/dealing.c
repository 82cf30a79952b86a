// dealing.c: lowers one thread's part of a shared loop, as a static schedule deals it out.
#include "frontend/openmp/openmp.h"

// ---- Loops of adc's own ----

CountedLoop begin_counted_loop(Lowering *lowering, Value *first, Value *end, const char *name) {
    CountedLoop loop = {.variable = new_variable(lowering, first->type, name)};
    BasicBlock *inside = new_block(lowering);
    loop.head = new_block(lowering);
    loop.latch = new_block(lowering);
    loop.after = new_block(lowering);
    ir_store(&lowering->b, loop.variable, first);
    start_sharing(lowering, loop.head);
    fall_into(lowering, loop.head);
    loop.counter = ir_load(&lowering->b, loop.variable);
    branch(lowering, ir_binary(&lowering->b, OP_LT, loop.counter, end), inside, loop.after, inside);
    return loop;
}

static Value *successor(Builder *b, Value *x) { return ir_add(b, x, ir_constant(b, x, 1)); }

void end_counted_loop(Lowering *lowering, const CountedLoop *loop) {
    ir_store(&lowering->b, loop->variable, successor(&lowering->b, loop->counter));
    jump(lowering, loop->head, loop->after);
}

// ---- Iterations ----

// Iteration k, of `count`, has the counter `start + k * stride`.
typedef struct {
    Value *counter; // Its address.
    Value *start, *stride, *count;
} Iterations;

static Value *as_long(Lowering *lowering, Value *integer) {
    return ir_convert(&lowering->b, integer, basic_type(lowering, TYPE_OFFSET));
}

static Value *counter_of(Lowering *lowering, CXCursor initialization) {
    CursorList parts = cursor_children(lowering->context, initialization);
    return cursor_map_find(&lowering->locals, clang_getCursorReferenced(parts.items[0]));
}

// OpenMP allows a loop's condition and step no other effects, so they can be run ahead.
static Value *count_iterations(Lowering *lowering, CXCursor condition, CXCursor step) {
    Builder *b = &lowering->b;
    Value *count = new_variable(lowering, basic_type(lowering, TYPE_OFFSET), "iterations");
    ir_store(b, count, integer_constant(lowering, TYPE_OFFSET, 0));
    BasicBlock *head = new_block(lowering), *inside = new_block(lowering),
               *after = new_block(lowering);
    fall_into(lowering, head);
    branch(lowering, lower_condition(lowering, condition), inside, after, inside);
    ir_store(b, count, successor(b, ir_load(b, count)));
    lower_effects(lowering, step);
    jump(lowering, head, after);
    return ir_load(b, count);
}

static Iterations find_iterations(Lowering *lowering, CursorList parts) {
    Builder *b = &lowering->b;
    if (parts.count != 4)
        refuse(lowering, NULL, "a shared loop needs a start, a condition and a step");
    lower_statement(lowering, parts.items[0]);
    Iterations all = {.counter = counter_of(lowering, parts.items[0])};
    if (!all.counter || !is_integer(all.counter->type->element))
        refuse(lowering, "count with an integer, or give it schedule(dynamic)",
               "this loop can tell which thread runs each iteration, and has no integer counter");
    all.start = ir_load(b, all.counter);
    lower_effects(lowering, parts.items[2]);
    Value *second = as_long(lowering, ir_load(b, all.counter));
    all.stride = ir_sub(b, second, as_long(lowering, all.start));
    ir_store(b, all.counter, all.start);
    all.count = count_iterations(lowering, parts.items[1], parts.items[2]);
    return all;
}

typedef ARRAY(Iterations) Nest; // The outermost loop comes first.

static bool has_counter_in_header(Lowering *lowering, CursorList parts, const Value *counter) {
    for (int i = 0; i < parts.count - 1; i++) {
        MentionList mentions = find_mentions(lowering->context, parts.items[i]);
        FOR_EACH (const Mention, mention, mentions)
            if (cursor_map_find(&lowering->locals, mention->variable) == counter)
                return true;
    }
    return false;
}

static Nest find_nest(Lowering *lowering, CursorList loops, ClauseList clauses) {
    Nest nest = {0};
    bool is_box = loops.count == collapse_depth(clauses);
    FOR_EACH (const CXCursor, loop, loops) {
        CursorList parts = cursor_children(lowering->context, *loop);
        FOR_EACH (const Iterations, outer, nest)
            is_box &= !has_counter_in_header(lowering, parts, outer->counter);
        Iterations level = find_iterations(lowering, parts);
        PUSH(lowering->context, nest, level);
    }
    if (!is_box || !nest.count)
        refuse(lowering, DYNAMIC_ADVICE,
               "this loop can tell which thread runs each iteration, and its 'collapse' is not of "
               "a plain rectangle");
    return nest;
}

static void set_counters(Lowering *lowering, Nest nest, Value *iteration) {
    Builder *b = &lowering->b;
    const Type *type = iteration->type;
    for (int i = nest.count - 1; i >= 0; i--) {
        const Iterations *level = &nest.items[i];
        Value *steps = i ? ir_binary(b, OP_REM, iteration, level->count) : iteration;
        iteration = i ? ir_div(b, iteration, level->count) : NULL;
        Value *offset = ir_mul(b, steps, ir_convert(b, level->stride, type));
        Value *counter = ir_add(b, ir_convert(b, level->start, type), offset);
        ir_store(b, level->counter, ir_convert(b, counter, level->start->type));
    }
}

// ---- A thread's part ----

// As in GCC and Clang, the first threads take one more each if the count does not divide.
static Value *start_of_part(Lowering *lowering, Value *count, Value *number) {
    Builder *b = &lowering->b;
    Value *threads = as_long(lowering, lowering->thread.count);
    Value *even = ir_mul(b, ir_div(b, count, threads), number);
    Value *rest = ir_binary(b, OP_REM, count, threads);
    return ir_add(b, even, ir_select(b, ir_binary(b, OP_LT, number, rest), number, rest));
}

static void skip_other_chunks(Lowering *lowering, const CountedLoop *loop, Value *chunk) {
    Builder *b = &lowering->b;
    Value *threads = as_long(lowering, lowering->thread.count);
    Value *owner =
        ir_binary(b, OP_REM, ir_div(b, as_long(lowering, loop->counter), chunk), threads);
    Value *is_own = ir_binary(b, OP_EQ, owner, as_long(lowering, lowering->thread.number));
    BasicBlock *own = new_block(lowering);
    branch(lowering, is_own, own, loop->latch, own);
}

void lower_dealt_loop(Lowering *lowering, CXCursor statement, ClauseList clauses) {
    Builder *b = &lowering->b;
    CursorList loops = collapsed_loops(lowering->context, statement, clauses);
    CXCursor body = cursor_last_child(lowering->context, LAST(loops));
    SharedLoop *sharing = lowering->next_sharing;
    Nest nest = find_nest(lowering, loops, clauses);
    Iterations all = nest.items[0];
    for (int i = 1; i < nest.count; i++)
        all.count = ir_mul(b, all.count, nest.items[i].count);
    Value *chunk = lower_chunk_size(lowering, clauses, statement);
    Value *number = as_long(lowering, lowering->thread.number);
    Value *first = chunk ? ir_constant(b, number, 0) : start_of_part(lowering, all.count, number);
    Value *end = chunk ? all.count : start_of_part(lowering, all.count, successor(b, number));

    const Type *type = nest.count > 1 ? all.count->type : promoted_type(lowering, all.start->type);
    first = ir_convert(b, first, type);
    CountedLoop loop = begin_counted_loop(lowering, first, ir_convert(b, end, type), "iteration");
    begin_iteration(lowering, sharing);
    if (chunk)
        skip_other_chunks(lowering, &loop, chunk);
    set_counters(lowering, nest, loop.counter);
    lower_breakable(lowering, body, loop.after, loop.latch);
    fall_into(lowering, loop.latch);
    end_iteration(lowering, sharing);
    end_counted_loop(lowering, &loop);
}
