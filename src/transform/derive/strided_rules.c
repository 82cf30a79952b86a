// strided_rules.c: follows a shadow through a rule and its callees, and scales its addresses.
#include "transform/derive/strided_rules.h"

#include "ir/clone.h"
#include "opt/passes.h"
#include "transform/derive/shadow.h"

enum { DEEPEST_CALLEE = 8 };

// ---- Whether it can be done ----

static bool clears_floats(const Use *use, const Type *element) {
    return use->user->code == OP_FILL && ir_is_integer(op_operand(use->user, 1), 0) &&
           sole_float(ir_before_casts(use->value)->type->element) == element;
}

static bool is_strideable(Logic *logic, Function *function, int position, int depth) {
    if (!has_own_body(function) || depth > DEEPEST_CALLEE ||
        uses_private_data(logic->module, function))
        return false;
    const Value *parameter = logic_prepared(logic, function)->body->arguments.items[position];
    const Type *element = is_pointer(parameter->type) ? sole_float(parameter->type->element) : NULL;
    PointerUses uses = {0};
    find_pointer_uses(logic->module->context, parameter, &uses);
    FOR_EACH (const Use *, item, uses.others) {
        const Use *use = *item;
        bool is_seen =
            use->user->code == OP_CALL
                ? call_runs_body(use->user) &&
                      is_strideable(logic, op_callee(use->user), use->position - 1, depth + 1)
                : use_tests_for_null(use) || clears_floats(use, element) ||
                      (is_plain_access(use) && use->value->type->element->plain == element);
        if (!is_seen)
            return false;
    }
    return element;
}

bool can_stride(Logic *logic, Function *function, int parameter) {
    return is_strideable(logic, function, parameter, 0);
}

// ---- Doing it ----

static void scale_address(Module *module, Op *address, int width) {
    Builder b = builder_before(module, address);
    Value *base = op_operand(address, 0);
    if (address->code == OP_CONVERT)
        return;
    Value *scaled = address->code == OP_FIELD
                        ? shadow_field(&b, base, address->field, width)
                        : shadow_index(&b, base, op_operand(address, 1), width);
    op_replace(address, ir_convert(&b, scaled, op_result(address)->type));
}

static void clear_by_cell(Module *module, Op *fill, const Type *element, int width) {
    Builder b = builder_before(module, fill);
    Value *start = ir_cast_pointer(&b, op_operand(fill, 0), element);
    Value *count = ir_div(&b, op_operand(fill, 2), ir_size(module, type_size(element)));
    const Op *loop = ir_for(&b, ir_size(module, 0), count, "i");
    Builder body = builder_within(&b, loop->regions[0]);
    ir_store(&body, shadow_index(&body, start, loop_counter(loop), width),
             ir_zero(module, element));
    op_erase(fill);
}

// Adds to `handed`, which maps a call to the set of its callee's parameters that get such shadows.
static void stride_parameter(Module *module, const Value *parameter, int width,
                             PointerMap **handed) {
    Context *context = module->context;
    PointerUses uses = {0};
    find_pointer_uses(context, parameter, &uses);
    FOR_EACH (const Use *, use, uses.others) {
        Op *user = (*use)->user;
        if (user->code == OP_FILL)
            clear_by_cell(module, user, sole_float(parameter->type->element), width);
        if (user->code != OP_CALL)
            continue;
        if (!pointer_map_find(*handed, user))
            pointer_map_set(context, handed, user, NEW(context, BitSet));
        bitset_add(context, pointer_map_find(*handed, user), (*use)->position - 1);
    }
    FOR_EACH (Op *const, address, uses.addresses)
        scale_address(module, *address, width);
}

Function *logic_strided(Logic *logic, Function *function, const BitSet *parameters, int width) {
    static const MemoTable strided = {sizeof(Function *)};
    Module *module = logic->module;
    MemoKey key = {0};
    PUSH(module->context, key, (uintptr_t)function);
    PUSH(module->context, key, (uint64_t)width);
    FOR_EACH_BIT (parameter, parameters)
        PUSH(module->context, key, (uint64_t)parameter);
    Function **variant = logic_variant(logic, &strided, key);
    if (*variant)
        return *variant;
    Function *copy = *variant =
        clone_function(module, function, format(module->context, "%s_strided", function->name));
    PointerMap *handed = NULL;
    FOR_EACH_BIT (parameter, parameters) {
        copy->body->arguments.items[parameter]->declared = NULL; // It may have an array's bound.
        stride_parameter(module, copy->body->arguments.items[parameter], width, &handed);
    }
    FOR_EACH_NESTED_OP (op, copy->body)
        if (pointer_map_find(handed, op))
            op_set_callee(module, op,
                          logic_strided(logic, op_callee(op), pointer_map_find(handed, op), width));
    return copy;
}
