// The type that memory.c is called with.
#pragma once
#include <stdint.h>

typedef struct {
    float gain;
    int16_t shift;
} Tuning;
