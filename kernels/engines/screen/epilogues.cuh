// What a lane does with the sums of one query and one tile, whichever main loop made them.
//
// A score is query . row - |row|^2 / 2 of the rounded points: the nearer the row, the higher. Every
// instruction here competes with the tensor cores for the registers, so a sum starts at
// -|row|^2 / 2 less the query's `level`, and ends as the score's excess over that level. Where the
// norms are folded into the product, a sum starts at nothing, and ends as that excess plus a
// `base`.
#ifndef GB_SCREEN_EPILOGUES_CUH
#define GB_SCREEN_EPILOGUES_CUH

#include "engines/fold.cuh"
#include "engines/screen/records.cuh"
#include "engines/screen/rows.cuh"

// Sums are floats for f16 points, and integers for int8.
template <typename Sum> static __device__ __forceinline__ Sum gb_as_sum(uint32_t bits)
{
    if constexpr (std::is_same_v<Sum, float>) {
        return __uint_as_float(bits);
    } else {
        return static_cast<Sum>(bits);
    }
}

// Either kind has its sign in the top bit, and its bits rise with its positive values.
static __device__ __forceinline__ int32_t gb_sum_bits(float sum)
{
    return __float_as_int(sum);
}

static __device__ __forceinline__ int32_t gb_sum_bits(int32_t sum)
{
    return sum;
}

static __device__ __forceinline__ float gb_first_sum(float level, uint32_t norm, int)
{
    return -level - __uint_as_float(norm);
}

// An integer addition would queue for the unit that finds the maxima. A multiplication by a -1 that
// the compiler cannot see goes to another.
static __device__ __forceinline__ int32_t gb_first_sum(int32_t level, uint32_t norm, int minus_one)
{
    return static_cast<int32_t>(norm) * minus_one - level;
}

// One of a lane's queries, in one run of tiles.
struct gb_lane_query {
    int slot;
    int64_t number;
    gb_positions span; // empty past the batch's last query
    int run;
};

// An element's address, for all of the lanes that share a query. Without the shuffle, the compiler
// would work it out again for every tile.
template <typename Element>
static __device__ __forceinline__ Element *gb_kept_address(const gb_matrix<Element> &matrix,
                                                           int row, int64_t col = 0)
{
    return matrix.data + __shfl_sync(GB_ALL_LANES, row * matrix.stride + col, 0, GB_TILE_RECORDS);
}

template <int Count>
static __device__ __forceinline__ uint32_t gb_least_key(const uint32_t (&keys)[Count])
{
    uint32_t least = min(keys[0], keys[1]);
#pragma unroll
    for (int i = 2; i < Count; i += 2) {
        least = __vimin3_u32(least, keys[i], keys[i + 1]);
    }
    return least;
}

// The second least of distinct keys. Taken from the least, the others wrap round to the top, and
// the nearest of them comes highest. The subtractions are multiplications, as in gb_first_sum.
template <int Count>
static __device__ __forceinline__ uint32_t gb_next_key(const uint32_t (&keys)[Count],
                                                       uint32_t least, int minus_one)
{
    const auto gap = [&](int i) { return keys[i] * minus_one + least; };
    uint32_t highest = max(gap(0), gap(1));
#pragma unroll
    for (int i = 2; i < Count; i += 2) {
        highest = __vimax3_u32(highest, gap(i), gap(i + 1));
    }
    return least - highest;
}

// Keeps the nearest of each of Seeds equal parts of a record. The level is the query's norm, so a
// sum is minus half of the squared distance.
template <typename Number, int Seeds, bool RunnersUp = false> struct gb_keep_seeds {
    using Sum = Number;
    Sum level;
    gb_piece<uint32_t, Seeds> *records;
    gb_tile_range tiles;

    __device__ void start(const gb_screen &screen, const gb_lane_query &query)
    {
        level = gb_as_sum<Sum>(screen.query_norms[query.number]);
        tiles = gb_span_tiles(query.span, screen.seed_rows);
        records = reinterpret_cast<gb_piece<uint32_t, Seeds> *>(
                      gb_kept_address(screen.seeds, query.slot)) +
                  threadIdx.x % GB_TILE_RECORDS;
    }

    struct summary {
        gb_piece<uint32_t, Seeds> seeds, runners_up;
    };

    template <bool Folded>
    static __device__ __forceinline__ summary reduce(const Sum (&sums)[GB_RECORD_ELEMENTS],
                                                     Sum base, int minus_one)
    {
        // A constant that no folded sum reaches stands in for the base until the least is found.
        constexpr Sum ceiling = Folded ? 1 << 23 : 0;
        constexpr int part = GB_RECORD_ELEMENTS / Seeds;
        gb_piece<uint32_t, Seeds> seeds, runners_up = {};
#pragma unroll
        for (int i = 0; i < Seeds; i++) {
            uint32_t keys[part];
#pragma unroll
            for (int j = 0; j < part; j++) {
                keys[j] = gb_seed_of(sums[i * part + j] - ceiling, i * part + j);
            }
            seeds.values[i] = gb_least_key(keys);
            if constexpr (RunnersUp) {
                runners_up.values[i] = gb_next_key(keys, seeds.values[i], minus_one);
            }
        }
        if constexpr (Folded) {
            static_assert(Seeds == 1 && !RunnersUp);
            seeds.values[0] += (base - ceiling) * GB_RECORD_ELEMENTS;
        }
        return {seeds, runners_up};
    }

    __device__ __forceinline__ void keep(const gb_screen &screen, const summary &found,
                                         const Sum (&)[GB_RECORD_ELEMENTS], Sum, int tile, int)
    {
        if (tiles.holds(tile)) {
            auto *record = records + (tile - tiles.begin) * GB_TILE_RECORDS;
            *record = found.seeds;
            if (RunnersUp) {
                record[(screen.runners_up.data - screen.seeds.data) / Seeds] = found.runners_up;
            }
        }
    }

    __device__ void finish(const gb_screen &, const gb_lane_query &)
    {
    }
};

constexpr int GB_HALF_RECORD = GB_RECORD_ELEMENTS / 2;

// The bits of the largest of half a record's sums.
template <typename Sum> static __device__ __forceinline__ int32_t gb_largest_sum(const Sum *sums)
{
    const auto of_three = [&](int first) {
        return __vimax3_s32(gb_sum_bits(sums[first]), gb_sum_bits(sums[first + 1]),
                            gb_sum_bits(sums[first + 2]));
    };
    return __vimax3_s32(__vimax3_s32(of_three(0), of_three(3), of_three(6)),
                        max(of_three(9), gb_sum_bits(sums[15])), of_three(12));
}

// A bit for each of half a record's sums that is no less than the floor.
template <typename Sum>
static __device__ __forceinline__ uint32_t gb_reaching(const Sum *sums, Sum floor)
{
    constexpr int CHAIN = GB_HALF_RECORD / 2; // two short chains of shifts end sooner than one
    uint32_t below[2] = {0, ~0u};
#pragma unroll
    for (int element = GB_HALF_RECORD - 1; element >= 0; element--) {
        uint32_t &bits = below[element / CHAIN];
        bits = __funnelshift_l(gb_sum_bits(sums[element] - floor), bits, 1);
    }
    return ~((below[1] << CHAIN) + below[0]);
}

// Marks the scores that reach the threshold. Most records have none, and finding that out takes one
// instruction for two sums. With Counting, rows that are certainly within the radius are counted
// instead. The four lanes that share a query share its list.
template <typename Number, bool Counting = false> struct gb_keep_marks {
    using Sum = Number;
    Sum level, certain_excess;
    gb_marks *list;
    gb_positions span;
    gb_run_tally tally;

    __device__ void start(const gb_screen &screen, const gb_lane_query &query)
    {
        const int first_tile =
            max(query.run * screen.run_tiles - gb_span_tiles(query.span).begin, 0);
        level = gb_as_sum<Sum>(screen.thresholds[query.slot]);
        certain_excess = Counting ? screen.certain_excesses[query.slot] : 0;
        list = gb_kept_address(screen.marks, query.slot, int64_t{first_tile} * GB_TILE_RECORDS);
        span = query.span;
        tally = {};
    }

    struct summary {
        int32_t largest[2]; // of each half
        bool any;           // in the warp reach the threshold
    };

    template <bool Folded>
    static __device__ __forceinline__ summary reduce(const Sum (&sums)[GB_RECORD_ELEMENTS],
                                                     Sum base, int)
    {
        const int32_t low = gb_largest_sum(sums), high = gb_largest_sum(sums + GB_HALF_RECORD);
        const int32_t least = gb_sum_bits(base);
        return {{low, high}, __any_sync(GB_ALL_LANES, (low >= least) | (high >= least)) != 0};
    }

    __device__ __forceinline__ void keep(const gb_screen &, const summary &found,
                                         const Sum (&sums)[GB_RECORD_ELEMENTS], Sum base, int tile,
                                         int run_begin)
    {
        if (!found.any) {
            return;
        }
        const int32_t most = max(found.largest[0], found.largest[1]);
        const int first = tile * GB_TILE_POSITIONS, end = first + GB_TILE_POSITIONS;
        uint32_t mask = 0;
#pragma unroll
        for (int half = 0; half < 2; half++) {
            if (__any_sync(GB_ALL_LANES, found.largest[half] >= gb_sum_bits(base))) {
                uint32_t bits = gb_reaching(sums + half * GB_HALF_RECORD, base);
                if constexpr (Counting) {
                    const bool whole = first >= span.begin && end <= span.end;
                    const uint32_t certain = gb_reaching(sums + half * GB_HALF_RECORD,
                                                         whole ? certain_excess : INFINITY);
                    tally.certain_rows += __popc(certain);
                    bits &= ~certain;
                }
                mask |= bits << half * GB_HALF_RECORD;
            }
        }
        const bool marked = (Counting ? mask != 0 : most >= gb_sum_bits(base)) &&
                            end > span.begin && first < span.end;
        const int lane = threadIdx.x % GB_WARP, member = lane % GB_TILE_RECORDS;
        const uint32_t marking = __ballot_sync(GB_ALL_LANES, marked) >> (lane - member);
        if (marked) {
            list[tally.marked_records + __popc(marking & ((1u << member) - 1))] =
                gb_marks_of(static_cast<float>(gb_as_sum<Sum>(most) - base),
                            (tile - run_begin) * GB_TILE_RECORDS + member, mask);
        }
        tally.marked_records += __popc(marking & ((1u << GB_TILE_RECORDS) - 1));
    }

    __device__ void finish(const gb_screen &screen, const gb_lane_query &query)
    {
        tally.certain_rows = Counting ? gb_sum_lanes(tally.certain_rows, GB_TILE_RECORDS) : 0;
        const gb_tile_range own = gb_span_tiles(span);
        const gb_tile_range shared = own.within(gb_run_range(query.run, screen.run_tiles));
        if (shared.begin < shared.end && threadIdx.x % GB_TILE_RECORDS == 0) {
            screen.tallies[query.slot][query.run - own.begin / screen.run_tiles] = tally;
        }
    }
};

#endif
