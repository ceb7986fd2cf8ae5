// Exact search rests on the margin: no row within a bound may score under its threshold. This
// rounds seeded pairs of points as the device does, scores them exactly, and takes off the most
// that the tensor cores are assumed to lose.
#include "screen/rounding.h"
#include "support/sandbox.h"

#include <float.h>
#include <stdlib.h>

enum { PAIRS = 40000, MOST_COLS = 96 };

typedef struct scored_pair {
    gb_margin margin;
    gb_margin reverse; // with the row as the query
    double distance;   // squared, as a direct loop in f32 computes it
    long double score; // exact, but for the row's norm as the device has it
    long double error; // that a scan may add, apart from what its threshold's size adds
} scored_pair;

// Sizes run from flushed to clamped, and gaps from none to the size itself. In two pairs of three,
// every coordinate rounds the points apart, or every one together.
static int draw_points(float *query, float *row, double scale, bool bytes, unsigned short *seed)
{
    const int cols = 1 + (int)(erand48(seed) * MOST_COLS), push = (int)(erand48(seed) * 3) - 1;
    const double size = bytes ? exp2(9 * erand48(seed)) : exp2(36 * erand48(seed) - 18);
    const double gap = erand48(seed) < 0.05 ? 0 : size * exp2(-14 * erand48(seed));
    for (int col = 0; col < cols; col++) {
        const double one = size * (2 * erand48(seed) - 1), offset = gap * (2 * erand48(seed) - 1);
        query[col] = (float)((push ? pushed(one, push * offset, bytes) : one) / scale);
        row[col] =
            (float)((push ? pushed(one + offset, -push * offset, bytes) : one + offset) / scale);
    }
    return cols;
}

static scored_pair draw_pair(bool bytes, unsigned short *seed)
{
    const float scale =
        (float)exp2(bytes ? 60 * erand48(seed) - 30 : floor(160 * erand48(seed) - 40));
    float query[MOST_COLS], row[MOST_COLS];
    const int cols = draw_points(query, row, scale, bytes, seed);
    float distance = 0, squares[2] = {0}, lost[2] = {0};
    long double product = 0, magnitude = 0;
    for (int col = 0; col < cols; col++) {
        const float values[2] = {query[col] * scale, row[col] * scale};
        float rounded[2];
        for (int i = 0; i < 2; i++) {
            rounded[i] = (float)(bytes ? nearbyint(clamp_byte(values[i])) : round_half(values[i]));
            const float residual = (float)clamp_byte(values[i]) - rounded[i];
            squares[i] = fmaf(rounded[i], rounded[i], squares[i]);
            lost[i] = fmaf(residual, residual, lost[i]);
        }
        distance = fmaf(query[col] - row[col], query[col] - row[col], distance);
        product += (long double)rounded[0] * rounded[1];
        magnitude += fabsl((long double)rounded[0] * rounded[1]);
    }
    const int columns = (cols + SLAB_TERMS - 1) / SLAB_TERMS * SLAB_TERMS;
    const double norms[2] = {bytes ? floorf(squares[0] / 2) : squares[0] / 2,
                             bytes ? floorf(squares[1] / 2) : squares[1] / 2};
    const gb_margin margin = {bytes,    scale,
                              columns,  FLT_TRUE_MIN,
                              norms[0], bytes ? (double)sqrtf(lost[0]) + sqrtf(lost[1]) : 0};
    gb_margin reverse = margin;
    reverse.half_norm = norms[1];
    return (scored_pair){margin, reverse, distance, product - norms[1], magnitude + norms[1]};
}

static long double scan_error(scored_pair pair, double level)
{
    return pair.margin.bytes ? 0 : truncation_error(pair.margin.columns, pair.error + fabs(level));
}

static void no_row_within_a_bound_is_lost(bool bytes)
{
    unsigned short seed[3] = {1, 2, bytes};
    for (int i = 0; i < PAIRS; i++) {
        const scored_pair pair = draw_pair(bytes, seed);
        const gb_margin margin = pair.margin;
        const double loose = i % 50 == 0 ? INFINITY : pair.distance * exp2(8 * erand48(seed));
        const double threshold = gb_score_threshold(margin, pair.distance);
        const double lower = gb_score_threshold(margin, loose);
        assert_true(pair.score - scan_error(pair, threshold) >= threshold);
        assert_true(pair.score - scan_error(pair, lower) - lower >=
                    gb_score_least_excess(margin, loose, pair.distance));
        assert_true(margin.half_norm - pair.score + scan_error(pair, margin.half_norm) <=
                    gb_score_shortfall(margin, pair.distance));
    }
}

static void f16_loses_no_row(void **state)
{
    (void)state;
    no_row_within_a_bound_is_lost(false);
}

static void int8_loses_no_row(void **state)
{
    (void)state;
    no_row_within_a_bound_is_lost(true);
}

// A mirror tells the row of the query, with an excess that it works out from the query's own.
static void no_mirrored_row_is_lost(void **state)
{
    (void)state;
    unsigned short seed[3] = {6, 7, 8};
    for (int i = 0; i < 2 * PAIRS; i++) {
        const scored_pair pair = draw_pair(i % 2, seed);
        const double bound = pair.distance * (i % 3 ? 1 : exp2(4 * erand48(seed)));
        const double larger = i % 49 ? bound * (i % 5 ? 1 : exp2(8 * erand48(seed))) : INFINITY;
        const double threshold = gb_score_threshold(pair.margin, larger);
        const double found = (double)(pair.score - scan_error(pair, threshold) - threshold);
        const double gap = fmax(gb_score_least_headroom(pair.margin, larger) - found, 0);
        assert_true(gb_score_headroom(pair.reverse, bound) - gap >=
                    gb_score_least_excess(pair.reverse, bound, pair.distance));
    }
}

// Radii just under the row's distance, and far under it.
static void no_row_outside_a_radius_is_certain(void **state)
{
    (void)state;
    unsigned short seed[3] = {3, 4, 5};
    int provable = 0;
    for (int i = 0; i < PAIRS; i++) {
        const scored_pair pair = draw_pair(false, seed);
        const double radius = pair.distance * (i % 2 ? 1 - 0x1p-24 : exp2(-30 * erand48(seed)));
        const double threshold = gb_score_threshold(pair.margin, radius);
        const double certain = gb_score_certain_excess(pair.margin, radius, radius);
        assert_true(pair.score + scan_error(pair, threshold) - threshold < certain);
        provable += isfinite(certain);
    }
    assert_true(provable > PAIRS / 10);
}

// Reflection by its definition, a wall at a time.
static double bounce(double value)
{
    while (fabs(value) > GB_REFLECTION_WALL) {
        value = copysign(2 * GB_REFLECTION_WALL, value) - value;
    }
    return value;
}

// The proof asks only that no two values move apart, which is so if there is no rounding.
static void reflection_is_exact(void **state)
{
    (void)state;
    unsigned short seed[3] = {9, 10, 11};
    for (int i = 0; i < PAIRS; i++) {
        const double scale = exp2(floor(200 * erand48(seed) - 100));
        const double value = (2 * erand48(seed) - 1) * exp2(40 * erand48(seed) - 20) / 3;
        assert_true(gb_reflect(value / scale, scale) == bounce(value));
    }
    assert_true(gb_reflect(0x1p62 + GB_REFLECTION_WALL, 1) == GB_REFLECTION_WALL);
    assert_true(gb_reflect(DBL_MAX, 0x1p100) == 0);
    assert_true(gb_reflect(-DBL_MAX, 0x1p100) == 0);
}

// A margin that let everything through would pass the tests above.
static void the_margin_is_narrow(void **state)
{
    (void)state;
    const gb_margin halves = {.scale = 1, .columns = 128, .least = FLT_TRUE_MIN, .half_norm = 64};
    assert_true(gb_score_shortfall(halves, 160) < 80 * 1.005);
    assert_true(gb_score_certain_excess(halves, 160, 160) < 80 * 0.01);
    const gb_margin bytes = {true, 32, 128, FLT_TRUE_MIN, 64 * 32 * 32, 7};
    assert_true(gb_score_shortfall(bytes, 160) < 80 * 32 * 32 * 1.04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(f16_loses_no_row),
        cmocka_unit_test(int8_loses_no_row),
        cmocka_unit_test(no_mirrored_row_is_lost),
        cmocka_unit_test(no_row_outside_a_radius_is_certain),
        cmocka_unit_test(reflection_is_exact),
        cmocka_unit_test(the_margin_is_narrow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
