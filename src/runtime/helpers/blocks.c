// blocks.c: the log of a sparse matrix's blocks, and the sums that turn it into the values.
// transform/blocks/blocks.h says how the log is written.
#include "sparse.c" // NOLINT(bugprone-suspicious-include)

// HELPER adc_blocks needs adc_plan
/* A block's layout is a table of these. The first has its counts of keys, terms, writes and
   entries. The writes follow, in the order in which they run, and then the entries. */
typedef struct {
    int write;       /* Which of the function's assignments to outputs it is, or belongs to. */
    int key, offset; /* A write's row or an entry's column is that key plus the offset. */
    int detail;      /* An entry's term. A write adds (0), replaces (1), or clears as many rows as
                        key number `detail - 2` says. */
} adc_block_item;

/* Consecutive blocks with one layout. */
typedef struct {
    const adc_block_item *layout;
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

typedef struct {
    adc_plan *plan;
    adc_block_list runs, keys, terms;      /* Those of this call. */
    adc_block_list known_runs, known_keys; /* Those for which the next three were worked out. */
    adc_block_list firsts;                 /* For each slot, one of its terms. */
    adc_block_list sums;                   /* Their other terms. */
    adc_block_list strays;                 /* Terms that have no slot, and so must be zero. */
    adc_block_list targets, is_replaced;   /* While that is done: each write's row, and by row. */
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
    run->layout = (const adc_block_item *)(const void *)layout;
    run->count = count;
    return adc_block_room(blocks, &blocks->keys, count, (size_t)layout[0] * sizeof(size_t));
}

// HELPER adc_block_terms needs adc_block_room
static inline double *adc_block_terms(adc_blocks *blocks, size_t count, size_t each) {
    return adc_block_room(blocks, &blocks->terms, count, each * sizeof(double));
}

// HELPER adc_start_blocks needs adc_block_room
/* Gives the pattern's log, which holds only term 0, a zero. */
static void *adc_start_blocks(adc_plan *plan) {
    if (!plan->blocks)
        plan->blocks = adc_plan_take(plan, 1, sizeof(adc_blocks));
    adc_blocks *blocks = plan->blocks;
    blocks->plan = plan;
    blocks->runs.bytes = blocks->keys.bytes = blocks->terms.bytes = 0;
    *(double *)adc_block_room(blocks, &blocks->terms, 1, sizeof(double)) = 0;
    return blocks;
}

// HELPER adc_find_block_slots needs <limits.h> adc_slot adc_block_room
/* Finds the row that each write's terms go to. Those that a later write replaces go nowhere. */
static void adc_aim_block(adc_blocks *blocks, const adc_block_item *layout, const size_t *keys) {
    size_t *targets = blocks->targets.items, rows = blocks->is_replaced.bytes;
    char *is_replaced = blocks->is_replaced.items;
    for (const adc_block_item *write = layout + layout->offset; write > layout; write--) {
        size_t row = keys[write->key] + (size_t)write->offset;
        size_t count = write->detail < 2 ? (size_t)write->detail : keys[write->detail - 2];
        targets[write->write] = row < rows && !is_replaced[row] ? row : SIZE_MAX;
        for (; count > 0 && row < rows; count--)
            is_replaced[row++] = 1;
    }
}

static void adc_place_block(adc_blocks *blocks, const adc_block_item *layout, const size_t *keys,
                            size_t first_term) {
    const adc_plan *plan = blocks->plan;
    const adc_block_item *entries = layout + 1 + layout->offset;
    unsigned *firsts = blocks->firsts.items;
    for (const adc_block_item *entry = entries; entry < entries + layout->detail; entry++) {
        size_t row = ((const size_t *)blocks->targets.items)[entry->write];
        size_t column = keys[entry->key] + (size_t)entry->offset;
        unsigned term = (unsigned)(first_term + (size_t)entry->detail);
        if (row == SIZE_MAX || (plan->is_symmetric && row < column && column < plan->columns))
            continue;
        size_t slot = column < plan->columns ? adc_slot(plan, row, column) : SIZE_MAX;
        adc_block_sum sum = {term, (unsigned)slot};
        if (slot == SIZE_MAX)
            *(unsigned *)adc_block_room(blocks, &blocks->strays, 1, sizeof term) = term;
        else if (firsts[slot])
            *(adc_block_sum *)adc_block_room(blocks, &blocks->sums, 1, sizeof sum) = sum;
        else
            firsts[slot] = term;
    }
}

static void adc_fill_block_list(adc_blocks *blocks, adc_block_list *list, int byte, size_t count,
                                size_t size) {
    list->bytes = 0;
    memset(adc_block_room(blocks, list, count, size), byte, count * size);
}

/* Goes through the blocks from the last to the first. */
static void adc_place_blocks(adc_blocks *blocks, size_t writes) {
    size_t key = blocks->keys.bytes / sizeof(size_t), term = blocks->terms.bytes / sizeof(double);
    if (term > UINT_MAX)
        adc_plan_fail(blocks->plan, "a sparse matrix has 2^32 terms; cut the problem into parts");
    adc_fill_block_list(blocks, &blocks->firsts, 0, blocks->plan->count, sizeof(unsigned));
    adc_fill_block_list(blocks, &blocks->targets, UCHAR_MAX, writes, sizeof(size_t));
    adc_fill_block_list(blocks, &blocks->is_replaced, 0, blocks->plan->rows, 1);
    blocks->sums.bytes = blocks->strays.bytes = 0;
    for (size_t i = blocks->runs.bytes / sizeof(adc_block_run); i-- > 0;) {
        adc_block_run run = ((const adc_block_run *)blocks->runs.items)[i];
        for (size_t left = run.count; left > 0; left--) {
            key -= (size_t)run.layout->write;
            term -= (size_t)run.layout->key;
            const size_t *keys = (const size_t *)blocks->keys.items + key;
            adc_aim_block(blocks, run.layout, keys);
            adc_place_block(blocks, run.layout, keys, term);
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
static void adc_find_block_slots(adc_blocks *blocks, size_t writes) {
    if (blocks->has_slots && adc_is_same_list(&blocks->runs, &blocks->known_runs) &&
        adc_is_same_list(&blocks->keys, &blocks->known_keys))
        return;
    blocks->has_slots = 0;
    adc_place_blocks(blocks, writes);
    adc_swap_lists(&blocks->runs, &blocks->known_runs);
    adc_swap_lists(&blocks->keys, &blocks->known_keys);
    blocks->has_slots = 1;
}

// HELPER adc_sum_blocks needs adc_find_block_slots
/* Fills the values from the log. Gives 0 instead if an entry lies outside the pattern. */
static int TYPED(adc_sum_blocks)(adc_blocks *blocks, size_t writes, Scalar *values) {
    adc_find_block_slots(blocks, writes);
    const double *terms = blocks->terms.items;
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
