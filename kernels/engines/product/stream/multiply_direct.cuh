// A consumer warp's sums in a tile, term by term, so that no value needs a test. A lane has 4 rows
// by 4 columns. A narrow tile, 256 by 16, has so few columns that ordinary arithmetic keeps up with
// memory. Square tiles, 64 by 64, spread a small product evenly over the multiprocessors, and their
// stores are contiguous however the output is aligned.
//
// `Terms` gives add(sum, x, y), which takes in one term, and join(a, b), which merges two sums.
#ifndef GB_PRODUCT_STREAM_MULTIPLY_DIRECT_CUH
#define GB_PRODUCT_STREAM_MULTIPLY_DIRECT_CUH

#include "engines/product/block.cuh"
#include "engines/product/fragment.cuh"
#include "engines/product/stream/job.cuh"

enum gb_tile_shape { GB_NARROW_TILE, GB_SQUARE_TILE };

template <typename Real, typename Terms, gb_orientation Rows, gb_orientation Columns,
          gb_tile_shape Shape = GB_NARROW_TILE>
class gb_direct_sums : public Terms {
  public:
    static constexpr bool SQUARE = Shape == GB_SQUARE_TILE;
    static_assert(!SQUARE || (Rows == GB_AS_ROWS && Columns == GB_AS_ROWS));

    using real = Real;
    static constexpr int ROWS = SQUARE ? 64 : 256, COLUMNS = SQUARE ? 64 : 16;
    // A step of columns is whole kibibytes of memory that no later step wants. Blocks that ask for
    // more than the next one only get in each other's way.
    static constexpr int STAGES = Rows == GB_AS_ROWS ? 4 : 2;
    static constexpr int PRODUCER_REGISTERS = 152;
    static constexpr bool KEEPS_COLUMNS = false, PAIRS_BLOCKS = false;
    using staged_rows = gb_staged<Real, ROWS, Rows, Rows == GB_AS_COLUMNS>;
    using staged_columns = gb_staged<Real, COLUMNS, Columns>;

    // A square tile's columns, on their way to being stored as rows.
    struct scratch {
        Real columns[SQUARE ? COLUMNS : 1][SQUARE ? ROWS + 1 : 1];
    };

    __device__ gb_direct_sums(scratch &turned, int warp)
        : turned(turned), first_row(warp * 4 * LANES_DOWN),
          own_row(first_row + threadIdx.x % GB_WARP / LANES_ACROSS * (ROW_STEP == 1 ? 4 : 1)),
          own_column(threadIdx.x % LANES_ACROSS * (COLUMN_STEP == 1 ? 4 : 1))
    {
    }

    template <typename Cursor>
    __device__ __forceinline__ void compute(const gb_stream_job<Real> &job,
                                            const gb_stream_piece &piece, Cursor &cursor) const
    {
        block sums = {};
        const bool has_rows = first_row < piece.height && piece.row + first_row < job.rows.count;
#pragma unroll 1
        for (int64_t left = piece.end - piece.begin; left > 0;) {
            block run = {};
#pragma unroll 1
            for (int step = 0; step < RUN_STEPS && left > 0;
                 step++, left -= GB_STAGED_TERMS<Real>) {
                cursor.take([&](const staged_rows &rows, const staged_columns &columns) {
                    if (has_rows) {
                        add_step(run, rows, columns, left);
                    }
                });
            }
#pragma unroll
            for (int i = 0; i < 16; i++) {
                Real &sum = sums[i / 4].terms[i % 4];
                sum = Terms::join(sum, run[i / 4].terms[i % 4]);
            }
        }
        if (job.root) {
#pragma unroll
            for (int i = 0; i < 16; i++) {
                sums[i / 4].terms[i % 4] = gb_quick_sqrt(sums[i / 4].terms[i % 4]);
            }
        }
        if constexpr (SQUARE) {
            if (has_rows) {
                job.template store_spread<COLUMN_STEP>(piece, own_row, own_column, sums);
            }
            if (job.symmetric && piece.row / ROWS != piece.column / COLUMNS) {
                store_mirrored(job, piece, sums);
            }
        } else if (Rows == GB_AS_ROWS || !job.store_transposed(piece, own_row, own_column, sums)) {
#pragma unroll
            for (int r = 0; r < 4; r++) {
                job.store(piece, own_row + r * ROW_STEP, own_column, {sums[r]});
            }
        }
    }

  private:
    using block = gb_term_packet<Real>[4];
    static constexpr int LANES_ACROSS = COLUMNS / 4, LANES_DOWN = GB_WARP / LANES_ACROSS;
    static constexpr int ROW_STEP =
        Rows == GB_AS_ROWS && !SQUARE ? LANES_DOWN : 1; // between a lane's rows
    static constexpr int COLUMN_STEP = SQUARE ? LANES_ACROSS : 1;
    // A run of steps is summed apart, so that rounding errors grow with the runs and not with the
    // terms. In square tiles of f64, adding up after every step would cost 3% of the time.
    static constexpr int RUN_STEPS = SQUARE && std::is_same_v<Real, double> ? 8 : 1;

    scratch &turned;
    const int first_row; // the warp's
    const int own_row, own_column;

    // A warp has too few rows for its own stores to fill lines of the mirror image.
    __device__ __forceinline__ void store_mirrored(const gb_stream_job<Real> &job,
                                                   const gb_stream_piece &piece,
                                                   const block &sums) const
    {
        constexpr int BARRIER = 1, THREADS = GB_CONSUMER_WARPS * GB_WARP, DOWN = THREADS / ROWS;
        gb_named_barrier_wait(BARRIER, THREADS); // the last tile's columns have been read
#pragma unroll
        for (int i = 0; i < 16; i++) {
            turned.columns[own_column + i % 4 * COLUMN_STEP][own_row + i / 4] =
                sums[i / 4].terms[i % 4];
        }
        gb_named_barrier_wait(BARRIER, THREADS); // and this one's are whole
        const int row = threadIdx.x % ROWS, first = threadIdx.x / ROWS;
        const bool present = row < piece.height && piece.row + row < job.rows.count;
        const int width = present ? min(job.columns.count - piece.column, int64_t{COLUMNS}) : 0;
        Real *target = job.out[piece.part * job.out.rows + piece.column + first] + piece.row + row;
#pragma unroll 4
        for (int column = first; column < width; column += DOWN, target += DOWN * job.out.stride) {
            __stcs(target, turned.columns[column][row]);
        }
    }

    __device__ __forceinline__ void add_step(block &run, const staged_rows &rows,
                                             const staged_columns &columns,
                                             int64_t terms_left) const
    {
        if (terms_left >= GB_STAGED_TERMS<Real>) {
#pragma unroll
            for (int term = 0; term < GB_STAGED_TERMS<Real>; term += 4) {
                add_four(run, rows, columns, term);
            }
        } else {
#pragma unroll 1
            for (int term = 0; term < static_cast<int>(terms_left); term += 4) {
                add_four(run, rows, columns, term);
            }
        }
    }

    // Four terms of four vectors, which are `apart` if they lie as rows and otherwise adjacent.
    template <typename Staged>
    static __device__ __forceinline__ void read(block &vectors, const Staged &staged, int vector,
                                                int apart, int term)
    {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if constexpr (Staged::AS_ROWS) {
                vectors[i] = staged.packet(vector + i * apart, term);
            } else {
                const gb_term_packet<Real> line = staged.packet(term + i, vector);
#pragma unroll
                for (int j = 0; j < 4; j++) {
                    vectors[j].terms[i] = line.terms[j];
                }
            }
        }
    }

    __device__ __forceinline__ void add_four(block &run, const staged_rows &rows,
                                             const staged_columns &columns, int term) const
    {
        block x, y;
        read(x, rows, own_row, ROW_STEP, term);
        read(y, columns, own_column, COLUMN_STEP, term);
#pragma unroll
        for (int k = 0; k < 4; k++) {
#pragma unroll
            for (int i = 0; i < 16; i++) {
                Real &sum = run[i / 4].terms[i % 4];
                sum = Terms::add(sum, x[i / 4].terms[k], y[i % 4].terms[k]);
            }
        }
    }
};

#endif
