// linearize.c: builds the function that takes the residual's derivative by the root alone.
//
// For a scalar, that is one tangent. For an array, it is the first pass of a split derivative in
// each direction that is needed, whose second pass multiplies a vector by the Jacobian.
#include "driver/implicit/rule.h"

#include "driver/interface.h"
#include "driver/members/paths.h"
#include "ir/helper.h"
#include "transform/derive/overrides.h"

#include <string.h>

// The vectors of a system, in the order in which they lie.
typedef enum { VECTOR_ROOT, VECTOR_RESIDUALS, VECTOR_IN, VECTOR_OUT } SystemVector;

typedef struct {
    const Compilation *compilation;
    Module *module;
    const ImplicitRule *rule;
    Draft draft;
    Value *system, *vectors, *length;
} Linearizer;

// ---- The residual's derivative ----

// An option may have been meant for an entry's parameter of the same name.
static void drop_wrong_sizes(const Module *module, const Function *residual) {
    ParameterSizeList *sizes = sizes_of(module, residual), kept = {0};
    FOR_EACH (const ParameterSize, size, *sizes)
        if (size->length->body)
            PUSH(module->context, kept, *size);
    *sizes = kept;
}

static StringList work_arrays(const Linearizer *linearizer, const AdcRequest *request) {
    StringList declared = declared_scratch(linearizer->compilation, linearizer->rule->residual),
               kept = {0};
    FOR_EACH (const char *const, path, declared)
        if (strcmp(*path, request->inputs.items[0]) != 0 &&
            !(request->outputs.count && strcmp(*path, request->outputs.items[0]) == 0) &&
            (is_path(*path) ||
             parameter_length(linearizer->module, linearizer->rule->residual, *path)))
            PUSH(linearizer->module->context, kept, *path);
    return kept;
}

// An array that the residual may write is taken like a member that no option names: it gets a
// hidden shadow if derivatives pass through it.
static void hide_other_arrays(Module *module, Derivative *derivative) {
    FOR_EACH (Primal, parameter, derivative->parameters) {
        const Type *type = parameter->declared;
        if (parameter->role != ROLE_CONSTANT || !parameter->name || !is_data_pointer(type) ||
            !is_float(type->element) || !can_write_floats(module->context, type, false))
            continue;
        parameter->member = parameter_member(module, derivative->function, parameter);
    }
    add_member_trees(module, derivative);
}

static Derivative by_root(const Linearizer *linearizer, Direction direction) {
    Module *module = linearizer->module;
    const ImplicitRule *rule = linearizer->rule;
    Function *residual = rule->residual;
    const char *last = LAST(residual->body->arguments)->name;
    const char *root = rule->root ? rule->root->path : last;
    if (!root || !last)
        fail(module->context, residual->location, "the residual '%s' must name its parameters",
             residual->name);
    AdcRequest request = {.command =
                              direction == DIRECTION_FORWARD ? ADC_COMMAND_JVP : ADC_COMMAND_VJP,
                          .inputs = {&root, 1},
                          .outputs = {&last, rule->root != NULL},
                          .split = rule->root != NULL,
                          .strong_zero = linearizer->compilation->request->strong_zero};
    Derivative derivative =
        describe_inputs(module, &request, residual, work_arrays(linearizer, &request), true);
    hide_other_arrays(module, &derivative);
    derivative.name = format(module->context, "%s_%s", residual->name,
                             direction == DIRECTION_FORWARD ? "times" : "transposed");
    derivative.linkage = LINKAGE_INTERNAL;
    derivative.result = rule->root ? RESULT_IGNORED : RESULT_HAS_SHADOW;
    return derivative;
}

// The residual's arguments, with a shadow for the root and one for the residuals.
static Passed *pass_arguments(Linearizer *linearizer, const Signature *signature, Value *last,
                              Value *of_root, Value *of_residuals) {
    ValueList arguments = solver_arguments(&linearizer->draft, last);
    Passed *passed = NEW_ARRAY(linearizer->module->context, Passed, signature->primals.count);
    FOR_EACH (const Parameter, parameter, signature->parameters) {
        Value **value = &passed[parameter->primal->number].as[parameter->kind];
        if (parameter->kind == PARAMETER_PRIMAL)
            *value = arguments.items[parameter->primal->number - 1];
        else if (parameter->kind == PARAMETER_SHADOW)
            *value = parameter->primal->is_input ? of_root : of_residuals;
    }
    return passed;
}

// ---- Scalars ----

static Value *find_slope(Linearizer *linearizer) {
    Builder *b = &linearizer->draft.b;
    const Type *real = linearizer->rule->real;
    Derivative derivative = by_root(linearizer, DIRECTION_FORWARD);
    Signature signature = signature_of(b->module, &derivative, PASS_WHOLE);
    Value *last = LAST(b->region->arguments);
    Value *seed = ir_variable_with(b, real, ir_real(b->module, real, 1), "seed");
    Value *slope = ir_zeroed_variable(b, real, "slope");
    const Passed *passed = pass_arguments(linearizer, &signature, last, seed, slope);
    call_with_passed(b, build_combined(linearizer->compilation->logic, &derivative), &signature,
                     passed);
    return ir_load(b, slope);
}

// ---- Arrays ----

static Value *system_vector(Linearizer *linearizer, SystemVector vector) {
    Builder *b = &linearizer->draft.b;
    return ir_index(b, linearizer->vectors,
                    ir_mul(b, linearizer->length, ir_size(b->module, vector)));
}

// The address of a function like this one, which takes a `void *` for each of its pointers.
static Value *untyped_address(Module *module, Function *function) {
    Draft draft = draft_new(module, function->signature->element, function->location);
    FOR_EACH (const Type *const, type, function->signature->parameters)
        PUSH(module->context, draft.primals,
             draft_parameter(
                 &draft, is_pointer(*type) ? ir_pointer_type(&draft.b, TYPE_VOID) : *type, NULL));
    Value *result = call_result(ir_call_converted(&draft.b, function, draft.primals));
    return ir_function_address(
        module, finish_glue(&draft, format(module->context, "call_%s", function->name), result));
}

static void add_operator(Linearizer *linearizer, Direction direction) {
    Builder *b = &linearizer->draft.b;
    bool is_transposed = direction == DIRECTION_REVERSE;
    Derivative derivative = by_root(linearizer, direction);
    Split split = build_split(linearizer->compilation->logic, &derivative);
    Signature signature = signature_of(b->module, &derivative, PASS_FIRST);
    Value *residuals = system_vector(linearizer, VECTOR_RESIDUALS);
    Value *in = system_vector(linearizer, VECTOR_IN), *out = system_vector(linearizer, VECTOR_OUT);
    ir_fill_zero(
        b, residuals,
        ir_mul(b, linearizer->length, ir_size(b->module, type_size(linearizer->rule->real))));
    Passed *passed = pass_arguments(linearizer, &signature, residuals, is_transposed ? out : in,
                                    is_transposed ? in : out);
    Value *tape =
        ir_zeroed_variable(b, split.release->signature->parameters.items[0]->plain, "tape");
    passed[RESULT_NUMBER].as[PARAMETER_TAPE] = tape;
    call_with_passed(b, split.first_pass, &signature, passed);
    Value *handle = ir_convert(b, ir_load(b, tape), ir_pointer_type(b, TYPE_VOID));
    Value *replay = untyped_address(b->module, split.second_pass);
    Value *release = untyped_address(b->module, split.release);
    ir_call_helper(
        b, "adc_set_operator", NULL,
        ARGUMENTS(linearizer->system, ir_int(b, is_transposed), handle, replay, release));
}

static void add_users_solver(Linearizer *linearizer) {
    Builder *b = &linearizer->draft.b;
    const ImplicitRule *rule = linearizer->rule;
    Value *residuals = system_vector(linearizer, VECTOR_RESIDUALS);
    ir_call(b, rule->residual, solver_arguments(&linearizer->draft, residuals));
    Value *factors =
        op_result(ir_call(b, rule->linear.setup, solver_arguments(&linearizer->draft, NULL)));
    factors = ir_convert(b, factors, ir_pointer_type(b, TYPE_VOID));
    Value *solve = untyped_address(b->module, rule->linear.solve);
    Value *release = untyped_address(b->module, rule->linear.release);
    ir_call_helper(b, "adc_set_solver", NULL,
                   ARGUMENTS(linearizer->system, factors, solve, release));
}

// The handle is an integer, so that the analyses take the rules to reach none of the program's
// memory.
static Value *open_system(Linearizer *linearizer, ImplicitNeeds needs) {
    Builder *b = &linearizer->draft.b;
    const ImplicitRule *rule = linearizer->rule;
    const Type *untyped = ir_pointer_type(b, TYPE_VOID);
    Value *root =
        ir_convert(b, b->region->arguments.items[linearizer->draft.primals.count], untyped);
    Value *failure = ir_function_address(b->module, build_failure(b->module, rule));
    linearizer->length = LAST(b->region->arguments);
    linearizer->system = ir_call_helper(
        b, "adc_new_system", untyped,
        ARGUMENTS(linearizer->length, ir_size(b->module, type_size(rule->real)), root, failure));
    linearizer->system->name = "system";
    ir_fail_if_out_of_memory(b, ir_compare_with_zero(b, OP_EQ, linearizer->system));
    Value *vectors =
        ir_call_helper(b, "adc_system_vectors", untyped, ARGUMENTS(linearizer->system));
    linearizer->vectors = ir_named(ir_cast_pointer(b, vectors, rule->real), "vectors");
    probe_residual(&linearizer->draft, rule, linearizer->system,
                   system_vector(linearizer, VECTOR_OUT));
    if (rule->linear.setup)
        add_users_solver(linearizer);
    if (!rule->linear.setup && needs.takes_tangents)
        add_operator(linearizer, DIRECTION_FORWARD);
    if (!rule->linear.setup && needs.takes_adjoints)
        add_operator(linearizer, DIRECTION_REVERSE);
    if (!rule->linear.setup)
        ir_call_helper(b, "adc_shrink_system", NULL, ARGUMENTS(linearizer->system));
    return ir_convert(b, linearizer->system, ir_type(b, TYPE_SIZE));
}

static void give_body(Draft *draft, const ImplicitRule *rule, Value *result) {
    ir_op(&draft->b, OP_YIELD, 1, &result);
    rule->linearize->body = draft->b.region;
}

void define_linearization(const Compilation *compilation, const ImplicitRule *rule,
                          ImplicitNeeds needs) {
    Module *module = compilation->module;
    Linearizer linearizer = {
        compilation, module, rule,
        .draft = draft_like_solver(module, rule, rule->linearize->signature->element)};
    add_root_parameters(&linearizer.draft, rule);
    if (!function_list_contains(compilation->entries, rule->residual))
        drop_wrong_sizes(module, rule->residual);
    give_body(&linearizer.draft, rule,
              rule->root ? open_system(&linearizer, needs) : find_slope(&linearizer));
}

void define_unreached(Module *module, const ImplicitRule *rule) {
    const Type *result = rule->linearize->signature->element;
    Draft draft = draft_like_solver(module, rule, result);
    add_root_parameters(&draft, rule);
    ir_fail(&draft.b,
            format(module->context,
                   "'%s' has an implicit rule, and is reached only through the caller's pointer",
                   rule->solver->name),
            "differentiate a function that names it");
    give_body(&draft, rule, ir_zero(module, result->plain));
}
