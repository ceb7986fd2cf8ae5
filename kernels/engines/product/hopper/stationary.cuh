// The main loop for short rows that meet a long run of panels. A tile's products then take no
// longer than its epilogue, so four warpgroups of 64 rows run freely, and fill one another's gaps.
// The rows stay in registers, and the other operand comes through a ring of panels.
#ifndef GB_PRODUCT_HOPPER_STATIONARY_CUH
#define GB_PRODUCT_HOPPER_STATIONARY_CUH

#include "engines/product/hopper/multiply.cuh"
#include "engines/product/hopper/panel_ring.cuh"

constexpr int GB_STATIONARY_SLABS = 8; // the most in a row

using gb_stationary_ring = gb_panel_ring<48>;

// Calls body with the number of slabs as a constant. Each length of row has its own loop, since
// here every instruction beside the products counts.
template <int Most, typename Body>
static __device__ __forceinline__ void gb_with_slabs(int slabs, Body body)
{
    if (Most == 1 || slabs == Most) {
        body(std::integral_constant<int, Most>{});
    } else if constexpr (Most > 1) {
        gb_with_slabs<Most - 1>(slabs, body);
    }
}

// The warp's 16 rows from first_row, with zeros past their last slab. They are two groups of two
// cores, which lie together in each slab.
template <int Slabs>
static __device__ __forceinline__ void gb_load_stationary(uint4 (&fragments)[Slabs],
                                                          const gb_packed &rows, int first_row)
{
    constexpr int CORE = GB_CORE_BYTES / sizeof(uint32_t), SLAB = GB_SLAB_BYTES / sizeof(uint32_t);
    const uint32_t *first =
        reinterpret_cast<const uint32_t *>(rows.core_row<1>(first_row, 0)) + threadIdx.x % GB_WARP;
#pragma unroll
    for (int slab = 0; slab < Slabs; slab++) {
        const uint32_t *own = first + slab * SLAB;
        fragments[slab] = slab + 1 < Slabs || slab < rows.slabs
                              ? uint4{own[0], own[2 * CORE], own[CORE], own[3 * CORE]}
                              : uint4{};
    }
}

// Every thread of the block makes one, and all go through the same runs.
template <gb_panel_extra Extra>
class gb_stationary_loop : public gb_panel_feed<gb_stationary_ring, Extra> {
  public:
    __device__ gb_stationary_loop(const gb_packed &columns, const void *extras)
        : gb_panel_feed<gb_stationary_ring, Extra>(gb_shared_memory<gb_stationary_ring>(), columns,
                                                   extras)
    {
    }

    // Multiplies the warp's rows by the panels from begin to end. While the first are on their way
    // it calls load(fragments). For each it then calls start(sums, the panel's words), adds the
    // products to the sums, and calls take(sums, panel). Without words, the sums start at zero.
    template <typename Sum, int Slabs, typename Load, typename Start, typename Take>
    __device__ __forceinline__ void multiply(int begin, int end, Load load, Start start, Take take)
    {
        auto run = this->template start_run<Slabs, STAGES<Slabs>>(begin, end);
        uint4 fragments[Slabs];
        load(fragments);
        run.await();
#pragma unroll 1
        for (; run.panel < end; run.advance()) {
            Sum sums[2][GB_LANE_COLUMNS];
            start(sums, run.words());
            start_products(sums, fragments, run.slabs());
            run.fetch_in_turn();
            if (run.panel + 1 < end) {
                run.await(1); // while the warp would be idle anyway
            }
            gb_wgmma_wait<0>();
            gb_wgmma_pin(sums[0]);
            gb_wgmma_pin(sums[1]);
            run.release();
            take(sums, run.panel);
        }
    }

  private:
    template <int Slabs> static constexpr int STAGES = Slabs <= 3 ? 16 : Slabs <= 6 ? 8 : 4;

    template <typename Sum, int Slabs>
    static __device__ __forceinline__ void start_products(Sum (&sums)[2][GB_LANE_COLUMNS],
                                                          const uint4 (&fragments)[Slabs],
                                                          const void *panel)
    {
        const uint64_t first = gb_wgmma_descriptor(gb_shared_address(panel), GB_GROUP_BYTES);
        if constexpr (Extra == GB_WORDS) {
            gb_wgmma_pin(sums[0]);
            gb_wgmma_pin(sums[1]);
        }
        gb_wgmma_fence();
#pragma unroll
        for (int slab = 0; slab < Slabs; slab++) {
            gb_wgmma(sums[0], sums[1], fragments[slab], first + slab * GB_SLAB_BYTES / 16,
                     Extra == GB_WORDS || slab > 0);
        }
        gb_wgmma_commit();
    }
};

#endif
