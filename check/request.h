/* A check as its user asks for it. */
#ifndef LW_CHECK_REQUEST_H
#define LW_CHECK_REQUEST_H

#include "check/claim.h"
#include "check/sizes.h"
#include "devices/compilers/source/source.h"
#include "devices/worker/worker.h"
#include "sim/rules/mapping.h"

enum { LW_MAX_SOURCE = 8 << 20, LW_MAX_IMAGE = 64 << 20 }; /* bytes */
enum { LW_USUAL_WIDTH = 32 };

/* How far a result may lie from the expected one: absolute + relative * |expected|. */
struct lw_tolerance {
  double relative;
  double absolute;
};

struct lw_build_cache;
struct lw_batch;
struct lw_user_kernel;

struct lw_check {
  const char *path;
  const char *text; /* as lw_read_source() gives it */
  size_t size;
  const struct lw_source_language *language;
  const struct lw_dialect *dialect;
  const char *entry; /* NULL for the file's only kernel */
  struct lw_words includes;
  struct lw_words defines;   /* NAME or NAME=VALUE */
  struct lw_words constants; /* to specialise a shader: NAME=VALUE or ID=VALUE */
  unsigned strict;           /* LW_STRICT_* */

  struct lw_words arguments;
  size_t shared_bytes;  /* for its pointers to shared memory together */
  bool shared_is_guess; /* the user has not said */
  uint64_t seed;

  struct lw_groups groups; /* an empty set, or a zero, leaves the choice to the check */
  unsigned widths;         /* a sum of powers of two */
  unsigned trials;         /* for each group and width */
  uint64_t steps;          /* that one subgroup may take */
  unsigned jobs;

  /* With a claim. Without one, only its `items` is set, to 1. */
  struct lw_claim claim;
  const char *operand; /* the same number in every run; or NULL */
  bool place_given;
  enum lw_result_place place;
  bool finite; /* no input is infinite */

  struct lw_shape grid;
  struct lw_words expected; /* KEY=ARRAY */
  bool tolerance_given;
  struct lw_tolerance tolerance;
  const struct lw_user_kernel *given; /* if not NULL, its arguments stand for those above */
  struct lw_batch *batch;             /* likewise for the first trial of a claim */
  const struct lw_mapping *mapping;   /* if not NULL, the one width and mapping to try */
  struct lw_build_cache *builds; /* if not NULL, one of the same source, which the caller owns */

  const struct lw_device *device; /* NULL for the reference */
  struct lw_worker_settings settings;
};

/* The group and the width of one launch. */
struct lw_setting {
  struct lw_shape shape;
  unsigned width; /* 0 for whichever a device chooses */
};

static inline unsigned lw_lanes_of(struct lw_setting setting) {
  return lw_shape_size(setting.shape);
}

/* The elements that a launch stands for: one for each item of each thread. */
uint64_t lw_elements(const struct lw_check *check, unsigned lanes);

/* The text with numbers for {group} and {elements}. The caller frees it. */
char *lw_fill_in_sizes(const struct lw_check *check, const char *text, unsigned lanes);

/* The source as a compiler gets it for that group and width. Its texts go into the arena. */
struct lw_user_source lw_source_for(const struct lw_check *check, unsigned lanes, unsigned width,
                                    struct lw_arena *arena);

/* Whether each group size needs a compile of its own. */
bool lw_is_built_by_size(const struct lw_check *check);

/* The entry as the user named it, or else as the source does. */
static inline const char *lw_entry_name(const struct lw_check *check,
                                        const struct lw_signature *signature) {
  return check->entry ? check->entry : signature->name;
}

/* Whether the entry and the macros can be written into a source as they are. */
bool lw_names_are_sound(const struct lw_check *check, struct lw_error *error);

/* A file's bytes and a null byte, for the caller to free; NULL on failure. Text loses its byte
 * order mark. */
char *lw_read_source(const char *path, enum lw_image_format format, size_t *size,
                     struct lw_error *error);

#endif
