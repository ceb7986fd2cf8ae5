#include "engines/screen/plan.cuh"

#include "engines/screen/layout.cuh"
#include "engines/screen/margin.h"
#include "engines/screen/records.cuh"
#include "engines/screen/stages.cuh"

#include <algorithm>
#include <numeric>

// An index takes at most this share of the memory of x in f32.
constexpr double INDEX_SHARE = 0.6;

int gb_screen_longest_queue(const gb_screen_task &task, const gb_hardware *hardware)
{
    return static_cast<int>((hardware->shared_bytes - GB_QUEUE_SPARE_BYTES) /
                            gb_neighbour_bytes(task));
}

// int8 saves about as much as it would take to measure one row in 1500. Short rows gain nothing,
// since their time is that of the epilogue.
static uint64_t byte_rows(const gb_screen_task &task, bool repays_trial, int k, int most)
{
    if (task.x.cols > GB_BYTE_MAX_COLUMNS || task.precision == GB_SCREEN_F16 ||
        task.precision == GB_SCREEN_REFLECTED) {
        return 0;
    }
    if (task.precision == GB_SCREEN_INT8) {
        return UINT64_MAX;
    }
    const int64_t rows = std::min<int64_t>(k + task.search.points / 1500, most);
    return repays_trial && task.x.cols > 32 ? GB_TRIAL_QUERIES * rows : 0;
}

// An index is tried on its own rows, with a common k.
constexpr int INDEX_TRIAL_NEIGHBOURS = 10;

static uint64_t index_byte_rows(const gb_screen_task &task)
{
    return byte_rows(task, task.x.rows * task.x.cols >= 1 << 24, INDEX_TRIAL_NEIGHBOURS, 2048);
}

static bool can_serve(gb_screen_method method, const gb_screen_task &task,
                      const gb_hardware *hardware)
{
    switch (method) {
    case GB_SCREEN_ALL:
        return task.search.points <= gb_screen_longest_queue(task, hardware);
    case GB_SCREEN_STREAM:
        return !task.self && task.search.chunks == 1 &&
               task.queries.rows <=
                   (task.index_bytes > 0 ? GB_INDEX_STREAM_QUERIES : GB_STREAM_QUERIES) &&
               gb_screen_stream_bytes(task) <= hardware->shared_bytes;
    case GB_SCREEN_ONCE: // its sums would start at the level of an inner product
        return task.metric != GB_INNER_PRODUCT && !(task.index_bytes > 0 && index_byte_rows(task));
    case GB_SCREEN_ASSIGN:
        return can_serve(GB_SCREEN_ONCE, task, hardware) && task.scanner->assign && task.k == 1 &&
               !task.self && task.search.theiler < 0 && task.metric != GB_COSINE &&
               task.x.type != GB_F64 && task.x.cols <= GB_ASSIGN_COLUMNS;
    default:
        return method != GB_SCREEN_BY_SHAPE;
    }
}

// One scan loses nothing where few records hold two of a query's neighbours. But its epilogue is
// slow and it writes every record, so over many rows it takes longer than a sample and a second.
static gb_screen_method choose_method(const gb_screen_task &task, const gb_hardware *hardware)
{
    if (task.k == 0) {
        return GB_SCREEN_COUNT;
    }
    if (can_serve(task.method, task, hardware)) {
        return task.method == GB_SCREEN_MIRRORED ? GB_SCREEN_TWICE
               : task.method == GB_SCREEN_ASSIGN ? GB_SCREEN_ONCE
                                                 : task.method;
    }
    const int64_t points = task.search.points, records = points / GB_RECORD_ELEMENTS;
    // A warp measures 8 rows of 128 columns in a round, and 16 rounds take as long as a screen.
    const double rounds = static_cast<double>(points * gb_ceil_div(task.x.cols, 128)) / 8 *
                          std::max<int64_t>(task.queries.rows, hardware->processors) /
                          (GB_MAX_RANK_WARPS * hardware->processors);
    if (rounds <= 16 && can_serve(GB_SCREEN_ALL, task, hardware)) {
        return GB_SCREEN_ALL;
    }
    // Fewer tiles than this would leave most of the device's warps without one.
    const bool fills_device = points >= 4 * GB_TILE_POSITIONS * hardware->processors;
    if ((fills_device || task.index_bytes > 0) && records >= 8 * task.k &&
        can_serve(GB_SCREEN_STREAM, task, hardware)) {
        return GB_SCREEN_STREAM;
    }
    const bool little_work = points <= 3 << 13 || task.pairs() <= 0x1p26;
    const bool enough =
        task.k == 1 || records * (points <= 1 << 13 ? GB_FINE_SEEDS : 1) >= 8 * task.k;
    const bool once =
        little_work && enough && !task.classes && can_serve(GB_SCREEN_ONCE, task, hardware);
    return once ? GB_SCREEN_ONCE : GB_SCREEN_TWICE;
}

// Steps of the golden section of a chunk spread every run of positions evenly over it. So the first
// rows are a fair sample of sorted data too, and neighbours seldom share a record.
static gb_shuffle plan_shuffle(const gb_search &search, bool wanted)
{
    int64_t step = wanted ? llround(static_cast<double>(search.points) * (sqrt(5.0) - 1) / 2) : 1;
    while (std::gcd(step, search.points) != 1) {
        step++;
    }
    step %= search.points;
    return {static_cast<uint32_t>(search.points), static_cast<uint32_t>(step),
            static_cast<uint32_t>((step << 32) / search.points), search.chunks > 1};
}

// The r-th nearest of a sample of s in n rows leaves about r n / s rows to mark, and the total cost
// is least near s = sqrt(rank_cost r n). With r = k the bound is certain. A lower r is a guess,
// which fails if r of the k nearest lie in the sample. It is chosen so that about one query in a
// million does, and is then searched by the direct loop.
static void plan_sample(gb_screen *screen)
{
    constexpr double deviations = 4.75, skew = (deviations * deviations - 1) / 6;
    const gb_screen_task &task = screen->task;
    const double n = static_cast<double>(task.search.points), k = task.k;
    // A pair takes longer in proportion to its columns, and a mark does not.
    const double mark_cost =
        static_cast<double>(task.rank_cost) * std::min(256.0 / task.x.cols, 1.0);
    const double usual_rank = std::min(k, 5 + 1.2 * sqrt(k));
    const double rows = std::min(n, ceil(sqrt(mark_cost * usual_rank * n)));
    const double expected = k * rows / n;
    const double guess = expected + deviations * sqrt(expected * (1 - rows / n)) + skew;
    screen->seed_rows = static_cast<int64_t>(rows);
    screen->seed_neighbours = static_cast<int>(task.classes ? k : std::min(k, guess));

    // A row in the Theiler window may take a seed's place too.
    const int64_t taken = screen->seed_neighbours +
                          gb_window_rows(task.search) * screen->seed_rows / task.search.points;
    const bool enough = screen->seed_rows / GB_RECORD_ELEMENTS >= GB_SEEDS_PER_NEIGHBOUR * taken;
    screen->record_seeds = enough && !task.classes ? 1 : GB_FINE_SEEDS;
}

// A mirror saves nearly half of the scan for marks, and costs a sort and more launches. The inboxes
// take up to half as much memory as a batch, and must have room for the rows that a query usually
// has within its bound. They get much more if they can, since int8 may mark many times as many.
static void plan_mirror(gb_screen *screen)
{
    const gb_screen_task &task = screen->task;
    const int64_t n = task.x.rows;
    const int64_t usual = screen->seed_neighbours * n / screen->seed_rows;
    const int64_t fitting = (task.batch_mib << 20) / 2 / (n * sizeof(gb_marks));
    const bool pays = task.method == GB_SCREEN_BY_SHAPE && fitting >= usual &&
                      task.pairs() * std::max<int64_t>(task.x.cols, 64) >= 0x1p41;
    screen->mirrored = task.self && task.search.chunks == 1 && !task.classes &&
                       (pays || task.method == GB_SCREEN_MIRRORED);
    screen->mirror.room = GB_INBOX_QUERIES * std::min({fitting, 16 * usual, n, int64_t{1} << 13});
}

// Two neighbours in one record make all of its rows candidates, so it is cut up where that is
// common.
static void plan_single_scan(gb_screen *screen)
{
    const gb_screen_task &task = screen->task;
    const bool scarce = task.search.points / GB_RECORD_ELEMENTS < 24 * (task.k - 1);
    screen->seed_rows = task.search.points;
    screen->seed_neighbours = task.k;
    screen->record_seeds = scarce && screen->method == GB_SCREEN_ONCE ? GB_FINE_SEEDS : 1;
}

// A block that assigns scans all tiles for its strip, so too few strips would leave others idle.
// Times are in tiles, and the stages that it saves take about as long as ten.
static void plan_assignment(gb_screen *screen, const gb_hardware *hardware)
{
    const gb_screen_task &task = screen->task;
    const int64_t strips = gb_ceil_div(task.queries.rows, GB_TILE_QUERIES);
    const int64_t tiles = gb_ceil_div(task.search.points, GB_TILE_POSITIONS);
    const bool pays =
        task.method == GB_SCREEN_BY_SHAPE &&
        gb_round_up(strips, hardware->processors) * (tiles + 3) <= strips * (tiles + 10);
    screen->assigns = screen->method == GB_SCREEN_ONCE &&
                      can_serve(GB_SCREEN_ASSIGN, task, hardware) &&
                      (pays || task.method == GB_SCREEN_ASSIGN);
}

// A query gets more warps where queries are too few to fill the device, or their queues too long
// for many to share a multiprocessor.
static void plan_blocks(gb_screen *screen, const gb_hardware *hardware)
{
    const gb_screen_task &task = screen->task;
    const int64_t spare = int64_t{GB_MAX_RANK_WARPS} * hardware->processors / task.queries.rows;
    const int64_t useful =
        gb_ceil_div(task.search.points, screen->method == GB_SCREEN_ALL ? 8 : 2048);
    const int64_t for_few = std::clamp<int64_t>(std::min(spare, useful), 1, GB_MAX_RANK_WARPS);
    const int64_t usual =
        std::clamp<int64_t>(2 * task.x.cols, 512, 2048) * (1 + for_few / 4) + 5 * task.k;
    // A queue that holds every row saves the launches of the direct loop.
    const int64_t points = task.search.points;
    const int64_t wanted = screen->method == GB_SCREEN_ALL ? points
                           : points <= 2 * usual           ? std::max(usual, points)
                                                           : usual;
    const int longest = gb_screen_longest_queue(task, hardware);
    screen->queue_rows = static_cast<int>(std::min<int64_t>(wanted, longest));
    const int64_t for_long = int64_t{GB_MAX_RANK_WARPS} * screen->queue_rows / longest + 1;
    screen->rank_warps =
        static_cast<int>(std::clamp<int64_t>(for_long, for_few, GB_MAX_RANK_WARPS));
}

// A query is likely to fill two groups with others that have its candidates, once it has so many.
// The direct loop is then faster, though for short rows only if they are many more.
static int shared_rows(const gb_screen_task &task)
{
    const int64_t filling = 2 * GB_CROWD_QUERIES * task.search.points / task.search.queries;
    const int64_t least = (1024 + 10 * task.k) * std::clamp<int64_t>(256 / task.x.cols, 1, 4);
    return static_cast<int>(std::min(std::max(filling, least), task.search.points));
}

// Only one seed a record is kept in int8.
static uint64_t byte_rows_limit(const gb_screen &screen)
{
    const gb_screen_task &task = screen.task;
    if (screen.indexed) {
        return index_byte_rows(task);
    }
    const bool repays_trial = task.pairs() * task.x.cols >= 0x1p35;
    return screen.method == GB_SCREEN_TWICE && screen.record_seeds == 1
               ? byte_rows(task, repays_trial, task.k, screen.queue_rows)
               : 0;
}

// An index does not reflect, since its later queries may lie far from every row.
static bool may_reflect(const gb_screen &screen)
{
    const gb_screen_task &task = screen.task;
    const bool repays_trial = task.precision == GB_SCREEN_BY_DATA &&
                              task.pairs() * std::max<int64_t>(task.x.cols, 64) >= 0x1p34;
    return screen.method == GB_SCREEN_TWICE && !screen.indexed && task.metric != GB_INNER_PRODUCT &&
           task.x.cols <= GB_BYTE_MAX_COLUMNS &&
           (repays_trial || task.precision == GB_SCREEN_REFLECTED);
}

static gb_screen plan_method(const gb_screen_task &task, const gb_hardware *hardware)
{
    gb_screen screen = {
        .task = task, .method = choose_method(task, hardware), .indexed = task.index_bytes > 0};
    if (screen.method == GB_SCREEN_TWICE) {
        plan_sample(&screen);
        plan_mirror(&screen);
    } else if (screen.method != GB_SCREEN_COUNT) {
        plan_single_scan(&screen);
        plan_assignment(&screen, hardware);
    }
    plan_blocks(&screen, hardware);
    screen.byte_rows_limit = byte_rows_limit(screen);
    screen.shared_rows = shared_rows(task);
    screen.may_reflect = may_reflect(screen);
    return screen;
}

// The searches that an index cannot serve are small, or so large that rounding x adds little.
static bool index_serves(const gb_screen &screen)
{
    const gb_screen_task &task = screen.task;
    return screen.method != GB_SCREEN_ALL && !task.self && task.search.chunks == 1 &&
           task.k + gb_window_rows(task.search) <= GB_INDEX_COPIES &&
           (screen.byte_rows_limit == 0 || screen.record_seeds == 1);
}

gb_screen gb_screen_plan(gb_screen_task task, const gb_hardware *hardware, gb_carver *carver)
{
    task.self &= task.metric != GB_INNER_PRODUCT; // whose queries are not rounded as rows are
    gb_screen screen = plan_method(task, hardware);
    if (screen.indexed && !index_serves(screen)) {
        task.index_bytes = 0;
        screen = plan_method(task, hardware);
    }
    screen.shuffle = plan_shuffle(task.search, screen.rounds_x() && task.k > 0);
    gb_screen_lay_out(&screen, hardware, carver);
    return screen;
}

gb_screen gb_screen_plan_index(gb_screen_task task, gb_carver *index, gb_carver *workspace)
{
    task.queries = task.x;
    task.search = gb_search_of(task.x.rows, task.x.rows, 1, 0);
    task.self = false;
    task.k = INDEX_TRIAL_NEIGHBOURS;
    gb_screen screen = {.task = task, .method = GB_SCREEN_TWICE};
    screen.byte_rows_limit = index_byte_rows(task);
    screen.shuffle = plan_shuffle(task.search, true);
    gb_screen_lay_out_index(&screen, index, workspace);
    return screen;
}

size_t gb_screen_index_bytes(const gb_screen_task &task)
{
    gb_carver index = {}, workspace = {};
    gb_screen_plan_index(task, &index, &workspace);
    const double most = INDEX_SHARE * sizeof(float) * task.x.rows * task.x.cols;
    return task.search.chunks == 1 && index.bytes <= most ? index.bytes : 0;
}
