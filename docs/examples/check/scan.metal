// An inclusive sum over a threadgroup of any size, at any SIMD width, and a compaction built on it.
#include <metal_stdlib>
using namespace metal;

constant uint MAX_SIMDGROUPS = 1024 / 8;

// Scans each SIMD-group, and then their totals. `totals` may be reused as soon as this returns.
uint group_scan(uint x, threadgroup uint *totals, uint id, uint size, uint width) {
  uint lane = id % width, simdgroup = id / width, simdgroups = (size + width - 1) / width;
  uint sum = simd_prefix_inclusive_sum(x);
  if (lane == width - 1 || id == size - 1)
    totals[simdgroup] = sum;
  threadgroup_barrier(mem_flags::mem_threadgroup);
  if (simdgroup == 0) {
    uint carry = 0;
    for (uint first = 0; first < simdgroups; first += width) {
      uint total = first + lane < simdgroups ? totals[first + lane] : 0;
      uint before = carry + simd_prefix_exclusive_sum(total);
      if (first + lane < simdgroups)
        totals[first + lane] = before;
      carry += simd_sum(total);
    }
  }
  threadgroup_barrier(mem_flags::mem_threadgroup);
  sum += totals[simdgroup];
  threadgroup_barrier(mem_flags::mem_threadgroup);
  return sum;
}

kernel void scan(device const uint *in [[buffer(0)]], device uint *out [[buffer(1)]],
                 uint id [[thread_index_in_threadgroup]], uint size [[threads_per_threadgroup]],
                 uint width [[threads_per_simdgroup]]) {
  threadgroup uint totals[MAX_SIMDGROUPS];
  out[id] = group_scan(in[id], totals, id, size, width);
}

kernel void compact(device const uint *in [[buffer(0)]], device const uint *flags [[buffer(1)]],
                    device uint *out [[buffer(2)]], device uint *count [[buffer(3)]],
                    uint id [[thread_index_in_threadgroup]], uint size [[threads_per_threadgroup]],
                    uint width [[threads_per_simdgroup]]) {
  threadgroup uint totals[MAX_SIMDGROUPS];
  uint kept = group_scan(flags[id], totals, id, size, width);
  if (flags[id])
    out[kept - 1] = in[id];
  if (id == size - 1)
    *count = kept;
}
