// teams.c: finds the ops that one vector op can stand for.
#include "schedule/vectors/teams.h"

LaneTeam *team_of(const Teams *teams, const Op *op) {
    LaneTeam *team = op && op->index < teams->op_count ? teams->teams[op->index] : NULL;
    if (!team || team->is_disbanded)
        return NULL;
    for (int lane = 0; lane < team->count; lane++)
        if (team->members[lane] == op)
            return team;
    return NULL;
}

// ---- By place in the source ----

static bool fits_vector(const Type *type) {
    return type->kind == TYPE_BOOL || (is_vector_element(type) && type_size(type) >= 4);
}

// The type of what it gives, or else of what it stores.
static const Type *type_of_work(const Op *op) {
    return op->results.count ? op_result(op)->type : op_operand(op, 1)->type;
}

static bool can_join(const Teams *teams, const Op *op) {
    if (!op_is_plain(op) || teams->sum_roots[op->index])
        return false;
    if (op_is_scalar_access(op))
        return fits_vector(type_of_work(op));
    for (int i = 0; i < op->operands.count; i++)
        if (!fits_vector(op_operand(op, i)->type))
            return false;
    return op_is_pure(op) && op->results.count == 1 && fits_vector(type_of_work(op)) &&
           (op_class(op) <= CLASS_PURE || op_has_vector_instruction(op) ||
            op->code == OP_STRONG_MUL || op->code == OP_STRONG_DIV || op->code == OP_ZERO_MUL);
}

// One place may have several such ops for each lane. The first of each lane go together, and so on.
static void join_team(Teams *teams, Memo *memo, Op *op) {
    typedef struct {
        int counts[LARGEST_TEAM];
        ARRAY(LaneTeam *) teams;
    } SourcePlace;
    static const MemoTable places = {sizeof(SourcePlace)};
    Location at = op->location;
    const Value *first = op_operand(op, 0), *last = op_operand(op, op->operands.count - 1);
    SourcePlace *place = memo_record(memo, &places,
                                     MEMO_KEY((uintptr_t)op->parent, (uintptr_t)at.file, at.line,
                                              at.column, (uintptr_t)at.inlined_at, op->code,
                                              op->flags, (uintptr_t)type_of_work(op),
                                              (uintptr_t)first->type, (uintptr_t)last->type));
    int lane = at.lane - 1, turn = place->counts[lane]++;
    if (turn == place->teams.count)
        PUSH(teams->context, place->teams, NEW(teams->context, LaneTeam));
    teams->teams[op->index] = place->teams.items[turn];
    teams->teams[op->index]->members[lane] = op;
}

// It keeps as many lanes from the first on as make a vector.
static void close_team(LaneTeam *team) {
    int present = 0;
    while (present < LARGEST_TEAM && team->members[present])
        present++;
    for (team->count = LARGEST_TEAM; team->count > present;)
        team->count /= 2;
    for (int lane = 0; lane < team->count; lane++)
        if (!team->last || team->last->index < team->members[lane]->index)
            team->last = team->members[lane];
    team->is_disbanded =
        team->count < 2 || (team->count == 2 && type_size(type_of_work(team->last)) == 4 &&
                            type_size(op_operand(team->last, 0)->type) == 4);
}

// ---- By address. A tape's loads and stores have no lane, but lie in a row. ----

static bool lies_after(const Op *access, const Op *first, int lanes) {
    Place place = place_at(op_operand(first, 0));
    place.offset += lanes * place.size;
    return access->code == first->code && access->parent == first->parent &&
           accesses_place(access, &place);
}

static bool is_spare_access(const Teams *teams, const Op *op, Opcode code) {
    return op && op->code == code && !team_of(teams, op) && can_join(teams, op);
}

static void enlist(Teams *teams, const LaneTeam *found, int count) {
    LaneTeam *team = NEW(teams->context, LaneTeam);
    for (int lane = 0; lane < count; lane++) {
        team->members[lane] = found->members[lane];
        teams->teams[found->members[lane]->index] = team;
    }
    close_team(team);
}

static void find_loads(Teams *teams, Value *const *values, int count) {
    LaneTeam found = {0};
    for (int lane = 0; lane < count; lane++) {
        found.members[lane] = ir_defined_by(values[lane], OP_LOAD);
        if (!is_spare_access(teams, found.members[lane], OP_LOAD) ||
            !lies_after(found.members[lane], found.members[0], lane))
            return;
    }
    enlist(teams, &found, count);
}

static Op *store_after(const Teams *teams, const Value *value, const Op *first, int lanes) {
    if (!ir_is_constant(value))
        FOR_EACH_USE (use, value)
            if (is_spare_access(teams, use->user, OP_STORE) && lies_after(use->user, first, lanes))
                return use->user;
    return NULL;
}

static void find_stores(Teams *teams, Value *const *values, int count) {
    FOR_EACH_USE (use, values[0]) {
        LaneTeam found = {0};
        int lane = 0;
        while (lane < count && is_spare_access(teams, use->user, OP_STORE) &&
               (found.members[lane] = store_after(teams, values[lane], use->user, lane)))
            lane++;
        if (lane == count)
            enlist(teams, &found, count);
    }
}

static void find_accesses_around(Teams *teams, const LaneTeam *team) {
    Value *values[LARGEST_TEAM];
    for (int i = op_is_scalar_access(team->last); i < team->last->operands.count; i++) {
        for (int lane = 0; lane < team->count; lane++)
            values[lane] = op_operand(team->members[lane], i);
        find_loads(teams, values, team->count);
        find_stores(teams, values, team->count);
    }
    for (int lane = 0; team->last->results.count && lane < team->count; lane++)
        values[lane] = op_result(team->members[lane]);
    if (team->last->results.count)
        find_stores(teams, values, team->count);
}

// ---- Which teams stay ----

static bool is_in_a_row(const LaneTeam *team) {
    for (int lane = 1; lane < team->count; lane++)
        if (!lies_after(team->members[lane], team->members[0], lane))
            return false;
    return true;
}

// Subscripts such as i + 1 and i + 2 are no part of the vector's work.
static bool only_counts(const Teams *teams, const LaneTeam *team) {
    const Op *op = team->members[0];
    if (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_MUL && op->code != OP_CONVERT)
        return false;
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        bool is_carried =
            operand->kind == VALUE_ARGUMENT && operand != op_operand(team->members[1], i);
        if (is_float(operand->type) || is_carried || team_of(teams, operand->op))
            return false;
    }
    return true;
}

// Sums of derivatives may pass each other. An access that itself waits longer is not in the way.
static bool can_wait(Teams *teams, const Op *access, const Op *last) {
    Place place = place_at(op_operand(access, 0));
    for (const Op *op = access; op != last;) {
        op = op_next_nested(op, access->parent);
        const LaneTeam *other = team_of(teams, op);
        if (op == last || !touches_memory(op) || (other && other->last->index > last->index) ||
            (op->code == OP_ACCUMULATE && access->code == OP_ACCUMULATE))
            continue;
        MemoryEffect effect = memory_effect(op);
        if ((access->code == OP_LOAD ? effect_may_overwrite : effect_may_touch)(&teams->aliases,
                                                                                &effect, &place))
            return false;
    }
    return true;
}

// A user that comes before the vector op has to wait too, as part of a later one or of a sum.
static bool can_users_wait(const Teams *teams, const Value *result, const Op *last) {
    FOR_EACH_USE (use, result) {
        const LaneTeam *team = team_of(teams, use->user);
        const Op *position = team ? team->last : teams->sum_roots[use->user->index];
        if ((position ? position : use->user)->index <= last->index)
            return false;
    }
    return true;
}

static bool can_stay(Teams *teams, const LaneTeam *team) {
    for (int lane = 0; lane < team->count; lane++) {
        const Op *op = team->members[lane];
        if ((op->results.count && !can_users_wait(teams, op_result(op), team->last)) ||
            (op_is_scalar_access(op) && !can_wait(teams, op, team->last)))
            return false;
    }
    return true;
}

Teams find_teams(Module *module, Context *scratch, Function *function) {
    int count = ir_number(function->body).op_count;
    Teams teams = {module,
                   scratch,
                   {.context = scratch},
                   NEW_ARRAY(scratch, LaneTeam *, count),
                   NEW_ARRAY(scratch, const Op *, count),
                   count};
    find_sums_across_lanes(&teams, function->body);
    OpList ops = region_ops(scratch, function->body);
    Memo *memo = memo_new(scratch);
    FOR_EACH (Op *const, op, ops)
        if ((*op)->location.lane && (*op)->location.lane <= LARGEST_TEAM && can_join(&teams, *op))
            join_team(&teams, memo, *op);
    FOR_EACH (Op *const, op, ops) {
        LaneTeam *team = teams.teams[(*op)->index];
        if (!team || team->last || team->is_disbanded)
            continue;
        close_team(team);
        team->is_disbanded =
            team->is_disbanded ||
            (op_is_scalar_access(*op) ? !is_in_a_row(team) : only_counts(&teams, team));
    }
    FOR_EACH (Op *const, op, ops)
        if (team_of(&teams, *op) && team_of(&teams, *op)->last == *op)
            find_accesses_around(&teams, team_of(&teams, *op));
    for (int i = ops.count; i-- > 0;) {
        LaneTeam *team = team_of(&teams, ops.items[i]);
        if (team && team->last == ops.items[i])
            team->is_disbanded = !can_stay(&teams, team);
    }
    return teams;
}
