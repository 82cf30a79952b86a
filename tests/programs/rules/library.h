// Functions whose definitions adc is not given.
#include <stddef.h>

double cube(double x);
double cube_jvp(double x, double d_x, double *d_return);
double dot(int n, const double *a, const double *b);
double dot_vjp(int n, const double *a, double *d_a, const double *b, double *d_b, double d_return);
void square_all(int n, double *v);
void square_all_vjp(int n, double *v, double *d_v);
double fast_exp(double x);
double *my_alloc(unsigned bytes);
void my_free(double *block);
double noise(double x);
double unused(double x);
