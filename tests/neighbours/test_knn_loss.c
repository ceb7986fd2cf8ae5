// knn_loss against a worked example and finite differences, and its checks.
#include "data/array.h"
#include "support/case_answers.h"
#include "support/specimen.h"

#include <gpubench/knn_loss.h>
#include <string.h>

static void the_worked_example_holds(void **state)
{
    sandbox *box = *state;
    save_values(box, "three", 3, 1, (double[]){0, 1, 3});
    save_values(box, "four", 4, 1, (double[]){0, 1, 3, 7});
    save_values(box, "labels", 4, 1, (double[]){-5, 1e12, -5, 1e12});
    json_t *results =
        run_all_variants(box, "[global]\nop = knn_loss\nk = 1\nlambda = 2\n"
                              "[plain]\nx = three.h5:/values\n"
                              "[labelled]\nx = four.h5:/values\nlabels = labels.h5:/values\n");
    for (answers each = answers_to(box, results, "plain"); next_answer(&each);) {
        assert_answer(&each, answer_values(&each, "loss")[0], 3, 0);
        const double *gradient = answer_values(&each, "gradient");
        for (int row = 0; row < 3; row++) {
            assert_answer(&each, gradient[row], (double[]){-2, 2, 4}[row], 0);
        }
    }
    for (answers each = answers_to(box, results, "labelled"); next_answer(&each);) {
        assert_answer(&each, answer_values(&each, "loss")[0], 9 + 36, 0);
        const double *indices = answer_values(&each, "indices");
        for (int row = 0; row < 4; row++) {
            assert_answer(&each, indices[row], (row + 2) % 4, 0);
        }
    }
}

enum { ROWS = 60, COLS = 5, K = 4 };

static double loss_around(const double *x, const double *centres)
{
    double total = 0;
    for (int i = 0; i < ROWS * COLS; i++) {
        total += (x[i] - centres[i]) * (x[i] - centres[i]);
    }
    return total / 2;
}

static void assert_finite_differences(answers *each, double lambda, double tolerance)
{
    double x[ROWS * COLS];
    memcpy(x, answer_values(each, "x"), sizeof x);
    const double *indices = answer_values(each, "indices");
    double centres[ROWS * COLS] = {0};
    for (int i = 0; i < ROWS * COLS; i++) {
        for (int rank = 0; rank < K; rank++) {
            centres[i] += x[(int)indices[i / COLS * K + rank] * COLS + i % COLS] / K;
        }
    }
    const double loss = loss_around(x, centres);
    assert_answer(each, answer_values(each, "loss")[0], loss, tolerance * loss);
    const double *gradient = answer_values(each, "gradient");
    for (int i = 0; i < ROWS * COLS; i++) {
        const double step = 1.0 / 1024;
        x[i] += step;
        const double above = loss_around(x, centres);
        x[i] -= 2 * step;
        const double below = loss_around(x, centres);
        x[i] += step;
        assert_answer(each, gradient[i], lambda * (above - below) / (2 * step), tolerance);
    }
}

static void the_gradient_agrees_with_finite_differences(void **state)
{
    sandbox *box = *state;
    json_t *results = run_all_variants(box, "[global]\nop = knn_loss\nn = 60\nd = 5\nk = 4\n"
                                            "lambda = 0.7\n"
                                            "[single]\nseed = 2\n"
                                            "[double]\ndtype = f64\n"
                                            "[labelled]\ndtype = f64\nclasses = 3\n");
    for (int i = 0; i < 3; i++) {
        const char *name = (const char *[]){"single", "double", "labelled"}[i];
        for (answers each = answers_to(box, results, name); next_answer(&each);) {
            assert_finite_differences(&each, 0.7, i == 0 ? 2e-6 : 1e-9);
        }
    }
}

static void scale_element(const gb_array *array, int64_t index, double factor)
{
    gb_array_store(array, index, gb_load(array, index) * factor);
}

static void any_one_fault_is_caught(void **state)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 60; trial++) {
        const int n = (int)draw_between(&seed, 70, 200);
        const int d = (int)draw_between(&seed, 1, 40);
        const int k = (int)draw_between(&seed, 2, 20);
        specimen loss;
        specimen_open(&loss, *state,
                      sandbox_format(
                          *state, "op = knn_loss\nn = %d\nd = %d\nk = %d\nseed = %d\n%s\n%s", n, d,
                          k, trial, trial % 2 ? "dtype = f64" : "", trial % 3 ? "classes = 3" : ""),
                      false);
        const int64_t row = draw_between(&seed, 0, n - 1);
        const double slip = 2000 * gb_unit_roundoff(loss.problem.type);

        const gb_array *gradient = &loss.outputs[GB_KNN_LOSS_GRADIENT];
        gb_array_store(gradient, row * d, gb_load(gradient, row * d) + slip);
        assert_wrong(&loss, "gradient[");

        specimen_solve(&loss, loss.problem.params);
        scale_element(&loss.outputs[GB_KNN_LOSS_LOSS], 0, 1 + slip);
        assert_wrong(&loss, "loss[0]");

        // The same centre, from neighbours out of order.
        specimen_solve(&loss, loss.problem.params);
        int64_t *indices = (int64_t *)loss.outputs[GB_KNN_LOSS_INDICES].data + row * k;
        const int64_t nearest = indices[0];
        indices[0] = indices[k - 1];
        indices[k - 1] = nearest;
        assert_wrong(&loss, "that rank belongs to");

        indices[0] = INT64_MAX;
        assert_wrong(&loss, "out of range");
        specimen_close(&loss);
    }
}

static void a_search_that_ignores_the_labels_is_caught(void **state)
{
    specimen loss;
    specimen_open(&loss, *state, "op = knn_loss\nn = 100\nclasses = 4", false);
    gb_array *labels = &loss.problem.inputs[GB_KNN_LOSS_LABELS];
    labels->rows = 0;
    specimen_solve(&loss, loss.problem.params);
    labels->rows = 100;
    assert_wrong(&loss, "of another class");
    specimen_close(&loss);
}

// Labels may be negative, and may differ in their high or their low half alone.
static void all_bits_of_a_label_count(void **state)
{
    enum { LABELS = 768, CLASSES = 256 };
    sandbox *box = *state;
    double labels[LABELS];
    for (int row = 0; row < LABELS; row++) {
        const int high = row % CLASSES / 16 - 8, low = row % 16;
        labels[row] = high * 0x1p48 + low;
    }
    save_values(box, "labels", LABELS, 1, labels);
    run_all_variants(box, "[a]\nop = knn_loss\nd = 5\nk = 2\nlabels = labels.h5:/values\n");
}

static void labels_that_cannot_serve_are_refused(void **state)
{
    sandbox *box = *state;
    save_values(box, "lone", 5, 1, (double[]){7, 7, 9, 7, 9});
    save_values(box, "real", 4, 1, (double[]){1, 1, 0.5, 0.5});
    assert_refused(box, "[a]\nop = knn_loss\nk = 2\nlabels = lone.h5:/values\n",
                   "class 9 has 2 rows");
    assert_refused(box, "[a]\nop = knn_loss\nk = 1\nlabels = real.h5:/values\n", "real.h5:/values");
    assert_refused(box, "[a]\nop = knn_loss\nn = 100\nclasses = 10\n", "has 10 rows");
    assert_refused(box, "[a]\nop = knn_loss\nk = 1\nlabels = lone.h5:/values\nclasses = 2\n",
                   "a file gives them");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(the_worked_example_holds),
        SANDBOX_TEST(the_gradient_agrees_with_finite_differences),
        SANDBOX_TEST(any_one_fault_is_caught),
        SANDBOX_TEST(a_search_that_ignores_the_labels_is_caught),
        SANDBOX_TEST(all_bits_of_a_label_count),
        SANDBOX_TEST(labels_that_cannot_serve_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
