// reciprocals.c: in loops, multiplies derivatives by a reciprocal instead of dividing each.
//
// A reciprocal overflows only if its divisor is subnormal, which a square root never is. Any other
// divisor is then scaled up first, and the products after, so that all stay in range.
#include "opt/passes.h"

#include "ir/builder.h"
#include "ir/format.h"
#include "support/pointer_map.h"

#include <math.h>

// The divisions of derivatives by one value, in one region.
typedef struct {
    OpList ops;
    int instructions;
} Divisions;

typedef ARRAY(Divisions *) DivisionsList;

static Value *shared_divisor(const Op *division) {
    Value *divisor = op_operand(division, 1), *scalar = ir_operand_of(divisor, OP_SPLAT);
    return scalar ? scalar : divisor;
}

static bool divides_derivative(const Op *op) {
    if (op->code != OP_DIV || op->flags != OP_RELAXED)
        return false;
    TypeKind kind = lane_type(op_result(op)->type)->kind;
    return kind == TYPE_FLOAT || kind == TYPE_DOUBLE;
}

static DivisionsList divisions_in(Context *context, const Region *region) {
    DivisionsList all = {0};
    PointerMap *by_divisor = NULL;
    FOR_EACH_OP (op, region) {
        if (!divides_derivative(op))
            continue;
        Divisions *divisions = pointer_map_find(by_divisor, shared_divisor(op));
        if (!divisions) {
            divisions = NEW(context, Divisions);
            pointer_map_set(context, &by_divisor, shared_divisor(op), divisions);
            PUSH(context, all, divisions);
        }
        PUSH(context, divisions->ops, op);
        divisions->instructions +=
            1 + (int)((type_size(op_result(op)->type) - type_size(shared_divisor(op)->type)) /
                      VECTOR_BYTES);
    }
    return all;
}

static long double least_normal(const Value *value) {
    return ldexpl(1, 1 - format_bias(format_of(lane_type(value->type))));
}

static bool is_never_subnormal(const Value *value) {
    return value->kind == VALUE_FLOAT ? fabsl(value->real) >= least_normal(value)
                                      : ir_defined_by(value, OP_SQRT) != NULL;
}

static Value *scale_for(Builder *b, Value *divisor) {
    Value *is_subnormal = ir_binary(b, OP_LT, ir_unary(b, OP_FABS, divisor),
                                    ir_constant(b, divisor, least_normal(divisor)));
    return ir_select(b, is_subnormal, ir_constant(b, divisor, 0x1p60), ir_constant(b, divisor, 1));
}

// Scaling pays later in vectors, where it is not the wait for a quotient that costs but the work.
static bool is_worth_sharing(const Divisions *divisions) {
    const Value *divisor = shared_divisor(divisions->ops.items[0]);
    return is_never_subnormal(divisor) ||
           divisions->instructions >= (is_lanes(divisor->type) ? 3 : 2);
}

static Value *times(Builder *b, Value *x, Value *factor) {
    return ir_mul(b, x,
                  x->type == factor->type ? factor : ir_splat(b, factor, lane_count(x->type)));
}

static void share_reciprocal(Module *module, OpList divisions) {
    Builder b = builder_before(module, divisions.items[0]);
    Value *divisor = shared_divisor(divisions.items[0]), *scale = NULL;
    if (!is_never_subnormal(divisor)) {
        scale = ir_named(scale_for(&b, divisor), "scale");
        divisor = ir_mul(&b, divisor, scale);
    }
    Value *inverse = ir_named(ir_div(&b, ir_constant(&b, divisor, 1), divisor), "inverse");
    FOR_EACH (Op *const, division, divisions) {
        b = builder_before(module, *division);
        b.flags |= OP_RELAXED;
        Value *product = times(&b, op_operand(*division, 0), inverse);
        op_replace(*division, scale ? times(&b, product, scale) : product);
    }
}

bool share_reciprocals(Module *module, Function *function) {
    bool is_changed = false;
    FOR_EACH_NESTED_OP (op, function->body) {
        for (int i = 0; i < op->region_count && op_innermost_loop(op); i++) {
            DivisionsList all = divisions_in(module->context, op->regions[i]);
            FOR_EACH (Divisions *const, divisions, all) {
                if (is_worth_sharing(*divisions)) {
                    share_reciprocal(module, (*divisions)->ops);
                    is_changed = true;
                }
            }
        }
    }
    return is_changed;
}
