/* The simulator's vectors. Each element is a trial of its own, so an operation is its plain
 * lane-at-a-time definition, applied to LW_TRIALS trials at once, at any width and lane mapping. */
#ifndef LW_TRIALS_H
#define LW_TRIALS_H

#include "sim/base.h"

enum { LW_TRIALS = 16 };

/* A set of trials: one bit each. */
typedef uint16_t lw_trials;

#define LW_ALL_TRIALS ((lw_trials)0xffff)

/* Compiles a function once for each instruction set, of which the loader picks the best. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(LW_PORTABLE)
#define LW_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define LW_VECTORISED
#endif

/* For what such a function calls, so that it too is compiled for each set, and for each constant.
 */
#define LW_INLINE static inline __attribute__((always_inline))

/* A vector loop over all trials, and a plain one over those in a set. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define LW_EACH_TRIAL(t) _Pragma("omp simd") for (uint64_t t = 0; t < LW_TRIALS; t++)
#define LW_EACH_IN(t, set)                                                                         \
  for (unsigned t##_left = (set), t; t##_left && (t = __builtin_ctz(t##_left), true);              \
       t##_left &= t##_left - 1)
// NOLINTEND(bugprone-macro-parentheses)

/* 1 if trial `t` is in the set, else 0. */
LW_INLINE uint64_t lw_member(uint64_t set, uint64_t t) { return (set >> t) & 1; }

/* `yes` if trial `t` is in the set, else `no`, without a branch. */
LW_INLINE uint64_t lw_pick(uint64_t set, uint64_t t, uint64_t yes, uint64_t no) {
  return no ^ ((yes ^ no) & -lw_member(set, t));
}

/* The trials in which a vector differs from `value`. */
LW_INLINE lw_trials lw_unlike(const uint64_t *vector, uint64_t value) {
  uint64_t set = 0;
#pragma omp simd reduction(| : set)
  for (uint64_t t = 0; t < LW_TRIALS; t++)
    set |= (uint64_t)(vector[t] != value) << t;
  return set;
}

LW_INLINE lw_trials lw_nonzero(const uint64_t *vector) { return lw_unlike(vector, 0); }

/* The trials in which two vectors differ. */
LW_INLINE lw_trials lw_differ(const uint64_t *a, const uint64_t *b) {
  uint64_t difference[LW_TRIALS];
  LW_EACH_TRIAL(t)
    difference[t] = a[t] ^ b[t];
  return lw_nonzero(difference);
}

/* Writes 1 for the trials in the set, and 0 for the others. */
LW_INLINE void lw_expand(uint64_t *vector, lw_trials set) {
  LW_EACH_TRIAL(t)
    vector[t] = lw_member(set, t);
}

/* A variable, or a literal, in every lane of every trial. Lanes are indexed by local id ("item").
 */
struct lw_value {
  uint64_t *bits;
  lw_trials *known; /* by item: the trials in which it is not unspecified */
  size_t stride;    /* from one item's vector to the next; 0 if all lanes share one */
  size_t row_stride;
};

LW_INLINE uint64_t *lw_at(const struct lw_value *value, unsigned row, unsigned item) {
  return value->bits + row * value->row_stride + item * value->stride;
}

/* Turns `count` scalars of `bytes` bytes, in each of `trials` records that lie `stride` apart,
 * into `count` vectors. */
void lw_transpose(uint64_t *vectors, const void *records, size_t stride, unsigned trials,
                  unsigned bytes, size_t count);

#endif
