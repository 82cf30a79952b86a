// unit.h: what the unit tests share. They run in the root of the repository.
#ifndef ADC_TESTS_UNIT_H
#define ADC_TESTS_UNIT_H

#include "support/diagnostic.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#undef fail // cmocka's hides adc's, and `fail_msg` needs it: use `fail_test`.

#define fail_test(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))

static inline void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_test("'%s' is not in:\n%s\n", part, text ? text : "(null)");
}

static inline const char *render_diagnostics(Context *context) {
    Text text = {.context = context};
    for (const Diagnostic *next = context->first_diagnostic; next; next = next->next)
        text_append(&text, diagnostic_render(context, next));
    return text_string(&text);
}

typedef struct {
    void (*body)(Context *context);
    Context context;
} ContextTest;

static inline void call_body(void *state) {
    ContextTest *test = state;
    test->body(&test->context);
}

static inline void run_with_context(void **state) {
    ContextTest *test = *state;
    if (!context_try(&test->context, call_body, test))
        fail_test("%s", render_diagnostics(&test->context));
    context_release(&test->context);
}

// A row for cmocka's table. `void body(Context *)` gets a fresh context, and fails if it unwinds.
#define TEST(body)                                                                                 \
    {                                                                                              \
        #body, run_with_context, NULL, NULL, &(ContextTest) { body, {0} }                          \
    }

#endif
