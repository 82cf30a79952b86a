// request.c: refuses a request that is wrong whatever its files hold.
#include "driver/driver.h"

#include <string.h>

static const Location nowhere = {0};

// The command line refuses these sooner. A caller of the library can still ask for them.
static void check_applicable(Context *context, const AdcRequest *request) {
    if ((unsigned)request->direction > ADC_DIRECTION_REVERSE)
        fail(context, nowhere, "unknown direction");
    if (request->with_gradient && !takes_option(request, "--grad"))
        fail(context, nowhere, "--grad applies only to 'batch' and 'trace'");
    if (request->signature_path && !takes_option(request, "--signature"))
        fail(context, nowhere, "--signature applies only to derivatives and to 'lower'");
    if (request->is_flat && !takes_option(request, "--flat"))
        fail(context, nowhere, "--flat applies only to 'trace'");
    if (request->converts_arrays && !takes_option(request, "--arrays"))
        fail(context, nowhere, "--arrays applies only to 'truncate'");
}

static void check_sparse(Context *context, const AdcRequest *request) {
    if ((unsigned)request->sparse > ADC_CSC)
        fail(context, nowhere, "unknown layout");
    if (request->index_type && !request->sparse)
        fail(context, nowhere, "--index-type needs --sparse");
    if (!request->sparse)
        return;
    if (!takes_option(request, "--sparse"))
        fail(context, nowhere, "--sparse applies only to 'jacobian', 'hessian' and 'check'");
    if (request->is_column_major)
        fail(context, nowhere, "--column-major is for a dense matrix; use --sparse csc alone");
    if (request->freestanding)
        fail(context, nowhere,
             "--sparse keeps its pattern on the heap, which --freestanding has not");
    if (requested_target(request).dialect != DIALECT_C)
        fail(context, nowhere, "--sparse keeps its pattern on the heap, so its only --target is c");
}

void check_request(Context *context, const AdcRequest *request) {
    if ((unsigned)request->command >= ADC_COMMAND_COUNT ||
        (unsigned)request->stage >= ADC_STAGE_COUNT)
        fail(context, nowhere, "unknown command or stage");
    if (request->files.count == 0 && !request->build_directory && !request->converts_arrays)
        fail(context, nowhere, "no input files");
    if (request->name && !is_identifier(request->name))
        fail(context, nowhere, "--name '%s' is not a C identifier", request->name);
    for (int i = 1; request->name && i < request->functions.count; i++)
        if (strcmp(request->functions.items[i], request->functions.items[0]) != 0)
            fail(context, nowhere, "--name names one function, but -f asks for several");
    if (request->freestanding && request->split)
        fail(context, nowhere, "--split keeps its tape on the heap, which --freestanding has not");
    if (request->freestanding && request->parallel)
        fail(context, nowhere, "--parallel needs OpenMP and a heap, which --freestanding has not");
    if (request->width < 0 || request->width > MOST_LANES)
        fail(context, nowhere, "--width is at most %d", MOST_LANES);
    int bytes = request->vector_bytes;
    if (bytes && bytes != NARROW_VECTOR_BYTES && bytes != VECTOR_BYTES &&
        bytes != WIDE_VECTOR_BYTES)
        fail(context, nowhere, "--vector-bytes is 16, 32 or 64");
    if (request->tape_budget < 0)
        fail(context, nowhere, "--tape-budget is a positive number of bytes");
    if (request->keeps_arguments && !request->split)
        fail(context, nowhere, "--keep-arguments needs --split");
    check_applicable(context, request);
    check_checkpoints(context, request);
    if (command_of(request)->validate)
        command_of(request)->validate(context, request);
    check_target_request(context, request);
    check_sparse(context, request);
    parse_directives(context, request);
}
