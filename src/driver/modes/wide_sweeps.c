// wide_sweeps.c: makes the shadows of a matrix's sides, and calls the derivative that fills them.
#include "driver/modes/matrix.h"

#include "driver/modes/wrapper.h"
#include "transform/derive/shadow.h"

Derivative wide_derivative(Module *module, const Derivative *matrix, Direction direction, int width,
                           bool is_split) {
    Derivative derivative = *matrix;
    derivative.name = format(module->context, "%s_%s", derivative.name,
                             direction == DIRECTION_FORWARD ? "columns" : "rows");
    derivative.linkage = LINKAGE_INTERNAL;
    derivative.form = is_split ? FORM_SPLIT : FORM_COMBINED;
    derivative.layout = LAYOUT_DENSE;
    derivative.keeps_arguments = derivative.is_within_matrix = true;
    derivative.direction = direction;
    derivative.slips &= SLIP_OVERLAP; // The shadows are its own.
    derivative.width = width;
    if (!type_holds_float(derivative.function->signature->element))
        derivative.result = RESULT_IGNORED;
    return *with_global_shadows(module, &derivative);
}

static Value *side_shadow(Builder *b, const Primal *side, Value *count, Value *tape, int width) {
    TypeTable *types = b->module->types;
    const Type *element = primal_element(side), *pointer = type_pointer(types, element);
    const char *name = format(b->module->context, "d_%s", side->name ? side->name : "");
    if (is_at_most(count, LARGEST_STACK_SHADOW / (type_size(element) * width)) &&
        count->integer > 0) {
        const Type *array = type_sequence(types, TYPE_ARRAY, element, count->integer);
        return ir_convert(b, shadow_variable(b, array, name, width), pointer);
    }
    Value *shadow =
        ir_typed(b, OP_TAPE_TAKE, pointer, 2, (Value *[]){tape, widened(b, count, width)});
    shadow->name = name;
    return shadow;
}

WideSweeps open_sweeps(Logic *logic, Builder *b, const Sides *sides, const Derivative *wide) {
    Value *tape = ir_new_tape(b, "shadows");
    Passed *global = &sides->passed[1 + wide->parameters.count];
    for (int i = 0; i < wide->globals.count; i++)
        global[i].as[PARAMETER_SHADOW] =
            ir_convert(b, ir_global_address(b->module, wide->globals.items[i].shadow),
                       global[i].as[PARAMETER_PRIMAL]->type);
    FOR_EACH (const Primal, side, sides->all)
        if (!side->global && !sides->is_flat[side->number])
            sides->passed[side->number].as[PARAMETER_SHADOW] =
                side_shadow(b, side, sides->counts[side->number], tape, wide->width);
    return (WideSweeps){logic, sides, *wide, .tape = tape};
}

static Value *call_pass(Builder *b, const WideSweeps *sweeps, Function *callee, SplitPass pass) {
    Signature signature = signature_of(b->module, &sweeps->derivative, pass);
    return call_result(call_with_passed(b, callee, &signature, sweeps->sides->passed));
}

Value *call_whole(Builder *b, WideSweeps *sweeps) {
    return call_pass(b, sweeps, build_tested(sweeps->logic, &sweeps->derivative), PASS_WHOLE);
}

Value *call_first_pass(Builder *b, WideSweeps *sweeps) {
    sweeps->split = build_tested_split(sweeps->logic, &sweeps->derivative);
    Value **tape = &sweeps->sides->passed[RESULT_NUMBER].as[PARAMETER_TAPE];
    *tape = ir_variable(b, sweeps->split.release->signature->parameters.items[0], "tape");
    Value *result = call_pass(b, sweeps, sweeps->split.first_pass, PASS_FIRST);
    *tape = ir_load(b, *tape);
    return result;
}

void call_second_pass(Builder *b, const WideSweeps *sweeps) {
    call_pass(b, sweeps, sweeps->split.second_pass, PASS_SECOND);
}

void close_sweeps(Builder *b, const WideSweeps *sweeps) {
    if (sweeps->split.release)
        call_pass(b, sweeps, sweeps->split.release, PASS_RELEASE);
    ir_op(b, OP_TAPE_DESTROY, 1, &sweeps->tape);
}
