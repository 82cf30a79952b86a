// openmp.c: gives OpenMP's constructs the meaning that they have for a team of one thread.
//
// That is the meaning of the plain code, except that private variables are copies. A parallel
// region that one thread would not finish alone is refused. Shared loops are marked, for a late
// pass to give them to threads again.
#include "frontend/openmp.h"

#include <stdlib.h>
#include <string.h>

#define SERIAL_ADVICE                                                                              \
    "if it is right to run it serially as plain C, put the pragma in #ifndef __ADC__"

// ---- Clauses ----

// Those that have not been taken, and that come before `offset`.
static ClauseList pending_clauses(const Lowering *lowering, int offset) {
    ClauseList clauses = {.items = lowering->clauses.items};
    while (clauses.count < lowering->clauses.count && clauses.items[clauses.count].offset <= offset)
        clauses.count++;
    return clauses;
}

// Those that are known to be about the statement that comes next.
static ClauseList placed_clauses(ClauseList clauses) {
    while (clauses.count && LAST(clauses).is_buried)
        clauses.count--;
    return clauses;
}

static void warn_of_buried_loop(Lowering *lowering, ClauseList clauses) {
    int placed = placed_clauses(clauses).count;
    if (shares_loop((ClauseList){.items = clauses.items + placed, .count = clauses.count - placed}))
        report(lowering->context, SEVERITY_WARNING, lowering->b.location,
               "a loop in this macro is read as plain C, as adc places an OpenMP pragma only at "
               "the start of a macro");
}

// With these, variables get copies or values that the plain code does not show.
static void refuse_unsupported(Lowering *lowering, ClauseList clauses) {
    static const char *const names[] = {"task", "taskloop", "target", "teams",  "cancel",
                                        "scan", "copyin",   "linear", "filter", "metadirective"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (has_clause(clauses, names[i]))
            refuse(lowering, SERIAL_ADVICE, "OpenMP's '%s' is not supported", names[i]);
    if (clause_lists(clauses, "default", "private") ||
        clause_lists(clauses, "default", "firstprivate"))
        refuse(lowering, "list the private variables", "OpenMP's private default is not supported");
}

// ---- Parallel regions ----

// Work that goes by thread numbers has to go by the size of the team as well.
static void require_any_team_will_do(Lowering *lowering, Teamwork work, ClauseList clauses) {
    Teamwork around = find_teamwork(lowering, lowering->declaration, clauses);
    bool fits_team = work.shares_loop || around.asks_most_threads || work.asks_most_threads;
    if (work.asks_team_size ||
        (work.asks_thread ? fits_team && !has_clause(clauses, "num_threads") : work.shares_work))
        return;
    refuse(lowering, "share its work with 'omp for', or by omp_get_num_threads()",
           "this parallel region may need more than one thread, and adc runs it on one");
}

// Code that has the number of slots from elsewhere may go on to read those that nobody filled.
static void warn_of_idle_slots(Lowering *lowering, Teamwork work, ClauseList clauses) {
    if (!work.has_slots || (work.asks_team_size && !has_clause(clauses, "num_threads")) ||
        find_teamwork(lowering, lowering->declaration, clauses).asks_most_threads)
        return;
    report(lowering->context, SEVERITY_WARNING, lowering->b.location,
           "adc runs this region as thread 0 alone, so what it keeps by thread number is not set "
           "for the others; if that is read later, count the threads with omp_get_max_threads() "
           "in this function");
}

// A callee asks OpenMP itself, which answers for the team of whoever called the derivative.
static void require_answer(Lowering *lowering, Symbol *query, int answer) {
    if (!query)
        return;
    Builder *b = &lowering->b;
    Value *given = op_result(ir_call(b, symbol_function(lowering->program, query), (ValueList){0}));
    Op *check = ir_if(b, ir_binary(b, OP_NE, given, ir_constant(b, given, answer)));
    Builder failed = builder_within(b, check->regions[0]);
    ir_fail(&failed, "this derivative numbers threads, so it cannot run in a parallel region");
}

static Team *new_team(Lowering *lowering, CXCursor region, ClauseList clauses) {
    Team *team = NEW(lowering->context, Team);
    *team = (Team){
        .region = region,
        .clauses = clauses,
        .work = find_teamwork(lowering, region, pending_clauses(lowering, cursor_span(region).end)),
        .mentions = find_mentions(lowering->context, region)};
    lowering->counts_threads |= team->work.asks_thread || team->work.asks_team_size;
    if (!shares_work(clauses))
        require_any_team_will_do(lowering, team->work, clauses);
    warn_of_idle_slots(lowering, team->work, clauses);
    require_answer(lowering, team->work.thread_query, 0);
    require_answer(lowering, team->work.size_query, 1);
    return team;
}

bool lower_openmp_call(Lowering *lowering, const Call *call, Operand *result) {
    bool is_thread = strcmp(call->name, "omp_get_thread_num") == 0;
    bool is_about_team = is_thread || strcmp(call->name, "omp_get_num_threads") == 0;
    if (is_about_team ? !lowering->team : strcmp(call->name, "omp_get_max_threads") != 0)
        return false;
    lowering->counts_threads = true;
    *result = scalar_operand(integer_constant(lowering, TYPE_INT, is_thread ? 0 : 1));
    return true;
}

// ---- Private variables ----

static CXCursor without_braces(Context *context, CXCursor statement) {
    CursorList parts = cursor_children(context, statement);
    return statement.kind == CXCursor_CompoundStmt && parts.count == 1
               ? without_braces(context, parts.items[0])
               : statement;
}

// The counters of the shared loops that are declared outside them.
static StringList loop_counters(Context *context, CXCursor loop, ClauseList clauses) {
    const Clause *collapse = find_clause(clauses, "collapse");
    long depth =
        collapse && collapse->arguments.count ? strtol(collapse->arguments.items[0], NULL, 0) : 1;
    StringList counters = {0};
    for (long i = 0; loop.kind == CXCursor_ForStmt && (i == 0 || i < depth); i++) {
        CursorList parts = cursor_children(context, loop);
        if (clang_getCursorBinaryOperatorKind(parts.items[0]) == CXBinaryOperator_Assign)
            PUSH(context, counters,
                 cursor_name(context, cursor_operands(context, parts.items[0]).items[0]));
        loop = without_braces(context, LAST(parts));
    }
    return counters;
}

static void copy_variable(Builder *b, Value *copy, Value *original) {
    const Type *type = original->type->element;
    if (ir_defined_by(original, OP_STACK_ARRAY)) {
        Value *length = ir_convert(b, op_operand(original->op, 0), ir_type(b, TYPE_SIZE));
        Value *bytes = ir_mul(b, length, ir_size(b->module, type_size(type)));
        ir_op(b, OP_COPY, 3, (Value *[]){copy, original, bytes});
    } else if (is_aggregate(type)) {
        ir_copy(b, copy, original);
    } else {
        ir_store(b, copy, ir_load(b, original));
    }
}

static Value *address_of_variable(Lowering *lowering, CXCursor variable) {
    Value *local = cursor_map_find(&lowering->locals, variable);
    return local ? local : global_address(lowering, variable);
}

// Each thread starts from the first value, so there are as many starts as threads.
static void refuse_carried_value(Lowering *lowering, CXCursor variable) {
    const Mention *first = NULL;
    FOR_EACH (const Mention, mention, lowering->team->mentions) {
        if (!clang_equalCursors(mention->variable, variable))
            continue;
        first = first ? first : mention;
        if (first->kind == MENTION_READ && mention->kind == MENTION_ASSIGNED)
            refuse(lowering, SERIAL_ADVICE,
                   "the firstprivate '%s' passes from one iteration to the next, so the result "
                   "depends on the number of threads",
                   cursor_name(lowering->context, variable));
    }
}

static void privatize_variable(Lowering *lowering, Construct *construct, CXCursor variable,
                               ClauseList clauses, bool is_counter) {
    const char *name = cursor_name(lowering->context, variable);
    bool is_returned = clause_lists(clauses, "lastprivate", name) || reduction_of(clauses, name);
    bool is_blank = clause_lists(clauses, "private", name);
    if (is_returned ? is_array_kind(cursor_type(variable))
                    : !is_blank && !is_counter && !clause_lists(clauses, "firstprivate", name))
        return;
    if (has_clause(clauses, "parallel") && shares_loop(clauses) &&
        clause_lists(clauses, "firstprivate", name))
        refuse_carried_value(lowering, variable);
    Value *original = address_of_variable(lowering, variable);
    Value *copy = variable_like(lowering, original);
    if (!is_blank || !is_pointer(original->type->element) || shares_loop(clauses))
        copy_variable(&lowering->b, copy, original); // A loop's bounds may use the old value.
    hide_variable(lowering, &construct->hidden, variable, copy);
    if (is_returned)
        PUSH(lowering->context, construct->returned, ((ReturnedCopy){original, copy}));
}

// Whether the assignment may be one that a reduction by that operator is made of.
static bool combines(Context *context, CXCursor assignment, CXCursor variable, char operation) {
    switch (clang_getCursorBinaryOperatorKind(assignment)) {
    case CXBinaryOperator_Assign: {
        CXCursor value = cursor_operands(context, assignment).items[1];
        return all_mention_kinds(find_mentions(context, value), variable) != 0;
    }
    case CXBinaryOperator_MulAssign:
    case CXBinaryOperator_DivAssign:
        return operation != '+' && operation != '-';
    case CXBinaryOperator_AddAssign:
    case CXBinaryOperator_SubAssign:
        return operation != '*';
    default:
        return true;
    }
}

// As `v[i] = 0`, `v[i] *= 2` and `memset(v, ...)` do to a sum.
static bool overwrites(Context *context, CXCursor expression, CXCursor variable, char operation) {
    CXCursor target = expression;
    if (expression.kind == CXCursor_CallExpr) {
        const char *name = cursor_name(context, expression);
        if (!has_suffix(name, "memset") && !has_suffix(name, "memcpy"))
            return false;
        target = clang_Cursor_getArgument(expression, 0);
    } else if (combines(context, expression, variable, operation)) {
        return false;
    }
    MentionList mentions = find_mentions(context, target);
    return mentions.count && clang_equalCursors(mentions.items[0].variable, variable);
}

static bool is_overwritten(Context *context, CXCursor variable, CXCursor code, char operation) {
    static const enum CXCursorKind kinds[] = {CXCursor_BinaryOperator, CXCursor_CallExpr,
                                              CXCursor_CompoundAssignOperator};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        CursorList expressions = find_parts(context, code, kinds[i]);
        FOR_EACH (const CXCursor, expression, expressions)
            if (overwrites(context, *expression, variable, operation))
                return true;
    }
    return false;
}

// A reduction that gets no part works on the total, whose first value it must not lose. One that
// picks a winner may replace the value that it has looked at.
static void require_total_is_kept(Lowering *lowering, CXCursor variable, CXCursor statement,
                                  const char *operation) {
    Context *context = lowering->context;
    bool may_pick = strlen(operation) > 1 || !strchr("+-*^", operation[0]);
    unsigned kinds = all_mention_kinds(find_mentions(context, statement), variable);
    if ((may_pick && (kinds & (MENTION_READ | MENTION_TESTED))) ||
        !is_overwritten(context, variable, statement, operation[0]))
        return;
    refuse(lowering, "only combine terms with it, as in 'sum[i] += term'",
           "this reduction overwrites its copy of '%s', and adc keeps no copy apart from the total",
           cursor_name(context, variable));
}

// A sum that is only added to needs no part: it keeps the order of the plain code.
static bool begin_reduction(Lowering *lowering, Construct *construct, CXCursor variable,
                            CXCursor statement, ClauseList clauses) {
    const char *name = cursor_name(lowering->context, variable);
    if (!reduction_of(clauses, name))
        return false;
    Value *total = address_of_variable(lowering, variable);
    const Reducer *reducer = is_array_kind(cursor_type(variable))
                                 ? NULL
                                 : find_reducer(clauses, name, total->type->element);
    if (!reducer)
        require_total_is_kept(lowering, variable, statement, reduction_of(clauses, name));
    MentionList mentions = find_mentions(lowering->context, statement);
    if (!reducer ||
        (reducer_adds(reducer) && all_mention_kinds(mentions, variable) == MENTION_SUMMED))
        return false;
    PUSH(lowering->context, construct->reductions,
         new_reduction(lowering, reducer, variable, total));
    begin_part(lowering, &LAST(construct->reductions), &construct->hidden);
    return true;
}

static void privatize(Lowering *lowering, Construct *construct, CXCursor statement,
                      ClauseList clauses) {
    Context *context = lowering->context;
    StringList counters = {0};
    if (shares_loop(clauses) && !has_clause(clauses, "simd"))
        counters = loop_counters(context, statement, clauses);
    CursorList uses = cursor_descendants(context, statement, CXCursor_DeclRefExpr);
    CursorMap seen = {0};
    FOR_EACH (CXCursor, use, uses) {
        CXCursor variable = clang_getCursorReferenced(*use);
        if (cursor_map_find(&seen, variable) ||
            (!cursor_map_find(&lowering->locals, variable) &&
             clang_Cursor_hasVarDeclGlobalStorage(variable) != 1))
            continue;
        cursor_map_set(context, &seen, variable, use);
        if (!begin_reduction(lowering, construct, variable, statement, clauses))
            privatize_variable(lowering, construct, variable, clauses,
                               string_list_contains(&counters, cursor_name(context, variable)));
    }
}

// ---- Constructs ----

// Code that divides its work by thread numbers has no pragma on its loops.
static bool is_shared_by_hand(const Lowering *lowering) {
    const Team *team = lowering->team;
    return team && team->work.asks_thread && !team->work.shares_loop && !lowering->sharing &&
           !lowering->is_exclusive;
}

static void enter_exclusive(Lowering *lowering, CXCursor statement, bool is_atomic) {
    lowering->is_exclusive = true;
    if (lowering->team && !lowering->sharing && draws_ticket(lowering, statement))
        lowering->team->work.takes_turns = true;
    for (const Sharing *sharing = lowering->sharing; sharing; sharing = sharing->outer)
        if (sharing != lowering->sharing || !lowering->team ||
            !needs_no_lock(lowering, statement, is_atomic))
            sharing->head->loop_flags &= ~(unsigned)OP_INDEPENDENT;
}

static void apply_clauses(Lowering *lowering, Construct *construct, CXCursor statement,
                          ClauseList clauses) {
    refuse_unsupported(lowering, clauses);
    if (has_clause(clauses, "parallel"))
        lowering->team = new_team(lowering, statement, clauses);
    lowering->clauses.items += clauses.count;
    lowering->clauses.count -= clauses.count;
    warn_of_buried_loop(lowering, clauses);
    privatize(lowering, construct, statement, placed_clauses(clauses));
    if (has_clause(clauses, "critical") || has_clause(clauses, "atomic"))
        enter_exclusive(lowering, statement, has_clause(clauses, "atomic"));
}

Construct enter_construct(Lowering *lowering, CXCursor statement) {
    Construct construct = {.outer_team = lowering->team, .was_exclusive = lowering->is_exclusive};
    ClauseList clauses =
        pending_clauses(lowering, lowering->clauses.count ? cursor_span(statement).start : 0);
    if (clauses.count)
        apply_clauses(lowering, &construct, statement, clauses);
    clauses = placed_clauses(clauses);
    if (statement.kind == CXCursor_ForStmt && (shares_loop(clauses) || is_shared_by_hand(lowering)))
        lowering->next_sharing = new_sharing(lowering, statement, clauses);
    return construct;
}

void leave_construct(Lowering *lowering, const Construct *construct) {
    lowering->team = construct->outer_team;
    lowering->is_exclusive = construct->was_exclusive;
    FOR_EACH (const ReturnedCopy, returned, construct->returned)
        copy_variable(&lowering->b, returned->original, returned->copy);
    FOR_EACH (const Reduction, reduction, construct->reductions)
        end_part(lowering, reduction);
    reveal_variables(lowering, construct->hidden);
}
