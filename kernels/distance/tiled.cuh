// What `tensor` and `mma` need of `tiled`.
#ifndef GB_DISTANCE_TILED_CUH
#define GB_DISTANCE_TILED_CUH

#include "engines/product/operands/survey.cuh"

// Launches `tiled` with its default tuning. It does nothing unless near pairs turn out to be dense.
void gb_distance_tiled_if_dense(const gb_call *call, const gb_method_choice &choice);

#endif
