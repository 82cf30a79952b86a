// commands.c: what the help and the manual say of each command.
#include "cli/commands.h"

const char example_prototypes[] = "double loss(int n, const double *x);\n"
                                  "void step(int n, const double *x, double *y);\n"
                                  "double noisy(AdcRandom *random, double mean);\n";

const CommandHelp command_help[ADC_COMMAND_COUNT] = {
    [ADC_COMMAND_GRAD] = {"write f_grad, which computes f and its gradient",
                          "-f loss -o loss_grad.c --header loss_grad.h"},
    [ADC_COMMAND_VJP] = {"write f_vjp, the gradient for a seed that the caller gives",
                         "-f step --wrt x --out y -o step_vjp.c"},
    [ADC_COMMAND_JVP] = {"write f_jvp, which computes f and its derivative in a direction",
                         "-f step --width 4 -o step_jvp.c"},
    [ADC_COMMAND_HVP] = {"write f_hvp, the gradient and the Hessian times a direction",
                         "-f loss -o loss_hvp.c"},
    [ADC_COMMAND_JACOBIAN] = {"write f_jacobian, which fills the whole Jacobian",
                              "-f step --size 'x[n]' --size 'y[n]' -o step_jacobian.c"},
    [ADC_COMMAND_HESSIAN] = {"write f_hessian, which fills the gradient and the whole Hessian",
                             "-f loss --size 'x[n]' -o loss_hessian.c"},
    [ADC_COMMAND_CHECK] = {"build and run the derivatives, and compare with finite differences",
                           "-f loss --size 'x[n]' --set n=10"},
    [ADC_COMMAND_BATCH] = {"write f_batch, which runs f on many items as vector code",
                           "-f loss --uniform n -o loss_batch.c"},
    [ADC_COMMAND_TRUNCATE] = {"write f_truncate, which computes f in a narrower format",
                              "-f loss --to bf16 -o loss_bf16.c"},
    [ADC_COMMAND_TRACE] = {"write f_likelihood, f_trace and f_condition for a probabilistic model",
                           "-f noisy --grad -o noisy_trace.c"},
    [ADC_COMMAND_EXPAND] = {"write the source with its calls to Enzyme's entries replaced",
                            "-o model_ad.c"},
    [ADC_COMMAND_LOWER] = {"write f_lower, which is f as adc understands it", "-f loss"},
    [ADC_COMMAND_IR] = {"print the intermediate representation", "-f loss --stage grad"},
};
