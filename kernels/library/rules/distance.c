#include "library/rules/rule.h"

#include <gpubench/distance.h>

static const char *prefer(const gb_call *call)
{
    const gb_distance_params *params = call->params;
    const double pairs = (double)params->n * (double)params->m;
    if (params->metric == GB_INNER_PRODUCT) {
        return "gemm"; // nothing is expanded, so nothing cancels
    }
    // With few columns the time goes on writing the output, and tensor cores add nothing.
    const bool expands = params->metric != GB_CHEBYSHEV && params->metric != GB_MANHATTAN &&
                         params->d > 16 && pairs * (double)params->d >= 0x1p28;
    // Wide tiles would be mostly padding, or too few for the device.
    const double most_pairs = params->d < 32 ? 0x1p20 : 0x1p23;
    const bool narrow = expands ? params->n <= 64 || params->m <= 64 || pairs <= 0x1p18
                                : params->n <= 16 || params->m <= 128 || pairs <= most_pairs;
    if (pairs <= 0x1p16 && params->d <= 64) {
        return "shared"; // small tiles spread few pairs over more blocks
    }
    // `streamed` makes half of the tiles of one set.
    const bool mirrors = !expands && !gb_present(&call->inputs[GB_DISTANCE_Y]) && params->d >= 32;
    if (narrow || mirrors) {
        return "streamed tiled";
    }
    return expands ? "tensor mma tiled" : "tiled";
}

GB_AUTO_VARIANTS(distance, prefer);
