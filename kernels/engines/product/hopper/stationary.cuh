// The main loop for short rows that meet a long run of panels. A tile's products then take no
// longer than its epilogue, so four warpgroups of 64 rows run freely, and fill one another's gaps.
// The rows stay in registers. A stage of the ring is a whole panel of the other operand. A producer
// warp would not find registers, so the warps take turns at that job.
#ifndef GB_PRODUCT_HOPPER_STATIONARY_CUH
#define GB_PRODUCT_HOPPER_STATIONARY_CUH

#include "engines/product/hopper/multiply.cuh"

constexpr int GB_STATIONARY_WARPS = 16;
constexpr int GB_STATIONARY_THREADS = GB_STATIONARY_WARPS * GB_WARP;
constexpr int GB_STATIONARY_SLABS = 8; // the most in a row

struct gb_panel_ring {
    static constexpr int MOST_STAGES = 16, SLABS = 48;

    alignas(128) char slabs[SLABS][GB_SLAB_BYTES];
    uint32_t words[MOST_STAGES][GB_PANEL_ROWS];
    gb_mbarrier filled[MOST_STAGES];  // keeps warps from a stage until its copies have landed
    gb_mbarrier emptied[MOST_STAGES]; // keeps the next copies from it until every warp has read it
};

// What a panel brings beside its slabs.
enum gb_panel_extra {
    GB_WORDS,     // a word for each row, from which the sums are started
    GB_LAST_SLAB, // a slab that follows or replaces its last, and the sums start at zero
};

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
template <gb_panel_extra Extra> class gb_stationary_loop {
  public:
    const int warp;

    __device__ gb_stationary_loop(const gb_packed &all_columns, const void *all_extras)
        : warp(__shfl_sync(GB_ALL_LANES, static_cast<int>(threadIdx.x) / GB_WARP, 0)),
          ring(gb_shared_memory<gb_panel_ring>()), columns(all_columns),
          extras(static_cast<const char *>(all_extras))
    {
        if (threadIdx.x < ring.MOST_STAGES) {
            gb_mbarrier_init(&ring.filled[threadIdx.x], 1);
            gb_mbarrier_init(&ring.emptied[threadIdx.x], RELEASERS);
        }
        __syncthreads(); // the barriers exist before anyone waits on them
    }

    // Multiplies the warp's rows by the panels from begin to end. While the first are on their way
    // it calls load(fragments). For each it then calls start(sums, the panel's words), adds the
    // products to the sums, and calls take(sums, panel).
    template <typename Sum, int Slabs, typename Load, typename Start, typename Take>
    __device__ __forceinline__ void multiply(int begin, int end, Load load, Start start, Take take)
    {
        if (warp < min(AHEAD<Slabs>, end - begin)) {
            fetch<Slabs>(taken + warp, begin + warp);
        }
        uint4 fragments[Slabs];
        load(fragments);
        int turn = begin + warp; // the next panel at which this warp fetches another
        await<Slabs>(taken);
#pragma unroll 1
        for (int panel = begin; panel < end; panel++, taken++) {
            const unsigned stage = taken % STAGES<Slabs>;
            Sum sums[2][GB_LANE_COLUMNS];
            start(sums, ring.words[stage]);
            start_products(sums, fragments, ring.slabs[stage * Slabs]);
            if (__builtin_expect(panel == turn, 0)) {
                turn += GB_STATIONARY_WARPS;
                if (panel + AHEAD<Slabs> < end) {
                    fetch<Slabs>(taken + AHEAD<Slabs>, panel + AHEAD<Slabs>);
                }
            }
            if (panel + 1 < end) {
                await<Slabs>(taken + 1); // while the warp would be idle anyway
            }
            gb_wgmma_wait<0>();
            gb_wgmma_pin(sums[0]);
            gb_wgmma_pin(sums[1]);
            if (Extra == GB_WORDS || gb_elect()) {
                gb_mbarrier_arrive(&ring.emptied[stage]);
            }
            take(sums, panel);
        }
    }

  private:
    // Each lane that reads words releases them itself, since racecheck does not follow a release
    // that is made on behalf of others.
    static constexpr int RELEASERS =
        Extra == GB_WORDS ? GB_STATIONARY_THREADS : GB_STATIONARY_WARPS;
    template <int Slabs> static constexpr int STAGES = Slabs <= 3 ? 16 : Slabs <= 6 ? 8 : 4;
    // The other stages let the warpgroups drift apart before a copy has to wait for the slowest.
    template <int Slabs> static constexpr int AHEAD = STAGES<Slabs> / 2;

    gb_panel_ring &ring;
    const gb_packed &columns;
    const char *extras;
    unsigned taken = 0; // panels, in all runs

    template <int Slabs> __device__ __forceinline__ void await(unsigned number)
    {
        gb_mbarrier_wait(&ring.filled[number % STAGES<Slabs>], number / STAGES<Slabs> % 2);
    }

    template <int Slabs> __device__ __forceinline__ void fetch(unsigned number, int64_t panel)
    {
        constexpr int OWN_SLABS = Extra == GB_WORDS ? Slabs : Slabs - 1;
        constexpr uint32_t BYTES = OWN_SLABS * GB_SLAB_BYTES;
        constexpr uint32_t EXTRA_BYTES = Extra == GB_WORDS ? sizeof ring.words[0] : GB_SLAB_BYTES;
        const unsigned stage = number % STAGES<Slabs>;
        gb_mbarrier *filled = &ring.filled[stage];
        gb_mbarrier_wait(&ring.emptied[stage], (number / STAGES<Slabs> + 1) % 2);
        if (gb_elect()) {
            void *extra = ring.words[stage];
            if constexpr (Extra == GB_WORDS) {
                gb_bulk_fence(); // the words were read by ordinary loads
            } else {
                extra = ring.slabs[stage * Slabs + OWN_SLABS];
            }
            gb_mbarrier_arrive_expecting(filled, BYTES + EXTRA_BYTES);
            if (BYTES > 0) {
                gb_bulk_load(ring.slabs[stage * Slabs], columns.slab(panel, 0), BYTES, filled);
            }
            gb_bulk_load(extra, extras + panel * EXTRA_BYTES, EXTRA_BYTES, filled);
        }
    }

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
