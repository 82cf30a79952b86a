// builtins.c: lowers what only device code has: its builtins, shared memory and C++'s struct
// copies.
#include "frontend/device/device.h"
#include "frontend/lower/lowering.h"

#include <string.h>

// ---- Builtins ----

static Operand lower_barrier(Lowering *lowering) {
    ir_op(&lowering->b, OP_BARRIER, 0, NULL);
    return void_operand(lowering);
}

static Operand lower_atomic_add(Lowering *lowering, const Call *call) {
    Value *operands[] = {call_argument(call, 0), call_argument(call, 1)};
    return scalar_operand(ir_typed(&lowering->b, OP_FETCH_ADD, call->result, 2, operands));
}

static Operand lower_failed_assertion(Lowering *lowering) {
    ir_fail(&lowering->b, "an assertion failed", NULL);
    return void_operand(lowering);
}

// `std::min` and `std::max` give their first argument unless the second compares beyond it.
static Operand lower_standard_extreme(Lowering *lowering, const Call *call) {
    Value *x = call_argument(call, 0), *y = call_argument(call, 1);
    Opcode beyond = strcmp(call->name, "min") == 0 ? OP_LT : OP_GT;
    return scalar_operand(ir_select(&lowering->b, ir_binary(&lowering->b, beyond, y, x), y, x));
}

// The op that a function of the preludes stands for, or else OP_COUNT.
static Opcode opcode_behind(const char *name) {
    static const char prefix[] = "__adc_";
    Opcode code = has_prefix(name, prefix) ? OP_ADD : OP_COUNT;
    while (code < OP_COUNT && strcmp(name + strlen(prefix), op_info[code].name) != 0)
        code++;
    return code;
}

// Its arithmetic is rounded as it stands.
static Operand lower_as_op(Lowering *lowering, const Call *call, Opcode code) {
    ValueList operands = {0};
    FOR_EACH (const Operand, argument, call->arguments)
        PUSH(lowering->context, operands, argument->value);
    Op *op = ir_op(&lowering->b, code, operands.count, operands.items);
    if (op_info[code].result == RESULT_GIVEN)
        op_add_result(lowering->module, op, call->result, NULL);
    if (op_class(op) == CLASS_OPERATOR)
        op->flags |= OP_PINNED;
    return op->results.count ? scalar_operand(op_result(op)) : void_operand(lowering);
}

// The C name of a function of libdevice or OCML, such as adc's own output calls; else null.
static const char *libm_name_of(Context *context, const char *name) {
    static const char *const prefixes[] = {"__nv_fast_", "__nv_", "__ocml_native_", "__ocml_"};
    for (int i = 0; i < COUNT_OF(prefixes); i++) {
        if (!has_prefix(name, prefixes[i]))
            continue;
        const char *stem = name + strlen(prefixes[i]);
        for (Opcode code = OP_ISFINITE; code <= OP_SIGNBIT; code++)
            if (has_prefix(stem, op_info[code].spelling))
                return op_info[code].spelling;
        if (strcmp(stem, "finitef") == 0)
            return "isfinite";
        return format(context, "%.*s%s", (int)strcspn(stem, "_"), stem,
                      has_suffix(stem, "_f32") ? "f" : "");
    }
    return NULL;
}

bool lower_device_library(Lowering *lowering, const Call *call, Operand *result) {
    Call plain = *call;
    plain.name = libm_name_of(lowering->context, call->name);
    return plain.name && lower_library_call(lowering, &plain, result);
}

Refusal unsupported_builtin(Context *context, const char *name) {
    Refusal refusal = {.message = format(context, "'%s' is not supported in device code", name)};
    if (has_prefix(name, "atom"))
        refusal.advice = "the one atomic operation that adc reads is addition: atomicAdd, or in "
                         "OpenCL atomic_add, which takes floats too where __ADC__ is defined";
    else if (strstr(name, "half") || strstr(name, "bfloat16"))
        refusal.advice = "include cuda_fp16.h or cuda_bf16.h, and compute in float";
    else if (strstr(name, "sync") || strstr(name, "_group"))
        refusal.advice = "pass values between threads through shared memory and barriers, or in "
                         "CUDA and HIP through shuffles";
    return refusal;
}

_Noreturn static void refuse_builtin(Lowering *lowering, const char *name) {
    Refusal refusal = unsupported_builtin(lowering->context, name);
    refuse(lowering, refusal.advice, "%s", refusal.message);
}

static bool takes_two_numbers(const Call *call) {
    return call->arguments.count == 2 && (is_integer(call->result) || is_float(call->result));
}

bool lower_device_call(Lowering *lowering, const Symbol *callee, const Call *call,
                       Operand *result) {
    if (is_word_in(call->name, "__syncthreads barrier work_group_barrier"))
        *result = lower_barrier(lowering);
    else if (is_word_in(call->name, "atomicAdd atomic_add"))
        *result = lower_atomic_add(lowering, call);
    else if (strcmp(call->name, "__assert_fail") == 0)
        *result = lower_failed_assertion(lowering);
    else if (strcmp(call->name, "__adc_whoever_is_here") == 0)
        *result = scalar_operand(ir_undefined(lowering->module, call->result));
    else if (opcode_behind(call->name) != OP_COUNT)
        *result = lower_as_op(lowering, call, opcode_behind(call->name));
    else if (lower_overloaded_math(lowering, call, result) ||
             lower_library_call(lowering, call, result))
        return true;
    else if (symbol_is_defined(callee) || strcmp(call->name, "printf") == 0)
        return false;
    else if (is_word_in(call->name, "min max") && takes_two_numbers(call))
        *result = lower_standard_extreme(lowering, call);
    else
        refuse_builtin(lowering, call->name);
    return true;
}

// ---- Shared memory ----

Value *local_parameter_memory(Lowering *lowering, const Type *pointer, Value *bytes) {
    const char *name = bytes->name;
    bytes->name = name ? format(lowering->context, "%s_bytes", name) : NULL;
    const Type *element =
        pointer->element->kind == TYPE_VOID ? basic_type(lowering, TYPE_CHAR) : pointer->element;
    Builder *b = &lowering->prologue;
    Value *count = ir_div(b, bytes, ir_size(lowering->module, type_size(element)));
    Value *array = ir_typed(b, OP_SHARED, pointer_type(lowering, element), 1, &count);
    array->name = name;
    return ir_convert(b, array, pointer);
}

// ---- Structs ----

bool is_member_function(CXCursor callee) {
    return callee.kind == CXCursor_Constructor || callee.kind == CXCursor_CXXMethod ||
           callee.kind == CXCursor_ConversionFunction || callee.kind == CXCursor_Destructor;
}

// `S s;` leaves a struct indeterminate, and `S()`, which names its type, gives zeros.
Operand lower_member_call(Lowering *lowering, CXCursor call) {
    int count = clang_Cursor_getNumArguments(call);
    if (count == 0) {
        Value *variable = new_variable(lowering, object_type(lowering, call), NULL);
        if (cursor_children(lowering->context, call).count)
            ir_clear(&lowering->b, variable);
        return load_operand(lowering, variable);
    }
    Operand source = lower_operand(lowering, clang_Cursor_getArgument(call, (unsigned)count - 1));
    if (count == 1)
        return source;
    Lvalue lvalue = lower_lvalue(lowering, clang_Cursor_getArgument(call, 0));
    store_lvalue(lowering, lvalue, source);
    return load_lvalue(lowering, lvalue);
}
