# A line a variant, simplest first.
gb_variant(cpu.c)
gb_variant(naive.cu)
gb_variant(blocked.cu)
gb_variant(gemm.cu)
gb_variant(factored.cu)
gb_variant(mma.cu AMPERE)
gb_variant(tensor.cu HOPPER)

gb_kernel_source(short_points.cu HOPPER)
