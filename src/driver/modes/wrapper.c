// wrapper.c: makes the shadows and seeds that a variant takes, and hands on what it gives.
#include "driver/modes/wrapper.h"

#include "driver/modes/global_shadows.h"
#include "driver/modes/sides.h"
#include "driver/slips/slips.h"
#include "transform/derive/cells.h"
#include "transform/derive/rules.h"
#include "transform/derive/subject/flat_warnings.h"

static bool is_forward(const Derivative *derivative) {
    return derivative->direction == DIRECTION_FORWARD;
}

static const Type *result_type(const Derivative *derivative) {
    return derivative->function->signature->element;
}

bool has_shadow_parameter(const Parameter *parameter) {
    return parameter->role == ROLE_SHADOWED || parameter->role == ROLE_DISCARDED;
}

// A combined reverse derivative is over before the caller could seed what the result points to.
static bool result_has_derivative(Context *context, const Derivative *derivative, bool is_split) {
    if (derivative->result == RESULT_IGNORED)
        return false;
    const Type *type = result_type(derivative);
    return is_forward(derivative) || is_split ? type_reaches_float(context, type)
                                              : type_holds_float(type);
}

static const Question *ask(Context *context, const Derivative *derivative, bool is_split) {
    bool has_result = result_has_derivative(context, derivative, is_split);
    bool is_in_room = is_aggregate(result_type(derivative));
    Role *roles = NEW_ARRAY(context, Role, derivative->parameters.count + 1);
    roles[0] = has_result && is_in_room ? ROLE_SHADOWED : ROLE_CONSTANT;
    FOR_EACH (const Parameter, parameter, derivative->parameters)
        roles[parameter->argument->position] = parameter->role;
    if (is_in_room && derivative->result == RESULT_IGNORED)
        roles[0] = ROLE_SCRATCH;
    Question *question = NEW(context, Question);
    *question = (Question){.direction = derivative->direction,
                           .follows_enzyme = derivative->follows_enzyme,
                           .is_differentiated_again = derivative->is_differentiated_again,
                           .roles = roles,
                           .seeds_result = has_result && !is_in_room,
                           .hides_result =
                               is_in_room && !(has_result && (is_forward(derivative) || is_split)),
                           .runtime_activity = derivative->runtime_activity,
                           .is_of_gradient = derivative->is_of_gradient,
                           .has_partial = has_partial};
    FOR_EACH (const InputGlobal, input, derivative->globals) {
        PUSH(context, question->input_globals, input->global);
        PUSH(context, question->input_shadows, input->shadow);
    }
    return question;
}

// ---- Parameters ----

static bool passes_by_pointer(const Derivative *derivative) {
    return derivative->width > 1 || derivative->linkage == LINKAGE_INTERNAL;
}

static const Type *pointer_to_const(TypeTable *types, const Type *type) {
    return type_pointer(types, type_qualified(types, type, QUALIFIER_CONST));
}

// With several directions, a user's array of any shape has a flat shadow.
static const Type *pointer_shadow_type(TypeTable *types, const Derivative *derivative,
                                       const Type *type) {
    unsigned restriction = derivative->runtime_activity ? 0 : type->qualifiers & QUALIFIER_RESTRICT;
    if (derivative->width > 1 && derivative->linkage != LINKAGE_INTERNAL)
        while (is_sequence(type->element))
            type = type_pointer(
                types, type_qualified(types, type->element->element, type->element->qualifiers));
    bool keeps_const = is_forward(derivative) && derivative->linkage != LINKAGE_INTERNAL;
    const Type *shadow =
        keeps_const ? type_pointer(types, type->element) : type_writable(types, type);
    return type_qualified(types, shadow, restriction);
}

const Type *shadow_parameter_type(TypeTable *types, const Derivative *derivative, const Type *type,
                                  bool is_split) {
    if (is_pointer(type))
        return pointer_shadow_type(types, derivative, type);
    const Type *writable = type_writable(types, type);
    if (!is_forward(derivative))
        return type_pointer(types, writable);
    bool is_read_later = is_split && is_aggregate(type);
    return passes_by_pointer(derivative) || is_read_later ? pointer_to_const(types, writable)
                                                          : writable;
}

static bool is_late(const Wrapper *wrapper, const Type *type) {
    return wrapper->is_split && is_float(type);
}

static void add_shadow_parameter(Wrapper *wrapper, Slot *slot) {
    Module *module = wrapper->logic->module;
    const Type *type = shadow_parameter_type(module->types, wrapper->derivative,
                                             slot->parameter->declared, wrapper->is_split);
    slot->given = draft_parameter(&wrapper->draft, type,
                                  parameter_name(module->context, "d", slot->parameter));
    slot->given->is_shadow = !wrapper->derivative->runtime_activity && !wrapper->is_split;
}

static Value *add_result_parameter(Wrapper *wrapper) {
    const Derivative *derivative = wrapper->derivative;
    TypeTable *types = wrapper->logic->module->types;
    const Type *type = result_type(derivative);
    if (derivative->result != RESULT_HAS_SHADOW ||
        !result_has_derivative(wrapper->logic->module->context, derivative, wrapper->is_split))
        return NULL;
    bool is_seed = !is_forward(derivative) && (is_float(type) || !wrapper->is_split);
    if (!is_pointer(type) || !is_forward(derivative))
        type = type_writable(types, type);
    if (!is_seed || passes_by_pointer(derivative))
        type =
            is_seed && is_float(type) ? pointer_to_const(types, type) : type_pointer(types, type);
    return draft_parameter(&wrapper->draft, type, "d_return");
}

void add_late_parameters(Wrapper *wrapper) {
    FOR_EACH (Slot, slot, wrapper->slots)
        if (slot->parameter && has_shadow_parameter(slot->parameter) &&
            is_late(wrapper, slot->parameter->declared))
            add_shadow_parameter(wrapper, slot);
    bool has_late_result = is_late(wrapper, result_type(wrapper->derivative));
    wrapper->result_shadow = has_late_result ? add_result_parameter(wrapper) : NULL;
}

static void add_parameters(Wrapper *wrapper) {
    Context *context = wrapper->logic->module->context;
    const ValueList *sources = &wrapper->key.function->body->arguments;
    if (wrapper->draft.result_room)
        PUSH(context, wrapper->slots,
             ((Slot){.source = sources->items[0], .primal = wrapper->draft.result_room}));
    FOR_EACH (const Parameter, parameter, wrapper->derivative->parameters) {
        Slot slot = {.parameter = parameter, .source = sources->items[wrapper->slots.count]};
        slot.primal = draft_parameter(&wrapper->draft, parameter->declared, slot.source->name);
        if (has_shadow_parameter(parameter) && !is_late(wrapper, parameter->declared))
            add_shadow_parameter(wrapper, &slot);
        PUSH(context, wrapper->slots, slot);
    }
    if (wrapper->draft.result_room)
        wrapper->slots.items[0].given = add_result_parameter(wrapper);
    else if (!is_late(wrapper, result_type(wrapper->derivative)))
        wrapper->result_shadow = add_result_parameter(wrapper);
}

// The adjoint of such a block moves pointers as floats, which a second derivative cannot follow.
static void refuse_mixed_blocks(Context *context, const Activity *activity) {
    FOR_EACH (Op *const, op, activity->program->ops)
        if (is_block_op(*op) && (*op)->code != OP_FILL &&
            bitset_intersects(pointees(activity->points_to, destination_of(*op)),
                              &activity->mixed) &&
            layout_of(activity->views, *op).kind == LAYOUT_MIXED)
            fail(context, (*op)->location,
                 "cannot tell which of these bytes are floating values and which are pointers, as "
                 "a second derivative must; copy them through a pointer of their type");
}

// Of what the user asked for. Enzyme's wide shadows differentiate again too, to first order.
static int order_of(const Derivative *derivative) {
    return derivative->is_differentiated_again && !derivative->follows_enzyme ? 2 : 1;
}

Wrapper wrapper_new(Logic *logic, const Derivative *given, bool is_split) {
    Module *module = logic->module;
    const Derivative *derivative = with_global_shadows(module, given);
    Function *function = derivative->function;
    const Subject *subject =
        logic_subject(logic, function, ask(module->context, derivative, is_split));
    refuse_left_out_inputs(module->context, derivative, subject->activity);
    bool gives_shadow =
        subject->activity->question->seeds_result && is_pointer(result_type(derivative));
    bool is_users = function->origin != ORIGIN_GENERATED;
    if (is_users && !gives_shadow && !outputs_are_varied(subject->activity->dependence))
        report(module->context, SEVERITY_WARNING, function->location,
               "the derivative of '%s' is zero: no input reaches an output in a differentiable way",
               function->name);
    if (is_users)
        warn_of_flats(subject->activity, order_of(derivative));
    Wrapper wrapper = {
        .logic = logic,
        .derivative = derivative,
        .key = {.subject = subject,
                .function = subject->activity->program->entry,
                .width = derivative->width,
                .strong_zero = derivative->strong_zero,
                .is_shadow_result_unused = !subject->activity->question->seeds_result},
        .is_split = is_split,
        .draft = draft_new(module, result_type(derivative), function->location),
    };
    add_parameters(&wrapper);
    if (derivative->is_differentiated_again)
        refuse_mixed_blocks(logic->module->context, wrapper.key.subject->activity);
    return wrapper;
}

// ---- Shadows ----

static void visit_shadows(Wrapper *wrapper, CellKind kind,
                          void (*visit)(const CellVisitor *, Builder *, Pair), Pair objects) {
    int width = wrapper->key.width;
    visit_cells(&wrapper->draft.b, &(CellVisitor){kind, visit, {width, width}}, objects);
}

static Value *take_zeroed(Wrapper *wrapper, const Slot *slot, Value *tape, Value *count) {
    Builder *b = &wrapper->draft.b;
    Value *operands[] = {tape, widened(b, count, wrapper->key.width)};
    Value *shadow = ir_typed(b, OP_TAPE_TAKE, slot->primal->type, 2, operands);
    shadow->op->flags = OP_ZEROED;
    return shadow;
}

static bool is_by_value(const Slot *slot) {
    return slot->parameter && is_aggregate(slot->parameter->declared);
}

// The callee may change its copy of an aggregate, so that has a shadow of its own too.
static Value *aggregate_shadow(Wrapper *wrapper, const Slot *slot, Value *tape) {
    Builder *b = &wrapper->draft.b;
    Value *shadow = NULL;
    if (wrapper->is_split) {
        shadow = take_zeroed(wrapper, slot, tape, ir_size(b->module, 1));
    } else {
        shadow = shadow_variable(b, slot->primal->type->element, NULL, wrapper->key.width);
        clear_shadow(b, shadow, wrapper->key.width);
    }
    if (slot->given)
        visit_shadows(wrapper, CELL_POINTER, copy_cell, (Pair){shadow, slot->given});
    return shadow;
}

static Value *scratch_shadow(Wrapper *wrapper, Slot *slot, Value *tape) {
    ValueList primals = {0};
    FOR_EACH (const Slot, other, wrapper->slots)
        if (other->parameter)
            PUSH(wrapper->logic->module->context, primals, other->primal);
    slot->length = length_of(&wrapper->draft.b, wrapper->derivative, slot->parameter, primals);
    return take_zeroed(wrapper, slot, tape, slot->length);
}

static Value *make_shadow(Wrapper *wrapper, Slot *slot, Value *tape) {
    if (!has_shadow(wrapper->key.subject->activity, slot->source))
        return NULL;
    Role role = wrapper->key.subject->activity->question->roles[slot->source->position];
    if (role == ROLE_CONSTANT) // Recursion passes on one that has a shadow in its place.
        return slot->primal;
    if (slot->parameter && role == ROLE_SCRATCH)
        return scratch_shadow(wrapper, slot, tape);
    if (is_by_value(slot) || !slot->given)
        return aggregate_shadow(wrapper, slot, tape);
    return ir_convert(&wrapper->draft.b, slot->given, slot->primal->type);
}

static void test_for_slips(Wrapper *wrapper) {
    const Derivative *derivative = wrapper->derivative;
    if (!derivative->slips)
        return;
    const Forecast *forecast = make_forecast(wrapper);
    if ((derivative->slips & SLIP_OWN_SHADOW) && !derivative->runtime_activity)
        require_own_shadows(forecast);
    if (derivative->slips & SLIP_OVERLAP)
        require_no_overlap(forecast);
}

void prepare_shadows(Wrapper *wrapper, Value *tape, ValueList *arguments) {
    Context *context = wrapper->logic->module->context;
    reset_global_shadows(wrapper->logic, &wrapper->draft.b, wrapper->key);
    FOR_EACH (Slot, slot, wrapper->slots) {
        slot->shadow = make_shadow(wrapper, slot, tape);
        PUSH(context, *arguments, slot->primal);
        if (!slot->shadow)
            continue;
        PUSH(context, *arguments, slot->shadow);
        if (!slot->shadow->name)
            slot->shadow->name =
                slot->parameter ? parameter_name(context, "d", slot->parameter) : "d_return";
    }
    test_for_slips(wrapper);
}

// ---- Seeds ----

static void seed_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    ir_store(b, cells.first, ir_real(b->module, cells.first->type->element, 1));
}

static void add_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    int width = visitor->widths[0];
    add_derivative(b, cells.first, load_derivative(b, cells.second, width), width);
}

static void seed_memory(Wrapper *wrapper, const Slot *slot) {
    Builder *b = &wrapper->draft.b;
    if (!slot->shadow || slot->shadow == slot->primal)
        return;
    if (is_by_value(slot) && is_forward(wrapper->derivative)) {
        visit_shadows(wrapper, CELL_FLOAT, pass_cell, (Pair){slot->shadow, slot->given});
    } else if (!slot->parameter && wrapper->derivative->result == RESULT_SEEDED_WITH_ONE) {
        visit_shadows(wrapper, CELL_FLOAT, seed_cell, (Pair){slot->shadow, NULL});
    } else if (wrapper->is_split && is_by_value(slot)) {
        visit_shadows(wrapper, CELL_FLOAT, clear_cell, (Pair){slot->shadow, NULL});
    } else if (wrapper->is_split && slot->length) {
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
    if (wrapper->is_split)
        clear_global_derivatives(wrapper->logic, &wrapper->draft.b, wrapper->key);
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

Function *finish_wrapper(Wrapper *wrapper, const char *name, Op *call, Value *result) {
    Function *function = draft_finish(&wrapper->draft, name, wrapper->derivative->linkage, result);
    absorb_call(wrapper->logic, function, call);
    return function;
}
