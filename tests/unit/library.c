// Tests the library's interface, and that it unwinds cleanly wherever memory runs out.
#include "unit.h"

#include "adc/adc.h"

#include <malloc.h>

static AdcRequest request_for(const char *const *path) {
    return (AdcRequest){.files = {path, 1}, .header_path = "out.h"};
}

static const char *const rosenbrock = "examples/rosenbrock.c";

static void results_outlive_later_calls(void **state) {
    (void)state;
    AdcRequest request = request_for(&rosenbrock);
    AdcResult first = adc_compile(&request);
    AdcResult second = adc_compile(&request);
    assert_int_equal(first.status, ADC_OK);
    assert_string_equal(first.diagnostics, "");
    assert_contains(first.header, "rosenbrock_grad(");
    assert_string_equal(first.source, second.source);
    adc_release(&first);
    adc_release(&second);
}

static void assert_fails(AdcRequest request, AdcStatus status, const char *words) {
    AdcResult result = adc_compile(&request);
    assert_int_equal(result.status, status);
    assert_true(!result.source && !result.header);
    assert_contains(result.diagnostics, words);
    adc_release(&result);
}

static void failures_are_returned(void **state) {
    (void)state;
    assert_fails((AdcRequest){0}, ADC_BAD_REQUEST, "no input files");
    assert_fails((AdcRequest){.command = ADC_COMMAND_COUNT}, ADC_BAD_REQUEST, "unknown command");
    assert_fails(request_for(&(const char *){"absent.c"}), ADC_BAD_INPUT, "absent.c");
    AdcRequest request = request_for(&rosenbrock);
    request.is_flat = true;
    assert_fails(request, ADC_BAD_REQUEST, "--flat applies only to 'trace'");
    request.is_flat = false;
    request.command = ADC_COMMAND_EXPAND;
    assert_fails(request, ADC_BAD_REQUEST, "writes no header");
}

typedef struct {
    int errors, files;
} Tally;

static void count_error(void *user, const AdcDiagnostic *diagnostic) {
    assert_string_equal(diagnostic->path, rosenbrock);
    assert_int_equal(diagnostic->line, 2);
    assert_contains(diagnostic->message, "'y' is not a parameter");
    assert_contains(diagnostic->excerpt, "^\n");
    ((Tally *)user)->errors += diagnostic->severity == ADC_ERROR;
}

static void count_file(void *user, const char *path) {
    assert_string_equal(path, rosenbrock);
    ((Tally *)user)->files++;
}

static void callbacks_get_the_user_pointer(void **state) {
    (void)state;
    Tally tally = {0};
    AdcRequest request = request_for(&rosenbrock);
    request.callbacks = (AdcCallbacks){&tally, count_error, count_file, NULL};
    AdcResult result = adc_compile(&request);
    adc_release(&result);
    assert_true(tally.errors == 0 && tally.files == 1);
    request.inputs = (AdcStrings){&(const char *){"y"}, 1};
    assert_fails(request, ADC_BAD_INPUT, "--wrt");
    assert_true(tally.errors == 1 && tally.files == 1);
}

static size_t heap_bytes(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

// Whatever is left unreleased, be it one block of the arena, adds up over the many failures.
// Each try parses the file again, so the later allocations are sampled.
static void allocations_may_fail(void **state) {
    (void)state;
    enum { SLACK_BYTES = 1024 * 1024 };
    AdcRequest request = request_for(&rosenbrock);
    AdcResult expected = adc_compile(&request);
    size_t bytes_before = heap_bytes();
    AdcResult result = {.status = ADC_OUT_OF_MEMORY};
    while (result.status == ADC_OUT_OF_MEMORY) {
        assert_true(!result.source && !result.header && !result.diagnostics);
        request.allocation_limit += 1 + request.allocation_limit / 50;
        result = adc_compile(&request);
    }
    assert_int_equal(result.status, ADC_OK);
    assert_string_equal(result.source, expected.source);
    assert_true(request.allocation_limit > 100);
    assert_in_range(heap_bytes(), 0, bytes_before + SLACK_BYTES);
    adc_release(&result);
    adc_release(&expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_outlive_later_calls),
        cmocka_unit_test(failures_are_returned),
        cmocka_unit_test(callbacks_get_the_user_pointer),
        cmocka_unit_test(allocations_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
