/* trace_interface.h: the table of functions through which generated code reaches a trace. */
#ifndef ADC_TRACE_INTERFACE_H
#define ADC_TRACE_INTERFACE_H

#ifdef __ADC__
#pragma GCC system_header
#endif

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ADC_FAIL
#define ADC_FAIL(message) (fprintf(stderr, "adc: %s\n", message), abort())
#endif

/* The room for an address with an index, including its terminator. */
enum { ADC_ADDRESS_SIZE = 128 };

typedef struct {
    const void *data; /* Null if there is no value. */
    size_t size;      /* In bytes. */
    /* A string literal: the arithmetic type that it is or consists of, as in "unsigned long";
     * "pointer"; or "bytes" for anything else. */
    const char *type;
} AdcValue;

typedef enum {
    ADC_ROLE_ARGUMENT,
    ADC_ROLE_CHOICE,
    ADC_ROLE_OBSERVATION,
    ADC_ROLE_CALL,
    ADC_ROLE_RESULT,
} AdcRole;

typedef struct AdcTrace AdcTrace;

/* Addresses and data last only until the function returns. No trace is null. */
typedef struct {
    void (*begin)(AdcTrace *trace, const char *function);
    /* An argument's address is its name, and the result's is "". Their scores are 0. */
    void (*add_value)(AdcTrace *trace, AdcRole role, const char *address, AdcValue value,
                      double score);
    /* Gives the trace that the call is to fill, or null to leave the call out. */
    AdcTrace *(*add_call)(AdcTrace *trace, const char *address);
    /* Called once the model has returned, for choices that were added to this trace. */
    void (*add_gradient)(AdcTrace *trace, const char *address, AdcValue gradient);
    AdcValue (*get_choice)(const AdcTrace *trace, const char *address);
    const AdcTrace *(*get_call)(const AdcTrace *trace, const char *address); /* Or null. */
} AdcTraceInterface;

/* The first member of any store's trace. */
struct AdcTrace {
    const AdcTraceInterface *functions;
};

/* ---- The rest is for generated code, and for the other headers. ---- */

static inline void adc_internal_fail(const char *pattern, ...) {
    char message[4 * ADC_ADDRESS_SIZE];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(message, sizeof message, pattern, arguments);
    va_end(arguments);
    ADC_FAIL(message);
    abort();
}

static inline void *adc_internal_resize(void *block, size_t size) {
    void *resized = realloc(block, size ? size : 1);
    if (!resized)
        adc_internal_fail("out of memory");
    return resized;
}

static inline void *adc_internal_copy(const void *data, size_t size) {
    return memcpy(adc_internal_resize(NULL, size), data, size);
}

static inline char *adc_internal_copy_text(const char *text) {
    return (char *)adc_internal_copy(text, strlen(text) + 1);
}

static inline const char *adc_internal_at(char *room, const char *address, long long index) {
    if (snprintf(room, ADC_ADDRESS_SIZE, "%s[%lld]", address, index) >= ADC_ADDRESS_SIZE)
        adc_internal_fail("the address '%s[%lld]' is longer than %d bytes", address, index,
                          ADC_ADDRESS_SIZE - 1);
    return room;
}

static inline AdcValue adc_internal_value(const void *data, size_t size, const char *type) {
    AdcValue value = {data, size, type};
    return value;
}

static inline bool adc_internal_is_floating(const char *type) {
    return strstr(type, "double") || strstr(type, "loat");
}

/* Integers of one size stand for each other, as an enumerator does for an enum. */
static inline void adc_internal_check_value(const char *address, AdcValue value, size_t size,
                                            const char *type) {
    bool is_untyped = strcmp(value.type, "bytes") == 0 || strcmp(type, "bytes") == 0;
    bool has_floats = adc_internal_is_floating(value.type) || adc_internal_is_floating(type);
    if (value.size != size || (has_floats && !is_untyped && strcmp(value.type, type) != 0))
        adc_internal_fail("the value at '%s' is of size %zu (%s), but one of size %zu (%s) is "
                          "needed",
                          address, value.size, value.type, size, type);
}

static inline void adc_internal_begin(AdcTrace *trace, const char *function) {
    if (trace)
        trace->functions->begin(trace, function);
}

static inline void adc_internal_add(AdcTrace *trace, AdcRole role, const char *address,
                                    AdcValue value, double score) {
    if (trace)
        trace->functions->add_value(trace, role, address, value, score);
}

static inline void adc_internal_add_argument(AdcTrace *trace, const char *name, const void *data,
                                             size_t size, const char *type) {
    adc_internal_add(trace, ADC_ROLE_ARGUMENT, name, adc_internal_value(data, size, type), 0);
}

static inline void adc_internal_add_choice(AdcTrace *trace, const char *address, double score,
                                           const void *data, size_t size, const char *type) {
    adc_internal_add(trace, ADC_ROLE_CHOICE, address, adc_internal_value(data, size, type), score);
}

static inline void adc_internal_add_observation(AdcTrace *trace, const char *address, double score,
                                                const void *data, size_t size, const char *type) {
    adc_internal_add(trace, ADC_ROLE_OBSERVATION, address, adc_internal_value(data, size, type),
                     score);
}

static inline void adc_internal_add_result(AdcTrace *trace, const void *data, size_t size,
                                           const char *type) {
    adc_internal_add(trace, ADC_ROLE_RESULT, "", adc_internal_value(data, size, type), 0);
}

static inline void adc_internal_add_gradient(AdcTrace *trace, const char *address, const void *data,
                                             size_t size, const char *type) {
    if (trace)
        trace->functions->add_gradient(trace, address, adc_internal_value(data, size, type));
}

/* A negative ordinal means that the name is the whole address. */
static inline AdcTrace *adc_internal_add_call(AdcTrace *trace, const char *name, long ordinal) {
    char room[ADC_ADDRESS_SIZE];
    if (!trace)
        return NULL;
    return trace->functions->add_call(trace,
                                      ordinal < 0 ? name : adc_internal_at(room, name, ordinal));
}

static inline const AdcTrace *adc_internal_get_call(const AdcTrace *trace, const char *name,
                                                    long ordinal) {
    char room[ADC_ADDRESS_SIZE];
    if (!trace)
        return NULL;
    return trace->functions->get_call(trace,
                                      ordinal < 0 ? name : adc_internal_at(room, name, ordinal));
}

static inline bool adc_internal_get_choice(const AdcTrace *trace, const char *address, void *room,
                                           size_t size, const char *type) {
    if (!trace)
        return false;
    AdcValue value = trace->functions->get_choice(trace, address);
    if (!value.data)
        return false;
    adc_internal_check_value(address, value, size, type);
    memcpy(room, value.data, size);
    return true;
}

#endif
