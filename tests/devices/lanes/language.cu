// CUDA's features. Each thread checks them against plain arithmetic, and stores the first line
// that fails. Run with 64 threads.
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#define EXPECT(condition) if (!(condition) && !failed) failed = __LINE__

namespace cg = cooperative_groups;

__constant__ int table[] = {3, 1, 4};
__device__ unsigned launches;

struct Pair {
  double a;
  char b;
};

namespace library {

__device__ __forceinline__ unsigned lanes_below() {
  unsigned mask;
  asm volatile("mov.u32 %0, %%lanemask_lt;" : "=r"(mask));
  return mask;
}

template <typename T> __device__ T *dynamic() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<T *>(bytes);
}

template <typename T, int N>
__global__ void __launch_bounds__(256, 2) features(const T *__restrict__ in, uint32_t *out, unsigned n) {
  unsigned failed = 0, i = threadIdx.x, lane = i % warpSize, x = __ldg(in + i), first = x - lane;
  __shared__ unsigned counter, cells[N];
  extern __shared__ unsigned same[];
  assert(n);
  dim3 size = blockDim;
  EXPECT(x == i + 1 && n == 64 && size.x == 64 && size.y == 1 && gridDim.x == 1 && !blockIdx.z);

  EXPECT(__shfl_sync(~0u, x, 33) == first + 1 && __shfl_xor_sync(~0u, 0.5 * i, 1) == 0.5 * (i ^ 1));
  EXPECT(__shfl_down_sync(~0u, x, 1, 8) == (lane % 8 == 7 ? x : x + 1));
  EXPECT(__ballot_sync(~0u, lane < 3) == 7 && __any_sync(~0u, !lane) && !__all_sync(~0u, lane));
  EXPECT(__match_any_sync(~0u, lane / 16) == 0xffffu << lane / 16 * 16);
  EXPECT(__reduce_add_sync(~0u, x) == 32 * first + 496 && __popc(lanes_below()) == lane);
  if (lane % 2) {
    EXPECT(__activemask() == 0xaaaaaaaa && __shfl_sync(~0u, x, 0) == first);
  } else {
    EXPECT(cg::coalesced_threads().size() == 16 && __shfl_sync(~0u, x, 1) == first + 1);
  }

  if (i == 0)
    counter = cells[N - 1] = ++launches;
  dynamic<unsigned>()[i] = x;
  EXPECT(__syncthreads_count(i % 4) == 48 && __syncthreads_or(!i) && !__syncthreads_and(i));
  atomicInc(&counter, 9);
  cg::this_thread_block().sync();
  EXPECT(counter == 5 && cells[N - 1] == 1 && same[63 - i] == 64 - i && table[2] == 4);

  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  EXPECT(tile.thread_rank() == i % 8 && tile.meta_group_rank() == i / 8 && tile.ballot(i & 1) == 0xaa);
  EXPECT(cg::reduce(tile, i, cg::greater<unsigned>()) == (i | 7) && cg::exclusive_scan(tile, 2) == i % 8 * 2);
  EXPECT(tile.shfl(Pair{0.5, char(i)}, 1).b == i / 8 * 8 + 1);
  EXPECT(cg::inclusive_scan(cg::binary_partition(tile, i & 1), 1) == i % 8 / 2 + 1);

  __half h = __shfl_up_sync(~0u, __float2half(2048), 1) + __half(1);
  EXPECT(__half2float(h) == 2048 && make_float4(1, 2, 3, 4).w == 4 && __float_as_int(0) == 0);
  EXPECT(min(x, 1) == 1 && fmaxf(1, sqrtf(4)) == 2 && __ffs(8) == 4 && __brev(1) == 1u << 31);
  printf("%u\n", x / (n - 64));
  out[i] = failed;
}

} // namespace library

__global__ void unsupported(unsigned *out) { asm("trap;"); }

int main() {
  library::features<unsigned, 4><<<1, 64, 256>>>(nullptr, nullptr, 64);
  return cudaDeviceSynchronize();
}
