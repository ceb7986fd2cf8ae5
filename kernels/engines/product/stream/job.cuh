// The work of a product of raw operands, cut into pieces: each is a tile over one part of the
// terms.
#ifndef GB_PRODUCT_STREAM_JOB_CUH
#define GB_PRODUCT_STREAM_JOB_CUH

#include "engines/product/stream/staged.cuh"

struct gb_stream_piece {
    int64_t row, column; // the tile's first
    int64_t begin, end;  // terms
    int part;            // as they are stored
    int height;          // all of the tile's rows, or half
};

template <typename Real> struct gb_stream_job {
    gb_vectors<Real> rows, columns;
    gb_matrix<Real> out; // the first part's sums; each later part's follow below
    bool transposed;     // a vector of `rows` has a column of out
    bool root;           // store the square roots
    bool symmetric;      // of two square tiles that mirror each other, one is made for both
    const uint32_t
        *wanted; // if given, a word a tile, which is 0 where the tile is to be left alone
    unsigned tiles_across, tiles, parts;
    bool paired;           // two blocks, a cluster, add up their parts before they store them
    unsigned whole_pieces; // the others are cut into an upper and a lower half
    int64_t part_terms;

    // Chooses the number of parts that gives the busiest block the least to do, counted in steps.
    // A block gets at most a few pieces then, which bounds the room for their sums.
    template <typename Sums> void cut(int processors)
    {
        const int64_t piece_steps = 3, pair_steps = 2, join_steps = 4, most_pieces = 3 * processors;
        const int64_t steps = gb_ceil_div(rows.terms, GB_STAGED_TERMS<Real>);
        tiles_across = gb_ceil_div(columns.count, Sums::COLUMNS);
        tiles = symmetric ? int64_t{tiles_across} * (tiles_across + 1) / 2
                          : gb_ceil_div(rows.count, Sums::ROWS) * tiles_across;
        const int cuts = Sums::SQUARE ? 2 : 1; // of a piece in a short last round
        // Pairs must save the second kernel, or much writing.
        const auto can_pair = [&](int64_t count) {
            const int64_t blocks = tiles * gb_round_up(count, 2);
            return Sums::PAIRS_BLOCKS && count > 1 && blocks <= processors &&
                   (count == 2 || 2 * blocks > processors);
        };
        const auto cost = [&](int64_t count) {
            const int64_t adding = count == 2 && can_pair(2) ? pair_steps : join_steps;
            const int64_t cut_rounds = gb_ceil_div(cuts * tiles * count, processors);
            return cut_rounds * gb_ceil_div(steps, count) / cuts +
                   gb_ceil_div(tiles * count, processors) * piece_steps + (count > 1 ? adding : 0);
        };
        int64_t best = 1;
        for (int64_t count = 2; !wanted && !Sums::KEEPS_COLUMNS && tiles * count <= most_pieces;
             count++) {
            best = cost(count) < cost(best) ? count : best;
        }
        part_terms = gb_ceil_div(steps, best) * GB_STAGED_TERMS<Real>;
        parts = gb_ceil_div(rows.terms, part_terms);
        paired = can_pair(parts);
        parts += paired ? parts % 2 : 0; // the last may be empty
        const int last_round = tiles * parts % processors;
        whole_pieces = tiles * parts - (cuts == 2 && 2 * last_round <= processors ? last_round : 0);
    }

    __host__ __device__ unsigned pieces() const
    {
        return 2 * tiles * parts - whole_pieces;
    }

    int stored_parts() const
    {
        return paired ? parts / 2 : parts;
    }

    __device__ __forceinline__ bool wants(unsigned index) const
    {
        return !wanted || wanted[index] != 0;
    }

    // Neighbouring pieces have the same rows and terms, so that blocks share those in L2.
    template <typename Sums> __device__ __forceinline__ gb_stream_piece piece(unsigned index) const
    {
        const bool halved = Sums::SQUARE && index >= whole_pieces;
        const int lower = halved ? (index - whole_pieces) % 2 * (Sums::ROWS / 2) : 0;
        index = halved ? whole_pieces + (index - whole_pieces) / 2 : index;
        const unsigned cluster = Sums::PAIRS_BLOCKS && paired ? 2 : 1;
        const unsigned part = index / cluster / tiles, tile = index / cluster % tiles;
        const uint2 place = Sums::SQUARE && symmetric
                                ? mirrored_place(tile)
                                : uint2{tile % tiles_across, tile / tiles_across};
        const int64_t begin = (part * cluster + index % cluster) * part_terms;
        return {int64_t{place.y} * Sums::ROWS + lower,
                int64_t{place.x} * Sums::COLUMNS,
                begin,
                min(begin + part_terms, rows.terms),
                static_cast<int>(part),
                halved ? Sums::ROWS / 2 : Sums::ROWS};
    }

    // A row's tiles go from the diagonal to half way round, wrapping at the edge. If the tiles
    // across are even, the rows of the lower half leave the last of those to its mirror image.
    __device__ __forceinline__ uint2 mirrored_place(unsigned tile) const
    {
        const unsigned half = tiles_across / 2, upper_tiles = half * (half + 1);
        const bool is_upper = tile < upper_tiles;
        const unsigned length = is_upper ? half + 1 : tiles_across - half;
        const unsigned rest = is_upper ? tile : tile - upper_tiles;
        const unsigned row = rest / length + (is_upper ? 0 : half);
        return {(row + rest % length) % tiles_across, row};
    }

    __device__ __forceinline__ bool stores_packets() const
    {
        return !transposed && out.stride * sizeof(Real) % 16 == 0;
    }

    // Stores four adjacent rows of four columns, a column at a time, if out allows it.
    __device__ __forceinline__ bool store_transposed(const gb_stream_piece &piece, int tile_row,
                                                     int tile_column,
                                                     const gb_term_packet<Real> (&sums)[4]) const
    {
        const int64_t row = piece.row + tile_row, column = piece.column + tile_column;
        if (!transposed || out.stride % 4 != 0 || row + 4 > rows.count) {
            return false;
        }
#pragma unroll
        for (int j = 0; j < 4; j++) {
            if (column + j < columns.count) {
                *reinterpret_cast<gb_term_packet<Real> *>(out[piece.part * out.rows + column + j] +
                                                          row) = {
                    sums[0].terms[j], sums[1].terms[j], sums[2].terms[j], sums[3].terms[j]};
            }
        }
        return true;
    }

    // Stores sums of a row of the tile: four columns from a multiple of four, and so on every 16.
    template <int Count>
    __device__ __forceinline__ void store(const gb_stream_piece &piece, int tile_row,
                                          int tile_column,
                                          const gb_term_packet<Real> (&sums)[Count]) const
    {
        constexpr int SPAN = 16 * Count - 12;
        const int64_t row = piece.row + tile_row, column = piece.column + tile_column;
        const int present = row < rows.count ? min(columns.count - column, int64_t{SPAN}) : 0;
        const int64_t step = transposed ? out.stride : 1;
        Real *first =
            out[piece.part * out.rows + (transposed ? column : row)] + (transposed ? row : column);
        const bool aligned = stores_packets();
#pragma unroll
        for (int i = 0; i < Count; i++) {
            if (aligned && 16 * i + 4 <= present) {
                *reinterpret_cast<gb_term_packet<Real> *>(first + 16 * i) = sums[i];
                continue;
            }
#pragma unroll
            for (int j = 0; j < 4; j++) {
                if (16 * i + j < present) {
                    first[(16 * i + j) * step] = sums[i].terms[j];
                }
            }
        }
    }

    // Stores adjacent rows of four columns that are some steps apart, into an output that is not
    // transposed. If neighbouring lanes have neighbouring columns, rows need no alignment.
    template <int ColumnStep, int Rows>
    __device__ __forceinline__ void store_spread(const gb_stream_piece &piece, int tile_row,
                                                 int tile_column,
                                                 const gb_term_packet<Real> (&sums)[Rows]) const
    {
        const int64_t row = piece.row + tile_row, column = piece.column + tile_column;
        const int height = min(rows.count - row, int64_t{Rows});
        const int width = min(columns.count - column, int64_t{4 * ColumnStep});
        Real *line = out[piece.part * out.rows + row] + column;
#pragma unroll
        for (int i = 0; i < Rows; i++, line += out.stride) {
#pragma unroll
            for (int j = 0; j < 4; j++) {
                if (i < height && j * ColumnStep < width) {
                    __stcs(line + j * ColumnStep, sums[i].terms[j]);
                }
            }
        }
    }
};

#endif
