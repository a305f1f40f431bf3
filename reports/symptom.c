/* How an attempt failed, and whether two failed in the same way. */
#include "reports/symptom.h"

#include "devices/worker/log.h"

#include <stdlib.h>
#include <string.h>

bool lw_is_built_in(enum lw_op op) {
  return lw_is_collective(op) || lw_ops[op].family == LW_FAMILY_QUERY || lw_has(op, LW_MAPPED) ||
         op == LW_OP_ATOMIC || lw_ops[op].family == LW_FAMILY_TILE;
}

static unsigned suspicion(const struct lw_case *c, size_t index) {
  const struct lw_step *step = &c->steps[index];
  if (lw_is_built_in(step->op))
    return 5 + lw_is_tested(step->op);
  if (lw_is_tested(step->op) || step->op == LW_OP_BARRIER)
    return 3 + (step->op == LW_OP_BARRIER);
  if (step->op == LW_OP_OBSERVE || lw_has(step->op, LW_CLOSES))
    return 0;
  return 1 + (lw_ops[step->op].family != LW_FAMILY_PLACE);
}

static void guess_blame(const struct lw_case *c, struct lw_symptom *symptom) {
  unsigned most = 1;
  for (size_t i = 0; i < c->step_count; i++) {
    if (suspicion(c, i) < most)
      continue;
    most = suspicion(c, i);
    symptom->blamed = i;
    symptom->op = c->steps[i].op;
    symptom->mask = c->steps[i].flow == LW_VARYING ? LW_MASK_HOLED : LW_MASK_FULL;
  }
}

static bool read_verdict(const struct lw_verdict *verdict, struct lw_symptom *symptom) {
  if (verdict->width_known)
    symptom->mapping = verdict->mapping;
  if (symptom->aspect == LW_EVENNESS) {
    symptom->wrong_width = verdict->wrong_width;
    return verdict->uneven.text[0];
  }
  if (verdict->ruling != LW_ILLEGAL && verdict->ruling != LW_UNPORTABLE)
    return false;
  const struct lw_difference *difference = &verdict->difference;
  const struct lw_snapshot *expected = &difference->expected;
  symptom->kind = verdict->ruling == LW_ILLEGAL ? LW_KIND_WRONG : LW_KIND_UNPORTABLE;
  symptom->blamed = difference->blamed;
  symptom->op = difference->op;
  symptom->of_flow = lw_ops[difference->op].family == LW_FAMILY_CONTROL;
  symptom->mask = difference->mask;
  if (difference->op == LW_OP_SUBGROUP_ID && difference->blamed == symptom->seen)
    symptom->mapping.width = 0; /* the report was no mapping */
  symptom->launch = expected->launch;
  symptom->group = expected->group;
  symptom->turn = expected->turn;
  if (expected->count)
    symptom->seen = expected->step;
  for (size_t item = expected->count; !expected->of_cells && item-- > 0;)
    if (difference->wrong[item])
      symptom->item = item;
  return true;
}

bool lw_find_symptom(const struct lw_attempt *attempt, enum lw_aspect aspect,
                     struct lw_symptom *symptom) {
  *symptom = (struct lw_symptom){.kind = LW_KIND_WRONG,
                                 .aspect = aspect,
                                 .blamed = attempt->c->step_count,
                                 .op = LW_OP_SUBGROUP_ID,
                                 .mask = LW_MASK_FULL,
                                 .seen = attempt->c->step_count};
  if (lw_ran(attempt->outcome))
    return read_verdict(&attempt->verdict, symptom);
  switch (attempt->outcome.status) {
  case LW_REFUSED:
    symptom->kind = LW_KIND_COMPILE;
    break;
  case LW_CRASHED:
    symptom->kind = LW_KIND_CRASH;
    break;
  case LW_HUNG:
    symptom->kind = LW_KIND_HANG;
    break;
  default:
    return false;
  }
  symptom->while_compiling = lw_while_compiling(attempt->outcome);
  symptom->aborts = lw_aborts_with_message(attempt->log);
  symptom->is_flaw = lw_has_only_flaw(attempt);
  symptom->compiler = attempt->outcome.compiler;
  if (symptom->kind != LW_KIND_HANG) {
    lw_plain_words(attempt->log, symptom->words, sizeof symptom->words);
    lw_quote_log(attempt->log, symptom->quoted, sizeof symptom->quoted);
  }
  guess_blame(attempt->c, symptom);
  return aspect == LW_RESULTS;
}

/* A log may hold several errors, in an order that changes as a kernel shrinks. */
static bool some_line_says(const char *log, const struct lw_symptom *like) {
  char words[sizeof like->words];
  for (const char *line = log ? log : "";; line++) {
    lw_words_of_line(line, words, sizeof words);
    if (strcmp(words, like->words) == 0)
      return true;
    if (!(line = strchr(line, '\n')))
      return false;
  }
}

bool lw_fails_like(const struct lw_attempt *attempt, const struct lw_symptom *like,
                   struct lw_symptom *symptom) {
  if (!lw_find_symptom(attempt, like->aspect, symptom) || symptom->kind != like->kind ||
      symptom->wrong_width != like->wrong_width)
    return false;
  if (lw_is_judged(like->kind))
    return symptom->op == like->op || (!lw_is_built_in(symptom->op) && !lw_is_built_in(like->op));
  memcpy(symptom->words, like->words, sizeof symptom->words);
  return symptom->while_compiling == like->while_compiling && symptom->compiler == like->compiler &&
         (!like->words[0] || some_line_says(attempt->log, like));
}
