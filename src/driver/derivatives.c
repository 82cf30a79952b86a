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

static Function *build_whole(Logic *logic, const AdcRequest *request, Derivative *derivative) {
    MatrixOptions options = {request->direction != ADC_DIRECTION_CHOSEN, request->is_column_major};
    switch (request->command) {
    case ADC_COMMAND_HVP:
        return build_hvp(logic, derivative);
    case ADC_COMMAND_JACOBIAN:
    case ADC_COMMAND_HESSIAN:
        derivative->width = request->width;
        return (request->command == ADC_COMMAND_JACOBIAN ? build_jacobian : build_hessian)(
            logic, derivative, options);
    default:
        return build_combined(logic, derivative);
    }
}

FunctionList generate_derivative(Logic *logic, const AdcRequest *request, Function *function,
                                 const char *name, StringList scratch) {
    Context *context = logic->module->context;
    AdcCommand command = request->command;
    bool is_seeded = command == ADC_COMMAND_VJP || command == ADC_COMMAND_JVP ||
                     command == ADC_COMMAND_JACOBIAN || command == ADC_COMMAND_HESSIAN;
    bool is_forward = command == ADC_COMMAND_JVP || request->direction == ADC_DIRECTION_FORWARD;
    if (is_kernel(function) && scratch.count)
        fail(context, function->location,
             "the threads of '%s' cannot allocate a shadow for '%s' between them; use --out %s",
             function->name, scratch.items[0], scratch.items[0]);
    Derivative derivative = describe_derivative(logic->module, request, function, scratch);
    derivative.name = name;
    derivative.linkage = LINKAGE_EXPORTED;
    derivative.result = is_seeded ? RESULT_HAS_SHADOW : RESULT_SEEDED_WITH_ONE;
    derivative.direction = is_forward ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    derivative.width = request->width ? request->width : 1;
    derivative.strong_zero = request->strong_zero;
    derivative.runtime_activity = request->runtime_activity;
    // A failure would keep the items of a batch out of lanes, and each thread of a GPU would test.
    if (!request->with_gradient && logic->module->target.dialect == DIALECT_C &&
        !is_kernel(function))
        derivative.slips = SLIP_ANY;

    FunctionList generated = {0};
    if (!request->split) {
        PUSH(context, generated, build_whole(logic, request, &derivative));
        account_for_ranks(logic->module, request, LAST(generated));
        if (is_kernel(function))
            finish_kernel(logic, function, LAST(generated));
        return generated;
    }
    static const char *const suffixes[] = {"forward", "reverse", "tangent", "free"};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        check_name_is_free(logic->module, function, format(context, "%s_%s", name, suffixes[i]));
    Split split = build_split(logic, &derivative, request->keeps_arguments);
    account_for_ranks(logic->module, request, split.second_pass);
    PUSH(context, generated, split.first_pass);
    PUSH(context, generated, split.second_pass);
    PUSH(context, generated, split.release);
    return generated;
}
