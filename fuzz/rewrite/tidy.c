/* Takes from a case what a report should not have. */
#include "fuzz/rewrite/tidy.h"

#include "fuzz/reduce/edit.h"
#include "reports/repro/case_program.h"
#include "sim/case/analyse.h"
#include "sim/case/instrument.h"

#include <stdlib.h>

static size_t count_readers(const struct lw_case *c, lw_ref ref) {
  size_t count = 0;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    count += lw_step_reads(step, ref);
  return count;
}

/* Whether no later step reads a step's result, in this turn of a loop or in the next. */
static bool is_unread(const struct lw_case *c, size_t index) {
  const struct lw_step *step = &c->steps[index];
  if (!step->result || step->op == LW_OP_FOR)
    return false;
  for (const struct lw_step *later = step + 1; later < c->steps + c->step_count; later++)
    if (lw_step_reads(later, step->result))
      return false;
  return !step->live || !count_readers(c, step->result);
}

static void drop_dead_code(struct lw_case *c, bool also_collectives) {
  for (size_t i = c->step_count; i-- > 0;) {
    if (!is_unread(c, i))
      continue;
    if (c->steps[i].op == LW_OP_ATOMIC)
      c->steps[i].result = 0;
    else if (also_collectives)
      lw_remove_steps(c, i, 1);
  }
  if (also_collectives)
    lw_remove_dead_code(c);
}

static void observe(struct lw_case *c, size_t at, lw_ref ref) {
  lw_insert_step(c, at, (struct lw_step){.op = LW_OP_OBSERVE, .operand = {lw_use(ref)}});
}

static void observe_unread(struct lw_case *c) {
  for (size_t i = c->step_count; i-- > 0;)
    if (is_unread(c, i))
      observe(c, i + 1, c->steps[i].result);
}

/* A ballot that reports which lanes ran together stays. Without it, a split or a merge that the
 * dialect allows would look like the fault. */
static void drop_observations(struct lw_case *c, const struct lw_snapshot *failing,
                              unsigned changes) {
  bool *dropped = lw_alloc(c->step_count, sizeof *dropped);
  unsigned own_change = LW_BIT(LW_TIDY_FIRST_OBSERVATION);
  for (size_t i = 0; i < c->step_count; i++) {
    if (c->steps[i].op != LW_OP_OBSERVE || lw_report_seen_by(c, i))
      continue;
    bool is_witness =
        i && lw_is_witnessed(c, i - 1) && count_readers(c, c->steps[i - 1].result) > 1;
    dropped[i] = is_witness && (changes & LW_BIT(LW_TIDY_WITNESSES));
    if (failing->count && i == failing->step)
      continue;
    dropped[i] |= changes & (own_change | (failing->count ? LW_BIT(LW_TIDY_OBSERVATIONS) : 0));
    own_change <<= 1;
  }
  for (size_t i = c->step_count; i-- > 0;)
    lw_remove_steps(c, i, dropped[i]);
  free(dropped);
}

/* Such a report holds only up to the next branch, so no branch may be added. */
static bool reports_splits(const struct lw_case *c) {
  bool reports = false;
  for (size_t i = 0; i < c->step_count; i++)
    reports |= lw_report_seen_by(c, i) != NULL;
  return reports;
}

/* A warp's mask is one word. */
static void narrow_masks(struct lw_case *c) {
  for (size_t i = c->step_count; i-- > 0;) {
    struct lw_operand seen = c->steps[i].operand[0];
    if (c->steps[i].op != LW_OP_OBSERVE || c->variables[seen.variable].type.scalar != LW_MASK ||
        c->variables[seen.variable].storage != LW_PRIVATE)
      continue;
    struct lw_type word = lw_scalar_type(LW_U32);
    lw_ref lanes = lw_add_private(c, "lanes", word);
    c->steps[i] =
        (struct lw_step){.op = LW_OP_CONVERT, .result = lanes, .operand = {seen}, .wanted = word};
    observe(c, i + 1, lanes);
  }
}

struct unspecified {
  const struct lw_case *c;
  bool *lanes; /* by step, then by group and local id */
};

static void note_unspecified(void *context, const struct lw_snapshot *snapshot,
                             uint64_t conflicts) {
  (void)conflicts;
  const struct unspecified *found = context;
  const struct lw_case *c = found->c;
  if (snapshot->of_cells || c->steps[snapshot->step].op != LW_OP_OBSERVE)
    return;
  for (size_t item = 0; item < snapshot->count; item++)
    found->lanes[(snapshot->step * c->groups + snapshot->group) * snapshot->count + item] |=
        snapshot->state[item] == LW_UNSPECIFIED;
}

static void guard_unspecified(struct lw_case *c, const struct lw_mismatch *mismatch,
                              const struct lw_dialect *dialect) {
  size_t count = (size_t)c->groups * lw_lanes(c);
  struct unspecified found = {c, lw_alloc(c->step_count, count)};
  struct lw_mapping mapping;
  lw_expected_mapping(mismatch, c, dialect, &mapping);
  lw_simulate(c, dialect, &mapping, note_unspecified, &found, &(struct lw_simulation){0});
  for (size_t i = c->step_count; i-- > 0;) {
    if (!memchr(found.lanes + i * count, true, count))
      continue;
    struct lw_variable specified = {"specified", LW_INPUT, .type = lw_scalar_type(LW_BOOL),
                                    .data = lw_alloc(count, sizeof(uint64_t)), .data_count = count};
    for (size_t k = 0; k < count; k++)
      specified.data[k] = !found.lanes[i * count + k];
    lw_insert_step(c, i + 1, (struct lw_step){.op = LW_OP_END});
    lw_insert_step(
        c, i, (struct lw_step){.op = LW_OP_IF, .operand = {lw_use(lw_add_variable(c, specified))}});
  }
  free(found.lanes);
}

static void replace(struct lw_case **c, struct lw_case *with) {
  lw_case_free(*c);
  *c = with;
}

struct lw_case *lw_tidied(const struct lw_case *stored, const struct lw_mismatch *mismatch,
                          const struct lw_device *device, unsigned changes) {
  const struct lw_dialect *dialect = lw_dialect_of(device);
  const struct lw_snapshot *failing = &mismatch->expected;
  struct lw_error error;
  struct lw_case *c = lw_case_copy(stored);
  if ((changes & LW_BIT(LW_TIDY_OBSERVATIONS)) && lw_blames_mapping(mismatch))
    c->step_count = 0;
  else
    drop_observations(c, failing, changes);
  if ((changes & LW_BIT(LW_TIDY_LAUNCH)) && c->groups > 1)
    replace(&c, lw_one_group(c, LW_MIN(failing->group, c->groups - 1)));
  c->launches = changes & LW_BIT(LW_TIDY_LAUNCH) ? 1 : c->launches;
  c->optimise = changes & LW_BIT(LW_TIDY_LEVEL) ? LW_OPTIMISE_DEFAULT : c->optimise;
  c->width = changes & LW_BIT(LW_TIDY_WIDTH) ? 0 : c->width;
  replace(&c, lw_validate(c, &error) ? lw_lower(c, &error) : NULL);
  if (!c)
    return NULL;
  drop_dead_code(c, changes & LW_BIT(LW_TIDY_DEAD_CODE));
  if (changes & LW_BIT(LW_TIDY_UNREAD))
    observe_unread(c);
  if (dialect->fixed_mapping && device->width == 32)
    narrow_masks(c);
  if ((changes & LW_BIT(LW_TIDY_UNSPECIFIED)) && lw_validate(c, &error) && !reports_splits(c))
    guard_unspecified(c, mismatch, dialect);
  lw_drop_unused(c);
  if (!lw_validate(c, &error))
    replace(&c, NULL);
  return c;
}
