// A refusal is a skip, so a variant that refused everything would pass every other test. This one
// pins what each must serve. A refuse hook sees shapes alone, so it is asked about an H100 even
// where there is no GPU. A build without CUDA has only the CPU variants to ask.
#include "config/suite.h"
#include "hardware/pose.h"
#include "signatures/choice.h"
#include "support/sandbox.h"

#include <glob.h>
#include <string.h>

static const gb_hardware h100 = {
    .capability = 90, .processors = 132, .shared_bytes = 227 << 10, .cache_bytes = 50 << 20};
static const gb_hardware host = {.processors = 8, .cache_bytes = 32 << 20};

#define BOTH_TYPES "dtype = f32, f64\n"
#define HALVES "dtype = f16, bf16\n"
#define EUCLIDEAN "metric = sqeuclidean, euclidean\n"
#define ANY_METRIC "metric = sqeuclidean, euclidean, chebyshev, manhattan\n"
#define PRODUCTS "metric = cosine, inner_product\n"
#define POINTS "n = 200, 100000\nm = 1, 5000\n"

// Sections in which each variant that is named must serve every case.
static const char *const promises[] = {
    "op = row_norms\nn = 1, 100000\nd = 1, 3, 5000\n" BOTH_TYPES
    "variants = cpu, naive, warp, transposed, gemv, vector, csr, csr_balanced, jds, ellrt",
    "op = gemm\nm = 1, 5000\nn = 1, 5000\nk = 1, 5000\n" BOTH_TYPES
    "variants = cpu, naive, shared, cublas, mma, split",
    "op = gemm\nm = 1, 5000\nn = 1, 5000\nk = 1, 5000\nvariants = cublas_tf32, streamed",
    "op = distance\nd = 1, 16, 1024\n" POINTS BOTH_TYPES ANY_METRIC
    "variants = cpu, naive, shared, streamed, tiled",
    "op = distance\nd = 1, 16, 1024\n" POINTS BOTH_TYPES EUCLIDEAN "variants = gemm, mma, tensor",
    "op = distance\nd = 1, 16, 1024\n" POINTS EUCLIDEAN "variants = gemm_tf32",
    "op = svm_matvec\nn = 2, 70000\nd = 1, 16, 1024\nkernel = linear, polynomial, rbf\n" BOTH_TYPES
    "variants = cpu, naive, blocked, gemm, mma, tensor",
    "op = svm_matvec\nn = 2, 70000\nd = 1, 1024\nkernel = linear\n" BOTH_TYPES
    "variants = factored",
    "op = knn\nd = 1, 128\nk = 1, 100\n" POINTS BOTH_TYPES ANY_METRIC
    "variants = cpu, naive, shared, sort, tiled",
    "op = knn\nd = 1, 128, 1024\nk = 1, 100\n" POINTS BOTH_TYPES EUCLIDEAN
    "variants = gemm, mma, tensor",
    "op = knn\nn = 2000\nd = 1, 32\nk = 1, 1024\n" BOTH_TYPES ANY_METRIC "variants = tiled, tree",
    "op = knn, range_count\nradius = 1\nd = 1, 5000\n" POINTS BOTH_TYPES
    "metric = manhattan, cosine, inner_product\nvariants = tiled",
    "op = ksg\nn = 2000\nk = 1024\nalgorithm = 1, 2\n" BOTH_TYPES "variants = tree",
    "op = range_count\nradius = 1\nd = 1, 32\n" POINTS BOTH_TYPES ANY_METRIC
    "variants = cpu, naive, shared, tiled, tree",
    "op = distance\nmetric = cosine\nd = 1, 1024\n" POINTS BOTH_TYPES
    "variants = streamed, tiled, mma, tensor",
    "op = distance\nmetric = inner_product\nd = 1, 1024\n" POINTS BOTH_TYPES "variants = gemm",
    "op = range_count\nradius = 1\nd = 1, 128, 1024\n" POINTS BOTH_TYPES EUCLIDEAN
    "variants = mma, tensor",
    "op = knn, range_count\nradius = 1\nd = 1, 1024\ndtype = f32, f64, f16, bf16\n" POINTS
    "metric = euclidean, cosine, inner_product\nvariants = mma, tensor",
    "op = distance, knn, range_count\nradius = 1\nd = 1, 1024\n" POINTS BOTH_TYPES PRODUCTS
    "variants = cpu, naive",
    "op = row_norms, gemm, distance, knn, range_count\nn = 200\nm = 9\nd = 9\nk = 9\nradius = 1\n"
    "dtype = f16, bf16\nvariants = cpu, naive",
    "op = row_norms\nn = 1, 100000\nd = 1, 3, 5000\n" HALVES "variants = vector, csr_balanced",
    "op = gemm\nm = 1, 5000\nn = 1, 5000\nk = 1, 5000\n" HALVES
    "variants = shared, mma, split, streamed",
    "op = distance\nd = 1, 1024\n" POINTS HALVES ANY_METRIC "variants = shared, streamed, tiled",
    "op = distance\nd = 1, 1024\nmetric = euclidean, cosine\n" POINTS HALVES
    "variants = streamed, tiled, mma, tensor",
    "op = knn, range_count\nn = 40, 2000\nd = 1, 32\nk = 9\nradius = 1\n" HALVES
    "variants = tiled, tree",
    "op = ksg\nn = 200, 100000\ndx = 1, 15\ndz = 0, 16\nk = 1, 64\nalgorithm = 1, 2\n" BOTH_TYPES
    "variants = cpu, naive, shared, fused, tree",
    "op = knn_loss\nn = 200, 20000\nd = 1, 128, 1024\nk = 1, 100\n" BOTH_TYPES
    "variants = cpu, naive, sort, mma, fused",
};

static gb_call call_of(const gb_case *item, const gb_tuned_variant *tuned,
                       const gb_hardware *hardware)
{
    return (gb_call){.type = item->problem.type,
                     .params = item->problem.params,
                     .inputs = item->problem.inputs,
                     .outputs = item->problem.outputs,
                     .tuning = tuned->tuning,
                     .hardware = hardware};
}

static bool has_cuda_variants(void)
{
    for (const gb_variant *const *each = gb_builtin_variants; *each; each++) {
        if (gb_variant_is_unbuilt(*each)) {
            return false;
        }
    }
    return true;
}

static bool auto_serves(const gb_case *item, const gb_tuned_variant *tuned, gb_hardware hardware)
{
    const gb_call call = call_of(item, tuned, &hardware);
    gb_choice choice = {.variants = gb_builtin_variants, .chooser = tuned->variant};
    return gb_choose_next(&choice, &call);
}

// Why the variant would be skipped, or NULL.
static const char *refusal(const gb_case *item, const gb_tuned_variant *tuned)
{
    const gb_variant *variant = tuned->variant;
    const gb_hardware *hardware = variant->target == GB_CUDA ? &h100 : &host;
    if (hardware->capability < variant->min_capability ||
        (variant->max_capability > 0 && hardware->capability > variant->max_capability)) {
        return "is for another compute capability";
    }
    if (variant->target == GB_CUDA && !has_cuda_variants()) {
        return NULL;
    }
    if (variant->prefer) {
        return auto_serves(item, tuned, *hardware) ? NULL : "finds nothing to choose";
    }
    const gb_call call = call_of(item, tuned, hardware);
    return gb_variant_refusal(item->op, variant, &call);
}

// The caller frees the suite, and then closes the catalog.
static gb_suite load(gb_catalog *catalog, const char *pattern)
{
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    const gb_strings none = {0}, configs = {files.gl_pathv, files.gl_pathc};
    gb_suite suite = {0};
    gb_error error;
    if (gb_catalog_open(catalog, &none, &error) != GB_OK ||
        gb_suite_load(&suite, catalog, &configs, &none, &error) != GB_OK) {
        fail_msg("%s", error.message);
    }
    globfree(&files);
    return suite;
}

static void assert_all_served(const char *pattern)
{
    gb_catalog catalog;
    gb_suite suite = load(&catalog, pattern);
    for (const gb_case *item = suite.cases; item < suite.cases + suite.count; item++) {
        for (size_t i = 0; i < item->variant_count; i++) {
            const char *reason = refusal(item, &item->variants[i]);
            if (reason) {
                fail_msg("%s refuses %s of %s: %s", item->variants[i].name, item->name,
                         item->op->name, reason);
            }
        }
    }
    gb_suite_free(&suite);
    gb_catalog_close(&catalog);
}

static void variants_serve_what_they_promise(void **state)
{
    sandbox *box = *state;
    for (size_t i = 0; i < sizeof promises / sizeof *promises; i++) {
        assert_all_served(
            sandbox_write(box, "a.ini", sandbox_format(box, "[a]\n%s\n", promises[i])));
    }
}

static void no_headline_case_is_refused(void **state)
{
    (void)state;
    assert_all_served("configs/headline/*.ini");
}

static bool serves_any(const gb_suite *suite, const gb_variant *variant)
{
    for (const gb_case *item = suite->cases; item < suite->cases + suite->count; item++) {
        for (size_t i = 0; i < item->variant_count; i++) {
            if (item->variants[i].variant == variant && !refusal(item, &item->variants[i])) {
                return true;
            }
        }
    }
    return false;
}

static void the_edge_suite_reaches_every_variant(void **state)
{
    (void)state;
    gb_catalog catalog;
    gb_suite suite = load(&catalog, "configs/edge/*.ini");
    for (size_t i = 0; i < catalog.variant_count; i++) {
        const gb_variant *variant = &catalog.variants[i];
        if (!serves_any(&suite, variant)) {
            fail_msg("%s of %s serves no edge case", variant->name, variant->op);
        }
    }
    gb_suite_free(&suite);
    gb_catalog_close(&catalog);
}

static gb_hardware posing_as(const gb_pose *pose)
{
    gb_hardware hardware = h100;
    gb_error error;
    assert_int_equal(gb_pose_apply(pose, &hardware, &error), GB_OK);
    return hardware;
}

static gb_hardware with_inexact(gb_products products)
{
    gb_hardware hardware = h100;
    hardware.inexact_products = products;
    return hardware;
}

static void need_cuda_variants(void)
{
    if (!has_cuda_variants()) {
        skip();
    }
}

static void assert_auto_takes(const gb_suite *suite, gb_hardware hardware, const char *expected)
{
    for (const gb_case *item = suite->cases; item < suite->cases + suite->count; item++) {
        const gb_call call = call_of(item, &item->variants[0], &hardware);
        gb_choice choice = {.variants = gb_builtin_variants, .chooser = item->variants[0].variant};
        const char *taken = gb_choose_next(&choice, &call) ? choice.variant->name : "nothing";
        if (strcmp(taken, expected) != 0) {
            fail_msg("auto takes %s, not %s, for %s of %s on %d with inexact products %#x", taken,
                     expected, item->name, item->op->name, hardware.capability,
                     hardware.inexact_products);
        }
    }
}

static void auto_takes_the_best_that_each_gpu_has(void **state)
{
    static const struct {
        const char *section, *on_hopper, *on_ampere, *without_tensor_cores;
    } choices[] = {
        {"op = knn\nn = 1000000\nm = 10000\nd = 128, 768\nk = 10, 1000", "tensor", "mma", "tiled"},
        {"op = range_count\nn = 100000\nd = 128\nmetric = euclidean\nradius = 1", "tensor", "mma",
         "tiled"},
        {"op = knn\nn = 1000000\nm = 1, 10000\nd = 384\ndtype = f32, f16\nindex = no, "
         "yes\n" PRODUCTS,
         "tensor", "mma", "tiled"},
        {"op = knn_loss\nn = 16384\nd = 128", "fused", "mma", "naive"},
        {"op = gemm\nm = 8192\nn = 8192\nk = 128, 8192", "split", "mma", "cublas"},
        {"op = distance\nn = 16384\nd = 128\nmetric = euclidean, cosine", "tensor", "mma", "tiled"},
        {"op = svm_matvec\nn = 65536\nd = 16, 256\nkernel = rbf", "tensor", "mma", "blocked"},
        {"op = knn\nn = 1000000\nd = 3", "tree", "tree", "tree"},
        {"op = knn\nn = 256\nm = 200000\nd = 16, 128\nk = 1", "tensor", "mma", "tiled"},
        {"op = knn\nn = 16\nm = 200000\nd = 4, 16\nk = 1, 4", "tiled", "tiled", "tiled"},
    };
    sandbox *box = *state;
    need_cuda_variants();
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        const char *config = sandbox_format(box, "[a]\n%s\nvariants = auto\n", choices[i].section);
        gb_catalog catalog;
        gb_suite suite = load(&catalog, sandbox_write(box, "a.ini", config));
        assert_auto_takes(&suite, h100, choices[i].on_hopper);
        for (const gb_pose *pose = gb_poses; pose->name; pose++) {
            assert_auto_takes(&suite, posing_as(pose),
                              pose->capability >= 80 ? choices[i].on_ampere
                                                     : choices[i].without_tensor_cores);
        }
        assert_auto_takes(&suite, with_inexact(GB_WGMMA_F16), choices[i].on_ampere);
        assert_auto_takes(&suite, with_inexact(GB_WGMMA_F16 | GB_MMA_F16),
                          choices[i].without_tensor_cores);
        gb_suite_free(&suite);
        gb_catalog_close(&catalog);
    }
}

static void auto_streams_thin_distances_from_capability_8(void **state)
{
    need_cuda_variants();
    const char *config = "[a]\nop = distance\nn = 1000000\nm = 16\nd = 128\nvariants = auto\n";
    gb_catalog catalog;
    gb_suite suite = load(&catalog, sandbox_write(*state, "a.ini", config));
    for (const gb_pose *pose = gb_poses; pose->name; pose++) {
        assert_auto_takes(&suite, posing_as(pose), pose->capability >= 80 ? "streamed" : "tiled");
    }
    gb_suite_free(&suite);
    gb_catalog_close(&catalog);
}

static void no_gpu_lacks_a_variant_for_an_edge_case(void **state)
{
    (void)state;
    need_cuda_variants();
    gb_catalog catalog;
    gb_suite suite = load(&catalog, "configs/edge/*.ini");
    int served = 0;
    for (const gb_case *item = suite.cases; item < suite.cases + suite.count; item++) {
        for (size_t i = 0; i < item->variant_count; i++) {
            const gb_tuned_variant *tuned = &item->variants[i];
            if (strcmp(tuned->name, "auto") == 0 && auto_serves(item, tuned, h100)) {
                served++;
                assert_true(auto_serves(item, tuned, with_inexact(~0U)));
                for (const gb_pose *pose = gb_poses; pose->name; pose++) {
                    assert_true(auto_serves(item, tuned, posing_as(pose)));
                }
            }
        }
    }
    assert_true(served > 100);
    gb_suite_free(&suite);
    gb_catalog_close(&catalog);
}

// cuBLAS's TF32 products are only measured against their bound, and are never chosen.
static void tensor_core_variants_refuse_a_gpu_that_fails_the_probe(void **state)
{
    (void)state;
    need_cuda_variants();
    const gb_hardware hardware = with_inexact(~0U);
    for (const gb_variant *const *each = gb_builtin_variants; *each; each++) {
        const gb_variant *variant = *each;
        if (variant->engine == GB_ENGINE_F16 || variant->arithmetic & GB_SPLIT) {
            assert_non_null(variant->refuse);
            assert_contains(variant->refuse(&(gb_call){.hardware = &hardware}), "less exactly");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(variants_serve_what_they_promise),
        cmocka_unit_test(no_headline_case_is_refused),
        cmocka_unit_test(the_edge_suite_reaches_every_variant),
        SANDBOX_TEST(auto_takes_the_best_that_each_gpu_has),
        SANDBOX_TEST(auto_streams_thin_distances_from_capability_8),
        cmocka_unit_test(no_gpu_lacks_a_variant_for_an_edge_case),
        cmocka_unit_test(tensor_core_variants_refuse_a_gpu_that_fails_the_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
