/* Tries a reduced case's neighbours, to learn how far its fault reaches. */
#include "fuzz/reduce/narrow.h"

#include "fuzz/cures/cure.h"
#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/conditions.h"
#include "fuzz/reduce/edit.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/root.h"
#include "sim/case/text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PROBES = 48, COSTLY_PROBES = 3 };

/* What a neighbour changes. A later kind of change makes a more useful passing twin. */
enum change { DEVICE, OTHER_FAMILY, SAME_FAMILY, FUNCTION, TYPE, LAUNCH, CHANGES };

struct survey {
  struct lw_bench *bench;
  const struct lw_failure *failure;
  struct lw_experiment *probes;
  enum change changes[MOST_PROBES];
  char *names[MOST_PROBES];
  size_t count;
  unsigned added[CHANGES];
  unsigned tried[CHANGES];
  unsigned failed[CHANGES];
  struct lw_extent extent; /* with all that failed, whether or not most did */
};

/* Takes over the case and its name. If each probe costs a process or a timeout, only the first few
 * of each kind are kept; but a crash or a refusal often depends on the type and the operation, so
 * it gets all of those.
 */
static void add_probe(struct survey *survey, enum change change, struct lw_case *c, char *name) {
  const struct lw_device *device = lw_worker_device(survey->bench->worker);
  enum lw_kind kind = survey->failure->symptom.kind;
  bool costly =
      kind == LW_KIND_HANG || (!lw_is_judged(kind) && change != TYPE && change != SAME_FAMILY);
  if (!c || survey->count == MOST_PROBES || (costly && survey->added[change] == COSTLY_PROBES) ||
      !lw_finish_case(device, c) || !lw_is_safe(device, c, survey->failure)) {
    lw_case_free(c);
    return free(name);
  }
  survey->changes[survey->count] = change;
  survey->names[survey->count] = name;
  survey->added[change]++;
  LW_APPEND(survey->probes, survey->count,
            (struct lw_experiment){.c = c, .inputs = LW_FRESH_INPUTS});
}

static void forget_twin(struct lw_narrowing *narrowing) {
  for (size_t i = 0; i < narrowing->count; i++) {
    struct lw_neighbour *neighbour = &narrowing->neighbours[i];
    free(neighbour->case_text);
    free(neighbour->source);
    neighbour->case_text = neighbour->source = NULL;
  }
}

/* Fewer drivers have the forms with a segment, a label or a reversal than those without. */
static size_t count_needs(const struct survey *survey, const struct lw_case *c) {
  char *needs = lw_case_needs(lw_worker_device(survey->bench->worker), c);
  const struct lw_step *step = &c->steps[survey->failure->symptom.blamed];
  size_t count = (*needs != '\0') + (step->segment || lw_has(step->op, LW_PARTITIONED) ||
                                     step->op == LW_OP_SCAN_REVERSE);
  for (const char *at = needs; (at = strchr(at, ' ')); at++)
    count++;
  free(needs);
  return count;
}

static void widen_extent(struct survey *survey, enum change change, struct lw_experiment *probe) {
  const struct lw_step *step = &probe->c->steps[survey->failure->symptom.blamed];
  struct lw_extent *extent = &survey->extent;
  if (probe->result == LW_PASSES) {
    extent->passing |= change <= SAME_FAMILY ? (lw_op_set)1 << step->op : 0;
  } else if (change == TYPE) {
    extent->scalars |= LW_BIT(step->type.scalar);
    extent->scalars_alike |= probe->needed_fresh ? 0 : LW_BIT(step->type.scalar);
  } else if (change == FUNCTION) {
    extent->fns |= LW_BIT(step->fn);
  } else if (change == SAME_FAMILY && !probe->needed_fresh && !extent->plainer.failing &&
             count_needs(survey, probe->c) < count_needs(survey, survey->failure->c)) {
    extent->plainer.symptom = probe->symptom;
    extent->plainer.failing = lw_case_copy(probe->failing);
  }
}

/* Records a probe that passed, or that had the same kind of failure as the reduced case. */
static void record(struct survey *survey, size_t index, struct lw_narrowing *narrowing) {
  struct lw_experiment *probe = &survey->probes[index];
  enum change change = survey->changes[index];
  bool fails = probe->result == LW_FAILS;
  if (!fails && probe->result != LW_PASSES)
    return;
  survey->tried[change]++;
  survey->failed[change] += fails;
  if (change != DEVICE && change != LAUNCH)
    widen_extent(survey, change, probe);
  struct lw_neighbour neighbour = {lw_format("%s", survey->names[index]), fails, NULL, NULL};
  if (!fails && change > narrowing->twin_rank) {
    forget_twin(narrowing);
    narrowing->twin_rank = change;
    neighbour.case_text = lw_case_text(probe->c);
    neighbour.source = lw_emit_case(lw_worker_device(survey->bench->worker), probe->c);
  }
  LW_APPEND(narrowing->neighbours, narrowing->count, neighbour);
}

/* Runs the probes and releases them. */
static void run_probes(struct survey *survey, struct lw_narrowing *narrowing) {
  lw_run_experiments(survey->bench, survey->failure, survey->probes, survey->count);
  for (size_t i = 0; i < survey->count; i++) {
    record(survey, i, narrowing);
    lw_experiment_free(&survey->probes[i]);
    free(survey->names[i]);
  }
  free(survey->probes);
}

/* A bool says nothing new, since kernels carry it in a number. */
static void probe_types(struct survey *survey, const struct lw_step *step) {
  const struct lw_failure *failure = survey->failure;
  for (const enum lw_scalar *scalar = lw_plainest; *scalar != LW_BOOL; scalar++) {
    struct lw_type type = {*scalar, step->type.length};
    if (*scalar == step->type.scalar || !lw_type_in(type, lw_op_types(step->op, step->fn)))
      continue;
    struct lw_case *c = lw_retyped(failure->c, failure->symptom.blamed, type, 0);
    if (lw_same_type(lw_step_type(c, &c->steps[failure->symptom.blamed]), type))
      add_probe(survey, TYPE, c, lw_format("type %s", lw_type_name(type).text));
    else /* such as an `observe`, which has no say in its variable's type */
      lw_case_free(c);
  }
}

static void probe_functions(struct survey *survey, const struct lw_step *step) {
  for (enum lw_fn fn = LW_FN_ADD; step->fn && fn < LW_FNS; fn++) {
    if (fn == step->fn)
      continue;
    struct lw_case *c = lw_case_copy(survey->failure->c);
    struct lw_step *changed = &c->steps[survey->failure->symptom.blamed];
    changed->fn = fn;
    if (changed->result)
      c->variables[changed->result].type = lw_result_type(c, changed);
    add_probe(survey, FUNCTION, c, lw_format("function %s", lw_fns[fn].name));
  }
}

static void probe_operations(struct survey *survey, const struct lw_step *step) {
  static const enum lw_op for_all[] = {LW_OP_REDUCE,         LW_OP_BROADCAST, LW_OP_ANY,
                                       LW_OP_SCAN_INCLUSIVE, LW_OP_SHUFFLE,   LW_OP_BALLOT};
  static const enum lw_op for_family[] = {
      LW_OP_SCAN_EXCLUSIVE, LW_OP_CLUSTERED_REDUCE, LW_OP_SHUFFLE_XOR,
      LW_OP_SHUFFLE_UP,     LW_OP_SHUFFLE_DOWN,     LW_OP_ALL,
      LW_OP_ALL_EQUAL,      LW_OP_BALLOT_COUNT,     LW_OP_LANEMASK_LT,
      LW_OP_BALLOT_BIT,     LW_OP_LANEMASK_GE};
  for (size_t i = 0; i < LW_COUNT(for_all) + LW_COUNT(for_family); i++) {
    enum lw_op op = i < LW_COUNT(for_all) ? for_all[i] : for_family[i - LW_COUNT(for_all)];
    bool related = lw_family_of(step->op) >> op & 1;
    if (op != step->op && (related || i < LW_COUNT(for_all)))
      add_probe(survey, related ? SAME_FAMILY : OTHER_FAMILY,
                lw_with_operation(survey->failure, op), lw_format("operation %s", lw_ops[op].name));
  }
}

/* One neighbour may have a fault of its own, or pass by luck, so a majority decides. The reduced
 * case counts as one of them, so that the answer is the same whichever was found first.
 */
static bool most_fail(const struct survey *survey, enum change change) {
  unsigned own = change != OTHER_FAMILY;
  return survey->failed[change] && 2 * (survey->failed[change] + own) > survey->tried[change] + own;
}

/* Operations that fail even in a plain launch have faults of their own. This is true if most of the
 * family no longer fails once those are left out. */
static bool family_fails_anyway(const struct survey *survey) {
  const struct lw_device *device = lw_worker_device(survey->bench->worker);
  const struct lw_failure *failure = survey->failure;
  struct lw_case *alone = lw_isolated(failure, false);
  struct lw_case *c = alone ? lw_plain_launch(alone, failure, lw_dialect_of(device)->width) : NULL;
  lw_case_free(alone);
  if (!c || !lw_finish_case(device, c)) {
    lw_case_free(c);
    return false;
  }
  struct lw_failure plain;
  lw_make_failure(&plain, device, c,
                  &(struct lw_symptom){failure->symptom.kind, .op = failure->symptom.op});
  struct survey control = {.bench = survey->bench, .failure = &plain};
  struct lw_narrowing unkept = {0};
  probe_operations(&control, &c->steps[0]);
  run_probes(&control, &unkept);
  lw_experiment_free(&control.extent.plainer);
  lw_neighbours_free(unkept.neighbours, unkept.count);
  lw_failure_free(&plain);
  control.failed[SAME_FAMILY] = survey->failed[SAME_FAMILY] -
                                LW_MIN(survey->failed[SAME_FAMILY], control.failed[SAME_FAMILY]);
  control.tried[SAME_FAMILY] = survey->tried[SAME_FAMILY];
  return !most_fail(&control, SAME_FAMILY);
}

/* Related functions share their code. An unrelated one that fails too may have another fault. */
static unsigned related_to(enum lw_fn fn) {
  static const unsigned related[] = {
      LW_WITH(MIN) | LW_WITH(MAX), LW_WITH(INC) | LW_WITH(DEC), LW_WITH(ARGMIN) | LW_WITH(ARGMAX),
      LW_WITH(AND) | LW_WITH(OR) | LW_WITH(XOR),
      LW_WITH(LOGICAL_AND) | LW_WITH(LOGICAL_OR) | LW_WITH(LOGICAL_XOR)};
  for (size_t i = 0; i < LW_COUNT(related); i++)
    if (related[i] & LW_BIT(fn))
      return related[i];
  return LW_BIT(fn);
}

static enum lw_reach reach_of(const struct survey *survey) {
  const struct lw_failure *failure = survey->failure;
  /* What is refused for a few types alone, and in two families, is a missing feature of those. */
  bool of_types =
      failure->symptom.kind == LW_KIND_COMPILE && survey->tried[TYPE] && !most_fail(survey, TYPE);
  if (of_types ? survey->failed[OTHER_FAMILY]
               : most_fail(survey, OTHER_FAMILY) && survey->failed[OTHER_FAMILY] > 1)
    return LW_REACHES_SCOPE;
  if (!most_fail(survey, SAME_FAMILY))
    return LW_REACHES_OPERATION;
  unsigned conditions = lw_failure_conditions(lw_worker_device(survey->bench->worker), failure) &
                        ~LW_BIT(LW_IF_SEGMENT);
  return conditions && lw_is_judged(failure->symptom.kind) && family_fails_anyway(survey)
             ? LW_REACHES_OPERATION
             : LW_REACHES_FAMILY;
}

void lw_narrow_step(struct lw_bench *bench, const struct lw_failure *failure,
                    struct lw_narrowing *narrowing, struct lw_extent *extent) {
  *extent = (struct lw_extent){0};
  bool guessed = lw_blames_by_guess(failure->c, &failure->symptom) ||
                 (!lw_is_judged(failure->symptom.kind) && !lw_is_lone_step(failure));
  if (failure->symptom.blamed == failure->c->step_count || guessed)
    return;
  const struct lw_step *step = &failure->c->steps[failure->symptom.blamed];
  struct survey survey = {.bench = bench, .failure = failure};
  probe_types(&survey, step);
  probe_functions(&survey, step);
  if (lw_all_built_ins() >> step->op & 1)
    probe_operations(&survey, step);
  run_probes(&survey, narrowing);
  *extent = survey.extent;
  extent->reach = reach_of(&survey);
  bool any_fn = !step->fn || most_fail(&survey, FUNCTION);
  extent->fns = any_fn ? 0 : (extent->fns & related_to(step->fn)) | LW_BIT(step->fn);
  bool any_type = !survey.tried[TYPE] || most_fail(&survey, TYPE);
  extent->scalars = any_type ? 0 : extent->scalars | LW_BIT(step->type.scalar);
  extent->scalars_alike = any_type ? 0 : extent->scalars_alike | LW_BIT(step->type.scalar);
  /* A built-in that the driver refuses by name is its own best example. */
  if (extent->reach != LW_REACHES_FAMILY ||
      (failure->symptom.kind == LW_KIND_COMPILE &&
       lw_is_named(lw_worker_device(bench->worker), failure, failure->symptom.blamed)))
    lw_experiment_free(&extent->plainer);
}

static void probe_shapes(struct survey *survey) {
  const struct lw_failure *failure = survey->failure;
  unsigned width = failure->mapping.width;
  const unsigned shapes[][3] = {{width, 1, 1}, {2 * width, 1, 1}, {width + 1, 1, 1}, {width, 2, 1}};
  for (size_t i = 0; i < LW_COUNT(shapes); i++)
    if (memcmp(shapes[i], failure->c->shape, sizeof shapes[i]) != 0)
      add_probe(survey, LAUNCH, lw_reshaped(failure->c, shapes[i], NULL, failure->mapping.lanes),
                lw_format("shape %u%s", shapes[i][0], shapes[i][1] > 1 ? "x2" : ""));
}

static void probe_widths(struct survey *survey) {
  const struct lw_device *device = lw_worker_device(survey->bench->worker);
  const struct lw_case *old = survey->failure->c;
  unsigned widths = device->any_width ? 8 | 32 : device->required_widths;
  for (unsigned width = 0; width <= LW_MAX_WIDTH && widths; width = LW_MAX(2 * width, 1)) {
    if (width == old->width || (width && !(widths & width)) || width == device->width)
      continue;
    struct lw_case *c = lw_case_copy(old);
    c->width = width;
    add_probe(survey, LAUNCH, c, width ? lw_format("width %u", width) : lw_format("any width"));
  }
}

/* Levels that a stack builds with the same options are one. */
static void probe_levels(struct survey *survey) {
  const struct lw_case *old = survey->failure->c;
  char *own = lw_worker_options(survey->bench->worker, old);
  char *last = NULL;
  for (int level = LW_OPTIMISE_DEFAULT; level <= 3; level++) {
    struct lw_case *c = lw_case_copy(old);
    c->optimise = level;
    char *options = lw_worker_options(survey->bench->worker, c);
    if (strcmp(options, own) == 0 || (last && strcmp(options, last) == 0))
      lw_case_free(c);
    else
      add_probe(survey, LAUNCH, c,
                level < 0 ? lw_format("default optimisation")
                          : lw_format("optimisation %d", level));
    free(last);
    last = options;
  }
  free(last);
  free(own);
}

void lw_narrow_launch(struct lw_bench *bench, const struct lw_failure *failure,
                      struct lw_narrowing *narrowing) {
  struct survey survey = {.bench = bench, .failure = failure};
  add_probe(&survey, LAUNCH,
            lw_apply_cure(&(struct lw_cure){.change = LW_CURE_CONVERGE},
                          lw_worker_device(bench->worker), failure->c, &failure->mapping),
            lw_format("every lane active"));
  probe_levels(&survey);
  if (lw_case_is_mapped(failure->c))
    probe_widths(&survey);
  probe_shapes(&survey);
  run_probes(&survey, narrowing);
}

void lw_narrow_device(struct lw_bench *other, const struct lw_failure *failure,
                      struct lw_narrowing *narrowing) {
  const struct lw_device *device = lw_worker_device(other->worker);
  struct survey survey = {.bench = other, .failure = failure};
  bool named = strstr(device->name, device->platform) || strstr(device->driver, device->platform);
  add_probe(&survey, DEVICE, lw_lower_for(device, failure->c),
            lw_format("device %s, %s%s%s, through %s", device->name, named ? "" : device->platform,
                      named ? "" : " ", device->driver, lw_stacks[device->stack]->name));
  run_probes(&survey, narrowing);
}
