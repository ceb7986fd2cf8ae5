// Rough times of the searches on an H100, in nanoseconds, for points that fill their dimensions.
// They decide only which variant is tried first, so a factor of two matters little.
#ifndef GB_LIBRARY_RULES_SEARCH_TIMES_H
#define GB_LIBRARY_RULES_SEARCH_TIMES_H

#include <gpubench/metric.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct gb_search_size {
    double n, m, d, k, chunks; // k is 0 for a count
    int64_t metric;
} gb_search_size;

// Small sets skip the passes over cells that are larger than one block's.
static inline double gb_build_ns(double rows, double chunks)
{
    return (rows / chunks > 2048 ? 50e3 : 15e3) + 0.15 * rows + 4 * chunks;
}

// A walk opens about twice as many leaves with each column. Real data seldom fills many columns, so
// past a few the estimate is hopeful.
static inline double gb_tree_ns(gb_search_size size)
{
    const double full = 0.2 * pow(1.9, size.d - 2);
    const double hopeful = 0.0019 * size.d * size.d * sqrt(size.n / size.chunks);
    const double one_walk = 11e3 + 5e3 * size.d;
    return gb_build_ns(size.n, size.chunks) + one_walk +
           size.m * (fmin(full, hopeful) + 0.04 * size.k);
}

// Whether `tiled` takes a lane a query because the sets are small.
static inline bool gb_has_small_sets(gb_search_size size)
{
    const bool is_norm = size.metric != GB_COSINE && size.metric != GB_INNER_PRODUCT;
    const double most_points = size.m >= 17000 ? 512 : 64;
    return is_norm && size.n / size.chunks <= most_points && size.d <= 32 && size.k <= 64;
}

// A warp has 32 queries and takes 32 candidates at a time, however few a chunk has.
static inline double gb_small_sets_ns(gb_search_size size)
{
    const double queries = fmax(size.m, 32 * size.chunks), points = fmax(size.n / size.chunks, 32);
    return 10e3 + queries * (0.05 + 0.045 * size.k + points * (0.17 + 0.1 * size.d) * 1e-3);
}

// A tile has 32 queries and 256 candidates, however few a chunk has.
static inline double gb_tiled_ns(gb_search_size size)
{
    if (gb_has_small_sets(size)) {
        return gb_small_sets_ns(size);
    }
    const double queries = fmax(size.m, 32 * size.chunks), points = fmax(size.n / size.chunks, 256);
    const double start = (size.k > 0 ? 22e3 : 8e3) + 200 * fmin(size.d, 64);
    const double pair = ((size.k > 0 ? 0.8 : 0.33) + 0.075 * size.d) * 1e-3;
    return start + queries * ((size.k > 0) + 0.1 * size.k + points * pair);
}

// For the few columns at which a tree can compete.
static inline double gb_tensor_ns(gb_search_size size)
{
    const double queries = fmax(size.m, 128 * size.chunks), points = size.n / size.chunks;
    const bool assigns = size.k == 1 && size.m >= 8 * size.n;
    const double ranking = assigns ? 0.2 : 1 + 0.1 * size.k;
    return 24e3 + 0.05 * size.n + queries * (ranking + points * 0.25e-3);
}

static inline const char *gb_prefer_search(gb_search_size size)
{
    // With so little work for each query, a thread a query beats any tile. Only a search with many
    // queries for each small set does better by sharing it.
    const double points = size.n / size.chunks;
    const bool shares = size.k > 0 && size.m >= 17000 && size.m >= 64 * size.chunks;
    if (points * size.d <= 256 && size.k <= 16 &&
        ((points <= 16 && !shares) || !gb_has_small_sets(size))) {
        return "naive";
    }
    const double tree = gb_tree_ns(size), tiled = gb_tiled_ns(size), tensor = gb_tensor_ns(size);
    if (tree < tiled) {
        return tree < tensor ? "tree tensor mma tiled" : "tensor mma tree tiled";
    }
    return tiled < tensor ? "tiled" : "tensor mma tiled";
}

#endif
