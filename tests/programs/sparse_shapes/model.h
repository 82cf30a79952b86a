#ifndef MODEL_H
#define MODEL_H

typedef struct {
    int n;
    double kappa;
    double *u, *flux, *g;
} Rod;

typedef struct {
    float x;
    int tag;
    double y;
} Point;

extern int calls;
extern double gain;

void arrow(int n, const double *x, double *y);
void counted(int n, const double *x, double *y);
double rod(Rod *r);
double mixed(int n, float k, const Point *points, double *state, float *y);
double kinked(double x, double y);
float roots(int n, const float *x, float *y, float *z);

#endif
