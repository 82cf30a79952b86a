// sites.c: recognises, builds, checks and lowers the sites of a model.
#include "transform/trace/sites.h"

#include <string.h>

static const char *const marker_names[SITE_KIND_COUNT] = {
    [SITE_SAMPLE] = "adc_internal_sample",
    [SITE_OBSERVE] = "adc_internal_observe",
    [SITE_CALL] = "adc_internal_call",
};

enum { MARKER_ADDRESS = 1, MARKER_FUNCTION, MARKER_DENSITY, MARKER_OPERANDS };

SiteKind marker_kind(const Function *function) {
    for (SiteKind kind = SITE_SAMPLE; function && kind < SITE_KIND_COUNT; kind++)
        if (strcmp(function->name, marker_names[kind]) == 0)
            return kind;
    return SITE_NONE;
}

TraceSite site_of(Op *op) {
    Op *marker =
        op->code == OP_CALL ? ir_defined_by(ir_before_casts(op_operand(op, 0)), OP_CALL) : NULL;
    SiteKind kind = marker ? marker_kind(op_callee(marker)) : SITE_NONE;
    if (kind == SITE_NONE || marker->operands.count != MARKER_OPERANDS)
        return (TraceSite){0};
    TraceSite site = {.kind = kind,
                      .marker = marker,
                      .call = op,
                      .address = op_operand(marker, MARKER_ADDRESS),
                      .function = op_operand(marker, MARKER_FUNCTION)};
    if (kind != SITE_CALL)
        site.density = op_operand(marker, kind == SITE_SAMPLE ? MARKER_DENSITY : MARKER_FUNCTION);
    return site;
}

static Function *marker_function(Module *module, SiteKind kind) {
    FOR_EACH (Function *const, function, module->functions)
        if (marker_kind(*function) == kind)
            return *function;
    TypeTable *types = module->types;
    const Type *any = type_function(types, type_basic(types, TYPE_VOID), (TypeList){0}, false);
    TypeList parameters = {0};
    PUSH(module->context, parameters, type_pointer(types, type_basic(types, TYPE_CHAR)));
    return module_add_function(module, marker_names[kind], LINKAGE_EXTERNAL,
                               type_function(types, type_pointer(types, any), parameters, true));
}

Op *build_site(Builder *b, TraceSite site, ValueList arguments) {
    const Type *text = ir_pointer_type(b, TYPE_CHAR);
    Value *operands[] = {ir_convert(b, site.address, text), site.function,
                         site.kind == SITE_SAMPLE ? site.density : ir_zero(b->module, text)};
    const Op *marker = ir_call(b, marker_function(b->module, site.kind),
                               (ValueList){operands, COUNT_OF(operands), 0});
    return ir_call_indirect(b, ir_convert(b, op_result(marker), site.function->type), arguments);
}

// ---- Types ----

const Type *site_signature(const TraceSite *site) {
    return op_operand(site->call, 0)->type->element;
}

const Type *density_signature(const TraceSite *site) {
    return site->kind == SITE_OBSERVE ? site_signature(site) : site->density->type->element;
}

const Type *choice_type(const TraceSite *site) { return LAST(density_signature(site)->parameters); }

static const char *describe_type(Context *context, const Type *type) {
    if (is_pointer(type))
        return format(context, "%s *", describe_type(context, type->element));
    if (type->kind == TYPE_COMPLEX)
        return format(context, "%s _Complex", describe_type(context, type->element));
    if (type->kind != TYPE_RECORD)
        return type->kind < TYPE_POINTER ? type_basic_spelling(type->kind) : "...";
    const Record *record = type->record;
    if (record->typedef_name)
        return record->typedef_name;
    return format(context, "%s %s", record->is_union ? "union" : "struct",
                  record->tag ? record->tag : "{...}");
}

static const char *describe_function(Context *context, const char *role, const Value *function) {
    if (function->kind != VALUE_FUNCTION)
        return format(context, "the %s", role);
    return format(context, "the %s '%s'", role, function->function->name);
}

// Why the sampler's parameters are not those of the density, or null.
static const char *parameter_mismatch(Context *context, TypeList drawn, TypeList scored) {
    int count = scored.count - 1, skipped = drawn.count - count;
    if (skipped != 0 && (skipped != 1 || !is_pointer(drawn.items[0])))
        return format(context,
                      "the sampler takes %d parameters, and the density %d before the value",
                      drawn.count, count);
    for (int i = 0; i < count; i++)
        if (drawn.items[skipped + i] != scored.items[i])
            return format(context,
                          "parameter %d of the density is '%s', where the sampler has '%s'", i + 1,
                          describe_type(context, scored.items[i]),
                          describe_type(context, drawn.items[skipped + i]));
    return NULL;
}

static const char *mismatch(Context *context, const TraceSite *site) {
    const Type *sampler = site_signature(site);
    if (sampler->element != choice_type(site))
        return format(context, "the sampler gives '%s', but the density scores '%s'",
                      describe_type(context, sampler->element),
                      describe_type(context, choice_type(site)));
    if (sampler->is_variadic)
        return "the sampler takes variable arguments";
    return parameter_mismatch(context, sampler->parameters, density_signature(site)->parameters);
}

static bool is_density(const TraceSite *site) {
    if (!is_pointer(site->density->type) || is_data_pointer(site->density->type))
        return false;
    const Type *signature = density_signature(site);
    return is_float(signature->element) && signature->parameters.count && !signature->is_variadic;
}

void check_site(Context *context, const TraceSite *site) {
    if (site->kind == SITE_CALL)
        return;
    const char *density = describe_function(context, "density", site->density);
    if (!is_density(site))
        fail(context, site->call->location,
             "%s must be declared as 'double f(parameters..., value)'", density);
    const char *reason = site->kind == SITE_SAMPLE ? mismatch(context, site) : NULL;
    if (!reason)
        return;
    report(context, SEVERITY_ERROR, site->call->location, "%s and %s disagree: %s",
           describe_function(context, "sampler", site->function), density, reason);
    report(context, SEVERITY_NOTE,
           site->density->kind == VALUE_FUNCTION ? site->density->function->location
                                                 : (Location){0},
           "a density takes the sampler's parameters, less a generator, and then its result");
    context_unwind(context);
}

// ---- Addresses ----

bool is_indexer(const Function *function) {
    return function && strcmp(function->name, "adc_internal_at") == 0;
}

static const char *text_of(Context *context, const Global *global) {
    const Type *type = global->declared->plain;
    if (!global->is_constant || !global->initializer || type->kind != TYPE_ARRAY ||
        type->element->kind != TYPE_CHAR)
        return NULL;
    Text text = {.context = context};
    FOR_EACH (Initializer *const, part, global->initializer->parts)
        text_format(&text, "%c", *part ? (char)(*part)->value->integer : '\0');
    return text_string(&text);
}

AddressStem address_stem(Context *context, const Value *address) {
    enum { INDEXER_ADDRESS = 2 };
    address = ir_before_casts(address);
    const Op *call = ir_defined_by(address, OP_CALL);
    if (call && is_indexer(op_callee(call)))
        return (AddressStem){address_stem(context, op_operand(call, INDEXER_ADDRESS)).text, true};
    return (AddressStem){address->kind == VALUE_GLOBAL ? text_of(context, address->global) : NULL,
                         false};
}

// The last come first, as one address may be made from another.
void drop_unused_addresses(Context *context, Function *function) {
    OpList calls = region_ops_with(context, function->body, OP_CALL);
    while (calls.count) {
        Op *call = POP(calls);
        if (is_indexer(op_callee(call)) && !op_result(call)->uses)
            op_erase(call);
    }
}

// ---- Removing ----

static void erase_marker(Value *pointer) {
    Op *op = pointer->op;
    Value *source = op_operand(op, 0);
    bool is_cast = op->code == OP_CONVERT;
    op_erase(op);
    if (is_cast)
        erase_marker(source);
}

void erase_site(const TraceSite *site) {
    Value *pointer = op_operand(site->call, 0);
    op_erase(site->call);
    erase_marker(pointer);
}

void lower_site(Module *module, const TraceSite *site) {
    if (site->kind == SITE_OBSERVE) {
        erase_site(site);
        return;
    }
    Value *pointer = op_operand(site->call, 0);
    Builder b = builder_before(module, site->call);
    op_set_operand(site->call, 0, ir_convert(&b, site->function, pointer->type));
    erase_marker(pointer);
}
