// precision.c: generates what the precision report runs: the function in each format, and a
// gradient that weighs the rounding of each line.
//
// In that gradient each rounding of x gives its value r, with the derivative of
// x + weight[line] * (r - x). The derivative by a line's weight is then the sum of adjoint times
// rounding error over all that the line rounds.
#include "check/problem.h"

#include "ir/clone.h"
#include "runtime/check/events.h"
#include "transform/truncate/truncate.h"

#include <ctype.h>
#include <string.h>

static const char *const usual_formats[] = {"f32", "tf32", "f16", "bf16", "e5m2", "e4m3fn"};

typedef struct {
    Truncation truncation;
    const char *run;  // The thunk of the truncated function.
    Function *probed; // Another copy, whose roundings are those below.
    OpList roundings;
} PrecisionVariant;

typedef struct {
    CheckProblem *problem;
    Module *module;
    ARRAY(PrecisionVariant) variants;
    ARRAY(Location) lines;
    Global *weights, *shares, *events; // Each is by line.
} PrecisionSurvey;

// ---- Variants ----

static int line_number(PrecisionSurvey *survey, Location at) {
    FOR_EACH (const Location, line, survey->lines)
        if (line->line == at.line &&
            (line->file == at.file ||
             (line->file && at.file && strcmp(line->file->path, at.file->path) == 0)))
            return (int)(line - survey->lines.items);
    PUSH(survey->module->context, survey->lines, at);
    return survey->lines.count - 1;
}

// A Logic of its own keeps these functions, which are about to be changed, out of the caches.
static void add_probed(PrecisionSurvey *survey, PrecisionVariant *variant) {
    Context *context = survey->module->context;
    Function *entry = survey->problem->entry;
    Truncation emulated = variant->truncation;
    emulated.is_emulated = true;
    Logic *own = logic_new(survey->module, survey->problem->logic->level, false);
    variant->probed = truncate_program(own, entry, &emulated);
    variant->probed->origin = ORIGIN_GENERATED;
    variant->probed->comment = format(context, "%s, with each rounding weighed.", entry->name);
    FunctionList users = reachable_functions(survey->module, entry);
    FunctionList functions = reachable_functions(survey->module, variant->probed);
    FOR_EACH (Function *const, function, functions) {
        if (!(*function)->body || function_list_contains(users, *function))
            continue;
        FOR_EACH_NESTED_OP (op, (*function)->body) {
            if (op->code != OP_NARROW && op->code != OP_NARROW_INEXACT)
                continue;
            PUSH(context, variant->roundings, op);
            line_number(survey, op->location);
        }
    }
}

static void add_variant(PrecisionSurvey *survey, const char *name, bool is_asked_for) {
    CheckProblem *problem = survey->problem;
    PrecisionVariant variant = {
        requested_truncation(problem->context, problem->plan->request, name), NULL, NULL,
        (OpList){0}};
    if (!is_asked_for && !narrows_anything(survey->module, problem->entry, &variant.truncation))
        return;
    require_narrowing(survey->module, problem->entry, &variant.truncation);
    Function *truncated = truncate_program(problem->logic, problem->entry, &variant.truncation);
    variant.run = add_plain_thunk(problem, logic_prepared(problem->logic, truncated));
    add_probed(survey, &variant);
    PUSH(problem->context, survey->variants, variant);
}

// ---- Probes ----

static Global *add_line_table(const PrecisionSurvey *survey, const char *kind, TypeKind element) {
    TypeTable *types = survey->module->types;
    const Type *type =
        type_sequence(types, TYPE_ARRAY, type_basic(types, element), survey->lines.count + 1);
    Global *table = module_add_global(survey->module, new_name(survey->problem->plan, kind),
                                      LINKAGE_EXPORTED, type);
    table->is_defined = true;
    return table;
}

static Value *table_cell(Builder *b, Global *table, int line) {
    return ir_index(b, ir_decay(b, ir_global_address(b->module, table)), ir_size(b->module, line));
}

static void note_event(Builder *b, Value *cell, Value *was_fine, Value *is_lost, int event) {
    const Type *type = cell->type->element;
    Value *happens = ir_binary(b, OP_AND, was_fine, is_lost);
    Value *bit =
        ir_select(b, happens, ir_integer(b->module, type, event), ir_zero(b->module, type));
    ir_store(b, cell, ir_binary(b, OP_OR, ir_load(b, cell), bit));
}

static void note_range(Builder *b, Value *cell, Value *x, Value *rounded, Format format) {
    Value *zero = ir_constant(b, x, 0), *largest = ir_constant(b, x, format_largest(format));
    Value *is_finite = ir_unary(b, OP_ISFINITE, x);
    note_event(b, cell, is_finite, ir_binary(b, OP_GT, ir_unary(b, OP_FABS, x), largest),
               EVENT_OVERFLOW);
    Value *is_nonzero = ir_binary(b, OP_NE, x, zero);
    note_event(b, cell, is_nonzero, ir_binary(b, OP_EQ, rounded, zero), EVENT_UNDERFLOW);
}

static void probe(PrecisionSurvey *survey, Op *rounding) {
    Builder b = builder_before(survey->module, rounding);
    int line = line_number(survey, rounding->location);
    Value *x = op_operand(rounding, 0);
    Value *rounded = op_result(duplicate_op(&b, rounding));
    note_range(&b, table_cell(&b, survey->events, line), x, rounded, op_rounding(rounding).format);
    Value *error = ir_binary(&b, OP_GRAFT, ir_sub(&b, rounded, x), ir_constant(&b, x, 0));
    Value *weight = ir_convert(&b, ir_load(&b, table_cell(&b, survey->weights, line)), x->type);
    Value *model = ir_add(&b, x, ir_binary(&b, OP_STRONG_MUL, error, weight));
    ir_replace_uses(op_result(rounding), ir_binary(&b, OP_GRAFT, rounded, model));
    op_erase(rounding);
}

// ---- Gradients ----

static const char *add_weighing(PrecisionSurvey *survey, const PrecisionVariant *variant) {
    CheckProblem *problem = survey->problem;
    FOR_EACH (Op *const, rounding, variant->roundings)
        probe(survey, *rounding);
    Derivative derivative = problem->derivative;
    derivative.function = variant->probed;
    derivative.strong_zero = true;
    derivative.slips = 0;
    derivative.globals = (PrimalList){0};
    FOR_EACH (const Primal, input, problem->derivative.globals)
        PUSH(problem->context, derivative.globals, *input);
    PUSH(problem->context, derivative.globals, input_global(survey->weights, survey->shares));
    return add_checked_derivative(problem, derivative, ADC_COMMAND_VJP, "not ranking the lines");
}

// ---- Writing ----

static const char *line_text(Context *context, Location at) {
    const char *excerpt =
        diagnostic_excerpt(context, &(Diagnostic){SEVERITY_NOTE, at, .message = ""});
    while (*excerpt != '\n' && isspace((unsigned char)*excerpt))
        excerpt++;
    return format(context, "%.*s", (int)strcspn(excerpt, "\r\n"), excerpt);
}

static void write_lines(const PrecisionSurvey *survey, Text *out) {
    Context *context = out->context;
    text_append(out, "(const Line[]){\n");
    FOR_EACH (const Location, line, survey->lines)
        text_format(out, "    {%s, %d, %s},\n",
                    c_string(context, line->file ? line->file->path : ""), line->line,
                    c_string(context, line_text(context, *line)));
    text_format(out, "    {0}}, %d", survey->lines.count);
}

const char *write_precision(CheckProblem *problem) {
    Context *context = problem->context;
    PrecisionSurvey survey = {.problem = problem, .module = problem->logic->module};
    AdcStrings asked = problem->plan->request->formats;
    AdcStrings names = asked.count ? asked : (AdcStrings){usual_formats, COUNT_OF(usual_formats)};
    for (int i = 0; i < names.count; i++)
        add_variant(&survey, names.items[i], asked.count > 0);
    if (!survey.variants.count)
        fail(context, problem->entry->location, "'%s' has no floating value to round",
             problem->entry->name);
    survey.weights = add_line_table(&survey, "weights", TYPE_DOUBLE);
    survey.shares = export_shadow(survey.module, survey.weights, "d", 1);
    survey.events = add_line_table(&survey, "events", TYPE_INT);

    Text study = {.context = context};
    FOR_EACH (const PrecisionVariant, variant, survey.variants)
        text_format(&study, "    {\"%s\", %s, %s},\n",
                    format_name(context, variant->truncation.rounding.format), variant->run,
                    add_weighing(&survey, variant));
    text_format(&study, "    }, %d, ", survey.variants.count);
    write_lines(&survey, &study);
    const char *name = new_name(problem->plan, "study");
    text_format(&problem->plan->definitions,
                "extern double %s[];\nextern int %s[];\n"
                "static const Study %s = {%s, %s, (const Narrowed[]){\n%s};\n",
                survey.shares->name, survey.events->name, name, survey.shares->name,
                survey.events->name, text_string(&study));
    return format(context, ".study = &%s", name);
}
