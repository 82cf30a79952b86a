// Tests that the IR of every case and kernel reads back as the same text, and verifies.
#include "unit.h"

#include "adc/adc.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "ir/verify.h"

#include <glob.h>
#include <stdlib.h>

// The printer's order is that of the text, whereas the module's is that of first mention.
static int compare_lines(const void *first, const void *second) {
    return (*(Function *const *)first)->location.line - (*(Function *const *)second)->location.line;
}

static void check_text(Context *context, const char *path, const char *text) {
    Module *module = ir_parse(context, text);
    FunctionList defined = {0};
    FOR_EACH (Function *, function, module->functions) {
        ir_verify(module, *function, path);
        if ((*function)->body)
            PUSH(context, defined, *function);
    }
    if (defined.count)
        qsort((void *)defined.items, (size_t)defined.count, sizeof *defined.items, compare_lines);
    const char *again = ir_print(module, defined);
    size_t same = 0;
    while (text[same] && text[same] == again[same])
        same++;
    if (text[same] != again[same])
        fail_test("after %zu bytes, %s prints as:\n%.300s\nand then as:\n%.300s", same, path,
                  text + same, again + same);
}

// A file that adc refuses has no IR to check; the cases' own runner decides whether that is right.
static void check_files(Context *context, const char *pattern, AdcStage stage) {
    glob_t paths;
    assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
    size_t checked = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        const char *path = paths.gl_pathv[i];
        AdcResult result = adc_compile(
            &(AdcRequest){.command = ADC_COMMAND_IR, .stage = stage, .files = {&path, 1}});
        if (result.status == ADC_OK)
            check_text(context, path, result.source);
        checked += result.status == ADC_OK;
        adc_release(&result);
    }
    assert_true(checked > paths.gl_pathc / 2);
    globfree(&paths);
}

static void parsed_cases_round_trip(Context *context) {
    check_files(context, "tests/cases/*.c", ADC_STAGE_PARSED);
}

static void gradients_of_cases_round_trip(Context *context) {
    check_files(context, "tests/cases/*.c", ADC_STAGE_GRAD);
}

static void gradients_of_kernels_round_trip(Context *context) {
    check_files(context, "examples/kernels/*.c", ADC_STAGE_GRAD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(parsed_cases_round_trip),
        TEST(gradients_of_cases_round_trip),
        TEST(gradients_of_kernels_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
