// Points in fixed point, for products that are squared distances with almost no cancellation. A
// scaled term is a whole number h and a fraction l. The first steps of a product give
// h.h' - |h|^2 / 2 - |h'|^2 / 2, which is exact, and the later ones add the small h.l' + l.h' +
// l.l'. docs/kernels/split-precision.md bounds the error.
#ifndef GB_PRODUCT_OPERANDS_PACK_FIXED_CUH
#define GB_PRODUCT_OPERANDS_PACK_FIXED_CUH

#include "engines/product/operands/pack.cuh"

constexpr int GB_MAX_FIXED_TERMS = 512;

// No point is longer once it is scaled. Rounding then leaves |h|^2 under 2^22, so that f16 holds
// every h and both digits of the norm, and f32 every sum.
constexpr float GB_MAX_FIXED_NORM = 2032 * 2032;

// A row is these cores of 8 terms. Each of the two lines is filled up with zeros, the first to
// whole slabs and the second to whole steps, so that no step mixes them.
//
//                 as a row                     as a column
//     exact       h, norm's digits, weights    h, weights, norm's digits
//     the rest    h, l, l                      l, h, l
//
// This is the first core of the rest, for points of so many cores.
static constexpr __host__ __device__ int gb_fixed_rest(int cores)
{
    return static_cast<int>(gb_round_up(cores + 1, GB_SLAB_TERMS / GB_CORE_TERMS));
}

// How many slabs of a row are not all zeros.
static constexpr int gb_fixed_filled_slabs(int cores)
{
    return static_cast<int>(
        gb_ceil_div(gb_fixed_rest(cores) + 3 * cores, GB_SLAB_TERMS / GB_CORE_TERMS));
}

// One set of points, as the rows of a product and as its columns. That product is minus half of the
// squared distance, but for the `norm` of each point's note: the small rest of its squared length.
struct gb_fixed_operands {
    gb_operand<float> rows;
    gb_packed columns;
};

gb_fixed_operands gb_carve_fixed(gb_carver *carver, const gb_vectors<float> &points);

// Packs the points, times the scale, if fixed point is chosen. The survey must have found the
// longest of them at that scale.
void gb_pack_fixed(const gb_fixed_operands &x, const float *centre, const gb_method_choice &choice,
                   double scale, cudaStream_t stream);

#endif
