// interleave.c: lays out the workspace so that neighbouring threads touch neighbouring bytes.
//
// The threads of a *group* share each buffer, in which every scalar becomes an array with an
// element for each of them. They are the lanes of transform/batch/, which finds the memory that
// allows it.
#include "gpu/lower/steps.h"
#include "opt/fold.h"
#include "transform/batch/shape.h"

static bool is_in_workspace(BufferSiteList sites, const Op *op) {
    FOR_EACH (const BufferSite, site, sites)
        if (site->op == op)
            return !site->local_count;
    return false;
}

static Shape *find_layouts(Module *module, Function *kernel, BufferSiteList sites) {
    Shape *shape = NEW(module->context, Shape);
    *shape = (Shape){module, kernel->body, GROUP_SIZE, .is_of_threads = true};
    join_cells(shape, ir_number(kernel->body).value_count);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_NESTED_OP (op, kernel->body) {
            if (!op_is_allocation(op))
                changed |= update_cells(shape, op);
            else if (!is_in_workspace(sites, op))
                changed |= expose_cell(shape, op_result(op));
        }
    }
    return shape;
}

// The access has a pointer to the group's array, and gets one to the thread's element. A pointer is
// kept there as a `void *`.
static void access_own_element(Module *module, Op *access, Value *lane) {
    Builder before = builder_before(module, access), after = builder_after(module, access);
    Value *cell = ir_index(&before, ir_decay(&before, op_operand(access, 0)), lane);
    const Type *kept = cell->type->element;
    op_set_operand(access, 0, cell);
    if (access->code != OP_LOAD) {
        op_set_operand(access, 1, folded_convert(&before, op_operand(access, 1), kept));
    } else if (op_result(access)->type != kept) {
        Value *loaded = op_result(access);
        Value *typed = ir_typed(&after, OP_CONVERT, loaded->type, 1, &loaded);
        ir_replace_uses(loaded, typed);
        op_set_operand(typed->op, 0, loaded);
        typed->name = loaded->name;
        loaded->name = NULL;
        loaded->type = kept;
    }
}

static void retype(const Shape *shape, Value *value) {
    if (!is_interleaved(shape, value))
        return;
    value->type = type_in_lane(shape, value);
    value->declared = NULL;
}

static void retype_results(const Shape *shape, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        retype(shape, *result);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH (Value *const, argument, op->regions[i]->arguments)
            retype(shape, *argument);
}

// A null or undefined pointer takes the type of the pointers that it meets.
static void retype_constants(Module *module, Op *op) {
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i), *model = NULL;
        if (!ir_is_constant(operand) || !is_pointer(operand->type))
            continue;
        Destinations destinations = use_destinations(op->operands.items[i]);
        if (destinations.count)
            model = destinations.items[0];
        else if (op_is_comparison(op) || op->code == OP_DIFFERENCE)
            model = op_operand(op, !i);
        else if (op->code == OP_INDEX)
            model = op_result(op);
        if (model && model->type != operand->type)
            op_set_operand(op, i, ir_zero(module, model->type));
    }
}

void interleave_workspace(Module *module, Function *kernel, BufferSiteList *sites, int axes) {
    const Shape *shape = find_layouts(module, kernel, *sites);
    FOR_EACH (BufferSite, site, *sites) {
        site->is_interleaved = is_interleaved(shape, site->first);
        if (site->is_interleaved)
            site->element = type_in_lane(shape, site->first)->element;
    }
    OpList ops = region_ops(module->context, kernel->body), accesses = {0};
    FOR_EACH (Op *const, op, ops) {
        if (op_is_scalar_access(*op) && is_interleaved(shape, op_operand(*op, 0)))
            PUSH(module->context, accesses, *op);
        if ((*op)->code == OP_FIELD)
            (*op)->field = interleaved_field(shape, *op);
        retype_results(shape, *op);
    }
    FOR_EACH (Op *const, op, ops)
        retype_constants(module, *op);
    Builder start = builder_before(module, kernel->body->first);
    Value *lane = lane_in_group(&start, axes);
    FOR_EACH (Op *const, access, accesses)
        access_own_element(module, *access, lane);
}
