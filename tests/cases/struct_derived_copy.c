/* A derived struct is cloned through a pointer to its base. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <stdlib.h>
#include <string.h>

typedef struct {
    const double *scale;
    int id;
} Shape;

typedef struct {
    Shape base;
    double width, height;
} Box;

static Shape *clone(const Shape *shape, size_t bytes) {
    return memcpy(malloc(bytes), shape, bytes);
}

double f(const double *x) {
    Box box = {{&x[0], 1}, x[1], x[2]};
    Box *copy = (Box *)clone(&box.base, sizeof box);
    double area = *copy->base.scale * copy->width * copy->height;
    free(copy);
    return area;
}
