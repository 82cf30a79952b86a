// picture.c: draws the patterns of sparse matrices as SVG, one under another.
#include "findings.h"

enum { SIDE = 512, MARGIN = 16, CAPTION = 28, WIDTH = SIDE + 2 * MARGIN + 160 }; // In pixels.

static size_t cells_for(const Sketch *sketch, size_t count) {
    return (count + sketch->grain - 1) / sketch->grain;
}

static double cell_pixels(const Sketch *sketch) {
    const double largest = 24;
    size_t longer = sketch->rows > sketch->columns ? sketch->rows : sketch->columns;
    double pixels = SIDE / (double)cells_for(sketch, longer);
    return pixels < largest ? pixels : largest;
}

static void draw_runs(FILE *out, const Sketch *sketch) {
    size_t rows = cells_for(sketch, sketch->rows), columns = cells_for(sketch, sketch->columns);
    for (size_t row = 0; row < rows; row++) {
        for (size_t start = 0, end = 0; start < columns; start = ++end) {
            while (end < columns && sketch->cells[row][end])
                end++;
            if (end > start)
                (void)fprintf(out, "M%zu %zuh%zuv1H%zuz\n", start, row, end - start, start);
        }
    }
}

// A caption holds only numbers and an identifier, so it needs no escapes.
static void draw_matrix(FILE *out, const Findings *findings, FormKind kind, int top) {
    const Sketch *sketch = &findings->sketches[kind];
    (void)fprintf(out, "<text x=\"%d\" y=\"%d\">%s: %s</text>\n", MARGIN, top + CAPTION - 10,
                  findings->problem->name, adc_describe_pattern(sketch, kind));
    (void)fprintf(out,
                  "<g transform=\"translate(%d %d) scale(%g)\">\n"
                  "<rect width=\"%zu\" height=\"%zu\" fill=\"#eef1f5\"/>\n"
                  "<path fill=\"#1f4e8c\" shape-rendering=\"crispEdges\" d=\"",
                  MARGIN, top + CAPTION, cell_pixels(sketch), cells_for(sketch, sketch->columns),
                  cells_for(sketch, sketch->rows));
    draw_runs(out, sketch);
    (void)fputs("\"/>\n</g>\n", out);
}

// Gives the height of them all. With no `out`, it only measures.
static int draw_matrices(FILE *out, const Findings *all, int count) {
    int top = 0;
    for (const Findings *findings = all; findings < all + count; findings++) {
        for (FormKind kind = FORM_JACOBIAN; kind <= FORM_HESSIAN; kind++) {
            const Sketch *sketch = &findings->sketches[kind];
            if (!sketch->grain)
                continue;
            if (out)
                draw_matrix(out, findings, kind, top);
            top += CAPTION + MARGIN +
                   (int)(cell_pixels(sketch) * (double)cells_for(sketch, sketch->rows));
        }
    }
    return top;
}

void adc_draw_patterns(FILE *out, const Findings *all, int count) {
    int height = draw_matrices(NULL, all, count);
    if (height == 0)
        return;
    (void)fprintf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                  "font-family=\"sans-serif\" font-size=\"14\">\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                  WIDTH, height);
    draw_matrices(out, all, count);
    (void)fputs("</svg>\n", out);
}
