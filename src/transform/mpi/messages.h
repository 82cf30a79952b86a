// messages.h: what the sweeps do for MPI.
#ifndef ADC_TRANSFORM_MPI_MESSAGES_H
#define ADC_TRANSFORM_MPI_MESSAGES_H

#include "transform/derive/subject/workspace.h"
#include "transform/derive/sweeps/sweep.h"

// ---- problems.c ----

Problem find_message_problem(const Activity *activity, Op *call); // Of any call to MPI.

// ---- messages.c ----

_Noreturn void refuse_repeated_exchange(Context *context, Location location);
// The rule of that name after "mpi_", in the payload's precision if it has more than one.
Function *mpi_rule(const Module *module, const char *stem, Payload payload);
Value *take_zeroed_from_tape(const Sweep *sweep, Builder *b, const Type *pointer, Value *count);

// ---- mailbox.c ----

// Whether the function's variants take the mailbox after their other arguments.
bool takes_mailbox(const Activity *activity, const Function *function);
const Type *mailbox_type(const Module *module); // A pointer.

// Whether a receive may be given wildcards that the program does not name, and so has no fence for.
bool may_hide_wildcards(const Program *program, const Op *call);
// These do nothing unless the sweep is of the entry's body, and it has messages between two ranks.
void open_mailbox(Sweep *sweep, const Builder *b);
void end_forward_messages(const Sweep *sweep, const Builder *b);
void end_reverse_messages(const Sweep *sweep, const Builder *b);

#endif
