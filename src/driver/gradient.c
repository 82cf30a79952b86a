// gradient.c: wraps the combined reverse variant of an entry in the signature that users call.
#include "driver/gradient.h"

#include "driver/global_shadows.h"
#include "opt/passes.h"
#include "transform/cells.h"
#include "transform/override_checks.h"
#include "transform/overrides.h"
#include "transform/rules.h"
#include "transform/subject/subject.h"

// What the wrapper has for one argument of the entry.
typedef struct {
    const Parameter *parameter; // Null for the room of an aggregate result.
    const Value *source;        // The argument of the working copy.
    Value *primal;
    Value *given;  // The shadow parameter, or null.
    Value *shadow; // What the variant gets beside the primal, or null.
} Slot;

typedef struct {
    Builder b;
    const Subject *subject;
    ARRAY(Slot) slots;
} Wrapper;

static const Question *ask(Context *context, const GradientRequest *request,
                           ParameterList parameters) {
    const Type *result = request->function->signature->element;
    Role *roles = NEW_ARRAY(context, Role, parameters.count + 1);
    if (is_aggregate(result) && type_holds_float(result))
        roles[0] = ROLE_SHADOWED;
    FOR_EACH (const Parameter, parameter, parameters)
        if (parameter->shadow || parameter->scratch)
            roles[parameter->argument->position] = parameter->shadow ? ROLE_SHADOWED : ROLE_SCRATCH;
    Question *question = NEW(context, Question);
    *question = (Question){.roles = roles,
                           .input_globals = request->globals,
                           .seeds_result = is_float(result),
                           .hides_result = is_aggregate(result),
                           .runtime_activity = request->runtime_activity,
                           .has_partial = has_partial};
    return question;
}

static Function *declare_gradient(Module *module, const GradientRequest *request,
                                  ParameterList parameters) {
    TypeList types = {0};
    FOR_EACH (const Parameter, parameter, parameters) {
        PUSH(module->context, types, parameter->declared);
        if (parameter->shadow)
            PUSH(module->context, types, parameter->shadow);
    }
    const Type *signature =
        type_function(module->types, request->function->signature->element, types, false);
    Function *gradient = module_add_function(module, request->name, LINKAGE_EXPORTED, signature);
    gradient->location = request->function->location;
    gradient->comment = gradient_comment(module->context, request, parameters);
    gradient->body = region_new(module);
    return gradient;
}

static void add_slot(Wrapper *wrapper, const Value *source, const Parameter *parameter) {
    Module *module = wrapper->b.module;
    Slot slot = {.parameter = parameter, .source = source};
    slot.primal = region_add_argument(module, wrapper->b.region, source->type, source->name);
    slot.primal->declared = source->declared;
    if (parameter && parameter->shadow) {
        const char *name = source->name ? format(module->context, "d_%s", source->name) : NULL;
        slot.given = region_add_argument(module, wrapper->b.region, parameter->shadow->plain, name);
        slot.given->declared = parameter->shadow;
    }
    PUSH(module->context, wrapper->slots, slot);
}

// ---- Shadows that the wrapper makes ----

static void seed_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    ir_store(b, cells.first, ir_real(b->module, cells.first->type->element, 1));
}

static void add_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    ir_accumulate(b, cells.first, ir_load(b, cells.second));
}

// The callee may change its copy of an aggregate, so that has a shadow of its own too.
static Value *aggregate_shadow(Builder *b, const Slot *slot) {
    const char *name = slot->given && slot->given->name ? slot->given->name : "d_return";
    Value *shadow = ir_variable(b, slot->primal->type->element, name);
    ir_clear(b, shadow);
    if (slot->given)
        visit_cells(b, &(CellVisitor){CELL_POINTER, copy_cell, {1, 1}},
                    (Pair){shadow, slot->given});
    else
        visit_cells(b, &(CellVisitor){CELL_FLOAT, seed_cell, {1, 1}}, (Pair){shadow, NULL});
    return shadow;
}

static Value *scratch_shadow(Wrapper *wrapper, const Slot *slot, Value *tape) {
    Builder *b = &wrapper->b;
    ValueList arguments = {0};
    FOR_EACH (const Slot, other, wrapper->slots)
        PUSH(b->module->context, arguments, other->primal);
    Value *count = compute_length(b, slot->parameter->scratch->length, arguments);
    Value *shadow = ir_typed(b, OP_TAPE_TAKE, slot->primal->type, 2, (Value *[]){tape, count});
    shadow->op->flags = OP_ZEROED;
    shadow->name = format(b->module->context, "d_%s", slot->primal->name);
    return shadow;
}

static bool is_by_value(const Slot *slot) {
    return !slot->parameter || is_aggregate(slot->parameter->declared);
}

static Value *make_shadow(Wrapper *wrapper, const Slot *slot, Value *tape) {
    if (!has_shadow(wrapper->subject->activity, slot->source))
        return NULL;
    if (slot->parameter && slot->parameter->scratch)
        return scratch_shadow(wrapper, slot, tape);
    if (slot->parameter &&
        !slot->given) // It is passed on in recursion beside one that has a shadow.
        return slot->primal;
    return is_by_value(slot) ? aggregate_shadow(&wrapper->b, slot) : slot->given;
}

// ---- The call ----

static ValueList variant_arguments(Wrapper *wrapper, const Question *question, Value *tape) {
    Context *context = wrapper->b.module->context;
    ValueList arguments = {0};
    FOR_EACH (Slot, slot, wrapper->slots) {
        slot->shadow = make_shadow(wrapper, slot, tape);
        PUSH(context, arguments, slot->primal);
        if (slot->shadow)
            PUSH(context, arguments, slot->shadow);
    }
    const Activity *activity = wrapper->subject->activity;
    FOR_EACH (Use *const, use, activity->program->entry->body->last->operands) {
        const Type *type = derivative_type(wrapper->b.module, (*use)->value->type, 1);
        if (is_active(activity, (*use)->value))
            PUSH(context, arguments,
                 question->seeds_result ? ir_real(wrapper->b.module, type, 1)
                                        : ir_zero(wrapper->b.module, type));
    }
    return arguments;
}

static void deliver_adjoints(Wrapper *wrapper, const Op *call) {
    const Activity *activity = wrapper->subject->activity;
    int next = 0;
    FOR_EACH (Use *const, use, activity->program->entry->body->last->operands)
        next += 1 + has_shadow(activity, (*use)->value);
    FOR_EACH (const Slot, slot, wrapper->slots) {
        if (is_active(activity, slot->source) && slot->given)
            ir_accumulate(&wrapper->b, slot->given, call->results.items[next]);
        next += is_active(activity, slot->source) +
                needs_use_flag(wrapper->subject->usage, slot->source);
        if (is_by_value(slot) && slot->shadow && slot->given)
            visit_cells(&wrapper->b, &(CellVisitor){CELL_FLOAT, add_cell, {1, 1}},
                        (Pair){slot->given, slot->shadow});
    }
}

static void define_gradient(Logic *logic, Wrapper *wrapper, const GradientRequest *request) {
    Builder *b = &wrapper->b;
    const Activity *activity = wrapper->subject->activity;
    Value *tape = ir_typed(b, OP_TAPE_CREATE, ir_type(b, TYPE_TAPE), 0, NULL);
    tape->name = "scratch_tape";
    reset_global_shadows(logic, b, wrapper->subject, 1);
    ValueList arguments = variant_arguments(wrapper, activity->question, tape);
    DerivativeKey key = {wrapper->subject, activity->program->entry, .width = 1,
                         .strong_zero = request->strong_zero};
    Op *call = ir_call(b, logic_derivative(logic, key, MODE_COMBINED), arguments);
    deliver_adjoints(wrapper, call);
    ir_op(b, OP_TAPE_DESTROY, 1, &tape);
    ir_op(b, OP_YIELD, request->function->results.count, call->results.items);
    inline_call(b->module, call);
}

Function *build_gradient(Logic *logic, const GradientRequest *request) {
    Module *module = logic->module;
    Function *function = request->function;
    ParameterList parameters = describe_parameters(module, request);
    export_global_shadows(module, request->globals);
    const Subject *subject =
        make_subject(logic, function, ask(module->context, request, parameters));
    check_overrides(subject->activity);
    if (!outputs_are_varied(subject->activity->dependence))
        report(module->context, SEVERITY_WARNING, function->location,
               "the derivative of '%s' is zero: no input reaches an output in a differentiable way",
               function->name);

    Function *gradient = declare_gradient(module, request, parameters);
    Wrapper wrapper = {.b = builder_at_end(module, gradient->body), .subject = subject};
    wrapper.b.location = function->location;
    const ValueList *sources = &subject->activity->program->entry->body->arguments;
    int first = sources->count - parameters.count;
    for (int i = 0; i < sources->count; i++)
        add_slot(&wrapper, sources->items[i], i < first ? NULL : &parameters.items[i - first]);
    define_gradient(logic, &wrapper, request);
    simplify_function(module, gradient, logic->level);
    return gradient;
}
