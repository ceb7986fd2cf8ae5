// The main loop of compute capability 8.0 and up, as the parameter that block.cuh describes.
#ifndef GB_PRODUCT_MMA_LOOP_CUH
#define GB_PRODUCT_MMA_LOOP_CUH

#include "engines/product/mma/multiply.cuh"

// No warp can get a whole step ahead of another, so the warpgroups cannot take turns.
struct gb_lockstep {
    __device__ explicit gb_lockstep(int /* warp */)
    {
    }

    __device__ void wait() const
    {
    }

    __device__ void hand_over() const
    {
    }
};

// Takes staged rows through registers, four values a lane.
struct gb_register_sender {
    static constexpr bool IS_ASYNCHRONOUS = false;

    template <typename ForEachRow>
    static __device__ __forceinline__ void send(int rows, ForEachRow for_each_row)
    {
        const int lane = threadIdx.x % GB_WARP;
        __syncwarp(); // lanes read what other lanes staged
        const auto send_row = [&](float *target, const float *source) {
            __stcs(reinterpret_cast<float4 *>(target) + lane,
                   reinterpret_cast<const float4 *>(source)[lane]);
        };
        // A constant count spares a branch for each row.
        if (__builtin_expect(rows == GB_FRAGMENT_ROWS<float>, 1)) {
            for_each_row(GB_FRAGMENT_ROWS<float>, send_row);
        } else {
            for_each_row(rows, send_row);
        }
    }

    static __device__ __forceinline__ void await_reads()
    {
    }
};

struct gb_mma_loop {
    static constexpr int THREADS = GB_MMA_THREADS;
    static constexpr bool DEFERS_TILES = false, PAIRS_BLOCKS = false;
    static constexpr size_t SHARED_BYTES = 99 << 10;
    template <int RowPanels> using ring = gb_mma_ring<RowPanels>;
    using ping_pong = gb_lockstep;
    using row_sender = gb_register_sender;

    static int64_t sum_error(int64_t terms)
    {
        const int64_t pairs = gb_ceil_div(terms, GB_SLAB_TERMS);
        return 2 * pairs < GB_MMA_LONG_SLABS ? 20 + pairs - 1 : 40 + gb_ceil_div(pairs, 2) - 1;
    }
};

#endif
