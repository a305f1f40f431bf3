/* Runs changed copies of a failing case, to learn whether they still fail. */
#include "fuzz/reduce/experiment.h"

#include "base/random.h"
#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/reduce.h"
#include "sim/case/real.h"

#include <stdlib.h>

enum { MIXED = LW_INPUT_SETS / 2, FLAKY_TRIALS = 64 };

struct lw_bench lw_bench_for(struct lw_worker *worker, const struct lw_mismatch *mismatch) {
  bool flaky = mismatch->failures && mismatch->failures < mismatch->runs;
  size_t least =
      mismatch->failures < mismatch->runs && lw_is_judged(mismatch->kind) ? FLAKY_TRIALS : 1;
  return (struct lw_bench){worker, LW_MAX(mismatch->trials, least),
                           .runs = flaky ? lw_runs_needed(mismatch) : 1};
}

/* One experiment's case on several sets of inputs. */
struct variants {
  struct lw_experiment *experiment;
  struct lw_case *cases[LW_INPUT_SETS];
  size_t count;
  size_t mixed; /* those from here on have fresh values */
};

static uint64_t mixed_value(const struct lw_variable *own, struct lw_random *random) {
  return lw_chance(random, 12) ? lw_whole(own->type.scalar, (int)lw_below(random, 2))
                               : own->data[lw_below(random, own->data_count)];
}

/* Small numbers for floats, whose sums are then exact; any bits, or a few, for the rest. */
static uint64_t fresh_value(enum lw_scalar scalar, size_t variant, struct lw_random *random) {
  uint64_t bits = lw_draw(random);
  if (variant % 4 == 0)
    return lw_whole(scalar, variant == MIXED ? 1 : 1 + (int)(bits % 100));
  if (lw_is(scalar, LW_FLOATS) || variant % 4 == 1)
    return lw_whole(scalar, (int)(bits % 9) - 4);
  return (variant % 4 == 2 ? bits | 1 : bits) & lw_all_ones(scalar);
}

/* Draws other lanes for a mask that leaves some out: its first few, one alone, or any. */
static bool vary_mask(const struct lw_case *c, struct lw_variable *mask, size_t variant,
                      struct lw_random *random) {
  bool partial = false;
  for (size_t i = 0; mask->storage == LW_INPUT && i < mask->data_count; i++)
    partial |= !mask->data[i];
  if (!partial || mask->data_count != lw_data_count(c, mask) || variant % 5 < 2)
    return false;
  size_t chosen = lw_below(random, mask->data_count);
  for (size_t i = 0; i < mask->data_count; i++)
    mask->data[i] = variant % 5 == 2   ? mask->data[i] && i <= chosen
                    : variant % 5 == 3 ? i == chosen
                                       : lw_chance(random, 50);
  return true;
}

struct lw_case *lw_with_other_inputs(const struct lw_case *own, size_t variant) {
  struct lw_case *c = lw_case_copy(own);
  struct lw_random random = lw_stream(1, variant);
  bool varied = false;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
    if (step->op == LW_OP_IF)
      varied |= vary_mask(c, &c->variables[step->operand[0].variable], variant, &random);
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++) {
      lw_ref ref = step->operand[k].variable;
      struct lw_variable *input = &c->variables[ref];
      if (lw_operand_letter(step->op, k) != 'T' || lw_is_array(input) || !input->data_count ||
          !(lw_is_tested(step->op) || lw_is_built_in(step->op)))
        continue;
      input->data_count = lw_data_count(c, input);
      input->data = lw_resize(input->data, input->data_count, sizeof *input->data);
      for (size_t i = 0; i < input->data_count; i++)
        input->data[i] = variant < MIXED ? mixed_value(&own->variables[ref], &random)
                                         : fresh_value(input->type.scalar, variant, &random);
      varied = true;
    }
  }
  if (!varied)
    lw_case_free(c);
  return varied ? c : NULL;
}

static void draw_variants(const struct lw_device *device, const struct lw_failure *like,
                          struct variants *variants) {
  static const size_t wanted[] = {1, MIXED, LW_INPUT_SETS};
  const struct lw_case *own = variants->experiment->c;
  variants->cases[0] = lw_case_copy(own);
  variants->count = variants->mixed = 1;
  for (size_t variant = 1; variant < wanted[variants->experiment->inputs]; variant++) {
    struct lw_case *c = lw_with_other_inputs(own, variant);
    if (c && lw_is_safe(device, c, like))
      variants->cases[variants->count++] = c;
    else
      lw_case_free(c);
    variants->mixed = variant < MIXED ? variants->count : variants->mixed;
  }
}

static void place_variants(const void *context, const struct lw_layout *layout, void *in,
                           size_t trials) {
  const struct variants *variants = context;
  for (size_t trial = 0; trial < trials; trial++)
    lw_place_inputs(variants->cases[trial % variants->count], layout,
                    (char *)in + trial * layout->in_stride, 1);
}

/* A result that is allowed, but not what lockstep would give, is no longer a fault. */
static enum lw_experiment_result result_of(const struct lw_attempt *attempt,
                                           const struct lw_symptom *like,
                                           struct lw_symptom *symptom) {
  bool failed = lw_find_symptom(attempt, like->aspect, symptom);
  if (lw_has_only_flaw(attempt) && like->kind != LW_KIND_COMPILE)
    return LW_PASSES;
  if (failed && symptom->kind == like->kind)
    return LW_FAILS;
  if (failed && symptom->kind != LW_KIND_UNPORTABLE)
    return LW_FAILS_OTHERWISE;
  if (lw_ran(attempt->outcome))
    return attempt->verdict.ruling == LW_UNDEFINED ? LW_NO_RESULT : LW_PASSES;
  return like->while_compiling && attempt->outcome.stage == LW_STAGE_RUN ? LW_PASSES : LW_NO_RESULT;
}

static void record(struct lw_attempt *attempt, const struct lw_symptom *like) {
  const struct variants *variants = attempt->context;
  struct lw_experiment *experiment = variants->experiment;
  if (experiment->result < LW_FAILS)
    experiment->result = result_of(attempt, like, &experiment->symptom);
  if (experiment->result >= LW_FAILS && !experiment->failing) {
    experiment->failing = lw_case_copy(attempt->failing);
    experiment->needed_fresh =
        attempt->verdict.difference.trial % variants->count >= variants->mixed;
  }
  lw_attempt_free(attempt);
}

/* The module is built once, however often it is run. */
static void run_module(struct lw_bench *bench, const struct lw_symptom *like,
                       struct lw_attempt *attempts, size_t count) {
  bool passing = true;
  bench->compiles += count;
  for (unsigned run = 0; run < bench->runs && passing && !bench->stopped; run++) {
    struct lw_error error;
    bench->stopped = !lw_attempt_all(bench->worker, attempts, count, &error);
    passing = false;
    for (size_t i = 0; i < count; i++) {
      record(&attempts[i], like);
      passing |= ((const struct variants *)attempts[i].context)->experiment->result == LW_PASSES;
    }
  }
}

/* A failure while compiling takes its whole module with it, and a crash at launch the kernels that
 * come after it. A GPU's crash must be seen to be one kernel's. */
size_t lw_most_in_module(const struct lw_worker *worker, const struct lw_symptom *like) {
  enum { BEFORE_A_CRASH = 4 };
  if (lw_is_judged(like->kind))
    return SIZE_MAX;
  bool shares = like->kind == LW_KIND_CRASH && !like->while_compiling &&
                !lw_worker_device(worker)->gpu && !lw_worker_settings(worker)->one_module;
  return shares ? BEFORE_A_CRASH : 1;
}

void lw_run_experiments(struct lw_bench *bench, const struct lw_failure *like,
                        struct lw_experiment *experiments, size_t count) {
  const struct lw_device *device = lw_worker_device(bench->worker);
  struct variants *all = lw_alloc(count + 1, sizeof *all);
  struct lw_attempt *attempts = lw_alloc(count + 1, sizeof *attempts);
  size_t admitted = 0;
  for (struct lw_experiment *experiment = experiments; experiment < experiments + count;
       experiment++) {
    struct lw_case *c = experiment->c;
    if (!c || !lw_finish_case(device, c) || !lw_is_safe(device, c, like))
      continue;
    struct variants *variants = &all[admitted];
    variants->experiment = experiment;
    draw_variants(device, like, variants);
    attempts[admitted++] = (struct lw_attempt){c, LW_MAX(bench->trials, 2) * variants->count,
                                               place_variants, variants, .unconfirmed = true};
  }
  size_t batch = LW_MIN(lw_most_in_module(bench->worker, &like->symptom), admitted);
  for (size_t i = 0; i < admitted && !bench->stopped; i += batch)
    run_module(bench, &like->symptom, attempts + i, LW_MIN(batch, admitted - i));
  for (struct variants *variants = all; variants < all + admitted; variants++)
    while (variants->count)
      lw_case_free(variants->cases[--variants->count]);
  free(attempts);
  free(all);
}

void lw_experiment_free(struct lw_experiment *experiment) {
  lw_case_free(experiment->c);
  lw_case_free(experiment->failing);
  experiment->c = experiment->failing = NULL;
}

void lw_adopt(struct lw_failure *failure, const struct lw_device *device,
              const struct lw_experiment *experiment) {
  lw_failure_free(failure);
  lw_make_failure(failure, device, lw_case_copy(experiment->failing), &experiment->symptom);
}
