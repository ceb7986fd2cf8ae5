// The dot products of a tile of 128 by 128, from raw f32 operands that are split on their way to
// the tensor cores: three products of TF32 halves, or one for f16 and bf16. The producers split the
// columns, and a consumer warp splits its own 16 rows in registers.
#ifndef GB_PRODUCT_STREAM_MULTIPLY_TF32_CUH
#define GB_PRODUCT_STREAM_MULTIPLY_TF32_CUH

#include "engines/product/hopper/pipeline.cuh"
#include "engines/product/stream/block_pair.cuh"
#include "engines/product/stream/job.cuh"
#include "engines/product/stream/split_tf32.cuh"

// With KeepsColumns, the consumers split the columns once and keep them for all of the block's
// tiles, which must have the same columns and at most MOST_KEPT_TERMS. The two warpgroups then
// never wait for each other, so one multiplies while the other stores.
template <bool KeepsColumns> class gb_tf32_sums {
  public:
    using real = float;
    static constexpr bool KEEPS_COLUMNS = KeepsColumns, SQUARE = false,
                          PAIRS_BLOCKS = !KeepsColumns && GB_CAN_PAIR_BLOCKS;
    static constexpr int ROWS = 128, COLUMNS = 128, STAGES = 4;
    static constexpr int PRODUCER_REGISTERS = KeepsColumns ? 88 : 136;
    using staged_rows = gb_staged<float, ROWS, GB_AS_ROWS>;
    using staged_columns = std::conditional_t<KeepsColumns, gb_unstaged, gb_split_columns>;

    static constexpr int KEPT_STEPS = 4, MOST_KEPT_TERMS = KEPT_STEPS * GB_STAGED_TERMS<float>;
    struct scratch {
        std::conditional_t<KeepsColumns, gb_split_columns, gb_unstaged> kept[KEPT_STEPS];
        gb_block_pair pair;
    };

    __device__ gb_tf32_sums(scratch &shared, int warp) : shared(shared), warp(warp), ping_pong(warp)
    {
    }

    static __device__ double join(double a, double b)
    {
        return a + b;
    }

    template <typename Cursor>
    __device__ __forceinline__ void compute(const gb_stream_job<float> &job,
                                            const gb_stream_piece &piece, Cursor &cursor)
    {
        if constexpr (KeepsColumns) {
            if (!has_columns) {
                keep_columns(job.columns, piece.column);
            }
        }
        const int steps = gb_ceil_div(piece.end - piece.begin, GB_STAGED_TERMS<float>);
        float sums[2][GB_LANE_COLUMNS] = {};
        if (job.rows.are_halves()) {
            add_steps<1>(sums, steps, cursor);
        } else {
            add_steps<2>(sums, steps, cursor);
        }
        if constexpr (PAIRS_BLOCKS) {
            if (job.paired) {
                shared.pair.add(sums, cursor.stage_memory());
            }
        }
        store(job, piece, sums);
    }

  private:
    static constexpr int SLABS = gb_split_columns::SLABS;
    static constexpr int BARRIER = 3; // after those of the ping-pong
    using packet = gb_term_packet<float>;

    // A step of the lane's two rows, as wgmma takes them.
    struct split_rows {
        float high[SLABS][4], low[SLABS][4];
    };

    scratch &shared;
    const int warp;
    const gb_ping_pong ping_pong;
    bool has_columns = false;

    __device__ __forceinline__ int row(int half) const
    {
        return 16 * warp + gb_lane_row(half);
    }

    // Tensor cores truncate to the precision of the sum so far. So each step is summed apart, and
    // then added with rounding to nearest, while the other warpgroup multiplies.
    template <int Parts, typename Cursor>
    __device__ __forceinline__ void add_steps(float (&sums)[2][GB_LANE_COLUMNS], int steps,
                                              Cursor &cursor) const
    {
#pragma unroll 1
        for (int step = 0; step < steps; step++) {
            split_rows rows;
            float upper[GB_LANE_COLUMNS], lower[GB_LANE_COLUMNS];
            cursor.take([&](const staged_rows &staged, [[maybe_unused]] const auto &columns) {
                split<Parts>(rows, staged);
                if constexpr (!KeepsColumns) {
                    ping_pong.wait();
                    start_products<Parts>(upper, lower, rows, columns);
                    gb_wgmma_wait<0>();
                }
            });
            if constexpr (KeepsColumns) {
                start_products<Parts>(upper, lower, rows, shared.kept[step]);
                gb_wgmma_wait<0>();
            }
            gb_wgmma_pin(upper);
            gb_wgmma_pin(lower);
#pragma unroll
            for (int c = 0; c < GB_LANE_COLUMNS; c++) {
                sums[0][c] += upper[c];
                sums[1][c] += lower[c];
            }
        }
    }

    // A lane has 8 consecutive terms of each of its rows.
    template <int Parts>
    __device__ __forceinline__ void split(split_rows &rows, const staged_rows &staged) const
    {
        packet raw[2][2];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            raw[i / 2][i % 2] = staged.packet(row(i / 2), 8 * (threadIdx.x % 4) + i % 2 * 4);
        }
#pragma unroll
        for (int slab = 0; slab < SLABS; slab++) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                gb_split_tf32<Parts>(raw[i % 2][slab / 2].terms[slab % 2 * 2 + i / 2],
                                     rows.high[slab][i], rows.low[slab][i]);
            }
            gb_wgmma_pin(rows.high[slab]);
            if (Parts == 2) {
                gb_wgmma_pin(rows.low[slab]);
            }
        }
    }

    __device__ __forceinline__ void keep_columns(const gb_vectors<float> &columns, int64_t first)
    {
        const gb_vectors<float> terms = columns.transposed();
        packet lines[KEPT_STEPS][4];
#pragma unroll
        for (int step = 0; step < KEPT_STEPS; step++) {
            terms.packets(lines[step], step * GB_STAGED_TERMS<float> + warp,
                          gb_split_columns::LINE_STEP, first + 4 * (threadIdx.x % GB_WARP));
        }
#pragma unroll
        for (int step = 0; step < KEPT_STEPS; step++) {
            shared.kept[step].template put<2>(lines[step], warp);
        }
        gb_bulk_fence();
        gb_named_barrier_wait(BARRIER, GB_CONSUMER_WARPS * GB_WARP); // every warp's terms are there
        has_columns = true;
    }

    // The products with a low half go first, while the sum is small.
    template <int Parts>
    __device__ __forceinline__ void
    start_products(float (&upper)[GB_LANE_COLUMNS], float (&lower)[GB_LANE_COLUMNS],
                   const split_rows &rows, const gb_split_columns &columns) const
    {
        gb_wgmma_fence();
#pragma unroll
        for (int slab = 0; Parts == 2 && slab < SLABS; slab++) {
            gb_wgmma_tf32(upper, lower, rows.low[slab], columns.descriptor(slab), slab > 0);
            gb_wgmma_tf32(upper, lower, rows.high[slab], columns.descriptor(SLABS + slab), true);
        }
        // The other warpgroup takes about as long to start as the last products take to run.
        if (!KeepsColumns) {
            ping_pong.hand_over();
        }
#pragma unroll
        for (int slab = 0; slab < SLABS; slab++) {
            gb_wgmma_tf32(upper, lower, rows.high[slab], columns.descriptor(slab),
                          Parts == 2 || slab > 0);
        }
        gb_wgmma_commit();
    }

    static __device__ __forceinline__ bool stores(const gb_stream_job<float> &job, unsigned half)
    {
        return !PAIRS_BLOCKS || !job.paired || half == gb_block_pair::own_half();
    }

    // A misaligned row takes one value a store, and stores that each touch eight rows are several
    // times as slow. So lanes first trade the three bits of their row for three of their columns.
    static __device__ __forceinline__ void store_by_rows(const gb_stream_job<float> &job,
                                                         const gb_stream_piece &piece,
                                                         int first_row, const packet (&fours)[8])
    {
        const int lane = threadIdx.x % GB_WARP;
        packet lines[8]; // line r gets row r
#pragma unroll
        for (int c = 0; c < GB_LANE_COLUMNS; c++) {
            lines[c % 8].terms[c / 8] = fours[c / 4].terms[c % 4];
        }
#pragma unroll
        for (int bit = 1; bit < 8; bit *= 2) {
            const bool is_upper = lane & 4 * bit;
#pragma unroll
            for (int i = 0; i < 16; i++) {
                const int r = i / 4 / bit * 2 * bit + i / 4 % bit;
                float &low = lines[r].terms[i % 4], &high = lines[r + bit].terms[i % 4];
                const float traded = __shfl_xor_sync(GB_ALL_LANES, is_upper ? low : high, 4 * bit);
                low = is_upper ? traded : low;
                high = is_upper ? high : traded;
            }
        }
        job.store_spread<GB_WARP>(piece, first_row, (lane & 16) + lane % 4 * 4 + lane / 4 % 4,
                                  lines);
    }

    // Scaling can make a sum overflow that f32 could hold. A lane that has one sums again directly.
    __device__ __forceinline__ void store(const gb_stream_job<float> &job,
                                          const gb_stream_piece &piece,
                                          const float (&sums)[2][GB_LANE_COLUMNS]) const
    {
        const auto column = [](int p) { return 16 * p + 4 * static_cast<int>(threadIdx.x % 4); };
        bool finite = true;
#pragma unroll
        for (int half = 0; half < 2; half++) {
            if (!stores(job, half)) {
                continue;
            }
            packet fours[8];
#pragma unroll
            for (int c = 0; c < GB_LANE_COLUMNS; c++) {
                const float sum = sums[half][c / 4 * 4 + gb_split_columns::place(c / 4, c % 4)];
                fours[c / 4].terms[c % 4] = sum * (1 / (GB_TF32_SCALE * GB_TF32_SCALE));
                finite &= isfinite(sum);
            }
            if (job.stores_packets()) {
                job.store(piece, row(half), column(0), fours);
            } else {
                store_by_rows(job, piece, 16 * warp + 8 * half, fours);
            }
        }
        __syncwarp(); // another lane may have stored the sums that this one is about to replace
#pragma unroll 1
        for (int i = 0; !finite && i < 16; i++) {
            if (stores(job, i / 8)) {
                store_direct(job, piece, row(i / 8), column(i % 8));
            }
        }
    }

    static __device__ __forceinline__ void
    store_direct(const gb_stream_job<float> &job, const gb_stream_piece &piece, int row, int column)
    {
        packet four[1];
        const int64_t terms = job.paired ? 2 * job.part_terms : job.part_terms;
        const int64_t begin = piece.part * terms, end = min(begin + terms, job.rows.terms);
        job.rows.with_element([&](auto element) {
            const auto *x = job.rows.start(element, min(piece.row + row, job.rows.count - 1));
#pragma unroll
            for (int j = 0; j < 4; j++) {
                const auto *y = job.columns.start(
                    element, min(piece.column + column + j, job.columns.count - 1));
                double sum = 0;
#pragma unroll 1
                for (int64_t term = begin; term < end; term++) {
                    sum += double{x[term]} * y[term * job.columns.term_stride];
                }
                four[0].terms[j] = static_cast<float>(sum);
            }
        });
        job.store(piece, row, column, four);
    }
};

#endif
