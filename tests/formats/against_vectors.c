// against_vectors.c: reproduces each row of the .tsv files in the current folder, by arithmetic, by
// array conversion and by encoding in memory. The runner gives the formats as CASES.
#include "operations.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float input, value;
    unsigned bits;
} Row;

static bool is_same(long double x, long double y) {
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

// The float whose product with 1 the truncated function gives, in each of its types.
static bool operates(Operate *operate, Row row) {
    Number operands[] = {{row.input, row.input, row.input}, {1, 1, 1}, {1, 1, 1}}, got;
    operate(MULTIPLY, operands, &got);
    return is_same(got.single, row.value) && is_same(got.twice, row.value) &&
           is_same(got.extended, row.value);
}

static bool encodes(double (*encode)(double), double (*expand)(double), Row row) {
    double slot = encode(row.input);
    uint64_t bits = 0;
    memcpy(&bits, &slot, sizeof bits);
    return is_same(expand(slot), row.value) && (isnan(row.value) || bits == row.bits);
}

#define CASE(name, Code)                                                                           \
    Operate operate_##name;                                                                        \
    void name##_pack(size_t count, const float *x, Code *codes);                                   \
    void name##_unpack(size_t count, const Code *codes, float *x);                                 \
    double stored_##name##_value(double x);                                                        \
    double stored_##name##_expand(double encoded);                                                 \
    static bool name##_holds(Row row) {                                                            \
        Code code = 0, given = (Code)row.bits;                                                     \
        float own = 0, value = 0;                                                                  \
        name##_pack(1, &row.input, &code);                                                         \
        name##_unpack(1, &code, &own);                                                             \
        name##_unpack(1, &given, &value);                                                          \
        return (isnan(row.value) || code == given) && is_same(own, row.value) &&                   \
               is_same(value, row.value) && operates(operate_##name, row) &&                       \
               encodes(stored_##name##_value, stored_##name##_expand, row);                        \
    }
#ifndef CASES
#define CASES CASE(f16, uint16_t)
#endif
CASES
#undef CASE

static int check_rows(const char *path, bool (*holds)(Row row)) {
    char line[200];
    int count = 0;
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, sizeof line, file))
        exit(EXIT_FAILURE);
    for (; fgets(line, sizeof line, file); count++) {
        char *at = line;
        Row row = {.input = strtof(at, &at)};
        row.bits = (unsigned)strtoul(at, &at, 16);
        row.value = strtof(at, &at);
        if (!holds(row)) {
            printf("%s: not reproduced: %s", path, line);
            exit(EXIT_FAILURE);
        }
    }
    (void)fclose(file);
    return count;
}

int main(void) {
    int count = 0;
#define CASE(name, Code) count += check_rows(#name ".tsv", name##_holds);
    CASES
    printf("%d\n", count);
    return EXIT_SUCCESS;
}
