/* The source's macros and names disturb neither generated code nor the headers that it includes. */
// at: 0.5 1.25 -0.75
// flags: --embed
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbuiltin-declaration-mismatch"
#endif

#define d_x
#define size 3
#define tape )
#define abs(v) ((v) < 0 ? -(v) : (v))

typedef enum { false, true } bool;
typedef struct {
    double re, index;
} complex;
enum { t1 = 1, d_total, EOF };

double sin(double);
double gamma = 1.5;
static double y1, index, cos = 2.0;
static int free;

double j0(double a, double b) { return a * b; }

double f(const double *x) {
    complex z = {x[0], x[1]};
    bool odd = false;
    y1 = index = 1.0;
    for (free = 0; free < size || (y1 * y1 < 0.01 && free < 50); free++, odd = !odd) {
        y1 = sin(y1 * x[free % size]) * cos + abs(z.index);
        index = j0(index, odd ? gamma * z.re : 2 * y1);
    }
    return y1 * index * (t1 + d_total + EOF);
}

#define double float
