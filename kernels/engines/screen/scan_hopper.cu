// The scans by wgmma, for compute capability 9.0.
#include "engines/product/hopper/multiply_single.cuh"
#include "engines/product/hopper/stationary.cuh"
#include "engines/screen/folded_norms.h"
#include "engines/screen/scan.cuh"

constexpr int FOLD_THREADS = GB_SLAB_BYTES / sizeof(uint4);

// The producer's view of the pieces.
struct tile_order {
    const gb_scan_job &job;
    int next_piece = static_cast<int>(blockIdx.x);
    gb_scan_piece piece = {};

    __device__ bool next(gb_tile &tile)
    {
        for (; piece.tiles.begin >= piece.tiles.end; next_piece += gridDim.x) {
            if (next_piece >= job.pieces) {
                return false;
            }
            piece = gb_scan_piece_of(job, next_piece);
        }
        tile = {piece.row_panel, piece.tiles.begin++};
        return true;
    }
};

// Rows of any length: both operands go through the ring.
template <typename Keep>
static __global__ void __launch_bounds__(GB_PIPELINE_THREADS, 1)
    scan_long_rows(const __grid_constant__ gb_scan_job job)
{
    if (!gb_precision_is_chosen<Keep>(job)) {
        return;
    }
    const auto consume = [&](gb_ring_reader<2> &reader) {
        const gb_ping_pong ping_pong(reader.warp);
        gb_for_each_piece<Keep, 4>(job, reader.warp, [&](gb_lane_queries<Keep, 4> &queries) {
            const gb_tile_range tiles = queries.piece.tiles;
            gb_norm_piece norms[GB_RECORD_ELEMENTS / GB_NORM_PIECE];
            const auto load_norms = [&](int64_t tile) {
#pragma unroll
                for (int i = 0; i < GB_RECORD_ELEMENTS / GB_NORM_PIECE; i++) {
                    norms[i] = gb_norms_at(job.screen.row_norms + tile * GB_TILE_POSITIONS, i);
                }
            };
            load_norms(tiles.begin);
            for (int tile = tiles.begin; tile < tiles.end; tile++) {
                typename Keep::Sum sums[4][GB_RECORD_ELEMENTS];
                queries.start_sums(sums, [&](int i) { return norms[i]; });
                gb_wgmma_pin(sums); // the norms are used up before the next take their registers
                load_norms(min(tile + 1, tiles.end - 1));
                gb_multiply_single(reader, ping_pong, sums);
                queries.take(sums, tile);
            }
        });
    };
    gb_run_pipeline<true>(gb_shared_memory<gb_ring<2>>(), job.queries, job.x, tile_order{job},
                          consume);
}

// Short rows: the queries stay in registers.
template <typename Keep>
static __global__ void __launch_bounds__(GB_FEED_THREADS, 1)
    scan_short_rows(const __grid_constant__ gb_scan_job job)
{
    using Sum = typename Keep::Sum;
    if (!gb_precision_is_chosen<Keep>(job)) {
        return;
    }
    gb_stationary_loop<GB_WORDS> loop(job.x, job.screen.row_norms);
    gb_for_each_piece<Keep, 2>(job, loop.warp, [&](gb_lane_queries<Keep, 2> &queries) {
        gb_with_slabs<GB_STATIONARY_SLABS>(job.x.slabs, [&](auto slabs) {
            loop.multiply<Sum, slabs.value>(
                queries.piece.tiles.begin, queries.piece.tiles.end,
                [&](auto &fragments) {
                    gb_load_stationary(fragments, job.queries, queries.first_row);
                },
                [&](auto &sums, const uint32_t *norms) {
                    queries.start_sums(sums, [&](int i) { return gb_norms_at(norms, i); });
                },
                [&](const auto &sums, int tile) { queries.take(sums, tile); });
        });
    });
}

// The word of a slab's row that begins at a term, from the byte for each place.
template <typename Byte> static __device__ __forceinline__ uint32_t word_of(int term, Byte byte)
{
    uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < sizeof word; i++) {
        word |= (byte(GB_BYTE_SLAB_TERMS - 1 - term - i) & 0xffu) << 8 * i;
    }
    return word;
}

// A block a tile, and a thread for each row of each core. The columns that digits take are zeros.
static __global__ void __launch_bounds__(FOLD_THREADS)
    fold_norms(const __grid_constant__ gb_screen screen, gb_folding folding)
{
    gb_await_earlier_kernels();
    if (!screen.in_bytes()) {
        return;
    }
    const gb_packed &x = screen.x.bytes;
    const int core = threadIdx.x / GB_CORE_ROWS, first = core % 2 * sizeof(uint4);
    const int64_t position = int64_t{blockIdx.x} * GB_TILE_POSITIONS + core / 2 * GB_CORE_ROWS +
                             threadIdx.x % GB_CORE_ROWS;
    const uint32_t norm = screen.row_norms[gb_norm_place(position)];
    const uint4 own =
        folding.slabs == x.slabs
            ? reinterpret_cast<const uint4 *>(x.slab(blockIdx.x, x.slabs - 1))[threadIdx.x]
            : uint4{};
    const auto digits = [&](int term) {
        return word_of(first + term,
                       [&](int place) { return gb_norm_digit(folding, norm, place); });
    };
    screen.folded_slabs[int64_t{blockIdx.x} * FOLD_THREADS + threadIdx.x] = {
        own.x | digits(0), own.y | digits(4), own.z | digits(8), own.w | digits(12)};
}

// The shortest rows, in int8: as scan_short_rows, with the norms folded into the product.
template <typename Keep>
static __global__ void __launch_bounds__(GB_FEED_THREADS, 1)
    scan_folded_rows(const __grid_constant__ gb_scan_job job)
{
    if (!gb_precision_is_chosen<Keep>(job)) {
        return;
    }
    const gb_folding folding = gb_folding_of(job.screen.task.x.cols);
    const auto weights = [&](int core) {
        return word_of(core * sizeof(uint4) + threadIdx.x % 4 * sizeof(uint32_t),
                       [&](int place) { return gb_digit_weight(folding, place); });
    };
    gb_stationary_loop<GB_LAST_SLAB> loop(job.x, job.screen.folded_slabs);
    gb_for_each_piece<Keep, 2>(job, loop.warp, [&](gb_lane_queries<Keep, 2> &queries) {
        gb_with_slabs<GB_FOLDED_SLABS>(folding.slabs, [&](auto slabs) {
            const auto load = [&](auto &fragments) {
                gb_load_stationary(fragments, job.queries, queries.first_row);
                uint4 &last = fragments[decltype(slabs)::value - 1];
                last = {last.x | weights(0), last.y | weights(0), last.z | weights(1),
                        last.w | weights(1)};
            };
            loop.multiply<int32_t, slabs.value>(
                queries.piece.tiles.begin, queries.piece.tiles.end, load, [](auto &, auto) {},
                [&](const auto &sums, int tile) {
                    queries.template take<true>(sums, tile, gb_folded_zero(folding));
                });
        });
    });
}

template <typename Keep> struct hopper_kernels {
    static void launch(const gb_scan_job &job, const gb_call *call)
    {
        if (job.x.slabs > GB_STATIONARY_SLABS) {
            gb_launch_pipeline<gb_ring<2>>(call, scan_long_rows<Keep>, job.pieces, job,
                                           GB_PIPELINE_THREADS);
            return;
        }
        auto kernel = scan_short_rows<Keep>;
        if constexpr (std::is_integral_v<typename Keep::Sum>) {
            kernel = job.screen.folded_slabs ? scan_folded_rows<Keep> : kernel;
        }
        gb_launch_pipeline<gb_stationary_ring>(call, kernel, job.pieces, job, GB_FEED_THREADS);
    }
};

static void launch_fold(const gb_screen &screen, const gb_call *call)
{
    gb_launch_stage(fold_norms, screen.x.bytes.rows / GB_TILE_POSITIONS, FOLD_THREADS, 0, call,
                    screen, gb_folding_of(screen.task.x.cols));
}

extern const gb_scanner gb_hopper_scanner = {.dependent_launches = true,
                                             .fold_norms = launch_fold,
                                             .seeds = gb_scan_seeds<hopper_kernels>,
                                             .marks = gb_scan_marks<hopper_kernels>,
                                             .assign = gb_screen_assign};
