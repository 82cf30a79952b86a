// shadow.c: what the shadows of globals need.

// HELPER ADC_SHADOW
/* Marks a global's hidden shadow, which each call resets, for when adc reads this file. */
#ifdef __ADC__
#define ADC_SHADOW __attribute__((annotate("adc shadow")))
#else
#define ADC_SHADOW
#endif
