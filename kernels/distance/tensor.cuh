// |x|^2 + |y|^2 - 2 x.y of centred points, with the products on tensor cores. Pairs so near that
// this cancels are summed again term by term, before anything is stored. Where a sample shows too
// many of them for that, f32 points are multiplied in f64 if the GPU is fast at that, and others go
// to the direct kernel. `tensor` and `mma` run this plan on their main loops.
#ifndef GB_DISTANCE_TENSOR_CUH
#define GB_DISTANCE_TENSOR_CUH

#include "distance/cosine.cuh"
#include "distance/tiled.cuh"
#include "engines/delegate.cuh"
#include "engines/plan.cuh"
#include "engines/product/matrix/kernel.cuh"
#include "engines/product/matrix/kernel_f64.cuh"

#include <cmath>
#include <gpubench/distance.h>

extern "C" const gb_variant gb_distance_tiled;

// Shorter points are summed directly in the time that their distances take to store.
constexpr int64_t GB_MIN_EXPANDED_TERMS = 16, GB_MIN_EXPANDED_F64_TERMS = 32;

// docs/kernels/split-precision.md derives the shares of the two norms under which a pair is near.
constexpr double GB_F64_SHARE = 0.5;

template <typename Loop> static double gb_split_share(const gb_operand<float> &x)
{
    const double d = static_cast<double>(x.points.terms);
    const double summing =
        static_cast<double>(Loop::sum_error(x.points.terms - x.tail_terms) + x.tail_terms);
    const double root = (M_SQRT2 + std::sqrt(2 + (d + 1) * (10.25 + summing))) / (d + 1);
    // Under 80 terms the proven share would make ordinary pairs near, so it is capped.
    return std::clamp(root * root, 1.0 / 16, std::max(0.25, d / 190));
}

template <typename Loop, typename Input> struct gb_tensor_plan {
    gb_vectors<Input> x, y;
    bool symmetric, root;
    gb_survey<Input> survey;
    gb_operand<double, Input> wide_x, wide_y;
    gb_operand<float> split_x = {}, split_y = {}; // in the same memory, for f32 points

    gb_tensor_plan(gb_carver *carver, const gb_call *call)
        : x(gb_rows_of<Input>(call->inputs[GB_DISTANCE_X])),
          y(gb_rows_of<Input>(gb_input_or(call, GB_DISTANCE_Y, GB_DISTANCE_X))),
          symmetric(!gb_present(&call->inputs[GB_DISTANCE_Y])),
          root(gb_params<gb_distance_params>(call).metric == GB_EUCLIDEAN), survey(carver, x.terms)
    {
        gb_carver overlay = *carver;
        wide_x = gb_carve_operand<double>(carver, x);
        wide_y = symmetric ? wide_x : gb_carve_operand<double>(carver, y);
        if constexpr (std::is_same_v<Input, float>) {
            split_x = gb_carve_rows(&overlay, x, gb_raw_slabs(x.terms));
            split_y = gb_carve_columns(&overlay, y, gb_raw_slabs(x.terms));
        }
        carver->bytes = std::max(carver->bytes, overlay.bytes);
    }

    void run(const gb_call *call) const
    {
        const cudaStream_t stream = gb_stream(call);
        survey.find_centre(x, stream);
        if constexpr (std::is_same_v<Input, double>) {
            const gb_method_choice choice = {survey.findings, INT_MAX, gb_sampled(0.04)};
            survey.count_near_pairs(x, y, GB_F64_SHARE, 0, stream);
            run_wide(call, GB_F64_SHARE, choice);
            gb_distance_tiled_if_dense(call, choice);
        } else {
            // The shares of near pairs at which the methods cost alike. f64 gains from symmetry.
            const bool mirrors = symmetric && gb_has_fast_f64(call);
            const double crowded = 0.002, dense = !mirrors ? 0.05 : x.terms > 64 ? 0.015 : crowded;
            const gb_method_choice choice = {survey.findings, gb_sampled(crowded),
                                             gb_sampled(dense)};
            const double share = gb_split_share<Loop>(split_x);
            survey.count_near_pairs(x, y, static_cast<float>(share), 0, stream);
            if (gb_has_fast_f64(call)) {
                run_wide(call, GB_WIDENED_SHARE, choice);
            } else {
                gb_distance_tiled_if_dense(call, choice);
            }
            gb_pack({survey.centre, share, choice}, stream, split_x, split_y);
            gb_launch_matrix<Loop, GB_SUM_SQUARED_DIFFERENCES>(call,
                                                               {split_x, split_y, root, choice});
        }
    }

    void run_wide(const gb_call *call, double share, const gb_method_choice &choice) const
    {
        gb_pack<Input>({survey.centre, share, choice}, gb_stream(call), wide_x,
                       symmetric ? gb_operand<double, Input>{} : wide_y);
        gb_launch_distances<Loop>(call, wide_x, wide_y, root, choice);
    }
};

static inline bool gb_is_too_short(const gb_call *call)
{
    return gb_params<gb_distance_params>(call).d <
           (call->type == GB_F32 ? GB_MIN_EXPANDED_TERMS : GB_MIN_EXPANDED_F64_TERMS);
}

static inline const char *gb_refuse_unexpandable(const gb_call *call)
{
    const int64_t metric = gb_params<gb_distance_params>(call).metric;
    return metric == GB_SQEUCLIDEAN || metric == GB_EUCLIDEAN || metric == GB_COSINE
               ? nullptr
               : "only the Euclidean metrics and cosine expand into dot products";
}

// The hooks of a variant.
template <typename Loop> struct gb_tensor_distances {
    template <typename Input> using plan = gb_tensor_plan<Loop, Input>;

    static size_t workspace_bytes(const gb_call *call)
    {
        return gb_cosine_bytes(
            call, gb_bytes_unless<gb_is_too_short, gb_distance_tiled, gb_plan_bytes<plan>>);
    }

    static gb_status launch(const gb_call *call, gb_error *error)
    {
        return gb_cosine_launch(
            call, gb_launch_unless<gb_is_too_short, gb_distance_tiled, gb_plan_launch<plan>>,
            error);
    }
};

#endif
