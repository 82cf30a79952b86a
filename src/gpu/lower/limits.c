// limits.c: refuses the calls, data and types that a GPU target lacks.
#include "gpu/lower/steps.h"

#include "ir/warp.h"

#include <string.h>

typedef struct {
    Context *context;
    Dialect dialect;
    Location location; // Of the op or the function in hand.
    PointerSet *seen;  // Of types and globals.
    int warp_size;
} LimitChecker;

const char *dialect_name(Dialect dialect) {
    static const char *const names[DIALECT_COUNT] = {"C", "CUDA", "HIP", "OpenCL"};
    return names[dialect];
}

_Noreturn static void refuse_lacking(const LimitChecker *checker, const char *what,
                                     const char *advice) {
    fail_with_advice(checker->context, checker->location,
                     format(checker->context, "%s has no %s", dialect_name(checker->dialect), what),
                     advice);
}

_Noreturn static void refuse_complex(const LimitChecker *checker) {
    refuse_lacking(checker, "complex types", "use a real and an imaginary part");
}

// ---- Types ----

static void check_opencl_type(const LimitChecker *checker, const Type *type) {
    if (type->kind == TYPE_INT128 || type->kind == TYPE_UNSIGNED_INT128)
        refuse_lacking(checker, "128-bit integers", "use 64 bits");
    if (type->kind == TYPE_BFLOAT)
        refuse_lacking(checker, "bfloat16", "use float, or choose --target cuda or hip");
    if (type->kind == TYPE_FUNCTION)
        refuse_lacking(checker, "function pointers", "choose the function with a switch");
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (type->record->fields.items[i]->is_bit_field)
            refuse_lacking(checker, "bit-fields", "make each member a whole integer");
}

static void check_type(LimitChecker *checker, const Type *type) {
    if (!type || !pointer_set_add(checker->context, &checker->seen, type->plain))
        return;
    if (type->kind == TYPE_COMPLEX)
        refuse_complex(checker);
    if (type->kind == TYPE_VECTOR)
        refuse_lacking(checker, "GNU vectors",
                       "use arrays; if adc wrote this file, have it do so with --portable");
    if (checker->dialect == DIALECT_OPENCL)
        check_opencl_type(checker, type);
    check_type(checker, type->element);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        check_type(checker, type->record->fields.items[i]->declared);
}

static void check_kernel_parameter(const LimitChecker *checker, const Type *type) {
    if (checker->dialect == DIALECT_OPENCL &&
        type_holds_pointer(is_pointer(type) ? type->element : type))
        fail_with_advice(checker->context, checker->location,
                         "an OpenCL kernel cannot be given data that holds pointers",
                         "pass each array as a parameter of its own");
}

// ---- Data and calls ----

static ValueVisitor check_value;

// nvcc can name no member of an anonymous struct in the initialiser of a union.
static bool sets_anonymous_variant(const Type *type, const Initializer *initializer) {
    for (int i = 0; initializer && i < initializer->parts.count; i++) {
        const Initializer *part = initializer_part(initializer, i);
        const Field *field = type->kind == TYPE_RECORD ? type->record->fields.items[i] : NULL;
        if (part && field && type->record->is_union && !field->name)
            return true;
        if (sets_anonymous_variant(field ? field->declared : type->element, part))
            return true;
    }
    return false;
}

// The GPU gets its own copy, so even an external one becomes internal.
static void check_global(LimitChecker *checker, Global *global) {
    Context *context = checker->context;
    if (!pointer_set_add(context, &checker->seen, global))
        return;
    if (global->refusal)
        fail(context, global->refusal->location, "%s", global->refusal->message);
    if (!global->is_constant || (global->linkage == LINKAGE_EXTERNAL && !global->is_defined))
        fail_with_advice(
            context, checker->location,
            format(context, "GPU code cannot use '%s', which %s",
                   global->name + (global->is_shadow ? strlen("d_") : 0),
                   global->is_constant ? "is defined in none of the files" : "may change"),
            "pass it as a parameter, or define it as const");
    if (checker->dialect == DIALECT_OPENCL && type_holds_pointer(global->declared))
        refuse_lacking(checker, "constant tables of pointers", "put the data itself in the table");
    if (checker->dialect == DIALECT_CUDA &&
        sets_anonymous_variant(global->declared, global->initializer))
        refuse_lacking(checker, "way to initialise an anonymous struct in a union",
                       "give that struct a name");
    global->linkage = LINKAGE_INTERNAL;
    visit_initializer(global->initializer, check_value, checker);
}

static bool check_value(void *state, Value *value) {
    LimitChecker *checker = state;
    if (value->kind == VALUE_FUNCTION)
        fail_with_advice(checker->context, checker->location,
                         format(checker->context, "GPU code cannot take the address of '%s'",
                                value->function->name),
                         "call it by its name");
    if (value->kind == VALUE_GLOBAL)
        check_global(checker, value->global);
    if (is_long_float(value->type)) // In memory that is only moved, it does no harm.
        refuse_lacking(checker, type_basic_spelling(value->type->kind), "use double");
    check_type(checker, value->type);
    return false;
}

static void check_call(const LimitChecker *checker, const Op *call) {
    Context *context = checker->context;
    const Function *callee = op_callee(call);
    if (!callee)
        fail_with_advice(context, call->location, "GPU code cannot call through a pointer",
                         "call the function by its name");
    if (callee->refusal)
        fail(context, callee->refusal->location, "%s", callee->refusal->message);
    if (call_runs_body(call))
        return;
    const char *advice = "give adc the file that defines it";
    if (callee->body)
        advice = explain_mismatch(context, callee).advice;
    else if (is_system_symbol(callee->linking))
        advice = "a GPU has no input or output, and of the C library only <math.h>; do this on the "
                 "host, or put it under '#ifndef __ADC__'";
    fail_with_advice(context, call->location,
                     format(context, "GPU code cannot call '%s'", callee->name), advice);
}

static void check_warp(const LimitChecker *checker, const Op *op) {
    if (checker->dialect == DIALECT_OPENCL)
        refuse_lacking(checker, "warps", "choose --target cuda or hip");
    if (checker->warp_size && checker->warp_size < warp_size_of(mask_of(op)))
        fail_with_advice(checker->context, checker->location,
                         "this is for warps of 64 threads, and the target's have 32",
                         "write the kernel in terms of warpSize");
}

static void check_op(LimitChecker *checker, const Op *op) {
    if (op_class(op) == CLASS_COMPLEX)
        refuse_complex(checker);
    if (op_class(op) == CLASS_WARP)
        check_warp(checker, op);
    for (int i = op->code == OP_CALL; i < op->operands.count; i++)
        check_value(checker, op_operand(op, i));
    FOR_EACH (Value *const, result, op->results)
        check_value(checker, *result);
}

// Calls come first, so that fprintf(stderr, ...) is refused for what it does.
void check_limits(Module *module, Function *function) {
    LimitChecker checker = {module->context, module->target.dialect, function->location, NULL,
                            target_warp_size(&module->target)};
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_CALL)
            check_call(&checker, op);
    FOR_EACH (Value *const, argument, function->body->arguments)
        check_value(&checker, *argument);
    for (int i = 0; is_kernel(function) && i < function->signature->parameters.count; i++)
        check_kernel_parameter(&checker, function->signature->parameters.items[i]);
    FOR_EACH_NESTED_OP (op, function->body) {
        checker.location = op->location.file ? op->location : function->location;
        check_op(&checker, op);
    }
}
