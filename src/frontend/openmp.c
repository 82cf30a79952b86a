// openmp.c: gives OpenMP's constructs the meaning that they have for a team of one thread.
//
// That is the meaning of the plain code, except that private variables are copies. A parallel
// region that one thread would not finish alone is refused.
#include "frontend/lowering.h"

#include <stdlib.h>
#include <string.h>

#define SERIAL_ADVICE                                                                              \
    "if it is right to run it serially as plain C, put the pragma in #ifndef __ADC__"

enum { DEEPEST_CALL = 4 }; // How far a region's callees are searched for how they share work.

// ---- Clauses ----

static const Clause *find_clause(ClauseList clauses, const char *name) {
    FOR_EACH (const Clause, clause, clauses)
        if (strcmp(clause->name, name) == 0)
            return clause;
    return NULL;
}

static bool clause_lists(ClauseList clauses, const char *name, const char *variable) {
    FOR_EACH (const Clause, clause, clauses)
        if (strcmp(clause->name, name) == 0 && string_list_contains(&clause->arguments, variable))
            return true;
    return false;
}

static bool shares_loop(ClauseList clauses) {
    return find_clause(clauses, "for") || find_clause(clauses, "loop");
}

static bool shares_work(ClauseList clauses) {
    return shares_loop(clauses) || find_clause(clauses, "sections") ||
           find_clause(clauses, "single") || find_clause(clauses, "master") ||
           find_clause(clauses, "masked");
}

// Those that have not been taken, and that come before `offset`.
static ClauseList pending_clauses(const Lowering *lowering, int offset) {
    ClauseList clauses = {.items = lowering->clauses.items};
    while (clauses.count < lowering->clauses.count && clauses.items[clauses.count].offset <= offset)
        clauses.count++;
    return clauses;
}

// With these, variables get copies or values that the plain code does not show.
static void refuse_unsupported(Lowering *lowering, ClauseList clauses) {
    static const char *const names[] = {"task", "taskloop", "target", "teams",  "cancel",
                                        "scan", "copyin",   "linear", "filter", "metadirective"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (find_clause(clauses, names[i]))
            refuse(lowering, SERIAL_ADVICE, "OpenMP's '%s' is not supported", names[i]);
    if (clause_lists(clauses, "default", "private") ||
        clause_lists(clauses, "default", "firstprivate"))
        refuse(lowering, "list the private variables", "OpenMP's private default is not supported");
}

// ---- Parallel regions ----

typedef struct {
    bool shares_work, shares_loop;
    bool asks_thread, asks_team_size, asks_most_threads;
} Teamwork;

static void add_teamwork(Lowering *lowering, Teamwork *work, CXCursor code, ClauseList clauses,
                         int depth) {
    Context *context = lowering->context;
    work->shares_work |= shares_work(clauses);
    work->shares_loop |= shares_loop(clauses);
    CursorList calls = cursor_descendants(context, code, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls) {
        CXCursor callee = clang_getCursorReferenced(*call);
        if (callee.kind != CXCursor_FunctionDecl)
            continue;
        const Symbol *symbol = program_symbol(lowering->program, callee);
        work->asks_thread |= strcmp(symbol->name, "omp_get_thread_num") == 0;
        work->asks_team_size |= strcmp(symbol->name, "omp_get_num_threads") == 0;
        work->asks_most_threads |= strcmp(symbol->name, "omp_get_max_threads") == 0;
        if (symbol_is_defined(symbol) && depth < DEEPEST_CALL)
            add_teamwork(lowering, work, symbol->definition,
                         read_clauses(context, program_unit(lowering->program, symbol->definition),
                                      symbol->definition),
                         depth + 1);
    }
}

// Work that goes by thread numbers has to go by the size of the team as well.
static void require_any_team_will_do(Lowering *lowering, CXCursor region, ClauseList clauses) {
    Teamwork work = {0}, around = {0};
    add_teamwork(lowering, &work, region, pending_clauses(lowering, cursor_span(region).end), 0);
    add_teamwork(lowering, &around, lowering->declaration, clauses, DEEPEST_CALL);
    bool fits_team = work.shares_loop || around.asks_most_threads || work.asks_most_threads;
    if (work.asks_team_size ||
        (work.asks_thread ? fits_team && !find_clause(clauses, "num_threads") : work.shares_work))
        return;
    refuse(lowering, "share its work with 'omp for', or by omp_get_num_threads()",
           "this parallel region may need more than one thread, and adc runs it on one");
}

bool lower_openmp_call(Lowering *lowering, const Call *call, Operand *result) {
    bool is_thread = strcmp(call->name, "omp_get_thread_num") == 0;
    bool is_about_team = is_thread || strcmp(call->name, "omp_get_num_threads") == 0;
    if (is_about_team ? !lowering->is_parallel : strcmp(call->name, "omp_get_max_threads") != 0)
        return false;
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

// What `lastprivate` copies out is what the plain code leaves.
static bool is_private(ClauseList clauses, const StringList *counters, const char *name) {
    return !clause_lists(clauses, "lastprivate", name) &&
           (clause_lists(clauses, "private", name) || clause_lists(clauses, "firstprivate", name) ||
            string_list_contains(counters, name));
}

// A loop's bounds may use the old value of a private variable, so every copy starts with it.
static Value *private_copy(Lowering *lowering, Value *original, const char *name) {
    Builder *b = &lowering->b;
    const Type *type = original->type->element;
    if (!ir_defined_by(original, OP_STACK_ARRAY)) {
        Value *copy = new_variable(lowering, type, name);
        if (is_aggregate(type))
            ir_copy(b, copy, original);
        else
            ir_store(b, copy, ir_load(b, original));
        return copy;
    }
    Value *length = op_operand(original->op, 0);
    Value *copy = ir_typed(b, OP_STACK_ARRAY, original->type, 1, &length);
    copy->name = name;
    Value *bytes = ir_mul(b, ir_convert(b, length, ir_type(b, TYPE_SIZE)),
                          ir_size(b->module, type_size(type)));
    ir_op(b, OP_COPY, 3, (Value *[]){copy, original, bytes});
    return copy;
}

static void privatize(Lowering *lowering, Construct *construct, CXCursor statement,
                      ClauseList clauses) {
    Context *context = lowering->context;
    StringList counters = {0};
    if (shares_loop(clauses) && !find_clause(clauses, "simd"))
        counters = loop_counters(context, statement, clauses);
    CursorList uses = cursor_descendants(context, statement, CXCursor_DeclRefExpr);
    CursorMap seen = {0};
    FOR_EACH (CXCursor, use, uses) {
        CXCursor variable = clang_getCursorReferenced(*use);
        const char *name = cursor_name(context, variable);
        Value *local = cursor_map_find(&lowering->locals, variable);
        if (!is_private(clauses, &counters, name) || cursor_map_find(&seen, variable) ||
            (!local && clang_Cursor_hasVarDeclGlobalStorage(variable) != 1))
            continue;
        cursor_map_set(context, &seen, variable, use);
        PUSH(context, construct->hidden, ((HiddenVariable){variable, local}));
        Value *original = local ? local : global_address(lowering, variable);
        cursor_map_set(context, &lowering->locals, variable,
                       private_copy(lowering, original, name));
    }
}

// ---- Constructs ----

Construct enter_construct(Lowering *lowering, CXCursor statement) {
    Construct construct = {.was_parallel = lowering->is_parallel};
    ClauseList clauses =
        pending_clauses(lowering, lowering->clauses.count ? cursor_span(statement).start : 0);
    if (clauses.count == 0)
        return construct;
    refuse_unsupported(lowering, clauses);
    bool is_parallel = find_clause(clauses, "parallel") != NULL;
    if (is_parallel && !shares_work(clauses))
        require_any_team_will_do(lowering, statement, clauses);
    lowering->is_parallel |= is_parallel;
    lowering->clauses.items += clauses.count;
    lowering->clauses.count -= clauses.count;
    privatize(lowering, &construct, statement, clauses);
    return construct;
}

void leave_construct(Lowering *lowering, const Construct *construct) {
    lowering->is_parallel = construct->was_parallel;
    FOR_EACH (const HiddenVariable, hidden, construct->hidden)
        cursor_map_set(lowering->context, &lowering->locals, hidden->declaration, hidden->address);
}
