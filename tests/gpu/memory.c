// Functions that need memory in each way that a GPU has to find room for.
#include "tuning.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double *items;
    int count;
} View;

struct link {
    struct link *next;
    double value;
};

const double weights[3][2] = {{0.5, 0.25}, [2] = {1.5}};

static double *new_vector(int count) {
    double *vector = malloc((size_t)count * sizeof *vector);
    if (!vector) {
        fprintf(stderr, "out of memory\n");
        exit(1);
    }
    return vector;
}

// It gets both the caller's memory and local memory, through a struct.
static double product(const View *view) {
    double total = 1;
    for (int i = 0; i < view->count; i++)
        total = sin(total * view->items[i]) + 1;
    return total;
}

static double swapped_blocks(int n, const double *x) {
    double *old = new_vector(n);
    memcpy(old, x, (size_t)n * sizeof *old);
    for (int pass = 0; pass < n - 2; pass++) {
        double *new = calloc((size_t)n, sizeof *new);
        for (int i = pass; i < n - 1; i++)
            new[i + 1] += old[i] * old[i + 1];
        free(old);
        old = new;
    }
    double last = old[n - 1];
    free(old);
    return last;
}

static double linked(int n, const double *x) {
    struct link *list = NULL;
    for (int i = 0; i < n; i += 2) {
        struct link *link = malloc(sizeof *link);
        *link = (struct link){list, x[i] * (list ? list->value : 1)};
        list = link;
    }
    double sum = 0;
    for (int i = 0; i < n && list; i++) {
        struct link *next = list->next;
        sum += list->value * list->value;
        free(list);
        list = next;
    }
    return sum;
}

// Its names are words of C++, CUDA and OpenCL.
double mixed(int n, double until, double *x, bool kernel, Tuning class, double *sum, int *calls) {
    assert(n > 1);
    double local[4] = {x[0], x[1], weights[n % 3][0]}, global[n], float2 = 0;
    for (int i = 0; i < n; i++)
        global[i] = x[i] * class.gain;
    memmove(global + 1, global, (size_t)(n - 1) * sizeof *global);
    View views[] = {{local, 3}, {x, n}, {global, n}};
    for (int this = 0; this < 3; this ++) {
        views[this].count = views[this].count < n ? views[this].count : n;
        int count = views[this].count;
        for (int i = 0; i < count && i < n; i++)
            float2 += product(&(View){views[this].items + i, 1});
    }
    for (double t = 0; t < until; t += 0.125)
        float2 = cos(float2) * x[1];
    for (int half = n; half > 0; half /= 2)
        float2 = float2 * x[half - 1] + class.shift;
    for (int width = 1; width < n; width *= 2)
        for (int start = 0; start + width < n; start += 2 * width)
            for (int i = 0; i < width; i++)
                float2 = sin(float2 * x[start + i]);
    x[0] *= float2;
    *sum += float2;
    *calls += 1;
    return (kernel ? swapped_blocks(n, x) : 1) * linked(n, x);
}

// Only the data says when this ends.
double settle(double x) {
    double root = x;
    while (fabs(root * root - x) > 1e-12)
        root = 0.5 * (root + x / root);
    return root;
}

// The adjoint of `chosen` is the item's own memory, or a sum that all items share.
double either(const double *w, double a) {
    const double own[2] = {a, a * a}, *chosen = a > 1 ? w : own;
    return chosen[0] * chosen[1];
}
