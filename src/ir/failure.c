// failure.c: builds the ops that go to ADC_FAIL, all with messages of one form:
//
//   model.c:12: what has gone wrong; the way out
#include "ir/builder.h"

// It is kept with the message's string, which the op's clones share.
static RunTimeFailure *record_for(const Module *module, const Value *text) {
    static const MemoTable failures = {sizeof(RunTimeFailure)};
    return side_record(module, &failures, ir_before_moves(text));
}

Op *ir_fail(Builder *b, const char *problem, const char *way_out) {
    Text message = {.context = b->module->context};
    if (b->location.file)
        text_format(&message, "%s:%d: ", base_name(b->location.file->path), b->location.line);
    text_append(&message, problem);
    if (way_out)
        text_format(&message, "; %s", way_out);
    Value *text = ir_text(b, text_string(&message));
    *record_for(b->module, text) = (RunTimeFailure){problem, way_out};
    return ir_op(b, OP_FAIL, 1, &text);
}

void ir_fail_if(Builder *b, Value *condition, const char *problem, const char *way_out) {
    Builder then = builder_if(b, condition);
    ir_fail(&then, problem, way_out);
}

void ir_fail_if_out_of_memory(Builder *b, Value *condition) {
    ir_fail_if(b, condition, "out of memory", "give the program more, or use smaller sizes");
}

RunTimeFailure failure_of(const Module *module, const Op *op) {
    return *record_for(module, op_operand(op, 0));
}
