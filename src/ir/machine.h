// machine.h: what C leaves to the machine that the source is read for.
#ifndef ADC_IR_MACHINE_H
#define ADC_IR_MACHINE_H

#include <stdbool.h>

// Every machine has an int of 4 bytes, a long long of 8, and IEEE's float and double.
typedef struct {
    int pointer_size, long_size, long_double_size;
    int long_double_digits; // Binary ones: 53, 64 on x86, or 113.
    int scalar_alignment;   // No scalar needs more.
    bool has_long_sizes;    // size_t is unsigned long, rather than unsigned or unsigned long long.
    bool is_char_signed, is_big_endian;
    bool uses_quadmath; // The program's functions of __float128 are libquadmath's, and not libm's.
} Machine;

// That of IR which no source comes with.
#define X86_64_LINUX ((Machine){8, 8, 16, 64, 16, true, true, false, false})

static inline bool is_lp64(const Machine *machine) {
    return machine->long_size == 8 && machine->pointer_size == 8;
}

#endif
