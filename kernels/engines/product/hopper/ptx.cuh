// The Hopper instructions that CUDA C++ has no name for, a thin wrapper each.
#ifndef GB_PRODUCT_HOPPER_PTX_CUH
#define GB_PRODUCT_HOPPER_PTX_CUH

#include "engines/product/mbarrier.cuh"
#include "engines/product/ptx.cuh"

static __device__ __forceinline__ void gb_mbarrier_arrive_expecting(gb_mbarrier *barrier,
                                                                    uint32_t bytes)
{
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(gb_shared_address(barrier)),
        "r"(bytes)
        : "memory");
}

// Has the copy engine (TMA) bring bytes to shared memory, and count them on the barrier.
static __device__ __forceinline__ void gb_bulk_load(void *shared, const void *global,
                                                    uint32_t bytes, gb_mbarrier *barrier)
{
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1], %2, [%3];" ::"r"(gb_shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(gb_shared_address(barrier))
                 : "memory");
}

// The same, to this place and barrier in both blocks of a cluster of two.
static __device__ __forceinline__ void gb_bulk_load_for_pair(void *shared, const void *global,
                                                             uint32_t bytes, gb_mbarrier *barrier)
{
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(gb_shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(gb_shared_address(barrier)), "h"(uint16_t{3})
                 : "memory");
}

// Orders earlier loads and stores in shared memory before what the copy engine or wgmma does there
// next. A barrier alone does not, since those are another proxy in the PTX memory model.
static __device__ __forceinline__ void gb_bulk_fence()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Waits for all threads of the cluster, whose new mbarriers any of them may then use.
static __device__ __forceinline__ void gb_cluster_share_barriers()
{
    asm volatile("fence.mbarrier_init.release.cluster;\n"
                 "barrier.cluster.arrive.relaxed.aligned;\n"
                 "barrier.cluster.wait.aligned;" ::
                     : "memory");
}

// The address of the same place in the shared memory of a block of the cluster.
static __device__ __forceinline__ uint32_t gb_cluster_address(const void *shared, unsigned block)
{
    uint32_t address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(gb_shared_address(shared)), "r"(block));
    return address;
}

static __device__ __forceinline__ void gb_cluster_arrive(uint32_t barrier)
{
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// The barrier counts the bytes as they land. This needs CUDA 12.1.
static __device__ __forceinline__ void gb_cluster_store(uint32_t address, float4 value,
                                                        uint32_t barrier)
{
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 "
                 "[%0], {%1, %2, %3, %4}, [%5];" ::"r"(address),
                 "f"(value.x), "f"(value.y), "f"(value.z), "f"(value.w), "r"(barrier)
                 : "memory");
}

// Has the copy engine take bytes from shared memory.
static __device__ __forceinline__ void gb_bulk_store(void *global, const void *shared,
                                                     uint32_t bytes, uint64_t policy)
{
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, %3;"
                 :
                 : "l"(global), "r"(gb_shared_address(shared)), "r"(bytes), "l"(policy)
                 : "memory");
}

static __device__ __forceinline__ void gb_bulk_commit()
{
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until the stores that this thread has committed have read their shared memory.
static __device__ __forceinline__ void gb_bulk_await_reads()
{
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// True in one lane of the warp, and always the same.
static __device__ __forceinline__ bool gb_elect()
{
    int elected;
    asm volatile("{\n"
                 ".reg .pred chosen;\n"
                 "elect.sync _|chosen, 0xffffffff;\n"
                 "selp.b32 %0, 1, 0, chosen;\n"
                 "}"
                 : "=r"(elected));
    return elected;
}

// Describes 16 terms of some rows to wgmma. They are stored unswizzled, as cores of 8 rows by 8
// terms. A group of 8 rows is two adjacent cores, and the next group starts group_bytes later.
static __device__ __forceinline__ uint64_t gb_wgmma_descriptor(uint32_t address,
                                                               uint32_t group_bytes)
{
    const uint32_t core_bytes = 128;
    const uint32_t within_block = address % (1 << 18); // in a cluster, the block's rank is above
    return uint64_t{group_bytes >> 4} << 32 | ((core_bytes >> 4 << 16) + (within_block >> 4));
}

// Orders earlier uses of the accumulators before the wgmmas that follow.
static __device__ __forceinline__ void gb_wgmma_fence()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

static __device__ __forceinline__ void gb_wgmma_commit()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int PendingGroups> static __device__ __forceinline__ void gb_wgmma_wait()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PendingGroups) : "memory");
}

// Keeps the compiler from moving uses of accumulators across a fence or a wait.
template <int Count> static __device__ __forceinline__ void gb_wgmma_pin(float (&sums)[Count])
{
#pragma unroll
    for (int i = 0; i < Count; i++) {
        asm volatile("" : "+f"(sums[i])::"memory");
    }
}

static __device__ __forceinline__ void gb_wgmma_pin(int32_t (&sums)[32])
{
#pragma unroll
    for (int i = 0; i < 32; i++) {
        asm volatile("" : "+r"(sums[i])::"memory");
    }
}

#define GB_EIGHT_SUMS(kind, i)                                                                     \
    kind(upper[i]), kind(upper[i + 1]), kind(lower[i]), kind(lower[i + 1]), kind(upper[i + 2]),    \
        kind(upper[i + 3]), kind(lower[i + 2]), kind(lower[i + 3])

// The sums are operands 0 to 63, and operand 64 says whether they are added to or replaced.
#define GB_WGMMA(shape, kind, operands, ...)                                                       \
    asm volatile("{\n"                                                                             \
                 ".reg .pred accumulate;\n"                                                        \
                 "setp.ne.b32 accumulate, %64, 0;\n"                                               \
                 "wgmma.mma_async.sync.aligned." shape " {"                                        \
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, "     \
                 "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "     \
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, "     \
                 "%47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, "     \
                 "%62, %63}, " operands ";\n"                                                      \
                 "}"                                                                               \
                 : GB_EIGHT_SUMS(kind, 0), GB_EIGHT_SUMS(kind, 4), GB_EIGHT_SUMS(kind, 8),         \
                   GB_EIGHT_SUMS(kind, 12), GB_EIGHT_SUMS(kind, 16), GB_EIGHT_SUMS(kind, 20),      \
                   GB_EIGHT_SUMS(kind, 24), GB_EIGHT_SUMS(kind, 28)                                \
                 : __VA_ARGS__)

// A warpgroup starts the f16 product of 64 rows with 128 rows over 16 terms. Lane l of its warp w
// gets row 16 w + l / 4 in upper, and the row 8 below in lower. Element i of either is column
// 8 (i / 2) + 2 (l % 4) + i % 2.
static __device__ __forceinline__ void gb_wgmma(float (&upper)[32], float (&lower)[32],
                                                uint64_t rows, uint64_t columns, bool accumulate)
{
    GB_WGMMA("m64n128k16.f32.f16.f16", "+f", "%65, %66, accumulate, 1, 1, 0, 0",
             "r"(int{accumulate}), "l"(rows), "l"(columns));
}

// The same in int8, over the 32 terms that take as many bytes.
static __device__ __forceinline__ void gb_wgmma(int32_t (&upper)[32], int32_t (&lower)[32],
                                                uint64_t rows, uint64_t columns, bool accumulate)
{
    GB_WGMMA("m64n128k32.s32.s8.s8", "+r", "%65, %66, accumulate", "r"(int{accumulate}), "l"(rows),
             "l"(columns));
}

// Both again, with the rows in registers. Lane l gives word l % 4 of the first core of its upper
// row (x) and of its lower row (y), and then of their second cores (z, w).
static __device__ __forceinline__ void gb_wgmma(float (&upper)[32], float (&lower)[32], uint4 rows,
                                                uint64_t columns, bool accumulate)
{
    GB_WGMMA("m64n128k16.f32.f16.f16", "+f", "{%65, %66, %67, %68}, %69, accumulate, 1, 1, 0",
             "r"(int{accumulate}), "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w),
             "l"(columns));
}

static __device__ __forceinline__ void gb_wgmma(int32_t (&upper)[32], int32_t (&lower)[32],
                                                uint4 rows, uint64_t columns, bool accumulate)
{
    GB_WGMMA("m64n128k32.s32.s8.s8", "+r", "{%65, %66, %67, %68}, %69, accumulate",
             "r"(int{accumulate}), "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w),
             "l"(columns));
}

// A product in TF32 over 8 terms, with the rows in registers. Lane l gives term l % 4 of its upper
// row and of its lower row, and then term l % 4 + 4 of both.
static __device__ __forceinline__ void gb_wgmma_tf32(float (&upper)[32], float (&lower)[32],
                                                     const float (&rows)[4], uint64_t columns,
                                                     bool accumulate)
{
    GB_WGMMA("m64n128k8.f32.tf32.tf32", "+f", "{%65, %66, %67, %68}, %69, accumulate, 1, 1",
             "r"(int{accumulate}), "r"(__float_as_uint(rows[0])), "r"(__float_as_uint(rows[1])),
             "r"(__float_as_uint(rows[2])), "r"(__float_as_uint(rows[3])), "l"(columns));
}

#undef GB_WGMMA
#undef GB_EIGHT_SUMS

// A warp adds the f64 product of 16 rows with 8 rows over 8 terms. Lane l gives terms l % 4 (x)
// and l % 4 + 4 (y) of rows l / 4 and l / 4 + 8, and of column l / 4. It gets two columns from
// 2 (l % 4) of those two rows.
static __device__ __forceinline__ void gb_mma_f64(double *upper, double *lower, double2 upper_row,
                                                  double2 lower_row, double2 column)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(upper_row.x), "d"(lower_row.x), "d"(upper_row.y), "d"(lower_row.y), "d"(column.x),
          "d"(column.y));
}

#endif
