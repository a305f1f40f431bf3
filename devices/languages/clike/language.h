/* The printer of the C-like languages, and the tables in which they differ.
 *
 * A language has a table of patterns. A pattern says which steps it fits, and gives their
 * expression, in which `$` starts a placeholder:
 *   $0 to $3  an operand                   $T $R  the step's type and its result's type
 *   $p  operand 0 as an `int` predicate    $U     the unsigned type of T's size
 *   $k  literal operand 1, in hexadecimal  $W     the unsigned type for T's arithmetic
 *   $r  the result's name                  $t $u  T and U as a case file writes them
 *   $o  the operation's name               $f $F  the function's name in a case and in the language
 *   $i  the identity among the terms       $A $M  the array's address space and memory scope
 *   $g  the guard, if there is one         $n $z $h  T's length, size in bytes and highest bit
 *   $a  the alignment, or 0                $x $y $L  the group's size along x, along y and in all
 *   $E  the type of a component of T       $s     the segment, or else the subgroup width
 *   $m  the member mask; in a support function, that is its parameter `members`
 *   $(OP[.FN] TYPE [RESULT], OPERAND...)  another operation at the same scope. As OP, `=` means
 *       this operation with its segment and spelling, and `~` means it in its usual spelling. Those
 *       two keep any operands that are left out.
 *   $*  for a vector, the list of what this operation gives on each component
 *   $@NAME  the name of the support function `$=NAME`, which is then added to the module
 * A step takes the first pattern that fits it and whose nested operations all have one. */
#ifndef LW_CLIKE_LANGUAGE_H
#define LW_CLIKE_LANGUAGE_H

#include "devices/languages/language.h"

enum lw_pattern_condition {
  LW_WHEN_UNIFORM = LW_BIT(0), /* whole subgroups run the step */
  LW_WHEN_WHOLE = LW_BIT(1),   /* it has no segment */
  LW_WHEN_SCALAR = LW_BIT(2),
  LW_WHEN_NOT_THREE = LW_BIT(3), /* T is no vector of three */
  LW_WHEN_SHARED = LW_BIT(4),    /* it touches no global or device array */
  LW_WHEN_LINE = LW_BIT(5),      /* the group is 1-D */
  LW_WHEN_PLANE = LW_BIT(6),     /* it is 1-D or 2-D */
  LW_WHEN_SEGMENTED = LW_BIT(7),
  LW_WHEN_VECTOR = LW_BIT(8),
  LW_WHEN_ONE = LW_BIT(9), /* literal operand 1 is that number */
  LW_WHEN_TWO = LW_BIT(10),
  LW_WHEN_PAIR = LW_BIT(11), /* T is a vector of two */
  LW_WHEN_FOUR = LW_BIT(12),
  LW_WHEN_GLOBAL = LW_BIT(13),     /* it touches a global or device array */
  LW_WHEN_INLINE_PTX = LW_BIT(14), /* the case has that style */
};

/* For a pattern that only converts the operands of `$(= ...)`, and so serves every spelling. */
#define LW_ANY_SPELLING LW_SPELLINGS

/* A zero `types`, `fns`, `results` or `scope` fits any. */
struct lw_pattern {
  lw_op_set ops;
  unsigned types;
  unsigned fns;
  unsigned results;
  enum lw_scope scope;
  unsigned when;  /* conditions, all of which must hold */
  uint64_t needs; /* the device's feature bits */
  enum lw_spelling spelling;
  const char *text;
};

/* What a module turned out to use. */
struct lw_module_usage {
  uint64_t features;
  unsigned scalars;
  bool multiplies_floats;
  bool may_part_lanes;                 /* a case has a block, a guard or an atomic */
  const struct lw_plain_kernel *plain; /* if not NULL, its buffers replace `in` and `out` */
  bool takes_launch;                   /* some kernel must be given `launch` */
  /* Only where the language has no pointers: */
  unsigned buffers[2]; /* the scalars as which `out` is accessed, and `in` */
  size_t shared_bytes; /* at most, with 4 for a bool */
};

/* A variable of the kernel's own. It is passed to each helper function that uses it. */
struct lw_parameter {
  const char *type;
  const char *name;
};

struct lw_printer;

/* WGSL declares things in its own way and has its own statements. It takes these parts of the
 * printer's work over, and its `parameters` list all of the kernel's own variables. */
struct lw_wgsl_parts {
  void (*print_declaration)(struct lw_printer *printer, lw_ref ref, const char *value);
  void (*print_array)(struct lw_printer *printer, lw_ref ref); /* declares and fills one */
  /* A store to `out` if there is a value, else a load from `in`. `at` counts from their start. */
  const char *(*access)(struct lw_printer *printer, enum lw_scalar scalar, const char *at,
                        const char *value);
};

/* The printer itself writes `uint` and `uchar`, and each type's name must be free of spaces. */
struct lw_syntax {
  const char *scalars[LW_SCALARS];
  const char *stems[LW_SCALARS];     /* what stands for a scalar in `vector`, if not its name */
  const char *suffixes[LW_SCALARS];  /* of literals; NULL where a literal needs a cast */
  const char *spaces[LW_DEVICE + 1]; /* of pointers; NULL where there is no such word */
  const char *memory_scopes[LW_DEVICE + 1];
  const char *fn_names[LW_FNS];
  const char *width;                     /* the width of a subgroup */
  const char *work_group;                /* the index of the work-group in its launch */
  const char *id_type;                   /* of `id`, if not uint */
  const char *functions[2];              /* the qualifiers for noinline and for inline */
  const struct lw_parameter *parameters; /* ended by a zeroed one; may be NULL */
  bool lacks_hexadecimal_floats;
  bool evaluates_both_arms; /* of `?:`, so a guard needs an `if` */
  bool omits_sure_tests;    /* of `id`, against the size of an array with a cell for each lane */

  /* These are for restyle() to set. */
  const char *unaliased;  /* the qualifier of a plain kernel's inputs, with a space after it */
  const char *extents[3]; /* of the group, if loops and `id` ask for them as the kernel runs */
  const char *pragma;     /* the line before each loop of the case */
  bool late_loads;        /* a scalar input is read wherever it is used */
  bool volatile_flow;     /* `id`, conditions and loop counters are volatile */

  /* Templates, in which $0, $1 and so on stand for the parts listed. */
  const char *vector;         /* a type: its scalar, its length */
  const char *real_bits;      /* a float: its type, its bits as an unsigned literal of that size */
  const char *shared_array;   /* a declaration without its `;`: a cell's type, the name, cells */
  const char *required_width; /* the width; may be NULL */
  /* A kernel's head, which declares `in`, `out` and `launch`: its number, `required_width` or
   * nothing, the group's size along x, y and z, and its lanes. */
  const char *entry;
  const char *closing; /* what ends a kernel, with the same parts */

  /* These templates may be NULL. */
  const char *aligned; /* what precedes a shared array that has vector atomics: their bytes */
  /* The head of a plain kernel, if it differs. The first part is then the list of parameters. */
  const char *plain_entry;
  /* The rest of a head, with the same parts. Shared arrays are then declared between the two. */
  const char *opening;
  /* What a device array is called, if it is no part of `out`: the kernel's number, its name. */
  const char *device_array;
  /* Where one thread runs all lanes, the head of a loop over `id`: the lanes. Each value is then an
   * array and each step a loop, except that the pattern for an access serves all lanes at once. */
  const char *each_lane;
  const char *cast; /* of a literal, if it is not C's: the type, the number */
  /* For a language without pointers, the name of a buffer viewed as an array. Its parts are "in" or
   * "out", and the scalar's name. The printer indexes it from an offset that depends on `trial`.
   * Shared arrays are then at file scope, so a module holds one kernel. */
  const char *buffer;
  const char *assigned; /* with `buffer`, a parameter that its function assigns: the value's type */

  /* Names that a variable cannot have. Each word has a space on both sides, and is also reserved
   * with digits after it. The prefixes are separated by spaces. */
  const char *reserved_words;
  const char *reserved_prefixes;

  /* These are tried before lw_common_patterns. Besides a case's own steps, the printer asks for
   * `splat` of a list of rows and `extract` of one, for vectors and masks. */
  const struct lw_pattern *patterns;
  size_t pattern_count;
  const char *support;     /* functions with placeholders, separated by empty lines */
  const char *preludes[3]; /* texts that start every module */

  /* These functions may be NULL. */
  /* The features that a form may use. Without this function, those are all the device's. */
  uint64_t (*features)(const struct lw_device *device, const struct lw_form *form,
                       bool several_groups);
  void (*preamble)(const struct lw_device *device, const struct lw_module_usage *usage, FILE *to);
  /* Replaces `entry` where the head depends on what the kernel uses. The caller frees it. */
  char *(*entry_for)(const struct lw_device *device, const struct lw_module_usage *usage);
  /* Changes a copy of this table to suit the styles of one case. */
  void (*restyle)(struct lw_syntax *own, const struct lw_case *c);
  /* Replaces lw_print_steps(), in a language whose blocks need more than C's statements. */
  void (*print_steps)(struct lw_printer *printer, size_t first, size_t end);

  const struct lw_wgsl_parts *wgsl; /* NULL for the other languages */
};

/* The keywords that C++ adds to C's, for `reserved_words`. */
#define LW_CPP_KEYWORDS                                                                            \
  " alignas alignof and and_eq bitand bitor catch char8_t char16_t char32_t class co_await "       \
  "co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete "     \
  "dynamic_cast explicit export friend mutable namespace new noexcept not not_eq nullptr "         \
  "operator or or_eq private protected public reinterpret_cast requires static_assert "            \
  "static_cast template this thread_local throw try typeid typename using virtual wchar_t xor "    \
  "xor_eq "

/* The patterns that all these languages share. */
extern const struct lw_pattern lw_common_patterns[];
extern const size_t lw_common_pattern_count;

/* What a language's supports() and emit() are made of. The second gives what the module used. */
bool lw_clike_supports(const struct lw_syntax *syntax, const struct lw_device *device,
                       const struct lw_form *form);
struct lw_module_usage lw_clike_emit(const struct lw_syntax *syntax, const struct lw_device *device,
                                     const struct lw_kernel *kernels, size_t count, FILE *to);

/* Leaves room in shared memory for the composed collectives, which take a cell a lane for each
 * type. This is enough for two of the widest. */
static inline void lw_reserve_scratch(struct lw_device *device) {
  device->shared_bytes -=
      LW_MIN(device->shared_bytes / 2, 2 * sizeof(uint64_t) * device->max_lanes);
}

#endif
