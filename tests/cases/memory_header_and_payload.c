/* Blocks that go on past the type of their pointer are resized and copied. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int count;
    const double *start;
} Header;

typedef struct {
    int id;
    double first;
    const double *middle;
    double last;
} Run;

static double after_header(const double *x) {
    size_t bytes = sizeof(Header) + 4 * sizeof(double);
    Header *header = malloc(bytes);
    *header = (Header){4, &x[5]};
    for (int i = 0; i < 4; i++)
        ((double *)(header + 1))[i] = x[i] * x[i];
    header = realloc(header, 2 * bytes);
    double product = *header->start;
    for (int i = 0; i < header->count; i++)
        product = product * ((double *)(header + 1))[i] + 1;
    free(header);
    return product;
}

static double from_member(const double *x) {
    Run source = {1, x[0], &x[1], x[2]}, copy = {0};
    memcpy(&copy.first, &source.first, sizeof source - offsetof(Run, first));
    return copy.first * *copy.middle * copy.last;
}

double f(const double *x) { return after_header(x) + from_member(x); }
