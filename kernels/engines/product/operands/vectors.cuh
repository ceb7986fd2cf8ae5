// The raw vectors whose dot products are wanted: the rows of a matrix, or its columns.
#ifndef GB_PRODUCT_OPERANDS_VECTORS_CUH
#define GB_PRODUCT_OPERANDS_VECTORS_CUH

#include "engines/halves.h"
#include "engines/launch.cuh"

constexpr int GB_PACKET_TERMS = 4;

// Terms that one instruction can load, or two in f64.
template <typename Element, int Terms = GB_PACKET_TERMS>
struct alignas(Terms * sizeof(Element) < 16 ? Terms * sizeof(Element) : 16) gb_term_packet {
    Element terms[Terms];

    __device__ __forceinline__ gb_term_packet<gb_real_of<Element>, Terms> widened() const
    {
        gb_term_packet<gb_real_of<Element>, Terms> wide;
#pragma unroll
        for (int i = 0; i < Terms; i++) {
            wide.terms[i] = terms[i];
        }
        return wide;
    }
};

// Vectors of floats may be stored as f16 or bf16. The operands of a product have the same type.
template <typename Real> struct gb_vectors {
    const void *data;
    int64_t count, terms;
    int64_t point_stride, term_stride;
    bool vectorised;  // a packet is contiguous and aligned
    bool interleaved; // see at_place
    gb_type type = gb_element_traits<Real>::type;

    __host__ __device__ __forceinline__ bool are_halves() const
    {
        return sizeof(Real) == sizeof(float) && type != GB_F32;
    }

    // Calls body(Element{}) with the type that is stored. Keep a batch of loads within one body, so
    // that no branch comes between them.
    template <typename Body> __device__ __forceinline__ void with_element(Body body) const
    {
        if (__builtin_expect(!are_halves(), 1)) {
            body(Real{});
        } else if constexpr (sizeof(Real) == sizeof(float)) {
            with_half(body);
        }
    }

    // The same, for vectors that are known to be halves.
    template <typename Body> __device__ __forceinline__ void with_half(Body body) const
    {
        type == GB_F16 ? body(gb_half<GB_F16>{}) : body(gb_half<GB_BF16>{});
    }

    // The same matrix, read the other way.
    __device__ __forceinline__ gb_vectors transposed() const
    {
        return {data, terms, count, term_stride, point_stride, false, false, type};
    }

    // The point that has this place in a packed operand. Where they are interleaved, places that
    // are 8 apart among 32, as a lane's rows are, hold consecutive points.
    template <typename Index> __device__ __forceinline__ Index at_place(Index place) const
    {
        const int within = static_cast<int>(place) & (GB_WARP - 1);
        return interleaved ? place + (within % 8 * 4 + within / 8 - within) : place;
    }

    template <typename Element>
    __device__ __forceinline__ const Element *start(Element, int64_t point) const
    {
        return static_cast<const Element *>(data) + point * point_stride;
    }

    // Four terms, from a multiple of four, of points `step` apart. What does not exist is 0.
    template <int Count>
    __device__ __forceinline__ void packets(gb_term_packet<Real> (&out)[Count], int64_t point,
                                            int step, int64_t term) const
    {
        with_element([&](auto element) {
            gb_term_packet<decltype(element)> stored[Count];
            stored_packets(stored, point, step, term);
#pragma unroll
            for (int i = 0; i < Count; i++) {
                out[i] = stored[i].widened();
            }
        });
    }

    template <typename Element, int Count>
    __device__ __forceinline__ void stored_packets(gb_term_packet<Element> (&out)[Count],
                                                   int64_t point, int step, int64_t term) const
    {
        const Element *source = start(Element{}, point) + term * term_stride;
        const int present_points = min(count - point, int64_t{Count * step});
        const int present_terms = min(terms - term, int64_t{GB_PACKET_TERMS});
        if (vectorised && present_terms == GB_PACKET_TERMS) {
#pragma unroll
            for (int i = 0; i < Count; i++, source += step * point_stride) {
                out[i] = i * step < present_points
                             ? *reinterpret_cast<const gb_term_packet<Element> *>(source)
                             : gb_term_packet<Element>{};
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < Count; i++, source += step * point_stride) {
#pragma unroll
            for (int j = 0; j < GB_PACKET_TERMS; j++) {
                const bool present = i * step < present_points && j < present_terms;
                out[i].terms[j] = present ? source[j * term_stride] : Element{};
            }
        }
    }
};

template <typename Real> static inline gb_vectors<Real> gb_rows_of(const gb_array &array)
{
    const bool vectorised =
        array.stride % (sizeof(Real) == sizeof(float) ? GB_PACKET_TERMS : 2) == 0;
    return {array.data, array.rows, array.cols, array.stride, 1, vectorised, false, array.type};
}

template <typename Real> static inline gb_vectors<Real> gb_columns_of(const gb_array &array)
{
    return {array.data, array.cols, array.rows, 1, array.stride, false, false, array.type};
}

#endif
