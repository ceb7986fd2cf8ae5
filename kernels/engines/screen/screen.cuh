// What the stages of a screened search share: its task, and the pieces of its workspace.
//
// The scans may see the rows of x in a shuffled order. A *position* is a place in that order. A
// query's *number* is its place among the rounded queries, and its *slot* its place in a batch.
#ifndef GB_SCREEN_SCREEN_CUH
#define GB_SCREEN_SCREEN_CUH

#include "engines/product/operands/packed.cuh"
#include "engines/radix_sort.cuh"
#include "engines/screen/product_margin.h"
#include "engines/search.h"

#include <gpubench/metric.h>

// How the rows that need measuring are found.
enum gb_screen_method {
    GB_SCREEN_BY_SHAPE, // in a task only: whichever of the others is fastest
    GB_SCREEN_ALL,      // there are so few that all are measured
    GB_SCREEN_STREAM,   // as GB_SCREEN_ONCE, but x is rounded as it is read
    GB_SCREEN_ONCE,     // one scan keeps the two best scores of every record
    GB_SCREEN_TWICE,    // a scan of a sample gives a threshold, and a scan of all marks by it
    GB_SCREEN_MIRRORED, // in a task only: GB_SCREEN_TWICE with a gb_mirror
    GB_SCREEN_ASSIGN,   // in a task only: GB_SCREEN_ONCE by the scanner's `assign`
    GB_SCREEN_COUNT,    // the radius gives the threshold
};

enum gb_screen_precision { GB_SCREEN_BY_DATA, GB_SCREEN_INT8, GB_SCREEN_F16, GB_SCREEN_REFLECTED };

struct gb_scanner;

struct gb_screen_task {
    const gb_scanner *scanner; // for the host alone
    gb_array x, queries;
    gb_search search;
    int64_t metric;
    bool self;    // the queries are x, and are numbered by their positions
    bool classes; // the caller narrows the spans, so they may be of any length

    // Neighbours. `distances` may be absent.
    int k;
    gb_array indices, distances;

    // Counts, where k is 0.
    gb_array radius, counts;
    bool inclusive;

    // What gb_screen_build made of x, if anything.
    void *index;
    size_t index_bytes;

    int64_t batch_mib; // room for the records of the queries that are searched together
    int64_t rank_cost; // scanned pairs that take as long as one mark
    gb_screen_method method;
    gb_screen_precision precision;

    double pairs() const
    {
        return static_cast<double>(search.points) * static_cast<double>(queries.rows);
    }
};

// The positions of a query's candidates. Neither end falls from one query to the next.
struct alignas(8) gb_positions {
    int32_t begin, end;

    __device__ bool hold(int64_t position) const
    {
        return position >= begin && position < end;
    }
};

// Goes through each chunk in steps that have no factor in common with its size.
struct gb_shuffle {
    uint32_t points, step;
    uint32_t step_fraction; // step / points, in units of 2^-32
    bool chunked;

    __device__ int row_at(uint32_t position) const
    {
        const uint32_t place = chunked ? position % points : position;
        // The quotient may be one too small.
        const uint32_t rest = place * step - __umulhi(place, step_fraction) * points;
        return static_cast<int>(position - place + min(rest, rest - points));
    }
};

// What the trial's queries have found so far about reflecting the points. See reflection.cuh.
struct gb_reflection_tally {
    unsigned queries;
    unsigned plain_rows, reflected_rows; // that f16 would leave to measure, among those tried
    float widest;                        // the greatest distance of a query from its nearest row
    float longest;                       // and from the centre
};

// What the device finds out about the points before it rounds them.
struct gb_frame {
    double half_scale, byte_scale;
    unsigned long long byte_rows; // that int8 would leave to measure, in all the trial's queries
    float largest_residual;       // of a row of x in int8
    float longest_row;            // of the rounded ones, for inner products
    gb_reflection_tally tally;
    bool reflects; // in f16 the points are reflected, in place of being centred and clamped
};

// Points as the tensor cores see them. Both precisions share their memory.
struct gb_rounded_points {
    gb_packed halves, bytes;
    void *units; // by cosine, a gb_unit for each row
};

// The rows of a record that reached a query's threshold. See records.cuh.
struct alignas(8) gb_marks {
    uint32_t excess_and_record, mask;
};

// What a run of tiles gave a query.
struct alignas(8) gb_run_tally {
    int32_t marked_records;
    int32_t certain_rows; // within the radius, and so counted instead of marked
};

// What lets a self search scan a pair once for both of its rows. See mirror.cu. A mark that is sent
// has the receiver's place in its inbox for a record, and the sender's position for a mask.
struct gb_mirror {
    int32_t *strip_rows; // how many positions each strip scans; null if there is no mirror
    float *headrooms;    // one a query
    int inboxes, room;   // two inboxes share the room
    gb_marks *sent;
    int32_t *sent_counts; // one an inbox

    // The marks that were sent to a batch, and which of them each query has.
    gb_marks *received;
    gb_positions *shares;

    gb_sorter sorter;
    uint32_t *keys, *sorted_keys;
    int32_t *rows;
    bool *hidden; // one a row
};

// Rows that are repeated many times. See copies.cu.
struct gb_copy_table {
    int slots;  // a power of two; 0 where copies are not looked for
    int needed; // copies of a row that are enough for any query
    uint32_t *hashes;
    bool *copies;
    int32_t *originals;
    uint32_t *lowest_rows; // right after them

    // Of those two, which start as zeros.
    __host__ __device__ int words() const
    {
        return slots * (1 + needed);
    }
};

// The two lists of queries that are left to the direct loop. Those on the first have too many
// candidates to measure one by one. Those on the second are measured against their whole span.
enum gb_crowd_list { GB_CANDIDATES, GB_WHOLE_SPAN, GB_CROWD_LISTS };

struct gb_crowded_query {
    int32_t slot;
    uint32_t limit;              // its candidates are those with keys up to this
    uint32_t signature;          // likely to be the same for queries with much the same candidates
    uint32_t reach = UINT32_MAX; // the key of a distance that k rows are known to be within
};

struct gb_crowd {
    gb_crowded_query *found[GB_CROWD_LISTS], *grouped;
    int pieces;        // of work that have room for their lists at once
    int most_slices;   // that a group is cut into
    void *lists;       // of neighbours, for each query of each piece
    int32_t *arrivals; // a group's pieces that are finished
};

struct gb_screen_counters {
    int32_t crowded[GB_CROWD_LISTS], unassigned, unsettled;
    int32_t pieces_taken[GB_CROWD_LISTS]; // after the first of each block
    int32_t arrivals[GB_CROWD_LISTS];     // in place of the crowd's, where the batch is one group
};

// Queries that are searched together.
struct gb_screen_batch {
    int64_t first, count;
    gb_screen_counters *counters;
};

struct gb_screen {
    gb_screen_task task;
    gb_screen_method method;
    bool indexed; // the frame, the centre, x and its norms are those of the index
    bool mirrored, assigns, may_reflect;
    int64_t batches, batch_queries;
    int64_t seed_rows; // how much of a span's start the seeds cover
    int record_seeds;
    int seed_neighbours;      // the rank among the seeds that gives the threshold
    int run_tiles;            // of the scan that marks; with a mirror, the least of any batch
    int queue_rows;           // that a block can measure for one query
    int rank_warps;           // in that block
    int shared_rows;          // beyond so many, a query's candidates are likely to be others' too
    uint64_t byte_rows_limit; // int8 is used if frame->byte_rows is below this

    gb_shuffle shuffle;

    // With classes, the caller fills both. A mirror has an order alone, and fills it itself.
    int32_t *order;      // the row of x at each position
    gb_positions *spans; // one a query

    void *centre; // (gb_centre_columns), in the type that the case is computed in
    gb_frame *frame;
    gb_screen_counters *counters; // one a batch
    gb_copy_table copies;

    // A norm is |row|^2 / 2 of the rounded point: a float in f16, and an int32 in int8.
    // product_margin.h says what takes its place in an inner product.
    gb_rounded_points x, queries;
    uint32_t *row_norms; // indexed by gb_norm_place, and huge for rows that must not be found
    uint32_t *query_norms;
    float *query_residuals;
    gb_product_query *product_queries;

    // A row for each query of a batch. With a mirror, all queries have a bound and a threshold.
    gb_matrix<uint32_t> seeds, runners_up;
    gb_matrix<gb_marks> marks;
    gb_matrix<gb_run_tally> tallies;
    double *bounds;       // no less than the squared distance of the k-th neighbour
    uint32_t *thresholds; // typed as the norms are
    float *certain_excesses;
    int32_t *unassigned; // the slots that a scan which assigns leaves to teams; null without one
    int32_t *unsettled;  // the slots that teams leave to blocks; null where there are no teams
    gb_crowd crowd;
    gb_mirror mirror;

    // The last slab of each tile in int8, with the digits of folded_norms.h. It may be absent.
    uint4 *folded_slabs;

    bool rounds_x() const
    {
        return method != GB_SCREEN_ALL && (indexed || method != GB_SCREEN_STREAM);
    }

    // Whether a query may turn out to have fewer than k rows within its bound.
    __host__ __device__ bool guesses() const
    {
        return seed_neighbours < task.k;
    }

    __device__ float padded_columns() const
    {
        return static_cast<float>(gb_round_up(static_cast<int>(task.x.cols), GB_SLAB_TERMS));
    }

    template <typename Real> __device__ const Real *centre_as() const
    {
        return static_cast<const Real *>(centre);
    }

    __device__ bool in_bytes() const
    {
        return byte_rows_limit > 0 && frame->byte_rows < byte_rows_limit;
    }

    __device__ bool reflects() const
    {
        return may_reflect && frame->reflects && !in_bytes();
    }

    __device__ int row_at(int64_t position) const
    {
        return order ? order[position] : shuffle.row_at(static_cast<uint32_t>(position));
    }

    __device__ gb_positions span(int64_t number) const
    {
        if (spans) {
            return spans[number];
        }
        const int points = static_cast<int>(task.search.points);
        const int chunk = task.search.chunks == 1
                              ? 0
                              : static_cast<int>(number) / static_cast<int>(task.search.queries);
        return {chunk * points, chunk * points + points};
    }
};

// The centre has zeros to the end of a slab of either precision.
static inline __host__ __device__ int gb_centre_columns(const gb_screen_task &task)
{
    return static_cast<int>(gb_round_up(task.x.cols, 2 * GB_SLAB_TERMS));
}

static inline size_t gb_real_bytes(const gb_screen_task &task)
{
    return task.x.type == GB_F64 ? sizeof(double) : sizeof(float);
}

// The most rows that a query's Theiler window leaves out.
static inline __host__ __device__ int64_t gb_window_rows(const gb_search &search)
{
    return search.theiler < 0                   ? 0
           : search.theiler < search.points / 2 ? 2 * search.theiler + 1
                                                : search.points;
}

#endif
