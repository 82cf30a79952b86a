// entries.c: finds the entries of a sparse matrix. So far every entry may be one.
#include "driver/sparse/sparse.h"

#include "ir/helper.h"

void find_entries(Builder *b, const SparseCall *call) {
    Value *zero = ir_size(b->module, 0), *columns = call->sides.columns;
    Op *rows =
        ir_for(b, zero, call->asked->form == FORM_HESSIAN ? columns : call->sides.rows, "row");
    Builder outer = builder_within(b, rows->regions[0]);
    Op *row = ir_for(&outer, zero, columns, "column");
    Builder inner = builder_within(b, row->regions[0]);
    ir_call_helper(&inner, "adc_add_entry", NULL,
                   ARGUMENTS(call->plan, loop_counter(rows), loop_counter(row)));
}

Value *guard_entries(Builder *b, const SparseCall *call) {
    (void)call;
    return ir_bool(b->module, true);
}
