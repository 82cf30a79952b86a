// dialect.c: how Clang is made to read CUDA, HIP and OpenCL, and what their declarations say.
//
// CUDA and HIP are read as plain C++ after a prelude that turns their keywords into annotations,
// so no toolkit is needed.
#include "frontend/device/device.h"

#include <string.h>

enum { LOCAL_ADDRESS_SPACE = 2, CONSTANT_ADDRESS_SPACE = 3 }; // As Clang numbers OpenCL's.

Dialect dialect_of_path(const char *path) {
    if (has_suffix(path, ".cu") || has_suffix(path, ".cuh"))
        return DIALECT_CUDA;
    if (has_suffix(path, ".hip"))
        return DIALECT_HIP;
    return has_suffix(path, ".cl") ? DIALECT_OPENCL : DIALECT_C;
}

Dialect cursor_dialect(CXCursor cursor) {
    CXString path = clang_getTranslationUnitSpelling(clang_Cursor_getTranslationUnit(cursor));
    Dialect dialect = dialect_of_path(clang_getCString(path));
    clang_disposeString(path);
    return dialect;
}

bool cursor_is_cxx(CXCursor cursor) {
    Dialect dialect = cursor_dialect(cursor);
    return dialect == DIALECT_CUDA || dialect == DIALECT_HIP;
}

// ---- Arguments ----

// clang-format off
const char *const vendor_headers[] = {
    "cooperative_groups.h", "cooperative_groups/memcpy_async.h", "cooperative_groups/reduce.h",
    "cooperative_groups/scan.h", "crt/host_config.h", "crt/host_defines.h", "cub/cub.cuh",
    "cublas.h", "cublasLt.h",
    "cublas_v2.h", "cuda.h", "cuda_bf16.h", "cuda_fp16.h", "cuda_profiler_api.h", "cuda_runtime.h",
    "cuda_runtime_api.h", "cudnn.h", "cufft.h", "curand.h", "curand_kernel.h", "cusolverDn.h",
    "cusparse.h", "device_functions.h", "device_launch_parameters.h", "hip/hip_bf16.h", "hip/hip_fp16.h",
    "hip/hip_runtime.h", "hip/hip_runtime_api.h", "math_constants.h", "mma.h", "thrust/copy.h",
    "thrust/device_ptr.h", "thrust/device_vector.h", "thrust/execution_policy.h", "thrust/fill.h",
    "thrust/functional.h", "thrust/host_vector.h", "thrust/reduce.h", "thrust/scan.h",
    "thrust/sequence.h", "thrust/sort.h", "thrust/transform.h", "vector_functions.h",
    "vector_types.h", NULL};
// clang-format on

const char *vendor_header_text(const char *name) {
    bool has_halves = has_suffix(name, "16.h") || is_word_in(name, "cublas_v2.h cudnn.h mma.h");
    if (has_prefix(name, "cooperative_groups"))
        return "namespace cooperative_groups {}\n";
    return has_halves ? "#include <adc/cuda_halves.h>\n" : "";
}

static const char *const common_arguments[] = {
    ("-I" DEVICE_HEADERS),
    "-ferror-limit=0",
    "-fno-spell-checking",
    // nvcc only warns of these.
    "-Wno-c++11-narrowing",
    "-Wno-register",
};

enum { MOST_ARGUMENTS = 6 };

static const char *const dialect_arguments[DIALECT_COUNT][MOST_ARGUMENTS] = {
    [DIALECT_CUDA] = {"-xc++", "-std=gnu++17", "-includeadc/cuda_prelude.h", "-D__CUDACC__",
                      "-D__CUDA_ARCH__=800"},
    [DIALECT_HIP] = {"-xc++", "-std=gnu++17", "-includeadc/cuda_prelude.h", "-D__HIPCC__",
                     "-D__HIP_DEVICE_COMPILE__"},
    [DIALECT_OPENCL] = {"-xcl", "-cl-std=CL2.0", "-includeadc/opencl_prelude.h"},
};

// A `-std=` flag for C is meant for the program's other files, so it is dropped.
static bool suits(const char *argument, Dialect dialect) {
    if (has_prefix(argument, "-std="))
        return dialect != DIALECT_OPENCL && strstr(argument, "++");
    return strcmp(argument, "-xc") != 0;
}

StringList with_dialect(Context *context, StringList arguments, Dialect dialect) {
    if (dialect == DIALECT_C)
        return arguments;
    StringList all = {0};
    for (int i = 0; i < COUNT_OF(common_arguments); i++)
        PUSH(context, all, common_arguments[i]);
    for (const char *const *own = dialect_arguments[dialect]; *own; own++)
        PUSH(context, all, *own);
    FOR_EACH (const char *, argument, arguments)
        if (suits(*argument, dialect))
            PUSH(context, all, *argument);
    return all;
}

// ---- Declarations ----

static void add_flattened(Context *context, CursorList *flat, CursorList declarations) {
    FOR_EACH (const CXCursor, declaration, declarations) {
        bool is_scope = declaration->kind == CXCursor_Namespace ||
                        declaration->kind == CXCursor_LinkageSpec ||
                        declaration->kind == CXCursor_UnexposedDecl;
        if (!is_scope)
            PUSH(context, *flat, *declaration);
        else if (!cursor_is_in_system_header(*declaration))
            add_flattened(context, flat, cursor_children(context, *declaration));
    }
}

CursorList flatten_scopes(Context *context, CursorList declarations) {
    CursorList flat = {0};
    add_flattened(context, &flat, declarations);
    return flat;
}

static bool is_annotated(Context *context, CXCursor declaration, const char *prefix) {
    CursorList children = cursor_children(context, declaration);
    FOR_EACH (const CXCursor, child, children)
        if (child->kind == CXCursor_AnnotateAttr &&
            has_prefix(cursor_name(context, *child), prefix))
            return true;
    return false;
}

bool is_kernel_declaration(Context *context, CXCursor declaration) {
    if (cursor_dialect(declaration) == DIALECT_OPENCL)
        return cursor_has_attribute(context, declaration, "kernel") ||
               cursor_has_attribute(context, declaration, "__kernel");
    return cursor_is_cxx(declaration) && is_annotated(context, declaration, "cuda global");
}

bool is_host_declaration(Context *context, CXCursor declaration) {
    return cursor_is_cxx(declaration) && !is_annotated(context, declaration, "cuda ");
}

static bool is_local_memory(CXType type) {
    return clang_getAddressSpace(clang_getCanonicalType(type)) == LOCAL_ADDRESS_SPACE;
}

bool is_constant_memory(CXType type) {
    return clang_getAddressSpace(type) == CONSTANT_ADDRESS_SPACE;
}

bool is_shared_declaration(Context *context, CXCursor variable) {
    if (variable.kind != CXCursor_VarDecl)
        return false;
    if (cursor_dialect(variable) == DIALECT_OPENCL)
        return is_local_memory(cursor_type(variable));
    return cursor_is_cxx(variable) && is_annotated(context, variable, "cuda shared");
}

bool points_to_local_memory(CXType type) {
    CXType referent = referent_type(clang_getCanonicalType(type));
    return referent.kind != CXType_Invalid && (is_local_memory(referent) || is_local_memory(type));
}

bool is_managed_declaration(Context *context, CXCursor variable) {
    return is_annotated(context, variable, "cuda managed");
}

bool is_constant_declaration(Context *context, CXCursor variable) {
    return is_annotated(context, variable, "cuda constant");
}
