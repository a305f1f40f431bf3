/* One launch of one kernel, and how to tell whether it went wrong. Every format of reproducer is
 * printed from this, whether the kernel is a rewritten case, a stored one, or a user's own. */
#ifndef LW_REPRO_PROGRAM_H
#define LW_REPRO_PROGRAM_H

#include "base/arena.h"
#include "reports/store/mismatch.h"

enum lw_passing {
  LW_PASS_BUFFER,
  LW_PASS_UNIFORM, /* a shader's uniform buffer */
  LW_PASS_VALUE,   /* the data itself: a parameter, or all of a shader's push constants */
  LW_PASS_LAUNCH,  /* as a value, the number of the launch: a u32 that counts from 0 */
  LW_PASS_LOCAL,   /* OpenCL's local memory of that size, with no data */
  LW_PASS_NULL,
};

/* Arguments are in the order of the kernel's parameters. A shader's buffers are in set 0. */
struct lw_repro_argument {
  const char *name; /* an identifier */
  enum lw_passing passing;
  unsigned binding;      /* in a shader */
  enum lw_scalar scalar; /* a number: never bool or mask */
  size_t count;
  const uint64_t *data; /* the bits of each element before the first launch */
  const char *type;     /* of an element, as a linked kernel spells it; NULL if that is unknown */
  bool is_input;        /* it is one variable of a plain kernel, which reads it */

  /* In CUDA, a buffer that is no parameter has its address at a byte of an earlier argument. */
  bool held;
  size_t holder, held_at;
};

enum lw_check_role {
  /* These two come first. A device may give other values, and the rest then says nothing. */
  LW_CHECK_SUBGROUPS, /* which invocations form a subgroup, or run together */
  LW_CHECK_CHOICES,   /* what a device is free to choose, such as the order of atomics */

  LW_CHECK_EXPECTED, /* any other value is the fault */
  LW_CHECK_NEAR,     /* floats of 32 or 64 bits, within `tolerances`; any NaN for a NaN */
  LW_CHECK_RECORDED, /* many answers are right, so the fault is that all are as `observed` */
  LW_CHECK_ORDER,    /* old values of atomics, which some order must explain; see `atomics` */
  LW_CHECK_MAPPING,  /* three in a row: each invocation's subgroup, lane and width */
  LW_CHECK_ROLES
};

/* Bit patterns for each element of a check. There are none where `least` is the greater. */
struct lw_repro_range {
  uint64_t *least, *most;
};

/* Some elements of a buffer after the last launch. */
struct lw_repro_check {
  enum lw_check_role role;
  const char *name; /* an identifier; its argument's, if it is the only check of that */
  size_t argument;
  enum lw_scalar scalar; /* as which the buffer is read */
  size_t count;
  const size_t *at;           /* the index of each, ascending */
  const uint64_t *expected;   /* NULL for the last three roles */
  const uint64_t *observed;   /* on the faulty device */
  const uint64_t *tolerances; /* the bits of doubles; NULL but for LW_CHECK_NEAR */

  /* An LW_CHECK_RECORDED passes only if each element is in one of these, or beside an
   * LW_CHECK_ORDER. An answer that neither fails nor passes is undecided. */
  struct lw_repro_range *ranges;
  size_t range_count;
};

/* The atomics whose old values an LW_CHECK_ORDER holds, one for each of its elements. */
struct lw_repro_atomics {
  enum lw_fn fn;
  const char *update; /* what one leaves, in C, from `old`, `x` and `compared` */
  const uint64_t *cell;
  const uint64_t *first; /* what its cell held at the start */
  const uint64_t *x;
  const uint64_t *compared; /* NULL but for a compare-and-swap */
};

/* Start with a zeroed one. It owns its three lists, which grow by LW_APPEND(). All else that it
 * points to lies in its arena, or outlives it. */
struct lw_repro_program {
  const struct lw_stack *stack; /* whose compiler and runner it goes through */
  bool rewritten;               /* else the kernel is the stored one, as lanewise ran it */
  bool users;                   /* it is a user's own, with no case */
  enum lw_kind kind;
  bool
      compiler_fails; /* the crash or the refusal is the compiler's, before the driver is reached */
  const char *title;
  const char *platform;
  const char *device;    /* the name of the one that failed */
  unsigned architecture; /* of an NVIDIA GPU, such as 90; 0 if it is unknown */

  enum lw_image_format format;
  const char *source; /* of the kernel; SPIR-V is in the text of spirv-dis */
  uint32_t *module;   /* if not NULL, the SPIR-V that runs, and the source is only a comment */
  size_t module_words;
  bool linked;       /* it is CUDA C++, for nvcc to build along with the host's code */
  const char *entry; /* its function */
  const char *needs; /* of a device, as in struct lw_image */
  const char *options;
  const char *compiler; /* the path of the stack's, if the user chose it; else NULL */
  bool by_driver;       /* the driver did the work of the stack's compiler */

  unsigned shape[3];
  size_t groups[3];
  unsigned launches;
  unsigned width;         /* the subgroup size that it requires, or 0 */
  unsigned assumed_width; /* that the checks of a user's kernel rest on, or 0 */
  bool must_be_even;      /* for LW_CHECK_MAPPING: only the last subgroup may be short */
  size_t local_bytes;     /* CUDA's dynamic shared memory */
  unsigned runs;          /* that it takes to see a fault which shows only now and then */
  /* If above 1, each buffer holds its data so many times in a row, the launch has so many times the
   * groups along x, and the checks apply to each copy. */
  unsigned copies;

  struct lw_repro_argument *arguments;
  size_t argument_count;
  struct lw_repro_check *checks; /* none for a crash, a hang or a refusal */
  size_t check_count;
  struct lw_repro_atomics atomics;

  /* For a script, which cannot skip itself: the checks for each other way to form subgroups, one
   * set after another. Each set has its LW_CHECK_SUBGROUPS and then an LW_CHECK_EXPECTED, all with
   * the names of checks above. */
  struct lw_repro_check *other_checks;
  size_t other_check_count;
  bool lacks_other_checks; /* for some of those ways */

  /* Where only lanewise can run what the compiler makes: the text that it made, which failed. */
  const char *translation;

  const char *doubt;    /* why a pass proves nothing; else NULL */
  const char *distrust; /* why it may run only with TRUST=1; else NULL */
  struct lw_arena arena;
};

/* The set of the roles of its checks. */
unsigned lw_check_roles(const struct lw_repro_program *program);

/* Whether it rests on an LW_CHECK_RECORDED, so that a run may give an answer that it cannot judge.
 */
bool lw_may_be_unknown(const struct lw_repro_program *program);
#define LW_UNKNOWN_ANSWER "UNDECIDED: the answer has changed, but is not known to be right"

void lw_repro_program_free(struct lw_repro_program *program);

#endif
