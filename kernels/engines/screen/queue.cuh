// A block that serves one query gathers rows in a queue in shared memory, and measures them there.
// All of the block's threads make each call together.
#ifndef GB_SCREEN_QUEUE_CUH
#define GB_SCREEN_QUEUE_CUH

#include "engines/screen/candidates.cuh"
#include "engines/screen/stages.cuh"

// The block's dynamic shared memory.
template <typename Element> static __device__ Element *gb_queue_memory()
{
    extern __shared__ __align__(16) char gb_queue_bytes[];
    return reinterpret_cast<Element *>(gb_queue_bytes);
}

// What the first warp finds, in every thread. If all warps found it, they would take turns to.
template <typename Find> static __device__ __forceinline__ auto gb_from_first_warp(Find find)
{
    using Value = decltype(find());
    __shared__ Value found;
    Value value = {};
    if (threadIdx.x < GB_WARP) {
        value = find();
    }
    if (blockDim.x == GB_WARP) {
        return value;
    }
    if (threadIdx.x == 0) {
        found = value;
    }
    __syncthreads(); // it is written; the barriers of a gather come before it is written again
    return found;
}

static inline __device__ gb_record_walk gb_block_walk(uint32_t limit,
                                                      gb_tile_range tiles = {0, INT32_MAX},
                                                      uint32_t lowest = 0)
{
    return {tiles, limit, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x), lowest};
}

// Those of the candidates that are in the span, and outside a window of more than one row. A window
// of one displaces little, and is left until the row is measured. A count measures its window too.
static inline __device__ uint32_t gb_possible_neighbours(const gb_screen &screen,
                                                         const gb_query &query,
                                                         gb_record_rows found)
{
    const bool windowed = screen.task.search.theiler > 0 && screen.task.k > 0;
    if (!windowed && query.span.hold(gb_element_position(found.record, 0)) &&
        query.span.hold(gb_element_position(found.record, GB_RECORD_ELEMENTS - 1))) {
        return found.mask;
    }
    uint32_t possible = 0;
#pragma unroll 1
    for (; found.mask != 0; found.mask &= found.mask - 1) {
        const int element = __ffs(found.mask) - 1,
                  position = gb_element_position(found.record, element);
        const bool admitted = query.span.hold(position) &&
                              (!windowed || gb_admits(screen, query, screen.row_at(position)));
        possible |= uint32_t{admitted} << element;
    }
    return possible;
}

template <typename Storage> struct gb_row_queue {
    using Real = typename Storage::Real;
    const gb_screen &screen;
    const gb_query &query;
    int *shared_count;
    int offered = 0;  // which may be more than there is room for
    int measured = 0; // the first entries are neighbours, and the rest only have a position

    static __device__ gb_neighbour<Real> *entries()
    {
        return gb_queue_memory<gb_neighbour<Real>>();
    }

    // Adds the rows of the candidates that walk(visit) visits.
    template <typename Walk> __device__ __forceinline__ void gather(Walk walk)
    {
        if (threadIdx.x == 0) {
            *shared_count = offered;
        }
        __syncthreads(); // the count is set, and nothing else is using the queue
        walk([&](gb_record_rows found) {
            uint32_t mask = gb_possible_neighbours(screen, query, found);
            int place = atomicAdd(shared_count, __popc(mask));
            for (; mask != 0 && place < screen.queue_rows; mask &= mask - 1) {
                entries()[place++].index = gb_element_position(found.record, __ffs(mask) - 1);
            }
        });
        __syncthreads(); // all have added theirs
        offered = *shared_count;
        __syncthreads(); // and have read the count before it is set again
    }

    // Measures the entries up to `end`. A neighbour's index is still its row in all of x.
    __device__ __forceinline__ void measure(int end)
    {
        constexpr int TEAM_ROWS = 2, WARP_ROWS = GB_WARP / GB_TEAM * TEAM_ROWS;
        const int own = threadIdx.x % GB_WARP / GB_TEAM * TEAM_ROWS, warps = blockDim.x / GB_WARP;
        for (int first = measured + threadIdx.x / GB_WARP * WARP_ROWS; first < end;
             first += warps * WARP_ROWS) {
            int rows[TEAM_ROWS];
#pragma unroll
            for (int i = 0; i < TEAM_ROWS; i++) {
                rows[i] = screen.row_at(entries()[min(first + own + i, end - 1)].index);
            }
            Real distances[TEAM_ROWS];
            gb_measure<Storage>(distances, screen, query, rows);
            __syncwarp(); // several teams may have read the last entry
#pragma unroll
            for (int i = 0; i < TEAM_ROWS; i++) {
                if (threadIdx.x % GB_TEAM == i && first + own + i < end) {
                    entries()[first + own + i] = {distances[i], rows[i]};
                }
            }
        }
        measured = end;
        __syncthreads(); // every distance is written
    }

    // Measures all candidates with keys from `lowest` to `limit`, and calls keep(), which may take
    // entries out. If they do not fit, it empties the queue and takes all up to the limit, a few
    // tiles at a time. It gives up, and returns false, where they are more than `most`.
    template <bool Marks, typename Keep>
    __device__ __forceinline__ bool drain(uint32_t lowest, uint32_t limit, int most, Keep keep)
    {
        const gb_tile_range all = gb_span_tiles(query.span);
        for (int begin = all.begin, tiles = all.end - all.begin; begin < all.end;) {
            const int kept = begin == all.begin ? 0 : offered;
            gather([&](auto add) {
                const gb_record_walk walk = gb_block_walk(limit, {begin, begin + tiles}, lowest);
                gb_visit_scanned<Marks>(screen, query, walk, true, add);
            });
            const int room = screen.queue_rows - kept, added = offered - kept;
            if (added <= room) {
                measure(offered);
                keep();
                begin += tiles;
                tiles *= 4 * added < room ? 2 : 1;
                most -= added;
            } else if (added <= most && tiles > 1) {
                tiles = max(static_cast<int>(int64_t{tiles} * room / (2 * added)), 1);
                offered = measured = kept;
                lowest = 0;
            } else {
                return false;
            }
        }
        return true;
    }
};

// Where a query has more rows than this to measure, the direct loop is likely to be faster.
static inline __device__ int gb_most_rows(const gb_screen &screen)
{
    return 8 * screen.queue_rows;
}

// Launches blocks that each have a queue.
static inline void gb_launch_queues(void (*kernel)(gb_screen, gb_screen_batch), int64_t blocks,
                                    const gb_screen &screen, gb_screen_batch batch,
                                    const gb_call *call)
{
    const int threads = screen.rank_warps * GB_WARP;
    const int bytes = screen.queue_rows * gb_neighbour_bytes(screen.task);
    // Raising the limit of 48 KiB takes time that a small call would notice. Calls on other threads
    // share the limit, so it is raised to the most that any could need.
    if (bytes + GB_QUEUE_SPARE_BYTES > 48 << 10) {
        gb_allow_shared(call, kernel, call->hardware->shared_bytes - GB_QUEUE_SPARE_BYTES);
    }
    if (screen.method == GB_SCREEN_ALL) {
        kernel<<<blocks, threads, bytes, gb_stream(call)>>>(screen, batch);
    } else {
        gb_launch_stage(kernel, blocks, threads, bytes, call, screen, batch);
    }
}

#endif
