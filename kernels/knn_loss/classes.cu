// Sorting by labels of 64 bits would take longer than a small search. So a class is named by the
// position of its first row, which a hash table finds. That has few bits, and unlike a slot of the
// table it is the same in every launch.
#include "knn_loss/classes.cuh"

#include "engines/dependent_launch.cuh"

constexpr int THREADS = 256;
constexpr unsigned VACANT = ~0u;

struct class_job {
    gb_class_scratch scratch;
    const uint64_t *labels;
    gb_shuffle shuffle;
    int rows;
    gb_positions *spans;
};

static int64_t table_slots(int bits)
{
    return int64_t{2} << bits;
}

// Offers a position as the first with its label, and returns the label's slot.
static __device__ unsigned offer(const class_job &job, uint64_t label, unsigned position)
{
    constexpr uint64_t ODD = 0x9e3779b97f4a7c15;
    const int slot_bits = job.scratch.bits + 1;
    const uint64_t mixed = label * ODD;
    for (unsigned slot = (mixed ^ mixed >> 32) * ODD >> (64 - slot_bits);;
         slot = (slot + 1) & ~0u >> (32 - slot_bits)) {
        unsigned *first = job.scratch.firsts + slot;
        const unsigned held = atomicCAS(first, VACANT, position);
        if (held == VACANT) {
            return slot;
        }
        if (job.labels[job.shuffle.row_at(held)] == label) {
            if (position < held) {
                atomicMin(first, position);
            }
            return slot;
        }
    }
}

// Of a warp's lanes with one label, the first offers for all.
static __global__ void find_slots(const __grid_constant__ class_job job)
{
    gb_let_next_kernel_start();
    const unsigned position = min(blockIdx.x * THREADS + threadIdx.x, job.rows - 1u);
    const int row = job.shuffle.row_at(position);
    const uint64_t label = job.labels[row];
    const unsigned leader = __ffs(__match_any_sync(GB_ALL_LANES, label)) - 1;
    unsigned slot = threadIdx.x % GB_WARP == leader ? offer(job, label, position) : 0;
    slot = __shfl_sync(GB_ALL_LANES, slot, leader);
    if (position == blockIdx.x * THREADS + threadIdx.x) {
        job.scratch.keys[position] = slot;
        job.scratch.shuffled[position] = row;
    }
}

static __global__ void name_classes(const __grid_constant__ class_job job)
{
    gb_await_earlier_kernels();
    const unsigned position = blockIdx.x * THREADS + threadIdx.x;
    if (position < job.rows) {
        job.scratch.keys[position] = job.scratch.firsts[job.scratch.keys[position]];
    }
}

// The first position in [begin, end) whose key is at least this one.
static __device__ int first_from(const unsigned *sorted_keys, int begin, int end, unsigned key)
{
    while (begin < end) {
        const int middle = begin + (end - begin) / 2;
        if (sorted_keys[middle] < key) {
            begin = middle + 1;
        } else {
            end = middle;
        }
    }
    return begin;
}

static __global__ void find_spans(const __grid_constant__ class_job job)
{
    gb_await_earlier_kernels();
    const unsigned position = blockIdx.x * THREADS + threadIdx.x;
    const unsigned *keys = job.scratch.sorted_keys;
    if (position < job.rows) {
        job.spans[position] = {first_from(keys, 0, position, keys[position]),
                               first_from(keys, position, job.rows, keys[position] + 1)};
    }
}

gb_class_scratch gb_carve_class_scratch(gb_carver *carver, int rows)
{
    const int bits = 32 - __builtin_clz((rows - 1) | 1);
    return {bits,
            gb_carve<unsigned>(carver, table_slots(bits)),
            gb_carve<unsigned>(carver, rows),
            gb_carve<unsigned>(carver, rows),
            gb_carve<int32_t>(carver, rows),
            gb_carve_sorter<float>(carver, rows)};
}

void gb_group_by_class(const gb_screen &screen, const gb_array &labels,
                       const gb_class_scratch &scratch, cudaStream_t stream)
{
    const int rows = static_cast<int>(screen.task.x.rows);
    const class_job job = {scratch, static_cast<const uint64_t *>(labels.data), screen.shuffle,
                           rows, screen.spans};
    const int64_t blocks = gb_ceil_div(rows, THREADS);
    cudaMemsetAsync(scratch.firsts, 0xff, table_slots(scratch.bits) * sizeof(unsigned), stream);
    find_slots<<<blocks, THREADS, 0, stream>>>(job);
    gb_launch_dependent(name_classes, blocks, THREADS, 0, stream, job);
    scratch.sorter.sort_pairs(scratch.keys, scratch.sorted_keys, scratch.shuffled, screen.order,
                              rows, stream, scratch.bits);
    gb_launch_dependent(find_spans, blocks, THREADS, 0, stream, job);
}
