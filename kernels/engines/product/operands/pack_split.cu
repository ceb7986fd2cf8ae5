#include "engines/product/operands/pack.cuh"

#include "engines/dependent_launch.cuh"

#include <algorithm>
#include <cfloat>
#include <cuda_fp16.h>

// Below this, a scaled term's low half runs out of bits, and the term may be off by 2^-25.
constexpr float FAINT = 0x1p-2f;
// A term of f16 or bf16 needs no low half, and is exact down to the least normal f16.
constexpr float FAINT_HALF = 0x1p-14f;
// That error times the largest factor, 2^15, is four roundings of a dot product of this size.
constexpr float PRODUCT_PER_FAINT_TERM = 0x1p12f;

// Likewise for all faint terms of a partner together, for each unit of a point's sum of magnitudes.
constexpr float PRODUCT_PER_MAGNITUDE = PRODUCT_PER_FAINT_TERM / 0x1p15f;

// A guessed scale may take terms this far, which doubles the largest factor.
constexpr float LARGEST_HALF = 65504;
// Shorter points stay in the cache until they are read again.
constexpr int64_t MIN_GUESSED_TERMS = 1025;

constexpr int SPLIT_WARPS = 8;

template <typename Value, typename Combine>
static __device__ Value across_lanes(Value value, int warp_points, Combine combine)
{
    for (int distance = warp_points; distance < GB_WARP; distance *= 2) {
        value = combine(value, __shfl_xor_sync(GB_ALL_LANES, value, distance));
    }
    return value;
}

// A point's threads are the lanes that are warp_points apart, in all warps of one threadIdx.z.
// Combining with 0 must change nothing.
template <typename Value, typename Combine>
static __device__ Value across_point(Value value, int warp_points, Combine combine)
{
    __shared__ Value partials[SPLIT_WARPS][GB_WARP];
    value = across_lanes(value, warp_points, combine);
    if (blockDim.y == 1) {
        return value;
    }
    auto *own = partials + threadIdx.z * blockDim.y;
    own[threadIdx.y][threadIdx.x] = value;
    __syncthreads(); // every warp's partial is there; each use has an array of its own
    value = 0;
    const int point_bits = __ffs(warp_points) - 1;
    for (unsigned warp = threadIdx.x >> point_bits; warp < blockDim.y;
         warp += GB_WARP >> point_bits) {
        value = combine(value, own[warp][threadIdx.x]);
    }
    return across_lanes(value, warp_points, combine);
}

// Loads a slab's worth of terms, with zeros for padding.
static __device__ __forceinline__ void load_terms(float (&terms)[GB_SLAB_TERMS],
                                                  const gb_vectors<float> &points, int64_t point,
                                                  int64_t first)
{
    const int present =
        point < points.count ? min(points.terms - first, int64_t{GB_SLAB_TERMS}) : 0;
    points.with_element([&](auto element) {
        using Element = decltype(element);
        const Element *source = points.start(element, point) + first * points.term_stride;
        if (points.vectorised && present == GB_SLAB_TERMS) {
#pragma unroll
            for (int i = 0; i < GB_SLAB_TERMS; i += GB_PACKET_TERMS) {
                const auto four = *reinterpret_cast<const gb_term_packet<Element> *>(source + i);
#pragma unroll
                for (int j = 0; j < GB_PACKET_TERMS; j++) {
                    terms[i + j] = four.terms[j];
                }
            }
            return;
        }
        Element loaded[GB_SLAB_TERMS];
#pragma unroll
        for (int i = 0; i < GB_SLAB_TERMS; i++, source += points.term_stride) {
            loaded[i] = i < present ? *source : Element{};
        }
#pragma unroll
        for (int i = 0; i < GB_SLAB_TERMS; i++) {
            terms[i] = loaded[i];
        }
    });
}

static __device__ __forceinline__ void load_centred(float (&terms)[GB_SLAB_TERMS],
                                                    const gb_vectors<float> &points,
                                                    const float *centre, int64_t point,
                                                    int64_t first)
{
    load_terms(terms, points, point, first);
    if (centre && point < points.count) {
        float offsets[GB_SLAB_TERMS];
        load_terms(offsets, {centre, 1, points.terms, 0, 1, true}, 0, first);
#pragma unroll
        for (int i = 0; i < GB_SLAB_TERMS; i++) {
            terms[i] -= offsets[i];
        }
    }
}

static __device__ __forceinline__ void store_tail(const gb_operand<float> &operand, int64_t place,
                                                  const float (&terms)[GB_SLAB_TERMS], float scale)
{
#pragma unroll
    for (int i = 0; i < GB_MAX_TAIL_TERMS; i++) {
        if (i < operand.tail_terms) {
            operand.tail[i * operand.packed.rows + place] = terms[i] * scale;
        }
    }
}

template <int Parts>
static __device__ __forceinline__ void
store_halves(const gb_packed &packed, int64_t place, int64_t first,
             const float (&terms)[GB_SLAB_TERMS], float scale)
{
    alignas(uint4) __half2 high[GB_SLAB_TERMS / 2], low[GB_SLAB_TERMS / 2];
#pragma unroll
    for (int i = 0; i < GB_SLAB_TERMS; i += 2) {
        const float even = terms[i] * scale, odd = terms[i + 1] * scale;
        high[i / 2] = __floats2half2_rn(even, odd);
        const float2 kept = __half22float2(high[i / 2]);
        low[i / 2] = __floats2half2_rn(even - kept.x, odd - kept.y);
    }
    uint4 *core_row = packed.core_row<Parts>(place, first);
#pragma unroll
    for (int core = 0; core < 2; core++, core_row += GB_CORE_BYTES / sizeof(uint4)) {
        core_row[0] = reinterpret_cast<const uint4 *>(high)[core];
        if (Parts == 2) {
            core_row[GB_SLAB_BYTES / sizeof(uint4)] = reinterpret_cast<const uint4 *>(low)[core];
        }
    }
}

// A thread's share of a point: 16 terms from `first`, and again after every `step`.
struct point_share {
    int64_t place, point, first, step;
    int warp_points;

    template <typename Value, typename Combine>
    __device__ Value total(Value value, Combine combine) const
    {
        return across_point(value, warp_points, combine);
    }
};

// These two gather a point's note from its terms, which may come in any order.
struct distance_notes {
    static constexpr int PARTS = 2;
    static constexpr bool GUESSES = false;
    double norm = 0;

    __device__ void add(const float (&terms)[GB_SLAB_TERMS], int64_t, float)
    {
#pragma unroll
        for (const float term : terms) {
            norm += double{term} * term;
        }
    }

    __device__ gb_note<float> finish(const point_share &own, const gb_vectors<float> &points,
                                     const gb_packing<float> &packing, float largest) const
    {
        gb_note<float> note = {};
        note.norm = static_cast<float>(own.total(norm, [](double a, double b) { return a + b; }));
        // Errors add up most where one term holds the norm of a short point.
        const float peaked =
            (note.norm + 12 * largest * largest) / static_cast<float>(points.terms + 2);
        const float limit = fmaxf(static_cast<float>(packing.near_share) * note.norm, peaked);
        note.min_distance = own.point < points.count ? limit + FLT_MIN : -INFINITY;
        return note;
    }
};

template <int Parts, bool Guesses> struct product_notes {
    static constexpr int PARTS = Parts;
    static constexpr bool GUESSES = Guesses;
    int faint = 0;
    float magnitude = 0;
    int64_t begin = INT64_MAX, end = 0; // of the terms other than 0

    __device__ void add(const float (&terms)[GB_SLAB_TERMS], int64_t first, float scale)
    {
        unsigned present = 0;
#pragma unroll
        for (int i = 0; i < GB_SLAB_TERMS; i++) {
            const float size = fabsf(terms[i] * scale);
            faint += terms[i] != 0 && size < (Parts == 2 ? FAINT : FAINT_HALF);
            magnitude += size;
            present |= terms[i] != 0 ? 1u << i : 0;
        }
        if (present != 0) {
            begin = min(begin, first + __ffs(present) - 1);
            end = max(end, first + 32 - __clz(present));
        }
    }

    __device__ gb_note<float> finish(const point_share &own, const gb_vectors<float> &points,
                                     const gb_packing<float> &, float) const
    {
        // A span is a term, or as many as make its number fit 16 bits.
        const int span_bits = max(48 - __clzll(points.terms - 1), 0);
        const unsigned before = end > 0 ? UINT16_MAX - (begin >> span_bits) : 0;
        const unsigned last = end > 0 ? (end - 1) >> span_bits : 0;
        const unsigned ends =
            own.total(before << 16 | last, [](unsigned a, unsigned b) { return __vmaxu2(a, b); });
        const int all_faint = own.total(faint, [](int a, int b) { return a + b; });
        // A longer sum has more rounding of its own, so its faint terms may cost more than 4 u.
        const float strictness = 8 * rsqrtf(fminf(fmaxf(points.terms, 64), 8192));
        constexpr float PER_TERM = (Guesses ? 2 : 1) * PRODUCT_PER_FAINT_TERM;
        gb_note<float> note = {};
        note.min_product = own.point < points.count ? all_faint * PER_TERM * strictness : -INFINITY;
        note.partner_limit = own.total(magnitude, [](float a, float b) { return a + b; }) *
                             PRODUCT_PER_MAGNITUDE * strictness;
        note.first = UINT16_MAX - (ends >> 16);
        note.last = ends & UINT16_MAX;
        return note;
    }
};

static __device__ __forceinline__ void copy_raw(const gb_vectors<float> &points,
                                                const gb_packed &packed, const point_share &own)
{
    const int raw_slabs = gb_raw_slabs(points.terms);
    for (int64_t term = own.first; term < gb_round_up(points.terms, GB_RAW_STEP_TERMS);
         term += own.step) {
        float terms[GB_SLAB_TERMS];
        load_terms(terms, points, own.point, term);
        char *step =
            packed.slab(own.place / GB_PANEL_ROWS,
                        packed.slabs - raw_slabs + term / GB_RAW_STEP_TERMS * GB_STEP_SLABS);
        float *line = reinterpret_cast<float *>(step) +
                      gb_raw_line(own.place % GB_PANEL_ROWS) * GB_RAW_STEP_TERMS +
                      term % GB_RAW_STEP_TERMS;
#pragma unroll
        for (int i = 0; i < GB_SLAB_TERMS; i += GB_PACKET_TERMS) {
            *reinterpret_cast<float4 *>(line + i) = {terms[i], terms[i + 1], terms[i + 2],
                                                     terms[i + 3]};
        }
    }
}

static __device__ __forceinline__ float largest_of(const float (&terms)[GB_SLAB_TERMS])
{
    float largest = 0;
#pragma unroll
    for (const float term : terms) {
        largest = fmaxf(largest, fabsf(term));
    }
    return largest;
}

// Goes through a point for its size, and then back to split it. The way back starts with terms that
// are still in registers, which is all of them unless the point is long.
//
// The longest would have to come from memory twice. If the scale is guessed, a point is split on
// the way there, at the scale that suits its first terms. There is then no way back, unless a later
// one overflows f16.
template <typename Notes>
static __device__ __forceinline__ gb_note<float>
split_point(const gb_operand<float> &operand, const gb_packed &packed,
            const gb_packing<float> &packing, const point_share &own)
{
    const gb_vectors<float> &points = operand.points;
    float terms[GB_SLAB_TERMS];
    Notes notes;
    const auto load = [&](int64_t term) {
        load_centred(terms, points, packing.centre, own.point, term);
    };
    const auto store = [&](int64_t term, float scale) {
        notes.add(terms, term, scale);
        if (term < points.terms - operand.tail_terms) {
            store_halves<Notes::PARTS>(packed, own.place, term, terms, scale);
        } else {
            store_tail(operand, own.place, terms, scale);
        }
    };
    int exponent = 0;
    float guessed_scale = INFINITY; // at which no term fits
    if constexpr (Notes::GUESSES) {
        load(own.first);
        const float sampled =
            own.total(largest_of(terms), [](float a, float b) { return fmaxf(a, b); });
        exponent = gb_unscale_exponent(sampled);
        guessed_scale = ldexpf(1, -exponent);
    }
    float largest = 0;
    const auto fits_guess = [&] {
        return Notes::GUESSES && largest * guessed_scale <= LARGEST_HALF;
    };
    int64_t term = own.first;
    for (; term < points.terms; term += own.step) {
        if (!Notes::GUESSES || term > own.first) {
            load(term);
        }
        largest = fmaxf(largest, largest_of(terms));
        if (fits_guess()) {
            store(term, guessed_scale);
        }
    }
    largest = own.total(largest, [](float a, float b) { return fmaxf(a, b); });
    if (!fits_guess()) {
        exponent = gb_unscale_exponent(fmaxf(largest, packing.shared_size));
        const float scale = ldexpf(1, -exponent);
        notes = {};
        for (term -= own.step; term >= own.first; term -= own.step) {
            store(term, scale);
            if (term > own.first) {
                load(term - own.step);
            }
        }
    }
    gb_note<float> note = notes.finish(own, points, packing, largest);
    note.unscale = ldexpf(1, exponent);
    return note;
}

struct split_job {
    gb_operand<float> operands[2];
    gb_packing<float> packing;
};

template <typename Notes>
static __global__ void GB_LAUNCH_BOUNDS(SPLIT_WARPS *GB_WARP, 4)
    split(const __grid_constant__ split_job job, int warp_points)
{
    gb_await_earlier_kernels();
    const gb_operand<float> &operand = job.operands[blockIdx.y];
    const gb_vectors<float> &points = operand.points;
    const int point_bits = __ffs(warp_points) - 1;
    const int64_t place = (int64_t{blockIdx.x} * blockDim.z + threadIdx.z) * warp_points +
                          (threadIdx.x & (warp_points - 1));
    // The packed rows are a multiple of a block's, so whole blocks return.
    if (place >= operand.packed.rows || !gb_is_chosen<float, float>(job.packing.choice)) {
        return;
    }
    const point_share own = {place, points.at_place(place),
                             ((threadIdx.y * GB_WARP + threadIdx.x) >> point_bits) * GB_SLAB_TERMS,
                             (blockDim.y * GB_WARP >> point_bits) * GB_SLAB_TERMS, warp_points};
    gb_packed packed = operand.packed;
    if (job.packing.choice.is_crowded()) {
        packed.slabs += gb_raw_slabs(points.terms);
        copy_raw(points, packed, own);
    }

    const gb_note<float> note = split_point<Notes>(operand, packed, job.packing, own);
    if (own.first == 0) {
        operand.notes[place] = note;
    }
}

// Both operands of a product have as many terms, so they guess alike.
template <int Parts> static auto product_kernel(int64_t terms)
{
    return terms >= MIN_GUESSED_TERMS ? split<product_notes<Parts, true>>
                                      : split<product_notes<Parts, false>>;
}

void gb_pack(const gb_packing<float> &packing, cudaStream_t stream, const gb_operand<float> &x,
             const gb_operand<float> &y)
{
    // Up to a block's worth, a point gets a thread for each 16 terms. A warp spans at least a core
    // of rows, so that it writes whole lines, and reads whole sectors of a matrix's columns.
    const int64_t threads = gb_ceil_div(x.points.terms, GB_SLAB_TERMS);
    int warp_points = GB_WARP, sharing = 1;
    while (GB_WARP / warp_points < threads && warp_points > GB_CORE_ROWS) {
        warp_points /= 2;
    }
    while (GB_WARP / warp_points * sharing < threads && sharing < SPLIT_WARPS) {
        sharing *= 2;
    }
    const int groups = SPLIT_WARPS / sharing;
    const int64_t rows = std::max(x.packed.rows, y.packed.rows);
    const dim3 grid(rows / (groups * warp_points), y.notes ? 2 : 1),
        block(GB_WARP, sharing, groups);
    const split_job job = {{x, y}, packing};
    if (packing.centre) {
        gb_launch_dependent(split<distance_notes>, grid, block, 0, stream, job, warp_points);
    } else {
        const auto kernel =
            x.parts == 1 ? product_kernel<1>(x.points.terms) : product_kernel<2>(x.points.terms);
        kernel<<<grid, block, 0, stream>>>(job, warp_points);
    }
}
