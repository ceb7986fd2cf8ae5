// A block a query. It measures the candidates with the best scores, which bounds the k-th distance.
// Then it measures those whose scores may still lie within that bound, and sorts.
#include "engines/screen/leading.cuh"

constexpr int SIGNATURE_TILES = 256;

// The first warp drops the neighbours that are beyond the bound or in the window.
template <typename Storage, typename Real>
static __device__ __forceinline__ void keep_within(gb_row_queue<Storage> &queue, Real bound)
{
    int kept = 0;
    for (int first = 0; threadIdx.x < GB_WARP && first < queue.measured; first += GB_WARP) {
        const int place = first + threadIdx.x;
        const gb_neighbour<Real> own = queue.entries()[min(place, queue.measured - 1)];
        const bool wanted = place < queue.measured && own.distance <= bound &&
                            gb_admits(queue.screen, queue.query, own.index);
        const unsigned lanes = __ballot_sync(GB_ALL_LANES, wanted);
        __syncwarp(); // these are read before any is overwritten
        if (wanted) {
            queue.entries()[kept + __popc(lanes & ((1u << threadIdx.x) - 1))] = own;
        }
        kept += __popc(lanes);
    }
    if (threadIdx.x == 0) {
        *queue.shared_count = kept;
    }
    __syncthreads(); // the other warps learn how many are left
    queue.offered = queue.measured = *queue.shared_count;
    __syncthreads(); // before the count is set again
}

template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ void write_nearest(const gb_row_queue<Storage> &queue)
{
    if (threadIdx.x >= GB_WARP) {
        return;
    }
    gb_warp_sort(queue.entries(), queue.measured);
    for (int rank = threadIdx.x; rank < queue.screen.task.k; rank += GB_WARP) {
        gb_write_neighbour(queue.screen.task, queue.query, rank,
                           rank < queue.measured ? queue.entries()[rank] : gb_no_neighbour<Real>());
    }
}

// The signature is the least hash of a candidate in the span's first tiles: a MinHash of their set.
template <bool Marks>
static __device__ __forceinline__ void leave_to_crowd(const gb_screen &screen,
                                                      gb_screen_batch batch, const gb_query &query,
                                                      uint32_t limit)
{
    if (threadIdx.x >= GB_WARP) {
        return;
    }
    const int first = gb_span_tiles(query.span).begin;
    const gb_record_walk walk = {
        {first, first + SIGNATURE_TILES}, limit, static_cast<int>(threadIdx.x), GB_WARP};
    uint32_t signature = UINT32_MAX;
    gb_visit_scanned<Marks>(screen, query, walk, true, [&](gb_record_rows found) {
        const uint32_t element = found.record * GB_RECORD_ELEMENTS + __ffs(found.mask);
        signature = min(signature, element * 0x9e3779b9u);
    });
    signature = __reduce_min_sync(GB_ALL_LANES, signature);
    if (threadIdx.x == 0) {
        gb_list_crowded(screen, batch, GB_CANDIDATES, {query.slot, limit, signature});
    }
}

template <typename Storage, bool Marks, typename Real = typename Storage::Real>
static __device__ __forceinline__ void rank_query(gb_row_queue<Storage> queue,
                                                  gb_screen_batch batch)
{
    const gb_screen &screen = queue.screen;
    const gb_query &query = queue.query;
    const int k = screen.task.k, marked = Marks ? gb_fetch_marks(screen, query) : INT32_MAX;
    const double scanned = Marks ? screen.bounds[query.slot] : INFINITY;
    Real bound = static_cast<Real>(scanned);
    uint32_t lowest = 0, limit = GB_NO_KEY;

    // A tighter bound cannot save much where marks are few, and is unlikely to where they abound.
    const bool hopeless = Marks && marked > 4 * gb_most_rows(screen);
    if (marked > k + k / 2 + GB_TEAM && !hopeless) {
        const gb_leading<Real> leading = gb_measure_leading<Marks>(queue, k);
        bound = fmin(bound, leading.bound);
        lowest = leading.limit + 1;
        limit = gb_from_first_warp([&] {
            return Marks ? gb_marks_limit_of(screen, query, scanned, bound)
                         : gb_seed_limit_of(screen, query, bound);
        });
    }
    // In f16, many candidates are the sign of a tight cluster.
    const int most =
        screen.in_bytes() ? gb_most_rows(screen) : min(gb_most_rows(screen), screen.shared_rows);
    if (hopeless ||
        !queue.template drain<Marks>(lowest, limit, most, [&] { keep_within(queue, bound); })) {
        leave_to_crowd<Marks>(screen, batch, query, limit);
    } else if (queue.measured >= k || !screen.guesses()) {
        write_nearest(queue);
    } else if (threadIdx.x == 0) {
        gb_list_whole_span(screen, batch, query);
    }
}

template <typename Storage, bool Marks>
static __global__ void __launch_bounds__(GB_MAX_RANK_WARPS *GB_WARP, 1)
    rank_queries(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    __shared__ int queued;
    gb_await_earlier_kernels();
    const bool listed = !Marks && screen.unsettled;
    const int count = listed ? batch.counters->unsettled : static_cast<int>(batch.count);
    for (int i = blockIdx.x; i < count; i += gridDim.x) {
        const gb_query query = gb_query_of(screen, batch, listed ? screen.unsettled[i] : i);
        const gb_row_queue<Storage> queue = {screen, query, &queued};
        rank_query<Storage, Marks>(queue, batch);
        __syncthreads(); // the queue is free for the next query
    }
}

// With too few seeds the bound is infinite, and the scan marks the query's whole span.
template <typename Storage, typename Real = typename Storage::Real>
static __global__ void __launch_bounds__(GB_MAX_RANK_WARPS *GB_WARP, 1)
    rank_seeds(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    __shared__ int queued;
    gb_await_earlier_kernels();
    const gb_query query = gb_query_of(screen, batch, blockIdx.x);
    gb_row_queue<Storage> queue = {screen, query, &queued};
    const Real bound = gb_measure_leading<false>(queue, screen.seed_neighbours).bound;
    if (threadIdx.x == 0) {
        screen.bounds[query.slot] = bound;
        screen.thresholds[query.slot] = gb_threshold_of(screen, query, bound);
    }
}

template <typename Storage, typename Real = typename Storage::Real>
static __global__ void __launch_bounds__(GB_MAX_RANK_WARPS *GB_WARP, 1)
    rank_all(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    __shared__ int queued;
    gb_let_next_kernel_start();
    const gb_query query = gb_query_of(screen, batch, blockIdx.x);
    gb_row_queue<Storage> queue = {screen, query, &queued, query.span.end - query.span.begin};
    for (int i = threadIdx.x; i < queue.offered; i += blockDim.x) {
        queue.entries()[i].index = query.span.begin + i;
    }
    __syncthreads(); // the queue holds the whole span
    queue.measure(queue.offered);
    const int k = screen.task.k + static_cast<int>(gb_window_rows(screen.task.search));
    keep_within(queue,
                threadIdx.x < GB_WARP ? gb_kth_distance(k, queue.entries(), queue.measured) : 0);
    write_nearest(queue);
}

void gb_screen_rank_seeds(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    gb_with_rows(screen.task, [&](auto storage) {
        using Storage = decltype(storage);
        gb_launch_queues(rank_seeds<Storage>, batch.count, screen, batch, call);
    });
}

void gb_screen_rank(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    // Teams leave few queries, so blocks for all would mostly have nothing to do.
    const int64_t resident = call->hardware->processors * GB_MAX_RANK_WARPS / screen.rank_warps;
    const int64_t blocks = screen.unsettled ? std::min(batch.count, resident) : batch.count;
    gb_with_rows(screen.task, [&](auto storage) {
        using Storage = decltype(storage);
        const auto kernel = screen.method == GB_SCREEN_ALL     ? rank_all<Storage>
                            : screen.method == GB_SCREEN_TWICE ? rank_queries<Storage, true>
                                                               : rank_queries<Storage, false>;
        gb_launch_queues(kernel, blocks, screen, batch, call);
    });
}
