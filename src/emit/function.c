// function.c: sets up a function's parameters, has its body written, and puts the two together.
#include "emit/symbols.h"

#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/printer.h"
#include "emit/vector_sizes.h"

#include <ctype.h>

StringList parameter_names(Context *context, const Function *function, const Type *signature) {
    StringList names = {0};
    const ValueList *arguments = &function->body->arguments;
    for (int i = is_aggregate(signature->element); i < arguments->count; i++) {
        const char *name = arguments->items[i]->name;
        if (arguments->items[i]->type->kind == TYPE_TAPE && !name)
            name = "tape";
        name = name ? identifier_from(context, name) : format(context, "arg%d", names.count + 1);
        PUSH(context, names, name);
    }
    return names;
}

static bool uses_only(Context *context, const char *text, StringList names) {
    while (*text) {
        int length = 0;
        while (is_identifier_character(text[length]))
            length++;
        if (length && !isdigit((unsigned char)*text) &&
            !string_list_contains(&names, format(context, "%.*s", length, text)))
            return false;
        text += length ? length : 1;
    }
    return true;
}

const Type *public_signature(CUnit *unit, const Function *function, StringList names) {
    const Type *signature = function->signature;
    if (unit->program) // Neither C++ nor OpenCL C has variable-length arrays.
        return flattened(unit->context, unit->types, signature);
    StringList wishes = parameter_names(unit->context, function, signature), kept = {0};
    for (int i = 0; i < wishes.count; i++) {
        for (const Type *type = signature->parameters.items[i]; type; type = type->element)
            if (type->length_text && !uses_only(unit->context, type->length_text, kept))
                return flattened(unit->context, unit->types, signature);
        if (strcmp(wishes.items[i], names.items[i]) == 0)
            PUSH(unit->context, kept, names.items[i]);
    }
    return signature;
}

static bool calls_math_function(Context *context, const Function *function, const char *name) {
    FOR_EACH_NESTED_OP (op, function->body)
        if (op_class(op) >= CLASS_LIBM && op_class(op) <= CLASS_COMPLEX &&
            (strcmp(libm_name(context, op), name) == 0 ||
             strcmp(op_info[op->code].spelling, name) == 0))
            return true;
    return false;
}

static StringList claim_parameters(Printer *p, const Function *function) {
    Names *names = &p->unit->names;
    StringList claimed = parameter_names(p->context, function, p->signature);
    FOR_EACH (const char *, name, claimed) {
        bool may_hide = function->linkage == LINKAGE_EXPORTED && names_is_reserved(names, *name) &&
                        !calls_math_function(p->context, function, *name);
        *name = may_hide ? names_claim_parameter(names, *name) : names_claim_local(names, *name);
    }
    for (int i = 1; i < function->results.count; i++) {
        const Value *result = op_operand(function->body->last, i);
        const char *wish = ir_is_constant(result) || !result->name ? "result" : result->name;
        const char *name = names_claim_local(names, format(p->context, "%s_out", wish));
        PUSH(p->context, p->result_pointers, name);
        PUSH(p->context, claimed, name);
    }
    return claimed;
}

// The body may assign to a parameter, and declares its own names for them.
static const Type *without_const_parameters(Printer *p, const Type *signature) {
    TypeList parameters = {0};
    FOR_EACH (const Type *, parameter, signature->parameters) {
        const Type *type = *parameter;
        if (type->qualifiers & ~(unsigned)QUALIFIER_RESTRICT)
            type = type_qualified(p->unit->types, unqualified(p->unit->types, type),
                                  type->qualifiers & QUALIFIER_RESTRICT);
        require_complete(p->unit, type);
        PUSH(p->unit->context, parameters, variable_type(p->unit, type));
    }
    return type_function(p->unit->types, signature->element, parameters, signature->is_variadic);
}

// The IR indexes an array of variable-length arrays as one flat array.
static void bind_parameter(Printer *p, const Value *argument, const char *name, const Type *type) {
    Variable *variable = variable_for(p, argument);
    const Type *flat = flattened(p->unit->context, p->unit->types, type);
    if (flat == type) {
        variable->name = name;
        variable->type = type;
        variable->is_object = is_aggregate(type);
        return;
    }
    variable->wish = format(p->context, "flat_%s", name);
    const Expression *rows = make_expression(p->unit, PRECEDENCE_POSTFIX, type, "%s", name);
    assign_variable(p, variable, make_cast(p->unit, flat, rows));
}

static void bind_parameters(Printer *p, const Function *function, StringList names) {
    const ValueList *arguments = &function->body->arguments;
    int first = is_aggregate(p->signature->element);
    for (int i = 0; i < names.count && first + i < arguments->count; i++)
        bind_parameter(p, arguments->items[first + i], names.items[i],
                       p->signature->parameters.items[i]);
    if (!first)
        return;
    Variable *result = variable_for(p, arguments->items[0]);
    result->wish = "result";
    result->is_object = true;
    declare_variable(p, result, unqualified(p->unit->types, p->signature->element),
                     words_of(p->unit)->zeroed_aggregate);
}

static void write_unused_parameters(Printer *p, Text *out, const Function *function) {
    StringList unused = {0};
    FOR_EACH (Value *, argument, function->body->arguments) {
        const Variable *variable = variable_for(p, *argument);
        if (!variable->declaration && variable->read_count <= 0)
            PUSH(p->context, unused, format(p->context, "(void)%s", variable->name));
    }
    if (unused.count)
        layout_format(out, 1, "%s;", layout_list(p->context, unused));
}

// If GCC 12 inlines a fallback beside the version that has `restrict`, it applies that to both.
static const char *spell_specifiers(CUnit *unit, const Function *function) {
    if ((function->flags & FUNCTION_PART) || is_fallback(function))
        return format(unit->context, "static %s ", use_helper(unit, "ADC_NOINLINE", NULL));
    if (function->flags & FUNCTION_RUNS_AT_START)
        return format(unit->context, "%s static ", use_helper(unit, "ADC_AT_START", NULL));
    const DialectWords *words = words_of(unit);
    const char *place = is_kernel(function) ? kernel_specifiers(unit, function) : words->device;
    if (words->kept && !is_kernel(function) && function->linkage == LINKAGE_EXPORTED)
        place = format(unit->context, "%s%s", words->kept, place);
    return format(unit->context, "%s%s",
                  function->linkage == LINKAGE_INTERNAL ? "static " : words->exported,
                  is_on_device(unit) ? place : "");
}

// A function asks for what the one that it was made from does, or else for what its intrinsics
// need.
static const char *cpu_features_for(const Function *function) {
    const Function *from = function;
    while (!from->cpu_features && from->source)
        from = from->source;
    if (from->cpu_features)
        return from->cpu_features;
    FOR_EACH_NESTED_OP (op, function->body) {
        const Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
        if (callee && (callee->flags & FUNCTION_INTRINSIC) && callee->cpu_features)
            return callee->cpu_features;
    }
    return NULL;
}

static const char *spell_target(const CUnit *unit, const Function *function) {
    const char *features = unit->program ? NULL : cpu_features_for(function);
    return features ? format(unit->context, "__attribute__((target(\"%s\"))) ", features) : "";
}

static _Noreturn void fail_without_body(Context *context, const Function *function) {
    const Refusal *refusal = function->refusal;
    if (!refusal)
        fail(context, function->location, "'%s' is static and is never defined", function->name);
    report(context, SEVERITY_ERROR, refusal->location, "%s", refusal->message);
    report(context, SEVERITY_NOTE, function->location,
           "the output needs its own copy of '%s'; if that is not static, it is called as it is",
           function->name);
    if (refusal->advice)
        report(context, SEVERITY_NOTE, refusal->location, "%s", refusal->advice);
    context_unwind(context);
}

static void write_statements(Printer *p, Text *out, const Function *function, StringList names) {
    const DeviceProgram *program = p->unit->program;
    for (int i = 0; program && i < program->launches.count; i++) {
        if (program->launches.items[i].launcher == function) {
            write_launch(p->unit, out, &program->launches.items[i], names);
            return;
        }
    }
    if (is_kernel(function) && is_opencl(p->unit))
        write_offset_check(p, out);
    bind_parameters(p, function, names);
    print_ops(p, function->body);
    write_unused_parameters(p, out, function);
    tidy_block(p->context, p->block);
    render_body(out, *p->block);
}

// Sets the symbol's declaration, and gives the definition.
static const char *write_function(Printer *p, CSymbol *symbol, StringList names) {
    const Function *function = p->plan->function;
    const char *head = format(p->context, "%s%s%s", spell_target(p->unit, function),
                              spell_specifiers(p->unit, function),
                              spell_function(p->unit, symbol->name, p->signature, &names));
    Text definition = {.context = p->context};
    layout_format(&definition, 0, "%s {", head);
    write_statements(p, &definition, function, names);
    text_append(&definition, "}\n");
    symbol->declaration = laid_out(p->unit->context, format(p->context, "%s;", head));
    return copy_string(p->unit->context, text_string(&definition));
}

static const char *define_version(CUnit *unit, CSymbol *symbol, const Function *function,
                                  int vector_bytes) {
    unit->vector_bytes = vector_bytes;
    unit->mask_lane_bytes = mask_lane_bytes(function);
    Context *scratch = scratch_open(unit->context);
    FunctionPlan *plan = plan_needs(scratch, unit, function);
    plan_placement(plan);
    plan_variables(plan);
    plan_ladders(plan);

    StatementList body = {0};
    Printer printer = {.unit = unit, .context = scratch, .plan = plan, .block = &body};
    int scope = names_open_scope(&unit->names);
    printer.signature = symbol->type;
    StringList names = claim_parameters(&printer, function);
    if (function->linkage == LINKAGE_EXPORTED && function->signature && names.count)
        printer.signature = public_signature(unit, function, names);
    printer.signature = without_const_parameters(&printer, printer.signature);
    unit->is_on_host = unit->program && function_list_contains(unit->program->host, function);
    const char *definition = write_function(&printer, symbol, names);
    unit->vector_bytes = unit->module->vector_bytes;
    unit->is_on_host = false;
    names_close_scope(&unit->names, scope);
    scratch_close(scratch);
    return definition;
}

void define_function(CUnit *unit, CSymbol *symbol) {
    const Function *function = symbol->address->function;
    if (!function->body)
        fail_without_body(unit->context, function);
    Text out = {.context = unit->context};
    if (function->comment)
        layout_comment(&out, function->comment);
    if (function->narrow) {
        SizedTexts texts = {.middle = define_version(unit, symbol, function, VECTOR_BYTES)};
        texts.wide = define_version(unit, symbol, function->wide, WIDE_VECTOR_BYTES);
        texts.narrow = define_version(unit, symbol, function->narrow, NARROW_VECTOR_BYTES);
        write_for_each_size(unit, &out, texts);
    } else {
        text_append(&out, define_version(unit, symbol, function, unit->module->vector_bytes));
    }
    symbol->definition = text_string(&out);
}
