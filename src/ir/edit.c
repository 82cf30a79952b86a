// edit.c: the edits to ops and regions. Each keeps use lists and positions consistent.
#include "ir/ir.h"

#include <assert.h>

static void link_use(Use *use, Value *value) {
    use->value = value;
    use->previous = use->next = NULL;
    if (ir_is_constant(value))
        return;
    use->next = value->uses;
    if (use->next)
        use->next->previous = use;
    value->uses = use;
}

// Harmless if the use is unlinked already.
static void unlink_use(Use *use) {
    if (use->previous)
        use->previous->next = use->next;
    else if (use->value->uses == use)
        use->value->uses = use->next;
    if (use->next)
        use->next->previous = use->previous;
    use->previous = use->next = NULL;
}

// The frontend and the sweeps keep each value in a variable, until that is promoted.
static bool is_often_brief(Opcode code) {
    return code == OP_VARIABLE || code == OP_LOAD || code == OP_STORE || code == OP_ACCUMULATE ||
           code == OP_FORGET || code == OP_ANCHOR;
}

static Pool value_pool(const Op *op) {
    return op && is_often_brief(op->code) ? POOL_BRIEF_VALUES : POOL_VALUES;
}

Op *op_new(Module *module, Opcode code, Location location) {
    Pool pool = is_often_brief(code) ? POOL_BRIEF_OPS : POOL_OPS;
    Op *op = allocate_in(module->context, pool, 1, sizeof *op);
    op->code = code;
    op->location = location;
    return op;
}

// The first items of a list of pointers lie beside the uses and values that they point to.
static void *first_items(Module *module, Pool pool, int *capacity, int count) {
    *capacity = count;
    return allocate_in(module->context, pool, (size_t)count, sizeof(void *));
}

void op_add_operand(Module *module, Op *op, Value *value) {
    if (!op->operands.items)
        op->operands.items = first_items(module, value_pool(op), &op->operands.capacity, 2);
    Use *use = allocate_in(module->context, value_pool(op), 1, sizeof *use);
    use->user = op;
    use->position = op->operands.count;
    link_use(use, value);
    PUSH(module->context, op->operands, use);
}

void op_set_operand(Op *op, int position, Value *value) {
    unlink_use(op->operands.items[position]);
    link_use(op->operands.items[position], value);
}

void op_set_callee(Module *module, Op *call, Function *callee) {
    op_set_operand(call, 0, ir_function_address(module, callee));
}

void op_remove_operand(Op *op, int position) {
    unlink_use(op->operands.items[position]);
    op->operands.count--;
    for (int i = position; i < op->operands.count; i++) {
        op->operands.items[i] = op->operands.items[i + 1];
        op->operands.items[i]->position = i;
    }
}

static Value *append_value(Module *module, ValueList *list, Value model) {
    assert(model.type == model.type->plain);
    if (!list->items)
        list->items = first_items(module, value_pool(model.op), &list->capacity, 1);
    Value *value = allocate_in(module->context, value_pool(model.op), 1, sizeof *value);
    *value = model;
    value->position = list->count;
    PUSH(module->context, *list, value);
    return value;
}

static void remove_value(ValueList *list, int position) {
    list->count--;
    for (int i = position; i < list->count; i++) {
        list->items[i] = list->items[i + 1];
        list->items[i]->position = i;
    }
}

Value *op_add_result(Module *module, Op *op, const Type *type, const char *name) {
    return append_value(module, &op->results,
                        (Value){.kind = VALUE_RESULT, .type = type, .name = name, .op = op});
}

void op_remove_result(Op *op, int position) { remove_value(&op->results, position); }

Region *op_add_region(Module *module, Op *op) {
    assert(op->region_count < MOST_REGIONS);
    if (!op->regions)
        op->regions = NEW_ARRAY(module->context, Region *, MOST_REGIONS);
    Region *region = region_new(module);
    region->owner = op;
    op->regions[op->region_count++] = region;
    return region;
}

void op_set_scratch(Module *module, Op *op, ConstOpList labels) {
    ConstOpList *kept = NEW(module->context, ConstOpList);
    *kept = labels;
    op->scratch = kept;
}

Region *region_new(Module *module) { return NEW(module->context, Region); }

Value *region_add_argument(Module *module, Region *region, const Type *type, const char *name) {
    return append_value(
        module, &region->arguments,
        (Value){.kind = VALUE_ARGUMENT, .type = type, .name = name, .region = region});
}

void region_remove_argument(Region *region, int position) {
    remove_value(&region->arguments, position);
}

static void detach(Op *op) {
    if (!op->parent)
        return;
    *(op->previous ? &op->previous->next : &op->parent->first) = op->next;
    *(op->next ? &op->next->previous : &op->parent->last) = op->previous;
    op->parent = NULL;
    op->previous = op->next = NULL;
}

void op_move(Op *op, Region *region, Op *next) {
    if (op == next)
        return;
    detach(op);
    op->parent = region;
    op->next = next;
    op->previous = next ? next->previous : region->last;
    *(op->previous ? &op->previous->next : &region->first) = op;
    *(next ? &next->previous : &region->last) = op;
}

void region_move_ops(Region *source, Region *region, Op *next) {
    while (source->first && source->first->code != OP_YIELD)
        op_move(source->first, region, next);
}

static void drop_uses(Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        unlink_use(op->operands.items[i]);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_OP (inner, op->regions[i])
            drop_uses(inner);
}

void op_erase(Op *op) {
    drop_uses(op);
    detach(op);
}

void op_replace(Op *op, Value *replacement) {
    ir_replace_uses(op_result(op), replacement);
    op_erase(op);
}

void op_abandon(Module *module, Op *op) {
    FOR_EACH (Value *const, result, op->results)
        ir_replace_uses(*result, ir_zero(module, (*result)->type));
    op_erase(op);
}

void ir_replace_uses(Value *value, Value *replacement) {
    if (value == replacement)
        return;
    ir_named(replacement, value->name);
    FOR_EACH_USE (use, value)
        op_set_operand(use->user, use->position, replacement);
}

Carried loop_add_carried(Module *module, Op *loop, Value *initial, const char *name) {
    Region *body = loop->regions[0];
    int position = loop->results.count;
    op_add_operand(module, loop, initial);
    op_add_result(module, loop, initial->type, name);
    Value *argument = region_add_argument(module, body, initial->type, name);
    if (loop->code == OP_LOOP) {
        op_add_operand(module, body->last, op_operand(body->last, position));
        op_set_operand(body->last, position, argument);
    } else {
        op_add_operand(module, body->last, argument);
    }
    return loop_carried(loop, position);
}

void loop_continue_from(Op *second, const Op *first) {
    for (int i = 0; i < first->results.count; i++)
        op_set_operand(second, loop_first_initial(second) + i, first->results.items[i]);
}

void loop_remove_carried(Op *loop, int position) {
    op_remove_operand(loop->regions[0]->last, position);
    region_remove_argument(loop->regions[0], loop_first_argument(loop) + position);
    op_remove_operand(loop, loop_first_initial(loop) + position);
    op_remove_result(loop, position);
}

Value *ir_named(Value *value, const char *name) {
    if (!ir_is_constant(value) && !value->name)
        value->name = name;
    return value;
}

Value *append_parameter(Module *module, Function *function, const Type *type, const char *name) {
    TypeList parameters = {0};
    FOR_EACH (const Type *, parameter, function->signature->parameters)
        PUSH(module->context, parameters, *parameter);
    PUSH(module->context, parameters, type);
    function->signature =
        type_function(module->types, function->signature->element, parameters, false);
    const Type *passed = is_aggregate(type) ? type_pointer(module->types, type) : type;
    Value *argument = region_add_argument(module, function->body, passed->plain, name);
    argument->declared = type;
    return argument;
}
