// Rounds the points in their frame, to f16 or int8, and lays them out for the tensor cores.
#include "engines/screen/product_query.cuh"
#include "engines/screen/records.cuh"
#include "engines/screen/rounding.cuh"
#include "engines/screen/stages.cuh"

constexpr int ROUND_THREADS = 256, ROUND_TEAMS = ROUND_THREADS / GB_TEAM;
constexpr int ORIGINALS_PER_SLOT = 4; // rows that offer themselves to the table of copies

// A row's way into the frame.
template <typename Real> struct row_frame {
    gb_unit<Real> unit;
    bool centred;
    Real scale;
};

// A lane's share of a row, and then the team's total.
struct row_sums {
    float squares, lost;
    uint32_t hash; // the same for rows that compare equal
};

template <bool Bytes, int Width>
static __device__ __forceinline__ void round_piece(char *to, const float (&values)[Width],
                                                   bool clamping_loses, row_sums &sums)
{
    if constexpr (Bytes) {
        gb_piece<uint8_t, Width> bytes;
#pragma unroll
        for (int j = 0; j < Width; j++) {
            bytes.values[j] = gb_round_byte(values[j], clamping_loses, sums.squares, sums.lost);
        }
        *reinterpret_cast<decltype(bytes) *>(to) = bytes;
    } else {
        gb_piece<uint32_t, Width / 2> pairs;
#pragma unroll
        for (int j = 0; j < Width; j += 2) {
            pairs.values[j / 2] = gb_round_halves(values[j], values[j + 1], sums.squares);
        }
        *reinterpret_cast<decltype(pairs) *>(to) = pairs;
    }
}

// A row with no columns is written as zeros.
template <typename Storage, gb_screen_precision Precision, typename Real>
static __device__ __forceinline__ row_sums round_row(const gb_screen &screen, gb_packed packed,
                                                     int64_t place,
                                                     const typename Storage::Element *row, int cols,
                                                     row_frame<Real> frame)
{
    constexpr int WIDTH = Storage::WIDTH, LOADS = Storage::HALVES && Storage::ALIGNED ? 8 : 4;
    constexpr bool BYTES = Precision == GB_SCREEN_INT8;
    constexpr int TERM_BYTES = BYTES ? 1 : 2, CORE_TERMS = sizeof(uint4) / TERM_BYTES;
    const bool products = screen.task.metric == GB_INNER_PRODUCT;
    row_sums sums = {};
    char *const first_core = reinterpret_cast<char *>(packed.core_row<1>(place, 0));
    const auto round = [&](unsigned col, gb_row_piece<Real> piece) {
        const auto centre = frame.centred ? gb_piece_at<WIDTH>(screen.centre_as<Real>() + col)
                                          : gb_row_piece<Real>{};
        if (screen.task.metric == GB_COSINE || !frame.centred) {
            piece = frame.unit.of(piece);
        }
        float values[WIDTH];
        uint32_t hash = col;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            values[j] = Precision == GB_SCREEN_REFLECTED
                            ? static_cast<float>(gb_reflect(piece.values[j], frame.scale))
                            : gb_in_frame(piece.values[j], centre.values[j], frame.scale);
            hash = __funnelshift_l(hash, hash, 13) * 0x9e3779b9u + __float_as_uint(values[j]);
        }
        sums.hash += (hash ^ hash >> 15) * 0x85ebca6bu;
        round_piece<BYTES>(first_core + gb_byte_offset(col * TERM_BYTES), values, products, sums);
    };
    gb_visit_pieces<Storage, LOADS>(screen.task, row, cols, packed.slabs * 2 * CORE_TERMS, round);
    return sums;
}

// Every so many positions, a row offers itself as the original of its hash's slot. A row that is
// repeated often is then the likeliest to be there in the end.
static __device__ void note_hash(const gb_screen &screen, int position, uint32_t hash)
{
    const gb_copy_table &table = screen.copies;
    const int rows = static_cast<int>(screen.task.x.rows);
    hash ^= hash >> 16;
    if (screen.task.search.chunks > 1) {
        hash += position / static_cast<int>(screen.task.search.points);
    }
    table.hashes[position] = hash;
    const int period = 1 << max(__clz(ORIGINALS_PER_SLOT * table.slots) - __clz(rows), 0);
    if ((position & (period - 1)) == 0) {
        table.originals[hash & (table.slots - 1)] = position;
    }
}

static __device__ void note_largest(float *largest, float value)
{
    if (__float_as_uint(value) > __float_as_uint(*largest)) {
        atomicMax(reinterpret_cast<unsigned *>(largest), __float_as_uint(value));
    }
}

// What the team found of a rounded point.
struct point_sizes {
    float squares;
    uint32_t norm; // half of that, as the sums are typed
    float residual;
};

// What the scans take off a row's products. It notes what the margins need of the row.
static __device__ uint32_t row_norm_of(const gb_screen &screen, point_sizes sizes, bool of_zeros,
                                       bool bytes)
{
    gb_frame &frame = *screen.frame;
    if (screen.task.metric == GB_INNER_PRODUCT) {
        const float columns = screen.padded_columns(), length = sqrtf(sizes.squares);
        note_largest(&frame.longest_row, length);
        const float bias = gb_product_bias(bytes, columns, length, sizes.residual);
        return gb_as_sum_bits(bytes, gb_product_norm(bytes, columns, bias));
    }
    if (bytes) {
        note_largest(&frame.largest_residual, sizes.residual);
    }
    if (!of_zeros) {
        return sizes.norm;
    }
    const float extra = gb_zero_row_norm(bytes ? frame.byte_scale : frame.half_scale);
    const float most = screen.padded_columns() * (GB_BYTE_MAX * GB_BYTE_MAX / 2.0f);
    return bytes ? min(sizes.norm + __float2uint_rd(fminf(extra, most)), __float2uint_rd(most))
                 : __float_as_uint(sizes.squares / 2 + extra);
}

// Finds how a row enters the frame, and notes that for the exact stages.
template <typename Storage, typename Real = typename Storage::Real>
static __device__ __forceinline__ row_frame<Real>
frame_of(const gb_screen &screen, bool of_x, int number, const typename Storage::Element *row,
         int cols, bool bytes)
{
    const double scale = bytes ? screen.frame->byte_scale : screen.frame->half_scale;
    const bool notes = cols > 0 && threadIdx.x % GB_TEAM == 0;
    row_frame<Real> frame = {{}, cols > 0, static_cast<Real>(scale)};
    if (screen.task.metric == GB_COSINE) {
        frame.unit = gb_team_unit<Storage>(screen.task, row, cols);
        if (notes) {
            gb_units<Real>(of_x ? screen.x : screen.queries)[number] = frame.unit;
        }
    } else if (screen.task.metric == GB_INNER_PRODUCT && !of_x) {
        const auto query = gb_team_scale_query<Storage>(screen, row, cols, bytes);
        const double length = query.length;
        frame = {query.unit, false, query.length};
        if (notes) {
            screen.product_queries[number] = gb_product_query_of(
                scale, length * query.unit.factor * query.unit.shift, length * query.product,
                length * query.magnitude, screen.padded_columns(), GB_ROUNDOFF<Real>);
        }
    }
    return frame;
}

template <typename Storage>
static __device__ __forceinline__ void round_point(const gb_screen &screen, bool of_x, int place)
{
    const gb_screen_task &task = screen.task;
    const bool bytes = screen.in_bytes();
    const gb_array &points = of_x ? task.x : task.queries;
    const gb_rounded_points &rounded = of_x ? screen.x : screen.queries;
    const bool present = place < points.rows;
    const int number = !present ? 0 : of_x ? screen.row_at(place) : place;
    const auto *row = Storage::row(points, number);
    const int cols = present ? static_cast<int>(points.cols) : 0;

    auto frame = frame_of<Storage>(screen, of_x, number, row, cols, bytes);
    const bool of_zeros = frame.unit.of_zeros();
    frame.unit = frame.unit.rough();
    const row_sums own =
        bytes ? round_row<Storage, GB_SCREEN_INT8>(screen, rounded.bytes, place, row, cols, frame)
        : screen.reflects()
            ? round_row<Storage, GB_SCREEN_REFLECTED>(screen, rounded.halves, place, row, cols,
                                                      frame)
            : round_row<Storage, GB_SCREEN_F16>(screen, rounded.halves, place, row, cols, frame);
    // In int8 a lane's sum of squares is exact as a float, but the team's may not be.
    const float squares = gb_sum_lanes(own.squares, GB_TEAM);
    const point_sizes sizes = {squares,
                               bytes ? gb_sum_lanes(static_cast<uint32_t>(own.squares), GB_TEAM) / 2
                                     : __float_as_uint(squares / 2),
                               sqrtf(gb_sum_lanes(own.lost, GB_TEAM))};
    const uint32_t hash = gb_sum_lanes(own.hash, GB_TEAM);
    if (threadIdx.x % GB_TEAM != 0) {
        return;
    }
    if (of_x) {
        screen.row_norms[gb_norm_place(place)] =
            present ? row_norm_of(screen, sizes, of_zeros, bytes) : gb_hidden_norm(bytes);
        if (present && screen.copies.slots > 0) {
            note_hash(screen, place, hash);
        }
    }
    if (present && (!of_x || task.self)) {
        screen.query_norms[place] =
            task.metric == GB_INNER_PRODUCT
                ? gb_as_sum_bits(bytes, gb_product_level(bytes, screen.padded_columns()))
                : sizes.norm;
        if (bytes) {
            screen.query_residuals[place] = sizes.residual;
        }
    }
}

// A team a row at a time: first `positions` of x, and then the queries. Both fill whole blocks.
template <typename Storage>
static __global__ void __launch_bounds__(ROUND_THREADS, 4)
    round_points(const __grid_constant__ gb_screen screen, int64_t positions, int64_t rows)
{
    gb_await_earlier_kernels();
    for (int batch = threadIdx.x; blockIdx.x == 0 && batch < screen.batches;
         batch += ROUND_THREADS) {
        screen.counters[batch] = {};
    }
#pragma unroll 1
    for (int64_t row = int64_t{blockIdx.x} * ROUND_TEAMS + threadIdx.x / GB_TEAM; row < rows;
         row += int64_t{gridDim.x} * ROUND_TEAMS) {
        const bool of_x = row < positions;
        round_point<Storage>(screen, of_x, static_cast<int>(of_x ? row : row - positions));
        __syncwarp(); // the lanes that noted their rows have caught up
    }
}

// By cosine a row is read twice. So no more are begun than the cache holds until the second time.
static int64_t blocks_for(const gb_screen_task &task, int64_t rows, const gb_hardware *hardware)
{
    const int64_t block_bytes = ROUND_TEAMS * task.x.cols * gb_type_bytes(task.x.type);
    const int64_t cached = hardware->cache_bytes / 2 / block_bytes / hardware->processors;
    const bool limited = task.metric == GB_COSINE && cached > 0 && cached < 4;
    return std::min(rows / ROUND_TEAMS, limited ? cached * hardware->processors : INT32_MAX);
}

void gb_screen_round(const gb_screen &screen, const gb_call *call)
{
    const int64_t positions = screen.indexed ? 0 : screen.x.halves.rows;
    const int64_t rows = positions + (screen.task.self ? 0 : screen.queries.halves.rows);
    // The counters are cleared even if nothing is to be rounded.
    const int64_t blocks = std::max<int64_t>(blocks_for(screen.task, rows, call->hardware), 1);
    gb_with_rows(screen.task, [&](auto storage) {
        const auto kernel = round_points<decltype(storage)>;
        if (screen.indexed) { // no stage comes before this one
            kernel<<<blocks, ROUND_THREADS, 0, gb_stream(call)>>>(screen, positions, rows);
        } else {
            gb_launch_stage(kernel, blocks, ROUND_THREADS, 0, call, screen, positions, rows);
        }
    });
}
