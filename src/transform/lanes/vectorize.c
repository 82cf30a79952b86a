// vectorize.c: picks the loops that go in lanes. An outer loop is preferred to those within it.
#include "transform/lanes/vectorize.h"

#include "opt/fold.h"
#include "opt/range.h"
#include "transform/batch/widen.h"
#include "transform/lanes/draft.h"

Value *take_room(Builder *b, Value *tape, const Type *element, Value *count, const char *name) {
    Value *operands[] = {tape, folded_convert(b, count, ir_type(b, TYPE_SIZE))};
    Value *room = ir_typed(b, OP_TAPE_TAKE, type_pointer(b->module->types, element), 2, operands);
    room->name = name;
    return room;
}

static Value *add_tape(const LoopDraft *draft, const char *name) {
    Builder b = builder_before(draft->module, draft->spread.groups);
    Value *tape = ir_typed(&b, OP_TAPE_CREATE, ir_type(&b, TYPE_TAPE), 0, NULL);
    tape->name = name;
    b = builder_after(draft->module, draft->spread.groups);
    ir_op(&b, OP_TAPE_DESTROY, 1, &tape);
    return tape;
}

static const char *plain_obstacle(Context *context, const Op *loop, int width) {
    const Type *counter = loop_counter(loop)->type;
    if (counter->kind < TYPE_INT || type_size(counter) > 8)
        return "its counter has an unusual type";
    if (value_range(op_operand(loop, 1)).high - value_range(op_operand(loop, 0)).low < width)
        return "it is too short";
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (op->code == OP_CALL || (op->flags & OP_VOLATILE))
            return "it makes a call or a volatile access";
    const char *obstacle = widening_obstacle(loop->regions[0]);
    return obstacle ? obstacle : carried_obstacle(context, loop);
}

static const char *complete_draft(LoopDraft *draft) {
    static const double most_cost = 0.85;
    draft->tape = add_tape(draft, "lanes_tape");
    draft->step_tape = add_tape(draft, "group_tape");
    give_lanes_scratch(draft);
    const Shape *shape = spread_shape(&draft->spread);
    const char *obstacle = memory_obstacle(draft, shape);
    if (obstacle)
        return obstacle;
    stage_gathers(draft, shape);
    obstacle = separate_sums(draft);
    if (obstacle)
        return obstacle;
    Builder b = builder_at_end(draft->module, draft->spread.groups->regions[0]);
    ir_op(&b, OP_TAPE_CLEAR, 1, &draft->step_tape);
    bool pays = relative_cost(draft, spread_shape(&draft->spread)) < most_cost;
    return pays ? NULL : "that would be no faster";
}

static const char *try_lanes(Logic *logic, Function *function, Op *loop, int width) {
    Module *module = logic->module;
    OverlapTest overlap = test_overlap(module, loop);
    LoopDraft draft = {.spread = open_spread(logic, function, loop, width, overlap.condition), .overlap = overlap,
                       .module = module,
                       .aliases = {.context = module->context}};
    const char *obstacle = complete_draft(&draft);
    if (obstacle) {
        abandon_spread(&draft.spread);
        return obstacle;
    }
    widen_spread(&draft.spread);
    connect_sums(&draft);
    return NULL;
}

typedef struct {
    Logic *logic;
    Function *function;
    int drafts_left; // Each takes time in proportion to the whole function.
    bool is_changed;
} Vectorizer;

static bool vectorize_loop(Vectorizer *vectorizer, Op *loop) {
    Logic *logic = vectorizer->logic;
    int width = choose_width(loop);
    const char *obstacle = plain_obstacle(logic->module->context, loop, width);
    if (!obstacle) {
        ir_number(vectorizer->function->body);
        if (vectorizer->drafts_left-- <= 0 || compilers_vectorize(loop))
            return false;
        vectorizer->is_changed = true;
        obstacle = try_lanes(logic, vectorizer->function, loop, width);
    }
    if (obstacle)
        explain(logic, loop->location, "loop not run in lanes: %s", obstacle);
    else
        explain(logic, loop->location, "loop run in %d lanes", width);
    return !obstacle;
}

static void vectorize_region(Vectorizer *vectorizer, Region *region) {
    FOR_EACH_OP (op, region) {
        if (vectorizer->drafts_left <= 0 || (op->code == OP_FOR && vectorize_loop(vectorizer, op)))
            continue;
        for (int i = 0; i < op->region_count; i++)
            vectorize_region(vectorizer, op->regions[i]);
    }
}

void vectorize_loops(Logic *logic, Function *function) {
    enum { MOST_WORK = 2000000 };
    Vectorizer vectorizer = {logic, function, MOST_WORK / region_size(function->body), false};
    vectorize_region(&vectorizer, function->body);
    if (!vectorizer.is_changed)
        return;
    tidy_function(logic->module, function, logic->level);
    if (gather_neighbours(logic->module, function))
        tidy_function(logic->module, function, logic->level);
}
