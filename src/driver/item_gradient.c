// item_gradient.c: the gradient that `batch --grad` runs for each item, and the choice of its mode.
#include "driver/driver.h"

static bool grows_tape(const Op *op) {
    return op->code == OP_TAPE_TAKE && !(op->flags & OP_ZEROED) &&
           !ir_is_constant(op_operand(op, 1));
}

// On a GPU every item has its tape at once, so a few tangents cost less than one that grows.
static Function *gradient_in_best_mode(const Compilation *compilation, const Derivative *gradient) {
    Module *module = compilation->module;
    const Function *entry = compilation->entry;
    AdcDirection direction = compilation->request->direction;
    bool may_go_forward = may_take_forward_gradient(module, gradient);
    if (direction == ADC_DIRECTION_FORWARD && !may_go_forward)
        fail(module->context, entry->location,
             "a gradient in forward mode is of a floating result alone, by up to 8 scalars of its "
             "type and with no rules; leave out --direction");
    if (direction != ADC_DIRECTION_FORWARD) {
        Diagnostic *last = module->context->last_diagnostic;
        Function *reverse =
            build_derivative(compilation->logic, compilation->request, gradient).items[0];
        if (direction == ADC_DIRECTION_REVERSE || !compilation->device || !may_go_forward ||
            !find_reachable_op(module, reverse, grows_tape))
            return reverse;
        drop_diagnostics_after(module->context, last);
    }
    explain(compilation->logic, entry->location, "gradient taken in forward mode, with no tape");
    return build_forward_gradient(compilation->logic, gradient);
}

Function *item_gradient(const Compilation *compilation) {
    Context *context = compilation->context;
    AdcRequest request = *compilation->request;
    request.width = 0; // That is the batch's.
    request.direction = ADC_DIRECTION_CHOSEN;
    Derivative asked = describe_derivative(compilation->module, &request, compilation->entry,
                                           scratch_parameters(compilation));
    asked.name = format(context, "%s_grad", compilation->entry->name);
    FunctionList gradient = one_function(context, gradient_in_best_mode(compilation, &asked));
    gradient.items[0]->linkage = LINKAGE_INTERNAL;
    for (int i = 0; compilation->entries.count == 1 && i < request.uniform.count; i++)
        check_parameter(context, gradient, "--uniform", request.uniform.items[i]);
    return gradient.items[0];
}
