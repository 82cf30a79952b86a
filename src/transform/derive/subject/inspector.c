// inspector.c: tests at run time that an array with computed subscripts is scratch in a loop.
//
//     for frame:                                for j:
//         for j:                                    if (marks[parent[j]] is unset) it is READ
//             w[j] = f(w[parent[j]], frame)         if (marks[j] is READ) the test fails
//                                                   marks[j] is FILLED
//
// If every iteration takes the same subscripts in the same order, then one dry run of them, the
// *inspector*, shows whether any iteration reads what an earlier one wrote. An integer or a pointer
// is *steady* if it goes through the same values in each iteration. The inspector repeats only
// those, and only where the loop's first iteration would compute them. Under a branch or in a loop
// that is not steady, it takes each read to happen and no write to fill its cell.
#include "transform/derive/subject/versions.h"

#include "analysis/loops/scratch.h"
#include "opt/evaluate.h"
#include "opt/fold.h"

enum { MOST_VISITS = 32 };

typedef enum { MARK_UNSET, MARK_READ, MARK_FILLED, MARK_MAYBE_WRITTEN } CellMark;

// Neighbouring accesses of one kind.
typedef struct {
    const Op *last;
    CellMark mark;
    Polynomial start, end;
} CellVisit;

struct ScratchInspection {
    const Activity *activity;
    Context *context;
    Op *loop;
    int object;
    const Op *allocation;
    PointerSet *steady; // Of the values within the loop.
    ARRAY(CellVisit) visits;
};

// ---- What is steady ----

static bool is_steady(const ScratchInspection *inspection, const Value *value) {
    return !ir_is_defined_within(value, inspection->loop) ||
           pointer_set_has(inspection->steady, value);
}

static bool has_steady_operands(const ScratchInspection *inspection, const Op *op, int count) {
    for (int i = 0; i < count; i++)
        if (!is_steady(inspection, op_operand(op, i)) || is_float(op_operand(op, i)->type))
            return false;
    return true;
}

static bool has_steady_control(const ScratchInspection *inspection, const Op *op) {
    return op->region_count && op->code != OP_LOOP &&
           has_steady_operands(inspection, op, op->code == OP_FOR ? 2 : 1);
}

static bool loads_unchanged(const ScratchInspection *inspection, const Op *op) {
    const EffectTable *effects = inspection->activity->effects;
    return op->code == OP_LOAD && op_is_plain(op) &&
           !bitset_intersects(&effects_of(effects, op)->reads,
                              &effects_of(effects, inspection->loop)->clobbers);
}

static bool gives_steady(const ScratchInspection *inspection, const Op *op, const Value *result) {
    if (is_float(result->type))
        return false;
    if (op->code == OP_IF)
        return has_steady_control(inspection, op) &&
               is_steady(inspection, op_yielded(op, 0, result->position)) &&
               is_steady(inspection, op_yielded(op, 1, result->position));
    return (op_is_pure(op) || loads_unchanged(inspection, op)) &&
           has_steady_operands(inspection, op, op->operands.count);
}

static bool is_steady_polynomial(const ScratchInspection *inspection, Polynomial polynomial) {
    FOR_EACH_FACTOR (factor, polynomial)
        if (!is_steady(inspection, *factor))
            return false;
    return polynomial_is_modest(polynomial);
}

// ---- Visits ----

static bool join_visits(CellVisit *visit, const CellVisit *earlier) {
    if (polynomial_equal(earlier->end, visit->start))
        visit->start = earlier->start;
    else if (polynomial_equal(earlier->start, visit->end))
        visit->end = earlier->end;
    else
        return polynomial_equal(earlier->start, visit->start) &&
               polynomial_equal(earlier->end, visit->end);
    return true;
}

// Within a run of one kind, the order does not matter.
static void add_visit(ScratchInspection *inspection, CellVisit visit) {
    for (int i = inspection->visits.count - 1; i >= 0; i--) {
        CellVisit *earlier = &inspection->visits.items[i];
        if (earlier->mark != visit.mark || earlier->last->parent != visit.last->parent)
            break;
        if (join_visits(&visit, earlier)) {
            *earlier = POP(inspection->visits);
            i = inspection->visits.count;
        }
    }
    PUSH(inspection->context, inspection->visits, visit);
}

static bool visit_touch(ScratchInspection *inspection, const Touch *touch, bool is_sure) {
    if (!bitset_has(pointees(inspection->activity->points_to, touch->pointer), inspection->object))
        return true;
    Extent extent = extent_of(touch);
    CellMark write = is_sure ? MARK_FILLED : MARK_MAYBE_WRITTEN;
    add_visit(inspection, (CellVisit){touch->op, touch->kind == TOUCH_READS ? MARK_READ : write,
                                      extent.start, extent.end});
    return extent.base == op_result(inspection->allocation) &&
           is_steady_polynomial(inspection, extent.start) &&
           is_steady_polynomial(inspection, extent.end);
}

static bool visit_op(ScratchInspection *inspection, Op *op, bool is_sure) {
    const Effects *effects = effects_of(inspection->activity->effects, op);
    if (!bitset_has(&effects->reads, inspection->object) &&
        !bitset_has(&effects->clobbers, inspection->object))
        return true;
    if (!op_is_plain(op) ||
        !(op->code == OP_LOAD || op->code == OP_STORE || op_is_copy_or_fill(op)))
        return false;
    TouchList touches = {0};
    add_touches(inspection->context, &touches, op);
    while (touches.count) // A copy reads first.
        if (!visit_touch(inspection, &POP(touches), is_sure))
            return false;
    return true;
}

// The region is sure if the inspector knows when it runs.
static bool survey_region(ScratchInspection *inspection, const Region *region, bool is_sure) {
    FOR_EACH_OP (op, region) {
        bool is_followed = has_steady_control(inspection, op);
        if (is_followed && op->code == OP_FOR)
            pointer_set_add(inspection->context, &inspection->steady, loop_counter(op));
        for (int i = 0; i < op->region_count; i++)
            if (!survey_region(inspection, op->regions[i], is_sure && is_followed))
                return false;
        if (op_ends_program(op) ||
            (!op->region_count && op->code != OP_YIELD && !visit_op(inspection, op, is_sure)))
            return false;
        FOR_EACH (Value *const, result, op->results)
            if (is_sure && gives_steady(inspection, op, *result))
                pointer_set_add(inspection->context, &inspection->steady, *result);
    }
    return true;
}

// ---- Choosing ----

static bool goes_through_table(const ScratchInspection *inspection, const CellVisit *visit) {
    Polynomial start = visit->start;
    FOR_EACH_FACTOR (factor, start)
        if (ir_defined_by(*factor, OP_LOAD) && ir_is_defined_within(*factor, inspection->loop))
            return true;
    return false;
}

// As in `w[j] = f(w[parent[j]])`, but not in `w[node[j]] += ...`.
static bool feeds_other_cell(const ScratchInspection *inspection, const CellVisit *read) {
    bool feeds = false;
    FOR_EACH (const CellVisit, write, inspection->visits) {
        if (write->mark == MARK_READ ||
            op_innermost_loop(write->last) != op_innermost_loop(read->last))
            continue;
        if (polynomial_equal(write->start, read->start))
            return false;
        feeds = true;
    }
    return feeds;
}

// A guess, which spares a loop that steps through time a second version that would never run.
static bool seems_to_be_scratch(const ScratchInspection *inspection) {
    FOR_EACH (const CellVisit, visit, inspection->visits)
        if (visit->mark == MARK_READ && goes_through_table(inspection, visit) &&
            feeds_other_cell(inspection, visit))
            return true;
    return is_unset_before(inspection->activity, inspection->loop, inspection->object);
}

ScratchInspection *plan_inspection(const Activity *activity, Op *loop, int object) {
    const Module *module = activity->program->module;
    const Op *allocation = object_at(activity->points_to, object)->allocation;
    const Effects *effects = effects_of(activity->effects, loop);
    bool has_heap = !module->is_freestanding && module->target.dialect == DIALECT_C;
    if (!allocation || op_contains(loop, allocation) || effects->is_observable ||
        effects->has_barrier || (allocation->code != OP_VARIABLE && !has_heap))
        return NULL;
    ScratchInspection *inspection = NEW(context_of(activity), ScratchInspection);
    *inspection = (ScratchInspection){activity, context_of(activity), loop,
                                      object,   allocation,           .steady = NULL};
    bool is_possible = survey_region(inspection, loop->regions[0], true) &&
                       inspection->visits.count > 0 && inspection->visits.count <= MOST_VISITS;
    return is_possible && seems_to_be_scratch(inspection) ? inspection : NULL;
}

// ---- Building ----

typedef struct {
    const ScratchInspection *inspection;
    int64_t cell_bytes;
    Value *marks, *count; // One for each cell.
    Value *holds;         // A variable.
    ValueMap map;
} Inspector;

static int64_t cell_bytes_of(const ScratchInspection *inspection) {
    int64_t bytes = 0;
    FOR_EACH (const CellVisit, visit, inspection->visits)
        bytes =
            polynomial_common_divisor(visit->start, polynomial_common_divisor(visit->end, bytes));
    return bytes ? bytes : 1;
}

static Value *cell_at(const Inspector *inspector, Builder *b, Polynomial offset) {
    FOR_EACH_FACTOR (factor, offset)
        *factor = value_map_get(&inspector->map, (Value *)*factor);
    for (int i = 0; i < offset.term_count; i++)
        offset.terms[i].coefficient /= inspector->cell_bytes;
    return evaluate_polynomial(b, offset, ir_type(b, TYPE_SIZE));
}

static void require(const Inspector *inspector, Builder *b, Value *condition) {
    ir_store(b, inspector->holds, ir_binary(b, OP_AND, ir_load(b, inspector->holds), condition));
}

static void mark_cell(const Inspector *inspector, Builder *b, Value *cell, CellMark mark) {
    Value *address = ir_index(b, inspector->marks, cell);
    Value *old = ir_named(ir_load(b, address), "mark"), *next = ir_constant(b, old, mark);
    CellMark clash = mark == MARK_READ ? MARK_MAYBE_WRITTEN : MARK_READ;
    require(inspector, b, ir_binary(b, OP_NE, old, ir_constant(b, old, clash)));
    if (mark != MARK_FILLED)
        next = ir_select(b, ir_compare_with_zero(b, OP_EQ, old), next, old);
    ir_store(b, address, next);
}

static void mark_visit(const Inspector *inspector, Builder *b, const CellVisit *visit) {
    Value *first = cell_at(inspector, b, visit->start);
    Value *length = cell_at(inspector, b, polynomial_subtract(visit->end, visit->start));
    Value *fits = ir_binary(b, OP_LE, length, inspector->count);
    Value *last_start = ir_sub(b, inspector->count, length);
    fits = ir_binary(b, OP_AND, fits, ir_binary(b, OP_LE, first, last_start));
    require(inspector, b, fits);
    Builder inner = builder_if(b, fits);
    if (!ir_is_integer(length, 1)) {
        Op *cells = ir_for(&inner, first, ir_add(&inner, first, length), "cell");
        cells->flags = OP_FALLBACK;
        inner = builder_within(&inner, cells->regions[0]);
        first = loop_counter(cells);
    }
    mark_cell(inspector, &inner, first, visit->mark);
}

static void inspect_region(Inspector *inspector, Builder *b, const Region *region);

static void inspect_control(Inspector *inspector, Builder *b, const Op *op) {
    ValueMap *map = &inspector->map;
    Value *first = value_map_get(map, op_operand(op, 0));
    Op *copy = op->code == OP_IF
                   ? ir_if(b, first)
                   : ir_for_like(b, op, first, value_map_get(map, op_operand(op, 1)), map);
    if (op->code == OP_FOR)
        copy->flags |= OP_FALLBACK;
    for (int i = 0; i < op->region_count; i++) {
        Builder inner = builder_within(b, copy->regions[i]);
        inspect_region(inspector, &inner, op->regions[i]);
    }
    FOR_EACH (Value *const, result, op->results) {
        int position = (*result)->position;
        if (is_steady(inspector->inspection, *result))
            value_map_set(map, *result,
                          ir_if_result(b->module, copy,
                                       value_map_get(map, op_yielded(op, 0, position)),
                                       value_map_get(map, op_yielded(op, 1, position))));
    }
}

static void inspect_region(Inspector *inspector, Builder *b, const Region *region) {
    const ScratchInspection *inspection = inspector->inspection;
    FOR_EACH_OP (op, region) {
        if (has_steady_control(inspection, op))
            inspect_control(inspector, b, op);
        else if (op->results.count && is_steady(inspection, op_result(op)))
            clone_op(b, op, &inspector->map);
        else
            for (int i = 0; i < op->region_count; i++)
                inspect_region(inspector, b, op->regions[i]);
        FOR_EACH (const CellVisit, visit, inspection->visits)
            if (visit->last == op)
                mark_visit(inspector, b, visit);
    }
}

// Gives a builder for the code that uses them.
static Builder allocate_marks(Inspector *inspector, Builder *b) {
    const Op *allocation = inspector->inspection->allocation;
    const Type *mark = ir_type(b, TYPE_UNSIGNED_CHAR);
    inspector->count = folded_binary(b, OP_DIV, allocation_bytes(b, allocation),
                                     ir_size(b->module, inspector->cell_bytes));
    if (allocation->code == OP_VARIABLE) {
        const Type *array =
            type_sequence(b->module->types, TYPE_ARRAY, mark, inspector->count->integer + 1);
        Value *marks = ir_variable(b, array, "marks");
        ir_clear(b, marks);
        inspector->marks = ir_decay(b, marks);
        return *b;
    }
    Value *block = ir_typed(b, OP_CALLOC, ir_pointer_type(b, TYPE_VOID), 2,
                            (Value *[]){inspector->count, ir_size(b->module, 1)});
    inspector->marks = ir_named(ir_cast_pointer(b, block, mark), "marks");
    Value *is_allocated = ir_compare_with_zero(b, OP_NE, block);
    require(inspector, b, is_allocated);
    Builder inner = builder_if(b, is_allocated);
    ir_op(b, OP_FREE, 1, &block);
    return inner;
}

Value *build_inspector(Builder *b, const ScratchInspection *inspection) {
    Op *loop = inspection->loop;
    Value *yes = ir_bool(b->module, true);
    Inspector inspector = {inspection, cell_bytes_of(inspection),
                           .holds = ir_variable_with(b, yes->type, yes, "is_scratch"),
                           .map = {.context = inspection->context}};
    Builder inner = builder_if(
        b, loop->code == OP_FOR ? ir_binary(b, OP_LT, op_operand(loop, 0), op_operand(loop, 1))
                                : NULL);
    inner = allocate_marks(&inspector, &inner);
    inspect_region(&inspector, &inner, loop->regions[0]);
    take_for_scratch(b->module, loop, inspection->allocation);
    return ir_load(b, inspector.holds);
}
