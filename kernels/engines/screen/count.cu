// Range counts. The scan has counted the rows that are certainly within the radius, and marked
// those that may be. A block a query measures the marked ones.
#include "engines/screen/queue.cuh"

constexpr int THRESHOLD_THREADS = 128;

// Covers the rounding of a square root, and the difference between < and <=.
constexpr double RADIUS_ROUNDOFF = 0x1p-20;

// The direct loop measures this many rows in the time that one takes by itself.
constexpr int DIRECT_SPEED_UP = 8;

template <typename Real>
static __global__ void __launch_bounds__(THRESHOLD_THREADS)
    set_thresholds(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    gb_await_earlier_kernels();
    const int slot = blockIdx.x * THRESHOLD_THREADS + threadIdx.x;
    if (slot >= batch.count) {
        return;
    }
    const gb_query query = gb_query_of(screen, batch, slot);
    const int64_t metric = screen.task.metric;
    const double radius = gb_radius_of<Real>(screen.task, query);
    const double sum = metric == GB_EUCLIDEAN ? radius * radius
                       : metric == GB_COSINE  ? 2 * radius
                                              : radius;
    const double roundoff = copysign(RADIUS_ROUNDOFF, sum);
    const double outer = sum * (1 + roundoff), inner = sum * (1 - roundoff);
    // A query of zeros is farther from the rows than its point is.
    const bool pointless =
        metric == GB_COSINE && gb_units<Real>(screen.queries)[query.row].of_zeros();
    screen.thresholds[slot] = gb_threshold_of(screen, query, outer);
    screen.certain_excesses[slot] =
        pointless ? INFINITY : gb_certain_excess_of(screen, query, outer, inner);
}

// Empties the queue, and returns this thread's share of the count of its rows.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ int take_inside(gb_row_queue<Storage> &queue, Real radius)
{
    int inside = 0;
    for (int i = threadIdx.x; i < queue.measured; i += blockDim.x) {
        inside += gb_within_radius(queue.screen.task, queue.entries()[i].distance, radius);
    }
    queue.offered = queue.measured = 0;
    __syncthreads(); // the entries are read before others take their places
    return inside;
}

// The scan does not know the Theiler window, so the rows in it are measured and taken back.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ int inside_window(gb_row_queue<Storage> &queue, Real radius)
{
    const gb_search &search = queue.screen.task.search;
    const int64_t theiler = min(search.theiler, search.points), index = queue.query.index;
    const int end = static_cast<int>(min(index + theiler + 1, search.points));
    int inside = 0;
    for (int first = static_cast<int>(max(index - theiler, int64_t{0})); first < end;
         first += queue.screen.queue_rows) {
        const int rows = min(end - first, queue.screen.queue_rows);
        for (int i = threadIdx.x; i < rows; i += blockDim.x) {
            queue.entries()[i].index = queue.query.chunk_start + first + i;
        }
        __syncthreads(); // the queue holds these rows
        queue.measure(rows);
        inside += take_inside(queue, radius);
    }
    return inside;
}

template <typename Storage, typename Real = typename Storage::Real>
static __global__ void __launch_bounds__(GB_MAX_RANK_WARPS *GB_WARP, 1)
    count_queries(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    __shared__ int queued, total;
    gb_await_earlier_kernels();
    if (threadIdx.x == 0) {
        total = 0;
    }
    const gb_query query = gb_query_of(screen, batch, blockIdx.x);
    const Real radius = gb_radius_of<Real>(screen.task, query);
    gb_row_queue<Storage> queue = {screen, query, &queued};
    const int most =
        max(static_cast<int>(screen.task.search.points) / DIRECT_SPEED_UP, gb_most_rows(screen));
    int inside = 0;
    const bool done = gb_fetch_marks(screen, query) <= most &&
                      queue.template drain<true>(0, GB_NO_KEY, most,
                                                 [&] { inside += take_inside(queue, radius); });
    if (done) {
        inside -= inside_window(queue, radius);
        const gb_runs runs = gb_runs_of(screen, query);
        for (int run = threadIdx.x; run < runs.count; run += blockDim.x) {
            inside += runs.tallies[run].certain_rows;
        }
        atomicAdd(&total, inside);
    }
    __syncthreads(); // every thread has added its share
    if (threadIdx.x == 0) {
        static_cast<int64_t *>(screen.task.counts.data)[query.row] = total;
        if (!done) {
            gb_list_whole_span(screen, batch, query);
        }
    }
}

void gb_screen_count_thresholds(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    gb_with_type(call, [&](auto real) {
        gb_launch_stage(set_thresholds<decltype(real)>, gb_ceil_div(batch.count, THRESHOLD_THREADS),
                        THRESHOLD_THREADS, 0, call, screen, batch);
    });
}

void gb_screen_count(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    gb_with_rows(screen.task, [&](auto storage) {
        using Storage = decltype(storage);
        gb_launch_queues(count_queries<Storage>, batch.count, screen, batch, call);
    });
}
