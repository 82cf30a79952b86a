// request.c: refuses a request that is wrong whatever its files hold.
#include "driver/compile.h"

#include "driver/batch.h"
#include "driver/checkpoints.h"
#include "driver/derivatives.h"
#include "driver/directives.h"
#include "driver/names.h"
#include "driver/targets.h"
#include "driver/trace/trace.h"
#include "driver/truncate.h"

#include <string.h>

void check_request(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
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
    if (request->command == ADC_COMMAND_EXPAND &&
        (request->header_path || request->functions.count))
        fail(context, nowhere, "'expand' takes no functions, and writes no header");
    if (request->freestanding && request->split)
        fail(context, nowhere, "--split keeps its tape on the heap, which --freestanding has not");
    if (request->freestanding && request->parallel)
        fail(context, nowhere, "--parallel needs OpenMP and a heap, which --freestanding has not");
    check_derivative_options(context, request);
    check_checkpoints(context, request);
    check_batch_request(context, request);
    check_trace_request(context, request);
    check_truncate_request(context, request);
    check_target_request(context, request);
    parse_directives(context, request);
    parse_settings(context, request);
}
