// signature.c: works out the parameters of a derivative from what is asked of it.
#include "transform/derive/signature.h"

#include "transform/derive/shadow.h"

// ---- Primals ----

Value *parameter_argument(const Function *function, int position) {
    return function->body->arguments.items[position + is_aggregate(function->signature->element)];
}

void add_parameter_like(Context *context, Derivative *derivative, Primal model) {
    const Function *function = derivative->function;
    int position = derivative->parameters.count;
    model.number = position + 1;
    model.name = parameter_argument(function, position)->name;
    model.declared = function->signature->parameters.items[position];
    PUSH(context, derivative->parameters, model);
}

Primal input_global(Global *global, Global *shadow) {
    return (Primal){.name = global->name,
                    .declared = global->declared,
                    .role = ROLE_SHADOWED,
                    .global = global,
                    .shadow = shadow,
                    .is_input = true};
}

Derivative derivative_of(const Derivative *derivative, Function *function, const char *name) {
    return (Derivative){.function = function,
                        .name = name,
                        .linkage = LINKAGE_INTERNAL,
                        .result = RESULT_IGNORED,
                        .direction = DIRECTION_FORWARD,
                        .width = derivative->width,
                        .strong_zero = derivative->strong_zero,
                        .runtime_activity = derivative->runtime_activity};
}

const char *spelling_of(const Primal *primal) {
    return primal->owner ? primal->member->path : primal->name;
}

bool fills_matrix(const Derivative *derivative) {
    return derivative->form == FORM_JACOBIAN || derivative->form == FORM_HESSIAN;
}

bool is_sparse(const Derivative *derivative) { return derivative->layout != LAYOUT_DENSE; }

bool takes_shadow(const Primal *primal) {
    return primal->role == ROLE_SHADOWED || primal->role == ROLE_DISCARDED;
}

const Type *primal_element(const Primal *primal) {
    const Type *type = primal->declared->plain;
    return is_pointer(type) && primal->number != RESULT_NUMBER && !primal->global ? type->element
                                                                                  : type;
}

// A combined reverse derivative is over before the caller could seed what the result points to.
bool result_carries_derivative(Context *context, const Derivative *derivative, const Type *type) {
    bool gives_shadow =
        derivative->form == FORM_SPLIT ||
        (derivative->form == FORM_COMBINED && derivative->direction == DIRECTION_FORWARD);
    return gives_shadow ? type_reaches_float(context, type) : type_holds_float(type);
}

PrimalList list_primals(Context *context, const Derivative *derivative) {
    Primal result = {
        .name = "return", .declared = derivative->function->signature->element, .output_rank = -1};
    result.is_output = derivative->result != RESULT_IGNORED &&
                       result_carries_derivative(context, derivative, result.declared);
    result.role =
        result.is_output && derivative->result == RESULT_HAS_SHADOW ? ROLE_SHADOWED : ROLE_CONSTANT;
    PrimalList primals = {0};
    PUSH(context, primals, result);
    FOR_EACH (const Primal, parameter, derivative->parameters)
        PUSH(context, primals, *parameter);
    FOR_EACH (const Primal, global, derivative->globals) {
        PUSH(context, primals, *global);
        LAST(primals).number = primals.count - 1;
    }
    FOR_EACH (const Primal, parameter, derivative->parameters)
        FOR_EACH (const Primal, member, parameter->members) {
            PUSH(context, primals, *member);
            LAST(primals).number = primals.count - 1;
            LAST(primals).owner = parameter->number;
        }
    return primals;
}

static int rank_of(const Primal *primal, bool as_input) {
    return as_input ? primal->input_rank : primal->output_rank;
}

PrimalList in_matrix_order(Context *context, PrimalList primals, bool are_inputs) {
    PrimalList sorted = {0};
    FOR_EACH (const Primal, primal, primals) {
        if (!(are_inputs ? primal->is_input : primal->is_output))
            continue;
        PUSH(context, sorted, *primal);
        Primal *place = &LAST(sorted);
        for (; place > sorted.items && rank_of(place - 1, are_inputs) > rank_of(primal, are_inputs);
             place--)
            *place = place[-1];
        *place = *primal;
    }
    return sorted;
}

// ---- Shadows ----

// One set of derivatives, of which each primal with a shadow gets its share.
typedef struct {
    ParameterKind kind;
    const char *prefix;
    Direction direction;
    int width;
} ShadowSet;

static const Type *pointer_to_const(TypeTable *types, const Type *type) {
    return type_pointer(types, type_qualified(types, type, QUALIFIER_CONST));
}

// With several directions, a user's array or struct of any shape has a flat shadow.
static const Type *flat_if_wide(TypeTable *types, const Derivative *derivative, ShadowSet set,
                                const Type *type) {
    if (set.width == 1 || derivative->linkage == LINKAGE_INTERNAL || !is_aggregate(type))
        return type;
    const Type *part = is_sequence(type) ? type->element : sole_float(type);
    return part
               ? flat_if_wide(types, derivative, set, type_qualified(types, part, type->qualifiers))
               : type;
}

static const Type *pointer_shadow_type(TypeTable *types, const Derivative *derivative,
                                       ShadowSet set, const Type *type) {
    bool is_public = derivative->linkage != LINKAGE_INTERNAL;
    unsigned restriction = derivative->runtime_activity ? 0 : type->qualifiers & QUALIFIER_RESTRICT;
    const Type *element = flat_if_wide(types, derivative, set, type->element);
    if (element != type->element)
        type = type_pointer(types, element);
    bool keeps_const = set.direction == DIRECTION_FORWARD && is_public;
    return type_qualified(
        types, keeps_const ? type_pointer(types, type->element) : type_writable(types, type),
        restriction);
}

// The shadow of the result, or of a parameter that is no pointer. What the derivative writes goes
// by address. A seed goes by value, unless it has several directions or a second pass reads it.
static void type_value_shadow(TypeTable *types, const Derivative *derivative, ShadowSet set,
                              Parameter *shadow) {
    const Type *type = flat_if_wide(types, derivative, set, shadow->primal->declared);
    bool is_result = shadow->primal->number == RESULT_NUMBER;
    bool is_forward = set.direction == DIRECTION_FORWARD;
    bool is_seed = is_forward != is_result && !(shadow->primal->owner && shadow->primal->is_output);
    shadow->is_by_address = !is_seed || set.width > 1 || derivative->linkage == LINKAGE_INTERNAL ||
                            (derivative->form == FORM_SPLIT && !is_float(type));
    if (!is_pointer(type) || !is_forward)
        type = type_writable(types, type);
    bool is_read_only = is_seed && (is_forward || is_float(type));
    shadow->type = shadow->is_by_address
                       ? (is_read_only ? pointer_to_const : type_pointer)(types, type)
                       : type;
}

static Preset preset_of(ShadowSet set, const Primal *primal) {
    if (set.kind == PARAMETER_PRODUCT)
        return PRESET_ZERO;
    if (primal->number == RESULT_NUMBER &&
        (set.direction == DIRECTION_FORWARD || !type_holds_float(primal->declared)))
        return PRESET_NONE;
    if (set.direction == DIRECTION_FORWARD)
        return primal->is_input ? PRESET_SEED : PRESET_ZERO;
    if (primal->is_output)
        return primal->is_input ? PRESET_SEED_WHERE_WRITTEN : PRESET_SEED;
    return PRESET_ZERO;
}

static Parameter shadow_parameter(Module *module, const Derivative *derivative, ShadowSet set,
                                  const Primal *primal) {
    Parameter shadow = {set.kind, primal, .width = set.width, .preset = preset_of(set, primal)};
    if (primal->name)
        shadow.name = format(module->context, "%s_%s", set.prefix, primal->name);
    if (primal->global)
        shadow.type = shadow_object_type(module->types, primal->declared, set.width);
    else if (is_pointer(primal->declared) && primal->number != RESULT_NUMBER)
        shadow.type = pointer_shadow_type(module->types, derivative, set, primal->declared);
    else
        type_value_shadow(module->types, derivative, set, &shadow);
    return shadow;
}

static void add_shadows(Module *module, const Derivative *derivative, const Primal *primal,
                        ParameterList *list) {
    bool is_hvp = derivative->form == FORM_HVP;
    int width = derivative->width;
    const ShadowSet sets[] = {{PARAMETER_SHADOW, "d", derivative->direction, is_hvp ? 1 : width},
                              {PARAMETER_DIRECTION, "v", DIRECTION_FORWARD, width},
                              {PARAMETER_PRODUCT, "hv", DIRECTION_REVERSE, width}};
    if (takes_shadow(primal) && !fills_matrix(derivative))
        for (int i = 0; i < (is_hvp ? COUNT_OF(sets) : 1); i++)
            PUSH(module->context, *list, shadow_parameter(module, derivative, sets[i], primal));
}

// ---- Signatures ----

static void add_general(Context *context, Signature *signature, ParameterKind kind,
                        const char *name, const Type *type) {
    Parameter parameter = {kind, &signature->primals.items[RESULT_NUMBER], name, .type = type};
    PUSH(context, signature->parameters, parameter);
}

static const Type *wider_float(const Type *widest, const Type *type) {
    if (is_sequence(type))
        return wider_float(widest, type->element);
    for (int i = 0; type->kind == TYPE_RECORD && i < type->record->fields.count; i++)
        widest = wider_float(widest, type->record->fields.items[i]->declared);
    return is_float(type) && type->kind > widest->kind ? type->plain : widest;
}

// It is the widest floating type among the inputs.
const Type *matrix_element(Module *module, const Derivative *derivative) {
    const Type *widest = type_basic(module->types, TYPE_HALF);
    PrimalList primals = list_primals(module->context, derivative);
    FOR_EACH (const Primal, primal, primals)
        if (primal->is_input)
            widest = wider_float(widest, primal_element(primal));
    return widest;
}

// The result's weight goes by value, and those of another output are laid out as that is.
static void add_weights(Module *module, Signature *signature) {
    PrimalList outputs = in_matrix_order(module->context, signature->primals, false);
    FOR_EACH (const Primal, output, outputs) {
        const Type *element = primal_element(output);
        Parameter weight = {PARAMETER_WEIGHT,
                            &signature->primals.items[output->number],
                            format(module->context, "d_%s", output->name),
                            element,
                            .width = 1,
                            .preset = PRESET_SEED};
        if (is_pointer(output->declared) && !is_sequence(output->declared->element))
            element = output->declared->element;
        if (output->number != RESULT_NUMBER)
            weight.type = pointer_to_const(module->types, element);
        PUSH(module->context, signature->parameters, weight);
    }
}

static const Type *pattern_type(Module *module, const Derivative *derivative) {
    return derivative->pattern ? derivative->pattern
                               : type_pointer(module->types, type_basic(module->types, TYPE_VOID));
}

static void add_matrix(Module *module, const Derivative *derivative, Signature *signature) {
    Context *context = module->context;
    const Type *entries = type_pointer(module->types, matrix_element(module, derivative));
    bool is_hessian = derivative->form == FORM_HESSIAN;
    if (derivative->has_weights)
        add_weights(module, signature);
    if (is_sparse(derivative)) {
        add_general(context, signature, PARAMETER_PATTERN, "pattern",
                    pattern_type(module, derivative));
        add_general(context, signature, PARAMETER_MATRIX, "values", entries);
        return;
    }
    if (is_hessian)
        add_general(context, signature, PARAMETER_GRADIENT, "gradient", entries);
    add_general(context, signature, PARAMETER_MATRIX, is_hessian ? "hessian" : "jacobian", entries);
    if (derivative->is_column_major)
        add_general(context, signature, PARAMETER_LEADING_DIMENSION, "leading_dimension",
                    type_stddef(module->types, TYPE_SIZE));
}

// Each parameter is followed by its shadows or its members', and then come the result's.
static Signature whole_signature(Module *module, const Derivative *derivative) {
    Signature signature = {.result = derivative->function->signature->element,
                           .primals = list_primals(module->context, derivative)};
    for (int number = 1; number < signature.primals.count; number++) {
        const Primal *primal = &signature.primals.items[number];
        if (primal->owner)
            break;
        if (!primal->global)
            PUSH(module->context, signature.parameters,
                 ((Parameter){PARAMETER_PRIMAL, primal, primal->name, .type = primal->declared}));
        add_shadows(module, derivative, primal,
                    primal->global ? &signature.globals : &signature.parameters);
        FOR_EACH (const Primal, member, signature.primals)
            if (member->owner == number)
                add_shadows(module, derivative, member, &signature.parameters);
    }
    add_shadows(module, derivative, &signature.primals.items[RESULT_NUMBER], &signature.parameters);
    if (fills_matrix(derivative))
        add_matrix(module, derivative, &signature);
    return signature;
}

// The second pass takes the shadows of floating values. The first needs all others, to lay out the
// memory that they lead to.
static SplitPass pass_that_takes(const Parameter *parameter) {
    return parameter->kind == PARAMETER_SHADOW && is_float(parameter->primal->declared)
               ? PASS_SECOND
               : PASS_FIRST;
}

// Of the function that makes a sparse matrix's pattern, or of the one that frees it.
static Signature pattern_signature(Module *module, const Derivative *derivative, Signature whole,
                                   SplitPass pass) {
    Signature part = {pass == PASS_FIRST ? pattern_type(module, derivative)
                                         : type_basic(module->types, TYPE_VOID),
                      .primals = whole.primals};
    FOR_EACH (const Parameter, parameter, whole.parameters)
        if (parameter->kind == (pass == PASS_FIRST ? PARAMETER_PRIMAL : PARAMETER_PATTERN))
            PUSH(module->context, part.parameters, *parameter);
    return part;
}

Signature signature_of(Module *module, const Derivative *derivative, SplitPass pass) {
    Context *context = module->context;
    Signature whole = whole_signature(module, derivative);
    if (pass == PASS_WHOLE)
        return whole;
    if (is_sparse(derivative))
        return pattern_signature(module, derivative, whole, pass);
    const Type *nothing = type_basic(module->types, TYPE_VOID);
    const Type *tape = derivative->tape ? derivative->tape : type_pointer(module->types, nothing);
    Signature part = {pass == PASS_FIRST ? whole.result : nothing, whole.primals,
                      .globals = whole.globals};
    if (pass != PASS_FIRST)
        add_general(context, &part, PARAMETER_TAPE, "tape", tape);
    FOR_EACH (const Parameter, parameter, whole.parameters)
        if (pass_that_takes(parameter) == pass)
            PUSH(context, part.parameters, *parameter);
    if (pass == PASS_FIRST)
        add_general(context, &part, PARAMETER_TAPE, "tape", type_pointer(module->types, tape));
    return part;
}

Signature rule_signature(Module *module, Function *function, Direction direction, SplitPass pass,
                         const Type *tape) {
    const Type *type = function->signature;
    Derivative derivative = {.function = function,
                             .linkage = LINKAGE_EXPORTED,
                             .form = pass == PASS_WHOLE ? FORM_COMBINED : FORM_SPLIT,
                             .result = is_float(type->element) ? RESULT_HAS_SHADOW : RESULT_IGNORED,
                             .direction = direction,
                             .width = 1,
                             .tape = tape};
    for (int i = 0; i < type->parameters.count; i++) {
        Primal primal = {i + 1, .declared = type->parameters.items[i]->plain};
        primal.is_input = type_reaches_float(module->context, primal.declared);
        primal.role = primal.is_input ? ROLE_SHADOWED : ROLE_CONSTANT;
        PUSH(module->context, derivative.parameters, primal);
    }
    Signature signature = signature_of(module, &derivative, pass);
    signature.result = signature.result->plain;
    FOR_EACH (Parameter, parameter, signature.parameters)
        parameter->type = parameter->type->plain;
    return signature;
}

const Type *signature_type(Module *module, const Signature *signature) {
    TypeList types = {0};
    FOR_EACH (const Parameter, parameter, signature->parameters)
        PUSH(module->context, types, parameter->type);
    return type_function(module->types, signature->result, types, false);
}
