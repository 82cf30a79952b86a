// host.c: makes the functions that the host calls: launchers, and those that give sizes.
#include "emit/qualifiers.h"
#include "gpu/lower/steps.h"
#include "opt/fold.h"

enum { DEVICE_SLACK = 1, HOST_SLACK = 2 };

static Function *new_function(Module *module, const char *name, const Type *result,
                              Location location) {
    const Type *signature = type_function(module->types, result, (TypeList){0}, false);
    Function *function = module_add_function(module, name, LINKAGE_EXPORTED, signature);
    function->location = location;
    function->body = region_new(module);
    return function;
}

static void finish_function(Builder *b, Value *result) {
    ir_yield(b, (ValueList){.items = &result, .count = 1});
}

// ---- Launchers ----

static const Type *launcher_type(Module *module, const Type *type) {
    if (is_pointer(type) && targets_opencl(module)) // A cl_mem.
        return type_pointer(module->types, type_basic(module->types, TYPE_VOID));
    return unqualified(module->types, flattened(module->context, module->types, type));
}

static void add_geometry(Module *module, Launch *launch) {
    TypeTable *types = module->types;
    const Type *sizes = type_pointer(
        types, type_qualified(types, type_basic(types, TYPE_UNSIGNED), QUALIFIER_CONST));
    append_parameter(module, launch->launcher, sizes, "grid");
    append_parameter(module, launch->launcher, sizes, "block");
    append_parameter(module, launch->launcher, type_stddef(module->types, TYPE_SIZE),
                     "shared_bytes");
    for (int position = 0; position < GEOMETRY_COUNT; position++)
        bitset_add(module->context, &launch->sizing, position);
}

static const char *launcher_comment(const Module *module, const Launch *launch) {
    const Function *kernel = launch->kernel;
    Text text = {.context = module->context};
    if (launch->is_batch)
        text_format(&text, "%s\nIt starts %s", kernel->comment, kernel->name);
    else
        text_format(&text, "Starts %s on the three sizes each of grid and block", kernel->name);
    text_format(&text, ", and returns 0 or an error of %s.\n",
                dialect_name(module->target.dialect));
    if (targets_opencl(module))
        text_append(&text, "Each array is a cl_mem, and stream is a cl_command_queue.");
    else
        text_append(&text, "Pointers lead to the device's memory, and stream may be null.");
    return text_string(&text);
}

void declare_launcher(Module *module, Launch *launch, const Strides *strides) {
    Context *context = module->context;
    Function *kernel = launch->kernel;
    const char *name = strides ? kernel->name : format(context, "%s_launch", kernel->name);
    Function *launcher = launch->launcher =
        new_function(module, name, type_basic(module->types, TYPE_INT), kernel->location);
    launch->is_batch = strides != NULL;
    if (strides) {
        kernel->name = format(context, "%s_kernel", name);
        launch->strides = strides->all;
        launch->moving = strides->moving;
    } else {
        add_geometry(module, launch);
    }
    FOR_EACH (Value *const, argument, kernel->body->arguments) {
        const Type *type = kernel->signature->parameters.items[(*argument)->position];
        Value *copy =
            append_parameter(module, launcher, launcher_type(module, type), (*argument)->name);
        if (is_real_type(type) && !(strides && bitset_has(&strides->all, copy->position)))
            bitset_add(context, &launch->sizing, copy->position);
    }
    const Type *untyped = type_pointer(module->types, type_basic(module->types, TYPE_VOID));
    append_parameter(module, launcher, untyped, "workspace");
    append_parameter(module, launcher, untyped, "stream");
    Builder b = builder_at_end(module, launcher->body);
    finish_function(&b, ir_zero(module, launcher->signature->element));
    launcher->comment = launcher_comment(module, launch);
    if (strides)
        kernel->comment = format(context, "The kernel of %s, for a launch along x.", name);
}

// ---- Sizes ----

Sizer sizer_within(const Device *device, Function *function) {
    Module *module = device->module;
    Sizer sizer = new_sizer(builder_at_end(module, function->body), DEVICE_SLACK,
                            device->options.assumed_bound);
    // The first op may be erased while this is in use, so the builder stands before one of its own.
    Builder start = builder_before(module, function->body->first);
    sizer.b.next = ir_variable(&start, ir_type(&start, TYPE_INT), NULL)->op;
    sizer.b.location = function->location;
    FOR_EACH (Value *const, argument, function->body->arguments)
        if (is_real_type((*argument)->type))
            value_map_set(&sizer.known, *argument, *argument);
    return sizer;
}

static Value *wide_launch_value(Builder *b, Opcode code, int axis) {
    return ir_convert(b, ir_launch_value(b, code, axis), ir_type(b, TYPE_SIZE));
}

static Value *linear_index(Builder *b, Value *outer, Opcode index, Opcode size, int axes) {
    for (int axis = axes - 1; axis >= 0; axis--) {
        Value *scaled = folded_binary(b, OP_MUL, outer, wide_launch_value(b, size, axis));
        outer = folded_binary(b, OP_ADD, scaled, wide_launch_value(b, index, axis));
    }
    return outer;
}

Value *launch_position(Builder *b, int axes) {
    Value *block = linear_index(b, ir_size(b->module, 0), OP_BLOCK_INDEX, OP_GRID_SIZE, axes);
    return ir_named(linear_index(b, block, OP_THREAD_INDEX, OP_BLOCK_SIZE, axes), "thread");
}

static Sizer host_sizer(const Device *device, const Function *function) {
    Sizer sizer = new_sizer(builder_at_end(device->module, function->body), HOST_SLACK,
                            device->options.assumed_bound);
    sizer.b.location = function->location;
    return sizer;
}

static Sizer start_launch_size(const Device *device, const Launch *launch, Function *function) {
    Sizer sizer = host_sizer(device, function);
    int first = launch->is_batch ? 0 : GEOMETRY_COUNT;
    FOR_EACH_BIT (position, &launch->sizing) {
        const Value *given = launch->launcher->body->arguments.items[position];
        Value *copy = append_parameter(device->module, function, given->declared, given->name);
        if (position >= first)
            value_map_set(&sizer.known, launch->kernel->body->arguments.items[position - first],
                          copy);
    }
    return sizer;
}

static Value *host_launch_value(Builder *b, const Launch *launch, const Op *op, Value **given) {
    const Type *type = op_result(op)->type;
    if (!launch->is_batch) {
        Value *sizes = given[op->code == OP_GRID_SIZE ? GRID_POSITION : BLOCK_POSITION];
        return ir_load(b, ir_index(b, sizes, op_operand(op, 0)));
    }
    if (!ir_is_integer(op_operand(op, 0), 0))
        return ir_integer(b->module, type, 1);
    if (op->code == OP_BLOCK_SIZE)
        return ir_integer(b->module, type, BATCH_BLOCK_SIZE);
    return ir_convert(b, folded_divide_up(b, given[0], BATCH_BLOCK_SIZE), type);
}

static void finish_launch_size(Sizer *sizer, const Launch *launch, Function *function,
                               Value *result) {
    Module *module = sizer->b.module;
    Value **given = function->body->arguments.items;
    finish_function(&sizer->b, result);
    if (!launch->is_batch)
        replace_shared_counts(module, function, given[SHARED_BYTES_POSITION]);
    FOR_EACH_OP (op, function->body) {
        Builder b = builder_before(module, op);
        if (op->code == OP_BLOCK_SIZE || op->code == OP_GRID_SIZE)
            ir_replace_uses(op_result(op), host_launch_value(&b, launch, op, given));
    }
    tidy_function(module, function, OPTIMIZE_TUNED);
}

static Value *launched_threads(Builder *b) {
    Value *count = ir_size(b->module, 1);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        count = ir_mul(b, count, wide_launch_value(b, OP_GRID_SIZE, axis));
        count = ir_mul(b, count, wide_launch_value(b, OP_BLOCK_SIZE, axis));
    }
    return count;
}

static Function *new_workspace_size(Module *module, const Function *user, const char *stem) {
    Function *function = new_function(module, format(module->context, "%s_workspace_size", stem),
                                      type_stddef(module->types, TYPE_SIZE), user->location);
    function->comment = format(
        module->context,
        "The bytes of workspace that one call of %s needs. If that is 0, it may be given null.",
        user->name);
    return function;
}

static Function *new_internal_size(Module *module, const Launch *launch, const char *stem,
                                   const char *suffix) {
    Function *function =
        new_function(module, format(module->context, "%s_%s", stem, suffix),
                     type_stddef(module->types, TYPE_SIZE), launch->kernel->location);
    function->linkage = LINKAGE_INTERNAL;
    return function;
}

static void build_wave_size(const Device *device, Launch *launch, BufferSiteList sites) {
    Function *function = launch->wave_size =
        new_internal_size(device->module, launch, launch->launcher->name, "blocks");
    function->comment = "The blocks to launch: as many as the items fill and the workspace serves.";
    Sizer sizer = start_launch_size(device, launch, function);
    Value *each = workspace_bytes(&sizer, sites, GROUP_SIZE);
    finish_launch_size(&sizer, launch, function,
                       blocks_in_wave(&sizer.b, function->body->arguments.items[0], each));
}

static void build_shared_size(const Device *device, Launch *launch, const char *stem) {
    Module *module = device->module;
    Function *function = new_internal_size(module, launch, stem, "shared_size");
    Sizer sizer = start_launch_size(device, launch, function);
    Value *bytes = dynamic_shared_bytes(&sizer, launch->kernel);
    Value *least = ir_size(module, 1); // OpenCL takes no less.
    finish_launch_size(&sizer, launch, function,
                       bytes ? folded_maximum(&sizer.b, bytes, least) : least);
    launch->shared_size = bytes ? function : NULL;
}

void build_launch_sizes(const Device *device, Launch *launch, BufferSiteList sites) {
    const char *stem = (launch->is_batch ? launch->launcher : launch->kernel)->name;
    Function *function = launch->workspace_size =
        new_workspace_size(device->module, launch->launcher, stem);
    Sizer sizer = start_launch_size(device, launch, function);
    Builder *b = &sizer.b;
    Value *each = workspace_bytes(&sizer, sites, GROUP_SIZE), *total = each;
    launch->uses_workspace = !ir_is_integer(each, 0);
    if (launch->uses_workspace && launch->is_batch) {
        total =
            batch_workspace_bytes(b, function->body->arguments.items[0], ir_named(each, "each"));
        build_wave_size(device, launch, sites);
    } else if (launch->uses_workspace) {
        total = ir_mul(b, folded_divide_up(b, launched_threads(b), GROUP_SIZE), each);
    }
    finish_launch_size(&sizer, launch, function, total);
    build_shared_size(device, launch, stem);
}

Function *build_call_size(const Device *device, const Function *function, BufferSiteList sites) {
    Module *module = device->module;
    Function *size = new_workspace_size(module, function, function->name);
    Sizer sizer = host_sizer(device, size);
    FOR_EACH (Value *const, argument, function->body->arguments)
        if (is_real_type((*argument)->type))
            value_map_set(&sizer.known, *argument,
                          append_parameter(module, size, (*argument)->type, (*argument)->name));
    finish_function(&sizer.b, workspace_bytes(&sizer, sites, 1));
    tidy_function(module, size, OPTIMIZE_TUNED);
    return size;
}
