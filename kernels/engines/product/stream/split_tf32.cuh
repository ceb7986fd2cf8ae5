// Raw f32 values as high and low TF32 halves. These have the range of f32, so unlike f16 ones they
// need no pass to find a scale. f16 and bf16 are TF32 numbers already, and have no low halves.
#ifndef GB_PRODUCT_STREAM_SPLIT_TF32_CUH
#define GB_PRODUCT_STREAM_SPLIT_TF32_CUH

#include "engines/product/hopper/ptx.cuh"
#include "engines/product/operands/packed.cuh"
#include "engines/product/stream/staged.cuh"

constexpr float GB_TF32_SCALE = 0x1p23f; // makes every half a normal number, or 0

// Veltkamp's splitting: rounding the product by 2^13 + 1 leaves 11 bits in the high half.
template <int Parts>
static __device__ __forceinline__ void gb_split_tf32(float value, float &high, float &low)
{
    constexpr float SCALE = GB_TF32_SCALE;
    high = Parts == 1 ? value * SCALE
                      : fmaf(value, -0x1p13f * SCALE, __fmul_rn(value, (0x1p13f + 1) * SCALE));
    low = fmaf(value, SCALE, -high);
}

// A step of 128 columns in shared memory, as wgmma reads them. A slab has 8 terms of one half.
class alignas(128) gb_split_columns {
  public:
    static constexpr int COLUMNS = 128, TERMS = GB_STAGED_TERMS<float>, SLABS = 4, LINE_STEP = 8;
    using packet = gb_term_packet<float>;

    // Of columns 16 p + 4 t + j, wgmma gives a lane with l % 4 = t its sums [4 p + place(p, j)]. So
    // it can store four at a time. Odd p swap neighbours, which keeps the writers in their own
    // banks.
    static __device__ __forceinline__ int place(int p, int j)
    {
        return j ^ (p & 1);
    }

    // A warp splits four terms of all columns. Line i is term 8 i + first of the lane's four. To
    // match the rows, a column's core has terms 8 apart.
    template <int Parts> __device__ __forceinline__ void put(const packet (&lines)[4], int first)
    {
        const int p = threadIdx.x % GB_WARP / 4, t = threadIdx.x % 4;
        char *cores = slabs[0][first / 2] + first % 2 * GB_CORE_BYTES;
#pragma unroll
        for (int j = 0; j < 4; j++) {
            packet high, low;
#pragma unroll
            for (int i = 0; i < 4; i++) {
                gb_split_tf32<Parts>(lines[i].terms[j], high.terms[i], low.terms[i]);
            }
            char *core_row = cores + (2 * p + j / 2) * GB_GROUP_BYTES +
                             (2 * t + place(p, j) % 2) * sizeof(packet);
            *reinterpret_cast<packet *>(core_row) = high;
            if (Parts == 2) {
                *reinterpret_cast<packet *>(core_row + sizeof slabs[0]) = low;
            }
        }
    }

    // The high halves' slabs come first.
    __device__ __forceinline__ uint64_t descriptor(int slab) const
    {
        return gb_wgmma_descriptor(gb_shared_address(slabs), GB_GROUP_BYTES) +
               slab * GB_SLAB_BYTES / 16;
    }

    // What one of `Threads` threads splits. Its loads start when it is made.
    template <int Threads, bool Halves> class share {
      public:
        static constexpr bool IN_REGISTERS = true;

        share() = default;

        __device__ __forceinline__ share(const gb_vectors<float> &from, int64_t column,
                                         int64_t term)
        {
            const int64_t stride = from.term_stride, own = column + 4 * (threadIdx.x % GB_WARP);
            const Stored *source =
                static_cast<const Stored *>(from.data) + (term + warp()) * stride + own;
            if (stride % GB_PACKET_TERMS != 0 || column + COLUMNS > from.count ||
                term + TERMS > from.terms) {
                gb_vectors<float> terms = from.transposed();
                terms.vectorised = stride % GB_PACKET_TERMS == 0;
                gb_term_packet<Stored> lines[4 * TURNS];
                terms.stored_packets(lines, term + warp(), WARPS, own);
                memcpy(held, lines, sizeof held);
            } else {
#pragma unroll
                for (int i = 0; i < 4 * TURNS; i++, source += WARPS * stride) {
                    held[i] = *reinterpret_cast<const words *>(source);
                }
            }
        }

        template <typename Element>
        __device__ __forceinline__ void deliver(Element, const gb_vectors<float> &,
                                                gb_split_columns &to) const
        {
#pragma unroll
            for (int turn = 0; turn < TURNS; turn++) {
                packet lines[4];
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    gb_term_packet<Element> line;
                    memcpy(&line, &held[i * TURNS + turn], sizeof line);
                    lines[i] = line.widened();
                }
                to.put<Halves ? 1 : 2>(lines, warp() + turn * WARPS);
            }
            gb_bulk_fence(); // the tensor cores will read them
        }

      private:
        static constexpr int WARPS = Threads / GB_WARP, TURNS = LINE_STEP / WARPS;

        using Stored = std::conditional_t<Halves, uint16_t, float>;

        // Halves would be unpacked, and so waited for, as soon as they were loaded.
        using words = std::conditional_t<Halves, uint2, uint4>;

        words held[4 * TURNS];

        static __device__ int warp()
        {
            return threadIdx.x % Threads / GB_WARP;
        }
    };

  private:
    char slabs[2][SLABS][GB_SLAB_BYTES];
};

#endif
