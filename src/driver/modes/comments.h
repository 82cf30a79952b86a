// comments.h: what the comment above each generated function tells its caller.
#ifndef ADC_DRIVER_MODES_COMMENTS_H
#define ADC_DRIVER_MODES_COMMENTS_H

#include "driver/modes/modes.h"

// The lines about the shadows of a gradient, each after a newline.
const char *shadow_comment(Context *context, const Derivative *derivative);
const char *combined_comment(Context *context, const Derivative *derivative);
void comment_split(Context *context, const Derivative *derivative, const Split *split,
                   bool keeps_arguments);
const char *hvp_comment(Context *context, const Derivative *derivative);
const char *jacobian_comment(Context *context, const Derivative *derivative, MatrixOptions options);
const char *hessian_comment(Context *context, const Derivative *derivative, MatrixOptions options);

#endif
