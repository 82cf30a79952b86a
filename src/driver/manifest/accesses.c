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

void put_accesses(Logic *logic, JsonPlace object, Function *entry) {
    const Program *program = program_of(logic->module, logic_prepared(logic, entry));
    const PointsTo *points_to = analyze_points_to(program, false);
    const EffectTable *table = analyze_effects(program, analyze_views(program, points_to), NULL);
    MemoryUse use = {points_to, effects_of(table, program->entry->body->last),
                     find_subscripts(program, points_to)};
    JsonPlace array = put_array(json_at(object, "accesses"));
    for (int i = 0; i < object_count(points_to); i++)
        if (object_at(points_to, i)->argument &&
            (bitset_has(&use.effects->reads, i) || bitset_has(&use.effects->writes, i)))
            put_access(array, &use, i);
    put_bool(json_at(object, "keeps_memory"), may_keep_memory(program, points_to));
}
