// shared.c: lays out the shared arrays that a launch sizes, in the one block that it provides.
#include "gpu/lower/steps.h"
#include "opt/fold.h"

static bool is_dynamic(const Op *op) {
    return op->code == OP_SHARED && !ir_is_constant(op_operand(op, 0));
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
    FOR_EACH_OP (op, kernel->body) {
        if (!is_dynamic(op))
            continue;
        Value *bytes = array_bytes(sizer, op);
        total = total ? ir_add(&sizer->b, total, bytes) : bytes;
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

// The block of shared memory that the launch provides. In OpenCL it is a parameter, which points to
// long so that it is aligned.
static Value *dynamic_block(Builder *b, Function *kernel) {
    Module *module = b->module;
    const Type *bytes = type_pointer(module->types, ir_type(b, TYPE_CHAR));
    if (!targets_opencl(module)) {
        Value *count = ir_undefined(module, ir_type(b, TYPE_SIZE));
        return ir_typed(b, OP_SHARED, bytes, 1, &count);
    }
    const Type *cell = type_qualified(module->types, ir_type(b, TYPE_LONG), QUALIFIER_LOCAL);
    return ir_convert(
        b, append_parameter(module, kernel, type_pointer(module->types, cell), "shared"), bytes);
}

static void place_arrays(Device *device, Function *kernel) {
    Sizer sizer = sizer_within(device, kernel);
    Value *next = dynamic_block(&sizer.b, kernel);
    OpList arrays = region_ops_with(device->module->context, kernel->body, OP_SHARED);
    FOR_EACH (Op *, op, arrays) {
        if (!is_dynamic(*op))
            continue;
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
