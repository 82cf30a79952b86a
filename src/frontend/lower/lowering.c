// lowering.c: what every part of lowering shares: refusals, types, variables and blocks.
#include "frontend/lower/lowering.h"

#include "frontend/device/device.h"

#include <string.h>

Lowering lowering_new(SourceProgram *program, CXCursor declaration) {
    Module *module = program->module;
    Lowering lowering = {.program = program,
                         .context = program->context,
                         .module = module,
                         .declaration = declaration,
                         .wraps = !clang_Cursor_isNull(declaration) &&
                                  program_unit(program, declaration)->wraps};
    lowering.prologue = builder_at_end(module, region_new(module));
    lowering.prologue.location = cursor_location(&program->files, declaration);
    lowering.b = lowering.prologue;
    start_block(&lowering, new_block(&lowering));
    return lowering;
}

bool lowering_try(Lowering *lowering, void (*action)(void *state), void *state) {
    if (!context_try(lowering->context, action, state) && !lowering->is_refusing)
        context_unwind(lowering->context);
    lowering->is_refusing = false;
    return !lowering->refusal;
}

void stop_if_refused(Lowering *lowering) {
    lowering->is_refusing = lowering->refusal != NULL;
    if (lowering->is_refusing)
        context_unwind(lowering->context);
}

// Each reason is given once for a function, where it is first met.
void refuse_for(Lowering *lowering, Refusal reason) {
    Refusal **link = &lowering->refusal;
    while (*link && strcmp((*link)->message, reason.message) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = NEW(lowering->context, Refusal);
        **link = reason;
        (*link)->next = NULL;
    }
    lowering->is_refusing = true;
    context_unwind(lowering->context);
}

void refuse(Lowering *lowering, const char *advice, const char *pattern, ...) {
    Text message = {.context = lowering->context};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&message, pattern, arguments);
    va_end(arguments);
    refuse_for(lowering, (Refusal){.location = lowering->b.location,
                                   .message = text_string(&message),
                                   .advice = advice});
}

Location locate(Lowering *lowering, CXCursor cursor) {
    Location before = lowering->b.location,
             location = cursor_location(&lowering->program->files, cursor);
    if (location.file)
        lowering->b.location = location;
    return before;
}

// ---- Types and variables ----

const Type *basic_type(const Lowering *lowering, TypeKind kind) {
    return ir_type(&lowering->b, kind);
}

const Type *pointer_type(const Lowering *lowering, const Type *element) {
    return type_pointer(lowering->module->types, element);
}

const Type *basic_pointer(const Lowering *lowering, TypeKind kind) {
    return pointer_type(lowering, basic_type(lowering, kind));
}

void refuse_opened_tape(Lowering *lowering) {
    refuse(lowering, NULL, "an 'adc_tape' can only be handed to adc's helpers, by its address");
}

CXType require_supported_type(Lowering *lowering, CXCursor cursor) {
    CXType type = cursor_type(cursor);
    if (type.kind == CXType_ExtVector)
        refuse(lowering, "use an array or a struct", "OpenCL's vector types are not supported");
    if (!is_supported_type(type) || (is_bfloat(type) && !cursor_is_cxx(cursor)))
        refuse(lowering, NULL, "the type '%s' is not supported",
               type_spelling(lowering->context, type));
    if (type.kind == CXType_Record && is_tape_object(read_type(&lowering->program->types, type)))
        refuse_opened_tape(lowering);
    return type;
}

const Type *object_type(Lowering *lowering, CXCursor cursor) {
    return read_plain_type(&lowering->program->types, require_supported_type(lowering, cursor));
}

const Type *value_type(Lowering *lowering, CXCursor cursor) {
    return read_decayed_type(&lowering->program->types, require_supported_type(lowering, cursor))
        ->plain;
}

Value *integer_constant(const Lowering *lowering, TypeKind kind, int64_t integer) {
    return ir_integer(lowering->module, basic_type(lowering, kind), integer);
}

static Value *add_variable(Lowering *lowering, const Type *type, const char *name) {
    lowering->prologue.location = lowering->b.location;
    return ir_variable(&lowering->prologue, type, name);
}

Value *new_variable(Lowering *lowering, const Type *type, const char *name) {
    Value *variable = add_variable(lowering, type, name);
    ir_op(&lowering->b, OP_FORGET, 1, &variable);
    note_variable(lowering, variable);
    return variable;
}

// ---- Blocks ----

BasicBlock *new_block(Lowering *lowering) {
    BasicBlock *block = NEW(lowering->context, BasicBlock);
    block->ops = region_new(lowering->module);
    return block;
}

void resume_block(Lowering *lowering, BasicBlock *block) {
    lowering->block = block;
    lowering->b = builder_within(&lowering->b, block->ops);
}

void start_block(Lowering *lowering, BasicBlock *block) {
    block->position = lowering->blocks.count;
    block->location = lowering->b.location;
    PUSH(lowering->context, lowering->blocks, block);
    resume_block(lowering, block);
}

void jump(Lowering *lowering, BasicBlock *target, BasicBlock *next) {
    lowering->block->successors[0] = target;
    lowering->block->successor_count = 1;
    start_block(lowering, next);
}

void fall_into(Lowering *lowering, BasicBlock *next) { jump(lowering, next, next); }

void branch(Lowering *lowering, Value *condition, BasicBlock *if_true, BasicBlock *if_false,
            BasicBlock *next) {
    if (condition->kind == VALUE_INTEGER) {
        jump(lowering, condition->integer ? if_true : if_false, next);
        return;
    }
    lowering->block->branch = ir_if(&lowering->b, condition);
    lowering->block->successors[0] = if_true;
    lowering->block->successors[1] = if_false;
    lowering->block->successor_count = 2;
    start_block(lowering, next);
}

void branch_away(Lowering *lowering, Value *condition, BasicBlock *target) {
    BasicBlock *next = new_block(lowering);
    branch(lowering, condition, target, next, next);
}

// Structure may put another block where the value is not visible.
static void pass_to_other_blocks(Lowering *lowering, Value *value) {
    Value *variable = NULL;
    FOR_EACH_USE (use, value) {
        if (op_ancestor_in(use->user, value->op->parent))
            continue;
        if (!variable) {
            lowering->b.location = value->op->location;
            variable = add_variable(lowering, value->type, value->name);
        }
        Builder b = builder_before(lowering->module, use->user);
        op_set_operand(use->user, use->position, ir_load(&b, variable));
    }
    if (variable) {
        Builder b = builder_after(lowering->module, value->op);
        ir_store(&b, variable, value);
    }
}

void finish_blocks(Lowering *lowering) {
    FOR_EACH (BasicBlock *, block, lowering->blocks)
        FOR_EACH_OP (op, (*block)->ops)
            FOR_EACH (Value *, result, op->results)
                pass_to_other_blocks(lowering, *result);
    structure_graph(&lowering->prologue, lowering->blocks);
    confine_variables(lowering);
    lowering->b = builder_within(&lowering->b, lowering->prologue.region);
}
