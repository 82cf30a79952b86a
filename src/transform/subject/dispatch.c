// dispatch.c: replaces each indirect call with a chain of tests, one for each possible target.
//
// The indirect call stays at the end of its chain while targets are being found, since the targets'
// own code may bring more. It is left there only if the pointer may come from outside the program.
#include "transform/subject/workspace.h"

#include "support/hash.h"

typedef struct {
    const Op *call;
    FunctionList targets;
    UT_hash_handle hh;
} Chain;

typedef struct {
    Workspace *workspace;
    Chain *chains;
    FunctionList handed_out; // The functions that a caller could pass a pointer to.
} Dispatcher;

// ---- Finding targets ----

static bool can_stand_for(const Type *given, const Type *taken) {
    return given == taken || (is_pointer(given) && is_pointer(taken)) ||
           (is_integer(given) && is_integer(taken) && type_size(given) == type_size(taken));
}

static bool is_same_type(const Type *given, const Type *taken) { return given == taken; }

static bool fits(Module *module, const Op *call, const Function *target,
                 bool (*agree)(const Type *given, const Type *taken)) {
    if (!target->signature)
        return false;
    TypeList taken = signature_argument_types(module, target->signature);
    if (call->results.count > target->results.count || call->operands.count - 1 < taken.count ||
        (call->operands.count - 1 > taken.count && !target->signature->is_variadic))
        return false;
    for (int i = 0; i < taken.count; i++)
        if (!agree(op_operand(call, i + 1)->type, taken.items[i]))
            return false;
    return !call->results.count || agree(target->results.items[0], op_result(call)->type);
}

static void hand_out(Dispatcher *dispatcher, const Value *value) {
    if (value && value->kind == VALUE_FUNCTION &&
        !function_list_contains(dispatcher->handed_out, value->function))
        PUSH(dispatcher->workspace->context, dispatcher->handed_out, value->function);
}

static void hand_out_initial(Dispatcher *dispatcher, const Initializer *initializer) {
    if (!initializer)
        return;
    hand_out(dispatcher, initializer->value);
    FOR_EACH (Initializer *const, part, initializer->parts)
        hand_out_initial(dispatcher, *part);
}

static void find_handed_out(Dispatcher *dispatcher) {
    Module *module = dispatcher->workspace->module;
    FOR_EACH (Global *const, global, module->globals)
        hand_out_initial(dispatcher, (*global)->initializer);
    FOR_EACH (Function *const, item, module->functions) {
        Function *function = *item;
        bool is_defined = function->body || function->refusal || function->rules;
        if (function->linkage == LINKAGE_EXTERNAL && is_defined)
            hand_out(dispatcher, ir_function_address(module, function));
        if (!function->body || function->original)
            continue;
        FOR_EACH_NESTED_OP (op, function->body)
            for (int i = op->code == OP_CALL; i < op->operands.count; i++)
                hand_out(dispatcher, op_operand(op, i));
    }
}

static bool may_come_from_outside(const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        ObjectKind kind = object_at(points_to, i)->kind;
        if (kind == OBJECT_FOREIGN || kind == OBJECT_ARGUMENT || kind == OBJECT_BEYOND)
            return true;
    }
    return false;
}

static FunctionList possible_targets(const Dispatcher *dispatcher, const Program *program,
                                     const PointsTo *points_to, const Op *call) {
    Module *module = program->module;
    FunctionList targets = {0};
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        Function *function = object_at(points_to, i)->function;
        if (function && fits(module, call, function, can_stand_for))
            PUSH(module->context, targets, function);
    }
    if (may_come_from_outside(points_to, call))
        FOR_EACH (Function *const, function, dispatcher->handed_out)
            if (*function != program->entry->original &&
                fits(module, call, *function, is_same_type))
                PUSH(module->context, targets, *function);
    return targets;
}

// ---- Testing a pointer ----

// The search for a static function in the tables that the program exports. Output has a copy of the
// function, at another address, but can read the original's from such a table.
typedef struct {
    Builder *b;
    Global *table;
    const Function *target;
} TableSearch;

static Value *load_from_table(const TableSearch *search, const Type *type,
                              const Initializer *initializer, int64_t offset) {
    if (!initializer)
        return NULL;
    Builder *b = search->b;
    if (initializer->value == search->target->address && is_pointer(type)) {
        const Type *bytes = type_pointer(b->module->types, ir_type(b, TYPE_CHAR));
        Value *start = ir_convert(b, ir_global_address(b->module, search->table), bytes);
        Value *cell = ir_index(b, start, ir_size(b->module, offset));
        Value *loaded =
            ir_load(b, ir_convert(b, cell, type_pointer(b->module->types, type->plain)));
        loaded->op->flags = OP_VOLATILE;
        return loaded;
    }
    for (int i = 0; i < initializer->parts.count; i++) {
        const Field *field = type->record ? type->record->fields.items[i] : NULL;
        Value *loaded = load_from_table(
            search, field ? field->declared : type->element, initializer->parts.items[i],
            offset + (field ? field->offset : i * type_size(type->element)));
        if (loaded)
            return loaded;
    }
    return NULL;
}

// Any function pointer may be compared as this type without a warning.
static Value *is_same_function(Builder *b, Value *first, Value *second) {
    if (first->type != second->type) {
        const Type *any =
            type_function(b->module->types, ir_type(b, TYPE_VOID), (TypeList){0}, false);
        first = ir_convert(b, first, type_pointer(b->module->types, any));
        second = ir_convert(b, second, first->type);
    }
    return ir_binary(b, OP_EQ, first, second);
}

static Value *leads_to(Builder *b, Value *pointer, Function *target) {
    Value *test = is_same_function(b, pointer, ir_function_address(b->module, target));
    FOR_EACH (Global *const, global, b->module->globals) {
        if (target->linkage != LINKAGE_INTERNAL || (*global)->linkage == LINKAGE_INTERNAL ||
            !(*global)->is_constant)
            continue;
        Value *original = load_from_table(&(TableSearch){b, *global, target}, (*global)->declared,
                                          (*global)->initializer, 0);
        if (original)
            return ir_binary(b, OP_OR, test, is_same_function(b, pointer, original));
    }
    return test;
}

// ---- Building chains ----

static Op *call_directly(Builder *b, const Op *indirect, Function *callee) {
    TypeList types = signature_argument_types(b->module, callee->signature);
    ValueList arguments = op_operand_values(b->module->context, indirect, 1);
    for (int i = 0; i < types.count; i++)
        arguments.items[i] = ir_convert(b, arguments.items[i], types.items[i]);
    Op *call = ir_call(b, callee, arguments);
    call->flags = OP_POSSIBLE;
    return call;
}

static void add_arm(Workspace *workspace, const Function *caller, Op *call, Function *target) {
    Module *module = workspace->module;
    Builder b = builder_before(module, call);
    Op *branch = ir_if(&b, leads_to(&b, op_operand(call, 0), target));
    Builder arm = builder_within(&b, branch->regions[0]);
    const Op *direct = call_directly(&arm, call, workspace->target_for(workspace, caller, target));
    op_move(call, branch->regions[1], branch->regions[1]->last);
    call->flags = OP_POSSIBLE;
    if (!call->results.count)
        return;
    Value *result = op_result(call);
    Value *given = ir_convert(&arm, op_result(direct), result->type);
    ir_replace_uses(result, ir_if_result(module, branch, given, given));
    op_set_operand(branch->regions[1]->last, 0, result);
}

static Chain *chain_of(Dispatcher *dispatcher, const Op *call) {
    Context *context = dispatcher->workspace->context;
    Chain *chain = NULL;
    HASH_FIND_PTR(dispatcher->chains, &call, chain);
    if (!chain) {
        chain = NEW(context, Chain);
        chain->call = call;
        HASH_ADD_PTR(dispatcher->chains, call, chain);
    }
    return chain;
}

typedef struct {
    Op *call;
    const Function *caller;
    FunctionList targets;
    bool is_open; // Its pointer may lead to a function that the program does not name.
} Site;

typedef ARRAY(Site) SiteList;

static SiteList find_sites(Dispatcher *dispatcher, Function *entry) {
    const Program *program = program_of(dispatcher->workspace->module, entry);
    const PointsTo *points_to = NULL;
    SiteList sites = {0};
    FOR_EACH (Op *const, op, program->ops) {
        if ((*op)->code != OP_CALL || op_callee(*op))
            continue;
        if (!points_to)
            points_to = analyze_points_to(program, true);
        if (!dispatcher->handed_out.count)
            find_handed_out(dispatcher);
        Site site = {*op, program->owners[(*op)->index],
                     possible_targets(dispatcher, program, points_to, *op),
                     may_come_from_outside(points_to, *op)};
        PUSH(dispatcher->workspace->context, sites, site);
    }
    return sites;
}

static bool extend_chain(Dispatcher *dispatcher, const Site *site) {
    Chain *chain = chain_of(dispatcher, site->call);
    int count = chain->targets.count;
    FOR_EACH (Function *const, target, site->targets) {
        if (function_list_contains(chain->targets, *target))
            continue;
        PUSH(dispatcher->workspace->context, chain->targets, *target);
        add_arm(dispatcher->workspace, site->caller, site->call, *target);
    }
    return chain->targets.count > count;
}

// With no other target left, the last one needs no test. It may be a static function whose original
// address output cannot name; for any other such function, the indirect call has to stay.
static void close_chain(Dispatcher *dispatcher, const Site *site) {
    FunctionList targets = chain_of(dispatcher, site->call)->targets;
    if (site->is_open || targets.count != 1)
        return;
    Op *branch = op_enclosing(site->call);
    const Op *yield = branch->regions[0]->last;
    FOR_EACH_OP (op, branch->regions[0])
        if (op->code == OP_CALL)
            op->flags = 0;
    region_move_ops(branch->regions[0], branch->parent, branch);
    FOR_EACH (Value *const, result, branch->results)
        ir_replace_uses(*result, op_operand(yield, (*result)->position));
    op_erase(branch);
}

void dispatch_indirect_calls(Workspace *workspace, Function *entry) {
    Dispatcher dispatcher = {.workspace = workspace};
    SiteList sites = {0};
    for (bool grew = true; grew;) {
        grew = false;
        sites = find_sites(&dispatcher, entry);
        FOR_EACH (const Site, site, sites)
            grew |= extend_chain(&dispatcher, site);
    }
    FOR_EACH (const Site, site, sites)
        close_chain(&dispatcher, site);
}
