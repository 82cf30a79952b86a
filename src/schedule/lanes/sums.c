// sums.c: takes apart the sums that a loop carries.
//
// A sum of derivatives is kept per lane and totalled at the end. Any other sum must see its terms
// in their order, so they are computed in lanes and then added for one lane after another.
#include "schedule/lanes/draft.h"

#include "analysis/loops/chain.h"
#include "opt/fold.h"

const char *carried_obstacle(Context *context, const Op *loop) {
    for (int i = 0; i < loop->results.count; i++) {
        Chain chain;
        const char *name = loop_carried(loop, i).argument->name;
        name = name ? format(context, "'%s'", name) : "a value";
        const Type *type = loop->results.items[i]->type;
        if (!find_chain(&chain, context, loop, i) || is_lanes(type) || type->kind == TYPE_BOOL)
            return format(context, "%s is carried between iterations and is not a sum", name);
        if ((loop->flags & OP_DOWNWARD) && !may_be_reordered(&chain))
            return format(context, "%s is summed downward", name);
    }
    return NULL;
}

// ---- Terms ----

// One term, or an array of those that an inner loop adds.
typedef struct {
    Value *value;
    Value *count; // Null for one term.
} Addend;

typedef ARRAY(Addend) AddendList;

typedef struct {
    LoopDraft *draft;
    Chain chain;
    bool is_too_deep;
} TermCollector;

static Value *collect(TermCollector *collector, Value *sum, const Region *region,
                      AddendList *terms);

static Value *result_from_arm(Module *module, Op *branch, int arm, Value *value, Value *otherwise) {
    return arm ? ir_if_result(module, branch, otherwise, value)
               : ir_if_result(module, branch, value, otherwise);
}

static Value *collect_from_branch(TermCollector *collector, Value *sum, AddendList *terms) {
    Module *module = collector->draft->module;
    Op *branch = sum->op;
    AddendList inner[2] = {{0}, {0}};
    Value *starts[2];
    for (int arm = 0; arm < 2; arm++)
        starts[arm] =
            collect(collector, chosen_way(sum, arm == 0), branch->regions[arm], &inner[arm]);
    collector->is_too_deep |= starts[0] != starts[1];
    Value *start = collect(collector, starts[0], branch->parent, terms);
    for (int arm = 0; arm < 2; arm++) {
        FOR_EACH (Addend, term, inner[arm]) {
            Value *value = result_from_arm(module, branch, arm, term->value,
                                           neutral_term(module, term->value->type));
            Value *count =
                term->count ? result_from_arm(module, branch, arm, term->count, ir_size(module, 0))
                            : NULL;
            PUSH(module->context, *terms, ((Addend){value, count}));
        }
    }
    return start;
}

static Value *steps_taken(Builder *b, const Op *loop) {
    Value *counter = loop_counter(loop);
    if (loop->flags & OP_DOWNWARD)
        return folded_offset(b, ir_sub(b, op_operand(loop, 1), counter), -1);
    return folded_binary(b, OP_SUB, counter, op_operand(loop, 0));
}

static Value *collect_from_loop(TermCollector *collector, Value *sum, AddendList *terms) {
    LoopDraft *draft = collector->draft;
    Op *loop = sum->op;
    Carried carried = loop_carried(loop, sum->position);
    Value *start = collect(collector, carried.initial, loop->parent, terms);
    AddendList inner = {0};
    collect(collector, carried.next, loop->regions[0], &inner);
    collector->is_too_deep |= loop->code != OP_FOR || loop_counter(loop)->type->kind < TYPE_INT;
    FOR_EACH (const Addend, term, inner)
        collector->is_too_deep |= term->count != NULL;
    if (collector->is_too_deep)
        return start;

    Builder b = builder_before(draft->module, loop);
    const Type *size = ir_type(&b, TYPE_SIZE);
    Value *per_step = ir_size(b.module, inner.count);
    Value *trips =
        ir_convert(&b, ir_trip_count(&b, op_operand(loop, 0), op_operand(loop, 1)), size);
    Value *count = folded_binary(&b, OP_MUL, trips, per_step);
    Value *array = folded_take(&b, draft->step_tape, sum->type, count, "terms");
    b = builder_within(&b, loop->regions[0]);
    Value *first = folded_binary(&b, OP_MUL, ir_convert(&b, steps_taken(&b, loop), size), per_step);
    for (int i = 0; i < inner.count; i++)
        ir_store(&b, ir_index(&b, array, folded_offset(&b, first, i)), inner.items[i].value);
    PUSH(b.module->context, *terms, ((Addend){array, count}));
    return start;
}

// `c ? sum + term : sum`, either way round.
static Value *collect_from_choice(TermCollector *collector, const Op *select, AddendList *terms) {
    Builder b = builder_before(collector->draft->module, (Op *)select);
    AddendList arms[2] = {{0}, {0}};
    Value *start = collect(collector, op_operand(select, 1), select->parent, &arms[0]);
    collector->is_too_deep |=
        start != collect(collector, op_operand(select, 2), select->parent, &arms[1]);
    for (int i = 0; i < arms[0].count || i < arms[1].count; i++) {
        Value *choices[2];
        for (int arm = 0; arm < 2; arm++) {
            bool has_term = i < arms[arm].count;
            collector->is_too_deep |= has_term && arms[arm].items[i].count;
            choices[arm] = has_term ? arms[arm].items[i].value
                                    : neutral_term(b.module, op_result(select)->type);
        }
        if (collector->is_too_deep)
            break;
        Value *term = folded_select(&b, op_operand(select, 0), choices[0], choices[1]);
        PUSH(b.module->context, *terms, ((Addend){term, NULL}));
    }
    return start;
}

// Appends what the region's ops add on the way to `sum`, and gives the sum that they start from.
static Value *collect(TermCollector *collector, Value *sum, const Region *region,
                      AddendList *terms) {
    enum { MOST_TERMS = 32 };
    collector->is_too_deep |= terms->count > MOST_TERMS;
    if (sum->kind != VALUE_RESULT || sum->op->parent != region || collector->is_too_deep)
        return sum;
    Op *op = sum->op;
    if (op->code == OP_SELECT)
        return collect_from_choice(collector, op, terms);
    if (op->region_count)
        return (op->code == OP_IF ? collect_from_branch : collect_from_loop)(collector, sum, terms);
    int side = is_in_chain(&collector->chain, op_operand(op, 0));
    Value *start = collect(collector, op_operand(op, !side), region, terms);
    Builder b = builder_before(collector->draft->module, op);
    Value *term = op->code == OP_SUB ? ir_neg(&b, op_operand(op, 1)) : op_operand(op, side);
    PUSH(b.module->context, *terms, ((Addend){term, NULL}));
    return start;
}

// ---- Rewriting ----

static void add_term(Builder *b, Value *variable, Addend term) {
    Builder inner = *b;
    if (term.count) {
        Op *loop = ir_for(b, ir_size(b->module, 0), term.count, "term");
        inner = builder_within(b, loop->regions[0]);
        term.value = ir_load(&inner, ir_index(&inner, term.value, loop_counter(loop)));
    }
    ir_store(&inner, variable, ir_add(&inner, ir_load(&inner, variable), term.value));
}

static bool add_in_turn(LoopDraft *draft, const Chain *chain, Value *variable) {
    Op *groups = draft->spread.groups;
    Carried carried = loop_carried(groups, chain->position);
    TermCollector collector = {draft, *chain, false};
    AddendList terms = {0};
    collect(&collector, carried.next, groups->regions[0], &terms);
    Builder b = builder_at_end(draft->module, groups->regions[0]);
    b = builder_within(&b, ir_in_turn(&b)->regions[0]);
    FOR_EACH (const Addend, term, terms)
        add_term(&b, variable, *term);
    ir_replace_uses(carried.argument, ir_undefined(draft->module, carried.argument->type));
    loop_remove_carried(groups, chain->position);
    return !collector.is_too_deep;
}

const char *separate_sums(LoopDraft *draft) {
    Module *module = draft->module;
    Op *groups = draft->spread.groups;
    Builder before = builder_before(module, draft->spread.guard);
    for (int position = 0; position < groups->results.count;) {
        Carried carried = loop_carried(groups, position);
        Value *variable = ir_variable(&before, carried.initial->type, carried.argument->name);
        ir_store(&before, variable, carried.initial);
        PUSH(module->context, draft->sums, variable);
        Chain chain;
        if (!find_chain(&chain, module->context, groups, position))
            return "it carries a value that is not a sum";
        if (may_be_reordered(&chain)) {
            Builder after = builder_after(module, groups);
            op_set_operand(groups, loop_first_initial(groups) + position++,
                           ir_zero(module, carried.initial->type));
            ir_accumulate(&after, variable, carried.result);
        } else if (!add_in_turn(draft, &chain, variable)) {
            return "the terms of a sum come from too deep within it";
        }
    }
    return NULL;
}

void connect_sums(const LoopDraft *draft) {
    Op *loop = draft->spread.loop;
    Builder b = builder_before(draft->module, loop);
    for (int i = 0; i < draft->sums.count; i++)
        op_set_operand(loop, loop_first_initial(loop) + i, ir_load(&b, draft->sums.items[i]));
}
