// Sorts across the whole device. CUB is slow to compile, so it stays behind these.
#ifndef GB_ENGINES_RADIX_SORT_CUH
#define GB_ENGINES_RADIX_SORT_CUH

#include "engines/workspace.h"

#include <cuda_runtime.h>

// Errors are left for gb_launched to find.
struct gb_sorter {
    void *scratch;
    size_t bytes;

    // Stable. Only so many low bits of the keys count.
    void sort_pairs(const unsigned *keys, unsigned *sorted_keys, const int *values,
                    int *sorted_values, int count, cudaStream_t stream, int key_bits = 32) const;

    template <typename Real>
    void sort(const Real *values, Real *sorted, int count, cudaStream_t stream) const;
};

// Room for either kind of sort, of up to `count` elements.
template <typename Real> gb_sorter gb_carve_sorter(gb_carver *carver, int count);

#endif
