#ifndef METHOD_H
#define METHOD_H

// NOLINTBEGIN(bugprone-reserved-identifier): libraries do redefine the C library's own macro.
#undef __BEGIN_DECLS
#define __BEGIN_DECLS
// NOLINTEND(bugprone-reserved-identifier)

typedef struct {
    double *(*allocate)(void);
    void (*step)(double *state);
} Method;

extern const Method *squaring;

void complain(const char *reason);
double iterate(double start, int count);

#endif
