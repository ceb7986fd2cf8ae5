// How the stages read the raw points: a team of lanes a row, and several columns a lane.
#ifndef GB_SCREEN_ROWS_CUH
#define GB_SCREEN_ROWS_CUH

#include "engines/halves.h"
#include "engines/product/ptx.cuh"
#include "engines/screen/screen.cuh"

#include <type_traits>

constexpr int GB_TEAM = 8; // lanes

template <typename Element, int Width> struct alignas(Width * sizeof(Element)) gb_piece {
    Element values[Width];
};

template <typename Real> constexpr int GB_PIECE_WIDTH = 16 / sizeof(Real);
template <typename Real> using gb_row_piece = gb_piece<Real, GB_PIECE_WIDTH<Real>>;

template <int Width, typename Element>
static __device__ __forceinline__ gb_piece<Element, Width> gb_piece_at(const Element *address)
{
    return *reinterpret_cast<const gb_piece<Element, Width> *>(address);
}

// How x and the queries are stored. A *packet* is a piece of a row as it was loaded. Halves, of
// either type, are widened only when they are used, so that many loads can be in flight together.
template <typename Stored, bool Aligned> struct gb_storage {
    using Element = Stored;
    static constexpr bool ALIGNED = Aligned, HALVES = std::is_same_v<Element, uint16_t>;
    using Real = std::conditional_t<HALVES, float, Element>;
    static constexpr int WIDTH = GB_PIECE_WIDTH<Real>;
    using Packet = std::conditional_t<HALVES && Aligned, gb_piece<uint32_t, WIDTH / 2>,
                                      gb_piece<Element, WIDTH>>;

    static __device__ const Element *row(const gb_array &points, int64_t number)
    {
        return static_cast<const Element *>(points.data) + number * points.stride;
    }

    // Columns from `cols` on are zeros. Streaming loads an aligned packet as data that will not be
    // reused.
    template <bool Streaming = false>
    static __device__ __forceinline__ Packet load(const Element *values, int col, int cols)
    {
        Packet packet = {};
        if constexpr (Aligned && Streaming) {
            using Bits = std::conditional_t<sizeof packet == sizeof(uint4), uint4, uint2>;
            const Bits bits =
                col < cols ? __ldcs(reinterpret_cast<const Bits *>(values + col)) : Bits{};
            memcpy(&packet, &bits, sizeof packet);
        } else if constexpr (Aligned) {
            if (col < cols) {
                packet = *reinterpret_cast<const Packet *>(values + col);
            }
        } else {
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                packet.values[j] = col + j < cols ? values[col + j] : 0;
            }
        }
        return packet;
    }

    static __device__ __forceinline__ Real widen(const gb_screen_task &task, Element element)
    {
        if constexpr (HALVES) {
            return gb_widen_half(task.x.type, element);
        } else {
            return element;
        }
    }

    static __device__ __forceinline__ gb_row_piece<Real> widen(const gb_screen_task &task,
                                                               Packet packet)
    {
        gb_row_piece<Real> piece;
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            if constexpr (HALVES && Aligned) {
                piece.values[j] = widen(task, Element(packet.values[j / 2] >> j % 2 * 16));
            } else {
                piece.values[j] = widen(task, packet.values[j]);
            }
        }
        return piece;
    }
};

// So many neighbouring lanes start bringing a row into L2.
template <typename Storage, int Lanes>
static __device__ __forceinline__ void gb_prefetch_row(const gb_array &points, int64_t number)
{
    constexpr int LINE = 64 / sizeof(typename Storage::Element);
    const int cols = static_cast<int>(points.cols);
#pragma unroll 1
    for (int col = threadIdx.x % Lanes * LINE; col < cols; col += Lanes * LINE) {
        gb_prefetch(Storage::row(points, number) + col);
    }
}

// Calls body(Storage{}). It is aligned if all rows of x and of the queries divide into packets.
template <typename Body> static inline void gb_with_rows(const gb_screen_task &task, Body body)
{
    const auto with = [&](auto element) {
        using aligned = gb_storage<decltype(element), true>;
        if ((task.x.cols | task.x.stride | task.queries.stride) % aligned::WIDTH == 0) {
            body(aligned{});
        } else {
            body(gb_storage<decltype(element), false>{});
        }
    };
    task.x.type == GB_F64   ? with(double{})
    : task.x.type == GB_F32 ? with(float{})
                            : with(uint16_t{});
}

#endif
