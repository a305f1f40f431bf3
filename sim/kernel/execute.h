/* Runs a kernel's code on the reference, with every check. A run is a pure function of its code and
 * its dispatch, and changes nothing but the buffers. */
#ifndef LW_KERNEL_EXECUTE_H
#define LW_KERNEL_EXECUTE_H

#include "sim/kernel/arithmetic/bounds.h"
#include "sim/kernel/code.h"
#include "sim/rules/mapping.h"

enum { LW_MAX_BUFFERS = 4096, LW_MAX_GRID = 1 << 24 /* work-groups */ };
#define LW_MAX_BUFFER_BYTES ((size_t)1 << 31)

struct lw_buffer {
  const char *name; /* for messages; if NULL, that of the first parameter that names it */
  void *data;       /* the run updates it */
  size_t size;
  bool unset; /* its bytes are unspecified until they are stored to */
};

/* The address that buffer `index` has in every dispatch, for a pointer inside a struct. */
uint64_t lw_buffer_address(size_t index);

enum { LW_NULL_BUFFER = -1 };

/* One parameter's argument. */
struct lw_dispatch_argument {
  int buffer;        /* of a pointer or a binding: an index into `buffers`, or LW_NULL_BUFFER */
  const void *bytes; /* of a value */
  size_t size;       /* of a value, which must fill its object; or of shared memory */
};

/* Every schedule is fair: lanes that wait in a loop give way, and more groups start if need be. */
enum lw_schedule {
  LW_SCHEDULE_RISING,  /* the lowest group, subgroup and lane go first, and as far as they can */
  LW_SCHEDULE_FALLING, /* the highest subgroup and lane do, in the latest of a few groups */
  /* A few groups run at once, and their subgroups take turns at each volatile or atomic access.
   * This is the one that loses updates. */
  LW_SCHEDULE_ALTERNATING,
  /* The same, with seeded turns. Unless the code is lockstep, the lanes of a subgroup also run
   * apart after such an access. */
  LW_SCHEDULE_RANDOM,
  LW_SCHEDULES
};

/* The old value that one atomic of one lane gave on a device. */
struct lw_premise {
  uint64_t atomic; /* as a struct lw_result_note names it */
  uint64_t bits;
  bool fits_no_order; /* set by the run */
};

int lw_compare_premises(const void *left, const void *right);

enum { LW_OBJECT_CLASSES = 31 };

/* For a run that is to be compared with a device. When `grew` is left false, a byte that is not fed
 * is the same on every conforming device. Until then, run the dispatch again with this as it is. */
struct lw_tracking {
  struct lw_latitude latitude;
  struct lw_premise *premises; /* in order; these atomics give these values, and no feed */
  size_t premise_count;

  /* The LW_FED_* of all that is in an object, for global and then shared ones by their numbers. */
  uint8_t doubted[2 * LW_OBJECT_CLASSES];
  bool grew;
};

struct lw_dispatch {
  unsigned shape[3];                /* each at least 1, and at most LW_MAX_LANES lanes in all */
  unsigned groups[3];               /* each at least 1 */
  unsigned width;                   /* 1 to LW_MAX_WIDTH */
  const struct lw_mapping *mapping; /* a partition, or NULL for consecutive runs of local ids */
  size_t dynamic_shared;

  const struct lw_dispatch_argument *arguments; /* one for each parameter */
  const struct lw_buffer *buffers;
  size_t buffer_count;

  enum lw_schedule schedule;
  uint64_t seed; /* for the schedule, and for the bits that unspecified values hold */
  bool stale;    /* reads may miss volatile and relaxed writes that no fence follows */

  /* The instructions that one subgroup may run; 0 means 2^26. A loop that can be seen never to end
   * is a hang, and is reported long before. */
  uint64_t step_limit;
  double deadline; /* by lw_now(), or 0. Only this makes a run depend on more than its inputs. */
  size_t memory_limit; /* bytes for the executor's own state; 0 means 4 GiB */
  bool ignores_races;  /* keeps no record of accesses; LW_FED_* then says nothing of the schedule */
  struct lw_tracking *tracking; /* or NULL */
  /* `dynamic_shared` and the sizes of shared arguments are only defaults. So an access past them,
   * where a GPU could have room for it, is no fault and refuses the launch. */
  bool shared_is_guess;
};

enum lw_fault_kind {
  LW_FAULT_RACE,         /* the run goes on after a race, and stops at any other fault */
  LW_FAULT_OUT_OF_RANGE, /* also a null or wild pointer, and a store to read-only memory */
  LW_FAULT_MISALIGNED,
  LW_FAULT_DIVERGENT,   /* a barrier or collective without the lanes that it needs */
  LW_FAULT_OPERAND,     /* not uniform, no such lane, a caller outside its own member mask */
  LW_FAULT_UNSPECIFIED, /* such a value reaches an address, a lane index or a branch that matters */
  LW_FAULT_HANG,
  LW_FAULT_TRAP,
  LW_FAULT_LOST_UPDATE, /* only as an execution's `unordered` */
  LW_FAULT_KINDS
};

/* "race", "out of range" and so on. */
const char *lw_fault_kind_name(enum lw_fault_kind kind);

enum { LW_MAX_TRACE = 12 };

/* Where some lanes of one group were. */
struct lw_fault_site {
  /* The line, and then those of the calls that led to it, inlined or not. Of a deeper stack it has
   * the two innermost and the outermost. The names of the files belong to the code. */
  struct lw_source_line trace[LW_MAX_TRACE];
  unsigned depth; /* 0 if there is no such site */
  unsigned group[3];
  bool lanes[LW_MAX_LANES]; /* by local index; none where only the line is known */
};

/* The line of the kernel itself, or 0. */
static inline unsigned lw_outermost_line(const struct lw_fault_site *site) {
  return site->depth ? site->trace[site->depth - 1].line : 0;
}

struct lw_fault {
  enum lw_fault_kind kind;
  char text[320]; /* the cause, without the places or the lists of lanes */
  struct lw_fault_site site;
  /* The earlier access of a race, the origin of an unspecified value, or where the lanes are that
   * a barrier lacks. `other_role` introduces it, as in "the earlier store". */
  struct lw_fault_site other;
  const char *other_role;
};

/* Whether two faults are of one kind and between the same lines, either way round. */
bool lw_is_same_fault(const struct lw_fault *a, const struct lw_fault *b);

/* What is known of a byte of a buffer after the run. */
enum {
  LW_BYTE_WRITTEN = 1,
  LW_BYTE_UNSPECIFIED = 2, /* some of its bits are */
  LW_FED_APPROXIMATE = 4,  /* by an approximate instruction, or a float fold that rounds */
  LW_FED_ATOMIC_ORDER = 8, /* by the order of atomics, or another choice that a device may make */
  LW_FED_VOLATILE = 16,    /* by volatile or atomic loads and stores that nothing orders */
  LW_FED_ANY = LW_FED_APPROXIMATE | LW_FED_ATOMIC_ORDER | LW_FED_VOLATILE,
  LW_FED_OBJECT = 32, /* only within a run: an address may be that of another object */
};

enum lw_ending {
  LW_RAN_TO_END,   /* there may be races among the faults */
  LW_RAN_TO_FAULT, /* by the last of the faults; the buffers hold what was stored until then */
  LW_RUN_REFUSED, /* the dispatch is not valid, or passed a limit of steps or memory; see `error` */
};

enum { LW_MAX_FAULTS = 16 };

struct lw_execution {
  enum lw_ending ending;
  struct lw_error error;
  /* The limit that was passed is that of steps or of time. The last of the faults is then a hang,
   * which names the lanes that were running, though they may have been about to end. */
  bool out_of_steps;
  bool lacks_shared;       /* it was refused because of `shared_is_guess` */
  struct lw_fault *faults; /* races between the same two lines count once */
  size_t fault_count;

  /* For each buffer, a byte of the flags above for each of its bytes. What a lane stores after it
   * has branched on a fed value is fed too, and so is all of a buffer that is stored to at a fed
   * address. */
  uint8_t **bytes;
  unsigned steered; /* the LW_FED_* of all branches: another run may store where this one did not */

  /* A pair of volatile or atomic accesses, not both read-modify-writes, that nothing ordered; or
   * NULL. It is a lost update if one was seen. That is no fault in itself, but it explains a result
   * that changes with the schedule. */
  struct lw_fault *unordered;
  struct lw_fault *stale; /* a read that missed a write, and was no poll; or NULL */
  uint64_t atomics_order; /* a hash of who changed memory by atomics, in their order */

  bool schedule_matters;    /* false if no such access or atomic ran, so every schedule agrees */
  bool width_matters;       /* false if nothing ran that depends on the subgroups */
  bool assumes_convergence; /* after lanes had parted, a collective took those that were active */
  bool stores_repeat;       /* lanes stored one value to one place with nothing to order them */
  uint64_t steps;           /* instructions run, by a subgroup's lanes together */

  struct lw_executor_state *state;
};

/* Fills `execution`, which must be released before the code. True if it ran to its end with no
 * fault. An unspecified value in a buffer is left to the caller, who knows what is padding. */
bool lw_execute_code(const struct lw_code *code, const struct lw_dispatch *dispatch,
                     struct lw_execution *execution);
void lw_execution_free(struct lw_execution *execution);

/* Describes a byte that is LW_BYTE_UNSPECIFIED: its store as the site, its origin as the other. */
void lw_explain_unspecified(const struct lw_execution *execution, size_t buffer, size_t offset,
                            struct lw_fault *fault);

/* What a run with tracking knows of one element of a buffer, beside its flags. */
struct lw_result_note {
  double radius; /* within which a device's float must lie, or INFINITY */
  bool is_old;   /* it is the old value of `atomic`, on any device */
  uint64_t atomic;
};

struct lw_result_note lw_note_on_result(const struct lw_execution *execution, size_t buffer,
                                        size_t offset, enum lw_scalar scalar);

/* Whether these bits are an address on the reference, which no device would give. */
bool lw_looks_like_address(uint64_t bits);

#endif
