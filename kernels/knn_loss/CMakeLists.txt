# A line a variant, simplest first.
gb_variant(cpu.c)
gb_variant(naive.cu)
gb_variant(sort.cu)
gb_variant(mma.cu AMPERE)
gb_variant(fused.cu HOPPER)

gb_kernel_source(classes.cu AMPERE)
