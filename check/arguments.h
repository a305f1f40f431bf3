/* The arguments of one launch, made from the words of --arg. */
#ifndef LW_CHECK_ARGUMENTS_H
#define LW_CHECK_ARGUMENTS_H

#include "check/array.h"
#include "check/request.h"
#include "sim/kernel/execute.h"

struct lw_given_buffer {
  const char *key;  /* "2" for the third --arg, or "2.rows" for a pointer among its fields */
  const char *name; /* for messages */
  const struct lw_kernel_parameter *parameter; /* that points to it; NULL for a field */
  struct lw_array array;
};

/* Start with lw_start_arguments(), and release it with lw_arguments_free(). */
struct lw_arguments {
  const struct lw_check *check;
  const struct lw_signature *signature;
  unsigned lanes;

  struct lw_dispatch_argument *items; /* one for each parameter */
  enum lw_scalar *scalars;            /* of each value that is one number; else LW_U8 */
  const char **texts;                 /* what each was made from */
  struct lw_given_buffer *buffers;
  size_t buffer_count;
  bool shared_is_guess; /* the kernel has dynamic shared memory, and that has the default size */
  struct lw_arena arena;
};

/* PTX with no debug information does not say which of its 8-byte parameters are pointers. */
static inline bool lw_may_be_buffer(const struct lw_kernel_parameter *parameter) {
  return parameter->kind == LW_PARAMETER_BUFFER ||
         (parameter->untyped && parameter->size == sizeof(uint64_t));
}

/* Each parameter in shared memory gets an equal part of --shared. */
void lw_start_arguments(struct lw_arguments *arguments, const struct lw_check *check,
                        const struct lw_signature *signature, unsigned lanes);
void lw_arguments_free(struct lw_arguments *arguments);

/* Gives a parameter what --arg number `given` says. */
bool lw_give_argument(struct lw_arguments *arguments, unsigned parameter, size_t given,
                      struct lw_error *error);

void lw_give_pointer(struct lw_arguments *arguments, unsigned parameter, int buffer);

/* These take over the array. */
void lw_give_value(struct lw_arguments *arguments, unsigned parameter, struct lw_array value);
void lw_give_buffer(struct lw_arguments *arguments, unsigned parameter, const char *key,
                    struct lw_array array);

/* A shader's push constants may have one --arg each, so their block takes all that are left. */
bool lw_takes_the_rest(const struct lw_check *check, const struct lw_signature *signature,
                       unsigned parameter);

/* Gives the parameters every --arg, in order. */
bool lw_give_all_arguments(struct lw_arguments *arguments, struct lw_error *error);

/* From check/user_kernel.c: the same with those of the check's `given` kernel. */
bool lw_give_stored_arguments(struct lw_arguments *arguments, struct lw_error *error);

/* For check/fields.c, which lays out values. */

/* Adds a buffer, taking over its array, and returns its index. */
size_t lw_add_buffer(struct lw_arguments *arguments, struct lw_given_buffer buffer);

/* Reads a number, or the fields of a struct by name or in order, as the parameter or what it points
 * to holds them. One number gives an array of its type, and anything else bytes. */
bool lw_lay_out_value(struct lw_arguments *arguments, const struct lw_kernel_parameter *parameter,
                      const char *key, const char *text, struct lw_array *value,
                      struct lw_error *error);

/* Whether the text starts with the name of one of the parameter's fields, and a `=`. */
bool lw_names_field(const struct lw_kernel_parameter *parameter, const char *text);

/* Reads an array, with values that depend on the seed and the key alone. */
bool lw_make_array(const struct lw_arguments *arguments, const char *key, const char *text,
                   struct lw_array *array, struct lw_error *error);

#endif
