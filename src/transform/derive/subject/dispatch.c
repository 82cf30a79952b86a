// dispatch.c: replaces each indirect call with a chain of tests, one for each possible target.
//
// The indirect call stays at the end of its chain while targets are being found, since the targets'
// own code may bring more. It is left there only if the pointer may come from outside the program.
//
// Libraries name their methods by *handles*, as in `const struct method *euler = &euler_table`.
// Other code could point one at another's table, but that is too rare to be worth a derivative of
// every method. So such a call fails at run time.
#include "transform/derive/subject/workspace.h"

#include "opt/passes.h"
#include "transform/indirect.h"

typedef struct {
    Workspace *workspace;
    PointerMap
        *chains; // From an indirect call to the FunctionList of the targets that it tests for.
    FunctionList handed_out; // The functions that a caller could pass a pointer to.
    PointerSet *methods;     // Those of them that are static, and lie in the table of a handle.
} Dispatcher;

// ---- Finding targets ----

static bool hand_out(void *state, Value *value) {
    Dispatcher *dispatcher = state;
    if (value->kind == VALUE_FUNCTION &&
        !function_list_contains(dispatcher->handed_out, value->function))
        PUSH(dispatcher->workspace->context, dispatcher->handed_out, value->function);
    return false;
}

// Output could neither recognise nor copy a static handler that counts in a static variable. It may
// well be another program's, so it is left to the indirect call.
static void hand_out_if_reachable(Dispatcher *dispatcher, Value *value) {
    if (value->kind == VALUE_FUNCTION &&
        (value->function->linking.embedded_name ||
         !is_tied_to_its_file(dispatcher->workspace->module, value->function)))
        hand_out(dispatcher, value);
}

// Null unless the global is a handle.
static const Global *table_of(const Global *handle) {
    const Value *address = handle && handle->initializer && is_pointer(handle->declared)
                               ? handle->initializer->value
                               : NULL;
    const Global *table = address && address->kind == VALUE_GLOBAL ? address->global : NULL;
    return table && table->is_constant && table->linkage == LINKAGE_INTERNAL &&
                   handle->linkage == LINKAGE_EXTERNAL
               ? table
               : NULL;
}

static bool note_method(void *state, Value *value) {
    Dispatcher *dispatcher = state;
    if (value->kind == VALUE_FUNCTION && value->function->linkage == LINKAGE_INTERNAL)
        pointer_set_add(dispatcher->workspace->context, &dispatcher->methods, value->function);
    return false;
}

static void find_handed_out(Dispatcher *dispatcher) {
    Module *module = dispatcher->workspace->module;
    FOR_EACH (Global *const, global, module->globals) {
        visit_initializer((*global)->initializer, hand_out, dispatcher);
        if (table_of(*global))
            visit_initializer(table_of(*global)->initializer, note_method, dispatcher);
    }
    FOR_EACH (Function *const, item, module->functions) {
        Function *function = *item;
        bool is_defined = function->body || function->refusal || function->rules;
        if (function->linkage == LINKAGE_EXTERNAL && is_defined)
            hand_out(dispatcher, ir_function_address(module, function));
        if (!function->body || function->origin == ORIGIN_WORKING_COPY)
            continue;
        FOR_EACH_NESTED_OP (op, function->body)
            for (int i = op->code == OP_CALL; i < op->operands.count; i++)
                hand_out_if_reachable(dispatcher, op_operand(op, i));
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

// Whether all that the pointer may get from the caller lies behind handles.
static bool comes_through_handles(const PointsTo *points_to, const Op *call) {
    bool has_handle = false;
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_ARGUMENT && object->kind != OBJECT_BEYOND)
            continue;
        if (!table_of(object->global))
            return false;
        has_handle = true;
    }
    return has_handle;
}

static FunctionList possible_targets(const Dispatcher *dispatcher, const Program *program,
                                     const PointsTo *points_to, const Op *call) {
    Module *module = program->module;
    FunctionList targets = {0};
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        Function *function = object_at(points_to, i)->function;
        if (function && call_fits(module, call, function, FIT_LOOSELY))
            PUSH(module->context, targets, function);
    }
    if (!may_come_from_outside(points_to, call))
        return targets;
    bool knows_method = comes_through_handles(points_to, call);
    FOR_EACH (Function *const, function, dispatcher->handed_out)
        if (*function != program->entry->source &&
            !(knows_method && pointer_set_has(dispatcher->methods, *function)) &&
            call_fits(module, call, *function, FIT_EXACTLY))
            PUSH(module->context, targets, *function);
    return targets;
}

// The original of a static function is at another address than output's copy.
static bool fits_every_pointee(const Program *program, const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        const Function *function = object_at(points_to, i)->function;
        if (function &&
            (!call_fits(program->module, call, function, FIT_LOOSELY) ||
             (function->linkage == LINKAGE_INTERNAL && !function->linking.embedded_name)))
            return false;
    }
    return true;
}

// ---- Building chains ----

static FunctionList *chain_of(Dispatcher *dispatcher, const Op *call) {
    Context *context = dispatcher->workspace->context;
    if (!pointer_map_find(dispatcher->chains, call))
        pointer_map_set(context, &dispatcher->chains, call, NEW(context, FunctionList));
    return pointer_map_find(dispatcher->chains, call);
}

typedef struct {
    Op *call;
    const Function *caller;
    FunctionList targets;
    bool is_open;    // Its pointer may lead to a function that the program does not name.
    bool is_covered; // A test for each target recognises every function that it may lead to.
} IndirectCall;

typedef ARRAY(IndirectCall) IndirectCallList;

static IndirectCallList find_sites(Dispatcher *dispatcher, Function *entry) {
    const Program *program = program_of(dispatcher->workspace->module, entry);
    const PointsTo *points_to = NULL;
    IndirectCallList sites = {0};
    FOR_EACH (Op *const, op, program->ops) {
        if ((*op)->code != OP_CALL || op_callee(*op))
            continue;
        if (!points_to)
            points_to = analyze_points_to(program, true);
        if (!dispatcher->handed_out.count)
            find_handed_out(dispatcher);
        IndirectCall site = {*op, program->owners[(*op)->index],
                             possible_targets(dispatcher, program, points_to, *op),
                             may_come_from_outside(points_to, *op),
                             fits_every_pointee(program, points_to, *op)};
        PUSH(dispatcher->workspace->context, sites, site);
    }
    return sites;
}

static bool extend_chain(Dispatcher *dispatcher, const IndirectCall *site) {
    FunctionList *chain = chain_of(dispatcher, site->call);
    int count = chain->count;
    FOR_EACH (Function *const, target, site->targets) {
        if (function_list_contains(*chain, *target))
            continue;
        PUSH(dispatcher->workspace->context, *chain, *target);
        Workspace *workspace = dispatcher->workspace;
        add_direct_arm(workspace->module, site->call, *target,
                       workspace->target_for(workspace, site->caller, *target));
    }
    return chain->count > count;
}

// With no other target left, the last one needs no test. It may be a static function whose original
// address output cannot name; for any other such function, the indirect call has to stay. A call
// with no target at all is to a hook that nothing sets.
static void close_chain(Dispatcher *dispatcher, const IndirectCall *site) {
    FunctionList targets = *chain_of(dispatcher, site->call);
    if (!site->is_open && site->is_covered && !targets.count) {
        Builder b = builder_before(dispatcher->workspace->module, site->call);
        ir_fail(&b, "a call goes through a pointer that leads to no function", NULL);
        op_abandon(b.module, site->call);
    }
    if (site->is_open || !targets.count || (targets.count > 1 && !site->is_covered))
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
    IndirectCallList sites = {0};
    for (bool grew = true; grew;) {
        grew = false;
        sites = find_sites(&dispatcher, entry);
        FOR_EACH (const IndirectCall, site, sites)
            grew |= extend_chain(&dispatcher, site);
    }
    FOR_EACH (const IndirectCall, site, sites)
        close_chain(&dispatcher, site);
}
