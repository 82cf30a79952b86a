// device.c: the order of the steps that lower a function for a GPU.
#include "gpu/lower/device.h"

#include "emit/qualifiers.h"
#include "gpu/derive/kernel.h"
#include "gpu/lower/steps.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "opt/pipeline.h"

static void start_function(Device *device, Function *function) {
    Module *module = device->module;
    OptimizationLevel level = device->logic->level;
    remove_grafts(module, function);
    replace_exits(module, function);
    skip_vector_code(module, function);
    simplify_function(module, function, level);
    legalize_lanes(module, (FunctionList){.items = &function, .count = 1}, level);
    check_limits(module, function);
}

static void finish_function(Device *device, Function *function) {
    Module *module = device->module;
    expand_block_moves(module, function);
    tidy_function(module, function, device->logic->level);
    clear_after_loading(module, function);
    legalize_arithmetic(module, function);
    insert_pins(module, function);
    if (targets_opencl(module)) {
        rejoin_after_barriers(module, function);
        assign_spaces(module, function);
    }
    if (module->context->verify_passes)
        ir_verify(module, function, "lowering for a GPU");
    FOR_EACH_NESTED_OP (op, function->body) {
        Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
        if (!callee || pointer_set_has(device->finished, callee))
            continue;
        start_function(device, callee);
        finish_function(device, callee);
        pointer_set_add(module->context, &device->finished, callee);
    }
}

// ---- Parameters ----

static const Type *global_pointer(Module *module, const Type *pointer) {
    TypeTable *types = module->types;
    if (!targets_opencl(module))
        return pointer;
    const Type *element = type_qualified(types, pointer->element, QUALIFIER_GLOBAL);
    return type_qualified(types, type_pointer(types, element), pointer->qualifiers);
}

// An OpenCL kernel can take no bool.
static const Type *take_as_byte(Module *module, Value *argument) {
    Builder b = builder_before(module, argument->region->first);
    Value *truth = ir_typed(&b, OP_CONVERT, argument->type, 1, &argument);
    ir_replace_uses(argument, truth);
    op_set_operand(truth->op, 0, argument);
    return argument->type = ir_type(&b, TYPE_UNSIGNED_CHAR);
}

// Nor a struct that holds one, so it takes a copy from a struct of as many bytes.
static void take_records_as_bytes(Module *module, Function *kernel) {
    TypeTable *types = module->types;
    TypeList parameters = {0};
    FOR_EACH (Value *const, argument, kernel->body->arguments) {
        const Type *type = (*argument)->declared;
        if (is_aggregate(type) && type_holds_bool(type)) {
            Builder b = builder_before(module, kernel->body->first);
            Value *copy = ir_variable(&b, type->plain, (*argument)->name);
            const Type *bytes =
                type_sequence(types, TYPE_ARRAY, ir_type(&b, TYPE_UNSIGNED_CHAR), type_size(type));
            ir_replace_uses(*argument, copy);
            (*argument)->declared =
                type_new_record(types, format(module->context, "bytes_of_%s", copy->name), false);
            record_append(types, (*argument)->declared->record, "bytes", bytes);
            (*argument)->type = type_pointer(types, (*argument)->declared);
            ir_op(&b, OP_COPY, 3, (Value *[]){copy, *argument, ir_size(module, type_size(type))});
        }
        PUSH(module->context, parameters, (*argument)->declared);
    }
    kernel->signature = type_function(types, kernel->signature->element, parameters, false);
}

static const Type *opencl_parameter(const Device *device, const Function *function, Value *argument,
                                    const Type *type) {
    Module *module = device->module;
    if (type->kind == TYPE_BOOL && is_kernel(function))
        return take_as_byte(module, argument);
    bool is_private = !is_kernel(function) && argument->name &&
                      string_list_contains(&device->options.private_parameters, argument->name);
    type = flattened(module->context, module->types, type);
    return is_pointer(type) && !is_private ? global_pointer(module, type) : type;
}

static void declare_opencl_parameters(const Device *device, Function *function) {
    Module *module = device->module;
    const Type *signature = function->signature;
    TypeList parameters = {0};
    FOR_EACH (const Type *, type, signature->parameters) {
        Value *argument =
            function->body->arguments.items[is_aggregate(signature->element) + parameters.count];
        argument->declared = opencl_parameter(device, function, argument, *type);
        PUSH(module->context, parameters, argument->declared);
    }
    function->signature = type_function(module->types, signature->element, parameters, false);
}

static Value *add_workspace(Module *module, Function *function) {
    const Type *untyped = type_pointer(module->types, type_basic(module->types, TYPE_VOID));
    return append_parameter(module, function, global_pointer(module, untyped), "workspace");
}

// ---- What is exported ----

static BufferSiteList plan_memory(Device *device, Function *function, bool has_workspace) {
    if (targets_opencl(device->module))
        declare_opencl_parameters(device, function);
    BufferSiteList sites = find_sites(device->module, function);
    choose_buffers(device, function, &sites, has_workspace);
    separate_zeroing(device->module, &sites);
    expand_block_moves(device->module, function);
    return sites;
}

static void lower_kernel(Device *device, Function *kernel, const Strides *strides) {
    Context *context = device->module->context;
    Launch launch = {.kernel = kernel};
    BufferSiteList sites = plan_memory(device, kernel, true);
    int axes = strides ? 1 : AXIS_COUNT;
    OpList indices = region_ops_with(context, kernel->body, OP_BLOCK_INDEX);
    interleave_workspace(device->module, kernel, &sites, axes);
    declare_launcher(device->module, &launch, strides);
    if (targets_opencl(device->module))
        take_records_as_bytes(device->module, kernel);
    build_launch_sizes(device, &launch, sites);
    move_into_buffers(device, kernel, sites, add_workspace(device->module, kernel), axes);
    if (launch.wave_size)
        run_in_waves(device->module, kernel, indices);
    place_shared_arrays(device, &launch);
    finish_function(device, kernel);

    PUSH(context, device->program.launches, launch);
    PUSH(context, device->program.host, launch.workspace_size);
    if (launch.shared_size)
        PUSH(context, device->program.host, launch.shared_size);
    if (launch.wave_size)
        PUSH(context, device->program.host, launch.wave_size);
    PUSH(context, device->program.host, launch.launcher);
}

static void lower_function(Device *device, Function *function) {
    bool takes_workspace = device->options.takes_workspace;
    BufferSiteList sites = plan_memory(device, function, takes_workspace);
    Function *size = takes_workspace ? build_call_size(device, function, sites) : NULL;
    move_into_buffers(device, function, sites,
                      takes_workspace ? add_workspace(device->module, function) : NULL, 0);
    finish_function(device, function);
    if (!size)
        return;
    function->comment =
        format(device->module->context, "%s\nworkspace is this call's own, and has %s bytes.",
               function->comment, size->name);
    PUSH(device->module->context, device->program.host, size);
}

Function *lower_for_device(Device *device, Function *exported, const Strides *strides) {
    Function *function = flattened_copy(device, exported);
    function->linkage = LINKAGE_EXPORTED;
    start_function(device, function);
    if (is_kernel(function)) {
        lower_kernel(device, function, strides);
        LAST(device->program.launches).single_axes = *single_axes_of(device->module, exported);
    } else {
        lower_function(device, function);
    }
    PUSH(device->module->context, device->program.device, function);
    return function;
}
