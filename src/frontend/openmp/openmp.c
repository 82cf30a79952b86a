// openmp.c: gives OpenMP's constructs their meaning as serial code.
//
// That is the plain code, as thread 0 runs it, except that private variables are copies. Where the
// other threads would make a difference, `turns.c` adds them. Shared loops are marked, for a late
// pass to give them to threads again.
#include "frontend/openmp/openmp.h"

#define SERIAL_ADVICE                                                                              \
    "if it is right to run it serially as plain C, put the pragma in #ifndef __ADC__"

// ---- Clauses ----

// The clauses that are known to be about the statement that comes next.
static ClauseList placed_clauses(ClauseList clauses) {
    while (clauses.count && LAST(clauses).is_buried)
        clauses.count--;
    return clauses;
}

static bool has_buried_copy(Lowering *lowering, CXCursor loop, ClauseList buried) {
    StringList counters = loop_counters(lowering->context, loop, buried);
    CursorList variables = variables_in(lowering->context, loop);
    FOR_EACH (const CXCursor, variable, variables) {
        const char *name = cursor_name(lowering->context, *variable);
        if (clause_lists(buried, "private", name) || clause_lists(buried, "firstprivate", name) ||
            (has_clause(buried, "for") && string_list_contains(&counters, name)) ||
            !only_combines(lowering, *variable, loop, buried))
            return true;
    }
    return false;
}

// Whether the statement of a macro means the same without the pragmas that are buried in it.
static bool can_ignore_buried(Lowering *lowering, CXCursor statement, ClauseList buried) {
    for (int i = 0; i < buried.count; i++) {
        ClauseList word = {.items = &buried.items[i], .count = 1};
        if (has_clause(word, "parallel") && i + 1 < buried.count &&
            shares_loop((ClauseList){.items = word.items + 1, .count = 1}))
            i++;
        else if (shares_work(word) || has_clause(word, "parallel") || has_clause(word, "barrier"))
            return false;
    }
    CursorList loops = cursors_of_kind(lowering->context, statement, CXCursor_ForStmt);
    FOR_EACH (const CXCursor, loop, loops)
        if (has_buried_copy(lowering, *loop, buried))
            return false;
    Teamwork work = find_teamwork(lowering, statement, (ClauseList){0});
    return !has_clause(buried, "parallel") || (!work.uses_team && !work.thread_data);
}

static void check_buried(Lowering *lowering, CXCursor statement, ClauseList clauses) {
    ClauseList buried = clauses_from(clauses, placed_clauses(clauses).count);
    if (buried.count && !can_ignore_buried(lowering, statement, buried))
        refuse(lowering, "put each pragma at the start of a macro",
               "an OpenMP pragma within this macro may change its meaning, and adc cannot tell "
               "which statement it is on");
    if (shares_loop(buried))
        report(lowering->context, SEVERITY_WARNING, lowering->b.location,
               "a loop in this macro is read as plain C, as adc places an OpenMP pragma only at "
               "the start of a macro");
}

// These constructs give variables copies or values that the plain code does not show.
static void refuse_unsupported(Lowering *lowering, ClauseList clauses) {
    static const char *const names[] = {
        "task",   "taskloop", "target",        "teams",   "cancel",      "scan",   "copyin",
        "linear", "filter",   "metadirective", "variant", "interchange", "reverse"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (has_clause(clauses, names[i]))
            refuse(lowering, SERIAL_ADVICE, "OpenMP's '%s' is not supported", names[i]);
    if (has_clause(clauses_from(clauses, outside_region(clauses).count + 1), "parallel"))
        refuse(lowering, "put braces around the inner one",
               "two parallel regions on one statement are not supported");
    if (clause_lists(clauses, "default", "private") ||
        clause_lists(clauses, "default", "firstprivate"))
        refuse(lowering, "list the private variables", "OpenMP's private default is not supported");
}

// ---- Parallel regions ----

// The team has one thread, unless some code can tell its size.
static Value *team_size(Lowering *lowering, const Teamwork *team, ClauseList inner) {
    const Script *script = lowering->script;
    if (script->needs_turns || script->callee_needs_turns || team->asks_team_size ||
        team->nests_team || has_clause(inner, "parallel"))
        return lower_team_size(lowering, script->clauses, script->region);
    return integer_constant(lowering, TYPE_INT, 1);
}

static void enter_region(Lowering *lowering, CXCursor region, ClauseList clauses) {
    ClauseList inner = clauses_up_to(lowering->clauses, cursor_span(region).end - 1);
    clauses = clauses_from(clauses, outside_region(clauses).count);
    ClauseList all = {.items = clauses.items, .count = clauses.count + inner.count};
    Teamwork *team = NEW(lowering->context, Teamwork);
    *team = find_teamwork(lowering, region, all);
    FOR_EACH (const CXCursor, call, team->pointer_calls)
        refuse_pointer_into_team(lowering, *call);
    lowering->script = region_script(lowering, region, clauses, inner);
    Builder *b = &lowering->b;
    Value *count = team_size(lowering, team, inner), *outer = lowering->thread.widest;
    Value *widest = outer ? ir_select(b, ir_binary(b, OP_GT, outer, count), outer, count) : count;
    lowering->thread = (Thread){integer_constant(lowering, TYPE_INT, 0), count, .widest = widest};
    lowering->team = team;
}

// Each call of a derivative does all of the work that the caller's team would have shared.
static void require_lone_caller(Lowering *lowering) {
    Builder *b = &lowering->b;
    Value *size = ask_openmp(lowering, OP_CALLERS_TEAM);
    ir_fail_if(b, ir_binary(b, OP_NE, size, ir_constant(b, size, 1)),
               "this shares work with its caller's team",
               "call the derivative outside the parallel region, "
               "or differentiate the function that has it");
}

// ---- Private variables ----

static CXCursor without_braces(Context *context, CXCursor statement) {
    CursorList parts = cursor_children(context, statement);
    return statement.kind == CXCursor_CompoundStmt && parts.count == 1
               ? without_braces(context, parts.items[0])
               : statement;
}

CursorList collapsed_loops(Context *context, CXCursor loop, ClauseList clauses) {
    CursorList loops = {0};
    while (loop.kind == CXCursor_ForStmt &&
           (!loops.count || loops.count < collapse_depth(clauses))) {
        PUSH(context, loops, loop);
        loop = without_braces(context, cursor_last_child(context, loop));
    }
    return loops;
}

StringList loop_counters(Context *context, CXCursor loop, ClauseList clauses) {
    StringList counters = {0};
    CursorList loops = collapsed_loops(context, loop, clauses);
    FOR_EACH (const CXCursor, level, loops) {
        CXCursor start = cursor_children(context, *level).items[0];
        if (cursor_is_assignment(start))
            PUSH(context, counters, cursor_name(context, cursor_operands(context, start).items[0]));
    }
    return counters;
}

Value *address_of_variable(Lowering *lowering, CXCursor variable) {
    Value *local = cursor_map_find(&lowering->locals, variable);
    return local ? local : global_address(lowering, variable);
}

static void privatize_variable(Lowering *lowering, Construct *construct, CXCursor variable,
                               ClauseList clauses, bool is_counter) {
    const char *name = cursor_name(lowering->context, variable);
    bool is_returned = clause_lists(clauses, "lastprivate", name) || reduction_of(clauses, name);
    bool is_blank = clause_lists(clauses, "private", name);
    if (is_returned ? is_array_kind(cursor_type(variable))
                    : !is_blank && !is_counter && !clause_lists(clauses, "firstprivate", name))
        return;
    Value *original = address_of_variable(lowering, variable);
    Value *copy = variable_like(lowering, original);
    if (!is_blank || !is_pointer(original->type->element) || shares_loop(clauses))
        copy_variable(&lowering->b, copy, original); // A loop's bounds may use the old value.
    hide_variable(lowering, &construct->hidden, variable, copy);
    if (is_returned)
        PUSH(lowering->context, construct->returned, ((ReturnedCopy){original, copy}));
}

// For some reductions adc makes no private parts, and the code works on the total itself.
static void check_work_on_total(Lowering *lowering, CXCursor variable, const char *operation,
                                bool is_watched) {
    const char *name = cursor_name(lowering->context, variable);
    if (is_watched)
        refuse(lowering, "only combine terms with it, as in 'sum[i] += term'",
               "this reduction may read or overwrite its copy of '%s', and adc keeps no copy "
               "apart from the total",
               name);
    if (is_declared_reduction(variable, operation))
        report(lowering->context, SEVERITY_WARNING, lowering->b.location,
               "adc does not read 'declare reduction', and takes '%s' to come out as it does "
               "without the pragma",
               name);
}

// A sum that is only added to needs no part: it keeps the order of the plain code.
static bool begin_reduction(Lowering *lowering, Construct *construct, CXCursor variable,
                            CXCursor statement, ClauseList clauses) {
    const char *name = cursor_name(lowering->context, variable);
    if (!reduction_of(clauses, name))
        return false;
    Value *total = address_of_variable(lowering, variable);
    const ReductionOperator *reducer = is_array_kind(cursor_type(variable))
                                           ? NULL
                                           : find_reducer(clauses, name, total->type->element);
    bool is_watched = !only_combines(lowering, variable, statement, clauses);
    if (!reducer)
        check_work_on_total(lowering, variable, reduction_of(clauses, name), is_watched);
    if (!reducer || (reducer_adds(reducer) &&
                     kinds_in(lowering->context, statement, variable) == MENTION_SUMMED))
        return false;
    PUSH(lowering->context, construct->reductions,
         new_reduction(lowering, reducer, variable, total));
    Reduction *reduction = &LAST(construct->reductions);
    if (is_watched)
        reduction->start = identity_of(lowering, reduction);
    begin_part(lowering, reduction, &construct->hidden);
    return true;
}

static void privatize(Lowering *lowering, Construct *construct, CXCursor statement,
                      ClauseList clauses) {
    Context *context = lowering->context;
    StringList counters = {0};
    // The counters of `simd` and `loop` keep their last values.
    if (has_clause(clauses, "for") && !has_clause(clauses, "simd"))
        counters = loop_counters(context, statement, clauses);
    CursorList uses = cursor_descendants(context, statement, CXCursor_DeclRefExpr);
    CursorList seen = {0};
    FOR_EACH (CXCursor, use, uses) {
        CXCursor variable = clang_getCursorReferenced(*use);
        bool is_outer =
            cursor_map_find(&lowering->locals, variable) || has_static_storage(variable);
        if (!is_outer || !cursor_list_add(context, &seen, variable))
            continue;
        if (!begin_reduction(lowering, construct, variable, statement, clauses))
            privatize_variable(lowering, construct, variable, clauses,
                               string_list_contains(&counters, cursor_name(context, variable)));
    }
}

// ---- Constructs ----

// Code that divides its work by thread numbers has no pragma on its loops.
static bool is_shared_by_hand(const Lowering *lowering) {
    const Teamwork *team = lowering->team;
    return team && team->asks_thread && !team->shares_loop && !lowering->sharing &&
           !lowering->is_exclusive;
}

static void enter_exclusive(Lowering *lowering, CXCursor statement, bool is_atomic) {
    lowering->is_exclusive = true;
    if (lowering->team && !lowering->sharing && draws_ticket(lowering, statement))
        lowering->team->takes_turns = true;
    for (const SharedLoop *sharing = lowering->sharing; sharing; sharing = sharing->outer)
        if (sharing != lowering->sharing || !lowering->team ||
            !needs_no_lock(lowering, statement, is_atomic))
            sharing->head->loop_flags &= ~(unsigned)OP_INDEPENDENT;
}

static void enter_construct(Lowering *lowering, Construct *construct, CXCursor statement,
                            ClauseList clauses) {
    refuse_unsupported(lowering, clauses);
    check_buried(lowering, statement, clauses);
    ClauseList outside = outside_region(clauses);
    if (!lowering->thread.number && (shares_work(outside) || has_clause(outside, "barrier")))
        require_lone_caller(lowering);
    if (has_clause(clauses, "parallel"))
        enter_region(lowering, statement, clauses);
    privatize(lowering, construct, statement, placed_clauses(clauses));
    if (has_clause(clauses, "critical") || has_clause(clauses, "atomic"))
        enter_exclusive(lowering, statement, has_clause(clauses, "atomic"));
}

static void leave_construct(Lowering *lowering, const Construct *construct) {
    lowering->team = construct->outer_team;
    lowering->thread = construct->outer_thread;
    lowering->script = construct->outer_script;
    lowering->is_exclusive = construct->was_exclusive;
    FOR_EACH (const ReturnedCopy, returned, construct->returned)
        copy_variable(&lowering->b, returned->original, returned->copy);
    FOR_EACH (const Reduction, reduction, construct->reductions)
        end_part(lowering, reduction);
    reveal_variables(lowering, construct->hidden);
}

void lower_governed(Lowering *lowering, CXCursor statement, ClauseList clauses) {
    clauses = placed_clauses(clauses);
    if (statement.kind == CXCursor_ForStmt && (shares_loop(clauses) || is_shared_by_hand(lowering)))
        lowering->next_sharing = new_sharing(lowering, statement, clauses);
    const CodeRole *role = lowering->script ? role_of(lowering->script, statement) : NULL;
    if (role && role->is_dealt)
        lower_dealt_loop(lowering, statement, clauses);
    else
        lower_bare_statement(lowering, statement);
}

static void lower_construct(Lowering *lowering, CXCursor statement, ClauseList clauses) {
    Construct construct = {.outer_team = lowering->team,
                           .outer_thread = lowering->thread,
                           .outer_script = lowering->script,
                           .was_exclusive = lowering->is_exclusive};
    enter_construct(lowering, &construct, statement, clauses);
    bool is_region = has_clause(clauses, "parallel");
    if (is_region && lowering->script->needs_turns)
        lower_region_in_turns(lowering, statement, &construct);
    else
        lower_governed(lowering, statement, clauses);
    if (is_region) // A barrier may be its last word.
        take_clauses(&lowering->clauses, cursor_span(statement).end - 1);
    leave_construct(lowering, &construct);
}

static void lower_for_thread_zero(Lowering *lowering, CXCursor statement, ClauseList clauses) {
    Value *number = lowering->thread.number;
    BasicBlock *inside = new_block(lowering), *after = new_block(lowering);
    branch(lowering, ir_binary(&lowering->b, OP_EQ, number, ir_constant(&lowering->b, number, 0)),
           inside, after, inside);
    lower_construct(lowering, statement, clauses);
    fall_into(lowering, after);
}

void lower_with_pragmas(Lowering *lowering, CXCursor statement) {
    ClauseList clauses = take_clauses(&lowering->clauses,
                                      lowering->clauses.count ? cursor_span(statement).start : 0);
    if (!clauses.count)
        lower_governed(lowering, statement, clauses);
    else if (lowering->thread.number && is_for_thread_zero(outside_region(clauses)))
        lower_for_thread_zero(lowering, statement, clauses);
    else
        lower_construct(lowering, statement, clauses);
}
