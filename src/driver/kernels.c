// kernels.c: what a request may ask of code that was written for a GPU.
#include "driver/kernels.h"

#include "frontend/frontend.h"
#include "gpu/derive/kernel.h"

static bool suits_kernel(AdcCommand command) {
    return command == ADC_COMMAND_GRAD || command == ADC_COMMAND_VJP ||
           command == ADC_COMMAND_JVP || command == ADC_COMMAND_HVP ||
           command == ADC_COMMAND_LOWER || command == ADC_COMMAND_IR;
}

static void check_device_function(Module *module, const AdcRequest *request, Function *entry) {
    const SourceFile *file = entry->location.file;
    if (!file || dialect_of_path(file->path) == DIALECT_C)
        return;
    if (request->embed || request->command == ADC_COMMAND_CHECK)
        fail(module->context, entry->location, "%s needs a source that a C compiler can build",
             request->embed ? "--embed" : "'adc check'");
    const Op *op = find_thread_op(module, entry);
    if (op)
        refuse_in_kernel(
            module->context, op,
            format(module->context, "'%s' works with threads, but is not a kernel", entry->name),
            "name the kernel that calls it with -f");
}

void check_kernel_request(Module *module, const AdcRequest *request, Function *entry) {
    Context *context = module->context;
    if (!is_kernel(entry)) {
        if (request->command != ADC_COMMAND_IR)
            check_device_function(module, request, entry);
        return;
    }
    if (!suits_kernel(request->command))
        fail(context, entry->location,
             "'%s' is a kernel, which 'adc %s' does not take; grad, jvp, hvp and lower do",
             entry->name, adc_command_name(request->command));
    if (module->target.dialect == DIALECT_C && request->command != ADC_COMMAND_IR)
        fail(context, entry->location,
             "'%s' is a kernel, which C cannot express; use --target cuda, hip or opencl",
             entry->name);
}
