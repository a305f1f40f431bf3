/* What comes before a source that NVRTC or nvcc compiles for the reference. */
#ifndef __CUDACC_RTC__
#include <cstring>
#endif

/* Its PTX shows whether the compiler has made its bounds checks. */
extern "C" __device__ int lw_overruns_on_purpose() {
  int cells[1] = {};
  return *(cells + 1);
}

/* Those checks pass over these two, and their first byte would be folded into the frame. */
extern "C" inline __host__ __device__ void *lw_memcpy(void *to, const void *from, size_t size) {
  return memcpy(to, from, size);
}
extern "C" inline __host__ __device__ void *lw_memset(void *to, int byte, size_t size) {
  return memset(to, byte, size);
}
#ifndef __CUDACC_RTC__
namespace std {
using ::lw_memcpy;
using ::lw_memset;
} // namespace std
#endif
#define memcpy lw_memcpy
#define memset lw_memset
