// A step of some raw vectors in shared memory, for main loops that read their operands unpacked.
// It keeps the orientation that the vectors have in their matrix, as lines: a line is a vector's
// terms if the vectors are rows, and one term of every vector if they are columns.
#ifndef GB_PRODUCT_STREAM_STAGED_CUH
#define GB_PRODUCT_STREAM_STAGED_CUH

#include "engines/product/operands/vectors.cuh"
#include "engines/product/ptx.cuh"

#include <type_traits>

enum gb_orientation { GB_AS_ROWS, GB_AS_COLUMNS };

template <typename Real> constexpr int GB_STAGED_TERMS = 128 / sizeof(Real);

// With ReadOnce, what is fetched is the first to leave L2 again.
template <typename Real, int Vectors, gb_orientation Orientation, bool ReadOnce = false>
class gb_staged {
  public:
    static constexpr bool AS_ROWS = Orientation == GB_AS_ROWS;
    static constexpr int LINES = AS_ROWS ? Vectors : GB_STAGED_TERMS<Real>;
    static constexpr int LENGTH = AS_ROWS ? GB_STAGED_TERMS<Real> : Vectors;

    // The part of a step that exists, in its matrix.
    template <typename Element> struct window {
        const Element *corner;
        int64_t stride;
        int lines, length;

        window() = default;

        __device__ __forceinline__ window(const gb_vectors<Real> &from, int64_t vector,
                                          int64_t term)
            : stride(AS_ROWS ? from.point_stride : from.term_stride)
        {
            const int vectors = min(from.count - vector, int64_t{Vectors});
            const int terms = min(from.terms - term, int64_t{GB_STAGED_TERMS<Real>});
            lines = AS_ROWS ? vectors : terms;
            length = AS_ROWS ? terms : vectors;
            corner = static_cast<const Element *>(from.data) +
                     (AS_ROWS ? vector * stride + term : term * stride + vector);
        }
    };

    // The share of a step that one of `Threads` threads copies. What does not exist becomes 0.
    template <int Threads> class copies {
      public:
        static constexpr bool IN_REGISTERS = false;

        copies() = default;

        __device__ copies(const gb_vectors<Real> &, int64_t vector, int64_t term)
            : vector(vector), term(term)
        {
        }

        __device__ __forceinline__ void deliver(Real, const gb_vectors<Real> &from,
                                                gb_staged &to) const
        {
            const window<Real> step(from, vector, term);
            const unsigned thread = threadIdx.x % Threads;
            if (step.stride % CHUNK != 0) {
                to.copy<Threads, 1, false>(step, thread);
            } else if (step.lines < LINES || step.length < LENGTH) {
                to.copy<Threads, CHUNK, false>(step, thread);
            } else {
                to.copy<Threads, CHUNK, true>(step, thread);
            }
        }

      private:
        int64_t vector, term;
    };

    // The same share of f16 or bf16, which passes through registers to be widened. Its loads start
    // when it is made, so they need not wait for room in shared memory.
    template <int Threads> class halves {
      public:
        static constexpr bool IN_REGISTERS = true;

        halves() = default;

        __device__ __forceinline__ halves(const gb_vectors<Real> &from, int64_t vector,
                                          int64_t term)
            : step(from, vector, term)
        {
            const int lines = in_packets() && element(4) < step.length ? step.lines - line(4) : 0;
            const uint16_t *source = step.corner + line(4) * step.stride + element(4);
#pragma unroll
            for (int i = 0; i < PACKETS; i++, source += down(4) * step.stride) {
                held[i] = i * down(4) < lines ? gb_load_onward(source) : uint2{};
            }
        }

        template <typename Half>
        __device__ __forceinline__ void deliver(Half, const gb_vectors<Real> &, gb_staged &to) const
        {
            if (!in_packets()) {
                return widen_singly<Half>(to);
            }
            float *target = to.values + start(line(4)) + element(4);
#pragma unroll
            for (int i = 0; i < PACKETS; i++) {
                gb_term_packet<Half> four;
                memcpy(&four, &held[i], sizeof four);
                *reinterpret_cast<gb_term_packet<float> *>(target + start(i * down(4))) =
                    four.widened();
            }
        }

      private:
        static constexpr int PACKETS = LINES * LENGTH / 4 / Threads;

        window<uint16_t> step;
        uint2 held[PACKETS];

        // Where a thread starts if each takes `width` values, and how many lines apart it goes on.
        __device__ int element(int width) const
        {
            return threadIdx.x % Threads * width % LENGTH;
        }

        __device__ int line(int width) const
        {
            return threadIdx.x % Threads * width / LENGTH;
        }

        static __device__ constexpr int down(int width)
        {
            return Threads * width / LENGTH;
        }

        __device__ bool in_packets() const
        {
            return (step.stride | step.length) % 4 == 0;
        }

        template <typename Half> __device__ __forceinline__ void widen_singly(gb_staged &to) const
        {
            constexpr int BATCH = PACKETS < 4 ? 4 * PACKETS : 16;
#pragma unroll 1
            for (unsigned first = threadIdx.x % Threads; first < LINES * LENGTH;
                 first += BATCH * Threads) {
                Half loaded[BATCH];
#pragma unroll
                for (int i = 0; i < BATCH; i++) {
                    const int line = (first + i * Threads) / LENGTH,
                              element = (first + i * Threads) % LENGTH;
                    const bool exists = line < step.lines && element < step.length;
                    loaded[i].bits = exists ? step.corner[line * step.stride + element] : 0;
                }
#pragma unroll
                for (int i = 0; i < BATCH; i++) {
                    to.values[start((first + i * Threads) / LENGTH) +
                              (first + i * Threads) % LENGTH] = loaded[i];
                }
            }
        }
    };

    template <int Threads, bool Halves>
    using share = std::conditional_t<Halves, halves<Threads>, copies<Threads>>;

    // Four values of a line, from a multiple of four.
    __device__ __forceinline__ gb_term_packet<Real> packet(int line, int element) const
    {
        return *reinterpret_cast<const gb_term_packet<Real> *>(values + start(line) + element);
    }

  private:
    static constexpr int CHUNK = 16 / sizeof(Real);

    // Lanes read neighbouring rows, or lines 4 or 8 apart. The gaps put those in different banks.
    static __host__ __device__ constexpr int start(int line)
    {
        return line * (LENGTH + (AS_ROWS ? CHUNK : 0)) + (line >> 3) * CHUNK;
    }

    alignas(16) Real values[LINES * (LENGTH + (AS_ROWS ? CHUNK : 0)) + LINES / 8 * CHUNK];

    template <int Threads, int Width, bool Whole>
    __device__ __forceinline__ void copy(const window<Real> &step, unsigned thread)
    {
        const auto [corner, stride, lines, length] = step;
        constexpr int ACROSS = LENGTH / Width < Threads ? LENGTH / Width : Threads;
        constexpr int DOWN = Threads / ACROSS;
        const int own_line = thread / ACROSS;
#pragma unroll
        for (int first = 0; first < LENGTH; first += ACROSS * Width) {
            const int element = first + thread % ACROSS * Width;
            const int bytes = max(min(length - element, Width), 0) * sizeof(Real);
            const Real *source = corner + own_line * stride + element;
            Real *target = values + start(own_line) + element;
#pragma unroll 16
            for (int line = 0; line < LINES; line += DOWN, source += DOWN * stride) {
                const int present = line + own_line < lines ? bytes : 0;
                gb_copy_async<Width * sizeof(Real), ReadOnce>(
                    target + start(line), source, Whole ? Width * sizeof(Real) : present);
            }
        }
    }
};

// Takes the place of an operand that does not go through the ring.
struct gb_unstaged {
    template <int Threads, bool Halves> struct share {
        static constexpr bool IN_REGISTERS = false;

        share() = default;

        __device__ share(const gb_vectors<float> &, int64_t, int64_t)
        {
        }

        template <typename Element>
        __device__ void deliver(Element, const gb_vectors<float> &, gb_unstaged &) const
        {
        }
    };
};

#endif
