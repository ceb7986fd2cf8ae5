// Barriers at which arriving and waiting are separate, from compute capability 8.0.
#ifndef GB_PRODUCT_MBARRIER_CUH
#define GB_PRODUCT_MBARRIER_CUH

#include "engines/product/ptx.cuh"

// A barrier in shared memory. A phase ends when all arrivals, and all expected bytes, are in.
struct gb_mbarrier {
    uint64_t state;
};

static __device__ __forceinline__ void gb_mbarrier_init(gb_mbarrier *barrier, int arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(gb_shared_address(barrier)),
                 "r"(arrivals)
                 : "memory");
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); // the copy engine may use it
#endif
}

static __device__ __forceinline__ void gb_mbarrier_arrive(gb_mbarrier *barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(gb_shared_address(barrier))
                 : "memory");
}

// Arrives when the copies that this thread has started by cp.async have landed.
static __device__ __forceinline__ void gb_mbarrier_arrive_after_copies(gb_mbarrier *barrier)
{
    asm volatile(
        "cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(gb_shared_address(barrier))
        : "memory");
}

// Waits for the end of the phase of this parity. On a new barrier, parity 1 has ended already.
static __device__ __forceinline__ void gb_mbarrier_wait(gb_mbarrier *barrier, uint32_t parity)
{
    asm volatile("{\n"
                 ".reg .pred ended;\n"
#if __CUDA_ARCH__ >= 900
                 "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
#else
                 "again: mbarrier.test_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
#endif
                 "@!ended bra again;\n"
                 "}" ::"r"(gb_shared_address(barrier)),
                 "r"(parity)
                 : "memory");
}

#endif
