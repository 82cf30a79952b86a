// unit.h: what the unit tests share. They run in the root of the repository.
#ifndef ADC_TESTS_UNIT_H
#define ADC_TESTS_UNIT_H

#include "ir/parse.h"
#include "support/diagnostic.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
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

// `head` is the text up to the body of the last function. In a body, `;` ends a line.
static inline Module *parse_body(Context *context, const char *head, const char *body) {
    char *text = NEW_ARRAY(context, char, strlen(head) + strlen(body) + sizeof " {\n\n}\n");
    const char *lines = format(context, "%s {\n%s\n}\n", head, body);
    for (int i = 0; lines[i]; i++)
        text[i] = (char)(lines[i] == ';' ? '\n' : lines[i]);
    return ir_parse(context, text);
}

// The last op of a body that is given without its yield.
static inline Op *parse_op(Context *context, const char *head, const char *body) {
    Module *module = parse_body(context, head, format(context, "%s; yield", body));
    return LAST(module->functions)->body->last->previous;
}

// The first result or loop variable of that name in the last function.
static inline Value *value_named(const Module *module, const char *name) {
    FOR_EACH_NESTED_OP (op, LAST(module->functions)->body) {
        ValueList lists[] = {op->results, op_is_loop(op) ? op->regions[0]->arguments : op->results};
        for (int i = 0; i < 2; i++)
            FOR_EACH (Value *, value, lists[i])
                if ((*value)->name && strcmp((*value)->name, name) == 0)
                    return *value;
    }
    fail_test("no value is named '%s'\n", name);
    abort();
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
