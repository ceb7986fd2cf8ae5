// The scan for few queries, whose time is that of reading x. The rounded queries wait in shared
// memory, and each warp takes whole tiles of rows into its registers and multiplies them by
// mma.sync. The rows come from a *source*, which has
//
//     Sum, GROUPS, SLABS   the type of the sums, and the sets of 8 rows and the slabs of a load
//     load                 which starts one, and returns a Loaded
//     prepare              called once the earlier stages are done
//     start                called before the first slab of some rows
//     is_plain             whether the rows are rounded here, and need no scaling of their own
//     terms                the lane's, for each group, of one slab of a load
//     norms                of the lane's two rows of a group, after the last slab
//
// A product may take its terms in any order that both operands share. So a lane takes eight
// adjacent bytes of each rounded slab, which is one load, where the instruction would give it two
// words apart.
#ifndef GB_SCREEN_STREAM_CUH
#define GB_SCREEN_STREAM_CUH

#include "engines/screen/epilogues.cuh"
#include "engines/screen/stages.cuh"

constexpr int GB_MMA_QUERIES = 16, GB_MMA_ROWS = 8, GB_ROW_LANES = 4;

// The block's shared memory.
struct gb_stream_operands {
    uint4 *queries;   // [slab][query tile][lane], as mma.sync takes them
    uint32_t *levels; // a query's sums start at minus its own
    void *spare;      // room for a row of the case's type
    int slabs;
};

static inline int gb_stream_query_tiles(const gb_screen_task &task)
{
    const int64_t needed = gb_ceil_div(task.queries.rows, GB_MMA_QUERIES);
    return needed > 4 ? 8 : needed > 2 ? 4 : static_cast<int>(needed);
}

// The level of an inner product is far above its scores, and would cost a sum in f32 its precision.
// It is the same for all queries, so it is added to the rows' norms instead.
template <typename Sum> static inline __device__ Sum gb_stream_row_level(const gb_screen &screen)
{
    const bool products = screen.task.metric == GB_INNER_PRODUCT;
    return products ? gb_product_level(std::is_integral_v<Sum>, screen.padded_columns()) : 0;
}

// The caller's barrier must follow.
template <int QueryTiles>
static __device__ gb_stream_operands gb_stage_queries(const gb_screen &screen, gb_packed packed)
{
    extern __shared__ uint4 gb_stream_memory[];
    constexpr int QUERIES = QueryTiles * GB_MMA_QUERIES, LANE_TERMS = GB_SLAB_TERMS / GB_ROW_LANES;
    const int fragments = packed.slabs * QueryTiles * GB_WARP;
    uint32_t *levels = reinterpret_cast<uint32_t *>(gb_stream_memory + fragments);
#pragma unroll 4
    for (int i = threadIdx.x; i < fragments; i += blockDim.x) {
        const int query = i / GB_WARP % QueryTiles * GB_MMA_QUERIES + i % GB_WARP / GB_ROW_LANES;
        const int term = i / (GB_WARP * QueryTiles) * GB_SLAB_TERMS + i % GB_ROW_LANES * LANE_TERMS;
        const auto terms_of = [&](int row) {
            const uint4 *core = packed.core_row<1>(row, term & -GB_CORE_TERMS);
            return reinterpret_cast<const uint2 *>(core)[term / LANE_TERMS % 2];
        };
        const uint2 upper = terms_of(query), lower = terms_of(query + GB_MMA_QUERIES / 2);
        gb_stream_memory[i] = {upper.x, lower.x, upper.y, lower.y};
    }
    for (int query = threadIdx.x; query < QUERIES; query += blockDim.x) {
        const bool has_own =
            query < screen.task.queries.rows && screen.task.metric != GB_INNER_PRODUCT;
        levels[query] = has_own ? screen.query_norms[query] : 0;
    }
    return {gb_stream_memory, levels, levels + QUERIES, packed.slabs};
}

// A warp's sums for some groups of rows. A lane has two queries of each tile, and two rows.
template <typename Source, int QueryTiles> struct gb_stream_sums {
    using Sum = typename Source::Sum;
    using Loaded = typename Source::Loaded;
    Sum products[QueryTiles][Source::GROUPS][4];

    __device__ __forceinline__ explicit gb_stream_sums(const uint32_t *levels)
    {
#pragma unroll
        for (int group = 0; group < Source::GROUPS; group++) {
#pragma unroll
            for (int i = 0; i < 4 * QueryTiles; i++) {
                const int query = i / 2 * GB_MMA_ROWS + threadIdx.x % GB_WARP / GB_ROW_LANES;
                products[i / 4][group][i % 4] = -gb_as_sum<Sum>(levels[query]);
            }
        }
    }

    template <bool Plain>
    __device__ __forceinline__ void add_slabs(Source &source, const Loaded &loaded,
                                              const gb_stream_operands &operands, int first_slab)
    {
#pragma unroll
        for (int i = 0; i < Source::SLABS && (Plain || first_slab + i < operands.slabs); i++) {
            const int slab = first_slab + i;
            const gb_piece<uint2, Source::GROUPS> rows =
                source.terms(loaded, i, slab, operands, Plain);
#pragma unroll
            for (int tile = 0; tile < QueryTiles; tile++) {
                const uint4 queries =
                    operands.queries[(slab * QueryTiles + tile) * GB_WARP + threadIdx.x % GB_WARP];
#pragma unroll
                for (int group = 0; group < Source::GROUPS; group++) {
                    if constexpr (std::is_integral_v<Sum>) {
                        gb_mma_s8(products[tile][group], queries, rows.values[group]);
                    } else {
                        gb_mma_f16(products[tile][group], queries, rows.values[group]);
                    }
                }
            }
        }
    }

    // With many queries the arithmetic sets the pace. The usual load then gets code without
    // branches, in which one slab is rounded while the one before it is multiplied.
    __device__ __forceinline__ void add(Source &source, const Loaded &loaded,
                                        const gb_stream_operands &operands, int first_slab)
    {
        if (QueryTiles > 2 && source.is_plain() && first_slab + Source::SLABS <= operands.slabs) {
            add_slabs<true>(source, loaded, operands, first_slab);
        } else {
            add_slabs<false>(source, loaded, operands, first_slab);
        }
    }

    // Takes the finished sums into the records of the lane's queries.
    __device__ __forceinline__ void keep(uint32_t (&seeds)[2 * QueryTiles],
                                         uint32_t (&runners_up)[2 * QueryTiles],
                                         const Source &source, const Loaded &loaded,
                                         int64_t first_row) const
    {
#pragma unroll
        for (int group = 0; group < Source::GROUPS; group++) {
            const int64_t row = first_row + group * GB_MMA_ROWS;
            const gb_piece<Sum, 2> norms = source.norms(loaded, group, row);
            const int element = static_cast<int>(row & (GB_TILE_POSITIONS - 1)) / GB_MMA_ROWS * 2;
#pragma unroll
            for (int i = 0; i < 2 * QueryTiles; i++) {
                const Sum *pair = &products[i / 2][group][i % 2 * 2];
                gb_keep_two(seeds[i], runners_up[i], gb_seed_of(pair[0] - norms.values[0], element),
                            gb_seed_of(pair[1] - norms.values[1], element + 1));
            }
        }
    }
};

// Each of the first `warps` warps takes every warps-th tile. It starts the next load before it
// multiplies the one at hand. No earlier stage writes the rows, so the first need not wait for
// them.
template <int QueryTiles, typename Source>
static __device__ __forceinline__ void gb_stream_tiles(const gb_screen &screen, Source source,
                                                       gb_packed queries, int warps)
{
    constexpr int STEP_ROWS = Source::GROUPS * GB_MMA_ROWS;
    const int lane = threadIdx.x % GB_WARP, warp = threadIdx.x / GB_WARP * gridDim.x + blockIdx.x;
    // Warps begin at different rows of their tiles, which spreads their loads over the memory.
    const auto row_of = [&](int within) { return (within + warp * STEP_ROWS) % GB_TILE_POSITIONS; };
    auto next = source.load(int64_t{warp} * GB_TILE_POSITIONS + row_of(0), 0);
    gb_await_earlier_kernels(false);
    const gb_stream_operands operands = gb_stage_queries<QueryTiles>(screen, queries);
    source.prepare(operands);
    __syncthreads(); // the shared memory is filled

    const int64_t tile_step = int64_t{warps} * GB_TILE_POSITIONS;
    for (int64_t tile = int64_t{warp} * GB_TILE_POSITIONS;
         warp < warps && tile < screen.task.x.rows; tile += tile_step) {
        uint32_t seeds[2 * QueryTiles], runners_up[2 * QueryTiles];
#pragma unroll
        for (int i = 0; i < 2 * QueryTiles; i++) {
            seeds[i] = runners_up[i] = GB_NO_KEY;
        }
#pragma unroll 1
        for (int within = 0; within < GB_TILE_POSITIONS; within += STEP_ROWS) {
            const bool last = within + STEP_ROWS == GB_TILE_POSITIONS;
            const int64_t row = tile + row_of(within);
            const int64_t next_row = tile + (last ? tile_step : 0) + row_of(within + STEP_ROWS);
            gb_stream_sums<Source, QueryTiles> sums(operands.levels);
            source.start(row);
            typename Source::Loaded loaded;
            int slab = 0;
#pragma unroll 1
            do {
                loaded = next;
                const bool ends = slab + Source::SLABS >= operands.slabs;
                next = source.load(ends ? next_row : row, ends ? 0 : slab + Source::SLABS);
                sums.add(source, loaded, operands, slab);
                slab += Source::SLABS;
            } while (slab < operands.slabs);
            sums.keep(seeds, runners_up, source, loaded, row);
        }
        const int64_t record = tile / GB_RECORD_ELEMENTS + lane % GB_ROW_LANES;
#pragma unroll
        for (int i = 0; i < 2 * QueryTiles; i++) {
            const int query = i * GB_MMA_ROWS + lane / GB_ROW_LANES;
            if (query < screen.task.queries.rows) {
                screen.seeds[query][record] = seeds[i];
                screen.runners_up[query][record] = runners_up[i];
            }
        }
    }
}

// All warps that work get about equally many tiles, so that none is left to finish alone.
static inline void gb_launch_stream(void (*kernel)(gb_screen, int), int block_warps,
                                    const gb_screen &screen, const gb_call *call)
{
    const int64_t tiles = gb_ceil_div(screen.task.x.rows, GB_TILE_POSITIONS);
    const int64_t blocks = std::min<int64_t>(call->hardware->processors, tiles);
    const int64_t rounds = gb_ceil_div(tiles, blocks * block_warps);
    gb_allow_shared(call, kernel, call->hardware->shared_bytes);
    gb_launch_stage(kernel, blocks, block_warps * GB_WARP, gb_screen_stream_bytes(screen.task),
                    call, screen, static_cast<int>(gb_ceil_div(tiles, rounds)));
}

// Calls body with the task's number of query tiles as a constant.
template <int MostQueries, int Tiles = 1, typename Body>
static inline void gb_with_query_tiles(const gb_screen_task &task, Body body)
{
    if constexpr (Tiles * GB_MMA_QUERIES < MostQueries) {
        if (gb_stream_query_tiles(task) > Tiles) {
            return gb_with_query_tiles<MostQueries, 2 * Tiles>(task, body);
        }
    }
    body(std::integral_constant<int, Tiles>{});
}

#endif
