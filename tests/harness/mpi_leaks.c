// Fails a program whose own code leaves blocks allocated. The linker's --wrap leads only that
// code here, where a leak sanitizer would also report what MPI keeps.
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, *-non-const-global-*, *-identifier-naming)
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void __real_free(void *block);

static long live_blocks;

void *__wrap_malloc(size_t size) {
    live_blocks++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    live_blocks++;
    return __real_calloc(count, size);
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, *-non-const-global-*, *-identifier-naming)

// The lowest priority runs last, after the destructor that frees a generated file's spare blocks.
__attribute__((destructor(101))) static void report_leaks(void) {
    if (!live_blocks)
        return;
    (void)fprintf(stderr, "%ld blocks were not freed\n", live_blocks);
    _Exit(1);
}
