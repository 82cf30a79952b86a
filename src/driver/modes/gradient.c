// gradient.c: the gradient whose Jacobian is a Hessian. With weights it is that of a Lagrangian:
//
//   double f(const double *x, double *g)   =>   the gradient of d_return * f + d_g . g
#include "driver/members/members.h"
#include "driver/modes/matrix.h"
#include "driver/ranks.h"
#include "transform/derive/cells.h"

// The Hessian's parameters, up to its gradient.
static Signature gradient_signature(Module *module, const Derivative *hessian) {
    Derivative dense = *hessian;
    dense.layout = LAYOUT_DENSE;
    Signature signature = signature_of(module, &dense, PASS_WHOLE);
    while (LAST(signature.parameters).kind != PARAMETER_GRADIENT)
        signature.parameters.count--;
    return signature;
}

// A reverse sweep consumes its seeds, so it gets copies of the weights.
static void seed_with_weights(Draft *draft, const Sides *sides) {
    Builder *b = &draft->b;
    FOR_EACH (const Primal, side, sides->all) {
        Value *shadow = sides->passed[side->number].as[PARAMETER_SHADOW];
        Value *weight = draft->passed[side->number].as[PARAMETER_WEIGHT];
        if (side->number == RESULT_NUMBER)
            ir_store(b, shadow, weight ? weight : ir_real(b->module, shadow->type->element, 1));
        else if (weight)
            visit_array(b, &(CellVisitor){CELL_FLOAT, copy_cell, .widths = {1, 1}},
                        (Pair){shadow, weight}, sides->counts[side->number]);
        else
            clear_side(b, sides, side, 1);
    }
}

static Function *build_gradient(Logic *logic, const Derivative *derivative) {
    Module *module = logic->module;
    Signature signature = gradient_signature(module, derivative);
    Draft draft = draft_from(module, &signature, derivative->function->location);
    Builder *b = &draft.b;
    Value *gradient = draft.passed[RESULT_NUMBER].as[PARAMETER_GRADIENT];
    Sides sides = find_sides(logic, &draft, derivative);
    require_distinct_sides(b, &sides);
    share_flat_array(b, &sides, true, gradient, 1);
    Derivative reverse = wide_derivative(module, derivative, DIRECTION_REVERSE, 1, false);
    WideSweeps sweeps = open_sweeps(logic, b, &sides, &reverse);
    seed_with_weights(&draft, &sides);
    Value *result = call_whole(b, &sweeps);
    copy_to_flat_array(b, &sides, true, gradient, 1);
    close_sweeps(b, &sweeps);
    Function *built = draft_finish(&draft, derivative->name, LINKAGE_INTERNAL, result);
    require_no_exchange(module, built);
    simplify_function(module, built, logic->level);
    spell_out_zeroing(module, built);
    built->comment = format(module->context, "Does what %s does, and gives its gradient.",
                            derivative->function->name);
    return built;
}

// The function's outputs are no rows of a Hessian, though derivatives may pass through them.
static Primal as_no_output(Context *context, Primal primal) {
    if (primal.is_output && !primal.is_input && !primal.owner && primal.length &&
        !primal.members.count)
        primal.role = ROLE_SCRATCH;
    primal.is_output = false;
    PrimalList members = primal.members;
    primal.members = (PrimalList){0};
    FOR_EACH (const Primal, member, members)
        PUSH(context, primal.members, as_no_output(context, *member));
    return primal;
}

Derivative jacobian_of_gradient(Logic *logic, const Derivative *hessian) {
    Context *context = logic->module->context;
    Derivative first = *hessian;
    first.name = format(context, "%s_gradient", hessian->function->name);
    first.is_differentiated_again = true;
    first.shadow_plan = NEW(context, ShadowPlan);
    Function *gradient = build_gradient(logic, &first);

    Derivative second = derivative_of(hessian, gradient, hessian->name);
    second.form = FORM_JACOBIAN;
    second.is_of_gradient = second.is_direction_given = true;
    second.shadow_plan = first.shadow_plan;
    second.globals = hessian->globals;
    FOR_EACH (const Primal, parameter, hessian->parameters)
        add_parameter_like(context, &second, as_no_output(context, *parameter));
    while (second.parameters.count + 1 < gradient->signature->parameters.count)
        add_parameter_like(context, &second, (Primal){.role = ROLE_CONSTANT, .is_added = true});
    add_parameter_like(context, &second,
                       (Primal){.role = ROLE_SHADOWED, .is_output = true, .is_added = true});
    return second;
}

void add_gradient_arguments(Draft *draft, const Derivative *hessian, Value *gradient) {
    Module *module = draft->b.module;
    Signature signature = gradient_signature(module, hessian);
    FOR_EACH (const Parameter, parameter, signature.parameters)
        if (parameter->kind == PARAMETER_WEIGHT)
            PUSH(module->context, draft->primals,
                 draft->passed[parameter->primal->number].as[PARAMETER_WEIGHT]);
    PUSH(module->context, draft->primals, gradient);
}
