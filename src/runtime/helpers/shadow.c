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

// HELPER adc_is_older needs <stddef.h>
/* Whether the program may have changed a pointer before dlopen loaded this shared library. */
#if defined __linux__ && defined __PIC__ && !defined __PIE__ && !defined ADC_TRUST_TABLES
#include <elf.h>
#if __SIZEOF_POINTER__ == 8
#define ADC_ELF(name) Elf64_##name
#else
#define ADC_ELF(name) Elf32_##name
#endif
/* These are declared here, as their headers need _GNU_SOURCE. */
struct adc_binary {
    size_t base;
    const char *name;
    const ADC_ELF(Phdr) * segments;
    unsigned short segment_count;
};
int adc_each_binary(int (*)(struct adc_binary *, size_t, void *),
                    void *) __asm__("dl_iterate_phdr");
unsigned long adc_process_value(unsigned long) __asm__("getauxval");

struct adc_place {
    size_t address;
    int rank; /* Of its binary, in the order of loading, from 1; or 0 if it lies in none. */
    struct adc_binary binary;
};

static int adc_try_binary(struct adc_binary *binary, size_t size, void *state) {
    struct adc_place *place = state;
    (void)size, place->rank++, place->binary = *binary;
    for (int i = 0; i < binary->segment_count; i++)
        if (binary->segments[i].p_type == PT_LOAD &&
            place->address - binary->base - binary->segments[i].p_vaddr <
                binary->segments[i].p_memsz)
            return 1;
    return 0;
}

static struct adc_place adc_locate(size_t address) {
    struct adc_place place = {address, 0, {0, 0, 0, 0}};
    if (!adc_each_binary(adc_try_binary, &place))
        place.rank = place.binary.segment_count = 0;
    return place;
}

/* An entry of a binary's dynamic section, or 0. */
static size_t adc_dynamic_value(struct adc_binary binary, long tag) {
    for (int i = 0; i < binary.segment_count; i++) {
        const ADC_ELF(Dyn) *entry = (const void *)(binary.base + binary.segments[i].p_vaddr);
        for (; binary.segments[i].p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    }
    return 0;
}

/* Whether a relocation with no symbol says that the pointer started with this value. */
static _Bool adc_started_as(struct adc_place cell, size_t value) {
    size_t base = cell.binary.base, start = adc_dynamic_value(cell.binary, DT_RELA);
    size_t count = adc_dynamic_value(cell.binary, DT_RELACOUNT);
    /* Some loaders have added the base to the table's address. */
    const ADC_ELF(Rela) *relocations = (const void *)(start < base ? base + start : start);
    for (size_t i = 0; i < count; i++)
        if (base + relocations[i].r_offset == cell.address)
            return base + (size_t)relocations[i].r_addend == value;
    return 0;
}

/* A library that precedes the loader came with the program, so main has not begun. No earlier code
 * can have pointed to a binary that came with this one or after it. */
static _Bool adc_is_older(const volatile void *cell) {
    static const char here = 0;
    size_t value = *(const volatile size_t *)cell;
    int own = adc_locate((size_t)&here).rank;
    return own > adc_locate(adc_process_value(AT_BASE)).rank && adc_locate(value).rank < own &&
           !adc_started_as(adc_locate((size_t)cell), value);
}
#else
static inline _Bool adc_is_older(const volatile void *cell) { return (void)cell, 0; }
#endif
