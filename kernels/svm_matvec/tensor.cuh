// One triangle of K on tensor cores: in split precision, or in f64 if the points are f64. Short
// points and many near pairs call for fixed point, and the latter for f64 if the points do not fit.
// `tensor` and `mma` run this plan on their main loops.
#ifndef GB_SVM_MATVEC_TENSOR_CUH
#define GB_SVM_MATVEC_TENSOR_CUH

#include "engines/delegate.cuh"
#include "engines/plan.cuh"
#include "engines/product/operands/pack_fixed.cuh"
#include "svm_matvec/border.cuh"
#include "svm_matvec/shifted.cuh"
#include "svm_matvec/short_points.cuh"
#include "svm_matvec/tensor_kernels.cuh"

#include <cfloat>
#include <cmath>

extern "C" const gb_variant gb_svm_matvec_blocked;

// With fewer points, or shorter dot products, the direct form's bound is tighter than ours.
constexpr int64_t GB_MIN_TRIANGLE_POINTS = 257, GB_MIN_TRIANGLE_TERMS = 16;

// With fewer points, fixed point would save less than trying it costs. Its bound needs 6500.
constexpr int64_t GB_MIN_FIXED_POINTS = 8000;

enum { GB_TRIANGLE_RUN };

static const gb_key gb_triangle_tuning[] = {
    {.name = "run",
     .type = GB_INTEGER,
     .min = 1,
     .max = 64,
     .fallback = "8",
     .help = "the most tiles that a block takes down a column before it moves on"},
    {},
};

template <typename Loop, typename Input> struct gb_triangle_plan {
    gb_border border;
    gb_survey<Input> survey;
    gb_operand<Input> x;
    gb_operand<double, Input> wide_x; // in the same memory
    gb_fixed_operands fixed_x = {};   // likewise, if it may be used
    Input *weights;
    int *has_large;

    static bool may_use_fixed_point(const gb_call *call)
    {
        const auto &params = gb_params<gb_svm_matvec_params>(call);
        return params.kernel == GB_RBF && gb_has_fast_f64(call) &&
               params.n >= GB_MIN_FIXED_POINTS && params.d <= GB_MAX_FIXED_TERMS;
    }

    gb_triangle_plan(gb_carver *carver, const gb_call *call)
        : border(gb_carve_border(carver, call)), survey(carver, call->inputs[GB_SVM_MATVEC_X].cols)
    {
        gb_vectors<Input> points = gb_rows_of<Input>(call->inputs[GB_SVM_MATVEC_X]);
        points.count--; // the last one belongs to the border
        gb_carver overlay = *carver;
        gb_carver fixed_overlay = *carver;
        x = gb_carve_operand<Input>(&overlay, points);
        wide_x = gb_carve_operand<double>(carver, points);
        if constexpr (std::is_same_v<Input, float>) {
            if (may_use_fixed_point(call)) {
                fixed_x = gb_carve_fixed(&fixed_overlay, points);
                carver->bytes = std::max(carver->bytes, fixed_overlay.bytes);
            }
        }
        weights = gb_carve<Input>(carver, x.packed.rows);
        has_large = gb_carve<int>(carver, x.packed.rows / GB_START_THREADS);
    }

    template <typename Real, typename Values>
    gb_triangle_job<Real, Input, Values>
    pack(const gb_call *call, const gb_operand<Real, Input> &operand,
         const gb_packing<Input> &packing, const Values &values) const
    {
        gb_pack(packing, gb_stream(call), operand);
        return {operand, operand.packed, weights, border.sums, values, packing.choice};
    }

    template <typename Real, typename Values>
    void multiply(const gb_call *call, gb_triangle_job<Real, Input, Values> job) const
    {
        if constexpr (decltype(job)::FIXED && GB_MAX_SHORT_TERMS<Loop> != 0) {
            if (x.points.terms <= GB_MAX_SHORT_TERMS<Loop>) {
                gb_sum_short_points(call, fixed_x, weights, border.sums, job.choice);
                return;
            }
        }
        const gb_pairing pairing = {Loop::PAIRS_BLOCKS && std::is_same_v<Real, float> &&
                                    gb_suits_pairs(job.x.packed)};
        const gb_triangle triangle =
            gb_deal_triangle(call, x.points.count, GB_ROW_PANELS<Real>,
                             call->tuning[GB_TRIANGLE_RUN], has_large, pairing);
        job.order = triangle.order;
        gb_launch_loop<Loop, gb_triangle_shared<Loop, Real, Input>>(
            call, gb_triangle_kernel<Loop, Real, Input, Values>, triangle.blocks, job, pairing);
    }

    // Takes the job of each method that may be chosen.
    template <typename... Jobs> void sum_triangle(const gb_call *call, const Jobs &...jobs) const
    {
        const int64_t blocks = x.packed.rows / GB_START_THREADS;
        gb_launch_dependent(gb_start_sums<Input, Jobs...>, blocks, GB_START_THREADS, 0,
                            gb_stream(call), has_large, gb_weights<Input>(call), jobs...);
        (multiply(call, jobs), ...);
        // No other values have an excess.
        if (gb_params<gb_svm_matvec_params>(call).kernel == GB_RBF) {
            gb_launch_dependent(gb_end_sums<Jobs...>, blocks, GB_START_THREADS, 0, gb_stream(call),
                                jobs...);
        }
    }

    // For f32 points, on a GPU with fast f64.
    void sum_rbf_by_survey(const gb_call *call, const gb_svm_matvec_params &params) const
    {
        const cudaStream_t stream = gb_stream(call);
        const gb_rbf_values<float> values(params);
        const double scale = gb_fixed_rbf_values::scale(params);
        // From one pair in 200, recomputing the near ones takes longer than f64 products.
        gb_method_choice choice = {survey.findings, INT_MAX, gb_sampled(0.005)};
        survey.count_near_pairs(x.points, x.points, GB_NEAR_SHARE, 2 * values.product_grace,
                                stream);
        if (may_use_fixed_point(call)) {
            choice.fixed_from = params.d <= GB_MAX_SHORT_TERMS<Loop> ? 0 : choice.dense_from;
            choice.fixed_below = gb_fixed_rbf_values::LONGEST;
            survey.find_longest(x.points, scale, choice.fixed_from, stream);
            gb_pack_fixed(fixed_x, survey.centre, choice, scale, stream);
        }
        const auto split =
            pack(call, x, {survey.centre, GB_NEAR_SHARE, choice, values.small_size}, values);
        const auto wide = pack(call, wide_x, {survey.centre, GB_WIDENED_SHARE, choice},
                               gb_widened_rbf_values(params));
        if (may_use_fixed_point(call)) {
            const gb_triangle_job<float, float, gb_fixed_rbf_values> fixed = {
                fixed_x.rows, fixed_x.columns, weights, border.sums, {}, choice};
            sum_triangle(call, wide, split, fixed);
        } else {
            sum_triangle(call, wide, split);
        }
    }

    void sum_rbf(const gb_call *call, const gb_svm_matvec_params &params) const
    {
        survey.find_centre(x.points, gb_stream(call));
        if constexpr (std::is_same_v<Input, float>) {
            if (gb_has_fast_f64(call)) {
                sum_rbf_by_survey(call, params);
                return;
            }
        }
        const gb_rbf_values<Input> values(params);
        sum_triangle(call,
                     pack(call, x, {survey.centre, GB_NEAR_SHARE, {}, values.small_size}, values));
    }

    void run(const gb_call *call) const
    {
        const auto &params = gb_params<gb_svm_matvec_params>(call);
        if (params.kernel == GB_RBF) {
            sum_rbf(call, params);
        } else {
            sum_triangle(call, pack(call, x, {}, gb_polynomial_values<Input>(params)));
        }
        gb_add_border<Input>(call, border);
    }
};

// A tile's padding has weight 0 and the value coef0^degree, whose product must not be NaN.
static inline bool gb_padding_overflows(const gb_svm_matvec_params &params, gb_type type)
{
    const double largest = type == GB_F32 ? FLT_MAX : DBL_MAX;
    return params.kernel == GB_POLYNOMIAL &&
           std::pow(std::fabs(params.coef0), double(params.degree)) > largest / 2;
}

static inline bool gb_goes_to_blocked(const gb_call *call)
{
    const auto &params = gb_params<gb_svm_matvec_params>(call);
    return params.n < GB_MIN_TRIANGLE_POINTS || gb_padding_overflows(params, call->type) ||
           (call->type == GB_F32 && params.kernel != GB_RBF && params.d < GB_MIN_TRIANGLE_TERMS);
}

// The hooks of a variant.
template <typename Loop> struct gb_tensor_matvec {
    template <typename Input> using plan = gb_triangle_plan<Loop, Input>;

    static const char *refuse(const gb_call *call)
    {
        return gb_goes_to_blocked(call) ? gb_svm_matvec_blocked.refuse(call) : nullptr;
    }

    static size_t workspace_bytes(const gb_call *call)
    {
        return gb_bytes_unless<gb_goes_to_blocked, gb_svm_matvec_blocked,
                               gb_shifted_bytes<gb_plan_bytes<plan>>>(call);
    }

    static gb_status launch(const gb_call *call, gb_error *error)
    {
        return gb_launch_unless<gb_goes_to_blocked, gb_svm_matvec_blocked,
                                gb_shifted_launch<gb_plan_launch<plan>>>(call, error);
    }
};

#endif
