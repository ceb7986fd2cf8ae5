// Inputs aimed at the screened search: at its margin, its frame, its seeds and its classes. The cpu
// variant runs beside it, so that without a GPU the inputs are still shown to be fair.
#include "support/sandbox.h"

#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 1100, COLS = 16 };

// An element, given a uniform draw from [-1, 1).
typedef double element_rule(int row, int col, double draw);

static void write_dataset(sandbox *box, const char *name, hid_t type, hsize_t cols,
                          const void *values)
{
    const char *path = sandbox_path(box, sandbox_format(box, "%s.h5", name));
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, cols}, NULL);
    const hid_t dataset =
        H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    assert_true(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Dclose(dataset);
    H5Sclose(space);
    assert_true(H5Fclose(file) >= 0);
}

static void write_points(sandbox *box, const char *name, element_rule *rule)
{
    static double values[ROWS][COLS];
    unsigned short seed[3] = {1, 2, (unsigned char)name[0]};
    for (int row = 0; row < ROWS; row++) {
        for (int col = 0; col < COLS; col++) {
            values[row][col] = rule(row, col, 2 * erand48(seed) - 1);
        }
    }
    write_dataset(box, name, H5T_NATIVE_DOUBLE, COLS, values);
}

// Runs these sections in both types. Only a missing GPU may skip a variant.
static void assert_full(sandbox *box, const char *sections)
{
    const char *text = sandbox_format(box,
                                      "[global]\nx = x.h5:/x\ndtype = f32, f64\nverify = full\n"
                                      "require = full\n%s\n",
                                      sections);
    const char *config = sandbox_write(box, "case.ini", text);
    assert_status(
        GPUBENCH(box, "run", config, "--check-only", sandbox_race_option(box), "--out", "out"), 0);
    size_t number, passes = 0;
    json_t *result;
    json_array_foreach (sandbox_results(box, "out"), number, result) {
        if (strcmp(text_field(result, "status"), "skipped") == 0) {
            assert_string_not_equal(text_field(result, "variant"), "cpu");
        } else {
            assert_string_equal(text_field(result, "grade"), "full");
            passes++;
        }
    }
    assert_true(passes >= 2);
}

#define KNN "op = knn\nvariants = cpu, mma, tensor\n"
#define COUNT "[count]\nop = range_count\nvariants = cpu, mma, tensor\n"
#define TUNED(line) "\nmma." line "\ntensor." line
#define IN_INT8 TUNED("precision = int8") TUNED("method = all, once, twice")
#define IN_F16 TUNED("precision = f16, reflected") TUNED("method = twice")
#define MIRRORED(keys)                                                                             \
    "[mirrored]\n" KNN keys TUNED("precision = f16, int8, reflected")                              \
        TUNED("method = mirrored") "\n"
#define ASSIGNED "[assigned]\n" KNN "k = 1\nqueries = queries.h5:/queries\ntensor.method = assign\n"

// Every method that a large search with queries can take, and every precision.
#define EACH_WAY(keys) "[int8]\n" KNN keys IN_INT8 "\n[f16]\n" KNN keys IN_F16 "\n"

static void assert_self_search(sandbox *box, element_rule *rule)
{
    write_points(box, "x", rule);
    const char *searches = EACH_WAY("k = 5") MIRRORED("k = 5");
    const char *stream = "[stream]\n" KNN "k = 5\nm = 9" TUNED("method = stream");
    const char *count = COUNT "metric = euclidean\nradius = 0.03, 3\ninclusive = yes\n";
    write_points(box, "queries", rule);
    assert_full(box, sandbox_format(box, "%s%s%s%s", searches, ASSIGNED, count, stream));
}

// Zeros put the centre at the origin. The other rows lie just past halfway between two f16 values,
// on the side that rounds them away from the queries, which are rounded away from them in turn.
static double rounds_up(int row, int col, double draw)
{
    (void)col;
    return row % 11 == 0 ? 1.0625 + 0x1p-11 + 0x1p-20 * (2 + draw) : 0;
}

static double rounds_down(int row, int col, double draw)
{
    (void)row, (void)col;
    return 1 + 0x1p-11 - 0x1p-20 * (2 + draw);
}

static void worst_rounding_loses_no_neighbour(void **state)
{
    write_points(*state, "x", rounds_up);
    write_points(*state, "queries", rounds_down);
    assert_full(*state, EACH_WAY("k = 5\nqueries = queries.h5:/queries") ASSIGNED);
}

// Rows 0 to 7 are clamped, and their neighbours are one another. Some others are flushed to zero.
static double mixed_magnitudes(int row, int col, double draw)
{
    return row < 8 ? 1e6 * (col + 1 + draw) : row % 50 == 0 ? 1e-9 * draw : draw;
}

static void rows_outside_the_range_of_f16(void **state)
{
    assert_self_search(*state, mixed_magnitudes);
}

// All of a cluster rounds to the same few points.
static double tight_clusters(int row, int col, double draw)
{
    return 1000 * sin(row % 3 + col) + 0.01 * draw;
}

static void clusters_finer_than_f16(void **state)
{
    assert_self_search(*state, tight_clusters);
}

static double all_equal(int row, int col, double draw)
{
    (void)row, (void)draw;
    return col;
}

static void equal_rows_come_lowest_first(void **state)
{
    assert_self_search(*state, all_equal);
}

// The zero rows are also the nearest to most of the others.
static double half_equal(int row, int col, double draw)
{
    (void)col;
    return row % 2 ? draw : 0;
}

static void ties_at_the_kth_come_lowest_first(void **state)
{
    assert_self_search(*state, half_equal);
}

static double along_a_line(int row, int col, double draw)
{
    return row * (col + 1) + draw;
}

// Every row's best seeds are inside its window, and with the widest none is left.
static void window_that_hides_the_seeds(void **state)
{
    write_points(*state, "x", along_a_line);
    assert_full(*state, EACH_WAY("k = 5\ntheiler = 40, 547") MIRRORED("k = 5\ntheiler = 40, 547"));
}

// The shuffle steps through 1100 rows by 681. These are its first 30 rows, and so all in the
// sample. They are the nearest to every other, so the sample's guess of the 40th distance is too
// near.
static double nearest_in_the_sample(int row, int col, double draw)
{
    (void)col;
    for (int position = 0; position < 30; position++) {
        if (position * 681 % ROWS == row) {
            return draw / 100;
        }
    }
    return draw;
}

static void a_wrong_guess_is_searched_again(void **state)
{
    write_points(*state, "x", nearest_in_the_sample);
    assert_full(*state,
                "[guess]\n" KNN "k = 40" TUNED("method = twice, mirrored") TUNED("rank_cost = 1"));
}

// By each metric that is a product.
static void assert_embeddings(sandbox *box, element_rule *rule)
{
    write_points(box, "x", rule);
    write_points(box, "queries", rule);
    const char *searches = EACH_WAY("k = 5\nqueries = queries.h5:/queries");
    const char *self = "[self]\n" KNN "k = 5\nqueries = x.h5:/x\ntheiler = 0\n";
    const char *mirrored = MIRRORED("k = 5\nmetric = cosine");
    const char *count = COUNT "queries = queries.h5:/queries\nradius = 0.5, 1.25";
    assert_full(box, sandbox_format(box, "metric = cosine, inner_product\n%s%s%s%s", searches, self,
                                    mirrored, count));
}

static double some_zero_rows(int row, int col, double draw)
{
    (void)col;
    return row % 7 == 0 ? 0 : draw;
}

static void zero_rows_are_at_one_by_cosine(void **state)
{
    assert_embeddings(*state, some_zero_rows);
}

// The longest rows are clamped, and yet have the largest products.
static double lengths_a_million_apart(int row, int col, double draw)
{
    (void)col;
    return draw * (row % 100 == 3 ? 1e6 : row % 2 ? 1 : 1e-6);
}

static void clamped_rows_may_be_the_nearest(void **state)
{
    assert_embeddings(*state, lengths_a_million_apart);
}

// Every row has near-duplicates, and as many near-opposites.
static double along_few_lines(int row, int col, double draw)
{
    return (row % 2 ? 1 : -3) * (sin(row / 2 % 9 * (col + 1) + 1) + 0.003 * draw);
}

static void near_duplicates_and_opposites(void **state)
{
    assert_embeddings(*state, along_few_lines);
}

// Two classes differ in the high word alone, two in the low word alone, and one has just k + 1
// rows.
static void labels_use_all_64_bits(void **state)
{
    const int64_t classes[] = {7, 7 + (INT64_C(1) << 32), 8, -1};
    int64_t labels[ROWS];
    for (int row = 0; row < ROWS; row++) {
        labels[row] = row % 200 == 0 ? -(INT64_C(1) << 40) : classes[row % 7 % 4];
    }
    write_dataset(*state, "labels", H5T_NATIVE_INT64, 1, labels);
    write_points(*state, "x", half_equal);
    assert_full(
        *state,
        "[loss]\nop = knn_loss\nvariants = cpu, mma, fused\nk = 5\nlabels = labels.h5:/labels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(worst_rounding_loses_no_neighbour),
        SANDBOX_TEST(rows_outside_the_range_of_f16),
        SANDBOX_TEST(clusters_finer_than_f16),
        SANDBOX_TEST(equal_rows_come_lowest_first),
        SANDBOX_TEST(ties_at_the_kth_come_lowest_first),
        SANDBOX_TEST(window_that_hides_the_seeds),
        SANDBOX_TEST(a_wrong_guess_is_searched_again),
        SANDBOX_TEST(zero_rows_are_at_one_by_cosine),
        SANDBOX_TEST(clamped_rows_may_be_the_nearest),
        SANDBOX_TEST(near_duplicates_and_opposites),
        SANDBOX_TEST(labels_use_all_64_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
