/* The cells of a sheet hold a number, or point at an input or at another cell, and are replaced
 * whole as they are evaluated. */
// at: 0.4 1.3 -0.6
// at: 0.4 1.3 0.6
#include <stdlib.h>

typedef struct Cell {
    enum { NUMBER, GIVEN, LINK } kind;
    union {
        double number;
        const double *input;
        struct Cell *link;
    } u;
} Cell;

int length = 4;

static double evaluate(Cell *cell) {
    if (cell->kind == LINK)
        *cell = (Cell){NUMBER, {evaluate(cell->u.link)}};
    return cell->kind == GIVEN ? *cell->u.input : cell->u.number;
}

double f(const double *x) {
    Cell *cells = calloc(length, sizeof *cells);
    cells[0] = (Cell){NUMBER, {x[0] * x[2]}};
    cells[1] = (Cell){GIVEN, {.input = x + 1}};
    cells[2].kind = LINK;
    cells[2].u.link = cells;
    cells[length - 1] = cells[x[2] < 0];
    double total = 0;
    for (int i = 0; i < length; i++)
        total = total * x[0] + evaluate(&cells[i]);
    free(cells);
    return total;
}
