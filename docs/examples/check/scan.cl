/* A scan in local memory alone, one from subgroups, and a reduction of several items a thread. */

kernel void scan(global const uint *in, global uint *out, local uint *sums) {
  uint id = get_local_id(0), sum = in[id];
  for (uint delta = 1; delta < get_local_size(0); delta *= 2) {
    sums[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id >= delta)
      sum += sums[id - delta];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[id] = sum;
}

#if defined(cl_khr_subgroups) || defined(__opencl_c_subgroups)
kernel void subgroup_scan(global const uint *in, global uint *out) {
  local uint totals[256];
  uint id = get_local_id(0), sum = sub_group_scan_inclusive_add(in[id]);
  if (get_sub_group_local_id() == get_sub_group_size() - 1)
    totals[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = 0; i < get_sub_group_id(); i++)
    sum += totals[i];
  out[id] = sum;
}
#endif

/* Halving drops an element of any group whose size is not a power of two. */
kernel void tree_sum(global const float *in, global float *out, uint n) {
  local float sums[1024];
  uint id = get_local_id(0);
  float sum = 0;
  for (uint i = id; i < n; i += get_local_size(0))
    sum += in[i];
  sums[id] = sum;
  for (uint apart = get_local_size(0) / 2; apart > 0; apart /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < apart)
      sums[id] += sums[id + apart];
  }
  if (id == 0)
    out[get_group_id(0)] = sums[0];
}
