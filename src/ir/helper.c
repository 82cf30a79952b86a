// helper.c: declares each helper that generated code calls by its name.
#include "ir/helper.h"

#include <string.h>

static HelperName *name_record(const Module *module, const Function *function) {
    static const MemoTable names = {sizeof(HelperName)};
    return side_record(module, &names, function);
}

HelperName helper_name(const Module *module, const Function *function) {
    return *name_record(module, function);
}

static Function *declare_helper(Module *module, HelperName name, const Type *signature) {
    static const MemoTable lists = {sizeof(FunctionList)};
    static const Header none = {.is_system = true};
    FunctionList *declared = side_record(module, &lists, module);
    FOR_EACH (Function *const, function, *declared) {
        HelperName other = helper_name(module, *function);
        if (strcmp(other.name, name.name) == 0 && other.precision == name.precision)
            return *function;
    }
    const char *suffix = name.precision ? type_libm_suffix(name.precision) : "";
    Function *helper = module_add_function(
        module, format(module->context, "%s%s", name.name, suffix), LINKAGE_EXTERNAL, signature);
    helper->origin = ORIGIN_LIBRARY;
    helper->linking.header = &none;
    *name_record(module, helper) = name;
    PUSH(module->context, *declared, helper);
    return helper;
}

Value *ir_call_typed_helper(Builder *b, HelperName name, const Type *result, int count,
                            Value *const *arguments) {
    Module *module = b->module;
    TypeList types = {0};
    for (int i = 0; i < count; i++)
        PUSH(module->context, types, arguments[i]->type);
    Function *helper = declare_helper(
        module, name,
        type_function(module->types, result ? result : ir_type(b, TYPE_VOID), types, false));
    ValueList converted = {0};
    for (int i = 0; i < count; i++)
        PUSH(module->context, converted,
             ir_convert(b, arguments[i], helper->signature->parameters.items[i]));
    const Op *call = ir_call(b, helper, converted);
    return result && call->results.count ? ir_convert(b, op_result(call), result->plain) : NULL;
}

Value *ir_call_helper(Builder *b, const char *name, const Type *result, int count,
                      Value *const *arguments) {
    return ir_call_typed_helper(b, (HelperName){name, NULL}, result, count, arguments);
}
