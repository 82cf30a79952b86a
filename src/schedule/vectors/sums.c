// sums.c: reorders the sums of derivatives that run across lanes.
//
// The adjoint of a scalar that was in every lane gets a term from each. Adding those one by one
// would take a shuffle and a full latency for each. So whole vectors are added first, and in a loop
// their sum is carried as a vector, whose lanes meet only at the end.
#include "schedule/vectors/teams.h"

#include "analysis/loops/chain.h"
#include "opt/fold.h"

// ---- Finding them ----

static bool adds_derivatives(const Op *op) {
    bool is_relaxed = op->code == OP_SUM || ((op->flags & OP_RELAXED) && is_addition(op));
    return is_relaxed && is_float(op_result(op)->type) && is_vector_element(op_result(op)->type) &&
           !(op->flags & (OP_PINNED | OP_VOLATILE));
}

static const Op *root_of(const Teams *teams, const Op *addition) {
    const Value *sum = op_result(addition);
    const Op *user = ir_has_one_use(sum) ? sum->uses->user : NULL;
    return user && user->parent == addition->parent && teams->sum_roots[user->index]
               ? teams->sum_roots[user->index]
               : addition;
}

void find_sums_across_lanes(Teams *teams, const Region *body) {
    OpList ops = region_ops(teams->context, body);
    int *lanes = NEW_ARRAY(teams->context, int, teams->op_count); // By root: a bit for each.
    for (int i = ops.count; i-- > 0;) {
        const Op *op = ops.items[i];
        if (!adds_derivatives(op))
            continue;
        teams->sum_roots[op->index] = root_of(teams, op);
        if (op->location.lane && op->location.lane <= LARGEST_TEAM)
            lanes[teams->sum_roots[op->index]->index] |= 1 << op->location.lane;
    }
    FOR_EACH (Op *const, op, ops) {
        const Op *root = teams->sum_roots[(*op)->index];
        if (root && !(lanes[root->index] & (lanes[root->index] - 1)))
            teams->sum_roots[(*op)->index] = NULL;
    }
}

// ---- Rebuilding one ----

typedef struct {
    Value *value; // Null once it has been added.
    bool is_negative;
} SumTerm;

typedef ARRAY(SumTerm) SumTermList;

static void take_terms(const Teams *teams, Op *addition, bool is_negative, SumTermList *terms) {
    const Op *root = teams->sum_roots[addition->index];
    for (int i = 0; i < 2; i++) {
        SumTerm term = {op_operand(addition, i), is_negative != (i && addition->code == OP_SUB)};
        Op *inner = term.value->op;
        if (inner && adds_derivatives(inner) && teams->sum_roots[inner->index] == root &&
            ir_has_one_use(term.value) && inner->parent == addition->parent)
            take_terms(teams, inner, term.is_negative, terms);
        else
            PUSH(teams->context, *terms, term);
    }
}

static Value *with_term(Builder *b, Value *sum, SumTerm term) {
    if (!sum)
        return term.is_negative ? ir_neg(b, term.value) : term.value;
    return ir_binary(b, term.is_negative ? OP_SUB : OP_SUM, sum, term.value);
}

static SumTerm *term_in_lane(SumTermList terms, SumTerm vector, int lane) {
    FOR_EACH (SumTerm, term, terms)
        if (term->value && term->is_negative == vector.is_negative &&
            ir_operand_of(term->value, OP_LANE) == vector.value &&
            ir_is_integer(op_operand(term->value->op, 1), lane))
            return term;
    return NULL;
}

// Takes all lanes of the vector out of the terms, if they are all there.
static bool take_vector(SumTermList terms, SumTerm vector) {
    for (int lane = 0; lane < lane_count(vector.value->type); lane++)
        if (!term_in_lane(terms, vector, lane))
            return false;
    for (int lane = 0; lane < lane_count(vector.value->type); lane++)
        term_in_lane(terms, vector, lane)->value = NULL;
    return true;
}

static Value *sum_of_vectors(Builder *b, SumTermList terms) {
    Value *sum = NULL;
    FOR_EACH (const SumTerm, term, terms) {
        SumTerm vector = {term->value ? ir_operand_of(term->value, OP_LANE) : NULL,
                          term->is_negative};
        if (vector.value && (!sum || sum->type == vector.value->type) && take_vector(terms, vector))
            sum = with_term(b, sum, vector);
    }
    return sum;
}

// The loop's result for the sum, if the loop only adds to it and `root` is its last addition.
static Value *carried_result(const Teams *teams, const Op *root) {
    const Use *use = op_result(root)->uses;
    const Op *loop = op_enclosing(root);
    Chain chain;
    bool is_carried = loop && op_is_loop(loop) && ir_has_one_use(op_result(root)) &&
                      use->user == root->parent->last && use->position < loop->results.count &&
                      find_chain(&chain, teams->context, loop, use->position);
    return is_carried ? loop->results.items[use->position] : NULL;
}

static void carry_vector(Builder *b, Value *result, Value *vector) {
    Op *loop = result->op;
    Carried carried =
        loop_add_carried(b->module, loop, ir_zero(b->module, vector->type), result->name);
    op_set_operand(loop->regions[0]->last, carried.result->position,
                   ir_binary(b, OP_SUM, carried.argument, vector));
    Builder after = builder_after(b->module, loop);
    Value *lanes = ir_reduce(&after, carried.result),
          *total = ir_binary(&after, OP_SUM, lanes, lanes);
    ir_replace_uses(result, total);
    op_set_operand(total->op, 0, result);
}

void rebuild_sum(const Teams *teams, Op *root) {
    Builder b = builder_replacing(teams->module, root);
    b.flags = OP_RELAXED;
    b.location.lane = 0;
    Value *result = carried_result(teams, root), *sum = NULL;
    SumTermList terms = {0};
    take_terms(teams, root, false, &terms);
    Value *vector = sum_of_vectors(&b, terms);
    FOR_EACH (const SumTerm, term, terms)
        if (term->value)
            sum = with_term(&b, sum, *term);
    if (vector && result && sum)
        carry_vector(&b, result, vector);
    else if (vector)
        sum = with_term(&b, sum, (SumTerm){ir_reduce(&b, vector), false});
    ir_replace_uses(op_result(root), sum);
}
