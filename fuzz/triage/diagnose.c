/* Finds what cures a reduced case, and so what its bug needs and how it can be avoided. */
#include "fuzz/triage/diagnose.h"

#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/edit.h"
#include "fuzz/reduce/root.h"
#include "fuzz/triage/likeness.h"
#include "fuzz/triage/title.h"
#include "sim/case/instrument.h"

#include <stdlib.h>

enum { MOST_SUSPECTS = 8, COSTLY_SUSPECTS = 4, HIGHEST_SUSPICION = 11, EXTENSION_PROBES = 6 };

struct cure_search {
  struct lw_bench *bench;
  struct lw_diagnosis diagnosis;
  struct lw_cure *cures;
  struct lw_experiment *experiments;
  size_t count;
};

static void add_cure(struct cure_search *search, enum lw_cure_change change,
                     struct lw_selector selector) {
  const struct lw_failure *failure = search->diagnosis.failure;
  struct lw_cure cure = {change, selector};
  for (const struct lw_cure *old = search->cures; old < search->cures + search->count; old++)
    if (old->change == change && lw_same_selector(&old->selector, &selector))
      return;
  struct lw_case *c = lw_apply_cure(&cure, search->diagnosis.device, failure->c, &failure->mapping);
  if (!c)
    return;
  bool by_luck = lw_change_is(change, LW_OF_VALUES | LW_OF_LAUNCH);
  search->cures = lw_grow(search->cures, search->count, sizeof cure);
  search->cures[search->count] = cure;
  LW_APPEND(search->experiments, search->count,
            (struct lw_experiment){.c = c, .inputs = by_luck ? LW_MIXED_INPUTS : LW_OWN_INPUTS});
}

/* Runs the cures from number `first` on, and gives the changes of those that pass. */
static lw_change_set try_cures(struct cure_search *search, size_t first) {
  lw_run_experiments(search->bench, search->diagnosis.failure, search->experiments + first,
                     search->count - first);
  lw_change_set passing = 0;
  for (size_t i = first; i < search->count; i++)
    if (search->experiments[i].result == LW_PASSES)
      passing |= LW_CHANGE_BIT(search->cures[i].change);
  return passing;
}

/* A driver that refuses a built-in by name often lacks all of its extension. */
static struct lw_identifier refused_extension(struct cure_search *search) {
  const struct lw_device *device = search->diagnosis.device;
  const struct lw_failure *failure = search->diagnosis.failure;
  size_t blamed = failure->symptom.blamed, count = 0, refused = 0;
  struct lw_identifier extension = lw_extension_of(device, failure->c, blamed);
  if (failure->symptom.kind != LW_KIND_COMPILE || !*extension.text ||
      !(lw_all_built_ins() >> failure->symptom.op & 1) || !lw_is_named(device, failure, blamed))
    return (struct lw_identifier){""};
  struct lw_experiment *others = lw_alloc(EXTENSION_PROBES, sizeof *others);
  for (enum lw_op op = 0; op < LW_OPS && count < EXTENSION_PROBES; op++) {
    if (op == failure->symptom.op || !(lw_all_built_ins() >> op & 1))
      continue;
    struct lw_case *c = lw_with_operation(failure, op);
    c->steps[blamed].spelling = failure->c->steps[blamed].spelling;
    if (lw_finish_case(device, c) && lw_step_requires(device, c, blamed, extension.text))
      others[count++].c = c;
    else
      lw_case_free(c);
  }
  lw_run_experiments(search->bench, failure, others, count);
  for (size_t i = 0; i < count; i++) {
    refused += others[i].result == LW_FAILS;
    lw_experiment_free(&others[i]);
  }
  free(others);
  return refused > 1 && 2 * refused >= count ? extension : (struct lw_identifier){""};
}

/* Of the types that fail, those that do not once the values which the example needs are left out.
 * Any other has a fault of its own. */
static unsigned types_with_need(struct cure_search *search, unsigned failing) {
  const struct lw_diagnosis *diagnosis = &search->diagnosis;
  const struct lw_failure *failure = diagnosis->failure;
  struct lw_type own = failure->c->steps[failure->symptom.blamed].type;
  struct lw_cure cure = {
      .change = __builtin_ctzll(diagnosis->needs.taken_by & lw_value_needs(&diagnosis->needs))};
  struct lw_case *cured = lw_apply_cure(&cure, diagnosis->device, failure->c, &failure->mapping);
  struct lw_experiment others[LW_SCALARS] = {0};
  for (enum lw_scalar scalar = 0; cured && scalar < LW_SCALARS; scalar++)
    if (lw_is(scalar, failing) && scalar != own.scalar)
      others[scalar].c =
          lw_retyped(cured, failure->symptom.blamed, (struct lw_type){scalar, own.length}, 0);
  lw_run_experiments(search->bench, failure, others, LW_SCALARS);
  for (enum lw_scalar scalar = 0; scalar < LW_SCALARS; scalar++) {
    failing &= others[scalar].result == LW_FAILS ? ~LW_BIT(scalar) : ~0U;
    lw_experiment_free(&others[scalar]);
  }
  lw_case_free(cured);
  return failing;
}

/* The steps that have the fault of a lone one. A type that fails only on other values than the
 * example's may have another fault, unless the fault lies in values. */
static struct lw_selector lone_selector(struct cure_search *search,
                                        const struct lw_extent *extent) {
  struct lw_diagnosis *diagnosis = &search->diagnosis;
  const struct lw_failure *failure = diagnosis->failure;
  const struct lw_step *step = &failure->c->steps[failure->symptom.blamed];
  struct lw_selector selector = lw_selector_like(step);
  struct lw_identifier extension = refused_extension(search);
  if (*extension.text || step->op == LW_OP_SUBGROUP_SIZE) {
    diagnosis->reach = *extension.text ? LW_REACHES_SCOPE : LW_REACHES_OPERATION;
    return (struct lw_selector){lw_all_built_ins(), .name = extension};
  }
  selector.where |= step->type.length > 1 ? LW_AT_VECTOR : 0;
  selector.where |=
      diagnosis->needs.taken_by & LW_CHANGE_BIT(LW_CURE_CONVERGE) ? LW_AT_DIVERGENT : 0;
  /* A driver may lack all built-ins of one type. Where lanes go astray, a type passes by luck. */
  if (extent->reach != LW_REACHES_SCOPE || diagnosis->needs.while_compiling)
    selector.scalars = lw_value_needs(&diagnosis->needs) ? types_with_need(search, extent->scalars)
                                                         : extent->scalars_alike;
  if (extent->reach == LW_REACHES_SCOPE) {
    selector.ops = lw_all_built_ins();
    return selector;
  }
  selector.fns = extent->fns;
  if (extent->reach == LW_REACHES_FAMILY)
    selector.ops = lw_family_of(step->op) & ~extent->passing;
  else if (!step->fn || extent->fns == LW_BIT(step->fn))
    selector.name = lw_built_in_of(diagnosis->device, failure->c, failure->symptom.blamed);
  return selector;
}

static bool reassigns_apart(const struct lw_step *step) {
  return lw_ops[step->op].family == LW_FAMILY_ARITHMETIC && !step->declares &&
         step->flow == LW_VARYING;
}

/* Whatever its shape, such a fold is made of that type's arithmetic. */
static bool folds_floats(const struct lw_step *step) {
  return lw_ops[step->op].family == LW_FAMILY_FOLD && lw_is(step->type.scalar, LW_FLOATS);
}

static unsigned scalars_like(enum lw_scalar scalar) {
  if (!lw_is(scalar, LW_INTEGERS))
    return lw_is(scalar, LW_FLOATS) ? LW_FLOATS : LW_BIT(scalar);
  return LW_BIT(lw_integer_like(scalar, LW_SIGNED)) | LW_BIT(lw_integer_like(scalar, LW_UNSIGNED));
}

/* The steps that a compiler is likely to treat as it does this one. */
static struct lw_selector class_of(const struct lw_step *step) {
  struct lw_selector selector = lw_selector_like(step);
  if (reassigns_apart(step))
    return (struct lw_selector){lw_family_of(step->op),
                                .where = LW_AT_DIVERGENT | LW_AT_REASSIGNMENT};
  if (folds_floats(step))
    return (struct lw_selector){lw_family_of(step->op), .scalars = LW_BIT(step->type.scalar)};
  if (lw_ops[step->op].family == LW_FAMILY_ARITHMETIC)
    selector.scalars =
        scalars_like(step->op == LW_OP_CONVERT ? step->wanted.scalar : step->type.scalar);
  else if (step->op == LW_OP_EXIT) /* a divergent one parts the lanes, even if none takes it */
    selector.where = step->flow == LW_SAME_IN_GROUP ? LW_AT_UNIFORM : LW_AT_DIVERGENT;
  else if (lw_ops[step->op].family == LW_FAMILY_MEMORY && step->op != LW_OP_ATOMIC)
    selector.ops = LW_ALL_ACCESSES & ~LW_ON(ATOMIC);
  else if (lw_has(step->op, LW_PARTITIONED))
    selector.ops = LW_PARTITIONED_FOLDS;
  else if (step->op != LW_OP_CLUSTERED_REDUCE && lw_is_collective(step->op))
    selector.ops = lw_family_of(step->op) & ~(LW_ON(CLUSTERED_REDUCE) | LW_PARTITIONED_FOLDS);
  return selector;
}

/* A step that makes a compiler add loops, branches or barriers of its own is the likeliest to go
 * wrong beside others. 0 is for a step that is no suspect. */
static unsigned suspicion(const struct lw_failure *failure, size_t index, bool behind) {
  const struct lw_step *step = &failure->c->steps[index];
  if (lw_reports_split(failure->c, index))
    return 2;
  if (step->op == LW_OP_ATOMIC || step->op == LW_OP_EXIT)
    return HIGHEST_SUSPICION;
  if (folds_floats(step))
    return 10;
  if (lw_folds_parts(step->op) || step->op == LW_OP_BARRIER)
    return 9;
  if (lw_is_collective(step->op))
    return 6 + (step->scope == LW_SCOPE_GROUP) + (lw_ops[step->op].family == LW_FAMILY_VOTE);
  /* A load or arithmetic that leads to nothing wrong only takes up registers, or keeps the compiler
   * from merging blocks, and any other would do that. */
  bool loads = lw_ops[step->op].family == LW_FAMILY_MEMORY && !lw_has(step->op, LW_WRITES);
  if (lw_is_built_in(step->op) || lw_is_tested(step->op))
    return loads && !behind && !failure->symptom.of_flow ? 0 : 5;
  if (lw_ops[step->op].family != LW_FAMILY_ARITHMETIC || !behind)
    return 0;
  if (reassigns_apart(step))
    return 2;
  bool wrong = failure->symptom.kind == LW_KIND_WRONG;
  if (wrong && step == lw_tail_of(failure->c).producer)
    return 4;
  if (step->op == LW_OP_CONVERT)
    return step->type.scalar == LW_BOOL || step->wanted.scalar == LW_BOOL ? 0 : 3;
  return wrong && step->op != LW_OP_COPY;
}

static size_t find_suspects(const struct lw_failure *failure, struct lw_selector *suspects) {
  const struct lw_case *c = failure->c;
  size_t count = 0, most = lw_is_judged(failure->symptom.kind) ? MOST_SUSPECTS : COSTLY_SUSPECTS;
  bool *behind = lw_steps_behind(failure);
  for (unsigned level = HIGHEST_SUSPICION; level > 0; level--) {
    for (size_t i = 0; i < c->step_count && count < most; i++) {
      bool covered = suspicion(failure, i, behind[i]) != level;
      for (size_t k = 0; k < count && !covered; k++)
        covered = lw_selector_fits(&suspects[k], NULL, c, i);
      if (!covered)
        suspects[count++] = class_of(&c->steps[i]);
    }
  }
  free(behind);
  return count;
}

/* In code that is never run, a work-group's collective is no more than its barriers. */
static struct lw_selector for_pruning(struct lw_selector suspect) {
  if (suspect.ops != LW_ON(BARRIER) && !(suspect.where & LW_AT_GROUP))
    return suspect;
  return (struct lw_selector){lw_all_built_ins() | LW_ON(BARRIER), .where = LW_AT_GROUP};
}

static void add_step_cure(struct cure_search *search, enum lw_cure_change change,
                          struct lw_selector suspect) {
  bool arithmetic = suspect.ops & lw_family_of(LW_OP_COPY);
  if (!lw_change_is(change, LW_OF_STEPS) ||
      (arithmetic && (change == LW_CURE_PRUNE || change == LW_CURE_SYNC)))
    return;
  if (search->diagnosis.needs.site == LW_IN_STEPS || lw_change_is(change, LW_REPLACES) ||
      change == LW_CURE_GLOBAL)
    add_cure(search, change, change == LW_CURE_PRUNE ? for_pruning(suspect) : suspect);
}

static void add_step_cures(struct cure_search *search) {
  const struct lw_needs *needs = &search->diagnosis.needs;
  struct lw_selector suspects[MOST_SUSPECTS] = {needs->selector};
  size_t count = needs->site == LW_IN_STEPS ? find_suspects(search->diagnosis.failure, suspects)
                                            : needs->site == LW_IN_STEP;
  for (size_t i = 0; i < count; i++)
    for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++)
      add_step_cure(search, change, suspects[i]);
}

static enum lw_bug_site site_of(const struct lw_failure *failure) {
  if (failure->symptom.aspect == LW_EVENNESS)
    return failure->symptom.wrong_width ? LW_IN_WIDTH : LW_IN_EVENNESS;
  if (lw_is_judged(failure->symptom.kind) && failure->symptom.blamed == failure->c->step_count)
    return LW_IN_MAPPING;
  return lw_is_lone_step(failure) ? LW_IN_STEP : LW_IN_STEPS;
}

/* Cures of one rank stay in the order of their suspects. Almost any step of a reduced case can be
 * disturbed so that the case passes, so there the suspect says more than the change does. To be
 * told to avoid a lone built-in helps less than to be told which values or shapes to avoid. */
static unsigned rank_of(const struct lw_diagnosis *diagnosis, enum lw_cure_change change) {
  if (diagnosis->needs.site == LW_IN_STEP)
    return change == LW_CURE_PRECOMPUTE ? LW_CURE_ANY_WIDTH : change;
  return change >= LW_CURE_SYNC && change <= LW_CURE_COMPOSE ? LW_CURE_SYNC : change;
}

static void add_to_record(struct cure_search *search, size_t index, struct lw_bug_record *record) {
  struct lw_diagnosis *diagnosis = &search->diagnosis;
  const struct lw_cure *cure = &search->cures[index];
  bool passes = search->experiments[index].result == LW_PASSES;
  char *workaround =
      passes ? lw_cure_workaround(cure, diagnosis->device, diagnosis->failure->c) : NULL;
  LW_APPEND(record->cures, record->cure_count,
            (struct lw_tried_cure){lw_cure_text(cure), passes, workaround});
  if (passes)
    LW_APPEND(diagnosis->passing, diagnosis->passing_count, *cure);
}

/* A cure that fails in another way has met another fault, and says nothing of this one. */
static void write_cures(struct cure_search *search, struct lw_bug_record *record) {
  for (enum lw_experiment_result result = LW_PASSES; result <= LW_FAILS; result++)
    for (unsigned rank = 0; rank < LW_CURE_CHANGES; rank++)
      for (size_t i = 0; i < search->count; i++)
        if (search->experiments[i].result == result &&
            rank_of(&search->diagnosis, search->cures[i].change) == rank)
          add_to_record(search, i, record);
}

/* Where several steps are needed, the cures of the culprit are the most specific. */
static void put_telling_first(struct lw_diagnosis *diagnosis, struct lw_bug_record *record) {
  for (size_t place = 0; lw_is_of_code(&diagnosis->telling, place); place++) {
    const struct lw_cure *wanted = &diagnosis->telling.cures[place];
    size_t at = place;
    while (at < diagnosis->passing_count &&
           (diagnosis->passing[at].change != wanted->change ||
            !lw_same_selector(&diagnosis->passing[at].selector, &wanted->selector)))
      at++;
    if (at == diagnosis->passing_count)
      return;
    struct lw_tried_cure tried = record->cures[at];
    for (; at > place; at--) {
      record->cures[at] = record->cures[at - 1];
      diagnosis->passing[at] = diagnosis->passing[at - 1];
    }
    record->cures[place] = tried;
    diagnosis->passing[place] = *wanted;
  }
}

/* Which lanes of an atomic are wrong may depend on their order. */
static bool has_fingerprint(const struct cure_search *search) {
  const struct lw_diagnosis *diagnosis = &search->diagnosis;
  const struct lw_symptom *symptom = &diagnosis->failure->symptom;
  return diagnosis->needs.site == LW_IN_STEP && !lw_is_broad(&diagnosis->needs) &&
         symptom->kind == LW_KIND_WRONG && (lw_all_built_ins() >> symptom->op & 1) &&
         search->bench->runs == 1;
}

bool lw_find_cures(struct lw_bench *bench, const struct lw_failure *failure,
                   const struct lw_mismatch *example, const struct lw_extent *extent,
                   struct lw_bug_record *record) {
  struct cure_search search = {
      bench, .diagnosis = {lw_worker_device(bench->worker), failure, example, extent->reach}};
  struct lw_needs *needs = &search.diagnosis.needs;
  needs->site = site_of(failure);
  needs->while_compiling = failure->symptom.while_compiling;
  needs->is_flaw = failure->symptom.is_flaw;
  needs->aborts = needs->site == LW_IN_STEPS && failure->symptom.aborts;
  needs->of_flow = needs->site == LW_IN_STEP && failure->symptom.of_flow;
  bool has_values = needs->site == LW_IN_STEP && !needs->while_compiling;
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++)
    if (!lw_change_is(change, LW_OF_STEPS) &&
        (has_values || !(lw_change_is(change, LW_OF_VALUES) || change == LW_CURE_CONVERGE)))
      add_cure(&search, change, (struct lw_selector){0});
  needs->taken_by = lw_needs_among(try_cures(&search, 0), failure->c);
  if (needs->site == LW_IN_STEP)
    needs->selector = lone_selector(&search, extent);
  size_t first = search.count;
  add_step_cures(&search);
  try_cures(&search, first);

  write_cures(&search, record);
  record->kind = failure->symptom.kind;
  record->op = lw_format("%s", lw_ops[failure->symptom.op].name);
  lw_pick_telling_cures(record, needs, &search.diagnosis.telling);
  if (needs->site == LW_IN_STEPS)
    put_telling_first(&search.diagnosis, record);
  if (needs->site == LW_IN_STEPS && lw_is_of_code(&search.diagnosis.telling, 1))
    needs->taken_by &=
        LW_CHANGE_BIT(LW_CURE_OPTIMISE); /* a shape only helps such a fault to show */
  if (has_fingerprint(&search))
    needs->fingerprint = lw_take_fingerprint(bench->worker, failure->c);
  record->conditions = lw_needs_text(needs);
  record->title = lw_title_of(&search.diagnosis);
  while (search.count)
    lw_experiment_free(&search.experiments[--search.count]);
  free(search.experiments);
  free(search.cures);
  free(search.diagnosis.passing);
  return !bench->stopped;
}

void lw_put_beyond(struct lw_bug_record *record, struct lw_bug_id bug) {
  struct lw_needs needs;
  if (!lw_parse_needs(record->conditions, &needs) || *needs.beyond.text)
    return;
  needs.beyond = bug;
  char *title = lw_format("%s, in a way that %s does not explain", record->title, bug.text);
  free(record->title);
  free(record->conditions);
  record->title = title;
  record->conditions = lw_needs_text(&needs);
}
