// Tests the interning, layout and classification of types, and the constants made of them.
#include "unit.h"

#include "ir/ir.h"

#include <math.h>

static void plain_types_drop_qualifiers_and_names(Context *context) {
    TypeTable *types = type_table_new(context);
    const Type *real = type_basic(types, TYPE_DOUBLE);
    const Type *named =
        type_named(types, "real", type_qualified(types, real, QUALIFIER_CONST), NULL);
    const Type *row = type_pointer(types, type_sequence(types, TYPE_ARRAY, named, 3));
    assert_int_equal(named->qualifiers, QUALIFIER_CONST);
    assert_ptr_equal(row->plain, type_pointer(types, type_sequence(types, TYPE_ARRAY, real, 3)));
    assert_ptr_not_equal(row->plain,
                         type_pointer(types, type_sequence(types, TYPE_ARRAY, real, 4)));
    assert_ptr_equal(type_variable_array(types, named, "n")->plain, real);
}

static void function_types_are_interned_by_their_parts(Context *context) {
    TypeTable *types = type_table_new(context);
    const Type *real = type_basic(types, TYPE_DOUBLE);
    const Type *constant = type_qualified(types, real, QUALIFIER_CONST);
    const Type *plain = type_function(types, real, (TypeList){&real, 1, 1}, false);
    assert_ptr_equal(type_function(types, real, (TypeList){&constant, 1, 1}, false)->plain, plain);
    assert_ptr_not_equal(type_function(types, real, (TypeList){&real, 1, 1}, true), plain);
    assert_false(is_data_pointer(type_pointer(types, plain)));
}

static void records_are_laid_out_as_in_c(Context *context) {
    typedef struct {
        char tag;
        double values[2];
        short count;
    } Model;
    TypeTable *types = type_table_new(context);
    const Type *values = type_sequence(types, TYPE_ARRAY, type_basic(types, TYPE_DOUBLE), 2);
    const Type *type = type_new_record(types, "model", false);
    record_append(types, type->record, "tag", type_basic(types, TYPE_CHAR));
    const Field *second = record_append(types, type->record, "values", values);
    const Field *third = record_append(types, type->record, "count", type_basic(types, TYPE_SHORT));
    assert_int_equal(second->offset, offsetof(Model, values));
    assert_int_equal(third->offset, offsetof(Model, count));
    assert_int_equal(type_size(type), sizeof(Model));
    assert_int_equal(type_alignment(type), _Alignof(Model));
}

static void the_search_for_floats_survives_cycles(Context *context) {
    TypeTable *types = type_table_new(context);
    const Type *node = type_new_record(types, "node", false);
    record_append(types, node->record, "next", type_pointer(types, node));
    assert_false(type_reaches_float(context, node));
    record_append(types, node->record, "data", type_pointer(types, type_basic(types, TYPE_FLOAT)));
    assert_true(type_reaches_float(context, node));
    assert_false(type_holds_float(node));
    assert_true(type_holds_pointer(node));
}

static void integers_wrap_to_their_type(Context *context) {
    Module *module = module_new(context);
    const Type *byte = type_basic(module->types, TYPE_SIGNED_CHAR);
    assert_ptr_equal(ir_integer(module, byte, 255), ir_integer(module, byte, -1));
    assert_int_equal(ir_integer(module, type_basic(module->types, TYPE_UNSIGNED), -1)->integer,
                     UINT32_MAX);
    assert_ptr_equal(ir_integer(module, type_basic(module->types, TYPE_BOOL), 256),
                     ir_bool(module, true));
}

static void reals_round_and_keep_their_sign(Context *context) {
    Module *module = module_new(context);
    const Type *single = type_basic(module->types, TYPE_FLOAT);
    assert_ptr_equal(ir_real(module, single, 0.1L), ir_real(module, single, 0.1F));
    assert_ptr_not_equal(ir_real(module, single, 0.0), ir_real(module, single, -0.0));
    assert_ptr_not_equal(ir_real(module, single, NAN), ir_real(module, single, INFINITY));
    assert_true(ir_is_real(ir_real(module, type_basic(module->types, TYPE_HALF), 2049), 2048));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(plain_types_drop_qualifiers_and_names),
        TEST(function_types_are_interned_by_their_parts),
        TEST(records_are_laid_out_as_in_c),
        TEST(the_search_for_floats_survives_cycles),
        TEST(integers_wrap_to_their_type),
        TEST(reals_round_and_keep_their_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
