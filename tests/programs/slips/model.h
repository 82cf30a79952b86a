// The types of the functions that main.c calls wrongly.
#ifndef MODEL_H
#define MODEL_H

typedef struct {
    int n;
    double k;
    double *data, *limits;
} Model;

typedef struct {
    double *x, *work, *data;
} State;

typedef struct {
    Model *model;
} Outer;

typedef struct Node {
    double value;
    struct Node *next;
} Node;

#endif
