// launchers.c: writes the body of the host function that starts a kernel.
#include "analysis/loops/variation.h"
#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/symbols.h"

typedef struct {
    CUnit *unit;
    Context *context;
    const Launch *launch;
    StringList names; // Of the launcher's parameters.
    const char *grid, *block, *workspace, *stream;
    const char *shared_size; // An expression.
    Text *out;
} LaunchWriter;

// The host's side of OpenCL is C.
static bool is_for_opencl(const LaunchWriter *writer) { return !is_cplusplus(writer->unit); }

static const char *sizing_call(const LaunchWriter *writer, Function *function) {
    StringList arguments = {0};
    FOR_EACH_BIT (position, &writer->launch->sizing)
        PUSH(writer->context, arguments, writer->names.items[position]);
    const Expression *name =
        function_name(writer->unit, ir_function_address(writer->unit->module, function));
    return make_call(writer->unit, NULL, name->text, arguments)->text;
}

static void refuse_if(const LaunchWriter *writer, const char *test) {
    const char *runtime = words_of(writer->unit)->runtime;
    layout_format(writer->out, 1, "if (%s)", test);
    layout_line(writer->out, 2,
                runtime ? format(writer->context, "return %sErrorInvalidValue;", runtime)
                        : "return CL_INVALID_VALUE;");
}

static void write_batch_geometry(LaunchWriter *writer) {
    Context *context = writer->context;
    const char *count = writer->names.items[0];
    layout_format(writer->out, 1, "if (%s == 0)", count);
    layout_line(writer->out, 2, "return 0;");
    refuse_if(writer, format(context, "%s / %d >= 0x7fffffff", count, BATCH_BLOCK_SIZE));
    FOR_EACH_BIT (position, &writer->launch->moving)
        refuse_if(writer,
                  format(context, "%s > 1 && %s == 0", count, writer->names.items[position]));
    if (is_for_opencl(writer)) // A buffer starts with the first item.
        FOR_EACH_BIT (position, &writer->launch->strides)
            refuse_if(writer,
                      format(context, "%s > 1 && %s < 0", count, writer->names.items[position]));
    writer->grid = names_claim_local(&writer->unit->names, "grid");
    writer->block = names_claim_local(&writer->unit->names, "block");
    const char *blocks = writer->launch->wave_size
                             ? sizing_call(writer, writer->launch->wave_size)
                             : format(context, "((%s - 1) / %d + 1)", count, BATCH_BLOCK_SIZE);
    layout_format(writer->out, 1, "const unsigned %s[3] = {(unsigned)%s, 1, 1};", writer->grid,
                  blocks);
    layout_format(writer->out, 1, "const unsigned %s[3] = {%d, 1, 1};", writer->block,
                  BATCH_BLOCK_SIZE);
}

static void refuse_other_axes(const LaunchWriter *writer) {
    Text test = {.context = writer->context};
    for (int bit = 0; bit < 2 * AXIS_COUNT; bit++)
        if (writer->launch->single_axes >> bit & 1)
            text_format(&test, "%s%s[%d] > 1", test.length ? " || " : "",
                        bit < AXIS_COUNT ? writer->block : writer->grid, bit % AXIS_COUNT);
    if (test.length)
        refuse_if(writer, text_string(&test));
}

static void refuse_other_blocks(const LaunchWriter *writer) {
    BlockBounds bounds = writer->launch->kernel->bounds;
    const char *block = writer->block;
    if (bounds.sizes[0])
        refuse_if(writer,
                  format(writer->context, "%s[0] != %d || %s[1] != %d || %s[2] != %d", block,
                         bounds.sizes[0], block, bounds.sizes[1], block, bounds.sizes[2]));
    else if (bounds.most_threads)
        refuse_if(writer, format(writer->context, "%s[0] * %s[1] * %s[2] > %d", block, block, block,
                                 bounds.most_threads));
}

// Only an OpenCL buffer knows its size.
static void refuse_small_workspace(const LaunchWriter *writer) {
    const char *size = sizing_call(writer, writer->launch->workspace_size);
    refuse_if(writer, is_for_opencl(writer)
                          ? format(writer->context, "%s(%s) < %s",
                                   use_helper(writer->unit, "adc_buffer_size", NULL),
                                   writer->workspace, size)
                          : format(writer->context, "!%s && %s != 0", writer->workspace, size));
}

// The variables that hold what the kernel takes.
static StringList kernel_arguments(const LaunchWriter *writer) {
    StringList arguments = {0};
    for (int i = writer->launch->is_batch ? 0 : GEOMETRY_COUNT; i < writer->names.count - 1; i++)
        PUSH(writer->context, arguments, writer->names.items[i]);
    if (writer->launch->reads_shared_bytes)
        PUSH(writer->context, arguments, writer->names.items[SHARED_BYTES_POSITION]);
    return arguments;
}

static const char *declare_arguments(const LaunchWriter *writer, const char *type,
                                     StringList items) {
    const char *name = names_claim_local(&writer->unit->names, "arguments");
    layout_format(writer->out, 1, "%s%s[] = {%s};", type, name,
                  layout_list(writer->context, items));
    return name;
}

static const char *as_dim3(const LaunchWriter *writer, const char *sizes) {
    return format(writer->context, "dim3(%s[0], %s[1], %s[2])", sizes, sizes, sizes);
}

static void write_result(const LaunchWriter *writer, const char *function, StringList arguments) {
    layout_format(writer->out, 1, "return %s(%s);", function,
                  layout_list(writer->context, arguments));
}

static void launch_through_runtime(const LaunchWriter *writer) {
    CUnit *unit = writer->unit;
    Context *context = writer->context;
    const char *runtime = words_of(unit)->runtime;
    StringList items = kernel_arguments(writer);
    FOR_EACH (const char *, item, items)
        *item = format(context, "&%s", *item);
    const Expression *kernel =
        function_name(unit, ir_function_address(unit->module, writer->launch->kernel));
    const char *list = declare_arguments(writer, "void *", items);
    StringList arguments = STRINGS(format(context, "(const void *)%s", kernel->text),
                                   as_dim3(writer, writer->grid), as_dim3(writer, writer->block),
                                   list, writer->shared_size ? writer->shared_size : "0",
                                   format(context, "(%sStream_t)%s", runtime, writer->stream));
    bool opts_in = writer->shared_size && unit->dialect == DIALECT_CUDA;
    write_result(writer,
                 opts_in ? use_helper(unit, "adc_launch_with_shared", NULL)
                         : format(context, "%sLaunchKernel", runtime),
                 arguments);
}

static void launch_through_opencl(const LaunchWriter *writer) {
    Context *context = writer->context;
    StringList items = kernel_arguments(writer);
    FOR_EACH (const char *, item, items)
        *item = format(context, "{sizeof %s, &%s}", *item, *item);
    if (writer->shared_size)
        PUSH(context, items, format(context, "{%s, NULL}", writer->shared_size));
    const char *list = declare_arguments(writer, "const adc_argument ", items);
    StringList arguments =
        STRINGS(format(context, "\"%s\"", writer->launch->kernel->name), writer->grid,
                writer->block, list, format(context, "%d", items.count), writer->stream);
    write_result(writer, use_helper(writer->unit, "adc_launch", NULL), arguments);
}

void write_launch(CUnit *unit, Text *out, const Launch *launch, StringList names) {
    LaunchWriter writer = {unit,
                           unit->context,
                           launch,
                           names,
                           .workspace = names.items[names.count - 2],
                           .stream = LAST(names),
                           .out = out};
    if (launch->is_batch) {
        write_batch_geometry(&writer);
    } else {
        writer.grid = names.items[GRID_POSITION];
        writer.block = names.items[BLOCK_POSITION];
        refuse_other_axes(&writer);
        refuse_other_blocks(&writer);
    }
    if (launch->uses_workspace)
        refuse_small_workspace(&writer);
    if (launch->shared_size)
        writer.shared_size = sizing_call(&writer, launch->shared_size);
    else if (!launch->is_batch)
        layout_format(writer.out, 1, "(void)%s;", names.items[SHARED_BYTES_POSITION]);
    (is_for_opencl(&writer) ? launch_through_opencl : launch_through_runtime)(&writer);
}
