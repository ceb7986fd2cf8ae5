// Many queries with few neighbours each, among few rows, as when k-means assigns points to centres.
// A block a query would be mostly overhead, so a team measures the best seeds one by one, until no
// other lies within the margin of the k-th. If a runner-up does, or too many seeds, the query is
// left to a block.
#include "engines/screen/candidates.cuh"
#include "engines/screen/stages.cuh"

constexpr int TEAMS = 16, TEAMS_THREADS = TEAMS * GB_TEAM;
constexpr int TEAMS_BLOCKS = 8; // on a multiprocessor
static_assert(GB_TEAM_NEIGHBOURS <= GB_TEAM);

// The least of a query's seeds from `lowest` on, in the high word, with its place in the low word.
static __device__ uint64_t next_seed(const uint32_t *seeds, int count, uint64_t lowest)
{
    uint64_t least = UINT64_MAX;
#pragma unroll 1
    for (int first = threadIdx.x % GB_TEAM * GB_TILE_RECORDS; first < count;
         first += GB_TEAM * GB_TILE_RECORDS) {
        const gb_seed_piece piece = gb_piece_at<GB_TILE_RECORDS>(seeds + first);
#pragma unroll
        for (int i = 0; i < GB_TILE_RECORDS; i++) {
            const uint64_t seed = uint64_t{piece.values[i]} << 32 | (first + i);
            least = seed >= lowest ? min(least, seed) : least;
        }
    }
    for (int gap = GB_TEAM / 2; gap > 0; gap /= 2) {
        least = min(least, __shfl_xor_sync(GB_ALL_LANES, least, gap));
    }
    return least;
}

// The lanes of this thread's team that vote yes, from bit 0.
static __device__ unsigned team_ballot(bool vote)
{
    const unsigned first = threadIdx.x % GB_WARP / GB_TEAM * GB_TEAM;
    return __ballot_sync(GB_ALL_LANES, vote) >> first & ((1u << GB_TEAM) - 1);
}

// The teams of a warp stay together: all go on measuring until every one has enough. Those that are
// not `present` repeat a query, and write nothing.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ void settle(const gb_screen &screen, gb_screen_batch batch,
                                              const gb_query &query, bool present)
{
    const int k = screen.task.k, member = threadIdx.x % GB_TEAM;
    gb_prefetch_row<Storage, GB_TEAM>(screen.task.queries, query.row);
    gb_prefetch(screen.query_norms + query.number);
    const gb_tile_range tiles = gb_span_tiles(query.span);
    const int count = (tiles.end - tiles.begin) * GB_TILE_RECORDS * screen.record_seeds;

    gb_neighbour<Real> own = gb_no_neighbour<Real>(); // a lane keeps one of the measured rows
    int rank = 0;
    uint32_t limit = GB_NO_KEY, runner_up = GB_NO_KEY; // the least of the measured seeds'
    uint64_t seed = next_seed(screen.seeds[query.slot], count, 0);
#pragma unroll 1
    for (int found = 0; found < GB_TEAM && __any_sync(GB_ALL_LANES, seed >> 32 <= limit); found++) {
        const int place = min(static_cast<unsigned>(seed), count - 1u);
        const int record = tiles.begin * GB_TILE_RECORDS +
                           (screen.record_seeds == 1 ? place : place / GB_FINE_SEEDS);
        const int position = gb_element_position(record, gb_seed_element(seed >> 32));
        const bool candidate = query.span.hold(position) && seed != UINT64_MAX;
        const uint32_t own_runner_up = screen.runners_up[query.slot][place];
        const int row[1] = {screen.row_at(candidate ? position : query.span.begin)};
        Real distance[1];
        gb_measure<Storage>(distance, screen, query, row);
        runner_up = min(runner_up, own_runner_up);
        const gb_neighbour<Real> neighbour =
            candidate ? gb_neighbour<Real>{distance[0], row[0]} : gb_no_neighbour<Real>();
        const int nearer = __popc(team_ballot(gb_nearer(own, neighbour)));
        rank = member == found ? nearer : rank + gb_nearer(neighbour, own);
        own = member == found ? neighbour : own;
        if (found == k - 1) {
            Real bound = member < k ? own.distance : -INFINITY;
            for (int gap = GB_TEAM / 2; gap > 0; gap /= 2) {
                bound = fmax(bound, __shfl_xor_sync(GB_ALL_LANES, bound, gap));
            }
            limit = gb_seed_limit_of(screen, query, bound);
        }
        seed = next_seed(screen.seeds[query.slot], count, max(seed, seed + 1));
    }
    if (!present) {
        return;
    }
    if (runner_up <= limit || seed >> 32 <= limit) {
        if (member == 0) {
            screen.unsettled[atomicAdd(&batch.counters->unsettled, 1)] = query.slot;
        }
    } else if (own.index != INT32_MAX && rank < k) {
        gb_write_neighbour(screen.task, query, rank, own);
    }
}

template <typename Storage>
static __global__ void __launch_bounds__(TEAMS_THREADS, TEAMS_BLOCKS)
    settle_queries(const __grid_constant__ gb_screen screen, gb_screen_batch batch)
{
    gb_await_earlier_kernels();
    const int count = screen.unassigned ? batch.counters->unassigned : batch.count;
    const int team = threadIdx.x / GB_TEAM;
#pragma unroll 1
    for (int first = blockIdx.x * TEAMS; first < count; first += gridDim.x * TEAMS) {
        const int i = min(first + team, count - 1);
        const gb_query query =
            gb_query_of(screen, batch, screen.unassigned ? screen.unassigned[i] : i);
        settle<Storage>(screen, batch, query, first + team < count);
    }
}

void gb_screen_teams(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    // Few queries are left unassigned, so blocks for all would mostly have nothing to do.
    const int64_t most = screen.unassigned ? TEAMS_BLOCKS * call->hardware->processors : INT32_MAX;
    const int64_t blocks = std::min(gb_ceil_div(batch.count, TEAMS), most);
    gb_with_rows(screen.task, [&](auto storage) {
        gb_launch_stage(settle_queries<decltype(storage)>, blocks, TEAMS_THREADS, 0, call, screen,
                        batch);
    });
}
