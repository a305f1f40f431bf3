// Kernels that each have one fault. All claim to be scan_inclusive.add.group but `full_subgroups`,
// which claims to be reduce.add.group.
#include <metal_stdlib>
using namespace metal;

#define PARAMETERS                                                                                 \
  device const uint *in [[buffer(0)]], device uint *out [[buffer(1)]],                             \
      uint id [[thread_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]],            \
      uint simdgroup [[simdgroup_index_in_threadgroup]],                                           \
      uint simdgroups [[simdgroups_per_threadgroup]]

// Right for any T that holds a sum, if a barrier follows before `totals` is written again.
template <typename T> T group_scan(T x, threadgroup T *totals, uint lane, uint simdgroup) {
  T sum = simd_prefix_inclusive_sum(uint(x));
  if (lane == simd_max(lane))
    totals[simdgroup] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (uint i = 0; i < simdgroup; i++)
    sum += totals[i];
  return sum;
}

// The Metal build falls through to the branch for a CPU, where a group is one thread.
kernel void own_value(PARAMETERS) {
#ifdef __CUDACC__
  out[id] = block_scan(in[id]);
#else
  out[id] = in[id];
#endif
}

kernel void bool_sum(PARAMETERS) {
  threadgroup bool totals[128];
  out[id] = group_scan<bool>(in[id], totals, lane, simdgroup);
}

// The second scan overwrites totals that a slower SIMD-group has yet to read.
kernel void missing_barrier(PARAMETERS) {
  threadgroup uint totals[128];
  uint low = group_scan(in[id] & 0xffff, totals, lane, simdgroup);
  uint high = group_scan(in[id] >> 16, totals, lane, simdgroup);
  out[id] = low + (high << 16);
}

// A short last SIMD-group has no lane `width - 1`, so its total is never stored.
kernel void full_subgroups(PARAMETERS, uint width [[threads_per_simdgroup]]) {
  threadgroup uint totals[128];
  uint sum = simd_prefix_inclusive_sum(in[id]);
  if (lane == width - 1)
    totals[simdgroup] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  uint total = 0;
  for (uint i = 0; i < simdgroups; i++)
    total += totals[i];
  out[id] = total;
}

kernel void lanes_32(PARAMETERS) {
  threadgroup uint totals[32];
  uint sum = simd_prefix_inclusive_sum(in[id]);
  if (id % 32 == 31)
    totals[id / 32] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (uint i = 0; i < id / 32; i++)
    sum += totals[i];
  out[id] = sum;
}

// Adds up the totals of 16 SIMD-groups at most.
kernel void few_totals(PARAMETERS) {
  threadgroup uint totals[16];
  uint sum = simd_prefix_inclusive_sum(in[id]);
  if (lane == simd_max(lane) && simdgroup < 15)
    totals[simdgroup] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  for (uint i = 0; i < min(simdgroup, 15u); i++)
    sum += totals[i];
  out[id] = sum;
}
