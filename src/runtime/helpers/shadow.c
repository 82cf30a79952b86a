// shadow.c: what the globals that adc makes need.

// HELPER ADC_SHADOW
/* Marks a global's hidden shadow, which each call resets, for when adc reads this file. */
#ifdef __ADC__
#define ADC_SHADOW __attribute__((annotate("adc shadow")))
#else
#define ADC_SHADOW
#endif

// HELPER ADC_AT_START
/* Marks a function that runs before main, and if possible before the program's constructors. */
#if defined __ELF__
#define ADC_AT_START __attribute__((constructor(101)))
#elif defined __GNUC__ || defined __clang__
#define ADC_AT_START __attribute__((constructor))
#else
#define ADC_AT_START
#endif
