// targets.c: what a request says about the dialect and the GPU that output is for.
#include "driver/driver.h"

#include "frontend/frontend.h"
#include "gpu/lower/steps.h"
#include "ir/warp.h"

#include <string.h>

_Static_assert(ADC_TARGET_CUDA - ADC_TARGET_C == DIALECT_CUDA &&
                   ADC_TARGET_HIP - ADC_TARGET_C == DIALECT_HIP &&
                   ADC_TARGET_OPENCL - ADC_TARGET_C == DIALECT_OPENCL,
               "the public targets are in the order of the dialects");

static const Location nowhere = {0};

// An architecture's name is a prefix, two or more digits, and perhaps a letter.
typedef struct {
    const char *prefix, *example;
} Naming;

static const Naming namings[DIALECT_COUNT] = {
    [DIALECT_CUDA] = {"sm_", "sm_90"},
    [DIALECT_HIP] = {"gfx", "gfx942"},
};

static bool names_architecture(const Naming *naming, const char *name) {
    if (!naming->prefix || !has_prefix(name, naming->prefix))
        return false;
    const char *number = name + strlen(naming->prefix);
    size_t digits = strspn(number, "0123456789");
    return digits >= 2 && digits <= 4 &&
           (!number[digits] || (strchr("abcdef", number[digits]) && !number[digits + 1]));
}

static Dialect implied_dialect(const AdcRequest *request) {
    for (Dialect dialect = DIALECT_CUDA; request->arch && dialect < DIALECT_COUNT; dialect++)
        if (names_architecture(&namings[dialect], request->arch))
            return dialect;
    return request->files.count ? dialect_of_path(request->files.items[0]) : DIALECT_C;
}

Target requested_target(const AdcRequest *request) {
    const Command *command = command_of(request);
    bool follows_source = !command->writes_no_code && !command->builds_source;
    Dialect dialect = follows_source || request->arch ? implied_dialect(request) : DIALECT_C;
    if (request->target != ADC_TARGET_IMPLIED)
        dialect = (Dialect)(request->target - ADC_TARGET_C);
    return (Target){dialect, request->arch, request->fast_math};
}

void add_architecture_flags(Context *context, const AdcRequest *request, Dialect dialect,
                            StringList *flags) {
    const Naming *naming = &namings[dialect];
    Target target = requested_target(request);
    if (dialect == DIALECT_HIP && target_warp_size(&target) == NARROW_WARP)
        PUSH(context, *flags, "-D__AMDGCN_WAVEFRONT_SIZE=32");
    if (!request->arch || !names_architecture(naming, request->arch))
        return;
    if (dialect == DIALECT_HIP) {
        PUSH(context, *flags, format(context, "-D__%s__", request->arch));
        return;
    }
    const char *number = request->arch + strlen(naming->prefix);
    int digits = (int)strspn(number, "0123456789");
    PUSH(context, *flags, "-U__CUDA_ARCH__");
    PUSH(context, *flags, format(context, "-D__CUDA_ARCH__=%.*s0", digits, number));
}

static void check_architecture(Context *context, Target target) {
    const Naming *naming = &namings[target.dialect];
    if (!target.arch || names_architecture(naming, target.arch))
        return;
    if (naming->prefix)
        fail(context, nowhere, "--arch for %s is a name such as %s, not '%s'",
             dialect_name(target.dialect), naming->example, target.arch);
    fail(context, nowhere,
         "--arch '%s' does not apply: it takes names such as sm_90 with --target cuda, and gfx942 "
         "with --target hip",
         target.arch);
}

static void refuse_option(Context *context, bool is_given, const char *message) {
    if (is_given)
        fail(context, nowhere, "%s", message);
}

void check_target_request(Context *context, const AdcRequest *request) {
    refuse_option(context, (unsigned)request->target > ADC_TARGET_OPENCL, "unknown target");
    Target target = requested_target(request);
    check_architecture(context, target);
    refuse_option(context, request->private_parameters.count && target.dialect != DIALECT_OPENCL,
                  "--private needs --target opencl");
    if (target.dialect == DIALECT_C) {
        refuse_option(context, request->takes_workspace, "--workspace needs a GPU's --target");
        refuse_option(context, request->bound, "--bound needs a GPU's --target");
        return;
    }
    refuse_option(context, request->bound < 0, "--bound is a positive number");
    refuse_option(context, request->split,
                  "--split keeps its tape on the heap, which a GPU has not");
    refuse_option(context, request->embed, "--embed cannot take C source into code for a GPU");
    refuse_option(context, request->parallel, "--parallel applies only to --target c");
    refuse_option(context, request->freestanding, "--freestanding applies only to --target c");
    const Command *command = command_of(request);
    refuse_option(context, command->makes_lanes && request->width,
                  "a batch on a GPU has a thread for each item, and so no --width");
    refuse_option(context, command->gpu_refusal, command->gpu_refusal);
}

Device *device_for(Logic *logic, const AdcRequest *request) {
    Module *module = logic->module;
    if (module->target.dialect == DIALECT_C)
        return NULL;
    Device *device = NEW(module->context, Device);
    *device = (Device){
        logic, module,
        .options = {.assumed_bound = request->bound, .takes_workspace = request->takes_workspace}};
    for (int i = 0; i < request->private_parameters.count; i++)
        PUSH(module->context, device->options.private_parameters,
             request->private_parameters.items[i]);
    return device;
}

void check_fit_for_cpu(Module *module, FunctionList functions) {
    static const char advice[] = "choose --target cuda, hip or opencl";
    FOR_EACH (Function *const, function, functions) {
        if (is_kernel(*function))
            fail_with_advice(module->context, (*function)->location, "C has no kernels", advice);
        if (!(*function)->body)
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body)
            if ((op->code >= OP_THREAD_INDEX && op->code <= OP_SHARED_COUNT) ||
                op_class(op) == CLASS_WARP)
                fail_with_advice(module->context, op->location, "C has no blocks of threads",
                                 advice);
    }
}

void check_private_parameters(const Device *device) {
    FOR_EACH (const char *const, name, device->options.private_parameters)
        check_parameter(device->module->context, device->program.device, "--private", *name);
}
