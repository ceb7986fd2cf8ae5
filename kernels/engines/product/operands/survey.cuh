// What is found out about the points before they are packed: a centre, how common near pairs are,
// and how far the points reach. The findings stay on the device. The kernels of every method are
// launched, and those that the findings do not call for return at once.
#ifndef GB_PRODUCT_OPERANDS_SURVEY_CUH
#define GB_PRODUCT_OPERANDS_SURVEY_CUH

#include "engines/product/operands/vectors.cuh"
#include "engines/workspace.h"

#include <climits>

constexpr int GB_SAMPLED_PAIRS = 2048;

static constexpr int gb_sampled(double share_of_pairs)
{
    return static_cast<int>(share_of_pairs * GB_SAMPLED_PAIRS);
}

struct gb_findings {
    int near_pairs; // among those that were sampled
    float longest;  // the largest squared norm about the centre, or 0 if it was not looked for
};

enum gb_method {
    GB_USUAL_METHOD, // near pairs are recomputed
    GB_FIXED_METHOD, // the points are in fixed point
    GB_DENSE_METHOD, // there are too many near pairs to recompute, and no fixed point
};

// Ask it only after gb_await_earlier_kernels. Each answer is a vote, which tells the compiler that
// the warp agrees. Its fastest code depends on that.
struct gb_method_choice {
    const gb_findings *findings = nullptr;
    int crowded_from = INT_MAX, dense_from = INT_MAX, fixed_from = INT_MAX; // near pairs
    float fixed_below = 0;                                                  // the longest point

    __device__ __forceinline__ gb_findings found() const
    {
        return findings ? *findings : gb_findings{};
    }

    // Whether there are too many near pairs to fetch the points of each from L2.
    __device__ __forceinline__ bool is_crowded() const
    {
        return __any_sync(GB_ALL_LANES, found().near_pairs >= crowded_from);
    }

    __device__ __forceinline__ bool is(gb_method method) const
    {
        const auto [near_pairs, longest] = found();
        const gb_method chosen = near_pairs >= fixed_from && longest < fixed_below ? GB_FIXED_METHOD
                                 : near_pairs >= dense_from                        ? GB_DENSE_METHOD
                                                            : GB_USUAL_METHOD;
        return __any_sync(GB_ALL_LANES, chosen == method);
    }
};

template <typename Real> struct gb_survey {
    Real *centre; // a value for each term
    gb_findings *findings;

    gb_survey(gb_carver *carver, int64_t terms)
        : centre(gb_carve<Real>(carver, terms)), findings(gb_carve<gb_findings>(carver, 1))
    {
    }

    // Any centre leaves distances as they are, so it is enough to be amid the data: the median of
    // some means, which a few outliers cannot move.
    void find_centre(const gb_vectors<Real> &points, cudaStream_t stream) const;

    // Follows find_centre. A pair is near if its squared distance is at most `share` of the sum of
    // its squared norms about the centre, less the grace.
    void count_near_pairs(const gb_vectors<Real> &x, const gb_vectors<Real> &y, Real share,
                          Real grace, cudaStream_t stream) const;

    // Follows count_near_pairs, and looks only if that has found so many. The points are multiplied
    // by the scale.
    void find_longest(const gb_vectors<Real> &points, double scale, int near_pairs,
                      cudaStream_t stream) const;
};

#endif
