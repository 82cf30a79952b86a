// program.c: finds and numbers the functions that an entry reaches by direct calls.
#include "analysis/program.h"

#include "support/components.h"
#include "support/pointer_map.h"

typedef struct {
    Program *program;
    PointerSet *is_seen;
    FunctionList seen;
    OpList calls; // Parallel to `seen`.
} CalleeSearch;

bool has_operand_in(const BitSet *set, const Op *op) {
    FOR_EACH (Use *const, use, op->operands)
        if (value_set_has(set, (*use)->value))
            return true;
    return false;
}

Function *defined_callee(const Op *op) {
    Function *callee = op->code == OP_CALL ? op_callee(op) : NULL;
    return callee && !callee->model && call_runs_body(op) ? callee : NULL;
}

Refusal explain_mismatch(Context *context, const Function *callee) {
    const char *name = callee->name;
    if (!callee->linking.is_weak)
        return (Refusal){
            .message = format(context, "the call to '%s' does not match its definition", name),
            .advice = "call it with the types that it is defined with"};
    return (Refusal){
        .message = format(context, "'%s' is weak, so the program may run another definition", name),
        .advice =
            format(context, "add the file that replaces it; if none does, say --rule like:%s=%s",
                   name, name)};
}

bool needs_embedding(const Function *function) {
    return function->refusal && function->linkage == LINKAGE_INTERNAL &&
           !function->linking.embedded_name;
}

const char *constant_options(Context *context, const Function *function) {
    return format(context, "--const %s%s", function->name,
                  needs_embedding(function) ? " --embed" : "");
}

bool is_opaque_call(const Op *op) { return op->code == OP_CALL && !defined_callee(op); }

bool is_constant_call(const Op *op) {
    return op->code == OP_CALL && op_callee(op) && op_callee(op)->derivation == DERIVE_AS_CONSTANT;
}

static void add_function(CalleeSearch *search, Function *function, Op *call) {
    Context *context = search->program->context;
    if (!pointer_set_add(context, &search->is_seen, function))
        return;
    PUSH(context, search->seen, function);
    PUSH(context, search->calls, call);
    FOR_EACH_NESTED_OP (op, function->body)
        if (defined_callee(op))
            add_function(search, defined_callee(op), op);
    PUSH(context, search->program->functions, function);
}

static void number_values(Program *program, ValueList values) {
    for (int i = 0; i < values.count; i++) {
        values.items[i]->index = program->values.count;
        PUSH(program->context, program->values, values.items[i]);
    }
}

static void number_region(Program *program, const Region *region) {
    number_values(program, region->arguments);
    FOR_EACH_OP (op, region) {
        op->index = program->ops.count;
        PUSH(program->context, program->ops, op);
        for (int i = 0; i < op->region_count; i++)
            number_region(program, op->regions[i]);
        op->last_index = program->ops.count - 1;
        number_values(program, op->results);
    }
}

static const Program *program_in(Context *context, Module *module, Function *entry) {
    Program *program = NEW(module->context, Program);
    *program = (Program){module, context, .entry = entry};
    CalleeSearch search = {.program = program};
    add_function(&search, entry, NULL);
    for (int i = 0; i < program->functions.count; i++)
        number_region(program, program->functions.items[i]->body);

    program->owners = NEW_ARRAY(context, Function *, program->ops.count);
    program->first_calls = NEW_ARRAY(context, const Op *, program->ops.count);
    for (int i = 0; i < search.seen.count; i++) {
        Function *function = search.seen.items[i];
        program->first_calls[function_index(function)] = search.calls.items[i];
        FOR_EACH_NESTED_OP (op, function->body)
            program->owners[op->index] = function;
    }
    return program;
}

const Program *program_of(Module *module, Function *entry) {
    return program_in(module->context, module, entry);
}

const Program *releasable_program_of(Module *module, Function *entry) {
    return program_in(scratch_open(module->context), module, entry);
}

void release_program(const Program *program) { scratch_close(program->context); }

// Its nodes are the positions of the program's functions.
typedef struct {
    ComponentVisitor visitor; // First, so that a visit can find the rest.
    const Program *program;
    IntList *callees;
    CallGroups groups;
} CallGraph;

static IntList callees_of(ComponentVisitor *visitor, int node) {
    return ((CallGraph *)visitor)->callees[node];
}

static void add_call_group(ComponentVisitor *visitor, IntList members) {
    CallGraph *graph = (CallGraph *)visitor;
    Context *context = graph->program->module->context;
    FunctionList group = {0};
    FOR_EACH (const int, member, members)
        PUSH(context, group, graph->program->functions.items[*member]);
    PUSH(context, graph->groups, group);
}

CallGroups call_groups(const Program *program) {
    Context *context = program->module->context;
    int count = program->functions.count;
    int *positions = NEW_ARRAY(context, int, program->ops.count); // By function_index.
    for (int i = 0; i < count; i++)
        positions[function_index(program->functions.items[i])] = i;
    CallGraph graph = {
        {callees_of, add_call_group}, program, .callees = NEW_ARRAY(context, IntList, count)};
    for (int i = 0; i < count; i++)
        FOR_EACH_NESTED_OP (op, program->functions.items[i]->body)
            if (defined_callee(op))
                PUSH(context, graph.callees[i], positions[function_index(op_callee(op))]);
    visit_components(context, &graph.visitor, count, count);
    return graph.groups;
}

static void visit_yield(const Region *region, const Op *op, FlowVisitor *visitor) {
    for (int i = 0; i < op->results.count; i++)
        visitor->visit(visitor, op_operand(region->last, i), op->results.items[i]);
}

static void visit_loop(const Op *loop, FlowVisitor *visitor) {
    for (int i = 0; i < loop->results.count; i++) {
        Carried carried = loop_carried(loop, i);
        visitor->visit(visitor, carried.initial, carried.argument);
        visitor->visit(visitor, carried.next, carried.argument);
        visitor->visit(visitor, carried.next, carried.result);
        if (loop->code == OP_FOR)
            visitor->visit(visitor, carried.initial, carried.result);
    }
}

void visit_flows(const Op *op, FlowVisitor *visitor) {
    if (op->code == OP_SELECT) {
        visitor->visit(visitor, op_operand(op, 1), op_result(op));
        visitor->visit(visitor, op_operand(op, 2), op_result(op));
    } else if (op->code == OP_GRAFT) {
        visitor->visit(visitor, op_operand(op, is_pointer(op_result(op)->type) ? 0 : 1),
                       op_result(op));
    } else if (op->code == OP_IF) {
        visit_yield(op->regions[0], op, visitor);
        visit_yield(op->regions[1], op, visitor);
    } else if (op_is_loop(op)) {
        visit_loop(op, visitor);
    } else if (defined_callee(op)) {
        const Region *body = defined_callee(op)->body;
        for (int i = 0; i < body->arguments.count; i++)
            visitor->visit(visitor, op_operand(op, i + 1), body->arguments.items[i]);
        visit_yield(body, op, visitor);
    }
}
