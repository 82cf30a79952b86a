// library.c: lowers the calls to the C library and to builtins that are ops, but for <math.h>'s.
#include "frontend/lower/lowering.h"

#include <errno.h>
#include <string.h>

static bool has_shape(const Type *type, char letter) {
    switch (letter) {
    case 'i':
        return is_integer(type);
    case 'f':
        return is_float(type);
    case 'c':
        return type->kind == TYPE_COMPLEX && is_float(type->element);
    case 'p':
        return is_data_pointer(type);
    default:
        return true;
    }
}

bool call_has_shape(const Call *call, const char *shape) {
    int count = (int)strcspn(shape, "*");
    if (shape[count] ? call->arguments.count < count : call->arguments.count != count)
        return false;
    for (int i = 0; i < count; i++)
        if (!has_shape(call->arguments.items[i].type, shape[i]))
            return false;
    return true;
}

Opcode opcode_spelled(const char *name, OpClass op_class) {
    for (Opcode code = 0; code < OP_COUNT; code++)
        if (op_info[code].op_class == op_class && op_info[code].spelling &&
            strcmp(op_info[code].spelling, name) == 0)
            return code;
    return OP_COUNT;
}

static Value *size_argument(Lowering *lowering, const Call *call, int position) {
    return convert_scalar(lowering, call_argument(call, position), basic_type(lowering, TYPE_SIZE));
}

static const Type *void_pointer(const Lowering *lowering) {
    return basic_pointer(lowering, TYPE_VOID);
}

// ---- Memory ----

// The type of what is copied or filled is worth more than the `void *` that it was passed as.
static Value *typed_pointer(Value *pointer) {
    const Op *conversion = ir_defined_by(pointer, OP_CONVERT);
    return conversion && pointer->type->element->kind == TYPE_VOID &&
                   is_data_pointer(op_operand(conversion, 0)->type)
               ? op_operand(conversion, 0)
               : pointer;
}

static Operand lower_heap_op(Lowering *lowering, const Call *call) {
    Opcode code = opcode_spelled(without_builtin_prefix(call->name), CLASS_MEMORY);
    Value *operands[2];
    for (int i = 0; i < call->arguments.count; i++)
        operands[i] = is_pointer(call_argument(call, i)->type)
                          ? convert_scalar(lowering, call_argument(call, i), void_pointer(lowering))
                          : size_argument(lowering, call, i);
    Op *op = ir_op(&lowering->b, code, call->arguments.count, operands);
    return code == OP_FREE
               ? void_operand(lowering)
               : scalar_operand(op_add_result(lowering->module, op, void_pointer(lowering), NULL));
}

// A product that overflows becomes a size that realloc cannot give.
static Operand lower_reallocarray(Lowering *lowering, const Call *call) {
    Builder *b = &lowering->b;
    Value *block = convert_scalar(lowering, call_argument(call, 0), void_pointer(lowering));
    Value *count = size_argument(lowering, call, 1), *size = size_argument(lowering, call, 2);
    int64_t most = type_size(count->type) == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    Value *largest = ir_size(lowering->module, most), *one = ir_size(lowering->module, 1);
    Value *divisor = ir_select(b, ir_binary(b, OP_LT, size, one), one, size);
    Value *fits = ir_binary(b, OP_LE, count, ir_div(b, largest, divisor));
    Value *bytes = ir_select(b, fits, ir_mul(b, count, size), largest);
    return scalar_operand(ir_typed(b, OP_REALLOC, block->type, 2, (Value *[]){block, bytes}));
}

// Unlike these functions, aligned_alloc wants a multiple of the alignment.
static Value *allocate_aligned(Lowering *lowering, const Call *call, int first) {
    Builder *b = &lowering->b;
    Value *alignment = size_argument(lowering, call, first),
          *size = size_argument(lowering, call, first + 1);
    Value *slack = ir_sub(b, alignment, ir_size(lowering->module, 1));
    Value *padded = ir_add(b, size, slack);
    Value *rounded = ir_binary(b, OP_AND, padded, ir_unary(b, OP_NOT, slack));
    return ir_typed(b, OP_ALIGNED_ALLOC, void_pointer(lowering), 2,
                    (Value *[]){alignment, rounded});
}

static Operand lower_memalign(Lowering *lowering, const Call *call) {
    return scalar_operand(allocate_aligned(lowering, call, 0));
}

static Operand lower_posix_memalign(Lowering *lowering, const Call *call) {
    Value *block = allocate_aligned(lowering, call, 1), *destination = call_argument(call, 0);
    const Op *cast = ir_defined_by(destination, OP_CONVERT);
    if (cast && is_pointer(op_operand(cast, 0)->type) &&
        is_pointer(op_operand(cast, 0)->type->element))
        destination = op_operand(cast, 0);
    store_operand(lowering, destination, scalar_operand(block));
    Value *succeeded = truth_of(lowering, scalar_operand(block));
    return scalar_operand(ir_select(&lowering->b, succeeded,
                                    integer_constant(lowering, TYPE_INT, 0),
                                    integer_constant(lowering, TYPE_INT, ENOMEM)));
}

static Operand lower_alloca(Lowering *lowering, const Call *call) {
    Value *size = size_argument(lowering, call, 0);
    return scalar_operand(
        ir_typed(&lowering->b, OP_STACK_ARRAY, basic_pointer(lowering, TYPE_CHAR), 1, &size));
}

static Operand copy(Lowering *lowering, const Call *call, int to, int from) {
    Value *destination = typed_pointer(call_argument(call, to)),
          *source = typed_pointer(call_argument(call, from));
    ir_op(&lowering->b, OP_COPY, 3,
          (Value *[]){destination, source, size_argument(lowering, call, 2)});
    return call->arguments.items[to];
}

static Operand lower_copy(Lowering *lowering, const Call *call) {
    return copy(lowering, call, 0, 1);
}

static Operand lower_bcopy(Lowering *lowering, const Call *call) {
    return copy(lowering, call, 1, 0);
}

static Operand lower_mempcpy(Lowering *lowering, const Call *call) {
    const Type *bytes = basic_pointer(lowering, TYPE_CHAR);
    Value *start = convert_scalar(lowering, lower_copy(lowering, call).value, bytes);
    Value *end = ir_index(&lowering->b, start, size_argument(lowering, call, 2));
    return scalar_operand(convert_scalar(lowering, end, void_pointer(lowering)));
}

static Operand fill(Lowering *lowering, const Call *call, Value *byte, int size_position) {
    Value *size = size_argument(lowering, call, size_position);
    ir_op(&lowering->b, OP_FILL, 3, (Value *[]){typed_pointer(call_argument(call, 0)), byte, size});
    return call->arguments.items[0];
}

static Operand lower_memset(Lowering *lowering, const Call *call) {
    Value *byte = convert_scalar(lowering, call_argument(call, 1), basic_type(lowering, TYPE_INT));
    return fill(lowering, call, byte, 2);
}

static Operand lower_bzero(Lowering *lowering, const Call *call) {
    return fill(lowering, call, integer_constant(lowering, TYPE_INT, 0), 1);
}

// ---- The rest ----

static Operand lower_abs(Lowering *lowering, const Call *call) {
    Value *x = convert_scalar(lowering, call_argument(call, 0),
                              promoted_type(lowering, call_argument(call, 0)->type));
    Value *is_negative = ir_binary(&lowering->b, OP_LT, x, ir_zero(lowering->module, x->type));
    return scalar_operand(ir_select(&lowering->b, is_negative, ir_neg(&lowering->b, x), x));
}

static Operand lower_hint(Lowering *lowering, const Call *call) {
    return convert_operand(lowering, call->arguments.items[0], call->result);
}

static Operand lower_complex(Lowering *lowering, const Call *call) {
    return complex_operand(lowering, call_argument(call, 0), call_argument(call, 1));
}

// Each may also be spelled with __builtin_ in front.
static const LoweredFunction library_functions[] = {
    {"malloc", "i", lower_heap_op},
    {"calloc aligned_alloc", "ii", lower_heap_op},
    {"realloc", "pi", lower_heap_op},
    {"reallocarray", "pii", lower_reallocarray},
    {"free", "p", lower_heap_op},
    {"memalign", "ii", lower_memalign},
    {"posix_memalign", "pii", lower_posix_memalign},
    {"alloca", "i", lower_alloca},
    {"memcpy memmove", "ppi", lower_copy},
    {"__memcpy_chk __memmove_chk", "ppii", lower_copy},
    {"__mempcpy_chk", "ppii", lower_mempcpy},
    {"__memset_chk", "piii", lower_memset},
    {"mempcpy", "ppi", lower_mempcpy},
    {"bcopy", "ppi", lower_bcopy},
    {"memset", "pii", lower_memset},
    {"bzero", "pi", lower_bzero},
    {"abs labs llabs imaxabs", "i", lower_abs},
    {"__builtin_expect", "ii", lower_hint},
    {"__builtin_expect_with_probability", "iif", lower_hint},
    {"__builtin_unpredictable", "i", lower_hint},
    {"__builtin_assume_aligned __builtin_prefetch", "p*", lower_hint},
    {"__builtin_complex", "ff", lower_complex},
    {"__builtin_va_start", ".*", lower_va_start},
    {"__builtin_va_copy", "..", lower_va_copy},
    {"__builtin_va_end", ".", lower_hint},
};

bool lower_library_call(Lowering *lowering, const Call *call, Operand *result) {
    const char *plain = without_builtin_prefix(call->name);
    for (int i = 0; i < COUNT_OF(library_functions); i++) {
        const char *names = library_functions[i].names;
        if ((is_word_in(call->name, names) || is_word_in(plain, names)) &&
            call_has_shape(call, library_functions[i].shape)) {
            *result = library_functions[i].lower(lowering, call);
            return true;
        }
    }
    return lower_overflow_call(lowering, call, result) || lower_math_call(lowering, call, result);
}
