// repeats.c: lets a function run twice as if it ran once, by putting back what the first run wrote.
//
// That works if it has no effect but on memory, and if all that it both reads and writes is a side
// or a work array, whose sizes are known.
#include "driver/sparse/sparse.h"

#include "driver/members/members.h"
#include "driver/modes/wrapper.h"

// ---- Effects ----

// Those that a side lies in.
static BitSet objects_of(const Activity *activity, const Primal *side) {
    Context *context = activity->program->module->context;
    BitSet objects = {0};
    const Member *member = side->owner ? resolved_member(activity->question, side->member) : NULL;
    if (member)
        return member->objects;
    for (int i = 0; side->global && i < object_count(activity->points_to); i++)
        if (object_at(activity->points_to, i)->global == side->global)
            bitset_add(context, &objects, i);
    if (side->owner || side->global || side->number == RESULT_NUMBER)
        return objects;
    const Value *argument = parameter_argument(activity->program->entry, side->number - 1);
    return is_pointer(argument->type) ? *pointees(activity->points_to, argument) : objects;
}

// An array of its own, of a known length.
static bool can_be_saved(const Primal *primal) {
    if (primal->owner)
        return is_pointer(primal->member->type) && !is_repeated(primal->member);
    return is_pointer(primal->declared) && !primal->global && primal->number != RESULT_NUMBER;
}

static bool leaves_memory_behind(const Activity *activity, const Effects *effects) {
    const BitSet *visible = objects_visible_to_callers(activity->effects, activity->program->entry);
    return bitset_intersects(&effects->allocates, visible) ||
           bitset_intersects(&effects->frees, visible);
}

void study_effects(Logic *logic, const Derivative *wide, Colouring *colouring) {
    Context *context = logic->module->context;
    const Activity *activity = wrapper_new(logic, wide).key.subject->activity;
    const Effects *effects = effects_of(activity->effects, activity->program->entry->body->last);
    BitSet state = {0};
    bitset_unite_common(context, &state, &effects->reads, &effects->writes);
    PrimalList primals = list_primals(context, wide);
    FOR_EACH (const Primal, primal, primals) {
        if (!takes_shadow(primal) && primal->role != ROLE_SCRATCH)
            continue;
        BitSet objects = objects_of(activity, primal);
        bool is_written = bitset_intersects(&objects, &effects->writes);
        bool is_read = bitset_intersects(&objects, &effects->reads);
        colouring->writes_inputs |= primal->is_input && is_written;
        colouring->reads_outputs |= primal->is_output && is_read;
        if (is_read && is_written && can_be_saved(primal)) {
            bitset_add(context, &colouring->saved, primal->number);
            bitset_subtract(&state, &objects);
        }
    }
    const BitSet *visible = objects_visible_to_callers(activity->effects, activity->program->entry);
    colouring->has_both = !effects->is_observable && !bitset_intersects(&state, visible) &&
                          !leaves_memory_behind(activity, effects);
}

// ---- Copies ----

static void copy_sides(Builder *b, const SavedSides *saved, bool is_restoring) {
    Builder then = builder_if(b, saved->is_wanted);
    FOR_EACH (const SavedArray, array, saved->arrays) {
        const Primal *primal = array->primal;
        Builder filled = builder_if_nonzero(&then, array->bytes);
        Value *start = primal->owner ? start_of_member(&filled, primal->member, array->argument)
                                     : array->argument;
        Builder present = builder_if_nonzero(&filled, start);
        Op *copy = is_restoring ? ir_copy(&present, start, array->copy)
                                : ir_copy(&present, array->copy, start);
        op_set_operand(copy, 2, array->bytes);
    }
}

SavedSides save_sides(Builder *b, const SparseCall *call, const BitSet *numbers, Value *is_wanted) {
    Module *module = b->module;
    SavedSides saved = {.tape = ir_new_tape(b, "copies"), .is_wanted = is_wanted};
    PrimalList primals = list_primals(module->context, call->asked);
    ValueList arguments = call->draft->primals;
    FOR_EACH_BIT (number, numbers) {
        const Primal *primal = &primals.items[number];
        const Type *element = primal_element(primal);
        Value *count = takes_shadow(primal) ? call->sides.counts[number]
                                            : length_of(b, call->asked, primal->length, arguments);
        count = ir_select(b, is_wanted, count, ir_size(module, 0));
        SavedArray array = {primal, arguments.items[(primal->owner ? primal->owner : number) - 1],
                            .bytes = ir_mul(b, count, ir_size(module, type_size(element)))};
        array.copy = ir_typed(b, OP_TAPE_TAKE, type_pointer(module->types, element), 2,
                              (Value *[]){saved.tape, count});
        PUSH(module->context, saved.arrays, array);
    }
    copy_sides(b, &saved, false);
    return saved;
}

void restore_sides(Builder *b, const SavedSides *saved) {
    copy_sides(b, saved, true);
    ir_op(b, OP_TAPE_DESTROY, 1, &saved->tape);
}
