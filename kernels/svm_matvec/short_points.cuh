// The triangle of the rbf kernel for short points in fixed point.
#ifndef GB_SVM_MATVEC_SHORT_POINTS_CUH
#define GB_SVM_MATVEC_SHORT_POINTS_CUH

#include "engines/product/operands/pack_fixed.cuh"

struct gb_hopper_loop;

// The most terms of a short point, on the GPUs of a main loop.
template <typename Loop> constexpr int GB_MAX_SHORT_TERMS = 0;
template <> inline constexpr int GB_MAX_SHORT_TERMS<gb_hopper_loop> = 32;

// Adds K times the weights to the sums, if fixed point is chosen. The padding's weights must be 0.
void gb_sum_short_points(const gb_call *call, const gb_fixed_operands &x, const float *weights,
                         double *sums, const gb_method_choice &choice);

#endif
