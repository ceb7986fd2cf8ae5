// What the scans leave for the exact stages.
//
// A *record* stands for the 32 scores that one thread holds of one query in one tile. Records are
// numbered through all of x, four to a tile.
//
//     seed       the least distance of a record, or of a quarter of it; low bits name the element
//     runner-up  the second least, where there will be no second scan
//     marks      a mask of the elements that reached the threshold, and the largest excess over it
//
// Marks are listed apart for each *run* of tiles, with room for all of the run's records. So no
// list can overflow, and a scan never waits for a counter.
//
// A *key* orders seeds, or marks: the lower, the nearer.
#ifndef GB_SCREEN_RECORDS_CUH
#define GB_SCREEN_RECORDS_CUH

#include "engines/product/ptx.cuh"
#include "engines/screen/screen.cuh"

#include <algorithm>

constexpr int GB_TILE_QUERIES = 2 * GB_PANEL_ROWS;
constexpr int GB_TILE_POSITIONS = GB_PANEL_ROWS;
constexpr int GB_RECORD_ELEMENTS = 32;
constexpr int GB_TILE_RECORDS = GB_TILE_POSITIONS / GB_RECORD_ELEMENTS;
constexpr int GB_FINE_SEEDS = 4; // a record, where one would be too few
constexpr uint32_t GB_RUN_RECORDS = 1 << 12;
constexpr int GB_MAX_RUN_TILES = GB_RUN_RECORDS / GB_TILE_RECORDS;
constexpr uint32_t GB_NO_KEY = UINT32_MAX;

// With this many seeds a neighbour, few of the sample's best rows hide behind a better one.
constexpr int GB_SEEDS_PER_NEIGHBOUR = 4;

// The four threads that share a query hold alternate pairs of the tile's columns.
static inline __device__ int gb_element_position(unsigned record, unsigned element)
{
    return record / GB_TILE_RECORDS * GB_TILE_POSITIONS + element / 2 * (2 * GB_TILE_RECORDS) +
           record % GB_TILE_RECORDS * 2 + element % 2;
}

static inline __device__ int gb_position_record(unsigned position)
{
    return position / GB_TILE_POSITIONS * GB_TILE_RECORDS + position / 2 % GB_TILE_RECORDS;
}

static inline __device__ int gb_position_element(unsigned position)
{
    return position % GB_TILE_POSITIONS / (2 * GB_TILE_RECORDS) * 2 + position % 2;
}

struct gb_tile_range {
    int begin, end;

    __device__ gb_tile_range within(gb_tile_range other) const
    {
        return {max(begin, other.begin), min(end, other.end)};
    }

    __device__ bool holds(int tile) const
    {
        return tile >= begin && tile < end;
    }
};

// The tiles that hold the first `rows` positions of a span.
static inline __device__ gb_tile_range gb_span_tiles(gb_positions span, int64_t rows = INT32_MAX)
{
    const int end = span.begin + static_cast<int>(min(rows, int64_t{span.end - span.begin}));
    const auto tile_of = [](unsigned position) {
        return static_cast<int>(position / GB_TILE_POSITIONS);
    };
    return {tile_of(span.begin), tile_of(end + GB_TILE_POSITIONS - 1)};
}

// How much of a query's span is scanned for its marks.
static inline __device__ int gb_marked_rows(const gb_screen &screen, unsigned number)
{
    return screen.mirror.strip_rows ? screen.mirror.strip_rows[number / GB_TILE_QUERIES]
                                    : INT32_MAX;
}

// Runs are counted from the first tile of x.
static inline __device__ gb_tile_range gb_run_range(int run, int run_tiles)
{
    return {run * run_tiles, run * run_tiles + run_tiles};
}

// Norms are stored so that a thread gets four of its record's with one load.
constexpr int GB_NORM_PIECE = 4;

static inline __device__ int64_t gb_norm_place(int64_t position)
{
    const int within = static_cast<int>(position % (GB_NORM_PIECE * GB_TILE_RECORDS));
    const int record = within / 2 % GB_TILE_RECORDS;
    const int element = within / (2 * GB_TILE_RECORDS) * 2 + within % 2;
    return position - within + record * GB_NORM_PIECE + element;
}

// The norm of a row that no query is to find. It leaves the row's seed the last, without overflow.
static inline __device__ uint32_t gb_hidden_norm(bool bytes)
{
    return bytes ? 5u << 24 : __float_as_uint(0x1p61f);
}

// A whole number for int8 points, and else a float.
static inline __device__ uint32_t gb_as_sum_bits(bool bytes, double value)
{
    return bytes ? static_cast<int32_t>(value) : __float_as_int(static_cast<float>(value));
}

// From minus half a squared distance. A float sum that rounding has made positive comes first, as
// it should; an integer sum is never above 1.
static inline __device__ uint32_t gb_seed_of(float sum, int element)
{
    return gb_select_bits(GB_RECORD_ELEMENTS - 1, element, __float_as_uint(sum));
}

static inline __device__ uint32_t gb_seed_of(int32_t sum, int element)
{
    return static_cast<uint32_t>(1 - sum) * GB_RECORD_ELEMENTS + element;
}

static inline __device__ int gb_seed_element(uint32_t seed)
{
    return seed % GB_RECORD_ELEMENTS;
}

// The highest key of a seed whose sum is at least minus the shortfall. Hidden rows lie beyond it.
static inline __device__ uint32_t gb_seed_limit(bool bytes, double shortfall)
{
    constexpr int last = GB_RECORD_ELEMENTS - 1;
    return bytes ? gb_seed_of(-__double2int_ru(fmin(shortfall, 0x1p26)), last)
                 : gb_seed_of(-fminf(__double2float_ru(shortfall), 0x1p60f), last);
}

// Takes two more seeds into the least two so far.
static inline __device__ void gb_keep_two(uint32_t &seed, uint32_t &runner_up, uint32_t one,
                                          uint32_t other)
{
    const uint32_t lesser = min(one, other);
    runner_up = __vimin3_u32(runner_up, max(one, other), max(seed, lesser));
    seed = min(seed, lesser);
}

// The excess is never negative, so its sign's bit is spare. The record counts from its run's first.
static inline __device__ gb_marks gb_marks_of(float excess, uint32_t record, uint32_t mask)
{
    return {gb_select_bits(GB_RUN_RECORDS - 1, record, __float_as_uint(excess) << 1), mask};
}

static inline __device__ int gb_marks_record(gb_marks marks)
{
    return marks.excess_and_record % GB_RUN_RECORDS;
}

static inline __device__ uint32_t gb_marks_key(gb_marks marks)
{
    return ~(marks.excess_and_record | (GB_RUN_RECORDS - 1));
}

// More than any excess with this key.
static inline __device__ float gb_marks_excess(uint32_t key)
{
    return __uint_as_float((~key >> 1) + 1);
}

// The highest key of marks with at least this excess.
static inline __device__ uint32_t gb_marks_limit(double excess)
{
    return ~(__float_as_uint(__double2float_rd(excess)) << 1);
}

#endif
