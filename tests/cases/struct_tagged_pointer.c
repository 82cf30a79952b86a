/* A value that is a double, a pointer or an integer by turns is passed and returned whole. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
// at: 1.9 0.2 0.8 -1.1 0.35 0.6
#include <math.h>

typedef struct {
    enum { REAL, REFERENCE, INTEGER } tag;
    union {
        double real;
        const double *reference;
        long integer;
    };
} Value;

static Value real(double number) { return (Value){REAL, .real = number}; }

static double number_of(Value value) {
    if (value.tag == INTEGER)
        return (double)value.integer;
    return value.tag == REAL ? value.real : *value.reference;
}

double f(const double *x) {
    Value stack[8] = {real(2)};
    int count = 1;
    for (int i = 0; i < 6; i++)
        stack[count++] = x[i] > 0.75 ? real(x[i] * x[i]) : (Value){REFERENCE, .reference = &x[i]};
    stack[count++] = (Value){INTEGER, .integer = 3};
    while (count > 1) {
        Value right = stack[--count], left = stack[--count];
        stack[count++] = real(number_of(left) * sin(number_of(right)));
    }
    return number_of(stack[0]);
}
