// candidates.c: picks the loops whose tape may outgrow their data, and marks their sweeps.
#include "transform/derive/sweeps/segments/segments.h"

#include "analysis/cost.h"
#include "analysis/loops/scratch.h"
#include "analysis/loops/trips.h"
#include "opt/motion.h"
#include "transform/derive/sweeps/segments/rounds.h"
#include "transform/derive/sweeps/segments/stack.h"

#include <math.h>

// ---- Choosing ----

static bool has_checkpoint_nearby(const Sweep *sweep, const Op *loop) {
    const Op *outermost = op_ancestor_in(loop, sweep->key.function->body);
    FOR_EACH_OP_FROM (op, outermost)
        if (snapshot_count(sweep, op) && (op_contains(op, loop) || op_contains(loop, op)))
            return true;
    return false;
}

// Whether the loop itself runs many times in a call of the entry, as far as can be told.
static bool runs_many_times(const Program *program, const Op *loop) {
    for (const Op *op = loop;;
         op = program->first_calls[function_index(program->owners[op->index])]) {
        if (op_innermost_loop(op_enclosing(op)))
            return true;
        if (program->owners[op->index] == program->entry)
            return false;
    }
}

// Whether each step makes a call, or a pass of one length over arrays, as those of a simulation do.
static bool has_passes(const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (defined_callee(op) ||
            (op->code == OP_FOR && op_innermost_loop(op_enclosing(op)) == loop &&
             !ir_is_constant(op_operand(op, 1)) && is_fixed_in(op_operand(op, 0), loop) &&
             is_fixed_in(op_operand(op, 1), loop)))
            return true;
    return false;
}

// A small loop within another is best left as it is, since the outer one may then run in lanes.
static bool seems_long(const Program *program, const Op *loop) {
    bool has_fixed_count = loop->code == OP_FOR && ir_is_constant(op_operand(loop, 0)) &&
                           ir_is_constant(op_operand(loop, 1));
    bool is_short = loop->code == OP_LOOP
                        ? isfinite(geometric_trips(program->module->context, loop))
                        : has_fixed_count && expected_runs(loop) <= USUAL_TRIPS;
    return !is_short && (!runs_many_times(program, loop) || has_passes(loop));
}

// It may pick one element, as of a history, but no row and no range of an inner loop.
static bool only_counts_time(const Op *loop) {
    FOR_EACH_USE (use, loop_counter(loop)) {
        const Op *user = use->user;
        if (!(user->code == OP_INDEX || user->code == OP_REM || op_is_comparison(user) ||
              (user->code == OP_CONVERT && is_float(op_result(user)->type))))
            return false;
    }
    return true;
}

bool seems_time_loop(const Activity *activity, const Op *op) {
    if (op->code != OP_FOR || !has_adjoint(activity, op) || (op->flags & SHARING_FLAGS) ||
        runs_many_times(activity->program, op) || !seems_long(activity->program, op) ||
        !has_passes(op) || !only_counts_time(op))
        return false;
    const Effects *effects = effects_of(activity->effects, op);
    BitSet state = {0};
    bitset_unite_common(context_of(activity), &state, &effects->reads, &effects->writes);
    FOR_EACH_BIT (object, &state)
        if (bitset_has(&activity->active, object) && !bitset_has(&effects->allocates, object) &&
            !is_partitioned(activity, op, object, NULL))
            return !exchanges_derivatives(&activity->exchanges, op);
    return false;
}

bool has_segments(const Logic *logic) {
    const Module *module = logic->module;
    return logic->level != OPTIMIZE_PLAIN && !module->is_freestanding &&
           module->target.dialect == DIALECT_C;
}

static bool runs_at_most_once(const Scope *scope, const Op *op) {
    for (; op->parent != scope->source; op = op_enclosing(op))
        if (op_enclosing(op)->code != OP_IF)
            return false;
    return true;
}

static bool is_loop_or_call(const Op *op) { return op_is_loop(op) || defined_callee(op); }

bool is_heavy_loop(const Op *loop) { return region_find_op(loop->regions[0], is_loop_or_call); }

// Each long loop takes time in proportion to its scope. Some places are kept for the heavy ones.
static bool has_room_for(const Scope *scope, const Op *loop) {
    enum { MOST_FLAT_LOOPS = 12, MOST_LOOPS = 24 };
    return scope->long_loops.count < (is_heavy_loop(loop) ? MOST_LOOPS : MOST_FLAT_LOOPS);
}

bool may_be_long(const Sweep *sweep, const Op *op) {
    const Module *module = sweep->module;
    if (!op_is_loop(op) || !sweep->scope || sweep->scope->is_only_run || sweep->is_split ||
        sweep->is_forward_mode || !has_segments(sweep->logic) ||
        is_kernel(sweep->activity->program->entry))
        return false;
    return has_adjoint(sweep->activity, op) && runs_at_most_once(sweep->scope, op) &&
           has_room_for(sweep->scope, op) && !(op->flags & SHARING_FLAGS) && !op_is_fallback(op) &&
           (module->tape_budget || seems_long(sweep->activity->program, op)) &&
           !(module->checkpoints.count && has_checkpoint_nearby(sweep, op)) &&
           passes_state(sweep, op);
}

static bool walks_through_memory(const Op *loop) {
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op_is_scalar_access(op) && !is_fixed_in(op_operand(op, 0), loop) &&
            op_innermost_loop(op) == loop)
            return true;
    return false;
}

// A few values for each element of an array are in proportion to the data, and a small loop without
// a count most likely converges.
bool is_worth_cutting(const Sweep *sweep, const Op *loop, const Value *step_bytes) {
    enum { LEAST_BYTES = 16, LEAST_BYTES_IF_MODEST = 64 };
    if (!ir_is_constant(step_bytes))
        return true;
    if (sweep->module->tape_budget)
        return step_bytes->integer > 0;
    bool seems_modest = loop->code == OP_LOOP || walks_through_memory(loop);
    return step_bytes->integer >= (seems_modest ? LEAST_BYTES_IF_MODEST : LEAST_BYTES);
}

// ---- Marking ----

void mark_phase(const Sweep *sweep, Builder *b, const Op *op, PhaseMark mark) {
    LongLoop *loop = step_of(sweep, op)->long_loop;
    if (loop)
        loop->marks[mark] = ir_variable(b, ir_type(b, TYPE_BOOL), NULL)->op;
}

static Value *through_variable(Builder *b, Value *value) {
    return ir_named(ir_load(b, ir_variable_with(b, value->type, value, value->name)), value->name);
}

void pass_through_variables(Sweep *sweep, Builder *b, Value *source) {
    Value *shadow = value_map_find(&sweep->shadows, source);
    value_map_set(&sweep->primals, source, through_variable(b, primal_of(sweep, source)));
    if (shadow)
        set_shadow(sweep, source, through_variable(b, shadow));
}

// The planner cannot compute the bounds again from anything else, so they can be changed later.
void forward_long_loop(Sweep *sweep, Builder *b, const Op *source) {
    LongLoop *loop = step_of(sweep, source)->long_loop = NEW(sweep->context, LongLoop);
    loop->source = source;
    PUSH(sweep->context, sweep->scope->long_loops, loop);
    mark_phase(sweep, b, source, MARK_FORWARD);
    for (int i = 0; source->code == OP_FOR && i < 2; i++)
        loop->bounds[i] = through_variable(b, primal_of(sweep, op_operand(source, i)));
    forward_control(sweep, b, source);
    for (int i = 0; source->code == OP_FOR && i < 2; i++)
        op_set_operand(step_of(sweep, source)->forward, i, loop->bounds[i]);
    mark_phase(sweep, b, source, MARK_TURN);
    FOR_EACH (Value *const, result, source->results)
        pass_through_variables(sweep, b, *result);
}

// ---- Preparing ----

// The reverse sweep leaves other things in the shadows of memory that changes its type than the
// forward sweep needs. A second derivative could not follow a copy of memory that has no one type.
static bool has_several_types(const LoopState *state, int object) {
    const Activity *activity = state->sweep->activity;
    return bitset_has(&activity->shadowed, object) &&
           (object_changes_type(activity, object) || bitset_has(&activity->mixed, object) ||
            (bitset_has(&state->held, object) &&
             activity->views->objects[object].is_reinterpreted));
}

// Code out of sight seems to write what may yet be read-only, and nothing can copy its own memory.
static bool is_out_of_sight(const LoopState *state, int object) {
    bool is_written = bitset_has(&state->effects.writes, object);
    if (object == FOREIGN_OBJECT)
        return is_written || (bitset_has(&state->effects.reads, object) &&
                              bitset_has(&state->later.clobbers, object));
    return !is_written && state->later.is_observable && bitset_has(&state->later.writes, object) &&
           may_be_read_only(object_at(state->sweep->activity->points_to, object));
}

static const char *hindrance_of(const Sweep *sweep, const LoopState *state) {
    const PointsTo *points_to = sweep->activity->points_to;
    if (state->hindrances.count)
        return state->hindrances.items[0].reason;
    if (effects_in(sweep, state->loop)->has_split_rule)
        return "it calls a function whose rule has a tape";
    BitSet used = {0};
    bitset_unite(sweep->context, &used, &state->effects.reads);
    bitset_unite(sweep->context, &used, &state->effects.writes);
    FOR_EACH_BIT (object, &used) {
        if (has_several_types(state, object))
            return format(sweep->context, "%s is used as several types",
                          describe_object(points_to, object));
        if (bitset_has(&state->later.takes_away, object))
            return format(sweep->context, "%s may be reallocated or given away afterwards",
                          describe_object(points_to, object));
        if (is_out_of_sight(state, object))
            return format(sweep->context, "code that adc cannot see may change %s",
                          describe_object(points_to, object));
    }
    return NULL;
}

void prepare_long_loops(const Sweep *sweep, const Region *root) {
    FOR_EACH (LongLoop *const, each, sweep->scope->long_loops) {
        LongLoop *loop = *each;
        if (!can_run_in_rounds(loop, root))
            continue;
        Builder b = builder_before(sweep->module, loop->marks[MARK_FORWARD]);
        SnapshotStack *stack = plan_stack(sweep, &b, loop->source);
        loop->hindrance = hindrance_of(sweep, stack->state);
        loop->stack = loop->hindrance ? NULL : stack;
    }
}

bool is_put_back(const Sweep *sweep, const Op *store) {
    FOR_EACH (LongLoop *const, loop, sweep->scope->long_loops)
        if ((*loop)->stack && op_contains((*loop)->source, store))
            return true;
    return false;
}
