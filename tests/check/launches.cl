kernel void sums(global const uint *in, global uint *out) {
  out[get_local_id(0)] = sub_group_reduce_add(in[get_local_id(0)]);
}

kernel void two_subgroups(global uint *out, local uint *totals) {
  if (get_sub_group_local_id() == 0)
    totals[get_sub_group_id()] = 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_local_id(0)] = totals[0];
}

__attribute__((reqd_work_group_size(2, 2, 1))) kernel void square(global uint *out) {
  out[2 * get_local_id(1) + get_local_id(0)] = get_local_id(1);
}

kernel void reverse(global int *data) {
  int other = data[get_local_size(0) - 1 - get_local_id(0)];
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[get_local_id(0)] = other;
}

// The group that takes the last ticket reads the other's part.
kernel void hand_over(global uint *parts, global uint *tickets, memory_scope scope) {
  parts[get_group_id(0)] = 1;
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, scope);
  uint ticket = atomic_inc(tickets);
  work_group_barrier(CLK_GLOBAL_MEM_FENCE, scope);
  if (ticket)
    parts[2] = parts[0] + parts[1];
}

kernel void counts_odd(global uint *out) {
  if (get_local_id(0) % 2)
    out[get_local_id(0)] = sub_group_non_uniform_reduce_add(1u);
}

kernel void outside_domain(global int *out, int high) {
  out[0] = clamp(5, 3, high);
  out[1] = isnan(powr(1.0f - high, 2.0f)) + isnan(powr(0.0f, 3.0f - high));
  out[2] = powr(2.0f, (float)high);
}

// Lane 4 hands a value to lane 0, which is in another subgroup at width 4.
kernel void publishes(global atomic_uint *cells, global uint *out, memory_scope scope) {
  if (get_local_id(0) == 4) {
    atomic_store_explicit(cells + 1, 42, memory_order_relaxed);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, scope);
    atomic_store_explicit(cells, 1, memory_order_relaxed);
  } else if (get_local_id(0) == 0) {
    while (!atomic_load_explicit(cells, memory_order_relaxed))
      continue;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, scope);
    *out = atomic_load_explicit(cells + 1, memory_order_relaxed);
  }
}
