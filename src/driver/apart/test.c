// test.c: builds the code that works out each array's hull, and compares them.
//
// A bound may belong to an access that never happens, so its arithmetic may leave the range of an
// offset. It is done in unsigned numbers, and a term that may be that large is checked in a double.
#include "driver/apart/apart.h"

#include "analysis/loops/range.h"
#include "driver/members/members.h"
#include "opt/evaluate.h"
#include "opt/fold.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_WRITTEN_OUT = 12 }; // Pairs. More are compared in a loop.

// The variables that hold one array's hull.
typedef struct {
    Value *pointer, *start, *end;
} HullCells;

typedef struct {
    const ByteBound *bound;
    const Term *term;
} CheckedTerm;

typedef struct {
    const Forecast *forecast;
    Builder *b;
    PointerMap *arms; // From a path to the region that runs where it is taken.
    Value *holds;     // A variable: whether all conditions so far do.
    int64_t largest_coefficient;
    ARRAY(CheckedTerm) checked;
} Tester;

// ---- Hulls ----

static Builder where_guarded(Tester *tester, const OpPath *guards) {
    if (!guards)
        return *tester->b;
    Region *arm = pointer_map_find(tester->arms, guards);
    if (arm)
        return builder_within(tester->b, arm);
    Builder outer = where_guarded(tester, guards->outer);
    Builder inner = where_step_taken(tester->forecast, &outer, guards);
    pointer_map_set(tester->forecast->context, &tester->arms, guards, inner.region);
    return inner;
}

static void require(const Tester *tester, Builder *b, Value *condition) {
    ir_store(b, tester->holds, folded_binary(b, OP_AND, ir_load(b, tester->holds), condition));
}

// Requires the term to be so small that a sum of such terms fits an offset.
static void require_small(const Tester *tester, Builder *b, const Term *term, int64_t coefficient) {
    int bits = 8 * (int)type_size(ir_type(b, TYPE_OFFSET));
    long double most = ldexpl(1, bits - 1) / MAX_TERMS, limit = 1, largest = 1;
    while (10 * limit * coefficient <= most)
        limit *= 10;
    for (int i = 0; i < term->degree; i++) {
        Range range = value_range(term->factors[i]);
        largest *= fmaxl(-range.low, range.high);
    }
    if (largest <= limit || !term->degree)
        return;
    const Type *real = ir_type(b, TYPE_DOUBLE);
    Value *product = ir_convert(b, (Value *)term->factors[0], real);
    for (int i = 1; i < term->degree; i++)
        product = ir_mul(b, product, ir_convert(b, (Value *)term->factors[i], real));
    require(tester, b,
            ir_binary(b, OP_LT, ir_unary(b, OP_FABS, product), ir_constant(b, product, limit)));
}

// Notes that the term is checked wherever the bound counts, and returns whether it already was.
static bool was_checked(Tester *tester, const ByteBound *bound, const Term *term) {
    FOR_EACH (const CheckedTerm, checked, tester->checked)
        if (terms_are_alike(checked->term, term) && counts_wherever(checked->bound, bound))
            return true;
    PUSH(tester->forecast->context, tester->checked, ((CheckedTerm){bound, term}));
    return false;
}

static Value *evaluate_bound(Tester *tester, Builder *b, const ByteBound *bound) {
    Polynomial offset = bound->offset;
    for (int i = 0; i < offset.term_count; i++) {
        Term *term = &offset.terms[i];
        bool is_new = !was_checked(tester, bound, &bound->offset.terms[i]);
        for (const Value **factor = term->factors; factor < term->factors + term->degree;
             factor++) {
            Value *value = foresee(tester->forecast, b, bound->path, *factor);
            if (is_new && may_stand_for_negative(*factor) &&
                type_size(value->type) < (int64_t)sizeof(int64_t))
                require(tester, b, folded_compare(b, OP_LE, value, INT32_MAX));
            *factor = value;
        }
        if (is_new)
            require_small(tester, b, term, tester->largest_coefficient);
    }
    return evaluate_offset(b, offset);
}

static void set_pointer(const Tester *tester, Builder *b, HullCells cells, const ByteBound *bound) {
    Value *pointer = foresee(tester->forecast, b, bound->path, bound->base);
    ir_store(b, cells.pointer, ir_convert(b, pointer, cells.pointer->type->element));
}

static void add_bound(Tester *tester, HullCells cells, const ByteBound *bound) {
    Builder b = where_guarded(tester, bound->guards);
    Value *offset = evaluate_bound(tester, &b, bound);
    if (!bound->base) {
        require(tester, &b, folded_compare(&b, OP_GE, offset, 0));
        return;
    }
    Value *cell = bound->is_end ? cells.end : cells.start;
    ir_store(&b, cell,
             (bound->is_end ? folded_maximum : folded_minimum)(&b, ir_load(&b, cell), offset));
    set_pointer(tester, &b, cells, bound);
}

// If the call does not get as far as a member's pointer, the array may still be used elsewhere.
static void measure_whole(Tester *tester, HullCells cells, const BoundedArray *array) {
    const Wrapper *wrapper = tester->forecast->wrapper;
    Builder b = where_guarded(tester, array->start.guards);
    Value *count = array->length
                       ? length_of(&b, wrapper->derivative, array->length, wrapper->draft.primals)
                       : ir_size(b.module, 1);
    Polynomial bytes = polynomial_add((Polynomial){0}, type_size(array->start.base->type->element),
                                      polynomial_variable(count));
    require_small(tester, &b, bytes.terms, type_size(array->start.base->type->element));
    ir_store(&b, cells.end, evaluate_offset(&b, bytes));
    set_pointer(tester, &b, cells, &array->start);
    if (array->start.guards)
        require(tester, tester->b,
                ir_compare_with_zero(tester->b, OP_NE, ir_load(tester->b, cells.pointer)));
}

// So far the hull is that of one row, and its pointer is the table's. This stretches it from the
// lowest row to the highest.
static void span_rows(const Tester *tester, HullCells cells, const BoundedArray *rows) {
    const PointsTo *points_to = tester->forecast->activity->points_to;
    const Type *row = object_at(points_to, object_at(points_to, rows->object)->holder)->type;
    Value *count =
        foresee_elements(tester->forecast, tester->b, &rows->table, true, type_size(row));
    Value *table = ir_cast_pointer(tester->b, ir_load(tester->b, cells.pointer), row);
    Builder b = builder_if_nonzero(tester->b, table);
    b = builder_if_nonzero(&b, count);
    Value *first = ir_load(&b, table), *start = ir_load(&b, cells.start),
          *end = ir_load(&b, cells.end);
    ir_store(&b, cells.pointer, ir_convert(&b, first, cells.pointer->type->element));
    Op *loop = ir_for(&b, ir_size(b.module, 1), count, "row");
    b = builder_within(&b, loop->regions[0]);
    Value *pointer = ir_load(&b, ir_index(&b, table, loop_counter(loop)));
    Value *shift = distance_between_pointers(&b, first, pointer);
    for (int is_end = 0; is_end < 2; is_end++) {
        Value *cell = is_end ? cells.end : cells.start, *own = is_end ? end : start;
        Value *moved =
            ir_convert(&b, ir_add(&b, ir_convert(&b, own, shift->type), shift), own->type);
        require(tester, &b,
                ir_binary(&b, is_end ? OP_GE : OP_LE, moved, ir_convert(&b, shift, own->type)));
        ir_store(&b, cell,
                 (is_end ? folded_maximum : folded_minimum)(&b, ir_load(&b, cell), moved));
    }
}

static Value *new_cell(Builder *b, const Type *type, const char *array, const char *part) {
    const char *name = format(b->module->context, "%s_%s", array ? array : "array", part);
    return ir_zeroed_variable(b, type, name);
}

static const char *short_name(const Object *object) {
    if (object->kind == OBJECT_BEYOND)
        return object->member ? object->member->name : "rows";
    return object->global ? object->global->name : object->argument->name;
}

static HullCells new_cells(const Tester *tester, const Object *object) {
    Builder *b = tester->b;
    const char *name = short_name(object);
    HullCells cells = {.pointer = new_cell(b, ir_pointer_type(b, TYPE_VOID), name, "at")};
    cells.start = new_cell(b, ir_type(b, TYPE_OFFSET), name, "start");
    cells.end = new_cell(b, ir_type(b, TYPE_OFFSET), name, "end");
    return cells;
}

static void measure(Tester *tester, HullCells cells, const BoundedArray *array) {
    const Object *object = object_at(tester->forecast->activity->points_to, array->object);
    if (object->kind == OBJECT_ARGUMENT)
        set_pointer(tester, tester->b, cells, &(ByteBound){.base = object->argument});
    if (!array->hull.is_known)
        measure_whole(tester, cells, array);
    else
        FOR_EACH (const ByteBound, bound, array->hull.all)
            add_bound(tester, cells, bound);
    if (stands_for_rows(tester->forecast->activity->points_to, array->object))
        span_rows(tester, cells, array);
}

// ---- Pairs ----

static void require_apart(const Tester *tester, Builder *b, HullCells x, HullCells y) {
    Value *operands[] = {x.pointer, x.start, x.end, y.pointer, y.start, y.end};
    for (int i = 0; i < COUNT_OF(operands); i++)
        operands[i] = ir_load(b, operands[i]);
    require(tester, b, op_result(ir_op(b, OP_APART, COUNT_OF(operands), operands)));
}

static Value *new_column(Builder *b, const Value *cell, int count, const char *name) {
    const Type *type = type_sequence(b->module->types, TYPE_ARRAY, cell->type->element, count);
    return ir_decay(b, ir_variable(b, type, name));
}

static HullCells row_of(Builder *b, HullCells table, Value *index) {
    HullCells row = {.pointer = ir_index(b, table.pointer, index)};
    row.start = ir_index(b, table.start, index);
    row.end = ir_index(b, table.end, index);
    return row;
}

static void compare_in_loop(const Tester *tester, const HullCells *cells, int written, int count) {
    Builder *b = tester->b;
    HullCells table = {.pointer = new_column(b, cells->pointer, count, "arrays")};
    table.start = new_column(b, cells->start, count, "starts");
    table.end = new_column(b, cells->end, count, "ends");
    for (int i = 0; i < count; i++) {
        HullCells row = row_of(b, table, ir_int(b, i));
        ir_store(b, row.pointer, ir_load(b, cells[i].pointer));
        ir_store(b, row.start, ir_load(b, cells[i].start));
        ir_store(b, row.end, ir_load(b, cells[i].end));
    }
    Op *outer = ir_for(b, ir_int(b, 0), ir_int(b, written), "written");
    Builder body = builder_within(b, outer->regions[0]);
    Op *inner =
        ir_for(&body, folded_offset(&body, loop_counter(outer), 1), ir_int(b, count), "other");
    body = builder_within(b, inner->regions[0]);
    HullCells first = row_of(&body, table, loop_counter(outer));
    require_apart(tester, &body, first, row_of(&body, table, loop_counter(inner)));
}

// The written arrays come first, and each is compared with all that follow it.
static void compare(const Tester *tester, const HullCells *cells, int written, int count) {
    if (written * (2 * count - written - 1) / 2 > MOST_WRITTEN_OUT) {
        compare_in_loop(tester, cells, written, count);
        return;
    }
    for (int i = 0; i < written; i++)
        for (int k = i + 1; k < count; k++)
            require_apart(tester, tester->b, cells[i], cells[k]);
}

static int64_t largest_coefficient(const EntryTest *test) {
    int64_t largest = 1;
    FOR_EACH (const BoundedArray, array, test->arrays)
        FOR_EACH (const ByteBound, bound, array->hull.all)
            for (int i = 0; i < bound->offset.term_count; i++) {
                int64_t size = llabs(bound->offset.terms[i].coefficient);
                largest = bound->offset.terms[i].degree && size > largest ? size : largest;
            }
    return largest;
}

TestOutcome build_entry_test(const EntryTest *test) {
    const Forecast *forecast = test->forecast;
    Builder *b = &forecast->wrapper->draft.b;
    Tester tester = {
        forecast, b,
        .holds = ir_variable_with(b, ir_type(b, TYPE_BOOL), ir_bool(b->module, true), "are_apart"),
        .largest_coefficient = largest_coefficient(test)};
    int count = test->arrays.count, written = 0;
    HullCells *cells = NEW_ARRAY(forecast->context, HullCells, count);
    int *places = NEW_ARRAY(forecast->context, int, count);
    for (int i = 0, last = count; i < count; i++) {
        const BoundedArray *array = &test->arrays.items[i];
        places[i] = array->is_written ? written++ : --last;
        cells[places[i]] =
            new_cells(&tester, object_at(forecast->activity->points_to, array->object));
    }
    for (int i = 0; i < count; i++)
        measure(&tester, cells[places[i]], &test->arrays.items[i]);
    compare(&tester, cells, written, count);
    TestOutcome outcome = {.are_apart = ir_load(b, tester.holds)};
    for (int i = 0; i < count; i++)
        PUSH(forecast->context, outcome.pointers, ir_load(b, cells[places[i]].pointer));
    return outcome;
}
