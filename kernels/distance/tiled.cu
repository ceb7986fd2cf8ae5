// Tiles of distances in registers. With few columns the time goes to writing them: so a block walks
// down a strip of tiles, fetching the next while it stores the last. Each store of a warp is one
// contiguous stretch, which needs no alignment of the rows.
#include "distance/tiled.cuh"

#include "distance/cosine.cuh"
#include "distance/short_points.cuh"
#include "engines/delegate.cuh"
#include "engines/sweep/slabs.cuh"

#include <gpubench/distance.h>

constexpr int BLOCKS_PER_PROCESSOR = 4; // so that some compute while others store
constexpr int SECTOR_BYTES = 32;

// Longer sums are made in runs of this many terms, so that their rounding errors stop growing.
constexpr int64_t RUN_TERMS = 8192;

enum { STRIP };

static const gb_key tuning[] = {
    {.name = "strip", .min = 1, .max = 1024, .fallback = "8", .help = "the most tiles a block"},
    {},
};

struct run_role {
    bool continues; // the output holds the sums of earlier runs
    bool one_term;  // so the sums still have their signs
    bool takes_root;
};

template <gb_metric Metric, typename Real>
static __device__ __forceinline__ void store(gb_matrix<Real> distances, gb_lane_sums<Real> &own,
                                             int64_t tile_row, int64_t tile_col, run_role role)
{
    const int lane = threadIdx.x % GB_WARP;
    const int64_t row = tile_row + threadIdx.x / GB_WARP * GB_SWEEP_LANE_ROWS;
    const int rows = min(distances.rows - row, (int64_t)GB_SWEEP_LANE_ROWS);
    const int cols = min(distances.cols - tile_col, (int64_t)GB_SWEEP_COLS<Real>);
    Real *corner = distances[row] + tile_col + lane;
    const auto inside = [&](int i, int col) { return i < rows && col < cols - lane; };

    if (GB_ALWAYS_SIGNED<Metric, Real> || role.one_term) {
        gb_for_each_sum(own, [](Real &sum, int, int) { sum = fabs(sum); });
    }
    if (role.continues) {
        gb_for_each_sum(own, [&](Real &sum, int i, int col) {
            const Real earlier = inside(i, col) ? corner[i * distances.stride + col] : 0;
            sum = Metric == GB_CHEBYSHEV ? fmax(sum, earlier) : sum + earlier;
        });
    }
    if (Metric == GB_SQEUCLIDEAN && role.takes_root) {
        gb_for_each_sum(own,
                        [](Real &sum, int, int) { sum = gb_metric_finish(GB_EUCLIDEAN, sum); });
    }
    if (rows < GB_SWEEP_LANE_ROWS || cols < GB_SWEEP_COLS<Real>) {
        gb_for_each_sum(own, [&](Real sum, int i, int col) {
            if (inside(i, col)) {
                corner[i * distances.stride + col] = sum;
            }
        });
    } else {
        gb_for_each_sum(own, [&](Real sum, int i, int col) {
            __stcs(&corner[i * distances.stride + col], sum);
        });
    }
}

template <gb_metric Metric, typename Real, typename Matrix>
static __global__ void __launch_bounds__(GB_SWEEP_THREADS, BLOCKS_PER_PROCESSOR)
    distance_tiled(gb_matrix<Real> distances, Matrix x, Matrix y, unsigned tiles_across,
                   int strip_tiles, run_role role, gb_method_choice choice)
{
    // Only this metric ever stands in for `tensor` or `mma`, and the test would slow the others.
    if (Metric == GB_SQEUCLIDEAN && !choice.is(GB_DENSE_METHOD)) {
        return;
    }
    __shared__ gb_slab<Real, GB_SWEEP_ROWS> x_slabs[2];
    __shared__ gb_slab<Real, GB_SWEEP_COLS<Real>> y_slabs[2];
    const int64_t col = (int64_t)(blockIdx.x % tiles_across) * GB_SWEEP_COLS<Real>;
    const int64_t first_row = (int64_t)(blockIdx.x / tiles_across) * strip_tiles * GB_SWEEP_ROWS;
    const int tiles = min(gb_ceil_div(x.rows - first_row, GB_SWEEP_ROWS), (int64_t)strip_tiles);
    const int terms = x.cols;
    __builtin_assume(terms > 0);
    // With one or two slabs a tile, those of y stay where they are for the whole strip.
    const bool y_stays = terms <= 2 * GB_SLAB_TERMS<Real>;
    const bool one_slab = terms <= GB_SLAB_TERMS<Real>;

    const auto fetch_slabs = [&](int stage, int tile, int term) {
        gb_fetch_rows(x_slabs[stage], x, first_row + tile * GB_SWEEP_ROWS, term);
        if (tile == 0 || !y_stays) {
            gb_fetch_cols(y_slabs[stage], y, col, term);
        }
        __pipeline_commit();
    };

    gb_lane_sums<Real> own = {};
    int stage = 0;
    fetch_slabs(stage, 0, 0);
    for (int tile = 0; tile < tiles; tile++) {
        for (int term = 0; term < terms; term += GB_SLAB_TERMS<Real>, stage ^= 1) {
            __pipeline_wait_prior(0);
            __syncthreads(); // this stage has arrived, and nobody still reads the other
            const bool last = term + GB_SLAB_TERMS<Real> >= terms;
            if (tile + last < tiles) {
                fetch_slabs(stage ^ 1, tile + last, last ? 0 : term + GB_SLAB_TERMS<Real>);
            }
            gb_take_slab<Metric>(own, x_slabs[stage], y_slabs[one_slab ? 0 : stage],
                                 min(terms - term, GB_SLAB_TERMS<Real>), term == 0);
        }
        store<Metric>(distances, own, first_row + tile * GB_SWEEP_ROWS, col, role);
    }
}

// Strips shorten until there are enough blocks for the last wave of them to matter little. Where
// rows are misaligned they are half as long, so that blocks which share a sector keep in step and
// fill it before it leaves L2.
static int strip_tiles_for(const gb_call *call, int64_t tiles)
{
    const int64_t waves = 8;
    const int64_t blocks = waves * BLOCKS_PER_PROCESSOR * call->hardware->processors;
    const int64_t row_bytes =
        call->outputs[GB_DISTANCE_DISTANCES].stride * gb_type_bytes(call->type);
    const int64_t longest = call->tuning[STRIP] / (row_bytes % SECTOR_BYTES == 0 ? 1 : 2);
    return max((int64_t)1, min(tiles / blocks, longest));
}

template <typename Matrix> static Matrix columns_of(Matrix points, int64_t first, int64_t count)
{
    points.data += first;
    points.cols = count;
    return points;
}

template <gb_metric Metric, typename Real, typename Matrix>
static void run(const gb_call *call, const Matrix &x, const Matrix &y,
                const gb_method_choice &choice)
{
    const auto distances = gb_view<Real>(call->outputs[GB_DISTANCE_DISTANCES]);
    const bool euclidean = gb_params<gb_distance_params>(call).metric == GB_EUCLIDEAN;
    const int64_t tiles_across = gb_ceil_div(y.rows, GB_SWEEP_COLS<Real>);
    const int64_t tiles_down = gb_ceil_div(x.rows, GB_SWEEP_ROWS);
    const int strip_tiles = strip_tiles_for(call, tiles_across * tiles_down);
    const int64_t blocks = tiles_across * gb_ceil_div(tiles_down, strip_tiles);

    for (int64_t first = 0; first < x.cols; first += RUN_TERMS) {
        const int64_t terms = min(x.cols - first, RUN_TERMS);
        const run_role role = {.continues = first > 0,
                               .one_term = terms == 1,
                               .takes_root = euclidean && first + terms == x.cols};
        distance_tiled<Metric><<<blocks, GB_SWEEP_THREADS, 0, gb_stream(call)>>>(
            distances, columns_of(x, first, terms), columns_of(y, first, terms), tiles_across,
            strip_tiles, role, choice);
    }
}

static void run_if_dense(const gb_call *call, const gb_method_choice &choice)
{
    const gb_array &x = call->inputs[GB_DISTANCE_X],
                   &y = gb_input_or(call, GB_DISTANCE_Y, GB_DISTANCE_X);
    gb_with_metric(gb_params<gb_distance_params>(call).metric, [&](auto step) {
        constexpr gb_metric METRIC = step.value;
        if (gb_is_half(x.type)) {
            run<METRIC, float>(call, gb_half_matrix{gb_view<const uint16_t>(x), x.type},
                               gb_half_matrix{gb_view<const uint16_t>(y), y.type}, choice);
        } else if (x.type == GB_F32) {
            run<METRIC, float>(call, gb_view<const float>(x), gb_view<const float>(y), choice);
        } else {
            run<METRIC, double>(call, gb_view<const double>(x), gb_view<const double>(y), choice);
        }
    });
}

static size_t no_workspace(const gb_call *)
{
    return 0;
}

static gb_status launch(const gb_call *call, gb_error *error)
{
    if (gb_suits_short_points(call)) {
        gb_launch_short_points(call, call->tuning[STRIP] * GB_SWEEP_ROWS);
    } else {
        run_if_dense(call, {nullptr, 0, 0});
    }
    return gb_launched(error);
}

extern "C" const gb_variant gb_distance_tiled = {
    .op = "distance",
    .name = "tiled",
    .summary = "register tiles, every metric, term by term",
    .target = GB_CUDA,
    .arithmetic = GB_DIRECT,
    .tuning = tuning,
    .workspace_bytes = gb_bytes_with_cosine<no_workspace>,
    .launch = gb_launch_with_cosine<launch>,
    .witness = 0.3,
    .metrics = 1 << GB_COSINE,
    .types = GB_HALF_TYPES,
};

void gb_distance_tiled_if_dense(const gb_call *call, const gb_method_choice &choice)
{
    const gb_delegated_call delegated(gb_distance_tiled, call);
    run_if_dense(&delegated, choice);
}
