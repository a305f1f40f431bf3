/* The language that CUDA and HIP share, without either maker's headers: keywords, vector types and
 * atomics. The intrinsics and the mathematics are clang's own. */
#pragma clang system_header

#include <lw_builtins.h>

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define CUDA_VERSION 13000

/* C++17's special functions are a third of the time that a small kernel takes to compile. */
#define _GLIBCXX_BITS_SPECFUN_H

#include <__clang_cuda_math_forward_declares.h>

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <limits>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LW_VECTOR(name, T, N, alignment, parameters, ...)                                          \
  struct alignas(alignment > 16 ? 16 : alignment) name##N {                                        \
    T __VA_ARGS__;                                                                                 \
  };                                                                                               \
  __host__ LW_INLINE constexpr name##N make_##name##N parameters { return {__VA_ARGS__}; }
#define LW_VECTORS(name, T)                                                                        \
  LW_VECTOR(name, T, 1, sizeof(T), (T x), x)                                                       \
  LW_VECTOR(name, T, 2, 2 * sizeof(T), (T x, T y), x, y)                                           \
  LW_VECTOR(name, T, 3, sizeof(T), (T x, T y, T z), x, y, z)                                       \
  LW_VECTOR(name, T, 4, 4 * sizeof(T), (T x, T y, T z, T w), x, y, z, w)
LW_VECTORS(char, signed char)
LW_VECTORS(uchar, unsigned char)
LW_VECTORS(short, short)
LW_VECTORS(ushort, unsigned short)
LW_VECTORS(int, int)
LW_VECTORS(uint, unsigned)
LW_VECTORS(long, long)
LW_VECTORS(ulong, unsigned long)
LW_VECTORS(longlong, long long)
LW_VECTORS(ulonglong, unsigned long long)
LW_VECTORS(float, float)
LW_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

#include <__clang_cuda_builtin_vars.h>

#define LW_TRIPLE(name)                                                                            \
  LW_INLINE __cuda_builtin_##name##_t::operator dim3() const { return {x, y, z}; }                 \
  LW_INLINE __cuda_builtin_##name##_t::operator uint3() const { return {x, y, z}; }
LW_TRIPLE(threadIdx)
LW_TRIPLE(blockIdx)
LW_TRIPLE(blockDim)
LW_TRIPLE(gridDim)

#include <__clang_cuda_libdevice_declares.h>

#include <__clang_cuda_device_functions.h>

#include <__clang_cuda_math.h>

#include <__clang_cuda_cmath.h>

/* clang declares these for floats, and leaves their definitions to NVIDIA's headers. */
#define LW_OF_FLOAT(name)                                                                          \
  static LW_INLINE auto name(float x)->decltype(name##f(x)) { return name##f(x); }
#define LW_OF_FLOATS(name)                                                                         \
  static LW_INLINE float name(float a, float b) { return name##f(a, b); }
#define LW_FOUR(F, a, b, c, d) F(a) F(b) F(c) F(d)
LW_FOUR(LW_OF_FLOAT, acosh, asinh, atanh, cbrt)
LW_FOUR(LW_OF_FLOAT, erf, erfc, lgamma, tgamma)
LW_FOUR(LW_OF_FLOAT, exp2, expm1, log1p, log2)
LW_FOUR(LW_OF_FLOAT, nearbyint, rint, round, trunc)
LW_FOUR(LW_OF_FLOAT, lrint, llrint, lround, llround)
LW_FOUR(LW_OF_FLOATS, fmin, fmax, fdim, copysign)
LW_OF_FLOATS(hypot)
LW_OF_FLOATS(remainder)
LW_OF_FLOATS(nextafter)
static LW_INLINE float fma(float a, float b, float c) { return fmaf(a, b, c); }
static LW_INLINE float rsqrt(float x) { return rsqrtf(x); }

extern "C" {
__device__ int printf(const char *, ...);
__device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);
static LW_INLINE void __assert_fail(const char *text, const char *file, unsigned line,
                                    const char *function) {
  __assertfail(text, file, line, function, 1);
}
}

/* clang has these only for two ints. Those of floats are fmin and fmax. */
#define LW_EXTREME(name, beats)                                                                    \
  template <class A, class B>                                                                      \
  __host__ LW_INLINE constexpr auto lw_##name(A a, B b)->decltype(a + b) {                         \
    if constexpr (__is_same(decltype(a + b), float))                                               \
      return __builtin_f##name##f(a, b);                                                           \
    else if constexpr (__is_same(decltype(a + b), double))                                         \
      return __builtin_f##name(a, b);                                                              \
    else                                                                                           \
      return b beats a ? b : a;                                                                    \
  }                                                                                                \
  LW_PAIRS(name, long)                                                                             \
  LW_PAIRS(name, long long)                                                                        \
  LW_PAIR(name, unsigned, unsigned)                                                                \
  LW_PAIR(name, unsigned, int)                                                                     \
  LW_PAIR(name, int, unsigned)                                                                     \
  LW_PAIR(name, float, float)                                                                      \
  LW_PAIR(name, float, double)                                                                     \
  LW_PAIR(name, double, float)                                                                     \
  LW_PAIR(name, double, double)                                                                    \
  __host__ inline int name(int a, int b) { return lw_##name(a, b); }
#define LW_PAIR(name, A, B)                                                                        \
  __host__ LW_INLINE auto name(A a, B b) { return lw_##name(a, b); }
#define LW_PAIRS(name, T)                                                                          \
  LW_PAIR(name, T, T)                                                                              \
  LW_PAIR(name, T, unsigned T)                                                                     \
  LW_PAIR(name, unsigned T, T)                                                                     \
  LW_PAIR(name, unsigned T, unsigned T)
LW_EXTREME(min, <)
LW_EXTREME(max, >)

/* subscripts.c knows an atomic by the name `lw_cell`. */
#define LW_ATOMIC(name, builtin, scope)                                                            \
  template <class T> LW_INLINE T name(T *lw_cell, lw::as<T> x) {                                   \
    return lw::atomic_##builtin##_explicit(lw_cell, x, lw::relaxed, lw::scope);                    \
  }
#define LW_ATOMICS(suffix, scope)                                                                  \
  template <class T> LW_INLINE T atomicCAS##suffix(T *lw_cell, lw::as<T> compare, lw::as<T> x) {   \
    return lw::atomic_cmpxchg_explicit(lw_cell, compare, x, lw::relaxed, lw::scope);               \
  }                                                                                                \
  LW_ATOMIC(atomicAdd##suffix, fetch_add, scope)                                                   \
  LW_ATOMIC(atomicSub##suffix, fetch_sub, scope)                                                   \
  LW_ATOMIC(atomicExch##suffix, exchange, scope)                                                   \
  LW_ATOMIC(atomicMin##suffix, fetch_min, scope)                                                   \
  LW_ATOMIC(atomicMax##suffix, fetch_max, scope)                                                   \
  LW_ATOMIC(atomicInc##suffix, fetch_inc, scope)                                                   \
  LW_ATOMIC(atomicDec##suffix, fetch_dec, scope)                                                   \
  LW_ATOMIC(atomicAnd##suffix, fetch_and, scope)                                                   \
  LW_ATOMIC(atomicOr##suffix, fetch_or, scope)                                                     \
  LW_ATOMIC(atomicXor##suffix, fetch_xor, scope)
LW_ATOMICS(, across_device)
LW_ATOMICS(_block, across_group)
LW_ATOMICS(_system, across_device)

template <class T> LW_INLINE T __ldg(const T *from) { return *from; }

/* Host code is never run, so it needs only declarations. These serve a typical main(). */
#define LW_HOST_CALL(name) template <class... T> LW_HOST_ERROR name(T &&...);
#define LW_HOST_API(api)                                                                           \
  enum api##MemcpyKind{api##MemcpyHostToHost, api##MemcpyHostToDevice, api##MemcpyDeviceToHost,    \
                       api##MemcpyDeviceToDevice, api##MemcpyDefault};                             \
  typedef struct api##Stream *api##Stream_t;                                                       \
  typedef struct api##Event *api##Event_t;                                                         \
  const char *api##GetErrorString(LW_HOST_ERROR), *api##GetErrorName(LW_HOST_ERROR);               \
  LW_HOST_CALLS(api, GetLastError, PeekAtLastError, DeviceSynchronize, DeviceReset)                \
  LW_HOST_CALLS(api, Malloc, MallocManaged, MallocAsync, Free)                                     \
  LW_HOST_CALLS(api, Memcpy, MemcpyAsync, MemcpyToSymbol, MemcpyFromSymbol)                        \
  LW_HOST_CALLS(api, Memset, MemsetAsync, GetDevice, SetDevice)                                    \
  LW_HOST_CALLS(api, StreamCreate, StreamDestroy, StreamSynchronize, EventElapsedTime)             \
  LW_HOST_CALLS(api, EventCreate, EventDestroy, EventRecord, EventSynchronize)                     \
  LW_HOST_CALLS(api, GetDeviceCount, GetDeviceProperties, DeviceGetAttribute, MemGetInfo)          \
  LW_HOST_CALLS(api, HostMalloc, HostFree, MallocHost, FreeHost)                                   \
  LW_HOST_CALLS(api, FreeAsync, MemcpyHtoD, MemcpyDtoH, StreamWaitEvent)                           \
  typedef struct api##DeviceProp {                                                                 \
    char name[256], gcnArchName[256];                                                              \
    size_t totalGlobalMem, sharedMemPerBlock;                                                      \
    int warpSize, major, minor, multiProcessorCount, maxThreadsPerBlock, clockRate;                \
    int maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];                             \
  } api##DeviceProp_t;                                                                             \
  extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void * = 0);
#define LW_HOST_CALLS(api, a, b, c, d)                                                             \
  LW_HOST_CALL(api##a) LW_HOST_CALL(api##b) LW_HOST_CALL(api##c) LW_HOST_CALL(api##d)
