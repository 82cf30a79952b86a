/* A callee with no derivative frees the weights and the indices that the reverse sweep reads. */
// at: 0.5 1.25 -0.75
#include <math.h>
#include <stdlib.h>

typedef struct Table {
    double *weights;
    int *order;
    struct Table *next;
} Table;

static Table *table_new(int depth) {
    Table *table = malloc(sizeof *table);
    *table = (Table){malloc(3 * sizeof(double)), malloc(3 * sizeof(int)), NULL};
    for (int i = 0; i < 3; i++) {
        table->weights[i] = 1.5 + i * depth;
        table->order[i] = (i + depth) % 3;
    }
    if (depth > 0)
        table->next = table_new(depth - 1);
    return table;
}

// It is recursive, so it stays a call at every level of optimisation.
static void table_free(Table *table) {
    if (!table)
        return;
    table_free(table->next);
    free(table->weights);
    free(table->order);
    free(table);
}

double f(const double *x) {
    Table *tables = table_new(2);
    double state = x[0];
    for (const Table *table = tables; table; table = table->next)
        for (int i = 0; i < 3; i++)
            state = sin(state * table->weights[i]) + x[table->order[i]];
    table_free(tables);
    return state * state;
}
