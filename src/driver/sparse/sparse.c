// sparse.c: builds the pattern's struct and the three functions of a sparse matrix.
#include "driver/sparse/sparse.h"

#include "driver/ranks.h"
#include "ir/helper.h"

const char *const sparse_suffixes[3] = {"pattern", "sparse", "pattern_free"};

// The members of the struct, in order. Those from MEMBER_PLAN on are private.
typedef enum {
    MEMBER_ROWS,
    MEMBER_COLUMNS,
    MEMBER_NONZEROS,
    MEMBER_ROW,
    MEMBER_COLUMN,
    MEMBER_START,
    MEMBER_PLAN,
    MEMBER_LENGTHS,
} PatternMember;

typedef struct {
    Logic *logic;
    Derivative derivative;
    const BlockMethod *blocks;
    Colouring colouring; // If it may be needed.
} SparseMatrix;

static const char *name_for(const Derivative *derivative, Context *context, SplitPass pass) {
    static const int places[] = {[PASS_FIRST] = 0, [PASS_WHOLE] = 1, [PASS_RELEASE] = 2};
    return format(context, "%s_%s", derivative->name, sparse_suffixes[places[pass]]);
}

static const Type *pattern_type(Module *module, const Derivative *derivative) {
    static const char *const names[] = {"rows", "columns", "nonzeros", "row", "column", "start"};
    TypeTable *types = module->types;
    const Type *type =
        type_new_record(types, name_for(derivative, module->context, PASS_FIRST), false);
    const Type *index = derivative->index_type;
    for (int i = 0; i < COUNT_OF(names); i++)
        record_append(types, type->record, names[i],
                      i < MEMBER_ROW ? index : type_pointer(types, index));
    record_append(types, type->record, "private_plan",
                  type_pointer(types, type_basic(types, TYPE_VOID)));
    int sides = 0;
    PrimalList primals = list_primals(module->context, derivative);
    FOR_EACH (const Primal, primal, primals)
        sides += takes_shadow(primal);
    record_append(types, type->record, "private_lengths",
                  type_sequence(types, TYPE_ARRAY, type_stddef(types, TYPE_SIZE), sides));
    return type_pointer(types, type);
}

static Draft start_function(const SparseMatrix *matrix, SplitPass pass) {
    Signature signature = signature_of(matrix->logic->module, &matrix->derivative, pass);
    return draft_from(matrix->logic->module, &signature, matrix->derivative.function->location);
}

static Function *finish_function(const SparseMatrix *matrix, Draft *draft, SplitPass pass,
                                 Value *result) {
    Module *module = matrix->logic->module;
    const Derivative *derivative = &matrix->derivative;
    const char *name = name_for(derivative, module->context, pass);
    Function *function = draft_finish(draft, name, derivative->linkage, result);
    require_no_exchange(module, function);
    simplify_function(module, function, matrix->logic->level);
    function->comment = sparse_comment(module, derivative, pass);
    return function;
}

static Value *length_cell(Builder *b, Value *pattern, const Sides *sides, const Primal *side) {
    return ir_index(b, ir_decay(b, ir_field_at(b, pattern, MEMBER_LENGTHS)),
                    ir_size(b->module, side - sides->all.items));
}

// ---- The pattern ----

// The largest number of the index type, as far as a size_t holds it.
static Value *largest_index(Builder *b, const Derivative *derivative) {
    int digits = type_digits(derivative->index_type->plain);
    return ir_size(b->module, digits < 32 ? ((int64_t)1 << digits) - 1 : UINT32_MAX);
}

static Value *take_array(Builder *b, Value *plan, const Type *pointer, Value *count) {
    Value *size = ir_size(b->module, type_size(pointer->element));
    Value *memory = ir_call_helper(b, "adc_plan_take", plan->type, ARGUMENTS(plan, count, size));
    return ir_convert(b, memory, pointer->plain);
}

static void set_count(Builder *b, Value *pattern, PatternMember member, Value *count) {
    Value *cell = ir_field_at(b, pattern, member);
    ir_store(b, cell, ir_convert(b, count, cell->type->element));
}

// The caller gets copies in the index type, which no later call reads.
static void publish_indices(Builder *b, Value *plan, Value *pattern, PatternMember member,
                            Value *count) {
    static const int which[] = {[MEMBER_COLUMN] = 0, [MEMBER_ROW] = 1, [MEMBER_START] = 2};
    Value *own = ir_call_helper(b, "adc_plan_indices", ir_pointer_type(b, TYPE_UNSIGNED),
                                ARGUMENTS(plan, ir_int(b, which[member])));
    Value *cell = ir_field_at(b, pattern, member);
    Value *copy = take_array(b, plan, cell->type->element, count);
    ir_store(b, cell, copy);
    Op *loop = ir_for(b, ir_size(b->module, 0), count, "k");
    Builder body = builder_within(b, loop->regions[0]);
    Value *index = ir_load(&body, ir_index(&body, own, loop_counter(loop)));
    index = ir_convert(&body, index, copy->type->element);
    ir_store(&body, ir_index(&body, copy, loop_counter(loop)), index);
}

static Value *row_count(const SparseCall *call) {
    return call->asked->form == FORM_HESSIAN ? call->sides.columns : call->sides.rows;
}

static Value *publish_pattern(Builder *b, const SparseCall *call, Value *nonzeros) {
    Value *one = ir_size(b->module, 1), *plan = call->plan;
    Value *pattern = ir_named(take_array(b, plan, call->asked->pattern, one), "pattern");
    set_count(b, pattern, MEMBER_ROWS, row_count(call));
    set_count(b, pattern, MEMBER_COLUMNS, call->sides.columns);
    set_count(b, pattern, MEMBER_NONZEROS, nonzeros);
    publish_indices(b, plan, pattern, MEMBER_ROW, nonzeros);
    publish_indices(b, plan, pattern, MEMBER_COLUMN, nonzeros);
    Value *lines = call->asked->layout == LAYOUT_CSC ? call->sides.columns : row_count(call);
    publish_indices(b, plan, pattern, MEMBER_START, ir_add(b, lines, one));
    ir_store(b, ir_field_at(b, pattern, MEMBER_PLAN), plan);
    FOR_EACH (const Primal, side, call->sides.all)
        ir_store(b, length_cell(b, pattern, &call->sides, side), call->sides.counts[side->number]);
    return pattern;
}

static Function *build_pattern(const SparseMatrix *matrix) {
    const Derivative *asked = &matrix->derivative;
    Draft draft = start_function(matrix, PASS_FIRST);
    Builder *b = &draft.b;
    SparseCall call = {matrix->logic, asked, &draft,
                       .sides = find_sides(matrix->logic, &draft, asked)};
    Value *most = largest_index(b, asked);
    call.plan = ir_call_helper(b, "adc_plan_new", ir_pointer_type(b, TYPE_VOID),
                               ARGUMENTS(row_count(&call), call.sides.columns, most,
                                         ir_int(b, asked->form == FORM_HESSIAN),
                                         ir_int(b, asked->layout == LAYOUT_CSC)));
    call.plan->name = "plan";
    find_entries(b, &call);
    Value *nonzeros = ir_call_helper(b, "adc_sort_entries", most->type, ARGUMENTS(call.plan, most));
    if (may_need_colours(matrix->blocks))
        plan_colours(b, &call, &matrix->colouring);
    Value *pattern = publish_pattern(b, &call, ir_named(nonzeros, "nonzeros"));
    ir_call_helper(b, "adc_plan_finish", NULL, ARGUMENTS(call.plan));
    return finish_function(matrix, &draft, PASS_FIRST, pattern);
}

// ---- The values ----

static void require_same_sizes(Builder *b, const SparseCall *call, Value *pattern) {
    Context *context = b->module->context;
    const char *way_out = format(context, "make one for these arguments with %s",
                                 name_for(call->asked, context, PASS_FIRST));
    ir_fail_if(b, ir_compare_with_zero(b, OP_EQ, pattern), "the pattern is null", way_out);
    FOR_EACH (const Primal, side, call->sides.all) {
        Value *count = call->sides.counts[side->number];
        if (ir_is_constant(count))
            continue;
        Value *made_for = ir_load(b, length_cell(b, pattern, &call->sides, side));
        ir_fail_if(
            b, ir_binary(b, OP_NE, made_for, count),
            format(context, "the pattern was made for another size of %s", spelling_of(side)),
            way_out);
    }
}

static Value *fill_from_colours(const SparseMatrix *matrix, const SparseCall *call) {
    guard_entries(&call->draft->b, call);
    return fill_by_colours(&call->draft->b, call, &matrix->colouring);
}

static Value *fill_values(const SparseMatrix *matrix, const SparseCall *call) {
    if (!matrix->blocks)
        return fill_from_colours(matrix, call);
    if (!may_need_colours(matrix->blocks))
        return fill_from_blocks(call, matrix->blocks);
    Builder *b = &call->draft->b;
    Op *branch = ir_if(b, test_for_views(call, matrix->blocks));
    const Builder after = *b;
    *b = builder_within(&after, branch->regions[0]);
    Value *by_colours = fill_from_colours(matrix, call);
    *b = builder_within(&after, branch->regions[1]);
    Value *from_blocks = fill_from_blocks(call, matrix->blocks);
    *b = after;
    return by_colours ? ir_if_result(b->module, branch, by_colours, from_blocks) : NULL;
}

static Function *build_values(const SparseMatrix *matrix) {
    const Derivative *asked = &matrix->derivative;
    Draft draft = start_function(matrix, PASS_WHOLE);
    Builder *b = &draft.b;
    SparseCall call = {matrix->logic, asked, &draft,
                       .sides = find_sides(matrix->logic, &draft, asked)};
    Value *pattern = draft.passed[RESULT_NUMBER].as[PARAMETER_PATTERN];
    require_same_sizes(b, &call, pattern);
    require_distinct_sides(b, &call.sides);
    call.plan = ir_named(ir_load(b, ir_field_at(b, pattern, MEMBER_PLAN)), "plan");
    return finish_function(matrix, &draft, PASS_WHOLE, fill_values(matrix, &call));
}

static Function *build_free(const SparseMatrix *matrix) {
    Draft draft = start_function(matrix, PASS_RELEASE);
    Value *pattern = draft.passed[RESULT_NUMBER].as[PARAMETER_PATTERN];
    Builder then = builder_if_nonzero(&draft.b, pattern);
    Value *plan = ir_load(&then, ir_field_at(&then, pattern, MEMBER_PLAN));
    ir_call_helper(&then, "adc_plan_free", NULL, ARGUMENTS(plan));
    return finish_function(matrix, &draft, PASS_RELEASE, NULL);
}

FunctionList build_sparse(Logic *logic, const Derivative *derivative) {
    Module *module = logic->module;
    if (is_short_float(matrix_element(module, derivative)))
        fail(module->context, derivative->function->location,
             "--sparse: the inputs of '%s' have 16 bits; use float, or a dense matrix",
             derivative->function->name);
    SparseMatrix matrix = {logic, *derivative, .blocks = plan_blocks(logic, derivative)};
    if (may_need_colours(matrix.blocks))
        matrix.colouring = study_colouring(logic, derivative);
    matrix.derivative.pattern = pattern_type(module, derivative);
    // The values come first, as their errors are those of every other derivative.
    Function *values = build_values(&matrix);
    context_stop_if_failing(module->context);
    FunctionList functions = {0};
    PUSH(module->context, functions, build_pattern(&matrix));
    PUSH(module->context, functions, values);
    PUSH(module->context, functions, build_free(&matrix));
    return functions;
}
