// arguments.c: lays out a function's arguments and their shadows, as their shapes say.
#include "arguments.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// ---- Memory ----

static void *require_memory(void *memory) {
    if (memory && memory != MAP_FAILED)
        return memory;
    (void)fputs("out of memory; is a size too large?\n", stderr);
    _exit(EXIT_FAILURE);
}

void *adc_allocate(size_t count, size_t size) { return require_memory(calloc(count + 1, size)); }

static void *map(size_t size, int sharing) {
    return require_memory(mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
}

void *adc_allocate_shared(size_t size) { return map(size + 1, MAP_SHARED); }

const char *adc_format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    size_t length = (size_t)vsnprintf(NULL, 0, pattern, arguments);
    va_end(arguments);
    char *text = adc_allocate(length, 1);
    va_start(arguments, pattern);
    (void)vsnprintf(text, length + 1, pattern, arguments);
    va_end(arguments);
    return text;
}

// A process may have only so many mappings, so the rest of a great many blocks go unguarded.
static char *guarded_memory(size_t size, size_t blocks_so_far) {
    enum { MOST_GUARDED = 1000 };
    if (blocks_so_far > MOST_GUARDED)
        return adc_allocate(size, 1);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), capacity = (size + page - 1) / page * page;
    char *memory = map(capacity + page, MAP_PRIVATE);
    (void)mprotect(memory + capacity, page, PROT_NONE);
    return memory + capacity - size;
}

// ---- Numbers ----

// Steele, Lea and Flood's SplitMix64.
double adc_draw(uint64_t *state, Range range) {
    uint64_t bits = *state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return range.low + (range.high - range.low) * 0x1p-53 * (double)((bits ^ bits >> 31) >> 11);
}

double adc_draw_signed(uint64_t *state) {
    double number = adc_draw(state, (Range){-0.5, 0.5});
    return number < 0 ? number - 0.5 : number + 0.5;
}

// NUMBER(shape kind, C type). A member of a packed struct is not aligned, hence memcpy.
#ifdef __FLT16_MAX__
#define HALF_NUMBER(NUMBER) NUMBER(SHAPE_FLOAT, _Float16)
#else
#define HALF_NUMBER(NUMBER)
#endif
#ifdef __SIZEOF_FLOAT128__
#define QUAD_NUMBER(NUMBER) NUMBER(SHAPE_FLOAT, __float128)
#else
#define QUAD_NUMBER(NUMBER)
#endif
#define FLOAT_NUMBERS(NUMBER)                                                                      \
    NUMBER(SHAPE_FLOAT, double)                                                                    \
    NUMBER(SHAPE_FLOAT, float) NUMBER(SHAPE_FLOAT, long double) HALF_NUMBER(NUMBER)
#define INTEGER_NUMBERS(NUMBER)                                                                    \
    NUMBER(SHAPE_INTEGER, int8_t)                                                                  \
    NUMBER(SHAPE_INTEGER, int16_t)                                                                 \
    NUMBER(SHAPE_INTEGER, int32_t) NUMBER(SHAPE_INTEGER, int64_t) NUMBER(SHAPE_INTEGER, __int128)

double adc_load(const Element *place, const char *address) {
#define LOAD(shape_kind, Type)                                                                     \
    if (place->shape->kind == (shape_kind) && place->shape->size == sizeof(Type)) {                \
        Type number;                                                                               \
        memcpy(&number, address, sizeof number);                                                   \
        return (double)number;                                                                     \
    }
    if (place->shape->is_quad) {
        QUAD_NUMBER(LOAD)
    }
    FLOAT_NUMBERS(LOAD)
    INTEGER_NUMBERS(LOAD)
    abort();
}

void adc_store(const Element *place, char *address, long double value) {
#define STORE(shape_kind, Type, source)                                                            \
    if (place->shape->kind == (shape_kind) && place->shape->size == sizeof(Type)) {                \
        memcpy(address, &(Type){(Type)(source)}, sizeof(Type));                                    \
        return;                                                                                    \
    }
#define STORE_FLOAT(shape_kind, Type) STORE(shape_kind, Type, value)
#define STORE_INTEGER(shape_kind, Type) STORE(shape_kind, Type, (__int128)value)
    if (place->shape->is_quad) {
        QUAD_NUMBER(STORE_FLOAT)
    }
    FLOAT_NUMBERS(STORE_FLOAT)
    INTEGER_NUMBERS(STORE_INTEGER)
}

// ---- Names ----

// What a member's name follows.
static const char *member_prefix(const Element *record, const char *(*name)(const Element *place)) {
    if (record->parent && record->parent->shape->is_single)
        return adc_format("%s->", name(record->parent));
    if (record->parent && record->parent->shape->kind == SHAPE_RECORD && !record->shape->name)
        return member_prefix(record->parent, name);
    return adc_format("%s.", name(record));
}

const char *adc_name(const Element *place) {
    if (!place->parent)
        return place->shape->name;
    if (place->parent->shape->kind == SHAPE_RECORD)
        return adc_format("%s%s", member_prefix(place->parent, adc_name), place->shape->name);
    return adc_format("%s[%zu]", adc_name(place->parent), place->index);
}

const char *adc_pattern(const Element *place) {
    if (!place->parent)
        return place->shape->name;
    if (place->parent->shape->kind == SHAPE_RECORD)
        return adc_format("%s%s", member_prefix(place->parent, adc_pattern), place->shape->name);
    return adc_format("%s[]", adc_pattern(place->parent));
}

// ---- Laying out ----

// A length may be read from a record or from an array of integers, so those are laid out first.
typedef enum { STAGE_FIXED, STAGE_COMPUTED, STAGE_COMPUTED_FLOATS, STAGE_COUNT } Stage;

typedef struct {
    Arguments arguments;
    Elements pointers[STAGE_COUNT];
    Elements numbers;
    size_t block_count;
} Layout;

// The capacity doubles whenever the count reaches a power of two.
static void add_place(Elements *places, const Element *place) {
    size_t count = places->count++;
    if ((count & (count - 1)) == 0)
        places->items = (const Element **)require_memory(
            realloc((void *)places->items, (2 * count + 1) * sizeof *places->items));
    places->items[count] = place;
}

static char *add_block(Layout *layout, size_t size, const Element *pointer, bool is_written) {
    Block *block = adc_allocate(1, sizeof *block);
    *block = (Block){guarded_memory(size, layout->block_count++), size, pointer, is_written,
                     layout->arguments.blocks};
    layout->arguments.blocks = block;
    return block->start;
}

static bool holds_observed(const Shape *shape) {
    for (; shape; shape = shape->next)
        if ((shape->uses & IS_OBSERVED) || holds_observed(shape->part))
            return true;
    return false;
}

static Stage stage_of(const Shape *pointer) {
    if (!pointer->length)
        return STAGE_FIXED;
    return pointer->part->kind == SHAPE_FLOAT ? STAGE_COMPUTED_FLOATS : STAGE_COMPUTED;
}

static void lay_out(Layout *layout, const Element *place);

// Gives the element the addresses that lie `offset` bytes after those of `start`.
static void place_after(Element *element, const Element *start, size_t offset) {
    element->primal = start->primal + offset;
    for (int set = 0; set < SET_COUNT; set++)
        element->shadows[set] = start->shadows[set] + offset;
}

static Element new_blocks(Layout *layout, size_t size, const Element *pointer, bool is_written) {
    Element start = {.primal = add_block(layout, size, pointer, is_written)};
    for (int set = 0; set < SET_COUNT; set++)
        start.shadows[set] = set == SET_SHADOWS || layout->arguments.problem->form_count
                                 ? add_block(layout, size, pointer, false)
                                 : start.shadows[SET_SHADOWS];
    return start;
}

// `start` has the addresses of the first.
static void lay_out_elements(Layout *layout, const Element *parent, const Element *start,
                             size_t count) {
    const Shape *shape = parent->shape->part;
    Element *elements = adc_allocate(count, sizeof *elements);
    for (size_t i = 0; i < count; i++) {
        elements[i] = (Element){parent, shape, i, parent->root};
        place_after(&elements[i], start, i * shape->size);
        lay_out(layout, &elements[i]);
    }
}

static void lay_out_members(Layout *layout, const Element *record) {
    for (const Shape *shape = record->shape->part; shape; shape = shape->next) {
        Element *member = adc_allocate(1, sizeof *member);
        *member = (Element){record, shape, .root = record->root};
        place_after(member, record, shape->offset);
        lay_out(layout, member);
    }
}

static void lay_out(Layout *layout, const Element *place) {
    const Shape *shape = place->shape;
    Setting *setting = shape->setting;
    if (shape->kind == SHAPE_POINTER)
        add_place(&layout->pointers[stage_of(shape)], place);
    else if (shape->kind == SHAPE_FUNCTION)
        for (int set = 0; set < SET_COUNT; set++)
            shape->bind(&(void *){place->primal}, &(void *){place->shadows[set]});
    else if (shape->kind == SHAPE_ARRAY)
        lay_out_elements(layout, place, place, shape->count);
    else if (shape->kind == SHAPE_RECORD)
        lay_out_members(layout, place);
    else
        add_place(&layout->numbers, place);
    if (setting)
        adc_store(place, place->primal, setting->values[setting->used++ % setting->count]);
}

static void follow(Layout *layout, const Element *pointer) {
    const Shape *shape = pointer->shape;
    size_t count = shape->length ? shape->length(layout->arguments.primals, NULL) : shape->count;
    size_t size = 0;
    if (__builtin_mul_overflow(count, shape->part->size, &size) || size > PTRDIFF_MAX)
        require_memory(NULL);
    Element start = new_blocks(layout, size, pointer, holds_observed(shape->part));
    memcpy(pointer->primal, (const void *)&start.primal, sizeof start.primal);
    for (int set = 0; set < SET_COUNT; set++)
        memcpy(pointer->shadows[set], (const void *)&start.shadows[set], sizeof start.primal);
    lay_out_elements(layout, pointer, &start, count);
}

static void follow_pointers(Layout *layout) {
    size_t followed[STAGE_COUNT] = {0};
    for (int stage = 0; stage < STAGE_COUNT;) {
        if (followed[stage] == layout->pointers[stage].count) {
            stage++;
        } else {
            follow(layout, layout->pointers[stage].items[followed[stage]++]);
            stage = 0;
        }
    }
}

static void sort_number(Arguments *arguments, const Element *place) {
    const Setting *setting = place->shape->setting;
    if (setting && setting->count != 1 && setting->count != setting->used && !arguments->error)
        arguments->error = adc_format("--set gives %zu values for '%s', which has %zu",
                                      setting->count, setting->route, setting->used);
    if (place->shape->uses & IS_INPUT)
        add_place(&arguments->inputs, place);
    if (place->shape->uses & IS_OUTPUT)
        add_place(&arguments->outputs, place);
    if (place->shape->uses & IS_OBSERVED)
        add_place(&arguments->observed, place);
    if (place->shape->uses & IS_DRAWN)
        add_place(&arguments->drawn, place);
}

Arguments adc_make_arguments(const Problem *problem) {
    size_t count = (size_t)problem->root_count;
    void **primals = (void **)adc_allocate(count, sizeof *primals);
    void **shadows = (void **)adc_allocate(SET_COUNT * count + SLOT_COUNT, sizeof *shadows);
    Layout layout = {.arguments = {.problem = problem, .primals = primals, .shadows = shadows}};
    for (size_t i = 0; i < count; i++) {
        Element start = new_blocks(&layout, problem->roots[i]->size, NULL, false);
        primals[i] = start.primal;
        for (size_t set = 0; set < SET_COUNT; set++)
            shadows[set * count + i] = start.shadows[set];
    }
    problem->bind(primals, shadows);
    Element *roots = adc_allocate(count, sizeof *roots);
    for (int i = 0; i < problem->root_count; i++) {
        roots[i] = (Element){NULL, problem->roots[i], 0, i, primals[i]};
        for (size_t set = 0; set < SET_COUNT; set++)
            roots[i].shadows[set] = shadows[set * count + (size_t)i];
        lay_out(&layout, &roots[i]);
    }
    follow_pointers(&layout);
    for (int root = 0; root < problem->root_count; root++)
        for (size_t i = 0; i < layout.numbers.count; i++)
            if (layout.numbers.items[i]->root == root)
                sort_number(&layout.arguments, layout.numbers.items[i]);
    return layout.arguments;
}

void **adc_slot_of(const Arguments *arguments, MatrixSlot slot) {
    return arguments->shadows + (size_t)SET_COUNT * (size_t)arguments->problem->root_count + slot;
}
