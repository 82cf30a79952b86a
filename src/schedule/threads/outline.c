// outline.c: moves the body of each threaded loop into a function.
#include "schedule/schedule.h"

#include "ir/clone.h"

// A cast or a string reads better where it is used than as a parameter.
static void sink_conversions(Module *module, const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        for (int i = 0; i < op->operands.count; i++) {
            const Value *value = op_operand(op, i);
            if (value->name || !ir_defined_by(value, OP_CONVERT) ||
                ir_is_defined_within(value, loop))
                continue;
            Builder b = builder_before(module, op);
            op_set_operand(op, i, ir_convert(&b, op_operand(value->op, 0), value->type));
        }
    }
}

static ValueList find_captures(Context *context, const Op *loop) {
    ValueList captures = {0};
    PointerSet *seen = NULL;
    FOR_EACH_NESTED_OP (op, loop->regions[0]) {
        for (int i = 0; i < op->operands.count; i++) {
            Value *value = op_operand(op, i);
            bool is_given = !ir_is_defined_within(value, loop) || value == loop_counter(loop);
            if (is_given && !ir_is_constant(value) && pointer_set_add(context, &seen, value))
                PUSH(context, captures, value);
        }
    }
    return captures;
}

static void outline(Logic *logic, const Function *owner, Op *loop) {
    Module *module = logic->module;
    Context *context = module->context;
    Function *chunk = module_add_function(module, format(context, "%s_chunk", owner->name),
                                          LINKAGE_INTERNAL, NULL);
    chunk->location = loop->location;
    chunk->comment =
        format(context, "One thread's share of the loop on line %d.", loop->location.line);
    chunk->body = region_new(module);
    sink_conversions(module, loop);
    ValueList captures = find_captures(context, loop);
    ValueMap map = {.context = context};
    FOR_EACH (Value *const, capture, captures) {
        Value *argument =
            region_add_argument(module, chunk->body, (*capture)->type, (*capture)->name);
        argument->declared = (*capture)->declared;
        value_map_set(&map, *capture, argument);
    }
    Builder b = builder_at_end(module, chunk->body);
    b.location = loop->location;
    ir_yield(&b, clone_region_ops(&b, loop->regions[0], &map));
    while (loop->regions[0]->last->previous)
        op_erase(loop->regions[0]->last->previous);
    b = builder_within(&b, loop->regions[0]);
    ir_call(&b, chunk, captures);
    tidy_function(module, chunk, logic->level);
}

static void outline_in(Logic *logic, const Function *function) {
    OpList loops = region_ops_with(logic->module->context, function->body, OP_FOR);
    FOR_EACH (Op *const, loop, loops) {
        if ((*loop)->results.count) // A pass has made one chunk depend on another.
            (*loop)->flags &= ~(unsigned)OP_THREADED;
        if ((*loop)->flags & OP_THREADED)
            outline(logic, function, *loop);
    }
}

void outline_chunks(Logic *logic, FunctionList functions) {
    FOR_EACH (Function *const, function, functions)
        if ((*function)->body)
            outline_in(logic, *function);
}
