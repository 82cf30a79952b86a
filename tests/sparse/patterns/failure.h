/* Has generated code call the test where it would stop the program. */
_Noreturn void refuse(const char *message);
#define ADC_FAIL(message) refuse(message)
