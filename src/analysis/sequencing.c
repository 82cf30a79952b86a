// sequencing.c: warns where a result rests on an order of evaluation that C leaves open.
//
// adc evaluates from the left, as Clang does. GCC may take arguments from the right, and may read a
// variable after a call that stands to its right. So in `pow(pop(&s), pop(&s))` and in `n +
// next(&n)`, the output and the function as built may differ.
//
// Each subexpression gets the list of what it accesses, its calls included. An access is a root and
// the steps that lead from there, such as `s` and `*.n`. Two conflict only if they are spelled
// alike, so what is reported is one object, where points-to sets would only say that it may be.

#include "analysis/calls/model.h"
#include "analysis/program.h"
#include "support/pointer_map.h"

#include <string.h>

enum { MOST_ACCESSES = 32, LONGEST_PATH = 80, DEEPEST_PATH = 16 };

typedef struct {
    const Value *root; // A variable, a global, an argument, or a library function for its state.
    const char *steps;
} AccessPath;

// A count is an update such as `calls++`, whose order among others does not matter.
typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_COUNT } OrderedAction;

typedef struct {
    AccessPath path;
    OrderedAction kind;
    bool is_in_call;
} Access;

typedef ARRAY(Access) AccessList;

typedef struct {
    Context *context;
    PointerMap *summaries; // From a function to what its callers can see it access.
    PointerMap *trees;     // From an op to what it and its operands access.
    PointerMap *contents;  // From a variable to its one value, or to itself if it has several.
} OrderChecker;

// ---- Paths ----

static AccessPath extended(Context *context, AccessPath path, const char *steps) {
    if (!path.root || strlen(path.steps) + strlen(steps) > LONGEST_PATH)
        return (AccessPath){0};
    return (AccessPath){path.root,
                        *steps ? format(context, "%s%s", path.steps, steps) : path.steps};
}

static const Value *find_only_value(const Value *variable) {
    const Value *value = NULL;
    FOR_EACH_USE (use, variable) {
        if (use->user->code == OP_LOAD || use->user->code == OP_FORGET)
            continue;
        if (value || use->user->code != OP_STORE || use->position != 0)
            return variable;
        value = op_operand(use->user, 1);
    }
    return value ? value : variable;
}

// What a variable holds if it is set just once, as most parameters are; or else the address itself.
static const Value *only_value(OrderChecker *checker, const Value *address) {
    if (!ir_defined_by(address, OP_VARIABLE))
        return address;
    if (!pointer_map_find(checker->contents, address))
        pointer_map_set(checker->context, &checker->contents, address,
                        (void *)find_only_value(address));
    return pointer_map_find(checker->contents, address);
}

// Null if it is no step, or one to an element that is not fixed.
static const char *step_of(Context *context, const Op *op) {
    if (op->code == OP_LOAD)
        return "*";
    if (op->code == OP_FIELD)
        return format(context, ".%lld", (long long)op->field->offset);
    if (op->code != OP_INDEX || op_operand(op, 1)->kind != VALUE_INTEGER)
        return op->code == OP_CONVERT ? "" : NULL;
    long long index = op_operand(op, 1)->integer;
    return index ? format(context, "[%lld]", index) : "";
}

// Its root is null if the pointer has no path.
static AccessPath path_of(OrderChecker *checker, const Value *pointer, int depth) {
    Context *context = checker->context;
    if (pointer->kind != VALUE_RESULT || pointer->op->code == OP_VARIABLE)
        return (AccessPath){pointer->kind == VALUE_INTEGER ? NULL : pointer, ""};
    const Op *op = pointer->op;
    if (!depth || !op->operands.count || !is_pointer(op_operand(op, 0)->type))
        return (AccessPath){0};
    const Value *from = op_operand(op, 0), *held = only_value(checker, from);
    if (op->code == OP_LOAD && held != from) {
        AccessPath path = path_of(checker, held, depth - 1);
        if (path.root)
            return path;
    }
    const char *step = step_of(context, op);
    return step ? extended(context, path_of(checker, from, depth - 1), step) : (AccessPath){0};
}

static bool is_same_path(AccessPath x, AccessPath y) {
    return x.root && x.root == y.root && strcmp(x.steps, y.steps) == 0;
}

// ---- Accesses ----

static void add_access(Context *context, AccessList *list, Access access) {
    if (!access.path.root || list->count == MOST_ACCESSES)
        return;
    FOR_EACH (const Access, known, *list)
        if (known->kind == access.kind && known->is_in_call == access.is_in_call &&
            is_same_path(known->path, access.path))
            return;
    PUSH(context, *list, access);
}

// The store of an update such as `calls++`, given its load, if nothing else sees the count.
static const Op *store_of_count(const Op *load) {
    const Op *sum = ir_has_one_use(op_result(load)) ? op_result(load)->uses->user : NULL;
    if (!sum || sum->code != OP_ADD || !ir_has_one_use(op_result(sum)))
        return NULL;
    const Op *store = op_result(sum)->uses->user;
    return store->code == OP_STORE && op_operand(store, 0) == op_operand(load, 0) ? store : NULL;
}

static OrderedAction kind_of(const Op *op) {
    if (op->code == OP_LOAD)
        return store_of_count(op) ? ACCESS_COUNT : ACCESS_READ;
    const Op *sum = ir_defined_by(op_operand(op, 1), OP_ADD);
    const Op *load = sum ? ir_defined_by(op_operand(sum, 0), OP_LOAD) : NULL;
    return load && store_of_count(load) == op ? ACCESS_COUNT : ACCESS_WRITE;
}

static const AccessList *summary_of(OrderChecker *checker, const Function *function);

static void add_call(OrderChecker *checker, AccessList *list, const Op *call) {
    const Function *callee = defined_callee(call);
    if (!callee) {
        if (op_callee(call) && is_listed_in_library(op_callee(call)) &&
            (call_traits(call) & (CALL_IS_ERRATIC | CALL_READS_STATE)))
            add_access(checker->context, list,
                       (Access){{op_operand(call, 0), ""}, ACCESS_WRITE, true});
        return;
    }
    FOR_EACH (const Access, access, *summary_of(checker, callee)) {
        AccessPath path = access->path;
        if (path.root->kind == VALUE_ARGUMENT) {
            const Value *argument = op_operand(call, 1 + path.root->position);
            path = extended(checker->context, path_of(checker, argument, DEEPEST_PATH), path.steps);
        }
        add_access(checker->context, list, (Access){path, access->kind, true});
    }
}

// The value of a variable that is set just once is never in doubt.
static AccessList own_accesses(OrderChecker *checker, const Op *op) {
    AccessList list = {0};
    if (op->code == OP_CALL)
        add_call(checker, &list, op);
    else if ((op->code == OP_LOAD || op->code == OP_STORE) &&
             only_value(checker, op_operand(op, 0)) == op_operand(op, 0))
        add_access(checker->context, &list,
                   (Access){path_of(checker, op_operand(op, 0), DEEPEST_PATH), kind_of(op), false});
    return list;
}

// ---- Conflicts ----

static const AccessList *tree_of(const OrderChecker *checker, const Value *value) {
    static const AccessList none = {0};
    const AccessList *list =
        value->kind == VALUE_RESULT ? pointer_map_find(checker->trees, value->op) : NULL;
    return list ? list : &none;
}

// Compilers agree on the order of an operator's calls, and read after them for `x += f()`.
static bool order_is_open(const Op *op, const Access *left, const Access *right) {
    if (op->code == OP_CALL || op_class(op) == CLASS_LIBM)
        return left->kind != right->kind || left->kind == ACCESS_WRITE;
    const Value *first = op_operand(op, 0), *second = op_operand(op, 1);
    return (op->code == OP_STORE ||
            (op_class(op) == CLASS_OPERATOR && first->op->index < second->op->index)) &&
           left->kind == ACCESS_READ && !left->is_in_call && right->kind != ACCESS_READ;
}

static const Access *find_conflict(const Op *op, const AccessList *left, const AccessList *right) {
    FOR_EACH (const Access, first, *left)
        FOR_EACH (const Access, second, *right)
            if ((first->is_in_call || second->is_in_call) &&
                is_same_path(first->path, second->path) && order_is_open(op, first, second))
                return first;
    return NULL;
}

static const char *describe_root(Context *context, const Value *root) {
    if (root->kind == VALUE_FUNCTION)
        return format(context, "the state of '%s'", root->function->name);
    const char *name = root->kind == VALUE_GLOBAL ? root->global->name : root->name;
    for (const Use *use = root->uses; use && !name; use = use->next)
        name = use->user->code == OP_STORE ? op_operand(use->user, 0)->name : NULL;
    return name ? format(context, "'%s'", name) : "an object";
}

static void warn(Context *context, const Op *op, const Access *access) {
    report(context, SEVERITY_WARNING, op->location,
           "one %s changes %s and another uses it, in an order that C leaves open; the output may "
           "take another order than your compiler does",
           op->code == OP_CALL || op_class(op) == CLASS_LIBM ? "argument" : "operand",
           describe_root(context, access->path.root));
    report(context, SEVERITY_NOTE, (Location){0}, "compute one of them in a statement of its own");
}

// Gives what the operands access, and warns of the first conflict among them.
static AccessList *check_operands(OrderChecker *checker, const Op *op) {
    AccessList *earlier = NEW(checker->context, AccessList);
    const Access *conflict = NULL;
    FOR_EACH (Use *const, use, op->operands) {
        const AccessList *tree = tree_of(checker, (*use)->value);
        conflict = conflict ? conflict : find_conflict(op, earlier, tree);
        FOR_EACH (const Access, access, *tree)
            add_access(checker->context, earlier, *access);
    }
    if (conflict)
        warn(checker->context, op, conflict);
    return earlier;
}

// ---- Functions ----

static bool is_seen_by_caller(const Access *access) {
    const Value *root = access->path.root;
    return root->kind != VALUE_RESULT && !(root->kind == VALUE_ARGUMENT && root->region->owner) &&
           !(root->kind == VALUE_GLOBAL && root->global->is_constant);
}

// A recursive call sees what has been gathered so far.
static const AccessList *summary_of(OrderChecker *checker, const Function *function) {
    AccessList *summary = pointer_map_find(checker->summaries, function);
    if (summary)
        return summary;
    summary = NEW(checker->context, AccessList);
    pointer_map_set(checker->context, &checker->summaries, function, summary);
    ir_number(function->body);
    FOR_EACH_NESTED_OP (op, function->body) {
        AccessList own = own_accesses(checker, op), *tree = check_operands(checker, op);
        FOR_EACH (const Access, access, own) {
            add_access(checker->context, tree, *access);
            if (is_seen_by_caller(access))
                add_access(checker->context, summary, *access);
        }
        if (tree->count && op->results.count)
            pointer_map_set(checker->context, &checker->trees, op, tree);
    }
    return summary;
}

void warn_of_open_order(Module *module, FunctionList entries) {
    OrderChecker checker = {.context = module->context};
    FOR_EACH (Function *const, entry, entries) {
        if (pointer_map_find(checker.summaries, *entry))
            continue;
        FunctionList reached = reachable_functions(module, *entry);
        FOR_EACH (Function *const, function, reached)
            if ((*function)->body)
                summary_of(&checker, *function);
    }
}
