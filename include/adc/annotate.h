/* annotate.h: says beside the source what adc's options say. Other compilers see nothing.
 *
 * Each macro goes in front of what it is about. docs/cli.md has examples. */
#ifndef ADC_ANNOTATE_H
#define ADC_ANNOTATE_H

#ifdef __ADC__
#define ADC_INTERNAL_SAY(text) __attribute__((annotate("adc " text)))
#else
#define ADC_INTERNAL_SAY(text)
#endif

/* The program itself need not call a rule. */
#ifdef __GNUC__
#define ADC_INTERNAL_UNUSED __attribute__((unused))
#else
#define ADC_INTERNAL_UNUSED
#endif

#define ADC_INTERNAL_NAME(name) #name

/* This function, global or member carries no derivative. */
#define ADC_CONST ADC_INTERNAL_SAY("const ")

/* This function is the rule for calls to `function`. */
#define ADC_JVP_OF(function)                                                                       \
    ADC_INTERNAL_UNUSED ADC_INTERNAL_SAY("jvp " ADC_INTERNAL_NAME(function))
#define ADC_VJP_OF(function)                                                                       \
    ADC_INTERNAL_UNUSED ADC_INTERNAL_SAY("vjp " ADC_INTERNAL_NAME(function))
/* This function, NAME_forward, NAME_reverse or NAME_free, makes that rule with the other two. */
#define ADC_SPLIT_OF(function)                                                                     \
    ADC_INTERNAL_UNUSED ADC_INTERNAL_SAY("split " ADC_INTERNAL_NAME(function))

/* Calls to this function are differentiated as if they called `model`. */
#define ADC_LIKE(model) ADC_INTERNAL_SAY("like " ADC_INTERNAL_NAME(model))
/* The same, said beside the model. */
#define ADC_MODEL_OF(function)                                                                     \
    ADC_INTERNAL_UNUSED ADC_INTERNAL_SAY("model " ADC_INTERNAL_NAME(function))

/* The result of `solver` is a root of this function. With `solver(u[n])`, the root is what it
 * leaves in its parameter `u`, of length `n`. */
#define ADC_RESIDUAL_OF(solver)                                                                    \
    ADC_INTERNAL_UNUSED ADC_INTERNAL_SAY("residual " ADC_INTERNAL_NAME(solver))
/* This function, NAME_setup, NAME_solve or NAME_free, solves that rule's linear systems with the
 * other two. */
#define ADC_LINEAR_SOLVER_OF(solver)                                                               \
    ADC_INTERNAL_UNUSED ADC_INTERNAL_SAY("linear " ADC_INTERNAL_NAME(solver))

/* This function's `parameter` points to `length` elements. */
#define ADC_SIZE(parameter, length) ADC_INTERNAL_SAY("size " #parameter "[" #length "]")

/* This function's `parameter` is a work array, whose shadow adc allocates. */
#define ADC_SCRATCH(parameter) ADC_INTERNAL_SAY("scratch " #parameter)

/* This function's `parameter` is a pointer to `type`, though it is declared as a `void *`. In these
 * three, a path such as `p->work` may stand for the parameter. */
#define ADC_AS(parameter, type) ADC_INTERNAL_SAY("as " #parameter "=" #type)

/* In front of a loop: reverse it from at most this many snapshots. */
#ifdef __ADC__
void adc_internal_checkpoint(int snapshots);
#define ADC_CHECKPOINT(snapshots)                                                                  \
    if (adc_internal_checkpoint(snapshots), 0) {                                                   \
    } else
#else
#define ADC_CHECKPOINT(snapshots)
#endif

#endif
