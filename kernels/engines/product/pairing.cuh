// Neighbouring blocks may form pairs, whose tiles always have the same rows. Each block then
// fetches half of those for both, which spares L2 a third of its work. Long products run at the
// card's power limit, so what is spared there becomes speed.
#ifndef GB_PRODUCT_PAIRING_CUH
#define GB_PRODUCT_PAIRING_CUH

#include "engines/product/operands/packed.cuh"

struct gb_pairing {
    int shift = 0; // 1 if blocks are paired

    __host__ __device__ int width() const
    {
        return 1 << shift;
    }

    // The number of the block's pair, or its own if it has none.
    __device__ int pair() const
    {
        return static_cast<int>(blockIdx.x) >> shift;
    }

    __device__ int side() const
    {
        return static_cast<int>(blockIdx.x) & shift;
    }
};

// Whether f16 operands are long enough to gain by it.
static inline bool gb_suits_pairs(const gb_packed &rows)
{
    return rows.slabs > 4 * GB_STEP_SLABS;
}

#endif
