// What the main loops have in common: one persistent block a multiprocessor, in which eight warps
// multiply. A kernel that serves several architectures takes its main loop as a parameter, `Loop`,
// from hopper/loop.cuh or mma/loop.cuh. That has:
//
//     THREADS        in a block
//     SHARED_BYTES   the most that a block can have on every GPU that the loop serves
//     DEFERS_TILES   whether another kernel makes the tiles with many untrusted dot products
//     PAIRS_BLOCKS   whether its blocks can be paired, as pairing.cuh describes
//     ring<Panels>   the operands' shared memory, for tiles with that many panels of rows. Its type
//                    selects gb_run_pipeline, whose reader's type selects gb_multiply
//     ping_pong      how the two warpgroups take turns at a part of their work, if they do
//     row_sender     how staged rows of results get to global memory
//     sum_error(d)   the most that summing d split terms can lose, in the units u A of
//                    docs/kernels/split-precision.md
#ifndef GB_PRODUCT_BLOCK_CUH
#define GB_PRODUCT_BLOCK_CUH

#include "engines/dependent_launch.cuh"
#include "engines/product/fragment.cuh"
#include "engines/product/pairing.cuh"
#include "engines/product/ptx.cuh"

constexpr int GB_CONSUMER_WARPS = 8;
// With a warpgroup of producers beside them.
constexpr int GB_PIPELINE_THREADS = GB_CONSUMER_WARPS * GB_WARP + GB_WARPGROUP;

// A kernel's dynamic shared memory, as the struct that describes it.
template <typename Shared> static __device__ __forceinline__ Shared &gb_shared_memory()
{
    extern __shared__ __align__(128) char gb_shared_bytes[];
    // Without the shuffle, the compiler would work out the address again at each use.
    const uint32_t address = __shfl_sync(GB_ALL_LANES, gb_shared_address(gb_shared_bytes), 0);
    return *static_cast<Shared *>(__cvta_shared_to_generic(address));
}

// Starts a block on each multiprocessor, or one for each piece of work if those are fewer.
template <typename Shared, typename Job>
static inline void gb_launch_pipeline(const gb_call *call, void (*kernel)(Job), int64_t pieces,
                                      const Job &job, int threads, gb_pairing pairing = {})
{
    const int processors = call->hardware->processors;
    const int blocks = pieces < processors ? static_cast<int>(pieces) : processors;
    gb_allow_shared(call, kernel, sizeof(Shared));
    gb_launch_dependent_clusters(pairing.width(), kernel, blocks & -pairing.width(), threads,
                                 sizeof(Shared), gb_stream(call), job);
}

template <typename Loop, typename Shared, typename Job>
static inline void gb_launch_loop(const gb_call *call, void (*kernel)(Job), int64_t pieces,
                                  const Job &job, gb_pairing pairing = {})
{
    static_assert(sizeof(Shared) <= Loop::SHARED_BYTES);
    gb_launch_pipeline<Shared>(call, kernel, pieces, job, Loop::THREADS, pairing);
}

// Whether f64 products outrun f32 sums term by term. Other GPUs have about 1/64 of the f32 rate.
static inline bool gb_has_fast_f64(const gb_call *call)
{
    const int capability = call->hardware->capability;
    return capability == 80 || capability == 90 || capability == 100;
}

#endif
