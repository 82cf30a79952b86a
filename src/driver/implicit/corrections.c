// corrections.c: the linear functions of a stand-in, and their rules.
//
// A correction's value is zero, as the root is found already. Only its derivative solves a system.
// That solve is linear too, so the same rules serve it, to any order.
#include "driver/implicit/rule.h"

#include "analysis/calls/model.h"
#include "ir/helper.h"
#include "transform/derive/library_rules.h"
#include "transform/derive/user_rules.h"

// ---- Failures ----

// In the order of `enum adc_outcome`, from its second. Each problem takes the solver's name and
// then the residual's.
static const RunTimeFailure failures[] = {
    {"the result of '%s' is no root of '%s'",
     "check that the two solve one equation; then tighten the solver's tolerance, or allow for it "
     "with -DADC_ROOT_TOLERANCE=RELATIVE or -DADC_ROOT_FLOOR=ABSOLUTE"},
    {"the root that '%s' found has no derivative, as the Jacobian of '%s' is singular or not "
     "finite there",
     "the equations must fix every unknown, at a simple root"},
    {"the linear solve for the derivative of '%s' does not converge, so the Jacobian of '%s' is "
     "singular or badly conditioned",
     "name a linear solver of your own with --rule linear:SOLVER=NAME"},
    {"the linear solver that is named for '%s' has failed on the Jacobian of '%s'",
     "it must give 0 when it succeeds"},
    {"the derivative of '%s' by its residual '%s' is out of memory",
     "give the program more, or use smaller sizes"},
    {"the root of '%s' is reached by '%s' through a second pointer, or beyond its length",
     "use only the name and the length in the rule, and keep an old state or a boundary in an "
     "array of its own"},
};

enum { SCALAR_FAILURES = 2 };

static void fail_by_outcome(Builder *b, const ImplicitRule *rule, Value *outcome) {
    for (int i = 0; i < (rule->root ? COUNT_OF(failures) : SCALAR_FAILURES); i++) {
        // NOLINTNEXTLINE(clang-diagnostic-format-nonliteral)
        const char *problem = format(b->module->context, failures[i].problem, rule->solver->name,
                                     rule->residual->name);
        ir_fail_if(b, ir_binary(b, OP_EQ, outcome, ir_int(b, i + 1)), problem, failures[i].way_out);
    }
}

Function *build_failure(Module *module, const ImplicitRule *rule) {
    Draft draft = draft_new(module, type_basic(module->types, TYPE_VOID), rule->solver->location);
    fail_by_outcome(&draft.b, rule,
                    draft_parameter(&draft, ir_type(&draft.b, TYPE_INT), "outcome"));
    return finish_glue(&draft, part_name(module, rule, "fail"), NULL);
}

// ---- Scalars ----

static const char *const scalar_parameters[] = {"residual", "slope", "root"};
enum { RESIDUAL, SLOPE, ROOT };

static Function *build_scalar_check(Module *module, const ImplicitRule *rule) {
    Draft draft = draft_new(module, type_basic(module->types, TYPE_VOID), rule->solver->location);
    Builder *b = &draft.b;
    Value *values[COUNT_OF(scalar_parameters)];
    for (int i = 0; i < COUNT_OF(values); i++)
        values[i] = ir_convert(b, draft_parameter(&draft, rule->real, scalar_parameters[i]),
                               ir_type(b, TYPE_DOUBLE));
    Value *outcome = ir_call_helper(b, "adc_judge_scalar", ir_type(b, TYPE_INT),
                                    ARGUMENTS(ir_int(b, type_size(rule->real) <= 4), values[ROOT],
                                              values[RESIDUAL], values[SLOPE]));
    fail_by_outcome(b, rule, ir_named(outcome, "outcome"));
    Function *check = finish_glue(&draft, part_name(module, rule, "check"), NULL);
    seal_function(check);
    return check;
}

static Function *build_scalar_tangent(Module *module, const ImplicitRule *rule,
                                      Function *correction) {
    Signature signature = rule_signature(module, correction, DIRECTION_FORWARD, PASS_WHOLE, NULL);
    Draft draft = draft_from(module, &signature, rule->solver->location);
    Builder *b = &draft.b;
    for (int i = 0; i < COUNT_OF(scalar_parameters); i++)
        draft.primals.items[i]->name = scalar_parameters[i];
    ir_call(b, build_scalar_check(module, rule), draft.primals);
    ir_store(
        b, draft.passed[RESULT_NUMBER].as[PARAMETER_SHADOW],
        ir_div(b, draft.passed[1 + RESIDUAL].as[PARAMETER_SHADOW], draft.primals.items[SLOPE]));
    return finish_glue(&draft, part_name(module, rule, "correction_jvp"),
                       ir_zero(module, rule->real));
}

Function *build_scalar_correction(Module *module, const ImplicitRule *rule) {
    static const CallModel model = {.traits = CALL_IS_SHALLOW | CALL_ONLY_COMPUTES};
    Draft draft = draft_new(module, rule->real, rule->solver->location);
    for (int i = 0; i < COUNT_OF(scalar_parameters); i++)
        draft_parameter(&draft, rule->real, scalar_parameters[i]);
    Function *correction =
        finish_glue(&draft, part_name(module, rule, "correction"), ir_zero(module, rule->real));
    correction->comment = "The step of Newton's method at a root.";
    set_jvp_rule(module, correction, build_scalar_tangent(module, rule, correction));
    correction->model = &model;
    correction->origin = ORIGIN_RUNTIME;
    return correction;
}

// ---- Arrays ----

enum { SYSTEM, IS_TRANSPOSED, LENGTH, VECTOR };

static Draft draft_linear(Module *module, const Type *real, const char *vector) {
    const Type *size = type_stddef(module->types, TYPE_SIZE);
    Draft draft = draft_new(module, type_basic(module->types, TYPE_VOID), (Location){0});
    const Type *types[] = {size, ir_type(&draft.b, TYPE_INT), size,
                           type_pointer(module->types, real)};
    const char *names[] = {"system", "is_transposed", "n", vector};
    for (int i = 0; i < COUNT_OF(types); i++)
        PUSH(module->context, draft.primals, draft_parameter(&draft, types[i], names[i]));
    return draft;
}

static Function *finish_linear(Draft *draft, const char *stem) {
    const Type *real = draft->primals.items[VECTOR]->type->element;
    Function *function = finish_glue(
        draft, format(draft->b.module->context, "%s%s", stem, type_libm_suffix(real)), NULL);
    function->origin = ORIGIN_RUNTIME;
    return function;
}

// It starts by describing its array, as a library's core does.
static Draft draft_core(Module *module, const Type *real) {
    Draft draft = draft_linear(module, real, "x");
    Builder *b = &draft.b;
    const Type *offset = type_stddef(module->types, TYPE_OFFSET)->plain;
    Value *length = ir_convert(b, draft.primals.items[LENGTH], offset);
    Value *vector = ir_convert(b, draft.primals.items[VECTOR], ir_pointer_type(b, TYPE_VOID));
    ir_call_helper(b, "adc_array", NULL,
                   ARGUMENTS(vector, ir_integer(module, offset, 1), length, length));
    return draft;
}

static Function *build_linear_rule(Module *module, const Type *real, Function *solve,
                                   Direction direction) {
    Draft draft = draft_linear(module, real, "d_x");
    Value **is_transposed = &draft.primals.items[IS_TRANSPOSED];
    if (direction == DIRECTION_REVERSE)
        *is_transposed = ir_sub(&draft.b, ir_int(&draft.b, 1), *is_transposed);
    ir_call(&draft.b, solve, draft.primals);
    return finish_linear(&draft,
                         direction == DIRECTION_REVERSE ? "newton_reverse" : "newton_tangent");
}

static Function *build_solve(Module *module, const Type *real) {
    Draft draft = draft_core(module, real);
    Value **given = draft.primals.items;
    Value *vector = ir_convert(&draft.b, given[VECTOR], ir_pointer_type(&draft.b, TYPE_VOID));
    ir_call_helper(&draft.b, "adc_solve_system", NULL,
                   ARGUMENTS(given[SYSTEM], given[IS_TRANSPOSED], vector));
    return finish_linear(&draft, "newton_solve");
}

static Function *build_array_correction(Module *module, const Type *real) {
    Draft draft = draft_core(module, real);
    Value *bytes = ir_mul(&draft.b, draft.primals.items[LENGTH], ir_size(module, type_size(real)));
    ir_fill_zero(&draft.b, draft.primals.items[VECTOR], bytes);
    Function *correction = finish_linear(&draft, "newton_step"), *solve = build_solve(module, real);
    correction->comment =
        "The step of Newton's method at a root. Its derivative solves the system.";
    Function *tangent = build_linear_rule(module, real, solve, DIRECTION_FORWARD);
    Function *reverse = build_linear_rule(module, real, solve, DIRECTION_REVERSE);
    set_library_rules(module, correction, tangent, reverse);
    set_library_rules(module, solve, tangent, reverse);
    return correction;
}

Function *array_correction(Module *module, const Type *real) {
    static const MemoTable corrections = {sizeof(Function *)};
    Function **correction = (Function **)side_record(module, &corrections, real);
    return *correction = *correction ? *correction : build_array_correction(module, real);
}

// A cast in plain sight might lead to any array whose address the program takes as an integer.
static Function *system_finder(Module *module) {
    static const MemoTable finders = {sizeof(Function *)};
    static const CallModel model = {.traits = CALL_IS_SEALED | CALL_WRITES_NOTHING |
                                              CALL_ONLY_COMPUTES | CALL_TOUCHES_NOTHING_NEW};
    Function **finder = (Function **)side_record(module, &finders, module);
    if (*finder)
        return *finder;
    const Type *untyped = type_pointer(module->types, type_basic(module->types, TYPE_VOID));
    Draft draft = draft_new(module, untyped, (Location){0});
    Value *handle = draft_parameter(&draft, type_stddef(module->types, TYPE_SIZE), "handle");
    *finder = finish_glue(&draft, "system_at", ir_convert(&draft.b, handle, untyped));
    (*finder)->derivation = DERIVE_AS_CONSTANT;
    (*finder)->model = &model;
    (*finder)->origin = ORIGIN_RUNTIME;
    return *finder;
}

static Function *system_closer(Module *module) {
    static const MemoTable closers = {sizeof(Function *)};
    static const CallModel model = {.traits = CALL_IS_SEALED | CALL_WRITES_NOTHING |
                                              CALL_ONLY_COMPUTES | CALL_TOUCHES_NOTHING_NEW |
                                              CALL_CLOSES_HANDLE};
    Function **closer = (Function **)side_record(module, &closers, module);
    if (*closer)
        return *closer;
    Draft draft = draft_new(module, type_basic(module->types, TYPE_VOID), (Location){0});
    Value *system = draft_parameter(&draft, ir_pointer_type(&draft.b, TYPE_VOID), "system");
    ir_call_helper(&draft.b, "adc_free_system", NULL, ARGUMENTS(system));
    *closer = finish_glue(&draft, "close_system", NULL);
    (*closer)->derivation = DERIVE_AS_CONSTANT;
    (*closer)->model = &model;
    (*closer)->origin = ORIGIN_RUNTIME;
    return *closer;
}

void close_system(Builder *b, Value *handle) {
    Value *system =
        op_result(ir_call(b, system_finder(b->module), (ValueList){.items = &handle, .count = 1}));
    ir_call(b, system_closer(b->module), (ValueList){.items = &system, .count = 1});
}
