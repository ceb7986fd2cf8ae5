// The passes that turn raw points into packed operands: centring, and then either scaling and
// splitting into f16 halves, or widening to f64.
#ifndef GB_PRODUCT_OPERANDS_PACK_CUH
#define GB_PRODUCT_OPERANDS_PACK_CUH

#include "engines/product/operands/packed.cuh"
#include "engines/product/operands/survey.cuh"

#include <type_traits>

// The two sums that a product of packed operands can stand for.
enum gb_direct_sum { GB_SUM_PRODUCTS, GB_SUM_SQUARED_DIFFERENCES };

// What an epilogue needs to know of a packed point. docs/kernels/split-precision.md derives the
// limits, which are minus infinity for padding.
template <typename Real> struct gb_note;

template <> struct alignas(16) gb_note<float> {
    float unscale; // the power of two that takes packed terms back to their true size
    union {
        struct {
            float norm;         // the sum of squares of the centred point
            float min_distance; // a squared distance is trusted above two points' limits together
        };
        struct {
            float min_product;    // and a packed dot product from these two limits together
            float partner_limit;  // the most that a partner's min_product need count for
            uint16_t first, last; // its terms other than 0 lie within these spans of the point
        };
    };
};

template <> struct alignas(16) gb_note<double> {
    double norm;
    union {
        double min_distance;
        float narrow_min_distance; // in its place, if the point is f32
    };
    uint64_t fingerprint; // a hash of the raw point's bits

    template <typename Input> __device__ __forceinline__ Input limit() const
    {
        if constexpr (std::is_same_v<Input, float>) {
            return narrow_min_distance;
        } else {
            return min_distance;
        }
    }
};

// The exponent that puts a term in [2^14, 2^15), as far as these limits allow. Within them,
// unscaling a product by one factor after the other can neither overflow nor underflow before the
// result does.
static inline __host__ __device__ int gb_unscale_exponent(float largest)
{
    const int top = 14, least = -80, most = 72, exponent = ilogbf(largest);
    return (exponent < least ? least : exponent > most ? most : exponent) - top;
}

// A few terms past a whole step would cost the tensor cores another. They are the point's *tail*
// instead: centred and scaled, but in f32, for ordinary multiply-adds.
constexpr int GB_MAX_TAIL_TERMS = 2;

// Points of type Input, packed for products of type Real.
template <typename Real, typename Input = Real> struct gb_operand {
    gb_vectors<Input> points;
    gb_packed packed;
    gb_note<Real> *notes; // one for each packed row
    Real *tail;           // (tail_terms, packed.rows)
    int tail_terms;
    int parts; // 1 if it has high halves alone, which is enough for uncentred f16 and bf16
};

// f32 takes a slab of each part for 16 terms, and f64 two for 8.
template <typename Real, typename Input>
static inline gb_operand<Real, Input>
gb_carve_operand(gb_carver *carver, const gb_vectors<Input> &points, int tail_terms = 0,
                 int spare_slabs = 0, int parts = 2)
{
    const int pair_terms = std::is_same_v<Real, float> ? GB_SLAB_TERMS : GB_F64_TERMS;
    gb_packed packed =
        gb_carve_packed(carver, points.count,
                        parts * gb_ceil_div(points.terms - tail_terms, pair_terms) + spare_slabs);
    packed.slabs -= spare_slabs;
    return {points,
            packed,
            gb_carve<gb_note<Real>>(carver, packed.rows),
            gb_carve<Real>(carver, tail_terms * packed.rows),
            tail_terms,
            parts};
}

// Where near pairs are crowded, each split panel is followed by a copy of its raw points, in steps
// of 32 terms of every row, a line each. The operand must have that many spare slabs.
constexpr int GB_RAW_STEP_TERMS = GB_STEP_SLABS * GB_SLAB_BYTES / GB_PANEL_ROWS / sizeof(float);

// The line of a panel's row. A warp's 32 rows take the same part of each slab as when they are
// split.
static __device__ __forceinline__ unsigned gb_raw_line(unsigned row)
{
    return row / 8 % 4 * 32 + row / 32 * 8 + row % 8;
}

static inline __host__ __device__ int gb_raw_slabs(int64_t terms)
{
    return static_cast<int>(gb_ceil_div(terms, GB_RAW_STEP_TERMS)) * GB_STEP_SLABS;
}

// The near_share of f32 points whose products are f64.
constexpr double GB_WIDENED_SHARE = 0x1p-27;

// Points are packed for distances if there is a centre, and otherwise for dot products.
template <typename Input> struct gb_packing {
    const Input *centre;
    double near_share;       // of a point's norm, which is its min_distance
    gb_method_choice choice; // nothing is packed unless gb_is_chosen
    float shared_size;       // split points with no term above this all get the same scale
};

// Dense near pairs call for products that are wider than their inputs, and other data does not.
template <typename Real, typename Input>
static __device__ __forceinline__ bool gb_is_chosen(const gb_method_choice &choice)
{
    return choice.is(sizeof(Real) > sizeof(Input) ? GB_DENSE_METHOD : GB_USUAL_METHOD);
}

// Fills the packed rows and the notes of x, and of y if it is given. Those two must be the rows of
// matrices with as many columns.
void gb_pack(const gb_packing<float> &packing, cudaStream_t stream, const gb_operand<float> &x,
             const gb_operand<float> &y = {});
template <typename Input>
void gb_pack(const gb_packing<Input> &packing, cudaStream_t stream,
             const gb_operand<double, Input> &x, const gb_operand<double, Input> &y = {});

#endif
