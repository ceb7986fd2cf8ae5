// Picks the best few of some rows by their rough scores, without sorting them.
#ifndef GB_COMMON_SCREEN_SEEDS_CUH
#define GB_COMMON_SCREEN_SEEDS_CUH

#include "common/launch.cuh"

constexpr int GB_LANE_SEEDS = 4; // that a lane reads together
constexpr int GB_WARP_SEEDS = GB_WARP * GB_LANE_SEEDS;
constexpr uint32_t GB_NO_SEED = UINT32_MAX;

// The lesser seed is the nearer.
struct alignas(8) gb_seeded_row {
    uint32_t seed;
    int32_t position;
};

// A limit that k seeds are within, and no more unless they tie. GB_NO_SEED if there are not so
// many. A warp calls it, with a multiple of GB_WARP_SEEDS rows.
