// suspects.c: finds the code that can make a derivative differ from the function's slope.
//
// That is a branch on exact equality, and whatever the user has said about a derivative. A copy of
// the function reports each suspect that it reaches, so that only those are blamed.
#include "driver/check/problem.h"
#include "ir/clone.h"

#include <string.h>

typedef struct {
    const Op *op;
    Location location;  // Of the likely cause.
    const char *cause;  // Null if the op is no suspect.
    const char *advice; // Said at the op.
} Suspect;

typedef ARRAY(Suspect) SuspectList;

// ---- Finding ----

static bool is_equality(const Op *op) {
    return op->code == OP_EQ || op->code == OP_NE || op->code == OP_CONVERT;
}

static bool has_varied_operand(const Activity *activity, const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        if (is_varied(activity->dependence, op_operand(op, i)))
            return true;
    return false;
}

// `x != x` asks whether x is NaN, and `if (x)` compares it with zero.
static bool tests_exact_value(const Activity *activity, const Op *op) {
    if (!is_equality(op) || !is_float(op_operand(op, 0)->type) || !has_varied_operand(activity, op))
        return false;
    return op->code == OP_CONVERT ? op_result(op)->type->kind == TYPE_BOOL
                                  : op_operand(op, 0) != op_operand(op, 1);
}

static bool may_read_varied(const Activity *activity, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_data_pointer(op_operand(call, i)->type) &&
            type_reaches_float(activity->program->module->context, op_operand(call, i)->type))
            return true;
    return has_varied_operand(activity, call);
}

static Suspect suspect_rules(Context *context, const Op *call, const Function *callee) {
    const Function *rules[] = {callee->rules->jvp, callee->rules->vjp,
                               callee->rules->split.reverse};
    Text names = {.context = context};
    Location location = {0};
    for (int i = 0; i < COUNT_OF(rules); i++) {
        if (!rules[i])
            continue;
        location = names.length ? location : rules[i]->location;
        text_format(&names, "%s'%s'", names.length ? " or " : "", rules[i]->name);
    }
    return (Suspect){call, location,
                     format(context, "the rule %s may not be the derivative of '%s'",
                            text_string(&names), callee->name),
                     format(context, "'%s' is called here", callee->name)};
}

static Suspect suspect_call(const Activity *activity, const Op *call) {
    Context *context = activity->program->module->context;
    const Function *callee =
        op_callee(call)->original ? op_callee(call)->original : op_callee(call);
    if (callee->rules && has_adjoint(activity, call))
        return suspect_rules(context, call, callee);
    if (callee->derivation != DERIVE_AS_CONSTANT || !may_read_varied(activity, call))
        return (Suspect){0};
    return (Suspect){call, call->location,
                     format(context,
                            callee->stand_in
                                ? "'%s' is given the derivative of another function by a like rule"
                                : "'%s' is said to be constant, but may depend on an input here",
                            callee->name),
                     NULL};
}

static Suspect suspect_op(const Activity *activity, const Op *op) {
    if (tests_exact_value(activity, op))
        return (Suspect){op, op->location,
                         "this test for exact equality holds at the point checked, so the "
                         "derivative is that of the special case alone; remove the shortcut, or "
                         "give the function a --rule",
                         NULL};
    if (op->code == OP_GRAFT && ir_is_real(op_operand(op, 1), 0) &&
        is_varied(activity->dependence, op_operand(op, 0)))
        return (Suspect){op, op->location,
                         "this value is said to be constant, but may depend on an input", NULL};
    return op->code == OP_CALL && op_callee(op) ? suspect_call(activity, op) : (Suspect){0};
}

// Inlining and unrolling make many ops of one piece of source.
static int add_suspect(Context *context, SuspectList *suspects, Suspect suspect) {
    Location at = suspect.location;
    FOR_EACH (const Suspect, other, *suspects)
        if (other->location.file == at.file && other->location.line == at.line &&
            other->location.column == at.column && strcmp(other->cause, suspect.cause) == 0)
            return (int)(other - suspects->items);
    PUSH(context, *suspects, suspect);
    return suspects->count - 1;
}

// ---- Tracing ----

static Function *reach_function(Module *module) {
    static const char name[] = "adc_reach";
    FOR_EACH (Function *const, function, module->functions)
        if (strcmp((*function)->name, name) == 0)
            return *function;
    const Type *integer = type_basic(module->types, TYPE_INT);
    TypeList parameters = {0};
    PUSH(module->context, parameters, integer);
    PUSH(module->context, parameters, integer);
    return module_add_function(
        module, name, LINKAGE_EXTERNAL,
        type_function(module->types, type_basic(module->types, TYPE_VOID), parameters, false));
}

static void report_reach(Module *module, Op *op, int suspect) {
    Builder b = builder_before(module, op);
    const Type *integer = ir_type(&b, TYPE_INT);
    Value *count = ir_integer(module, integer, 1);
    if (is_equality(op)) {
        Value *left = op_operand(op, 0);
        Value *right = op->code == OP_CONVERT ? ir_zero(module, left->type) : op_operand(op, 1);
        count = ir_convert(&b, ir_binary(&b, OP_EQ, left, right), integer);
    }
    Value *arguments[] = {ir_integer(module, integer, suspect), count};
    ir_call(&b, reach_function(module), (ValueList){arguments, 2, 2});
}

// A copy has the same ops as its function, in the same order.
static void trace_copy(const Activity *activity, const Function *function, const Function *copy,
                       const ValueMap *copies, SuspectList *suspects) {
    Module *module = activity->program->module;
    OpList ops = region_ops(module->context, function->body);
    OpList copied = region_ops(module->context, copy->body);
    for (int i = 0; i < ops.count; i++) {
        Op *op = copied.items[i];
        if (op->code == OP_CALL)
            op_set_operand(op, 0, value_map_get(copies, op_operand(op, 0)));
        Suspect suspect = suspect_op(activity, ops.items[i]);
        if (suspect.cause)
            report_reach(module, op, add_suspect(module->context, suspects, suspect));
    }
}

static Function *trace_program(const Activity *activity, SuspectList *suspects) {
    const Program *program = activity->program;
    Module *module = program->module;
    ValueMap copies = {.context = module->context};
    FOR_EACH (Function *const, function, program->functions) {
        const char *name = format(module->context, "%s_traced", (*function)->name);
        value_map_set(&copies, ir_function_address(module, *function),
                      ir_function_address(module, clone_function(module, *function, name)));
    }
    FOR_EACH (Function *const, function, program->functions)
        trace_copy(activity, *function, value_map_find(&copies, (*function)->address)->function,
                   &copies, suspects);
    return value_map_find(&copies, program->entry->address)->function;
}

// ---- Writing ----

static const char *note(Context *context, Location location, const char *message) {
    return diagnostic_render(context, &(Diagnostic){SEVERITY_NOTE, location, message, NULL});
}

static void write_suspect(Context *context, Text *out, const Suspect *suspect) {
    Location at = suspect->location;
    const char *notes = format(
        context, "%s%s", note(context, at, format(context, "likely cause: %s", suspect->cause)),
        suspect->advice ? note(context, suspect->op->location, suspect->advice) : "");
    text_format(out, "    {%d, %s, %d, %s, %s},\n", is_equality(suspect->op),
                at.file ? c_string(context, at.file->path) : "NULL", at.line,
                c_string(context, suspect->cause), c_string(context, notes));
}

const char *write_suspects(Problem *problem, const Activity *activity) {
    Text *out = &problem->plan->definitions;
    SuspectList suspects = {0};
    Function *traced = trace_program(activity, &suspects);
    if (!suspects.count)
        return ".trace = NULL";
    const char *trace = add_plain_thunk(problem, traced);
    const char *name = new_name(problem->plan, "suspects");
    text_format(out, "static const Suspect %s[] = {\n", name);
    FOR_EACH (const Suspect, suspect, suspects)
        write_suspect(problem->context, out, suspect);
    text_append(out, "};\n");
    return format(problem->context, ".trace = %s, .suspects = %s, .suspect_count = %d", trace, name,
                  suspects.count);
}
