// Tries int8 on a few queries. Its products are twice as fast as f16's, but its margin is wide, and
// on clustered or badly scaled data it would leave too many rows to measure. The estimate decides
// the time alone, never the answer. The same distances show whether to reflect the points.
#include "engines/screen/product_query.cuh"
#include "engines/screen/reflection.cuh"

// About one coordinate in this many is clamped. Fewer would make the steps of int8 coarser, and
// more would bring too many far rows near.
constexpr int CLAMPED_ONE_IN = 4096;

// All that clamping takes from a row widens the margin of its inner products. So there the steps
// reach this far beyond the sample.
constexpr float PRODUCT_HEADROOM = 1.25f;

// Every block finds the same scale.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ Real byte_scale(const gb_screen &screen)
{
    __shared__ Real extents[GB_WARP];
    const int lane = threadIdx.x % GB_WARP, warp = threadIdx.x / GB_WARP;
    const int cols = static_cast<int>(screen.task.x.cols);
    const Real row_extent = gb_largest_difference<Real>(gb_sample_point<Storage>(screen.task, warp),
                                                        screen.centre_as<Real>(), cols);
    if (lane == 0) {
        extents[warp] = row_extent;
    }
    __syncthreads(); // every row's extent is written
    const bool products = screen.task.metric == GB_INNER_PRODUCT;
    const int passed_over = products ? 0 : min(GB_WARP * cols / CLAMPED_ONE_IN, GB_WARP / 2);
    const Real extent = gb_warp_order_statistic(extents[lane], GB_WARP - 1 - passed_over) *
                        (products ? PRODUCT_HEADROOM : 1);
    const Real limit = ldexp(Real{1}, GB_MAX_SCALE_EXPONENT<Real>);
    return fmax(1 / limit, fmin(limit, GB_BYTE_MAX / extent));
}

// A query and a row, in steps of int8.
struct trial_pair {
    float exact;   // the distance, which is a square or minus a product
    float rough;   // the least that int8 could not tell it from, but for the reach of a square
    float clamped; // what the row loses to clamping, such that it is much if it exceeds the nearest
};

// `query` is the query's point in the frame.
template <typename Storage, typename Real>
static __device__ trial_pair try_pair(const gb_screen &screen, const float *query, int row,
                                      Real scale)
{
    const gb_screen_task &task = screen.task;
    const bool products = task.metric == GB_INNER_PRODUCT;
    const int cols = static_cast<int>(task.x.cols);
    const gb_rough_point<Storage> point(task, task.x, row);
    float exact = 0, rough = 0, lost = 0;
    gb_visit_pieces<Storage, 4>(task, point.row, cols, cols, [&](int col, auto piece) {
        const auto centre = gb_piece_at<Storage::WIDTH>(screen.centre_as<Real>() + col);
        const auto own = gb_piece_at<Storage::WIDTH>(query + col);
#pragma unroll
        for (int j = 0; j < Storage::WIDTH; j++) {
            const float from = own.values[j];
            const float to = gb_in_frame(point.unit.of(piece.values[j]), centre.values[j], scale);
            const float clamped = gb_clamp_byte(to);
            lost = gb_metric_step<GB_SQEUCLIDEAN>(lost, to, clamped);
            if (products) {
                exact = gb_metric_step<GB_INNER_PRODUCT>(exact, from, to);
                rough = fmaf(clamped, clamped, rough);
            } else {
                exact = gb_metric_step<GB_SQEUCLIDEAN>(exact, from, to);
                rough = gb_metric_step<GB_SQEUCLIDEAN>(rough, gb_clamp_byte(from), clamped);
            }
        }
    });
    exact = gb_sum_lanes(exact, GB_TEAM);
    rough = gb_sum_lanes(rough, GB_TEAM);
    lost = gb_sum_lanes(lost, GB_TEAM);
    if (!products) {
        // By cosine, a row of zeros is farther than its point.
        const float extra = point.unit.factor == 0 ? 2 * gb_zero_row_norm(scale) : 0;
        return {exact + extra, rough + extra, 16 * lost};
    }
    const float length = gb_product_length(true, screen.padded_columns());
    const float rounding = static_cast<float>(cols) / 12;
    return {exact, exact - length * sqrtf(rounding + lost) - sqrtf(rounding * rough),
            length * sqrtf(lost)};
}

template <typename Storage, typename Real>
static __device__ void bring_query(float *to, const gb_screen &screen, int row, Real scale)
{
    const int cols = static_cast<int>(screen.task.x.cols);
    gb_rough_point<Storage> point(screen.task, screen.task.queries, row);
    const bool products = screen.task.metric == GB_INNER_PRODUCT;
    if (products) {
        const auto scaled = gb_team_scale_query<Storage>(screen, point.row, cols, true);
        point.unit = scaled.unit;
        scale = scaled.length;
    }
    for (int col = threadIdx.x; col < gb_centre_columns(screen.task); col += GB_TRIAL_THREADS) {
        const Real centre = products ? 0 : screen.centre_as<Real>()[col];
        to[col] = col < cols ? gb_in_frame(point[col], centre, scale) : 0;
    }
}

// The rows that one query would leave to measure, from a tried row a thread. The share of them that
// lie within the margin of the nearest is too coarse where they are one or two. But their number is
// also the factor by which the margin makes a set of neighbours grow, and further out in the tail
// of normal scores that factor is about its power 1.5.
static __device__ float rows_left(const gb_screen &screen, trial_pair own, int points)
{
    const bool products = screen.task.metric == GB_INNER_PRODUCT;
    const float cols = static_cast<float>(screen.task.x.cols), k = screen.task.k;
    const float share = static_cast<float>(points) / GB_TRIAL_THREADS,
                nearest = gb_block_least(own.exact);
    const float reach = sqrtf(nearest) + 2 * sqrtf(cols / 12);
    const float within = __syncthreads_count(own.rough <= (products ? nearest : reach * reach));
    const float sampled = k + within * share, grown = k * powf(within, 1.5f);
    // A row that loses much to clamping is every query's candidate by inner product. By distance, a
    // query like it has most rows for candidates.
    const float clamped = __syncthreads_count(own.clamped > fabsf(nearest)) * share;
    if (products) {
        return fminf(sampled, grown) + clamped;
    }
    // A ball grows in no more dimensions than normal data shows near a query. Where that allows it
    // to grow very much, the query lies in a tight cluster, and the tail says nothing.
    const float most = powf(reach * rsqrtf(gb_block_least(own.rough)), 6 * sqrtf(cols));
    return fminf(sampled, fminf(k * most, most < 1000 ? grown : INFINITY)) + clamped;
}

// A block a query.
template <typename Storage>
static __global__ void __launch_bounds__(GB_TRIAL_THREADS, 1)
    try_rounding(const __grid_constant__ gb_screen screen)
{
    __shared__ __align__(16) float point[GB_BYTE_MAX_COLUMNS];
    __shared__ trial_pair pairs[GB_TRIAL_THREADS];
    gb_await_earlier_kernels();
    const auto scale = byte_scale<Storage>(screen);
    const gb_query query =
        gb_query_of(screen, {}, gb_sample_row(screen.task.queries, blockIdx.x + 1));
    bring_query<Storage>(point, screen, query.row, scale);
    pairs[threadIdx.x] = {INFINITY, INFINITY};
    __syncthreads(); // the query is in place, and no row has been tried
    gb_try_rows(screen, query, pairs,
                [&](int row) { return try_pair<Storage>(screen, point, row, scale); });
    const trial_pair own = pairs[threadIdx.x];
    if (screen.byte_rows_limit > 0) {
        const float rows = rows_left(screen, own, query.span.end - query.span.begin);
        if (threadIdx.x == 0) {
            atomicAdd(&screen.frame->byte_rows, __float2ull_ru(rows));
        }
    }
    if (threadIdx.x == 0 && blockIdx.x == 0) {
        screen.frame->byte_scale = scale;
    }
    if (screen.may_reflect) {
        gb_try_reflection<Storage>(screen, query, point, scale, own.exact);
    }
}

void gb_screen_trial(const gb_screen &screen, const gb_call *call)
{
    gb_with_rows(screen.task, [&](auto storage) {
        gb_launch_stage(try_rounding<decltype(storage)>, GB_TRIAL_QUERIES, GB_TRIAL_THREADS, 0,
                        call, screen);
    });
}
