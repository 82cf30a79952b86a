// size.c: tells `--explain` how large a derivative's tapes get, and which lines make them so.
//
// It reads the finished code, so it counts whatever is taken from a tape for any reason. A take's
// bytes are summed over the loops and calls around it, out to where its tape is made or cleared.
// All the tapes are added up, even those that never exist at the same time.
#include "analysis/loops/trips.h"
#include "analysis/slice.h"
#include "opt/passes.h"
#include "schedule/schedule.h"
#include "schedule/tapes/counts.h"

enum { MOST_LINES = 3, MOST_CALLS = 20000 };

typedef struct {
    Location location;
    Formula bytes;
    bool is_shadow;
} LineShare;

typedef struct {
    Module *module;
    Context *context;
    StringMap *quantities;
    ARRAY(LineShare) shares;
    int call_count;
} TapeSurvey;

// ---- One take ----

// Whether the data decides, on each iteration of the loop around it, which arm runs.
static bool follows_data(Context *context, const Op *branch) {
    const Op *loop = op_innermost_loop(branch);
    if (loop && (loop->flags & OP_SEGMENTING))
        return false;
    ValueList slice =
        loop ? slice_of(context, op_operand(branch, 0), SLICE_CONTROL) : (ValueList){0};
    OpList exits = loop && loop->code == OP_LOOP ? exit_tests(context, loop) : (OpList){0};
    FOR_EACH (Value *const, value, slice) {
        const Op *op = (*value)->kind == VALUE_RESULT ? (*value)->op : NULL;
        if (exits.count == 1 && op == exits.items[0])
            return false;
        if (op && op_contains(loop, op) &&
            (op_is_load(op) || (op_is_comparison(op) && is_float(op_operand(op, 0)->type))))
            return true;
    }
    return false;
}

static Formula runs_of_branch(const CallFrame *frame, const Op *branch) {
    int line = branch->location.line;
    return unknown_count(frame, format(frame->context, "hits_%d", line),
                         format(frame->context,
                                "how often the branch on line %d is taken while one tape lasts, "
                                "which depends on the data",
                                line));
}

static Formula calls_of(const CallFrame *frame) {
    const char *name = source_name(frame->function);
    return unknown_count(frame, format(frame->context, "calls_%s", name),
                         format(frame->context,
                                "how many calls of the recursive '%s' are taped at once, which "
                                "depends on the data",
                                name));
}

// The bytes of a take, on their way out through what is around it.
typedef struct {
    Formula bytes;
    const Value
        *tape;      // Null once further loops add nothing: the tape has ended, or all is counted.
    bool is_record; // It is one record, and no loop has repeated it yet.
} Tally;

static void leave_op(CallFrame *frame, Tally *tally, const Op *inner) {
    const Op *op = op_enclosing(inner);
    if (tally->tape &&
        (inner->parent == ir_region_of(tally->tape) || is_cleared_in(tally->tape, inner->parent)))
        tally->tape = NULL;
    if (op_is_loop(op)) {
        tally->bytes = (tally->tape ? summed_over : greatest_over)(frame, op, tally->bytes);
        tally->is_record = false;
    } else if (tally->tape && tally->is_record && follows_data(frame->context, op)) {
        tally->bytes = formula_multiply(frame->context, tally->bytes, runs_of_branch(frame, op));
        tally->tape = NULL;
    }
}

static Formula bytes_of_take(CallFrame *frame, const Op *take) {
    Context *context = frame->context;
    double size = (double)type_size(op_result(take)->type->element);
    Formula count = formula_of(frame, op_operand(take, 1));
    Tally tally = {formula_add(context, (Formula){0}, size ? size : 1, count), op_operand(take, 0),
                   ir_is_integer(op_operand(take, 1), 1)};
    for (const Op *op = take; frame; op = frame->call, frame = frame->caller) {
        for (; op_enclosing(op); op = op_enclosing(op))
            leave_op(frame, &tally, op);
        if (frame->is_recursive)
            tally.bytes = formula_multiply(context, tally.bytes, calls_of(frame));
        bool is_passed = tally.tape && tally.tape->kind == VALUE_ARGUMENT && frame->caller &&
                         !frame->is_recursive;
        tally.tape = is_passed ? op_operand(frame->call, tally.tape->position + 1) : NULL;
    }
    return tally.bytes;
}

// ---- All takes ----

static void add_take(TapeSurvey *survey, CallFrame *frame, const Op *take) {
    LineShare share = {take->location.file ? take->location : frame->function->location,
                       bytes_of_take(frame, take), take->flags & OP_ZEROED};
    FOR_EACH (LineShare, other, survey->shares) {
        if (other->location.file == share.location.file &&
            other->location.line == share.location.line && other->is_shadow == share.is_shadow) {
            other->bytes = formula_add(survey->context, other->bytes, 1, share.bytes);
            return;
        }
    }
    PUSH(survey->context, survey->shares, share);
}

static bool is_running(const CallFrame *frame, const Function *function) {
    return frame && (frame->function == function || is_running(frame->caller, function));
}

// A loop's records are taken just before it.
static bool is_for_fallback(const Op *take) {
    const Op *branch = op_enclosing(take);
    return op_is_fallback(take) ||
           (branch && is_versioned(branch) && take->parent == branch->regions[1]);
}

// The versions for memory that overlaps are left out.
static void survey_function(TapeSurvey *survey, CallFrame *caller, const Op *call,
                            Function *function) {
    if (!function->body || is_fallback(function) || is_running(caller, function) ||
        survey->call_count++ > MOST_CALLS)
        return;
    CallFrame frame = {survey->context,
                       &survey->quantities,
                       function,
                       caller,
                       call,
                       .is_recursive = is_recursive(survey->module, function)};
    for (const CallFrame *outer = caller; outer; outer = outer->caller)
        frame.is_recursive &= !outer->is_recursive;
    FOR_EACH_NESTED_OP (op, function->body) {
        if (op->code == OP_TAPE_TAKE && !is_for_fallback(op) && !(op->flags & OP_SEGMENTING))
            add_take(survey, &frame, op);
        else if (op->code == OP_CALL && op_callee(op) && call_runs_body(op) && !op_is_fallback(op))
            survey_function(survey, &frame, op, op_callee(op));
    }
}

// ---- The report ----

static void report_quantities(Context *context, Location location, Formula formula,
                              PointerSet **reported) {
    FOR_EACH (const Monomial, term, formula)
        FOR_EACH (const Quantity *const, factor, term->factors)
            if ((*factor)->meaning && pointer_set_add(context, reported, *factor))
                report(context, SEVERITY_REMARK, location, "%s is %s", (*factor)->name,
                       (*factor)->meaning);
}

static void report_lines(TapeSurvey *survey, double total, PointerSet **reported) {
    for (int i = 0; i < MOST_LINES && survey->shares.count; i++) {
        LineShare *largest = survey->shares.items;
        FOR_EACH (LineShare, share, survey->shares)
            if (formula_weight(share->bytes) > formula_weight(largest->bytes))
                largest = share;
        if (i > 0 && formula_weight(largest->bytes) < 0.01 * total)
            return;
        Formula shown = leading_terms(survey->context, largest->bytes);
        report(survey->context, SEVERITY_REMARK, largest->location, "%s bytes of that are for %s",
               formula_text(survey->context, shown),
               largest->is_shadow ? "the derivatives of this memory" : "this line");
        report_quantities(survey->context, largest->location, shown, reported);
        *largest = POP(survey->shares);
    }
}

void explain_tape_size(Module *module, Function *function, bool says_if_none) {
    Context *context = module->context;
    TapeSurvey survey = {.module = module, .context = context};
    survey_function(&survey, NULL, NULL, function);
    if (!survey.shares.count) {
        if (says_if_none)
            report(context, SEVERITY_REMARK, function->location, "'%s' needs no tape",
                   function->name);
        return;
    }
    Formula total = {0};
    FOR_EACH (const LineShare, share, survey.shares)
        total = formula_add(context, total, 1, share->bytes);
    Formula shown = leading_terms(context, total);
    report(context, SEVERITY_REMARK, function->location, "the tape of '%s' takes %s %s bytes",
           function->name, survey.call_count > MOST_CALLS ? "more than" : "about",
           formula_text(context, shown));
    PointerSet *reported = NULL;
    report_quantities(context, function->location, shown, &reported);
    report_lines(&survey, formula_weight(total), &reported);
}
