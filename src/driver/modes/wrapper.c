// wrapper.c: makes the shadows and seeds that a variant takes, and hands on what it gives.
#include "driver/modes/wrapper.h"

#include "driver/apart/apart.h"
#include "driver/members/members.h"
#include "driver/modes/sides.h"
#include "opt/passes.h"
#include "transform/derive/cells.h"
#include "transform/derive/overrides.h"
#include "transform/derive/rules.h"
#include "transform/derive/subject/subject.h"

static bool is_forward(const Derivative *derivative) {
    return derivative->direction == DIRECTION_FORWARD;
}

static const Type *result_type(const Derivative *derivative) {
    return derivative->function->signature->element;
}

static bool is_split(const Derivative *derivative) { return derivative->form == FORM_SPLIT; }

// The second stage leaves alone the parameters whose members got no shadows in the first.
static const Member *const *members_by_argument(Context *context, const Derivative *derivative) {
    if (derivative->is_of_gradient &&
        !(derivative->shadow_plan && derivative->shadow_plan->members.count))
        return NULL;
    const Member **members = NULL;
    FOR_EACH (const Primal, parameter, derivative->parameters) {
        if (!parameter->member)
            continue;
        if (!members)
            members = NEW_ARRAY(context, const Member *, derivative->parameters.count + 1);
        members[parameter->number - 1 + is_aggregate(result_type(derivative))] = parameter->member;
    }
    return members;
}

static const Question *ask(Context *context, const Derivative *derivative) {
    bool has_result = list_primals(context, derivative).items[RESULT_NUMBER].is_output;
    bool is_in_buffer = is_aggregate(result_type(derivative));
    Role *roles = NEW_ARRAY(context, Role, derivative->parameters.count + 1);
    roles[0] = has_result && is_in_buffer ? ROLE_SHADOWED : ROLE_CONSTANT;
    FOR_EACH (const Primal, parameter, derivative->parameters)
        roles[parameter->number - 1 + is_in_buffer] = parameter->role;
    if (is_in_buffer && derivative->result == RESULT_IGNORED)
        roles[0] = ROLE_SCRATCH;
    Question *question = NEW(context, Question);
    *question = (Question){.direction = derivative->direction,
                           .follows_enzyme = derivative->follows_enzyme,
                           .is_differentiated_again = derivative->is_differentiated_again,
                           .roles = roles,
                           .members = members_by_argument(context, derivative),
                           .separation = derivative->separation,
                           .is_fallback = derivative->is_fallback,
                           .has_no_views = derivative->has_no_views,
                           .seeds_result = has_result && !is_in_buffer,
                           .hides_result =
                               is_in_buffer &&
                               !(has_result && (is_forward(derivative) || is_split(derivative))),
                           .runtime_activity = derivative->runtime_activity,
                           .is_of_gradient = derivative->is_of_gradient,
                           .is_within_matrix = derivative->is_within_matrix,
                           .has_partial = has_partial};
    FOR_EACH (const Primal, input, derivative->globals) {
        PUSH(context, question->input_globals, input->global);
        PUSH(context, question->input_shadows, input->shadow);
    }
    return question;
}

// ---- Starting ----

// Of what the user asked for. Enzyme's wide shadows differentiate again too, to first order.
static int order_of(const Derivative *derivative) {
    return derivative->is_differentiated_again && !derivative->follows_enzyme ? 2 : 1;
}

static void warn_of_missing_slopes(const Derivative *derivative, const Activity *activity) {
    const Function *function = derivative->function;
    bool gives_shadow = activity->question->seeds_result && is_pointer(result_type(derivative));
    if (!gives_shadow && !outputs_are_varied(activity->graph))
        report(context_of(activity), SEVERITY_WARNING, function->location,
               "the derivative of '%s' is zero: no input reaches an output in a differentiable way",
               function->name);
    warn_of_flats(activity, order_of(derivative));
}

Wrapper wrapper_new(Logic *logic, const Derivative *given) {
    Module *module = logic->module;
    Derivative *derivative = with_global_shadows(module, given);
    Function *function = derivative->function;
    const Subject *subject = subject_or_remains(logic, function, ask(module->context, derivative));
    refuse_left_out_inputs(module->context, derivative, subject->activity);
    bool is_repeated = derivative->separation || derivative->is_fallback;
    if (function->origin != ORIGIN_GENERATED && !module->context->is_failing && !is_repeated)
        warn_of_missing_slopes(derivative, subject->activity);
    Wrapper wrapper = {
        .logic = logic,
        .derivative = derivative,
        .key = {.subject = subject,
                .function = subject->activity->program->entry,
                .width = derivative->width,
                .strong_zero = derivative->strong_zero,
                .spares_tape = derivative->spares_tape,
                .is_shadow_result_unused = !subject->activity->question->seeds_result},
    };
    int first = is_aggregate(result_type(derivative));
    FOR_EACH (Value *const, source, wrapper.key.function->body->arguments) {
        int position = (*source)->position - first;
        Slot slot = {position < 0 ? NULL : &derivative->parameters.items[position],
                     .source = *source};
        PUSH(module->context, wrapper.slots, slot);
    }
    if (!derivative->shadow_plan)
        derivative->shadow_plan = NEW(module->context, ShadowPlan);
    if (!derivative->is_of_gradient)
        *derivative->shadow_plan = plan_shadows(&wrapper);
    context_stop_if_failing(module->context);
    note_footprint_lengths(&wrapper);
    return wrapper;
}

void draft_pass(Wrapper *wrapper, SplitPass pass) {
    const Derivative *derivative = wrapper->derivative;
    Signature signature = signature_of(wrapper->logic->module, derivative, pass);
    wrapper->draft = draft_from(wrapper->logic->module, &signature, derivative->function->location);
    const Passed *passed = wrapper->draft.passed;
    FOR_EACH (Slot, slot, wrapper->slots) {
        Value *const *as = passed[slot->primal ? slot->primal->number : RESULT_NUMBER].as;
        slot->argument = as[PARAMETER_PRIMAL] ? as[PARAMETER_PRIMAL] : slot->argument;
        slot->given = as[PARAMETER_SHADOW] ? as[PARAMETER_SHADOW] : slot->given;
        if (slot->primal && slot->given && !is_split(derivative))
            slot->given->is_shadow = !derivative->runtime_activity;
        if (as[PARAMETER_SHADOW] && slot->primal && is_aggregate(slot->primal->declared))
            slot->given = ir_convert(&wrapper->draft.b, slot->given, slot->source->type);
    }
    wrapper->result_shadow =
        wrapper->draft.result_buffer ? NULL : passed[RESULT_NUMBER].as[PARAMETER_SHADOW];
    if (derivative->separation)
        restrict_parameters(wrapper);
}

// ---- Shadows ----

static void visit_shadows(Wrapper *wrapper, CellKind kind,
                          void (*visit)(const CellVisitor *, Builder *, Pair), Pair objects) {
    int width = wrapper->key.width;
    visit_cells(&wrapper->draft.b, &(CellVisitor){kind, visit, .widths = {width, width}}, objects);
}

static Value *take_zeroed(Wrapper *wrapper, const Slot *slot, Value *tape, Value *count) {
    Builder *b = &wrapper->draft.b;
    Value *operands[] = {tape, widened(b, count, wrapper->key.width)};
    Value *shadow = ir_typed(b, OP_TAPE_TAKE, slot->argument->type, 2, operands);
    shadow->op->flags = OP_ZEROED;
    return shadow;
}

static bool is_by_value(const Slot *slot) {
    return slot->primal && is_aggregate(slot->primal->declared);
}

// The callee may change its copy of an aggregate, so that has a shadow of its own too.
static Value *aggregate_shadow(Wrapper *wrapper, const Slot *slot, Value *tape) {
    Builder *b = &wrapper->draft.b;
    Value *shadow = NULL;
    if (is_split(wrapper->derivative)) {
        shadow = take_zeroed(wrapper, slot, tape, ir_size(b->module, 1));
    } else {
        shadow = shadow_variable(b, slot->argument->type->element, NULL, wrapper->key.width);
        clear_shadow(b, shadow, wrapper->key.width);
    }
    if (slot->given)
        visit_shadows(wrapper, CELL_POINTER, copy_cell, (Pair){shadow, slot->given});
    return shadow;
}

Value *length_of(Builder *b, const Derivative *derivative, const Function *length,
                 ValueList arguments) {
    ValueList own = {0};
    FOR_EACH (const Primal, parameter, derivative->parameters)
        if (!parameter->is_added)
            PUSH(b->module->context, own, arguments.items[parameter->number - 1]);
    return compute_length(b, length, own);
}

static Value *make_shadow(Wrapper *wrapper, Slot *slot, Value *tape) {
    if (!has_shadow(wrapper->key.subject->activity, slot->source))
        return NULL;
    Role role = wrapper->key.subject->activity->question->roles[slot->source->position];
    if (role == ROLE_CONSTANT) // Recursion, or a member, may put one with a shadow in its place.
        return slot->argument;
    if (slot->primal && role == ROLE_SCRATCH) {
        slot->length = length_of(&wrapper->draft.b, wrapper->derivative, slot->primal->length,
                                 wrapper->draft.primals);
        return take_zeroed(wrapper, slot, tape, slot->length);
    }
    if (is_by_value(slot) || !slot->given)
        return aggregate_shadow(wrapper, slot, tape);
    return ir_convert(&wrapper->draft.b, slot->given, slot->argument->type);
}

static void test_for_slips(Wrapper *wrapper) {
    const Derivative *derivative = wrapper->derivative;
    if (!derivative->slips)
        return;
    const Forecast *forecast = make_forecast(wrapper);
    if (derivative->slips & SLIP_OVERLAP)
        require_pointers_apart(forecast);
    if ((derivative->slips & SLIP_OWN_SHADOW) && !derivative->runtime_activity)
        require_own_shadows(forecast);
    if (derivative->slips & SLIP_OVERLAP)
        require_no_overlap(forecast);
}

void prepare_shadows(Wrapper *wrapper, Value *tape, ValueList *arguments) {
    Context *context = wrapper->logic->module->context;
    reset_global_shadows(wrapper->logic, &wrapper->draft.b, wrapper->key);
    FOR_EACH (Slot, slot, wrapper->slots)
        slot->shadow = make_shadow(wrapper, slot, tape);
    build_member_shadows(wrapper, tape);
    FOR_EACH (Slot, slot, wrapper->slots) {
        PUSH(context, *arguments, slot->argument);
        if (!slot->shadow)
            continue;
        PUSH(context, *arguments, slot->shadow);
        const char *name = slot->primal ? slot->primal->name : "return";
        if (!slot->shadow->name && name)
            slot->shadow->name = format(context, "d_%s", name);
    }
    test_for_slips(wrapper);
}

// ---- Seeds ----

static void seed_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    ir_store(b, cells.first, ir_real(b->module, cells.first->type->element, 1));
}

static void seed_memory(Wrapper *wrapper, const Slot *slot) {
    Builder *b = &wrapper->draft.b;
    if (!slot->shadow || slot->shadow == slot->argument || has_member_shadows(slot))
        return;
    if (is_by_value(slot) && is_forward(wrapper->derivative)) {
        visit_shadows(wrapper, CELL_FLOAT, pass_cell, (Pair){slot->shadow, slot->given});
    } else if (!slot->primal && wrapper->derivative->result == RESULT_SEEDED_WITH_ONE) {
        visit_shadows(wrapper, CELL_FLOAT, seed_cell, (Pair){slot->shadow, NULL});
    } else if (is_split(wrapper->derivative) && is_by_value(slot)) {
        visit_shadows(wrapper, CELL_FLOAT, clear_cell, (Pair){slot->shadow, NULL});
    } else if (is_split(wrapper->derivative) && slot->length) {
        int64_t size = type_size(slot->shadow->type->element) * wrapper->key.width;
        Value *bytes = ir_mul(b, slot->length, ir_size(b->module, size));
        op_set_operand(ir_clear(b, slot->shadow), 2, bytes);
    }
}

static Value *scalar_seed(Wrapper *wrapper, const Value *source, Value *given) {
    Builder *b = &wrapper->draft.b;
    const Type *type = derivative_type(b->module, source->type, wrapper->key.width);
    if (!given || !is_float(source->type))
        return ir_zero(b->module, type);
    return is_pointer(given->type) ? load_derivative(b, given, wrapper->key.width) : given;
}

static const Value *returned_value(const Wrapper *wrapper) {
    const Op *yield = wrapper->key.function->body->last;
    return yield->operands.count ? op_operand(yield, 0) : NULL;
}

void prepare_seeds(Wrapper *wrapper, ValueList *arguments) {
    Module *module = wrapper->logic->module;
    const Activity *activity = wrapper->key.subject->activity;
    if (is_split(wrapper->derivative))
        clear_global_derivatives(wrapper->logic, &wrapper->draft.b, wrapper->key);
    seed_members(wrapper);
    FOR_EACH (const Slot, slot, wrapper->slots) {
        seed_memory(wrapper, slot);
        if (is_forward(wrapper->derivative) && is_active(activity, slot->source))
            PUSH(module->context, *arguments, scalar_seed(wrapper, slot->source, slot->given));
    }
    const Value *result = returned_value(wrapper);
    if (is_forward(wrapper->derivative) || !result || !is_active(activity, result))
        return;
    bool is_one = wrapper->derivative->result == RESULT_SEEDED_WITH_ONE && is_float(result->type);
    PUSH(module->context, *arguments,
         is_one ? ir_real(module, derivative_type(module, result->type, wrapper->key.width), 1)
                : scalar_seed(wrapper, result, wrapper->result_shadow));
}

// ---- Results ----

int deliver_results(Wrapper *wrapper, const Op *call) {
    require_outputs_in_place(wrapper);
    const Value *result = returned_value(wrapper);
    if (!result)
        return 0;
    bool has_own =
        !wrapper->key.is_shadow_result_unused && has_shadow(wrapper->key.subject->activity, result);
    if (is_pointer(result->type) && wrapper->result_shadow)
        ir_store(&wrapper->draft.b, wrapper->result_shadow, call->results.items[has_own]);
    return 1 + has_own;
}

static void deliver_tangent(Wrapper *wrapper, const Op *call, int next) {
    const Value *result = returned_value(wrapper);
    if (!wrapper->result_shadow || !is_float(result->type))
        return;
    Value *tangent = is_active(wrapper->key.subject->activity, result)
                         ? call->results.items[next]
                         : scalar_seed(wrapper, result, NULL);
    store_derivative(&wrapper->draft.b, wrapper->result_shadow, tangent, wrapper->key.width);
}

void deliver_derivatives(Wrapper *wrapper, const Op *call, int next) {
    const Subject *subject = wrapper->key.subject;
    deliver_members(wrapper);
    if (is_forward(wrapper->derivative)) {
        deliver_tangent(wrapper, call, next);
        return;
    }
    FOR_EACH (const Slot, slot, wrapper->slots) {
        bool has_adjoint = is_active(subject->activity, slot->source);
        if (has_adjoint && slot->given)
            add_derivative(&wrapper->draft.b, slot->given, call->results.items[next],
                           wrapper->key.width);
        next += has_adjoint + needs_use_flag(subject->usage, slot->source);
        if (is_by_value(slot) && slot->shadow && slot->given)
            visit_shadows(wrapper, CELL_FLOAT, add_cell, (Pair){slot->given, slot->shadow});
    }
}

void absorb_call(Logic *logic, Function *function, Op *call) {
    if (!is_huge(op_callee(call)))
        inline_call(logic->module, call);
    simplify_function(logic->module, function, logic->level);
}

Function *finish_wrapper(Wrapper *wrapper, const char *name, Op *call, Value *result) {
    Function *function = draft_finish(&wrapper->draft, name, wrapper->derivative->linkage, result);
    absorb_call(wrapper->logic, function, call);
    return function;
}
