// marks.h: how the files of this folder are written, and what lets them compile as they stand.
//
// A helper is a piece of C that output carries if it uses it. It runs from a line such as
//
//     // HELPER adc_clamp for CUDA HIP needs <math.h> adc_bit_cast
//
// to the next. It is for every dialect unless it names some, and it may need headers and earlier
// helpers. Output gets only the comments between /* and */. adc knows a helper in its input by the
// tokens, so a change to them makes it refuse the output of earlier releases.
//
// A helper that has TYPED is made once for each float type. adc replaces the marks below as it
// copies the text, and the definitions here are for the linter. The .h files mix C++ and OpenCL C.
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define Scalar double // The float type.
#define TYPED(name) name  // The name or number, with that type's suffix: fabsf, 0.5f.
#define DEVICE(name) name // The GPU's function for that math op.
#define PTX_REGISTER "+d" // The constraint for a register of that type.
#define HAS_GARBAGE 1     // Whether some tape of the output has memory to release when it ends.
