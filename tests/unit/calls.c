// The call models: what a row says, and what the prototype decides where the row is silent.
#include "unit.h"

#include "analysis/calls/model.h"
#include "ir/builder.h"

// A call to `void name(char *, const char *, char *)`, which a source file declares.
static const Op *call_to(Context *context, const char *name) {
    Module *module = module_new(context);
    const Type *character = type_basic(module->types, TYPE_CHAR);
    const Type *text = type_pointer(module->types, character);
    const Type *constant = type_qualified(module->types, character, QUALIFIER_CONST);
    TypeList parameters = {0};
    PUSH(context, parameters, text);
    PUSH(context, parameters, type_pointer(module->types, constant));
    PUSH(context, parameters, text);
    const Type *signature =
        type_function(module->types, type_basic(module->types, TYPE_VOID), parameters, false);
    Builder b = builder_at_end(module, region_new(module));
    Value *null = ir_zero(module, text), *arguments[] = {null, null, null};
    return ir_call(&b, module_add_function(module, name, LINKAGE_EXTERNAL, signature),
                   (ValueList){.items = arguments, .count = 3});
}

static void a_row_is_found_by_the_exact_name(Context *context) {
    assert_int_equal(call_traits(call_to(context, "rand")), CALL_IS_ERRATIC);
    assert_int_equal(call_traits(call_to(context, "__builtin_printf")), CALL_PRINTS);
    assert_true(call_traits(call_to(context, "ran")) & CALL_USES_GLOBALS);
    assert_true(call_traits(call_to(context, "rand2")) & CALL_USES_GLOBALS);
}

static void a_row_gives_effects_and_extents(Context *context) {
    const Op *copy = call_to(context, "strncpy"), *split = call_to(context, "strtok");
    assert_true(call_may_write(copy, 1) && !call_may_read(copy, 1));
    assert_int_equal(call_extent(copy, 1).length, 3);
    assert_false(call_extent(copy, 1).ends_at_zero || call_extent(copy, 2).is_known);
    assert_true(call_may_keep(split, 1) && !call_may_keep(split, 2));
    assert_true(call_may_write(call_to(context, "fclose"), 1));
    assert_true(call_takes_text(copy, 1) && !call_takes_text(call_to(context, "fwrite"), 1));
}

static void the_prototype_decides_the_rest(Context *context) {
    const Op *call = call_to(context, "unknown");
    assert_true(call_may_read(call, 1) && call_may_write(call, 1) && call_may_keep(call, 1));
    assert_true(call_may_read(call, 2) && !call_may_write(call, 2));
}

static void a_function_s_own_model_comes_first(Context *context) {
    const Op *call = call_to(context, "strncpy");
    model_as_ruled(op_callee(call), true);
    assert_false(call_may_write(call, 1));
    seal_function(op_callee(call));
    assert_int_equal(call_traits(call), CALL_IS_SEALED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_row_is_found_by_the_exact_name),
        TEST(a_row_gives_effects_and_extents),
        TEST(the_prototype_decides_the_rest),
        TEST(a_function_s_own_model_comes_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
