// device_math.c: lowers a math op to a function of the target's device library.
//
// Linkers do not check these functions' types, so each prototype comes from the table alone.
#include "emit/dialect.h"

#include "emit/helpers.h"

// Sets of dialects.
enum {
    LIBDEVICE = 1 << DIALECT_CUDA,
    OCML = 1 << DIALECT_HIP,
    OPENCL = 1 << DIALECT_OPENCL,
    ALL = LIBDEVICE | OCML | OPENCL,
};

typedef struct {
    const char *result, *parameters;
    unsigned exact, approximate;
} MathRow;

static const MathRow rows[OP_COUNT] = {
#define MATH(id, result, parameters, exact, approximate)                                           \
    [OP_##id] = {result, parameters, exact, approximate},
#define RENAME(id, dialect, for_double, for_float)
#include "emit/device_math.def"
#undef MATH
#undef RENAME
};

static const char *const irregular_names[OP_COUNT][DIALECT_COUNT][2] = {
#define MATH(id, result, parameters, exact, approximate)
#define RENAME(id, dialect, for_double, for_float)                                                 \
    [OP_##id][DIALECT_##dialect] = {for_double, for_float},
#include "emit/device_math.def"
#undef MATH
#undef RENAME
};

typedef struct {
    const char *prefix, *approximate_prefix;
    const char *suffixes[2]; // For double and for float.
} Library;

static const Library libraries[DIALECT_COUNT] = {
    [DIALECT_CUDA] = {"__nv_", "__nv_fast_", {"", "f"}},
    [DIALECT_HIP] = {"__ocml_", "__ocml_native_", {"_f64", "_f32"}},
    [DIALECT_OPENCL] = {"", "native_", {"", ""}},
};

static const char *library_name(const CUnit *unit, Opcode code, bool is_single,
                                bool may_approximate) {
    const Library *library = &libraries[unit->dialect];
    const char *irregular = irregular_names[code][unit->dialect][is_single];
    if (irregular)
        return irregular;
    bool is_approximate =
        may_approximate && is_single && (rows[code].approximate & 1U << unit->dialect);
    return format(unit->context, "%s%s%s",
                  is_approximate ? library->approximate_prefix : library->prefix,
                  op_info[code].spelling, library->suffixes[is_single]);
}

const char *use_device_math(CUnit *unit, Opcode code, const Type *precision, bool may_approximate) {
    const MathRow *row = &rows[code];
    if (!(row->exact & 1U << unit->dialect))
        return use_helper(unit, format(unit->context, "adc_%s", op_info[code].spelling), precision);
    const char *name = library_name(unit, code, precision->kind == TYPE_FLOAT, may_approximate);
    if (is_opencl(unit))
        return name;
    const char *prototype = format(unit->context, "extern \"C\" __device__ %s %s(%s)", row->result,
                                   name, row->parameters);
    unit_declare_function(unit, (LibraryFunction){"", fill_template(unit, prototype, precision)});
    return name;
}
