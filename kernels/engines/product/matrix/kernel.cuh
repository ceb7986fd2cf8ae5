// The kernel of the operations whose result is the whole f32 matrix of pairs: gemm and distance.
#ifndef GB_PRODUCT_MATRIX_KERNEL_CUH
#define GB_PRODUCT_MATRIX_KERNEL_CUH

#include "engines/product/band_order.cuh"
#include "engines/product/block.cuh"
#include "engines/product/epilogue/ring_sums.cuh"
#include "engines/product/epilogue/store.cuh"
#include "engines/product/epilogue/trust.cuh"

#include <algorithm>

struct gb_matrix_job {
    gb_operand<float> x, y;
    bool root;               // distances: store the square roots
    gb_method_choice choice; // distances: whether to run at all, and with raw steps
    uint32_t *deferred; // dot products: a word for each 128 by 128 tile, and a byte for each of its
                        // fragments, which is set if that has yet to be computed in another way
    gb_matrix<float> out;
    gb_band_order<2> order;
};

// What a warp fetches for a fragment from outside the ring.
struct gb_warp_inputs {
    gb_scratch<float> scratch;
    gb_edges<float, float> tail[GB_MAX_TAIL_TERMS];
};

template <typename Loop> struct gb_matrix_shared {
    typename Loop::template ring<2> ring;
    union {
        gb_warp_inputs inputs;
        gb_staged_rows staged;
    } warps[GB_CONSUMER_WARPS];
};

// Fills the fragment with the packed dot products of the ring's next tile, and fetches their notes.
template <typename Loop, int Parts = 2, typename Reader>
static __device__ __forceinline__ gb_tile gb_take_products(Reader &reader,
                                                           gb_fragment<float> &values,
                                                           gb_warp_inputs &inputs,
                                                           const gb_operand<float> &x,
                                                           const gb_operand<float> &y)
{
    gb_tile tile;
    const auto fetch = [&](auto step) {
        tile = reader.tile(step);
        const gb_corner corner = gb_corner_of<float>(tile, reader.warp);
        Loop::row_sender::await_reads(); // the last fragment was staged where the inputs go
        inputs.scratch.notes.fetch(x.notes, y.notes, corner);
#pragma unroll 1
        for (int term = 0; term < x.tail_terms; term++) {
            inputs.tail[term].fetch(x.tail + term * x.packed.rows, y.tail + term * y.packed.rows,
                                    corner);
        }
    };
    const auto add_tail_terms = [&] {
#pragma unroll 1
        for (int term = 0; term < x.tail_terms; term++) {
            gb_await_edges();
            gb_for_each_pair(inputs.tail[term], [&](int r, int c, float row, float column) {
                values[r][c] = fmaf(row, column, values[r][c]);
            });
        }
    };
    if constexpr (Parts == 2) {
        gb_multiply(reader, values, fetch, add_tail_terms);
    } else {
        gb_multiply(reader, values, fetch, add_tail_terms, std::integral_constant<int, Parts>{});
    }
    gb_await_edges();
    return tile;
}

// A flagged dot product reads a column of a matrix, a sector for each term. Beyond a few of them,
// it is cheaper to make the whole tile again, or else the whole fragment.
template <typename Loop>
static __device__ __forceinline__ void
gb_settle_products(const gb_matrix_job &job, gb_fragment<float> &values, gb_scratch<float> &scratch,
                   const gb_corner &corner)
{
    constexpr int MAX_RECOMPUTED = Loop::DEFERS_TILES ? 4 : 32;
    gb_flagged_pairs<float> flagged = gb_unscale_products(values, scratch.notes);
    const int count = __reduce_add_sync(GB_ALL_LANES, flagged.count());
    if constexpr (Loop::DEFERS_TILES) {
        if (threadIdx.x % GB_WARP == 0) {
            uint32_t *word = job.deferred + corner.row / GB_PANEL_ROWS * job.order.tiles_across +
                             corner.column / GB_PANEL_ROWS;
            reinterpret_cast<uint8_t *>(word)[threadIdx.x / GB_WARP % 4] = count > MAX_RECOMPUTED;
        }
    } else if (count > MAX_RECOMPUTED) {
        flagged.rows[0] = ~0u; // more than a list can hold
    }
    if (__builtin_expect(count > 0 && (count <= MAX_RECOMPUTED || !Loop::DEFERS_TILES), 0)) {
        gb_recompute(values, flagged, scratch,
                     gb_direct<float, GB_SUM_PRODUCTS>{job.x.points, job.y.points, corner}, 1.0f);
    }
}

template <typename Reader>
static __device__ __forceinline__ void
gb_settle_distances(const gb_matrix_job &job, gb_fragment<float> &values,
                    gb_scratch<float> &scratch, const gb_corner &corner, Reader &reader,
                    int raw_steps)
{
    if (__builtin_expect(gb_expand_distances(values, scratch.notes) || raw_steps > 0, 0)) {
        const gb_direct<float, GB_SUM_SQUARED_DIFFERENCES> direct = {job.x.points, job.y.points,
                                                                     corner};
        gb_recompute(values, gb_flag_near(values, scratch.notes), scratch, direct, 1.0f,
                     [&](int count) {
                         if (raw_steps > 0) {
                             gb_sum_from_ring(reader, raw_steps, scratch, count);
                         } else if (count > 0) {
                             gb_sum_listed(scratch, count, direct, 1.0f);
                         }
                     });
    }
    if (__builtin_expect(job.root, 0)) {
        gb_change_each(values, [](float value) { return gb_quick_sqrt(value); });
    }
}

template <typename Loop, gb_direct_sum Sum, int Parts>
static __global__ void __launch_bounds__(Loop::THREADS, 1)
    gb_matrix_kernel(const __grid_constant__ gb_matrix_job job)
{
    auto &shared = gb_shared_memory<gb_matrix_shared<Loop>>();
    gb_packed rows = job.x.packed, columns = job.y.packed;
    int raw_slabs = 0;
    if constexpr (Sum == GB_SUM_SQUARED_DIFFERENCES) {
        gb_await_earlier_kernels(false);
        if (!gb_is_chosen<float, float>(job.choice)) {
            return;
        }
        raw_slabs = job.choice.is_crowded() ? gb_raw_slabs(job.x.points.terms) : 0;
        rows.slabs = columns.slabs = rows.slabs + raw_slabs;
    }
    const auto consume = [&](auto &reader) {
        reader.slabs = job.x.packed.slabs; // those that are multiplied
        auto &own = shared.warps[reader.warp];
        gb_fragment_writer<typename Loop::row_sender> writer(job.out, own.staged);
        const typename Loop::ping_pong ping_pong(reader.warp);
        // A warpgroup that runs ahead of the other holds stages that could be prefetching. Long
        // tiles need those more than they need their stores overlapped.
        const bool alternate = reader.slabs <= 8 * GB_STEP_SLABS;
        for (gb_tile tile = {}; !tile.last;) {
            gb_fragment<float> values;
            tile = gb_take_products<Loop, Parts>(reader, values, own.inputs, job.x, job.y);
            const gb_corner corner = gb_corner_of<float>(tile, reader.warp);
            if constexpr (Sum == GB_SUM_PRODUCTS) {
                gb_settle_products<Loop>(job, values, own.inputs.scratch, corner);
            } else {
                gb_settle_distances(job, values, own.inputs.scratch, corner, reader,
                                    raw_slabs / GB_STEP_SLABS);
            }
            if (alternate) {
                ping_pong.wait();
            }
            writer.write(values, corner, tile.hint);
            if (alternate) {
                ping_pong.hand_over();
            }
        }
        Loop::row_sender::await_reads(); // shared memory outlives its copies
    };
    gb_run_pipeline(shared.ring, rows, columns, job.order, consume, raw_slabs > 0);
}

// The operand of the output's columns. It has tail terms where that saves a step, unless there
// are so few steps that the stores set the pace.
static inline gb_operand<float> gb_carve_columns(gb_carver *carver, const gb_vectors<float> &points,
                                                 int spare_slabs = 0, int parts = 2)
{
    const int64_t step_terms = GB_STEP_SLABS / parts * GB_SLAB_TERMS,
                  past = points.terms % step_terms;
    const bool has_tail = points.terms > 2 * step_terms && past <= GB_MAX_TAIL_TERMS;
    return gb_carve_operand<float>(carver, points, has_tail ? static_cast<int>(past) : 0,
                                   spare_slabs, parts);
}

// The operand of its rows, which the stores need interleaved.
static inline gb_operand<float> gb_carve_rows(gb_carver *carver, gb_vectors<float> points,
                                              int spare_slabs = 0, int parts = 2)
{
    points.interleaved = true;
    return gb_carve_columns(carver, points, spare_slabs, parts);
}

// The tuning table of a variant that is built on this kernel.
static const gb_key gb_matrix_tuning[] = {
    {.name = "band",
     .type = GB_INTEGER,
     .min = 1,
     .max = 1024,
     .fallback = "12",
     .help = "the height, in tiles of 256 rows, of the bands that the blocks work through"},
    {},
};

// The length of run that gives the busiest block the least to do, counted in steps of the main
// loop. Where rows are misaligned, the parts of sectors at a run's ends cost as much as a tile's
// stores. Long tiles hide that, and need the sharing in L2 that single tiles give.
static inline int gb_best_run_tiles(const gb_call *call, int down, int across, int slabs)
{
    const int64_t store_steps = 4, longest = 128;
    const int64_t product_steps = gb_ceil_div(slabs, GB_STEP_SLABS);
    if (call->outputs[0].stride % GB_SECTOR_FLOATS == 0 || product_steps > 3 * store_steps) {
        return 1;
    }
    const auto cost = [&](int run) {
        const int64_t runs = down * gb_ceil_div(across, run);
        return gb_ceil_div(runs, call->hardware->processors) *
               (run * (product_steps + store_steps) + store_steps);
    };
    int best = 1;
    for (int run = 2; run <= across && run <= longest; run++) {
        best = cost(run) < cost(best) ? run : best;
    }
    return best;
}

// Fills the call's output with the sums of each row of x with each row of y, or their roots.
// The job comes without its output and its order.
template <typename Loop, gb_direct_sum Sum, int Parts = 2>
static inline void gb_launch_matrix(const gb_call *call, gb_matrix_job job)
{
    const auto out = job.out = gb_view<float>(call->outputs[0]);
    const int down = static_cast<int>(gb_ceil_div(out.rows, 2 * GB_PANEL_ROWS));
    const int across = static_cast<int>(gb_ceil_div(out.cols, GB_PANEL_ROWS));
    job.order = {down, across, std::min(static_cast<int>(call->tuning[0]), down),
                 gb_best_run_tiles(call, down, across, job.x.packed.slabs)};
    // Pairs make the columns even, which must not add a round of tiles.
    const int64_t tiles = int64_t{down} * across, paired_tiles = down * gb_round_up(across, 2);
    const int processors = call->hardware->processors;
    const bool paired =
        Loop::PAIRS_BLOCKS && gb_suits_pairs(job.x.packed) && job.order.run_tiles == 1 &&
        gb_ceil_div(paired_tiles, processors & -2) == gb_ceil_div(tiles, processors);
    job.order.pairing = {paired};
    gb_launch_loop<Loop, gb_matrix_shared<Loop>>(call, gb_matrix_kernel<Loop, Sum, Parts>,
                                                 paired ? paired_tiles : tiles, job,
                                                 job.order.pairing);
}

#endif
