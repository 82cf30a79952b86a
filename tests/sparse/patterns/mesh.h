#ifndef MESH_H
#define MESH_H

typedef struct {
    int nodes, edges, calls, shift, drift;
    const int *ends;
    int *far;
    const double *stiffness;
    float *position;
} Mesh;

void forces(Mesh *mesh, float time, float *force);

#endif
