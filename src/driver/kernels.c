// kernels.c: what a request may ask of code that was written for a GPU.
#include "driver/driver.h"

#include "frontend/frontend.h"
#include "gpu/derive/kernel.h"

static void check_device_function(Module *module, const AdcRequest *request, Function *entry) {
    const SourceFile *file = entry->location.file;
    if (!file || dialect_of_path(file->path) == DIALECT_C)
        return;
    if (request->embed || command_of(request)->builds_source)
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
    const Command *command = command_of(request);
    if (!is_kernel(entry)) {
        if (!command->writes_no_code)
            check_device_function(module, request, entry);
        return;
    }
    if (!command->takes_kernels)
        fail(context, entry->location,
             "'%s' is a kernel, which 'adc %s' does not take; grad, jvp, hvp and lower do",
             entry->name, command->name);
    if (module->target.dialect == DIALECT_C && !command->writes_no_code)
        fail(context, entry->location,
             "'%s' is a kernel, which C cannot express; use --target cuda, hip or opencl",
             entry->name);
}
