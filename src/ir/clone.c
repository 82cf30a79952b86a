// clone.c: copies IR, renaming its values through a map.
#include "ir/clone.h"

void value_map_set(ValueMap *map, const Value *key, Value *image) {
    pointer_map_set(map->context, &map->entries, key, image);
}

Value *value_map_find(const ValueMap *map, const Value *key) {
    return pointer_map_find(map->entries, key);
}

Value *value_map_get(const ValueMap *map, Value *key) {
    Value *value = value_map_find(map, key);
    return value ? value : key;
}

static void clone_region(Module *module, const Region *source, Region *region, ValueMap *map) {
    for (int i = 0; i < source->arguments.count; i++) {
        const Value *argument = source->arguments.items[i];
        Value *copy = region_add_argument(module, region, argument->type, argument->name);
        copy->declared = argument->declared;
        copy->index = argument->index;
        value_map_set(map, argument, copy);
    }
    Builder b = builder_at_end(module, region);
    FOR_EACH_OP (op, source)
        clone_op(&b, op, map);
}

Op *clone_op(Builder *b, const Op *op, ValueMap *map) {
    Op *copy = op_new(b->module, op->code, op->location);
    copy->flags = op->flags;
    copy->field = op->field;
    copy->provenance = op->provenance;
    copy->origin = op->origin;
    copy->scratch = op->scratch;
    for (int i = 0; i < op->operands.count; i++)
        op_add_operand(b->module, copy, value_map_get(map, op_operand(op, i)));
    for (int i = 0; i < op->region_count; i++)
        clone_region(b->module, op->regions[i], op_add_region(b->module, copy), map);
    for (int i = 0; i < op->results.count; i++) {
        const Value *result = op->results.items[i];
        Value *image = op_add_result(b->module, copy, result->type, result->name);
        image->index = result->index;
        value_map_set(map, result, image);
    }
    op_move(copy, b->region, b->next);
    return copy;
}

Op *duplicate_op(Builder *b, const Op *op) {
    return clone_op(b, op, &(ValueMap){.context = b->module->context});
}

Op *put_under_test(Module *module, Op *op, Value *test) {
    Builder b = builder_before(module, op);
    Op *branch = ir_if(&b, test);
    b = builder_within(&b, branch->regions[1]);
    Op *other = duplicate_op(&b, op);
    op_move(op, branch->regions[0], branch->regions[0]->last);
    FOR_EACH (Value *const, result, op->results) {
        ir_replace_uses(*result, op_add_result(module, branch, (*result)->type, (*result)->name));
        op_add_operand(module, branch->regions[0]->last, *result);
        op_add_operand(module, branch->regions[1]->last, other->results.items[(*result)->position]);
    }
    return other;
}

Op *ir_for_like(Builder *b, const Op *model, Value *lower, Value *upper, ValueMap *map) {
    Op *loop = ir_for(b, lower, upper, loop_counter(model)->name);
    loop->flags = model->flags & OP_DOWNWARD;
    value_map_set(map, loop_counter(model), loop_counter(loop));
    return loop;
}

Builder builder_over_range(Builder *b, const Op *loop, ValueMap *map) {
    Op *copy = ir_for_like(b, loop, op_operand(loop, 0), op_operand(loop, 1), map);
    copy->flags = 0;
    return builder_within(b, copy->regions[0]);
}

ValueList clone_region_ops(Builder *b, const Region *region, ValueMap *map) {
    for (const Op *op = region->first; op != region->last; op = op->next)
        clone_op(b, op, map);
    ValueList yielded = op_operand_values(map->context, region->last, 0);
    for (int i = 0; i < yielded.count; i++)
        yielded.items[i] = value_map_get(map, yielded.items[i]);
    return yielded;
}

Region *clone_body(Module *module, const Region *body) {
    Region *copy = region_new(module);
    ValueMap map = {.context = scratch_open(module->context)};
    clone_region(module, body, copy, &map);
    scratch_close(map.context);
    return copy;
}

Function *clone_function(Module *module, const Function *function, const char *name) {
    Function *copy = module_add_function(module, name, LINKAGE_INTERNAL, function->signature);
    copy->results = (TypeList){0};
    for (int i = 0; i < function->results.count; i++)
        PUSH(module->context, copy->results, function->results.items[i]);
    copy->location = function->location;
    copy->origin = ORIGIN_REWRITTEN;
    copy->flags = function->flags & (FUNCTION_KERNEL | FUNCTION_NEVER_RETURNS);
    copy->bounds = function->bounds;
    copy->body = clone_body(module, function->body);
    return copy;
}

Function *clone_unlisted(Module *module, const Function *function) {
    Function *copy = clone_function(module, function, function->name);
    (void)POP(module->functions);
    return copy;
}

Function *clone_working_copy(Module *module, Function *function) {
    Function *copy = clone_function(module, function, function->name);
    copy->origin = ORIGIN_WORKING_COPY;
    copy->source = original_of(function);
    copy->derivation = function->derivation;
    return copy;
}

Function *clone_alike(Module *module, const Function *function) {
    Function *copy = clone_function(module, function, function->name);
    copy->origin = function->origin == ORIGIN_GENERATED ? ORIGIN_GENERATED : ORIGIN_REWRITTEN;
    copy->comment = function->comment;
    return copy;
}

void redirect_to_copies(Copier *copier, const Region *region) {
    FOR_EACH_NESTED_OP (op, region)
        if (op->code == OP_CALL && op_callee(op))
            op_set_callee(copier->module, op,
                          copier->callee_for ? copier->callee_for(copier, op)
                                             : copy_call_graph(copier, op_callee(op)));
}

// A copy is entered in the map before its calls are followed, which is how recursion ends.
Function *copy_call_graph(Copier *copier, Function *root) {
    Function *copy = root->body ? pointer_map_find(copier->copies, root) : root;
    if (copy)
        return copy;
    copy = copier->clone(copier, root);
    pointer_map_set(copier->module->context, &copier->copies, root, copy ? copy : root);
    if (!copy)
        return root;
    redirect_to_copies(copier, copy->body);
    if (copier->finish)
        copier->finish(copier, root, copy);
    return copy;
}
