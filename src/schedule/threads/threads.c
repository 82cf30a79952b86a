// threads.c: picks the loops that go to threads, outermost first.
#include "schedule/threads/division.h"

#include "analysis/loops/chain.h"
#include "ir/clone.h"
#include "opt/passes.h"

// ---- One loop ----

static bool find_kind(const Division *division, int position, CarriedKind *kind) {
    Carried carried = loop_carried(division->loop, position);
    *kind = CARRIED_LAST;
    if (!carried.argument->uses || !ir_is_defined_within(carried.next, division->loop))
        return true;
    Chain chain;
    *kind = CARRIED_SUM;
    return find_chain(&chain, division->module->context, division->loop, position) &&
           (division->is_asked_for || may_be_reordered(&chain) || is_integer(carried.result->type));
}

static IntList serial_positions(Division *division) {
    Context *context = division->module->context;
    IntList positions = {0};
    division->carried.count = 0;
    for (int i = 0; i < division->loop->results.count; i++) {
        CarriedKind kind;
        if (!find_kind(division, i, &kind))
            PUSH(context, positions, i);
        PUSH(context, division->carried, kind);
    }
    return positions;
}

// This is the last check, as it may change the loop.
static const char *settle_carried(Division *division) {
    Context *context = division->module->context;
    IntList positions = serial_positions(division);
    if (!positions.count || split_recurrences(division->module, division->loop, positions)) {
        serial_positions(division);
        return NULL;
    }
    Chain chain;
    const char *name = loop_carried(division->loop, positions.items[0]).argument->name;
    return format(context, "%s %s", name ? format(context, "'%s'", name) : "a value",
                  find_chain(&chain, context, division->loop, positions.items[0])
                      ? "is summed in an order that only --fast-math may change"
                      : "is carried between iterations and is not a sum");
}

static bool is_too_small(Module *module, Op *loop) {
    Builder b = builder_before(module, loop);
    const Value *chunks = chunks_worth_making(&b, loop);
    return chunks->kind == VALUE_INTEGER && chunks->integer < 2;
}

// Even for one chunk, entering OpenMP costs more than a short loop does. So a loop that may run
// often gets a plain copy, for when it has too little work. Gives the branch between the two.
static Op *keep_plain_copy(Module *module, Op *loop) {
    Builder b = builder_before(module, loop);
    Value *chunks = chunks_worth_making(&b, loop);
    if (ir_is_constant(chunks))
        return NULL;
    Value *is_long = ir_binary(&b, OP_GT, chunks, ir_constant(&b, chunks, 1));
    return op_enclosing(put_under_test(module, loop, ir_named(is_long, "is_long")));
}

static void explain_areas(const Logic *logic, const Division *division) {
    static const char *const ways[] = {[SHARED_IN_PHASES] = "in two phases",
                                       [SHARED_BY_COPIES] = "through a copy for each chunk",
                                       [SHARED_ATOMICALLY] = "atomically"};
    FOR_EACH (const Area, area, division->footprint.areas)
        if (ways[*sharing_of(division, area)] && area->base->name)
            explain(logic, division->loop->location, "threads add to '%s' %s", area->base->name,
                    ways[*sharing_of(division, area)]);
}

const char *thread_loop(Logic *logic, Op *loop, LoopFacts facts) {
    Division division = {logic->module, loop, facts,
                         .is_asked_for = (loop->flags & OP_WORKSHARED) != 0,
                         .is_vouched_for = (loop->flags & OP_INDEPENDENT) != 0};
    if (loop->code != OP_FOR || type_size(loop_counter(loop)->type) > 8)
        return "its iterations cannot be counted in advance";
    if (!division.is_asked_for && is_too_small(logic->module, loop))
        return "it is too short";
    const char *obstacle = callee_obstacle(&division);
    if (obstacle)
        return obstacle;
    ir_number(op_function_body(loop));
    obstacle = plan_memory(&division);
    if (obstacle)
        return obstacle;
    bool runs_often = !division.is_asked_for && op_innermost_loop(op_enclosing(loop));
    Op *choice = runs_often ? keep_plain_copy(logic->module, loop) : NULL;
    obstacle = settle_carried(&division);
    if (obstacle && choice)
        op_set_operand(choice, 0, ir_bool(logic->module, true));
    if (obstacle)
        return obstacle;
    explain(logic, loop->location, "loop run on threads");
    explain_areas(logic, &division);
    cut_into_chunks(&division);
    return NULL;
}

// ---- Choosing ----

typedef struct {
    Logic *logic;
    bool takes_any, is_changed;
    ARRAY(Location) warned;
} Chooser;

static void warn_once(Chooser *chooser, Location location, const char *obstacle) {
    Context *context = chooser->logic->module->context;
    FOR_EACH (const Location, earlier, chooser->warned)
        if (earlier->file == location.file && earlier->line == location.line)
            return;
    PUSH(context, chooser->warned, location);
    report(context, SEVERITY_WARNING, location, "a sweep of this loop runs on one thread: %s",
           obstacle);
}

static bool choose_in_region(Chooser *chooser, const Region *region, bool is_in_shared);

static bool is_shared_loop(const Op *op) { return op_is_loop(op) && (op->flags & OP_WORKSHARED); }

static bool choose_in_op(Chooser *chooser, Op *op, bool is_in_shared) {
    if (op->flags & OP_THREADED)
        return true;
    bool is_shared = is_shared_loop(op);
    const char *obstacle = NULL;
    if (is_shared || (op->code == OP_FOR && (chooser->takes_any || is_in_shared))) {
        chooser->is_changed = true;
        obstacle = thread_loop(chooser->logic, op, (LoopFacts){0});
        if (!obstacle)
            return true;
        if (!op_is_fallback(op))
            explain(chooser->logic, op->location, "loop not run on threads: %s", obstacle);
    }
    bool has_threads = false;
    for (int i = 0; i < op->region_count; i++)
        has_threads |= choose_in_region(chooser, op->regions[i], is_in_shared || is_shared);
    if (is_shared && !has_threads)
        warn_once(chooser, op->location, obstacle);
    return has_threads;
}

// The ops that threading a loop puts around it are not visited.
static bool choose_in_region(Chooser *chooser, const Region *region, bool is_in_shared) {
    bool has_threads = false;
    FOR_EACH_OP (op, region)
        has_threads |= choose_in_op(chooser, op, is_in_shared);
    return has_threads;
}

void thread_loops(Logic *logic, FunctionList functions, bool takes_any) {
    Chooser chooser = {logic, .takes_any = takes_any};
    FOR_EACH (Function *const, item, functions) {
        Function *function = *item;
        if (!is_defined_in_output(function) ||
            !(region_find_op(function->body, is_shared_loop) || (takes_any && !is_huge(function))))
            continue;
        if (close_inductions(logic->module, function))
            tidy_function(logic->module, function, logic->level);
        chooser.is_changed = false;
        choose_in_region(&chooser, function->body, false);
        if (chooser.is_changed)
            tidy_function(logic->module, function, logic->level);
    }
}
