// root_stores.c: follows a solver's calls, and compares each subscript with the root's length.
#include "analysis/calls/root_stores.h"

#include "analysis/loops/polynomial.h"
#include "analysis/slice.h"
#include "ir/comparison.h"

enum { MOST_CALLS_FOLLOWED = 2000 };

typedef struct {
    Context *context;
    const Op *run;
    const ImplicitSolver *solver;
    Polynomial bytes;    // Of the root.
    Memo *member_values; // For each integer member, the load that stands for all of its loads.
    ValueList tested;    // The counters on which a branch around the current op depends.
    int budget;
    StrayStoreList found;
} StoreSearch;

// ---- Integers ----

static bool is_counter(const Value *value) { return loop_of_counter(value) != NULL; }

static Polynomial in_callers_terms(StoreSearch *search, const CallPath *path, Polynomial local);

static Polynomial meaning_of(StoreSearch *search, const CallPath *path, const Value *variable) {
    static const MemoTable loads = {sizeof(const Value *)};
    const Value *actual = passed_for(path, variable);
    if (path && actual)
        return in_callers_terms(search, path->outer, polynomial_of(actual));
    const Value *address = ir_operand_of(variable, OP_LOAD);
    if (!address || !ir_defined_by(address, OP_FIELD))
        return polynomial_variable(variable);
    const Value **first = (const Value **)memo_record(search->member_values, &loads,
                                                      MEMO_KEY((uintptr_t)address->op->field));
    *first = *first ? *first : variable;
    return polynomial_variable(*first);
}

static Polynomial in_callers_terms(StoreSearch *search, const CallPath *path, Polynomial local) {
    Polynomial result = local;
    FOR_EACH_FACTOR (factor, local)
        if (polynomial_has(result, *factor))
            result = polynomial_substitute(result, *factor, meaning_of(search, path, *factor));
    return result;
}

// Puts one of its bounds in the place of the loop's counter, so that the offset is at that end.
static Polynomial widen_over(StoreSearch *search, const CallPath *path, const Op *loop,
                             Polynomial offset, bool is_greatest) {
    const Value *counter = loop_counter(loop);
    FOR_EACH (Value *const, tested, search->tested)
        if (*tested == counter)
            return offset;
    Polynomial rest;
    bool is_last = seems_positive(polynomial_split(offset, counter, &rest)) == is_greatest;
    Polynomial bound = in_callers_terms(search, path, polynomial_of(op_operand(loop, is_last)));
    return polynomial_substitute(offset, counter, polynomial_offset(bound, -is_last));
}

static Polynomial extreme_offset(StoreSearch *search, const CallPath *path, const Op *op,
                                 Polynomial offset, bool is_greatest) {
    for (; op != search->run; op = path->call, path = path->outer)
        for (const Op *loop = op_enclosing(op); loop; loop = op_enclosing(loop))
            if (loop->code == OP_FOR && polynomial_has(offset, loop_counter(loop)))
                offset = widen_over(search, path, loop, offset, is_greatest);
    return offset;
}

// The variables of the root's length are taken to be at least zero.
static bool is_natural(const StoreSearch *search, Polynomial number) {
    FOR_EACH_FACTOR (factor, number)
        if (term->coefficient < 0 || !polynomial_has(search->bytes, *factor))
            return false;
    return !number.is_unknown && polynomial_constant_term(number) >= 0;
}

// ---- Stores ----

// Follows the pointer back to the solver's parameter or to a member, and adds up its moves.
static const Value *find_start(StoreSearch *search, const CallPath *path, const Value *pointer,
                               Polynomial *offset) {
    const Value *start = before_subscripts(pointer);
    Polynomial moved = polynomial_subtract(address_of(pointer).offset, address_of(start).offset);
    *offset = polynomial_add(*offset, 1, in_callers_terms(search, path, moved));
    const Value *actual = !path || path->call == search->run ? NULL : passed_for(path, start);
    return actual ? find_start(search, path->outer, actual, offset) : start;
}

static bool is_parameter(const StoreSearch *search, const Value *start) {
    return !start->op && ir_region_of(start) == op_callee(search->run)->body;
}

// It is a parameter or a pointer member, and so no local name for the root.
static bool is_given(const StoreSearch *search, const Value *start) {
    const Value *cell = ir_operand_of(start, OP_LOAD);
    return is_parameter(search, start) || (cell && ir_defined_by(cell, OP_FIELD));
}

static bool is_root(const StoreSearch *search, const Value *start) {
    const ImplicitSolver *solver = search->solver;
    if (!solver->root_member)
        return is_parameter(search, start) && start->position == solver->root_position;
    const Value *cell = ir_defined_by(start, OP_LOAD) ? op_operand(start->op, 0) : start;
    return ir_defined_by(cell, OP_FIELD) && cell->op->field == solver->root_member;
}

static bool passes_an_end(StoreSearch *search, const CallPath *path, const Op *store,
                          Polynomial offset) {
    Polynomial last = offset;
    if (op_is_copy_or_fill(store))
        last = polynomial_add(polynomial_offset(offset, -1), 1,
                              in_callers_terms(search, path, polynomial_of(op_operand(store, 2))));
    Polynomial least = extreme_offset(search, path, store, offset, false);
    Polynomial greatest = extreme_offset(search, path, store, last, true);
    return is_natural(search, polynomial_subtract(greatest, search->bytes)) ||
           is_natural(search, polynomial_subtract(least, search->bytes)) ||
           polynomial_is_natural(polynomial_offset(polynomial_negate(least), -1));
}

static void examine_store(StoreSearch *search, const CallPath *path, const Op *store) {
    const Value *pointer = op_written_pointer(store);
    bool is_scalar = op_is_scalar_access(store);
    if (!pointer || (is_scalar && !is_float(pointer->type->element)))
        return;
    Polynomial offset = {0};
    int64_t constant = 0;
    const Value *start = find_start(search, path, pointer, &offset);
    bool is_from_root = is_root(search, start);
    if (is_from_root
            ? passes_an_end(search, path, store, offset)
            : is_scalar && polynomial_as_constant(offset, &constant) && is_given(search, start))
        PUSH(search->context, search->found, ((StrayStore){store, start, is_from_root}));
}

// ---- The walk ----

static void note_tested_counters(StoreSearch *search, const CallPath *path, Value *condition) {
    ValueList slice = slice_of(search->context, condition, SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice) {
        if (!is_integer((*value)->type))
            continue;
        Polynomial meaning = meaning_of(search, path, *value);
        FOR_EACH_FACTOR (factor, meaning)
            if (is_counter(*factor))
                PUSH(search->context, search->tested, loop_counter(loop_of_counter(*factor)));
    }
}

// Whether the constants that the callers pass keep that arm of the IF from running.
static bool is_dead_arm(StoreSearch *search, const CallPath *path, const Op *branch, int arm) {
    const Op *test = op_operand(branch, 0)->op;
    if (!test || !op_is_comparison(test) || !is_integer(op_operand(test, 0)->type))
        return false;
    Polynomial x = in_callers_terms(search, path, polynomial_of(op_operand(test, 0)));
    Polynomial y = in_callers_terms(search, path, polynomial_of(op_operand(test, 1)));
    int64_t difference = 0;
    return differ_by_constant(x, y, &difference) &&
           comparison_holds(test->code, (long double)difference, 0) == (arm == 1);
}

static void examine_op(StoreSearch *search, const CallPath *path, const Op *op) {
    int tested = search->tested.count;
    examine_store(search, path, op);
    if (op->code == OP_IF)
        note_tested_counters(search, path, op_operand(op, 0));
    for (int i = 0; i < op->region_count; i++)
        if (op->code != OP_IF || !is_dead_arm(search, path, op, i))
            for (const Op *inner = op->regions[i]->first; inner; inner = inner->next)
                examine_op(search, path, inner);
    search->tested.count = tested;
    const Function *callee = defined_callee(op);
    if (callee && !is_being_called(path, callee) && search->budget-- > 0)
        for (const Op *inner = callee->body->first; inner; inner = inner->next)
            examine_op(search, &(CallPath){op, path}, inner);
}

static void examine_run(StoreSearch *search, const CallPath *path, const Value *length) {
    search->bytes = polynomial_multiply(in_callers_terms(search, path, polynomial_of(length)),
                                        polynomial_constant(type_size(search->solver->real)));
    search->budget = MOST_CALLS_FOLLOWED;
    if (!polynomial_is_zero(search->bytes))
        examine_op(search, path, search->run);
}

// A length counts as zero where the user's expression for it is negative.
static const Value *before_clamp(const Value *length) {
    const Value *choice = ir_before_casts(length);
    if (!is_chosen(choice))
        return length;
    for (int truth = 0; truth < 2; truth++)
        if (ir_is_integer(chosen_way(choice, truth), 0))
            return chosen_way(choice, !truth);
    return length;
}

StrayStoreList find_stray_stores(const Program *program, const Op *run,
                                 const ImplicitSolver *solver, const Value *length) {
    StoreSearch search = {program->context, run, solver,
                          .member_values = memo_new(program->context)};
    const Function *stand_in = program->owners[run->index];
    length = before_clamp(length);
    if (stand_in == program->entry)
        examine_run(&search, NULL, length);
    FOR_EACH (Op *const, op, program->ops)
        if (defined_callee(*op) == stand_in)
            examine_run(&search, &(CallPath){*op, NULL}, length);
    return search.found;
}
