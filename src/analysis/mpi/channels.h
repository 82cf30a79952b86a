// channels.h: which MPI calls of a program may meet, on this rank or another.
//
// Every rank runs the same program, so what is decided for a channel holds at both ends of each of
// its messages, whichever branches the ranks take and whatever their buffers are.
#ifndef ADC_ANALYSIS_MPI_CHANNELS_H
#define ADC_ANALYSIS_MPI_CHANNELS_H

#include "analysis/memory/views.h"
#include "analysis/mpi/calls.h"

typedef enum {
    PAYLOAD_INTEGERS,
    PAYLOAD_FLOATS,
    PAYLOAD_DOUBLES,
    PAYLOAD_OTHER, // Bytes, a derived datatype, or one that is not known.
} Payload;

// A call that sends or receives. It is never in a function that the user says is constant.
typedef struct Endpoint {
    Op *call;
    const CallModel *function; // Null for a send or receive that adc knows only by its name.
    Value *sent, *received;    // Its buffers; either may be null.
    Payload payload;
    const struct Endpoint *leader; // Stands for its channel.
} Endpoint;

typedef struct {
    const Program *program;
    ARRAY(Endpoint) endpoints;
} Channels;

const Channels *analyze_channels(const Program *program, const Views *views);

const Endpoint *endpoint_of(const Channels *channels, const Op *call); // Null if it is none.
bool is_pair(const Endpoint *endpoint);                                // Or else a collective.
bool may_be_in_place(const Endpoint *endpoint); // It sends from the buffer that it receives into.
// Whether some call of the program may receive what the endpoint sends, or else send what it gets.
bool has_counterpart(const Channels *channels, const Endpoint *endpoint, bool as_sender);
// Whether the call, a receive or a probe, may see what the endpoint sends, going by their tags.
bool may_receive_from(const Channels *channels, const Op *call, const Endpoint *sender);

bool picks_extremes(const Program *program, const Op *call); // It reduces, by no sum.

bool may_address_floats(const Views *views, const Value *buffer); // By its type, or by a pun.
bool carries_only_integers(const Views *views, const Value *buffer, const Value *type); // Or null.

// What a value always is, as far as casts and calls show: a constant, say.
Value *sole_source(const Program *program, Value *value);

#endif
