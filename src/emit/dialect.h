// dialect.h: the words in which C, CUDA, HIP and OpenCL C differ.
#ifndef ADC_EMIT_DIALECT_H
#define ADC_EMIT_DIALECT_H

#include "emit/unit.h"

typedef struct {
    const char *reserved; // The rows of reserved.def that it adds.
    const char *restrict_word, *assertion, *zeroed_aggregate, *null;
    // What goes in front of each kind of declaration.
    const char *exported, *device, *kernel, *constant_data, *shared_data;
    const char *kept; // Has an exported device function compiled, though its file never calls it.
    const char *barrier;
    // THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE and GRID_SIZE. In these, `$` is the axis as a letter,
    // and `#` is it as a number.
    const char *launch_values[4];
    const char *runtime; // What the host's names start with.
} DialectWords;

const DialectWords *words_of(const CUnit *unit);
const char *kernel_specifiers(const CUnit *unit, const Function *kernel);

static inline bool is_opencl(const CUnit *unit) { return unit->dialect == DIALECT_OPENCL; }

static inline bool is_cplusplus(const CUnit *unit) {
    return unit->dialect == DIALECT_CUDA || unit->dialect == DIALECT_HIP;
}

// Whether what is being written runs on a GPU.
static inline bool is_on_device(const CUnit *unit) {
    return unit->dialect != DIALECT_C && !unit->is_on_host;
}

// In OpenCL, a pointer that is kept in memory is declared to lead to global memory. `stored_type`
// gives the type of such an object, and `variable_type` that of a variable, which may itself point
// to any address space.
const Type *stored_type(CUnit *unit, const Type *type);
const Type *variable_type(CUnit *unit, const Type *type);

// Appends what has to come before the declarations of a file.
void write_prologue(CUnit *unit, Text *out);

// ---- device_math.c and device_narrow.c ----

// Has the unit declare or define the GPU's function for a math op, and gives its name. `precision`
// is float or double. With `may_approximate`, it is the library's fast one if it has that.
const char *use_device_math(CUnit *unit, Opcode code, const Type *precision, bool may_approximate);
// The definition of a narrowing op's helper, or null if the target leaves it to software. Has the
// unit use what that needs.
const char *native_narrowing(CUnit *unit, Narrowing narrowing);

#endif
