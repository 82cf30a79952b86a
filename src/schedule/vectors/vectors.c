// vectors.c: builds one vector op for each team, and has loops and branches pass whole vectors.
#include "schedule/schedule.h"

#include "opt/fold.h"
#include "opt/passes.h"
#include "opt/pipeline.h"
#include "schedule/vectors/teams.h"

#include <assert.h>
#include <string.h>

// ---- Teams ----

static Value *pack(Builder *b, Value **scalars, int count) {
    return ir_pack(b, (ValueList){.items = scalars, .count = count});
}

static Value *packed_operand(Builder *b, const LaneTeam *team, int position) {
    Value *scalars[LARGEST_TEAM];
    for (int lane = 0; lane < team->count; lane++)
        scalars[lane] = op_operand(team->members[lane], position);
    return pack(b, scalars, team->count);
}

// Memory holds truths as bytes. Gives null for a store.
static Value *vector_access(Builder *b, const LaneTeam *team) {
    Value *first = op_operand(team->members[0], 0);
    bool holds_truths = first->type->element->kind == TYPE_BOOL;
    Value *pointer = ir_lanes_pointer(
        b, holds_truths ? ir_cast_pointer(b, first, ir_type(b, TYPE_UNSIGNED_CHAR)) : first,
        team->count);
    if (team->last->code == OP_LOAD)
        return ir_convert(b, ir_load(b, pointer),
                          type_lanes(b->module->types, first->type->element, team->count));
    Value *lanes = ir_convert(b, packed_operand(b, team, 1), pointer->type->element);
    ir_op(b, team->last->code, 2, (Value *[]){pointer, lanes});
    return NULL;
}

static Value *vector_operation(Builder *b, const LaneTeam *team) {
    const Op *model = team->last;
    Value *operands[3];
    for (int i = 0; i < model->operands.count; i++)
        operands[i] = packed_operand(b, team, i);
    Op *op = ir_op(b, model->code, model->operands.count, operands);
    op->flags = model->flags;
    if (!op->results.count)
        op_add_result(b->module, op,
                      type_lanes(b->module->types, op_result(model)->type, team->count), NULL);
    return op_result(op);
}

// The name of its first lane, without the `_0`.
static const char *vector_name(Context *context, const Value *first) {
    const char *end = first->name ? strstr(first->name, "_0") : NULL;
    return end ? format(context, "%.*s", (int)(end - first->name), first->name) : first->name;
}

static void replace_with_lanes(Builder *b, Value *const *scalars, int count, Value *vector) {
    assert(count > 0);
    ir_named(vector, vector_name(b->module->context, scalars[0]));
    for (int lane = 0; lane < count; lane++) {
        scalars[lane]->name = NULL;
        ir_replace_uses(scalars[lane], ir_lane(b, vector, lane));
    }
}

// The members that give a value are left for dead code to remove.
static void replace_team(Module *module, const LaneTeam *team) {
    Builder b = builder_replacing(module, team->last);
    b.location.lane = 0;
    Value *vector = (op_is_scalar_access(team->last) ? vector_access : vector_operation)(&b, team);
    Value *results[LARGEST_TEAM] = {0};
    for (int lane = 0; lane < team->count; lane++)
        if (vector)
            results[lane] = op_result(team->members[lane]);
        else
            op_erase(team->members[lane]);
    if (vector)
        replace_with_lanes(&b, results, team->count, vector);
}

// ---- Loops and branches ----

// Finds the results for which the yield gives the lanes of one vector. Returns how many; or 0.
static int find_results(const Op *yield, int first, Value **results) {
    const Op *owner = op_enclosing(yield),
             *start = ir_defined_by(op_operand(yield, first), OP_LANE);
    if (!start || !ir_is_integer(op_operand(start, 1), 0))
        return 0;
    const Value *vector = op_operand(start, 0);
    int count = lane_count(vector->type), found = 0;
    if (count > LARGEST_TEAM)
        return 0;
    memset(results, 0, LARGEST_TEAM * sizeof *results);
    for (int i = 0; i < owner->results.count; i++) {
        const Op *lane = ir_defined_by(op_operand(yield, i), OP_LANE);
        if (lane && op_operand(lane, 0) == vector && !results[op_operand(lane, 1)->integer]) {
            results[op_operand(lane, 1)->integer] = owner->results.items[i];
            found++;
        }
    }
    return found == count && results[0] && results[0]->position == first ? count : 0;
}

static Value *packed_yield(Module *module, Region *region, Value *const *results, int count) {
    Builder b = builder_at_end(module, region);
    Value *scalars[LARGEST_TEAM];
    for (int lane = 0; lane < count; lane++) {
        scalars[lane] = op_operand(region->last, results[lane]->position);
        op_set_operand(region->last, results[lane]->position,
                       ir_undefined(module, results[lane]->type));
    }
    return pack(&b, scalars, count);
}

static Value *carry_together(Module *module, Op *loop, Value *const *results, int count) {
    Value *initials[LARGEST_TEAM], *arguments[LARGEST_TEAM];
    for (int lane = 0; lane < count; lane++) {
        initials[lane] = loop_carried(loop, results[lane]->position).initial;
        arguments[lane] = loop_carried(loop, results[lane]->position).argument;
    }
    Builder b = builder_before(module, loop);
    Carried vector = loop_add_carried(module, loop, pack(&b, initials, count), NULL);
    op_set_operand(loop->regions[0]->last, vector.result->position,
                   packed_yield(module, loop->regions[0], results, count));
    b = builder_before(module, loop->regions[0]->first);
    replace_with_lanes(&b, arguments, count, vector.argument);
    return vector.result;
}

static void yield_together(Module *module, Op *owner, Value *const *results, int count) {
    Value *vector = NULL;
    if (op_is_loop(owner)) {
        vector = carry_together(module, owner, results, count);
    } else {
        Value *if_true = packed_yield(module, owner->regions[0], results, count);
        vector = ir_if_result(module, owner, if_true,
                              packed_yield(module, owner->regions[1], results, count));
    }
    Builder after = builder_after(module, owner);
    replace_with_lanes(&after, results, count, vector);
}

// Inner ones come first, as their results may be what an outer one yields.
static void yield_vectors(Module *module, Region *region) {
    FOR_EACH_OP (op, region)
        for (int i = 0; i < op->region_count; i++)
            yield_vectors(module, op->regions[i]);
    Op *owner = region->owner;
    Value *results[LARGEST_TEAM];
    for (int i = 0; owner && i < owner->results.count; i++) {
        int count = find_results(region->last, i, results);
        if (count)
            yield_together(module, owner, results, count);
    }
}

// ---- The pass ----

static bool has_lane(const Op *op) { return op->location.lane; }

static bool replace_teams(Module *module, Function *function) {
    Context *scratch = scratch_open(module->context);
    Teams teams = find_teams(module, scratch, function);
    OpList ops = region_ops(scratch, function->body);
    bool has_teams = false;
    FOR_EACH (Op *const, op, ops) {
        const LaneTeam *team = team_of(&teams, *op);
        has_teams |= team != NULL;
        if (team && team->last == *op)
            replace_team(module, team);
        else if (teams.sum_roots[(*op)->index] == *op)
            rebuild_sum(&teams, *op);
    }
    scratch_close(scratch);
    return has_teams;
}

void restore_vectors(Logic *logic, Function *function) {
    Module *module = logic->module;
    if (!region_find_op(function->body, has_lane))
        return;
    if (flatten_lane_branches(module, function->body))
        tidy_function(module, function, logic->level);
    if (replace_teams(module, function))
        explain(logic, function->location, "the source's vectors are kept in '%s'", function->name);
    yield_vectors(module, function->body);
    remove_dead_code(module, function);
    simplify_function(module, function, logic->level);
}
