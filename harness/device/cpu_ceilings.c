// The CPU's memory bandwidth and the matrix rates of gemm's `cpu` variant: each the best of a few
// tries.
#include "device/cpu_ceilings.h"

#include "base/clock.h"

#include <gpubench/variant.h>
#include <math.h>
#include <string.h>

extern const gb_variant gb_gemm_cpu;

enum { TRIES = 3, ORDER = 768, MIN_BYTES = 128 << 20, MAX_BYTES = 512 << 20 };

// As a float or a double, an ordinary number whose products neither overflow nor underflow.
enum { ORDINARY_BYTE = 0x3f };

static void write_all(gb_device *device, void *memory, size_t bytes)
{
    device->fill(device, memory, ORDINARY_BYTE, bytes);
}

// One word of each cache line brings in the whole line, at any vector width.
static void read_all(gb_device *device, void *memory, size_t bytes)
{
    (void)device;
    const size_t line_bytes = 64;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < bytes; i += line_bytes) {
        (void)((const volatile char *)memory)[i];
    }
}

// The product lies past the factor of either type, so that one cannot spoil the other's.
static void multiply(void *memory, gb_type type)
{
    const gb_array factor = {
        .data = memory, .type = type, .rows = ORDER, .cols = ORDER, .stride = ORDER};
    const gb_array factors[] = {factor, factor};
    gb_array product = factor;
    product.data = (double *)memory + ORDER * ORDER;
    gb_gemm_cpu.launch(&(gb_call){.type = type, .inputs = factors, .outputs = &product}, NULL);
}

static void multiply_f32(gb_device *device, void *memory, size_t bytes)
{
    (void)device, (void)bytes;
    multiply(memory, GB_F32);
}

static void multiply_f64(gb_device *device, void *memory, size_t bytes)
{
    (void)device, (void)bytes;
    multiply(memory, GB_F64);
}

// In units of 10^9 a second.
static double best_rate(double amount, void (*work)(gb_device *, void *, size_t), gb_device *device,
                        void *memory, size_t bytes)
{
    double best_ms = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        const double start_ms = gb_now_ms();
        work(device, memory, bytes);
        best_ms = fmin(best_ms, gb_now_ms() - start_ms);
    }
    return amount / best_ms * 1e-6;
}

gb_status gb_cpu_ceilings(gb_device *device, gb_ceilings *ceilings, gb_error *error)
{
    const double beyond_cache = 4.0 * (double)device->facts.hardware.cache_bytes;
    const size_t bytes = (size_t)fmin(fmax(beyond_cache, MIN_BYTES), MAX_BYTES);
    void *memory = device->allocate(device, bytes);
    if (!memory) {
        return GB_OUT_OF_MEMORY(error);
    }
    const double flops = 2.0 * ORDER * ORDER * ORDER;
    *ceilings = (gb_ceilings){.tf32_gflops = NAN, .f16_gflops = NAN};
    ceilings->write_gbytes_per_s = best_rate((double)bytes, write_all, device, memory, bytes);
    ceilings->read_gbytes_per_s = best_rate((double)bytes, read_all, device, memory, bytes);
    ceilings->f32_gflops = best_rate(flops, multiply_f32, device, memory, bytes);
    ceilings->f64_gflops = best_rate(flops, multiply_f64, device, memory, bytes);
    device->deallocate(device, memory);
    return GB_OK;
}
