// derivatives.c: picks the mode that a command stands for.
#include "driver/derivatives.h"

#include "driver/interface.h"
#include "driver/names.h"
#include "driver/ranks.h"
#include "gpu/derive/kernel.h"

void check_derivative_options(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
    if (request->width < 0 || request->width > MOST_LANES)
        fail(context, nowhere, "--width is at most %d", MOST_LANES);
    if (request->keeps_arguments && !request->split)
        fail(context, nowhere, "--keep-arguments needs --split");
    if ((unsigned)request->direction > ADC_DIRECTION_REVERSE)
        fail(context, nowhere, "unknown direction");
}

FunctionList build_derivative(Logic *logic, const AdcRequest *request,
                              const Derivative *derivative) {
    static Function *(*const builders[])(Logic *,
                                         const Derivative *) = {[FORM_COMBINED] = build_combined,
                                                                [FORM_HVP] = build_hvp,
                                                                [FORM_JACOBIAN] = build_jacobian,
                                                                [FORM_HESSIAN] = build_hessian};
    Context *context = logic->module->context;
    Function *function = derivative->function;
    FunctionList generated = {0};
    if (derivative->form != FORM_SPLIT) {
        PUSH(context, generated, builders[derivative->form](logic, derivative));
        account_for_ranks(logic->module, request, LAST(generated));
        if (is_kernel(function))
            finish_kernel(logic, function, LAST(generated));
        return generated;
    }
    static const char *const suffixes[] = {"forward", "reverse", "tangent", "free"};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        check_name_is_free(logic->module, function,
                           format(context, "%s_%s", derivative->name, suffixes[i]));
    Split split = build_split(logic, derivative);
    account_for_ranks(logic->module, request, split.second_pass);
    PUSH(context, generated, split.first_pass);
    PUSH(context, generated, split.second_pass);
    PUSH(context, generated, split.release);
    return generated;
}
