// hvp.c: Hessian-vector products, as the tangent of the gradient.
#include "driver/members/members.h"
#include "driver/rules.h"

// Each shadow parameter of the gradient is an input and an output of its tangent.
static Derivative tangent_of_gradient(Logic *logic, const Derivative *derivative,
                                      const Derivative *first, const Signature *gradient) {
    Module *module = logic->module;
    Context *context = module->context;
    Derivative tangent = derivative_of(derivative, build_tested(logic, first),
                                       format(context, "%s_jvp", first->name));
    if (derivative->width > 1)
        give_gradient_sizes(module, derivative->function, tangent.function, gradient);
    tangent.is_of_gradient = true;
    tangent.shadow_plan = first->shadow_plan;
    tangent.slips = derivative->slips & SLIP_OWN_SHADOW;
    const Primal added = {.role = ROLE_SHADOWED, .is_added = true};
    FOR_EACH (const Parameter, parameter, gradient->parameters)
        add_parameter_like(context, &tangent,
                           parameter->kind == PARAMETER_PRIMAL ? *parameter->primal : added);
    FOR_EACH (const Primal, input, first->globals) {
        Global *direction = export_shadow(module, input->global, "v", derivative->width);
        Global *product = export_shadow(module, input->global, "hv", derivative->width);
        PUSH(context, tangent.globals, input_global(input->global, direction));
        PUSH(context, tangent.globals, input_global(input->shadow, product));
    }
    return tangent;
}

// The tangent's function takes a pointer to every direction.
static Value *direction_pointer(Builder *b, Value *direction) {
    return is_pointer(direction->type)
               ? direction
               : ir_variable_with(b, direction->type, direction, direction->name);
}

// The members come last among the primals of either, and in one order.
static void pass_members(Draft *draft, PrimalList outer, Passed *end) {
    for (const Primal *member = &LAST(outer); member->owner; member--)
        (--end)->as[PARAMETER_SHADOW] =
            direction_pointer(&draft->b, draft->passed[member->number].as[PARAMETER_DIRECTION]);
}

// To the tangent, both x and d_x are primals. Their shadows are v_x and hv_x.
static const Passed *pass_to_tangent(Draft *draft, const Signature *gradient,
                                     const Signature *tangent) {
    Passed *all = NEW_ARRAY(draft->b.module->context, Passed, tangent->primals.count), *next = all;
    pass_members(draft, gradient->primals, all + tangent->primals.count);
    *next++ = draft->passed[RESULT_NUMBER];
    FOR_EACH (const Parameter, parameter, gradient->parameters) {
        Value *const *given = draft->passed[parameter->primal->number].as;
        Value *primal = given[parameter->kind], *shadow = NULL;
        if (parameter->kind == PARAMETER_SHADOW)
            shadow = given[PARAMETER_PRODUCT];
        else if (given[PARAMETER_DIRECTION])
            shadow = direction_pointer(&draft->b, given[PARAMETER_DIRECTION]);
        *next++ = (Passed){{[PARAMETER_PRIMAL] = primal, [PARAMETER_SHADOW] = shadow}};
    }
    FOR_EACH (const Parameter, parameter, tangent->parameters) { // A wide struct's shadow is flat.
        Value **value = &all[parameter->primal->number].as[parameter->kind];
        if (is_pointer(parameter->type))
            *value = ir_convert(&draft->b, *value, parameter->type->plain);
    }
    return all;
}

Function *build_hvp(Logic *logic, const Derivative *derivative) {
    Module *module = logic->module;
    Function *function = derivative->function;
    Derivative first = *derivative;
    first.form = FORM_COMBINED;
    first.width = 1;
    first = *with_global_shadows(module, &first);
    first.name = format(module->context, "%s_grad", function->name);
    first.linkage = LINKAGE_INTERNAL;
    first.is_differentiated_again = true;
    first.shadow_plan = NEW(module->context, ShadowPlan);
    Signature gradient = signature_of(module, &first, PASS_WHOLE);
    Derivative tangent = tangent_of_gradient(logic, derivative, &first, &gradient);

    Signature outer = signature_of(module, derivative, PASS_WHOLE);
    Signature inner = signature_of(module, &tangent, PASS_WHOLE);
    Draft draft = draft_from(module, &outer, function->location);
    const Passed *passed = pass_to_tangent(&draft, &gradient, &inner);
    Op *call = call_with_passed(&draft.b, build_combined(logic, &tangent), &inner, passed);
    Function *hvp = draft_finish(&draft, derivative->name, derivative->linkage, call_result(call));
    absorb_call(logic, hvp, call);
    hvp->comment = derivative_comment(module, derivative);
    return hvp;
}
