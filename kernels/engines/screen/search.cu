// Runs the stages, on one batch of queries after another.
#include "engines/screen/search.cuh"

#include "engines/screen/margin.h"
#include "engines/screen/records.cuh"
#include "engines/screen/stages.cuh"

enum { BATCH_MIB, RANK_COST, METHOD, PRECISION };

static const char *const methods[] = {"auto",  "all",      "stream", "once",
                                      "twice", "mirrored", "assign", nullptr};
static const char *const precisions[] = {"auto", "int8", "f16", "reflected", nullptr};

constexpr gb_key batch_key = {
    .name = "batch_mib",
    .type = GB_INTEGER,
    .min = 0,
    .max = 65536,
    .fallback = "3072",
    .help = "workspace for the queries that are searched together; 0 takes one tile at a time"};

const gb_key gb_screen_tuning[] = {
    batch_key,
    {.name = "rank_cost",
     .type = GB_INTEGER,
     .min = 1,
     .max = 1e6,
     .fallback = "500",
     .help = "scanned pairs that take as long as one marked row; sets the sample's size"},
    {.name = "method",
     .type = GB_CHOICE,
     .fallback = "auto",
     .choices = methods,
     .help = "how the rows to measure are found; one that cannot serve the shape is ignored"},
    {.name = "precision",
     .type = GB_CHOICE,
     .fallback = "auto",
     .choices = precisions,
     .help = "of the rough scans; one that cannot serve the shape is ignored"},
    {},
};

const gb_key gb_screen_count_tuning[] = {batch_key, {}};

gb_screen_task gb_screen_tuned(gb_screen_task task, const gb_call *call)
{
    task.index = call->index;
    task.index_bytes = call->index_bytes;
    task.batch_mib = call->tuning[BATCH_MIB];
    if (task.k > 0) {
        task.rank_cost = call->tuning[RANK_COST];
        task.method = static_cast<gb_screen_method>(call->tuning[METHOD]);
        task.precision = static_cast<gb_screen_precision>(call->tuning[PRECISION]);
    }
    return task;
}

const char *gb_screen_refuse(const gb_screen_task &task, const gb_hardware *hardware)
{
    if (task.metric == GB_CHEBYSHEV || task.metric == GB_MANHATTAN) {
        return "this metric cannot be screened by a matrix product";
    }
    if (task.x.cols > GB_HALF_MAX_COLUMNS) {
        return "the margin is proven for at most 262144 columns";
    }
    if (std::max(task.x.rows, task.queries.rows) >
        INT32_MAX - GB_MAX_RUN_TILES * GB_TILE_POSITIONS) {
        return "the rows, padded to whole tiles, cannot be counted in 32 bits";
    }
    if (2 * task.k + GB_WARP > gb_screen_longest_queue(task, hardware)) {
        return "k is too large for a query's neighbours to fit in shared memory";
    }
    return nullptr;
}

static void choose_frame(const gb_screen &screen, const gb_call *call)
{
    gb_screen_frame(screen, call);
    if (screen.byte_rows_limit > 0 || screen.may_reflect) {
        gb_screen_trial(screen, call);
    }
}

static void fold_norms(const gb_screen &screen, const gb_call *call)
{
    if (screen.folded_slabs) {
        screen.task.scanner->fold_norms(screen, call);
    }
}

static void round_points(const gb_screen &screen, const gb_call *call)
{
    gb_screen_round(screen, call);
    if (screen.copies.slots > 0) {
        gb_screen_copies(screen, call);
    }
    fold_norms(screen, call);
}

gb_status gb_screen_build(const gb_screen_task &task, const gb_call *call, gb_error *error)
{
    gb_carver index = {task.index}, workspace = {call->workspace};
    const gb_screen screen = gb_screen_plan_index(task, &index, &workspace);
    choose_frame(screen, call);
    round_points(screen, call);
    return gb_launched(error);
}

static gb_screen_batch batch_of(const gb_screen &screen, int64_t number)
{
    const int64_t first = number * screen.batch_queries;
    return {first, std::min(screen.batch_queries, screen.task.queries.rows - first),
            screen.counters + number};
}

static void rank_batch(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    if (screen.unsettled) {
        gb_screen_teams(screen, batch, call);
    }
    gb_screen_rank(screen, batch, call);
    if (screen.crowd.pieces > 0) {
        gb_screen_crowded(screen, batch, GB_CANDIDATES, call);
    }
    if (screen.guesses()) {
        gb_screen_crowded(screen, batch, GB_WHOLE_SPAN, call);
    }
}

static void search_batch(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    if (screen.method == GB_SCREEN_STREAM) {
        (screen.indexed ? gb_screen_stream_index : gb_screen_stream)(screen, call);
    } else if (screen.assigns) {
        screen.task.scanner->assign(screen, batch, call);
    } else {
        screen.task.scanner->seeds(screen, batch, call);
    }
    if (screen.method == GB_SCREEN_TWICE) {
        gb_screen_rank_seeds(screen, batch, call);
        screen.task.scanner->marks(screen, batch, call);
    }
    rank_batch(screen, batch, call);
}

static void count_batch(const gb_screen &screen, gb_screen_batch batch, const gb_call *call)
{
    gb_screen_count_thresholds(screen, batch, call);
    screen.task.scanner->marks(screen, batch, call);
    gb_screen_count(screen, batch, call);
    if (screen.crowd.pieces > 0) {
        gb_screen_crowded(screen, batch, GB_WHOLE_SPAN, call);
    }
}

// With a mirror, the slots of a batch are a part of the bounds and thresholds of all queries.
static gb_screen part_for(gb_screen screen, gb_screen_batch batch)
{
    screen.bounds += batch.first;
    screen.thresholds += batch.first;
    return screen;
}

// All bounds are found first, in the shuffled order.
static void search_mirrored(const gb_screen &screen, const gb_call *call)
{
    gb_screen shuffled = screen;
    shuffled.order = nullptr;
    shuffled.mirror = {};
    choose_frame(shuffled, call);
    round_points(shuffled, call);
    for (int64_t number = 0; number < screen.batches; number++) {
        const gb_screen_batch batch = batch_of(screen, number);
        screen.task.scanner->seeds(shuffled, batch, call);
        gb_screen_rank_seeds(part_for(shuffled, batch), batch, call);
    }
    gb_screen_sort_by_bound(screen, call);
    gb_screen_round(screen, call);
    gb_screen_open_mirror(screen, call);
    fold_norms(screen, call);
    for (int64_t number = screen.batches - 1; number >= 0; number--) {
        const gb_screen_batch batch = batch_of(screen, number);
        gb_screen part = part_for(screen, batch);
        part.run_tiles =
            std::max(screen.run_tiles,
                     gb_screen_scan_run_tiles(screen.task, batch.count, batch.first + batch.count,
                                              call->hardware->processors));
        screen.task.scanner->marks(part, batch, call);
        gb_screen_mirror(part, batch, call);
        rank_batch(part, batch, call);
    }
}

void gb_screen_search(const gb_screen &screen, const gb_call *call)
{
    if (screen.task.metric == GB_COSINE && screen.x.halves.rows == 0) {
        gb_screen_units(screen, call);
    }
    if (screen.method == GB_SCREEN_ALL) {
        gb_screen_rank(screen, {0, screen.task.queries.rows}, call);
        return;
    }
    if (screen.mirrored) {
        search_mirrored(screen, call);
        return;
    }
    if (!screen.indexed) {
        choose_frame(screen, call);
    }
    round_points(screen, call);
    for (int64_t number = 0; number < screen.batches; number++) {
        (screen.task.k > 0 ? search_batch : count_batch)(screen, batch_of(screen, number), call);
    }
}
