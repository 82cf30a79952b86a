// trial.h: gives a kernel's gradient its arrays, checks it against the CPU's, and times it.
#ifndef TRIAL_H
#define TRIAL_H

#include "device.h"

#include <math.h>

// The arrays of floats that a kernel may have. FACTOR is a scalar, and only its shadow is used.
enum { FIRST, SECOND, THIRD, OUT, FACTOR, ARRAYS };

typedef struct {
    unsigned grid[3], block[3];
    size_t shared_bytes, workspace_bytes;
    int lengths[ARRAYS];
} Shape;

// The arguments of a kernel of size n, on the device or on the host.
typedef struct {
    int n;
    Shape shape;
    void *values[ARRAYS], *shadows[ARRAYS], *workspace, *stream;
} Trial;

#define GEOMETRY(trial) (trial)->shape.grid, (trial)->shape.block, (trial)->shape.shared_bytes
#define BOTH(trial, array) (trial)->values[array], (trial)->shadows[array]

typedef struct {
    const char *name;
    int usual_n, timed_n;
    Shape (*shape)(int n);
    int (*primal)(const void *trial), (*gradient)(const void *trial);
    void (*on_cpu)(const Trial *trial);
} Example;

static inline unsigned blocks_for(int count, int size) {
    return (unsigned)((count + size - 1) / size);
}

static inline float *wave(int length, int frequency) {
    float *cells = calloc((size_t)length + 1, sizeof *cells);
    require_success(!cells);
    for (int i = 0; i < length; i++)
        cells[i] = 1 + 0.5F * sinf((float)(i % 1009 * frequency));
    return cells;
}

// Frees `want`. A cell of a short array is a sum of many terms, which each side rounds in its own
// way.
static inline void compare(const char *name, const Trial *trial, void *memory, float *want,
                           int length) {
    double terms = trial->shape.lengths[FIRST] / fmax(length, 1), tolerance = 1e-4 + 1e-9 * terms;
    float *got = wave(length, 0);
    if (length)
        download(trial->stream, got, memory, (size_t)length * sizeof *got);
    for (int i = 0; i < length; i++) {
        if (fabsf(got[i] - want[i]) <= tolerance * (sqrt(terms) + fabsf(want[i])))
            continue;
        fprintf(stderr, "%s: an array of %d has %g at %d, and the CPU has %g\n", name, length,
                got[i], i, want[i]);
        exit(EXIT_FAILURE);
    }
    free(got);
    free(want);
}

// A gradient uses up its seeds, so each launch gets new ones.
static inline double best_seconds(Trial *trial, int (*launch)(const void *)) {
    int length = trial->shape.lengths[OUT];
    float *seeds = wave(length, 1);
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        discard(trial->shadows[OUT]);
        trial->shadows[OUT] = upload(trial->stream, seeds, (size_t)length * sizeof *seeds);
        best = fmin(best, seconds_of(trial->stream, launch, trial, 1));
    }
    free(seeds);
    return best;
}

static inline void run_example(const Example *example, void *stream, Task task) {
    int n = task == TIMING ? example->timed_n : example->usual_n;
    Trial host = {n, example->shape(n), .stream = stream}, device = host;
    const int *lengths = host.shape.lengths;
    for (int i = 0; i < ARRAYS; i++) {
        size_t bytes = (size_t)lengths[i] * sizeof(float);
        device.values[i] = upload(stream, host.values[i] = wave(lengths[i], 2 * i + 2), bytes);
        device.shadows[i] = upload(stream, host.shadows[i] = wave(lengths[i], 2 * i + 3), bytes);
    }
    device.workspace = upload(stream, NULL, host.shape.workspace_bytes);
    require_success(example->gradient(&device));
    example->on_cpu(&host);
    float slope = *(float *)host.shadows[FIRST];
    for (int i = 0; i < ARRAYS; i++) {
        compare(example->name, &device, device.values[i], host.values[i], lengths[i]);
        compare(example->name, &device, device.shadows[i], host.shadows[i], lengths[i]);
    }
    if (task == TIMING)
        printf("%s %g %g\n", example->name, best_seconds(&device, example->primal),
               best_seconds(&device, example->gradient));
    else
        printf("%s: the derivative by the first element is %.4F\n", example->name, slope);
    discard(device.workspace);
}

static inline void print_sizes(const Example *example) {
    Shape shape = example->shape(SIZING_N);
    size_t cells = 0;
    for (int i = 0; i < ARRAYS; i++)
        cells += 2 * (size_t)shape.lengths[i];
    printf("%s %zu %zu\n", example->name, shape.workspace_bytes, cells * sizeof(float));
}

// The last example has no name.
static inline int run_examples(const Example *examples, Task task) {
    void *stream = task == SIZING ? NULL : open_device();
    for (const Example *example = examples; example->name; example++)
        if (task == SIZING)
            print_sizes(example);
        else
            run_example(example, stream, task);
    return EXIT_SUCCESS;
}

#endif
