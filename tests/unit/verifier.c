// Tests that the verifier rejects each kind of malformed IR, and says which rule is broken.
#include "unit.h"

#include "ir/parse.h"
#include "ir/verify.h"

typedef struct {
    const char *ops;
    const char *rule;
} Rejection;

static Module *module_with(Context *context, const char *ops) {
    return ir_parse(context, format(context,
                                    "struct $r {x: double, b: int bits 3}\n"
                                    "declare external @c: int(double)\n"
                                    "function @g(%%a: int) {\nyield\n}\n"
                                    "function @f(%%x: double, %%n: int, %%p: double*, %%r: $r*) {\n"
                                    "%s\nyield\n}",
                                    ops));
}

static Op *first_op(const Module *module) { return LAST(module->functions)->body->first; }

static void verify_last(void *state) {
    Module *module = state;
    ir_verify(module, LAST(module->functions), "the test");
}

static void assert_rejected(Module *module, const char *rule) {
    if (context_try(module->context, verify_last, module))
        fail_test("not rejected: %s\n", rule);
    assert_contains(module->context->last_diagnostic->message, "after the test");
    assert_contains(module->context->last_diagnostic->message, rule);
}

static void assert_all_rejected(Context *context, const Rejection *rows, int count) {
    for (int i = 0; i < count; i++)
        assert_rejected(module_with(context, rows[i].ops), rows[i].rule);
}

static void wrong_types_are_rejected(Context *context) {
    static const Rejection rows[] = {
        {"%y = add %x", "add: wrong number of operands"},
        {"%y = add %x, %n", "add: the operands' types differ"},
        {"%y = add 1:short, 1:short", "add: an operand has the wrong type"},
        {"%y = rem %x, %x", "rem: an operand has the wrong type"},
        {"%y = sin %n", "sin: an operand has the wrong type"},
        {"%y = ldexp %x, %x", "ldexp: an operand has the wrong type"},
        {"%y = index 0:void*, 1", "index: an operand has the wrong type"},
        {"%y: int = lt %x, %x", "lt: a result has the wrong type"},
        {"%y: double* = malloc 8:unsigned_long", "malloc: a result has the wrong type"},
        {"load %p", "load: wrong number of results"},
        {"%y: $r = load %r", "not a plain scalar"},
        {"%y: float = load %p", "load: the pointer is to another type"},
        {"store %p, %n", "store: the pointer is to another type"},
        {"%y: double = select true, %x, %n", "the choices' types differ"},
        {"%y: double = convert %p", "no cast between a float and a pointer"},
        {"%y: int = bitcast %x", "the sizes differ"},
        {"%y: double* = field %r", "not one of the record's"},
        {"%y: int* = field %r .x", "the field has another type"},
        {"%y: int* = field %r .b", "bit-fields"},
    };
    assert_all_rejected(context, rows, COUNT_OF(rows));
}

static void wrong_control_is_rejected(Context *context) {
    static const Rejection rows[] = {
        {"anchor", "outlived its transform"},
        {"yield", "must end its region"},
        {"%y = neg.possible %x", "a flag that is for calls"},
        {"%y = neg.workshared %x", "a flag that is for loops"},
        {"store.kept_values %p, %x", "its provenance is of no one result"},
        {"%y = neg %x ^a", "cannot have these labels"},
        {"loop {\n}", "does not end in a yield"},
        {"loop {\nyield 1\n}", "does not end in a condition"},
        {"if %n {\nyield\n} else {\nyield\n}", "if: an operand has the wrong type"},
        {"%y: int = if true {\nyield 1\n} else {\nyield %x\n}", "a yield does not match"},
        {"for 0, %n {\nyield\n}", "the counter is missing"},
        {"for 0, %n (%i: long) {\nyield\n}", "do not share an integer type"},
        {"%y: int = for 0, %n (%i: int, %s: int) {\nyield %s\n}", "the initial values"},
        {"%y: int = for 0, %n, 0 (%i: int) {\nyield %i\n}", "the arguments do not match"},
        {"%y: int = for 0, %n, 0 (%i: int, %s: int) {\nyield\n}", "the yield does not match"},
        {"for 0, %n (%i: int) {\nyield\n}\n%y = neg %i", "outside its scope"},
        {"call %p", "not a function"},
        {"%y: int = call @c, %n", "the arguments do not match the signature"},
        {"%y: int = call @c, %x, %x", "the arguments do not match the signature"},
        {"call @c, %x", "the results do not match the signature"},
        {"call @g", "the arguments do not match the callee's"},
        {"%y: int = call @g, %n", "the results do not match the callee's"},
        {"%y: void* = convert @g", "used as a value"},
    };
    assert_all_rejected(context, rows, COUNT_OF(rows));
}

static void a_function_must_match_its_declaration(Context *context) {
    assert_rejected(ir_parse(context, "function @f() -> int {\nyield 1.0\n}"),
                    "does not match the function's results");
    assert_rejected(ir_parse(context, "declare external @f: void(int)\nfunction @f() {\nyield\n}"),
                    "do not match the signature");
}

static void broken_links_are_rejected(Context *context) {
    static const char ops[] = "%y = neg %x\n%z = add %y, %y";
    Module *module = module_with(context, ops);
    verify_last(module);
    op_move(first_op(module)->next, first_op(module)->parent, first_op(module));
    assert_rejected(module, "not visible here");

    module = module_with(context, ops);
    op_result(first_op(module))->uses = NULL;
    assert_rejected(module, "missing from its value's list");

    module = module_with(context, ops);
    op_result(first_op(module))->uses->next->previous = NULL;
    assert_rejected(module, "a use list is broken");

    module = module_with(context, ops);
    op_add_operand(module, op_new(module, OP_NEG, (Location){0}), op_result(first_op(module)));
    assert_rejected(module, "by an op that is gone");

    module = module_with(context, ops);
    first_op(module)->next->previous = NULL;
    assert_rejected(module, "its neighbour");
}

static void the_message_marks_the_op(Context *context) {
    assert_rejected(module_with(context, "%y = sin %n"), "\n>>%y.4 = sin %n.1\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(wrong_types_are_rejected),
        TEST(wrong_control_is_rejected),
        TEST(a_function_must_match_its_declaration),
        TEST(broken_links_are_rejected),
        TEST(the_message_marks_the_op),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
