// How a block of the trial tries one query on a sample of rows. In the end a thread has one row.
#ifndef GB_SCREEN_TRIED_ROWS_CUH
#define GB_SCREEN_TRIED_ROWS_CUH

#include "engines/screen/query.cuh"
#include "engines/screen/rounding.cuh"
#include "engines/screen/sample.cuh"
#include "engines/screen/stages.cuh"

constexpr int GB_TRIAL_THREADS = GB_WARP * GB_WARP;

// A search that cannot use int8 may be a short one, and tries fewer.
static inline __device__ int gb_tried_rows(const gb_screen &screen)
{
    return screen.byte_rows_limit > 0 ? GB_TRIAL_THREADS : GB_TRIAL_THREADS / 4;
}

// Sets each result to what a team's try_row(row) gives, if the query admits that row.
template <typename Result, typename Try>
static __device__ __forceinline__ void gb_try_rows(const gb_screen &screen, const gb_query &query,
                                                   Result *results, Try try_row)
{
    const int points = query.span.end - query.span.begin;
    const int count = gb_tried_rows(screen);
#pragma unroll 2
    for (int tried = threadIdx.x / GB_TEAM; tried < count; tried += GB_TRIAL_THREADS / GB_TEAM) {
        const int row = screen.row_at(query.span.begin + tried % points);
        const Result result = try_row(row);
        if (threadIdx.x % GB_TEAM == 0 && gb_admits(screen, query, row)) {
            results[tried] = result;
        }
    }
    __syncthreads(); // every row has been tried
}

static inline __device__ float gb_block_least(float value)
{
    __shared__ float warp_leasts[GB_WARP];
    __syncthreads(); // the last call's values have been read
    value = gb_warp_least(value);
    if (threadIdx.x % GB_WARP == 0) {
        warp_leasts[threadIdx.x / GB_WARP] = value;
    }
    __syncthreads(); // every warp's is written
    return gb_warp_least(warp_leasts[threadIdx.x % GB_WARP]);
}

#endif
