// The whole matrix of squared distances from f64 products: for f64 points, and for f32 points with
// too many near pairs for split precision. Of a set against itself, half of the tiles are made, and
// each is stored twice.
#ifndef GB_PRODUCT_MATRIX_KERNEL_F64_CUH
#define GB_PRODUCT_MATRIX_KERNEL_F64_CUH

#include "engines/product/band_order.cuh"
#include "engines/product/block.cuh"
#include "engines/product/epilogue/store_f64.cuh"
#include "engines/product/epilogue/trust.cuh"

#include <algorithm>

// A symmetric matrix is covered by each row's tiles from the diagonal to half way round, wrapping
// at the edge. A tile's hint is set if it also stands for its mirror image.
struct gb_mirrored_order {
    gb_band_order<1> bands;
    bool symmetric;

    __device__ bool next(gb_tile &tile)
    {
        if (!bands.next(tile)) {
            return false;
        }
        if (symmetric) {
            const int offset = tile.column_panel, panels = bands.tiles_down;
            tile.hint = offset > 0 && 2 * offset < panels;
            tile.column_panel += tile.row_panel - (tile.row_panel + offset < panels ? 0 : panels);
        }
        return true;
    }
};

template <typename Input> struct gb_matrix_f64_job {
    gb_operand<double, Input> x, y;
    gb_matrix<Input> out;
    bool root; // store the square roots
    gb_method_choice choice;
    gb_mirrored_order order;
};

template <typename Loop, typename Input> struct gb_matrix_f64_shared {
    using ring_type = typename Loop::template ring<1>;
    static constexpr size_t WARP_BYTES =
        (Loop::SHARED_BYTES - sizeof(ring_type)) / GB_CONSUMER_WARPS;
    static constexpr int LINES = sizeof(gb_store_lines<Input, 8>) <= WARP_BYTES ? 8 : 4;

    ring_type ring;
    union {
        gb_scratch<double, Input> scratch;
        gb_store_lines<Input, LINES> lines;
    } warps[GB_CONSUMER_WARPS];
};

template <typename Loop, typename Input>
static __global__ void __launch_bounds__(Loop::THREADS, 1)
    gb_matrix_f64_kernel(const __grid_constant__ gb_matrix_f64_job<Input> job)
{
    auto &shared = gb_shared_memory<gb_matrix_f64_shared<Loop, Input>>();
    gb_await_earlier_kernels(false);
    if (!gb_is_chosen<double, Input>(job.choice)) {
        return;
    }
    gb_run_pipeline(shared.ring, job.x.packed, job.y.packed, job.order, [&](auto &reader) {
        auto &own = shared.warps[reader.warp];
        for (gb_tile tile = {}; !tile.last;) {
            gb_fragment<double> products;
            const auto fetch = [&](auto step) {
                tile = reader.tile(step);
                own.scratch.notes.fetch(job.x.notes, job.y.notes,
                                        gb_corner_of<double>(tile, reader.warp));
            };
            gb_multiply(reader, products, fetch, [] {});
            gb_await_edges();
            const gb_corner corner = gb_corner_of<double>(tile, reader.warp);
            gb_fragment<double, Input> values;
            if (__builtin_expect(gb_expand_distances<Input>(values, products, own.scratch.notes, 0),
                                 0)) {
                gb_recompute_near<Input>(values, own.scratch, {job.x.points, job.y.points, corner},
                                         0);
            }
            if (__builtin_expect(job.root, 0)) {
                gb_change_each(values, [](Input value) { return gb_quick_sqrt(value); });
            }
            gb_store_fragment<Input>(job.out, values, corner, own.lines);
            if (tile.hint) {
                gb_store_mirrored<Input>(job.out, values, corner);
            }
        }
    });
}

// Fills the call's output, if `near` chooses these products. x and y may be one operand.
template <typename Loop, typename Input>
static inline void gb_launch_distances(const gb_call *call, const gb_operand<double, Input> &x,
                                       const gb_operand<double, Input> &y, bool root,
                                       const gb_method_choice &choice)
{
    const auto out = gb_view<Input>(call->outputs[0]);
    // Mirror images in misaligned rows are slow to store, so it takes long points to gain by them.
    const bool symmetric = x.notes == y.notes && (gb_has_whole_sectors(out) || x.points.terms > 64);
    const int down = static_cast<int>(gb_ceil_div(out.rows, GB_PANEL_ROWS));
    const int across =
        symmetric ? down / 2 + 1 : static_cast<int>(gb_ceil_div(out.cols, GB_PANEL_ROWS));
    const int band = std::min(static_cast<int>(call->tuning[0]), down);
    gb_launch_loop<Loop, gb_matrix_f64_shared<Loop, Input>>(
        call, gb_matrix_f64_kernel<Loop, Input>, int64_t{down} * across,
        gb_matrix_f64_job<Input>{x, y, out, root, choice, {{down, across, band, 1}, symmetric}});
}

#endif
