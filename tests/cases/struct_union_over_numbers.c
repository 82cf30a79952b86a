/* Arrays of doubles are room for structs with pointers, and only a union says so. */
// at: 0.7 1.3
#include <stdlib.h>

struct cell {
    const double *value;
    struct cell *next;
};
union room {
    double *numbers;
    struct cell *cell;
};

// These are recursive, so that they stay calls.
static void fill(union room *rooms, int count, const double *values) {
    if (!count)
        return;
    fill(rooms + 1, count - 1, values + 1);
    rooms->cell->value = values;
}

static double product(const union room *rooms, int count) {
    return count ? product(rooms + 1, count - 1) * *rooms->cell->value : 1;
}

static double first(union room *room, int skipped, const double *value) {
    if (!skipped) {
        room->cell->value = value;
        return *room->cell->value;
    }
    room->numbers += 2;
    return 2 * first(room, skipped - 1, value) * *room->cell->value;
}

double f(const double *x) {
    double squares[2] = {x[0] * x[0], x[1] * x[1]}, cube = x[0] * squares[0];
    double *block = calloc(2, sizeof *block), *arena = calloc(4, sizeof *arena);
    struct cell real = {0};
    union room rooms[2] = {{.cell = &real}, {.numbers = block}}, other = {arena};
    fill(rooms, 2, squares);
    double y = product(rooms, 2) + first(&other, 1, &cube);
    free(block);
    free(arena);
    return y;
}
