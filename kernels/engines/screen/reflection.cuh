// Decides whether to reflect the points. f16 cannot tell apart the rows of a cluster that is far
// smaller than its distance from the centre. Reflected between walls that are a few clusters apart,
// all points are short, most near pairs keep their distance, and other pairs seldom land together.
// But a query with no row near it would then have to measure all.
#ifndef GB_SCREEN_REFLECTION_CUH
#define GB_SCREEN_REFLECTION_CUH

#include "engines/screen/records.cuh"
#include "engines/screen/tried_rows.cuh"

// The power of two that puts the walls in the best place for near pairs at this distance. Wider
// walls would widen the margin, the more so the more columns there are. Narrower ones would come
// between more pairs.
template <typename Real>
static __device__ double gb_reflection_scale(const gb_screen_task &task, double distance)
{
    constexpr int limit = GB_MAX_SCALE_EXPONENT<Real>;
    const double wall = 64 * distance * __powf(static_cast<float>(task.x.cols), -0.75f);
    return ldexp(GB_REFLECTION_WALL, -max(-limit, min(limit, ilogb(wall))));
}

// How many of the block's rows that count are within f16's margin of one at `nearest`. All three
// are squares: the query's length, that distance, and the distance of the thread's own row.
static inline __device__ unsigned gb_count_within_margin(const gb_screen &screen, float length,
                                                         float nearest, float own, bool counts)
{
    __shared__ float limit;
    if (threadIdx.x == 0) {
        const gb_margin margin = {
            .scale = 1, .columns = screen.padded_columns(), .half_norm = length / 2};
        limit = 2 * gb_score_shortfall(margin, nearest);
    }
    __syncthreads(); // it is written; the count's barrier comes before it is written again
    return __syncthreads_count(counts && own <= limit);
}

// How many of the tried rows would be within the margin of one at this distance, once reflected.
// `point` has room for the query. Only the rows of threads that set `counts` are counted.
template <typename Storage>
static __device__ int gb_count_reflected(const gb_screen &screen, const gb_query &query,
                                         float *point, double distance, bool counts)
{
    __shared__ float squares[GB_TRIAL_THREADS];
    const gb_screen_task &task = screen.task;
    const int cols = static_cast<int>(task.x.cols);
    const double scale = gb_reflection_scale<typename Storage::Real>(task, distance);
    const gb_rough_point<Storage> raw(task, task.queries, query.row);
    for (int col = threadIdx.x; col < gb_centre_columns(task); col += GB_TRIAL_THREADS) {
        point[col] = col < cols ? gb_reflect(raw[col], scale) : 0;
    }
    __syncthreads(); // the query is in place
    gb_try_rows(screen, query, squares, [&](int row) {
        const gb_rough_point<Storage> other(task, task.x, row);
        float sum = 0;
        gb_visit_pieces<Storage, 4>(task, other.row, cols, cols, [&](int col, auto piece) {
#pragma unroll
            for (int j = 0; j < Storage::WIDTH; j++) {
                const float to = gb_reflect(other.unit.of(piece.values[j]), scale);
                sum = gb_metric_step<GB_SQEUCLIDEAN>(sum, point[col + j], to);
            }
        });
        return gb_sum_lanes(sum, GB_TEAM);
    });
    const float nearest = distance * scale;
    return gb_count_within_margin(screen, cols * (GB_REFLECTION_WALL * GB_REFLECTION_WALL / 3),
                                  nearest * nearest, counts ? squares[threadIdx.x] : 0, counts);
}

// The last query decides. Its distances and all others' are in units of 1 / scale.
template <typename Real>
static __device__ void gb_tally_reflection(const gb_screen &screen, gb_reflection_tally own,
                                           double scale)
{
    constexpr float LEAST_SHORTENING = 16; // of the longest query, to the widest near pair
    gb_frame &frame = *screen.frame;
    atomicAdd(&frame.tally.plain_rows, own.plain_rows);
    atomicAdd(&frame.tally.reflected_rows, own.reflected_rows);
    atomicMax(reinterpret_cast<unsigned *>(&frame.tally.widest), __float_as_uint(own.widest));
    atomicMax(reinterpret_cast<unsigned *>(&frame.tally.longest), __float_as_uint(own.longest));
    __threadfence(); // these are counted before the query is
    if (atomicAdd(&frame.tally.queries, 1) + 1 < GB_TRIAL_QUERIES) {
        return;
    }
    __threadfence(); // and are read after it
    const volatile gb_reflection_tally &all = frame.tally;
    // Beside each query's nearest. The direct loop takes a crowd several times as fast, row for
    // row.
    const float plain = static_cast<float>(all.plain_rows) / GB_TRIAL_QUERIES - 1;
    const float reflected = static_cast<float>(all.reflected_rows) / GB_TRIAL_QUERIES - 1;
    const bool fewer = plain > 4 * reflected + 1;
    // Every query must have a cluster, which must be large enough to give it its bound.
    const bool clustered =
        LEAST_SHORTENING * all.widest < all.longest &&
        plain * screen.seed_rows >=
            GB_SEEDS_PER_NEIGHBOUR * screen.seed_neighbours * gb_tried_rows(screen);
    if ((fewer && clustered) || screen.task.precision == GB_SCREEN_REFLECTED) {
        frame.reflects = true;
        frame.half_scale = gb_reflection_scale<Real>(screen.task, all.widest / scale);
    }
}

// `point` is the query less the centre, and `square` the thread's row's squared distance from it,
// both after scaling. Copies of the query are passed over, since nothing tells those apart.
template <typename Storage>
static __device__ void gb_try_reflection(const gb_screen &screen, const gb_query &query,
                                         float *point, double scale, float square)
{
    constexpr int FEW_ROWS = 2;
    float squares = 0;
    for (int col = threadIdx.x % GB_WARP; col < screen.task.x.cols; col += GB_WARP) {
        squares = fmaf(point[col], point[col], squares);
    }
    squares = gb_sum_lanes(squares, GB_WARP);
    const bool counts = square > 0 && isfinite(square);
    const float least = gb_block_least(counts ? square : INFINITY);
    const float length = sqrtf(squares), nearest = sqrtf(least);
    const unsigned plain = gb_count_within_margin(screen, squares, least, square, counts);
    const unsigned reflected =
        plain <= FEW_ROWS
            ? plain
            : gb_count_reflected<Storage>(screen, query, point, nearest / scale, counts);
    if (threadIdx.x == 0) {
        gb_tally_reflection<typename Storage::Real>(screen, {1, plain, reflected, nearest, length},
                                                    scale);
    }
}

#endif
