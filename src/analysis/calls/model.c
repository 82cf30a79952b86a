// model.c: finds a callee's model, and answers questions from it and from the prototype.
#include "analysis/calls/model.h"

#include "analysis/memory/views.h"
#include "analysis/mpi/calls.h"
#include "ir/comparison.h"
#include "support/text.h"

// ---- Finding the model ----

// Each gives null for a function that is none of its own.
static const CallModel *(*const libraries[])(const Function *function) = {mpi_model, libc_model};

enum {
    ANY_SYSTEM = CALL_WRITES_VARIADIC | CALL_READS_STATE | CALL_WRITES_STATE | CALL_KEEPS_POINTERS
};

static const CallModel unknown = {.traits = ANY_SYSTEM | CALL_USES_GLOBALS};
static const CallModel from_system = {.traits = ANY_SYSTEM};
static const CallModel sealed = {.traits = CALL_IS_SEALED};
static const CallModel ruled = {.traits = CALL_USES_GLOBALS};
static const CallModel ruled_reader = {.traits = CALL_USES_GLOBALS | CALL_WRITES_NOTHING};
// A builtin that stands for no function of the library has no state of its own.
static const CallModel builtin = {.names = ""};

static const CallModel intrinsic = {.traits = CALL_IS_SHALLOW};

static const char *linked_name(const Function *function) {
    return function->linking.label ? function->linking.label : function->name;
}

// Old code declares library functions itself, so a name counts wherever it is declared.
const CallModel *find_row(const CallModel *rows, int count, const Function *function) {
    const char *name = without_builtin_prefix(linked_name(function));
    for (int i = 0; i < count; i++)
        if (is_word_in(name, rows[i].names))
            return &rows[i];
    return NULL;
}

static const CallModel *model_by_name(const Function *function) {
    const CallModel *model = NULL;
    if (!function->refusal && !function->linking.is_weak) {
        for (int i = 0; !model && i < COUNT_OF(libraries); i++)
            model = libraries[i](function);
        if (function->flags & FUNCTION_INTRINSIC)
            return &intrinsic;
        if (!model && without_builtin_prefix(linked_name(function)) != linked_name(function))
            return &builtin;
    }
    if (model)
        return model;
    return is_system_symbol(function->linking) ? &from_system : &unknown;
}

bool is_listed_in_library(const Function *function) { return model_by_name(function)->names; }

void seal_function(Function *function) {
    function->model = &sealed;
    function->derivation = DERIVE_AS_CONSTANT;
}

void model_as_ruled(Function *function, bool writes_nothing) {
    function->model = writes_nothing ? &ruled_reader : &ruled;
}

const CallModel *function_model(const Function *function) {
    if (!function)
        return &unknown;
    return function->model ? function->model : model_by_name(function);
}

bool function_has_trait(const Function *function, CallTrait trait) {
    return function_model(function)->traits & trait;
}

// ---- Questions ----

static const CallModel *call_model(const Op *call) { return function_model(op_callee(call)); }

static bool prints_to_terminal(const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Op *load = ir_defined_by(op_operand(call, i), OP_LOAD);
        if (load && op_operand(load, 0)->kind == VALUE_GLOBAL &&
            is_word_in(op_operand(load, 0)->global->name, "stdout stderr __stdoutp __stderrp"))
            return true;
    }
    return false;
}

// Nothing reads back what goes to the terminal.
unsigned call_traits(const Op *call) {
    const CallModel *model = call_model(call);
    bool is_lost = model->names && prints_to_terminal(call);
    return is_lost ? model->traits & ~CALL_WRITES_STATE : model->traits;
}

// The ArgumentEffects that the row spells out, or 0 if it leaves them to the prototype.
static unsigned listed_effects(const Op *call, int position) {
    unsigned all = ARGUMENT_IS_READ | ARGUMENT_IS_WRITTEN | ARGUMENT_IS_KEPT | ARGUMENT_IS_FREED;
    return position > MOST_MODELLED_ARGUMENTS ? 0 : call_model(call)->arguments[position - 1] & all;
}

// The declared type of an argument, or null if the prototype does not give one.
static const Type *parameter_type(const Op *call, int position) {
    const Function *callee = op_callee(call);
    const Type *signature = callee ? callee->signature : op_operand(call, 0)->type->element;
    int parameter = position - 1 - is_aggregate(signature->element);
    if (parameter < 0)
        return op_operand(call, position)->type;
    return parameter < signature->parameters.count ? signature->parameters.items[parameter] : NULL;
}

bool call_may_read(const Op *call, int position) {
    unsigned effects = listed_effects(call, position);
    return !effects || (effects & ARGUMENT_IS_READ);
}

bool call_may_keep(const Op *call, int position) {
    unsigned effects = listed_effects(call, position);
    return effects ? effects & ARGUMENT_IS_KEPT : call_traits(call) & CALL_KEEPS_POINTERS;
}

bool call_may_write(const Op *call, int position) {
    unsigned effects = listed_effects(call, position);
    if (effects || (call_traits(call) & CALL_WRITES_NOTHING))
        return effects & (ARGUMENT_IS_WRITTEN | ARGUMENT_IS_FREED);
    const Type *type = parameter_type(call, position);
    if (!type)
        return (call_traits(call) & CALL_WRITES_VARIADIC) != 0;
    if (!is_pointer(type))
        return type_holds_pointer(type);
    const Type *pointee = type->element;
    while (!(pointee->qualifiers & QUALIFIER_CONST) && is_sequence(pointee))
        pointee = pointee->element;
    return !(pointee->qualifiers & QUALIFIER_CONST) || type_holds_pointer(pointee);
}

bool call_is_intrinsic(const Op *call) { return call_model(call) == &intrinsic; }

bool call_may_return_bits(const Op *call) {
    const Type *type = op_result(call)->type;
    const CallModel *model = call_model(call);
    if ((model->traits & CALL_GIVES_BYTE) || model == &intrinsic)
        return true;
    return is_integer(type) && !is_signed(type) && type_size(type) >= (int64_t)sizeof(float) &&
           (!model->names || model == &builtin);
}

static bool is_handle(Context *context, const Value *argument) {
    if (!is_data_pointer(argument->type) || argument->kind == VALUE_INTEGER)
        return false;
    const Type *type = type_before_casts(argument);
    if (type->kind != TYPE_RECORD)
        return type->kind == TYPE_VOID;
    return !type->record->is_complete ||
           (type_holds_pointer(type) && type_reaches_float(context, type));
}

// Whether the result is at most tested against a constant, or returned.
static bool is_status(const Value *result) {
    FOR_EACH_USE (use, result) {
        const Op *user = use->user;
        bool is_test = op_is_comparison(user) && ir_is_constant(op_operand(user, !use->position));
        if (!is_integer(result->type) || !(is_test || op_class(user) == CLASS_CONTROL))
            return false;
    }
    return true;
}

bool call_acts_on_handle(Context *context, const Op *call) {
    if (!(call_traits(call) & CALL_KEEPS_POINTERS) || (call_traits(call) & CALL_DATA_IS_VOID) ||
        (call->results.count && !is_status(op_result(call))))
        return false;
    bool has_handle = false;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        if (is_handle(context, argument))
            has_handle |= call_may_write(call, i) || !type_size(type_before_casts(argument));
        else if (!is_integer(argument->type) && argument->kind != VALUE_INTEGER)
            return false;
    }
    return has_handle;
}

Value *handle_closer(const Op *op) {
    if (op->code != OP_CALL && op->code != OP_TAPE_CALL)
        return NULL;
    Value *callee = op_operand(op, op->code == OP_TAPE_CALL);
    const CallModel *model = callee->kind == VALUE_FUNCTION ? callee->function->model : NULL;
    return model && (model->traits & CALL_CLOSES_HANDLE) ? callee : NULL;
}

bool call_takes_text(const Op *call, int position) {
    const Value *pointer = op_operand(call, position);
    const CallModel *model = call_model(call);
    if (position <= MOST_MODELLED_ARGUMENTS && (model->arguments[position - 1] & ARGUMENT_IS_DATA))
        return false;
    return model->names && is_pointer(pointer->type) && pointer->type->element->kind == TYPE_CHAR &&
           !is_float(type_before_casts(pointer));
}

ArgumentExtent call_extent(const Op *call, int position) {
    ArgumentExtent extent = position > MOST_MODELLED_ARGUMENTS
                                ? (ArgumentExtent){0}
                                : call_model(call)->extents[position - 1];
    return extent.length < call->operands.count ? extent : (ArgumentExtent){0};
}

bool call_takes_state(const Op *call, int position) {
    const Value *pointer = op_operand(call, position);
    if (call_traits(call) & CALL_ONLY_COMPUTES)
        return (call_model(call)->passive >> (position - 1)) & 1;
    if (!is_data_pointer(pointer->type) || is_raw_type(pointer->type->element))
        return false;
    const Type *type = pointer->type->element;
    if ((call_traits(call) & CALL_DATA_IS_VOID) && parameter_type(call, position))
        return parameter_type(call, position)->element->kind != TYPE_VOID;
    if (call_model(call)->names)
        return !type_holds_float(type) && !is_pointer(type) && parameter_type(call, position);
    const Op *cast = ir_defined_by(pointer, OP_CONVERT);
    const Op *member =
        ir_defined_by(cast && decays_array(cast) ? op_operand(cast, 0) : pointer, OP_FIELD);
    return member && !member->field->record->is_union && member->field->offset > 0 &&
           !type_holds_float(type) && !type_holds_pointer(type);
}
