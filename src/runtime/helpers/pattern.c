// pattern.c: what the pattern's transform calls as it runs: the graph of sets, the logs that take
// back what it has changed, and fingerprints. See transform/sparse/pattern.h.
#include "sparse.c" // NOLINT(bugprone-suspicious-include)

// HELPER adc_hash needs <stdint.h>
/* The state is a sum and a position, so that no step has to wait for the last one's products. */
static inline void adc_hash(void *state, uint64_t value) {
    uint64_t *words = state;
    value = (value + (words[1] += 0x9E3779B97F4A7C15U)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 32) * 0x94D049BB133111EBU;
    words[0] += value ^ value >> 29;
}

// HELPER adc_fingerprints needs <stddef.h> <stdint.h>
/* That of the arguments that made the pattern, and then the latest others that it has fitted. */
typedef struct {
    uint64_t accepted[9];
    size_t count;
} adc_fingerprints;

// HELPER adc_accept_fingerprint needs adc_fingerprints adc_plan_note
static void adc_accept_fingerprint(adc_plan *plan, uint64_t fingerprint) {
    adc_fingerprints *known = adc_plan_note(plan, sizeof *known);
    known->accepted[known->count ? 1 + (known->count - 1) % 8 : 0] = fingerprint;
    known->count++;
}

// HELPER adc_find_fingerprint needs adc_fingerprints adc_plan
/* Its place among those, or -1. */
static int adc_find_fingerprint(const adc_plan *plan, uint64_t fingerprint) {
    const adc_fingerprints *known = plan->note;
    for (size_t k = 0; k < known->count && k < 9; k++)
        if (known->accepted[k] == fingerprint)
            return (int)k;
    return -1;
}

// HELPER adc_undo_stores needs <stddef.h> <string.h>
struct adc_store {
    struct adc_store *earlier;
    void *address, *old;
    size_t bytes;
};

/* Puts the caller's memory back as it was. */
static inline void adc_undo_stores(void **log) {
    for (const struct adc_store *store = *log; store; store = store->earlier)
        memcpy(store->address, store->old, store->bytes);
}

// HELPER adc_log_store needs adc_undo_stores adc_take
static void adc_log_store(void **log, adc_tape *tape, void *address, size_t bytes) {
    if (!bytes)
        return;
    struct adc_store *store = adc_take(tape, 1, sizeof *store);
    void *old = memcpy(adc_take(tape, bytes, 1), address, bytes);
    *store = (struct adc_store){*log, address, old, bytes};
    *log = store;
}

// HELPER adc_graph needs adc_take <string.h>
/* A set of inputs is a node. Node 0 is empty, node k + 1 is column k, and each of the rest is the
   union of its sides. The bits of `curved` say that an op had second derivatives within the first
   side, within the second, or across the two. */
struct adc_node {
    unsigned sides[2], curved;
};

/* A cell of a shadow that has changed while a branch or a loop was open. */
struct adc_change {
    void *cell;
    unsigned size, old, later, arm;
};

/* A block of shadow memory. They come in a few long runs of ascending addresses. */
struct adc_extent {
    char *start;
    size_t bytes;
    size_t run; /* The number of the first block in its run. */
};

typedef struct {
    adc_tape *tape;
    size_t rows, columns, depth;
    unsigned *outputs;
    struct adc_node *nodes;
    struct adc_change *changes;
    struct adc_extent *shadows;
    size_t node_count, change_count, shadow_count;
    size_t node_room, change_room, shadow_room;
    unsigned latest[256]; /* Some nodes, by a hash of their sides. */
} adc_graph;

/* The array, or a larger copy if it is full. */
static inline void *adc_extend(adc_tape *tape, void *items, size_t count, size_t *room,
                               size_t size) {
    if (count < *room)
        return items;
    *room = (count < 1 << 22 ? 4 : 2) * count + 64;
    void *larger = adc_take(tape, *room, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

/* Shadows hold a node as a normal float, which no conversion or copy changes. */
static inline float adc_handle(unsigned node) {
    uint32_t bits = node ? node + 0x800000U : 0;
    float handle;
    memcpy(&handle, &bits, sizeof handle);
    return handle;
}

static inline unsigned adc_node_of(const adc_graph *graph, float handle) {
    uint32_t bits;
    memcpy(&bits, &handle, sizeof bits);
    return bits - 0x800000U < graph->node_count ? bits - 0x800000U : 0;
}

static inline unsigned adc_add_node(adc_graph *graph, unsigned first, unsigned second,
                                    unsigned curved) {
    if (graph->node_count >= 0x7F000000U)
        ADC_FAIL("a pattern has 2^31 operations; cut the problem into parts");
    graph->nodes = adc_extend(graph->tape, graph->nodes, graph->node_count, &graph->node_room,
                              sizeof *graph->nodes);
    graph->nodes[graph->node_count] = (struct adc_node){{first, second}, curved};
    return (unsigned)graph->node_count++;
}

/* A node that was made a little earlier serves again. */
static inline unsigned adc_reuse_node(adc_graph *graph, unsigned first, unsigned second,
                                      unsigned curved) {
    unsigned *latest = &graph->latest[(first * 0x9E3779B1U + second * 0x85EBCA6BU) >> 24 & 255];
    const struct adc_node *node = &graph->nodes[*latest];
    if (node->sides[0] != first || node->sides[1] != second || node->curved != curved)
        *latest = adc_add_node(graph, first, second, curved);
    return *latest;
}

static inline unsigned adc_unite(adc_graph *graph, unsigned first, unsigned second) {
    if (!first || !second || first == second)
        return first ? first : second;
    unsigned older = first < second ? first : second, newer = first < second ? second : first;
    const unsigned *sides = graph->nodes[newer].sides;
    return sides[0] == older || sides[1] == older ? newer : adc_reuse_node(graph, older, newer, 0);
}

// HELPER adc_graph_new needs adc_graph adc_take_zeroed
static void *adc_graph_new(adc_tape *tape, size_t rows, size_t columns) {
    adc_graph *graph = adc_take_zeroed(tape, 1, sizeof *graph);
    graph->tape = tape;
    graph->rows = rows;
    graph->columns = columns;
    graph->outputs = adc_take_zeroed(tape, rows, sizeof *graph->outputs);
    for (size_t k = 0; k <= columns; k++)
        adc_add_node(graph, 0, 0, 0);
    return graph;
}

// HELPER adc_input_set needs adc_graph
static inline float adc_input_set(size_t column) { return adc_handle((unsigned)column + 1); }

// HELPER adc_output_set needs adc_graph
static inline void adc_output_set(adc_graph *graph, size_t row, float set) {
    graph->outputs[row] = adc_node_of(graph, set);
}

// HELPER adc_combine needs adc_graph
static float adc_combine(adc_graph *graph, float first, float second, int curved) {
    unsigned x = adc_node_of(graph, first), y = adc_node_of(graph, second);
    unsigned left = (unsigned)curved & (x && y ? 7 : x ? 1 : y ? 2 : 0);
    if (left && x == y)
        left = 1;
    return adc_handle(left ? adc_reuse_node(graph, x, y, left) : adc_unite(graph, x, y));
}

// HELPER adc_declare_shadow needs adc_graph
static void adc_declare_shadow(adc_graph *graph, void *start, size_t bytes) {
    graph->shadows = adc_extend(graph->tape, graph->shadows, graph->shadow_count,
                                &graph->shadow_room, sizeof *graph->shadows);
    size_t k = graph->shadow_count++;
    int ascends = k && (uintptr_t)graph->shadows[k - 1].start < (uintptr_t)start;
    graph->shadows[k] = (struct adc_extent){start, bytes, ascends ? graph->shadows[k - 1].run : k};
}

// HELPER adc_find_shadow needs adc_graph
static const struct adc_extent *adc_find_shadow(const adc_graph *graph, const void *start,
                                                size_t bytes) {
    for (size_t end = graph->shadow_count; end > 0; end = graph->shadows[end - 1].run) {
        size_t low = graph->shadows[end - 1].run, high = end;
        while (high - low > 1) {
            size_t middle = low + (high - low) / 2;
            if ((uintptr_t)graph->shadows[middle].start <= (uintptr_t)start)
                low = middle;
            else
                high = middle;
        }
        const struct adc_extent *block = &graph->shadows[low];
        uintptr_t offset = (uintptr_t)start - (uintptr_t)block->start;
        if (offset <= block->bytes && bytes <= block->bytes - offset)
            return block;
    }
    return NULL;
}

// HELPER adc_is_shadow needs adc_find_shadow
static inline _Bool adc_is_shadow(const adc_graph *graph, const void *start, size_t bytes) {
    return adc_find_shadow(graph, start, bytes) != NULL;
}

// HELPER adc_shadow_around needs adc_find_shadow
/* The first of all the elements that lie in one block with this one, or null if it is in none. */
static void *adc_shadow_around(const adc_graph *graph, void *element, size_t size, size_t *count) {
    const struct adc_extent *block = adc_find_shadow(graph, element, size);
    block = block ? block : adc_find_shadow(graph, element, 0);
    size_t skipped = block ? (size_t)((char *)element - block->start) % size : 0;
    *count = block ? (block->bytes - skipped) / size : 0;
    return block ? block->start + skipped : NULL;
}

// HELPER adc_open needs adc_graph
/* The cell is a float, a double or a long double, and need not be aligned. */
static inline unsigned adc_read_set(const adc_graph *graph, const struct adc_change *change) {
    union {
        float single;
        double wide;
        long double widest;
    } cell = {.widest = 0};
    memcpy(&cell, change->cell, change->size);
    return adc_node_of(graph, change->size == sizeof cell.single ? cell.single
                              : change->size == sizeof cell.wide ? (float)cell.wide
                                                                 : (float)cell.widest);
}

static inline void adc_write_set(const struct adc_change *change, unsigned node) {
    float single = adc_handle(node);
    double wide = (double)single;
    long double widest = (long double)single;
    if (change->size == sizeof single)
        memcpy(change->cell, &single, sizeof single);
    else if (change->size == sizeof wide)
        memcpy(change->cell, &wide, sizeof wide);
    else
        memcpy(change->cell, &widest, sizeof widest);
}

/* Takes back the changes from `mark` on, once each has noted what its cell has come to. */
static inline void adc_rewind(adc_graph *graph, size_t mark, unsigned arm) {
    for (size_t k = mark; k < graph->change_count; k++) {
        graph->changes[k].later = adc_read_set(graph, &graph->changes[k]);
        graph->changes[k].arm = arm;
    }
    for (size_t k = graph->change_count; k > mark; k--)
        adc_write_set(&graph->changes[k - 1], graph->changes[k - 1].old);
}

/* Starts a branch or a loop, and gives the mark from which the changes are its own. */
static inline size_t adc_open(adc_graph *graph) {
    graph->depth++;
    return graph->change_count;
}

// HELPER adc_close needs adc_graph
static inline void adc_close(adc_graph *graph) {
    if (--graph->depth == 0)
        graph->change_count = 0;
}

// HELPER adc_save_set needs adc_open
static void adc_save_set(adc_graph *graph, void *cell, size_t size) {
    if (!graph->depth)
        return;
    graph->changes = adc_extend(graph->tape, graph->changes, graph->change_count,
                                &graph->change_room, sizeof *graph->changes);
    struct adc_change *change = &graph->changes[graph->change_count++];
    *change = (struct adc_change){cell, (unsigned)size, 0, 0, 0};
    change->old = adc_read_set(graph, change);
}

// HELPER adc_turn needs adc_open
/* Between the arms of a branch. Gives the mark of the second. */
static size_t adc_turn(adc_graph *graph, size_t mark, size_t takes_both) {
    if (takes_both)
        adc_rewind(graph, mark, 0);
    return graph->change_count;
}

// HELPER adc_merge needs adc_open <stdlib.h>
static int adc_compare_cells(const void *first, const void *second) {
    uintptr_t x = (uintptr_t)((const struct adc_change *)first)->cell;
    uintptr_t y = (uintptr_t)((const struct adc_change *)second)->cell;
    return (x > y) - (x < y);
}

/* After both arms: each cell gets the union of what they left. One change is kept for each. */
static size_t adc_merge(adc_graph *graph, size_t mark, size_t middle) {
    struct adc_change *changes = graph->changes;
    size_t end = graph->change_count, kept = mark;
    adc_rewind(graph, middle, 1);
    if (end > mark)
        qsort(changes + mark, end - mark, sizeof *changes, adc_compare_cells);
    for (size_t k = mark; k < end;) {
        struct adc_change merged = changes[k];
        merged.old = adc_read_set(graph, &merged);
        unsigned left[2] = {merged.old, merged.old};
        for (; k < end && changes[k].cell == merged.cell; k++)
            left[changes[k].arm] = changes[k].later;
        adc_write_set(&merged, adc_unite(graph, left[0], left[1]));
        changes[kept++] = merged;
    }
    return graph->change_count = kept;
}

// HELPER adc_set_aside needs adc_save_set
/* Takes back an arm that leaves a loop, but keeps what it stored in the cells' history. */
static size_t adc_set_aside(adc_graph *graph, size_t mark) {
    size_t end = graph->change_count;
    adc_rewind(graph, mark, 0);
    for (size_t k = mark; k < end; k++) {
        adc_save_set(graph, graph->changes[k].cell, graph->changes[k].size);
        graph->changes[graph->change_count - 1].old = graph->changes[k].later;
    }
    return graph->change_count;
}

// HELPER adc_join_history needs adc_open
/* After a loop that may have ended at any time: each cell gets all that it has held. */
static size_t adc_join_history(adc_graph *graph, size_t mark) {
    for (size_t k = mark; k < graph->change_count; k++) {
        const struct adc_change *change = &graph->changes[k];
        adc_write_set(change, adc_unite(graph, adc_read_set(graph, change), change->old));
    }
    return graph->change_count;
}

// HELPER adc_cycle needs adc_graph
/* A node for what a loop carries. Its second side is set once the body has run. */
static float adc_cycle(adc_graph *graph, float first) {
    return adc_handle(adc_add_node(graph, adc_node_of(graph, first), 0, 0));
}

// HELPER adc_tie needs adc_graph
static void adc_tie(adc_graph *graph, float cycle, float next) {
    unsigned node = adc_node_of(graph, cycle);
    unsigned all = adc_unite(graph, graph->nodes[node].sides[1], adc_node_of(graph, next));
    graph->nodes[node].sides[1] = all;
}

// HELPER adc_open_cycles needs adc_open
/* The same for the cells that the body is known to change. Gives the end of those. */
static size_t adc_open_cycles(adc_graph *graph, size_t mark) {
    for (size_t k = mark; k < graph->change_count; k++) {
        struct adc_change *change = &graph->changes[k];
        change->later = adc_add_node(graph, adc_read_set(graph, change), 0, 0);
        adc_write_set(change, change->later);
    }
    return graph->change_count;
}

// HELPER adc_tie_cycles needs adc_open
static size_t adc_tie_cycles(adc_graph *graph, size_t mark, size_t end) {
    for (size_t k = mark; k < end; k++)
        graph->nodes[graph->changes[k].later].sides[1] = adc_read_set(graph, &graph->changes[k]);
    for (size_t k = mark; k < end; k++)
        adc_write_set(&graph->changes[k], graph->changes[k].later);
    return graph->change_count;
}
