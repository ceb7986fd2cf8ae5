// For few points against many, whose time goes to reading the many: narrow tiles, term by term, and
// a long sum shared among blocks. Square tiles serve two sets that are small, but not few.
#include "distance/cosine.cuh"
#include "engines/metric.cuh"
#include "engines/plan.cuh"
#include "engines/product/stream/multiply_direct.cuh"
#include "engines/product/stream/plan.cuh"

#include <gpubench/distance.h>

template <gb_metric Metric> struct metric_terms {
    template <typename Real> static __device__ __forceinline__ Real add(Real sum, Real x, Real y)
    {
        return gb_metric_step<Metric>(sum, x, y);
    }

    template <typename Real> static __device__ __forceinline__ Real join(Real a, Real b)
    {
        return Metric == GB_CHEBYSHEV ? fmax(a, b) : a + b;
    }
};

// Calls body with the plan for the call's type and metric. The larger set gives the rows of narrow
// tiles.
template <typename Body> static void with_plan(gb_carver *carver, const gb_call *call, Body body)
{
    gb_with_type(call, [&](auto real) {
        using Real = decltype(real);
        const auto x = gb_rows_of<Real>(call->inputs[GB_DISTANCE_X]);
        const auto y = gb_rows_of<Real>(gb_input_or(call, GB_DISTANCE_Y, GB_DISTANCE_X));
        const bool one_set = !gb_present(&call->inputs[GB_DISTANCE_Y]);
        const bool transposed = x.count < y.count;
        // Square tiles are worth a little more padding.
        const int64_t fewer = std::min(x.count, y.count);
        const bool square = 4 * gb_round_up(fewer, 64) <= 5 * gb_round_up(fewer, 16);
        gb_with_metric(gb_params<gb_distance_params>(call).metric, [&](auto step) {
            using terms = metric_terms<step.value>;
            using narrow_sums = gb_direct_sums<Real, terms, GB_AS_ROWS, GB_AS_ROWS>;
            using square_sums = gb_direct_sums<Real, terms, GB_AS_ROWS, GB_AS_ROWS, GB_SQUARE_TILE>;
            if (square) {
                body(gb_stream_plan<square_sums>(carver, call, x, y, false, one_set));
            } else {
                body(gb_stream_plan<narrow_sums>(carver, call, transposed ? y : x,
                                                 transposed ? x : y, transposed));
            }
        });
    });
}

static size_t workspace_bytes(const gb_call *call)
{
    gb_carver carver = {};
    with_plan(&carver, call, [](const auto &) {});
    return carver.bytes;
}

static gb_status launch(const gb_call *call, gb_error *error)
{
    const bool root = gb_params<gb_distance_params>(call).metric == GB_EUCLIDEAN;
    gb_carver carver = {call->workspace};
    with_plan(&carver, call, [&](const auto &plan) { plan.run(call, root); });
    return gb_launched(error);
}

extern "C" const gb_variant gb_distance_streamed = {
    .op = "distance",
    .name = "streamed",
    .summary = "narrow or small tiles for few points, and a long sum shared among blocks",
    .target = GB_CUDA,
    .min_capability = 80,
    .arithmetic = GB_DIRECT,
    .workspace_bytes = gb_bytes_with_cosine<workspace_bytes>,
    .launch = gb_launch_with_cosine<launch>,
    .metrics = 1 << GB_COSINE,
    .types = GB_HALF_TYPES,
};
