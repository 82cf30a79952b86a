// sets.c: what each op does to the sets of inputs that its values depend on.
//
// For a Hessian, an op that is not linear also leaves a node that says which of its operands' sets
// meet in second derivatives. That counts only if an output turns out to depend on the node.
#include "transform/sparse/sets.h"

static bool is_empty(const Value *set) { return !set || ir_is_constant(set); }

Value *as_handle(Builder *b, Value *set) {
    const Type *type = ir_type(b, TYPE_FLOAT);
    return set ? ir_convert(b, set, type) : ir_zero(b->module, type);
}

Value *combine_sets(const PatternWalk *walk, Builder *b, Value *first, Value *second,
                    unsigned curvature) {
    if (is_empty(first))
        curvature &= CURVED_IN_SECOND;
    if (is_empty(second))
        curvature &= CURVED_IN_FIRST;
    if (walk->goal != FINDS_HESSIAN)
        curvature = CURVED_NOWHERE;
    if (!curvature && (is_empty(first) || is_empty(second) || first == second))
        return is_empty(first) ? second : first;
    Value *x = as_handle(b, first), *y = as_handle(b, second);
    return ir_call_helper(b, "adc_combine", x->type,
                          ARGUMENTS(walk->run.state, x, y, ir_int(b, curvature)));
}

Value *join_sets(const PatternWalk *walk, Builder *b, Value *first, Value *second) {
    Value *joined = combine_sets(walk, b, first, second, CURVED_NOWHERE);
    return joined ? ir_convert(b, joined, (first ? first : second)->type) : NULL;
}

static Value *set_where(Builder *b, Value *condition, Value *set) {
    return is_empty(set) ? set : ir_zero_unless(b, condition, set);
}

void give_set(const PatternWalk *walk, Builder *b, const Value *result, Value *set) {
    if (is_float(result->type))
        set_tangent(walk->sweep, result, set ? ir_convert(b, set, result->type) : NULL);
}

// ---- Arithmetic ----

// The pieces of `fabs` and its kin are linear, and their corners have no second derivative.
static bool is_linear(const Op *op) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUM:
    case OP_SUB:
    case OP_NEG:
    case OP_CONVERT:
    case OP_GRAFT:
    case OP_NARROW:
    case OP_NARROW_INEXACT:
    case OP_FMAX:
    case OP_FMIN:
    case OP_FDIM:
    case OP_FABS:
    case OP_COPYSIGN:
    case OP_FMOD:
    case OP_REMAINDER:
    case OP_FRACTION:
    case OP_MANTISSA:
    case OP_LDEXP:
    case OP_SCALBN:
    case OP_SCALBLN:
    case OP_NEXTAFTER:
    case OP_NEXTTOWARD:
        return true;
    default:
        return false;
    }
}

Value *set_of_operands(const PatternWalk *walk, Builder *b, const Op *op, int first, int count) {
    Value *set = NULL;
    for (int i = first; i < first + count; i++)
        if (is_float(op_operand(op, i)->type) && (op->code == OP_CALL || has_partial(op, i)))
            set = combine_sets(walk, b, set, tangent_or_null(walk->sweep, op_operand(op, i)),
                               CURVED_NOWHERE);
    return set;
}

static Value *unless_zero(const PatternWalk *walk, Builder *b, Value *coefficient, Value *set) {
    ValueList factors = {0};
    find_zero_factors(walk->structure, coefficient, &factors);
    FOR_EACH (Value *const, factor, factors)
        set = set_where(b, ir_compare_with_zero(b, OP_NE, primal_of(walk->sweep, *factor)), set);
    return set;
}

// Each of its two sides has `width` operands.
static Value *set_of_product(const PatternWalk *walk, Builder *b, const Op *op, int width,
                             unsigned curvature) {
    if (width == 1 && (ir_is_real(op_operand(op, 0), 0) ||
                       (curvature == CURVED_ACROSS && ir_is_real(op_operand(op, 1), 0))))
        return NULL;
    Value *first = set_of_operands(walk, b, op, 0, width);
    Value *second = set_of_operands(walk, b, op, width, width);
    if (op->code == OP_MUL || op->code == OP_FMA) {
        first = unless_zero(walk, b, op_operand(op, 1), first);
        second = unless_zero(walk, b, op_operand(op, 0), second);
    }
    return combine_sets(walk, b, first, second, curvature);
}

// An exponent from a constant table, such as a reaction's order, is often 0 or 1.
static Value *set_of_power(const PatternWalk *walk, Builder *b, const Op *op) {
    Value *exponent = op_operand(op, 1);
    if (ir_is_real(exponent, 0))
        return NULL;
    Value *set = unless_zero(walk, b, exponent, set_of_operands(walk, b, op, 0, 2));
    if (ir_is_real(exponent, 1) || is_empty(set))
        return set;
    Value *curved = combine_sets(walk, b, set, NULL, CURVED_IN_FIRST);
    ValueList factors = {0};
    find_zero_factors(walk->structure, exponent, &factors);
    if (!factors.count || factors.items[0] != exponent)
        return curved;
    Value *is_one =
        ir_binary(b, OP_EQ, primal_of(walk->sweep, exponent), ir_constant(b, exponent, 1));
    return ir_select(b, is_one, as_handle(b, set), as_handle(b, curved));
}

static Value *set_of_choice(const PatternWalk *walk, Builder *b, const Op *op) {
    Value *outlook = outlook_of(walk, b, op_operand(op, 0));
    Value *first = set_where(b, outlook_allows(b, outlook, MAY_BE_NONZERO),
                             tangent_or_null(walk->sweep, op_operand(op, 1)));
    Value *second = set_where(b, outlook_allows(b, outlook, MAY_BE_ZERO),
                              tangent_or_null(walk->sweep, op_operand(op, 2)));
    return join_sets(walk, b, first, second);
}

static Value *set_of_result(const PatternWalk *walk, Builder *b, const Op *op) {
    int width = op_class(op) == CLASS_COMPLEX ? 2 : 1;
    switch (op->code) {
    case OP_SELECT:
        return set_of_choice(walk, b, op);
    case OP_MUL:
    case OP_STRONG_MUL:
    case OP_ZERO_MUL:
    case OP_CMUL:
        return set_of_product(walk, b, op, width, CURVED_ACROSS);
    case OP_DIV:
    case OP_STRONG_DIV:
    case OP_CDIV:
        return set_of_product(walk, b, op, width, CURVED_ACROSS | CURVED_IN_SECOND);
    case OP_FMA:
        return join_sets(walk, b, set_of_product(walk, b, op, 1, CURVED_ACROSS),
                         tangent_or_null(walk->sweep, op_operand(op, 2)));
    case OP_POW:
        return set_of_power(walk, b, op);
    default:
        return combine_sets(walk, b, set_of_operands(walk, b, op, 0, op->operands.count), NULL,
                            is_linear(op) ? CURVED_NOWHERE : CURVED_IN_FIRST);
    }
}

// ---- Memory ----

void save_cell(const PatternWalk *walk, Builder *b, Value *cell) {
    if (walk->course != COURSE_POSSIBLE)
        return;
    Value *address = ir_convert(b, cell, ir_pointer_type(b, TYPE_VOID));
    Value *size = ir_size(b->module, type_size(cell->type->element));
    ir_call_helper(b, "adc_save_set", NULL, ARGUMENTS(walk->run.state, address, size));
}

SetVisitor set_visitor(const PatternWalk *walk, void (*visit)(const CellVisitor *, Builder *, Pair),
                       Value *variable) {
    return (SetVisitor){{CELL_FLOAT, visit, .widths = {1, 1}}, walk, variable};
}

static void visit_to_save(const CellVisitor *visitor, Builder *b, Pair cells) {
    save_cell(((const SetVisitor *)visitor)->walk, b, cells.first);
}

static Value *has_memory(const PatternWalk *walk, Builder *b, OpAccess access) {
    Sweep *sweep = walk->sweep;
    if (!has_known_extent(walk->structure, access.pointer)) {
        Value *base = (Value *)ir_before_moves(access.pointer);
        bool may_be_null = is_pointer(base->type) && !ir_is_constant(base) &&
                           !(base->op && op_is_allocation(base->op));
        return may_be_null ? ir_compare_with_zero(b, OP_NE, primal_of(sweep, base)) : NULL;
    }
    Value *bytes = access.bytes.factors[0] ? primal_of(sweep, access.bytes.factors[0])
                                           : ir_size(b->module, access.bytes.unit);
    Value *start = ir_convert(b, shadow_of(sweep, access.pointer), ir_pointer_type(b, TYPE_VOID));
    return ir_call_helper(b, "adc_is_shadow", ir_type(b, TYPE_BOOL),
                          ARGUMENTS(walk->run.state, start, bytes));
}

// A covered branch may be all that keeps the program within an array. Null if there is no test.
static Value *is_in_bounds(const PatternWalk *walk, Builder *b, const Op *op) {
    OpAccesses accesses = op_accesses(op);
    Value *all = NULL;
    for (int i = 0; walk->course == COURSE_POSSIBLE && i < accesses.count; i++) {
        Value *holds = has_memory(walk, b, accesses.items[i]);
        if (holds)
            all = all ? ir_binary(b, OP_AND, all, holds) : holds;
    }
    return all;
}

void save_sets(const PatternWalk *walk, Builder *b, const Op *op) {
    const Sweep *sweep = walk->sweep;
    if (walk->course != COURSE_POSSIBLE || op->code == OP_CALL || !op_written_pointer(op) ||
        small_array_of(walk->structure, op))
        return;
    Builder within = builder_if(b, is_in_bounds(walk, b, op));
    Builder guarded = where_shadowed(sweep, &within, destination_of(op));
    Value *shadow = shadow_of(walk->sweep, destination_of(op));
    if (!is_block_op(op)) {
        save_cell(walk, &guarded, shadow);
        return;
    }
    Layout layout = layout_of(sweep->activity->views, op);
    SetVisitor saver = set_visitor(walk, visit_to_save, NULL);
    visit_block(
        &guarded, &saver.visitor,
        (Block){{shadow, NULL}, layout.element, .bytes = primal_of(sweep, op_operand(op, 2))});
}

void add_to_cell(const PatternWalk *walk, Builder *b, Value *cell, Value *set) {
    ir_store(b, cell, join_sets(walk, b, ir_load(b, cell), set));
}

static void access_sets(const PatternWalk *walk, Builder *b, const Op *op) {
    Sweep *sweep = walk->sweep;
    Value *in_bounds = is_in_bounds(walk, b, op);
    Builder within = builder_if(b, in_bounds);
    if (op->code == OP_ACCUMULATE) {
        Builder guarded = where_shadowed(sweep, &within, op_operand(op, 0));
        add_to_cell(walk, &guarded, shadow_of(sweep, op_operand(op, 0)),
                    tangent_or_null(sweep, op_operand(op, 1)));
        return;
    }
    tangent_access(sweep, &within, op);
    Value *loaded = op->code == OP_LOAD ? tangent_or_null(sweep, op_result(op)) : NULL;
    if (loaded && in_bounds)
        set_tangent(sweep, op_result(op),
                    ir_if_result(b->module, within.region->owner, loaded,
                                 ir_zero(b->module, loaded->type)));
}

ArrayRuns block_around(const PatternWalk *walk, Builder *b, Value *shadow) {
    Value *count = ir_variable(b, ir_type(b, TYPE_SIZE), "count");
    Value *address = ir_convert(b, shadow, ir_pointer_type(b, TYPE_VOID));
    Value *size = ir_size(b->module, type_size(shadow->type->element));
    Value *start = ir_call_helper(b, "adc_shadow_around", address->type,
                                  ARGUMENTS(walk->run.state, address, size, count));
    start = ir_convert(b, start, shadow->type);
    return single_run(b, start, ir_load(b, count));
}

static void access_any_cell(const PatternWalk *walk, Builder *b, const Op *op, Value *array) {
    const Type *pointer = op_operand(op, 0)->type;
    ArrayRuns cells = block_around(walk, b, ir_convert(b, shadow_of(walk->sweep, array), pointer));
    Value *all = op->code == OP_LOAD ? ir_zeroed_variable(b, pointer->element, NULL) : NULL;
    ElementLoop loop = loop_over_elements(b, cells, cells);
    Value *cell = ir_index(&loop.b, cells.start, loop.first);
    if (all) {
        add_to_cell(walk, &loop.b, all, ir_load(&loop.b, cell));
        set_tangent(walk->sweep, op_result(op), ir_load(b, all));
    } else {
        save_cell(walk, &loop.b, cell);
        add_to_cell(walk, &loop.b, cell, tangent_or_null(walk->sweep, op_operand(op, 1)));
    }
}

void move_sets(const PatternWalk *walk, Builder *b, const Op *op) {
    Sweep *sweep = walk->sweep;
    Value *array = small_array_of(walk->structure, op);
    if (array) {
        access_any_cell(walk, b, op, array);
    } else if (accesses_shadow(op)) {
        access_sets(walk, b, op);
    } else if (op->code == OP_SELECT && !is_float(op_result(op)->type)) {
        set_tangent(sweep, op_result(op),
                    ir_select(b, primal_of(sweep, op_operand(op, 0)),
                              tangent_of(sweep, op_operand(op, 1)),
                              tangent_of(sweep, op_operand(op, 2))));
    } else if (works_on_bits(op)) {
        tangent_bits(sweep, b, op);
    } else {
        Value *set = set_of_result(walk, b, op);
        FOR_EACH (Value *const, result, op->results)
            give_set(walk, b, *result, set);
    }
}
