// sparse.c: the entries of a sparse matrix, and the memory that lasts as long as its pattern.
#include "tape.c" // NOLINT(bugprone-suspicious-include)

// HELPER adc_plan needs adc_tape <stddef.h> <stdint.h> <stdlib.h> <string.h>
/* `count` lists of numbers. List k is items[start[k]] up to items[start[k + 1]]. */
typedef struct {
    size_t count;
    unsigned *start, *items;
} adc_lists;

struct adc_piece {
    struct adc_piece *next;
    void *memory;
    int is_borrowed;
};

/* The private part of a pattern. Each array of two is for the columns, and then for the rows. */
typedef struct {
    size_t rows, columns, count;
    int is_symmetric, is_by_columns;
    unsigned *index[2]; /* Of each entry. */
    unsigned *start;    /* Of each line, once the entries are sorted. */
    size_t capacity;    /* Of `index`, until then. */
    void *note;         /* What tells whether the pattern still fits the arguments. */
    void *sweeps[2];    /* How colours give the values. */
    void *blocks;       /* How blocks give them. */
    double cost;        /* Of the colours, in wide forward sweeps. */
    int is_made;        /* The caller has the pattern, and so is the one to free it. */
    struct adc_piece *pieces;
    adc_tape *tape; /* Null, or one that is in use while the pattern is being made. */
    struct adc_garbage on_failure;
} adc_plan;

#ifndef ADC_MALLOC
#define ADC_MALLOC malloc
#endif
#ifndef ADC_FREE
#define ADC_FREE free
#endif

// HELPER adc_plan_free needs adc_plan
static void adc_plan_free(adc_plan *plan) {
    while (plan->pieces) {
        struct adc_piece *piece = plan->pieces;
        plan->pieces = piece->next;
        ADC_FREE(piece);
    }
    ADC_FREE(plan);
}

// HELPER adc_plan_fail needs adc_plan_free adc_destroy ADC_FAIL
/* ADC_FAIL may jump away, so a pattern that is half made is freed first. */
static _Noreturn void adc_plan_fail(adc_plan *plan, const char *message) {
    if (plan && plan->tape) {
        adc_destroy(plan->tape);
        plan->tape = NULL;
    }
    if (plan && !plan->is_made)
        adc_plan_free(plan);
    ADC_FAIL(message);
    abort();
}

// HELPER adc_plan_tie needs adc_plan_fail
static void adc_plan_run_out(void *plan) {
    adc_plan_fail(plan, "out of memory for a pattern; give the program more");
}

/* Until adc_plan_untie, a failure of either the plan or the tape frees both. */
static void adc_plan_tie(adc_plan *plan, adc_tape *tape) {
    plan->tape = tape;
    plan->on_failure = (struct adc_garbage){NULL, adc_plan_run_out, plan};
    tape->on_failure = &plan->on_failure;
}

// HELPER adc_plan_untie needs adc_plan
static void adc_plan_untie(adc_plan *plan) { plan->tape = NULL; }

// HELPER adc_plan_take needs adc_plan_fail
/* Zeroed memory, aligned for any vector, that is freed with the pattern. */
static void *adc_plan_take(adc_plan *plan, size_t count, size_t size) {
    struct adc_piece *piece = NULL;
    if (!size || count <= PTRDIFF_MAX / 2 / size)
        piece = ADC_MALLOC(sizeof *piece + 64 + count * size);
    if (!piece)
        adc_plan_fail(plan, "out of memory for a pattern; give the program more");
    char *memory = (char *)(piece + 1) + (-(uintptr_t)(piece + 1) & 63);
    *piece = (struct adc_piece){plan->pieces, memory, 0};
    plan->pieces = piece;
    return memset(memory, 0, count * size);
}

// HELPER adc_plan_drop needs adc_plan
/* Frees what adc_plan_take gave, or does nothing with null. */
static void adc_plan_drop(adc_plan *plan, void *memory) {
    for (struct adc_piece **link = &plan->pieces, *piece; (piece = *link); link = &piece->next)
        if (piece->memory == memory) {
            *link = piece->next;
            ADC_FREE(piece);
            return;
        }
}

// HELPER adc_plan_borrow needs adc_plan_take
/* The same as adc_plan_take, for memory that is needed only while the pattern is being made. */
static void *adc_plan_borrow(adc_plan *plan, size_t count, size_t size) {
    void *memory = adc_plan_take(plan, count, size);
    plan->pieces->is_borrowed = 1;
    return memory;
}

// HELPER adc_plan_finish needs adc_plan
static void adc_plan_finish(adc_plan *plan) {
    for (struct adc_piece **link = &plan->pieces, *piece; (piece = *link);) {
        if (piece->is_borrowed) {
            *link = piece->next;
            ADC_FREE(piece);
        } else {
            link = &piece->next;
        }
    }
    plan->is_made = 1;
}

// HELPER adc_plan_note needs adc_plan_take
/* The same memory on each call. It starts zeroed. */
static void *adc_plan_note(adc_plan *plan, size_t bytes) {
    if (!plan->note)
        plan->note = adc_plan_take(plan, 1, bytes);
    return plan->note;
}

// HELPER adc_plan_new needs adc_plan_fail
/* `most` is the largest number of the index type. A cell of a wide shadow must fit 32 bits too. */
static void *adc_plan_new(size_t rows, size_t columns, size_t most, int is_symmetric,
                          int is_by_columns) {
    if (rows > PTRDIFF_MAX || columns > PTRDIFF_MAX)
        adc_plan_fail(NULL, "a length of a sparse matrix is negative; check the sizes");
    if (rows > most || columns > most)
        adc_plan_fail(NULL, "the count of rows or columns overflows the index type; generate the "
                            "code with a wider --index-type");
    if (rows >= UINT32_MAX || columns >= UINT32_MAX)
        adc_plan_fail(NULL, "a sparse matrix has 2^32 rows or columns; cut the problem into parts");
    adc_plan *plan = ADC_MALLOC(sizeof *plan);
    if (!plan)
        adc_plan_fail(NULL, "out of memory for a pattern; give the program more");
    *plan = (adc_plan){.rows = rows,
                       .columns = columns,
                       .is_symmetric = is_symmetric,
                       .is_by_columns = is_by_columns};
    return plan;
}

// HELPER adc_add_entry needs adc_plan_take adc_plan_drop
static void adc_grow_entries(adc_plan *plan) {
    if (plan->capacity >= INT32_MAX)
        adc_plan_fail(plan, "a sparse matrix has 2^31 entries; cut the problem into parts");
    plan->capacity = plan->capacity ? 2 * plan->capacity : 1024;
    for (int side = 0; side < 2; side++) {
        unsigned *grown = adc_plan_take(plan, plan->capacity, sizeof *grown);
        if (plan->count)
            memcpy(grown, plan->index[side], plan->count * sizeof *grown);
        adc_plan_drop(plan, plan->index[side]);
        plan->index[side] = grown;
    }
}

/* Entries may come in any order, more than once, and in either triangle of a symmetric matrix. */
static inline void adc_add_entry(adc_plan *plan, size_t row, size_t column) {
    if (plan->count == plan->capacity)
        adc_grow_entries(plan);
    int is_mirrored = plan->is_symmetric && column > row;
    plan->index[is_mirrored][plan->count] = (unsigned)column;
    plan->index[!is_mirrored][plan->count++] = (unsigned)row;
}

// HELPER adc_group needs adc_plan_take
/* A stable counting sort: list k gets the items whose key is k. Null items stand for 0, 1, 2 and
   so on. An item whose key has no list is left out. */
static adc_lists adc_group(adc_plan *plan, size_t lists, const unsigned *keys,
                           const unsigned *items, size_t count,
                           void *(*take)(adc_plan *, size_t, size_t)) {
    unsigned *start = take(plan, lists + 2, sizeof *start);
    for (size_t k = 0; k < count; k++)
        if (keys[k] < lists)
            start[(size_t)keys[k] + 2]++;
    for (size_t k = 0; k < lists; k++)
        start[k + 2] += start[k + 1];
    unsigned *sorted = take(plan, start[lists + 1], sizeof *sorted);
    for (size_t k = 0; k < count; k++)
        if (keys[k] < lists)
            sorted[start[keys[k] + 1]++] = items ? items[k] : (unsigned)k;
    return (adc_lists){lists, start, sorted};
}

// HELPER adc_sort_entries needs adc_group adc_plan_drop
/* Sorts the entries by one index, and otherwise keeps their order. */
static void adc_sort_by(adc_plan *plan, int side) {
    adc_lists lines = adc_group(plan, side ? plan->rows : plan->columns, plan->index[side],
                                plan->index[!side], plan->count, adc_plan_take);
    for (size_t line = 0; line < lines.count; line++)
        for (size_t k = lines.start[line]; k < lines.start[line + 1]; k++)
            plan->index[side][k] = (unsigned)line;
    adc_plan_drop(plan, plan->index[!side]);
    adc_plan_drop(plan, plan->start);
    plan->index[!side] = lines.items;
    plan->start = lines.start;
}

/* Puts the entries in the order of the values, each once, and gives their count. */
static size_t adc_sort_entries(adc_plan *plan, size_t most) {
    int side = !plan->is_by_columns;
    adc_sort_by(plan, !side);
    adc_sort_by(plan, side);
    unsigned *major = plan->index[side], *minor = plan->index[!side], count = 0;
    for (size_t line = 0, k = 0; line < (side ? plan->rows : plan->columns); line++) {
        for (size_t first = count; k < plan->start[line + 1]; k++)
            if (count == first || minor[k] != minor[count - 1]) {
                major[count] = (unsigned)line;
                minor[count++] = minor[k];
            }
        plan->start[line + 1] = count;
    }
    if (count > most)
        adc_plan_fail(plan, "the count of entries overflows the index type; generate the code "
                            "with a wider --index-type");
    return plan->count = count;
}

// HELPER adc_plan_indices needs adc_plan
/* The column of each entry for 0, its row for 1, and the start of each line for 2. */
static unsigned *adc_plan_indices(adc_plan *plan, int which) {
    return which < 2 ? plan->index[which] : plan->start;
}

// HELPER adc_slot needs adc_plan
/* Where an entry lies among the values, or (size_t)-1 if the pattern lacks it. */
static size_t adc_slot(const adc_plan *plan, size_t row, size_t column) {
    if (row >= plan->rows || column >= plan->columns)
        return (size_t)-1;
    int is_swapped = plan->is_by_columns != (plan->is_symmetric && column > row);
    size_t line = is_swapped ? column : row, wanted = is_swapped ? row : column;
    const unsigned *minor = plan->index[plan->is_by_columns];
    size_t low = plan->start[line], high = plan->start[line + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (minor[middle] == wanted)
            return middle;
        if (minor[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return (size_t)-1;
}
