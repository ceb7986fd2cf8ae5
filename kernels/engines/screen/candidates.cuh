// Walks over what the scans left for one query. Whole warps share a walk.
#ifndef GB_SCREEN_CANDIDATES_CUH
#define GB_SCREEN_CANDIDATES_CUH

#include "engines/fold.cuh"
#include "engines/screen/limits.cuh"

// Some elements of a record, none of which is nearer than the key says.
struct gb_record_rows {
    uint32_t key;
    int record;
    uint32_t mask;
};

// The candidates in some tiles whose keys are from `lowest` to `limit`.
struct gb_record_walk {
    gb_tile_range tiles;
    uint32_t limit;
    int thread, threads;
    uint32_t lowest = 0;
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
// for come with it if their runner-up is within the limit too, whatever the walk's lowest key.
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
            const uint32_t rows = (seed >= walk.lowest ? mask : 0) | (rest ? part & ~mask : 0);
            if (rows != 0) {
                visit(gb_record_rows{seed, record, rows});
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

static inline __device__ gb_positions gb_received_share(const gb_screen &screen,
                                                        const gb_query &query)
{
    return screen.mirror.shares ? screen.mirror.shares[query.slot] : gb_positions{};
}

// The marks that a thread loads at a time.
struct gb_marks_piece {
    static constexpr int MARKS = 4; // the most, which fill a sector
    const gb_marks *first;
    int count;        // 0 or less if the piece is past the last
    int first_record; // of the run, or -1 for marks that were received

    __device__ __forceinline__ gb_record_rows rows_of(gb_marks marks) const
    {
        const bool received = first_record < 0;
        return {gb_marks_key(marks),
                received ? gb_position_record(marks.mask) : first_record + gb_marks_record(marks),
                received ? 1u << gb_position_element(marks.mask) : marks.mask};
    }
};

// Up to 32 lists, a lane each, cut into pieces and joined into one. Their lengths differ much: with
// a mirror most marks may lie in one run, since the rows with the least bounds are near to many.
// The lists are those of some runs, and then a share of the marks that were received.
class gb_joined_marks {
  public:
    int pieces;

    __device__ __forceinline__ gb_joined_marks(const gb_runs &all_runs, gb_positions received,
                                               int first, int threads)
        : runs(all_runs), share(received), first_list(first)
    {
        const int list = first_list + static_cast<int>(threadIdx.x % GB_WARP);
        count = list < runs.count    ? runs.tallies[list].marked_records
                : list == runs.count ? share.end - share.begin
                                     : 0;
        // Where marks are few, a thread takes one, so that their visits do not wait for each other.
        size = __reduce_add_sync(GB_ALL_LANES, count) <= 2 * threads ? 1 : MARKS;
        const int own = size == 1 ? count : static_cast<unsigned>(count + MARKS - 1) / MARKS;
        end = gb_prefix_sum(own);
        begin = end - own;
        pieces = __shfl_sync(GB_ALL_LANES, end, GB_WARP - 1);
    }

    // All lanes call this together.
    __device__ __forceinline__ gb_marks_piece piece(const gb_screen &screen, const gb_query &query,
                                                    int number) const
    {
        int lane = 0;
#pragma unroll
        for (int gap = GB_WARP / 2; gap > 0; gap /= 2) {
            lane += __shfl_sync(GB_ALL_LANES, end, lane + gap - 1) <= number ? gap : 0;
        }
        const int place = (number - __shfl_sync(GB_ALL_LANES, begin, lane)) * size;
        const int marks = min(__shfl_sync(GB_ALL_LANES, count, lane) - place, size);
        const int list = first_list + lane, run = runs.first + list;
        return list < runs.count
                   ? gb_marks_piece{gb_list_of(screen, query, run) + place, marks,
                                    run * screen.run_tiles * GB_TILE_RECORDS}
                   : gb_marks_piece{screen.mirror.received + share.begin + place, marks, -1};
    }

  private:
    static constexpr int MARKS = gb_marks_piece::MARKS;
    const gb_runs runs;
    const gb_positions share;
    const int first_list;
    int size;              // of a piece
    int count, begin, end; // of the lane's list: its marks, and its pieces
};

// A short visit is worth repeating in the code for each mark of a piece.
enum gb_visit_length { GB_SHORT_VISIT, GB_LONG_VISIT };

template <gb_visit_length Length, typename Visit>
static __device__ __forceinline__ void gb_visit_piece(gb_marks_piece piece, gb_record_walk walk,
                                                      Visit visit)
{
    gb_marks loaded[gb_marks_piece::MARKS] = {};
    unsigned within = 0;
#pragma unroll
    for (int i = 0; i < piece.MARKS; i++) {
        if (i < piece.count) {
            loaded[i] = piece.first[i];
        }
    }
    const auto take = [&](gb_marks marks) {
        const gb_record_rows found = piece.rows_of(marks);
        if (walk.tiles.holds(static_cast<unsigned>(found.record) / GB_TILE_RECORDS)) {
            visit(found);
        }
    };
#pragma unroll
    for (int i = 0; i < piece.MARKS; i++) {
        const uint32_t key = gb_marks_key(loaded[i]);
        const bool wanted = (i < piece.count) & (key >= walk.lowest) & (key <= walk.limit);
        if constexpr (Length == GB_LONG_VISIT) {
            within |= wanted ? 1u << i : 0;
        } else if (wanted) {
            take(loaded[i]);
        }
    }
    // An index would move the marks out of their registers.
    for (; within != 0; within &= within - 1) {
        take(within & 1   ? gb_marks(loaded[0])
             : within & 2 ? gb_marks(loaded[1])
             : within & 4 ? gb_marks(loaded[2])
                          : gb_marks(loaded[3]));
    }
}

// Calls visit(candidates) for each record with marks, and for each mark in the share.
template <gb_visit_length Length, typename Visit>
static __device__ __forceinline__ void gb_visit_marks(const gb_screen &screen,
                                                      const gb_query &query, gb_record_walk walk,
                                                      gb_positions share, Visit visit)
{
    constexpr int ROUNDS_AHEAD = 4, FEW_ROUNDS = 8; // gb_fetch_marks has asked for short lists
    const int lane = threadIdx.x % GB_WARP;
    const gb_runs runs = gb_runs_of(screen, query, walk.tiles);
    int number = walk.thread;
#pragma unroll 1
    for (int first = 0; first < runs.count + (share.begin < share.end); first += GB_WARP) {
        const gb_joined_marks lists(runs, share, first, walk.threads);
        const bool prefetches =
            Length == GB_SHORT_VISIT && lists.pieces > FEW_ROUNDS * walk.threads;
#pragma unroll 1
        for (int ahead = number + walk.threads; number - lane < lists.pieces;
             number += walk.threads) {
#pragma unroll 1
            for (; prefetches && ahead <= number + ROUNDS_AHEAD * walk.threads;
                 ahead += walk.threads) {
                const gb_marks_piece later = lists.piece(screen, query, ahead);
                if (later.count > 0) {
                    gb_prefetch(later.first);
                }
            }
            gb_visit_piece<Length>(lists.piece(screen, query, number), walk, visit);
        }
        number -= gb_round_up(lists.pieces, GB_WARP);
    }
}

// A query's candidates, whichever way it was scanned.
template <bool Marks, gb_visit_length Length = GB_LONG_VISIT, typename Visit>
static __device__ __forceinline__ void gb_visit_scanned(const gb_screen &screen,
                                                        const gb_query &query, gb_record_walk walk,
                                                        bool and_the_rest, Visit visit)
{
    if constexpr (Marks) {
        gb_visit_marks<Length>(screen, query, walk, gb_received_share(screen, query), visit);
    } else {
        gb_visit_seeds(screen, query, walk, and_the_rest, visit);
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

#endif
