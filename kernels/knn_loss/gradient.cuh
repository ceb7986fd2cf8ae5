// The last step of every CUDA variant of knn_loss: the gradient and the loss from the indices.
#ifndef GB_KNN_LOSS_GRADIENT_CUH
#define GB_KNN_LOSS_GRADIENT_CUH

#include "engines/ordered_sum.cuh"

#include <algorithm>
#include <gpubench/knn_loss.h>

// Some warps a row, with lanes along it. Centres are summed in double, since the residual cancels
// them. Only bad input can leave an index that is no row, and the row itself then stands in.
template <typename Real>
static __global__ void gb_knn_loss_residuals(gb_matrix<Real> gradient, double *squares,
                                             gb_matrix<const Real> x,
                                             gb_matrix<const int64_t> indices, double lambda)
{
    gb_await_earlier_kernels();
    const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
    if (row >= x.rows) {
        return;
    }
    const int64_t *neighbours = indices[row];
    const int k = static_cast<int>(indices.cols);
    double square = 0;
    for (int64_t col = blockIdx.y * GB_WARP + threadIdx.x; col < x.cols;
         col += gridDim.y * GB_WARP) {
        double sum = 0;
#pragma unroll 8
        for (int rank = 0; rank < k; rank++) {
            const uint64_t neighbour = neighbours[rank];
            sum += x[neighbour < static_cast<uint64_t>(x.rows) ? neighbour : row][col];
        }
        const double residual = x[row][col] - sum / k;
        gradient[row][col] = static_cast<Real>(lambda * residual);
        square += residual * residual;
    }
    square = gb_sum_lanes(square, GB_WARP);
    if (threadIdx.x == 0) {
        squares[blockIdx.y * x.rows + row] = square;
    }
}

// How many warps share a row. Few rows need several to fill the device.
static inline int64_t gb_knn_loss_row_warps(const gb_call *call)
{
    const gb_knn_loss_params &params = gb_params<gb_knn_loss_params>(call);
    return std::clamp<int64_t>(GB_SUM_SPAN / params.n, 1, gb_ceil_div(params.d, GB_WARP));
}

// How many doubles of scratch gb_knn_loss_finish needs.
static inline int64_t gb_knn_loss_finish_scratch(const gb_call *call)
{
    const int64_t squares = gb_params<gb_knn_loss_params>(call).n * gb_knn_loss_row_warps(call);
    return squares + gb_ordered_sums_scratch(1, squares);
}

// Reads the output `indices`, and writes the other two.
template <typename Real> static void gb_knn_loss_finish(const gb_call *call, double *scratch)
{
    constexpr int block_rows = 8;
    const gb_knn_loss_params &params = gb_params<gb_knn_loss_params>(call);
    const dim3 blocks(gb_ceil_div(params.n, block_rows), gb_knn_loss_row_warps(call));
    const int64_t squares = params.n * blocks.y;
    gb_launch_dependent(gb_knn_loss_residuals<Real>, blocks, dim3(GB_WARP, block_rows), 0,
                        gb_stream(call), gb_view<Real>(call->outputs[GB_KNN_LOSS_GRADIENT]),
                        scratch, gb_view<const Real>(call->inputs[GB_KNN_LOSS_X]),
                        gb_view<const int64_t>(call->outputs[GB_KNN_LOSS_INDICES]), params.lambda);
    gb_ordered_sums(static_cast<Real *>(call->outputs[GB_KNN_LOSS_LOSS].data),
                    {scratch, 1, squares, squares}, 2.0, scratch + squares, gb_stream(call));
}

#endif
