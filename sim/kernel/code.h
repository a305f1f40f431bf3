/* A real kernel, in the small instruction set that the readers of PTX and SPIR-V lower into.
 *
 * Registers. A register holds one scalar of up to 64 bits in each lane, zero-extended, and a bool
 * is 0 or 1. The instruction gives the type. A register may be assigned many times, and is
 * unspecified until the first. A mask of 128 lanes takes two registers, the low half first.
 *
 * Pointers. Every variable, parameter and buffer is an object with an address range of its own, far
 * from the others, so an access is checked against the object that its pointer came from. A generic
 * address has 64 bits, and those of the global and constant spaces are generic too. An address in
 * the shared or private space has 32 bits. A reader with logical pointers uses only generic ones.
 *
 * Control flow. Of a subgroup's lanes, those at the earliest instruction run first, and lanes at
 * one instruction run together. Lanes that jump back to a loop's head wait for the rest of that
 * turn, and lanes that return wait for the rest of the call. So blocks that are emitted in
 * structured order (header, body, continue construct, merge block) reconverge maximally. A routine
 * with any other backward jump is put into such an order first. */
#ifndef LW_KERNEL_CODE_H
#define LW_KERNEL_CODE_H

#include "base/arena.h"
#include "sim/case/case.h"
#include "sim/kernel/arithmetic/calculation.h"

/* A register of the current routine, or a constant. 0 is none: as an operand it reads as zero, and
 * as a result it is dropped. */
typedef uint32_t lw_reg;

enum lw_space {
  LW_SPACE_GENERIC,
  LW_SPACE_GLOBAL,
  LW_SPACE_CONSTANT, /* read-only; the entry's parameters are here too */
  LW_SPACE_SHARED,
  LW_SPACE_PRIVATE,
};

/* The memory that a barrier, a fence or an atomic's order applies to. */
enum { LW_ORDERS_SHARED = 1, LW_ORDERS_GLOBAL = 2, LW_ORDERS_ALL = 3 };

/* The lanes with which an access or a fence is coherent. A value passes beyond the scope of the
 * plain access that stores it only by LW_DO_MAKE_AVAILABLE, and likewise for a load. */
enum lw_memory_scope {
  LW_ACROSS_DEVICE,
  LW_ACROSS_GROUP,
  LW_ACROSS_SUBGROUP,
  LW_WITHIN_LANE,    /* this and the next are only for plain accesses */
  LW_PRIVATE_ACCESS, /* nothing can order it with another lane's */
};

enum lw_memory_order {
  LW_NOT_ATOMIC,
  LW_VOLATILE, /* races with no other volatile or atomic access, and orders as a relaxed one */
  LW_RELAXED,
  LW_ACQUIRE,
  LW_RELEASE,
  LW_ACQUIRE_RELEASE, /* also for sequential consistency */
};

/* Which lanes run a collective or a barrier together. */
enum lw_meeting {
  LW_MEETS_ACTIVE,   /* those of the subgroup that the branches lead here together */
  LW_MEETS_SUBGROUP, /* the same, and it is a fault if that is not all of them */
  LW_MEETS_QUAD,     /* the active ones, with each quad acting as a subgroup of width 4 */
  LW_MEETS_MEMBERS, /* the live lanes of the mask in[3], each at any instruction of the same kind */
  LW_MEETS_GROUP,   /* the work-group, all at this instruction */
  LW_MEETS_ALIGNED, /* the work-group, each subgroup at one instruction: PTX's bar.sync */
  LW_MEETS_ANYWHERE, /* the work-group, each lane at any instruction: PTX's barrier.sync */
};

/* What LW_DO_SPECIAL reads. The first six take an `axis`. All fit 32 bits but the clock. */
enum lw_special {
  LW_SPECIAL_LOCAL_ID,
  LW_SPECIAL_GROUP_SIZE,
  LW_SPECIAL_GROUP_ID,
  LW_SPECIAL_GROUP_COUNT,
  LW_SPECIAL_GLOBAL_ID,
  LW_SPECIAL_GLOBAL_SIZE,
  LW_SPECIAL_LOCAL_INDEX, /* x fastest */
  LW_SPECIAL_LANE,
  LW_SPECIAL_SUBGROUP,
  LW_SPECIAL_SUBGROUP_SIZE, /* less than the width in a short subgroup */
  LW_SPECIAL_SUBGROUP_COUNT,
  LW_SPECIAL_WIDTH,
  LW_SPECIAL_DYNAMIC_SHARED, /* bytes */
  LW_SPECIAL_TOTAL_SHARED,
  LW_SPECIAL_CLOCK, /* rises with every step, and counts as fed by the schedule */
};

enum lw_opcode {
  LW_DO_MOVE,        /* out[0] = in[0] */
  LW_DO_CALCULATE,   /* out[0] = `calculation` of in[0] to in[3] */
  LW_DO_UNSPECIFIED, /* out[0] = an unspecified `scalar`, such as OpUndef; `text` may say why */
  LW_DO_SPECIAL,     /* out[0] = `special` */

  LW_DO_ADDRESS, /* out[0] = the address of object `target`, plus `offset`, in `space`: either the
                    object's own or the generic one */
  LW_DO_TO_GENERIC,   /* out[0] = in[0], an address in `space`, as a generic one */
  LW_DO_FROM_GENERIC, /* the reverse */
  LW_DO_IN_SPACE,     /* out[0] = whether the generic address in[0] is in `space` */
  LW_DO_INDEX, /* out[0] = the generic address in[0] + in[1] * `offset`, where in[1] is a `scalar`.
                  If `target` is not 0 and in[1] is not below it, any access there is a fault. */
  LW_DO_BYTES_LEFT,  /* out[0] = the bytes from the generic address in[0] to its object's end */
  LW_DO_CHECK_INDEX, /* a fault unless the u64 in[0] is below in[1], or is unspecified */

  /* These access `count` (0 means 1; at most 4) consecutive `scalar`s at in[0] + `offset` in
   * `space`, in one indivisible step. The address must be a multiple of `alignment`, where 0 means
   * the size of them all. A bool takes a byte. Loads zero-extend. They use `order`, `scope` and,
   * for an order above relaxed, `orders`. */
  LW_DO_LOAD,   /* into out[0]... */
  LW_DO_STORE,  /* from in[1]... */
  LW_DO_ATOMIC, /* out[0] = the old value, and `fn` with in[1] is applied. cas stores in[1] if the
                   old value is in[2]. One scalar only, and the order is at least relaxed. */
  LW_DO_FENCE,  /* `order`, `scope`, `orders` */

  /* The availability and visibility operations of Vulkan's memory model, with a `scope` and
   * `orders`. They order nothing, so one comes before a release and the other after an acquire. */
  LW_DO_MAKE_AVAILABLE,
  LW_DO_MAKE_VISIBLE,

  /* cp.async: `count` bytes to the shared address in[0] from the global address in[1], of which
   * only in[2] bytes are read and the rest are zeros. They are unspecified until the wait. */
  LW_DO_COPY_ASYNC,
  LW_DO_COMMIT_COPIES,
  LW_DO_AWAIT_COPIES, /* all but the `target` latest committed groups */

  /* ldmatrix and stmatrix .m8n8.b16, with `count` matrices and maybe `transposed`. The rows'
   * addresses are in[0] + `offset` in `space`; the fragments are out[0]... or in[1]... */
  LW_DO_LOAD_MATRIX,
  LW_DO_STORE_MATRIX,

  /* `op`, `fn`, `scalar` and `segment` as in lw_run_collective(), among the lanes of `meeting`: any
   * vote, move, fold, mask query or lane mask. The operands are in[0] to in[2], and the result is
   * out[0]. A mask operand has its high half in in[2], and a mask result in out[1]. If `orders` is
   * not 0, it is a barrier too. activemask is a ballot of 1 among the active lanes. */
  LW_DO_COLLECTIVE,
  /* PTX's shfl: `op` is one of the four shuffles, in[0] to in[2] are a, b and c, out[0] is d and
   * out[1] is p. */
  LW_DO_CLAMPED_SHUFFLE,
  /* Waits for the lanes of `meeting`, and orders their accesses to `orders`. For the last two kinds
   * of meeting, here and in a collective, in[3] is the barrier's number and in[4], if it is given,
   * the number of lanes to wait for. A lane that only `arrives` does not wait. The barrier also
   * acquires what its lanes' earlier fences released, unless it leaves that to their later fences,
   * as one that `only_waits` does. */
  LW_DO_BARRIER,

  LW_DO_JUMP,   /* to label `target`; with a guard, this is the conditional branch */
  LW_DO_CALL,   /* made by lw_emit_call() */
  LW_DO_RETURN, /* from the entry, this ends the lane. A routine's end returns too. */
  LW_DO_EXIT,   /* ends the lane */
  LW_DO_TRAP,   /* a fault, with `text` as its cause: a trap, a failed assertion, OpUnreachable */
  LW_OPCODES
};

enum { LW_MAX_IN = 5, LW_MAX_OUT = 4 };

#define LW_OUTSIDE_DOMAIN "a function that is not defined for those arguments"

/* Fields that an opcode does not use stay zero. */
struct lw_instruction {
  enum lw_opcode opcode;
  lw_reg guard; /* if given, only lanes where this bool differs from `negated` run it */
  bool negated;
  lw_reg out[LW_MAX_OUT];
  lw_reg in[LW_MAX_IN];
  struct lw_calculation calculation;
  enum lw_scalar scalar;
  uint32_t target;
  int64_t offset;

  enum lw_space space;
  enum lw_memory_order order;
  enum lw_memory_scope scope;
  uint8_t orders;
  uint8_t count;
  uint16_t alignment;
  bool non_coherent; /* a load that may miss any store of this launch */

  enum lw_op op;
  enum lw_fn fn;
  enum lw_meeting meeting;
  enum lw_special special;
  uint8_t axis;
  uint8_t segment;
  bool arrives;
  bool only_waits;
  bool transposed;
  bool overruns; /* a trap stands for an access that the compiler knows to be out of range */

  const char *text; /* must last as long as the code */

  /* The builder sets the rest. */
  uint32_t place;   /* an index into the code's `places` */
  uint32_t call;    /* a call's number within its routine */
  uint8_t operands; /* of a calculation */
  bool partial;
  bool approximate;
  bool direct; /* it accesses the private object `target` at `offset`, and that is in range */
  bool joins;  /* other lanes of the subgroup may be waiting here */
};

/* A line of source. One that was inlined names the place of its call. */
struct lw_source_line {
  const char *file;
  unsigned line;       /* 0 if unknown */
  uint32_t inlined_at; /* an index into the code's `places`; 0 is none */
};

/* A pointer among an object's initial bytes: 8 bytes at `at` get the generic address of `object`
 * added to them. */
struct lw_relocation {
  size_t at;
  uint32_t object;
};

struct lw_object {
  const char *name;
  enum lw_space space; /* not generic */
  size_t size;
  size_t alignment; /* that it is declared with; 0 if any access may be taken to be aligned to it */
  /* `size` bytes, or NULL. Then shared and private memory start unspecified, and the rest zero. */
  const void *initial;
  const struct lw_relocation *relocations;
  size_t relocation_count;
  bool trusted;   /* shared: only a vendor's library uses it, so races there are not reported */
  bool dynamic;   /* shared: it is the launch's dynamic shared memory, as all such objects are */
  uint32_t slot;  /* set by the builder: a private object's number in its routine, or in the lane */
  bool automatic; /* private: each call of the routine that added it has its own; else each lane */
};

/* The type of a parameter, or of what it points to. */
struct lw_data_type {
  enum { LW_DATA_OPAQUE, LW_DATA_SCALAR, LW_DATA_POINTER, LW_DATA_ARRAY, LW_DATA_STRUCT } kind;
  const char *name; /* as the source has it, or NULL */
  size_t size;      /* 0 if unknown. An array of unknown length adds nothing to it. */
  enum lw_scalar scalar;
  const struct lw_data_type *element; /* of an array or vector; of a pointer, where NULL is void */
  size_t length;                      /* of an array or vector; 0 if the buffer decides */
  size_t stride;
  bool read_only; /* of a pointer: what it points to is const */
  const struct lw_data_field *fields;
  size_t field_count;
};

struct lw_data_field {
  const char *name;
  size_t offset;
  const struct lw_data_type *type;
};

enum lw_passed_as {
  LW_PASSED_VALUE,   /* the object holds the argument's bytes: a scalar, a struct, push constants */
  LW_PASSED_POINTER, /* the same, where the bytes are the address of a buffer */
  LW_PASSED_BINDING, /* the object is the argument's buffer itself */
  LW_PASSED_SHARED,  /* the object holds the address of shared memory of the argument's size */
};

struct lw_entry_parameter {
  const char *name; /* may be empty */
  enum lw_passed_as passed;
  uint32_t object; /* in the constant space, but a binding's may be in the global one */
  /* Of the value. For the other kinds, of what is pointed to or bound. NULL if unknown. */
  const struct lw_data_type *type;
  bool read_only;
  bool reference; /* a pointer that the source declares as a reference to one value */
  bool generic;   /* a shared address is passed as a generic one, and not in the shared space */
  bool uniform;   /* a binding is a uniform buffer, and not a storage buffer */
  unsigned set;   /* of a binding */
  unsigned binding;
  unsigned element;  /* in an array of buffers */
  uint32_t variable; /* the id of the first that declares it */
};

/* The value that a shader's specialisation constant was read with. */
struct lw_specialisation {
  uint32_t constant; /* its id in the module */
  uint64_t bits;     /* extended by its sign */
};

struct lw_routine;

/* All that it points to is in its arena. */
struct lw_code {
  struct lw_arena arena;

  /* The reader fills in these, and the front end of a language may improve on them. */
  const char *name;
  const struct lw_dialect *dialect;
  struct lw_entry_parameter *parameters;
  size_t parameter_count;
  unsigned shape[3];  /* the work-group that the kernel requires, or zeros */
  unsigned max_lanes; /* or 0 */
  unsigned width;     /* the width that it requires, or 0 */
  bool lockstep;      /* a subgroup's active lanes never run apart, as in an AMD wavefront */
  bool vulkan_model; /* an atomic too passes values only within its scope, as a plain access does */
  struct lw_specialisation *specialisations;
  size_t specialisation_count;

  /* The builder fills in these. Item 0 of `objects` and `places` is none. */
  struct lw_object *objects;
  size_t object_count;
  struct lw_source_line *places;
  size_t place_count;
  struct lw_instruction *instructions;
  size_t instruction_count;
  struct lw_routine *routines;
  size_t routine_count;
  uint32_t entry;
  uint64_t *constants;
  size_t constant_count;
  lw_reg *call_registers;
  size_t call_register_count;
  struct lw_frame *statics; /* the private objects that are not automatic */
  bool scopes_subgroups;    /* some fence or atomic reaches only its subgroup */
};

void lw_code_free(struct lw_code *code);

#endif
