/* A queue of bytes takes records with pointers, and plain doubles, through a hand-written copy. */
// at: 0.9 0.2 0.5
#include <stdlib.h>

typedef struct {
    double weight;
    const double *row;
} Term;

int count = 3;

static void copy(void *destination, const void *source, size_t size) {
    char *to = destination;
    const char *from = source;
    while (size--)
        *to++ = *from++;
}

static double terms(const double *x) {
    char *queue = malloc(count * sizeof(Term));
    for (int i = 0; i < count; i++) {
        Term term = {x[i] * x[0], x + (i + 1) % 3};
        copy(queue + i * sizeof term, &term, sizeof term);
    }
    double total = 1;
    for (int i = 0; i < 2 * count; i++) {
        Term term;
        copy(&term, queue + i % count * sizeof term, sizeof term);
        total = total * term.weight + *term.row;
    }
    free(queue);
    return total;
}

static double numbers(const double *x) {
    unsigned char bytes[1 + 3 * sizeof(double)] = {3};
    double back[3];
    for (size_t i = 0, size = count * sizeof *x; i < size; i++)
        bytes[i + 1] = ((const unsigned char *)x)[i];
    for (size_t i = 0, size = bytes[0] * sizeof *x; i < size; i++)
        ((unsigned char *)back)[i] = bytes[i + 1];
    return back[0] * back[1] * back[2] * x[1];
}

double f(const double *x) { return terms(x) + numbers(x); }
