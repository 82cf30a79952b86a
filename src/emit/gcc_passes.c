// gcc_passes.c: turns off the loop passes by which GCC's -O3 could change a derivative.
#include "emit/gcc_passes.h"

#include "analysis/loops/counters.h"
#include "analysis/loops/footprint.h"
#include "analysis/numbers/numbers.h"
#include "emit/symbols.h"

static bool has_op(const CUnit *unit, bool (*matches)(const Op *)) {
    FOR_EACH (CSymbol *, symbol, unit->used_symbols)
        if ((*symbol)->definition && (*symbol)->address->kind == VALUE_FUNCTION &&
            region_find_op((*symbol)->address->function->body, matches))
            return true;
    return false;
}

// GCC may give the store that tapes a decision a loop of its own. That loop has a copy of the
// decision's arithmetic, in which a multiply and an add may be fused while the first is not.
static bool may_decide_in_loop(const CUnit *unit) {
    return has_op(unit, op_is_loop) && has_op(unit, op_decides);
}

// Whether the store may come back to a cell along a loop whose stride is a variable, as it does if
// that is zero, or shorter than a row.
static bool may_revisit_cells(Context *context, const Touch *store) {
    Polynomial offset = address_of(store->pointer).offset;
    for (const Op *loop = op_enclosing(store->op); loop; loop = op_enclosing(loop)) {
        Polynomial stride = stride_in(offset, loop);
        if (stride.is_unknown || polynomial_as_constant(stride, &(int64_t){0}))
            continue;
        Runs iterations = iterations_of(context, loop);
        if (!is_independent(distance_between(&iterations, store, store)))
            return true;
    }
    return false;
}

// Sums of derivatives that the loop does not read may come in any order.
static bool depends_on_order(Context *context, const Op *loop) {
    AreaList areas = areas_of(context, touches_within(context, loop));
    FOR_EACH (const Area, area, areas)
        FOR_EACH (const Touch, touch, area->touches)
            if (area->kinds != TOUCH_SUMS && touch->kind != TOUCH_READS &&
                !holds_kept_values(&touch->place) && may_revisit_cells(context, touch))
                return true;
    return false;
}

// GCC 12 takes a subscript such as `i * stride + k` to differ for each i and k, and so reorders a
// nest in which it does not. It is often the `restrict` that adc adds which lets it get that far.
static bool may_be_misordered(const CUnit *unit, const Function *function) {
    Context *scratch = scratch_open(unit->context);
    bool is_at_risk = false;
    ir_number(function->body);
    FOR_EACH_NESTED_OP (op, function->body)
        if (!is_at_risk && op->code == OP_FOR && op_innermost_loop(op) &&
            !region_find_op(op->regions[0], op_is_loop))
            is_at_risk = depends_on_order(scratch, op);
    scratch_close(scratch);
    return is_at_risk;
}

static bool has_nest_at_risk(const CUnit *unit) {
    FOR_EACH (CSymbol *, symbol, unit->used_symbols)
        if ((*symbol)->definition && (*symbol)->address->kind == VALUE_FUNCTION &&
            may_be_misordered(unit, (*symbol)->address->function))
            return true;
    return false;
}

// GCC 12 may take a vector from the store of an earlier iteration, though a later one has changed
// some of its lanes.
static bool overlaps_own_lanes(const Op *op) {
    const Op *loop =
        op->code == OP_STORE || op->code == OP_ACCUMULATE ? op_innermost_loop(op) : NULL;
    if (!loop || !is_lanes(op_operand(op, 1)->type))
        return false;
    int64_t stride = 0, size = type_size(op_operand(op, 1)->type);
    return polynomial_as_constant(stride_in(address_of(op_operand(op, 0)).offset, loop), &stride) &&
           stride && -size < stride && stride < size;
}

void write_without_unsafe_passes(const CUnit *unit, Text *out, const Text *definitions) {
    static const char if_gcc[] = "#if defined __GNUC__ && !defined __clang__\n";
    bool keeps_whole = unit->dialect == DIALECT_C && may_decide_in_loop(unit);
    bool keeps_order = unit->dialect == DIALECT_C && has_nest_at_risk(unit);
    bool keeps_loads = unit->dialect == DIALECT_C && has_op(unit, overlaps_own_lanes);
    bool has_pragma = keeps_whole || keeps_order || keeps_loads;
    if (has_pragma)
        text_format(out, "\n%s#pragma GCC push_options\n", if_gcc);
    if (keeps_whole)
        text_format(out,
                    "/* A loop that is split in two could decide a test differently in each. */\n"
                    "#pragma GCC optimize(\"no-tree-loop-distribution\")\n");
    if (keeps_order)
        text_format(out,
                    "#if __GNUC__ >= 8\n"
                    "/* These overlook that a stride may be zero, or shorter than a row. */\n"
                    "#pragma GCC optimize(\"no-loop-unroll-and-jam\", \"no-loop-interchange\")\n"
                    "#endif\n");
    if (keeps_loads)
        text_format(out, "/* It overlooks that the vectors of two iterations may overlap. */\n"
                         "#pragma GCC optimize(\"no-predictive-commoning\")\n");
    if (has_pragma)
        text_format(out, "#endif\n");
    write_section(out, definitions);
    if (has_pragma)
        text_format(out, "\n%s#pragma GCC pop_options\n#endif\n", if_gcc);
}
