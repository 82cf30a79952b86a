// call.c: lowers calls, converting what the caller passes to what the callee's definition takes.
#include "frontend/clang/own_output.h"
#include "frontend/device/device.h"
#include "frontend/enzyme/reading.h"
#include "frontend/intrinsics/intrinsics.h"
#include "frontend/lower/lowering.h"

#include <string.h>

// ---- What cannot be called ----

static void refuse_non_local_jump(Lowering *lowering, const char *name) {
    static const char *const suffixes[] = {"setjmp",     "longjmp",     "longjmp_chk", "getcontext",
                                           "setcontext", "swapcontext", "vfork"};
    static const char *const prefixes[] = {"", "_", "__", "sig", "__sig", "__builtin_"};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        for (int j = 0; has_suffix(name, suffixes[i]) && j < COUNT_OF(prefixes); j++)
            if (strcmp(name, format(lowering->context, "%s%s", prefixes[j], suffixes[i])) == 0)
                refuse(lowering, "return a status instead",
                       "non-local jumps are not supported: '%s' is used here", suffixes[i]);
}

// Compilers do not agree on where a variant's context matches.
static void refuse_declared_variant(Lowering *lowering, const Symbol *symbol) {
    const Unit *unit = program_unit(lowering->program, lowering->declaration);
    if (string_list_contains(&unit->varied_functions, symbol->name))
        refuse(lowering, "call the variant by its name, or put the pragma in #ifndef __ADC__",
               "OpenMP's 'declare variant' may put another function in place of '%s'",
               symbol->name);
}

// Output can repeat a call to a builtin if an ordinary function could stand in for it.
static bool is_plain_builtin(const char *name, const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if ((*parameter)->kind == TYPE_VECTOR)
            return false;
    bool has_prototype = signature->parameters.count > 0 || !signature->is_variadic;
    return has_prototype && signature->element->kind != TYPE_VECTOR &&
           !has_suffix(name, "_address") && !strstr(name, "alloca");
}

static Function *callable_function(Lowering *lowering, Symbol *symbol) {
    const char *name = symbol->name;
    if (symbol_is_defined(symbol) && is_outdated_helper(lowering->context, symbol->definition))
        refuse(lowering, "generate that file again",
               "the helper '%s' was edited, or written by another version of adc", name);
    if (symbol_is_defined(symbol))
        return symbol_function(lowering->program, symbol);
    refuse_non_local_jump(lowering, name);
    if (has_any_prefix(name, "__sync_ __atomic_ __c11_atomic_"))
        refuse(lowering, NULL, "atomic operations are not supported");
    if (!symbol->is_external)
        refuse(lowering, NULL, "the static function '%s' is never defined", name);
    Function *function = symbol_function(lowering->program, symbol);
    if (has_prefix(name, "__builtin_") && !is_plain_builtin(name, function->signature))
        refuse(lowering, "write it in plain C", "'%s' is not supported", name);
    return function;
}

// Code for a CPU's features must not move to where the program has yet to test for them.
static void keep_features_apart(const Lowering *lowering, Function *callee) {
    const char *own =
        format(lowering->context, ",%s,", lowering->cpu_features ? lowering->cpu_features : "");
    for (const char *next = callee->cpu_features; next && *next; next += strspn(next, ",")) {
        const char *feature = text_before(lowering->context, next, ",");
        if (!strstr(own, format(lowering->context, ",%s,", feature)))
            callee->flags |= FUNCTION_NEVER_INLINED;
        next += strlen(feature);
    }
}

Value *function_address(Lowering *lowering, CXCursor declaration) {
    Symbol *symbol = program_symbol(lowering->program, declaration);
    bool is_new = !symbol->function;
    Function *function = callable_function(lowering, symbol);
    if (function->cpu_features)
        function->flags |= FUNCTION_NEVER_INLINED;
    if (is_new && !symbol_is_defined(symbol) && !symbol->linking.label)
        lower_library_function(lowering->program, function);
    return ir_function_address(lowering->module, function);
}

// ---- Passing arguments ----

static Value *pass_argument(Lowering *lowering, Operand operand, const Type *type) {
    operand = convert_operand(lowering, operand, type);
    return is_aggregate(type) ? copy_to_variable(lowering, operand) : operand.value;
}

Operand emit_call(Lowering *lowering, Value *callee, const Type *signature, const Call *call,
                  ValueList extra) {
    const Type *result = signature->element->plain;
    ValueList arguments = {0};
    Value *result_storage = is_aggregate(result) ? new_variable(lowering, result, NULL) : NULL;
    if (result_storage)
        PUSH(lowering->context, arguments, result_storage);
    for (int i = 0; i < signature->parameters.count; i++) {
        Operand operand =
            i < call->arguments.count ? call->arguments.items[i] : void_operand(lowering);
        PUSH(lowering->context, arguments,
             pass_argument(lowering, operand, signature->parameters.items[i]->plain));
    }
    FOR_EACH (Value *, value, extra)
        PUSH(lowering->context, arguments, *value);

    const Op *op = callee->kind == VALUE_FUNCTION
                       ? ir_call(&lowering->b, callee->function, arguments)
                       : ir_call_indirect(&lowering->b, callee, arguments);
    if (result_storage)
        return load_operand(lowering, result_storage);
    return op->results.count ? scalar_operand(op_result(op)) : void_operand(lowering);
}

ValueList variable_arguments(Lowering *lowering, const Type *signature, const Call *call) {
    ValueList values = {0};
    FOR_EACH (const Operand, argument, call->arguments) {
        if (!signature->is_variadic ||
            argument - call->arguments.items < signature->parameters.count)
            continue;
        if (is_aggregate(argument->type))
            refuse(
                lowering, "give the callee a prototype or a definition",
                "passing a struct, vector or complex number without a prototype is not supported");
        PUSH(lowering->context, values, argument->value);
    }
    return values;
}

Operand emit_plain_call(Lowering *lowering, Value *callee, const Call *call) {
    const Type *signature = callee->type->element;
    if (call->passes_argument_list)
        refuse(lowering, NULL, "a va_list is passed to a function whose definition cannot be used");
    return emit_call(lowering, callee, signature, call,
                     variable_arguments(lowering, signature, call));
}

// ---- Kinds of call ----

// The function that `callee` names, or a null cursor.
static CXCursor named_callee(Lowering *lowering, CXCursor callee) {
    callee = strip_expression(lowering, callee);
    CursorList operands = cursor_operands(lowering->context, callee);
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(callee);
    if (kind == CXUnaryOperator_Deref || kind == CXUnaryOperator_AddrOf ||
        cursor_is_implicit_cast(callee, operands))
        return named_callee(lowering, operands.items[0]);
    return cursor_declaration_named(callee, CXCursor_FunctionDecl);
}

static Call evaluate_arguments(Lowering *lowering, CXCursor expression, CursorList operands) {
    Call call = {.result = value_type(lowering, expression)};
    for (int i = 1; i < operands.count; i++) {
        PUSH(lowering->context, call.arguments, lower_operand(lowering, operands.items[i]));
        call.passes_argument_list |=
            lowering->variant &&
            carries_argument_list(
                read_type(&lowering->program->types, clang_getCursorType(operands.items[i])));
    }
    return call;
}

// A pointer without a prototype is taken to lead to a function of the arguments' types.
static Operand lower_indirect_call(Lowering *lowering, CXCursor expression, CursorList operands) {
    Value *callee = lower_scalar(lowering, operands.items[0]);
    Call call = evaluate_arguments(lowering, expression, operands);
    const Type *signature = callee->type->element;
    if (signature->is_variadic && signature->parameters.count == 0) {
        TypeList parameters = {0};
        FOR_EACH (Operand, argument, call.arguments)
            PUSH(lowering->context, parameters, argument->type);
        signature = type_function(lowering->module->types, signature->element, parameters, false);
    }
    return emit_plain_call(
        lowering, ir_convert(&lowering->b, callee, pointer_type(lowering, signature)), &call);
}

// Builtins that do not evaluate their arguments.
static bool lower_query(Lowering *lowering, const char *name, CXCursor expression,
                        Operand *result) {
    int64_t answer = 0;
    if (strcmp(name, "__builtin_assume") == 0) {
        *result = void_operand(lowering);
        return true;
    }
    if (is_word_in(name, "__builtin_object_size __builtin_dynamic_object_size"))
        answer = -1;
    else if (!is_word_in(name, "__builtin_constant_p __builtin_classify_type"))
        return false;
    cursor_integer(expression, &answer);
    *result =
        scalar_operand(ir_integer(lowering->module, value_type(lowering, expression), answer));
    return true;
}

// Clang declares OpenCL's builtins where they are first used, with no text.
static bool is_device_library(CXCursor declaration) {
    if (cursor_dialect(declaration) == DIALECT_C)
        return false;
    return cursor_is_in_system_header(declaration) ||
           clang_equalLocations(clang_getCursorLocation(declaration),
                                clang_getRangeStart(clang_getCursorExtent(declaration)));
}

// Whether the function's prototype is in a header that adc has yet to generate. Clang then declares
// the function where it is first called, with no text but its name.
static bool awaits_prototype(const Lowering *lowering, const Symbol *symbol, CXCursor declaration) {
    Span span = cursor_span(declaration);
    return cursor_type(declaration).kind == CXType_FunctionNoProto && !symbol_is_defined(symbol) &&
           program_unit(lowering->program, declaration)->awaits_header &&
           span.end - span.start <= (int)strlen(symbol->name);
}

static Operand lower_site(Lowering *lowering, const EnzymeSite *site, CXCursor expression) {
    CursorList operands = cursor_operands(lowering->context, expression), values = {0};
    FOR_EACH (const CXCursor, operand, operands)
        if (!marker_passed(lowering->context, *operand))
            PUSH(lowering->context, values, *operand);
    Call call = evaluate_arguments(lowering, expression, values);
    return emit_call(lowering, ir_function_address(lowering->module, site->function),
                     site->declared, &call, (ValueList){0});
}

Operand lower_call(Lowering *lowering, CXCursor expression) {
    if (is_member_function(clang_getCursorReferenced(expression)))
        return lower_member_call(lowering, expression);
    CursorList operands = cursor_operands(lowering->context, expression);
    const EnzymeSite *site = cursor_map_find(&lowering->program->sites, expression);
    if (site)
        return lower_site(lowering, site, expression);
    CXCursor declaration = named_callee(lowering, operands.items[0]);
    if (clang_Cursor_isNull(declaration))
        return lower_indirect_call(lowering, expression, operands);
    Symbol *symbol = program_symbol(lowering->program, declaration);
    refuse_declared_variant(lowering, symbol);
    Operand result;
    if (lower_query(lowering, symbol->name, expression, &result))
        return result;

    Call call = evaluate_arguments(lowering, expression, operands);
    call.name = symbol->helper ? symbol->helper : symbol->name;
    if (symbol->helper)
        return lower_helper_call(lowering, &call, operands);
    if (lower_intrinsic(lowering, symbol, &call, operands, &result))
        return result;
    call.is_from_system = cursor_is_in_system_header(clang_getCanonicalCursor(declaration));
    if (is_device_library(declaration) && !symbol->is_overridden) {
        call.is_from_system = true;
        if (lower_device_call(lowering, symbol, &call, &result))
            return result;
    }
    bool is_library = symbol_is_defined(symbol) ? cursor_is_in_system_header(symbol->definition)
                                                : !symbol->linking.label;
    if (is_library && (lower_openmp_call(lowering, &call, &result) ||
                       lower_device_library(lowering, &call, &result)))
        return result;
    if (is_library && !symbol->is_overridden && lower_library_call(lowering, &call, &result))
        return result;
    Function *function = callable_function(lowering, symbol);
    keep_features_apart(lowering, function);
    if (awaits_prototype(lowering, symbol, declaration))
        function->flags |= FUNCTION_UNDECLARED;
    if (lowering->thread.number && uses_callers_team(lowering, symbol))
        return lower_team_call(lowering, symbol, &call, expression);
    if (needs_variant(function->signature))
        return lower_variadic_call(lowering, symbol, &call);
    return emit_plain_call(lowering, ir_function_address(lowering->module, function), &call);
}
