// How far rounding the points can move a score. The names are those of the proof in
// docs/kernels/exact-knn.md, which must change with this file. It is C, so that tests can call it.
#ifndef GB_SCREEN_MARGIN_H
#define GB_SCREEN_MARGIN_H

#include "engines/host_device.h"

#include <math.h>
#include <stdbool.h>

#define GB_HALF_MAX 65504.0
#define GB_HALF_MIN 0x1p-14 // the least normal f16
#define GB_HALF_ROUNDOFF (0x1p-11 + 0x1p-22)
#define GB_BYTE_MAX 127

enum {
    GB_HALF_MAX_COLUMNS = 1 << 18, // keeps second-order errors under 4%
    GB_BYTE_MAX_COLUMNS = 1 << 11, // keeps a squared distance and five more bits within 32
};

// Below every score, and far from overflowing.
#define GB_HALF_LOWEST_THRESHOLD (-0x1p60)
#define GB_BYTE_LOWEST_THRESHOLD (-0x1p26)

#define GB_REFLECTION_WALL 0x1p10

// Scales a coordinate by a power of two, and reflects it between the walls on either side of 0
// until it lies within them. Like clamping, that never moves two values apart. No step rounds.
static inline GB_HOST_DEVICE double gb_reflect(double value, double scale)
{
    const double period = 4 * GB_REFLECTION_WALL;
    const double periods = fmin(fmax(value * (scale * (1 / period)), -0x1p52), 0x1p52);
    const double phase = periods - rint(periods);
    return (2 * fmin(fmax(phase, -0.25), 0.25) - phase) * period;
}

// What the margin of one query depends on.
typedef struct gb_margin {
    bool bytes;       // whether the points are rounded to int8, and not to f16
    double scale;     // s
    double columns;   // d, with the padding
    double least;     // the least positive value of the case's type
    double half_norm; // N
    double residuals; // int8 only: the query's residual plus the largest of any row
} gb_margin;

// e
static inline GB_HOST_DEVICE double gb_margin_epsilon(gb_margin margin)
{
    return margin.columns * 0x1p-22;
}

// a: no less than the length of the rounded query.
static inline GB_HOST_DEVICE double gb_margin_length(gb_margin margin)
{
    return sqrt(2 * margin.half_norm) * (1 + gb_margin_epsilon(margin));
}

// The part of two points' rounding errors that does not grow with the distance between them.
static inline GB_HOST_DEVICE double gb_margin_offset(gb_margin margin)
{
    const double flushed = 2 * (1 + GB_HALF_ROUNDOFF) * GB_HALF_MIN * sqrt(margin.columns);
    return flushed + (margin.bytes ? margin.residuals * (1 + gb_margin_epsilon(margin))
                                   : 2 * GB_HALF_ROUNDOFF * gb_margin_length(margin));
}

// R: if a row's computed squared distance is at most the bound, then its rounded point lies within
// this of the rounded query.
static inline GB_HOST_DEVICE double gb_margin_reach(gb_margin margin, double bound)
{
    const double r = margin.scale * sqrt(bound + margin.columns * margin.least) *
                     (1 + gb_margin_epsilon(margin));
    return (r + gb_margin_offset(margin)) * (margin.bytes ? 1 : 1 / (1 - GB_HALF_ROUNDOFF));
}

// e M: the most that a scan's sum can be off for a row within reach. Integer sums are exact.
static inline GB_HOST_DEVICE double gb_margin_sum_error(gb_margin margin, double reach)
{
    const double span = 2 * gb_margin_length(margin) + reach;
    return margin.bytes ? 0 : gb_margin_epsilon(margin) * span * span / 2;
}

// The most that half of a rounded squared distance can come to, as a scan computes it, for a row
// whose computed squared distance is at most the bound.
static inline GB_HOST_DEVICE double gb_score_shortfall(gb_margin margin, double bound)
{
    const double reach = gb_margin_reach(margin, bound);
    return reach * reach / 2 + gb_margin_sum_error(margin, reach);
}

// Such a row has a score, query . row - |row|^2 / 2 of the rounded points, no lower than this. It
// is an int32 for int8 points, and else a float.
static inline GB_HOST_DEVICE double gb_score_threshold(gb_margin margin, double bound)
{
    const double threshold = margin.half_norm - gb_score_shortfall(margin, bound);
    return margin.bytes ? floor(fmax(threshold, GB_BYTE_LOWEST_THRESHOLD))
                        : (float)fmax(threshold, GB_HALF_LOWEST_THRESHOLD);
}

// The excess over the threshold of `bound` that a row at the rounded query itself would have. Any
// other row has this less its *gap*, which is half of its rounded squared distance.
static inline GB_HOST_DEVICE double gb_score_headroom(gb_margin margin, double bound)
{
    return margin.half_norm - gb_score_threshold(margin, bound);
}

// For a row within the bound, the gap and the excess that a scan finds add up to this or more.
static inline GB_HOST_DEVICE double gb_score_least_headroom(gb_margin margin, double bound)
{
    return gb_score_headroom(margin, bound) -
           gb_margin_sum_error(margin, gb_margin_reach(margin, bound));
}

// A scan with the threshold of `bound` finds at least this excess over it for a row within the
// tighter bound.
static inline GB_HOST_DEVICE double gb_score_least_excess(gb_margin margin, double bound,
                                                          double tighter)
{
    const double reach = gb_margin_reach(margin, tighter);
    return fmax(gb_score_least_headroom(margin, bound) - reach * reach / 2, 0.0);
}

// The converse, for f16 points: if the excess over the threshold of `bound` is this or more, the
// row's computed squared distance is at most `tighter`. It is infinite where no excess proves that,
// as when a row within reach may have been clamped.
static inline GB_HOST_DEVICE double gb_score_certain_excess(gb_margin margin, double bound,
                                                            double tighter)
{
    const double reach = gb_margin_reach(margin, bound);
    const double error = gb_margin_sum_error(margin, reach);
    const double r = margin.scale * sqrt(fmax(tighter - margin.columns * margin.least, 0.0)) /
                     (1 + gb_margin_epsilon(margin));
    const double inner = (r - gb_margin_offset(margin)) / (1 + GB_HALF_ROUNDOFF);
    const bool provable =
        inner > 0 && inner * inner / 2 > error && gb_margin_length(margin) + reach < GB_HALF_MAX;
    return provable
               ? margin.half_norm - inner * inner / 2 + error - gb_score_threshold(margin, bound)
               : INFINITY;
}

#endif
