/* What a bug needs in order to show. */
#include "fuzz/triage/needs.h"

#include "fuzz/reduce/conditions.h"

#include <stdlib.h>
#include <string.h>

#define CURE(id) LW_CHANGE_BIT(LW_CURE_##id)

/* Databases and files of known bugs hold these words, so they never change. */
static const char *const site_words[LW_SITES] = {"in", "steps", "mapping", "evenness", "width"};
static const char compiling[] = "compiling", flaw[] = "flaw", aborts[] = "aborts", flow[] = "flow",
                  beyond[] = "beyond", fingerprint[] = "fingerprint";
static const struct {
  const char *word;
  unsigned condition; /* that a case must have, if the need is of its launch */
} needs_by_change[LW_CURE_CHANGES] = {
    [LW_CURE_NAN] = {"nan", 0},
    [LW_CURE_INFINITY] = {"infinity", 0},
    [LW_CURE_MINUS_ZERO] = {"minus_zero", 0},
    [LW_CURE_SUBNORMAL] = {"subnormal", 0},
    [LW_CURE_NEGATIVE] = {"negative", 0},
    [LW_CURE_TRUTH] = {"integer_predicate", 0},
    [LW_CURE_LARGE] = {"large", 0},
    [LW_CURE_CONVERGE] = {"divergent", 0},
    [LW_CURE_FLATTEN] = {"rows", LW_BIT(LW_IF_ROWS)},
    [LW_CURE_PAD] = {"short", LW_BIT(LW_IF_SHORT)},
    [LW_CURE_NARROW] = {"wide", LW_BIT(LW_IF_WIDE)},
    [LW_CURE_ONE_SUBGROUP] = {"subgroups", LW_BIT(LW_IF_SUBGROUPS)},
    [LW_CURE_OPTIMISE] = {"unoptimised", LW_BIT(LW_IF_LEVEL)},
};

lw_change_set lw_needs_among(lw_change_set passing, const struct lw_case *example) {
  if (passing & (CURE(FLATTEN) | CURE(PAD))) /* cutting a group down takes those away too */
    passing &= ~CURE(ONE_SUBGROUP);
  if (example->optimise != 0)
    passing &= ~CURE(OPTIMISE);
  lw_change_set needs = 0;
  bool has_values = false;
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++) {
    bool of_values = lw_change_is(change, LW_OF_VALUES);
    if (!(passing & LW_CHANGE_BIT(change)) || !needs_by_change[change].word ||
        (of_values && has_values))
      continue;
    needs |= LW_CHANGE_BIT(change);
    has_values |= of_values;
  }
  return needs;
}

lw_change_set lw_value_needs(const struct lw_needs *needs) {
  const lw_change_set extremes = CURE(NEGATIVE) | CURE(TRUTH) | CURE(LARGE);
  if (needs->taken_by & extremes)
    return extremes;
  return needs->taken_by & (CURE(NAN) | CURE(INFINITY) | CURE(MINUS_ZERO) | CURE(SUBNORMAL));
}

bool lw_launch_has(const struct lw_needs *needs, const struct lw_dialect *dialect,
                   const struct lw_case *c, unsigned width) {
  unsigned has = lw_case_conditions(c, dialect, width);
  if (c->optimise != 0)
    has &= ~LW_BIT(LW_IF_LEVEL);
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++)
    if ((needs->taken_by & LW_CHANGE_BIT(change)) && (needs_by_change[change].condition & ~has))
      return false;
  return true;
}

char *lw_needs_text(const struct lw_needs *needs) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  if (needs->while_compiling)
    fprintf(to, "%s ", compiling);
  if (needs->is_flaw)
    fprintf(to, "%s ", flaw);
  if (needs->aborts)
    fprintf(to, "%s ", aborts);
  if (needs->of_flow)
    fprintf(to, "%s ", flow);
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++)
    if (needs->taken_by & LW_CHANGE_BIT(change))
      fprintf(to, "%s ", needs_by_change[change].word);
  fputs(site_words[needs->site], to);
  if (needs->site == LW_IN_STEP) {
    fputc(' ', to);
    lw_write_selector(to, &needs->selector);
  }
  if (*needs->beyond.text)
    fprintf(to, "; %s %s", beyond, needs->beyond.text);
  if (needs->fingerprint.key) {
    fprintf(to, "; %s ", fingerprint);
    lw_write_fingerprint(to, &needs->fingerprint);
  }
  fclose(to);
  return text;
}

/* Moves past a word and the space after it, if the text starts with those. */
static bool skip_word(const char **text, const char *word) {
  bool found = word && strncmp(*text, word, strlen(word)) == 0 && (*text)[strlen(word)] == ' ';
  *text += found ? strlen(word) + 1 : 0;
  return found;
}

static bool parse_first_clause(const char *text, struct lw_needs *needs) {
  *needs = (struct lw_needs){.while_compiling = skip_word(&text, compiling)};
  needs->is_flaw = skip_word(&text, flaw);
  needs->aborts = skip_word(&text, aborts);
  needs->of_flow = skip_word(&text, flow);
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++)
    needs->taken_by |= skip_word(&text, needs_by_change[change].word) ? LW_CHANGE_BIT(change) : 0;
  if (skip_word(&text, site_words[LW_IN_STEP]))
    return lw_parse_selector(text, &needs->selector);
  for (needs->site = LW_IN_STEPS; needs->site < LW_SITES; needs->site++)
    if (strcmp(text, site_words[needs->site]) == 0)
      return true;
  return false;
}

static bool parse_clause(const char *text, struct lw_needs *needs) {
  text += strspn(text, " ");
  if (skip_word(&text, fingerprint))
    return lw_parse_fingerprint(text, &needs->fingerprint);
  return skip_word(&text, beyond) && snprintf(needs->beyond.text, sizeof needs->beyond.text, "%s",
                                              text) == sizeof needs->beyond.text - 1;
}

bool lw_parse_needs(const char *text, struct lw_needs *needs) {
  char *copy = lw_format("%s", text ? text : ""), *rest = copy;
  bool valid = parse_first_clause(strsep(&rest, ";"), needs);
  while (valid && rest)
    valid = parse_clause(strsep(&rest, ";"), needs);
  free(copy);
  return valid;
}
