// parse.h: reads the text that print.h writes, so that a pass can be tested on a few lines.
//
//     struct $point {x: double, y: double}
//     global internal constant @table: double[2] = {1.0, 0.5}
//     declare external library @puts: int(char const*) system_header "<stdio.h>"
//
//     function @sum(%p: $point const* restrict, %n: int) -> double {
//       %total: double = for 0, %n, 0.0 (%i: int, %sum: double) {
//         %item = index %p, %i
//         %x: double* = field %item .x
//         %term: double = load %x
//         %next = add.relaxed %sum, %term
//         yield %next
//       }
//       yield %total
//     }
//
// One op takes one line, and `#` starts a comment. Types read from left to right, and the basic
// ones are the ids of type.h in lower case. A result has a type only where ops.def says GIVEN. A
// constant that is not an int, a double or a bool has its type after it: `1:long`, `0:void*`,
// `undefined:float`. A suffix such as `.3` tells namesakes apart and is no part of the name. A
// function that is not declared is internal and has no signature. words.h lists what else a
// declaration or an op may say; `^.1` after an op is a label of its `scratch`. Typedef names,
// locations and comments are not kept, nor are side tables, call models and the origins of ops.
#ifndef ADC_IR_PARSE_H
#define ADC_IR_PARSE_H

#include "ir/ir.h"

// Fails at the first syntax error. It does not verify, and ops are located in `text`.
Module *ir_parse(Context *context, const char *text);

#endif
