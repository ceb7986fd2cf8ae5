#include "engines/product/operands/survey.cuh"

#include "engines/dependent_launch.cuh"
#include "engines/fold.cuh"

#include <algorithm>

constexpr int GROUPS = 32, GROUP_SAMPLES = 16;

// A lane a term, and a warp for each group of sampled points.
template <typename Real>
static __global__ void median_of_means(gb_survey<Real> survey, gb_vectors<Real> points)
{
    __shared__ Real means[GROUPS][GB_WARP];
    gb_await_earlier_kernels();
    const int group = threadIdx.y, lane = threadIdx.x;
    const int64_t term = int64_t{blockIdx.x} * GB_WARP + lane;
    const int64_t offset = min(term, points.terms - 1) * points.term_stride;
    Real mean = 0;
    points.with_element([&](auto element) {
#pragma unroll
        for (int i = 0; i < GROUP_SAMPLES; i++) {
            const int64_t point =
                (group * GROUP_SAMPLES + i) * points.count / (GROUPS * GROUP_SAMPLES);
            mean += Real{points.start(element, point)[offset]} / GROUP_SAMPLES;
        }
    });
    means[group][lane] = mean;
    __syncthreads(); // all means are there to be ranked

    int rank = 0;
    for (int other = 0; other < GROUPS; other++) {
        rank += means[other][lane] < mean || (means[other][lane] == mean && other < group);
    }
    if (rank == GROUPS / 2 && term < points.terms) {
        survey.centre[term] = mean;
    }
    if (term == 0 && group == 0) {
        *survey.findings = {};
    }
}

template <typename Real>
void gb_survey<Real>::find_centre(const gb_vectors<Real> &points, cudaStream_t stream) const
{
    median_of_means<<<gb_ceil_div(points.terms, GB_WARP), dim3(GB_WARP, GROUPS), 0, stream>>>(
        *this, points);
}

constexpr int BLOCK_PAIRS = 16;

// A warp a pair of rows. Multiples of two irrational numbers spread the pairs over the matrix.
template <typename Real>
static __global__ void sample_pairs(gb_survey<Real> survey, gb_vectors<Real> x, gb_vectors<Real> y,
                                    Real share, Real grace)
{
    constexpr uint64_t DOWN = 0xc13fa9a902a6328f, ACROSS = 0x91e10da5c79e7b1d;
    gb_await_earlier_kernels();
    const uint64_t pair = blockIdx.x * BLOCK_PAIRS + threadIdx.y + 1;
    Real distance = 0, norms = 0;
    x.with_element([&](auto element) {
        const auto *a = x.start(element, __umul64hi(pair * DOWN, static_cast<uint64_t>(x.count)));
        const auto *b = y.start(element, __umul64hi(pair * ACROSS, static_cast<uint64_t>(y.count)));
#pragma unroll 4
        for (int64_t term = threadIdx.x; term < x.terms; term += GB_WARP) {
            const Real p = a[term] - survey.centre[term], q = b[term] - survey.centre[term];
            distance += (p - q) * (p - q);
            norms += p * p + q * q;
        }
    });
    distance = gb_sum_lanes(distance, GB_WARP);
    norms = gb_sum_lanes(norms, GB_WARP);
    // The product in f64 knows equal rows by their fingerprints, so there they cost nothing.
    const bool is_free = sizeof(Real) == sizeof(double) && distance == 0;
    const bool is_near = !(distance > share * norms - grace) && !is_free;
    const int count = __syncthreads_count(is_near && threadIdx.x == 0);
    if (count > 0 && threadIdx.x == 0 && threadIdx.y == 0) {
        atomicAdd(&survey.findings->near_pairs, count);
    }
}

template <typename Real>
void gb_survey<Real>::count_near_pairs(const gb_vectors<Real> &x, const gb_vectors<Real> &y,
                                       Real share, Real grace, cudaStream_t stream) const
{
    gb_launch_dependent(sample_pairs<Real>, GB_SAMPLED_PAIRS / BLOCK_PAIRS,
                        dim3(GB_WARP, BLOCK_PAIRS), 0, stream, *this, x, y, share, grace);
}

constexpr int LONGEST_THREADS = GB_WARP * GB_WARP, LONGEST_BLOCKS = 256, POINT_LANES = 4;

// Norms are compared by their bits, so that one which is not a number counts as the longest.
template <typename Real>
static __global__ void measure_points(gb_survey<Real> survey, gb_vectors<Real> points, double scale,
                                      int near_pairs)
{
    constexpr int BLOCK_POINTS = LONGEST_THREADS / POINT_LANES;
    gb_await_earlier_kernels();
    if (survey.findings->near_pairs < near_pairs) {
        return;
    }
    unsigned longest = 0;
    for (int64_t first = blockIdx.x * BLOCK_POINTS; first < points.count;
         first += gridDim.x * BLOCK_POINTS) {
        const Real *point =
            points.start(Real{}, min(first + threadIdx.x / POINT_LANES, points.count - 1));
        double norm = 0;
#pragma unroll 4
        for (int64_t term = threadIdx.x % POINT_LANES; term < points.terms; term += POINT_LANES) {
            const double value = (double{point[term]} - survey.centre[term]) * scale;
            norm += value * value;
        }
        longest = max(longest, __float_as_uint(gb_sum_lanes(norm, POINT_LANES)));
    }
    __shared__ unsigned of_warps[GB_WARP];
    longest = __reduce_max_sync(GB_ALL_LANES, longest);
    if (threadIdx.x % GB_WARP == 0) {
        of_warps[threadIdx.x / GB_WARP] = longest;
    }
    __syncthreads(); // every warp's longest is written
    longest = __reduce_max_sync(GB_ALL_LANES, of_warps[threadIdx.x % GB_WARP]);
    if (threadIdx.x == 0) {
        atomicMax(reinterpret_cast<unsigned *>(&survey.findings->longest), longest);
    }
}

template <typename Real>
void gb_survey<Real>::find_longest(const gb_vectors<Real> &points, double scale, int near_pairs,
                                   cudaStream_t stream) const
{
    const int64_t blocks = gb_ceil_div(points.count * POINT_LANES, LONGEST_THREADS);
    gb_launch_dependent(measure_points<Real>, std::min<int64_t>(blocks, LONGEST_BLOCKS),
                        LONGEST_THREADS, 0, stream, *this, points, scale, near_pairs);
}

template struct gb_survey<float>;
template struct gb_survey<double>;
