// Streams the raw rows of x and rounds them in registers, so that nothing of its size is written.
#include "engines/screen/points.cuh"
#include "engines/screen/rounding.cuh"
#include "engines/screen/stream.cuh"

constexpr int LANE_TERMS = GB_SLAB_TERMS / GB_ROW_LANES;

template <int QueryTiles> constexpr int STREAM_WARPS = QueryTiles > 4 ? 8 : 12;

template <typename Storage> struct raw_rows {
    using Sum = float;
    using Real = typename Storage::Real;
    static constexpr int WIDTH = Storage::WIDTH, PACKETS = LANE_TERMS / WIDTH; // a lane's, a slab
    static constexpr int GROUPS = 2;
    static constexpr int SLABS =
        (Storage::HALVES && Storage::ALIGNED ? 16 : 8) / (GROUPS * PACKETS);

    struct Loaded {
        typename Storage::Packet packets[SLABS][GROUPS][PACKETS];
    };

    const gb_screen &screen;
    Real scale;
    float squares[GROUPS];
    gb_unit<Real> units[GROUPS];

    // Rows past the end repeat the last.
    __device__ int64_t own_row(int64_t first_row, int group) const
    {
        const int64_t row = first_row + group * GB_MMA_ROWS + threadIdx.x % GB_WARP / GB_ROW_LANES;
        return min(row, screen.task.x.rows - 1);
    }

    // Streaming loads leave the seeds in the cache, which would otherwise be written to memory amid
    // the reads and slow those.
    __device__ __forceinline__ Loaded load(int64_t first_row, int slab) const
    {
        const int first = slab * GB_SLAB_TERMS + threadIdx.x % GB_ROW_LANES * LANE_TERMS;
        const int cols = static_cast<int>(screen.task.x.cols);
        Loaded loaded;
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            const auto *values = Storage::row(screen.task.x, own_row(first_row, group)) + first;
#pragma unroll
            for (int i = 0; i < SLABS * PACKETS; i++) {
                loaded.packets[i / PACKETS][group][i % PACKETS] = Storage::template load<true>(
                    values, i / PACKETS * GB_SLAB_TERMS + i % PACKETS * WIDTH, cols - first);
            }
        }
        return loaded;
    }

    __device__ void prepare(const gb_stream_operands &operands)
    {
        scale = static_cast<Real>(screen.frame->half_scale);
        for (int col = threadIdx.x; col < operands.slabs * GB_SLAB_TERMS; col += blockDim.x) {
            static_cast<Real *>(operands.spare)[col] = screen.centre_as<Real>()[col];
        }
    }

    __device__ __forceinline__ void start(int64_t first_row)
    {
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            squares[group] = 0;
            if (screen.task.metric == GB_COSINE) {
                units[group] = gb_units<Real>(screen.x)[own_row(first_row, group)];
            }
        }
    }

    __device__ bool is_plain() const
    {
        return screen.task.metric != GB_COSINE;
    }

    __device__ __forceinline__ gb_piece<uint2, GROUPS> terms(const Loaded &loaded, int i, int slab,
                                                             const gb_stream_operands &operands,
                                                             bool known_plain)
    {
        const auto centre =
            gb_piece_at<LANE_TERMS>(static_cast<const Real *>(operands.spare) +
                                    slab * GB_SLAB_TERMS + threadIdx.x % GB_ROW_LANES * LANE_TERMS);
        gb_piece<uint2, GROUPS> rows;
#pragma unroll
        for (int group = 0; group < GROUPS; group++) {
            Real values[LANE_TERMS];
#pragma unroll
            for (int p = 0; p < PACKETS; p++) {
                gb_row_piece<Real> piece = Storage::widen(screen.task, loaded.packets[i][group][p]);
                if (!known_plain && !is_plain()) {
                    piece = units[group].rough().of(piece);
                }
                memcpy(values + p * WIDTH, &piece, sizeof piece);
            }
            rows.values[group] = gb_round_four(values, centre.values, scale, squares[group]);
        }
        return rows;
    }

    __device__ __forceinline__ gb_piece<float, 2> norms(const Loaded &, int group,
                                                        int64_t row) const
    {
        const int lane = threadIdx.x % GB_WARP;
        const float total = gb_sum_lanes(squares[group], GB_ROW_LANES);
        float norm = total / 2;
        if (screen.task.metric == GB_INNER_PRODUCT) {
            norm = gb_stream_row_level<float>(screen) -
                   gb_product_bias(false, screen.padded_columns(), sqrtf(total), 0);
        } else if (units[group].of_zeros()) {
            norm += gb_zero_row_norm(scale);
        }
        if (row + lane / GB_ROW_LANES >= screen.task.x.rows) {
            norm = __uint_as_float(gb_hidden_norm(false));
        }
        const int even = lane % GB_ROW_LANES * 2 * GB_ROW_LANES;
        return {__shfl_sync(GB_ALL_LANES, norm, even),
                __shfl_sync(GB_ALL_LANES, norm, even + GB_ROW_LANES)};
    }
};

template <typename Storage, int QueryTiles>
static __global__ void __launch_bounds__(STREAM_WARPS<QueryTiles> *GB_WARP, 1)
    stream_rows(const __grid_constant__ gb_screen screen, int warps)
{
    gb_stream_tiles<QueryTiles>(screen, raw_rows<Storage>{screen}, screen.queries.halves, warps);
}

size_t gb_screen_stream_bytes(const gb_screen_task &task)
{
    const size_t terms = gb_round_up(task.x.cols, GB_SLAB_TERMS);
    const size_t queries = gb_stream_query_tiles(task) * GB_MMA_QUERIES;
    return terms * (queries * sizeof(__half) + gb_real_bytes(task)) + queries * sizeof(uint32_t);
}

void gb_screen_stream(const gb_screen &screen, const gb_call *call)
{
    gb_with_rows(screen.task, [&](auto storage) {
        gb_with_query_tiles<GB_STREAM_QUERIES>(screen.task, [&](auto tiles) {
            gb_launch_stream(stream_rows<decltype(storage), tiles.value>, STREAM_WARPS<tiles.value>,
                             screen, call);
        });
    });
}
