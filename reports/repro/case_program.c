/* The launch and the arguments of a case's program. */
#include "reports/repro/case_program.h"

#include "reports/repro/ranges.h"

#include "devices/runners/reference/reference.h"
#include "reports/repro/host.h"
#include "reports/store/evidence.h"

#include <stdlib.h>

static const struct lw_stack *find_stack(const struct lw_identity *device, struct lw_error *error) {
  const char *name = device->stack;
  for (size_t i = 0; name && i < LW_STACKS; i++) {
    if (strcmp(name, lw_stacks[i]->name) != 0)
      continue;
    if (lw_has_host(lw_stacks[i]))
      return lw_stacks[i];
    lw_fail(error, 0, "the %s stack has no reproducer that runs outside lanewise", name);
    return NULL;
  }
  lw_fail(error, 0, "the mismatch is from a stack that this version does not have");
  return NULL;
}

bool lw_start_program(const struct lw_mismatch *mismatch, struct lw_repro_program *program,
                      struct lw_error *error) {
  const struct lw_stack *stack = find_stack(&mismatch->device, error);
  if (!stack)
    return false;
  const char *compiler = mismatch->device.compiler;
  const char *target = mismatch->device.family ? strstr(mismatch->device.family, "sm_") : NULL;
  *program = (struct lw_repro_program){
      .stack = stack,
      .kind = mismatch->kind,
      .compiler_fails =
          mismatch->while_compiling && mismatch->component && !strstr(mismatch->component, " or "),
      .title = mismatch->title,
      .platform = mismatch->device.platform,
      .device = mismatch->device.name,
      .architecture = target ? strtoul(target + strlen("sm_"), NULL, 10) : 0,
      .format = stack->language->format,
      .by_driver = stack->compiler->only_if_chosen &&
                   (!compiler || strcmp(compiler, stack->compiler->name) != 0),
      .runs = mismatch->failures == mismatch->runs ? 1 : lw_runs_needed(mismatch)};
  if (lw_is_reference_family(mismatch->device.family) && !stack->runner->is_reference &&
      !lw_is_judged(mismatch->kind) && !program->compiler_fails)
    program->doubt =
        "lanewise's reference stopped this kernel, and a driver may run it all the same";
  return true;
}

bool lw_blames_mapping(const struct lw_mismatch *mismatch) {
  return lw_is_judged(mismatch->kind) && !mismatch->step;
}

void lw_expected_mapping(const struct lw_mismatch *mismatch, const struct lw_case *c,
                         const struct lw_dialect *dialect, struct lw_mapping *mapping) {
  const struct lw_mapping *recorded = mismatch->mapping;
  unsigned width = c->width || !mismatch->width ? lw_default_width(c, dialect) : mismatch->width;
  if (recorded && recorded->lanes == lw_lanes(c) &&
      (!c->width || recorded->width == LW_MIN(c->width, recorded->lanes) ||
       recorded->width == c->width))
    *mapping = *recorded;
  else
    lw_linear_mapping(mapping, lw_lanes(c), width);
}

struct transcript {
  const struct lw_case *c;
  FILE *to;
};

static void transcribe(void *context, const struct lw_snapshot *snapshot, uint64_t conflicts) {
  (void)conflicts;
  const struct transcript *transcript = context;
  const struct lw_case *c = transcript->c;
  if (snapshot->step < c->step_count && c->steps[snapshot->step].op != LW_OP_OBSERVE)
    return;
  fwrite(snapshot->state, 1, snapshot->count, transcript->to);
  for (size_t i = 0; i < lw_rows(snapshot->type) * snapshot->count; i++) {
    enum lw_state state = snapshot->state[i % snapshot->count];
    if (state != LW_ABSENT && state != LW_UNSPECIFIED)
      fwrite(&snapshot->bits[i], sizeof *snapshot->bits, 1, transcript->to);
  }
}

/* All that a run observes, as bytes for the caller to free. */
static char *results_of(const struct lw_case *c, const struct lw_dialect *dialect,
                        const struct lw_mapping *mapping, size_t *size) {
  char *bytes;
  struct transcript transcript = {c, lw_open_text(&bytes, size)};
  struct lw_simulation simulation;
  fputc(lw_simulate(c, dialect, mapping, transcribe, &transcript, &simulation), transcript.to);
  fclose(transcript.to);
  return bytes;
}

bool lw_depends_on_width(const struct lw_case *c, const struct lw_dialect *dialect,
                         const struct lw_mapping *mapping) {
  size_t size, other_size;
  char *results = results_of(c, dialect, mapping, &size);
  struct lw_mapping other = *mapping;
  bool depends = false;
  for (other.width = 1; !depends && other.width <= LW_MAX_WIDTH; other.width *= 2) {
    if ((c->width && other.width != c->width) ||
        !lw_mapping_is_partition(&other, &(struct lw_error){0}))
      continue;
    char *other_results = results_of(c, dialect, &other, &other_size);
    depends = size != other_size || memcmp(results, other_results, size) != 0;
    free(other_results);
  }
  free(results);
  return depends;
}

/* Where the dialect allows short subgroups, a mismatch is about one only if the width was right and
 * the launch required full subgroups. */
static bool must_be_even(const struct lw_repro_case *subject) {
  const struct lw_mapping *mapping = subject->mismatch->mapping;
  unsigned required = subject->c->width;
  return lw_is_uneven(subject->mismatch) && (subject->stack->language->dialect->even_subgroups ||
                                             !required || (mapping && mapping->width == required));
}

static void set_launch(const struct lw_repro_case *subject, struct lw_repro_program *program) {
  const struct lw_case *c = subject->c;
  memcpy(program->shape, c->shape, sizeof c->shape);
  memcpy(program->groups, (size_t[]){c->groups, 1, 1}, sizeof program->groups);
  program->launches = c->launches;
  program->width = c->width;
  program->must_be_even = must_be_even(subject);
  unsigned width = subject->mismatch->width;
  if (program->must_be_even && strstr(program->needs, "subgroupBasic") && width &&
      c->shape[0] % width == 0)
    program->needs = lw_string(&program->arena, "%s computeFullSubgroups", program->needs);
}

/* Adds a buffer with the contents of a region of a record. */
static void add_buffer(struct lw_repro_program *program, struct lw_repro_argument buffer,
                       const void *record, struct lw_region region) {
  uint64_t *data = lw_arena_alloc(&program->arena, region.count, sizeof *data);
  for (size_t i = 0; i < region.count; i++)
    data[i] = lw_load(record, region, i);
  buffer.binding = program->argument_count;
  buffer.count = region.count;
  buffer.data = data;
  LW_APPEND(program->arguments, program->argument_count, buffer);
}

static void add_arguments(const struct lw_repro_case *subject, struct lw_repro_program *program) {
  const struct lw_layout *layout = subject->layout;
  struct lw_arena *arena = &program->arena;
  void *in = lw_arena_alloc(arena, layout->in_stride, 1);
  void *out = lw_arena_alloc(arena, layout->out_stride, 1);
  lw_place_inputs(subject->c, layout, in, 1);
  lw_prepare_outputs(subject->c, layout, in, out, 1);
  set_launch(subject, program);
  for (size_t i = 0; subject->plain && i < subject->plain->buffer_count; i++) {
    const struct lw_plain_buffer *buffer = &subject->plain->buffers[i];
    add_buffer(program,
               (struct lw_repro_argument){lw_string(arena, "%s", buffer->name),
                                          .scalar = buffer->scalar,
                                          .type = lw_string(arena, "%s", buffer->type),
                                          .is_input = buffer->is_input || buffer->is_array},
               buffer->is_input ? in : out, buffer->region);
  }
  if (!subject->plain) {
    add_buffer(program, (struct lw_repro_argument){"in", .scalar = LW_U32}, in,
               (struct lw_region){0, layout->in_stride / 4, LW_U32});
    add_buffer(program, (struct lw_repro_argument){"out", .scalar = LW_U32}, out,
               (struct lw_region){0, layout->out_stride / 4, LW_U32});
  }
  if (!subject->plain || subject->c->launches > 1)
    LW_APPEND(program->arguments, program->argument_count,
              (struct lw_repro_argument){"launch", LW_PASS_LAUNCH, .scalar = LW_U32, .count = 1});
}

void lw_add_plain_arguments(const struct lw_repro_case *subject, struct lw_repro_program *program) {
  program->rewritten = true;
  program->entry = strstr(program->source, LW_PLAIN_ENTRY "(") ? LW_PLAIN_ENTRY : "main";
  add_arguments(subject, program);
}

static bool needs_poison(const struct lw_repro_check *check, uint64_t poison) {
  bool needed = check->role == LW_CHECK_ORDER || check->role == LW_CHECK_MAPPING;
  for (size_t i = 0; check->role != LW_CHECK_SUBGROUPS && i < check->count; i++)
    needed |= check->observed[i] == poison || lw_allows(check, i, 0) ||
              lw_allows(check, i, poison) ||
              (check->expected && (!check->expected[i] || check->expected[i] == poison));
  return needed;
}

void lw_drop_poison(const struct lw_repro_case *subject, struct lw_repro_program *program) {
  for (size_t i = 0; i < subject->plain->buffer_count; i++) {
    const struct lw_plain_buffer *buffer = &subject->plain->buffers[i];
    bool kept = program->arguments[i].is_input;
    for (size_t k = 0; k < program->check_count; k++)
      kept |= program->checks[k].argument == i &&
              needs_poison(&program->checks[k], lw_poison(buffer->region.scalar));
    for (size_t k = 0; k < program->other_check_count; k++)
      kept |= program->other_checks[k].argument == i &&
              needs_poison(&program->other_checks[k], lw_poison(buffer->region.scalar));
    if (!kept)
      program->arguments[i].data =
          lw_arena_alloc(&program->arena, buffer->region.count, sizeof(uint64_t));
  }
}

/* A reproducer checks single lanes' accesses, so it is made from the lowered case. This gives that,
 * and renumbers the failing observation to match. */
static struct lw_case *lower_stored(const struct lw_case *stored, struct lw_snapshot *failing) {
  struct lw_case *c = lw_lower(stored, &(struct lw_error){0});
  size_t index = 0;
  while (c && index < c->step_count &&
         (c->steps[index].origin != failing->step || c->steps[index].op != LW_OP_OBSERVE))
    index++;
  failing->step = index;
  return c;
}

/* Finds the variable of the failing observation, whose stored number is that of the case as it was
 * generated. False if the stored lanes do not belong to the case. */
static bool fit_to_case(struct lw_mismatch *mismatch, const struct lw_case *c,
                        struct lw_error *error) {
  struct lw_snapshot *failing = &mismatch->expected;
  if (mismatch->mapping && (mismatch->mapping->lanes != lw_lanes(c) ||
                            !lw_mapping_is_partition(mismatch->mapping, error)))
    return lw_fail(error, 0, "the stored lane mapping does not fit the stored case");
  if (!failing->count || !mismatch->observation)
    return true;
  bool observes = failing->step < c->step_count && c->steps[failing->step].op == LW_OP_OBSERVE;
  failing->variable = observes ? c->steps[failing->step].operand[0].variable
                               : lw_find_variable(c, mismatch->observation);
  const struct lw_variable *variable = &c->variables[failing->variable];
  bool fits = failing->variable && (observes || failing->step == c->step_count) &&
              lw_same_type(failing->type, variable->type) &&
              failing->count == (lw_is_array(variable) ? lw_cells(variable) : lw_lanes(c)) &&
              failing->launch < c->launches && failing->group < c->groups &&
              failing->turn < (observes ? c->steps[failing->step].turns : 1);
  return fits || lw_fail(error, 0, "the stored lanes do not fit the stored case");
}

/* A kernel that failed only beside others keeps them, where one source file can hold them all. */
static void set_stored_source(const struct lw_mismatch *mismatch,
                              struct lw_repro_program *program) {
  struct lw_arena *arena = &program->arena;
  const struct lw_language *language = program->stack->language;
  bool whole = mismatch->module && !language->first_line;
  const char *source = whole ? mismatch->module : mismatch->source;
  const char *needs = whole ? lw_needs_to_replay(mismatch) : mismatch->needs;
  program->source = source ? source : "";
  program->needs = needs ? lw_string(arena, "%.*s", (int)strcspn(needs, "\n"), needs) : "";
  program->options = mismatch->options ? mismatch->options : "";
  program->entry = strcmp(program->stack->runner->name, "vulkan") == 0
                       ? "main"
                       : lw_string(arena, "k%u", whole ? mismatch->entry : 0);
  program->copies = mismatch->trials;
  if (mismatch->module ? !whole || !mismatch->failures : !lw_failed_alone(mismatch))
    program->doubt =
        "this kernel passed by itself on the faulty driver too, so the fault may still be there";
}

bool lw_stored_program(const struct lw_mismatch *stored, struct lw_repro_program *program,
                       struct lw_error *error) {
  struct lw_mismatch mismatch = *stored;
  struct lw_case *as_stored = lw_mismatch_case(stored, error);
  struct lw_case *c = as_stored ? lower_stored(as_stored, &mismatch.expected) : NULL;
  bool fits = c && fit_to_case(&mismatch, c, error);
  if (fits) {
    const struct lw_dialect *dialect = program->stack->language->dialect;
    struct lw_layout *layout = lw_layout_new(c, dialect);
    struct lw_mapping mapping;
    lw_expected_mapping(&mismatch, c, dialect, &mapping);
    struct lw_repro_case subject = {&mismatch, program->stack, c,
                                    layout,    &mapping,       .for_script = true};
    set_stored_source(&mismatch, program);
    add_arguments(&subject, program);
    lw_add_case_checks(&subject, program);
    lw_layout_free(layout);
  }
  lw_case_free(c);
  lw_case_free(as_stored);
  return fits;
}
