// A block scan, a block reduction and a compaction for any block size, and twins with one fault.

// The lanes of this thread's warp, which may be short.
__device__ unsigned warp_mask() {
  unsigned lanes = min(blockDim.x - threadIdx.x / 32 * 32, 32u);
  return lanes == 32 ? 0xffffffff : (1u << lanes) - 1;
}

__device__ unsigned warp_scan(unsigned x) {
  for (unsigned delta = 1; delta < 32; delta *= 2) {
    unsigned below = __shfl_up_sync(warp_mask(), x, delta);
    if (threadIdx.x % 32 >= delta)
      x += below;
  }
  return x;
}

// A barrier must follow before this is called again.
template <typename T, unsigned WARPS = 32> __device__ T block_scan(T x) {
  __shared__ T totals[32];
  T sum = warp_scan(x);
  if (threadIdx.x % 32 == 31)
    totals[threadIdx.x / 32] = sum;
  __syncthreads();
  for (unsigned warp = 0; warp < min(threadIdx.x / 32, WARPS - 1); warp++)
    sum += totals[warp];
  return sum;
}

__global__ void scan(const unsigned *in, unsigned *out) {
  out[threadIdx.x] = block_scan(in[threadIdx.x]);
}

__global__ void reduce(const unsigned *in, unsigned *out) {
  unsigned sum = block_scan(in[threadIdx.x]);
  if (threadIdx.x == blockDim.x - 1)
    out[blockIdx.x] = sum;
}

// Keeps the elements that are not zero.
__global__ void compact(const unsigned *in, unsigned *out, unsigned *count) {
  unsigned x = in[threadIdx.x], kept = block_scan<unsigned>(x != 0);
  if (x)
    out[kept - 1] = x;
  if (threadIdx.x == blockDim.x - 1)
    *count = kept;
}

__global__ void own_value(const unsigned *in, unsigned *out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void bool_sum(const unsigned *in, unsigned *out) {
  out[threadIdx.x] = block_scan<bool>(in[threadIdx.x]);
}

__global__ void few_totals(const unsigned *in, unsigned *out) {
  out[threadIdx.x] = block_scan<unsigned, 16>(in[threadIdx.x]);
}

// It races, so a GPU may well give the right answer.
__global__ void missing_barrier(const unsigned *in, unsigned *out) {
  unsigned low = block_scan(in[threadIdx.x] & 0xffff);
  unsigned high = block_scan(in[threadIdx.x] >> 16);
  out[threadIdx.x] = low + (high << 16);
}

// A reduction that leaves out a short last warp.
__global__ void full_warps(const unsigned *in, unsigned *out) {
  unsigned sum = warp_scan(in[threadIdx.x]);
  if (threadIdx.x % 32 == 31)
    atomicAdd(out, sum);
}
