// An epilogue flags the values from the tensor cores that it cannot trust. Each is summed again
// term by term, and the direct sum takes its place in the lane's registers.
#ifndef GB_PRODUCT_EPILOGUE_RECOMPUTE_CUH
#define GB_PRODUCT_EPILOGUE_RECOMPUTE_CUH

#include "engines/fold.cuh"
#include "engines/product/epilogue/warp_sums.cuh"
#include "engines/product/ptx.cuh"

// Bit c of rows[r] is set if the lane's values[r][c] is to be recomputed.
template <typename Real> struct gb_flagged_pairs {
    uint32_t rows[GB_LANE_ROWS<Real>] = {};

    // A test is written for the good case, so that NaN fails it.
    __device__ __forceinline__ void flag_unless(bool trusted, int r, int c)
    {
        if (!trusted) {
            rows[r] |= 1u << c;
        }
    }

    __device__ __forceinline__ int count() const
    {
        int total = 0;
#pragma unroll
        for (int r = 0; r < GB_LANE_ROWS<Real>; r++) {
            total += __popc(rows[r]);
        }
        return total;
    }

    // Lists the flagged places after those of the lanes before this one, and says where. A row's
    // are listed from its last to its first, and all rows at once, which hides the latency of each.
    template <typename Input>
    __device__ __forceinline__ int list(gb_scratch<Real, Input> &scratch) const
    {
        int end = gb_prefix_sum(count());
        gb_flagged_pairs left = *this;
        int ends[GB_LANE_ROWS<Real>], most = 0;
#pragma unroll
        for (int r = GB_LANE_ROWS<Real> - 1; r >= 0; r--) {
            ends[r] = end;
            end -= __popc(rows[r]);
            most = max(most, __popc(rows[r]));
        }
#pragma unroll 1
        for (most = __reduce_max_sync(GB_ALL_LANES, most); most > 0; most--) {
#pragma unroll
            for (int r = 0; r < GB_LANE_ROWS<Real>; r++) {
                const unsigned c = 31 - __clz(left.rows[r] | 1);
                const int place = gb_lane_row(r) * GB_PANEL_ROWS + gb_lane_column(c);
                ends[r]--;
                if (left.rows[r] != 0) {
                    scratch.listed[ends[r]].place = place;
                }
                left.rows[r] &= ~(1u << c);
            }
        }
        return end;
    }

    template <typename Input>
    __device__ __forceinline__ void take_back(gb_fragment<Real, Input> &values,
                                              const gb_scratch<Real, Input> &scratch,
                                              int first) const
    {
        uint32_t next = gb_shared_address(scratch.listed + first);
#pragma unroll
        for (int r = 0; r < GB_LANE_ROWS<Real>; r++) {
#pragma unroll
            for (int c = 0; c < GB_LANE_COLUMNS; c++) {
                gb_pop_shared_if(rows[r] & 1u << c, values[r][c], next);
            }
        }
    }
};

// Replaces the flagged values, and perhaps others, by `factor` times their direct sums. It always
// calls sum_listed(count), which must do what gb_sum_listed does.
template <typename Real, typename Input, gb_direct_sum Sum, typename SumListed>
static __device__ __forceinline__ void
gb_recompute(gb_fragment<Real, Input> &values, const gb_flagged_pairs<Real> &flagged,
             gb_scratch<Real, Input> &scratch, const gb_direct<Input, Sum> &direct, Input factor,
             SumListed sum_listed)
{
    const int count = __reduce_add_sync(GB_ALL_LANES, flagged.count());
    const int listed = count > GB_MAX_LISTED<Real> ? 0 : count;
    __syncwarp(); // the notes have been read
    const int first = listed > 0 ? flagged.list(scratch) : 0;
    __syncwarp(); // the list is whole
    sum_listed(listed);
    __syncwarp(); // and so are its sums
    if (listed > 0) {
        flagged.take_back(values, scratch, first);
    } else if (count > 0) {
        gb_sum_fragment(values, scratch, direct, factor);
    }
}

template <typename Real, typename Input, gb_direct_sum Sum>
static __device__ __forceinline__ void
gb_recompute(gb_fragment<Real, Input> &values, const gb_flagged_pairs<Real> &flagged,
             gb_scratch<Real, Input> &scratch, const gb_direct<Input, Sum> &direct, Input factor)
{
    gb_recompute(values, flagged, scratch, direct, factor, [&](int count) {
        if (count > 0) {
            gb_sum_listed(scratch, count, direct, factor);
        }
    });
}

#endif
