// Walks over what the scans left for one query. Some threads share a walk, and need not be in step.
#ifndef GB_SCREEN_CANDIDATES_CUH
#define GB_SCREEN_CANDIDATES_CUH

#include "engines/screen/limits.cuh"

// Some elements of a record, none of which is nearer than the key says.
struct gb_record_rows {
    uint32_t key;
    int record;
    uint32_t mask;
};

// The candidates in some tiles whose keys are at most a limit.
struct gb_record_walk {
    gb_tile_range tiles;
    uint32_t limit;
    int thread, threads;
};

// A thread loads this many pieces of four seeds, far apart, before it looks at any.
constexpr int GB_SEED_LOADS = 4;
using gb_seed_piece = gb_piece<uint32_t, GB_TILE_RECORDS>;

static __device__ __forceinline__ void gb_load_seeds(gb_seed_piece (&pieces)[GB_SEED_LOADS],
                                                     const uint32_t *seeds, int first, int stride,
                                                     int end)
{
#pragma unroll
    for (int load = 0; load < GB_SEED_LOADS; load++) {
        pieces[load] = first + load * stride < end
                           ? gb_piece_at<GB_TILE_RECORDS>(seeds + first + load * stride)
                           : gb_seed_piece{{GB_NO_KEY, GB_NO_KEY, GB_NO_KEY, GB_NO_KEY}};
    }
}

// Calls visit(candidates) for each seed. With `and_the_rest`, the other rows that the seed stands
// for follow if their runner-up is within the limit too, under GB_NO_KEY.
template <typename Visit>
static __device__ __forceinline__ void gb_visit_seeds(const gb_screen &screen,
                                                      const gb_query &query, gb_record_walk walk,
                                                      bool and_the_rest, Visit visit)
{
    constexpr int WIDTH = GB_TILE_RECORDS, PART = GB_RECORD_ELEMENTS / GB_FINE_SEEDS;
    const gb_tile_range own = gb_span_tiles(query.span, screen.seed_rows);
    const gb_tile_range range = own.within(walk.tiles);
    const int tile_seeds = GB_TILE_RECORDS * screen.record_seeds;
    const int end = (range.end - own.begin) * tile_seeds, stride = walk.threads * WIDTH;
    const uint32_t *seeds = screen.seeds[query.slot], limit = min(walk.limit, GB_NO_KEY - 1);
    const bool fine = screen.record_seeds == GB_FINE_SEEDS;
    for (int first = (range.begin - own.begin) * tile_seeds + walk.thread * WIDTH; first < end;
         first += GB_SEED_LOADS * stride) {
        gb_seed_piece pieces[GB_SEED_LOADS];
        gb_load_seeds(pieces, seeds, first, stride, end);
        unsigned within = 0;
#pragma unroll
        for (int i = 0; i < GB_SEED_LOADS * WIDTH; i++) {
            within |= pieces[i / WIDTH].values[i % WIDTH] <= limit ? 1u << i : 0;
        }
        for (; within != 0; within &= within - 1) {
            const unsigned i = __ffs(within) - 1, place = first + i / WIDTH * stride + i % WIDTH;
            const uint32_t seed = seeds[place], mask = 1u << gb_seed_element(seed);
            const bool rest = and_the_rest && screen.runners_up[query.slot][place] <= limit;
            const int record = own.begin * GB_TILE_RECORDS + (fine ? place / GB_FINE_SEEDS : place);
            const uint32_t part = fine ? ((1u << PART) - 1) << place % GB_FINE_SEEDS * PART : ~0u;
            visit(gb_record_rows{seed, record, mask});
            if (rest) {
                visit(gb_record_rows{GB_NO_KEY, record, part & ~mask});
            }
        }
    }
}

// The runs that some of a query's tiles lie in.
struct gb_runs {
    int first, count;
    const gb_run_tally *tallies; // of the first, and so on
};

static inline __device__ gb_runs gb_runs_of(const gb_screen &screen, const gb_query &query,
                                            gb_tile_range tiles = {0, INT32_MAX})
{
    const gb_tile_range own = gb_span_tiles(query.span, gb_marked_rows(screen, query.number));
    const gb_tile_range range = own.within(tiles);
    const auto run_of = [&](unsigned tile) { return static_cast<int>(tile / screen.run_tiles); };
    const int first = run_of(range.begin);
    return {first, range.begin < range.end ? run_of(range.end - 1) + 1 - first : 0,
            screen.tallies[query.slot] + first - run_of(own.begin)};
}

static inline __device__ const gb_marks *gb_list_of(const gb_screen &screen, const gb_query &query,
                                                    int run)
{
    const int first_tile = max(run * screen.run_tiles - gb_span_tiles(query.span).begin, 0);
    return screen.marks[query.slot] + first_tile * GB_TILE_RECORDS;
}

// The value of the lowest bit that is set. An index would move the values out of their registers.
template <typename Value>
static __device__ __forceinline__ Value gb_lowest_of(const Value (&values)[4], unsigned bits)
{
    return bits & 1   ? Value(values[0])
           : bits & 2 ? Value(values[1])
           : bits & 4 ? Value(values[2])
                      : Value(values[3]);
}

// Calls visit(candidates) for each record with marks. The threads spread over the runs, so that the
// loads of many short lists are in flight together.
template <typename Visit>
static __device__ __forceinline__ void gb_visit_runs(const gb_screen &screen, const gb_query &query,
                                                     gb_record_walk walk, Visit visit)
{
    constexpr int LOADS = 4, LEAST_SHARING = 4, ROUNDS_AHEAD = 3;
    const gb_runs runs = gb_runs_of(screen, query, walk.tiles);
    const int shift =
        31 - __clz(max(static_cast<unsigned>(walk.threads) / max(runs.count, 1), LEAST_SHARING));
    const int sharing = 1 << shift, lists = walk.threads >> shift; // that are walked at once
    for (int run = walk.thread >> shift; run < runs.count && walk.thread < lists << shift;
         run += lists) {
        const gb_marks *list = gb_list_of(screen, query, runs.first + run);
        const int first_record = (runs.first + run) * screen.run_tiles * GB_TILE_RECORDS;
        int count = runs.tallies[run].marked_records;
        const auto take = [&](gb_marks marks) {
            const int record = first_record + gb_marks_record(marks);
            const int tile = static_cast<unsigned>(record) / GB_TILE_RECORDS;
            if (walk.tiles.holds(tile)) {
                visit(gb_record_rows{gb_marks_key(marks), record, marks.mask});
            } else if (tile >= walk.tiles.end) {
                count = 0; // a list is in the order of its tiles
            }
        };
        for (int first = walk.thread & (sharing - 1); first < count; first += LOADS * sharing) {
            // The threads that share a long list ask for a sector each of a later round.
            const int ahead = first + ROUNDS_AHEAD * LOADS * sharing +
                              (LOADS - 1) * (walk.thread & (sharing - 1));
            if (ahead < count) {
                gb_prefetch(list + ahead);
            }
            gb_marks loaded[LOADS];
            unsigned within = 0;
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                loaded[i] = list[min(first + i * sharing, count - 1)];
                within |= first + i * sharing < count && gb_marks_key(loaded[i]) <= walk.limit
                              ? 1u << i
                              : 0;
            }
            for (; within != 0; within &= within - 1) {
                take(gb_lowest_of(loaded, within));
            }
        }
    }
}

static inline __device__ gb_positions gb_received_share(const gb_screen &screen,
                                                        const gb_query &query)
{
    return screen.mirror.shares ? screen.mirror.shares[query.slot] : gb_positions{};
}

// Likewise, and then for the marks in a share of those received. With a mirror most marks may lie
// in one run, since the rows with the least bounds are near to many. So the threads take the lists
// as if they were joined into one.
template <typename Visit>
static __device__ __forceinline__ void
gb_visit_joined_marks(const gb_screen &screen, const gb_query &query, gb_record_walk walk,
                      gb_positions share, Visit visit)
{
    constexpr int LOADS = 4, RECEIVED = -1;
    const gb_runs runs = gb_runs_of(screen, query, walk.tiles);
    const int run_records = screen.run_tiles * GB_TILE_RECORDS;
    int run = -1, count = 0, place = walk.thread;
    while (run <= runs.count) {
        gb_marks loaded[LOADS] = {};
        int first_records[LOADS];
        unsigned within = 0;
#pragma unroll
        for (int i = 0; i < LOADS; i++, place += walk.threads) {
#pragma unroll 1
            while (place >= count && run <= runs.count) {
                place -= count;
                count =
                    ++run < runs.count ? runs.tallies[run].marked_records : share.end - share.begin;
            }
            first_records[i] = run < runs.count ? (runs.first + run) * run_records : RECEIVED;
            const gb_marks *list = run < runs.count ? screen.marks[query.slot] + first_records[i]
                                                    : screen.mirror.received + share.begin;
            if (run <= runs.count) {
                loaded[i] = list[place];
                within |= 1u << i;
            }
        }
#pragma unroll
        for (int i = 0; i < LOADS; i++) {
            within &= gb_marks_key(loaded[i]) <= walk.limit ? ~0u : ~(1u << i);
        }
        for (; within != 0; within &= within - 1) {
            const gb_marks marks = gb_lowest_of(loaded, within);
            const int first = gb_lowest_of(first_records, within);
            const gb_record_rows found =
                first == RECEIVED
                    ? gb_record_rows{gb_marks_key(marks), gb_position_record(marks.mask),
                                     1u << gb_position_element(marks.mask)}
                    : gb_record_rows{gb_marks_key(marks), first + gb_marks_record(marks),
                                     marks.mask};
            if (walk.tiles.holds(static_cast<unsigned>(found.record) / GB_TILE_RECORDS)) {
                visit(found);
            }
        }
    }
}

template <typename Visit>
static __device__ __forceinline__ void
gb_visit_marks(const gb_screen &screen, const gb_query &query, gb_record_walk walk, Visit visit)
{
    if (screen.mirror.shares) {
        gb_visit_joined_marks(screen, query, walk, gb_received_share(screen, query), visit);
    } else {
        gb_visit_runs(screen, query, walk, visit);
    }
}

// Counts a query's records with marks, and starts bringing them from memory. Each warp does so.
static inline __device__ int gb_fetch_marks(const gb_screen &screen, const gb_query &query)
{
    constexpr int LINE_MARKS = 64 / sizeof(gb_marks), MOST_MARKS = 16 * LINE_MARKS;
    const gb_runs runs = gb_runs_of(screen, query);
    int marked = 0;
    for (int run = threadIdx.x % GB_WARP; run < runs.count; run += GB_WARP) {
        const gb_marks *list = gb_list_of(screen, query, runs.first + run);
        const int count = runs.tallies[run].marked_records;
        for (int first = 0; first < min(count, MOST_MARKS); first += LINE_MARKS) {
            gb_prefetch(list + first);
        }
        marked += count;
    }
    const gb_positions share = gb_received_share(screen, query);
    return __reduce_add_sync(GB_ALL_LANES, marked) + share.end - share.begin;
}

// All that a query must measure, whichever way it was scanned.
template <typename Visit>
static __device__ __forceinline__ void
gb_visit_scanned(const gb_screen &screen, const gb_query &query, gb_record_walk walk, Visit visit)
{
    if (screen.marks.data) {
        gb_visit_marks(screen, query, walk, visit);
    } else {
        gb_visit_seeds(screen, query, walk, true, visit);
    }
}

#endif
