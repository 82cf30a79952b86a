#ifndef ITEMS_H
#define ITEMS_H

#include <stdbool.h>

typedef struct {
    double x, y;
} Point;

typedef struct Node {
    struct Node *next;
    double weight;
} Node;

extern int calls;
extern double history[];

double collatz(int n, double x);
int divided(int a, int b, double huge);
double looked_up(const double *table, int index, bool is_valid);
double window(const double *x, int from, int to);
Point turned(Point p, float angle);
double walked(const Node *node);
double fibonacci(int n, double x);
double logged(double x);
void filled(int n, double a, double *y);
double applied(double (*function)(double), double x);
long double precise(long double x, unsigned char steps);
void tallied(double x, double *sums, int *counts);
void summed(int n, const double *x, double *total);
double misfit(int n, const double *w, const double *row, double target);

#endif
