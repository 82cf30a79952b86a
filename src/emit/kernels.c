// kernels.c: writes the ops of threads: their indices, shared memory, barriers, warps and atomics.
#include "emit/dialect.h"
#include "emit/helpers.h"
#include "emit/printer.h"
#include "ir/warp.h"

#include <inttypes.h>

const Expression *launch_value(Printer *p, const Op *op) {
    int axis = (int)op_operand(op, 0)->integer;
    const char *pattern = words_of(p->unit)->launch_values[op->code - OP_THREAD_INDEX];
    Text text = {.context = p->context};
    for (const char *at = pattern; *at; at++) {
        const char *axes = *at == '$' ? "xyz" : "012";
        text_append_bytes(&text, *at == '$' || *at == '#' ? axes + axis : at, 1);
    }
    if (p->unit->dialect == DIALECT_HIP && op->code == OP_GRID_SIZE)
        use_helper(p->unit, "ADC_GRID_SIZE", NULL);
    return make_expression(p->unit, *pattern == '(' ? PRECEDENCE_PREFIX : PRECEDENCE_POSTFIX,
                           op_result(op)->type, "%s", text_string(&text));
}

// Output computes a global index from the block's index and the thread's, which ignores a global
// offset. So a launch that has one fails.
void write_offset_check(Printer *p, Text *out) {
    use_helper(p->unit, "ADC_FAIL", NULL);
    layout_line(out, 1, "if (get_global_offset(0) | get_global_offset(1) | get_global_offset(2))");
    layout_line(out, 2, "ADC_FAIL(\"a kernel is launched with a global offset; pass none\");");
}

void print_barrier(Printer *p) {
    if (p->unit->dialect == DIALECT_HIP)
        use_helper(p->unit, "adc_barrier", NULL);
    add_statement(p, STATEMENT_SIMPLE, words_of(p->unit)->barrier);
}

// A SHARED op whose count is undefined stands for all of the dynamic shared memory, which has one
// name in a file.
void print_shared(Printer *p, const Op *op) {
    const Value *count = op_operand(op, 0), *pointer = op_result(op);
    const Type *type = pointer->declared ? pointer->declared : pointer->type;
    Variable *variable = variable_for(p, pointer);
    if (count->kind == VALUE_UNDEFINED) {
        add_statement(p, STATEMENT_SIMPLE,
                      "extern __shared__ __attribute__((aligned(16))) char adc_shared[]");
        assign_variable(p, variable,
                        make_expression(p->unit, PRECEDENCE_POSTFIX, type, "adc_shared"));
        return;
    }
    int64_t length = count->integer > 0 ? count->integer : 1;
    type = variable_type(p->unit, type_sequence(p->unit->types, TYPE_ARRAY, type->element, length));
    name_variable(p, variable);
    require_complete(p->unit, type);
    variable->type = type;
    variable->is_object = variable->is_array = true;
    add_statement(p, STATEMENT_SIMPLE,
                  format(p->context, "%s%s", words_of(p->unit)->shared_data,
                         spell_declaration(p->unit, type, variable->name)));
}

const Expression *rounded_call(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    const char *x = exact_value(p, op_operand(op, 0))->text;
    const char *y = exact_value(p, op_operand(op, 1))->text;
    const char *function = format(p->context, "__%c%s_rn", type->kind == TYPE_FLOAT ? 'f' : 'd',
                                  op_info[op->code].name);
    return make_call(p->unit, type, function, STRINGS(x, y));
}

// ---- Warps ----

static const char *warp_function(CUnit *unit, const Op *op) {
    const char *stem = op_info[op->code].spelling;
    if (unit->dialect == DIALECT_CUDA)
        return stem ? format(unit->context, "__%s_sync", stem) : "__syncwarp";
    const char *helper = format(unit->context, "adc_%s", stem ? stem : "syncwarp");
    return format(unit->context, "%s<%d>", use_helper(unit, helper, NULL),
                  warp_size_of(mask_of(op)));
}

// The functions take the mask first, and a width only if it is not the whole warp.
const Expression *warp_call(Printer *p, const Op *op) {
    const Value *mask = mask_of(op);
    int count = op->operands.count - 1;
    if (op_is_shuffle(op) && ir_is_integer(op_operand(op, SHUFFLE_WIDTH), warp_size_of(mask)))
        count = SHUFFLE_WIDTH;
    StringList arguments = {0};
    PUSH(p->context, arguments,
         mask->kind == VALUE_INTEGER ? format(p->context, "0x%" PRIx64, (uint64_t)mask->integer)
                                     : loose_value(p, mask_of(op))->text);
    for (int i = 0; i < count; i++)
        PUSH(p->context, arguments, exact_value(p, op_operand(op, i))->text);
    return make_call(p->unit, op->results.count ? op_result(op)->type : NULL,
                     warp_function(p->unit, op), arguments);
}

// ---- Atomic sums ----

static const char *opencl_adder(CUnit *unit, const Type *cell) {
    if (is_float(cell))
        return use_helper(unit,
                          format(unit->context, "adc_add_%s_%s",
                                 cell->qualifiers & QUALIFIER_LOCAL ? "local" : "global",
                                 type_basic_spelling(cell->kind)),
                          NULL);
    if (cell->kind < TYPE_LONG)
        return "atomic_add";
    use_helper(unit, "cl_khr_int64_base_atomics", NULL);
    return "atom_add";
}

static const char *adder_for(CUnit *unit, const Type *cell) {
    if (is_opencl(unit))
        return opencl_adder(unit, cell);
    return unit->dialect == DIALECT_HIP ? use_helper(unit, "adc_atomic_add", NULL) : "atomicAdd";
}

const Expression *atomic_sum(Printer *p, const Op *op) {
    CUnit *unit = p->unit;
    const Type *type = op_operand(op, 1)->type;
    const Expression *cell = make_address(unit, accessed_lvalue(p, op, 0));
    const Expression *term = exact_value(p, op_operand(op, 1));
    const char *adder = adder_for(unit, cell->type->element);
    // Of the 64-bit integers, CUDA adds only this one.
    bool is_recast = unit->dialect == DIALECT_CUDA && is_integer(type) && type->kind >= TYPE_LONG;
    const Type *added = is_recast ? basic_type(p, TYPE_UNSIGNED_LONG_LONG) : type;
    if (!is_opencl(unit))
        cell = make_assignable(unit, type_pointer(unit->types, added), cell);
    const Expression *call = make_call(unit, added, adder, STRINGS(cell->text, term->text));
    return added == type ? call : make_cast(unit, type, call);
}
