// Streams the rounded rows of an index, which are a half or a quarter the size of x in f32.
#include "engines/screen/stream.cuh"

template <int QueryTiles> constexpr int STREAM_WARPS = QueryTiles == 2 ? 12 : 16;

template <typename Number, int QueryTiles> struct rounded_rows {
    using Sum = Number;
    static constexpr int GROUPS = QueryTiles > 2 ? 2 : 4, SLABS = 4;

    struct Loaded {
        gb_piece<uint2, GROUPS> terms[SLABS];
        gb_piece<uint32_t, GB_NORM_PIECE> norms[GROUPS / 2]; // with the last slab alone
    };

    gb_packed x;
    const uint32_t *row_norms;
    Sum level;

    // The rows are read as data that will not be reused, which leaves the seeds in the cache. A
    // warp that has no more tiles reads the last one again.
    __device__ __forceinline__ Loaded load(int64_t first_row, int slab) const
    {
        const int lane = threadIdx.x % GB_WARP, member = lane % GB_ROW_LANES;
        const int64_t row = min(first_row, x.rows - GROUPS * GB_MMA_ROWS);
        const uint4 *core = x.core_row<1>(row + lane / GB_ROW_LANES,
                                          slab * GB_SLAB_TERMS + member / 2 * GB_CORE_TERMS);
        const uint2 *first = reinterpret_cast<const uint2 *>(core) + member % 2;
        Loaded loaded = {};
#pragma unroll
        for (int i = 0; i < SLABS && slab + i < x.slabs; i++) {
#pragma unroll
            for (int group = 0; group < GROUPS; group++) {
                loaded.terms[i].values[group] =
                    __ldcs(first + (i * GB_SLAB_BYTES + group * GB_GROUP_BYTES) / sizeof(uint2));
            }
        }
#pragma unroll
        for (int pair = 0; pair < GROUPS / 2 && slab + SLABS >= x.slabs; pair++) {
            loaded.norms[pair] = gb_piece_at<GB_NORM_PIECE>(
                row_norms + row + (pair * GB_ROW_LANES + member) * GB_NORM_PIECE);
        }
        return loaded;
    }

    __device__ void prepare(const gb_stream_operands &)
    {
    }

    __device__ void start(int64_t)
    {
    }

    __device__ bool is_plain() const
    {
        return false;
    }

    __device__ gb_piece<uint2, GROUPS> terms(const Loaded &loaded, int i, int,
                                             const gb_stream_operands &, bool) const
    {
        return loaded.terms[i];
    }

    __device__ gb_piece<Sum, 2> norms(const Loaded &loaded, int group, int64_t) const
    {
        const uint32_t *pair = loaded.norms[group / 2].values + group % 2 * 2;
        return {gb_as_sum<Sum>(pair[0]) + level, gb_as_sum<Sum>(pair[1]) + level};
    }
};

template <typename Sum, int QueryTiles>
static __device__ __forceinline__ void stream_as(const gb_screen &screen, gb_packed x,
                                                 gb_packed queries, int warps)
{
    const rounded_rows<Sum, QueryTiles> rows = {x, screen.row_norms,
                                                gb_stream_row_level<Sum>(screen)};
    gb_stream_tiles<QueryTiles>(screen, rows, queries, warps);
}

template <int QueryTiles>
static __global__ void __launch_bounds__(STREAM_WARPS<QueryTiles> *GB_WARP, 1)
    stream_index(const __grid_constant__ gb_screen screen, int warps)
{
    if (screen.in_bytes()) {
        stream_as<int32_t, QueryTiles>(screen, screen.x.bytes, screen.queries.bytes, warps);
    } else {
        stream_as<float, QueryTiles>(screen, screen.x.halves, screen.queries.halves, warps);
    }
}

void gb_screen_stream_index(const gb_screen &screen, const gb_call *call)
{
    gb_with_query_tiles<GB_INDEX_STREAM_QUERIES>(screen.task, [&](auto tiles) {
        gb_launch_stream(stream_index<tiles.value>, STREAM_WARPS<tiles.value>, screen, call);
    });
}
