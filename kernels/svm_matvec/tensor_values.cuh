// The kernel functions of the tensor-core variants: from a fragment of packed dot products to
// the values of K. `settle` recomputes what cannot be trusted, `settle_small` stands in for it
// where all points are small, and `finish` is the arithmetic that remains for each value.
#ifndef GB_SVM_MATVEC_TENSOR_VALUES_CUH
#define GB_SVM_MATVEC_TENSOR_VALUES_CUH

#include "engines/product/epilogue/trust.cuh"
#include "engines/product/operands/pack_fixed.cuh"

#include <algorithm>
#include <cfloat>
#include <gpubench/svm_matvec.h>
#include <limits>

// An exponent below this share of the two norms, grace aside, has lost too much to cancellation.
constexpr float GB_NEAR_SHARE = 0.25f;

// 2^x within 2 ulp, for x under 1000, by a whole warp. It has no branch, so that many can overlap.
template <typename Real> struct gb_exp2 {
    __device__ float operator()(float x) const
    {
        return gb_exp2_flushing(x);
    }
};

// x is cut into a multiple of 1/32, whose power a lane holds, and a rest that is small enough for
// six terms of the series. Results stop falling at 2^-1020.
template <> struct gb_exp2<double> {
    double lane_power = exp2(static_cast<double>(threadIdx.x % GB_WARP) / GB_WARP);

    __device__ __forceinline__ double operator()(double x) const
    {
        constexpr unsigned MINUS_1020 = 0xc08fe000; // the high word; lower values have larger ones
        constexpr double ROUNDER = 0x1.8p47;        // leaves 32 x in the low word of a sum
        constexpr double C1 = M_LN2, C2 = C1 * C1 / 2, C3 = C2 * C1 / 3, C4 = C3 * C1 / 4,
                         C5 = C4 * C1 / 5, C6 = C5 * C1 / 6;
        x = __hiloint2double(min(static_cast<unsigned>(__double2hiint(x)), MINUS_1020),
                             __double2loint(x));
        const double rounded = x + ROUNDER, rest = x - (rounded - ROUNDER);
        const int steps = __double2loint(rounded);
        const double series =
            rest * (C1 + rest * (C2 + rest * (C3 + rest * (C4 + rest * (C5 + rest * C6)))));
        const double base = __shfl_sync(GB_ALL_LANES, lane_power, steps & (GB_WARP - 1));
        const double power = fma(base, series, base);
        return __hiloint2double(__double2hiint(power) + (steps >> 5) * (1 << 20),
                                __double2loint(power));
    }
};

// K = 2^(2 rate x.y) 2^(-rate |x|^2) 2^(-rate |y|^2). A point is *small* if its norm is too low for
// any pair of such points to cancel harmfully. Its own factor then goes into its weight and its
// sum, and all small points are packed at one scale. That leaves a pair of them a multiplication
// and a power.
template <typename Real> struct gb_rbf_values {
    static constexpr gb_direct_sum SUM = GB_SUM_SQUARED_DIFFERENCES;
    struct finish {
        gb_exp2<Real> power;

        __device__ __forceinline__ Real operator()(Real value, Real factor) const
        {
            return power(value * factor);
        }
    };
    Real rate;          // K = 2^(-rate D)
    Real product_grace; // how far D / 2 may be under the share of the norms that makes a pair near
    Real small_norm;
    float small_size;  // a little more than any term of a small point
    Real small_factor; // from the packed product of two of them to an exponent

    // K's error grows with the norms that cancel. The long sum over points hides some of it, and
    // the more so the longer it is than a dot product.
    explicit gb_rbf_values(const gb_svm_matvec_params &params)
        : rate(static_cast<Real>(params.gamma * M_LOG2E)),
          product_grace(static_cast<Real>(fmin(3, 0.75 * sqrt(fmin(params.n, 8192) / params.d))) /
                        (2 * rate)),
          small_norm(std::min(product_grace / GB_NEAR_SHARE, std::numeric_limits<Real>::max())),
          small_size(static_cast<float>(1.001 * sqrt(small_norm))),
          small_factor(std::is_same_v<Real, float>
                           ? std::ldexp(rate, 1 + 2 * gb_unscale_exponent(small_size))
                           : 2 * rate)
    {
    }

    __device__ __forceinline__ bool is_small(const gb_note<Real> &note) const
    {
        return note.norm <= small_norm;
    }

    // The power of two by which a point's values are too large.
    __device__ __forceinline__ Real excess(const gb_note<Real> &note) const
    {
        return is_small(note) ? rate * note.norm : 0;
    }

    // Both kinds of settling leave exponents, but for the factor that they return.
    __device__ __forceinline__ Real settle_small(gb_fragment<Real> &) const
    {
        return small_factor;
    }

    __device__ __forceinline__ Real settle(gb_fragment<Real> &values, gb_scratch<Real> &scratch,
                                           const gb_direct<Real, SUM> &direct) const
    {
        const gb_fragment_notes<Real> &notes = scratch.notes;
        constexpr Real FACTOR = -0.5, SHARE = FACTOR * GB_NEAR_SHARE;
        gb_flagged_pairs<Real> flagged;
        gb_for_each_pair(notes, [&](int r, int c, const auto &x, const auto &y) {
            values[r][c] = gb_expand(values[r][c], FACTOR, x, y);
            flagged.flag_unless(values[r][c] - SHARE * y.norm < SHARE * x.norm + product_grace, r,
                                c);
        });
        scratch.kept.derive(notes, [&](const gb_note<Real> &note) { return excess(note); });
        gb_recompute(values, flagged, scratch, direct,
                     FACTOR); // its barriers cover the excesses
        gb_for_each_pair(scratch.kept, [&](int r, int c, Real x, Real y) {
            values[r][c] = fma(values[r][c], 2 * rate, x + y);
        });
        return 1;
    }
};

// The same for points in fixed point. Their products are minus half of the squared distances
// already, but for a small excess, so every point is small.
struct gb_fixed_rbf_values {
    using finish = gb_rbf_values<float>::finish;

    // A point fits up to gamma |x|^2 = 174. A larger unit would round all too coarsely.
    static constexpr float LONGEST = 0x1p-13f * GB_MAX_FIXED_NORM;

    // What makes minus half of a squared distance the exponent.
    static double scale(const gb_svm_matvec_params &params)
    {
        return sqrt(2 * params.gamma * M_LOG2E);
    }

    __device__ __forceinline__ bool is_small(const gb_note<float> &) const
    {
        return true;
    }

    __device__ __forceinline__ float excess(const gb_note<float> &note) const
    {
        return note.norm / 2;
    }
};

// The same for f32 points with f64 products, where they are too long for fixed point. Here
// nearly every point is small, but all keep their own factors, which may be beyond f32.
struct gb_widened_rbf_values {
    using finish = gb_rbf_values<float>::finish;
    float rate;
    float grace; // an error in a squared distance of u times this is one rounding of K

    explicit gb_widened_rbf_values(const gb_svm_matvec_params &params)
        : rate(static_cast<float>(params.gamma * M_LOG2E)),
          grace(static_cast<float>(fmin(1 / params.gamma, FLT_MAX)))
    {
    }

    __device__ __forceinline__ bool is_small(const gb_note<double> &note) const
    {
        return 2 * note.narrow_min_distance < grace;
    }

    __device__ __forceinline__ float excess(const gb_note<double> &) const
    {
        return 0;
    }

    // Both kinds of settling leave squared distances.
    __device__ __forceinline__ void settle_small(gb_fragment<double, float> &values,
                                                 const gb_fragment<double> &products,
                                                 const gb_fragment_notes<double> &notes) const
    {
        gb_for_each_pair(notes, [&](int r, int c, const auto &x, const auto &y) {
            values[r][c] = gb_expand_narrow(products[r][c], x, y);
        });
    }

    __device__ __forceinline__ void
    settle(gb_fragment<double, float> &values, const gb_fragment<double> &products,
           gb_scratch<double, float> &scratch,
           const gb_direct<float, GB_SUM_SQUARED_DIFFERENCES> &direct) const
    {
        if (gb_expand_distances(values, products, scratch.notes, grace)) {
            gb_recompute_near(values, scratch, direct, grace);
        }
    }
};

// The linear kernel is the polynomial one with gamma 1, no constant and degree 1.
template <typename Real> struct gb_polynomial_values {
    static constexpr gb_direct_sum SUM = GB_SUM_PRODUCTS;
    struct finish {
        __device__ Real operator()(Real value, Real) const
        {
            return value;
        }
    };
    Real gamma, coef0;
    int degree;

    explicit gb_polynomial_values(const gb_svm_matvec_params &params)
        : gamma(params.kernel == GB_LINEAR ? 1 : static_cast<Real>(params.gamma)),
          coef0(params.kernel == GB_LINEAR ? 0 : static_cast<Real>(params.coef0)),
          degree(params.kernel == GB_LINEAR ? 1 : static_cast<int>(params.degree))
    {
    }

    // Split products must always be unscaled and tested.
    __device__ __forceinline__ bool is_small(const gb_note<Real> &) const
    {
        return std::is_same_v<Real, double>;
    }

    __device__ __forceinline__ Real excess(const gb_note<Real> &) const
    {
        return 0;
    }

    __device__ __forceinline__ Real settle(gb_fragment<Real> &values, gb_scratch<Real> &scratch,
                                           const gb_direct<Real, SUM> &direct) const
    {
        if constexpr (std::is_same_v<Real, float>) {
            gb_recompute(values, gb_unscale_products(values, scratch.notes), scratch, direct, 1.0f);
        }
        return settle_small(values);
    }

    __device__ __forceinline__ Real settle_small(gb_fragment<Real> &values) const
    {
#pragma unroll
        for (int r = 0; r < GB_LANE_ROWS<Real>; r++) {
            raise(values[r]);
        }
        return 1;
    }

    // Squares and multiplies, from the degree's highest bit down.
    __device__ __forceinline__ void raise(Real (&row)[GB_LANE_COLUMNS]) const
    {
        Real bases[GB_LANE_COLUMNS];
#pragma unroll
        for (int c = 0; c < GB_LANE_COLUMNS; c++) {
            row[c] = bases[c] = fma(gamma, row[c], coef0);
        }
#pragma unroll 1
        for (int bit = 30 - __clz(degree); bit >= 0; bit--) {
#pragma unroll
            for (int c = 0; c < GB_LANE_COLUMNS; c++) {
                row[c] *= degree >> bit & 1 ? row[c] * bases[c] : row[c];
            }
        }
    }
};

#endif
