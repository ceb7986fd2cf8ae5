// Points in fixed point, for products that are squared distances with almost no cancellation. A
// scaled term is a whole number h and a fraction l. The first steps of a product give
// h.h' - |h|^2 / 2 - |h'|^2 / 2, which is exact, and the later ones add the small h.l' + l.h' +
// l.l'. docs/kernels/split-precision.md bounds the error.
#ifndef GB_PRODUCT_OPERANDS_PACK_FIXED_CUH
#define GB_PRODUCT_OPERANDS_PACK_FIXED_CUH

#include "engines/product/operands/pack.cuh"

constexpr int GB_MAX_FIXED_TERMS = 512;

// The count of near pairs once a point has been found too long. No sample gives so many.
constexpr int GB_TOO_LONG_COUNT = GB_SAMPLED_PAIRS + 1;

// One set of points, as the rows of a product and as its columns. That product is minus half of the
// squared distance, but for the `norm` of each point's note: the small rest of its squared length.
// All are scaled.
struct gb_fixed_operands {
    gb_operand<float> rows;
    gb_packed columns;
};

gb_fixed_operands gb_carve_fixed(gb_carver *carver, const gb_vectors<float> &points);

// Packs the points if near pairs are crowded. If one is too long once it is centred and scaled, the
// survey's count becomes GB_TOO_LONG_COUNT.
void gb_pack_fixed(const gb_fixed_operands &x, const gb_survey<float> &survey, gb_near_pairs near,
                   double scale, cudaStream_t stream);

#endif
