// The stages of a screened search, in the order in which they run. Each has the file of its name.
#ifndef GB_SCREEN_STAGES_CUH
#define GB_SCREEN_STAGES_CUH

#include "engines/dependent_launch.cuh"
#include "engines/screen/screen.cuh"
#include "engines/selection/neighbour.cuh"

constexpr int GB_TRIAL_QUERIES = 64;
constexpr int GB_MAX_RANK_WARPS = 24;
constexpr size_t GB_QUEUE_SPARE_BYTES = 64; // of shared memory, beside a block's queue
constexpr int GB_STREAM_QUERIES = 128;      // the most
constexpr int GB_INDEX_STREAM_QUERIES = 64; // likewise; beyond it an index is scanned faster
constexpr int GB_TEAM_NEIGHBOURS = 6;       // likewise
constexpr int GB_ASSIGN_COLUMNS = 128;      // likewise
constexpr int GB_CROWD_QUERIES = 32;        // that are measured together
constexpr int GB_INBOX_QUERIES = 16;        // that share an inbox

static inline size_t gb_neighbour_bytes(const gb_screen_task &task)
{
    return task.x.type == GB_F64 ? sizeof(gb_neighbour<double>) : sizeof(gb_neighbour<float>);
}

// The scans on one kind of tensor core.
struct gb_scanner {
    bool dependent_launches; // whether a stage may start while the one before it still runs

    // Fills folded_slabs. It is null if the scans have no use for them.
    void (*fold_norms)(const gb_screen &screen, const gb_call *call);

    // Fills seeds, and runners_up if there will be no other scan.
    void (*seeds)(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

    // Fills marks and tallies.
    void (*marks)(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

    // Does what rounding the queries and `seeds` do, writes the nearest row of each query for which
    // no other comes close, and lists the rest. It may be null.
    void (*assign)(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);
};

// The `assign` of the scanner for compute capability 9.0.
void gb_screen_assign(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

// Launches a kernel that begins with gb_await_earlier_kernels.
template <typename Kernel, typename... Arguments>
static inline void gb_launch_stage(Kernel *kernel, dim3 grid, dim3 block, size_t shared_bytes,
                                   const gb_call *call, const gb_screen &screen,
                                   const Arguments &...arguments)
{
    if (screen.task.scanner->dependent_launches) {
        gb_launch_dependent(kernel, grid, block, shared_bytes, gb_stream(call), screen,
                            arguments...);
    } else {
        kernel<<<grid, block, shared_bytes, gb_stream(call)>>>(screen, arguments...);
    }
}

// Fills the units of the points that will not be rounded.
void gb_screen_units(const gb_screen &screen, const gb_call *call);

// Fills centre and the f16 scale, and clears the table of copies.
void gb_screen_frame(const gb_screen &screen, const gb_call *call);

// Fills the int8 scale, estimates how many rows int8 would leave to measure, and decides whether
// to reflect.
void gb_screen_trial(const gb_screen &screen, const gb_call *call);

// Fills the rounded points, their norms and their units, and clears the counters.
void gb_screen_round(const gb_screen &screen, const gb_call *call);

// Hides the copies of a row that no query can need.
void gb_screen_copies(const gb_screen &screen, const gb_call *call);

// Fills seeds and runners_up from the raw rows of x, or from those of an index.
void gb_screen_stream(const gb_screen &screen, const gb_call *call);
void gb_screen_stream_index(const gb_screen &screen, const gb_call *call);
size_t gb_screen_stream_bytes(const gb_screen_task &task); // of shared memory

// The length of run that shares out a scan of so many rows of each span best.
int gb_screen_scan_run_tiles(const gb_screen_task &task, int64_t queries, int64_t rows,
                             int processors);

// Writes the neighbours of the queries that a team can settle, and lists the others.
void gb_screen_teams(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

// Measures the best seeds, and fills bounds and thresholds.
void gb_screen_rank_seeds(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

// Fills the order, with the least bounds first. The points must then be rounded again.
void gb_screen_sort_by_bound(const gb_screen &screen, const gb_call *call);

// Fills the bounds, thresholds and headrooms in that order, and empties the inboxes.
void gb_screen_open_mirror(const gb_screen &screen, const gb_call *call);

// Hands the queries what was sent to them, and sends their own marks to the batches before them.
void gb_screen_mirror(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

// Writes the neighbours of all queries but the crowded ones, and lists those.
void gb_screen_rank(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

// Fills thresholds and certain_excesses from the radii.
void gb_screen_count_thresholds(const gb_screen &screen, gb_screen_batch batch,
                                const gb_call *call);

// Writes the counts of all queries but the crowded ones, and lists those.
void gb_screen_count(const gb_screen &screen, gb_screen_batch batch, const gb_call *call);

// Finishes the queries of a list by the direct loop.
void gb_screen_crowded(const gb_screen &screen, gb_screen_batch batch, gb_crowd_list list,
                       const gb_call *call);

#endif
