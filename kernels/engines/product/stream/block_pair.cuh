// Two blocks of a cluster that have made two parts of the same tile. Writing both parts and reading
// them again would take as long as several steps. So each block takes one of every lane's two rows,
// and the other sends it its sums for that.
#ifndef GB_PRODUCT_STREAM_BLOCK_PAIR_CUH
#define GB_PRODUCT_STREAM_BLOCK_PAIR_CUH

#include "engines/product/hopper/pipeline.cuh"

constexpr bool GB_CAN_PAIR_BLOCKS = CUDART_VERSION >= 12010; // see gb_cluster_store

// It lies in shared memory, and serves one tile.
class gb_block_pair {
  public:
    static __device__ unsigned own_half()
    {
        return blockIdx.x % 2;
    }

    // All threads of both blocks call this first.
    __device__ __forceinline__ void meet()
    {
        if (threadIdx.x == 0) {
            gb_mbarrier_init(&vacant, GB_CONSUMER_WARPS);
            gb_mbarrier_init(&received, 1);
            gb_mbarrier_arrive_expecting(&received, THREADS * GB_LANE_COLUMNS * sizeof(float));
        }
        gb_cluster_share_barriers();
    }

    // Each consumer calls this once it is done with `memory`, which then receives the sums. Only
    // the block's own half is right afterwards.
    __device__ __forceinline__ void add(float (&sums)[2][GB_LANE_COLUMNS], void *memory)
    {
        const unsigned own = own_half(), partner = 1 - own;
        float4 *slots = static_cast<float4 *>(memory) + threadIdx.x;
        __syncwarp(); // all lanes are done with it
        if (gb_elect()) {
            gb_cluster_arrive(gb_cluster_address(&vacant, partner));
        }
        gb_mbarrier_wait(&vacant, 0);
#pragma unroll
        for (int c = 0; c < GB_LANE_COLUMNS; c += 4) {
            const auto other = [&](int j) { return own ? sums[0][c + j] : sums[1][c + j]; };
            gb_cluster_store(gb_cluster_address(slots, partner) + c * THREADS * sizeof(float),
                             {other(0), other(1), other(2), other(3)},
                             gb_cluster_address(&received, partner));
        }
        gb_mbarrier_wait(&received, 0);
#pragma unroll
        for (int c = 0; c < GB_LANE_COLUMNS; c += 4) {
            const float4 four = slots[c / 4 * THREADS];
#pragma unroll
            for (auto &half : sums) {
                half[c] += four.x, half[c + 1] += four.y, half[c + 2] += four.z,
                    half[c + 3] += four.w;
            }
        }
    }

  private:
    static constexpr int THREADS = GB_CONSUMER_WARPS * GB_WARP;

    gb_mbarrier vacant;   // keeps this block's sums from the partner until it has room for them
    gb_mbarrier received; // keeps this block from the partner's sums until they have landed
};

#endif
