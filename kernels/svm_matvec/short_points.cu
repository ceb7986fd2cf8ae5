// With short points the powers set the pace, and any wait leaves their unit idle. So four
// warpgroups run freely, and fill one another's gaps. Each keeps a panel of a band of columns in
// shared memory, and their sums in registers, while the rows come through a ring.
#include "svm_matvec/short_points.cuh"

#include "engines/product/block.cuh"
#include "engines/product/hopper/panel_ring.cuh"
#include "svm_matvec/tensor_sums.cuh"

constexpr int BAND_PANELS = GB_FEED_THREADS / GB_WARPGROUP;
constexpr int MOST_RUN_PANELS = 32; // that a column's sum takes in f32

struct short_job {
    gb_packed rows, columns;
    int64_t points, terms;
    const float *weights;
    double *sums;
    gb_method_choice choice;
};

// A step is a panel of rows against a band. They are numbered band by band, each from the top to
// the end of its square on the diagonal.
static constexpr __host__ __device__ int64_t steps_before(int64_t band)
{
    return band * (band + 1) / 2 * BAND_PANELS;
}

static constexpr __host__ __device__ int64_t all_steps(int64_t panels)
{
    return steps_before((panels - 1) / BAND_PANELS) + panels;
}

template <int Slabs> struct column_panel {
    alignas(128) uint4 slabs[Slabs * GB_SLAB_BYTES / sizeof(uint4)];
    float4 weights[GB_LANE_COLUMNS / 4][4]; // for each lane of a quad, those of four columns

    // A panel past the last has weights of 0.
    __device__ __forceinline__ void load(const short_job &job, int64_t panel)
    {
        const bool present = panel * GB_PANEL_ROWS < job.columns.rows;
        const auto *source =
            reinterpret_cast<const uint4 *>(job.columns.slab(present ? panel : 0, 0));
        const int thread = threadIdx.x % GB_WARPGROUP;
        __syncthreads(); // the last band has been read
#pragma unroll
        for (int first = 0; first < sizeof slabs / sizeof(uint4); first += GB_WARPGROUP) {
            slabs[first + thread] = source[first + thread];
        }
        const int c = thread / 4;
        (&weights[c / 4][thread % 4].x)[c % 4] =
            present ? job.weights[panel * GB_PANEL_ROWS + gb_lane_column(c)] : 0;
        gb_bulk_fence();
        __syncthreads(); // and this one is whole
    }
};

template <int Slabs> struct short_shared {
    static constexpr int STAGES = Slabs <= 5 ? 4 : Slabs <= 7 ? 3 : 2;
    gb_panel_ring<STAGES * Slabs> ring;
    column_panel<Slabs> band[BAND_PANELS];
};

// Starts the products of half of a panel's rows. The halves take alternate groups of 8, which makes
// a warp's 32 rows consecutive. The exact part comes first, and the rest is added to it.
template <int Slabs>
static __device__ __forceinline__ void start_products(float (&exponents)[2][GB_LANE_COLUMNS],
                                                      const char *rows, int half,
                                                      const column_panel<Slabs> &columns)
{
    const uint64_t first_row =
        gb_wgmma_descriptor(gb_shared_address(rows) + half * GB_GROUP_BYTES, 2 * GB_GROUP_BYTES);
    const uint64_t first_column =
        gb_wgmma_descriptor(gb_shared_address(columns.slabs), GB_GROUP_BYTES);
    gb_wgmma_fence();
#pragma unroll
    for (int slab = 0; slab < Slabs; slab++) {
        const int offset = slab * GB_SLAB_BYTES / 16;
        gb_wgmma(exponents[0], exponents[1], first_row + offset, first_column + offset, slab > 0);
    }
    gb_wgmma_commit();
}

// A lane's parts of the sums of its warp's rows, and of its columns.
struct lane_parts {
    float rows[GB_LANE_ROWS<float>] = {}, columns[GB_LANE_COLUMNS] = {};
};

template <int Slabs>
static __device__ __forceinline__ void
weigh(lane_parts &parts, const float (&exponents)[2][GB_LANE_COLUMNS], int half,
      const float (&row_weights)[2], const column_panel<Slabs> &columns)
{
    parts.rows[half] = parts.rows[half + 2] = 0;
#pragma unroll
    for (int first = 0; first < GB_LANE_COLUMNS; first += 4) {
        const float4 four = columns.weights[first / 4][threadIdx.x % 4];
        const float column_weights[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const int r = i % 2, c = first + i / 2;
            const float value = gb_exp2_flushing(exponents[r][c]);
            parts.columns[c] = fmaf(value, row_weights[r], parts.columns[c]);
            parts.rows[half + 2 * r] = fmaf(value, column_weights[i / 2], parts.rows[half + 2 * r]);
        }
    }
}

template <int Slabs, typename Feed>
static __device__ __forceinline__ void sum_run(const short_job &job, Feed &feed,
                                               const column_panel<Slabs> &columns, int band,
                                               int begin, int end)
{
    const int own_row = feed.warp % 4 * GB_FRAGMENT_ROWS<float>;
    lane_parts parts;
    // The columns of the square on the diagonal cover its rows already.
    const auto add_rows = [&](int panel) {
        if (panel >= begin && panel < band * BAND_PANELS) {
            gb_add_row_sums(job.sums, INT64_MAX, int64_t{panel} * GB_PANEL_ROWS + own_row,
                            parts.rows);
        }
    };
    auto run = feed.template start_run<Slabs, short_shared<Slabs>::STAGES>(begin, end);
#pragma unroll 1
    for (; run.panel < end; run.advance()) {
        run.await();
#pragma unroll
        for (int half = 0; half < 2; half++) {
            float exponents[2][GB_LANE_COLUMNS];
            start_products(exponents, run.slabs(), half, columns);
            // What has to be waited for is done while the products run.
            if (half == 0) {
                add_rows(run.panel - 1);
                run.fetch_in_turn();
            }
            const uint32_t *words = run.words() + own_row;
            const float row_weights[] = {__uint_as_float(words[gb_lane_row(half)]),
                                         __uint_as_float(words[gb_lane_row(half + 2)])};
            gb_wgmma_wait<0>();
            gb_wgmma_pin(exponents[0]);
            gb_wgmma_pin(exponents[1]);
            if (half == 1) {
                run.release();
            }
            weigh(parts, exponents, half, row_weights, columns);
        }
    }
    add_rows(end - 1);
    gb_column_sums<float> totals;
    totals.panel = band * BAND_PANELS + feed.warp / 4;
    totals.add(parts.columns, true);
    totals.move_to(-1, job.sums, job.points);
}

// Each block takes an equal share of the steps.
template <int Slabs>
static __global__ void __launch_bounds__(GB_FEED_THREADS, 1)
    sum_short_points(const __grid_constant__ short_job job)
{
    auto &shared = gb_shared_memory<short_shared<Slabs>>();
    gb_await_earlier_kernels(false);
    if (!job.choice.is(GB_FIXED_METHOD)) {
        return;
    }
    gb_panel_feed<decltype(shared.ring), GB_WORDS> feed(shared.ring, job.rows, job.weights);
    column_panel<Slabs> &columns = shared.band[feed.warp / 4];
    const int64_t steps = all_steps(job.rows.rows / GB_PANEL_ROWS);
    const int64_t first = steps * blockIdx.x / gridDim.x,
                  end = steps * (blockIdx.x + 1) / gridDim.x;
    int band = 0;
    while (steps_before(band + 1) <= first) {
        band++;
    }
    int panel = first - steps_before(band);
    for (int64_t left = end - first; left > 0; band++, panel = 0) {
        const int last = min(panel + left, int64_t{band + 1} * BAND_PANELS);
        left -= last - panel;
        columns.load(job, band * BAND_PANELS + feed.warp / 4);
        for (; panel < last; panel += MOST_RUN_PANELS) {
            sum_run(job, feed, columns, band, panel, min(panel + MOST_RUN_PANELS, last));
        }
    }
}

template <int Cores> static void launch(const gb_call *call, const short_job &job)
{
    if constexpr (Cores > 1) {
        if (job.terms <= (Cores - 1) * GB_CORE_TERMS) {
            return launch<Cores - 1>(call, job);
        }
    }
    constexpr int SLABS = gb_fixed_filled_slabs(Cores);
    gb_launch_pipeline<short_shared<SLABS>>(call, sum_short_points<SLABS>,
                                            all_steps(job.rows.rows / GB_PANEL_ROWS), job,
                                            GB_FEED_THREADS);
}

void gb_sum_short_points(const gb_call *call, const gb_fixed_operands &x, const float *weights,
                         double *sums, const gb_method_choice &choice)
{
    const gb_vectors<float> &points = x.rows.points;
    launch<GB_MAX_SHORT_TERMS<gb_hopper_loop> / GB_CORE_TERMS>(
        call, {x.rows.packed, x.columns, points.count, points.terms, weights, sums, choice});
}
