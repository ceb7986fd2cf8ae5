// Which block of svm_matvec's tensor-core variants takes which tiles.
#ifndef GB_SVM_MATVEC_TRIANGLE_CUH
#define GB_SVM_MATVEC_TRIANGLE_CUH

#include "engines/product/fragment.cuh"
#include "engines/product/pairing.cuh"

#include <algorithm>
#include <numeric>

// The tiles on and above the diagonal, in bands of rows. The columns of a band are dealt in turn to
// crews of blocks, which is what keeps those in use few enough for L2. A crew's blocks share
// the tiles down a column, and their column sums stay in registers. A tile's hint is set if any
// of its points is not small. Paired blocks are in neighbouring crews, whose columns meet the
// diagonal in the same tile of rows.
struct gb_triangle_order {
    int panels, band_panels, tile_panels, crew_blocks;
    const int *has_large; // the hint of each two panels
    gb_pairing pairing;
    int top = 0, done = 0; // the band's first panel, and how far down it the crew is
    int column = 0;        // before the crew's number is added

    __device__ bool next(gb_tile &tile)
    {
        const int crew = (pairing.pair() / crew_blocks << pairing.shift) + pairing.side();
        const int member = pairing.pair() % crew_blocks;
        for (;; column += gridDim.x / crew_blocks, done = 0) {
            while (column + crew >= panels) {
                top += band_panels;
                if (top >= panels) {
                    return false;
                }
                column += top - panels;
            }
            tile = {top + done + member * tile_panels, column + crew};
            if (done < band_panels && tile.row_panel <= tile.column_panel) {
                done += crew_blocks * tile_panels;
                tile.hint = has_large[tile.row_panel / 2] | has_large[tile.column_panel / 2];
                return true;
            }
        }
    }
};

struct gb_triangle {
    gb_triangle_order order;
    int64_t blocks;
};

static inline gb_triangle gb_deal_triangle(const gb_call *call, int64_t points, int tile_panels,
                                           int64_t longest_run, const int *has_large,
                                           gb_pairing pairing)
{
    // Runs shorten until each block has enough of them for an odd one to matter little.
    const int64_t runs_per_block = 32, largest_crew = 4;
    const int64_t panels = gb_round_up(gb_ceil_div(points, GB_PANEL_ROWS), pairing.width());
    const int64_t tiles = gb_ceil_div(panels * (panels + 1) / 2, tile_panels);
    const int64_t blocks = std::min<int64_t>(tiles, call->hardware->processors) & -pairing.width();
    const int64_t run = std::clamp(tiles / (runs_per_block * blocks), int64_t{1}, longest_run);
    const int64_t crew = run > 1 ? std::gcd(blocks / pairing.width(), largest_crew) : 1;
    return {{static_cast<int>(panels), static_cast<int>(crew * run * tile_panels), tile_panels,
             static_cast<int>(crew), has_large, pairing},
            blocks};
}

#endif
