// Records, globals and conversions that output has to declare for itself.
#include "shapes.h"

#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct __attribute__((packed)) wire {
    char kind;
    double value;
    uint16_t check;
};

#pragma pack(push, 2)
struct pair {
    char kind;
    double value;
};
#pragma pack(pop)

struct padded {
    char kind;
    _Alignas(32) double value;
    unsigned long wide : 40, : 0, narrow : 3;
    const int fixed;
};

typedef struct variant {
    enum frame frame;
    union {
        double real;
        struct {
            float low, high;
        };
    };
    struct {
        short count;
    } header;
    struct variant *next;
} Variant;

struct series {
    int count;
    double terms[];
};

typedef double Row[2];
typedef double (*Kernel)(double);
typedef float Quad __attribute__((vector_size(16)));

static double twice(double x) { return 2 * x; }

static const Row rows[4] = {{1, 2}, [2] = {5, 6}};
static const Variant ring[2] = {{FRAME_WORLD, {.low = 1.5F, .high = 2}, {3}, (Variant *)&ring[1]},
                                {.real = 4, .next = (Variant *)ring}};
static const struct {
    const char *name;
    Kernel kernel;
    const double *weight;
    char code[4];
} kernels[] = {{"twice", twice, &rows[2][1], "tw"}, {&"cos"[1], cos, rows[0], "cosi"}};
static const double _Complex turn = 0.5 + 2 * I;

double second(double x);

double records(double x, int i) {
    struct wire wires[2] = {{1, x, 7}, {2, -x, 9}};
    struct pair pairs[2] = {{3, x}, {4, x * x}};
    struct padded padded[2] = {{5, x, 1UL << 39, 5, 6}, {0}};
    Variant copy = ring[i];
    struct series *series = malloc(sizeof *series + 2 * sizeof(double));
    series->count = 2;
    series->terms[i] = x;
    Quad quad = {1, 2, 3, (float)x};
    double sum = wires[i].value + wires[i].check + pairs[i].value + padded[i].value +
                 (double)((unsigned long)padded[i].wide << 8) + (padded[i].narrow - 6) +
                 padded[i].fixed + copy.high + copy.header.count + copy.next->real +
                 series->terms[i] * series->count + quad[3 - i] + cimag(turn * x);
    free(series);
    return sum + kernels[i].kernel(x) * *kernels[i].weight + kernels[i].name[i] +
           kernels[i].code[3 * i] + rows[i + 1][i] + second(x);
}

double conversions(double x, int i) {
    volatile double kept = x;
    unsigned char byte = (unsigned char)(200 + i);
    unsigned wrapped = (unsigned)i - 1;
    long wide = (long)wrapped * 3 + (i - 1) * 100000L * 100000;
    float rounded = (float)(16777217 + i) + (float)x;
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    char text[16];
    const char *format = i ? "one" : "zero";
    int length = snprintf(text, sizeof text, "%s%zu", format, (size_t)byte);
    return kept + (signed char)byte + (double)wide + rounded + (double)(bits >> 52) + length +
           (double)(float)(x / 3) + (wrapped > 5) + (double)(-(long)wrapped) + (i & 1 ? -x : - -x) +
           (double)((long double)x / 3 * 3) + (double)(i - 2) / (double)byte;
}

struct opaque;

real weigh(const Body *body, Body other, enum frame frame, int n, const double grid[n][n],
           const struct opaque *unused, Kernel kernel) {
    (void)unused;
    return kernel(body->mass) * other.position[frame] + grid[n - 1][1];
}
