// How a coordinate is brought into the frame and rounded. Clamping never moves two points apart, so
// it may let a far row through the screen, but cannot lose a near one. An inner product has no such
// comfort, and counts what clamping loses.
#ifndef GB_SCREEN_ROUNDING_CUH
#define GB_SCREEN_ROUNDING_CUH

#include "engines/screen/margin.h"

#include <cuda_fp16.h>
#include <limits>
#include <stdint.h>

// Keeps a scale finite, and large enough that a difference which overflows is rightly clamped.
template <typename Real>
constexpr int GB_MAX_SCALE_EXPONENT = std::numeric_limits<Real>::max_exponent - 24;

template <typename Real> constexpr double GB_ROUNDOFF = std::numeric_limits<Real>::epsilon() / 2;

// Adding 0 turns -0 into 0, so that rows which compare equal get the same bits.
template <typename Real>
static __device__ __forceinline__ float gb_in_frame(Real value, Real centre, Real scale)
{
    return static_cast<float>(fma(value - centre, scale, Real{0}));
}

static __device__ __forceinline__ float gb_clamp_byte(float value)
{
    return fminf(fmaxf(value, -GB_BYTE_MAX), GB_BYTE_MAX);
}

// Rounds two coordinates to f16, and adds their squares to the sum. Subnormals become zero, so that
// the proof need not say how the tensor cores align them.
static __device__ __forceinline__ uint32_t gb_round_halves(float first, float second,
                                                           float &squares)
{
    constexpr uint32_t ones = 0x3c003c00, largest = 0x7bff7bff, lowest = 0xfbfffbff;
    uint32_t bits;
    asm("{\n"
        ".reg .b32 pair;\n"
        "cvt.rn.f16x2.f32 pair, %2, %1;\n"
        "min.f16x2 pair, pair, %3;\n"
        "max.f16x2 pair, pair, %4;\n"
        "mul.ftz.f16x2 %0, pair, %5;\n"
        "}"
        : "=r"(bits)
        : "f"(first), "f"(second), "r"(largest), "r"(lowest), "r"(ones));
    const float low = __half2float(__ushort_as_half(static_cast<uint16_t>(bits)));
    const float high = __half2float(__ushort_as_half(static_cast<uint16_t>(bits >> 16)));
    squares = fmaf(high, high, fmaf(low, low, squares));
    return bits;
}

// Likewise four, which are first brought into the frame.
template <typename Real>
static __device__ __forceinline__ uint2 gb_round_four(const Real *values, const Real *centre,
                                                      Real scale, float &squares)
{
    const auto term = [&](int i) { return gb_in_frame(values[i], centre[i], scale); };
    const uint32_t first = gb_round_halves(term(0), term(1), squares);
    return {first, gb_round_halves(term(2), term(3), squares)};
}

// Rounds a coordinate to int8, and adds the squares of the result and of what was lost to the sums.
static __device__ __forceinline__ uint8_t gb_round_byte(float value, bool clamping_loses,
                                                        float &squares, float &lost)
{
    // Adding this leaves the nearest integer in the low bits, faster than a conversion would.
    constexpr float shift = 0x1.8p23f;
    const float clamped = gb_clamp_byte(value), shifted = clamped + shift;
    const float rounded = shifted - shift;
    squares = fmaf(rounded, rounded, squares);
    const float loss = (clamping_loses ? value : clamped) - rounded;
    lost = fmaf(loss, loss, lost);
    return static_cast<uint8_t>(__float_as_uint(shifted));
}

// By cosine, a row of zeros is as far from all others as a point with a coordinate of its own would
// be. This is what that adds to its norm.
template <typename Real> static __device__ __forceinline__ float gb_zero_row_norm(Real scale)
{
    const float bounded = fminf(static_cast<float>(scale), 0x1p20f);
    return bounded * bounded / 2;
}

#endif
