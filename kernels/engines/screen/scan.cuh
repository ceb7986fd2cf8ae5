// What the scans of the rounded points do around their main loops. A piece of work is a strip of
// 256 queries against a run of tiles.
#ifndef GB_SCREEN_SCAN_CUH
#define GB_SCREEN_SCAN_CUH

#include "engines/product/fragment.cuh"
#include "engines/screen/epilogues.cuh"
#include "engines/screen/stages.cuh"

static_assert(GB_RECORD_ELEMENTS == GB_LANE_COLUMNS);

struct gb_scan_job {
    gb_screen screen;
    gb_screen_batch batch;
    gb_packed queries, x;
    int64_t rows; // how much of each span is scanned
    int strips, run_tiles;
    int pieces;
    int minus_one = -1; // see gb_first_sum
};

// The scan of the first `rows` positions of each span, in int8 or in f16.
gb_scan_job gb_scan_job_of(const gb_screen &screen, gb_screen_batch batch, bool bytes, int64_t rows,
                           int run_tiles);

struct gb_scan_piece {
    int row_panel, run;
    gb_tile_range tiles; // may be empty
};

// A block takes every gridDim.x-th piece. Blocks that work at the same time have the same run of
// different strips, so a tile of x comes from memory once and is then found in the cache.
static __device__ gb_scan_piece gb_scan_piece_of(const gb_scan_job &job, int piece)
{
    const int64_t first = job.batch.first + int64_t{piece % job.strips} * GB_TILE_QUERIES;
    const int64_t last = min(first + GB_TILE_QUERIES, job.batch.first + job.batch.count) - 1;
    const int64_t rows = min(job.rows, int64_t{gb_marked_rows(job.screen, first)});
    const gb_tile_range strip = {gb_span_tiles(job.screen.span(first)).begin,
                                 gb_span_tiles(job.screen.span(last), rows).end};
    const int run = strip.begin / job.run_tiles + piece / job.strips;
    return {static_cast<int>(first / GB_PANEL_ROWS), run,
            strip.within(gb_run_range(run, job.run_tiles))};
}

using gb_norm_piece = gb_piece<uint32_t, GB_NORM_PIECE>;

// The lane's i-th piece of a tile's norms, which are in the order of gb_norm_place.
static __device__ __forceinline__ gb_norm_piece gb_norms_at(const uint32_t *norms, int i)
{
    return gb_piece_at<GB_NORM_PIECE>(
        norms + (i * GB_TILE_RECORDS + threadIdx.x % GB_TILE_RECORDS) * GB_NORM_PIECE);
}

// The epilogues of a lane's queries.
template <typename Keep, int Queries> struct gb_lane_queries {
    using Sum = typename Keep::Sum;
    const gb_scan_job &job;
    gb_scan_piece piece;
    int first_row; // of the warp, among the rounded queries
    Keep keeps[Queries];

    __device__ gb_lane_query query(int r) const
    {
        const int64_t number = first_row + gb_lane_row(r),
                      last = job.batch.first + job.batch.count - 1;
        return {static_cast<int>(min(number, last) - job.batch.first), min(number, last),
                number <= last ? job.screen.span(number) : gb_positions{}, piece.run};
    }

    __device__ gb_lane_queries(const gb_scan_job &scan, gb_scan_piece work, int warp)
        : job(scan), piece(work),
          first_row(work.row_panel * GB_PANEL_ROWS + warp * Queries * GB_CORE_ROWS)
    {
#pragma unroll
        for (int r = 0; r < Queries; r++) {
            keeps[r].start(job.screen, query(r));
        }
    }

    // norms(i) gives the lane's i-th piece of the tile's norms.
    template <typename Norms>
    __device__ __forceinline__ void start_sums(Sum (&sums)[Queries][GB_RECORD_ELEMENTS],
                                               Norms norms) const
    {
#pragma unroll
        for (int first = 0; first < GB_RECORD_ELEMENTS; first += GB_NORM_PIECE) {
            const gb_norm_piece piece_norms = norms(first / GB_NORM_PIECE);
#pragma unroll
            for (int i = 0; i < Queries * GB_NORM_PIECE; i++) {
                const int r = i / GB_NORM_PIECE, j = i % GB_NORM_PIECE;
                sums[r][first + j] =
                    gb_first_sum(keeps[r].level, piece_norms.values[j], job.minus_one);
            }
        }
    }

    // Folded sums were not started, and exceed the scores by the offset.
    template <bool Folded = false>
    __device__ __forceinline__ void take(const Sum (&sums)[Queries][GB_RECORD_ELEMENTS], int tile,
                                         Sum offset = 0)
    {
        const auto base = [&](int r) { return Folded ? keeps[r].level + offset : 0; };
        typename Keep::summary found[Queries]; // all are reduced side by side, before any branch
#pragma unroll
        for (int r = 0; r < Queries; r++) {
            found[r] = Keep::template reduce<Folded>(sums[r], base(r), job.minus_one);
        }
#pragma unroll
        for (int r = 0; r < Queries; r++) {
            keeps[r].keep(job.screen, found[r], sums[r], base(r), tile, piece.run * job.run_tiles);
        }
    }

    __device__ void finish()
    {
#pragma unroll
        for (int r = 0; r < Queries; r++) {
            keeps[r].finish(job.screen, query(r));
        }
    }
};

// Calls scan(queries) for each of the block's pieces that is not empty.
template <typename Keep, int Queries, typename Scan>
static __device__ __forceinline__ void gb_for_each_piece(const gb_scan_job &job, int warp,
                                                         Scan scan)
{
    for (int number = blockIdx.x; number < job.pieces; number += gridDim.x) {
        // The shuffles tell the compiler that the whole warp goes round together.
        gb_scan_piece piece = gb_scan_piece_of(job, number);
        piece.run = __shfl_sync(GB_ALL_LANES, piece.run, 0);
        piece.tiles.begin = __shfl_sync(GB_ALL_LANES, piece.tiles.begin, 0);
        piece.tiles.end = __shfl_sync(GB_ALL_LANES, piece.tiles.end, 0);
        if (piece.tiles.begin < piece.tiles.end) {
            gb_lane_queries<Keep, Queries> queries(job, piece, warp);
            scan(queries);
            queries.finish();
        }
    }
}

// Both precisions are launched where the device chooses between them.
template <typename Keep> static __device__ bool gb_precision_is_chosen(const gb_scan_job &job)
{
    gb_await_earlier_kernels(false);
    return job.screen.in_bytes() == std::is_integral_v<typename Keep::Sum>;
}

// A scanner's hooks. Kernels<Keep>::launch(job, call) scans with the epilogue Keep.
template <template <typename> class Kernels>
static void gb_scan_seeds(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    const int64_t rows = screen.seed_rows;
    const int run_tiles =
        gb_screen_scan_run_tiles(screen.task, batch.count, rows, call->hardware->processors);
    if (screen.byte_rows_limit > 0) {
        Kernels<gb_keep_seeds<int32_t, 1>>::launch(
            gb_scan_job_of(screen, batch, true, rows, run_tiles), call);
    }
    const bool once = screen.method == GB_SCREEN_ONCE;
    const auto launch = screen.record_seeds == 1
                            ? (once ? Kernels<gb_keep_seeds<float, 1, true>>::launch
                                    : Kernels<gb_keep_seeds<float, 1>>::launch)
                            : (once ? Kernels<gb_keep_seeds<float, GB_FINE_SEEDS, true>>::launch
                                    : Kernels<gb_keep_seeds<float, GB_FINE_SEEDS>>::launch);
    launch(gb_scan_job_of(screen, batch, false, rows, run_tiles), call);
}

template <template <typename> class Kernels>
static void gb_scan_marks(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    const int64_t rows = screen.task.search.points;
    if (screen.byte_rows_limit > 0) {
        Kernels<gb_keep_marks<int32_t>>::launch(
            gb_scan_job_of(screen, batch, true, rows, screen.run_tiles), call);
    }
    const auto launch = screen.method == GB_SCREEN_COUNT
                            ? Kernels<gb_keep_marks<float, true>>::launch
                            : Kernels<gb_keep_marks<float>>::launch;
    launch(gb_scan_job_of(screen, batch, false, rows, screen.run_tiles), call);
}

#endif
