/* Decides what each --arg stands for: a buffer, a null pointer, shared memory or a value. */
#include "check/executor.h"

#include "sim/case/text.h"

#define XXH_INLINE_ALL
#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

#define SHARED "shared"

static unsigned count_shared(const struct lw_signature *signature) {
  unsigned count = 0;
  for (unsigned i = 0; i < signature->parameter_count; i++)
    count += signature->parameters[i].kind == LW_PARAMETER_SHARED;
  return count;
}

void lw_start_arguments(struct lw_arguments *arguments, const struct lw_check *check,
                        const struct lw_signature *signature, unsigned lanes) {
  unsigned count = signature->parameter_count, shared = count_shared(signature);
  *arguments = (struct lw_arguments){check, signature, .lanes = lanes};
  arguments->shared_is_guess = check->shared_is_guess && (shared || signature->dynamic_shared);
  arguments->items = lw_arena_alloc(&arguments->arena, count + 1, sizeof *arguments->items);
  arguments->scalars = lw_arena_alloc(&arguments->arena, count + 1, sizeof *arguments->scalars);
  arguments->texts = lw_arena_alloc(&arguments->arena, count + 1, sizeof *arguments->texts);
  for (unsigned i = 0; i < count; i++) {
    arguments->items[i].buffer = LW_NULL_BUFFER;
    if (signature->parameters[i].kind == LW_PARAMETER_SHARED) {
      arguments->items[i].size = check->shared_bytes / LW_MAX(shared, 1);
      arguments->texts[i] = SHARED;
    }
  }
}

void lw_arguments_free(struct lw_arguments *arguments) {
  lw_arena_free(&arguments->arena);
  free(arguments->buffers);
  *arguments = (struct lw_arguments){0};
}

size_t lw_add_buffer(struct lw_arguments *arguments, struct lw_given_buffer buffer) {
  lw_arena_keep(&arguments->arena, buffer.array.data);
  buffer.key = lw_arena_keep(&arguments->arena, lw_format("%s", buffer.key));
  buffer.name = lw_arena_keep(&arguments->arena, *buffer.name ? lw_format("%s", buffer.name)
                                                              : lw_format("arg%s", buffer.key));
  LW_APPEND(arguments->buffers, arguments->buffer_count, buffer);
  return arguments->buffer_count - 1;
}

bool lw_make_array(const struct lw_arguments *arguments, const char *key, const char *text,
                   struct lw_array *array, struct lw_error *error) {
  return lw_parse_array(text, lw_stream(arguments->check->seed, XXH3_64bits(key, strlen(key))),
                        array, error);
}

/* An untyped parameter takes the address as its value. */
void lw_give_pointer(struct lw_arguments *arguments, unsigned parameter, int buffer) {
  uint64_t *address = lw_arena_alloc(&arguments->arena, 1, sizeof *address);
  *address = buffer == LW_NULL_BUFFER ? 0 : lw_buffer_address(buffer);
  arguments->items[parameter] = (struct lw_dispatch_argument){buffer, address, sizeof *address};
}

void lw_give_value(struct lw_arguments *arguments, unsigned parameter, struct lw_array value) {
  arguments->scalars[parameter] = value.scalar;
  arguments->items[parameter] = (struct lw_dispatch_argument){
      LW_NULL_BUFFER, lw_arena_keep(&arguments->arena, value.data), lw_array_bytes(&value)};
}

void lw_give_buffer(struct lw_arguments *arguments, unsigned parameter, const char *key,
                    struct lw_array array) {
  const struct lw_kernel_parameter *taker = &arguments->signature->parameters[parameter];
  lw_give_pointer(
      arguments, parameter,
      (int)lw_add_buffer(arguments, (struct lw_given_buffer){key, taker->name, taker, array}));
}

static bool size_shared(struct lw_arguments *arguments, unsigned parameter, const char *text,
                        struct lw_error *error) {
  uint64_t bytes[2];
  struct lw_array array;
  if (strcasecmp(text, SHARED) == 0)
    return true;
  if (lw_names_array(text) && text[strlen(text) - 1] == ']') {
    if (!lw_make_array(arguments, "", text, &array, error))
      return false;
    *bytes = lw_array_bytes(&array);
    free(array.data);
  } else if (!lw_parse_scalar(LW_U32, text, bytes, error)) {
    return lw_fail(error, 0, "shared memory takes a size, such as 256 or f32[64], or " SHARED);
  }
  arguments->items[parameter].size = *bytes;
  arguments->shared_is_guess = false;
  return true;
}

/* One number fills a buffer that has an element for each item of each thread. */
static bool spread(const struct lw_arguments *arguments, struct lw_array *value,
                   struct lw_error *error) {
  struct lw_array one = *value;
  value->extent[0] = one.count * lw_elements(arguments->check, arguments->lanes);
  bool fits = lw_count_elements(value, error);
  value->data = fits ? lw_alloc(lw_array_bytes(value), 1) : NULL;
  for (size_t i = 0; fits && i < value->count; i++)
    lw_set_element(value, i, lw_element(&one, 0));
  free(one.data);
  return fits;
}

static bool give(struct lw_arguments *arguments, unsigned index, const char *key, const char *text,
                 struct lw_error *error) {
  const struct lw_kernel_parameter *parameter = &arguments->signature->parameters[index];
  bool pointer = parameter->kind != LW_PARAMETER_VALUE || lw_may_be_buffer(parameter);
  struct lw_array array;
  if (parameter->kind == LW_PARAMETER_SHARED)
    return size_shared(arguments, index, text, error);
  if (pointer && strcasecmp(text, "null") == 0) {
    lw_give_pointer(arguments, index, LW_NULL_BUFFER);
    return true;
  }
  if (pointer && lw_names_array(text) && !lw_names_field(parameter, text)) {
    if (!lw_make_array(arguments, key, text, &array, error))
      return false;
  } else if (!lw_lay_out_value(arguments, parameter, key, text, &array, error) ||
             (parameter->kind == LW_PARAMETER_BUFFER && !strpbrk(text, ",=") &&
              !spread(arguments, &array, error))) {
    return false;
  } else if (parameter->kind == LW_PARAMETER_VALUE) {
    lw_give_value(arguments, index, array);
    return true;
  }
  lw_give_buffer(arguments, index, key, array);
  return true;
}

bool lw_takes_the_rest(const struct lw_check *check, const struct lw_signature *signature,
                       unsigned parameter) {
  return lw_is_shader(check->language) && parameter + 1 == signature->parameter_count &&
         signature->parameters[parameter].kind == LW_PARAMETER_VALUE;
}

static const char *text_for(struct lw_arguments *arguments, unsigned parameter, size_t given) {
  const struct lw_words *words = &arguments->check->arguments;
  if (!lw_takes_the_rest(arguments->check, arguments->signature, parameter))
    return words->items[given];
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  for (size_t i = given; i < words->count; i++)
    fprintf(to, "%s%s", i > given ? "," : "", words->items[i]);
  fclose(to);
  return lw_arena_keep(&arguments->arena, text);
}

bool lw_give_argument(struct lw_arguments *arguments, unsigned parameter, size_t given,
                      struct lw_error *error) {
  const char *written = text_for(arguments, parameter, given);
  const char *name = arguments->signature->parameters[parameter].name;
  char *text = lw_fill_in_sizes(arguments->check, written, arguments->lanes);
  char *key = lw_format("%zu", given);
  struct lw_error cause;
  bool sound = give(arguments, parameter, key, text, &cause);
  free(text);
  free(key);
  arguments->texts[parameter] = written;
  return sound || lw_fail(error, 0, "--arg %.100s, for parameter %u (%.60s): %.300s", written,
                          parameter + 1, name, cause.text);
}

static bool refuse_count(const struct lw_arguments *arguments, struct lw_error *error) {
  const struct lw_signature *signature = arguments->signature;
  char *list;
  FILE *to = lw_open_text(&list, NULL);
  for (unsigned i = 0; i < signature->parameter_count; i++) {
    const struct lw_kernel_parameter *parameter = &signature->parameters[i];
    if (parameter->kind == LW_PARAMETER_SHARED)
      continue;
    fprintf(to, "%s%s (", ftell(to) ? ", " : ": ", *parameter->name ? parameter->name : "_");
    if (parameter->type.length && !parameter->untyped)
      fputs(lw_type_name(parameter->type).text, to);
    else
      fprintf(to, parameter->kind == LW_PARAMETER_BUFFER ? "any" : "%zu bytes", parameter->size);
    fputs(parameter->kind == LW_PARAMETER_BUFFER ? "[N])" : ")", to);
  }
  fclose(to);
  lw_fail(error, 0,
          "give one --arg for each parameter. There are %zu, and the kernel takes %u%.400s",
          arguments->check->arguments.count, signature->parameter_count - count_shared(signature),
          list);
  free(list);
  return false;
}

/* Parameters in shared memory may all be left out. */
bool lw_give_all_arguments(struct lw_arguments *arguments, struct lw_error *error) {
  const struct lw_signature *signature = arguments->signature;
  if (arguments->check->given)
    return lw_give_stored_arguments(arguments, error);
  if (arguments->check->batch) {
    lw_give_trial(arguments->check->batch, 0, arguments);
    return lw_give_constants(arguments->check->batch->spec.binding, arguments, error);
  }
  size_t count = arguments->check->arguments.count, given = 0;
  unsigned wanted = signature->parameter_count;
  bool all = count == wanted || (wanted && count > wanted &&
                                 lw_takes_the_rest(arguments->check, signature, wanted - 1));
  if (!all && count != wanted - count_shared(signature))
    return refuse_count(arguments, error);
  for (unsigned i = 0; i < signature->parameter_count; i++)
    if ((all || signature->parameters[i].kind != LW_PARAMETER_SHARED) &&
        !lw_give_argument(arguments, i, given++, error))
      return false;
  return true;
}
