// library.c: lowers the calls to the C library and to builtins that are ops, but for <math.h>'s.
#include "frontend/lowering.h"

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

static Value *argument(const Call *call, int position) {
    return call->arguments.items[position].value;
}

static Value *size_argument(Lowering *lowering, const Call *call, int position) {
    return convert_scalar(lowering, argument(call, position), basic_type(lowering, TYPE_SIZE));
}

static const Type *void_pointer(const Lowering *lowering) {
    return pointer_type(lowering, basic_type(lowering, TYPE_VOID));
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

static Operand lower_heap_op(Lowering *lowering, const Call *call, Opcode code) {
    Value *operands[2];
    for (int i = 0; i < call->arguments.count; i++)
        operands[i] = is_pointer(argument(call, i)->type)
                          ? convert_scalar(lowering, argument(call, i), void_pointer(lowering))
                          : size_argument(lowering, call, i);
    Op *op = ir_op(&lowering->b, code, call->arguments.count, operands);
    return code == OP_FREE
               ? void_operand(lowering)
               : scalar_operand(op_add_result(lowering->module, op, void_pointer(lowering), NULL));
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

static Operand lower_memalign(Lowering *lowering, const Call *call, Opcode code) {
    (void)code;
    return scalar_operand(allocate_aligned(lowering, call, 0));
}

static Operand lower_posix_memalign(Lowering *lowering, const Call *call, Opcode code) {
    (void)code;
    Value *block = allocate_aligned(lowering, call, 1), *destination = argument(call, 0);
    const Op *cast = ir_defined_by(destination, OP_CONVERT);
    if (cast && is_pointer(op_operand(cast, 0)->type) &&
        is_pointer(op_operand(cast, 0)->type->element))
        destination = op_operand(cast, 0);
    store_place(lowering, (Place){.address = destination}, scalar_operand(block));
    Value *succeeded = truth_of(lowering, scalar_operand(block));
    return scalar_operand(ir_select(&lowering->b, succeeded,
                                    integer_constant(lowering, TYPE_INT, 0),
                                    integer_constant(lowering, TYPE_INT, ENOMEM)));
}

static Operand lower_alloca(Lowering *lowering, const Call *call, Opcode code) {
    Value *size = size_argument(lowering, call, 0);
    return scalar_operand(ir_typed(
        &lowering->b, code, pointer_type(lowering, basic_type(lowering, TYPE_CHAR)), 1, &size));
}

static Operand lower_block_op(Lowering *lowering, const Call *call, Opcode code) {
    Value *source = code == OP_COPY ? typed_pointer(argument(call, 1))
                                    : convert_scalar(lowering, argument(call, 1),
                                                     basic_type(lowering, TYPE_INT));
    ir_op(&lowering->b, code, 3,
          (Value *[]){typed_pointer(argument(call, 0)), source, size_argument(lowering, call, 2)});
    return call->arguments.items[0];
}

static Operand lower_bzero(Lowering *lowering, const Call *call, Opcode code) {
    Value *zero = integer_constant(lowering, TYPE_INT, 0);
    ir_op(&lowering->b, code, 3,
          (Value *[]){typed_pointer(argument(call, 0)), zero, size_argument(lowering, call, 1)});
    return void_operand(lowering);
}

// ---- The rest ----

static Operand lower_abs(Lowering *lowering, const Call *call, Opcode code) {
    Value *x = convert_scalar(lowering, argument(call, 0),
                              promoted_type(lowering, argument(call, 0)->type));
    Value *is_negative = ir_binary(&lowering->b, OP_LT, x, ir_zero(lowering->module, x->type));
    return scalar_operand(ir_select(&lowering->b, is_negative, ir_unary(&lowering->b, code, x), x));
}

static Operand lower_hint(Lowering *lowering, const Call *call, Opcode code) {
    (void)code;
    return convert_operand(lowering, call->arguments.items[0], call->result);
}

static Operand lower_complex(Lowering *lowering, const Call *call, Opcode code) {
    (void)code;
    return complex_operand(lowering, argument(call, 0), argument(call, 1));
}

static Operand lower_list_op(Lowering *lowering, const Call *call, Opcode code) {
    if (code == OP_COPY)
        lower_va_copy(lowering, call->arguments.items[0], call->arguments.items[1]);
    else
        lower_va_start(lowering, call->arguments.items[0]);
    return void_operand(lowering);
}

// Each may also be spelled with __builtin_ in front.
static const struct {
    const char *name, *shape;
    Operand (*lower)(Lowering *lowering, const Call *call, Opcode code);
    Opcode code;
} library_functions[] = {
    {"malloc", "i", lower_heap_op, OP_MALLOC},
    {"calloc", "ii", lower_heap_op, OP_CALLOC},
    {"aligned_alloc", "ii", lower_heap_op, OP_ALIGNED_ALLOC},
    {"realloc", "pi", lower_heap_op, OP_REALLOC},
    {"free", "p", lower_heap_op, OP_FREE},
    {"memalign", "ii", lower_memalign, OP_ALIGNED_ALLOC},
    {"posix_memalign", "pii", lower_posix_memalign, OP_ALIGNED_ALLOC},
    {"alloca", "i", lower_alloca, OP_STACK_ARRAY},
    {"memcpy", "ppi", lower_block_op, OP_COPY},
    {"memmove", "ppi", lower_block_op, OP_COPY},
    {"memset", "pii", lower_block_op, OP_FILL},
    {"bzero", "pi", lower_bzero, OP_FILL},
    {"abs", "i", lower_abs, OP_NEG},
    {"labs", "i", lower_abs, OP_NEG},
    {"llabs", "i", lower_abs, OP_NEG},
    {"imaxabs", "i", lower_abs, OP_NEG},
    {"__builtin_expect", "ii", lower_hint, OP_CONVERT},
    {"__builtin_expect_with_probability", "iif", lower_hint, OP_CONVERT},
    {"__builtin_unpredictable", "i", lower_hint, OP_CONVERT},
    {"__builtin_assume_aligned", "p*", lower_hint, OP_CONVERT},
    {"__builtin_prefetch", "p*", lower_hint, OP_CONVERT},
    {"__builtin_complex", "ff", lower_complex, OP_CONVERT},
    {"__builtin_va_start", ".*", lower_list_op, OP_STORE},
    {"__builtin_va_copy", "..", lower_list_op, OP_COPY},
    {"__builtin_va_end", ".", lower_hint, OP_CONVERT},
};

bool lower_library_call(Lowering *lowering, const Call *call, Operand *result) {
    static const char builtin[] = "__builtin_";
    const char *plain = has_prefix(call->name, builtin) ? call->name + strlen(builtin) : call->name;
    for (int i = 0; i < COUNT_OF(library_functions); i++) {
        const char *name = library_functions[i].name;
        if ((strcmp(name, call->name) == 0 || strcmp(name, plain) == 0) &&
            call_has_shape(call, library_functions[i].shape)) {
            *result = library_functions[i].lower(lowering, call, library_functions[i].code);
            return true;
        }
    }
    return lower_math_call(lowering, call, result);
}
