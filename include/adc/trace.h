/* trace.h: the random choices of a probabilistic model. docs/tracing.md is the manual.
 *
 * Compiled as it is, a model just draws its samples. `adc trace` writes versions of it that score,
 * record and replay them. */
#ifndef ADC_TRACE_H
#define ADC_TRACE_H

#ifdef __ADC__
#pragma GCC system_header
#endif

#include "distributions.h"
#include "trace_interface.h"
#include "trace_json.h"
#include "trace_latents.h"
#include "trace_store.h"

/* ADC_SAMPLE(sampler, density, address, parameters...)
 *     Gives `sampler(parameters...)`, a choice `x` that `density(parameters..., x)` scores. The
 *     sampler may take a pointer to a generator first, which the density does not take.
 * ADC_OBSERVE(value, density, address, parameters...)
 *     Scores data with `density(parameters..., value)`.
 * ADC_CALL(function, address, arguments...)
 *     Gives `function(arguments...)`, whose choices go under an address of your own.
 *
 * There may be no parameters or arguments. An address is a string, or ADC_AT(address, index). */
#define ADC_SAMPLE(sampler, density, ...)                                                          \
    ADC_INTERNAL_MARK(adc_internal_sample, sampler, density,                                       \
                      ADC_INTERNAL_FIRST(__VA_ARGS__, ))(ADC_INTERNAL_REST(__VA_ARGS__))
#define ADC_OBSERVE(value, density, ...)                                                           \
    ((void)ADC_INTERNAL_MARK(adc_internal_observe, density, 0, ADC_INTERNAL_FIRST(__VA_ARGS__, ))( \
        ADC_INTERNAL_REST(__VA_ARGS__, value)))
#define ADC_CALL(function, ...)                                                                    \
    ADC_INTERNAL_MARK(adc_internal_call, function, 0,                                              \
                      ADC_INTERNAL_FIRST(__VA_ARGS__, ))(ADC_INTERNAL_REST(__VA_ARGS__))

/* The string "address[index]", which lasts until the end of the enclosing block. */
#define ADC_AT(address, index) adc_internal_at((char[ADC_ADDRESS_SIZE]){0}, address, index)

#define ADC_INTERNAL_FIRST(first, ...) first
#define ADC_INTERNAL_REST(first, ...) __VA_ARGS__

#ifdef __ADC__
/* Each stands for its `function`, and tells adc what the call to that is. */
void (*adc_internal_sample(const char *address, ...))(void);
void (*adc_internal_observe(const char *address, ...))(void);
void (*adc_internal_call(const char *address, ...))(void);

#define ADC_INTERNAL_MARK(marker, function, density, address)                                      \
    ((__typeof__(&*(function)))((void)adc_internal_needs, marker(address, function, density)))

/* adc reads only those functions of a header that something names. */
static inline void adc_internal_needs(void) {
    (void)adc_internal_begin, (void)adc_internal_add_argument, (void)adc_internal_add_choice;
    (void)adc_internal_add_observation, (void)adc_internal_add_result, (void)adc_internal_add_call;
    (void)adc_internal_get_choice, (void)adc_internal_get_call, (void)adc_internal_add_gradient;
    (void)adc_internal_copy_text;
}
#else
#define ADC_INTERNAL_MARK(marker, function, density, address)                                      \
    ((void)(address), (void)(density), function)
#endif

#endif
