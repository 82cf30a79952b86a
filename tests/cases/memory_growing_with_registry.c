/* A world that f makes has an array that realloc grows, and may take hooks from a global list. */
// at: 0.7 1.3
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    void *data;
} Plugin;

typedef struct {
    Plugin plugin;
    const char *labels[2];
    double *masses;
    int count;
} World;

Plugin *plugins;

static void add_mass(World *world, double mass) {
    world->masses = realloc(world->masses, (world->count + 1) * sizeof *world->masses);
    world->masses[world->count++] = mass;
}

double f(const double *x) {
    World *world = calloc(1, sizeof *world);
    for (const Plugin *plugin = plugins; plugin && plugin->name; plugin++)
        if (strcmp(plugin->name, "gravity") == 0)
            world->plugin = *plugin;
    for (int i = 0; i < 2; i++)
        add_mass(world, x[i]);
    double product = world->masses[0] * world->masses[1];
    free(world->masses);
    free(world);
    return product;
}
