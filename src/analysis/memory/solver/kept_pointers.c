// kept_pointers.c: follows pointers through the records that a first sweep leaves for a second.
//
// Only the sweeps touch such a record, and they name its members. So if one op stores a member,
// each load of it gives what that op stored, and shares its set. The loads through a pointer that
// may lead to many objects are then worked out once, and not again for every record that the
// pointer is in.
#include "analysis/memory/solver/solver.h"

typedef struct {
    const Op *store;
    bool is_unclear; // Another op stores it too, or its address is passed on.
} MemberWriter;

static MemberWriter *writer_of(const PointerSolver *solver, const Field *member) {
    static const MemoTable writers = {sizeof(MemberWriter)};
    return memo_record(solver->memo, &writers, MEMO_KEY((uintptr_t)member));
}

static bool names_kept_pointer(const Op *op) {
    return op && op->code == OP_FIELD && op->field->record->holds_kept_values &&
           is_pointer(op->field->declared);
}

void find_kept_pointers(PointerSolver *solver) {
    FOR_EACH (Op *const, op, solver->program->ops) {
        if (!names_kept_pointer(*op))
            continue;
        MemberWriter *writer = writer_of(solver, (*op)->field);
        FOR_EACH_USE (use, op_result(*op))
            if (use->user->code == OP_STORE && use->position == 0 && !writer->store)
                writer->store = use->user;
            else if (use->user->code != OP_LOAD)
                writer->is_unclear = true;
    }
}

Value *kept_pointer_at(const PointerSolver *solver, const Value *address) {
    if (!names_kept_pointer(address->op))
        return NULL;
    const MemberWriter *writer = writer_of(solver, address->op->field);
    return writer->store && !writer->is_unclear ? op_operand(writer->store, 1) : NULL;
}

bool has_foreign_records(const PointerSolver *solver) {
    FOR_EACH (const SetId, records, solver->kept_records)
        FOR_EACH_BIT (member, members_of(solver->graph, *records))
            if (!solver_object(solver, solver->referents.items[member].object)->object.allocation)
                return true;
    return false;
}
