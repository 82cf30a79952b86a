#ifndef MODEL_H
#define MODEL_H

extern struct layer {
    int count;
    double *gains;
} layer;

#endif
