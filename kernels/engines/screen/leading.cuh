// Bounds a query's k-th distance by measuring the k or so candidates with the best scores. Any k
// candidates give a bound, so they are picked without sorting, and need not be quite the best.
#ifndef GB_SCREEN_LEADING_CUH
#define GB_SCREEN_LEADING_CUH

#include "engines/screen/queue.cuh"

// A key that from k to `most` of the keys reach, or more if they tie. GB_NO_KEY if there are too
// few. A warp finds it by bisection, and a lane holds so many of the keys in registers.
template <int Held, typename Key>
static __device__ __forceinline__ uint32_t gb_kth_key(int k, int most, int count, Key key_at)
{
    const int lane = threadIdx.x % GB_WARP;
    uint32_t held[Held];
#pragma unroll
    for (int i = 0; i < Held; i++) {
        held[i] = i * GB_WARP + lane < count ? key_at(i * GB_WARP + lane) : GB_NO_KEY;
    }
    uint32_t low = count < k ? GB_NO_KEY : 0, high = GB_NO_KEY;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        int within = 0;
        uint32_t inside = 0, outside = GB_NO_KEY; // the keys next to the middle
        const auto tally = [&](uint32_t key) {
            within += key <= middle;
            inside = key <= middle ? max(inside, key) : inside;
            outside = key <= middle ? outside : min(outside, key);
        };
#pragma unroll
        for (const uint32_t key : held) {
            tally(key);
        }
#pragma unroll 1
        for (int i = Held * GB_WARP + lane; i < count; i += 3 * GB_WARP) {
            tally(key_at(i));
            tally(i + GB_WARP < count ? key_at(i + GB_WARP) : GB_NO_KEY);
            tally(i + 2 * GB_WARP < count ? key_at(i + 2 * GB_WARP) : GB_NO_KEY);
        }
        within = __reduce_add_sync(GB_ALL_LANES, within);
        if (within >= k) {
            high = __reduce_max_sync(GB_ALL_LANES, inside);
            low = within <= most ? high : low;
        } else {
            low = __reduce_min_sync(GB_ALL_LANES, outside);
        }
    }
    return high;
}

// No less than the k-th least distance among some neighbours.
template <typename Real>
static __device__ __forceinline__ Real gb_kth_distance(int k, const gb_neighbour<Real> *neighbours,
                                                       int count)
{
    const auto key = [&](int i) { return gb_distance_key(neighbours[i].distance); };
    return gb_key_distance<Real>(gb_kth_key<1>(k, k, count, key));
}

// Deals the keys into a power of two of buckets, each of which keeps its least.
template <bool Marks>
static __device__ __forceinline__ void
gb_fill_buckets(uint32_t *buckets, int count, const gb_screen &screen, const gb_query &query)
{
    const gb_tile_range tiles = gb_span_tiles(query.span, screen.seed_rows);
    const int seeds = (tiles.end - tiles.begin) * GB_TILE_RECORDS * screen.record_seeds;
    // The rows of a window, or those beside a span, could spoil many buckets.
    const bool checked =
        screen.task.search.theiler > 0 || screen.task.classes || screen.task.search.chunks > 1;
    const gb_record_walk all = gb_block_walk(GB_NO_KEY);
    if (Marks && !checked) {
        gb_visit_scanned<Marks, GB_SHORT_VISIT>(screen, query, all, false, [&](auto found) {
            atomicMin(&buckets[found.record & (count - 1)], found.key);
        });
        return;
    }
    if (checked || seeds < GB_SEED_LOADS * count) {
        gb_visit_scanned<Marks>(screen, query, all, false, [&](gb_record_rows found) {
            const int element = __ffs(found.mask) - 1;
            const int place = Marks || screen.record_seeds == 1
                                  ? found.record
                                  : (found.record * GB_RECORD_ELEMENTS + element) * GB_FINE_SEEDS /
                                        GB_RECORD_ELEMENTS;
            if (!checked || gb_possible_neighbours(screen, query, found) != 0) {
                atomicMin(&buckets[place & (count - 1)], found.key);
            }
        });
        return;
    }
    const int stride = blockDim.x * GB_TILE_RECORDS;
    for (int first = threadIdx.x * GB_TILE_RECORDS, place = threadIdx.x; first < seeds;
         first += GB_SEED_LOADS * stride, place += blockDim.x) {
        gb_seed_piece pieces[GB_SEED_LOADS];
        gb_load_seeds(pieces, screen.seeds[query.slot], first, stride, seeds);
#pragma unroll
        for (int i = 0; i < GB_TILE_RECORDS; i++) {
            static_assert(GB_SEED_LOADS == 4);
            const uint32_t least =
                min(__vimin3_u32(pieces[0].values[i], pieces[1].values[i], pieces[2].values[i]),
                    pieces[3].values[i]);
            atomicMin(&buckets[(place + i * (count / GB_TILE_RECORDS)) & (count - 1)], least);
        }
    }
}

template <typename Real> struct gb_leading {
    uint32_t limit; // the candidates up to this key have been offered to the queue
    Real bound;
};

// The queue must be empty, since the buckets take its place at first.
template <bool Marks, typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ gb_leading<Real> gb_measure_leading(gb_row_queue<Storage> &queue,
                                                                      int k)
{
    const gb_screen &screen = queue.screen;
    k += screen.task.search.theiler == 0; // the query may be among them
    // The best scores of an inner product are often those with the widest margins, and those of
    // reflected points often belong to rows that a wall has brought near.
    const int wanted = screen.task.metric == GB_INNER_PRODUCT || screen.reflects() ? 2 * k + 20 : k;
    const int room = screen.queue_rows * sizeof(gb_neighbour<Real>) / sizeof(uint32_t);
    const int count =
        1 << (31 - __clz(min(max(2 * GB_SEEDS_PER_NEIGHBOUR * wanted, 4 * GB_WARP), room)));
    uint32_t *buckets = gb_queue_memory<uint32_t>();
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        buckets[i] = GB_NO_KEY;
    }
    __syncthreads(); // the buckets are empty
    gb_fill_buckets<Marks>(buckets, count, screen, queue.query);
    __syncthreads(); // and now full
    const auto bucket = [&](int i) { return buckets[i]; };
    const uint32_t limit = gb_from_first_warp([&] {
        return min(gb_kth_key<4>(wanted, wanted + wanted / 8 + 1, count, bucket), GB_NO_KEY - 1);
    });
    queue.gather([&](auto add) {
        gb_visit_scanned<Marks>(screen, queue.query, gb_block_walk(limit), false, add);
    });
    // Many may tie at the limit, and then some of them do as well as all.
    queue.measure(min(queue.offered, min(2 * wanted + GB_WARP, screen.queue_rows)));
    return {limit, gb_from_first_warp(
                       [&] { return gb_kth_distance(k, queue.entries(), queue.measured); })};
}

#endif
