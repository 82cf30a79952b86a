// Tests that the Logic makes one variant for each key, and another for any change to it.
#include "unit.h"

#include "frontend/frontend.h"
#include "ir/verify.h"
#include "transform/derive/rules.h"
#include "transform/derive/sweeps/variants.h"

typedef struct {
    Logic *logic;
    Function *entry;
    Role roles[3];
    Question question;
} Fixture;

static Function *find(const Module *module, const char *name) {
    FOR_EACH (Function *const, function, module->functions)
        if (strcmp((*function)->name, name) == 0)
            return *function;
    return NULL;
}

static int count_named(const Module *module, const char *name) {
    int count = 0;
    FOR_EACH (Function *const, function, module->functions)
        count += strcmp((*function)->name, name) == 0;
    return count;
}

static Fixture *fixture_new(Context *context, Direction direction) {
    context->verify_passes = true;
    SourceInputList inputs = {0};
    PUSH(context, inputs, ((SourceInput){.path = "tests/unit/inputs/recursive.c"}));
    Module *module = read_program(context, inputs, &(Directives){0});
    Fixture *fixture = NEW(context, Fixture);
    *fixture = (Fixture){logic_new(module, OPTIMIZE_PLAIN, false), find(module, "entry"),
                         .roles = {ROLE_SHADOWED, ROLE_SHADOWED, ROLE_SHADOWED}};
    fixture->question = (Question){.direction = direction,
                                   .roles = fixture->roles,
                                   .seeds_result = true,
                                   .has_partial = has_partial};
    return fixture;
}

static DerivativeKey key_for(const Fixture *fixture, const Question *question) {
    const Subject *subject = logic_subject(fixture->logic, fixture->entry, question);
    return (DerivativeKey){subject, subject->activity->program->entry, .width = 1};
}

static void assert_all_differ(Function *const *functions, int count) {
    for (int i = 0; i < count; i++)
        for (int k = 0; k < i; k++)
            assert_ptr_not_equal(functions[i], functions[k]);
}

static void check_key_fields(Context *context, Direction direction) {
    enum { KEYS = 8 };
    Fixture *fixture = fixture_new(context, direction);
    DerivativeKey keys[KEYS];
    for (int i = 0; i < KEYS; i++)
        keys[i] = key_for(fixture, &fixture->question);
    keys[1].width = 4;
    keys[2].strong_zero = true;
    keys[3].is_result_unused = true;
    keys[4].is_shadow_result_unused = true;
    keys[5].is_replayed = true;
    keys[6].overwritten_arguments = 2;
    keys[7].other_memory_overwritten = true;

    FunctionList made = {0};
    for (int i = 0; i < KEYS; i++) {
        PUSH(context, made, logic_derivative(fixture->logic, keys[i], MODE_COMBINED));
        PUSH(context, made, logic_derivative(fixture->logic, keys[i], MODE_SECOND_PASS));
        PUSH(context, made, logic_augmented(fixture->logic, keys[i])->function);
    }
    assert_all_differ(made.items, made.count);
    int function_count = fixture->logic->module->functions.count;
    Function **expected = made.items;
    for (int i = 0; i < KEYS; i++) {
        assert_ptr_equal(logic_derivative(fixture->logic, keys[i], MODE_COMBINED), *expected++);
        assert_ptr_equal(logic_derivative(fixture->logic, keys[i], MODE_SECOND_PASS), *expected++);
        assert_ptr_equal(logic_augmented(fixture->logic, keys[i])->function, *expected++);
    }
    assert_int_equal(fixture->logic->module->functions.count, function_count);
}

static void each_field_of_a_reverse_key_counts(Context *context) {
    check_key_fields(context, DIRECTION_REVERSE);
}

static void each_field_of_a_forward_key_counts(Context *context) {
    check_key_fields(context, DIRECTION_FORWARD);
}

static void each_field_of_a_question_counts(Context *context) {
    enum { QUESTIONS = 9 };
    Fixture *fixture = fixture_new(context, DIRECTION_REVERSE);
    Module *module = fixture->logic->module;
    Question questions[QUESTIONS];
    for (int i = 0; i < QUESTIONS; i++)
        questions[i] = fixture->question;
    questions[1].direction = DIRECTION_FORWARD;
    questions[2].roles = (Role[]){ROLE_CONSTANT, ROLE_SHADOWED, ROLE_SHADOWED};
    questions[3].roles = (Role[]){ROLE_SHADOWED, ROLE_SHADOWED, ROLE_DISCARDED};
    questions[4].roles = (Role[]){ROLE_SHADOWED, ROLE_SHADOWED, ROLE_SCRATCH};
    questions[5].seeds_result = false;
    questions[6].runtime_activity = true;
    questions[7].hides_result = true;
    Global *gain = module->globals.items[0];
    PUSH(context, questions[8].input_globals, gain);
    PUSH(context, questions[8].input_shadows,
         module_add_global(module, "d_gain", LINKAGE_EXPORTED, gain->declared));

    Function *made[QUESTIONS];
    for (int i = 0; i < QUESTIONS; i++)
        made[i] = logic_derivative(fixture->logic, key_for(fixture, &questions[i]), MODE_COMBINED);
    assert_all_differ(made, QUESTIONS);
    Question equal = fixture->question;
    equal.roles = (Role[]){ROLE_SHADOWED, ROLE_SHADOWED, ROLE_SHADOWED};
    assert_ptr_equal(logic_derivative(fixture->logic, key_for(fixture, &equal), MODE_COMBINED),
                     made[0]);
}

static bool calls_itself_directly(const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_CALL && op_callee(op) == function)
            return true;
    return false;
}

static void recursion_ends_through_the_caches(Context *context) {
    static const char *const variants[][3] = {
        [DIRECTION_REVERSE] = {"power_forward", "power_reverse", "release_no_free"},
        [DIRECTION_FORWARD] = {"power_jvp"},
    };
    for (Direction direction = DIRECTION_REVERSE; direction <= DIRECTION_FORWARD; direction++) {
        Fixture *fixture = fixture_new(context, direction);
        Module *module = fixture->logic->module;
        logic_derivative(fixture->logic, key_for(fixture, &fixture->question), MODE_COMBINED);
        for (int i = 0; i < COUNT_OF(variants[0]) && variants[direction][i]; i++) {
            assert_int_equal(count_named(module, variants[direction][i]), 1);
            assert_true(calls_itself_directly(find(module, variants[direction][i])));
        }
    }
}

static void clearing_forgets_variants_and_keeps_functions(Context *context) {
    Fixture *fixture = fixture_new(context, DIRECTION_FORWARD);
    DerivativeKey old_key = key_for(fixture, &fixture->question);
    Function *old = logic_derivative(fixture->logic, old_key, MODE_COMBINED);
    logic_clear(fixture->logic);
    DerivativeKey key = key_for(fixture, &fixture->question);
    assert_ptr_not_equal(key.subject, old_key.subject);
    assert_ptr_not_equal(logic_derivative(fixture->logic, key, MODE_COMBINED), old);
    assert_int_equal(count_named(fixture->logic->module, "power_jvp"), 2);
    ir_verify(fixture->logic->module, old, "clearing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_field_of_a_reverse_key_counts),
        TEST(each_field_of_a_forward_key_counts),
        TEST(each_field_of_a_question_counts),
        TEST(recursion_ends_through_the_caches),
        TEST(clearing_forgets_variants_and_keeps_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
