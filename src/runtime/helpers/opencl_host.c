// opencl_host.c: builds and launches OpenCL kernels from the host.
#include <stdatomic.h>
#include <stdlib.h>

extern const char *adc_source[1]; // Output defines it, with the kernels' text.

// HELPER adc_launch for C needs <stdatomic.h> <stdlib.h>
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

/* The source, built for one device. It keeps its context, and is never released. */
struct adc_program {
    struct adc_program *next;
    cl_context context;
    cl_device_id device;
    cl_program program;
};

static cl_int adc_build(struct adc_program *built) {
    cl_int status;
    cl_uint count = sizeof adc_source / sizeof *adc_source;
    built->program = clCreateProgramWithSource(built->context, count, adc_source, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    status = clBuildProgram(built->program, 1, &built->device, "-cl-std=CL1.2", NULL, NULL);
    if (status != CL_SUCCESS)
        clReleaseProgram(built->program);
    return status;
}

static cl_int adc_find_program(cl_command_queue queue, cl_program *program) {
    static struct adc_program *_Atomic programs;
    struct adc_program key = {programs, NULL, NULL, NULL}, *found = key.next;
    if (clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof key.context, &key.context, NULL) ||
        clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof key.device, &key.device, NULL))
        return CL_INVALID_COMMAND_QUEUE;
    while (found && (found->context != key.context || found->device != key.device))
        found = found->next;
    if (!found) {
        found = malloc(sizeof *found);
        cl_int status = found ? adc_build(&key) : CL_OUT_OF_HOST_MEMORY;
        if (status != CL_SUCCESS) {
            free(found);
            return status;
        }
        *found = key;
        while (!atomic_compare_exchange_weak(&programs, &found->next, found))
            continue;
    }
    *program = found->program;
    return CL_SUCCESS;
}

/* Not every platform refuses a kernel that needs more local memory than there is. */
static cl_int adc_check_local_memory(cl_kernel kernel, size_t given, cl_command_queue queue) {
    cl_device_id device = NULL;
    cl_ulong needed = 0, size = 0;
    if (clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL) ||
        clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof size, &size, NULL) ||
        clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof needed, &needed,
                                 NULL))
        return CL_INVALID_COMMAND_QUEUE;
    return needed <= size && given <= size ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

typedef struct {
    size_t size;
    const void *value;
} adc_argument;

static int adc_launch(const char *name, const unsigned grid[3], const unsigned block[3],
                      const adc_argument *arguments, cl_uint count, cl_command_queue queue) {
    const adc_argument *last = &arguments[count - 1]; /* Local memory has no value. */
    cl_program program = NULL;
    cl_int status = adc_find_program(queue, &program);
    cl_kernel kernel = status == CL_SUCCESS ? clCreateKernel(program, name, &status) : NULL;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
    if (status == CL_SUCCESS)
        status = adc_check_local_memory(kernel, last->value ? 0 : last->size, queue);
    size_t local[3] = {block[0], block[1], block[2]};
    size_t global[3] = {grid[0] * local[0], grid[1] * local[1], grid[2] * local[2]};
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL);
    if (kernel)
        clReleaseKernel(kernel);
    return status;
}

// HELPER adc_buffer_size for C needs adc_launch
static size_t adc_buffer_size(cl_mem buffer) {
    size_t size = 0;
    if (buffer)
        clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    return size;
}
