/* From a device's buffers, a record a trial, to the simulator's vectors. */
#include "sim/trials.h"

#include "sim/layout.h"

enum { RUN = 64 }; /* vectors written at a time, so that they stay in the first-level cache */

LW_INLINE void transpose(uint64_t *vectors, const char *records, size_t stride, unsigned trials,
                         unsigned bytes, size_t count) {
  for (size_t first = 0; first < count; first += RUN) {
    size_t end = LW_MIN(first + RUN, count);
    for (unsigned t = 0; t < trials; t++) {
      const char *record = records + t * stride;
#pragma GCC unroll 4
      for (size_t i = first; i < end; i++)
        vectors[i * LW_TRIALS + t] = lw_load_bytes(record + i * bytes, bytes);
    }
  }
}

void lw_transpose(uint64_t *vectors, const void *records, size_t stride, unsigned trials,
                  unsigned bytes, size_t count) {
  if (bytes == 1)
    transpose(vectors, records, stride, trials, 1, count);
  else if (bytes == 2)
    transpose(vectors, records, stride, trials, 2, count);
  else if (bytes == 4)
    transpose(vectors, records, stride, trials, 4, count);
  else
    transpose(vectors, records, stride, trials, 8, count);
}
