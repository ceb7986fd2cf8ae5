#include "engines/radix_sort.cuh"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>

// With no scratch, CUB only says how much it needs.
static size_t radix_sort_pairs(gb_sorter sorter, const unsigned *keys, unsigned *sorted_keys,
                               const int *values, int *sorted_values, int count,
                               cudaStream_t stream, int key_bits = 32)
{
    cub::DeviceRadixSort::SortPairs(sorter.scratch, sorter.bytes, keys, sorted_keys, values,
                                    sorted_values, count, 0, key_bits, stream);
    return sorter.bytes;
}

template <typename Real>
static size_t radix_sort(gb_sorter sorter, const Real *values, Real *sorted, int count,
                         cudaStream_t stream)
{
    cub::DeviceRadixSort::SortKeys(sorter.scratch, sorter.bytes, values, sorted, count, 0,
                                   8 * sizeof *values, stream);
    return sorter.bytes;
}

void gb_sorter::sort_pairs(const unsigned *keys, unsigned *sorted_keys, const int *values,
                           int *sorted_values, int count, cudaStream_t stream, int key_bits) const
{
    radix_sort_pairs(*this, keys, sorted_keys, values, sorted_values, count, stream, key_bits);
}

template <typename Real>
void gb_sorter::sort(const Real *values, Real *sorted, int count, cudaStream_t stream) const
{
    radix_sort(*this, values, sorted, count, stream);
}

template <typename Real> gb_sorter gb_carve_sorter(gb_carver *carver, int count)
{
    const size_t bytes =
        std::max(radix_sort_pairs({}, nullptr, nullptr, nullptr, nullptr, count, nullptr),
                 radix_sort<Real>({}, nullptr, nullptr, count, nullptr));
    return {gb_carve_bytes(carver, bytes), bytes};
}

template void gb_sorter::sort(const float *, float *, int, cudaStream_t) const;
template void gb_sorter::sort(const double *, double *, int, cudaStream_t) const;
template gb_sorter gb_carve_sorter<float>(gb_carver *, int);
template gb_sorter gb_carve_sorter<double>(gb_carver *, int);
