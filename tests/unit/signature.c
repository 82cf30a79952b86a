// Tests the parameters that each form of derivative takes, and what the caller must put in them.
#include "unit.h"

#include "frontend/frontend.h"
#include "transform/derive/signature.h"

// Of `double entry(double a, const double *x, double *y)`, where y is only an output.
static Derivative describe_entry(Module *module) {
    Derivative derivative = {.linkage = LINKAGE_EXPORTED, .result = RESULT_HAS_SHADOW, .width = 1};
    FOR_EACH (Function *const, function, module->functions)
        if (strcmp((*function)->name, "entry") == 0)
            derivative.function = *function;
    for (int i = 0; i < 3; i++)
        add_parameter_like(module->context, &derivative,
                           (Primal){.role = ROLE_SHADOWED,
                                    .is_input = i < 2,
                                    .is_output = i == 2,
                                    .input_rank = 1 - i});
    return derivative;
}

static Module *read_module(Context *context) {
    SourceInputList inputs = {0};
    PUSH(context, inputs, ((SourceInput){.path = "tests/unit/inputs/recursive.c"}));
    return read_program(context, inputs, &(Directives){0});
}

// Each parameter as `name@primal`, with & if it goes by address, and then its preset.
static const char *spell(Context *context, Signature signature) {
    static const char *const presets[] = {[PRESET_NONE] = "",
                                          [PRESET_ZERO] = "=0",
                                          [PRESET_SEED] = "=seed",
                                          [PRESET_SEED_WHERE_WRITTEN] = "=mixed"};
    Text text = {.context = context};
    FOR_EACH (const Parameter, parameter, signature.parameters)
        text_format(&text, "%s%s%s@%d%s", text.length ? " " : "",
                    parameter->is_by_address ? "&" : "", parameter->name ? parameter->name : "",
                    parameter->primal->number, presets[parameter->preset]);
    return text_string(&text);
}

static void assert_takes(Module *module, Derivative derivative, SplitPass pass,
                         const char *expected) {
    assert_string_equal(spell(module->context, signature_of(module, &derivative, pass)), expected);
}

static void each_direction_seeds_its_own_side(Context *context) {
    Module *module = read_module(context);
    Derivative derivative = describe_entry(module);
    assert_takes(module, derivative, PASS_WHOLE,
                 "a@1 &d_a@1=0 x@2 d_x@2=0 y@3 d_y@3=seed d_return@0=seed");
    derivative.direction = DIRECTION_FORWARD;
    assert_takes(module, derivative, PASS_WHOLE,
                 "a@1 d_a@1=seed x@2 d_x@2=seed y@3 d_y@3=0 &d_return@0");
    derivative.width = 2;
    assert_takes(module, derivative, PASS_WHOLE,
                 "a@1 &d_a@1=seed x@2 d_x@2=seed y@3 d_y@3=0 &d_return@0");
}

static void the_second_pass_takes_the_shadows_of_values(Context *context) {
    Module *module = read_module(context);
    Derivative derivative = describe_entry(module);
    derivative.form = FORM_SPLIT;
    derivative.parameters.items[2].is_input = true;
    assert_takes(module, derivative, PASS_FIRST, "a@1 x@2 d_x@2=0 y@3 d_y@3=mixed tape@0");
    assert_takes(module, derivative, PASS_SECOND, "tape@0 &d_a@1=0 d_return@0=seed");
    assert_takes(module, derivative, PASS_RELEASE, "tape@0");
}

static void second_derivatives_have_their_own_parameters(Context *context) {
    Module *module = read_module(context);
    Derivative derivative = describe_entry(module);
    derivative.parameters.items[2] =
        (Primal){.number = 3, .name = "y", .declared = derivative.parameters.items[2].declared};
    derivative.form = FORM_HESSIAN;
    derivative.is_column_major = true;
    assert_takes(module, derivative, PASS_WHOLE,
                 "a@1 x@2 y@3 gradient@0 hessian@0 leading_dimension@0");
    derivative.form = FORM_HVP;
    derivative.result = RESULT_SEEDED_WITH_ONE;
    assert_takes(module, derivative, PASS_WHOLE,
                 "a@1 &d_a@1=0 v_a@1=seed &hv_a@1=0 x@2 d_x@2=0 v_x@2=seed hv_x@2=0 y@3");
}

static void columns_follow_the_order_of_the_option(Context *context) {
    Derivative derivative = describe_entry(read_module(context));
    PrimalList columns = in_matrix_order(context, list_primals(context, &derivative), true);
    assert_int_equal(columns.count, 2);
    assert_string_equal(columns.items[0].name, "x");
    assert_string_equal(columns.items[1].name, "a");
}

static void a_rule_has_the_type_of_the_generated_function(Context *context) {
    Module *module = read_module(context);
    Derivative derivative = describe_entry(module);
    for (SplitPass pass = PASS_WHOLE; pass <= PASS_RELEASE; pass++) {
        derivative.form = pass == PASS_WHOLE ? FORM_COMBINED : FORM_SPLIT;
        Signature generated = signature_of(module, &derivative, pass);
        Signature rule = rule_signature(module, derivative.function, DIRECTION_REVERSE, pass, NULL);
        assert_ptr_equal(signature_type(module, &rule)->plain,
                         signature_type(module, &generated)->plain);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_direction_seeds_its_own_side),
        TEST(the_second_pass_takes_the_shadows_of_values),
        TEST(second_derivatives_have_their_own_parameters),
        TEST(columns_follow_the_order_of_the_option),
        TEST(a_rule_has_the_type_of_the_generated_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
