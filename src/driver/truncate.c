// truncate.c: reads the options of truncation, and exports a function's truncated variant.
#include "driver/driver.h"

#include "ir/clone.h"
#include "opt/passes.h"
#include "support/spelling.h"
#include "transform/truncate/truncate.h"

#include <string.h>

static const Location nowhere = {0};

// ---- Options ----

static const struct {
    const char *format, *spelling;
    TypeKind kind;
} source_types[] = {{"f16", "_Float16", TYPE_HALF},
                    {"f32", "float", TYPE_FLOAT},
                    {"f64", "double", TYPE_DOUBLE},
                    {NULL, "long double", TYPE_LONG_DOUBLE}};

static Format read_format(Context *context, const char *name) {
    Format named;
    if (parse_format(name, &named))
        return named;
    StringList names = format_names(context);
    Text list = {.context = context};
    FOR_EACH (const char *const, known, names)
        text_format(&list, "%s, ", *known);
    fail(context, nowhere,
         "unknown format '%s': the formats are %sand eXmY with X from 2 to %d and Y from 1 to %d%s",
         name, text_string(&list), MOST_EXPONENT_BITS, MOST_MANTISSA_BITS,
         did_you_mean(context, name, names));
}

static TypeKind read_source_type(Context *context, const char *name, Format target) {
    for (int i = 0; i < COUNT_OF(source_types); i++) {
        const char *own = source_types[i].format;
        if (strcmp(name, source_types[i].spelling) != 0 && !(own && strcmp(name, own) == 0))
            continue;
        if (own && !is_narrower(target, format_named(own)))
            fail(context, nowhere,
                 "%s is not narrower than %s: it has %d exponent and %d mantissa bits, against %d "
                 "and %d",
                 format_name(context, target), name, target.exponent_bits, target.mantissa_bits,
                 format_named(own).exponent_bits, format_named(own).mantissa_bits);
        return source_types[i].kind;
    }
    fail(context, nowhere, "--from is f16, f32, f64 or 'long double', not '%s'", name);
}

// A slot with fewer spare bits could be a NaN, whose bits a compiler need not keep.
void check_slots(Context *context, const Truncation *truncation, Location location) {
    enum { SPARE_BITS = 2 };
    const char *mode = location.file ? "mem mode" : "--mode mem";
    Format target = truncation->rounding.format;
    if (truncation->from == TYPE_HALF || truncation->from == TYPE_LONG_DOUBLE ||
        !is_narrower(target, format_named("f64")))
        fail(context, location, "%s encodes only float and double", mode);
    bool in_float = truncation->from != TYPE_DOUBLE && is_narrower(target, format_named("f32"));
    if (format_bits(target) + SPARE_BITS > (in_float ? 32 : 64))
        fail(context, location, "%s needs a format at least %d bits shorter than %s", mode,
             SPARE_BITS, in_float ? "float" : "double");
}

Truncation requested_truncation(Context *context, const AdcRequest *request, const char *to) {
    Format target = read_format(context, to);
    Truncation truncation = {
        .rounding = {target, request->saturates ? ROUND_SATURATING : ROUND_NEAREST},
        .from = request->from ? read_source_type(context, request->from, target) : TYPE_VOID,
        .mode = request->encodes_memory ? TRUNCATE_MEMORY : TRUNCATE_OPERATIONS,
        .goes_through_f32 = request->goes_through_f32};
    if (request->goes_through_f32 && !format_fits(target, format_named("f32")))
        fail(context, nowhere, "--via-f32 needs a format that fits f32, which %s does not", to);
    if (request->saturates && !is_narrower(target, format_named("f64")))
        fail(context, nowhere, "--saturate needs a format that is narrower than f64");
    if (request->encodes_memory)
        check_slots(context, &truncation, nowhere);
    return truncation;
}

bool asks_for_precision(const AdcRequest *request) {
    return takes_option(request, "--precision") &&
           (request->reports_precision || request->formats.count);
}

void validate_truncate(Context *context, const AdcRequest *request) {
    if (request->formats.count != 1)
        fail(context, nowhere, "'truncate' needs one format, such as --to bf16");
    requested_truncation(context, request, request->formats.items[0]);
    if (request->converts_arrays)
        check_conversions_request(context, request);
}

// ---- Functions ----

// The widest floating type that the entry reaches, among those that are narrowed or those that are
// not. Null if there is none.
static const Type *widest_type(Module *module, Function *entry, const Truncation *truncation,
                               bool narrowed) {
    const Type *widest = NULL;
    FunctionList functions = reachable_functions(module, entry);
    FOR_EACH (Function *const, function, functions) {
        const Region *body = body_as_written(module, *function);
        for (const Op *op = body ? body->first : NULL; op; op = op_next_nested(op, body)) {
            for (int i = 0; i < op->operands.count; i++) {
                const Type *type = op_operand(op, i)->type;
                if (is_float(type) && is_narrowed(truncation, type) == narrowed &&
                    (!widest || type->kind > widest->kind))
                    widest = type;
            }
        }
    }
    return widest;
}

bool narrows_anything(Module *module, Function *entry, const Truncation *truncation) {
    return widest_type(module, entry, truncation, true) != NULL;
}

void require_narrowing(Module *module, Function *entry, const Truncation *truncation) {
    Context *context = module->context;
    const Type *widest = widest_type(module, entry, truncation, false);
    if (!widest || narrows_anything(module, entry, truncation))
        return;
    const char *spelling = type_basic_spelling(widest->kind);
    if (truncation->from != TYPE_VOID)
        fail(context, entry->location, "'%s' has no %s for --from to narrow; it computes in %s",
             entry->name, type_basic_spelling(truncation->from), spelling);
    fail(context, entry->location, "%s is not narrower than the %s that '%s' computes in",
         format_name(context, truncation->rounding.format), spelling, entry->name);
}

static const char *truncated_comment(Context *context, const Function *entry,
                                     const Truncation *truncation, const char *name) {
    Text text = {.context = context};
    text_format(&text, "Does what %s does, with each operation", entry->name);
    if (truncation->from != TYPE_VOID)
        text_format(&text, " on %s", type_basic_spelling(truncation->from));
    text_format(&text, " rounded to %s%s%s.", format_name(context, truncation->rounding.format),
                truncation->goes_through_f32 ? " by way of f32" : "",
                truncation->rounding.mode == ROUND_SATURATING ? ", saturating" : "");
    if (is_native(truncation) || is_same_format(truncation->rounding.format, format_named("f16")))
        text_append(&text,
                    "\nA compiler may fuse its products and sums, unless given -ffp-contract=off.");
    if (truncation->mode == TRUNCATE_MEMORY)
        text_format(&text,
                    "\nIts arguments, its result and the memory that it uses hold encoded values:"
                    " see %s_value and %s_expand.",
                    name, name);
    return text_string(&text);
}

static Function *build_value_function(Logic *logic, Function *truncated,
                                      const Truncation *truncation, const Type *type,
                                      bool expands) {
    Module *module = logic->module;
    const char *name = format(module->context, "%s_%s%s", truncated->name,
                              expands ? "expand" : "value", type_libm_suffix(type));
    check_name_is_free(module, truncated, name);
    Draft draft = draft_new(module, type, truncated->location);
    Value *x = draft_parameter(&draft, type, expands ? "encoded" : "x");
    Value *result = (expands ? expand_value : encode_value)(&draft.b, truncation, x);
    Function *function = draft_finish(&draft, name, LINKAGE_EXPORTED, result);
    function->comment = format(module->context,
                               expands ? "The ordinary value of one that is encoded as %s."
                                       : "x, rounded to %s and encoded.",
                               format_name(module->context, truncation->rounding.format));
    return function;
}

FunctionList generate_truncated(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    Logic *logic = compilation->logic;
    Function *entry = compilation->entry;
    const char *name = exported_name(compilation, entry->name, "truncate");
    Module *module = logic->module;
    Context *context = module->context;
    Truncation truncation = requested_truncation(context, request, request->formats.items[0]);
    require_narrowing(module, entry, &truncation);
    renew_inlining_budget(module);
    Function *variant = logic_prepared(logic, truncate_program(logic, entry, &truncation));
    Function *truncated = clone_function(module, variant, name);
    truncated->linkage = LINKAGE_EXPORTED;
    truncated->origin = ORIGIN_GENERATED;
    truncated->comment = truncated_comment(context, entry, &truncation, name);
    simplify_function(module, truncated, logic->level);

    FunctionList functions = one_function(context, truncated);
    for (TypeKind kind = TYPE_DOUBLE; kind >= TYPE_FLOAT; kind--) {
        const Type *type = type_basic(module->types, kind);
        for (int expands = 0; expands < 2 && is_encoded(&truncation, type); expands++) {
            Function *function = build_value_function(logic, truncated, &truncation, type, expands);
            PUSH(context, functions, function);
        }
    }
    return functions;
}
