// pattern_driver.c: prints the dense or the sparse matrix of a case, for patterns.py.
//
//   program dense|sparse REPORT ORIGIN... POINT...
//
// The pattern is made at the origin. If the values are refused at the point, it is made there.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dense.h"
#include "sparse.h"

enum { MOST = 64 };

static double origin[MOST], point[MOST], matrix[MOST * MOST], values[MOST * MOST];
static struct sparse_pattern *pattern;

#ifdef HESSIAN
#define DENSE(x) dense(x, values, matrix)
#define SPARSE(x) sparse_sparse(x, 1, pattern, values)
#define ROW_LENGTH(row, count) ((row) + 1)
#else
#define ROW_LENGTH(row, count) ((row) ? 0 : (count))
#define DENSE(x) dense(x, matrix)
#define SPARSE(x) sparse_sparse(x, pattern, values)
#endif

static jmp_buf refusal;

void refuse(const char *message) {
    (void)message;
    longjmp(refusal, 1);
}

static void fill_sparsely(FILE *report, int count) {
    pattern = sparse_pattern(origin);
    if (setjmp(refusal)) {
        static int refusals;
        if (refusals++)
            exit(2);
        fputs("refused\n", report);
        sparse_pattern_free(pattern);
        pattern = sparse_pattern(point);
    }
    SPARSE(point);
    for (int k = 0; k < pattern->nonzeros; k++)
        matrix[pattern->row[k] * count + pattern->column[k]] = values[k];
    sparse_pattern_free(pattern);
}

int main(int argc, char **argv) {
    int count = (argc - 3) / 2;
    FILE *report = fopen(argv[2], "w");
    for (int i = 0; i < count; i++) {
        origin[i] = strtod(argv[3 + i], NULL);
        point[i] = strtod(argv[3 + count + i], NULL);
    }
    if (setjmp(refusal))
        return 2;
    if (strcmp(argv[1], "dense") == 0)
        DENSE(point);
    else
        fill_sparsely(report, count);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < ROW_LENGTH(i, count); j++)
            fprintf(report, "%a\n", matrix[i * count + j]);
    return fclose(report);
}
