// Kernels for launches with no claim. Those with a fault say so in their names.

__global__ void coordinates(unsigned *out) {
  unsigned group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned lane = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[group * blockDim.x * blockDim.y * blockDim.z + lane] = 10 * group + lane;
}

struct affine {
  bool negates;
  double scale;
  struct {
    short shift[2];
  } then;
  const int *table;
};

__global__ void transform(affine f, const int *bias, int *out) {
  int y = f.table[threadIdx.x] * f.scale + f.then.shift[threadIdx.x % 2] + (bias ? *bias : 0);
  out[threadIdx.x] = f.negates ? -y : y;
}

struct tagged {
  char tag;
  int value;
};

__global__ void padded(tagged *out) {
  tagged own;
  own.tag = 1;
  own.value = threadIdx.x;
  out[threadIdx.x] = own;
}

__global__ void reverse(int *data) {
  extern __shared__ int copy[];
  copy[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = copy[blockDim.x - 1 - threadIdx.x];
}

__global__ void tickets(unsigned *next, unsigned *out) { out[threadIdx.x] = atomicAdd(next, 1); }

// Each block waits for the sum of those before it.
__global__ void chain(const unsigned *in, unsigned *sums, volatile unsigned *ready) {
  unsigned sum = in[blockIdx.x];
  if (blockIdx.x) {
    while (!ready[blockIdx.x - 1])
      continue;
    __threadfence();
    sum += sums[blockIdx.x - 1];
  }
  sums[blockIdx.x] = sum;
  __threadfence();
  ready[blockIdx.x] = 1;
}

__global__ void chain_never_ready(volatile unsigned *ready) {
  while (blockIdx.x && !ready[blockIdx.x - 1])
    continue;
}

__global__ void race_between_blocks(unsigned *total) { *total += blockIdx.x + 1; }

__global__ void lost_update(volatile unsigned *total, unsigned *calls) {
  atomicAdd(calls, 1);
  if (threadIdx.x % 32 == 0)
    *total = *total + 1;
}

__global__ void last_writer_wins(volatile unsigned *out) { *out = blockIdx.x; }

__global__ void unset_result(unsigned *out) {
  __shared__ unsigned cells[64];
  cells[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = cells[threadIdx.x + 1];
}

__global__ void slow(unsigned *out, unsigned turns) {
  for (unsigned i = 0; i < turns; i++)
    *out += i;
}

// A scan that adds up its predecessors in whichever order they finish.
__global__ void look_back(const float *in, float *out, volatile unsigned long long *states) {
  const unsigned long long OWN = 1ull << 32, WHOLE = 2ull << 32;
  float sum = in[blockIdx.x];
  states[blockIdx.x] = OWN | __float_as_uint(sum);
  unsigned long long state = 0;
  for (int i = blockIdx.x - 1; i >= 0 && state < WHOLE; i--) {
    while (!(state = states[i]))
      continue;
    sum += __uint_as_float(state);
  }
  states[blockIdx.x] = WHOLE | __float_as_uint(sum);
  out[blockIdx.x] = sum;
}

// The block that takes the last ticket may read a part before it is stored.
__global__ void ticket_too_early(volatile unsigned *parts, unsigned *tickets, unsigned *out) {
  bool last = atomicAdd(tickets, 1) == gridDim.x - 1;
  parts[blockIdx.x] = 1;
  for (unsigned i = 0; last && i < gridDim.x; i++)
    *out += parts[i];
}

// The last block to take a ticket adds up the parts. Only a fence for the device publishes them.
__global__ void last_block(volatile unsigned *parts, unsigned *tickets, unsigned *out, int fence) {
  parts[blockIdx.x] = 1;
  if (fence == 1)
    __threadfence_block();
  if (fence == 2)
    __threadfence();
  unsigned ticket = atomicAdd(tickets, 1);
  out[1 + blockIdx.x] = ticket;
  for (unsigned i = 0; ticket == gridDim.x - 1 && i < gridDim.x; i++)
    *out += parts[i];
}

__global__ void hand_over(volatile unsigned *cells, unsigned *out, bool fence) {
  if (blockIdx.x == 1) {
    cells[1] = 42;
    if (fence)
      __threadfence();
    cells[0] = 1;
    return;
  }
  while (!cells[0])
    continue;
  *out = cells[1];
}

// The sum rounds differently in each order, which is no excuse for the other result.
__global__ void rounds_and_races(float *sum, volatile unsigned *last) {
  atomicAdd(sum, 1.0f / (3 + 4 * blockIdx.x));
  *last = blockIdx.x;
}

template <int ALIGNMENT> __global__ void reads_vector(float4 *out, bool rounds_up) {
  __shared__ float total, cells[8] __attribute__((aligned(ALIGNMENT)));
  for (float &cell : cells)
    total = cell = 1;
  *out = *(float4 *)(rounds_up ? ((size_t)cells + 15) / 16 * 16 : (size_t)cells);
}

__global__ void reaches(int index) {
  extern __shared__ int cells[];
  cells[index + threadIdx.x] = 1;
}
