// accesses.c: says what a function may do with the caller's memory, so that a caller knows which
// arrays need a size, and which it has to copy to keep them as they are.
#include "driver/manifest/writer.h"

#include "analysis/memory/effects.h"
#include "support/route.h"

#include <string.h>

typedef struct {
    const PointsTo *points_to;
    const Effects *effects;
    Subscripts subscripts;
    BitSet freed;
} MemoryUse;

static void put_access(JsonPlace array, const MemoryUse *use, int number) {
    const Object *object = object_at(use->points_to, number);
    BitSet alone = {0};
    bitset_add(array.context, &alone, number);
    const char *path = object->is_summary ? NULL : object_path(use->points_to, number);
    JsonPlace access = put_object(array);
    put_string(json_at(access, "parameter"), object->argument->name);
    put_string(json_at(access, "path"),
               path ? canonical_route(array.context, path, strlen(path)) : NULL);
    put_bool(json_at(access, "writes"), bitset_has(&use->effects->writes, number));
    put_bool(json_at(access, "frees"), bitset_has(&use->freed, number));
    put_bool(json_at(access, "subscripts"),
             object->type && is_subscripted(use->subscripts, &alone, object->type));
}

// Such a call may run code of the program that the analysis has not seen.
static bool is_unseen_call(const Op *op) {
    return op->code == OP_CALL && (!op_callee(op) || op_callee(op)->refusal);
}

static bool may_keep_memory(const Program *program, const PointsTo *points_to) {
    FOR_EACH (Op *const, op, program->ops)
        if (is_unseen_call(*op))
            return true;
    BitSet lasting = {0};
    for (int i = 0; i < object_count(points_to); i++)
        if (i == FOREIGN_OBJECT || object_at(points_to, i)->global)
            bitset_add(program->context, &lasting, i);
    close_over_contents(points_to, &lasting);
    FOR_EACH_BIT (object, &lasting)
        if (object_at(points_to, object)->kind == OBJECT_HEAP)
            return true;
    return false;
}

static BitSet freed_objects(const Program *program, const PointsTo *points_to) {
    BitSet freed = {0};
    FOR_EACH (Op *const, op, program->ops) {
        const Value *block = (*op)->code == OP_REALLOC ? op_operand(*op, 0) : op_freed_block(*op);
        if (block)
            bitset_unite(program->context, &freed, pointees(points_to, block));
    }
    return freed;
}

// The globals, and all that they may lead to.
static BitSet behind_globals(Context *context, const PointsTo *points_to) {
    BitSet objects = {0};
    for (int i = 0; i < object_count(points_to); i++)
        if (object_at(points_to, i)->global)
            bitset_add(context, &objects, i);
    close_over_contents(points_to, &objects);
    return objects;
}

static bool may_store_address(const Op *op) {
    if (op->code == OP_STORE)
        return type_holds_address(op_operand(op, 1)->type);
    OpAccesses accesses = op_accesses(op);
    for (int i = 0; i < accesses.count; i++)
        if (accesses.items[i].action & MEMORY_WRITE)
            return true;
    return false;
}

// Whether a function that only a pointer leads to may do so.
static bool targets_store_addresses(const Program *program) {
    FunctionList reached = reachable_functions(program->module, program->entry);
    FOR_EACH (Function *const, function, reached)
        if ((*function)->refusal ||
            ((*function)->body && !function_list_contains(program->functions, *function) &&
             region_find_op((*function)->body, may_store_address)))
            return true;
    return false;
}

// Says which addresses the function may leave in the globals, or in the blocks behind those.
static void put_kept(JsonPlace array, const Program *program) {
    const PointsTo *points_to = analyze_points_to(program, !targets_store_addresses(program));
    BitSet kept = behind_globals(array.context, points_to), in_blocks = {0};
    bool arguments = false, arguments_in_blocks = false, globals_in_blocks = false;
    FOR_EACH_BIT (number, &kept) {
        const Object *object = object_at(points_to, number);
        arguments |= object->argument != NULL;
        if (object->kind == OBJECT_HEAP || (object->kind == OBJECT_BEYOND && object->global))
            bitset_unite(array.context, &in_blocks, &object->contents);
    }
    FOR_EACH_BIT (number, &in_blocks) {
        const Object *object = object_at(points_to, number);
        arguments_in_blocks |= object->argument != NULL;
        globals_in_blocks |= object->kind == OBJECT_GLOBAL && !object->global->is_constant;
        globals_in_blocks |= object->kind == OBJECT_FUNCTION;
    }
    if (arguments)
        put_string(array, "arguments");
    if (arguments_in_blocks)
        put_string(array, "arguments_in_blocks");
    if (globals_in_blocks)
        put_string(array, "globals_in_blocks");
}

void put_accesses(Logic *logic, JsonPlace object, Function *entry) {
    const Program *program = program_of(logic->module, logic_prepared(logic, entry));
    const PointsTo *points_to = analyze_points_to(program, false);
    const EffectTable *table = analyze_effects(program, analyze_views(program, points_to), NULL);
    MemoryUse use = {points_to, effects_of(table, program->entry->body->last),
                     find_subscripts(program, points_to), freed_objects(program, points_to)};
    BitSet kept = behind_globals(program->context, points_to);
    JsonPlace array = put_array(json_at(object, "accesses"));
    for (int i = 0; i < object_count(points_to); i++)
        if (object_at(points_to, i)->argument &&
            (bitset_has(&use.effects->reads, i) || bitset_has(&use.effects->writes, i) ||
             bitset_has(&use.freed, i) || bitset_has(&kept, i)))
            put_access(array, &use, i);
    put_bool(json_at(object, "keeps_memory"), may_keep_memory(program, points_to));
    put_kept(put_array(json_at(object, "keeps")), program);
}
