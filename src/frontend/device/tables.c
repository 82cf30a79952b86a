// tables.c: passes the `__constant__` memory that the host fills as parameters.
//
// Output is compiled apart from its source, and so cannot name the source's memory.
#include "frontend/device/device.h"

#include "ir/builder.h"

static bool *hosts_table_mark(const Module *module, const void *global_or_argument) {
    static const MemoTable marks = {sizeof(bool)};
    return side_record(module, &marks, global_or_argument);
}

void mark_hosts_table(Module *module, const Global *global) {
    *hosts_table_mark(module, global) = true;
}

bool is_hosts_table(const Module *module, const Value *argument) {
    return *hosts_table_mark(module, argument);
}

static bool is_address_of(void *global, Value *value) {
    return value->kind == VALUE_GLOBAL && value->global == global;
}

static FunctionList readers_of(Module *module, Global *table) {
    FunctionList readers = {0};
    FOR_EACH (Function *const, function, module->functions) {
        FunctionList reached = reachable_functions(module, *function);
        bool reads = false;
        FOR_EACH (Function *const, callee, reached)
            reads = reads ||
                    visit_addresses(ir_function_address(module, *callee), is_address_of, table);
        if (reads && (*function)->body)
            PUSH(module->context, readers, *function);
    }
    return readers;
}

static bool is_among(FunctionList functions, const Value *value) {
    return value->kind == VALUE_FUNCTION && function_list_contains(functions, value->function);
}

// A function that is called through a pointer has to keep its signature.
static bool are_only_called(FunctionList readers) {
    FOR_EACH (Function *const, reader, readers)
        FOR_EACH_NESTED_OP (op, (*reader)->body)
            for (int i = op->code == OP_CALL; i < op->operands.count; i++)
                if (is_among(readers, op_operand(op, i)))
                    return false;
    return true;
}

static const Type *read_only(TypeTable *types, const Type *type) {
    if (type->kind != TYPE_ARRAY)
        return type_qualified(types, type, QUALIFIER_CONST);
    return type_sequence(types, TYPE_ARRAY, read_only(types, type->element), type->length);
}

static void add_parameter(Module *module, Function *reader, const Global *table) {
    const Type *type =
        table->declared->kind == TYPE_ARRAY ? table->declared->element : table->declared;
    type = type_pointer(module->types, read_only(module->types, type));
    type = type_qualified(module->types, type, QUALIFIER_RESTRICT);
    *hosts_table_mark(module, append_parameter(module, reader, type, table->name)) = true;
    reader->address = NULL; // Its type has changed.
}

static void use_parameter(Module *module, Function *reader, Global *table, FunctionList readers) {
    Value *argument = LAST(reader->body->arguments);
    FOR_EACH_NESTED_OP (op, reader->body) {
        Builder b = builder_before(module, op);
        for (int i = 0; i < op->operands.count; i++)
            if (is_address_of(table, op_operand(op, i)))
                op_set_operand(op, i, ir_convert(&b, argument, op_operand(op, i)->type));
        if (op->code == OP_CALL && is_among(readers, op_operand(op, 0))) {
            op_set_callee(module, op, op_callee(op));
            op_add_operand(module, op, argument);
        }
    }
}

void pass_hosts_tables(Module *module) {
    FOR_EACH (Global *const, table, module->globals) {
        if ((*table)->is_defined || !*hosts_table_mark(module, *table))
            continue;
        FunctionList readers = readers_of(module, *table);
        if (!are_only_called(readers))
            continue;
        FOR_EACH (Function *const, reader, readers)
            add_parameter(module, *reader, *table);
        FOR_EACH (Function *const, reader, readers)
            use_parameter(module, *reader, *table, readers);
    }
}
