// assumptions.c: gathers what output must assert of the machine that it is compiled for.
//
// Output for LP64 often suits a machine of 32 bits too. The longs that adc adds are lengths and
// offsets, which need be no wider than a pointer; what does not carry over is bits, large
// constants, counts of bytes and large alignments.
#include "driver/driver.h"

#include "frontend/frontend.h"
#include "ir/ir.h"
#include "support/pointer_map.h"
#include "transform/derive/overrides.h"

// ---- The source ----

static void add_stand_ins(const Module *module, FunctionList *roots, const Function *function) {
    Rules rules = function->rules ? *function->rules : (Rules){0};
    Function *const others[] = {*stand_in_of(module, function), rules.jvp, rules.vjp,
                                rules.split.forward, rules.split.reverse};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (others[i])
            PUSH(module->context, *roots, others[i]);
}

// Callers tend to come last, so starting there leaves few roots to search from.
void note_source_assumptions(Module *module, FunctionList entries) {
    Context *context = module->context;
    FunctionList roots = {0};
    PointerSet *seen = NULL;
    FOR_EACH (Function *, entry, entries)
        PUSH(context, roots, *entry);
    while (roots.count) {
        Function *root = POP(roots);
        if (!pointer_set_add(context, &seen, root))
            continue;
        FunctionList reached = reachable_functions(module, root);
        FOR_EACH (Function *, function, reached) {
            module->assumptions |= *source_assumptions(module, *function);
            if (*function == root || pointer_set_add(context, &seen, *function))
                add_stand_ins(module, &roots, *function);
        }
    }
}

// ---- Finished code ----

static bool is_long(const Type *type) {
    return type->kind == TYPE_LONG || type->kind == TYPE_UNSIGNED_LONG;
}

static bool has_varying_size(const Type *type) {
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        if (has_varying_size(type->record->fields.items[i]->declared))
            return true;
    if (is_sequence(type) || is_lanes(type))
        return has_varying_size(type->element);
    return is_long(type) || is_pointer(type) || type->kind == TYPE_TAPE ||
           type->kind == TYPE_LONG_DOUBLE;
}

static bool points_to_varying_size(const Value *value) {
    if (!is_data_pointer(value->type))
        return false;
    return has_varying_size(value->type->element) ||
           (ir_defined_by(value, OP_CONVERT) && points_to_varying_size(op_operand(value->op, 0)));
}

static bool is_wide_constant(const Value *value) {
    if (value->kind != VALUE_INTEGER || !is_long(value->type))
        return false;
    return is_signed(value->type) ? value->integer < INT32_MIN || value->integer > INT32_MAX
                                  : (uint64_t)value->integer > UINT32_MAX;
}

// The masks of lanes are longs too.
static bool needs_lp64(const Op *op) {
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        if (is_wide_constant(operand) ||
            (op_is_copy_or_fill(op) && points_to_varying_size(operand)))
            return true;
    }
    if (op->code == OP_TAPE_TAKE && type_alignment(op_result(op)->type->element) > 8)
        return true;
    if (op->code == OP_BITCAST)
        return is_long(op_result(op)->type) || is_long(op_operand(op, 0)->type);
    return op_has_lanes(op);
}

static unsigned assumptions_of(const Op *op) {
    bool takes_units =
        op->code == OP_TAPE_TAKE && op_result(op)->type->element->kind == TYPE_LONG_DOUBLE;
    return (needs_lp64(op) ? ASSUMES_WORD_SIZES : 0) | (takes_units ? ASSUMES_LONG_DOUBLE_SIZE : 0);
}

static bool has_varying_offset(const Initializer *initializer) {
    for (int i = 0; initializer && i < initializer->parts.count; i++)
        if (has_varying_offset(initializer->parts.items[i]))
            return true;
    return initializer && initializer->offset && points_to_varying_size(initializer->value);
}

void note_code_assumptions(Module *module, FunctionList finished) {
    FOR_EACH (Global *, global, module->globals)
        if ((*global)->linkage != LINKAGE_EXTERNAL && has_varying_offset((*global)->initializer))
            module->assumptions |= ASSUMES_WORD_SIZES;
    FOR_EACH (Function *, function, finished) {
        if (!is_defined_in_output(*function))
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body)
            module->assumptions |= assumptions_of(op);
    }
}
