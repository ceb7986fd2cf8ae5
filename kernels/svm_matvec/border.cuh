// All of the product but its O(n^2) part. With q_i = K(x_i, l) for the last point l,
//
//     product_i = sum_j K(x_i, x_j) v_j + (q_l - q_i) sum v - q.v + (sum v + v_i) / cost
//
// A variant supplies the first sum. The rest is in double, as its errors would reach every row.
#ifndef GB_SVM_MATVEC_BORDER_CUH
#define GB_SVM_MATVEC_BORDER_CUH

#include "engines/ordered_sum.cuh"
#include "engines/workspace.h"
#include "svm_matvec/kernel.cuh"

constexpr int GB_BORDER_THREADS = 256;
constexpr int GB_BORDER_LANES = 8; // a row

struct gb_border {
    double *sums;    // (n - 1), for the variant to fill
    double *q;       // (n)
    double *terms;   // (2, n - 1): v, and q v
    double *totals;  // (2): their sums
    double *scratch; // for gb_ordered_sums
};

static inline gb_border gb_carve_border(gb_carver *carver, const gb_call *call)
{
    const int64_t n = gb_params<gb_svm_matvec_params>(call).n;
    return {gb_carve<double>(carver, n - 1), gb_carve<double>(carver, n),
            gb_carve<double>(carver, 2 * (n - 1)), gb_carve<double>(carver, 2),
            gb_carve<double>(carver, gb_ordered_sums_scratch(2, n - 1))};
}

// The hook of a variant that needs no other workspace.
static inline size_t gb_border_workspace_bytes(const gb_call *call)
{
    gb_carver carver = {};
    gb_carve_border(&carver, call);
    return carver.bytes;
}

template <typename Real>
static __global__ void gb_border_terms(gb_border border, gb_matrix<const Real> x, const Real *v,
                                       gb_kernel_function<double> kernel)
{
    gb_await_earlier_kernels();
    const int64_t last = x.rows - 1;
    const int64_t row = ((int64_t)blockIdx.x * GB_BORDER_THREADS + threadIdx.x) / GB_BORDER_LANES;
    const int lane = threadIdx.x % GB_BORDER_LANES;
    double partial = 0;
#pragma unroll 4
    for (int64_t col = lane; col < x.cols; col += GB_BORDER_LANES) {
        partial = kernel.step(partial, x[min(row, last)][col], x[last][col]);
    }
    partial = gb_sum_lanes(partial, GB_BORDER_LANES);
    if (lane == 0 && row <= last) {
        const double q = kernel.finish(partial);
        border.q[row] = q;
        if (row < last) {
            border.terms[row] = v[row];
            border.terms[last + row] = q * v[row];
        }
    }
}

template <typename Real>
static __global__ void gb_border_combine(Real *product, gb_border border, int64_t last, double cost)
{
    gb_await_earlier_kernels();
    const int64_t i = (int64_t)blockIdx.x * GB_BORDER_THREADS + threadIdx.x;
    if (i < last) {
        const double v_sum = border.totals[0];
        product[i] =
            (Real)(border.sums[i] - border.totals[1] + (border.q[last] - border.q[i]) * v_sum +
                   (v_sum + border.terms[i]) / cost);
    }
}

// Writes the product, once the work that fills border.sums is in the stream.
template <typename Real> static void gb_add_border(const gb_call *call, const gb_border &border)
{
    const auto x = gb_view<const Real>(call->inputs[GB_SVM_MATVEC_X]);
    const int64_t last = x.rows - 1;
    const cudaStream_t stream = gb_stream(call);
    gb_launch_dependent(gb_border_terms<Real>,
                        gb_ceil_div(x.rows * GB_BORDER_LANES, GB_BORDER_THREADS), GB_BORDER_THREADS,
                        0, stream, border, x, gb_weights<Real>(call),
                        gb_kernel_function_of<double>(call));
    gb_ordered_sums(border.totals, {border.terms, 2, last, last}, 1.0, border.scratch, stream);
    gb_launch_dependent(gb_border_combine<Real>, gb_ceil_div(last, GB_BORDER_THREADS),
                        GB_BORDER_THREADS, 0, stream,
                        gb_view<Real>(call->outputs[GB_SVM_MATVEC_PRODUCT]).data, border, last,
                        gb_params<gb_svm_matvec_params>(call).cost);
}

#endif
