/* What a compiler says of a kernel's parameters and launches. */
#ifndef LW_SIGNATURE_H
#define LW_SIGNATURE_H

#include "base/arena.h"
#include "sim/case/type.h"

enum { LW_MAX_PARAMETERS = 256, LW_MAX_FIELDS = 1024 /* of one parameter */ };

enum lw_parameter_kind {
  LW_PARAMETER_BUFFER,    /* a pointer to device, global or constant memory */
  LW_PARAMETER_REFERENCE, /* a reference to it, such as `constant uint &n`, or a uniform block */
  LW_PARAMETER_VALUE,     /* also a push constant */
  LW_PARAMETER_SHARED,    /* a threadgroup or local pointer or reference */
};

/* Numbers or pointers that lie side by side in a struct. Nested structs are flattened. */
struct lw_kernel_field {
  const char *name; /* such as "n", "shape.rows" or "planes[1].x" */
  size_t offset;
  enum lw_scalar scalar; /* LW_U64 for a pointer */
  size_t count;          /* 1, or the elements of an array or vector */
  bool is_pointer;
  bool read_only;         /* a pointer's */
  struct lw_type pointee; /* length 0 for a struct or void */
};

struct lw_kernel_parameter {
  const char *name; /* may be empty */
  enum lw_parameter_kind kind;
  bool read_only;
  /* PTX with no debug information gives only a parameter's size. The kind is then VALUE, and one
   * of 8 bytes may be a pointer; `type` is what the PTX declares, so it may lack a sign. */
  bool untyped;
  struct lw_type type; /* of the value, or of what is pointed to; length 0 for a struct or void */
  size_t size;         /* the bytes of one such; 0 if unknown */
  const struct lw_kernel_field *fields; /* if it is a struct, in the order of their offsets */
  size_t field_count;
};

/* It starts zeroed, and its arena owns all that it points to. */
struct lw_signature {
  const char *entry; /* the kernel's symbol in the image */
  const char *name;  /* as the source has it */
  /* In the source's order, whatever their [[buffer(n)]]; they are the image's own parameters, one
   * for one. Metal's attributed ids are not among them. */
  struct lw_kernel_parameter *parameters;
  unsigned parameter_count;

  /* What the source says of its launches; 0 where it says nothing. */
  unsigned max_lanes;  /* __launch_bounds__, max_total_threads_per_threadgroup */
  unsigned shape[3];   /* reqd_work_group_size */
  unsigned width;      /* intel_reqd_sub_group_size */
  bool dynamic_shared; /* the image declares CUDA's `extern __shared__` memory */

  bool unchecked_rows;      /* the image does not show a subscript that leaves its row or field */
  bool unchecked_constants; /* nor a constant index that leaves a private variable */

  struct lw_arena arena;
};

/* What a driver says of a user's kernel. It is plain data, so it can pass between processes. */
struct lw_driver_signature {
  char entry[256]; /* given by the caller; if it is empty, the only kernel's name is put here */
  unsigned shape[3];
  unsigned width;
  unsigned count;
  struct lw_driver_parameter {
    char name[64];
    enum lw_parameter_kind kind;
    bool read_only;
    struct lw_type type;
  } parameters[LW_MAX_PARAMETERS];
};

#endif
