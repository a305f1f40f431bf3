/* The reducer's search: runs the candidates that passes offer, in batches, and keeps the best. */
#include "fuzz/reduce/reduce.h"

#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/conditions.h"
#include "fuzz/reduce/experiment.h"
#include "fuzz/reduce/passes.h"
#include "fuzz/reduce/root.h"
#include "fuzz/triage/confirm.h"
#include "sim/case/text.h"

#define XXH_INLINE_ALL
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Candidates share a module to share its fixed cost. Past BATCH_STEPS that saves little, and the
 * candidates after a winner are wasted. */
enum { LARGEST_BATCH = 8, BATCH_STEPS = 40 };

/* Gaining one of these could lead to another fault, so the reducer may lose but never gain them. */
static const unsigned risky = LW_BIT(LW_IF_DIVERGENT) | LW_BIT(LW_IF_ONE_LANE) |
                              LW_BIT(LW_IF_SHORT) | LW_BIT(LW_IF_WIDE) | LW_BIT(LW_IF_ROWS);

/* Measures of a case's size, the most important first. */
enum { STEPS, CONDITIONS, HELPERS, MODIFIERS, VARIABLES, TYPES, LANES, CELLS, DATA, MEASURES };

struct cost {
  uint64_t of[MEASURES];
};

/* The place of a candidate among those of a round. */
struct offer {
  size_t pass;
  size_t number;
};

struct lw_search {
  struct lw_worker *worker;
  size_t trials;
  bool worker_failed;
  uint64_t *tried; /* hashes of the candidates that have been run */
  size_t tried_count;
  unsigned pinned; /* conditions that may no longer be lost */
  struct lw_failure when_pinned;
  struct lw_failure when_lone; /* the first case of one built-in, which still had its own type */
  bool keeps_types;

  /* Of the best case. */
  struct cost cost;
  unsigned conditions;
  bool no_dead_code; /* if it still has dead code, removing that may hide the fault */

  /* Of one round. */
  struct offer next;
  struct offer resume; /* those before it are skipped, since they did not help in the last round */
  size_t batch;
  size_t queued;
  size_t queued_steps;
  struct lw_attempt queue[LARGEST_BATCH];
  struct offer offered[LARGEST_BATCH];
  struct lw_failure winner;
};

/* The conditions of a case that runs at `width`, which matters only to some. */
static unsigned conditions_at(const struct lw_device *device, const struct lw_case *c,
                              unsigned width) {
  return lw_case_conditions(c, lw_dialect_of(device),
                            lw_case_is_mapped(c) || device->width ? width : 0);
}

void lw_make_failure(struct lw_failure *failure, const struct lw_device *device, struct lw_case *c,
                     const struct lw_symptom *symptom) {
  struct lw_error error;
  *failure = (struct lw_failure){.c = c, .symptom = *symptom, .mapping = symptom->mapping};
  if (!lw_mapping_is_partition(&failure->mapping, &error)) {
    failure->symptom.mapping.width = 0;
    lw_linear_mapping(&failure->mapping, lw_lanes(c), lw_likely_width(device, c, failure));
  }
  lw_trace_failure(failure, lw_dialect_of(device));
}

unsigned lw_failure_conditions(const struct lw_device *device, const struct lw_failure *failure) {
  return conditions_at(device, failure->c, failure->mapping.width) |
         lw_step_conditions(failure->c, &failure->symptom);
}

static uint64_t type_cost(struct lw_type type) {
  return lw_scalars[type.scalar].rank + (uint64_t)LW_SCALARS * (type.length - 1);
}

/* A second subgroup counts for half, since a device left to choose its width may well make one. */
static struct cost cost_of(const struct lw_round *round, const struct lw_case *c,
                           unsigned conditions) {
  unsigned few_enough = lw_is_judged(round->best->symptom.kind) ? 1 : 16; /* lanes */
  struct cost cost = {
      {[STEPS] = c->step_count,
       [CONDITIONS] = 2 * __builtin_popcount(conditions) - ((conditions >> LW_IF_SUBGROUPS) & 1),
       [MODIFIERS] = __builtin_popcount(c->styles),
       [LANES] = (uint64_t)LW_MAX(lw_lanes(c), few_enough) * c->groups * c->launches + c->width,
       [DATA] = lw_data_cost(c)}};
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
    cost.of[MODIFIERS] += (step->spelling != LW_SPELL_USUAL) + lw_present(step->guard) +
                          (step->segment != 0) + (step->alignment != 0) +
                          2 * lw_is_collective(step->op) + (step->op == LW_OP_SWITCH);
    cost.of[MODIFIERS] += lw_works_on_literal(c, step - c->steps);
    cost.of[CELLS] += step->segment;
    if (lw_ops[step->op].family == LW_FAMILY_ARITHMETIC) /* the plainest way to show a value */
      cost.of[TYPES] += step->op != LW_OP_CONVERT || step->wanted.scalar != LW_U32;
    if (lw_is_tested(step->op))
      cost.of[TYPES] += type_cost(step->type);
  }
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    cost.of[VARIABLES] += 1 + (variable->storage >= LW_GLOBAL) + (variable->storage == LW_DEVICE);
    cost.of[CELLS] += lw_is_array(variable) ? lw_cells(variable) + variable->rank : 0;
  }
  char *source = lw_emit_case(round->device, c);
  for (const char *at = source; (at = strchr(at, '{')); at++)
    cost.of[HELPERS]++; /* what a composed operation adds, whatever the names and values */
  free(source);
  return cost;
}

static bool cheaper(struct cost a, struct cost b) {
  for (size_t i = 0; i < MEASURES; i++)
    if (a.of[i] != b.of[i])
      return a.of[i] < b.of[i];
  return false;
}

/* Whether a candidate improves on the best at `width`; if so, `cost` is its own. */
static bool improves(const struct lw_round *round, const struct lw_case *c, unsigned width,
                     struct cost *cost) {
  unsigned conditions = conditions_at(round->device, c, width);
  *cost = cost_of(round, c, conditions);
  unsigned lost = round->search->pinned & ~conditions & ~LW_BIT(LW_IF_DIVERGENT);
  return !(conditions & risky & ~round->search->conditions) && !lost &&
         cheaper(*cost, round->search->cost);
}

/* A built-in that is blamed only by a guess may be a bystander, so the blame may leave it. It may
 * not settle on another built-in, which would have a fault of its own. */
static bool fails_alike(const struct lw_attempt *attempt, const struct lw_failure *best,
                        struct lw_symptom *symptom) {
  return lw_fails_like(attempt, &best->symptom, symptom) ||
         (lw_blames_by_guess(best->c, &best->symptom) &&
          lw_find_symptom(attempt, LW_RESULTS, symptom) && symptom->kind == LW_KIND_WRONG &&
          symptom->seen < attempt->c->step_count && !symptom->of_flow &&
          (!lw_is_built_in(symptom->op) || lw_blames_by_guess(attempt->c, symptom)));
}

/* Makes a candidate that has run the round's winner, if it beats `least`. */
static bool consider(const struct lw_round *round, const struct lw_attempt *attempt,
                     struct cost *least) {
  const struct lw_failure *best = round->best;
  struct lw_symptom symptom;
  struct cost cost;
  if (!fails_alike(attempt, best, &symptom))
    return false;
  /* A refusal in the same words is the same fault, whichever step the blame now falls on. */
  unsigned of_step = lw_step_conditions(attempt->c, &symptom);
  if (symptom.kind != LW_KIND_COMPILE && (of_step & risky & ~round->search->conditions))
    return false;
  if (round->search->pinned & LW_BIT(LW_IF_DIVERGENT) & ~of_step)
    return false;
  struct lw_failure failure;
  lw_make_failure(&failure, round->device, lw_case_copy(attempt->c), &symptom);
  bool wins = improves(round, failure.c, failure.mapping.width, &cost) && cheaper(cost, *least);
  lw_failure_free(wins ? &round->search->winner : &failure);
  if (wins) {
    lw_describe(round->search->worker, attempt, &symptom, &failure.evidence);
    round->search->winner = failure;
    *least = cost;
  }
  return wins;
}

/* Runs the queue from `first` on, and gives the number run. After a crash the rest need another
 * module, which is not worth building if that crash wins. */
static size_t run_some(struct lw_search *search, size_t first, enum lw_kind kind) {
  struct lw_attempt *attempts = search->queue + first;
  size_t count = search->queued - first;
  struct lw_error error;
  if (!lw_is_judged(kind))
    return lw_attempt_until_fault(search->worker, attempts, count, &error);
  search->worker_failed |= !lw_attempt_all(search->worker, attempts, count, &error);
  return count;
}

static void run_queue(const struct lw_round *round) {
  struct lw_search *search = round->search;
  struct cost least = search->cost;
  size_t done = 0;
  while (done < search->queued && !search->winner.c && !search->worker_failed) {
    size_t end = done + run_some(search, done, round->best->symptom.kind);
    search->worker_failed |= end == done;
    for (; done < end; done++) {
      bool first = !search->winner.c;
      if (consider(round, &search->queue[done], &least) && first)
        search->resume = search->offered[done];
    }
  }
  search->tried_count -= search->queued - done;
  for (size_t i = 0; i < search->queued; i++) {
    lw_attempt_free(&search->queue[i]);
    lw_case_free((struct lw_case *)search->queue[i].c);
  }
  search->queued = search->queued_steps = 0;
}

/* Names play no part, since they depend on the order of the changes that led here. */
static bool is_new(struct lw_search *search, struct lw_case *c) {
  lw_tidy_names(c, c->step_count);
  char *text = lw_case_text(c);
  uint64_t hash = XXH3_64bits(text, strlen(text));
  free(text);
  for (size_t i = 0; i < search->tried_count; i++)
    if (search->tried[i] == hash)
      return false;
  LW_APPEND(search->tried, search->tried_count, hash);
  return true;
}

bool lw_round_is_over(const struct lw_round *round) {
  const struct lw_search *search = round->search;
  return search->winner.c || search->worker_failed || lw_worker_expired(search->worker);
}

static bool is_worth_running(const struct lw_round *round, struct lw_case *c) {
  struct cost cost;
  if (round->search->no_dead_code)
    lw_remove_dead_code(c);
  return c->step_count && lw_finish_case(round->device, c) &&
         improves(round, c, lw_likely_width(round->device, c, round->best), &cost) &&
         lw_is_safe(round->device, c, round->best) && is_new(round->search, c);
}

void lw_offer(const struct lw_round *round, struct lw_case *candidate) {
  struct lw_search *search = round->search;
  struct offer offer = {search->next.pass, search->next.number++};
  bool skipped = offer.pass == search->resume.pass && offer.number < search->resume.number;
  if (!candidate || skipped || lw_round_is_over(round) || !is_worth_running(round, candidate))
    return lw_case_free(candidate);
  search->offered[search->queued] = offer;
  search->queue[search->queued++] =
      (struct lw_attempt){.c = candidate, .trials = search->trials, .unconfirmed = true};
  search->queued_steps += candidate->step_count;
  if (search->queued == search->batch || search->queued_steps >= BATCH_STEPS)
    run_queue(round);
}

static void begin_round(const struct lw_round *round, bool batched) {
  struct lw_search *search = round->search;
  const struct lw_failure *best = round->best;
  const struct lw_device *device = round->device;
  struct lw_case *copy = lw_case_copy(best->c);
  search->no_dead_code = !lw_remove_dead_code(copy);
  lw_case_free(copy);
  search->conditions = lw_failure_conditions(device, best);
  search->cost = cost_of(round, best->c, conditions_at(device, best->c, best->mapping.width));
  search->batch =
      batched ? LW_MIN(lw_most_in_module(search->worker, &best->symptom), (size_t)LARGEST_BATCH)
              : 1;
}

/* Runs each pass in turn for as long as it helps. False if none ever did. Most passes have few
 * candidates and no winner, so the next one's share their module. */
static bool repeat_passes(struct lw_search *search, struct lw_failure *best, lw_pass *const *passes,
                          size_t count, bool batched) {
  const struct lw_round round = {lw_worker_device(search->worker), best, search};
  search->resume = (struct offer){0};
  for (bool helped = false;; helped = true) {
    begin_round(&round, batched);
    for (size_t pass = search->resume.pass; pass < count && !lw_round_is_over(&round); pass++) {
      search->next = (struct offer){.pass = pass};
      passes[pass](&round);
    }
    run_queue(&round);
    if (!search->winner.c)
      return helped;
    lw_failure_free(best);
    *best = search->winner;
    search->winner = (struct lw_failure){0};
  }
}

static bool repeat_pass(struct lw_search *search, struct lw_failure *best, lw_pass *pass,
                        bool batched) {
  return repeat_passes(search, best, &pass, 1, batched);
}

bool lw_reduce_to_step(struct lw_worker *worker, struct lw_failure *failure, size_t trials) {
  struct lw_search search = {.worker = worker, .trials = trials};
  bool helped = repeat_pass(&search, failure, lw_isolate_step, true);
  free(search.tried);
  return helped;
}

static bool is_lone_built_in(const struct lw_failure *failure) {
  enum { LONE = 3 }; /* steps: an `if`, the report of who entered it, and the built-in */
  return lw_is_judged(failure->symptom.kind) && lw_is_built_in(failure->symptom.op) &&
         failure->symptom.blamed < failure->c->step_count && lw_working_steps(failure->c) <= LONE;
}

/* Simpler types and values could meet a second fault of the same built-in. So a lone built-in is
 * first tried in one full subgroup, on its own values. The conditions that it still needs after
 * that are pinned, and later passes may not remove them. */
static void pin_conditions(struct lw_search *search, struct lw_failure *failure) {
  const struct lw_device *device = lw_worker_device(search->worker);
  const unsigned pinnable = risky & ~LW_BIT(LW_IF_ONE_LANE);
  if (search->pinned || !is_lone_built_in(failure) ||
      !(lw_failure_conditions(device, failure) & pinnable))
    return;
  repeat_pass(search, failure, lw_resample_lanes, false);
  repeat_pass(search, failure, lw_shrink_lanes, true);
  search->pinned = lw_failure_conditions(device, failure) & pinnable;
  if (search->pinned)
    lw_make_failure(&search->when_pinned, device, lw_case_copy(failure->c), &failure->symptom);
}

/* If the simpler types and values fail without the pinned conditions, they have met that second
 * fault, and the case goes back to what it was. */
static void check_pinned(struct lw_search *search, struct lw_failure *failure) {
  if (search->pinned) {
    search->pinned = 0;
    if (failure->symptom.blamed < failure->c->step_count &&
        repeat_pass(search, failure, lw_resample_group, false)) {
      lw_failure_free(failure);
      *failure = search->when_pinned;
      return;
    }
  }
  lw_failure_free(&search->when_pinned);
}

static void simplify_types(struct lw_search *search, struct lw_failure *failure) {
  repeat_pass(search, failure, lw_shrink_vectors, true);
  if (search->keeps_types)
    return;
  if (!search->when_lone.c && is_lone_built_in(failure))
    lw_make_failure(&search->when_lone, lw_worker_device(search->worker), lw_case_copy(failure->c),
                    &failure->symptom);
  repeat_pass(search, failure, lw_simplify_types, true);
}

/* A simpler type has met a fault of its own if the first type passes on what has become of the
 * case. A bool says nothing, since kernels carry it in a number. */
static bool has_slipped(const struct lw_search *search, const struct lw_failure *failure) {
  const struct lw_failure *first = &search->when_lone;
  if (!first->c || !is_lone_built_in(failure))
    return false;
  struct lw_type type = first->c->steps[first->symptom.blamed].type;
  if (type.scalar == LW_BOOL || lw_same_type(type, failure->c->steps[failure->symptom.blamed].type))
    return false;
  struct lw_experiment back = {.c = lw_retyped(failure->c, failure->symptom.blamed, type, 0)};
  lw_run_experiments(&(struct lw_bench){search->worker, search->trials, .runs = 1}, failure, &back,
                     1);
  lw_experiment_free(&back);
  return back.result == LW_PASSES;
}

static bool shrink(struct lw_search *search, struct lw_failure *failure) {
  static lw_pass *const of_steps[] = {lw_slice_steps,    lw_shrink_launch, lw_shrink_tiles,
                                      lw_delete_steps,   lw_unwrap_blocks, lw_shrink_expressions,
                                      lw_simplify_steps, lw_swap_operation};
  static lw_pass *const of_data[] = {lw_shrink_lanes, lw_shrink_arrays, lw_fold_inputs};
  size_t before;
  do {
    before = failure->c->step_count;
    repeat_pass(search, failure, lw_isolate_step, true);
    repeat_passes(search, failure, of_steps, LW_COUNT(of_steps), true);
    pin_conditions(search, failure);
    simplify_types(search, failure);
    /* Changes to values alone need no compiling, unless they are batched. */
    repeat_pass(search, failure, lw_flatten_values, false);
    repeat_passes(search, failure, of_data, LW_COUNT(of_data), true);
  } while (failure->c->step_count < before && lw_working_steps(failure->c) > 1);
  bool finished = !search->worker_failed && !lw_worker_expired(search->worker);
  if (lw_is_judged(failure->symptom.kind))
    repeat_pass(search, failure, lw_shrink_values, false);
  check_pinned(search, failure);
  free(search->tried);
  return finished;
}

bool lw_reduce(struct lw_worker *worker, struct lw_failure *failure, size_t trials) {
  struct lw_search search = {.worker = worker, .trials = trials};
  bool finished = shrink(&search, failure);
  if (finished && has_slipped(&search, failure)) {
    lw_failure_free(failure);
    *failure = search.when_lone;
    finished = shrink(&(struct lw_search){worker, trials, .keeps_types = true}, failure);
  } else {
    lw_failure_free(&search.when_lone);
  }
  lw_tidy_names(failure->c, failure->symptom.blamed);
  return finished;
}
