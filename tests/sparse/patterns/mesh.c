/* A function whose pattern rests on tables, on a scratch array of subscripts, and on its own state.
 */
#include "mesh.h"

#include <stdio.h>

void forces(Mesh *mesh, float time, float *force) {
    puts("called");
    mesh->calls++;
    for (int e = 0; e < mesh->edges; e++)
        mesh->far[e] = (mesh->ends[2 * e + 1] + mesh->shift) % mesh->nodes;
    mesh->shift += mesh->drift;
    for (int i = 0; i < mesh->nodes; i++)
        force[i] = time > 1 ? mesh->position[0] : 0;
    for (int e = 0; e < mesh->edges; e++)
        if (mesh->stiffness[e] != 0)
            force[mesh->ends[2 * e]] += (float)mesh->stiffness[e] * mesh->position[mesh->far[e]];
}
