// shared.c: lays out shared arrays in the one block that a launch provides.
//
// That takes those whose length is not constant, and all of them if they are too large to declare.
#include "gpu/lower/steps.h"
#include "opt/fold.h"

// In bytes. OpenCL has one limit for both kinds, which the launcher tests.
static const int64_t most_declared[DIALECT_COUNT] = {
    [DIALECT_CUDA] = 48 << 10, [DIALECT_HIP] = 64 << 10, [DIALECT_OPENCL] = INT64_MAX};

static OpList dynamic_arrays(const Module *module, const Function *kernel) {
    OpList all = region_ops_with(module->context, kernel->body, OP_SHARED), sized_late = {0};
    int64_t declared = 0;
    FOR_EACH (Op *const, op, all) {
        const Value *count = op_operand(*op, 0);
        const Type *element = op_result(*op)->type->element;
        if (ir_is_constant(count)) // It may need padding.
            declared += count->integer * type_size(element) + type_alignment(element) - 1;
        else
            PUSH(module->context, sized_late, *op);
    }
    return declared > most_declared[module->target.dialect] ? all : sized_late;
}

static Value *array_bytes(Sizer *sizer, const Op *op) {
    Builder *b = &sizer->b;
    Value *count = greatest_count(&sizer->estimator, op_operand(op, 0));
    if (!count)
        fail_with_advice(b->module->context, op->location,
                         "only the GPU knows how large this shared array is",
                         "have its length follow from the kernel's parameters");
    return aligned_bytes(b, op_result(op)->type->element, count);
}

Value *dynamic_shared_bytes(Sizer *sizer, const Function *kernel) {
    Value *total = NULL;
    OpList arrays = dynamic_arrays(sizer->b.module, kernel);
    FOR_EACH (Op *const, op, arrays) {
        Value *bytes = array_bytes(sizer, *op);
        total = total ? folded_binary(&sizer->b, OP_ADD, total, bytes) : bytes;
    }
    return total;
}

void replace_shared_counts(Module *module, Function *function, Value *shared_bytes) {
    OpList counts = region_ops_with(module->context, function->body, OP_SHARED_COUNT);
    FOR_EACH (Op *, op, counts) {
        Builder b = builder_before(module, *op);
        Value *size = folded_convert(&b, op_operand(*op, 0), shared_bytes->type);
        op_replace(*op, folded_convert(&b, ir_div(&b, shared_bytes, size), op_result(*op)->type));
    }
}

// The block of shared memory that the launch provides. In OpenCL it is a parameter, which is only
// as aligned as what it points to.
static Value *dynamic_block(Builder *b, Function *kernel) {
    Module *module = b->module;
    const Type *bytes = type_pointer(module->types, ir_type(b, TYPE_CHAR));
    if (!targets_opencl(module)) {
        Value *count = ir_undefined(module, ir_type(b, TYPE_SIZE));
        return ir_typed(b, OP_SHARED, bytes, 1, &count);
    }
    const Type *cell =
        type_qualified(module->types, type_block_unit(module->types), QUALIFIER_LOCAL);
    return ir_convert(
        b, append_parameter(module, kernel, type_pointer(module->types, cell), "shared"), bytes);
}

static void place_arrays(Device *device, Function *kernel) {
    OpList arrays = dynamic_arrays(device->module, kernel);
    Sizer sizer = sizer_within(device, kernel);
    Value *next = dynamic_block(&sizer.b, kernel);
    FOR_EACH (Op *, op, arrays) {
        ir_replace_uses(op_result(*op), ir_convert(&sizer.b, next, op_result(*op)->type));
        next = ir_index(&sizer.b, next, array_bytes(&sizer, *op));
        op_erase(*op);
    }
}

void place_shared_arrays(Device *device, Launch *launch) {
    Module *module = device->module;
    Function *kernel = launch->kernel;
    launch->reads_shared_bytes =
        region_ops_with(module->context, kernel->body, OP_SHARED_COUNT).count > 0;
    if (launch->reads_shared_bytes)
        replace_shared_counts(module, kernel,
                              append_parameter(module, kernel,
                                               type_stddef(module->types, TYPE_SIZE),
                                               "shared_bytes"));
    if (launch->shared_size)
        place_arrays(device, kernel);
}
