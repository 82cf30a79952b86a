// limits.c: refuses the calls, data and types that a GPU target lacks.
#include "gpu/lower/steps.h"

#include <string.h>

typedef struct {
    Context *context;
    Dialect dialect;
    const Function *function;
    PointerSet *seen; // Of types and globals.
} Checker;

const char *dialect_name(Dialect dialect) {
    static const char *const names[DIALECT_COUNT] = {"C", "CUDA", "HIP", "OpenCL"};
    return names[dialect];
}

_Noreturn static void refuse_lacking(const Checker *checker, Location location, const char *what,
                                     const char *advice) {
    fail_with_advice(checker->context, location,
                     format(checker->context, "%s has no %s", dialect_name(checker->dialect), what),
                     advice);
}

_Noreturn static void refuse_complex(const Checker *checker, Location location) {
    refuse_lacking(checker, location, "complex types", "use a real and an imaginary part");
}

// ---- Types ----

static void check_opencl_type(const Checker *checker, const Type *type, Location location) {
    if (type->kind == TYPE_INT128 || type->kind == TYPE_UNSIGNED_INT128)
        refuse_lacking(checker, location, "128-bit integers", "use 64 bits");
    if (type->kind == TYPE_FUNCTION)
        refuse_lacking(checker, location, "function pointers", "choose the function with a switch");
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (type->record->fields.items[i]->is_bit_field)
            refuse_lacking(checker, location, "bit-fields", "make each member a whole integer");
}

static void check_type(Checker *checker, const Type *type, Location location) {
    if (!type || !pointer_set_add(checker->context, &checker->seen, type->plain))
        return;
    if (type->kind == TYPE_COMPLEX)
        refuse_complex(checker, location);
    if (type->kind == TYPE_VECTOR)
        refuse_lacking(checker, location, "GNU vectors",
                       "use arrays; if adc wrote this file, have it do so with --portable");
    if (checker->dialect == DIALECT_OPENCL)
        check_opencl_type(checker, type, location);
    check_type(checker, type->element, location);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        check_type(checker, type->record->fields.items[i]->declared, location);
}

static void check_kernel_parameter(const Checker *checker, const Type *type) {
    if (checker->dialect == DIALECT_OPENCL &&
        type_holds_pointer(is_pointer(type) ? type->element : type))
        fail_with_advice(checker->context, checker->function->location,
                         "an OpenCL kernel cannot be given data that holds pointers",
                         "pass each array as a parameter of its own");
}

// ---- Data and calls ----

static void check_value(Checker *checker, const Value *value, Location location);

static void check_initializer(Checker *checker, const Initializer *initializer, Location location) {
    if (initializer && initializer->value)
        check_value(checker, initializer->value, location);
    for (int i = 0; initializer && i < initializer->parts.count; i++)
        check_initializer(checker, initializer->parts.items[i], location);
}

// The GPU gets its own copy, so even an external one becomes internal.
static void check_global(Checker *checker, Global *global, Location location) {
    Context *context = checker->context;
    if (!pointer_set_add(context, &checker->seen, global))
        return;
    if (global->refusal)
        fail(context, global->refusal->location, "%s", global->refusal->message);
    if (!global->is_constant || (global->linkage == LINKAGE_EXTERNAL && !global->is_defined))
        fail_with_advice(
            context, location,
            format(context, "GPU code cannot use '%s', which %s",
                   global->name + (global->is_shadow ? strlen("d_") : 0),
                   global->is_constant ? "is defined in none of the files" : "may change"),
            "pass it as a parameter, or define it as const");
    if (checker->dialect == DIALECT_OPENCL && type_holds_pointer(global->declared))
        refuse_lacking(checker, location, "constant tables of pointers",
                       "put the data itself in the table");
    global->linkage = LINKAGE_INTERNAL;
    check_initializer(checker, global->initializer, location);
}

static void check_value(Checker *checker, const Value *value, Location location) {
    if (value->kind == VALUE_FUNCTION)
        fail_with_advice(checker->context, location,
                         format(checker->context, "GPU code cannot take the address of '%s'",
                                value->function->name),
                         "call it by its name");
    if (value->kind == VALUE_GLOBAL)
        check_global(checker, value->global, location);
    if (value->type->kind == TYPE_LONG_DOUBLE) // In memory that is only moved, it does no harm.
        refuse_lacking(checker, location, "long double", "use double");
    check_type(checker, value->type, location);
}

static void check_call(const Checker *checker, const Op *call) {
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

static void check_op(Checker *checker, const Op *op) {
    Location location = op->location.file ? op->location : checker->function->location;
    if (op_class(op) == CLASS_COMPLEX)
        refuse_complex(checker, location);
    for (int i = op->code == OP_CALL; i < op->operands.count; i++)
        check_value(checker, op_operand(op, i), location);
    FOR_EACH (Value *const, result, op->results)
        check_value(checker, *result, location);
}

// Calls come first, so that fprintf(stderr, ...) is refused for what it does.
void check_limits(Module *module, Function *function) {
    Checker checker = {module->context, module->target.dialect, function, NULL};
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_CALL)
            check_call(&checker, op);
    FOR_EACH (Value *const, argument, function->body->arguments)
        check_value(&checker, *argument, function->location);
    for (int i = 0; is_kernel(function) && i < function->signature->parameters.count; i++)
        check_kernel_parameter(&checker, function->signature->parameters.items[i]);
    FOR_EACH_NESTED_OP (op, function->body)
        check_op(&checker, op);
}
