// overrides.c: constants and likenesses become grafts.
#include "transform/derive/overrides.h"

#include "ir/clone.h"
#include "support/route.h"

#include <string.h>

static OpList all_ops(const Module *module) {
    OpList ops = {0};
    FOR_EACH (Function *const, function, module->functions)
        if ((*function)->body)
            FOR_EACH_NESTED_OP (op, (*function)->body)
                PUSH(module->context, ops, op);
    return ops;
}

// ---- Constants ----

// The optimiser may put the value that was stored, with its derivative, in place of a load.
static void detach_loads(Module *module, Op *user) {
    bool moves = op_is_move(user);
    if (user->code != OP_LOAD && !moves)
        return;
    Value *result = op_result(user);
    if (is_pointer(result->type)) {
        FOR_EACH_USE (use, result)
            detach_loads(module, use->user);
    } else if (is_float(result->type)) {
        Builder b = builder_after(module, user);
        ir_graft(&b, result, ir_zero(module, result->type));
    }
}

void make_global_constant(Module *module, Global *global) {
    if (global->has_no_derivative)
        return;
    global->has_no_derivative = true;
    OpList ops = all_ops(module);
    FOR_EACH (Op *const, op, ops)
        if (!global->is_constant && (*op)->operands.count &&
            op_operand(*op, 0) == ir_global_address(module, global))
            detach_loads(module, *op);
}

void make_member_constant(Module *module, const Field *member) {
    OpList ops = all_ops(module);
    FOR_EACH (Op *const, op, ops) {
        if ((*op)->code != OP_FIELD || (*op)->field != member)
            continue;
        detach_loads(module, *op);
        Builder b = builder_after(module, *op);
        ir_graft(&b, op_result(*op), ir_undefined(module, op_result(*op)->type));
    }
}

// ---- Likenesses ----

// The op that the library function is, for a function of this signature. OP_COUNT if there is none.
static Opcode library_op(const Type *signature, const char *name) {
    for (Opcode code = 0; code < OP_COUNT; code++) {
        const OpInfo *info = &op_info[code];
        size_t length = info->spelling ? strlen(info->spelling) : 0;
        if (!length || strncmp(name, info->spelling, length) != 0 ||
            info->operand_count != signature->parameters.count)
            continue;
        if (info->op_class == CLASS_MEMORY && code != OP_COPY && code != OP_FILL && !name[length])
            return code;
        bool is_uniform = info->op_class == CLASS_LIBM && info->result == RESULT_SAME &&
                          is_float(signature->element) && code != OP_JN && code != OP_YN;
        for (int i = 0; is_uniform && i < info->operand_count; i++)
            is_uniform = signature->parameters.items[i]->plain == signature->element->plain;
        if (is_uniform && strspn(name + length, "fl") == strlen(name + length) &&
            strlen(name) <= length + 1)
            return code;
    }
    return OP_COUNT;
}

static Op *heap_op_like(Builder *b, Opcode code, const Op *call) {
    const Type *block = ir_pointer_type(b, TYPE_VOID);
    ValueList operands = op_operand_values(b->module->context, call, 1);
    FOR_EACH (Value *, operand, operands)
        *operand =
            ir_convert(b, *operand, is_pointer((*operand)->type) ? block : ir_type(b, TYPE_SIZE));
    Op *op = ir_op(b, code, operands.count, operands.items);
    if (code != OP_FREE)
        op_add_result(b->module, op, block, NULL);
    return op;
}

static bool only_reads(const Type *signature) {
    FOR_EACH (const Type *const, parameter, signature->parameters)
        if (is_data_pointer(*parameter) && !((*parameter)->element->qualifiers & QUALIFIER_CONST))
            return false;
    return is_float(signature->element);
}

// A function that only computes a value keeps computing it. Any other is replaced by its model.
static void follow_model(Module *module, Op *call, Function *model, Opcode code) {
    Builder b = builder_after(module, call);
    ValueList arguments = op_operand_values(module->context, call, 1);
    const Op *like = NULL;
    if (model)
        like = ir_call(&b, model, arguments);
    else if (op_info[code].op_class == CLASS_MEMORY)
        like = heap_op_like(&b, code, call);
    else
        like = ir_op(&b, code, arguments.count, arguments.items);
    if (only_reads(op_callee(call)->signature)) {
        call->flags |= OP_FOR_VALUE;
        ir_graft(&b, op_result(call), op_result(like));
        return;
    }
    if (call->results.count && like->results.count)
        ir_replace_uses(op_result(call), ir_convert(&b, op_result(like), op_result(call)->type));
    op_abandon(module, call);
}

Function **stand_in_of(const Module *module, const Function *function) {
    static const MemoTable stand_ins = {sizeof(Function *)};
    return (Function **)side_record(module, &stand_ins, function);
}

Function *derived_in_place_of(const Module *module, Function *function) {
    Function *stand_in = *stand_in_of(module, function);
    return stand_in ? stand_in : function;
}

Function *add_stand_in(Module *module, Function *function) {
    Function *stand_in =
        module_add_function(module, format(module->context, "%s_like", function->name),
                            LINKAGE_INTERNAL, function->signature);
    stand_in->origin = ORIGIN_REWRITTEN;
    stand_in->location = function->location;
    stand_in->body = region_new(module);
    TypeList types = signature_argument_types(module, function->signature);
    FOR_EACH (const Type *const, type, types)
        region_add_argument(module, stand_in->body, *type, NULL);
    Builder b = builder_at_end(module, stand_in->body);
    b.location = function->location;
    ir_yield(&b, ir_call(&b, function, stand_in->body->arguments)->results);
    return stand_in;
}

void set_model(Module *module, Function *function, Function *model, const char *name) {
    bool is_library = !model || (model->linking.header ? is_system_symbol(model->linking)
                                                       : model->origin != ORIGIN_SOURCE_FILE);
    Opcode code = is_library ? library_op(function->signature, name) : OP_COUNT;
    model = code == OP_COUNT ? model : NULL;
    if (!model && code == OP_COUNT)
        fail(module->context, function->location,
             "no function named '%s' takes the arguments of '%s'", name, function->name);
    if (model && model->signature->plain != function->signature->plain)
        fail(module->context, model->location, "'%s' does not have the signature of '%s'", name,
             function->name);
    *stand_in_of(module, function) = add_stand_in(module, function);
    OpList ops = all_ops(module);
    FOR_EACH (Op *const, op, ops) {
        if ((*op)->code != OP_CALL || op_callee(*op) != function)
            continue;
        if (model && model->body && op_ancestor_in(*op, model->body))
            (*op)->flags |= OP_FOR_VALUE;
        else
            follow_model(module, *op, model, code);
    }
    function->derivation = DERIVE_AS_CONSTANT;
}

void redirect_to_stand_ins(Module *module, const Function *function) {
    FOR_EACH_NESTED_OP (op, function->body)
        if (op->code == OP_CALL && op_callee(op) && !(op->flags & OP_FOR_VALUE))
            op_set_callee(module, op, derived_in_place_of(module, op_callee(op)));
}

// ---- Sizes ----

ParameterSizeList *sizes_of(const Module *module, const Function *function) {
    static const MemoTable sizes = {sizeof(ParameterSizeList)};
    return side_record(module, &sizes, function);
}

Function *parameter_length(const Module *module, const Function *function, const char *path) {
    if (!path)
        return NULL;
    const char *route = canonical_route(module->context, path, strlen(path));
    FOR_EACH (const ParameterSize, size, *sizes_of(module, function))
        if (strcmp(size->parameter, route) == 0)
            return size->length;
    return NULL;
}

// A function that is only declared has no names for its parameters, but its lengths do.
Function *length_at_position(const Module *module, const Function *function, int position) {
    FOR_EACH (const ParameterSize, size, *sizes_of(module, function)) {
        const char *name =
            size->length->body ? size->length->body->arguments.items[position]->name : NULL;
        if (name && strcmp(size->parameter, name) == 0)
            return size->length;
    }
    return NULL;
}

// The function may take a buffer for its result first, and a K&R definition takes wider types.
Value *compute_length(Builder *b, const Function *length, ValueList arguments) {
    const ValueList *parameters = &length->body->arguments;
    ValueMap map = {.context = b->module->context};
    Value **argument = arguments.items + arguments.count - parameters->count;
    FOR_EACH (Value *const, parameter, *parameters)
        value_map_set(&map, *parameter, ir_convert(b, *argument++, (*parameter)->type));
    Value *count = clone_region_ops(b, length->body, &map).items[0];
    FOR_EACH_OP (op, length->body) // A second pass gets only values that have an origin.
        FOR_EACH (Value *const, result, op->results)
            value_map_get(&map, *result)->op->origin = b->origin;
    return count;
}
