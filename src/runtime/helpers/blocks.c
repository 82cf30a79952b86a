// blocks.c: the log of a sparse matrix's blocks, and the sums that turn it into the values.
// transform/blocks/blocks.h says how the log is written.
#include "sparse.c" // NOLINT(bugprone-suspicious-include)

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it takes a list's new memory for the old that is
// dropped.

// HELPER adc_blocks needs adc_plan
/* A run of blocks with one layout. That is a table: the counts of each block's keys, terms and
   events, and then five numbers for each event, in the order of the program:

     kind         name   third   fourth  fifth
     0 add        write  key     offset  space
     1 replace    write  key     offset  space
     2 clear      write  key     offset  space + spaces * the key that has the count of cells
     3 read       read   key     offset  space
     4 entry      write  key     offset  term, or -1 for the number 1
     5 link       write  read    0       the same

   A key plus an offset is an entry's column, or else a cell. The cells of space 0 are the rows. */
typedef struct {
    const int *layout;
    size_t count;
} adc_block_run;

typedef struct {
    void *items;
    size_t bytes, capacity;
} adc_block_list;

/* A term, and the slot that it is added to. */
typedef struct {
    unsigned term, slot;
} adc_block_sum;

/* A further term, which is a * b + c of earlier ones. */
typedef struct {
    unsigned a, b, c;
} adc_block_product;

typedef struct {
    adc_plan *plan;
    adc_block_list runs, keys, terms;      /* Those of this call. */
    adc_block_list known_runs, known_keys; /* Those for which the next four were worked out. */
    adc_block_list products;
    adc_block_list firsts; /* For each slot, one of its terms. */
    adc_block_list sums;   /* Their other terms. */
    adc_block_list strays; /* Terms that have no slot, and so must be zero. */
    adc_block_list paths, names, rows, cells, marks; /* For working those out. */
    size_t spaces;
    int has_slots;
} adc_blocks;

// HELPER adc_block_room needs adc_plan_take adc_plan_drop adc_blocks
static void adc_grow_block_list(adc_plan *plan, adc_block_list *list, size_t count, size_t size) {
    size_t most = SIZE_MAX / 4 / size, spare = list->bytes / size + 8;
    size_t capacity = (count < most ? count : most) + 2 * spare;
    void *items = adc_plan_take(plan, capacity, size);
    if (list->bytes)
        memcpy(items, list->items, list->bytes);
    adc_plan_drop(plan, list->items);
    list->items = items;
    list->capacity = capacity * size;
}

/* Appends that many items to the list, and gives the first. */
static inline void *adc_block_room(adc_blocks *blocks, adc_block_list *list, size_t count,
                                   size_t size) {
    if (count >= (list->capacity - list->bytes) / size)
        adc_grow_block_list(blocks->plan, list, count, size);
    list->bytes += count * size;
    return (char *)list->items + (list->bytes - count * size);
}

// HELPER adc_block_keys needs adc_block_room
/* Starts a run of blocks, and gives room for their keys. */
static inline size_t *adc_block_keys(adc_blocks *blocks, const int *layout, size_t count) {
    adc_block_run *run = adc_block_room(blocks, &blocks->runs, 1, sizeof *run);
    run->layout = layout;
    run->count = count;
    return adc_block_room(blocks, &blocks->keys, count, (size_t)layout[0] * sizeof(size_t));
}

// HELPER adc_block_terms needs adc_block_room
static inline double *adc_block_terms(adc_blocks *blocks, size_t count, size_t each) {
    return adc_block_room(blocks, &blocks->terms, count, each * sizeof(double));
}

// HELPER adc_start_blocks needs adc_block_room
/* Gives the pattern's log, which holds only the terms 0 and 1, which have those values. */
static void *adc_start_blocks(adc_plan *plan) {
    if (!plan->blocks)
        plan->blocks = adc_plan_take(plan, 1, sizeof(adc_blocks));
    adc_blocks *blocks = plan->blocks;
    blocks->plan = plan;
    blocks->runs.bytes = blocks->keys.bytes = blocks->terms.bytes = 0;
    double *terms = adc_block_room(blocks, &blocks->terms, 2, sizeof *terms);
    terms[0] = 0, terms[1] = 1;
    return blocks;
}

// HELPER adc_block_paths needs adc_block_room
/* The log is read backward, as in reverse mode. Each cell, read and write has a list of paths: the
   rows that it reaches, each with the term that scales it on the way. Path 0 ends a list. */
typedef struct {
    unsigned row, term, next;
} adc_block_path;

typedef struct {
    size_t number; /* 0 in an unused place of the hash table. */
    unsigned paths;
} adc_block_cell;

static void adc_clear_block_list(adc_blocks *blocks, adc_block_list *list, size_t count,
                                 size_t size) {
    list->bytes = 0;
    memset(adc_block_room(blocks, list, count, size), 0, count * size);
}

static unsigned adc_block_number(adc_blocks *blocks, size_t number) {
    if (number > UINT32_MAX)
        adc_plan_fail(blocks->plan, "a sparse matrix has 2^32 terms; cut the problem into parts");
    return (unsigned)number;
}

static unsigned adc_add_path(adc_blocks *blocks, adc_block_path path) {
    *(adc_block_path *)adc_block_room(blocks, &blocks->paths, 1, sizeof path) = path;
    return adc_block_number(blocks, blocks->paths.bytes / sizeof path - 1);
}

static adc_block_path *adc_path(const adc_blocks *blocks, unsigned path) {
    return (adc_block_path *)blocks->paths.items + path;
}

static unsigned adc_multiply_terms(adc_blocks *blocks, unsigned a, unsigned b, unsigned c) {
    adc_block_product product = {a, b, c};
    if (!c && (a == 1 || b == 1))
        return a * b;
    *(adc_block_product *)adc_block_room(blocks, &blocks->products, 1, sizeof product) = product;
    return adc_block_number(blocks, blocks->terms.bytes / sizeof(double) - 1 +
                                        blocks->products.bytes / sizeof product);
}

/* Where the cell's list starts. Gives null if it has none, unless a read is to make one. */
static unsigned *adc_paths_of(adc_blocks *blocks, size_t space, size_t index, int is_read) {
    if (!space || index >= SIZE_MAX / 4 / blocks->spaces)
        return !space && index < blocks->plan->rows ? (unsigned *)blocks->rows.items + index : NULL;
    adc_block_cell *cells = blocks->cells.items;
    size_t number = index * blocks->spaces + space, count = blocks->cells.bytes / sizeof *cells;
    size_t place = (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> 24) % count;
    while (cells[place].number && cells[place].number != number)
        place = (place + 1) % count;
    if (is_read)
        cells[place].number = number;
    return cells[place].number ? &cells[place].paths : NULL;
}

/* Leaves one path for each row. A list that has no others is not changed, as writes may share it.
 */
static unsigned adc_merge_paths(adc_blocks *blocks, unsigned first) {
    unsigned *marks = blocks->marks.items, merged = 0;
    int has_twins = 0;
    for (unsigned i = first; i; i = adc_path(blocks, i)->next)
        has_twins |= marks[adc_path(blocks, i)->row]++ != 0;
    for (unsigned i = first; i; i = adc_path(blocks, i)->next)
        marks[adc_path(blocks, i)->row] = 0;
    for (unsigned i = has_twins ? first : 0; i; i = adc_path(blocks, i)->next) {
        adc_block_path path = *adc_path(blocks, i), *twin = adc_path(blocks, marks[path.row]);
        if (marks[path.row])
            twin->term = adc_multiply_terms(blocks, path.term, 1, twin->term);
        else
            merged = marks[path.row] =
                adc_add_path(blocks, (adc_block_path){path.row, path.term, merged});
    }
    for (unsigned i = merged; i; i = adc_path(blocks, i)->next)
        marks[adc_path(blocks, i)->row] = 0;
    return has_twins ? merged : first;
}

// HELPER adc_find_block_slots needs adc_slot adc_block_paths
static void adc_follow_write(adc_blocks *blocks, const int *event, const size_t *keys) {
    size_t space = (size_t)event[4] % blocks->spaces, index = keys[event[2]] + (size_t)event[3];
    unsigned *cell = adc_paths_of(blocks, space, index, 0);
    if (cell)
        *cell = adc_merge_paths(blocks, *cell);
    ((unsigned *)blocks->names.items)[event[1]] = cell ? *cell : 0;
    size_t count = event[0] == 2 ? keys[(size_t)event[4] / blocks->spaces] : (size_t)event[0];
    for (size_t i = 0; i < count && index < SIZE_MAX / 4; i++) {
        cell = adc_paths_of(blocks, space, index + i, 0);
        if (cell)
            *cell = 0;
    }
}

static void adc_follow_read(adc_blocks *blocks, const int *event, const size_t *keys) {
    unsigned *read = (unsigned *)blocks->names.items + event[1], last = *read;
    unsigned *cell = adc_paths_of(blocks, (size_t)event[4], keys[event[2]] + (size_t)event[3], 1);
    if (last && cell) {
        while (adc_path(blocks, last)->next)
            last = adc_path(blocks, last)->next;
        adc_path(blocks, last)->next = *cell;
        *cell = *read;
    }
    *read = 0;
}

static void adc_place_term(adc_blocks *blocks, size_t row, size_t column, unsigned term) {
    unsigned *firsts = blocks->firsts.items;
    size_t slot = column < blocks->plan->columns ? adc_slot(blocks->plan, row, column) : SIZE_MAX;
    adc_block_sum sum = {term, (unsigned)slot};
    if (slot == SIZE_MAX)
        *(unsigned *)adc_block_room(blocks, &blocks->strays, 1, sizeof term) = term;
    else if (firsts[slot])
        *(adc_block_sum *)adc_block_room(blocks, &blocks->sums, 1, sizeof sum) = sum;
    else
        firsts[slot] = term;
}

static void adc_follow_term(adc_blocks *blocks, const int *event, const size_t *keys,
                            size_t first) {
    unsigned *names = blocks->names.items;
    unsigned own = event[4] < 0 ? 1 : adc_block_number(blocks, first + (size_t)event[4]);
    size_t column = event[0] == 4 ? keys[event[2]] + (size_t)event[3] : 0;
    for (unsigned i = names[event[1]]; i; i = adc_path(blocks, i)->next) {
        adc_block_path path = *adc_path(blocks, i);
        if (blocks->plan->is_symmetric && path.row < column && column < blocks->plan->columns)
            continue;
        path.term = adc_multiply_terms(blocks, path.term, own, 0);
        if (event[0] == 4) {
            adc_place_term(blocks, path.row, column, path.term);
        } else {
            path.next = names[event[2]];
            names[event[2]] = adc_add_path(blocks, path);
        }
    }
}

/* At the end of the log, each row reaches only itself. */
static void adc_start_paths(adc_blocks *blocks, size_t names) {
    const adc_block_run *runs = blocks->runs.items;
    size_t rows = blocks->plan->rows, reads = 0;
    for (size_t i = 0; i < blocks->runs.bytes / sizeof *runs; i++)
        for (int k = 0; k < runs[i].layout[2]; k++)
            reads += runs[i].layout[3 + 5 * k] == 3 ? runs[i].count : 0;
    blocks->products.bytes = blocks->sums.bytes = blocks->strays.bytes = 0;
    adc_clear_block_list(blocks, &blocks->firsts, blocks->plan->count, sizeof(unsigned));
    adc_clear_block_list(blocks, &blocks->paths, 1, sizeof(adc_block_path));
    adc_clear_block_list(blocks, &blocks->names, names, sizeof(unsigned));
    adc_clear_block_list(blocks, &blocks->cells, reads + reads / 2 + 1, sizeof(adc_block_cell));
    adc_clear_block_list(blocks, &blocks->marks, rows, sizeof(unsigned));
    adc_clear_block_list(blocks, &blocks->rows, rows, sizeof(unsigned));
    for (unsigned row = 0; row < rows; row++)
        ((unsigned *)blocks->rows.items)[row] = adc_add_path(blocks, (adc_block_path){row, 1, 0});
}

static void adc_follow_blocks(adc_blocks *blocks) {
    const size_t *keys = (const size_t *)blocks->keys.items;
    size_t key = blocks->keys.bytes / sizeof *keys, term = blocks->terms.bytes / sizeof(double);
    for (size_t i = blocks->runs.bytes / sizeof(adc_block_run); i-- > 0;) {
        adc_block_run run = ((const adc_block_run *)blocks->runs.items)[i];
        for (size_t left = run.count; left > 0; left--) {
            key -= (size_t)run.layout[0];
            term -= (size_t)run.layout[1];
            for (int k = run.layout[2]; k-- > 0;) {
                const int *event = &run.layout[3 + 5 * k];
                if (event[0] > 3)
                    adc_follow_term(blocks, event, keys + key, term);
                else
                    (event[0] == 3 ? adc_follow_read : adc_follow_write)(blocks, event, keys + key);
            }
        }
    }
}

static int adc_is_same_list(const adc_block_list *x, const adc_block_list *y) {
    return x->bytes == y->bytes && (!x->bytes || !memcmp(x->items, y->items, x->bytes));
}

static void adc_swap_lists(adc_block_list *x, adc_block_list *y) {
    adc_block_list kept = *x;
    *x = *y;
    *y = kept;
}

/* The slots serve until a call writes other keys. */
static void adc_find_block_slots(adc_blocks *blocks, size_t spaces, size_t names) {
    if (blocks->has_slots && adc_is_same_list(&blocks->runs, &blocks->known_runs) &&
        adc_is_same_list(&blocks->keys, &blocks->known_keys))
        return;
    blocks->has_slots = 0;
    blocks->spaces = spaces;
    adc_start_paths(blocks, names);
    adc_follow_blocks(blocks);
    adc_swap_lists(&blocks->runs, &blocks->known_runs);
    adc_swap_lists(&blocks->keys, &blocks->known_keys);
    blocks->has_slots = 1;
}

/* Appends the products to the terms. A zero wins over an infinity, as it may stand for a branch
   that was not taken. */
static const double *adc_multiply_blocks(adc_blocks *blocks) {
    const adc_block_product *products = blocks->products.items;
    size_t count = blocks->products.bytes / sizeof *products;
    double *results = adc_block_room(blocks, &blocks->terms, count, sizeof *results);
    const double *terms = blocks->terms.items;
    for (size_t i = 0; i < count; i++) {
        double a = terms[products[i].a], b = terms[products[i].b], product = a * b;
        results[i] =
            (product != product && (a == 0 || b == 0) ? 0 : product) + terms[products[i].c];
    }
    return terms;
}

// HELPER adc_sum_blocks needs adc_find_block_slots
/* Fills the values from the log. Gives 0 instead if an entry lies outside the pattern. */
static int TYPED(adc_sum_blocks)(adc_blocks *blocks, size_t spaces, size_t names, Scalar *values) {
    adc_find_block_slots(blocks, spaces, names);
    const double *terms = adc_multiply_blocks(blocks);
    const unsigned *strays = blocks->strays.items;
    const unsigned *firsts = blocks->firsts.items;
    const adc_block_sum *sums = blocks->sums.items;
    for (size_t i = blocks->strays.bytes / sizeof *strays; i-- > 0;)
        if (terms[strays[i]] < 0 || terms[strays[i]] > 0)
            return 0;
    for (size_t slot = 0, count = blocks->plan->count; slot < count; slot++)
        values[slot] = (Scalar)terms[firsts[slot]];
    for (size_t i = blocks->sums.bytes / sizeof *sums; i-- > 0;)
        values[sums[i].slot] += (Scalar)terms[sums[i].term];
    return 1;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
