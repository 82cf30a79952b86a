// hvp.c: Hessian-vector products, as the tangent of the gradient.
#include "driver/modes/comments.h"
#include "driver/modes/global_shadows.h"
#include "driver/modes/wrapper.h"

// Each shadow parameter of the gradient is an input and an output of its tangent.
static Derivative tangent_of_gradient(Module *module, const Derivative *derivative,
                                      const Derivative *first, Function *gradient) {
    Context *context = module->context;
    Derivative tangent =
        derivative_of(derivative, gradient, format(context, "%s_jvp", first->name));
    tangent.is_of_gradient = true;
    tangent.slips = derivative->slips & SLIP_OWN_SHADOW;
    FOR_EACH (const Parameter, parameter, derivative->parameters) {
        add_parameter_like(context, &tangent, *parameter);
        if (has_shadow_parameter(parameter))
            add_parameter_like(context, &tangent,
                               (Parameter){.role = ROLE_SHADOWED, .is_added = true});
    }
    FOR_EACH (const InputGlobal, input, first->globals) {
        Global *direction = export_shadow(module, input->global, "v", derivative->width);
        Global *product = export_shadow(module, input->global, "hv", derivative->width);
        PUSH(context, tangent.globals,
             ((InputGlobal){.global = input->global, .shadow = direction}));
        PUSH(context, tangent.globals, ((InputGlobal){.global = input->shadow, .shadow = product}));
    }
    return tangent;
}

static Value *add_shadow(Draft *draft, Derivative derivative, Direction direction, int width,
                         const char *prefix, const Parameter *parameter) {
    Module *module = draft->b.module;
    derivative.direction = direction;
    derivative.width = width;
    return draft_parameter(
        draft, shadow_parameter_type(module->types, &derivative, parameter->declared, false),
        parameter_name(module->context, prefix, parameter));
}

// The tangent's function takes a pointer to every direction.
static Value *direction_pointer(Builder *b, Value *direction, const Value *primal) {
    if (is_pointer(direction->type))
        return is_pointer(primal->type) ? ir_convert(b, direction, primal->type) : direction;
    Value *variable = ir_variable(b, direction->type, direction->name);
    ir_store(b, variable, direction);
    return variable;
}

// The user's order is p, d_p, v_p, hv_p, and that of the tangent p, v_p, d_p, hv_p.
static ValueList add_parameters(Draft *draft, const Derivative *derivative) {
    Context *context = draft->b.module->context;
    int width = derivative->width;
    ValueList arguments = {0};
    if (draft->result_room)
        PUSH(context, arguments, draft->result_room);
    FOR_EACH (const Parameter, parameter, derivative->parameters) {
        Value *primal = draft_parameter(draft, parameter->declared, parameter->argument->name);
        PUSH(context, arguments, primal);
        if (!has_shadow_parameter(parameter))
            continue;
        Value *adjoint = add_shadow(draft, *derivative, DIRECTION_REVERSE, 1, "d", parameter);
        Value *direction = add_shadow(draft, *derivative, DIRECTION_FORWARD, width, "v", parameter);
        Value *product = add_shadow(draft, *derivative, DIRECTION_REVERSE, width, "hv", parameter);
        PUSH(context, arguments, direction_pointer(&draft->b, direction, primal));
        PUSH(context, arguments, adjoint);
        PUSH(context, arguments, ir_convert(&draft->b, product, adjoint->type));
    }
    return arguments;
}

Function *build_hvp(Logic *logic, const Derivative *derivative) {
    Module *module = logic->module;
    Function *function = derivative->function;
    Derivative first = *derivative;
    first.width = 1;
    first = *with_global_shadows(module, &first);
    first.name = format(module->context, "%s_grad", function->name);
    first.linkage = LINKAGE_INTERNAL;
    first.is_differentiated_again = true;
    Derivative tangent =
        tangent_of_gradient(module, derivative, &first, build_combined(logic, &first));

    Draft draft = draft_new(module, function->signature->element, function->location);
    ValueList arguments = add_parameters(&draft, derivative);
    Op *call = ir_call(&draft.b, build_combined(logic, &tangent), arguments);
    Function *hvp = draft_finish(&draft, derivative->name, derivative->linkage,
                                 call->results.count ? op_result(call) : NULL);
    absorb_call(logic, hvp, call);
    hvp->comment = hvp_comment(module->context, derivative);
    return hvp;
}
