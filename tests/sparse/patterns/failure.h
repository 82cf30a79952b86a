/* Has generated code jump back to the test where it would stop the program. */
#include <setjmp.h>

extern jmp_buf refusal;
#define ADC_FAIL(message) ((void)(message), longjmp(refusal, 1))
