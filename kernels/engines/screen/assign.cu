// Many queries that each want their one nearest among few short rows, as in k-means. Apart,
// rounding the queries, scanning and measuring would each take them through memory. So a warp
// rounds its queries into its registers, scans all of x for them, and measures the best row of each
// while the query is still in the cache. Teams get the queries for which another row comes close.
#include "engines/product/hopper/stationary.cuh"
#include "engines/screen/limits.cuh"
#include "engines/screen/rounding.cuh"
#include "engines/screen/scan.cuh"

constexpr int QUAD = GB_TILE_RECORDS; // the lanes that share two queries
static_assert(GB_ASSIGN_COLUMNS == GB_STATIONARY_SLABS * GB_SLAB_TERMS);

// Beside the seeds, it keeps the lane's best of all tiles.
struct keep_nearest : gb_keep_seeds<float, 1, true> {
    uint32_t best = GB_NO_KEY, second = GB_NO_KEY;
    int best_tile = 0;

    __device__ __forceinline__ void keep(const gb_screen &screen, const summary &found,
                                         const float (&sums)[GB_RECORD_ELEMENTS], float base,
                                         int tile, int run_begin)
    {
        gb_keep_seeds::keep(screen, found, sums, base, tile, run_begin);
        if (tiles.holds(tile)) {
            const uint32_t seed = found.seeds.values[0];
            second = __vimin3_u32(second, found.runners_up.values[0], max(best, seed));
            best_tile = seed < best ? tile : best_tile;
            best = min(best, seed);
        }
    }
};

using lane_queries = gb_lane_queries<keep_nearest, 2>;

// A lane of a quad has rounded terms 4 l to 4 l + 3 of a slab. wgmma wants the pairs from 2 l and
// from 2 l + 8.
static __device__ __forceinline__ uint2 exchange_pairs(uint2 own)
{
    const int member = threadIdx.x % QUAD, lower = member / 2, upper = lower + QUAD / 2;
    const bool is_upper = member >= QUAD / 2, odd = member % 2;
    const uint32_t one =
        __shfl_sync(GB_ALL_LANES, is_upper ? own.y : own.x, odd ? upper : lower, QUAD);
    const uint32_t other =
        __shfl_sync(GB_ALL_LANES, is_upper ? own.x : own.y, odd ? lower : upper, QUAD);
    return odd ? uint2{other, one} : uint2{one, other};
}

// Fills the fragments, and the norms of the queries.
template <typename Storage, int Slabs>
static __device__ __forceinline__ void round_queries(uint4 (&fragments)[Slabs],
                                                     lane_queries &queries)
{
    const gb_screen &screen = queries.job.screen;
    const int first = threadIdx.x % QUAD * Storage::WIDTH,
              cols = static_cast<int>(screen.task.x.cols);
    const float scale = static_cast<float>(screen.frame->half_scale);
    typename Storage::Packet packets[Slabs][2];
#pragma unroll
    for (int r = 0; r < 2; r++) {
        const auto *row = Storage::row(screen.task.queries, queries.query(r).number) + first;
#pragma unroll
        for (int slab = 0; slab < Slabs; slab++) {
            packets[slab][r] = Storage::load(row, slab * GB_SLAB_TERMS,
                                             slab + 1 < Slabs ? GB_ASSIGN_COLUMNS : cols - first);
        }
    }
    float squares[2] = {};
#pragma unroll
    for (int slab = 0; slab < Slabs; slab++) {
        const auto centre =
            gb_piece_at<Storage::WIDTH>(screen.centre_as<float>() + slab * GB_SLAB_TERMS + first);
        uint2 pairs[2];
#pragma unroll
        for (int r = 0; r < 2; r++) {
            pairs[r] =
                exchange_pairs(gb_round_four(Storage::widen(screen.task, packets[slab][r]).values,
                                             centre.values, scale, squares[r]));
        }
        fragments[slab] = {pairs[0].x, pairs[1].x, pairs[0].y, pairs[1].y};
    }
#pragma unroll
    for (int r = 0; r < 2; r++) {
        const float norm = queries.keeps[r].level = gb_sum_lanes(squares[r], QUAD) / 2;
        const gb_lane_query query = queries.query(r);
        if (first == 0 && query.span.begin < query.span.end) {
            screen.query_norms[query.number] = __float_as_uint(norm);
        }
    }
}

struct nearest_row {
    int position;
    uint32_t second; // the least key of all other rows
};

// Of all that a quad has kept of a query.
static __device__ __forceinline__ nearest_row nearest_of(const keep_nearest &keep)
{
    const int record = keep.best_tile * GB_TILE_RECORDS + threadIdx.x % QUAD;
    nearest_row nearest = {gb_element_position(record, gb_seed_element(keep.best)), keep.second};
    uint32_t best = keep.best;
#pragma unroll
    for (int gap = 1; gap < QUAD; gap *= 2) {
        const uint32_t other = __shfl_xor_sync(GB_ALL_LANES, best, gap);
        const int position = __shfl_xor_sync(GB_ALL_LANES, nearest.position, gap);
        nearest = {other < best ? position : nearest.position,
                   __vimin3_u32(nearest.second, __shfl_xor_sync(GB_ALL_LANES, nearest.second, gap),
                                max(best, other))};
        best = min(best, other);
    }
    return nearest;
}

// The first two lanes of a quad each take one of its queries. Their team measures for them in turn.
template <typename Storage>
static __device__ __forceinline__ void assign(const lane_queries &queries)
{
    const gb_screen &screen = queries.job.screen;
    const gb_screen_batch batch = queries.job.batch;
    const int member = threadIdx.x % GB_TEAM, r = member % 2;
    const nearest_row upper = nearest_of(queries.keeps[0]), lower = nearest_of(queries.keeps[1]);
    const nearest_row nearest = r == 0 ? upper : lower;
    const gb_lane_query own = queries.query(r);
    const gb_query query = gb_query_of(screen, batch, own.slot);
    const bool candidate = query.span.hold(nearest.position);
    gb_neighbour<float> neighbour = {
        0, screen.row_at(candidate ? nearest.position : query.span.begin)};
#pragma unroll 1
    for (int turn = 0; turn < GB_TEAM / 2; turn++) {
        const int taker = turn / 2 * QUAD + turn % 2;
        const int row[1] = {__shfl_sync(GB_ALL_LANES, neighbour.index, taker, GB_TEAM)};
        float distance[1];
        gb_measure<Storage>(distance, screen,
                            {.row = __shfl_sync(GB_ALL_LANES, query.row, taker, GB_TEAM)}, row);
        neighbour.distance = member == taker ? distance[0] : neighbour.distance;
    }
    __syncwarp(); // the quad's first lane has written the norms
    if (member % QUAD >= 2 || own.span.begin == own.span.end) {
        return;
    }
    if (candidate && nearest.second > gb_seed_limit_of(screen, query, neighbour.distance)) {
        gb_write_neighbour(screen.task, query, 0, neighbour);
    } else {
        screen.unassigned[atomicAdd(&batch.counters->unassigned, 1)] = query.slot;
    }
}

template <typename Storage>
static __global__ void __launch_bounds__(GB_FEED_THREADS, 1)
    assign_queries(const __grid_constant__ gb_scan_job job)
{
    gb_await_earlier_kernels(false);
    const gb_array &points = job.screen.task.queries;
    gb_stationary_loop<GB_WORDS> loop(job.x, job.screen.row_norms);
    gb_for_each_piece<keep_nearest, 2>(job, loop.warp, [&](lane_queries &queries) {
        gb_with_slabs<GB_STATIONARY_SLABS>(job.x.slabs, [&](auto slabs) {
            loop.multiply<float, slabs.value>(
                queries.piece.tiles.begin, queries.piece.tiles.end,
                [&](auto &fragments) { round_queries<Storage>(fragments, queries); },
                [&](auto &sums, const uint32_t *norms) {
                    queries.start_sums(sums, [&](int i) { return gb_norms_at(norms, i); });
                },
                [&](const auto &sums, int tile) { queries.take(sums, tile); });
        });
        const int64_t next =
            queries.first_row + int64_t{gridDim.x} * GB_TILE_QUERIES + threadIdx.x % GB_WARP / 2;
        if (next < points.rows) {
            gb_prefetch_row<Storage, 2>(points, next);
        }
        assign<Storage>(queries);
        __syncwarp(); // the lanes that had a query to write have caught up
    });
}

void gb_screen_assign(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    // All tiles of x are one run.
    gb_scan_job job = gb_scan_job_of(screen, batch, false, screen.seed_rows,
                                     static_cast<int>(screen.x.halves.rows / GB_TILE_POSITIONS));
    job.pieces = job.strips;
    gb_with_rows(screen.task, [&](auto storage) {
        if constexpr (std::is_same_v<typename decltype(storage)::Real, float>) {
            gb_launch_pipeline<gb_stationary_ring>(call, assign_queries<decltype(storage)>,
                                                   job.pieces, job, GB_FEED_THREADS);
        }
    });
}
