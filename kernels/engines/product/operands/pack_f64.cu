#include "engines/dependent_launch.cuh"
#include "engines/fold.cuh"
#include "engines/product/operands/pack.cuh"

#include <algorithm>
#include <cfloat>

constexpr int BLOCK = 128, POINT_LANES = GB_F64_TERMS / 2;

template <typename Input> struct widen_job {
    gb_operand<double, Input> operands[2];
    gb_packing<Input> packing;
};

// A fingerprint is the sum of these. For each term it is one-to-one, so points that differ in a
// single term never share a fingerprint.
static __device__ __forceinline__ uint64_t scramble(double value, int64_t term)
{
    constexpr uint64_t ODD = 0x9e3779b97f4a7c15;
    uint64_t bits = __double_as_longlong(value + 0.0) + term * ODD; // -0 counts as 0
#pragma unroll
    for (int round = 0; round < 3; round++) {
        bits = (bits ^ bits >> 31) * ODD;
    }
    return bits;
}

// Unlike a plain load, this one may be moved ahead of earlier stores.
template <typename Element>
static __device__ __forceinline__ double read_only(const Element *source)
{
    if constexpr (sizeof(Element) == sizeof(uint16_t)) {
        return float{Element{__ldg(&source->bits)}};
    } else {
        return __ldg(source);
    }
}

// Four lanes a point, two terms each: just what they will hand to the tensor cores.
template <typename Input> static __global__ void widen(const __grid_constant__ widen_job<Input> job)
{
    gb_await_earlier_kernels();
    const gb_operand<double, Input> &operand = job.operands[blockIdx.y];
    const gb_vectors<Input> &points = operand.points;
    const int64_t point = (int64_t{blockIdx.x} * BLOCK + threadIdx.x) / POINT_LANES;
    if (point >= operand.packed.rows || !gb_is_chosen<double, Input>(job.packing.choice)) {
        return;
    }
    const int lane = threadIdx.x % POINT_LANES;
    const Input *centre = job.packing.centre;
    double norm = 0;
    uint64_t fingerprint = 0;
    const auto take = [&](const auto *source, int64_t term) {
        const int64_t within = min(term, points.terms - 1);
        const double raw = read_only(source + within * points.term_stride);
        const double centred = centre ? raw - __ldg(centre + within) : raw;
        const double value = point < points.count && term < points.terms ? centred : 0;
        norm += value * value;
        fingerprint += scramble(raw, term);
        return value;
    };
    points.with_element([&](auto element) {
        const auto *source = points.start(element, min(point, points.count - 1));
#pragma unroll 8
        for (int slab = 0; slab < operand.packed.slabs; slab += 2) {
            const int64_t term = int64_t{slab} / 2 * GB_F64_TERMS + 2 * lane;
            auto *pairs =
                reinterpret_cast<double2 *>(operand.packed.slab(point / GB_PANEL_ROWS, slab));
            pairs[point % GB_PANEL_ROWS * POINT_LANES + lane] = {take(source, term),
                                                                 take(source, term + 1)};
        }
    });
    norm = gb_sum_lanes(norm, POINT_LANES);
    fingerprint = gb_sum_lanes(fingerprint, POINT_LANES);
    const double limit = point < points.count ? job.packing.near_share * norm : -INFINITY;
    gb_note<double> note = {norm, {limit}, fingerprint};
    if constexpr (std::is_same_v<Input, float>) {
        note.narrow_min_distance = norm < FLT_MAX / 4 ? __double2float_ru(limit) : INFINITY;
    }
    if (lane == 0) {
        operand.notes[point] = note;
    }
}

template <typename Input>
void gb_pack(const gb_packing<Input> &packing, cudaStream_t stream,
             const gb_operand<double, Input> &x, const gb_operand<double, Input> &y)
{
    const dim3 grid(std::max(x.packed.rows, y.packed.rows) * POINT_LANES / BLOCK, y.notes ? 2 : 1);
    const widen_job<Input> job = {{x, y}, packing};
    if (packing.centre) {
        gb_launch_dependent(widen<Input>, grid, BLOCK, 0, stream, job);
    } else {
        widen<<<grid, BLOCK, 0, stream>>>(job);
    }
}

template void gb_pack(const gb_packing<float> &, cudaStream_t, const gb_operand<double, float> &,
                      const gb_operand<double, float> &);
template void gb_pack(const gb_packing<double> &, cudaStream_t, const gb_operand<double> &,
                      const gb_operand<double> &);
