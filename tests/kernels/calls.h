// calls.h: calls a benchmark and its gradient in one way, whichever of three signatures it has.
//
// A kernel is the default. A routine needs ON_POINTERS or ON_STRUCT defined, and IN_FLOAT if it is.
#ifndef ADC_TESTS_CALLS_H
#define ADC_TESTS_CALLS_H

#include <stdbool.h>

#ifdef IN_FLOAT
typedef float Real;
#define WIDE_ROUTINE widened_routine // See widened.h.
#else
typedef double Real;
#define WIDE_ROUTINE routine
#endif

typedef struct {
    int n, m, k;
} Sizes;

// A state is a list of arrays: those on the `// size:` line, and then a scalar result.
enum { X = 0, DATA = 1, RESULT = 3, ARRAYS = 4 };

// Each signature has the following.
//   is_active      whether the gradient is taken by that array
//   call           changes a state as the benchmark does
//   call_wide      the same in double
//   call_gradient  also turns the adjoints of the new state into those of the old
#if defined(ON_POINTERS)

typedef void Gradient(int n, int m, Real *a, Real *d_a, Real *b, Real *d_b, Real *c, Real *d_c);
void routine(int n, int m, Real *a, Real *b, Real *c);
void WIDE_ROUTINE(int n, int m, double *a, double *b, double *c);

static const bool is_active[ARRAYS] = {true, true, true, false};

static inline void call(Sizes s, Real *const *v) { routine(s.n, s.m, v[0], v[1], v[2]); }

static inline void call_wide(Sizes s, double *const *v) {
    WIDE_ROUTINE(s.n, s.m, v[0], v[1], v[2]);
}

static inline void call_gradient(Gradient *gradient, Sizes s, Real *const *v, Real *const *d) {
    gradient(s.n, s.m, v[0], d[0], v[1], d[1], v[2], d[2]);
}

#elif defined(ON_STRUCT)

struct job {
    int n, m;
    Real *a, *b, *c;
    Real result;
};

#ifdef IN_FLOAT
typedef struct {
    int n, m;
    double *a, *b, *c;
    double result;
} WideJob;
#else
typedef struct job WideJob;
#endif

#define JOB(s, v) {s.n, s.m, v[0], v[1], v[2], *v[RESULT]}

typedef void Gradient(struct job *job, struct job *d_job);
void routine(struct job *job);
void WIDE_ROUTINE(WideJob *job);

static const bool is_active[ARRAYS] = {true, true, true, true};

static inline void call(Sizes s, Real *const *v) {
    struct job job = JOB(s, v);
    routine(&job);
    *v[RESULT] = job.result;
}

static inline void call_wide(Sizes s, double *const *v) {
    WideJob job = JOB(s, v);
    WIDE_ROUTINE(&job);
    *v[RESULT] = job.result;
}

static inline void call_gradient(Gradient *gradient, Sizes s, Real *const *v, Real *const *d) {
    struct job job = JOB(s, v), d_job = JOB(s, d);
    gradient(&job, &d_job);
    *v[RESULT] = job.result;
    *d[RESULT] = d_job.result;
}

#else

typedef double Gradient(int n, int m, int k, const double *x, double *d_x, const double *data);
double objective(int n, int m, int k, const double *x, const double *data);

static const bool is_active[ARRAYS] = {[X] = true};

static inline void call(Sizes s, double *const *v) {
    *v[RESULT] = objective(s.n, s.m, s.k, v[X], v[DATA]);
}

static inline void call_wide(Sizes s, double *const *v) { call(s, v); }

// The result's adjoint must be 1.
static inline void call_gradient(Gradient *gradient, Sizes s, double *const *v, double *const *d) {
    *v[RESULT] = gradient(s.n, s.m, s.k, v[X], d[X], v[DATA]);
}

#endif
#endif
