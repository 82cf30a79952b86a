// cost.c: the one table of costs, by which tapes are planned and loops get lanes or threads.
#include "analysis/cost.h"

#include "analysis/loops/range.h"

#include <math.h>

bool is_computed_inline(const Op *op) {
    switch (op->code) {
    case OP_STRONG_MUL:
    case OP_ZERO_MUL:
    case OP_STRONG_DIV:
    case OP_FABS:
    case OP_SQRT:
    case OP_FMAX:
    case OP_FMIN:
    case OP_COPYSIGN:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_FMA:
        return op_is_pure(op);
    default:
        return op_class(op) <= CLASS_PURE || op_class(op) == CLASS_CLASSIFY;
    }
}

static bool is_free(const Op *op) {
    return op->region_count || op->code == OP_YIELD || op->code == OP_VARIABLE ||
           op->code == OP_FORGET || op_class(op) == CLASS_TAPE;
}

double op_cycles(const Op *op) {
    Measure measure = op_info[op->code].accessed;
    if (measure == MEASURE_ELEMENT || measure == MEASURE_BIT_FIELD)
        return op_written_pointer(op) ? STORE_CYCLES : LOAD_CYCLES;
    if (!is_computed_inline(op))
        return is_free(op) ? 0 : CALL_CYCLES;
    if (op->code == OP_DIV || op->code == OP_REM) // By a constant integer, compilers multiply.
        return op_operand(op, 1)->kind == VALUE_INTEGER ? FLOAT_CYCLES : DIVISION_CYCLES;
    if (op->code == OP_STRONG_DIV || op->code == OP_SQRT)
        return DIVISION_CYCLES;
    bool has_floats =
        is_float(lane_type(op_result(op)->type)) || is_float(lane_type(op_operand(op, 0)->type));
    return has_floats ? FLOAT_CYCLES : INTEGER_CYCLES;
}

// A tape is taken not to fit the cache. On a GPU every thread has one at once, and arithmetic is
// plentiful.
double taping_cycles(const Module *module, const Type *type) {
    const double per_value = 1.5, per_byte = 0.75, gpu_factor = 12;
    double cycles = per_value + per_byte * (double)type_size(type);
    return module->target.dialect == DIALECT_C ? cycles : cycles * gpu_factor;
}

double expected_runs(const Op *op) {
    if (op->code == OP_IF)
        return 0.5;
    if (op->flags & OP_EDGE)
        return 1;
    if (op->code != OP_FOR || op_operand(op, 0)->kind != VALUE_INTEGER ||
        op_operand(op, 1)->kind != VALUE_INTEGER)
        return USUAL_TRIPS;
    return (double)fmaxl(0, integer_value(op_operand(op, 1)) - integer_value(op_operand(op, 0)));
}
