// branches.c: takes out of a draft the branches that are decided before the nest.
//
// The draft requires the way that it guesses to be usual: the one that has a product, or does not
// fail, or finds that an array has a shadow. A call that goes another way takes the original.
#include "schedule/nests/nest.h"

#include "opt/fold.h"

bool is_shadow_test(const Op *op) {
    const Value *condition = op->code == OP_IF ? op_operand(op, 0) : NULL;
    if (!condition || (!ir_defined_by(condition, OP_EQ) && !ir_defined_by(condition, OP_NE)))
        return false;
    const Op *test = condition->op;
    return is_pointer(op_operand(test, 0)->type) && !ir_is_constant(op_operand(test, 0)) &&
           !ir_is_constant(op_operand(test, 1)) && op_enclosing(op) && op_is_loop(op_enclosing(op));
}

// The arm, or null if there is no guess.
static Region *usual_arm(const Op *branch, ProductList products) {
    for (int i = 0; i < 2; i++)
        if (region_ends_program(branch->regions[i]))
            return branch->regions[!i];
    FOR_EACH (const NestProduct, product, products)
        for (int i = 0; i < 2; i++)
            if (op_ancestor_in(product->loops[AXIS_INNER], branch->regions[i]))
                return branch->regions[i];
    return is_shadow_test(branch) ? branch->regions[op_operand(branch, 0)->op->code == OP_EQ]
                                  : NULL;
}

static bool unswitch_one(NestDraft *draft) {
    ProductList products = find_products(draft->context, draft->loop);
    FOR_EACH_NESTED_OP (op, draft->loop->regions[0]) {
        if (op->code != OP_IF || ir_is_defined_within(op_operand(op, 0), draft->version))
            continue;
        Region *arm = usual_arm(op, products);
        if (!arm)
            continue;
        Builder b = builder_before(draft->module, draft->version);
        Value *condition = op_operand(op, 0);
        require_for_draft(draft,
                          arm == op->regions[0] ? condition : folded_unary(&b, OP_NOT, condition));
        replace_with_region(op, arm);
        return true;
    }
    return false;
}

void unswitch_branches(NestDraft *draft) {
    while (unswitch_one(draft))
        continue;
}
