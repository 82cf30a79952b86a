// probe.c: tests at run time that the residual reaches the root only by the rule's name for it.
//
// The Jacobian is taken by that name alone, so it would miss a second pointer to the root. The
// probe runs the residual on a copy of the root, while the original and the cells around the copy
// hold NaN.
#include "driver/implicit/rule.h"

#include "analysis/memory/layout.h"
#include "driver/members/members.h"
#include "ir/helper.h"

static bool can_copy_holders(const Member *member) {
    for (; member->parent; member = member->parent)
        if (!member->field || flexible_member(member->parent->element->plain))
            return false;
    return true;
}

// The value for the root's parameter that has `start` for the member. It copies the structs on
// the way, which may be constant or shared.
static Value *copy_holders(Builder *b, const Member *member, Value *parameter, Value *start) {
    if (!member->parent)
        return ir_convert(b, start, parameter->type);
    Value *holder = start_of_member(b, member->parent, parameter);
    Value *copy = ir_variable_with(b, member->parent->element->plain, holder, NULL);
    Value *cell = ir_field(b, copy, member->field);
    if (is_pointer(member->type))
        ir_store(b, cell, ir_convert(b, start, cell->type->element));
    else if (member->type->kind == TYPE_RECORD)
        ir_copy(b, cell, start);
    return copy_holders(b, member->parent, parameter, copy);
}

// A pointer that may be changed is changed in place, as its struct may be the start of a larger
// one.
static Value *changeable_pointer(Builder *b, const Member *root, Value *parameter) {
    if (!root->field || !is_pointer(root->type) || is_const_object(root->type))
        return NULL;
    for (const Member *holder = root->parent; holder; holder = holder->parent)
        if (is_const_object(holder->element) || holder->is_by_value)
            return NULL;
    return ir_field(b, start_of_member(b, root->parent, parameter), root->field);
}

static void set_pointer(Builder *b, Value *cell, Value *pointer) {
    if (cell)
        ir_store(b, cell, ir_convert(b, pointer, cell->type->element));
}

void probe_residual(Draft *draft, const ImplicitRule *rule, Value *system, Value *residuals) {
    Builder *b = &draft->b;
    const Type *untyped = ir_pointer_type(b, TYPE_VOID);
    Value *given = draft->primals.items[rule->root_position];
    Value *cell = changeable_pointer(b, rule->root, given);
    if (!cell && !can_copy_holders(rule->root))
        return;
    Value *root = ir_convert(b, root_pointer(draft, rule), untyped);
    Value *copy = ir_named(ir_call_helper(b, "adc_copy_root", untyped, ARGUMENTS(system)), "copy");
    ir_fail_if_out_of_memory(b, ir_compare_with_zero(b, OP_EQ, copy));
    set_pointer(b, cell, copy);
    ValueList arguments = solver_arguments(draft, residuals);
    if (!cell)
        arguments.items[rule->root_position] = copy_holders(b, rule->root, given, copy);
    ir_call_helper(b, "adc_hide_root", NULL, ARGUMENTS(system, root));
    ir_call(b, rule->residual, arguments);
    set_pointer(b, cell, root);
    ir_call_helper(b, "adc_end_probe", NULL, ARGUMENTS(system, root, copy));
}
