// Cuts cells that are too large for one block. They are sorted only into bins, whose bounds are a
// sorted sample of the cell. That leaves just the few points of a bin on the wrong side of each
// cut.
#include "engines/tree/bins.cuh"

#include "engines/dependent_launch.cuh"
#include "engines/fold.cuh"
#include "engines/selection/network.cuh"

constexpr int THREADS = GB_BUCKET_THREADS, EACH = GB_BUCKET_EACH;
constexpr int LANE_BINS = GB_CELL_BINS / GB_WARP;

// A cell's tally is the one of its first bucket.
static __device__ gb_cell_tally &tally_of(gb_cell_tally *tallies, const gb_bucket &own,
                                          int cell_bits)
{
    return tallies[blockIdx.x - own.first % (1 << cell_bits) / GB_BUCKET];
}

// Counts the bounds that lie below the key. A key that equals a bound takes the next bin, so that a
// value which fills several bins' share has one to itself.
static __device__ __forceinline__ int bin_of(const unsigned *bounds, unsigned key)
{
    int bin = 0;
#pragma unroll
    for (int step = GB_CELL_BINS / 2; step > 0; step /= 2) {
        bin += bounds[bin + step - 1] < key ? step : 0;
    }
    return min(bin + (bounds[bin] == key), GB_CELL_BINS - 1);
}

// The sum of `value` over the lanes before this one.
static __device__ __forceinline__ int sum_before(int value)
{
    return gb_prefix_sum(value) - value;
}

// Gives each point a place in a bin of its cell. The blocks of a cell all come to the same bins.
// The tallies start at zero, and next_tallies are left so for the next pass.
template <typename Real>
static __global__ void __launch_bounds__(THREADS, 4)
    fill_bins(gb_bin_place *places, gb_cell_tally *tallies, gb_cell_tally *next_tallies,
              gb_ordering<Real> order, int cell_bits)
{
    __shared__ __align__(16) unsigned bounds[GB_CELL_BINS];
    __shared__ int offsets[GB_CELL_BINS];
    gb_await_earlier_kernels();
    const gb_bucket own(order.points.rows);
    const int lane = threadIdx.x % GB_WARP;
    const int first = own.first >> cell_bits << cell_bits;
    const int count = min(order.points.rows - first, 1 << cell_bits);
    const gb_cut<Real> cut = gb_choose_cut(order, own, first + gb_sample_place(lane, count));
    constexpr int SAMPLES = GB_CELL_BINS / THREADS; // a thread's, which follow its points
    int positions[EACH + SAMPLES];
#pragma unroll
    for (int i = 0; i < EACH + SAMPLES; i++) {
        const int slot = i * THREADS + threadIdx.x;
        positions[i] = i < EACH ? own.first + min(slot, own.count - 1)
                                : first + gb_sample_place(slot - GB_BUCKET, count);
    }
    unsigned keys[EACH + SAMPLES];
    cut.make_keys(keys, order, own, positions);
#pragma unroll
    for (int i = 0; i < SAMPLES; i++) {
        const int bin = i * THREADS + threadIdx.x;
        bounds[bin] = keys[EACH + i];
        offsets[bin] = next_tallies[blockIdx.x].bins[bin] = 0;
    }
    if (threadIdx.x < GB_WARP) {
        next_tallies[blockIdx.x].parts[lane] = 0;
    }
    __syncthreads(); // the sample is there
    if (threadIdx.x < GB_WARP) {
        struct alignas(16) lane_keys {
            unsigned keys[LANE_BINS];
        } sample = reinterpret_cast<lane_keys *>(bounds)[lane];
        gb_sort_keys(sample.keys);
        reinterpret_cast<lane_keys *>(bounds)[lane] = sample;
    }
    __syncthreads(); // the bounds are sorted

    gb_bin_place own_places[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        own_places[i].bin = bin_of(bounds, keys[i]);
    }
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        own_places[i].offset =
            atomicAdd(&offsets[own_places[i].bin], i * THREADS + threadIdx.x < own.count);
    }
    __syncthreads(); // the block's share of each bin is counted
    for (int bin = threadIdx.x; bin < GB_CELL_BINS; bin += THREADS) {
        offsets[bin] = atomicAdd(&tally_of(tallies, own, cell_bits).bins[bin], offsets[bin]);
    }
    __syncthreads(); // and has its room in the bin
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const int slot = i * THREADS + threadIdx.x, bin = own_places[i].bin;
        if (slot < own.count) {
            places[own.chunk_start + own.first + slot] = {bin, offsets[bin] + own_places[i].offset};
        }
    }
}

// A warp turns the sizes of a cell's bins into the ranks at which they start.
static __device__ __forceinline__ void find_starts(int *starts, const gb_cell_tally &tally)
{
    int before[LANE_BINS], total = 0;
#pragma unroll
    for (int i = 0; i < LANE_BINS; i++) {
        before[i] = total;
        total += tally.bins[threadIdx.x * LANE_BINS + i];
    }
    const int start = sum_before(total);
#pragma unroll
    for (int i = 0; i < LANE_BINS; i++) {
        starts[threadIdx.x * LANE_BINS + i] = start + before[i];
    }
}

// Moves each point to the part of its cell, of 2^part_bits positions, that holds its rank. The
// order within a part is free, so a block writes its points for each part together: scattered
// stores would take several times as long.
template <typename Real>
static __global__ void __launch_bounds__(THREADS, 4)
    move_to_parts(gb_ordering<Real> to, gb_ordering<Real> from, const gb_bin_place *places,
                  gb_cell_tally *tallies, int cell_bits, int part_bits)
{
    __shared__ int starts[GB_CELL_BINS];
    __shared__ int part_starts[GB_WARP];     // in `gathered`; at first, the parts' sizes
    __shared__ int part_shifts[GB_WARP];     // from there to the position
    __shared__ uint16_t gathered[GB_BUCKET]; // part * GB_BUCKET + slot
    gb_await_earlier_kernels();
    const gb_bucket own(from.points.rows);
    gb_cell_tally &tally = tally_of(tallies, own, cell_bits);
    gb_bin_place own_places[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        own_places[i] = places[own.chunk_start + own.first +
                               min(i * THREADS + (int)threadIdx.x, own.count - 1)];
    }
    if (threadIdx.x < GB_WARP) {
        find_starts(starts, tally);
        part_starts[threadIdx.x] = 0;
    }
    __syncthreads(); // the starts are there
    int parts[EACH], offsets[EACH] = {};
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        parts[i] = (starts[own_places[i].bin] + own_places[i].offset) >> part_bits;
        if (i * THREADS + threadIdx.x < own.count) {
            offsets[i] = atomicAdd(&part_starts[parts[i]], 1);
        }
    }
    __syncthreads(); // the block's share of each part is counted
    if (threadIdx.x < GB_WARP) {
        const int part = threadIdx.x, size = part_starts[part], start = sum_before(size);
        const unsigned position =
            (own.first >> cell_bits << cell_bits) + ((unsigned)part << part_bits);
        part_starts[part] = start;
        part_shifts[part] = position + atomicAdd(&tally.parts[part], size) - start;
    }
    __syncthreads(); // and has its room in the part
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        if (i * THREADS + threadIdx.x < own.count) {
            gathered[part_starts[parts[i]] + offsets[i]] =
                parts[i] * GB_BUCKET + i * THREADS + threadIdx.x;
        }
    }
    __syncthreads(); // the slots are in the order of their parts
    int sources[EACH], targets[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const int place = min(i * THREADS + (int)threadIdx.x, own.count - 1);
        sources[i] = own.first + gathered[place] % GB_BUCKET;
        targets[i] = place + part_shifts[gathered[place] / GB_BUCKET];
    }
    from.move(own, sources, to, targets);
}

template <typename Real>
void gb_cut_by_bins(const gb_ordering<Real> &to, const gb_ordering<Real> &from, int cell_bits,
                    int part_bits, const gb_tree_scratch<Real> &scratch, int pass,
                    cudaStream_t stream)
{
    const int buckets = from.buckets();
    gb_cell_tally *tallies = scratch.tallies + pass % 2 * buckets;
    gb_cell_tally *next_tallies = scratch.tallies + (pass + 1) % 2 * buckets;
    if (pass == 0) {
        cudaMemsetAsync(tallies, 0, buckets * sizeof *tallies, stream);
    }
    gb_launch_dependent(fill_bins<Real>, buckets, THREADS, 0, stream, scratch.places, tallies,
                        next_tallies, from, cell_bits);
    gb_launch_dependent(move_to_parts<Real>, buckets, THREADS, 0, stream, to, from, scratch.places,
                        tallies, cell_bits, part_bits);
}

template void gb_cut_by_bins(const gb_ordering<float> &, const gb_ordering<float> &, int, int,
                             const gb_tree_scratch<float> &, int, cudaStream_t);
template void gb_cut_by_bins(const gb_ordering<double> &, const gb_ordering<double> &, int, int,
                             const gb_tree_scratch<double> &, int, cudaStream_t);
