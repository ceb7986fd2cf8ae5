#include "engines/screen/layout.cuh"

#include "engines/screen/folded_norms.h"
#include "engines/screen/records.cuh"
#include "engines/screen/stages.cuh"
#include "engines/selection/topk.cuh"

#include <algorithm>

// A batch scans its own positions in full, so with a mirror there are about so many or more.
constexpr int MIRROR_BATCHES = 4;
// The batches near the start scan few tiles, in runs up to so many times shorter than the last.
constexpr int MIRROR_RUN_SHORTENING = 8;

static gb_rounded_points carve_points(const gb_screen_task &task, const gb_array &points,
                                      bool rounded, gb_carver *carver)
{
    const gb_packed halves =
        gb_carve_packed(carver, rounded ? points.rows : 0, gb_ceil_div(points.cols, GB_SLAB_TERMS));
    const size_t unit_bytes = task.metric == GB_COSINE ? 2 * gb_real_bytes(task) : 0;
    return {halves,
            {halves.data, halves.rows, (halves.slabs + 1) / 2},
            gb_carve_bytes(carver, points.rows * unit_bytes)};
}

// What is made of x alone, which is all of an index.
static void carve_x(gb_screen *screen, bool rounded, gb_carver *carver)
{
    const gb_screen_task &task = screen->task;
    if (screen->method != GB_SCREEN_ALL) {
        screen->centre = gb_carve_bytes(carver, gb_centre_columns(task) * gb_real_bytes(task));
        screen->frame = gb_carve<gb_frame>(carver, 1);
    }
    screen->x = carve_points(task, task.x, rounded, carver);
    screen->row_norms = gb_carve<uint32_t>(carver, screen->x.halves.rows);
}

// What an inner product has for norms is more than the digits hold. And for a few strips of queries
// in an index, writing the digits would take longer than they save.
static bool folds_norms(const gb_screen &screen)
{
    const gb_screen_task &task = screen.task;
    return screen.byte_rows_limit > 0 && task.scanner->fold_norms &&
           gb_folding_of(task.x.cols).digits > 0 && task.metric != GB_INNER_PRODUCT &&
           (!screen.indexed || task.queries.rows > 2 * GB_TILE_QUERIES);
}

static void carve_queries(gb_screen *screen, bool rounded, gb_carver *carver)
{
    const gb_screen_task &task = screen->task;
    screen->queries = task.self
                          ? screen->x
                          : carve_points(task, task.queries, rounded && !screen->assigns, carver);
    const int64_t count = rounded ? task.queries.rows : 0;
    screen->query_norms = gb_carve<uint32_t>(carver, count);
    if (screen->byte_rows_limit > 0) {
        screen->query_residuals = gb_carve<float>(carver, count);
    }
    if (folds_norms(*screen)) {
        screen->folded_slabs = gb_carve<uint4>(carver, 2 * screen->x.bytes.rows);
    }
    if (task.metric == GB_INNER_PRODUCT) {
        screen->product_queries = gb_carve<gb_product_query>(carver, count);
    }
}

template <typename Element>
static gb_matrix<Element> carve_rows(gb_carver *carver, int64_t rows, int64_t cols)
{
    return {gb_carve<Element>(carver, rows * cols), rows, cols, cols};
}

// The most tiles that so many positions can touch, wherever in a tile they begin.
static int64_t tiles_of(const gb_screen_task &task, int64_t positions)
{
    return gb_ceil_div(positions, GB_TILE_POSITIONS) + (task.search.chunks > 1 || task.classes);
}

static void carve_batch(gb_screen *screen, const gb_hardware *hardware, gb_carver *carver)
{
    const gb_screen_task &task = screen->task;
    const bool marking = screen->method == GB_SCREEN_TWICE || screen->method == GB_SCREEN_COUNT;
    const int64_t tiles = tiles_of(task, task.search.points);
    const int64_t seeds =
        tiles_of(task, screen->seed_rows) * GB_TILE_RECORDS * screen->record_seeds;
    const int64_t runners_up = marking ? 0 : seeds, marks = marking ? tiles * GB_TILE_RECORDS : 0;
    const int64_t query_bytes = (seeds + runners_up) * sizeof(uint32_t) + marks * sizeof(gb_marks);

    // Batches are whole strips, and about equal.
    const int64_t m = task.queries.rows, strips = gb_ceil_div(m, GB_TILE_QUERIES);
    int64_t fitting = (task.batch_mib << 20) / (query_bytes * GB_TILE_QUERIES);
    if (screen->mirrored) {
        fitting = std::min<int64_t>(fitting, gb_ceil_div(strips, MIRROR_BATCHES));
    }
    const int64_t batches = gb_ceil_div(strips, std::max<int64_t>(fitting, 1));
    const int64_t queries = std::min(m, gb_ceil_div(strips, batches) * GB_TILE_QUERIES);

    screen->batch_queries = queries;
    screen->batches = gb_ceil_div(m, queries);
    screen->counters = gb_carve<gb_screen_counters>(carver, screen->batches);
    screen->seeds = carve_rows<uint32_t>(carver, queries, seeds);
    screen->runners_up = carve_rows<uint32_t>(carver, queries, runners_up);
    if (marking) {
        const int64_t bounded = screen->mirrored ? m : queries;
        screen->run_tiles = gb_ceil_div(
            gb_screen_scan_run_tiles(task, queries, task.search.points, hardware->processors),
            screen->mirrored ? MIRROR_RUN_SHORTENING : 1);
        screen->marks = carve_rows<gb_marks>(carver, queries, marks);
        screen->tallies =
            carve_rows<gb_run_tally>(carver, queries, gb_ceil_div(tiles, screen->run_tiles) + 1);
        screen->bounds = gb_carve<double>(carver, bounded);
        screen->thresholds = gb_carve<uint32_t>(carver, bounded);
        screen->certain_excesses = gb_carve<float>(carver, queries);
    }
    if (screen->assigns) {
        screen->unassigned = gb_carve<int32_t>(carver, queries);
    }
    // A team reads all of a query's seeds for each neighbour.
    const bool suits_teams = screen->method == GB_SCREEN_ONCE && task.k <= GB_TEAM_NEIGHBOURS &&
                             task.search.theiler < 0 && !task.classes && seeds * task.k <= 1024 &&
                             screen->rank_warps == 1;
    if (suits_teams || screen->assigns) {
        screen->unsettled = gb_carve<int32_t>(carver, queries);
    }
}

// There is room for several pieces of work for each block that the device holds, if k is small.
static void carve_crowd(gb_screen *screen, const gb_hardware *hardware, gb_carver *carver)
{
    const gb_screen_task &task = screen->task;
    if (task.search.points <= screen->queue_rows && !screen->guesses()) {
        return;
    }
    const int64_t piece_bytes =
        GB_CROWD_QUERIES * gb_topk_capacity(task.k) * gb_neighbour_bytes(task);
    const int64_t fitting = std::clamp<int64_t>((32 << 20) / piece_bytes, hardware->processors,
                                                16 * hardware->processors);
    const int64_t groups = gb_ceil_div(screen->batch_queries, GB_CROWD_QUERIES);
    // One warp merges the lists of all slices.
    const int slices = static_cast<int>(std::clamp<int64_t>(
        std::min<int64_t>(tiles_of(task, task.search.points) / 2, 4096 / (task.k + 6)), 1, 256));
    const int pieces = static_cast<int>(std::min(fitting, groups * slices));
    const auto list = [&] { return gb_carve<gb_crowded_query>(carver, screen->batch_queries); };
    screen->crowd = {{list(), list()},
                     list(),
                     pieces,
                     slices,
                     gb_carve_bytes(carver, task.k > 0 ? pieces * piece_bytes : 0),
                     gb_carve<int32_t>(carver, pieces)};
}

static void carve_copies(gb_screen *screen, int64_t needed, gb_carver *carver)
{
    constexpr int64_t most_buckets = 1 << 18, most_slots = 1 << 12, most_needed = 1 << 11;
    if (needed > most_needed) {
        return;
    }
    const int64_t rows = screen->task.x.rows;
    gb_copy_table &table = screen->copies;
    table = {most_slots, static_cast<int>(needed), gb_carve<uint32_t>(carver, rows),
             gb_carve<bool>(carver, rows)};
    while (table.slots * needed > most_buckets) {
        table.slots /= 2;
    }
    table.originals = gb_carve<int32_t>(carver, table.words());
    if (table.originals) {
        table.lowest_rows = reinterpret_cast<uint32_t *>(table.originals + table.slots);
    }
}

static void carve_mirror(gb_screen *screen, gb_carver *carver)
{
    const int rows = static_cast<int>(screen->task.x.rows);
    const int inboxes = static_cast<int>(gb_ceil_div(rows, GB_INBOX_QUERIES));
    const int64_t batch_inboxes = gb_ceil_div(screen->batch_queries, GB_INBOX_QUERIES);
    const int room = screen->mirror.room;
    screen->order = gb_carve<int32_t>(carver, rows);
    screen->mirror = {
        .strip_rows = gb_carve<int32_t>(carver, gb_ceil_div(rows, GB_TILE_QUERIES)),
        .headrooms = gb_carve<float>(carver, rows),
        .inboxes = inboxes,
        .room = room,
        .sent = gb_carve<gb_marks>(carver, gb_ceil_div(inboxes, 2) * room),
        .sent_counts = gb_carve<int32_t>(carver, inboxes),
        .received = gb_carve<gb_marks>(carver, batch_inboxes * room),
        .shares = gb_carve<gb_positions>(carver, batch_inboxes * GB_INBOX_QUERIES),
        .sorter = gb_carve_sorter<float>(carver, rows),
        .keys = gb_carve<uint32_t>(carver, rows),
        .sorted_keys = gb_carve<uint32_t>(carver, rows),
        .rows = gb_carve<int32_t>(carver, rows),
        .hidden = gb_carve<bool>(carver, rows),
    };
}

void gb_screen_lay_out(gb_screen *screen, const gb_hardware *hardware, gb_carver *carver)
{
    const gb_screen_task &task = screen->task;
    const bool screened = screen->method != GB_SCREEN_ALL;
    if (task.classes) {
        screen->order = gb_carve<int32_t>(carver, task.x.rows);
        screen->spans = gb_carve<gb_positions>(carver, task.queries.rows);
    }
    gb_carver index = {task.index};
    carve_x(screen, screen->rounds_x(), screen->indexed ? &index : carver);
    carve_queries(screen, screened, carver);
    if (screened) {
        carve_batch(screen, hardware, carver);
        carve_crowd(screen, hardware, carver);
    }
    if (screen->mirrored) {
        carve_mirror(screen, carver);
    }
    // Copies are looked for where measuring them all could take much longer than looking.
    if (screen->rounds_x() && task.k > 0 && !screen->indexed && !task.classes &&
        task.pairs() >= 0x1p24) {
        carve_copies(screen, task.k + gb_window_rows(task.search), carver);
    }
}

void gb_screen_lay_out_index(gb_screen *screen, gb_carver *index, gb_carver *workspace)
{
    carve_x(screen, true, index);
    carve_copies(screen, GB_INDEX_COPIES, workspace);
}
