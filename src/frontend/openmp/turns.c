// turns.c: runs the threads of a team one after another, from each meeting to the next.
//
// Thread 0, the leader, has plain variables and runs the shared loops, as if it were alone. The
// code of each phase is then lowered a second time, for the followers:
//
//   parallel {                       own = 0
//       own = 0;                     for thread in [1, size): own[thread] = 0
//       for, shared: own += x[i]     for, shared: own += x[i]
//       total += own + c;       =>   total += own + c
//   }                                for thread in [1, size): total += own[thread] + c
//
// OpenMP has all threads take the same way to a meeting, so the leader's conditions decide for all.
#include "frontend/openmp/openmp.h"

// A variable of which each thread has its own.
typedef struct {
    CXCursor declaration;
    Value *leader;
    Value *copies, *stride; // The followers', by number, so many elements apart.
} OwnVariable;

struct Turns {
    const Script *script;
    ARRAY(OwnVariable) variables; // Those in scope.
};

// ---- Followers ----

// The loop over the followers, while its body is being lowered.
typedef struct {
    Turns *turns;
    CountedLoop loop;
    Thread leader;
    HiddenVariableList hidden;
    ARRAY(ReturnedCopy) borrowed;
} Followers;

static void add_variable(Lowering *lowering, Turns *turns, CXCursor declaration) {
    Builder *b = &lowering->b;
    OwnVariable own = {declaration, .leader = cursor_map_find(&lowering->locals, declaration)};
    Value *count = ir_convert(b, lowering->thread.count, ir_type(b, TYPE_OFFSET));
    own.stride =
        variable_length(own.leader) ? variable_length(own.leader) : ir_constant(b, count, 1);
    own.copies =
        ir_typed(b, OP_STACK_ARRAY, own.leader->type, 1, (Value *[]){ir_mul(b, count, own.stride)});
    own.copies->name =
        format(lowering->context, "each_%s", cursor_name(lowering->context, declaration));
    PUSH(lowering->context, turns->variables, own);
}

static Value *copy_of(Lowering *lowering, const OwnVariable *own) {
    Builder *b = &lowering->b;
    Value *number = ir_convert(b, lowering->thread.number, own->stride->type);
    Value *copy = ir_index(b, own->copies, ir_mul(b, number, own->stride));
    copy->name = own->leader->name;
    return copy;
}

// A scalar spends the turn in a plain variable, which later passes can keep out of memory.
static void bind_variable(Lowering *lowering, Followers *followers, const OwnVariable *own,
                          bool is_new, bool is_changed) {
    Value *slot = copy_of(lowering, own);
    unsigned kinds = all_mention_kinds(followers->turns->script->mentions, own->declaration);
    if (is_plain_scalar(lowering, own->declaration, kinds)) {
        Value *variable = variable_like(lowering, own->leader);
        if (!is_new)
            copy_variable(&lowering->b, variable, slot);
        if (is_changed)
            PUSH(lowering->context, followers->borrowed, ((ReturnedCopy){slot, variable}));
        slot = variable;
    }
    hide_variable(lowering, &followers->hidden, own->declaration, slot);
}

static Followers begin_followers(Lowering *lowering, Turns *turns) {
    Followers followers = {turns, .leader = lowering->thread};
    followers.loop = begin_counted_loop(lowering, integer_constant(lowering, TYPE_INT, 1),
                                        lowering->thread.count, "thread");
    lowering->thread.is_follower = true;
    lowering->thread.number = followers.loop.counter;
    return followers;
}

static void bind_variables(Lowering *lowering, Followers *followers, CursorList code) {
    FOR_EACH (const OwnVariable, own, followers->turns->variables) {
        bool is_new = false;
        unsigned kinds = 0;
        FOR_EACH (const CXCursor, part, code) {
            is_new |= is_declared_in(own->declaration, *part);
            kinds |= kinds_in(lowering->context, *part, own->declaration);
        }
        if (is_new || kinds)
            bind_variable(lowering, followers, own, is_new, is_new || (kinds & MENTION_CHANGES));
    }
}

static void end_followers(Lowering *lowering, const Followers *followers) {
    fall_into(lowering, followers->loop.latch);
    FOR_EACH (const ReturnedCopy, borrowed, followers->borrowed)
        copy_variable(&lowering->b, borrowed->original, borrowed->copy);
    reveal_variables(lowering, followers->hidden);
    lowering->thread = followers->leader;
    end_counted_loop(lowering, &followers->loop);
}

// Gives the followers the leader's values: of the variables that `clause` lists, or of all.
static void broadcast(Lowering *lowering, Turns *turns, const Clause *clause) {
    Followers followers = begin_followers(lowering, turns);
    FOR_EACH (const OwnVariable, own, turns->variables)
        if (!clause || string_list_contains(&clause->arguments,
                                            cursor_name(lowering->context, own->declaration)))
            copy_variable(&lowering->b, copy_of(lowering, own), own->leader);
    end_followers(lowering, &followers);
}

// ---- Phases ----

// Where `break`, `continue` and `return` lead.
enum { WAY_COUNT = 3 };
typedef struct {
    BasicBlock *targets[WAY_COUNT];
} Ways;

static Ways replace_ways(Lowering *lowering, Ways ways) {
    Ways before = {{lowering->break_target, lowering->continue_target, lowering->exit}};
    lowering->break_target = ways.targets[0];
    lowering->continue_target = ways.targets[1];
    lowering->exit = ways.targets[2];
    return before;
}

// A jump has to wait for the followers. Gives a variable with the number of its way, or WAY_COUNT.
static Value *run_leader(Lowering *lowering, CursorList phase) {
    Value *way = new_variable(lowering, basic_type(lowering, TYPE_INT), "way_out");
    Ways stubs = {{new_block(lowering), new_block(lowering), new_block(lowering)}};
    Ways outer = replace_ways(lowering, stubs);
    FOR_EACH (const CXCursor, statement, phase)
        lower_statement(lowering, *statement);
    replace_ways(lowering, outer);
    BasicBlock *after = new_block(lowering);
    for (int i = WAY_COUNT; i >= 0; i--) {
        ir_store(&lowering->b, way, integer_constant(lowering, TYPE_INT, i));
        jump(lowering, after, i ? stubs.targets[i - 1] : after);
    }
    return way;
}

static bool may_take_way(Context *context, CursorList phase, int way) {
    static const enum CXCursorKind kinds[WAY_COUNT] = {CXCursor_BreakStmt, CXCursor_ContinueStmt,
                                                       CXCursor_ReturnStmt};
    FOR_EACH (const CXCursor, statement, phase)
        if (cursors_of_kind(context, *statement, kinds[way]).count)
            return true;
    return false;
}

static void take_way(Lowering *lowering, CursorList phase, Value *way) {
    BasicBlock *targets[WAY_COUNT] = {lowering->break_target, lowering->continue_target,
                                      lowering->exit};
    for (int i = 0; i < WAY_COUNT; i++) {
        if (!targets[i] || !may_take_way(lowering->context, phase, i))
            continue;
        Value *number = ir_load(&lowering->b, way);
        branch_away(lowering,
                    ir_binary(&lowering->b, OP_EQ, number, integer_constant(lowering, TYPE_INT, i)),
                    targets[i]);
    }
}

static CursorList declared_variables(Lowering *lowering, CXCursor statement) {
    CursorList variables = {0}, parts = cursor_children(lowering->context, statement);
    FOR_EACH (const CXCursor, part, parts)
        if (statement.kind == CXCursor_DeclStmt && part->kind == CXCursor_VarDecl &&
            !is_static_variable(lowering, *part))
            PUSH(lowering->context, variables, *part);
    return variables;
}

static void add_declared(Lowering *lowering, Turns *turns, CXCursor statement) {
    CursorList variables = declared_variables(lowering, statement);
    FOR_EACH (const CXCursor, variable, variables) {
        locate(lowering, *variable);
        if (cursor_type(*variable).kind == CXType_VariableArray && turns->script->asks_thread &&
            varies_by_thread(lowering->context, turns->script, *variable))
            refuse(lowering, "take it from malloc",
                   "this array outlasts a meeting of the threads, and its length may differ "
                   "between them");
        add_variable(lowering, turns, *variable);
    }
}

// The follower's copies of the variables that a statement declares exist already, so only their
// initialisers are lowered.
static void lower_for_follower(Lowering *lowering, CXCursor statement) {
    if (statement.kind != CXCursor_DeclStmt) {
        lower_statement(lowering, statement);
        return;
    }
    take_clauses(&lowering->clauses, cursor_span(statement).start);
    CursorList variables = declared_variables(lowering, statement);
    FOR_EACH (const CXCursor, variable, variables) {
        CXCursor initializer = variable_initializer(lowering->context, *variable);
        if (!clang_Cursor_isNull(initializer))
            initialize_lvalue(lowering,
                              (Lvalue){.address = cursor_map_find(&lowering->locals, *variable)},
                              initializer);
    }
}

// `lower` is `lower_for_follower`, or the like for the region's own statement.
static void run_followers(Lowering *lowering, Turns *turns, CursorList phase,
                          void (*lower)(Lowering *lowering, CXCursor code)) {
    CursorMap labels = lowering->labels;
    Value *result = lowering->result;
    lowering->labels = (CursorMap){0};
    lowering->result = NULL;
    Followers followers = begin_followers(lowering, turns);
    bind_variables(lowering, &followers, phase);
    BasicBlock *end = followers.loop.latch;
    Ways outer = replace_ways(lowering, (Ways){{end, end, end}});
    FOR_EACH (const CXCursor, code, phase)
        lower(lowering, *code);
    replace_ways(lowering, outer);
    end_followers(lowering, &followers);
    lowering->labels = labels;
    lowering->result = result;
}

static void run_phase(Lowering *lowering, Turns *turns, CursorList phase) {
    ClauseList clauses = lowering->clauses;
    Value *way = run_leader(lowering, phase);
    FOR_EACH (const CXCursor, statement, phase)
        add_declared(lowering, turns, *statement);
    lowering->clauses = clauses;
    run_followers(lowering, turns, phase, lower_for_follower);
    take_way(lowering, phase, way);
}

// ---- Joint code ----

static void run_jointly(Lowering *lowering, Turns *turns, CXCursor statement);

static void run_statements(Lowering *lowering, Turns *turns, CursorList statements) {
    for (int i = 0, next = 1; i < statements.count; i = next++) {
        const CodeRole *role = role_of(turns->script, statements.items[i]);
        if (role->kind == ROLE_JOINT) {
            take_clauses(&lowering->clauses, cursor_span(role->code).start);
            run_jointly(lowering, turns, role->code);
        } else if (role->kind == ROLE_LEADER) {
            lower_statement(lowering, role->code);
            if (has_clause(role->clauses, "copyprivate"))
                broadcast(lowering, turns, find_clause(role->clauses, "copyprivate"));
        } else {
            for (; next < statements.count && !role->ends_phase; next++) {
                role = role_of(turns->script, statements.items[next]);
                if (role->kind != ROLE_EACH || role->starts_phase)
                    break;
            }
            run_phase(lowering, turns,
                      (CursorList){.items = statements.items + i, .count = next - i});
        }
    }
}

// While `lowering->turns` is set, statements and conditions come back to the two functions below.
static void run_jointly(Lowering *lowering, Turns *turns, CXCursor statement) {
    int in_scope = turns->variables.count;
    Location outer = locate(lowering, statement);
    if (statement.kind == CXCursor_CompoundStmt) {
        run_statements(lowering, turns, cursor_children(lowering->context, statement));
    } else {
        lowering->turns = turns;
        lower_bare_statement(lowering, statement);
        lowering->turns = NULL;
    }
    lowering->b.location = outer;
    turns->variables.count = in_scope;
}

void lower_for_team(Lowering *lowering, CXCursor statement) {
    Turns *turns = lowering->turns;
    lowering->turns = NULL;
    run_statements(lowering, turns, (CursorList){.items = &statement, .count = 1});
    lowering->turns = turns;
}

Value *lower_condition_for_team(Lowering *lowering, CXCursor condition) {
    Turns *turns = lowering->turns;
    lowering->turns = NULL;
    Value *truth = lower_condition(lowering, condition);
    run_followers(lowering, turns, (CursorList){.items = &condition, .count = 1}, lower_effects);
    lowering->turns = turns;
    return truth;
}

// ---- Regions and functions ----

static Turns *begin_turns(Lowering *lowering, CursorList variables) {
    const Refusal *obstacle = &lowering->script->obstacle;
    if (obstacle->message) {
        lowering->b.location = obstacle->location;
        refuse(lowering, obstacle->advice, "%s", obstacle->message);
    }
    Turns *turns = NEW(lowering->context, Turns);
    turns->script = lowering->script;
    FOR_EACH (const CXCursor, variable, variables)
        add_variable(lowering, turns, *variable);
    broadcast(lowering, turns, NULL);
    return turns;
}

static void lower_region_body(Lowering *lowering, CXCursor region) {
    lower_governed(lowering, region, lowering->script->clauses);
}

static void merge_parts(Lowering *lowering, Turns *turns, const Construct *construct) {
    Followers followers = begin_followers(lowering, turns);
    FOR_EACH (const OwnVariable, own, turns->variables)
        hide_variable(lowering, &followers.hidden, own->declaration, copy_of(lowering, own));
    FOR_EACH (const Reduction, reduction, construct->reductions)
        end_part(lowering, reduction);
    end_followers(lowering, &followers);
}

// A copy that is written back holds the total of a reduction, on which all threads work in turn.
static bool is_returned(const Construct *construct, const Value *copy) {
    FOR_EACH (const ReturnedCopy, returned, construct->returned)
        if (returned->copy == copy)
            return true;
    return false;
}

void lower_region_in_turns(Lowering *lowering, CXCursor region, const Construct *construct) {
    CursorList variables = {0};
    FOR_EACH (const HiddenVariable, hidden, construct->hidden)
        if (!is_returned(construct, cursor_map_find(&lowering->locals, hidden->declaration)))
            PUSH(lowering->context, variables, hidden->declaration);
    Turns *turns = begin_turns(lowering, variables);
    if (role_of(turns->script, region)->kind == ROLE_JOINT) {
        run_jointly(lowering, turns, region);
    } else {
        ClauseList clauses = lowering->clauses;
        lower_region_body(lowering, region);
        lowering->clauses = clauses;
        run_followers(lowering, turns, (CursorList){.items = &region, .count = 1},
                      lower_region_body);
    }
    merge_parts(lowering, turns, construct);
}

void lower_body_in_turns(Lowering *lowering, CXCursor body) {
    CursorList parameters = cursor_arguments(lowering->context, lowering->declaration);
    run_jointly(lowering, begin_turns(lowering, parameters), body);
}
