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

// HELPER adc_is_older
/* Whether this is a shared library, which dlopen may load late, and the address lies outside it. */
#if defined __linux__ && defined __PIC__ && !defined __PIE__ && !defined ADC_TRUST_TABLES
/* These are declared here, as their headers need _GNU_SOURCE. */
int adc_describe(const volatile void *, void *) __asm__("dladdr") __attribute__((weak));
unsigned long adc_process_value(unsigned long) __asm__("getauxval");
static void *adc_binary_of(const volatile void *address) {
    struct {
        void *file, *base, *symbol, *start;
    } info;
    return adc_describe && adc_describe(address, &info) ? info.base : 0;
}
static _Bool adc_is_older(const volatile void *address) {
    static const char here = 0;
    void *own = adc_binary_of(&here);
    void *program = adc_binary_of((void *)adc_process_value(3)); /* AT_PHDR */
    return own != program && own != adc_binary_of(address);
}
#else
static inline _Bool adc_is_older(const volatile void *address) { return (void)address, 0; }
#endif
