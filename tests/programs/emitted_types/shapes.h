#ifndef SHAPES_H
#define SHAPES_H

typedef double real;
typedef struct {
    real mass;
    const real *position;
} Body;
enum frame { FRAME_BODY, FRAME_WORLD };

#endif
