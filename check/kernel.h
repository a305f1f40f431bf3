/* A user's kernel as code for the reference, and its runs there. */
#ifndef LW_CHECK_KERNEL_H
#define LW_CHECK_KERNEL_H

#include "check/arguments.h"

/* What became of one setting, or of a whole check. */
enum lw_check_result {
  LW_CHECK_UNTRIED,
  LW_CHECK_PASSED,
  LW_CHECK_UNSUPPORTED, /* the kernel, the device or the claim rules the setting out */
  LW_CHECK_REFUSED,     /* the source does not compile, or its launch is not fully described */
  LW_CHECK_BROKEN,      /* the machine failed */
  LW_CHECK_WRONG,       /* from here on the kernel is at fault */
  LW_CHECK_RACE,
  LW_CHECK_UNDEFINED,
  LW_CHECK_CRASH,
  LW_CHECK_HANG,
  LW_CHECK_RESULTS
};

static inline bool lw_is_failure(enum lw_check_result result) { return result >= LW_CHECK_WRONG; }

struct lw_built_kernel {
  enum lw_check_result result; /* passed, refused or broken */
  char *log;                   /* why it did not pass */
  const struct lw_signature *signature;
  struct lw_code *code;
  const struct lw_image *image; /* that it was read from */
  struct lw_shape shape;        /* that the kernel requires; or none */
};

/* Why a compile failed, in one line, and then the start of the compiler's own words. The caller
 * frees it. */
char *lw_describe_refusal(const struct lw_compiled *compiled);

/* Each build is made once, for all threads, and lasts until the cache is freed. */
struct lw_build_cache;

struct lw_build_cache *lw_build_cache_new(const struct lw_check *check);
void lw_build_cache_free(struct lw_build_cache *cache);

/* The kernel as it is for that setting. A shader whose size is a specialisation constant is
 * given the shape, if there is one. */
const struct lw_built_kernel *lw_build_kernel(struct lw_build_cache *cache,
                                              struct lw_setting setting);

/* The build that tells of the kernel's parameters and its own shape. The setting's shape is used
 * only if the user named it, or the source cannot compile without one. */
const struct lw_built_kernel *lw_describe_kernel(struct lw_build_cache *cache,
                                                 struct lw_setting setting);

/* From check/settings.c. */

#define LW_ASSUMES_USUAL_WIDTH                                                                     \
  "It fails only at widths other than 32, so it assumes 32 lanes. If that is meant, give --width " \
  "32."

/* A setting in which to learn about the kernel: the user's that is nearest to `lanes`, if any. */
struct lw_setting lw_first_setting(const struct lw_check *check, unsigned lanes);

/* As the user gives them, or else as the kernel requires. The widths fall back on those of the
 * device or the language, and the groups on none. */
unsigned lw_widths_to_try(const struct lw_check *check, const struct lw_signature *signature);
struct lw_groups lw_groups_to_try(const struct lw_check *check, struct lw_shape required);

/* Whether the kernel may be launched so. If not, `*why` is for the caller to free. */
bool lw_allows_setting(const struct lw_signature *signature, struct lw_shape required,
                       struct lw_setting setting, char **why);

/* From check/kernel.c. */

#define LW_MAY_BE_SLOW "If the kernel is only slow, raise --steps or --timeout."

extern const char *const lw_order_names[LW_SCHEDULES];

/* How the lanes take turns, and which bits unspecified values hold. */
struct lw_lane_schedule {
  enum lw_schedule order;
  uint64_t seed;
  bool stale; /* as in a dispatch */
  struct lw_tracking *tracking;
  unsigned judged; /* of a claim: the group whose results count, if it has a grid */
};

/* One run, on copies of the arguments' buffers. Release it before its build. */
struct lw_kernel_run {
  struct lw_buffer *buffers;
  size_t buffer_count;
  struct lw_execution execution;
  bool finished; /* it ran to its end, maybe with races */
  struct lw_arena arena;
};

/* The result of the run's first fault, or LW_CHECK_PASSED; or LW_CHECK_UNSUPPORTED, with the cause
 * in the execution's error. */
enum lw_check_result lw_run_kernel(const struct lw_built_kernel *kernel,
                                   const struct lw_arguments *arguments, struct lw_setting setting,
                                   struct lw_lane_schedule schedule, uint64_t steps,
                                   struct lw_kernel_run *run);
void lw_kernel_run_free(struct lw_kernel_run *run);

enum lw_check_result lw_result_of_fault(const struct lw_fault *fault);

/* The flags of the bytes of one element of a buffer, together. */
unsigned lw_element_flags(const struct lw_kernel_run *run, size_t buffer, enum lw_scalar scalar,
                          size_t index);

/* Describes an element that is unspecified. */
void lw_explain_element(const struct lw_kernel_run *run, size_t buffer, enum lw_scalar scalar,
                        size_t index, struct lw_fault *fault);

/* Whether a byte of a buffer lies between the fields of what its parameter points to. */
bool lw_is_padding(const struct lw_kernel_parameter *parameter, size_t offset);

/* Describes the first unspecified value in a buffer, padding apart. False if there is none. */
bool lw_find_unspecified(const struct lw_kernel_run *run, const struct lw_arguments *arguments,
                         size_t buffer, struct lw_fault *fault);

#endif
