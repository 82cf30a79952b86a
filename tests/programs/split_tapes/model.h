#ifndef MODEL_H
#define MODEL_H

typedef struct {
    double rate;
    int steps;
} Decay;

extern int calls;

double decay(Decay law, double gain, const double *x, double *work);

#endif
