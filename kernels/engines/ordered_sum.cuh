// Sums of rows of doubles in a fixed order, so that a result repeats bit for bit.
#ifndef GB_ENGINES_ORDERED_SUM_CUH
#define GB_ENGINES_ORDERED_SUM_CUH

#include "engines/dependent_launch.cuh"
#include "engines/fold.cuh"

constexpr int GB_SUM_THREADS = 256;
constexpr int64_t GB_SUM_SPAN = 16 * GB_SUM_THREADS;

// A block a span: sums[row * spans + s] is the sum of span s of a row, over the divisor.
template <typename Sum>
static __global__ void gb_sum_spans(Sum *sums, gb_matrix<const double> terms, int64_t span,
                                    double divisor)
{
    __shared__ double warp_totals[GB_SUM_THREADS / GB_WARP];
    gb_await_earlier_kernels();
    const int64_t spans = gb_ceil_div(terms.cols, span);
    const double *row = terms[blockIdx.x / spans];
    const int64_t begin = blockIdx.x % spans * span;
    const int64_t end = begin + span < terms.cols ? begin + span : terms.cols;
    double total = 0;
    for (int64_t col = begin + threadIdx.x; col < end; col += GB_SUM_THREADS) {
        total += row[col];
    }
    total = gb_sum_lanes(total, GB_WARP);
    if (threadIdx.x % GB_WARP == 0) {
        warp_totals[threadIdx.x / GB_WARP] = total;
    }
    __syncthreads(); // every warp's total is written
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < GB_SUM_THREADS / GB_WARP; warp++) {
            total += warp_totals[warp];
        }
        sums[blockIdx.x] = static_cast<Sum>(total / divisor);
    }
}

// How many doubles of scratch gb_ordered_sums needs.
static inline int64_t gb_ordered_sums_scratch(int64_t rows, int64_t cols)
{
    return rows * gb_ceil_div(cols, GB_SUM_SPAN);
}

// sums[row] = the sum of terms[row], over the divisor. It follows the kernel that makes the terms.
template <typename Sum>
static void gb_ordered_sums(Sum *sums, gb_matrix<const double> terms, double divisor,
                            double *scratch, cudaStream_t stream)
{
    const int64_t spans = gb_ceil_div(terms.cols, GB_SUM_SPAN);
    if (spans > 1) {
        gb_launch_dependent(gb_sum_spans<double>, terms.rows * spans, GB_SUM_THREADS, 0, stream,
                            scratch, terms, GB_SUM_SPAN, 1.0);
        terms = {scratch, terms.rows, spans, spans};
    }
    gb_launch_dependent(gb_sum_spans<Sum>, terms.rows, GB_SUM_THREADS, 0, stream, sums, terms,
                        terms.cols, divisor);
}

#endif
