// Which block takes which tiles of a whole matrix.
#ifndef GB_PRODUCT_BAND_ORDER_CUH
#define GB_PRODUCT_BAND_ORDER_CUH

#include "engines/product/fragment.cuh"
#include "engines/product/pairing.cuh"

// A block takes a run of tiles along a row. Runs go down a band of rows and then across, dealt to
// the blocks in turn, so that the blocks at work share few panels and those stay in L2. A tile's
// hint is set if its run goes on.
template <int RowPanels> struct gb_band_order {
    int tiles_down, tiles_across, band_tiles, run_tiles;
    gb_pairing pairing; // only with runs of one tile; at an odd edge, both blocks make the last
    int dealt = 0;      // runs, to all blocks or pairs
    gb_tile latest = {};
    int end = 0; // the column panel after the run's last

    __device__ bool next(gb_tile &tile)
    {
        if (latest.hint) {
            latest.column_panel++;
        } else if (!start_run()) {
            return false;
        }
        latest.hint = latest.column_panel + 1 < end;
        tile = latest;
        return true;
    }

    __device__ bool start_run()
    {
        const int runs_across =
            (tiles_across + run_tiles * pairing.width() - 1) / run_tiles >> pairing.shift;
        const int index = dealt + pairing.pair();
        const int top = index / (band_tiles * runs_across) * band_tiles;
        if (index >= tiles_down * runs_across) {
            return false;
        }
        dealt += gridDim.x >> pairing.shift;
        const int height = min(band_tiles, tiles_down - top), within = index - top * runs_across;
        const int column = (within / height * run_tiles << pairing.shift) + pairing.side();
        latest = {RowPanels * (top + within % height), min(column, tiles_across - 1)};
        end = min(latest.column_panel + run_tiles, tiles_across);
        return true;
    }
};

#endif
