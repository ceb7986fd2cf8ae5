// Inputs aimed at the weak points of split precision. Every variant that promises grade full is
// held to it, so on tensor cores these reach each way in which a flagged value is summed again.
#include "support/answers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 300 };

static const char *section(sandbox *box, const char *config, const char *op, const char *keys)
{
    return sandbox_format(box, "%s[case-%d]\nop = %s\n%s\n", config, (int)strlen(config), op, keys);
}

// A column is `factor` times the others, in one row out of `period`.
static matrix stretch(matrix points, int64_t col, double factor, int64_t period)
{
    for (int64_t row = 0; row < points.rows; row += period) {
        *matrix_at(points, row, col) *= factor;
    }
    return points;
}

// The large terms of a meet zeros in b, so the answer is made of terms that scaling leaves faint.
static void faint_terms_count_where_the_large_ones_meet_zeros(void **state)
{
    sandbox *box = *state;
    const int64_t terms = 64;
    const matrix b = normal_matrix(terms, 150, 1, 1);
    for (int64_t col = 0; col < b.cols; col++) {
        *matrix_at(b, 5, col) = 0;
    }
    const char *b_source = save_matrix(box, "b", b);
    const char *config = "";
    // One such row in a fragment, three, and nothing else.
    const int periods[] = {40, 11, 1};
    for (int i = 0; i < 3; i++) {
        const matrix a = stretch(normal_matrix(POINTS, terms, 1, 2), 5, 1e9, periods[i]);
        const char *a_source = save_matrix(box, sandbox_format(box, "a%d", i), a);
        config =
            section(box, config, "gemm", sandbox_format(box, "a = %s\nb = %s", a_source, b_source));
    }
    run_all_variants(box, config);
}

// Their product is ordinary, but no single power of two brings either into the range of f16.
static void huge_and_tiny_factors_make_an_ordinary_product(void **state)
{
    sandbox *box = *state;
    const char *huge = save_matrix(box, "huge", normal_matrix(40, 40, 1e30, 3));
    const char *tiny = save_matrix(box, "tiny", normal_matrix(40, 40, 1e-30, 4));
    const char *config =
        section(box, "", "gemm", sandbox_format(box, "a = %s\nb = %s", huge, tiny));
    run_all_variants(
        box, section(box, config, "gemm", sandbox_format(box, "a = %s\nb = %s", tiny, huge)));
}

// The errors of a row's terms are all alike, so none of them cancel.
static matrix level_rows(int64_t cols, uint64_t seed)
{
    const matrix points = normal_matrix(POINTS, cols, 1, seed);
    for (int64_t i = 0; i < POINTS * cols; i++) {
        points.values[i] = points.values[i - i % cols];
    }
    return points;
}

// A few rows lie along one axis, at lengths that put their pairs on either side of being near.
static matrix peaked_rows(int64_t cols, uint64_t seed)
{
    const matrix points = normal_matrix(POINTS, cols, 1, seed);
    for (int64_t row = 0; row < POINTS; row += 4) {
        *matrix_at(points, row, 3) = 40 * pow(1.03, (double)row / 4);
    }
    return points;
}

static void errors_that_add_up_stay_within_the_direct_bound(void **state)
{
    sandbox *box = *state;
    const int64_t widths[] = {16, 32, 200};
    const char *config = "";
    for (int i = 0; i < 6; i++) {
        const int64_t d = widths[i / 2];
        const char *x = save_matrix(box, sandbox_format(box, "x%d", i),
                                    (i % 2 ? peaked_rows : level_rows)(d, 5 + (uint64_t)i));
        config = section(box, config, "distance", sandbox_format(box, "x = %s", x));
        config =
            section(box, config, "gemm", sandbox_format(box, "a = %s\nb = uniform\nn = 40", x));
        config = section(box, config, "svm_matvec",
                         sandbox_format(box, "x = %s\nv = uniform\nkernel = polynomial, rbf", x));
    }
    run_all_variants(box, config);
}

// From a few near pairs in a fragment to all of them, with kernels from wide to narrow.
static void clusters_of_any_number_keep_grade_full(void **state)
{
    sandbox *box = *state;
    const int64_t d = 70;
    const int64_t counts[] = {2, 12, 150};
    const char *config = "";
    for (int i = 0; i < 3; i++) {
        const matrix centres = normal_matrix(counts[i], d, 1, 20);
        const matrix points = normal_matrix(POINTS, d, 0.003, 21);
        for (int64_t at = 0; at < POINTS * d; at++) {
            points.values[at] += *matrix_at(centres, at / d % counts[i], at % d);
        }
        free(centres.values);
        const char *x = save_matrix(box, sandbox_format(box, "x%d", i), points);
        config =
            section(box, config, "distance", sandbox_format(box, "x = %s\ndtype = f32, f64", x));
        config =
            section(box, config, "svm_matvec",
                    sandbox_format(box, "x = %s\ngamma = 0.02, 0.05, 500\ndtype = f32, f64", x));
    }
    run_all_variants(box, config);
}

// Too few for a sample to notice, but they fill whole fragments.
static void one_tight_group_among_ordinary_rows_keeps_grade_full(void **state)
{
    sandbox *box = *state;
    const int64_t d = 40, group = 32;
    const matrix points = normal_matrix(1500, d, 1, 30);
    for (int64_t at = d; at < group * d; at++) {
        points.values[at] = points.values[at % d] + 1e-3 * points.values[at];
    }
    const char *keys =
        sandbox_format(box, "x = %s\ndtype = f32, f64", save_matrix(box, "x", points));
    run_all_variants(box, section(box, section(box, "", "distance", keys), "svm_matvec",
                                  sandbox_format(box, "%s\ngamma = 0.5", keys)));
}

// The groups are so far apart that even f64 products lose the distances within them. Some rows are
// equal, and others differ from those in a single term.
static void nearly_equal_rows_are_not_taken_for_equal(void **state)
{
    sandbox *box = *state;
    const int64_t d = 36;
    const matrix points = normal_matrix(POINTS, d, 0, 1);
    for (int64_t row = 0; row < POINTS; row++) {
        *matrix_at(points, row, 0) = row % 2 ? 1e6 : -1e6;
        *matrix_at(points, row, 1 + row % 7) = (double)(row % 3);
    }
    const char *keys =
        sandbox_format(box, "x = %s\ndtype = f32, f64", save_matrix(box, "x", points));
    run_all_variants(box, section(box, section(box, "", "distance", keys), "svm_matvec",
                                  sandbox_format(box, "%s\ngamma = 0.5", keys)));
}

// Each vector has a faint term. The products below the diagonal have no term in common and are 0,
// but in those on it, the faint terms meet.
static void triangles_meet_in_their_faint_terms(void **state)
{
    sandbox *box = *state;
    const matrix a = normal_matrix(POINTS, POINTS, 1, 40), b = normal_matrix(POINTS, POINTS, 1, 41);
    for (int64_t at = 0; at < (int64_t)POINTS * POINTS; at++) {
        const int64_t row = at / POINTS, col = at % POINTS;
        const double factor = row > col || row == 7 ? 0 : row == col ? 1e-9 : 1;
        a.values[at] *= factor;
        b.values[at] *= factor;
    }
    run_all_variants(box, section(box, "", "gemm",
                                  sandbox_format(box, "a = %s\nb = %s", save_matrix(box, "a", a),
                                                 save_matrix(box, "b", b))));
}

// bf16 has the range of f32, so one f16 product cannot hold its faint terms. A few rows with such
// terms are summed again from the halves, and a tile of them is made again.
static void faint_terms_of_bf16_count_too(void **state)
{
    sandbox *box = *state;
    const matrix b = normal_matrix(64, 150, 1, 1);
    for (int64_t col = 0; col < b.cols; col++) {
        *matrix_at(b, 5, col) = col == 3 ? 0 : *matrix_at(b, 5, col);
        *matrix_at(b, 6, col) = 0;
    }
    const matrix a = stretch(stretch(normal_matrix(POINTS, 64, 1, 2), 5, 1e12, 40), 6, 1e12, 290);
    const char *keys = sandbox_format(box, "a = %s\nb = %s\ndtype = bf16", save_matrix(box, "a", a),
                                      save_matrix(box, "b", b));
    run_all_variants(box, section(box, "", "gemm", keys));
}

// The first terms of these long rows suggest a scale. A later one just fits that, just fails to, or
// dwarfs them. The first terms of one row are all 0.
static void late_terms_may_outgrow_the_first(void **state)
{
    sandbox *box = *state;
    const int64_t rows = 64, terms = 3000;
    const matrix a = normal_matrix(rows, terms, 1, 50);
    for (int64_t row = 0; row < rows; row++) {
        *matrix_at(a, row, 2000 + 15 * row) =
            row < 48 ? 4 + (double)row / 2 : pow(3, (double)row - 44);
    }
    memset(a.values, 0, 1500 * sizeof *a.values);
    const char *keys =
        sandbox_format(box, "a = %s\nn = 40\ndtype = f32, bf16", save_matrix(box, "a", a));
    run_all_variants(box, section(box, "", "gemm", keys));
}

// One far point makes fixed point as coarse as it gets, or is just too far for it. With a single
// weight, no long sum hides the error of a value.
static void short_points_keep_grade_full_beside_a_far_one(void **state)
{
    sandbox *box = *state;
    sandbox_need_gpu(box);
    const int64_t count = 8001, widths[] = {2, 16, 32};
    const matrix weights = normal_matrix(count - 1, 1, 0, 1);
    weights.values[5] = 1;
    const char *v = save_matrix(box, "v", weights);
    const char *config = "";
    for (int i = 0; i < 3; i++) {
        const matrix points = normal_matrix(count, widths[i], 1 / sqrt((double)widths[i]), 60);
        *matrix_at(points, 7, 0) = 18;
        const char *x = save_matrix(box, sandbox_format(box, "x%d", i), points);
        config = section(box, config, "svm_matvec",
                         sandbox_format(box, "x = %s\nv = %s\ngamma = 0.5, 0.6\ncost = 1e9", x, v));
    }
    assert_status(GPUBENCH(box, "run", sandbox_write(box, "far.ini", config), "--filter=*/tensor",
                           "--filter=*/mma", "--once", "--set=require=full", "--out=far"),
                  0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(faint_terms_count_where_the_large_ones_meet_zeros),
        SANDBOX_TEST(faint_terms_of_bf16_count_too),
        SANDBOX_TEST(huge_and_tiny_factors_make_an_ordinary_product),
        SANDBOX_TEST(errors_that_add_up_stay_within_the_direct_bound),
        SANDBOX_TEST(clusters_of_any_number_keep_grade_full),
        SANDBOX_TEST(one_tight_group_among_ordinary_rows_keeps_grade_full),
        SANDBOX_TEST(nearly_equal_rows_are_not_taken_for_equal),
        SANDBOX_TEST(triangles_meet_in_their_faint_terms),
        SANDBOX_TEST(late_terms_may_outgrow_the_first),
        SANDBOX_TEST(short_points_keep_grade_full_beside_a_far_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
