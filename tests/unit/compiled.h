// compiled.h: builds C text with GCC and with Clang, under their warnings, and runs it.
#ifndef ADC_TESTS_COMPILED_H
#define ADC_TESTS_COMPILED_H

#include "unit.h"

#include <stdio.h>

// The program must exit with 0. `flags` come before the file, so `-x c++` works.
static inline void assert_runs(Context *context, const char *flags, const char *source) {
    const char *script = format(
        context,
        "folder=$(mktemp -d) && trap 'rm -r \"$folder\"' EXIT && cd \"$folder\" && cat >test.c &&\n"
        "clang=$(for name in clang-19 $(seq -f clang-%%g 30 -1 17) clang; do\n"
        "    command -v $name && break; done) &&\n"
        "for cc in \"${ADC_GCC:-gcc}\" \"${ADC_CLANG:-$clang}\"; do\n"
        "    \"$cc\" -Wall -Wextra -Werror -ffp-contract=off %s test.c -lm && ./a.out || exit\n"
        "done",
        flags);
    FILE *shell = popen(script, "w"); // NOLINT(cert-env33-c): the command is ours.
    bool is_written = shell && fputs(source, shell) >= 0;
    if (!shell || pclose(shell) != 0 || !is_written) {
        (void)fputs(source, stderr);
        fail_test("that program failed\n");
    }
}

#define SANITIZED "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"

#endif
