#pragma once
#include "helpers.cuh"

template <typename T, typename Sum = unsigned>
__device__ Sum sum_of(const T *terms, unsigned count, Sum sum = 0) {
  for (unsigned i = 0; i < count; i++)
    sum += terms[i];
  return sum;
}
