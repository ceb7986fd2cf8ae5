// Sums across the lanes of a warp, all of which must take part.
#ifndef GB_ENGINES_FOLD_CUH
#define GB_ENGINES_FOLD_CUH

#include "engines/launch.cuh"

// Each lane gets the total of its own group of neighbouring lanes. A group is a power of two.
template <typename Real> static __device__ __forceinline__ Real gb_sum_lanes(Real sum, int lanes)
{
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(GB_ALL_LANES, sum, distance);
    }
    return sum;
}

// Each lane gets the total of its own count and those of the lanes before it.
static __device__ __forceinline__ int gb_prefix_sum(int count)
{
#pragma unroll
    for (int distance = 1; distance < GB_WARP; distance *= 2) {
        const int before = __shfl_up_sync(GB_ALL_LANES, count, distance);
        count += static_cast<int>(threadIdx.x % GB_WARP) >= distance ? before : 0;
    }
    return count;
}

// Totals many sums with fewer shuffles than each would take alone.
// Two lanes `distance` apart add up their first 2 Half sums. The lower lane keeps the first half of
// the totals and the upper lane the second, so each step halves the shuffles of the next.
template <int Half, typename Real, int Count>
static __device__ __forceinline__ void gb_fold(Real (&sums)[Count], int distance)
{
    const bool upper = threadIdx.x & distance;
#pragma unroll
    for (int i = 0; i < Half; i++) {
        const Real kept = upper ? sums[Half + i] : sums[i];
        const Real given = upper ? sums[i] : sums[Half + i];
        sums[i] = kept + __shfl_xor_sync(GB_ALL_LANES, given, distance);
    }
}

#endif
