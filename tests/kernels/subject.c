// subject.c: the benchmark that BENCHMARK names, as a function that every command takes.
//
// A kernel serves as it is. A routine gets a caller like a kernel, since
// not every command takes a struct. With EXPANDED defined, a function calls Enzyme's entry on that.
#ifdef EXPANDED
#define objective expanded_objective
#define routine expanded_routine
#endif

#ifndef BENCHMARK // For the linter.
#define BENCHMARK "../../examples/kernels/polyfit.c"
#endif
#include BENCHMARK // NOLINT(bugprone-suspicious-include)

#ifdef IN_FLOAT
typedef float Cell;
#else
typedef double Cell;
#endif

#if defined ON_POINTERS || defined ON_STRUCT
double objective(int n, int m, int k, Cell *a, Cell *b, Cell *c) {
    (void)k;
#ifdef ON_STRUCT
    struct job job = {n, m, a, b, c, 0};
    routine(&job);
    return job.result;
#else
    routine(n, m, a, b, c);
    return 0;
#endif
}
#endif

#ifdef EXPANDED
extern int enzyme_const;
void __enzyme_autodiff(void *, ...); // NOLINT(bugprone-reserved-identifier)

void benchmark_expand(int n, int m, int k, Cell *const *v, Cell *const *d) {
#if defined ON_POINTERS || defined ON_STRUCT
    __enzyme_autodiff((void *)objective, n, m, k, v[0], d[0], v[1], d[1], v[2], d[2]);
#else
    __enzyme_autodiff((void *)objective, n, m, k, v[0], d[0], enzyme_const, v[1]);
#endif
}
#endif
