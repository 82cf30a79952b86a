/* Static data that is not const, but that nothing writes, needs no --embed. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <stdio.h>
#include <string.h>

struct series {
    char *name;
    double *terms;
    int degree;
};

static double P[] = {1.5, -2, 0.25}, Q[] = {3, 0.5}, R[2][2] = {{1, 2}, {3, 4}};
static double gain = 0.75, never_set;
static struct series all[] = {{"p", P, 2}, {"q", Q, 1}, {"r", R[1], 1}};
static double *rows[] = {R[0], R[1]}, **grid = rows;

double polevl(double x, double *terms, int degree) {
    double *next = terms, sum = *next++;
    while (degree--)
        sum = sum * x + *next++;
    return sum;
}

static struct series *find(const char *name) {
    for (struct series *series = all; series < all + 2; series++)
        if (strcmp(series->name, name) == 0)
            return series;
    return &all[2];
}

static double halved(double x) {
    static double half = 0.5;
    return half * x;
}

double f(double *x) {
    double own[3];
    memcpy(own, P, sizeof own);
    own[1] = x[2];
    struct series copy = *find(x[0] > 1 ? "q" : "r");
    printf("%s\n", copy.name);
    return gain * polevl(x[0], x[1] > 1 ? P : own, 2) + polevl(x[1], copy.terms, copy.degree) +
           halved(x[2]) * grid[x[0] > 1][1] + never_set;
}
