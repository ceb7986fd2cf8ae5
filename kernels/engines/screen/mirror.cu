// Lets a self search scan a pair once for both of its rows. The rows are sorted by their bounds, so
// the later row of a pair marks the earlier whenever either is a candidate of the other. A batch
// therefore scans only the positions up to its own end. Batches run from the last to the first, and
// each sends the marks that earlier rows need to those rows' inboxes.
//
// A strip whose inbox overflows scans all positions, as it would without a mirror.
#include "engines/screen/candidates.cuh"
#include "engines/screen/stages.cuh"

constexpr int INBOX_THREADS = GB_INBOX_QUERIES * GB_WARP;

static __device__ uint32_t key_of(const gb_screen &screen, double bound)
{
    return screen.task.x.type == GB_F64 ? gb_distance_key(bound) : gb_distance_key<float>(bound);
}

static __device__ double bound_of(const gb_screen &screen, uint32_t key)
{
    return screen.task.x.type == GB_F64 ? gb_key_distance<double>(key)
                                        : gb_key_distance<float>(key);
}

static __device__ bool is_hidden(const gb_screen &screen, int position)
{
    return screen.row_norms[gb_norm_place(position)] == gb_hidden_norm(screen.in_bytes());
}

static __global__ void __launch_bounds__(GB_TILE_QUERIES)
    list_bounds(const __grid_constant__ gb_screen screen)
{
    gb_await_earlier_kernels();
    const int position = blockIdx.x * GB_TILE_QUERIES + threadIdx.x;
    if (position < screen.task.x.rows) {
        screen.mirror.keys[position] = key_of(screen, screen.bounds[position]);
        const int row = screen.mirror.rows[position] = screen.shuffle.row_at(position);
        screen.mirror.hidden[row] = is_hidden(screen, position);
    }
}

void gb_screen_sort_by_bound(const gb_screen &screen, const gb_call *call)
{
    const gb_mirror &mirror = screen.mirror;
    const int rows = static_cast<int>(screen.task.x.rows);
    gb_launch_stage(list_bounds, gb_ceil_div(rows, GB_TILE_QUERIES), GB_TILE_QUERIES, 0, call,
                    screen);
    mirror.sorter.sort_pairs(mirror.keys, mirror.sorted_keys, mirror.rows, screen.order, rows,
                             gb_stream(call));
}

// A block a strip. Copies are hidden again in their new positions. No row marks those, so a strip
// that has one scans all positions.
static __global__ void __launch_bounds__(GB_TILE_QUERIES)
    open_mirror(const __grid_constant__ gb_screen screen)
{
    gb_await_earlier_kernels();
    const gb_mirror &mirror = screen.mirror;
    const int position = blockIdx.x * GB_TILE_QUERIES + threadIdx.x;
    const bool present = position < screen.task.x.rows;
    const bool hidden = present && mirror.hidden[screen.order[position]];
    if (hidden) {
        screen.row_norms[gb_norm_place(position)] = gb_hidden_norm(screen.in_bytes());
    }
    if (present) {
        const gb_query query = gb_query_of(screen, {}, position);
        const double bound = bound_of(screen, mirror.sorted_keys[position]);
        screen.bounds[position] = bound;
        screen.thresholds[position] = gb_threshold_of(screen, query, bound);
        mirror.headrooms[position] =
            __double2float_ru(gb_score_headroom(gb_margin_of(screen, query), bound));
    }
    if (position < mirror.inboxes) {
        mirror.sent_counts[position] = 0;
    }
    const bool scans_all = __syncthreads_or(hidden);
    if (threadIdx.x == 0) {
        const int64_t end = gb_round_up(int64_t{position} + 1, screen.batch_queries);
        mirror.strip_rows[blockIdx.x] = scans_all ? INT32_MAX : min(end, screen.task.x.rows);
    }
}

void gb_screen_open_mirror(const gb_screen &screen, const gb_call *call)
{
    gb_launch_stage(open_mirror, gb_ceil_div(screen.task.x.rows, GB_TILE_QUERIES), GB_TILE_QUERIES,
                    0, call, screen);
}

struct inbox {
    gb_marks *marks;
    int room;
};

// An inbox has room in proportion to the rows after it. So the first shares with the last, and so
// on inwards.
static __device__ inbox inbox_of(const gb_mirror &mirror, int number)
{
    const int pair = min(number, mirror.inboxes - 1 - number);
    const int lesser = __float2int_rz((pair + 0.5f) * __fdividef(mirror.room, mirror.inboxes));
    gb_marks *marks = mirror.sent + int64_t{pair} * mirror.room;
    return number == pair ? inbox{marks + lesser, mirror.room - lesser} : inbox{marks, lesser};
}

// A counting sort of the block's inbox by query.
static __device__ void receive(const gb_screen &screen, gb_screen_batch batch)
{
    __shared__ int places[GB_INBOX_QUERIES];
    const gb_mirror &mirror = screen.mirror;
    const int first_slot = blockIdx.x * GB_INBOX_QUERIES;
    const int first = static_cast<int>(batch.first) + first_slot, number = first / GB_INBOX_QUERIES;
    const int count = gb_marked_rows(screen, first) == INT32_MAX ? 0 : mirror.sent_counts[number];
    const gb_marks *marks = inbox_of(mirror, number).marks;
    const auto place_of = [&](gb_marks mark) { return &places[gb_marks_record(mark)]; };
    if (threadIdx.x < GB_INBOX_QUERIES) {
        places[threadIdx.x] = 0;
    }
    __syncthreads(); // the counts are zero
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += INBOX_THREADS) {
        atomicAdd(place_of(marks[i]), 1);
    }
    __syncthreads(); // and are now whole
    gb_positions share = {static_cast<int32_t>(blockIdx.x) * mirror.room};
    if (threadIdx.x < GB_INBOX_QUERIES) {
        for (int member = 0; member < threadIdx.x; member++) {
            share.begin += places[member];
        }
        share.end = share.begin + places[threadIdx.x];
        mirror.shares[first_slot + threadIdx.x] = share;
    }
    __syncwarp(); // and have been read
    if (threadIdx.x < GB_INBOX_QUERIES) {
        places[threadIdx.x] = share.begin;
    }
    __syncthreads(); // each query's first place is set
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += INBOX_THREADS) {
        const gb_marks mark = marks[i];
        mirror.received[atomicAdd(place_of(mark), 1)] = mark;
    }
}

// The tiles before the batch, from the first strip that still wants marks to the last. Where all
// queries are crowded there soon are none.
static __device__ gb_tile_range tiles_that_receive(const gb_screen &screen, gb_screen_batch batch)
{
    constexpr int STRIP_TILES = GB_TILE_QUERIES / GB_TILE_POSITIONS;
    __shared__ gb_tile_range all;
    gb_tile_range own = {INT32_MAX, 0};
    if (threadIdx.x == 0) {
        all = own;
    }
    __syncthreads(); // the range is empty
    const int strips = static_cast<int>(batch.first / GB_TILE_QUERIES);
#pragma unroll 4
    for (int strip = threadIdx.x; strip < strips; strip += INBOX_THREADS) {
        if (screen.mirror.strip_rows[strip] != INT32_MAX) {
            own = {min(own.begin, strip * STRIP_TILES), (strip + 1) * STRIP_TILES};
        }
    }
    own = {__reduce_min_sync(GB_ALL_LANES, own.begin), __reduce_max_sync(GB_ALL_LANES, own.end)};
    if (threadIdx.x % GB_WARP == 0) {
        atomicMin(&all.begin, own.begin);
        atomicMax(&all.end, own.end);
    }
    __syncthreads(); // and is now whole
    return all;
}

// The gap between two rounded points is the same from either end. A mark's excess bounds it from
// below, and so bounds the excess that the other row's own scan could have found from above.
static __device__ void send(const gb_screen &screen, const gb_query &query, gb_tile_range tiles)
{
    const gb_mirror &mirror = screen.mirror;
    const float headroom = __double2float_rd(
        gb_score_least_headroom(gb_margin_of(screen, query), screen.bounds[query.slot]));
    const gb_record_walk walk = {tiles, GB_NO_KEY, static_cast<int>(threadIdx.x) % GB_WARP,
                                 GB_WARP};
    gb_visit_marks<GB_LONG_VISIT>(screen, query, walk, {}, [&](gb_record_rows found) {
        const float gap = fmaxf(__fsub_rd(headroom, gb_marks_excess(found.key)), 0);
        for (; found.mask != 0; found.mask &= found.mask - 1) {
            const unsigned other = gb_element_position(found.record, __ffs(found.mask) - 1);
            int32_t *strip_rows = &mirror.strip_rows[other / GB_TILE_QUERIES];
            const float excess = __fsub_ru(mirror.headrooms[other], gap);
            if ((excess < 0) | (*strip_rows == INT32_MAX)) {
                continue;
            }
            const int place = atomicAdd(&mirror.sent_counts[other / GB_INBOX_QUERIES], 1);
            const inbox to = inbox_of(mirror, other / GB_INBOX_QUERIES);
            if (place < to.room) {
                to.marks[place] = gb_marks_of(excess, other % GB_INBOX_QUERIES, query.number);
            } else {
                *strip_rows = INT32_MAX;
            }
        }
    });
}

// A block an inbox, and a warp for each of its queries.
static __global__ void __launch_bounds__(INBOX_THREADS, 3)
    exchange_marks(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    gb_await_earlier_kernels();
    receive(screen, batch);
    const gb_tile_range tiles = tiles_that_receive(screen, batch);
    const int slot = blockIdx.x * GB_INBOX_QUERIES + threadIdx.x / GB_WARP;
    if (slot < batch.count && tiles.begin < tiles.end) {
        const gb_query query = gb_query_of(screen, batch, slot);
        if (!is_hidden(screen, query.number)) {
            send(screen, query, tiles);
        }
    }
}

void gb_screen_mirror(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    gb_launch_stage(exchange_marks, gb_ceil_div(batch.count, GB_INBOX_QUERIES), INBOX_THREADS, 0,
                    call, screen, batch);
}
