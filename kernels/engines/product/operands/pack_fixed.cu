#include "engines/product/operands/pack_fixed.cuh"

#include "engines/dependent_launch.cuh"

#include <cuda_fp16.h>

constexpr int FIXED_THREADS = 256;
constexpr int POINT_LANES = GB_WARP / GB_CORE_ROWS, BLOCK_POINTS = FIXED_THREADS / POINT_LANES;
constexpr int SLAB_CORES = GB_SLAB_TERMS / GB_CORE_TERMS;

constexpr int DIGIT = 1024;

static __host__ __device__ int cores_of(int64_t terms)
{
    return static_cast<int>(gb_ceil_div(terms, GB_CORE_TERMS));
}

gb_fixed_operands gb_carve_fixed(gb_carver *carver, const gb_vectors<float> &points)
{
    const int cores = cores_of(points.terms), exact = gb_fixed_rest(cores) / SLAB_CORES;
    const int64_t slabs = exact + gb_round_up(gb_fixed_filled_slabs(cores) - exact, GB_STEP_SLABS);
    const gb_packed rows = gb_carve_packed(carver, points.count, slabs);
    gb_note<float> *notes = gb_carve<gb_note<float>>(carver, rows.rows);
    return {{points, rows, notes, nullptr, 0, 1}, gb_carve_packed(carver, points.count, slabs)};
}

struct alignas(uint4) core {
    __half terms[GB_CORE_TERMS];
};

// A warp has 8 points, and each of a point's lanes every fourth core.
static __global__ void __launch_bounds__(FIXED_THREADS)
    pack_fixed(const __grid_constant__ gb_fixed_operands x, const float *centre,
               gb_method_choice choice, double scale)
{
    gb_await_earlier_kernels();
    if (!choice.is(GB_FIXED_METHOD)) {
        return;
    }
    // The unit is what a product of 1 in h stands for: the least power of two at which the longest
    // point fits. Terms are stored times its root, `step`, and columns take what that leaves over.
    // Below 2^-24, f16 would lose more of a fraction than 2^-13.
    const int exponent = ilogbf(fmaxf(choice.findings->longest / GB_MAX_FIXED_NORM, 0x1p-25f)) + 1;
    const int lesser = exponent >> 1;
    const double unit = ldexp(1.0, exponent), step = ldexp(1.0, lesser);
    const __half column_factor = __float2half(ldexpf(1, exponent - 2 * lesser));
    scale /= sqrt(unit);
    const gb_vectors<float> &points = x.rows.points;
    const int member = threadIdx.x % GB_WARP / GB_CORE_ROWS;
    const int64_t point = int64_t{blockIdx.x} * BLOCK_POINTS +
                          threadIdx.x / GB_WARP * GB_CORE_ROWS + threadIdx.x % GB_CORE_ROWS;
    const auto store = [&](int number, core as_row, core as_column) {
#pragma unroll
        for (__half &term : as_column.terms) {
            term = __hmul(term, column_factor);
        }
        *reinterpret_cast<core *>(x.rows.packed.core_row<1>(point, number * GB_CORE_TERMS)) =
            as_row;
        *reinterpret_cast<core *>(x.columns.core_row<1>(point, number * GB_CORE_TERMS)) = as_column;
    };
    const int cores = cores_of(points.terms), rest = gb_fixed_rest(cores);
    double whole_norm = 0, norm = 0;
    for (int number = member; number < cores; number += POINT_LANES) {
        core whole, fraction;
#pragma unroll
        for (int i = 0; i < GB_CORE_TERMS; i++) {
            const int term = number * GB_CORE_TERMS + i;
            const double value =
                point < points.count && term < points.terms
                    ? (double{points.start(float{}, point)[term]} - centre[term]) * scale
                    : 0;
            const double h = rint(value);
            whole.terms[i] = __double2half(h * step);
            fraction.terms[i] = __double2half((value - h) * step);
            const double kept = h + __half2float(fraction.terms[i]) / step;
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
    if (member == 0) {
        const int half_norm = static_cast<int>(whole_norm) / 2;
        const auto stepped = [&](int whole) { return __double2half(whole * step); };
        const __half high = stepped(half_norm / DIGIT), low = stepped(half_norm % DIGIT);
        const __half high_weight = stepped(-DIGIT), low_weight = stepped(-1);
        store(cores, {high, low, high_weight, low_weight}, {high_weight, low_weight, high, low});
        if (cores + 1 < rest) {
            store(cores + 1, {}, {});
        }
        gb_note<float> note = {};
        note.norm = static_cast<float>((norm - 2 * half_norm) * unit);
        x.rows.notes[point] = note;
    }
}

void gb_pack_fixed(const gb_fixed_operands &x, const float *centre, const gb_method_choice &choice,
                   double scale, cudaStream_t stream)
{
    gb_launch_dependent(pack_fixed, x.columns.rows / BLOCK_POINTS, FIXED_THREADS, 0, stream, x,
                        centre, choice, scale);
}
