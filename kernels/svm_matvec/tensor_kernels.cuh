// The kernels that sum one triangle of K. Each fragment of values is weighed for both its rows and
// its columns while it is still in registers, and is never stored.
#ifndef GB_SVM_MATVEC_TENSOR_KERNELS_CUH
#define GB_SVM_MATVEC_TENSOR_KERNELS_CUH

#include "engines/product/block.cuh"
#include "svm_matvec/tensor_sums.cuh"
#include "svm_matvec/tensor_values.cuh"
#include "svm_matvec/triangle.cuh"

template <typename Real>
constexpr int GB_ROW_PANELS = GB_CONSUMER_WARPS *GB_FRAGMENT_ROWS<Real> / GB_PANEL_ROWS;

// Products of type Real, of points of type Input.
template <typename Real, typename Input, typename Values> struct gb_triangle_job {
    static constexpr bool FIXED = std::is_same_v<Values, gb_fixed_rbf_values>;

    gb_operand<Real, Input> x;
    gb_packed columns; // those of x, except in fixed point
    Input *weights;    // v times the correction, and 0 for padding
    double *sums;
    Values values;
    gb_method_choice choice;
    gb_triangle_order order;

    // What a point's weight and its sum are multiplied by, to make up for the excess of its values.
    __device__ double correction(int64_t point) const
    {
        return exp2(-double{values.excess(x.notes[point])});
    }

    __device__ bool is_chosen() const
    {
        return FIXED ? choice.is(GB_FIXED_METHOD) : gb_is_chosen<Real, Input>(choice);
    }
};

template <typename Real, typename Input> struct gb_triangle_warp {
    gb_scratch<Real, Input> scratch;
    gb_edges<Real, Input> weights;
};

template <typename Loop, typename Real, typename Input> struct gb_triangle_shared {
    typename Loop::template ring<GB_ROW_PANELS<Real>> ring;
    gb_triangle_warp<Real, Input> warps[GB_CONSUMER_WARPS];
};

// A warp wholly below the diagonal adds nothing, but still takes part in the ping-pong.
static __device__ __forceinline__ bool gb_reaches_diagonal(const gb_corner &corner)
{
    return corner.row < corner.column + GB_PANEL_ROWS;
}

// Adds a fragment of K times the weights to the sums of its rows and of its columns.
template <typename Real, typename Input, typename Values, typename PingPong>
static __device__ __forceinline__ void
gb_weigh(const gb_triangle_job<Real, Input, Values> &job, gb_fragment<Real, Input> &values,
         Input factor, gb_triangle_warp<Real, Input> &own, const gb_corner &corner,
         gb_column_sums<Input> &columns, const PingPong &ping_pong)
{
    Input row_parts[GB_LANE_ROWS<Real>] = {}, column_parts[GB_LANE_COLUMNS] = {};
    // In f64, it takes both warpgroups to keep the arithmetic units busy.
    constexpr bool ALTERNATE = std::is_same_v<Real, float>;
    if constexpr (ALTERNATE) {
        ping_pong.wait();
    }
    gb_await_edges();
    const typename Values::finish finish = {};
    gb_for_each_pair(own.weights, [&](int r, int c, Input row_weight, Input column_weight) {
        // One warp cannot keep the unit for powers busy, so the other starts shortly before this
        // one ends. The best place moves with the compiler's schedule, so it is found by timing.
        if (ALTERNATE && r == 0 && c == GB_LANE_COLUMNS * 13 / 16) {
            ping_pong.hand_over();
        }
        const Input value = finish(values[r][c], factor);
        row_parts[r] = fma(value, column_weight, row_parts[r]);
        column_parts[c] = fma(value, row_weight, column_parts[c]);
    });
    gb_add_row_sums(job.sums, gb_reaches_diagonal(corner) ? job.x.points.count : 0, corner.row,
                    row_parts);
    // The rows of a square on the diagonal cover its columns already.
    columns.add(column_parts, corner.row < corner.column);
}

// The epilogue of a fragment of products. A tile's hint says that not all of its points are small.
template <typename Real, typename Input, typename Values, typename PingPong>
static __device__ __forceinline__ void
gb_settle_and_weigh(const gb_triangle_job<Real, Input, Values> &job, gb_fragment<Real> &values,
                    const gb_tile &tile, gb_triangle_warp<Real, Input> &own,
                    const gb_corner &corner, gb_column_sums<Input> &columns,
                    const PingPong &ping_pong)
{
    if constexpr (gb_triangle_job<Real, Input, Values>::FIXED) {
        gb_weigh(job, values, 1.0f, own, corner, columns, ping_pong);
    } else if constexpr (!std::is_same_v<Real, Input>) {
        gb_fragment<Real, Input> distances;
        gb_await_edges();
        if (__builtin_expect(tile.hint, 0)) {
            job.values.settle(distances, values, own.scratch, {job.x.points, job.x.points, corner});
        } else {
            job.values.settle_small(distances, values, own.scratch.notes);
        }
        gb_weigh(job, distances, -job.values.rate, own, corner, columns, ping_pong);
    } else {
        Real factor;
        if (__builtin_expect(tile.hint, 0) && gb_reaches_diagonal(corner)) {
            gb_await_edges();
            factor = job.values.settle(values, own.scratch, {job.x.points, job.x.points, corner});
        } else {
            factor = job.values.settle_small(values);
        }
        gb_weigh(job, values, factor, own, corner, columns, ping_pong);
    }
}

template <typename Loop, typename Real, typename Input, typename Values>
static __global__ void __launch_bounds__(Loop::THREADS, 1)
    gb_triangle_kernel(const __grid_constant__ gb_triangle_job<Real, Input, Values> job)
{
    auto &shared = gb_shared_memory<gb_triangle_shared<Loop, Real, Input>>();
    gb_await_earlier_kernels(false);
    if (!job.is_chosen()) {
        return;
    }
    constexpr bool WIDENED = !std::is_same_v<Real, Input>;
    gb_run_pipeline(shared.ring, job.x.packed, job.columns, job.order, [&](auto &reader) {
        gb_triangle_warp<Real, Input> &own = shared.warps[reader.warp];
        const typename Loop::ping_pong ping_pong(reader.warp);
        gb_column_sums<Input> columns;
        for (gb_tile tile = {}; !tile.last;) {
            gb_fragment<Real> values;
            const auto begin = [&](auto step) {
                tile = reader.tile(step);
                const gb_corner corner = gb_corner_of<Real>(tile, reader.warp);
                own.weights.fetch(job.weights, job.weights, corner);
                if (WIDENED || tile.hint) {
                    own.scratch.notes.fetch(job.x.notes, job.x.notes, corner);
                }
                columns.move_to(tile.column_panel, job.sums, job.x.points.count);
            };
            if constexpr (gb_triangle_job<Real, Input, Values>::FIXED) {
                gb_multiply(
                    reader, values, begin, [] {}, std::integral_constant<int, 1>{});
            } else {
                gb_multiply(reader, values, begin, [] {});
            }
            gb_settle_and_weigh(job, values, tile, own, gb_corner_of<Real>(tile, reader.warp),
                                columns, ping_pong);
        }
        columns.move_to(-1, job.sums, job.x.points.count);
    });
}

constexpr int GB_START_THREADS = 2 * GB_PANEL_ROWS;

// These two kernels take the job of each method, and serve the one that is chosen.
template <typename Input, typename... Jobs>
static __global__ void gb_start_sums(int *has_large, const Input *v, Jobs... jobs)
{
    gb_await_earlier_kernels();
    const int64_t i = int64_t{blockIdx.x} * GB_START_THREADS + threadIdx.x;
    const auto start = [&](const auto &job) {
        if (!job.is_chosen()) {
            return;
        }
        job.weights[i] = i < job.x.points.count ? static_cast<Input>(v[i] * job.correction(i)) : 0;
        if (i < job.x.points.count) {
            job.sums[i] = 0;
        }
        const int any_large = __syncthreads_or(!job.values.is_small(job.x.notes[i]));
        if (threadIdx.x == 0) {
            has_large[blockIdx.x] = any_large;
        }
    };
    (start(jobs), ...);
}

template <typename... Jobs> static __global__ void gb_end_sums(Jobs... jobs)
{
    gb_await_earlier_kernels();
    const int64_t i = int64_t{blockIdx.x} * GB_START_THREADS + threadIdx.x;
    const auto end = [&](const auto &job) {
        if (job.is_chosen() && i < job.x.points.count) {
            job.sums[i] *= job.correction(i);
        }
    };
    (end(jobs), ...);
}

#endif
