// models.h: the models of this program.
#ifndef MODELS_H
#define MODELS_H

#include <adc/trace.h>

typedef struct {
    double v[3];
} Point;

typedef struct {
    AdcRandom random;
    int groups, calls;
    double scale;
} Setting;

typedef double Prior(AdcRandom *random, double center);

extern int draws;

double leaf(AdcRandom *random, double center);
double heavy_leaf(AdcRandom *random, double center);
double no_leaf(AdcRandom *random, double center);

double nested(AdcRandom *random, int n, const double *y, double scale);
double tree(AdcRandom *random, int depth, double center);
Point walk(AdcRandom *random, Point start, int steps);
double hierarchy(Setting *setting, const double *y);
void series(AdcRandom *random, int n, unsigned back);
double higher(AdcRandom *random, Prior *prior, double center);
double odd(double rate);

#endif
