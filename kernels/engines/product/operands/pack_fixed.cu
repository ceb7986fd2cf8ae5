// A row is these cores of 8 terms. Each of the two lines is filled up with zeros, the first to
// whole slabs and the second to whole steps, so that no step mixes them.
//
//                 as a row                     as a column
//     exact       h, norm's digits, weights    h, weights, norm's digits
//     the rest    h, l, l                      l, h, l
#include "engines/product/operands/pack_fixed.cuh"

#include "engines/dependent_launch.cuh"

#include <cuda_fp16.h>

constexpr int FIXED_THREADS = 256;
constexpr int POINT_LANES = GB_WARP / GB_CORE_ROWS, BLOCK_POINTS = FIXED_THREADS / POINT_LANES;
constexpr int SLAB_CORES = GB_SLAB_TERMS / GB_CORE_TERMS;

// Up to this |h|^2, f16 holds every h and both digits of the norm, and f32 every sum.
constexpr double MAX_WHOLE_NORM = 0x1p22;
constexpr int DIGIT = 1024;

static __host__ __device__ int cores_of(int64_t terms)
{
    return static_cast<int>(gb_ceil_div(terms, GB_CORE_TERMS));
}

static __host__ __device__ int exact_slabs(int64_t terms)
{
    return static_cast<int>(gb_ceil_div(cores_of(terms) + 1, SLAB_CORES));
}

gb_fixed_operands gb_carve_fixed(gb_carver *carver, const gb_vectors<float> &points)
{
    const int64_t slabs =
        exact_slabs(points.terms) +
        gb_round_up(gb_ceil_div(3 * cores_of(points.terms), SLAB_CORES), GB_STEP_SLABS);
    const gb_packed rows = gb_carve_packed(carver, points.count, slabs);
    gb_note<float> *notes = gb_carve<gb_note<float>>(carver, rows.rows);
    return {{points, rows, notes, nullptr, 0, 1}, gb_carve_packed(carver, points.count, slabs)};
}

struct alignas(uint4) core {
    __half terms[GB_CORE_TERMS];
};

// A warp has 8 points, and each of a point's lanes every fourth core.
static __global__ void __launch_bounds__(FIXED_THREADS)
    pack_fixed(const __grid_constant__ gb_fixed_operands x, gb_survey<float> survey,
               gb_near_pairs near, double scale)
{
    gb_await_earlier_kernels();
    if (!near.are_crowded()) {
        return;
    }
    const gb_vectors<float> &points = x.rows.points;
    const int member = threadIdx.x % GB_WARP / GB_CORE_ROWS;
    const int64_t point = int64_t{blockIdx.x} * BLOCK_POINTS +
                          threadIdx.x / GB_WARP * GB_CORE_ROWS + threadIdx.x % GB_CORE_ROWS;
    const auto store = [&](int number, core as_row, core as_column) {
        *reinterpret_cast<core *>(x.rows.packed.core_row<1>(point, number * GB_CORE_TERMS)) =
            as_row;
        *reinterpret_cast<core *>(x.columns.core_row<1>(point, number * GB_CORE_TERMS)) = as_column;
    };
    const int cores = cores_of(points.terms), rest = exact_slabs(points.terms) * SLAB_CORES;
    double whole_norm = 0, norm = 0;
    for (int number = member; number < cores; number += POINT_LANES) {
        core whole, fraction;
#pragma unroll
        for (int i = 0; i < GB_CORE_TERMS; i++) {
            const int term = number * GB_CORE_TERMS + i;
            const double value =
                point < points.count && term < points.terms
                    ? (double{points.start(float{}, point)[term]} - survey.centre[term]) * scale
                    : 0;
            const double h = rint(value);
            whole.terms[i] = __double2half(h);
            fraction.terms[i] =
                __double2half(fabs(value - h) < 0x1p-14 ? 0 : value - h); // no subnormals
            const double kept = h + __half2float(fraction.terms[i]);
            whole_norm += h * h;
            norm += kept * kept;
        }
        store(number, whole, whole);
        store(rest + number, whole, fraction);
        store(rest + cores + number, fraction, whole);
        store(rest + 2 * cores + number, fraction, fraction);
    }
    for (int number = rest + 3 * cores + member; number < x.columns.slabs * SLAB_CORES;
         number += POINT_LANES) {
        store(number, {}, {});
    }
    for (int distance = GB_CORE_ROWS; distance < GB_WARP; distance *= 2) {
        whole_norm += __shfl_xor_sync(GB_ALL_LANES, whole_norm, distance);
        norm += __shfl_xor_sync(GB_ALL_LANES, norm, distance);
    }
    if (member == 0 && !(whole_norm <= MAX_WHOLE_NORM)) {
        atomicMax(survey.near_count, GB_TOO_LONG_COUNT);
    } else if (member == 0) {
        const int half_norm = static_cast<int>(whole_norm) / 2;
        const __half high = __int2half_rn(half_norm / DIGIT),
                     low = __int2half_rn(half_norm % DIGIT);
        const __half high_weight = __int2half_rn(-DIGIT), low_weight = __int2half_rn(-1);
        store(cores, {high, low, high_weight, low_weight}, {high_weight, low_weight, high, low});
        if (cores + 1 < rest) {
            store(cores + 1, {}, {});
        }
        gb_note<float> note = {};
        note.norm = static_cast<float>(norm - 2 * half_norm);
        x.rows.notes[point] = note;
    }
}

void gb_pack_fixed(const gb_fixed_operands &x, const gb_survey<float> &survey, gb_near_pairs near,
                   double scale, cudaStream_t stream)
{
    gb_launch_dependent(pack_fixed, x.columns.rows / BLOCK_POINTS, FIXED_THREADS, 0, stream, x,
                        survey, near, scale);
}
