// The skeleton of a tensor-core kernel on Hopper: one persistent block a multiprocessor, in which a
// producer thread streams packed operands through a ring in shared memory to eight consumer warps.
//
// The kernel supplies the order of its tiles and what to do with each:
//
//     __global__ __launch_bounds__(GB_PIPELINE_THREADS, 1) void kernel(...)
//     {
//         gb_run_pipeline(shared.ring, rows, columns, order, [&](auto &reader) {
//             for (gb_tile tile = {}; !tile.last;) {
//                 float sums[4][32];
//                 gb_multiply(reader, sums, [&](gb_ring_stage step) { tile = reader.tile(step); },
//                 ...);
//                 ... // the epilogue
//             }
//         });
//     }
#ifndef GB_PRODUCT_HOPPER_PIPELINE_CUH
#define GB_PRODUCT_HOPPER_PIPELINE_CUH

#include "engines/product/block.cuh"
#include "engines/product/hopper/ptx.cuh"
#include "engines/product/ptx.cuh"

constexpr int GB_RING_STAGES = 4; // a stage holds one step of a tile

// Where a step of a tile lies. Its rows take a slot in the first part of the ring, and its columns
// one in the rest. The stage's barriers are those of the column slot.
struct gb_ring_stage {
    int row_slot, slot;
};

template <int RowPanels> struct gb_ring {
    static constexpr int PIECES = GB_RING_STAGES * (RowPanels + 1);
    using piece = char[GB_STEP_SLABS][GB_SLAB_BYTES];

    alignas(128) piece pieces[PIECES];
    gb_mbarrier filled[PIECES];  // keeps consumers from a slot until its copies have landed
    gb_mbarrier emptied[PIECES]; // keeps the producer from it until every warp has read it
    gb_mbarrier vacant[2];       // by turns, keep a paired producer from its partner's row slot
    gb_tile tiles[PIECES];       // what it is a step of
    const char *sources[PIECES]; // where a piece came from

    static __device__ int row_piece(gb_ring_stage step, int panel)
    {
        return step.row_slot * RowPanels + panel;
    }

    static __device__ int column_piece(gb_ring_stage step)
    {
        return PIECES - 1 - step.slot;
    }

    __device__ piece &rows(gb_ring_stage step, int panel)
    {
        return pieces[row_piece(step, panel)];
    }

    __device__ piece &columns(gb_ring_stage step)
    {
        return pieces[column_piece(step)];
    }
};

// A position in the ring. Where a tile fits, a whole number of tiles goes round, so that a panel
// which the next tile shares is in the right slots already. Columns get the room that this leaves.
template <int RowPanels> struct gb_ring_cursor {
    int row_slots, slots;
    gb_ring_stage step = {};
    uint32_t parity = 0;

    __device__ explicit gb_ring_cursor(int slabs)
    {
        const int steps = (slabs + GB_STEP_SLABS - 1) / GB_STEP_SLABS;
        row_slots = steps < GB_RING_STAGES ? GB_RING_STAGES / steps * steps : GB_RING_STAGES;
        slots = gb_ring<RowPanels>::PIECES - row_slots * RowPanels;
    }

    __device__ void advance()
    {
        if (++step.row_slot == row_slots) {
            step.row_slot = 0;
        }
        if (++step.slot == slots) {
            step.slot = 0;
            parity ^= 1;
        }
    }
};

// A consumer warp's end of the ring.
template <int RowPanels> struct gb_ring_reader {
    gb_ring<RowPanels> &ring;
    gb_ring_cursor<RowPanels> cursor;
    int slabs; // in a panel
    int warp;  // 0 to 7
    int releasing_lanes = 1;

    // What a step that has been acquired belongs to. The lane that will release it reads for all.
    __device__ gb_tile tile(gb_ring_stage step) const
    {
        const gb_tile read = threadIdx.x % GB_WARP == 0 ? ring.tiles[step.slot] : gb_tile{};
        const auto shared = [](unsigned field) {
            return static_cast<int>(__reduce_or_sync(GB_ALL_LANES, field));
        };
        return {shared(read.row_panel), shared(read.column_panel), shared(read.hint),
                shared(read.last)};
    }

    // Waits for the next step of the tile.
    __device__ gb_ring_stage acquire()
    {
        const gb_ring_stage step = cursor.step;
        gb_mbarrier_wait(&ring.filled[step.slot], cursor.parity);
        cursor.advance();
        return step;
    }

    __device__ void release(gb_ring_stage step)
    {
        if (threadIdx.x % GB_WARP < releasing_lanes) {
            gb_mbarrier_arrive(&ring.emptied[step.slot]);
        }
    }
};

// Left alone, the two warpgroups run in lockstep, and want the same units at the same time. Letting
// only one at a time into a part of their work, from wait to hand_over, makes one's epilogue
// overlap the other's products. Both must go through that part equally often.
class gb_ping_pong {
  public:
    __device__ explicit gb_ping_pong(int warp) : group(warp / 4)
    {
        if (group == 1) {
            hand_over();
        }
    }

    // Answers the last hand-over, so that no barrier is left half full.
    __device__ ~gb_ping_pong()
    {
        if (group == 0) {
            wait();
        }
    }

    __device__ void wait() const
    {
        gb_named_barrier_wait(FIRST_BARRIER + group, 2 * GB_WARPGROUP);
    }

    __device__ void hand_over() const
    {
        gb_named_barrier_arrive(FIRST_BARRIER + 1 - group, 2 * GB_WARPGROUP);
    }

  private:
    static constexpr int FIRST_BARRIER = 1;
    int group;
};

// Waits until the step that came so many before the cursor's has been read.
template <int RowPanels>
static __device__ __forceinline__ void
gb_await_read(gb_ring<RowPanels> &ring, const gb_ring_cursor<RowPanels> &cursor, int before)
{
    const bool wraps = cursor.step.slot < before;
    gb_mbarrier_wait(&ring.emptied[cursor.step.slot - before + (wraps ? cursor.slots : 0)],
                     cursor.parity ^ wraps);
}

// Notes that a piece is to hold what lies at the source, and says whether that takes a copy.
static __device__ __forceinline__ bool gb_replaces(const char *&held, const char *source)
{
    const bool differs = held != source;
    held = source;
    return differs;
}

// The slabs of a tile's steps, where their order does not matter. The whole steps go round in a
// circle, and each tile begins with those that the one before it ended with. If the two share their
// rows, the ring still holds them, which spares the cache most of its work on rows of a few steps.
struct gb_rotation {
    int slabs;
    int partial = slabs % GB_STEP_SLABS, next = partial;

    // Where the step comes from that would otherwise begin at this slab.
    __device__ int take(int slab)
    {
        if (slab < partial) {
            return slab;
        }
        if (slab == partial && slabs > GB_RING_STAGES * GB_STEP_SLABS) {
            next -= (GB_RING_STAGES - (partial > 0)) * GB_STEP_SLABS;
            next += next < partial ? slabs - partial : 0;
        }
        const int taken = next;
        next = next + GB_STEP_SLABS < slabs ? next + GB_STEP_SLABS : partial;
        return taken;
    }
};

// Fetches one of the two panels of a step's rows for both blocks of a pair. Each producer must have
// seen its own slot emptied, and announced the bytes. One can get a step ahead of the other, which
// a single barrier could not tell from being level.
static __device__ __forceinline__ void gb_share_rows(gb_ring<2> &ring, gb_ring_stage step,
                                                     const gb_packed &rows, int row_panel, int slab,
                                                     uint32_t bytes, unsigned shared_before)
{
    const int own = blockIdx.x % 2;
    gb_mbarrier *vacant = &ring.vacant[shared_before % 2];
    gb_cluster_arrive(gb_cluster_address(vacant, 1 - own));
    gb_mbarrier_wait(vacant, shared_before / 2 % 2);
    gb_bulk_load_for_pair(ring.rows(step, own), rows.slab(row_panel + own, slab), bytes,
                          &ring.filled[step.slot]);
}

template <bool Rotating, bool Paired, int RowPanels, typename Order>
static __device__ __forceinline__ void gb_produce(gb_ring<RowPanels> &ring, const gb_packed &rows,
                                                  const gb_packed &columns, Order &order,
                                                  gb_tile next, bool lanes_load)
{
    gb_ring_cursor<RowPanels> cursor(rows.slabs);
    gb_rotation rotation = {rows.slabs};
    unsigned shared_steps = 0;
    for (gb_tile tile = {}; !tile.last;) {
        tile = next;
        tile.last = !order.next(next);
        for (int slab = 0, end = gb_first_step_slabs(rows.slabs); slab < rows.slabs;
             slab = end, end += GB_STEP_SLABS, cursor.advance()) {
            const gb_ring_stage step = cursor.step;
            const uint32_t bytes = (end - slab) * GB_SLAB_BYTES;
            const int from = Rotating ? rotation.take(slab) : slab;
            const char *column_source = columns.slab(tile.column_panel, from);
            const bool new_rows =
                gb_replaces(ring.sources[ring.row_piece(step, 0)], rows.slab(tile.row_panel, from));
            const bool new_columns =
                gb_replaces(ring.sources[ring.column_piece(step)], column_source);

            // Row slots are reused sooner than column slots, and a warp releases its steps in
            // order. So once the row slot is free, the column slot is too.
            gb_await_read(ring, cursor, new_rows ? cursor.row_slots : cursor.slots);
            if (lanes_load) {
                // Their loads come before our copies. A consumer could fence instead, but would
                // then wait for all of its stores to global memory.
                gb_bulk_fence();
            }
            gb_mbarrier *filled = &ring.filled[step.slot];
            ring.tiles[step.slot] = tile;
            gb_mbarrier_arrive_expecting(filled, (new_rows * RowPanels + new_columns) * bytes);
            for (int panel = 0; panel < (Paired ? 0 : new_rows * RowPanels); panel++) {
                gb_bulk_load(ring.rows(step, panel), rows.slab(tile.row_panel + panel, from), bytes,
                             filled);
            }
            if (new_columns) {
                gb_bulk_load(ring.columns(step), column_source, bytes, filled);
            }
            if constexpr (Paired) {
                if (new_rows) {
                    gb_share_rows(ring, step, rows, tile.row_panel, from, bytes, shared_steps++);
                }
            }
        }
    }
}

// Gives each thread its role. The producer calls order.next(tile) until that returns false, and
// `consume` takes those tiles from the ring. wgmma reads a slot for the whole warp, but where lanes
// load from it themselves, as in f64, each must release it. With Rotating, a tile's steps come
// in the order of gb_rotation. Blocks that are launched in clusters of two are paired.
template <bool Rotating = false, int RowPanels, typename Order, typename Consume>
static __device__ __forceinline__ void
gb_run_pipeline(gb_ring<RowPanels> &ring, const gb_packed &rows, const gb_packed &columns,
                Order order, Consume consume, bool lanes_load = RowPanels == 1)
{
    gb_await_earlier_kernels(false);
    gb_tile first;
    if (!order.next(first)) {
        return;
    }
    const int releasing_lanes = lanes_load ? GB_WARP : 1;
    if (threadIdx.x < ring.PIECES) {
        gb_mbarrier_init(&ring.filled[threadIdx.x], 1);
        gb_mbarrier_init(&ring.emptied[threadIdx.x], GB_CONSUMER_WARPS * releasing_lanes);
        ring.sources[threadIdx.x] = nullptr;
    }
    constexpr bool MAY_PAIR = RowPanels == 2 && !Rotating;
    const bool paired = MAY_PAIR && __clusterSizeInBlocks() == 2;
    if (paired && threadIdx.x < 2) {
        gb_mbarrier_init(&ring.vacant[threadIdx.x], 1);
    }
    __syncthreads(); // the barriers exist before anyone waits on them
    if (paired) {
        gb_cluster_share_barriers();
    }

    // The shuffle tells the compiler that the whole warp agrees, which wgmma's descriptors need.
    const int warp = __shfl_sync(GB_ALL_LANES, static_cast<int>(threadIdx.x) / GB_WARP, 0);
    if (warp >= GB_CONSUMER_WARPS) {
        gb_shrink_registers<24>();
        if (threadIdx.x == GB_CONSUMER_WARPS * GB_WARP) {
            if (paired) {
                gb_produce<Rotating, MAY_PAIR>(ring, rows, columns, order, first, lanes_load);
            } else {
                gb_produce<Rotating, false>(ring, rows, columns, order, first, lanes_load);
            }
        }
    } else {
        gb_grow_registers<240>();
        gb_ring_reader<RowPanels> reader{ring, gb_ring_cursor<RowPanels>(rows.slabs), rows.slabs,
                                         warp, releasing_lanes};
        consume(reader);
    }
}

#endif
