/* trace_latents.h: the choices of a trace as one array, in the order that flat entries take them.
 */
#ifndef ADC_TRACE_LATENTS_H
#define ADC_TRACE_LATENTS_H

#ifdef __ADC__
#pragma GCC system_header
#endif

#include "trace_store.h"

typedef struct {
    size_t count;
    double *values;
    char **names; /* Paths. The numbers within a struct are "path.0", "path.1" and so on. */
} AdcLatents;

/* The arrays double whenever the count reaches a power of two. */
static inline void adc_internal_add_latent(AdcLatents *latents, const char *path, double value,
                                           size_t index, size_t of) {
    size_t count = latents->count, size = strlen(path) + sizeof ".18446744073709551615";
    if ((count & (count - 1)) == 0) {
        size_t room = 2 * count + 1;
        latents->values = (double *)adc_internal_resize(latents->values, room * sizeof(double));
        latents->names = (char **)adc_internal_resize(latents->names, room * sizeof(char *));
    }
    latents->values[count] = value;
    latents->names[count] = (char *)adc_internal_resize(NULL, size);
    if (of > 1)
        snprintf(latents->names[count], size, "%s.%zu", path, index);
    else
        snprintf(latents->names[count], size, "%s", path);
    latents->count++;
}

static inline void adc_internal_add_numbers(AdcLatents *latents, const char *path, AdcValue value) {
#define ADC_INTERNAL_ROW(element, format, passed)                                                  \
    if (strcmp(value.type, #element) == 0) {                                                       \
        for (size_t i = 0, count = value.size / sizeof(element); i < count; i++)                   \
            adc_internal_add_latent(latents, path, (double)((const element *)value.data)[i], i,    \
                                    count);                                                        \
        return;                                                                                    \
    }
    ADC_INTERNAL_FLOATS(ADC_INTERNAL_ROW)
#undef ADC_INTERNAL_ROW
    adc_internal_fail("the choice at '%s' is discrete, so it cannot be a latent value", path);
}

static inline void adc_internal_add_latents(AdcLatents *latents, const AdcTrace *trace,
                                            const char *prefix) {
    size_t count = 0;
    const AdcEntry *entries = adc_trace_entries(trace, &count);
    for (size_t i = 0; i < count; i++) {
        const AdcEntry *entry = &entries[i];
        if (entry->role != ADC_ROLE_CHOICE && entry->role != ADC_ROLE_CALL)
            continue;
        size_t size = strlen(prefix) + strlen(entry->address) + sizeof "/";
        char *path = (char *)adc_internal_resize(NULL, size);
        snprintf(path, size, "%s%s%s", prefix, entry->address, entry->trace ? "/" : "");
        if (entry->trace)
            adc_internal_add_latents(latents, entry->trace, path);
        else
            adc_internal_add_numbers(latents, path, entry->value);
        free(path);
    }
}

/* Of a trace that a model has filled. Pass the result to adc_latents_free. */
static inline AdcLatents adc_trace_latents(const AdcTrace *trace) {
    AdcLatents latents = {0, NULL, NULL};
    adc_internal_add_latents(&latents, trace, "");
    return latents;
}

static inline void adc_latents_free(AdcLatents latents) {
    for (size_t i = 0; i < latents.count; i++)
        free(latents.names[i]);
    free(latents.names);
    free(latents.values);
}

#endif
