/* Whether a failure has the cause of a known bug. The cures of the likeliest bugs are applied one
 * on top of another, until the case passes or none is left. */
#include "fuzz/triage/recognise.h"

#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/edit.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/root.h"
#include "fuzz/triage/blame.h"
#include "fuzz/triage/confirm.h"
#include "fuzz/triage/known_bug.h"
#include "fuzz/triage/likeness.h"
#include "fuzz/triage/title.h"

#include <stdlib.h>

enum { MOST_COMPILES = 12, MOST_TIMEOUTS = 2 };

struct candidate {
  struct lw_known_bug bug;
  bool tried;
};

struct inquiry {
  struct lw_bench *bench;
  const struct lw_device *device;
  const struct lw_failure *now;   /* the failure that is left */
  const struct lw_failure *exact; /* the same, or a slice of it, whose blame is the best known */
  struct lw_failure cured;        /* which that is, once a cure has been kept */
  struct candidate *candidates;
  size_t count;
  const struct candidate *first; /* whose cure removed what the failure showed */
  bool by_luck;                  /* perhaps, so a later cure that works counts more */
  bool tried_level;              /* on `now` */
  enum lw_experiment_result at_level;
};

/* Compares the signature of the failure that is left with that of the bug's example. */
static bool is_worded(const struct inquiry *inquiry, bool (*alike)(const char *, const char *),
                      const struct lw_known_bug *bug) {
  struct lw_mismatch named = {0};
  lw_guess_cause(inquiry->now->c, lw_dialect_of(inquiry->device), &inquiry->now->symptom, &named);
  bool is = alike(named.signature, bug->record->signature);
  lw_mismatch_free(&named);
  return is;
}

static bool aborts_in_words_of(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  return bug->needs.aborts && is_worded(inquiry, lw_same_text, bug);
}

/* Whether the words of a refusal name a step's built-in; given a selector, of a step that it fits.
 */
static bool names_step(const struct inquiry *inquiry, const struct lw_selector *selector) {
  const struct lw_failure *now = inquiry->now;
  for (size_t i = 0; now->symptom.kind == LW_KIND_COMPILE && i < now->c->step_count; i++)
    if ((!selector || lw_selector_fits(selector, inquiry->device, now->c, i)) &&
        lw_is_named(inquiry->device, now, i))
      return true;
  return false;
}

static bool blames_step_of(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  const struct lw_failure *now = inquiry->exact;
  return bug->needs.site == LW_IN_STEP && lw_is_judged(now->symptom.kind) &&
         now->symptom.blamed < now->c->step_count &&
         lw_selector_fits(&bug->needs.selector, inquiry->device, now->c, now->symptom.blamed);
}

/* The step blamed by itself, on the operands and in the lanes that it had. */
static struct lw_case *blamed_step(const struct inquiry *inquiry) {
  const struct lw_failure *now = inquiry->exact;
  struct lw_case *c = lw_isolated(now, now->c->steps[now->symptom.blamed].flow == LW_VARYING);
  if (c && lw_finish_case(inquiry->device, c))
    return c;
  lw_case_free(c);
  return NULL;
}

/* Applies a change that has no selector, and says whether it changed anything. */
static bool apply(const struct inquiry *inquiry, enum lw_cure_change change, struct lw_case **c) {
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, lw_lanes(*c),
                    (*c)->width ? (*c)->width : inquiry->exact->mapping.width);
  struct lw_case *changed =
      lw_apply_cure(&(struct lw_cure){.change = change}, inquiry->device, *c, &mapping);
  if (changed) {
    lw_case_free(*c);
    *c = changed;
  }
  return changed;
}

static bool has_values_for(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  lw_change_set needed = lw_value_needs(&bug->needs);
  struct lw_case *c = needed ? blamed_step(inquiry) : NULL;
  bool has = !c;
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES && !has; change++)
    has = (needed & LW_CHANGE_BIT(change)) && apply(inquiry, change, &c);
  lw_case_free(c);
  return has;
}

/* A front end's bug can be met only through its stack, and a failure within one says whose it is. A
 * driver that fails to load an image may have been given a bad one. */
static bool may_blame_alike(const struct inquiry *inquiry, const struct lw_bug_record *bug) {
  const struct lw_symptom *symptom = &inquiry->now->symptom;
  if (symptom->compiler)
    return lw_same_text(symptom->compiler, bug->component);
  if (!bug->component)
    return true;
  bool alike = lw_same_text(bug->stack, lw_stacks[inquiry->device->stack]->name);
  if (alike && symptom->while_compiling) {
    char *blamed = lw_blame(inquiry->bench->worker, inquiry->now->c, symptom->kind);
    alike = lw_same_text(blamed, bug->component);
    free(blamed);
  }
  return alike;
}

/* A work-group's collective that is composed of subgroup operations reads the lanes' ids, and yet
 * its kernel need not report them. */
static bool trusts_mapping(const struct inquiry *inquiry) {
  const struct lw_failure *now = inquiry->exact;
  size_t blamed = now->symptom.blamed;
  return lw_is_judged(now->symptom.kind) && blamed < now->c->step_count &&
         now->c->steps[blamed].scope == LW_SCOPE_GROUP && !lw_case_is_mapped(now->c) &&
         !*lw_built_in_of(inquiry->device, now->c, blamed).text;
}

/* Where a change of the code cures a fault of several steps, a shape may only have helped its
 * example to show it. */
static bool has_launch_for(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  struct lw_needs needs = bug->needs;
  if (needs.site == LW_IN_STEPS && lw_is_of_code(&bug->telling, 0))
    needs.taken_by &= LW_CHANGE_BIT(LW_CURE_OPTIMISE);
  return lw_launch_has(&needs, lw_dialect_of(inquiry->device), inquiry->now->c,
                       inquiry->now->mapping.width);
}

/* What crashes on any built-in may also spoil those with which the lanes report their places. */
static bool breaks_every_built_in(const struct lw_known_bug *bug) {
  return bug->record->kind == LW_KIND_CRASH && lw_is_broad(&bug->needs) &&
         !bug->needs.selector.where;
}

enum overlap { NO_STEP, PRODUCER, TAIL };

/* How much of the tail of the bug's example is among the steps that lead to the failure. */
static enum overlap overlap_with(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  const struct lw_case *c = inquiry->exact->c;
  struct lw_case *example = lw_example_of(bug->record);
  struct lw_tail tail = example ? lw_tail_of(example) : (struct lw_tail){0};
  bool *behind = lw_steps_behind(inquiry->exact);
  enum overlap overlap = PRODUCER;
  if (tail.producer && !lw_has_step_like(c, behind, tail.producer))
    overlap = NO_STEP;
  else if (tail.consumer && lw_has_step_like(c, behind, tail.consumer))
    overlap = TAIL;
  free(behind);
  lw_case_free(example);
  return overlap;
}

/* How likely the bug is to be the cause, before any experiment. 0 rules it out. */
static unsigned likelihood(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  const struct lw_failure *now = inquiry->now;
  const struct lw_symptom *symptom = &now->symptom;
  bool of_mapping = lw_is_judged(symptom->kind) && symptom->blamed == now->c->step_count;
  if (symptom->aspect == LW_EVENNESS || lw_is_of_sizes(bug->needs.site))
    return symptom->aspect == LW_EVENNESS &&
           bug->needs.site == (symptom->wrong_width ? LW_IN_WIDTH : LW_IN_EVENNESS);
  /* A lone step with these words is the better explanation, so this comes after any such. */
  if (bug->needs.aborts || (symptom->aborts && bug->needs.site == LW_IN_STEPS))
    return bug->needs.aborts && symptom->aborts && is_worded(inquiry, lw_aborted_alike, bug) &&
           may_blame_alike(inquiry, bug->record);
  bool through_step = bug->needs.site == LW_IN_MAPPING && trusts_mapping(inquiry);
  bool fits_site = (of_mapping || through_step) == (bug->needs.site == LW_IN_MAPPING) ||
                   (of_mapping && breaks_every_built_in(bug));
  if (!fits_site || !may_blame_alike(inquiry, bug->record) ||
      !lw_may_show_as(bug, symptom->kind, symptom->while_compiling) ||
      !has_launch_for(inquiry, bug) ||
      (symptom->kind == LW_KIND_COMPILE && !is_worded(inquiry, lw_refused_alike, bug)))
    return 0;
  unsigned needs = __builtin_popcountll(bug->needs.taken_by);
  if (through_step) /* first, since taking the step out would also cure it */
    return 64;
  if (bug->needs.site == LW_IN_STEP && names_step(inquiry, NULL))
    return names_step(inquiry, &bug->needs.selector) ? 32 : 0;
  if (blames_step_of(inquiry, bug))
    return has_values_for(inquiry, bug) ? (lw_is_broad(&bug->needs) ? 16 : 32) + needs : 0;
  enum overlap overlap = lw_lies_in_arithmetic(bug) ? overlap_with(inquiry, bug) : TAIL;
  if (overlap != TAIL) /* last, since no cure can then make it sure */
    return overlap == PRODUCER;
  return 1 + 4 * (bug->record->kind == symptom->kind) + (bug->needs.site == LW_IN_STEPS) +
         lw_is_of_code(&bug->telling, 1);
}

static struct candidate *likeliest(const struct inquiry *inquiry) {
  struct candidate *best = NULL;
  unsigned most = 0;
  for (struct candidate *candidate = inquiry->candidates;
       candidate < inquiry->candidates + inquiry->count; candidate++) {
    unsigned own = candidate->tried ? 0 : likelihood(inquiry, &candidate->bug);
    best = own > most ? candidate : best;
    most = LW_MAX(most, own);
  }
  return best;
}

/* A refusal's words have said which bug is the first. The other built-ins that are known to be
 * refused go in the same compile, since each would cost another. */
static void cure_other_refusals(const struct inquiry *inquiry, struct lw_case **c) {
  for (const struct candidate *other = inquiry->candidates;
       other < inquiry->candidates + inquiry->count; other++) {
    const struct lw_known_bug *bug = &other->bug;
    bool refused = !other->tried && bug->record->kind == LW_KIND_COMPILE &&
                   bug->needs.site == LW_IN_STEP && bug->needs.taken_by == 0 &&
                   bug->telling.count && is_worded(inquiry, lw_refused_alike, bug) &&
                   lw_may_meet(inquiry->device, *c, bug->record);
    struct lw_case *cured =
        refused ? lw_apply_cure(bug->telling.cures, inquiry->device, *c, &inquiry->now->mapping)
                : NULL;
    if (cured) {
      lw_case_free(*c);
      *c = cured;
    }
  }
}

static struct lw_experiment try_cure(struct inquiry *inquiry, const struct lw_cure *cure) {
  const struct lw_failure *now = inquiry->now;
  struct lw_experiment experiment = {
      .c = lw_apply_cure(cure, inquiry->device, now->c, &now->mapping)};
  if (experiment.c && cure->selector.ops && names_step(inquiry, &cure->selector))
    cure_other_refusals(inquiry, &experiment.c);
  lw_run_experiments(inquiry->bench, now, &experiment, 1);
  return experiment;
}

/* Whether the step blamed still fails with nothing unusual about it but what the bug needs. If it
 * does not, it may have a second fault that needs more. */
static bool needs_no_more(struct inquiry *inquiry, const struct lw_known_bug *bug) {
  static const enum lw_cure_change removals[] = {
      LW_CURE_NAN,     LW_CURE_INFINITY, LW_CURE_MINUS_ZERO,  LW_CURE_SUBNORMAL, LW_CURE_NEGATIVE,
      LW_CURE_TRUTH,   LW_CURE_LARGE,    LW_CURE_CONVERGE,    LW_CURE_OPTIMISE,  LW_CURE_NARROW,
      LW_CURE_FLATTEN, LW_CURE_PAD,      LW_CURE_ONE_SUBGROUP};
  lw_change_set kept = bug->needs.taken_by | lw_value_needs(&bug->needs);
  if (kept & (LW_CHANGE_BIT(LW_CURE_FLATTEN) | LW_CHANGE_BIT(LW_CURE_PAD)))
    kept |= LW_CHANGE_BIT(LW_CURE_ONE_SUBGROUP);
  struct lw_experiment plain = {blamed_step(inquiry), .inputs = LW_MIXED_INPUTS};
  bool changed = !plain.c;
  for (size_t i = 0; plain.c && i < LW_COUNT(removals); i++)
    changed |= !(kept & LW_CHANGE_BIT(removals[i])) && apply(inquiry, removals[i], &plain.c);
  if (changed)
    lw_run_experiments(inquiry->bench, inquiry->exact, &plain, 1);
  lw_experiment_free(&plain);
  return !changed || plain.result == LW_FAILS;
}

enum verdict { NOT_THIS, DOUBTFUL, SURE };

/* The bug's cure has made the case pass. Any change may do that to a fault of a compiler by
 * luck, so such a bug's next cure must work too. */
static enum verdict check_further(struct inquiry *inquiry, const struct lw_known_bug *bug) {
  if (bug->needs.site == LW_IN_STEP && lw_is_judged(inquiry->now->symptom.kind) &&
      !lw_is_broad(&bug->needs))
    return blames_step_of(inquiry, bug) && needs_no_more(inquiry, bug) ? SURE : DOUBTFUL;
  /* An abort's words are a second piece of evidence, and what is unportable is no fault at all. */
  if (bug->needs.site != LW_IN_STEPS || aborts_in_words_of(inquiry, bug) ||
      bug->record->kind == LW_KIND_UNPORTABLE)
    return SURE;
  if (bug->telling.count < 2)
    return DOUBTFUL;
  const struct lw_cure *next = &bug->telling.cures[1];
  if (next->change == LW_CURE_PRECOMPUTE) /* which works for any fault of those steps */
    return DOUBTFUL;
  struct lw_experiment second = try_cure(inquiry, next);
  lw_experiment_free(&second);
  if (second.result == LW_NO_RESULT)
    return lw_change_is(next->change, LW_OF_BLOCKS) ? NOT_THIS : DOUBTFUL;
  if (second.result == LW_PASSES)
    return !lw_lies_in_arithmetic(bug) || overlap_with(inquiry, bug) == TAIL ? SURE : DOUBTFUL;
  return lw_needs_helper(bug) || lw_change_is(next->change, LW_OF_LAUNCH) ? DOUBTFUL : NOT_THIS;
}

/* Whether a cured case that fails no longer shows what the case did before. */
static bool has_moved(const struct inquiry *inquiry, const struct lw_known_bug *bug,
                      const struct lw_symptom *after) {
  const struct lw_symptom *before = &inquiry->now->symptom;
  if (after->kind != before->kind || after->while_compiling != before->while_compiling)
    return true;
  if (!lw_is_judged(before->kind))
    return strcmp(after->words, before->words) != 0;
  return after->op != before->op || (blames_step_of(inquiry, bug) && !lw_is_broad(&bug->needs));
}

/* Whether the case responds to optimisation level 1 as the bug's example did. One experiment rules
 * out about half of a compiler's bugs. */
static bool responds_alike(struct inquiry *inquiry, const struct lw_known_bug *bug) {
  const struct lw_cure level = {.change = LW_CURE_O1};
  enum lw_response own = lw_response_to(bug, &level);
  if (own == LW_NOT_TRIED)
    return true;
  if (!inquiry->tried_level) {
    struct lw_experiment experiment = try_cure(inquiry, &level);
    inquiry->at_level = inquiry->now->c->optimise == 1 ? LW_FAILS : experiment.result;
    inquiry->tried_level = true;
    lw_experiment_free(&experiment);
  }
  return inquiry->at_level != (own == LW_CURED ? LW_FAILS : LW_PASSES);
}

/* A cure that is not specific says something only beside the very words of an abort, or of a result
 * that is merely unportable. */
static bool has_evident_cure(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  return lw_has_specific_cure(bug) ||
         (bug->telling.count &&
          (bug->record->kind == LW_KIND_UNPORTABLE || aborts_in_words_of(inquiry, bug)));
}

/* Pruning cures every fault that needs the block. If no other cure backs it, it speaks only for
 * blocks that stand as the example's did, since a compiler treats those in a loop in another way.
 */
static bool is_pruned_outside_loops(const struct lw_known_bug *bug) {
  if (bug->telling.count != 1 || bug->telling.cures->change != LW_CURE_PRUNE || bug->needs.aborts)
    return false;
  struct lw_case *example = lw_example_of(bug->record);
  bool outside = example && !lw_has_step_like(example, NULL, &(struct lw_step){.op = LW_OP_FOR});
  lw_case_free(example);
  return outside;
}

/* Runs the first of the bug's cures that the case can take. Where several steps are needed, only
 * the best cure is evidence. */
static struct lw_experiment try_bug(struct inquiry *inquiry, const struct lw_known_bug *bug) {
  size_t count = bug->telling.count;
  if (bug->needs.site == LW_IN_STEPS)
    count = has_evident_cure(inquiry, bug) && responds_alike(inquiry, bug);
  for (size_t i = 0; i < count; i++) {
    struct lw_cure cure = bug->telling.cures[i];
    if (bug->needs.of_flow && inquiry->now->symptom.of_flow && cure.change == LW_CURE_PRECOMPUTE)
      cure.selector = (struct lw_selector){lw_all_built_ins(), .where = cure.selector.where};
    if (is_pruned_outside_loops(bug))
      cure.selector.where |= LW_AT_ONCE;
    struct lw_experiment experiment = try_cure(inquiry, &cure);
    if (experiment.result != LW_NO_RESULT)
      return experiment;
    lw_experiment_free(&experiment);
  }
  return (struct lw_experiment){0};
}

/* The first bug that aborts in the very words of the failure that is left, or NULL. */
static const struct candidate *same_abort(const struct inquiry *inquiry) {
  for (const struct candidate *next = inquiry->candidates;
       next < inquiry->candidates + inquiry->count; next++)
    if (aborts_in_words_of(inquiry, &next->bug) && may_blame_alike(inquiry, next->bug.record))
      return next;
  return NULL;
}

/* Any change may move a fault of a compiler, or turn it into a crash, by luck. So may taking out a
 * built-in that was not the one blamed. */
static bool may_move_by_luck(const struct inquiry *inquiry, const struct lw_known_bug *bug) {
  if (bug->needs.site == LW_IN_STEPS)
    return !bug->needs.aborts;
  return bug->needs.site == LW_IN_STEP && lw_is_judged(inquiry->now->symptom.kind) &&
         !inquiry->now->symptom.of_flow && !lw_is_broad(&bug->needs) &&
         !blames_step_of(inquiry, bug);
}

/* Tries one bug, and goes on from its cured case if that fails in another way. */
static enum verdict try_candidate(struct inquiry *inquiry, struct candidate *next) {
  const struct lw_known_bug *bug = &next->bug;
  next->tried = true;
  if (lw_is_of_sizes(bug->needs.site) || bug->needs.is_flaw) { /* each is its own proof */
    inquiry->first = inquiry->first ? inquiry->first : next;
    return SURE;
  }
  struct lw_experiment cured = try_bug(inquiry, bug);
  enum verdict verdict = cured.result == LW_PASSES ? check_further(inquiry, bug) : NOT_THIS;
  if (cured.result == LW_NO_RESULT && !inquiry->bench->stopped && blames_step_of(inquiry, bug))
    verdict = DOUBTFUL;
  bool moved = cured.result >= LW_FAILS && has_moved(inquiry, bug, &cured.symptom) &&
               (!bug->needs.aborts || aborts_in_words_of(inquiry, bug));
  if (inquiry->first ? verdict != NOT_THIS && inquiry->by_luck : moved || verdict != NOT_THIS) {
    inquiry->first = next;
    inquiry->by_luck = may_move_by_luck(inquiry, bug);
  }
  /* Two faults may crash a kernel in the same words, so a lone step stays out in any case. */
  if (moved || (cured.result >= LW_FAILS && bug->needs.site == LW_IN_STEP &&
                !lw_is_broad(&bug->needs) && !lw_is_judged(cured.symptom.kind))) {
    lw_adopt(&inquiry->cured, inquiry->device, &cured);
    inquiry->now = inquiry->exact = &inquiry->cured;
    inquiry->tried_level = false;
  }
  lw_experiment_free(&cured);
  return verdict;
}

static struct lw_recognition inquire(struct inquiry *inquiry, enum lw_rest wanted) {
  struct lw_bench *bench = inquiry->bench;
  enum lw_kind kind = inquiry->now->symptom.kind;
  unsigned most_compiles = bench->compiles + (kind == LW_KIND_HANG ? MOST_TIMEOUTS : MOST_COMPILES);
  enum verdict verdict = NOT_THIS;
  for (struct candidate *next; verdict == NOT_THIS && !bench->stopped &&
                               bench->compiles < most_compiles && (next = likeliest(inquiry));) {
    verdict = try_candidate(inquiry, next);
    if (wanted == LW_REST_OF_ITS_KIND && inquiry->first && !inquiry->by_luck &&
        inquiry->now->symptom.kind != kind)
      verdict = SURE;
  }
  const struct candidate *worded = verdict || bench->stopped ? NULL : same_abort(inquiry);
  if (worded) {
    inquiry->first = inquiry->first && !inquiry->by_luck ? inquiry->first : worded;
    verdict = DOUBTFUL;
  }
  if (verdict || bench->stopped || !inquiry->first ||
      (wanted == LW_REST_OF_ITS_KIND && inquiry->now->symptom.kind != kind))
    lw_failure_free(&inquiry->cured);
  struct lw_recognition found = {.result = bench->stopped ? LW_UNDECIDED : LW_UNRECOGNISED};
  if (verdict)
    found = (struct lw_recognition){LW_RECOGNISED, .doubtful = verdict == DOUBTFUL};
  found.bug = inquiry->first ? (size_t)(inquiry->first - inquiry->candidates) : 0;
  return found;
}

struct lw_recognition lw_recognise_failure(struct lw_bench *bench, const struct lw_failure *failure,
                                           const struct lw_failure *slice,
                                           const struct lw_bug_record *records, size_t count,
                                           enum lw_rest wanted, struct lw_failure *rest) {
  struct inquiry inquiry = {bench, lw_worker_device(bench->worker), failure,
                            slice ? slice : failure,
                            .candidates = lw_alloc(count + 1, sizeof *inquiry.candidates)};
  inquiry.count = failure->symptom.kind == LW_KIND_HANG && inquiry.device->gpu ? 0 : count;
  for (size_t i = 0; i < inquiry.count; i++)
    inquiry.candidates[i].tried = !lw_read_known_bug(&records[i], &inquiry.candidates[i].bug) ||
                                  lw_is_gone(&inquiry.candidates[i].bug);
  unsigned before = bench->compiles;
  struct lw_recognition found = inquire(&inquiry, wanted);
  found.compiles = bench->compiles - before;
  *rest = inquiry.cured;
  free(inquiry.candidates);
  return found;
}

struct lw_recognition lw_recognise(struct lw_worker *worker, const struct lw_mismatch *mismatch,
                                   const struct lw_bug_record *records, size_t count) {
  const struct lw_device *device = lw_worker_device(worker);
  struct lw_case *stored = lw_mismatch_case(mismatch, &(struct lw_error){0});
  struct lw_case *c = stored ? lw_lower_for(device, stored) : NULL;
  struct lw_bench bench = lw_bench_for(worker, mismatch);
  struct lw_failure failure = {0}, rest = {0};
  struct lw_recognition found = {.result = LW_UNRECOGNISED};
  if (c && lw_recall(device, mismatch, c, &failure))
    found =
        lw_recognise_failure(&bench, &failure, NULL, records, count, LW_REST_OF_ITS_KIND, &rest);
  found.doubtful |= !lw_failed_alone(mismatch); /* then any cure may seem to work */
  lw_failure_free(&rest);
  lw_failure_free(&failure);
  lw_case_free(c);
  lw_case_free(stored);
  return found;
}
