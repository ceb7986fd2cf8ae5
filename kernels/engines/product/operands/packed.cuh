// An operand as the tensor cores read it. It is laid out in global memory just as it will lie in
// shared memory, so that one plain bulk copy fetches a piece, whatever the input's shape or stride.
//
// Rows come in panels of 128, and a panel is a run of 4 KiB slabs. In f16 a slab has 16 terms of
// every row, and a split operand alternates slabs of high and of low halves. In f64 a pair of
// slabs has 8 terms of every row, row after row.
#ifndef GB_PRODUCT_OPERANDS_PACKED_CUH
#define GB_PRODUCT_OPERANDS_PACKED_CUH

#include "engines/launch.cuh"
#include "engines/workspace.h"

constexpr int GB_PANEL_ROWS = 128;
constexpr int GB_SLAB_TERMS = 16, GB_F64_TERMS = 8;
constexpr int GB_SLAB_BYTES = 4096;
constexpr int GB_STEP_SLABS = 4; // how much of a panel is fetched and multiplied at a time
constexpr int GB_CORE_ROWS = 8, GB_CORE_TERMS = 8, GB_CORE_BYTES = 128;
constexpr int GB_GROUP_BYTES = 2 * GB_CORE_BYTES; // a slab's share of 8 rows

// A panel's first step takes what does not divide into whole ones.
static inline __device__ int gb_first_step_slabs(int slabs)
{
    return (slabs - 1) % GB_STEP_SLABS + 1;
}

static inline __device__ int gb_later_steps(int slabs)
{
    return (slabs - 1) / GB_STEP_SLABS;
}

struct gb_packed {
    char *data;
    int64_t rows; // with zero rows up to a multiple of two panels
    int slabs;    // in a panel, with zero terms up to the end of the last

    size_t bytes() const
    {
        return static_cast<size_t>(rows / GB_PANEL_ROWS * slabs) * GB_SLAB_BYTES;
    }

    __host__ __device__ char *slab(int64_t panel, int64_t index) const
    {
        return data + (panel * slabs + index) * GB_SLAB_BYTES;
    }

    // Where the 8 f16 terms from `term`, a multiple of 8, go. Their low halves go a slab later.
    template <int Parts> __device__ uint4 *core_row(int64_t row, int64_t term) const
    {
        const int within = static_cast<int>(row % GB_PANEL_ROWS);
        char *group = slab(row / GB_PANEL_ROWS, term / GB_SLAB_TERMS * Parts) +
                      within / GB_CORE_ROWS * GB_GROUP_BYTES;
        return reinterpret_cast<uint4 *>(group + term / GB_CORE_TERMS % 2 * GB_CORE_BYTES) +
               within % GB_CORE_ROWS;
    }
};

// How far a byte of a row of one part lies from the row's first.
static inline __device__ uint32_t gb_byte_offset(uint32_t byte)
{
    constexpr uint32_t core = sizeof(uint4);
    return byte / (2 * core) * GB_SLAB_BYTES + byte / core % 2 * GB_CORE_BYTES + byte % core;
}

static inline gb_packed gb_carve_packed(gb_carver *carver, int64_t rows, int64_t slabs)
{
    gb_packed packed = {nullptr, gb_round_up(rows, 2 * GB_PANEL_ROWS), static_cast<int>(slabs)};
    packed.data = static_cast<char *>(gb_carve_bytes(carver, packed.bytes()));
    return packed;
}

#endif
