// A ring whose stages are whole panels of short rows, for a block of four warpgroups that all
// multiply. A producer warp would not find registers, so the warps take turns at that job.
#ifndef GB_PRODUCT_HOPPER_PANEL_RING_CUH
#define GB_PRODUCT_HOPPER_PANEL_RING_CUH

#include "engines/product/hopper/ptx.cuh"
#include "engines/product/operands/packed.cuh"

constexpr int GB_FEED_WARPS = 16;
constexpr int GB_FEED_THREADS = GB_FEED_WARPS * GB_WARP;

template <int Slabs> struct gb_panel_ring {
    static constexpr int MOST_STAGES = 16;

    alignas(128) char slabs[Slabs][GB_SLAB_BYTES];
    uint32_t words[MOST_STAGES][GB_PANEL_ROWS];
    gb_mbarrier filled[MOST_STAGES];  // keeps warps from a stage until its copies have landed
    gb_mbarrier emptied[MOST_STAGES]; // keeps the next copies from it until every warp has read it
};

// What a panel brings beside its slabs.
enum gb_panel_extra {
    GB_WORDS,     // a word for each row
    GB_LAST_SLAB, // a slab that follows or replaces its last
};

// Every thread of the block makes one, and all go through the same runs of panels.
template <typename Ring, gb_panel_extra Extra> class gb_panel_feed {
  public:
    const int warp;

    __device__ gb_panel_feed(Ring &shared_ring, const gb_packed &all_panels, const void *all_extras)
        : warp(__shfl_sync(GB_ALL_LANES, static_cast<int>(threadIdx.x) / GB_WARP, 0)),
          ring(shared_ring), panels(all_panels), extras(static_cast<const char *>(all_extras))
    {
        if (threadIdx.x < ring.MOST_STAGES) {
            gb_mbarrier_init(&ring.filled[threadIdx.x], 1);
            gb_mbarrier_init(&ring.emptied[threadIdx.x], RELEASERS);
        }
        __syncthreads(); // the barriers exist before anyone waits on them
    }

    // A warp's place in a run. For each panel it calls await, fetch_in_turn, release and advance.
    template <int Slabs, int Stages> struct run {
        // The other stages let the warpgroups drift apart before a copy has to wait for the
        // slowest.
        static constexpr int AHEAD = Stages / 2;
        gb_panel_feed &feed;
        int panel, end;
        int turn; // the next panel at which this warp fetches another

        __device__ __forceinline__ const char *slabs() const
        {
            return feed.ring.slabs[feed.taken % Stages * Slabs];
        }

        __device__ __forceinline__ const uint32_t *words() const
        {
            return feed.ring.words[feed.taken % Stages];
        }

        // Waits for this panel, or for a later one.
        __device__ __forceinline__ void await(unsigned later = 0) const
        {
            const unsigned number = feed.taken + later;
            gb_mbarrier_wait(&feed.ring.filled[number % Stages], number / Stages % 2);
        }

        __device__ __forceinline__ void fetch_in_turn()
        {
            if (__builtin_expect(panel == turn, 0)) {
                turn += GB_FEED_WARPS;
                if (panel + AHEAD < end) {
                    feed.template fetch<Slabs, Stages>(feed.taken + AHEAD, panel + AHEAD);
                }
            }
        }

        __device__ __forceinline__ void release() const
        {
            if (Extra == GB_WORDS || gb_elect()) {
                gb_mbarrier_arrive(&feed.ring.emptied[feed.taken % Stages]);
            }
        }

        __device__ __forceinline__ void advance()
        {
            panel++;
            feed.taken++;
        }
    };

    // Asks for the first of the panels from begin to end. All runs have the same slabs and stages.
    template <int Slabs, int Stages>
    __device__ __forceinline__ run<Slabs, Stages> start_run(int begin, int end)
    {
        if (warp < min(run<Slabs, Stages>::AHEAD, end - begin)) {
            fetch<Slabs, Stages>(taken + warp, begin + warp);
        }
        return {*this, begin, end, begin + warp};
    }

  private:
    // Each lane that reads words releases them itself, since racecheck does not follow a release
    // that is made on behalf of others.
    static constexpr int RELEASERS = Extra == GB_WORDS ? GB_FEED_THREADS : GB_FEED_WARPS;

    Ring &ring;
    const gb_packed &panels;
    const char *extras;
    unsigned taken = 0; // panels, in all runs

    template <int Slabs, int Stages>
    __device__ __forceinline__ void fetch(unsigned number, int64_t panel)
    {
        constexpr int OWN_SLABS = Extra == GB_WORDS ? Slabs : Slabs - 1;
        constexpr uint32_t BYTES = OWN_SLABS * GB_SLAB_BYTES;
        constexpr uint32_t EXTRA_BYTES = Extra == GB_WORDS ? sizeof ring.words[0] : GB_SLAB_BYTES;
        const unsigned stage = number % Stages;
        gb_mbarrier *filled = &ring.filled[stage];
        gb_mbarrier_wait(&ring.emptied[stage], (number / Stages + 1) % 2);
        if (gb_elect()) {
            void *extra = ring.words[stage];
            if constexpr (Extra == GB_WORDS) {
                gb_bulk_fence(); // the words were read by ordinary loads
            } else {
                extra = ring.slabs[stage * Slabs + OWN_SLABS];
            }
            gb_mbarrier_arrive_expecting(filled, BYTES + EXTRA_BYTES);
            if (BYTES > 0) {
                gb_bulk_load(ring.slabs[stage * Slabs], panels.slab(panel, 0), BYTES, filled);
            }
            gb_bulk_load(extra, extras + panel * EXTRA_BYTES, EXTRA_BYTES, filled);
        }
    }
};

#endif
