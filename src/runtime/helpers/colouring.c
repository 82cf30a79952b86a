// colouring.c: finds the columns, or the rows, of a sparse matrix that one direction can seed
// together, and carries the derivatives of each sweep to the values.
//
// A *line* is a column (side 0, seeded in forward mode) or a row (side 1, seeded in reverse mode).
// Lines that never cross the same line of the other side may share a colour. Each colour is one
// lane of one sweep, and each value is one cell of a sweep's results, so none is found by
// subtraction.
//
//     a b . .                              a b
//     . c d .    colours 0 1 0 1    =>     d c
//     . . e f                              e f
#include "sparse.c" // NOLINT(bugprone-suspicious-include)

// HELPER adc_sweeps needs adc_plan
/* The sweeps that seed one side. A cell is a float of a wide shadow: line * width + lane. */
typedef struct {
    adc_lists seeds;  /* For each sweep, the cells that hold one. */
    adc_lists slots;  /* For each sweep, the values that it gives. */
    unsigned *cells;  /* Where each of those lies in the results. */
    void *shadows[2]; /* The seeds, and the results. */
    size_t bytes[2];
    size_t seeded; /* The sweep whose seeds are in place, plus one; or 0 if none is. */
} adc_sweeps;

// HELPER adc_colour_lines needs adc_group adc_plan_borrow
#define ADC_NO_COLOUR UINT32_MAX

typedef struct {
    adc_plan *plan;
    size_t width;
    adc_lists lines[2]; /* The lines of the other side that each crosses. */
    unsigned *order[2]; /* The longest first. */
    uint64_t *taken;    /* For each crossed line, which of the 64 colours in hand it rules out. */
    unsigned *waiting;
    unsigned *colours[2], *best[2];
} adc_colourer;

/* Which entries a colouring has to tell apart. */
typedef struct {
    int side;
    size_t longer_than; /* Its own lines have more entries than this, */
    size_t at_most;     /* and those that they cross have no more than this. */
} adc_share;

static size_t adc_length(const adc_lists *lists, size_t k) {
    return lists->start[k + 1] - lists->start[k];
}

/* Gives a line the lowest free colour from `base` on, if one of the `allowed` is free. A line that
   gives no value gets no colour.

   A symmetric matrix gets a star colouring, in which an entry is read from whichever of its row
   and its column has the lower colour. So a line rules out only the colours below its own. */
static int adc_colour_line(adc_colourer *c, adc_share share, unsigned line, size_t base,
                           uint64_t allowed) {
    int is_star = c->plan->is_symmetric, is_needed = 0;
    const adc_lists *own = &c->lines[share.side], *crossed = &c->lines[!share.side];
    const unsigned *first = own->items + own->start[line], *end = first + adc_length(own, line);
    unsigned *colours = c->colours[share.side], lane = 0;
    for (const unsigned *other = first; other < end; other++)
        if (adc_length(crossed, *other) <= share.at_most) {
            allowed &= ~c->taken[*other];
            is_needed |= !is_star || colours[*other] == ADC_NO_COLOUR;
        }
    if (!is_needed || !allowed)
        return !is_needed;
    while (!(allowed >> lane & 1))
        lane++;
    uint64_t bit = (uint64_t)1 << lane;
    colours[line] = (unsigned)base + lane;
    for (const unsigned *other = first; other < end; other++)
        if (!is_star || colours[*other] > colours[line])
            c->taken[*other] |= bit;
    if (is_star)
        c->taken[line] = (c->taken[line] & (bit - 1)) | bit;
    return 1;
}

/* Greedy colouring, in rounds of 64 colours that each take linear time. Gives the count of
   colours, or SIZE_MAX as soon as it passes `limit`. A null order is the natural one. */
static size_t adc_colour_in_order(adc_colourer *c, adc_share share, const unsigned *order,
                                  size_t limit) {
    const adc_lists *own = &c->lines[share.side];
    unsigned *colours = c->colours[share.side];
    size_t waiting = 0, count = 0;
    for (size_t k = 0; k < own->count; k++) {
        unsigned line = order ? order[k] : (unsigned)k;
        colours[line] = ADC_NO_COLOUR;
        if (adc_length(own, line) > share.longer_than)
            c->waiting[waiting++] = line;
    }
    for (size_t base = 0; waiting; base += 64) {
        size_t left = 0, room = limit - base;
        uint64_t allowed = room < 64 ? ((uint64_t)1 << room) - 1 : UINT64_MAX;
        memset(c->taken, 0, c->lines[!share.side].count * sizeof *c->taken);
        for (size_t k = 0; k < waiting; k++) {
            unsigned line = c->waiting[k];
            if (!adc_colour_line(c, share, line, base, allowed))
                c->waiting[left++] = line;
            else if (colours[line] != ADC_NO_COLOUR && colours[line] >= count)
                count = (size_t)colours[line] + 1;
            if (left && room <= 64)
                return SIZE_MAX;
        }
        waiting = left;
    }
    return count;
}

/* No colouring has fewer colours than the longest crossed line has entries to tell apart. */
static size_t adc_fewest_colours(const adc_colourer *c, adc_share share) {
    const adc_lists *crossed = &c->lines[!share.side];
    if (c->plan->is_symmetric || share.longer_than)
        return 0;
    for (size_t k = 0; k < crossed->count; k++)
        if (adc_length(crossed, c->order[!share.side][k]) <= share.at_most)
            return adc_length(crossed, c->order[!share.side][k]);
    return 0;
}

/* Gives the count of sweeps, or SIZE_MAX if more than `limit` are needed. It takes the longest
   lines first, unless the natural order saves a sweep. */
static size_t adc_colour_lines(adc_colourer *c, adc_share share, size_t limit) {
    size_t fewest = adc_fewest_colours(c, share), width = c->width;
    if (fewest > limit * width)
        return SIZE_MAX;
    size_t count = adc_colour_in_order(c, share, c->order[share.side], limit * width);
    size_t sweeps = count == SIZE_MAX ? limit + 1 : (count + width - 1) / width;
    if (sweeps > 1 && fewest <= (sweeps - 1) * width) {
        size_t natural = adc_colour_in_order(c, share, NULL, (sweeps - 1) * width);
        if (natural != SIZE_MAX)
            return (natural + width - 1) / width;
        if (count != SIZE_MAX)
            adc_colour_in_order(c, share, c->order[share.side], count);
    }
    return count == SIZE_MAX ? SIZE_MAX : sweeps;
}

// HELPER adc_choose_colours needs adc_colour_lines
/* Both sides may be seeded: the lines of `side` that are longer than `length` give their own
   entries, and the other side gives the rest. */
typedef struct {
    int side;
    size_t length;
    size_t sweeps[2];
    size_t cost;
} adc_choice;

/* In halves of a forward sweep. Each side that is seeded runs the function once. */
enum { ADC_RUN_COST = 1, ADC_FORWARD_COST = 2, ADC_REVERSE_COST = 3 };

/* Makes this the best choice if it costs less. */
static void adc_try_choice(adc_colourer *c, adc_choice *best, int side, size_t length) {
    adc_choice choice = {side, length, {0, 0}, 0};
    const adc_share shares[] = {{!side, 0, length}, {side, length, SIZE_MAX}};
    int count = length == SIZE_MAX ? 1 : 2;
    for (int k = 0; k < count; k++) {
        size_t each = shares[k].side ? ADC_REVERSE_COST : ADC_FORWARD_COST;
        choice.cost += ADC_RUN_COST;
        if (choice.cost + each >= best->cost)
            return;
        size_t sweeps = adc_colour_lines(c, shares[k], (best->cost - 1 - choice.cost) / each);
        if (sweeps == SIZE_MAX)
            return;
        choice.sweeps[shares[k].side] = sweeps;
        choice.cost += sweeps * each;
    }
    *best = choice;
    for (int k = 0; k < count; k++) {
        unsigned *colours = c->colours[shares[k].side];
        c->colours[shares[k].side] = c->best[shares[k].side];
        c->best[shares[k].side] = colours;
    }
}

/* Tries the lengths 4, 8, 16 and so on, where each takes other lines for the long ones. */
static void adc_try_both_sides(adc_colourer *c, adc_choice *best, int side) {
    const adc_lists *lines = &c->lines[side];
    size_t long_lines = lines->count;
    for (size_t length = 4; long_lines; length *= 2) {
        size_t before = long_lines;
        while (long_lines && adc_length(lines, c->order[side][long_lines - 1]) <= length)
            long_lines--;
        if (long_lines && long_lines < before)
            adc_try_choice(c, best, side, length);
    }
}

/* The budget grows until a choice fits it, so no time goes to one that needs far more colours. */
static adc_choice adc_choose_colours(adc_colourer *c, int has_forward, int has_reverse,
                                     int has_both) {
    for (size_t budget = 64;; budget *= 4) {
        adc_choice best = {-1, 0, {0, 0}, budget};
        if (has_forward)
            adc_try_choice(c, &best, 1, SIZE_MAX);
        if (has_reverse)
            adc_try_choice(c, &best, 0, SIZE_MAX);
        for (int side = 0; has_both && side < 2; side++)
            if (best.cost > 2 * ADC_RUN_COST + ADC_FORWARD_COST + ADC_REVERSE_COST)
                adc_try_both_sides(c, &best, side);
        if (best.side >= 0)
            return best;
    }
}

// HELPER adc_colour needs adc_choose_colours adc_sweeps
/* In a symmetric matrix, each line has the entries of both triangles. */
static adc_lists adc_list_lines(adc_plan *plan, int side) {
    size_t count = plan->count, lines = side ? plan->rows : plan->columns;
    if (!plan->is_symmetric)
        return adc_group(plan, lines, plan->index[side], plan->index[!side], count,
                         adc_plan_borrow);
    unsigned *ends = adc_plan_borrow(plan, count, 3 * sizeof *ends);
    for (size_t k = 0; k < count; k++) {
        unsigned row = plan->index[1][k], column = plan->index[0][k];
        ends[k] = row == column ? UINT32_MAX : row;
        ends[count + k] = column;
        ends[2 * count + k] = row;
    }
    return adc_group(plan, lines, ends, ends + count, 2 * count, adc_plan_borrow);
}

static unsigned *adc_longest_first(adc_plan *plan, const adc_lists *lines, size_t longest) {
    unsigned *keys = adc_plan_borrow(plan, lines->count, sizeof *keys);
    for (size_t line = 0; line < lines->count; line++)
        keys[line] = (unsigned)(longest - adc_length(lines, line));
    return adc_group(plan, longest + 1, keys, NULL, lines->count, adc_plan_borrow).items;
}

static adc_colourer adc_start_colouring(adc_plan *plan, size_t width) {
    size_t longest = plan->rows > plan->columns ? plan->rows : plan->columns;
    if (longest >= UINT32_MAX / width || plan->count > INT32_MAX)
        adc_plan_fail(plan, "a sparse matrix is too large to colour; cut the problem into parts");
    adc_colourer c = {.plan = plan, .width = width};
    c.taken = adc_plan_borrow(plan, longest, sizeof *c.taken);
    c.waiting = adc_plan_borrow(plan, longest, sizeof *c.waiting);
    for (int side = 0; side < 2 - plan->is_symmetric; side++) {
        c.lines[side] = c.lines[1] = adc_list_lines(plan, side);
        c.order[side] = c.order[1] = adc_longest_first(plan, &c.lines[side], longest);
        c.colours[side] = adc_plan_borrow(plan, c.lines[side].count, sizeof(unsigned));
        c.best[side] = adc_plan_borrow(plan, c.lines[side].count, sizeof(unsigned));
    }
    return c;
}

/* Gives the colour of the line of `side` from which an entry is read, and where it lies across
   that; or ADC_NO_COLOUR if the entry is read from the other side. */
static unsigned adc_source_of(const adc_colourer *c, const adc_choice *choice, int side,
                              size_t entry, size_t *across) {
    unsigned *const *index = c->plan->index;
    const unsigned *colours = c->best[side];
    int is_long = adc_length(&c->lines[choice->side], index[choice->side][entry]) > choice->length;
    if (is_long != (side == choice->side))
        return ADC_NO_COLOUR;
    int seeded = c->plan->is_symmetric ? colours[index[1][entry]] < colours[index[0][entry]] : side;
    *across = index[!seeded][entry];
    return colours[index[seeded][entry]];
}

static void adc_map_values(const adc_colourer *c, const adc_choice *choice, int side,
                           adc_sweeps *sweeps) {
    adc_plan *plan = c->plan;
    unsigned *keys = adc_plan_borrow(plan, plan->count, sizeof *keys);
    unsigned *cells = adc_plan_borrow(plan, plan->count, sizeof *cells);
    for (size_t k = 0; k < plan->count; k++) {
        size_t across = 0;
        unsigned colour = adc_source_of(c, choice, side, k, &across);
        keys[k] = colour == ADC_NO_COLOUR ? colour : (unsigned)(colour / c->width);
        cells[k] = (unsigned)(across * c->width + colour % c->width);
    }
    size_t count = choice->sweeps[side];
    sweeps->slots = adc_group(plan, count, keys, NULL, plan->count, adc_plan_take);
    sweeps->cells = adc_group(plan, count, keys, cells, plan->count, adc_plan_take).items;
}

static void adc_map_seeds(const adc_colourer *c, const adc_choice *choice, int side,
                          adc_sweeps *sweeps) {
    size_t count = c->lines[side].count;
    unsigned *keys = adc_plan_borrow(c->plan, count, sizeof *keys), *cells = c->waiting;
    for (size_t line = 0; line < count; line++) {
        unsigned colour = c->best[side][line];
        keys[line] = colour == ADC_NO_COLOUR ? colour : (unsigned)(colour / c->width);
        cells[line] = (unsigned)(line * c->width + colour % c->width);
    }
    sweeps->seeds = adc_group(c->plan, choice->sweeps[side], keys, cells, count, adc_plan_take);
}

/* Plans the sweeps, of `width` floats of `size` bytes. At least one side gets a plan. */
static void adc_colour(adc_plan *plan, size_t width, size_t size, int has_forward, int has_reverse,
                       int has_both) {
    adc_colourer c = adc_start_colouring(plan, width);
    adc_choice choice = adc_choose_colours(&c, has_forward, has_reverse, has_both);
    plan->cost = (double)choice.cost / ADC_FORWARD_COST;
    for (int side = 0; side < 2; side++) {
        if (side == choice.side && choice.length == SIZE_MAX)
            continue;
        adc_sweeps *sweeps = plan->sweeps[side] = adc_plan_take(plan, 1, sizeof *sweeps);
        adc_map_values(&c, &choice, side, sweeps);
        adc_map_seeds(&c, &choice, side, sweeps);
        for (int k = 0; k < 2; k++) {
            sweeps->shadows[k] = adc_plan_take(plan, c.lines[side ^ k].count, width * size);
            sweeps->bytes[k] = c.lines[side ^ k].count * width * size;
        }
    }
}

// HELPER adc_sweeps_of needs adc_sweeps
/* Null if that side is not seeded. */
static inline void *adc_sweeps_of(const adc_plan *plan, int side) { return plan->sweeps[side]; }

// HELPER adc_sweep_count needs adc_sweeps
static inline size_t adc_sweep_count(const adc_sweeps *sweeps) { return sweeps->slots.count; }

// HELPER adc_sweep_shadow needs adc_sweeps
static inline void *adc_sweep_shadow(const adc_sweeps *sweeps, int is_of_results) {
    return sweeps->shadows[is_of_results];
}

// HELPER adc_seed_sweep needs adc_sweeps
/* Puts a sweep's seeds in place of the last one's, and clears its results. */
static void TYPED(adc_seed_sweep)(adc_sweeps *sweeps, size_t sweep, int are_seeds_changed,
                                  int clears_results) {
    Scalar *seeds = sweeps->shadows[0];
    const unsigned *start = sweeps->seeds.start, *cells = sweeps->seeds.items;
    if (clears_results)
        memset(sweeps->shadows[1], 0, sweeps->bytes[1]);
    if (are_seeds_changed)
        memset(seeds, 0, sweeps->bytes[0]);
    else if (sweeps->seeded == sweep + 1)
        return;
    else if (sweeps->seeded)
        for (size_t k = start[sweeps->seeded - 1], end = start[sweeps->seeded]; k < end; k++)
            seeds[cells[k]] = 0;
    for (size_t k = start[sweep], end = start[sweep + 1]; k < end; k++)
        seeds[cells[k]] = 1;
    sweeps->seeded = sweep + 1;
}

// HELPER adc_recover needs adc_sweeps
/* Copies the values that a sweep has given. */
static void TYPED(adc_recover)(const adc_sweeps *sweeps, size_t sweep, Scalar *values) {
    const Scalar *results = sweeps->shadows[1];
    const unsigned *slots = sweeps->slots.items, *cells = sweeps->cells;
    size_t first = sweeps->slots.start[sweep], end = sweeps->slots.start[sweep + 1];
    if (first < end && slots[end - 1] - slots[first] == end - 1 - first) { /* They are adjacent. */
        values += slots[first];
        for (size_t k = first; k < end; k++)
            *values++ = results[cells[k]];
    } else {
        for (size_t k = first; k < end; k++)
            values[slots[k]] = results[cells[k]];
    }
}
