// The main loop for products that use each input only a few times, so that packing it would cost
// more than multiplying. A producer warpgroup copies raw operands through a ring in shared memory,
// and eight consumer warps multiply from it. Where tiles are too few for the multiprocessors, the
// sum is cut into parts (split-K), and a second kernel adds those in a fixed order.
//
// `Sums` is a consumer's arithmetic, from multiply_direct.cuh or multiply_tf32.cuh. It gives the
// tile's shape, whether it is SQUARE (so that it can be halved and mirrored), whether it
// PAIRS_BLOCKS, the ring's most stages, any other shared memory that it needs, and `compute`.
#ifndef GB_PRODUCT_STREAM_PLAN_CUH
#define GB_PRODUCT_STREAM_PLAN_CUH

#include "engines/product/block.cuh"
#include "engines/product/mbarrier.cuh"
#include "engines/product/stream/job.cuh"

#include <algorithm>

// What each thread starts with, before the producers give some to the consumers.
constexpr int GB_LAUNCH_REGISTERS = 168;

template <typename Sums> struct gb_stream_ring {
    struct stage {
        typename Sums::staged_rows rows;
        typename Sums::staged_columns columns;
    };
    static constexpr int STAGES = Sums::STAGES;

    typename Sums::scratch scratch;
    gb_mbarrier filled[STAGES];  // keeps consumers from a stage until its copies have landed
    gb_mbarrier emptied[STAGES]; // keeps the producers from it until every consumer has read it
    stage stages[STAGES];

    // Where shared memory is small, the last stages are left out.
    static __device__ int stages_present()
    {
        const uint32_t missing_bytes = sizeof(gb_stream_ring) - gb_dynamic_shared_bytes();
        return STAGES - (missing_bytes + sizeof(stage) - 1) / sizeof(stage);
    }
};

// A thread's place in the ring.
template <typename Sums> class gb_stream_cursor {
  public:
    __device__ explicit gb_stream_cursor(gb_stream_ring<Sums> &ring) : ring(ring)
    {
    }

    // A producer's step: fetch(rows, columns) starts copies to the next stage, stores to it, or
    // both.
    template <bool Copies, bool Stores, typename Fetch>
    __device__ __forceinline__ void fill(Fetch fetch)
    {
        gb_mbarrier_wait(&ring.emptied[stage], parity ^ 1);
        fetch(ring.stages[stage].rows, ring.stages[stage].columns);
        if (Copies) {
            gb_mbarrier_arrive_after_copies(&ring.filled[stage]);
        }
        if (Stores) {
            gb_mbarrier_arrive(&ring.filled[stage]);
        }
        advance();
    }

    // A consumer's step: read(rows, columns) is its one chance to use the next stage.
    template <typename Read> __device__ __forceinline__ void take(Read read)
    {
        gb_mbarrier_wait(&ring.filled[stage], parity);
        read(ring.stages[stage].rows, ring.stages[stage].columns);
        gb_mbarrier_arrive(&ring.emptied[stage]);
        advance();
    }

    // For other use, once the block's last step has been read.
    __device__ void *stage_memory() const
    {
        return ring.stages;
    }

  private:
    gb_stream_ring<Sums> &ring;
    const int stages = gb_stream_ring<Sums>::stages_present();
    int stage = 0;
    uint32_t parity = 0;

    __device__ __forceinline__ void advance()
    {
        if (++stage == stages) {
            stage = 0;
            parity ^= 1;
        }
    }
};

template <typename Sums, typename Visit>
static __device__ __forceinline__ void
gb_for_each_piece(const gb_stream_job<typename Sums::real> &job, Visit visit)
{
    for (unsigned index = blockIdx.x; index < job.pieces(); index += gridDim.x) {
        // The vote tells the compiler that the whole warp agrees.
        if (__any_sync(GB_ALL_LANES, job.wants(index))) {
            visit(job.template piece<Sums>(index));
        }
    }
}

// A producer thread's shares of a step, of operands that are stored as f16 or bf16, or not.
template <typename Sums, bool Halves> struct gb_step_shares {
    using Real = typename Sums::real;
    using row_share = typename Sums::staged_rows::template share<GB_WARPGROUP, Halves>;
    using column_share = typename Sums::staged_columns::template share<GB_WARPGROUP, Halves>;
    static constexpr bool IN_REGISTERS = row_share::IN_REGISTERS || column_share::IN_REGISTERS;

    row_share rows;
    column_share columns;

    __device__ __forceinline__ void deliver(const gb_stream_job<Real> &job,
                                            gb_stream_cursor<Sums> &cursor) const
    {
        cursor.template fill<!Halves, IN_REGISTERS>([&](auto &staged_rows, auto &staged_columns) {
            const auto deliver_as = [&](auto element) {
                rows.deliver(element, job.rows, staged_rows);
                columns.deliver(element, job.columns, staged_columns);
            };
            if constexpr (Halves) {
                job.rows.with_half(deliver_as);
            } else {
                deliver_as(Real{});
            }
        });
    }
};

// Where shares pass through registers and there is room for two, one is on its way while the one
// before it is delivered.
template <typename Sums, bool Halves>
static __device__ __forceinline__ void
gb_stream_produce(gb_stream_cursor<Sums> &cursor, const gb_stream_job<typename Sums::real> &job)
{
    using shares = gb_step_shares<Sums, Halves>;
    constexpr bool HOLDS_TWO =
        shares::IN_REGISTERS && 2 * sizeof(shares) / 4 < Sums::PRODUCER_REGISTERS;
    shares held;
    bool holds = false;
    gb_for_each_piece<Sums>(job, [&](const gb_stream_piece &piece) {
#pragma unroll 1
        for (int64_t term = piece.begin; term < piece.end;
             term += GB_STAGED_TERMS<typename Sums::real>) {
            const shares next = {{job.rows, piece.row, term}, {job.columns, piece.column, term}};
            if (!HOLDS_TWO) {
                next.deliver(job, cursor);
            } else if (holds) {
                held.deliver(job, cursor);
            }
            held = next;
            holds = HOLDS_TWO;
        }
    });
    if (holds) {
        held.deliver(job, cursor);
    }
    gb_await_copies(); // a thread outlives its copies
}

template <typename Sums>
static __global__ void __launch_bounds__(GB_PIPELINE_THREADS, 1)
    gb_stream_kernel(const __grid_constant__ gb_stream_job<typename Sums::real> job)
{
    auto &ring = gb_shared_memory<gb_stream_ring<Sums>>();
    gb_await_earlier_kernels(false);
    if (threadIdx.x < ring.STAGES) {
        // A producer that both copies and stores arrives for each.
        const bool both = gb_step_shares<Sums, false>::IN_REGISTERS && !job.rows.are_halves();
        gb_mbarrier_init(&ring.filled[threadIdx.x], (both ? 2 : 1) * GB_WARPGROUP);
        gb_mbarrier_init(&ring.emptied[threadIdx.x], GB_CONSUMER_WARPS * GB_WARP);
    }
    if constexpr (Sums::PAIRS_BLOCKS) {
        if (job.paired) {
            ring.scratch.pair.meet();
        }
    }
    // Usually no tile is wanted again, which all threads together find out at once.
    bool wanted = !job.wanted;
    for (int64_t index = blockIdx.x + threadIdx.x * gridDim.x; !wanted && index < job.pieces();
         index += GB_PIPELINE_THREADS * gridDim.x) {
        wanted = job.wants(index);
    }
    if (!__syncthreads_or(wanted)) { // also, the barriers exist before anyone waits on them
        return;
    }
    const int warp = __shfl_sync(GB_ALL_LANES, static_cast<int>(threadIdx.x) / GB_WARP, 0);
    gb_stream_cursor<Sums> cursor(ring);
    if (warp >= GB_CONSUMER_WARPS) {
        gb_shrink_registers<Sums::PRODUCER_REGISTERS>();
        if constexpr (std::is_same_v<typename Sums::real, float>) {
            if (job.rows.are_halves()) {
                return gb_stream_produce<Sums, true>(cursor, job);
            }
        }
        gb_stream_produce<Sums, false>(cursor, job);
    } else {
        gb_grow_registers<(3 * GB_LAUNCH_REGISTERS - Sums::PRODUCER_REGISTERS) / 2>();
        Sums sums(ring.scratch, warp);
        gb_for_each_piece<Sums>(
            job, [&](const gb_stream_piece &piece) { sums.compute(job, piece, cursor); });
    }
}

constexpr int GB_JOIN_THREADS = 256, GB_JOIN_BATCH = 8;

// A thread an output.
template <typename Sums, typename Real>
static __global__ void gb_join_parts(gb_matrix<Real> out, gb_matrix<Real> partial, int parts,
                                     bool root)
{
    gb_await_earlier_kernels();
    const unsigned index = blockIdx.x * GB_JOIN_THREADS + threadIdx.x, cols = out.cols;
    const unsigned row = index / cols, col = index % cols;
    if (row < out.rows) {
        double total = 0;
        for (int first = 0; first < parts; first += GB_JOIN_BATCH) {
            Real sums[GB_JOIN_BATCH]; // all are loaded before the first is used
#pragma unroll
            for (int i = 0; i < GB_JOIN_BATCH; i++) {
                sums[i] = first + i < parts ? partial[(first + i) * out.rows + row][col] : 0;
            }
#pragma unroll
            for (const Real sum : sums) {
                total = Sums::join(total, double{sum});
            }
        }
        out[row][col] = static_cast<Real>(root ? sqrt(total) : total);
    }
}

// With fewer terms, making a tile takes no longer than turning one into its mirror image.
constexpr int64_t GB_MIN_SYMMETRIC_TERMS = 16;

// Fills a call's output with the sums of each vector of `rows` with each of `columns`. If
// `transposed`, a vector of `rows` has a column of the output. With `one_set`, the two are the same
// vectors.
template <typename Sums> class gb_stream_plan {
  public:
    using Real = typename Sums::real;

    gb_stream_plan(gb_carver *carver, const gb_call *call, const gb_vectors<Real> &rows,
                   const gb_vectors<Real> &columns, bool transposed, bool one_set = false)
        : job{rows, columns, gb_view<Real>(call->outputs[0]), transposed}
    {
        job.symmetric = Sums::SQUARE && one_set && rows.terms >= GB_MIN_SYMMETRIC_TERMS;
        job.template cut<Sums>(call->hardware->processors);
        if (job.stored_parts() > 1) {
            job.out.stride = gb_round_up(job.out.cols, GB_PACKET_TERMS);
            job.out.data =
                gb_carve<Real>(carver, job.stored_parts() * job.out.rows * job.out.stride);
        }
    }

    void run(const gb_call *call, bool root = false) const
    {
        gb_stream_job<Real> own = job;
        own.root = root && job.stored_parts() == 1;
        // With a multiple of the tiles across, each block stays in one column of them.
        const int spare = Sums::KEEPS_COLUMNS ? call->hardware->processors % job.tiles_across : 0;
        const int blocks = std::min<int64_t>(job.pieces(), call->hardware->processors - spare);
        const size_t bytes = std::min(sizeof(gb_stream_ring<Sums>), call->hardware->shared_bytes);
        gb_allow_shared(call, gb_stream_kernel<Sums>, bytes);
        cudaLaunchAttribute pairs = {.id = cudaLaunchAttributeClusterDimension};
        pairs.val.clusterDim = {2, 1, 1};
        const cudaLaunchConfig_t config = {dim3(blocks), GB_PIPELINE_THREADS,
                                           bytes,        gb_stream(call),
                                           &pairs,       job.paired ? 1u : 0u};
        cudaLaunchKernelEx(&config, gb_stream_kernel<Sums>, own);
        if (job.stored_parts() > 1) {
            const auto out = gb_view<Real>(call->outputs[0]);
            gb_launch_dependent(gb_join_parts<Sums, Real>,
                                gb_ceil_div(out.rows * out.cols, GB_JOIN_THREADS), GB_JOIN_THREADS,
                                0, gb_stream(call), out, job.out, job.stored_parts(), root);
        }
    }

  private:
    gb_stream_job<Real> job;
};

#endif
