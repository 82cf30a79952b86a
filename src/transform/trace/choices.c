// choices.c: replaces a sample or an observation with code that obtains, scores and records it.
#include "transform/trace/tracer.h"

#include "transform/derive/cells.h"
#include "transform/trace/store.h"

typedef struct {
    const ModelTracer *tracer;
    const TraceSite *site;
    const Type *type;
    bool is_chosen; // It is among the active addresses.
} RandomChoice;

static RandomChoice choice_of(const ModelTracer *tracer, const TraceSite *site) {
    const char *stem = address_stem(tracer->module->context, site->address).text;
    const TraceKey *key = tracer->key;
    return (RandomChoice){tracer, site, choice_type(site),
                          key->are_all_active ||
                              (stem && string_list_contains(&key->active, stem))};
}

static Value *without_derivative(Builder *b, Value *value) {
    return ir_binary(b, OP_GRAFT, value, ir_zero(b->module, value->type));
}

static Value *duplicate(Builder *b, Value *object) {
    const Type *type = object->type->element;
    return ir_variable_with(b, type, is_aggregate(type) ? object : ir_load(b, object), NULL);
}

// A callee may change an aggregate that it is passed.
static Value *as_argument(Builder *b, Value *object) {
    return is_aggregate(object->type->element) ? duplicate(b, object) : ir_load(b, object);
}

// ---- Obtaining a value ----

static void draw(const RandomChoice *choice, Builder *b, Value *object) {
    const Type *signature = site_signature(choice->site);
    ValueList arguments = op_operand_values(b->module->context, choice->site->call, 1);
    int first = is_aggregate(choice->type);
    if (first)
        arguments.items[0] = object;
    for (int i = 0; i < signature->parameters.count; i++) {
        const Type *type = signature->parameters.items[i];
        Value **argument = &arguments.items[first + i];
        if (is_aggregate(type))
            *argument = ir_variable_with(b, type, *argument, NULL);
        else if (is_float(type) && choice->tracer->key->is_differentiated)
            *argument = without_derivative(b, *argument);
    }
    Value *sampler = ir_convert(b, choice->site->function, op_operand(choice->site->call, 0)->type);
    Op *call = ir_call_indirect(b, sampler, arguments);
    call->flags = OP_FOR_VALUE;
    if (!first)
        ir_store(b, object, op_result(call));
}

static void look_up_or_draw(const RandomChoice *choice, Builder *b, Value *object) {
    const ModelTracer *tracer = choice->tracer;
    Value *arguments[] = {tracer->extras[EXTRA_OBSERVATIONS], choice->site->address};
    Value *found = call_store_with(b, tracer->access, STORE_GET_CHOICE, 2, arguments, object);
    Op *branch = ir_if(b, ir_unary(b, OP_NOT, ir_convert(b, found, ir_type(b, TYPE_BOOL))));
    Builder missing = builder_within(b, branch->regions[0]);
    draw(choice, &missing, object);
}

typedef struct {
    CellVisitor visitor; // First, so that a visit can find the rest.
    const ModelTracer *tracer;
} LatentReader;

static void read_latent(const CellVisitor *visitor, Builder *b, Pair cells) {
    const ModelTracer *tracer = ((const LatentReader *)visitor)->tracer;
    Value *position = ir_load(b, tracer->position);
    Value *latent = ir_load(b, ir_index(b, tracer->extras[EXTRA_LATENTS], position));
    ir_store(b, cells.first, ir_convert(b, latent, cells.first->type->element));
    ir_store(b, tracer->position, ir_add(b, position, ir_size(b->module, 1)));
}

// The first cell gets the derivative of the second, or none.
static void graft_cell(const CellVisitor *visitor, Builder *b, Pair cells) {
    (void)visitor;
    Value *value = ir_load(b, cells.first);
    Value *model = cells.second ? ir_load(b, cells.second) : ir_zero(b->module, value->type);
    ir_store(b, cells.first, ir_binary(b, OP_GRAFT, value, model));
}

static void give_derivative(const RandomChoice *choice, Builder *b, Value *object) {
    const ModelTracer *tracer = choice->tracer;
    Value *probes = tracer->extras[EXTRA_PROBES], *block = NULL;
    ProbeTarget target = {STORE_CHOICE_GRADIENT, tracer->extras[EXTRA_TRACE],
                          choice->site->address};
    if (probes && choice->is_chosen && type_holds_float(choice->type))
        block = add_probe(b, tracer->access, probes, target, choice->type);
    visit_cells(b, &(CellVisitor){CELL_FLOAT, graft_cell, .widths = {1, 1}}, (Pair){object, block});
}

static const char *name_of(const RandomChoice *choice) {
    const Op *call = choice->site->call;
    return call->results.count && op_result(call)->name ? op_result(call)->name : "choice";
}

// The store gets to see another variable than the one that carries a derivative.
static Value *obtain(const RandomChoice *choice, Builder *b) {
    const TraceKey *key = choice->tracer->key;
    Value *object = ir_variable(b, choice->type, name_of(choice));
    if (key->mode == TRACE_FLAT) {
        LatentReader reader = {{CELL_FLOAT, read_latent, .widths = {1, 1}}, choice->tracer};
        visit_cells(b, &reader.visitor, (Pair){object, NULL});
        return object;
    }
    (key->mode == TRACE_CONDITION ? look_up_or_draw : draw)(choice, b, object);
    if (!key->is_differentiated)
        return object;
    object = duplicate(b, object);
    give_derivative(choice, b, object);
    return object;
}

// ---- Scoring ----

// The density's parameters are the last operands of the site's call, but for an observed value.
static Value *score(const RandomChoice *choice, Builder *b, Value *object) {
    const TraceSite *site = choice->site;
    const TraceKey *key = choice->tracer->key;
    const Type *signature = density_signature(site);
    int count = signature->parameters.count - (site->kind == SITE_SAMPLE);
    ValueList arguments =
        op_operand_values(b->module->context, site->call, site->call->operands.count - count);
    arguments.count = signature->parameters.count - 1;
    PUSH(b->module->context, arguments, as_argument(b, object));
    Value *density = ir_convert(b, site->density, type_pointer(b->module->types, signature));
    Value *result =
        ir_convert(b, op_result(ir_call_indirect(b, density, arguments)), ir_type(b, TYPE_DOUBLE));
    bool is_frozen = key->is_differentiated && key->freezes_other_scores && !choice->is_chosen;
    return is_frozen ? without_derivative(b, result) : result;
}

static void account_for(const RandomChoice *choice, Builder *b, Value *object,
                        StoreFunction recorder) {
    const ModelTracer *tracer = choice->tracer;
    Value *arguments[] = {tracer->extras[EXTRA_TRACE], choice->site->address,
                          score(choice, b, object)};
    add_score(tracer, b, arguments[2]);
    if (!tracer->key->store)
        return;
    Value *copy = duplicate(b, object);
    call_store_with(b, tracer->access, recorder, COUNT_OF(arguments), arguments, copy);
}

void trace_sample(const ModelTracer *tracer, const TraceSite *site) {
    RandomChoice choice = choice_of(tracer, site);
    Builder b = builder_before(tracer->module, site->call);
    Value *object = obtain(&choice, &b);
    account_for(&choice, &b, object, STORE_ADD_CHOICE);
    if (is_aggregate(choice.type))
        ir_copy(&b, op_operand(site->call, 1), object);
    else
        ir_replace_uses(op_result(site->call), ir_load(&b, object));
    erase_site(site);
}

void trace_observation(const ModelTracer *tracer, const TraceSite *site) {
    RandomChoice choice = choice_of(tracer, site);
    Builder b = builder_before(tracer->module, site->call);
    Value *object = ir_variable_with(&b, choice.type, LAST(site->call->operands)->value, NULL);
    account_for(&choice, &b, object, STORE_ADD_OBSERVATION);
    erase_site(site);
}
