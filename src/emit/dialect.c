// dialect.c: the words in which C, CUDA, HIP and OpenCL C differ.
#include "emit/dialect.h"

#include "emit/qualifiers.h"

#define CPLUSPLUS_WORDS                                                                            \
    .reserved = "CUDA", .restrict_word = "__restrict__ ", .assertion = "static_assert",            \
    .zeroed_aggregate = "{}", .null = "nullptr", .exported = "extern \"C\" ",                      \
    .device = "__device__ ", .kept = "__attribute__((used)) ", .kernel = "__global__ ",            \
    .constant_data = "static __device__ ", .shared_data = "__shared__ "

static const DialectWords dialects[DIALECT_COUNT] = {
    [DIALECT_C] = {.restrict_word = "restrict ",
                   .assertion = "_Static_assert",
                   .zeroed_aggregate = "{0}",
                   .null = "NULL",
                   .exported = "",
                   .constant_data = "static "},
    [DIALECT_CUDA] = {CPLUSPLUS_WORDS, .barrier = "__syncthreads()",
                      .launch_values = {"threadIdx.$", "blockIdx.$", "blockDim.$", "gridDim.$"},
                      .runtime = "cuda"},
    // These builtins need none of HIP's headers.
    [DIALECT_HIP] = {CPLUSPLUS_WORDS, .barrier = "adc_barrier()",
                     .launch_values = {"__builtin_amdgcn_workitem_id_$()",
                                       "__builtin_amdgcn_workgroup_id_$()",
                                       "(unsigned)__builtin_amdgcn_workgroup_size_$()",
                                       "ADC_GRID_SIZE($)"},
                     .runtime = "hip"},
    [DIALECT_OPENCL] = {.reserved = "OpenCL",
                        .restrict_word = "restrict ",
                        .assertion = "_Static_assert",
                        .zeroed_aggregate = "{0}",
                        .null = "0",
                        .exported = "",
                        .device = "",
                        .kernel = "__kernel ",
                        .constant_data = "static ",
                        .shared_data = "",
                        .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
                        .launch_values = {"(uint)get_local_id(#)", "(uint)get_group_id(#)",
                                          "(uint)get_local_size(#)", "(uint)get_num_groups(#)"}},
};

const DialectWords *words_of(const CUnit *unit) { return &dialects[unit->dialect]; }

// A compiler gives each thread only as many registers as the largest block leaves it.
const char *kernel_specifiers(const CUnit *unit, const Function *kernel) {
    const char *word = words_of(unit)->kernel;
    const int *sizes = kernel->bounds.sizes, most = kernel->bounds.most_threads;
    if (is_opencl(unit) && sizes[0])
        return format(unit->context, "%s__attribute__((reqd_work_group_size(%d, %d, %d))) ", word,
                      sizes[0], sizes[1], sizes[2]);
    if (unit->dialect == DIALECT_CUDA && most)
        return format(unit->context, "%s__launch_bounds__(%d) ", word, most);
    if (unit->dialect == DIALECT_HIP && most)
        return format(unit->context, "%s__attribute__((amdgpu_flat_work_group_size(1, %d))) ", word,
                      most);
    return word;
}

// ---- Address spaces ----

const Type *variable_type(CUnit *unit, const Type *type) {
    if (!is_opencl(unit) || (!is_pointer(type) && type->kind != TYPE_ARRAY))
        return type;
    return with_element(unit->types, type, stored_type(unit, type->element));
}

const Type *stored_type(CUnit *unit, const Type *type) {
    type = variable_type(unit, type);
    if (!is_opencl(unit) || !is_pointer(type) || (qualifiers_of(type->element) & QUALIFIER_SPACES))
        return type;
    return with_element(unit->types, type,
                        type_qualified(unit->types, type->element, QUALIFIER_GLOBAL));
}

// ---- The start of a file ----

static const char hip_prologue[] = "#ifndef __HIP_DEVICE_COMPILE__\n"
                                   "#include <hip/hip_runtime_api.h>\n"
                                   "#endif\n"
                                   "#ifndef __global__\n"
                                   "#define __global__ __attribute__((global))\n"
                                   "#define __device__ __attribute__((device))\n"
                                   "#define __shared__ __attribute__((shared))\n"
                                   "#endif\n";

void write_prologue(CUnit *unit, Text *out) {
    Text text = {.context = unit->context};
    if (unit->dialect == DIALECT_HIP)
        text_append(&text, hip_prologue);
    // A launcher builds the kernel, so the user has no flag to say this with.
    if (is_opencl(unit) && !unit->module->target.is_approximate)
        text_append(&text, "#pragma OPENCL FP_CONTRACT OFF\n");
    write_section(out, &text);
}
