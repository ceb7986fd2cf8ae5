// Hopper's main loop, as the parameter that block.cuh describes.
#ifndef GB_PRODUCT_HOPPER_LOOP_CUH
#define GB_PRODUCT_HOPPER_LOOP_CUH

#include "engines/product/hopper/multiply.cuh"
#include "engines/product/hopper/multiply_f64.cuh"

// Hands staged rows to the copy engine, which the warp need not wait for.
struct gb_bulk_sender {
    static constexpr bool IS_ASYNCHRONOUS = true;

    // for_each_row(count, visit) must call visit(target, source) for the staged rows that are among
    // the fragment's first `count`.
    template <typename ForEachRow>
    static __device__ __forceinline__ void send(int rows, ForEachRow for_each_row)
    {
        gb_bulk_fence();
        __syncwarp(); // all lanes' values are there for the copy engine
        if (!gb_elect()) {
            return;
        }
        const uint64_t policy = gb_evict_first_policy();
        const auto send_row = [&](float *target, const float *source) {
            gb_bulk_store(target, source, GB_PANEL_ROWS * sizeof(float), policy);
        };
        // A constant count spares a branch for each row.
        if (__builtin_expect(rows == GB_FRAGMENT_ROWS<float>, 1)) {
            for_each_row(GB_FRAGMENT_ROWS<float>, send_row);
        } else {
            for_each_row(rows, send_row);
        }
        gb_bulk_commit();
    }

    static __device__ __forceinline__ void await_reads()
    {
        gb_bulk_await_reads();
    }
};

struct gb_hopper_loop {
    static constexpr int THREADS = GB_PIPELINE_THREADS;
    static constexpr bool DEFERS_TILES = true, PAIRS_BLOCKS = true;
    static constexpr size_t SHARED_BYTES = 227 << 10;
    template <int RowPanels> using ring = gb_ring<RowPanels>;
    using ping_pong = gb_ping_pong;
    using row_sender = gb_bulk_sender;

    static int64_t sum_error(int64_t terms)
    {
        return 20 + gb_ceil_div(terms, 2 * GB_SLAB_TERMS) - 1;
    }
};

#endif
