// rule_arrays.c: finds how far a call's arrays reach, and copies, gathers and restores them.
#include "transform/derive/sweeps/rule_arrays.h"

#include "analysis/calls/model.h"
#include "analysis/calls/shadow_needs.h"
#include "analysis/loops/polynomial.h"
#include "transform/derive/override_checks.h"
#include "transform/derive/overrides.h"
#include "transform/derive/strided_rules.h"
#include "transform/derive/sweeps/rule_calls.h"

static RuleArrays *arrays_of(const Sweep *sweep, const Op *call) {
    return step_of(sweep, call)->rule_arrays;
}

static bool is_split_rule(const Sweep *sweep, const Op *call) {
    return step_of(sweep, call)->rule == op_callee(call)->rules->first_pass;
}

// ---- Spans ----

static Value *base_of(const Op *call, int position) {
    return (Value *)address_of(op_operand(call, position)).base;
}

static bool shares_base(const Op *call, int position) {
    for (int i = 1; i < call->operands.count; i++)
        if (i != position && is_data_pointer(op_operand(call, i)->type) &&
            base_of(call, i) == base_of(call, position))
            return true;
    return false;
}

// The largest size that the callee gives the parameters which get this pointer. Null if one has
// none.
static Value *declared_bytes(const Sweep *sweep, Builder *b, const Op *call, const Value *pointer) {
    Value *most = NULL;
    for (int i = 1; i < call->operands.count; i++) {
        if (ir_before_casts(op_operand(call, i)) != ir_before_casts(pointer))
            continue;
        const Function *length = length_at_position(sweep->module, op_callee(call), i - 1);
        if (!length)
            return NULL;
        Value *count = compute_length(b, length, primal_arguments(sweep, call));
        Value *bytes =
            ir_mul(b, count, ir_size(b->module, type_size(op_operand(call, i)->type->element)));
        most = most ? ir_select(b, ir_binary(b, OP_LT, most, bytes), bytes, most) : bytes;
    }
    return most;
}

static RuleSpan *new_span(const Sweep *sweep, Builder *b, Value *source, Value *bytes) {
    RuleSpan *span = NEW(sweep->context, RuleSpan);
    *span = (RuleSpan){source, primal_of(sweep, source), .bytes = bytes};
    if (!ir_is_own_variable(source) && source->kind != VALUE_GLOBAL) // It may be null.
        span->bytes =
            ir_select(b, ir_compare_with_zero(b, OP_NE, span->start), bytes, ir_size(b->module, 0));
    return span;
}

static RuleSpan *span_from(const RuleArrays *arrays, const Op *call, const Value *source) {
    for (int i = 1; i < call->operands.count; i++)
        if (arrays->spans[i] &&
            ir_before_casts(arrays->spans[i]->source) == ir_before_casts(source))
            return arrays->spans[i];
    return NULL;
}

// Arguments that lead into one object get the whole of it, so that they overlap as they did.
static RuleSpan *find_span(const Sweep *sweep, Builder *b, const Op *call, int position) {
    Value *operand = op_operand(call, position), *base = base_of(call, position);
    Value *declared = declared_bytes(sweep, b, call, operand);
    Value *whole = declared && !shares_base(call, position) ? NULL : object_bytes(sweep, b, base);
    if (type_holds_pointer(operand->type->element))
        return NULL;
    bool is_whole = whole && !type_holds_pointer(base->type->element);
    Value *source = is_whole ? base : operand, *bytes = is_whole ? whole : declared;
    RuleSpan *span = span_from(arrays_of(sweep, call), call, source);
    return span || !bytes ? span : new_span(sweep, b, source, bytes);
}

// Null if its length is not known, or it holds pointers.
static RuleSpan *span_of(const Sweep *sweep, Builder *b, const Op *call, int position) {
    RuleSpan **span = &arrays_of(sweep, call)->spans[position];
    if (!*span)
        *span = find_span(sweep, b, call, position);
    return *span;
}

// The span at a position, unless an earlier argument shares it.
static RuleSpan *own_span(const RuleArrays *arrays, int position) {
    for (int i = 1; i < position; i++)
        if (arrays->spans[i] == arrays->spans[position])
            return NULL;
    return arrays->spans[position];
}

// The same place in the copy as `pointer` is in the memory at `start`.
static Value *within_copy(Builder *b, Value *copy, Value *start, Value *pointer) {
    const Type *bytes = ir_pointer_type(b, TYPE_CHAR);
    if (pointer == start)
        return ir_convert(b, copy, pointer->type);
    start = ir_convert(b, start, bytes);
    Value *offset = ir_binary(b, OP_DIFFERENCE, ir_convert(b, pointer, bytes), start);
    return ir_convert(b, ir_index(b, ir_convert(b, copy, bytes), offset), pointer->type);
}

static bool may_be_one_array(const Sweep *sweep, const Op *call, int first, int second) {
    const BitSet *others = objects_of(sweep, op_operand(call, second));
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(call, first)))
        FOR_EACH_BIT (other, others)
            if (object == other || objects_may_overlap(sweep->activity->effects, object, other))
                return true;
    return false;
}

static void require_apart(Builder *b, const RuleSpan *first, const RuleSpan *second) {
    const Type *size = ir_type(b, TYPE_SIZE);
    Value *from = ir_convert(b, first->start, size);
    Value *to = ir_convert(b, second->start, size);
    Value *is_ahead = ir_binary(b, OP_LT, ir_sub(b, to, from), first->bytes);
    Value *is_behind = ir_binary(b, OP_LT, ir_sub(b, from, to), second->bytes);
    ir_fail_if(b, ir_binary(b, OP_OR, is_ahead, is_behind),
               "a rule is handed copies of two arrays that overlap",
               "pass arrays that are apart, or one pointer for both");
}

// A write to a copy does not reach the arrays that overlap its original.
static void require_copies_apart(const Sweep *sweep, Builder *b, const Op *call) {
    const RuleArrays *arrays = arrays_of(sweep, call);
    for (int i = 1; i < call->operands.count; i++)
        for (int j = 1; j < i; j++) {
            const RuleSpan *first = own_span(arrays, j), *second = own_span(arrays, i);
            if (!first || !second || !may_be_one_array(sweep, call, i, j))
                continue;
            bool is_updated = first->use == SHADOW_IS_UPDATED || second->use == SHADOW_IS_UPDATED;
            bool are_kept = first->kept && second->kept && base_of(call, i) == base_of(call, j);
            if ((first->shadow.start && second->shadow.start && is_updated) ||
                (are_kept && (call_may_write(call, i) || call_may_write(call, j))))
                require_apart(b, first, second);
        }
}

// ---- What a run of the rule changes ----

// Whether the body may load through the pointer, or let it go where it cannot be followed.
static bool may_read_through(const Value *pointer) {
    FOR_EACH_USE (use, pointer) {
        const Op *user = use->user;
        bool derives = op_is_move(user);
        if (derives ? may_read_through(op_result(user)) : use_action(use) != MEMORY_WRITE)
            return true;
    }
    return false;
}

static bool is_only_written(const Sweep *sweep, const Op *call, int position) {
    Function *callee = op_callee(call);
    return callee->body &&
           !may_read_through(
               logic_prepared(sweep->logic, callee)->body->arguments.items[position - 1]);
}

// Whether the call may write what it reads through that argument.
static bool is_rewritten(const Sweep *sweep, const Op *call, int position) {
    BitSet reached = reachable_objects(sweep->activity->points_to, op_operand(call, position));
    for (int i = 1; i < call->operands.count; i++) {
        BitSet written = reachable_objects(sweep->activity->points_to, op_operand(call, i));
        if (call_may_write(call, i) && bitset_intersects(&written, &reached) &&
            !(i == position && is_only_written(sweep, call, i)))
            return true;
    }
    return false;
}

static const char *ways_to_give_length(Context *context, const Function *callee) {
    return format(context,
                  "give the parameter of '%s' a bound or an ADC_SIZE; or pass what adc can copy: a "
                  "parameter with a --size, or an array that the caller of '%s' declares or "
                  "allocates",
                  callee->name, callee->name);
}

_Noreturn static void fail_changed_input(const Sweep *sweep, const Op *call, int position) {
    const Function *callee = op_callee(call);
    report(sweep->context, SEVERITY_ERROR, call->location,
           "the rule '%s' runs '%s' again, but the memory of argument %d may have changed by then",
           step_of(sweep, call)->rule->name, callee->name, position);
    report_inlined_calls(sweep->context, call->location);
    report(sweep->context, SEVERITY_NOTE, (Location){0},
           "declare it const if '%s' only reads it; or %s%s", callee->name,
           ways_to_give_length(sweep->context, callee), split_rule_advice(sweep->context, call));
    context_unwind(sweep->context);
}

// Whether the objects can change only by overlapping a matrix's outputs, which its caller may not
// let them.
static bool only_overlap_outputs(const Activity *activity, const BitSet *objects) {
    const BitSet *written = &entry_effects(activity)->writes;
    if (!activity->question->is_within_matrix || bitset_intersects(objects, written) ||
        bitset_intersects(objects, &entry_effects(activity)->frees))
        return false;
    FOR_EACH_BIT (object, objects) {
        if (object_at(activity->points_to, object)->kind != OBJECT_ARGUMENT)
            return false;
        FOR_EACH_BIT (other, written)
            if (objects_may_overlap(activity->effects, object, other) &&
                role_of_object(activity->question, object_at(activity->points_to, other)) !=
                    ROLE_SHADOWED)
                return false;
    }
    return true;
}

void keep_rule_inputs(Sweep *sweep, Builder *b, const Op *call) {
    BitSet changed = changed_before_second_sweep(sweep, call);
    check_rule_can_run_again(sweep->activity, call, step_of(sweep, call)->rule, &changed);
    for (int i = 1; i < call->operands.count; i++) {
        Value **argument = &step_of(sweep, call)->rule_arguments.items[i - 1];
        BitSet reached = reachable_objects(sweep->activity->points_to, op_operand(call, i));
        bool is_rewritten_here = is_data_pointer((*argument)->type) && is_rewritten(sweep, call, i);
        if (!is_data_pointer((*argument)->type) ||
            !(is_rewritten_here || bitset_intersects(&reached, &changed)))
            continue;
        RuleSpan *span = span_of(sweep, b, call, i);
        if (!span && only_overlap_outputs(sweep->activity, &reached))
            continue;
        if (!span)
            fail_changed_input(sweep, call, i);
        span->is_rewritten |= is_rewritten_here;
        if (!span->kept) {
            span->kept = take_bytes(sweep, b, span->bytes, 0);
            span->kept->name = derived_name(sweep->context, "saved", span->source->name);
            copy_bytes(b, span->kept, span->start, span->bytes);
        }
        Value *copy = within_copy(b, span->kept, span->start, *argument);
        *argument = ir_is_own_variable(span->source)
                        ? copy
                        : ir_zero_unless(b, ir_compare_with_zero(b, OP_NE, *argument), copy);
    }
    require_copies_apart(sweep, b, call);
}

// ---- Planning ----

static Direction direction_of(const Sweep *sweep) {
    return sweep->is_forward_mode ? DIRECTION_FORWARD : DIRECTION_REVERSE;
}

static ShadowNeed need_at(const Sweep *sweep, const Op *call, int position) {
    return *shadow_need(sweep->module, op_callee(call), direction_of(sweep), position);
}

// An array that the caller may leave out has a null shadow too.
static bool is_never_null(const Value *pointer) {
    const Value *base = ir_before_moves(pointer);
    return base->kind == VALUE_GLOBAL ||
           (base->kind == VALUE_RESULT && op_is_allocation(base->op)) ||
           ir_defined_by(ir_before_casts(pointer), OP_INDEX);
}

static Presence presence_at(const Sweep *sweep, const Op *call, int position) {
    const Activity *activity = sweep->activity;
    const Value *pointer = op_operand(call, position);
    ShadowNeed need = need_at(sweep, call, position);
    if (need == SHADOW_REQUIRED)
        return PRESENCE_UNKNOWN;
    if (!has_shadow(activity, pointer))
        return PRESENCE_NULL;
    if (need == SHADOW_PREFERRED)
        return PRESENCE_UNKNOWN;
    BitSet reached = reachable_objects(activity->points_to, pointer);
    if (!bitset_intersects(&reached, &activity->active))
        return PRESENCE_NULL;
    return shadow_is_certain(activity, pointer) && is_never_null(pointer) ? PRESENCE_CERTAIN
                                                                          : PRESENCE_UNKNOWN;
}

// Gives each argument with a shadow the place of that among the parameters of the rule's variant,
// and -1 to the others.
static int *specialise_rule(const Sweep *sweep, const Op *call) {
    RuleArrays *arrays = arrays_of(sweep, call);
    Signature signature =
        rule_signature(sweep->module, op_callee(call), direction_of(sweep),
                       is_split_rule(sweep, call) ? PASS_FIRST : PASS_WHOLE, NULL);
    PresenceList presences = {0};
    IntList positions = {0};
    FOR_EACH (const Parameter, parameter, signature.parameters) {
        bool is_array =
            parameter->kind == PARAMETER_SHADOW && is_pointer(parameter->primal->declared);
        int position = is_array ? parameter->primal->number : 0;
        if (is_array)
            arrays->presences[position] = presence_at(sweep, call, position);
        PUSH(sweep->context, presences, arrays->presences[position]);
        PUSH(sweep->context, positions, position);
    }
    arrays->variant = *logic_rule_variant(sweep->logic, step_of(sweep, call)->rule, presences);
    int *places = NEW_ARRAY(sweep->context, int, call->operands.count);
    for (int i = 0; i < call->operands.count; i++)
        places[i] = -1;
    for (int i = 0, place = 0; i < positions.count; i++) {
        if (bitset_has(&arrays->variant.dropped, i))
            continue;
        if (positions.items[i] && presences.items[i] != PRESENCE_NULL)
            places[positions.items[i]] = place;
        place++;
    }
    return places;
}

// A shadow that may also lie in another's buffer cannot stay where it is.
static void choose_strided(const Sweep *sweep, const Op *call, const int *places) {
    RuleArrays *arrays = arrays_of(sweep, call);
    int count = call->operands.count;
    for (int i = 1; i < count; i++)
        if (places[i] >= 0 && can_stride(sweep->logic, arrays->variant.function, places[i]))
            bitset_add(sweep->context, &arrays->strided, i);
    for (int round = 1; round < count; round++)
        for (int i = 1; i < count; i++)
            for (int j = 1; j < count; j++)
                if (places[j] >= 0 && !bitset_has(&arrays->strided, j) &&
                    bitset_has(&arrays->strided, i) && may_be_one_array(sweep, call, i, j))
                    bitset_remove(&arrays->strided, i);
    BitSet parameters = {0};
    FOR_EACH_BIT (position, &arrays->strided)
        bitset_add(sweep->context, &parameters, places[position]);
    if (!bitset_is_empty(&parameters))
        arrays->variant.function =
            logic_strided(sweep->logic, arrays->variant.function, &parameters, sweep->key.width);
}

static RuleSpan *span_for_directions(const Sweep *sweep, Builder *b, const Op *call, int position) {
    const Function *callee = op_callee(call);
    RuleSpan *span = span_of(sweep, b, call, position);
    if (span)
        return span;
    bool holds_pointers = type_holds_pointer(op_operand(call, position)->type->element);
    report(sweep->context, SEVERITY_ERROR, call->location,
           "the rule for '%s' takes one direction at a time, so adc has to copy argument %d, %s",
           callee->name, position,
           holds_pointers ? "which holds pointers" : "whose length is not known");
    report_inlined_calls(sweep->context, call->location);
    report(sweep->context, SEVERITY_NOTE, (Location){0}, "%s; or use --width 1",
           holds_pointers ? "give the rule to a function that takes the arrays themselves"
                          : ways_to_give_length(sweep->context, callee));
    context_unwind(sweep->context);
}

static ShadowUse use_at(const Sweep *sweep, const Op *call, int position) {
    if (call_may_write(call, position))
        return SHADOW_IS_UPDATED;
    if (sweep->is_forward_mode)
        return SHADOW_IS_READ;
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(call, position)))
        if (sweep->activity->views->objects[object].cells & (CELL_INTEGER | CELL_POINTER))
            return SHADOW_IS_UPDATED; // Adding zero is only harmless to a float.
    return SHADOW_IS_ADDED_TO;
}

static void plan_gather(const Sweep *sweep, Builder *b, const Op *call, int position) {
    const Type *element = sole_float(op_operand(call, position)->type->element);
    RuleSpan *span = span_for_directions(sweep, b, call, position);
    if (!element || (span->shadow.start && span->shadow.start->type->element != element))
        fail(sweep->context, call->location,
             "the rule for '%s' takes one direction at a time, and argument %d is not of one "
             "floating type; use --width 1",
             op_callee(call)->name, position);
    ShadowUse use = use_at(sweep, call, position);
    if (span->shadow.start) {
        span->use = use == span->use ? use : SHADOW_IS_UPDATED;
        return;
    }
    Value *shadow = shadow_of(sweep, span->source);
    Value *count = ir_div(b, span->bytes, ir_size(b->module, type_size(element)));
    count = ir_zero_unless(b, ir_binary(b, OP_NE, shadow, span->start), count);
    span->shadow = single_run(b, ir_cast_pointer(b, shadow, element), count);
    span->use = use;
    span->buffer = sweep->scope && is_split_rule(sweep, call)
                       ? ir_take(b, sweep->scope->tape, element, elements_in(b, span->shadow))
                       : NULL;
}

static void require_distinct(Builder *b, Value *first, Value *second) {
    Value *are_same = ir_binary(b, OP_EQ, first, ir_convert(b, second, first->type));
    ir_fail_if(b, ir_binary(b, OP_AND, are_same, ir_compare_with_zero(b, OP_NE, first)),
               "a rule runs once for each direction, and overwrites its input, whose length is not "
               "known",
               "give the parameters of its function a bound or an ADC_SIZE, or use --width 1");
}

// A joint sweep runs the rule on the program's own memory. So an array that it writes has to be put
// back between the runs if it may also be read, through that argument or through another.
static void plan_restoring(const Sweep *sweep, Builder *b, const Op *call, int position) {
    if (is_rewritten(sweep, call, position)) {
        span_for_directions(sweep, b, call, position)->is_rewritten = true;
        return;
    }
    for (int i = 1; i < call->operands.count; i++) {
        if (i == position || !is_data_pointer(op_operand(call, i)->type) ||
            !may_be_one_array(sweep, call, i, position))
            continue;
        RuleSpan *span = span_of(sweep, b, call, position);
        if (span)
            span->is_rewritten = true;
        else
            require_distinct(b, primal_of(sweep, op_operand(call, position)),
                             primal_of(sweep, op_operand(call, i)));
    }
}

void plan_rule_arrays(Sweep *sweep, Builder *b, const Op *call) {
    RuleArrays *arrays = step_of(sweep, call)->rule_arrays = NEW(sweep->context, RuleArrays);
    arrays->presences = NEW_ARRAY(sweep->context, Presence, call->operands.count);
    arrays->spans = NEW_ARRAY(sweep->context, RuleSpan *, call->operands.count);
    arrays->variant.function = step_of(sweep, call)->rule;
    if (op_callee(call)->rules->is_scalar)
        return;
    const int *places = specialise_rule(sweep, call);
    for (int i = 1; i < call->operands.count; i++)
        if (need_at(sweep, call, i) != SHADOW_REQUIRED && call_may_write(call, i))
            require_shadow(sweep, b, op_operand(call, i));
    if (sweep->key.width == 1)
        return;
    choose_strided(sweep, call, places);
    for (int i = 1; i < call->operands.count; i++) {
        if (places[i] >= 0 && !bitset_has(&arrays->strided, i))
            plan_gather(sweep, b, call, i);
        if (!sweep->scope && is_data_pointer(op_operand(call, i)->type) && call_may_write(call, i))
            plan_restoring(sweep, b, call, i);
    }
    if (!sweep->scope || is_split_rule(sweep, call))
        require_copies_apart(sweep, b, call);
}

// ---- Running the rule ----

static void require_own_shadow(const Sweep *sweep, Builder *b, Value *pointer) {
    Value *primal = primal_of(sweep, pointer);
    Value *exists = ir_compare_with_zero(b, OP_NE, primal);
    Value *is_own = ir_binary(b, OP_EQ, shadow_of(sweep, pointer), primal);
    ir_fail_if(b, ir_binary(b, OP_AND, exists, is_own),
               "a rule is handed memory that has no shadow",
               "have the rule test that shadow against null, or name what leads to it in --wrt or "
               "--out");
}

static Value *shadow_of_direction(const Sweep *sweep, Directions *directions, const Op *call,
                                  int position) {
    Builder *b = &directions->each;
    Value *pointer = op_operand(call, position), *shadow = shadow_of(sweep, pointer);
    const RuleSpan *span = arrays_of(sweep, call)->spans[position];
    if (span && span->buffer)
        return within_copy(b, span->buffer, span->start, primal_of(sweep, pointer));
    if (!bitset_has(&arrays_of(sweep, call)->strided, position))
        return shadow;
    Value *first = ir_cast_pointer(b, shadow, sole_float(pointer->type->element));
    Op *branch = ir_if(b, ir_compare_with_zero(b, OP_NE, first));
    Builder then = builder_within(b, branch->regions[0]);
    Value *cell = ir_index(&then, first, directions->direction);
    return ir_convert(b, ir_if_result(b->module, branch, cell, first), pointer->type);
}

Value *shadow_for_rule(const Sweep *sweep, Directions *directions, const Op *call, int position) {
    Builder *b = &directions->each;
    Value *pointer = op_operand(call, position);
    if (arrays_of(sweep, call)->presences[position] == PRESENCE_NULL)
        return ir_zero(b->module, pointer->type);
    Value *shadow = shadow_of_direction(sweep, directions, call, position);
    bool is_certain =
        has_shadow(sweep->activity, pointer) && shadow_is_certain(sweep->activity, pointer);
    if (directions->width == 1 && shadow == shadow_of(sweep, pointer) &&
        (is_certain || op_callee(call)->rules->takes_constants))
        return shadow;
    Value *primal = primal_of(sweep, pointer);
    Value *is_shadowed = ir_binary(b, OP_NE, shadow_of(sweep, pointer), primal);
    if (op_callee(call)->rules->takes_constants)
        return ir_select(b, is_shadowed, shadow, primal);
    if (!is_certain && need_at(sweep, call, position) == SHADOW_REQUIRED)
        require_own_shadow(sweep, b, pointer);
    return ir_zero_unless(b, is_shadowed, shadow);
}

// A joint sweep has to leave the last run's values, and a second sweep has to leave its tape alone.
static void restore_between_runs(const Sweep *sweep, Builder *b, Directions *directions,
                                 const RuleSpan *span) {
    Builder *before = &directions->before;
    Value *memory = span->kept ? span->kept : span->start;
    Value *first = ir_convert(before, memory, ir_pointer_type(b, TYPE_CHAR));
    ArrayRuns original = allocate_packed(before, single_run(before, first, span->bytes));
    ir_named(original.start, "original");
    copy_bytes(before, original.start, memory, span->bytes);
    if (directions->width > 1)
        copy_bytes(&directions->each, memory, original.start, span->bytes);
    if (sweep->key.is_replayed && span->kept)
        copy_bytes(b, memory, original.start, span->bytes);
    ir_free(b, original.start);
}

void surround_rule_runs(const Sweep *sweep, Builder *b, Directions *directions, const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        RuleSpan *span = own_span(arrays_of(sweep, call), i);
        if (span && span->is_rewritten && (directions->width > 1 || sweep->key.is_replayed))
            restore_between_runs(sweep, b, directions, span);
        if (!span || !span->shadow.start)
            continue;
        if (!is_split_rule(sweep, call)) {
            span->buffer = allocate_packed(&directions->before, span->shadow).start;
            ir_free(b, span->buffer);
        }
        ArrayRuns buffer = span->shadow;
        buffer.start = ir_named(span->buffer, "one_direction");
        gather_direction(directions, (GatheredShadow){span->shadow, buffer, span->use});
    }
}
