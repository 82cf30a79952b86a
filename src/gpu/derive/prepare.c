// prepare.c: brings a kernel into one body for the transforms, and makes a kernel of their result.
#include "gpu/derive/kernel.h"

#include "analysis/loops/polynomial.h"
#include "opt/passes.h"
#include "support/pointer_map.h"
#include "transform/derive/overrides.h"

// ---- Calls ----

static bool is_shared_global(const Value *value) {
    return value->kind == VALUE_GLOBAL && value->global->is_shared;
}

static bool is_thread_op(const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        if (is_shared_global(op_operand(op, i)))
            return true;
    return op_is_launch_value(op) || op_is_collective(op) || op->code == OP_FETCH_ADD;
}

const Op *find_thread_op(Module *module, Function *function) {
    return find_reachable_op(module, function, is_thread_op);
}

static void require_inlinable(Module *module, const Op *call, Function *callee) {
    Context *context = module->context;
    if (is_kernel(callee))
        refuse_in_kernel(context, call, "a kernel calls a kernel",
                         "move what they share to a device function");
    if (calls_itself(module, callee))
        refuse_in_kernel(
            context, call,
            format(context, "'%s' is recursive, which a kernel cannot be", callee->name),
            "write it as a loop");
}

// Calls whose derivative is not that of their body wait until it has been taken.
static bool inline_calls_once(Module *module, const Function *kernel, bool is_derived) {
    OpList calls = region_ops_with(module->context, kernel->body, OP_CALL);
    bool changed = false;
    FOR_EACH (Op *const, call, calls) {
        Function *callee = op_callee(*call);
        if (!call_runs_body(*call) || (!is_derived && (callee->derivation != DERIVE_FROM_BODY ||
                                                       *stand_in_of(module, callee))))
            continue;
        require_inlinable(module, *call, callee);
        inline_call(module, *call);
        changed = true;
    }
    return changed;
}

// Promotion may show where a call through a pointer leads.
static void flatten(const Logic *logic, Function *kernel, bool is_derived) {
    do
        tidy_function(logic->module, kernel, logic->level);
    while (inline_calls_once(logic->module, kernel, is_derived));
}

static void check_remaining_call(Module *module, const Op *call) {
    Context *context = module->context;
    Function *callee = op_callee(call);
    if (!callee)
        refuse_in_kernel(context, call, "a kernel calls a function through a pointer",
                         "call the function by its name");
    if (callee->refusal) {
        CallSite site = {callee->name, call->location};
        Op cause = {.location = location_inlined(context, callee->refusal->location, &site)};
        refuse_in_kernel(context, &cause, callee->refusal->message, callee->refusal->advice);
    }
    if (callee->rules && !callee->rules->is_scalar)
        refuse_in_kernel(context, call,
                         format(context, "the rule for '%s' takes pointers", callee->name),
                         "in a kernel, give rules only to functions of scalars");
    if (find_thread_op(module, callee))
        refuse_in_kernel(context, call,
                         format(context,
                                "'%s' works with threads, so it cannot have a rule or be constant",
                                callee->name),
                         "give the rule, or --const, to the part of it that only computes");
}

// ---- Shared memory ----

typedef struct {
    Builder top;
    PointerMap *arrays; // From a global.
    Value *dynamic;     // Every `extern __shared__` array starts here.
} SharedMemory;

static Value *memory_for(SharedMemory *memory, const Global *global) {
    Builder *b = &memory->top;
    const Type *type = global->declared->plain;
    b->location = global->location;
    if (type->kind != TYPE_ARRAY)
        return add_shared(b, type, ir_size(b->module, 1), global->name);
    if (type->length != UNKNOWN_LENGTH)
        return add_shared(b, type->element, ir_size(b->module, type->length), global->name);
    if (!memory->dynamic) {
        Value *count = ir_unary(b, OP_SHARED_COUNT, ir_size(b->module, type_size(type->element)));
        memory->dynamic = add_shared(b, type->element, count, global->name);
    }
    return memory->dynamic;
}

static void place_shared_memory(Module *module, const Function *kernel) {
    SharedMemory memory = {.top = builder_before(module, kernel->body->first)};
    FOR_EACH_NESTED_OP (op, kernel->body) {
        for (int i = 0; i < op->operands.count; i++) {
            const Value *address = op_operand(op, i);
            if (!is_shared_global(address))
                continue;
            Value *array = pointer_map_find(memory.arrays, address->global);
            if (!array)
                array =
                    ir_convert(&memory.top, memory_for(&memory, address->global), address->type);
            pointer_map_set(module->context, &memory.arrays, address->global, array);
            op_set_operand(op, i, array);
        }
    }
}

// The reverse sweep can undo a store to a tile, but not a copy.
static void expand_copies_to_shared(Module *module, const Function *kernel) {
    OpList copies = region_ops_with(module->context, kernel->body, OP_COPY);
    FOR_EACH (Op *const, copy, copies)
        if (ir_defined_by(address_of(op_operand(*copy, 0)).base, OP_SHARED) &&
            can_expand_copy(*copy))
            expand_copy(module, *copy);
}

// ---- Before ----

static void drop_unused_fetches(const Function *kernel) {
    FOR_EACH_NESTED_OP (op, kernel->body) {
        if (op->code != OP_FETCH_ADD || op_result(op)->uses || !is_float(op_result(op)->type))
            continue;
        op_remove_result(op, 0);
        op->code = OP_ACCUMULATE;
        op->flags = OP_ATOMIC;
    }
}

// Moves each read of a thread's index or a launch's size to the top, and merges equal ones into one
// value.
static void gather_launch_values(Module *module, Function *kernel) {
    OpList ops = region_ops(module->context, kernel->body);
    FOR_EACH (Op *const, op, ops) {
        if (!op_is_launch_value(*op))
            continue;
        op_result(*op)->name = NULL;
        if (*op != kernel->body->first)
            op_move(*op, kernel->body, kernel->body->first);
    }
    merge_common_values(module, kernel);
}

// Inlines the kernel's calls, and fails if its threads clash.
static void prepare_kernel(Logic *logic, Function *kernel) {
    Module *module = logic->module;
    flatten(logic, kernel, false);
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (op->code == OP_CALL)
            check_remaining_call(module, op);
    place_shared_memory(module, kernel);
    expand_copies_to_shared(module, kernel);
    drop_unused_fetches(kernel);
    gather_launch_values(module, kernel);
    prepare_function(module, kernel, logic->level);
    keep_threads_for_barriers(module, kernel);
    settle_hazards(module, kernel);
    reshape_kernel_loops(module, kernel);
    select_integers(module, kernel);
    prepare_function(module, kernel, logic->level);
    if (settle_warps(module, kernel))
        tidy_function(module, kernel, logic->level);
}

const KernelSteps kernel_steps = {prepare_kernel, check_kernel_activity, clear_together,
                                  transpose_shuffle};

// ---- After ----

static void split_sums_of_lanes(Module *module, const Function *kernel) {
    OpList sums = region_ops_with(module->context, kernel->body, OP_ACCUMULATE);
    FOR_EACH (Op *const, sum, sums)
        if (is_lanes(op_operand(*sum, 1)->type))
            accumulate_by_lane(module, *sum, 0);
}

static void assume_single(Module *module, const Function *kernel, Axes spanned) {
    FOR_EACH_NESTED_OP (op, kernel->body) {
        if (!op_is_launch_value(op))
            continue;
        bool is_of_grid = op->code == OP_BLOCK_INDEX || op->code == OP_GRID_SIZE;
        bool is_size = op->code == OP_BLOCK_SIZE || op->code == OP_GRID_SIZE;
        if (!(spanned >> (op_operand(op, 0)->integer + (is_of_grid ? AXIS_COUNT : 0)) & 1))
            ir_replace_uses(op_result(op), ir_integer(module, op_result(op)->type, is_size));
    }
}

// Threads that differ only along an axis that the source ignores would do the same work twice.
static void require_single(Module *module, const Function *source, const Function *kernel,
                           Axes spanned) {
    Builder b = builder_before(module, kernel->body->first);
    b.location = source->location;
    Value *copies = NULL;
    for (int bit = 0; bit < 2 * AXIS_COUNT; bit++) {
        if (spanned >> bit & 1)
            continue;
        Value *size = size_along(&b, bit);
        copies = copies ? ir_binary(&b, OP_OR, copies, size) : size;
    }
    if (!copies)
        return;
    ir_fail_if(&b, ir_binary(&b, OP_GT, copies, ir_constant(&b, copies, 1)),
               format(module->context, "%s is launched along an axis whose index it never reads",
                      source->name),
               "launch one thread along that axis");
}

// A parameter that is passed by value aliases nothing, and so neither do the shadows that follow
// it.
static void restrict_value_shadows(Module *module, const Function *source, const Function *kernel) {
    int next = 0;
    bool follows_value = false;
    FOR_EACH (Value *const, argument, kernel->body->arguments) {
        const Value *own =
            next < source->body->arguments.count ? source->body->arguments.items[next] : NULL;
        if (own && own->name == (*argument)->name && !(*argument)->is_shadow) {
            follows_value = !is_pointer(own->declared);
            next++;
        } else if (follows_value && is_pointer((*argument)->declared)) {
            (*argument)->declared =
                type_qualified(module->types, (*argument)->declared, QUALIFIER_RESTRICT);
        }
    }
}

static void drop_repeated_barriers(Module *module, const Function *kernel) {
    OpList barriers = region_ops_with(module->context, kernel->body, OP_BARRIER);
    FOR_EACH (Op *const, barrier, barriers) {
        const Op *before = (*barrier)->previous;
        while (before && op_is_pure(before))
            before = before->previous;
        if (before && before->code == OP_BARRIER)
            op_erase(*barrier);
    }
}

static OpList contended_sums(Module *module, const Function *kernel) {
    OpList sums = {0};
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (is_contended_sum(op))
            PUSH(module->context, sums, op);
    return sums;
}

static void add_only_if_chosen(Module *module, Op *sum) {
    const Op *choice = ir_defined_by(op_operand(sum, 1), OP_SELECT);
    if (!choice || !(ir_is_real(op_operand(choice, 1), 0) || ir_is_real(op_operand(choice, 2), 0)))
        return;
    int arm = ir_is_real(op_operand(choice, 1), 0);
    Builder b = builder_before(module, sum);
    Region *chosen = ir_if(&b, op_operand(choice, 0))->regions[arm];
    op_set_operand(sum, 1, op_operand(choice, 1 + arm));
    op_move(sum, chosen, chosen->last);
}

// The adjoint of a running maximum is zero for nearly every element. On a GPU, a branch costs less
// than adding that to a parameter's memory.
static void skip_sums_of_zero(Module *module, const Function *kernel) {
    OpList sums = region_ops_with(module->context, kernel->body, OP_ACCUMULATE);
    FOR_EACH (Op *const, sum, sums)
        if (ir_before_moves(op_operand(*sum, 0))->kind == VALUE_ARGUMENT)
            add_only_if_chosen(module, *sum);
}

Axes *single_axes_of(const Module *module, const Function *kernel) {
    static const MemoTable single_axes = {sizeof(Axes)};
    return side_record(module, &single_axes, kernel);
}

void finish_kernel(Logic *logic, const Function *source, Function *derivative) {
    Module *module = logic->module;
    Axes spanned = axes_read_by(source);
    derivative->flags |= FUNCTION_KERNEL;
    derivative->bounds = source->bounds;
    *single_axes_of(module, derivative) = AXES_ALL & ~spanned;
    restrict_value_shadows(module, source, derivative);
    flatten(logic, derivative, true);
    split_sums_of_lanes(module, derivative);
    assume_single(module, derivative, spanned);
    gather_launch_values(module, derivative);
    simplify_function(module, derivative, logic->level);

    OpList sums = find_contended_sums(module, derivative, spanned);
    FOR_EACH (Op *const, sum, sums) {
        (*sum)->flags |= CONTENDED_FLAGS;
        explain(logic, (*sum)->location, "a derivative is added where other threads may add too");
    }
    if (gather_in_tiles(logic, derivative, spanned)) {
        gather_launch_values(module, derivative);
        simplify_function(module, derivative, logic->level);
    }
    if (reduce_in_blocks(module, derivative, contended_sums(module, derivative), false)) {
        assume_single(module, derivative, spanned);
        tidy_function(module, derivative, logic->level);
    }
    skip_sums_of_zero(module, derivative);
    drop_repeated_barriers(module, derivative);
    require_single(module, source, derivative, spanned);
}
