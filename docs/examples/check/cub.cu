// CUB's block collectives. They need --device cuda, and -D BLOCK={group} -D ITEMS=N.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

template <typename T> __global__ void scan(const T *in, T *out) {
  using Scan = cub::BlockScan<T, BLOCK>;
  __shared__ typename Scan::TempStorage storage;
  T items[ITEMS];
  for (int i = 0; i < ITEMS; i++)
    items[i] = in[threadIdx.x * ITEMS + i];
  Scan(storage).InclusiveSum(items, items);
  for (int i = 0; i < ITEMS; i++)
    out[threadIdx.x * ITEMS + i] = items[i];
}

template <typename T> __global__ void reduce(const T *in, T *out) {
  using Reduce = cub::BlockReduce<T, BLOCK>;
  __shared__ typename Reduce::TempStorage storage;
  T items[ITEMS];
  for (int i = 0; i < ITEMS; i++)
    items[i] = in[threadIdx.x * ITEMS + i];
  T sum = Reduce(storage).Sum(items);
  if (threadIdx.x == 0)
    out[blockIdx.x] = sum;
}
