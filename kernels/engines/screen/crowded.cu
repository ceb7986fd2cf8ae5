// Queries that the screen leaves with too many rows, as in clusters finer than f16. Measuring a row
// for one query is bound by memory. So queries with much the same candidates are grouped, and a
// block measures the union of a group's candidates by the direct loop, which shares each row among
// them all. At worst that is a brute-force search.
//
// Where groups are few, each is cut into slices of x, and the last to finish merges their lists. A
// slice that starts late keeps no row beyond the k-th of one that has finished.
#include "engines/screen/group.cuh"

#include <cub/block/block_scan.cuh>

constexpr int GROUPING_THREADS = 1024; // and buckets
constexpr int CROWD_BLOCKS = 4;        // on a multiprocessor

static __host__ __device__ bool needs_grouping(gb_screen_batch batch)
{
    return batch.count > GB_CROWD_QUERIES;
}

// A counting sort by a hash of the signature, in one block.
static __global__ void __launch_bounds__(GROUPING_THREADS)
    group_queries(const __grid_constant__ gb_screen screen, gb_screen_batch batch,
                  gb_crowd_list list)
{
    using scan = cub::BlockScan<int, GROUPING_THREADS>;
    __shared__ typename scan::TempStorage scan_storage;
    __shared__ int places[GROUPING_THREADS];
    gb_await_earlier_kernels();
    const gb_crowd &crowd = screen.crowd;
    const gb_crowded_query *found = crowd.found[list];
    const int count = batch.counters->crowded[list];
    if (count == 0) {
        return;
    }
    const auto place_of = [&](gb_crowded_query query) {
        return &places[__umulhi(query.signature * 0x85ebca6bu, GROUPING_THREADS)];
    };
    for (int group = threadIdx.x; group < crowd.pieces; group += GROUPING_THREADS) {
        crowd.arrivals[group] = 0;
    }
    places[threadIdx.x] = 0;
    __syncthreads(); // the buckets are empty
    for (int i = threadIdx.x; i < count; i += GROUPING_THREADS) {
        atomicAdd(place_of(found[i]), 1);
    }
    __syncthreads(); // and now hold their sizes
    int place = places[threadIdx.x];
    scan(scan_storage).ExclusiveSum(place, place);
    places[threadIdx.x] = place;
    __syncthreads(); // and now their first places
    for (int i = threadIdx.x; i < count; i += GROUPING_THREADS) {
        crowd.grouped[atomicAdd(place_of(found[i]), 1)] = found[i];
    }
}

template <typename Real> using lane_neighbours = gb_piece<gb_neighbour<Real>, LANE_ROWS>;

// A lane that has fewer offers gb_no_neighbour.
template <typename Real>
static __device__ __noinline__ void offer(gb_topk<Real> *list, lane_neighbours<Real> neighbours)
{
    gb_topk<Real> top = *list;
#pragma unroll 1
    for (int r = 0; r < LANE_ROWS; r++) {
        gb_topk_offer(&top, neighbours.values[0], true);
#pragma unroll
        for (int i = 1; i < LANE_ROWS; i++) {
            neighbours.values[i - 1] = neighbours.values[i];
        }
    }
    __syncwarp(); // all lanes have read the list before it changes
    if (threadIdx.x % GB_WARP == 0) {
        *list = top;
    }
    __syncwarp(); // and see the change
}

template <typename Real>
static __device__ __noinline__ void add_to_count(const gb_screen_task &task, gb_query query,
                                                 lane_neighbours<Real> neighbours)
{
    const Real radius = gb_radius_of<Real>(task, query);
    unsigned inside = 0;
#pragma unroll
    for (const gb_neighbour<Real> neighbour : neighbours.values) {
        inside +=
            neighbour.index != INT32_MAX && gb_within_radius(task, neighbour.distance, radius);
    }
    inside = __reduce_add_sync(GB_ALL_LANES, inside);
    if (threadIdx.x % GB_WARP == 0) {
        atomicAdd(static_cast<unsigned long long *>(task.counts.data) + query.row, inside);
    }
}

// Measures the waiting positions from `first` to `end`, which are at most BATCH_ROWS.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ void measure_batch(group_state<Real> &group,
                                                     const gb_screen &screen, int first, int end)
{
    int staged[TEAM_ROWS], positions[LANE_ROWS], rows[LANE_ROWS];
#pragma unroll
    for (int i = 0; i < TEAM_ROWS; i++) {
        const int place = first + i * TEAMS + static_cast<int>(threadIdx.x) / GB_TEAM;
        staged[i] = screen.row_at(group.waiting[min(place, end - 1)]);
    }
#pragma unroll
    for (int r = 0; r < LANE_ROWS; r++) {
        const int place = first + r * GB_WARP + threadIdx.x % GB_WARP;
        positions[r] = place < end ? group.waiting[place] : -1;
        rows[r] = screen.row_at(max(positions[r], 0));
    }
    Real sums[WARP_QUERIES][LANE_ROWS] = {};
    sum_batch<Storage>(sums, group, screen, staged);
#pragma unroll
    for (int q = 0; q < WARP_QUERIES; q++) {
        const int member = threadIdx.x / GB_WARP * WARP_QUERIES + q;
        if (member >= group.members) {
            break;
        }
        // Closing a sum lowers it only where it is NaN or beyond the range of a cosine.
        const Real limit = group.lists[member].limit.distance;
        bool all_beyond = screen.task.metric != GB_COSINE || limit < 4;
#pragma unroll
        for (const Real sum : sums[q]) {
            all_beyond &= sum > limit;
        }
        if (__all_sync(GB_ALL_LANES, all_beyond)) {
            continue;
        }
        const gb_query &query = group.queries[member];
        lane_neighbours<Real> neighbours;
        bool any_nearer = false;
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            const bool candidate =
                query.span.hold(positions[r]) && gb_admits(screen, query, rows[r]);
            const Real distance = gb_closed_sum(screen.task, sums[q][r]);
            neighbours.values[r] =
                candidate ? gb_neighbour<Real>{distance, rows[r]} : gb_no_neighbour<Real>();
            any_nearer |= gb_nearer(neighbours.values[r], group.lists[member].limit);
        }
        if (screen.method == GB_SCREEN_COUNT) {
            add_to_count(screen.task, query, neighbours);
        } else if (__any_sync(GB_ALL_LANES, any_nearer)) {
            offer(&group.lists[member], neighbours);
        }
    }
}

template <typename Real>
static __device__ __forceinline__ void
unite_candidates(group_state<Real> &group, const gb_screen &screen, gb_tile_range window)
{
    for (int i = threadIdx.x; i < WINDOW_RECORDS; i += CROWD_THREADS) {
        group.united[i] = 0;
    }
    __syncthreads(); // the union is empty
    const auto unite = [&](gb_record_rows found) {
        atomicOr(&group.united[found.record - window.begin * GB_TILE_RECORDS], found.mask);
    };
    const int lane = threadIdx.x % GB_WARP;
    for (int i = threadIdx.x / GB_WARP; i < group.members; i += CROWD_THREADS / GB_WARP) {
        const gb_query query = group.queries[i];
        const gb_record_walk walk = {window, group.limits[i], lane, GB_WARP};
        if (group.whole_spans) {
            const gb_tile_range tiles = gb_span_tiles(query.span).within(window);
            for (int record = tiles.begin * GB_TILE_RECORDS + lane;
                 record < tiles.end * GB_TILE_RECORDS; record += GB_WARP) {
                unite({.record = record, .mask = ~0u});
            }
        } else if (screen.marks.data) {
            gb_visit_scanned<true, GB_SHORT_VISIT>(screen, query, walk, true, unite);
        } else {
            gb_visit_scanned<false>(screen, query, walk, true, unite);
        }
    }
    __syncthreads(); // and is now whole
}

// Rows wait until they fill a batch, or the slice ends.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ void measure_slice(group_state<Real> &group,
                                                     const gb_screen &screen, gb_tile_range slice)
{
    const int end = slice.end * GB_TILE_RECORDS;
    for (int first = slice.begin * GB_TILE_RECORDS; first < end; first += LISTED_RECORDS) {
        const int offset = (first - slice.begin * GB_TILE_RECORDS) % WINDOW_RECORDS;
        if (offset == 0) {
            const int tile = first / GB_TILE_RECORDS;
            unite_candidates(group, screen, slice.within({tile, tile + WINDOW_TILES}));
        }
        if (threadIdx.x < LISTED_RECORDS) {
            for (uint32_t mask = group.united[offset + threadIdx.x]; mask != 0; mask &= mask - 1) {
                const int position = gb_element_position(first + threadIdx.x, __ffs(mask) - 1);
                if (position < screen.task.x.rows) {
                    group.waiting[atomicAdd(&group.waiting_count, 1)] = position;
                }
            }
        }
        __syncthreads(); // these records' rows are waiting
        int waiting = group.waiting_count;
        while (waiting >= (first + LISTED_RECORDS < end ? BATCH_ROWS : 1)) {
            const int rest = max(waiting - BATCH_ROWS, 0);
            measure_batch<Storage>(group, screen, rest, waiting);
            waiting = rest;
        }
        __syncthreads(); // the count has been read before it changes
        if (threadIdx.x == 0) {
            group.waiting_count = waiting;
        }
        __syncthreads(); // and has changed before more rows wait
    }
}

template <typename Real>
static __device__ gb_neighbour<Real> *list_of(const gb_screen &screen, int place, int member)
{
    return static_cast<gb_neighbour<Real> *>(screen.crowd.lists) +
           (int64_t{place} * GB_CROWD_QUERIES + member) * gb_topk_capacity(screen.task.k);
}

template <typename Real>
static __device__ void start_group(group_state<Real> &group, const gb_screen &screen,
                                   gb_screen_batch batch, gb_crowded_query *members, int count,
                                   int place)
{
    static_assert(GB_CROWD_QUERIES == GB_WARP);
    __syncthreads(); // the last piece is done with the state
    if (threadIdx.x < GB_CROWD_QUERIES) {
        const int member = threadIdx.x;
        gb_crowded_query &listed = members[min(member, count - 1)];
        const gb_query query = gb_query_of(screen, batch, listed.slot);
        const gb_tile_range own = gb_span_tiles(query.span);
        const gb_tile_range all = {__reduce_min_sync(GB_ALL_LANES, own.begin),
                                   __reduce_max_sync(GB_ALL_LANES, own.end)};
        group.queries[member] = query;
        group.limits[member] = listed.limit;
        const Real reach = gb_key_distance<Real>(atomicOr(&listed.reach, 0));
        group.lists[member] = {
            list_of<Real>(screen, place, member), {reach, INT32_MAX}, screen.task.k};
        if (member == 0) {
            group.waiting_count = 0;
            group.members = count;
            group.tiles = all;
        }
    }
    __syncthreads(); // the state is set
}

// Sorts a list, and fills it up to k.
template <typename Real> static __device__ __noinline__ void close_list(gb_topk<Real> *list)
{
    gb_topk<Real> top = *list;
    gb_topk_settle(&top);
    for (int rank = top.count + threadIdx.x % GB_WARP; rank < top.k; rank += GB_WARP) {
        top.slots[rank] = gb_no_neighbour<Real>();
    }
    __syncwarp(); // all lanes have read the list before it changes
    if (threadIdx.x % GB_WARP == 0) {
        *list = top;
    }
    __syncwarp(); // and see the change
}

// Offers a query the closed lists of its other slices.
template <typename Real>
static __device__ void merge_lists(gb_topk<Real> *list, const gb_screen &screen, int member,
                                   int first_place, int slices, int own_slice)
{
    const int k = screen.task.k, total = slices * k;
    for (int first = 0; first < total; first += BATCH_ROWS) {
        lane_neighbours<Real> neighbours;
#pragma unroll
        for (int r = 0; r < LANE_ROWS; r++) {
            const int i = first + r * GB_WARP + threadIdx.x % GB_WARP;
            neighbours.values[r] = i < total && i / k != own_slice
                                       ? list_of<Real>(screen, first_place + i / k, member)[i % k]
                                       : gb_no_neighbour<Real>();
        }
        offer(list, neighbours);
    }
    close_list(list);
}

template <typename Real>
static __device__ __noinline__ void finish_group(group_state<Real> &group, const gb_screen &screen,
                                                 gb_screen_batch batch, gb_crowded_query *members,
                                                 int number, int slices, int slice)
{
    const int first = threadIdx.x / GB_WARP * WARP_QUERIES;
    const int end = min(first + WARP_QUERIES, group.members);
    for (int member = first; member < end; member++) {
        close_list(&group.lists[member]);
        if (threadIdx.x % GB_WARP == 0) {
            atomicMin(&members[member].reach, gb_distance_key(group.lists[member].limit.distance));
        }
    }
    if (slices > 1) {
        __threadfence();
        __syncthreads(); // the block's lists are visible to others before it says so
        int32_t *arrivals =
            needs_grouping(batch)
                ? &screen.crowd.arrivals[number]
                : &batch.counters->arrivals[group.whole_spans ? GB_WHOLE_SPAN : GB_CANDIDATES];
        const bool last = threadIdx.x == 0 && atomicAdd(arrivals, 1) == slices - 1;
        if (!__syncthreads_or(last)) {
            return;
        }
        __threadfence();
    }
    for (int member = first; member < end; member++) {
        gb_topk<Real> *list = &group.lists[member];
        if (slices > 1) {
            merge_lists(list, screen, member, number * slices, slices, slice);
        }
        for (int rank = threadIdx.x % GB_WARP; rank < screen.task.k; rank += GB_WARP) {
            gb_write_neighbour(screen.task, group.queries[member], rank, list->slots[rank]);
        }
        const gb_query &query = group.queries[member];
        if (screen.guesses() && !group.whole_spans && threadIdx.x % GB_WARP == 0 &&
            list->limit.distance > screen.bounds[query.slot]) {
            gb_list_whole_span(screen, batch, query);
        }
    }
}

// Pieces differ much in length, so a block takes the next when it is free.
static __device__ int next_piece(int32_t *taken)
{
    __shared__ int piece;
    if (threadIdx.x == 0) {
        piece = gridDim.x + atomicAdd(taken, 1);
    }
    __syncthreads(); // it is written; those of start_group come before it is written again
    return piece;
}

template <typename Storage, typename Real = typename Storage::Real>
static __global__ void __launch_bounds__(CROWD_THREADS, CROWD_BLOCKS)
    search_groups(const __grid_constant__ gb_screen screen, gb_screen_batch batch,
                  gb_crowd_list list)
{
    __shared__ group_state<Real> group;
    gb_await_earlier_kernels();
    if (threadIdx.x == 0) {
        group.whole_spans = list == GB_WHOLE_SPAN;
    }
    const int count = batch.counters->crowded[list];
    const int groups = (count + GB_CROWD_QUERIES - 1) / GB_CROWD_QUERIES;
    const int slices = max(min(screen.crowd.pieces / max(groups, 1), screen.crowd.most_slices), 1);
    // Blocks that work at the same time have the same slice, so they find its rows in the cache.
    for (int piece = blockIdx.x; piece < groups * slices;
         piece = next_piece(&batch.counters->pieces_taken[list])) {
        const int number = piece % groups, slice = piece / groups;
        gb_crowded_query *members = needs_grouping(batch)
                                        ? screen.crowd.grouped + number * GB_CROWD_QUERIES
                                        : screen.crowd.found[list];
        start_group(group, screen, batch, members,
                    min(count - number * GB_CROWD_QUERIES, GB_CROWD_QUERIES),
                    slices > 1 ? number * slices + slice : blockIdx.x);
        const int64_t length = group.tiles.end - group.tiles.begin;
        const auto edge = [&](int i) {
            return group.tiles.begin + static_cast<int>(length * i / slices);
        };
        measure_slice<Storage>(group, screen, {edge(slice), edge(slice + 1)});
        if (screen.method != GB_SCREEN_COUNT) {
            finish_group(group, screen, batch, members, number, slices, slice);
        }
    }
}

void gb_screen_crowded(const gb_screen &screen, gb_screen_batch batch, gb_crowd_list list,
                       const gb_call *call)
{
    const int blocks = std::min(screen.crowd.pieces, CROWD_BLOCKS * call->hardware->processors);
    if (needs_grouping(batch)) {
        gb_launch_stage(group_queries, 1, GROUPING_THREADS, 0, call, screen, batch, list);
    }
    gb_with_rows(screen.task, [&](auto storage) {
        gb_launch_stage(search_groups<decltype(storage)>, blocks, CROWD_THREADS, 0, call, screen,
                        batch, list);
    });
}
