// One query as the exact stages see it: its raw point and its candidates.
#ifndef GB_SCREEN_QUERY_CUH
#define GB_SCREEN_QUERY_CUH

#include "engines/metric.cuh"
#include "engines/screen/points.cuh"
#include "engines/selection/topk.cuh"

// An *index* counts from the start of the query's chunk.
struct gb_query {
    int slot, number;
    int row; // of the queries and the outputs
    int index, chunk_start;
    gb_positions span;
};

static inline __device__ gb_query gb_query_of(const gb_screen &screen, gb_screen_batch batch,
                                              int slot)
{
    const gb_search &search = screen.task.search;
    const int number = static_cast<int>(batch.first) + slot;
    const int row = screen.task.self ? screen.row_at(number) : number;
    const int chunk = search.chunks == 1 ? 0 : row / static_cast<int>(search.queries);
    return {slot,
            number,
            row,
            row - chunk * static_cast<int>(search.queries),
            chunk * static_cast<int>(search.points),
            screen.span(number)};
}

// Whether a row of the query's chunk lies outside its Theiler window.
static inline __device__ bool gb_admits(const gb_screen &screen, const gb_query &query, int row)
{
    return gb_outside_window(screen.task.search.theiler, query.index, row - query.chunk_start);
}

// The sum of a pair's terms as the stages compare it: a squared distance, or minus a product. A NaN
// becomes infinity, so that bad input still gives indices of real rows, and -0 becomes 0.
template <typename Real>
static __device__ __forceinline__ Real gb_closed_sum(const gb_screen_task &task, Real sum)
{
    return task.metric != GB_COSINE ? fmin(sum + 0, static_cast<Real>(INFINITY))
           : isnan(sum)             ? 2
                                    : fmin(sum, Real{4});
}

// A word that rises with a closed sum. In f64 it has the high word alone.
template <typename Real> static __device__ __forceinline__ uint32_t gb_distance_key(Real sum)
{
    constexpr bool single = std::is_same_v<Real, float>;
    return gb_ordered_bits(single ? __float_as_int(sum) : __double2hiint(sum)) ^ INT32_MIN;
}

// The greatest closed sum with a key. It is infinite for all keys beyond that of infinity.
template <typename Real> static __device__ __forceinline__ Real gb_key_distance(uint32_t key)
{
    constexpr bool single = std::is_same_v<Real, float>;
    const int bits = gb_ordered_bits(key ^ INT32_MIN);
    const Real sum = single ? __int_as_float(bits) : __hiloint2double(bits, bits < 0 ? 0 : -1);
    return fmin(sum, static_cast<Real>(INFINITY));
}

template <typename Real>
static __device__ __forceinline__ Real gb_distance_of(const gb_screen_task &task, Real sum)
{
    return task.metric == GB_COSINE ? sum / 2 : gb_metric_finish(task.metric, sum);
}

// Adds a lane's pieces of a query and of some rows to their sums.
template <typename Real, int Rows, int Terms>
static __device__ __forceinline__ void gb_add_terms(Real (&sums)[Rows], const gb_screen &screen,
                                                    int query_row, const int (&rows)[Rows],
                                                    Real (&own)[Terms], Real (&terms)[Rows][Terms])
{
    const auto add = [&](auto metric) {
#pragma unroll
        for (int i = 0; i < Terms * Rows; i++) {
            sums[i % Rows] = gb_metric_step<metric.value>(sums[i % Rows], own[i / Rows],
                                                          terms[i % Rows][i / Rows]);
        }
    };
    if (screen.task.metric == GB_INNER_PRODUCT) {
        add(std::integral_constant<gb_metric, GB_INNER_PRODUCT>{});
        return;
    }
    if (screen.task.metric == GB_COSINE) {
        const auto to_unit = [](Real(&values)[Terms], gb_unit<Real> unit) {
#pragma unroll
            for (Real &value : values) {
                value = unit.of(value);
            }
        };
        to_unit(own, gb_units<Real>(screen.queries)[query_row]);
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            to_unit(terms[i], gb_units<Real>(screen.x)[rows[i]]);
        }
    }
    add(std::integral_constant<gb_metric, GB_SQEUCLIDEAN>{});
}

// Each team of a warp measures the closed sums to some rows of x, and each of its lanes gets them
// all. The order of a sum depends on the number of columns alone, so identical rows get identical
// distances.
template <typename Storage, int Rows, typename Real>
static __device__ __forceinline__ void gb_measure(Real (&distances)[Rows], const gb_screen &screen,
                                                  const gb_query &query, const int (&rows)[Rows])
{
    constexpr int WIDTH = Storage::ALIGNED ? Storage::WIDTH : 1, LOADS = Storage::ALIGNED ? 4 : 8;
    constexpr int PASS = GB_TEAM * WIDTH;
    using Loaded =
        std::conditional_t<Storage::ALIGNED, typename Storage::Packet, typename Storage::Element>;
    const gb_screen_task &task = screen.task;
    const auto *point = Storage::row(task.queries, query.row);
    const int cols = static_cast<int>(task.x.cols);
    const auto widen = [&](Real(&values)[LOADS * WIDTH], const Loaded(&loaded)[LOADS]) {
#pragma unroll
        for (int i = 0; i < LOADS * WIDTH; i++) {
            if constexpr (Storage::ALIGNED) {
                values[i] = Storage::widen(task, loaded[i / WIDTH]).values[i % WIDTH];
            } else {
                values[i] = Storage::widen(task, loaded[i]);
            }
        }
    };
    Real sums[Rows] = {};
#pragma unroll 1
    for (int first = threadIdx.x % GB_TEAM * WIDTH; first < cols; first += LOADS * PASS) {
        Loaded own_loaded[LOADS] = {}, loaded[Rows][LOADS] = {};
#pragma unroll
        for (int load = 0; load < LOADS; load++) {
            if (load == 0 || first + load * PASS < cols) {
#pragma unroll
                for (int i = 0; i < Rows; i++) {
                    const auto *row = Storage::row(task.x, rows[i]) + first;
                    loaded[i][load] = *reinterpret_cast<const Loaded *>(row + load * PASS);
                }
                own_loaded[load] = *reinterpret_cast<const Loaded *>(point + first + load * PASS);
            }
        }
        Real own[LOADS * WIDTH], terms[Rows][LOADS * WIDTH];
        widen(own, own_loaded);
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            widen(terms[i], loaded[i]);
        }
        gb_add_terms(sums, screen, query.row, rows, own, terms);
    }
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        distances[i] = gb_closed_sum(task, gb_sum_lanes(sums[i], GB_TEAM));
    }
}

// The neighbour's index is its row in all of x. Only bad input can leave a rank without one.
template <typename Real>
static __device__ void gb_write_neighbour(const gb_screen_task &task, const gb_query &query,
                                          int rank, gb_neighbour<Real> neighbour)
{
    static_cast<int64_t *>(task.indices.data)[query.row * task.indices.stride + rank] =
        neighbour.index == INT32_MAX ? 0 : neighbour.index - query.chunk_start;
    if (task.distances.data) {
        static_cast<Real *>(task.distances.data)[query.row * task.distances.stride + rank] =
            gb_distance_of(task, neighbour.distance);
    }
}

template <typename Real>
static inline __device__ Real gb_radius_of(const gb_screen_task &task, const gb_query &query)
{
    const int sharing = static_cast<int>(task.queries.rows) / static_cast<int>(task.radius.rows);
    return static_cast<const Real *>(task.radius.data)[query.row / sharing];
}

template <typename Real>
static inline __device__ bool gb_within_radius(const gb_screen_task &task, Real sum, Real radius)
{
    const Real distance = gb_distance_of(task, sum);
    return task.inclusive ? distance <= radius : distance < radius;
}

static inline __device__ void gb_list_crowded(const gb_screen &screen, gb_screen_batch batch,
                                              gb_crowd_list list, gb_crowded_query query)
{
    screen.crowd.found[list][atomicAdd(&batch.counters->crowded[list], 1)] = query;
}

static inline __device__ void gb_list_whole_span(const gb_screen &screen, gb_screen_batch batch,
                                                 const gb_query &query)
{
    gb_list_crowded(screen, batch, GB_WHOLE_SPAN,
                    {query.slot, 0, static_cast<uint32_t>(query.chunk_start)});
}

#endif
