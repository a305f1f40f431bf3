/* What a bug's record says with no device at work: whether two bugs have one cause, and how a
 * campaign goes round one. */
#include "fuzz/triage/known_bug.h"

#include "fuzz/triage/likeness.h"
#include "fuzz/triage/recognise.h"
#include "fuzz/triage/title.h"
#include "sim/case/text.h"

#include <string.h>

bool lw_is_broad(const struct lw_needs *needs) {
  return needs->site == LW_IN_STEP && needs->selector.ops == lw_all_built_ins() &&
         !*needs->selector.name.text;
}

static bool rewrites_code(enum lw_cure_change change) {
  return lw_change_is(change, LW_OF_STEPS | LW_OF_BLOCKS) && change != LW_CURE_PRECOMPUTE;
}

bool lw_is_of_code(const struct lw_telling_cures *telling, size_t index) {
  return index < telling->count && rewrites_code(telling->cures[index].change);
}

bool lw_needs_helper(const struct lw_known_bug *bug) {
  return lw_is_of_code(&bug->telling, 1) && bug->telling.cures[0].change == LW_CURE_INLINE;
}

bool lw_has_specific_cure(const struct lw_known_bug *bug) {
  return bug->telling.count && bug->telling.cures->change != LW_CURE_PRECOMPUTE;
}

bool lw_lies_in_arithmetic(const struct lw_known_bug *bug) {
  const struct lw_selector *culprit = &bug->telling.cures->selector;
  return bug->needs.site == LW_IN_STEPS && bug->record->kind == LW_KIND_WRONG &&
         lw_is_of_code(&bug->telling, 0) &&
         (culprit->ops & (lw_family_of(LW_OP_COPY) | lw_family_of(LW_OP_LOCAL_ID))) &&
         !(culprit->where & LW_AT_REASSIGNMENT) && bug->telling.cures->change != LW_CURE_PRUNE;
}

/* How much it says that a change cures the bug: the lowest says most, and 0 says nothing. A lone
 * step is best taken out altogether, since another form of it may have faults of its own. But where
 * all built-ins fail, that would take other faults out too. */
static unsigned rank_of(const struct lw_needs *needs, enum lw_cure_change change) {
  bool needed = needs->taken_by & LW_CHANGE_BIT(change);
  bool of_shape = needed && !lw_change_is(change, LW_OF_VALUES) && change != LW_CURE_CONVERGE;
  if (needs->site == LW_IN_STEPS)
    return rewrites_code(change) ? 1 : change == LW_CURE_PRECOMPUTE ? 3 : 2 * of_shape;
  if (needs->site != LW_IN_STEP || lw_is_broad(needs))
    return of_shape ? 1 : 2 * (change == LW_CURE_PRECOMPUTE);
  return change == LW_CURE_PRECOMPUTE ? 1 : 2 * rewrites_code(change);
}

static bool read_passing(const struct lw_bug_record *record, size_t index, struct lw_cure *cure) {
  return record->cures[index].passes && lw_parse_cure(record->cures[index].change, cure);
}

/* How many changes to these steps cure the bug. Other spellings only disturb the same code. */
static unsigned weight_of(const struct lw_bug_record *record, const struct lw_selector *steps) {
  unsigned weight = 0;
  struct lw_cure cure;
  for (size_t i = 0; i < record->cure_count; i++)
    weight += read_passing(record, i, &cure) && cure.change <= LW_CURE_COMPOSE &&
              lw_change_is(cure.change, LW_OF_STEPS) && lw_same_selector(&cure.selector, steps);
  return weight;
}

/* The culprit is the kind of step that the most changes cure, and the first among equals. The
 * case's other steps only show its fault, and differ from case to case. */
static struct lw_selector culprit_of(const struct lw_bug_record *record) {
  struct lw_selector culprit = {0};
  struct lw_cure cure;
  for (size_t i = 0; i < record->cure_count; i++)
    if (read_passing(record, i, &cure) && lw_change_is(cure.change, LW_OF_STEPS) &&
        (!culprit.ops || weight_of(record, &cure.selector) > weight_of(record, &culprit)))
      culprit = cure.selector;
  return culprit;
}

/* A loop often only helps a fault to show, so unrolling gives way to two cures of the culprit. */
static void demote_unrolling(struct lw_telling_cures *telling) {
  struct lw_cure first = telling->cures[0];
  if (telling->count < LW_TELLING_CURES || first.change != LW_CURE_UNROLL)
    return;
  memmove(telling->cures, telling->cures + 1, (LW_TELLING_CURES - 1) * sizeof first);
  telling->cures[LW_TELLING_CURES - 1] = first;
}

static bool is_implied(const struct lw_telling_cures *telling, const struct lw_cure *cure) {
  for (size_t i = 0; i < telling->count; i++)
    if (lw_change_implies(telling->cures[i].change, cure->change))
      return true;
  return false;
}

void lw_pick_telling_cures(const struct lw_bug_record *record, const struct lw_needs *needs,
                           struct lw_telling_cures *telling) {
  struct lw_selector culprit = culprit_of(record);
  telling->count = 0;
  for (unsigned rank = 1; rank <= 3 && !(needs->site == LW_IN_STEPS && telling->count > 1);
       rank++) {
    for (size_t i = 0; i < record->cure_count && telling->count < LW_TELLING_CURES; i++) {
      struct lw_cure *cure = &telling->cures[telling->count];
      telling->count += read_passing(record, i, cure) && rank_of(needs, cure->change) == rank &&
                        !is_implied(telling, cure) &&
                        (rank == 3 || !lw_change_is(cure->change, LW_OF_STEPS) ||
                         lw_same_selector(&cure->selector, &culprit));
    }
    if (rank == 1)
      demote_unrolling(telling);
    /* What is computed in such a block only shows its fault, and differs from case to case. */
    if (rank == 2 && telling->count && lw_change_is(telling->cures->change, LW_OF_BLOCKS))
      break;
  }
}

bool lw_read_known_bug(const struct lw_bug_record *record, struct lw_known_bug *bug) {
  *bug = (struct lw_known_bug){.record = record};
  if (!record->established || !lw_parse_needs(record->conditions, &bug->needs))
    return false;
  lw_pick_telling_cures(record, &bug->needs, &bug->telling);
  return true;
}

/* Code that is compiled wrongly may go on to give wrong values, to crash or to hang. One built-in
 * that does two of those has two faults. */
bool lw_may_show_as(const struct lw_known_bug *bug, enum lw_kind kind, bool while_compiling) {
  enum lw_kind own = bug->record->kind;
  if (while_compiling != bug->needs.while_compiling)
    return false;
  bool runs_astray = !while_compiling && kind != LW_KIND_UNPORTABLE && own != LW_KIND_UNPORTABLE;
  return kind == own ||
         (runs_astray && (bug->needs.site == LW_IN_STEPS || lw_is_broad(&bug->needs)));
}

enum lw_response lw_response_to(const struct lw_known_bug *bug, const struct lw_cure *cure) {
  enum lw_response response = LW_NOT_TRIED;
  for (size_t i = 0; i < bug->record->cure_count; i++) {
    const struct lw_tried_cure *tried = &bug->record->cures[i];
    struct lw_cure own;
    if (lw_parse_cure(tried->change, &own) && own.change == cure->change &&
        (!lw_change_is(own.change, LW_OF_STEPS) ||
         lw_selectors_overlap(&own.selector, &cure->selector)))
      response = LW_MAX(response, tried->passes ? LW_CURED : LW_NOT_CURED);
  }
  return response;
}

bool lw_same_text(const char *a, const char *b) { return strcmp(a ? a : "", b ? b : "") == 0; }

static lw_change_set launch_needs(const struct lw_known_bug *bug) {
  return bug->needs.taken_by & ~lw_value_needs(&bug->needs);
}

bool lw_is_gone(const struct lw_known_bug *bug) {
  const struct lw_bug_record *record = bug->record;
  return record->fixed && bug->needs.site == LW_IN_STEP && record->failures == record->runs;
}

struct lw_case *lw_example_of(const struct lw_bug_record *record) {
  const char *text = record->case_text ? record->case_text : "";
  return lw_parse_case(text, strlen(text), &(struct lw_error){0});
}

struct lw_case *lw_example_for(const struct lw_device *device, const struct lw_bug_record *record) {
  if (!lw_same_text(record->stack, lw_stacks[device->stack]->name))
    return NULL;
  struct lw_case *written = lw_example_of(record);
  struct lw_case *c = written ? lw_lower_for(device, written) : NULL;
  lw_case_free(written);
  if (c && lw_device_accepts(device, c, &(struct lw_error){0}) &&
      lw_is_defined_on(device, c, &(struct lw_problem){0}))
    return c;
  lw_case_free(c);
  return NULL;
}

/* Whether a bug is only another way for the fault of a lone step to show: it needs such a step, and
 * all that the step's fault needs. */
static bool shows_fault_of(const struct lw_known_bug *bug, const struct lw_known_bug *lone) {
  const lw_change_set divergent = LW_CHANGE_BIT(LW_CURE_CONVERGE); /* which the selector has too */
  struct lw_case *c = lw_example_of(bug->record);
  bool has_step = c && lw_first_fit(&lone->needs.selector, NULL, c) < c->step_count;
  lw_case_free(c);
  struct lw_cure removal = {LW_CURE_PRECOMPUTE, lone->needs.selector};
  bool needs_step = bug->needs.site == LW_IN_STEP || lw_response_to(bug, &removal) == LW_CURED;
  return has_step && needs_step && !lw_value_needs(&lone->needs) &&
         !(launch_needs(lone) & ~divergent & ~launch_needs(bug)) &&
         lw_may_show_as(lone, bug->record->kind, bug->needs.while_compiling);
}

/* A compiler that loses lanes at a branch does so for any built-in that it treats as a barrier.
 * Which lanes it loses, and so what else an example needs, varies. */
static bool same_lone_step(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  const lw_change_set telling = LW_CHANGE_BIT(LW_CURE_CONVERGE) | LW_CHANGE_BIT(LW_CURE_OPTIMISE);
  if (a->needs.of_flow && b->needs.of_flow)
    return !((a->needs.taken_by ^ b->needs.taken_by) & telling);
  return a->record->kind == b->record->kind && launch_needs(a) == launch_needs(b) &&
         lw_value_needs(&a->needs) == lw_value_needs(&b->needs) &&
         lw_selectors_overlap(&a->needs.selector, &b->needs.selector);
}

/* Whether one bug's best cure works for the other, and none of its next is known not to. A reduced
 * case that lacks a kind of block does not need one, so a second cure that is of blocks must work
 * too. */
static bool shares_cures(const struct lw_known_bug *bug, const struct lw_known_bug *other) {
  bool shares = bug->telling.count;
  for (size_t i = 0; shares && i < bug->telling.count; i++) {
    const struct lw_cure *cure = &bug->telling.cures[i];
    enum lw_response response = lw_response_to(other, cure);
    shares = response == LW_CURED || (response == LW_NOT_TRIED && i &&
                                      (i > 1 || !lw_change_is(cure->change, LW_OF_BLOCKS)));
  }
  return shares;
}

/* What came of the other levels that optimise. An example may be at level 1 itself. */
static enum lw_response response_to_levels(const struct lw_known_bug *bug) {
  enum lw_response usual = lw_response_to(bug, &(struct lw_cure){.change = LW_CURE_OPTIMISE});
  return LW_MAX(usual, lw_response_to(bug, &(struct lw_cure){.change = LW_CURE_O1}));
}

/* Faults that another level of optimisation tells apart lie in different passes of the compiler,
 * unless much else speaks for one culprit. */
static bool differ_by_level(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  enum lw_response first = response_to_levels(a), second = response_to_levels(b);
  struct lw_selector culprit = culprit_of(a->record);
  bool evident =
      LW_MIN(weight_of(a->record, &culprit), weight_of(b->record, &culprit)) >= LW_TELLING_CURES;
  return first != LW_NOT_TRIED && second != LW_NOT_TRIED && first != second && !evident;
}

/* A fault in calling or returning shows after whatever parts the lanes inside the helper. Which
 * other changes to the culprit cure it depends on the steps around the call. A fault in passing a
 * shared array shows in any access to it. */
static bool same_helper(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  struct lw_selector first = culprit_of(a->record), second = culprit_of(b->record);
  bool of_shared =
      a->telling.cures[1].change == LW_CURE_GLOBAL && b->telling.cures[1].change == LW_CURE_GLOBAL;
  return lw_needs_helper(a) && lw_needs_helper(b) &&
         (of_shared || lw_selectors_overlap(&first, &second));
}

/* Whether the two examples have the same steps, of those with these operations. */
static bool examples_agree(const struct lw_known_bug *a, const struct lw_known_bug *b,
                           lw_op_set ops) {
  struct lw_case *first = lw_example_of(a->record), *second = lw_example_of(b->record);
  bool same =
      first && second && lw_has_steps_of(first, second, ops) && lw_has_steps_of(second, first, ops);
  lw_case_free(second);
  lw_case_free(first);
  return same;
}

static bool blames_flow(const struct lw_bug_record *record) {
  enum lw_op op;
  return record->op && lw_find_op(record->op, &op) && lw_ops[op].family == LW_FAMILY_CONTROL;
}

/* Where lanes go astray, the arithmetic in their blocks only shows that. */
static bool same_operations(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  lw_op_set ops = ~(lw_op_set)0;
  if (blames_flow(a->record) && blames_flow(b->record))
    ops &= ~lw_family_of(LW_OP_COPY) & ~lw_family_of(LW_OP_LOCAL_ID);
  return examples_agree(a, b, ops);
}

/* A fault that moving a load cures lies in that load, whatever arithmetic shows it. */
static bool same_arithmetic(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  const struct lw_cure moving = {LW_CURE_GLOBAL, {.ops = LW_ALL_ACCESSES}};
  struct lw_case *first = lw_example_of(a->record), *second = lw_example_of(b->record);
  struct lw_tail one = {0}, other = {0};
  if (first && second) {
    one = lw_tail_of(first);
    other = lw_tail_of(second);
  }
  bool same = one.producer && other.producer && lw_steps_are_alike(one.producer, other.producer) &&
              lw_steps_are_alike(one.consumer, other.consumer) &&
              (lw_response_to(a, &moving) == LW_CURED) == (lw_response_to(b, &moving) == LW_CURED);
  lw_case_free(second);
  lw_case_free(first);
  return same;
}

/* Something put after a step disturbs many faults. If that is all that is known of one, the blocks
 * and jumps around the step must say the rest. */
static bool is_only_disturbed(const struct lw_known_bug *bug) {
  enum lw_cure_change best = bug->telling.cures->change;
  return best >= LW_CURE_SYNC && best <= LW_CURE_STORE && !lw_is_of_code(&bug->telling, 1);
}

/* Whether one bug's best cure works for the other or, if it was not tried there, would change a
 * step that reduction could not take out of that one's example. */
static bool needs_culprit_of(const struct lw_known_bug *other, const struct lw_known_bug *bug) {
  const struct lw_cure *best = bug->telling.cures;
  enum lw_response response = bug->telling.count ? lw_response_to(other, best) : LW_NOT_CURED;
  struct lw_case *c = response == LW_NOT_TRIED ? lw_example_of(other->record) : NULL;
  bool has_step = c && lw_first_fit(&best->selector, NULL, c) < c->step_count;
  lw_case_free(c);
  return response == LW_CURED || has_step;
}

static bool is_cured_as(const struct lw_known_bug *other, const struct lw_known_bug *bug) {
  return lw_is_of_code(&bug->telling, 0) && lw_response_to(other, bug->telling.cures) == LW_CURED;
}

static bool is_cured_twice_as(const struct lw_known_bug *other, const struct lw_known_bug *bug) {
  return lw_is_of_code(&bug->telling, 1) && is_cured_as(other, bug) &&
         lw_response_to(other, &bug->telling.cures[1]) == LW_CURED;
}

/* Several faults can end at one assertion, so its words alone are not enough. And one fault can
 * change what a message goes on to say, such as the instruction that could not be selected. */
static bool same_abort(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  const char *first = a->record->signature, *second = b->record->signature;
  if (!lw_same_text(first, second))
    return lw_aborted_alike(first, second) && (is_cured_as(a, b) || is_cured_as(b, a));
  return needs_culprit_of(a, b) || needs_culprit_of(b, a) || same_operations(a, b);
}

static bool same_steps(const struct lw_known_bug *a, const struct lw_known_bug *b) {
  if (a->needs.aborts || b->needs.aborts)
    return a->needs.aborts && b->needs.aborts && same_abort(a, b);
  const lw_change_set unoptimised = LW_CHANGE_BIT(LW_CURE_OPTIMISE);
  if ((a->needs.taken_by ^ b->needs.taken_by) & unoptimised || differ_by_level(a, b))
    return false;
  if (lw_lies_in_arithmetic(a) && lw_lies_in_arithmetic(b) && same_arithmetic(a, b))
    return true;
  if (!lw_has_specific_cure(a) || !lw_has_specific_cure(b) || lw_lies_in_arithmetic(a) ||
      lw_lies_in_arithmetic(b))
    return lw_has_specific_cure(a) == lw_has_specific_cure(b) && same_operations(a, b);
  if ((is_only_disturbed(a) || is_only_disturbed(b)) &&
      !examples_agree(a, b, lw_family_of(LW_OP_IF)))
    return false;
  bool of_a = shares_cures(a, b), of_b = shares_cures(b, a);
  if (same_helper(a, b) || (of_a && of_b))
    return true;
  /* Of two examples with the same steps, one may have a further cure by luck. */
  return ((of_a && is_cured_twice_as(b, a)) || (of_b && is_cured_twice_as(a, b))) &&
         same_operations(a, b);
}

static bool lies_beyond(const struct lw_known_bug *bug, const struct lw_known_bug *other) {
  return *bug->needs.beyond.text && strcmp(bug->needs.beyond.text, other->record->id.text) == 0;
}

bool lw_same_cause(const struct lw_bug_record *first, const struct lw_bug_record *second) {
  struct lw_known_bug a, b;
  if (!lw_read_known_bug(first, &a) || !lw_read_known_bug(second, &b) || lies_beyond(&a, &b) ||
      lies_beyond(&b, &a) || !lw_same_text(first->family, second->family) ||
      !lw_same_text(first->component, second->component) ||
      !(lw_may_show_as(&a, second->kind, b.needs.while_compiling) ||
        lw_may_show_as(&b, first->kind, a.needs.while_compiling)) ||
      (first->kind == LW_KIND_COMPILE && !lw_refused_alike(first->signature, second->signature)))
    return false;
  if (a.needs.is_flaw)
    return true;
  for (int swapped = false; swapped <= true; swapped++) {
    const struct lw_known_bug *lone = swapped ? &b : &a, *other = swapped ? &a : &b;
    bool may_follow = other->needs.site == LW_IN_STEPS ||
                      (other->needs.site == LW_IN_STEP && lw_is_broad(&lone->needs));
    if (lone->needs.site == LW_IN_STEP && may_follow && shows_fault_of(other, lone))
      return true;
  }
  if (a.needs.site != b.needs.site)
    return false;
  if (a.needs.site == LW_IN_STEP)
    return same_lone_step(&a, &b);
  if (a.needs.site == LW_IN_STEPS)
    return same_steps(&a, &b);
  const lw_change_set rows = LW_CHANGE_BIT(LW_CURE_FLATTEN);
  return lw_is_of_sizes(a.needs.site) || (a.needs.taken_by & b.needs.taken_by & rows) ||
         a.needs.taken_by == b.needs.taken_by;
}

/* Whether the case has a step that a cure would change, or might on other inputs. */
static bool selects_a_step(const struct lw_cure *cure, const struct lw_device *device,
                           const struct lw_case *c) {
  if (!lw_change_is(cure->change, LW_STEERS | LW_OF_BLOCKS))
    return !lw_change_is(cure->change, LW_OF_STEPS) ||
           lw_first_fit(&cure->selector, device, c) < c->step_count;
  struct lw_case *cured = lw_apply_cure(cure, device, c, NULL);
  bool changes = cured;
  lw_case_free(cured);
  return changes;
}

bool lw_may_meet(const struct lw_device *device, const struct lw_case *c,
                 const struct lw_bug_record *record) {
  const struct lw_dialect *dialect = lw_dialect_of(device);
  struct lw_known_bug bug;
  unsigned width = lw_known_width(device, c);
  if (!width)
    width = device->any_width ? c->shape[0] : dialect->width;
  if (!lw_read_known_bug(record, &bug) || bug.needs.is_flaw ||
      !lw_launch_has(&bug.needs, dialect, c, width))
    return false;
  if (bug.needs.site == LW_IN_STEP)
    return lw_first_fit(&bug.needs.selector, device, c) < c->step_count;
  if (bug.needs.site != LW_IN_STEPS)
    return bug.needs.taken_by && lw_case_is_mapped(c);
  bool has_all = bug.telling.count;
  for (size_t i = 0; has_all && i < LW_MIN(bug.telling.count, 2); i++)
    has_all = selects_a_step(&bug.telling.cures[i], device, c);
  return has_all;
}

struct lw_case *lw_avoiding(const struct lw_device *device, const struct lw_case *c,
                            const struct lw_bug_record *record) {
  struct lw_known_bug bug;
  if (!lw_may_meet(device, c, record) || !lw_read_known_bug(record, &bug))
    return NULL;
  for (size_t i = 0; i < bug.telling.count; i++) {
    const struct lw_cure *cure = &bug.telling.cures[i];
    if (!lw_change_is(cure->change, LW_STEERS) || lw_change_is(cure->change, LW_OF_LAUNCH))
      continue;
    struct lw_case *cured = lw_apply_cure(cure, device, c, NULL);
    bool named =
        *bug.needs.selector.name.text; /* if not, another spelling still fits the selector */
    if (cured && !(named && lw_may_meet(device, cured, record)))
      return cured;
    lw_case_free(cured);
  }
  return NULL;
}
