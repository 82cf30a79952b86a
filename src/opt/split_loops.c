// split_loops.c: moves what a shared loop carries, other than sums, to a loop of its own.
//
// A maximum, say, is then a short serial pass over an array that the threads have filled, and so is
// its adjoint.
#include "opt/passes.h"

#include "analysis/loops/chain.h"
#include "opt/fold.h"

typedef struct {
    Module *module;
    Op *loop;
    IntList positions;
    ValueMap moved; // The values that depend on those carried.
    OpList ops;     // The ops of the body that compute them.
    ValueList inputs;
} SerialWork;

static bool reads_moved(const SerialWork *work, const Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        for (int i = 0; i < op->operands.count; i++)
            if (value_map_find(&work->moved, op_operand(op, i)))
                return true;
    return false;
}

static void add_input(SerialWork *work, Value *value) {
    if (ir_region_of(value) != work->loop->regions[0] || value == loop_counter(work->loop) ||
        value_map_find(&work->moved, value))
        return;
    FOR_EACH (Value *const, input, work->inputs)
        if (*input == value)
            return;
    PUSH(work->module->context, work->inputs, value);
}

// Fails if the op does more than compute.
static bool add_inputs(SerialWork *work, const Op *outer) {
    FOR_EACH_OP_FROM (op, outer) {
        if (op->code != OP_IF && op->code != OP_YIELD && !op_is_pure(op))
            return false;
        for (int i = 0; i < op->operands.count; i++)
            add_input(work, op_operand(op, i));
    }
    return true;
}

static bool find_recurrence(SerialWork *work) {
    const Op *loop = work->loop, *yield = loop->regions[0]->last;
    FOR_EACH (const int, position, work->positions) {
        Value *argument = loop_carried(loop, *position).argument;
        value_map_set(&work->moved, argument, argument);
    }
    for (Op *op = loop->regions[0]->first; op != yield; op = op->next) {
        if (!reads_moved(work, op))
            continue;
        if (!add_inputs(work, op))
            return false;
        PUSH(work->module->context, work->ops, op);
        FOR_EACH (Value *const, result, op->results)
            value_map_set(&work->moved, *result, *result);
    }
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        if (value_map_find(&work->moved, carried.argument))
            add_input(work, carried.next);
        else if (value_map_find(&work->moved, carried.next))
            return false;
    }
    FOR_EACH (Value *const, input, work->inputs)
        if (is_pointer((*input)->type) || (*input)->kind == VALUE_ARGUMENT)
            return false;
    return true;
}

static Value *distance_from_start(Builder *b, const Op *loop, Value *counter) {
    Value *end = folded_convert(b, counter, ir_type(b, TYPE_SIZE));
    return folded_binary(b, OP_SUB, end, folded_convert(b, op_operand(loop, 0), end->type));
}

static Value *cell_of(Builder *b, const Op *loop, Value *array) {
    return ir_index(b, array, distance_from_start(b, loop, loop_counter(loop)));
}

static void pass_inputs(const SerialWork *work, Value *tape, Op *second, ValueMap *map) {
    Op *first = work->loop;
    Module *module = work->module;
    Builder before = builder_before(module, first);
    Value *end = folded_maximum(&before, op_operand(first, 0), op_operand(first, 1));
    Value *count = distance_from_start(&before, first, end);
    Builder writer = builder_within(&before, first->regions[0]);
    Builder reader = builder_within(&before, second->regions[0]);
    FOR_EACH (Value *const, input, work->inputs) {
        const char *name =
            format(module->context, "each_%s", (*input)->name ? (*input)->name : "term");
        Value *array = folded_take(&before, tape, (*input)->type, count, name);
        ir_store(&writer, cell_of(&writer, first, array), *input);
        value_map_set(map, *input, ir_load(&reader, cell_of(&reader, second, array)));
    }
}

static void move_recurrence(const SerialWork *work) {
    Module *module = work->module;
    Op *first = work->loop;
    Builder before = builder_before(module, first), b = builder_after(module, first);
    Value *tape = ir_open_tape(&before, &b, "terms");
    ValueMap map = {.context = module->context};
    Op *second = ir_for_like(&b, first, op_operand(first, 0), op_operand(first, 1), &map);
    pass_inputs(work, tape, second, &map);
    FOR_EACH (const int, position, work->positions) {
        Carried old = loop_carried(first, *position);
        Carried carried = loop_add_carried(module, second, old.initial, old.argument->name);
        value_map_set(&map, old.argument, carried.argument);
        ir_replace_uses(old.result, carried.result);
    }
    b = builder_within(&b, second->regions[0]);
    FOR_EACH (Op *const, op, work->ops)
        clone_op(&b, *op, &map);
    for (int i = work->positions.count - 1; i >= 0; i--) {
        Carried old = loop_carried(first, work->positions.items[i]);
        op_set_operand(second->regions[0]->last, i, value_map_get(&map, old.next));
        op_set_operand(first->regions[0]->last, old.result->position, old.argument);
    }
    for (int i = work->ops.count - 1; i >= 0; i--)
        op_erase(work->ops.items[i]);
    for (int i = work->positions.count - 1; i >= 0; i--)
        loop_remove_carried(first, work->positions.items[i]);
}

bool split_recurrences(Module *module, Op *loop, IntList positions) {
    SerialWork work = {module, loop, positions, .moved = {.context = module->context}};
    if (!positions.count || !find_recurrence(&work))
        return false;
    move_recurrence(&work);
    return true;
}

bool split_shared_loops(Module *module, Function *function) {
    bool changed = false;
    OpList loops = module->has_threads ? region_ops_with(module->context, function->body, OP_FOR)
                                       : (OpList){0};
    FOR_EACH (Op *const, loop, loops) {
        IntList positions = {0};
        for (int i = 0; ((*loop)->flags & OP_WORKSHARED) && i < (*loop)->results.count; i++) {
            Chain chain;
            if (loop_carried(*loop, i).argument->uses &&
                !find_chain(&chain, module->context, *loop, i))
                PUSH(module->context, positions, i);
        }
        changed |= split_recurrences(module, *loop, positions);
    }
    return changed;
}
