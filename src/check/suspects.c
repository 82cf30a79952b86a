// suspects.c: finds the code that can make a derivative differ from the function's slope.
//
// runtime/suspects.h lists the kinds. A copy of the function reports each hit of a suspect, so that
// only those that bear on the point checked are blamed.
#include "runtime/check/suspects.h"

#include "analysis/calls/solvers.h"
#include "analysis/flats/flats.h"
#include "check/problem.h"
#include "ir/clone.h"
#include "opt/fold.h"
#include "transform/derive/overrides.h"
#include "transform/derive/rules.h"

#include <string.h>

typedef struct {
    SuspectKind kind;
    const char *cause;  // Null if the op is no suspect.
    Location location;  // Of the likely cause.
    const char *advice; // May be null.
    Location advised;   // Where it is said.
} Suspect;

typedef struct {
    const Activity *activity;
    Context *context;
    FlatList flats;
    ARRAY(Suspect) suspects;
    const Op *op; // The one in hand, which the analyses know.
    Op *copy;     // The same in the traced function,
    Builder b;    // and the place after it.
} Tracer;

// ---- Reporting hits ----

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

// Inlining and unrolling make many ops of one piece of source.
static int number_of(Tracer *tracer, Suspect suspect) {
    FOR_EACH (const Suspect, other, tracer->suspects)
        if (is_same_location(other->location, suspect.location) &&
            strcmp(other->cause, suspect.cause) == 0)
            return (int)(other - tracer->suspects.items);
    PUSH(tracer->context, tracer->suspects, suspect);
    return tracer->suspects.count - 1;
}

static void report_hit(Tracer *tracer, Suspect suspect, Value *is_hit) {
    Builder *b = &tracer->b;
    const Type *integer = ir_type(b, TYPE_INT);
    Value *arguments[] = {ir_integer(b->module, integer, number_of(tracer, suspect)),
                          ir_convert(b, is_hit, integer)};
    ir_call(b, reach_function(b->module), (ValueList){arguments, 2, 2});
}

static void report_here(Tracer *tracer, SuspectKind kind, Value *is_hit, const char *cause) {
    report_hit(tracer, (Suspect){kind, cause, .location = tracer->op->location}, is_hit);
}

// ---- What the user has said ----

static bool may_read_varied(const Activity *activity, const Op *call) {
    for (int i = 1; i < call->operands.count; i++)
        if (is_data_pointer(op_operand(call, i)->type) &&
            type_reaches_float(context_of(activity), op_operand(call, i)->type))
            return true;
    return has_varied_operand(activity->graph, call);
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
    return (Suspect){SUSPECT_CLAIM,
                     format(context, "the rule %s may not be the derivative of '%s'",
                            text_string(&names), callee->name),
                     location, format(context, "'%s' is called here", callee->name),
                     call->location};
}

static Suspect suspect_call(const Activity *activity, const Op *call) {
    Context *context = context_of(activity);
    const Function *callee = original_of(op_callee(call));
    const ImplicitSolver *solver = implicit_solver(activity->program->module, op_callee(call));
    if (solver->residual)
        return (Suspect){
            SUSPECT_CLAIM,
            format(
                context,
                "'%s' may not be the equation that '%s' solves, or the solver may stop too early",
                solver->residual->name, solver->function->name),
            .location = solver->residual->location};
    if (callee->origin == ORIGIN_RUNTIME || *implicit_stand_in(activity->program->module, callee))
        return (Suspect){0};
    if (callee->rules && has_adjoint(activity, call))
        return suspect_rules(context, call, callee);
    if (callee->derivation != DERIVE_AS_CONSTANT || !may_read_varied(activity, call))
        return (Suspect){0};
    return (Suspect){SUSPECT_CLAIM,
                     format(context,
                            *stand_in_of(activity->program->module, callee)
                                ? "'%s' is given the derivative of another function by a like rule"
                                : "'%s' is said to be constant, but may depend on an input here",
                            callee->name),
                     .location = call->location};
}

static void trace_claim(Tracer *tracer) {
    const Op *op = tracer->op;
    Suspect suspect = {0};
    if (op->code == OP_CALL && op_callee(op))
        suspect = suspect_call(tracer->activity, op);
    else if (op->code == OP_GRAFT && ir_is_real(op_operand(op, 1), 0) &&
             is_varied(tracer->activity->graph, op_operand(op, 0)))
        suspect = (Suspect){SUSPECT_CLAIM,
                            "this value is said to be constant, but may depend on an input",
                            .location = op->location};
    if (suspect.cause)
        report_hit(tracer, suspect, ir_bool(tracer->b.module, true));
}

// ---- Ties ----

// Null if the op has no tie. `x != x` asks whether x is NaN, and `if (x)` compares it with zero.
static Value *build_tie(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1), *first = NULL;
    switch (op->code) {
    case OP_CONVERT:
        return op_result(op)->type->kind == TYPE_BOOL ? ir_compare_with_zero(b, OP_EQ, x) : NULL;
    case OP_FABS:
    case OP_SIGNBIT:
        return ir_compare_with_zero(b, OP_EQ, x);
    case OP_HYPOT:
        return ir_compare_with_zero(b, OP_EQ, op_result(op));
    case OP_COPYSIGN:
        first = ir_compare_with_zero(b, OP_EQ, x);
        return ir_binary(b, OP_OR, first, ir_compare_with_zero(b, OP_EQ, y));
    case OP_FMAX:
    case OP_FMIN:
    case OP_FDIM:
        return ir_binary(b, OP_EQ, x, y);
    default:
        return op_is_comparison(op) && x != y ? ir_binary(b, OP_EQ, x, y) : NULL;
    }
}

static bool tests_float_equality(const Op *op) {
    bool tests_truth = op->code == OP_CONVERT && op_result(op)->type->kind == TYPE_BOOL;
    return (op->code == OP_EQ || op->code == OP_NE || tests_truth) &&
           is_float(op_operand(op, 0)->type);
}

static void trace_tie(Tracer *tracer) {
    bool is_equality = tests_float_equality(tracer->op);
    bool is_of_floats = is_float(op_operand(tracer->op, 0)->type);
    Value *is_tied = is_of_floats ? build_tie(&tracer->b, tracer->copy) : NULL;
    if (is_tied && is_equality)
        report_here(tracer, SUSPECT_EQUALITY, is_tied,
                    "this test for exact equality holds at the point checked, and the derivative "
                    "may be that of the special case alone; give that case the slope of the "
                    "general one, or give the function a --rule");
    else if (is_tied)
        report_here(tracer, SUSPECT_KINK, is_tied,
                    "the point checked is exactly on this kink, and the kinks there do not cancel "
                    "in the derivative; choose between the sides in one place, or give the "
                    "function a --rule");
    if (op_is_comparison(tracer->op) && !is_equality)
        report_here(tracer, SUSPECT_BRANCH, op_result(tracer->copy),
                    "this test goes one way at the point checked and the other way on both sides "
                    "of it; give that special case the slope of the general one, or give the "
                    "function a --rule");
}

// ---- Infinities ----

// `so_far` may be null.
static Value *and_is_finite(Builder *b, Value *so_far, Value *x) {
    Value *is_finite = ir_unary(b, OP_ISFINITE, x);
    return so_far ? ir_binary(b, OP_AND, so_far, is_finite) : is_finite;
}

static Value *and_not(Builder *b, Value *first, Value *second) {
    return ir_binary(b, OP_AND, first, ir_unary(b, OP_NOT, second));
}

static void trace_infinities(Tracer *tracer) {
    Builder *b = &tracer->b;
    Op *op = tracer->copy;
    Value *operands_are_finite = NULL, *slopes_are_finite = NULL;
    for (int i = 0; i < op->operands.count; i++) {
        if (!has_partial(op, i) || !is_active(tracer->activity, op_operand(tracer->op, i)))
            continue;
        operands_are_finite = and_is_finite(b, operands_are_finite, op_operand(op, i));
        if (op->code == OP_MUL)
            continue;
        Partial partial = partial_of(b, op, i, 0);
        Value *slope = apply_partial(b, partial, ir_constant(b, op_result(op), 1), false);
        slopes_are_finite = and_is_finite(b, slopes_are_finite, slope);
    }
    if (!operands_are_finite)
        return;
    Value *is_finite = and_is_finite(b, NULL, op->results.items[0]);
    report_here(tracer, SUSPECT_OVERFLOW, and_not(b, operands_are_finite, is_finite),
                "this overflows or gives NaN at the point checked, and its slope then meets a "
                "zero; keep it in range or skip it there, or give the function a --rule");
    if (slopes_are_finite)
        report_here(tracer, SUSPECT_SINGULARITY, and_not(b, is_finite, slopes_are_finite),
                    "this has an infinite slope at the point checked; if the function has none, "
                    "use its series there, or give it a --rule");
}

static bool may_be_infinite(const Op *op) {
    return op->code == OP_MUL || op->code == OP_DIV || op_class(op) == CLASS_LIBM ||
           op_class(op) == CLASS_COMPLEX;
}

// ---- Flat code ----

static Value *build_flat_hit(Tracer *tracer, const Flat *flat) {
    if (flat->kind != FLAT_SOLVER && flat->kind != FLAT_THRESHOLD)
        return ir_bool(tracer->b.module, true);
    Value *outcome = op_result(tracer->copy);
    return flat->near_outcome ? outcome : ir_unary(&tracer->b, OP_NOT, outcome);
}

// The analysis gives one op for each place in the source. An equality is blamed as a tie.
static void trace_flat(Tracer *tracer) {
    const Op *op = tracer->op;
    FOR_EACH (const Flat, flat, tracer->flats) {
        if (flat->kind == FLAT_CURVATURE || flat->op->code != op->code ||
            tests_float_equality(op) || !is_same_location(flat->op->location, op->location))
            continue;
        Suspect suspect = {
            flat->kind == FLAT_SOLVER ? SUSPECT_SOLVER : SUSPECT_FLAT,
            format(tracer->context, "%s; %s", flat_message(flat->kind), flat_advice(flat->kind)),
            .location = op->location};
        report_hit(tracer, suspect, build_flat_hit(tracer, flat));
    }
}

// ---- The traced copy ----

static void trace_op(Tracer *tracer) {
    const Op *op = tracer->op;
    trace_claim(tracer);
    trace_flat(tracer);
    if (!op_is_pure(op) || !has_varied_operand(tracer->activity->graph, op))
        return;
    trace_tie(tracer);
    if (may_be_infinite(op) && is_float(op->results.items[0]->type))
        trace_infinities(tracer);
}

static Function *traced_copy(Copier *copier, Function *function) {
    const Tracer *tracer = copier->state;
    if (!function_list_contains(tracer->activity->program->functions, function))
        return NULL;
    return clone_function(copier->module, function,
                          format(tracer->context, "%s_traced", function->name));
}

// A copy has the same ops as its function, in the same order.
static void trace_copy(Copier *copier, const Function *function, Function *copy) {
    Tracer *tracer = copier->state;
    OpList ops = region_ops(tracer->context, function->body);
    OpList copied = region_ops(tracer->context, copy->body);
    for (int i = 0; i < ops.count; i++) {
        tracer->op = ops.items[i];
        tracer->copy = copied.items[i];
        tracer->b = builder_after(copier->module, tracer->copy);
        trace_op(tracer);
    }
}

// ---- Writing ----

static const char *note(Context *context, Location location, const char *message) {
    return diagnostic_render(context, &(Diagnostic){SEVERITY_NOTE, location, .message = message});
}

static void write_suspect(Context *context, Text *out, const Suspect *suspect) {
    Location at = suspect->location;
    const char *notes = format(
        context, "%s%s", note(context, at, format(context, "likely cause: %s", suspect->cause)),
        suspect->advice ? note(context, suspect->advised, suspect->advice) : "");
    text_format(out, "    {%d, %s, %d, %s, %s},\n", suspect->kind,
                at.file ? c_string(context, at.file->path) : "NULL", at.line,
                c_string(context, suspect->cause), c_string(context, notes));
}

const char *write_suspects(CheckProblem *problem, const Activity *activity) {
    Text *out = &problem->plan->definitions;
    Tracer tracer = {activity, problem->context, .flats = find_flats(activity)};
    Copier copier = {activity->program->module, traced_copy, .finish = trace_copy,
                     .state = &tracer};
    Function *traced = copy_call_graph(&copier, activity->program->entry);
    if (!tracer.suspects.count)
        return ".trace = NULL";
    const char *trace = add_plain_thunk(problem, traced);
    const char *name = new_name(problem->plan, "suspects");
    text_format(out, "static const Suspect %s[] = {\n", name);
    FOR_EACH (const Suspect, suspect, tracer.suspects)
        write_suspect(problem->context, out, suspect);
    text_append(out, "};\n");
    return format(problem->context, ".trace = %s, .suspects = %s, .suspect_count = %d", trace, name,
                  tracer.suspects.count);
}
