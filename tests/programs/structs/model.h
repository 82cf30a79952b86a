#ifndef MODEL_H
#define MODEL_H

typedef struct {
    double x, y;
} Vector;

struct springs {
    int count;
    double stiffness;
    double *lengths;
};

double cross(Vector a, Vector b);
double energy(const struct springs *springs);

#endif
