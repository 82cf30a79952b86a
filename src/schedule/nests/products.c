// products.c: finds the statements that add a multiplication to a sum, three loops deep.
//
//     *p += x * y             a sum of derivatives, whose term may have several such parts
//     *p = *p + x * y         the primal's
//     sum = sum + x * y       either, where the inner loop carries the sum
#include "schedule/nests/nest.h"

#include "analysis/loops/chain.h"

typedef struct {
    Context *context;
    ProductList products;
    NestProduct sum; // What the products of the sum at hand have in common.
} ProductFinder;

static bool is_unpinned(const Op *op) { return op_is_plain(op) && !(op->flags & OP_PINNED); }

static bool is_multiplication(const Op *op) {
    TypeKind kind = op_result(op)->type->kind;
    return (op->code == OP_MUL || op->code == OP_STRONG_MUL || op->code == OP_ZERO_MUL) &&
           (kind == TYPE_FLOAT || kind == TYPE_DOUBLE);
}

static bool is_relaxed_addition(const Op *op) {
    return op->code == OP_SUM || (is_addition(op) && (op->flags & OP_RELAXED));
}

// The op in the inner loop's own body that gives the value, or null.
static Op *op_in_body(const ProductFinder *finder, const Value *value) {
    Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    return op && op->parent == finder->sum.loops[AXIS_INNER]->regions[0] && is_unpinned(op) ? op
                                                                                            : NULL;
}

static void find_in_term(ProductFinder *finder, Use *term, bool is_negated) {
    const Op *op = op_in_body(finder, term->value);
    if (op && is_multiplication(op)) {
        NestProduct product = finder->sum;
        product.term = term;
        product.factors[0] = op_operand(op, 0);
        product.factors[1] = op_operand(op, 1);
        product.mode = (is_negated ? PRODUCT_SUBTRACTS : 0) |
                       (op->code != OP_MUL ? PRODUCT_GUARDS_LEFT : 0) |
                       (op->code == OP_ZERO_MUL ? PRODUCT_GUARDS_RIGHT : 0);
        PUSH(finder->context, finder->products, product);
    } else if (op && !finder->sum.is_exact && ir_has_one_use(term->value) &&
               (op->code == OP_NEG || is_relaxed_addition(op))) {
        for (int i = 0; i < op->operands.count; i++)
            find_in_term(finder, op->operands.items[i],
                         is_negated != (op->code == OP_NEG || (op->code == OP_SUB && i == 1)));
    }
}

// `after` has to be `before` with one term added, and neither may be seen by anything else.
static void find_in_step(ProductFinder *finder, const Value *before, const Value *after) {
    const Op *step = op_in_body(finder, after);
    if (!step || !is_addition(step) || !ir_has_one_use(before) || !ir_has_one_use(after) ||
        before->uses->user != step)
        return;
    int side = before->uses->position;
    finder->sum.is_exact = true;
    if (step->code != OP_SUB || side == 0)
        find_in_term(finder, step->operands.items[!side], step->code == OP_SUB);
}

static void find_in_store(ProductFinder *finder, Op *store) {
    const Op *step = op_in_body(finder, op_operand(store, 1));
    for (int i = 0; step && i < step->operands.count; i++) {
        Op *read = op_in_body(finder, op_operand(step, i));
        if (!read || read->code != OP_LOAD || op_operand(read, 0) != op_operand(store, 0))
            continue;
        finder->sum.read = read;
        find_in_step(finder, op_result(read), op_result(step));
    }
}

// The ACCUMULATE after the loop that takes all of a sum of derivatives and nothing else sees, or
// null. Other terms may join the sum on the way.
static Op *destination_of(Context *context, const Value *sum) {
    if (!ir_has_one_use(sum) || sum->uses->user->parent != sum->op->parent)
        return NULL;
    Op *user = sum->uses->user;
    int position = sum->uses->position;
    if (user->code == OP_ACCUMULATE)
        return op_is_plain(user) ? user : NULL;
    if (user->code == OP_FOR) {
        Chain chain;
        position -= loop_first_initial(user);
        return find_chain(&chain, context, user, position) && may_be_reordered(&chain)
                   ? destination_of(context, user->results.items[position])
                   : NULL;
    }
    return is_relaxed_addition(user) && (user->code != OP_SUB || position == 0)
               ? destination_of(context, op_result(user))
               : NULL;
}

static void find_in_carried(ProductFinder *finder, int position) {
    Op *inner = finder->sum.loops[AXIS_INNER];
    Carried carried = loop_carried(inner, position);
    Chain chain;
    finder->sum.carried = position;
    if (!find_chain(&chain, finder->context, inner, position))
        return;
    if (!may_be_reordered(&chain)) {
        find_in_step(finder, carried.argument, carried.next);
        return;
    }
    finder->sum.write = destination_of(finder->context, carried.result);
    find_in_term(finder, inner->regions[0]->last->operands.items[position], false);
}

static void find_in_inner_loop(ProductFinder *finder, Op *outer, Op *middle, Op *inner) {
    const NestProduct blank = {.loops = {outer, middle, inner}};
    FOR_EACH_OP (op, inner->regions[0]) {
        finder->sum = blank;
        finder->sum.write = op;
        if (op->code == OP_ACCUMULATE && is_unpinned(op))
            find_in_term(finder, op->operands.items[1], false);
        else if (op->code == OP_STORE && is_unpinned(op))
            find_in_store(finder, op);
    }
    for (int i = 0; i < inner->results.count; i++) {
        finder->sum = blank;
        find_in_carried(finder, i);
    }
}

static bool has_usual_counter(const Op *loop) {
    return loop->code == OP_FOR && loop_counter(loop)->type->kind >= TYPE_INT &&
           type_size(loop_counter(loop)->type) <= (int64_t)sizeof(int64_t);
}

// `middle` is the one loop between the region and the outer loop, or null if there is none.
static void find_in_region(ProductFinder *finder, const Region *region, Op *outer, Op *middle) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; op->code == OP_IF && i < op->region_count; i++)
            find_in_region(finder, op->regions[i], outer, middle);
        if (!has_usual_counter(op) || (op->flags & OP_FALLBACK))
            continue;
        if (!middle)
            find_in_region(finder, op->regions[0], outer, op);
        else if (!region_find_op(op->regions[0], op_is_loop))
            find_in_inner_loop(finder, outer, middle, op);
    }
}

ProductList find_products(Context *context, Op *outer) {
    ProductFinder finder = {.context = context};
    if (has_usual_counter(outer))
        find_in_region(&finder, outer->regions[0], outer, NULL);
    return finder.products;
}

// ---- Removal ----

// What is left would count as touching memory.
static void erase_unused(const Region *region) {
    FOR_EACH_OP_BACKWARD (op, region)
        if ((op_is_pure(op) || (op->code == OP_LOAD && op_is_plain(op))) &&
            op->results.count == 1 && !op_result(op)->uses)
            op_erase(op);
}

void remove_product(Module *module, const NestProduct *product) {
    Op *step = product->term->user;
    int position = product->term->position;
    if (product->read || step == product->write)
        op_erase(product->write);
    else if (product->is_exact)
        op_replace(step, op_operand(step, !position));
    else
        op_set_operand(step, position, ir_zero(module, product->factors[0]->type));
    erase_unused(product->loops[AXIS_INNER]->regions[0]);
}
