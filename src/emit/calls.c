// calls.c: writes calls: to the program's functions, to the C library and to adc's helpers.
#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/printer.h"

// ---- The program's functions ----

// Calls without a prototype are on their way out of C, so each gets the one that it implies.
static const Expression *callee_of(Printer *p, const Op *call) {
    const Expression *callee = op_callee(call) ? function_name(p->unit, op_operand(call, 0))
                                               : exact_value(p, op_operand(call, 0));
    const Type *type = callee->type->element;
    int first = 1 + is_aggregate(type->element);
    if (type->parameters.count || !type->is_variadic || call->operands.count == first)
        return callee;
    TypeList parameters = {0};
    for (int i = first; i < call->operands.count; i++)
        PUSH(p->unit->context, parameters, op_operand(call, i)->type);
    type = type_function(p->unit->types, type->element, parameters, false);
    return make_cast(p->unit, type_pointer(p->unit->types, type), callee);
}

// Until a function without a signature is written, its parameters may still gain qualifiers.
static const Type *widen_parameter(Printer *p, const Op *call, int index, const Type *argument) {
    CSymbol *symbol = use_symbol(p->unit, op_operand(call, 0));
    const Type *parameter = symbol->type->parameters.items[index];
    if (symbol->definition || symbol == p->unit->defining || pointer_converts(argument, parameter))
        return parameter;
    TypeList parameters = {0};
    FOR_EACH (const Type *, old, symbol->type->parameters)
        PUSH(p->unit->context, parameters,
             parameters.count == index ? pointer_like(p->unit->types, *old, argument) : *old);
    symbol->type = type_function(p->unit->types, symbol->type->element, parameters, false);
    return symbol->type->parameters.items[index];
}

// Embedded text declares such a parameter as it is, where output would declare it flat.
static bool takes_rows(Printer *p, const Op *call, int index) {
    const Function *callee = op_callee(call);
    if (!callee || !callee->linking.embedded_name || index >= callee->signature->parameters.count)
        return false;
    const Type *parameter = callee->signature->parameters.items[index];
    return flattened(p->unit->context, p->unit->types, parameter) != parameter;
}

static const Expression *argument(Printer *p, const Op *call, const Type *signature, int index) {
    const Value *value = op_operand(call, 1 + is_aggregate(signature->element) + index);
    if (index >= signature->parameters.count)
        return exact_value(p, value);
    const Type *parameter = signature->parameters.items[index];
    if (is_aggregate(parameter)) {
        require_complete(p->unit, parameter);
        return make_dereference(p->unit, exact_value(p, value));
    }
    const Expression *expression = loose_value(p, value);
    if (takes_rows(p, call, index))
        return make_cast(p->unit, type_pointer(p->unit->types, basic_type(p, TYPE_VOID)),
                         expression);
    if (!call_signature(call) && is_pointer(parameter))
        parameter = widen_parameter(p, call, index, expression->type);
    return make_assignable(p->unit, parameter, expression);
}

// Compilers refuse a format that is no literal and has no arguments, as in printf(text).
static bool needs_spare_argument(const Op *call, const Type *signature, const StringList *written) {
    const Function *callee = op_callee(call);
    if (!callee || !callee->linking.header || !signature->is_variadic || !written->count ||
        written->count != signature->parameters.count)
        return false;
    const Type *last = LAST(signature->parameters);
    return strstr(callee->name, "printf") && is_pointer(last) && *LAST(*written) != '"';
}

const Expression *call_expression(Printer *p, const Op *call) {
    const Expression *callee = callee_of(p, call);
    const Type *signature = callee->type->element;
    StringList arguments = {0};
    for (int i = 1 + is_aggregate(signature->element); i < call->operands.count; i++) {
        const char *text = argument(p, call, signature, arguments.count)->text;
        PUSH(p->context, arguments, text);
    }
    for (int i = 1; i < call->results.count; i++) {
        const Expression *result = read_variable(p, variable_for(p, call->results.items[i]));
        PUSH(p->context, arguments, make_address(p->unit, result)->text);
    }
    if (needs_spare_argument(call, signature, &arguments))
        PUSH(p->context, arguments, "0");
    require_complete(p->unit, signature->element);
    return make_call(p->unit, signature->element, text_at(p->unit, callee, PRECEDENCE_POSTFIX),
                     arguments);
}

// ---- The library ----

const char *libm_name(Context *context, const Op *op) {
    const char *suffix =
        op_class(op) == CLASS_CLASSIFY ? "" : type_libm_suffix(lane_type(op_operand(op, 0)->type));
    return format(context, "%s%s", op_info[op->code].spelling, suffix);
}

static bool has_reversed_operands(const Op *op) { return op->code == OP_JN || op->code == OP_YN; }

static const char *libm_type(const Value *value) {
    return type_basic_spelling(is_short_float(value->type) ? TYPE_FLOAT : value->type->kind);
}

static const char *libm_prototype(Context *context, const Op *op) {
    Text text = {.context = context};
    text_format(&text, "%s %s(", libm_type(op_result(op)), libm_name(context, op));
    for (int i = 0; i < op->operands.count; i++)
        text_format(&text, "%s%s", i ? ", " : "",
                    libm_type(op_operand(op, has_reversed_operands(op) ? 1 - i : i)));
    text_append(&text, ")");
    return text_string(&text);
}

static const char *use_math_function(Printer *p, const Op *op) {
    const Type *type = op_operand(op, 0)->type;
    if (op_is_narrowing(op))
        return use_narrowing(p->unit, op_narrowing(op));
    if (op_class(op) == CLASS_HELPER)
        return use_helper(p->unit, op_info[op->code].spelling, is_pointer(type) ? NULL : type);
    if (is_on_device(p->unit))
        return use_device_math(p->unit, op->code, type, p->unit->module->target.is_approximate);
    if (op_class(op) == CLASS_LIBM && type->kind == TYPE_FLOAT128) {
        use_helper(p->unit, "adc_quad_math", type);
        return libm_name(p->context, op);
    }
    if (op_class(op) == CLASS_LIBM)
        unit_use_library(p->unit,
                         (LibraryFunction){"<math.h>", libm_prototype(p->unit->context, op)});
    else
        unit_include(p->unit, "<math.h>");
    if (op->code == OP_EXP10)
        unit_define_feature(p->unit, "_GNU_SOURCE 1");
    else if (is_word_in(op_info[op->code].spelling, "j0 j1 jn y0 y1 yn"))
        unit_define_feature(p->unit, "_DEFAULT_SOURCE 1");
    return libm_name(p->context, op);
}

static const Expression *math_expression(Printer *p, const Op *op) {
    bool is_generic = op_class(op) == CLASS_CLASSIFY || is_opencl(p->unit);
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count - op_is_narrowing(op); i++) {
        const Value *value = op_operand(op, has_reversed_operands(op) ? 1 - i : i);
        const char *text =
            (is_generic || op->code == OP_FABS ? exact_value : loose_value)(p, value)->text;
        PUSH(p->context, arguments, text);
    }
    const Type *type = op_result(op)->type;
    const Expression *call = make_call(p->unit, type, use_math_function(p, op), arguments);
    if (op->code == OP_ISINF || op->code == OP_SIGNBIT) // These give other ints than 1 for true.
        return make_binary(p->unit, type, call, "!=", plain_number(p, 0));
    return is_short_float(type) ? make_cast(p->unit, type, call) : call;
}

static void declare_memory_function(CUnit *unit, Opcode code) {
    if (code != OP_COPY && code != OP_FILL) {
        unit_include(unit, "<stdlib.h>");
        return;
    }
    const char *prototype = code == OP_COPY ? "void *memmove(void *, const void *, size_t)"
                                            : "void *memset(void *, int, size_t)";
    unit_use_library(unit, (LibraryFunction){"<string.h>", prototype});
    if (unit->module->is_freestanding)
        unit_include(unit, "<stddef.h>");
}

static const Expression *memory_expression(Printer *p, const Op *op) {
    const Op *cast = op->results.count ? typing_cast(op_result(op)) : NULL;
    const Type *element = cast ? op_result(cast)->type->element : NULL;
    const Type *bytes = basic_type(p, TYPE_VOID);
    const Type *writable = type_pointer(p->unit->types, bytes);
    const Type *readable =
        type_pointer(p->unit->types, type_qualified(p->unit->types, bytes, QUALIFIER_CONST));
    StringList arguments = {0};
    for (int i = 0; i < op->operands.count; i++) {
        const Value *value = op_operand(op, i);
        const char *text = NULL;
        if (is_pointer(value->type)) {
            const Expression *pointer = loose_value(p, value);
            element = element ? element : pointer->type->element;
            text = make_assignable(p->unit, i ? readable : writable, pointer)->text;
        } else {
            text = spell_size(p, value, element && i + 1 == op->operands.count ? element : bytes);
        }
        PUSH(p->context, arguments, text);
    }
    declare_memory_function(p->unit, op->code);
    return make_call(p->unit, writable, op_info[op->code].spelling, arguments);
}

const Expression *library_expression(Printer *p, const Op *op) {
    return op_class(op) == CLASS_MEMORY ? memory_expression(p, op) : math_expression(p, op);
}

const Expression *helper_call(Printer *p, const Type *type, const char *helper,
                              StringList arguments) {
    return make_call(p->unit, type, use_helper(p->unit, helper, NULL), arguments);
}

const Expression *complex_expression(Printer *p, const Op *op) {
    const Type *part = op_operand(op, 0)->type;
    const Type *type = type_sequence(p->unit->types, TYPE_COMPLEX, part, 2);
    const Expression *numbers[2] = {NULL, NULL};
    StringList arguments = {0};
    unit_include(p->unit, "<complex.h>");
    for (int i = 0; i < op->operands.count / 2; i++) {
        const char *real = loose_value(p, op_operand(op, 2 * i))->text;
        const char *imaginary = loose_value(p, op_operand(op, 2 * i + 1))->text;
        numbers[i] = make_call(p->unit, type, use_helper(p->unit, "adc_complex", part),
                               STRINGS(real, imaginary));
        PUSH(p->context, arguments, numbers[i]->text);
    }
    if (op->code == OP_CMUL || op->code == OP_CDIV)
        return make_binary(p->unit, type, numbers[0], op_info[op->code].spelling, numbers[1]);
    return make_call(p->unit, type, libm_name(p->context, op), arguments);
}
