/* Wrappers of the heap and of memcpy, one of them called through a pointer. */
// at: 0.5 1.25
// flags: --rule like:my_alloc=malloc,like:my_free=free,like:my_copy=memcpy,like:ab=fabs,like:grow=realloc,like:zal=calloc
#include <stdlib.h>
#include <string.h>

static void *my_alloc(size_t n) { return malloc(n); }

static void *zal(int a, int n) { return calloc(a, n); }

static void *grow(void *p, size_t n) { return realloc(p, n); }

static void my_free(void *p) { free(p); }

static void *my_copy(void *a, const void *b, size_t n) {
    __asm__("");
    return memcpy(a, b, n);
}

static double ab(double x) {
    union {
        double d;
        unsigned long long u;
    } v = {x};

    v.u = v.u << 1 >> 1;
    return v.d;
}

struct {
    void *(*a)(size_t);
    void (*f)(void *);
} const hooks = {my_alloc, my_free};

double f(double *x) {
    double *p = hooks.a(16), *z = zal(2, 8);
    my_copy(p, x, 16);
    p = grow(p, 32);
    p[3] = ab(-p[0]) * p[1] + z[1];
    double r = p[3] * p[3];
    hooks.f(p);
    my_free(z);
    return r;
}
