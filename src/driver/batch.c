// batch.c: wraps a function in a loop over items, and spreads that loop over lanes.
//
// The loop calls the function as it is, for the items that are left over. The lanes get a copy of
// the function's body instead.
#include "driver/driver.h"

#include "emit/qualifiers.h"
#include "gpu/derive/kernel.h"
#include "opt/fold.h"
#include "opt/passes.h"
#include "schedule/schedule.h"
#include "transform/batch/spread.h"
#include "transform/batch/widen.h"

typedef enum {
    PASSED_UNIFORM, // As in the function.
    PASSED_ARRAY,   // An array, with an element for each item.
    PASSED_STRIDED, // A pointer and a stride.
} Passing;

typedef struct {
    const Value *argument; // Of the function.
    const Type *declared;
    Passing passing;
    int position; // Among the arguments of the batch.
} BatchParameter;

typedef struct {
    Logic *logic;
    Module *module;
    const BatchRequest *request;
    ARRAY(BatchParameter) parameters;
    Function *batch;
} Batcher;

void validate_batch(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
    int width = request->width;
    if ((width & (width - 1)) != 0)
        fail(context, nowhere, "with 'batch', --width is a power of two up to %d, not %d",
             MOST_LANES, width);
    if (!request->with_gradient &&
        (request->inputs.count || request->outputs.count || request->checkpoints.count))
        fail(context, nowhere, "with 'batch', --wrt, --out and --checkpoint need --grad");
    if (!request->with_gradient && request->direction != ADC_DIRECTION_CHOSEN)
        fail(context, nowhere, "with 'batch', --direction needs --grad");
}

// ---- The signature ----

static void describe_parameters(Batcher *batcher) {
    Context *context = batcher->module->context;
    const Function *function = batcher->request->function;
    const Type *signature = function->signature;
    if (signature->is_variadic && signature->parameters.count)
        fail(context, function->location,
             "cannot batch '%s', which is variadic; batch a function that calls it",
             function->name);
    int position = 1;
    for (int i = 0; i < signature->parameters.count; i++) {
        const Value *argument = parameter_argument(function, i);
        const Type *declared =
            flattened(context, batcher->module->types, signature->parameters.items[i]);
        Passing passing = is_data_pointer(declared) ? PASSED_STRIDED : PASSED_ARRAY;
        if (argument->name && string_list_contains(&batcher->request->uniform, argument->name))
            passing = PASSED_UNIFORM;
        PUSH(context, batcher->parameters,
             ((BatchParameter){argument, declared, passing, position}));
        position += passing == PASSED_STRIDED ? 2 : 1;
    }
}

static void declare_batch(Batcher *batcher) {
    Module *module = batcher->module;
    const Function *function = batcher->request->function;
    Draft draft = draft_new(module, type_basic(module->types, TYPE_VOID), function->location);
    draft_parameter(&draft, type_stddef(module->types, TYPE_SIZE), "count");
    FOR_EACH (const BatchParameter, parameter, batcher->parameters) {
        const char *name = parameter->argument->name;
        const Type *type = unqualified(module->types, parameter->declared);
        if (parameter->passing == PASSED_ARRAY)
            type =
                type_pointer(module->types, type_qualified(module->types, type, QUALIFIER_CONST));
        draft_parameter(&draft, type, name)->is_shadow = parameter->argument->is_shadow;
        if (parameter->passing == PASSED_STRIDED)
            draft_parameter(&draft, type_stddef(module->types, TYPE_OFFSET),
                            name ? format(module->context, "%s_stride", name) : NULL);
    }
    const Type *result = unqualified(module->types, function->signature->element);
    if (result->kind != TYPE_VOID)
        draft_parameter(&draft, type_pointer(module->types, result), "result");
    batcher->batch = draft_finish(&draft, batcher->request->name, LINKAGE_EXPORTED, NULL);
}

static bool has_size(const Type *type) { return type->kind != TYPE_VOID && type_size(type) > 0; }

static const char *batch_comment(const Batcher *batcher) {
    const Function *function = batcher->request->function;
    Text text = {.context = batcher->module->context};
    text_format(&text, "Does what %s does, for each item i below count.", function->name);
    FOR_EACH (const BatchParameter, parameter, batcher->parameters) {
        const char *name = parameter->argument->name;
        if (!name)
            continue;
        if (parameter->passing == PASSED_UNIFORM)
            text_format(&text, "\n  %s: shared by all items.", name);
        else if (parameter->passing == PASSED_ARRAY)
            text_format(&text, "\n  %s: item i gets %s[i].", name, name);
        else
            text_format(&text, "\n  %s: item i gets %s%s + i * %s_stride.", name,
                        has_size(parameter->declared->element) ? "" : "(char *)", name, name);
    }
    if (function->signature->element->kind != TYPE_VOID)
        text_append(&text, "\n  result: result[i] is set to what item i returns.");
    text_append(&text, "\nNo item may write memory that another is given, unless that is shared.");
    return text_string(&text);
}

// ---- One item ----

static Value *strided_pointer(Builder *b, Value *pointer, Value *stride, Value *item) {
    const Type *type = pointer->type;
    if (!has_size(type->element))
        pointer = ir_convert(b, pointer, ir_pointer_type(b, TYPE_CHAR));
    Value *offset = ir_mul(b, ir_convert(b, item, stride->type), stride);
    return ir_convert(b, ir_index(b, pointer, offset), type);
}

static Value *item_argument(Builder *b, const BatchParameter *parameter, Value *const *given,
                            Value *item) {
    Value *value = given[parameter->position];
    if (parameter->passing == PASSED_STRIDED)
        return strided_pointer(b, value, given[parameter->position + 1], item);
    if (parameter->passing == PASSED_ARRAY)
        value = ir_index(b, value, item);
    if (is_aggregate(parameter->declared))
        return value;
    return parameter->passing == PASSED_ARRAY ? ir_load(b, value) : value;
}

// `given` are the arguments of the batch.
static Op *call_for_item(const Batcher *batcher, Builder *b, ValueList given, Value *item) {
    Function *function = batcher->request->function;
    ValueList arguments = {0};
    Value *buffer = NULL;
    if (is_aggregate(function->signature->element)) {
        buffer = ir_variable(b, function->signature->element, "returned");
        PUSH(b->module->context, arguments, buffer);
    }
    FOR_EACH (const BatchParameter, parameter, batcher->parameters) {
        Value *argument = item_argument(b, parameter, given.items, item);
        if (is_aggregate(parameter->declared))
            argument =
                ir_variable_with(b, parameter->declared, argument, parameter->argument->name);
        PUSH(b->module->context, arguments, argument);
    }
    Op *call = ir_call(b, function, arguments);
    if (buffer)
        ir_copy(b, ir_index(b, LAST(given), item), buffer);
    else if (call->results.count)
        ir_store(b, ir_index(b, LAST(given), item), op_result(call));
    return call;
}

// Takes the batch's arguments, with the item's number in place of the count.
static Function *build_item(const Batcher *batcher) {
    Module *module = batcher->module;
    Function *item = module_add_function(module, "item", LINKAGE_INTERNAL, NULL);
    item->location = batcher->batch->location;
    item->body = region_new(module);
    FOR_EACH (Value *, argument, batcher->batch->body->arguments)
        region_add_argument(module, item->body, (*argument)->type, (*argument)->name);
    Builder b = builder_at_end(module, item->body);
    b.location = item->location;
    ValueList given = item->body->arguments;
    Op *call = call_for_item(batcher, &b, given, given.items[0]);
    ir_yield(&b, (ValueList){0});
    inline_call(module, call);
    remove_grafts(module, item);
    prepare_function(module, item, batcher->logic->level);
    return item;
}

static void clone_item(const Batcher *batcher, Builder *b, const Function *item, Value *number) {
    ValueMap map = {.context = batcher->module->context};
    FOR_EACH (Value *const, argument, batcher->batch->body->arguments)
        value_map_set(&map, item->body->arguments.items[(*argument)->position],
                      (*argument)->position ? *argument : number);
    clone_region_ops(b, item->body, &map);
}

// ---- Lanes ----

// Items that write through one pointer with a stride of zero are run one by one.
static Value *strides_are_apart(const Batcher *batcher, Builder *b, const BitSet *written) {
    Value *are_apart = NULL;
    FOR_EACH (const BatchParameter, parameter, batcher->parameters) {
        if (parameter->passing != PASSED_STRIDED || !bitset_has(written, parameter->position))
            continue;
        Value *stride = batcher->batch->body->arguments.items[parameter->position + 1];
        Value *moves = ir_compare_with_zero(b, OP_NE, stride);
        are_apart = are_apart ? ir_binary(b, OP_AND, are_apart, moves) : moves;
    }
    return are_apart;
}

// Replaces what follows the counter in a loop's body.
static void put_item(const Batcher *batcher, Region *body, Value *counter, const Function *item) {
    while (body->last->previous != counter->op)
        op_erase(body->last->previous);
    Builder b = builder_at_end(batcher->module, body);
    clone_item(batcher, &b, item, counter);
}

// Returns whether it has put the item's own code in the loop, to give each thread its sums.
static bool thread_items(const Batcher *batcher, Op *loop, const Function *item, ItemOrder order) {
    const char *obstacle = "their side effects must keep their order";
    if (!order.has_effects) {
        Builder b = builder_before(batcher->module, loop);
        LoopFacts facts = {strides_are_apart(batcher, &b, &order.written), !order.has_sums};
        if (order.has_sums)
            put_item(batcher, loop->regions[0], loop_counter(loop), item);
        loop->flags = OP_WORKSHARED | OP_INDEPENDENT;
        obstacle = thread_loop(batcher->logic, loop, facts);
    }
    if (obstacle)
        report(batcher->module->context, SEVERITY_WARNING, loop->location,
               "the items run on one thread: %s", obstacle);
    return !obstacle && order.has_sums;
}

static BitSet uniform_positions(const Batcher *batcher) {
    BitSet uniform = {0};
    FOR_EACH (const BatchParameter, parameter, batcher->parameters)
        if (parameter->passing == PASSED_UNIFORM)
            bitset_add(batcher->module->context, &uniform, parameter->position);
    return uniform;
}

static const char *spread_items(const Batcher *batcher, Op *loop, int width) {
    static const double most_cost = 1.25; // The estimate is rough.
    BitSet uniform = uniform_positions(batcher);
    Function *item = build_item(batcher);
    const char *obstacle = width == 1 ? "the width is 1" : widening_obstacle(item->body);
    ItemOrder order = order_item(batcher->logic, item, &uniform);
    if (batcher->request->is_parallel && thread_items(batcher, loop, item, order))
        return "each thread has sums of its own";
    if (obstacle || order.obstacle)
        return obstacle ? obstacle : order.obstacle;
    Builder b = builder_before(batcher->module, loop);
    Spread spread = open_spread(batcher->logic, batcher->batch, loop, width,
                                strides_are_apart(batcher, &b, &order.written));
    put_item(batcher, spread.groups->regions[0], spread.counter, item);
    double cost = batcher->logic->level == OPTIMIZE_TUNED ? tune_draft(&spread) : 0;
    if (cost > most_cost && !batcher->request->width) {
        abandon_spread(&spread);
        return "lanes would be slower; --width asks for them all the same";
    }
    widen_spread(&spread);
    return NULL;
}

static Batcher start_batch(Logic *logic, const BatchRequest *request) {
    Batcher batcher = {.logic = logic, .module = logic->module, .request = request};
    describe_parameters(&batcher);
    declare_batch(&batcher);
    batcher.batch->comment = batch_comment(&batcher);
    return batcher;
}

Function *build_batch(Logic *logic, const BatchRequest *request) {
    enum { USUAL_WIDTH = 8 };
    Module *module = logic->module;
    Batcher batcher = start_batch(logic, request);
    Function *batch = batcher.batch;

    Builder b = builder_at_end(module, batch->body);
    b.location = batch->location;
    Op *loop = ir_for(&b, ir_size(module, 0), batch->body->arguments.items[0], "i");
    Builder body = builder_within(&b, loop->regions[0]);
    call_for_item(&batcher, &body, batch->body->arguments, loop_counter(loop));

    int width = request->width ? request->width : USUAL_WIDTH;
    const char *obstacle = spread_items(&batcher, loop, width);
    if (obstacle)
        explain(logic, batch->location, "items run one by one: %s", obstacle);
    else
        explain(logic, batch->location, "items run in %d lanes", width);
    tidy_function(module, batch, logic->level);
    return batch;
}

// ---- Threads ----

static Strides find_strides(const Batcher *batcher, const BitSet *written) {
    Strides strides = {0};
    FOR_EACH (const BatchParameter, parameter, batcher->parameters) {
        if (parameter->passing != PASSED_STRIDED)
            continue;
        bitset_add(batcher->module->context, &strides.all, parameter->position + 1);
        if (bitset_has(written, parameter->position))
            bitset_add(batcher->module->context, &strides.moving, parameter->position + 1);
    }
    return strides;
}

// With a thread for each item.
static Function *build_batch_kernel(Device *device, const BatchRequest *request, Strides *strides) {
    Module *module = device->module;
    Batcher batcher = start_batch(device->logic, request);
    Function *kernel = batcher.batch, *item = flattened_copy(device, build_item(&batcher));
    BitSet uniform = uniform_positions(&batcher), written = share_item(module, item, &uniform);
    *strides = find_strides(&batcher, &written);
    kernel->flags |= FUNCTION_KERNEL;

    Builder b = builder_at_end(module, kernel->body);
    b.location = kernel->location;
    Value *number = launch_position(&b, 1);
    Op *guard = ir_if(&b, ir_binary(&b, OP_LT, number, kernel->body->arguments.items[0]));
    Builder within = builder_within(&b, guard->regions[0]);
    clone_item(&batcher, &within, item, number);
    OpList sums = {0};
    FOR_EACH_NESTED_OP (op, kernel->body)
        if (op->flags & OP_ATOMIC)
            PUSH(module->context, sums, op);
    reduce_in_blocks(module, kernel, sums, true);
    return kernel;
}

// ---- The command ----

FunctionList generate_batch(Compilation *compilation) {
    Context *context = compilation->context;
    const AdcRequest *request = compilation->request;
    Function *function = request->with_gradient
                             ? item_gradient(compilation)
                             : logic_prepared(compilation->logic, compilation->entry);
    BatchRequest batch = {function, exported_name(compilation, function->name, "batch"),
                          parameters_among(context, function, request->uniform), request->width,
                          request->parallel};
    if (!compilation->device)
        return one_function(context, build_batch(compilation->logic, &batch));
    compilation->strides = NEW(context, Strides);
    return one_function(context,
                        build_batch_kernel(compilation->device, &batch, compilation->strides));
}
