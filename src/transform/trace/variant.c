// variant.c: turns a copy of a model into a function that scores and records its choices.
#include "transform/trace/tracer.h"

#include "ir/clone.h"
#include "ir/verify.h"
#include "transform/derive/overrides.h"
#include "transform/trace/sites.h"
#include "transform/trace/store.h"

#include <string.h>

// ---- The signature ----

const Type *extra_type(Module *module, const TraceKey *key, TraceExtra extra) {
    TypeTable *types = module->types;
    const TraceStore *store = key->store;
    const Type *real = type_basic(types, TYPE_DOUBLE);
    bool is_flat = key->mode == TRACE_FLAT;
    switch (extra) {
    case EXTRA_LOG_LIKELIHOOD:
        return type_pointer(types, real);
    case EXTRA_CONTEXT:
        return store ? store->context_type : NULL;
    case EXTRA_OBSERVATIONS:
        return store && key->mode == TRACE_CONDITION ? store->observations_type : NULL;
    case EXTRA_TRACE:
        return store ? store->trace_type : NULL;
    case EXTRA_PROBES:
        if (!store || !key->is_differentiated)
            return NULL;
        return type_pointer(types, type_pointer(types, store->probe_type));
    case EXTRA_LATENTS:
        return is_flat ? type_pointer(types, type_qualified(types, real, QUALIFIER_CONST)) : NULL;
    default:
        return is_flat ? type_pointer(types, type_basic(types, TYPE_SIZE)) : NULL;
    }
}

const char *extra_name(TraceExtra extra) {
    static const char *const names[EXTRA_COUNT] = {
        "log_likelihood", "store", "observations", "trace", "probes", "latents", "position"};
    return names[extra];
}

ValueList with_extras(Module *module, const TraceKey *key, ValueList arguments,
                      Value *const extras[EXTRA_COUNT]) {
    ValueList all = {0};
    FOR_EACH (Value *const, argument, arguments)
        PUSH(module->context, all, *argument);
    for (TraceExtra extra = 0; extra < EXTRA_COUNT; extra++)
        if (extra_type(module, key, extra))
            PUSH(module->context, all, extras[extra]);
    return all;
}

static const char *variant_suffix(const TraceKey *key) {
    if (key->mode == TRACE_DRAW)
        return key->store ? "traced" : "scored";
    return key->mode == TRACE_FLAT ? "flat" : "conditioned";
}

void inherit_sizes(Module *module, Function *function, const Function *model) {
    const ValueList *arguments = &function->body->arguments;
    ParameterSizeList *sizes = sizes_of(module, function);
    int added = function->signature->parameters.count - model->signature->parameters.count;
    FOR_EACH (const ParameterSize, size, *sizes_of(module, model)) {
        if (!size->length->body)
            continue;
        ParameterSize own = {size->parameter, clone_function(module, size->length, "length")};
        own.length->signature = NULL;
        for (int i = arguments->count - added; i < arguments->count; i++)
            region_add_argument(module, own.length->body, arguments->items[i]->type, NULL);
        PUSH(module->context, *sizes, own);
    }
}

// A variadic function's copies for its callers have no signature, and so nor have their variants.
static Function *declare_traced(Module *module, const TraceKey *key) {
    Context *context = module->context;
    const Function *function = key->function;
    Function *variant =
        clone_function(module, with_sites(module, function),
                       format(context, "%s_%s", function->name, variant_suffix(key)));
    if (function->derivation == DERIVE_AS_CONSTANT)
        variant->derivation = DERIVE_AS_CONSTANT;
    TypeList parameters = {0};
    for (int i = 0; function->signature && i < function->signature->parameters.count; i++)
        PUSH(context, parameters, function->signature->parameters.items[i]);
    for (TraceExtra extra = 0; extra < EXTRA_COUNT; extra++) {
        const Type *type = extra_type(module, key, extra);
        if (!type)
            continue;
        region_add_argument(module, variant->body, type->plain, extra_name(extra))->declared = type;
        PUSH(context, parameters, type);
    }
    if (!function->signature)
        return variant;
    variant->signature =
        type_function(module->types, function->signature->element, parameters, false);
    inherit_sizes(module, variant, function);
    return variant;
}

// ---- Entry and exit ----

// Adding to -0 changes no number, so the first addition is folded away.
Value *new_sum(Builder *b, const char *name) {
    const Type *real = ir_type(b, TYPE_DOUBLE);
    return ir_variable_with(b, real, ir_real(b->module, real, -0.0), name);
}

void add_score(const ModelTracer *tracer, Builder *b, Value *score) {
    ir_store(b, tracer->sum, ir_add(b, ir_load(b, tracer->sum), score));
}

static bool returns_aggregate(const Function *function) {
    return function->signature && is_aggregate(function->signature->element);
}

static void probe_argument(const ModelTracer *tracer, Builder *b, Value *argument, Value *name) {
    ProbeTarget target = {STORE_ARGUMENT_GRADIENT, tracer->extras[EXTRA_TRACE], name};
    Value *block =
        add_probe(b, tracer->access, tracer->extras[EXTRA_PROBES], target, argument->type);
    Value *zero = ir_load(b, block), *sum = ir_add(b, zero, zero);
    Value *probed = ir_binary(b, OP_GRAFT, zero, sum);
    ir_replace_uses(argument, probed);
    op_set_operand(sum->op, 0, argument);
    op_set_operand(probed->op, 0, argument);
}

static void record_argument(const ModelTracer *tracer, Builder *b, Value *argument, int number) {
    const Type *signature = tracer->key->function->signature;
    const Type *type = signature ? signature->parameters.items[number]->plain : argument->type;
    Value *name =
        ir_text(b, argument->name ? argument->name : format(b->module->context, "%d", number + 1));
    if (is_float(type) && tracer->extras[EXTRA_PROBES] &&
        tracer->key->store->functions[STORE_ARGUMENT_GRADIENT])
        probe_argument(tracer, b, argument, name);
    Value *arguments[] = {tracer->extras[EXTRA_TRACE], name};
    call_store_with(b, tracer->access, STORE_ADD_ARGUMENT, 2, arguments,
                    ir_variable_with(b, type, argument, NULL));
}

static void record_entry(const ModelTracer *tracer, Builder *b) {
    Function *function = tracer->key->function;
    Value *arguments[] = {tracer->extras[EXTRA_TRACE], ir_text(b, source_name(function)),
                          ir_function_address(b->module, function)};
    call_store(b, tracer->access, STORE_BEGIN, COUNT_OF(arguments), arguments);
    int first = returns_aggregate(function);
    for (int i = first; i < function->body->arguments.count; i++)
        record_argument(tracer, b, tracer->variant->body->arguments.items[i], i - first);
}

static void record_result(const ModelTracer *tracer, Builder *b) {
    const Region *body = tracer->variant->body;
    Value *object = NULL;
    if (returns_aggregate(tracer->variant))
        object = ir_variable_with(b, tracer->variant->signature->element->plain,
                                  body->arguments.items[0], NULL);
    else if (body->last->operands.count)
        object =
            ir_variable_with(b, op_operand(body->last, 0)->type, op_operand(body->last, 0), NULL);
    if (object)
        call_store_with(b, tracer->access, STORE_ADD_RESULT, 1, &tracer->extras[EXTRA_TRACE],
                        object);
}

static void begin(ModelTracer *tracer) {
    Builder b = builder_before(tracer->module, tracer->variant->body->first);
    b.location = tracer->variant->location;
    tracer->sum = new_sum(&b, "sum");
    if (tracer->extras[EXTRA_POSITION]) {
        Value *position = ir_load(&b, tracer->extras[EXTRA_POSITION]);
        tracer->position = ir_variable_with(&b, position->type, position, NULL);
        tracer->position->name = "next";
    }
    if (tracer->key->store)
        record_entry(tracer, &b);
}

static void finish(const ModelTracer *tracer) {
    Builder b = builder_at_end(tracer->module, tracer->variant->body);
    b.location = tracer->variant->location;
    if (tracer->key->store)
        record_result(tracer, &b);
    if (tracer->position)
        ir_store(&b, tracer->extras[EXTRA_POSITION], ir_load(&b, tracer->position));
    Value *total = tracer->extras[EXTRA_LOG_LIKELIHOOD], *before = ir_load(&b, total);
    ir_store(&b, total, ir_add(&b, before, ir_load(&b, tracer->sum)));
}

// ---- The body ----

static void trace_op(ModelTracer *tracer, Op *call) {
    TraceSite site = site_of(call);
    if (site.kind != SITE_NONE)
        check_site(tracer->module->context, &site);
    if (site.kind == SITE_SAMPLE) {
        trace_sample(tracer, &site);
    } else if (site.kind == SITE_OBSERVE) {
        trace_observation(tracer, &site);
    } else if (site.kind == SITE_CALL) {
        lower_site(tracer->module, &site);
        trace_call(tracer, call, site.address);
    } else if (marker_kind(op_callee(call)) == SITE_NONE) {
        trace_call(tracer, call, NULL);
    }
}

static void define_traced(Logic *logic, const TraceKey *key, Function *variant) {
    Module *module = logic->module;
    ModelTracer tracer = {.logic = logic, .module = module, .key = key, .variant = variant};
    Value **argument = variant->body->arguments.items + key->function->body->arguments.count;
    for (TraceExtra extra = 0; extra < EXTRA_COUNT; extra++)
        if (extra_type(module, key, extra))
            tracer.extras[extra] = *argument++;
    tracer.access = (StoreAccess){key->store, tracer.extras[EXTRA_CONTEXT]};
    OpList calls = region_ops_with(module->context, variant->body, OP_CALL);
    begin(&tracer);
    FOR_EACH (Op *const, call, calls)
        trace_op(&tracer, *call);
    finish(&tracer);
    drop_unused_addresses(module->context, variant);
    if (module->context->verify_passes)
        ir_verify(module, variant, "tracing");
}

Function *logic_trace(Logic *logic, TraceKey key) {
    static const MemoTable variants = {sizeof(Function *)};
    Context *context = logic->module->context;
    MemoKey words = {0};
    PUSH(context, words, (uintptr_t)key.function);
    PUSH(context, words, key.mode);
    PUSH(context, words, (uintptr_t)key.store);
    PUSH(context, words, key.is_differentiated);
    if (key.is_differentiated && !key.are_all_active) {
        PUSH(context, words, key.freezes_other_scores);
        FOR_EACH (const char *const, stem, key.active)
            for (size_t i = 0; i <= strlen(*stem); i++)
                PUSH(context, words, (unsigned char)(*stem)[i]);
    }
    Function **variant = logic_variant(logic, &variants, words);
    if (!*variant) {
        *variant = declare_traced(logic->module, &key);
        define_traced(logic, &key, *variant);
    }
    return *variant;
}
