// Programmatic dependent launch: a kernel starts while the one before it in the stream still runs,
// which hides the gap between them. The kernel must call gb_await_earlier_kernels before it touches
// global memory. A variant's first kernel is launched in the ordinary way, so that a timed launch
// gets no head start. So is every kernel that was compiled for a compute capability below 9.0.
#ifndef GB_DEPENDENT_LAUNCH_CUH
#define GB_DEPENDENT_LAUNCH_CUH

#include <cuda_runtime.h>

// Lets the next kernel be launched, if that is a dependent one. A kernel that fills whole
// multiprocessors should not, since the next one's blocks would crowd onto those that are free
// first.
static __device__ __forceinline__ void gb_let_next_kernel_start()
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

static __device__ __forceinline__ void gb_await_earlier_kernels(bool let_next_start = true)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    if (let_next_start) {
        gb_let_next_kernel_start();
    }
}

// Whether the code that the current device runs has that wait in it. The device's capability does
// not tell, since a new GPU may be running PTX that was made for an old one.
template <typename Kernel> static inline bool gb_kernel_can_wait(Kernel *kernel)
{
    static thread_local int known_device = -1;
    static thread_local bool can_wait;
    int device = 0;
    cudaFuncAttributes attributes;
    cudaGetDevice(&device);
    if (device != known_device) {
        const bool found = cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess;
        can_wait = found && attributes.ptxVersion >= 90;
        known_device = found ? device : -1;
    }
    return can_wait;
}

// Clusters of more than one block need compute capability 9.0.
template <typename... Parameters, typename... Arguments>
static inline void gb_launch_dependent_clusters(unsigned cluster_blocks,
                                                void (*kernel)(Parameters...), dim3 grid,
                                                dim3 block, size_t shared_bytes,
                                                cudaStream_t stream, const Arguments &...arguments)
{
    cudaLaunchAttribute attributes[] = {{.id = cudaLaunchAttributeProgrammaticStreamSerialization},
                                        {.id = cudaLaunchAttributeClusterDimension}};
    attributes[0].val.programmaticStreamSerializationAllowed = 1;
    attributes[1].val.clusterDim = {cluster_blocks, 1, 1};
    const unsigned count = cluster_blocks > 1 ? 2 : gb_kernel_can_wait(kernel) ? 1 : 0;
    const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, attributes, count};
    cudaLaunchKernelEx(&config, kernel, arguments...);
}

template <typename... Parameters, typename... Arguments>
static inline void gb_launch_dependent(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                       size_t shared_bytes, cudaStream_t stream,
                                       const Arguments &...arguments)
{
    gb_launch_dependent_clusters(1, kernel, grid, block, shared_bytes, stream, arguments...);
}

#endif
