/* Applies the changes of cures.def, and words them. */
#include "fuzz/cures/passes.h"
#include "reports/repro/wording.h"
#include "reports/symptom.h"

#include <stdlib.h>
#include <string.h>

static const struct change_row {
  const char *name;
  lw_cure_pass *pass;
  int argument;
  unsigned traits;
  const char *cause;
  const char *workaround;
} changes[LW_CURE_CHANGES] = {
#define CHANGE(id, name, pass, ...) {name, lw_cure_##pass, __VA_ARGS__},
#define IMPLIES(id, others)
#include "fuzz/cures/cures.def"
};

bool lw_change_implies(enum lw_cure_change change, enum lw_cure_change other) {
  static const lw_change_set implied[LW_CURE_CHANGES] = {
#define CHANGE(...)
#define IMPLIES(id, others) [LW_CURE_##id] = (others),
#include "fuzz/cures/cures.def"
  };
  return implied[change] & LW_CHANGE_BIT(other);
}

bool lw_change_is(enum lw_cure_change change, unsigned traits) {
  return changes[change].traits & traits;
}

const char *lw_change_name(enum lw_cure_change change) { return changes[change].name; }

struct lw_case *lw_apply_cure(const struct lw_cure *cure, const struct lw_device *device,
                              const struct lw_case *c, const struct lw_mapping *mapping) {
  const struct change_row *row = &changes[cure->change];
  bool *chosen = lw_alloc(c->step_count + 1, sizeof *chosen);
  for (size_t i = 0; i < c->step_count; i++)
    chosen[i] = !(row->traits & LW_OF_STEPS) || lw_selector_fits(&cure->selector, device, c, i);
  struct lw_curing curing = {device, mapping, c, chosen, row->argument, lw_case_copy(c)};
  struct lw_error error;
  bool cured = row->pass(&curing) && lw_validate(curing.to, &error) &&
               lw_device_accepts(device, curing.to, &error);
  free(chosen);
  if (cured)
    return curing.to;
  lw_case_free(curing.to);
  return NULL;
}

char *lw_cure_text(const struct lw_cure *cure) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  fputs(changes[cure->change].name, to);
  if (lw_change_is(cure->change, LW_OF_STEPS)) {
    fputc(' ', to);
    lw_write_selector(to, &cure->selector);
  }
  fclose(to);
  return text;
}

bool lw_parse_cure(const char *text, struct lw_cure *cure) {
  size_t length = strcspn(text, " ");
  for (*cure = (struct lw_cure){0}; cure->change < LW_CURE_CHANGES; cure->change++) {
    const char *name = changes[cure->change].name;
    if (strlen(name) != length || strncmp(name, text, length) != 0)
      continue;
    if (!lw_change_is(cure->change, LW_OF_STEPS))
      return !text[length];
    return text[length] && lw_parse_selector(text + length + 1, &cure->selector);
  }
  return false;
}

struct lw_identifier lw_step_title(const struct lw_device *device, const struct lw_case *c,
                                   size_t index) {
  const struct lw_step *step = &c->steps[index];
  struct lw_identifier name = {""};
  if (lw_is_built_in(step->op) && !lw_is_tile(step))
    name = lw_built_in_of(device, c, index);
  if (step->op == LW_OP_CONVERT)
    snprintf(name.text, sizeof name.text, "the conversion of %s to %s",
             lw_scalar_name(step->type.scalar), lw_scalar_name(step->wanted.scalar));
  else if (lw_ops[step->op].family == LW_FAMILY_ARITHMETIC && !step->declares)
    name = (struct lw_identifier){"an assignment"};
  else if (lw_arithmetic_words(step->op))
    snprintf(name.text, sizeof name.text, "%s on %s", lw_arithmetic_words(step->op),
             lw_type_name(step->type).text);
  else if (step->op == LW_OP_EXIT)
    snprintf(name.text, sizeof name.text, "a %s return",
             step->flow == LW_SAME_IN_GROUP ? "uniform" : "divergent");
  else if (!*name.text)
    snprintf(name.text, sizeof name.text, "%s", lw_step_name(step).text);
  return name;
}

/* The step that the words name is the first that the cure changes all by itself. */
static size_t changed_step(const struct lw_cure *cure, const struct lw_device *device,
                           const struct lw_case *c) {
  const struct change_row *row = &changes[cure->change];
  size_t named = lw_first_fit(&cure->selector, device, c);
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, lw_lanes(c), lw_default_width(c, lw_dialect_of(device)));
  bool *chosen = lw_alloc(c->step_count + 1, sizeof *chosen);
  bool changed = false;
  for (size_t i = named; i < c->step_count && !changed; chosen[i++] = false) {
    chosen[i] = lw_selector_fits(&cure->selector, device, c, i);
    struct lw_curing curing = {device, &mapping, c, chosen, row->argument, lw_case_copy(c)};
    changed = row->pass(&curing);
    named = changed ? i : named;
    lw_case_free(curing.to);
  }
  free(chosen);
  return named;
}

/* The step `subject` has been named already, so the words neither repeat it nor confuse another
 * step with it. */
static char *worded(const char *words, const struct lw_cure *cure, const struct lw_device *device,
                    const struct lw_case *c, size_t subject) {
  static const char with[] = "with $";
  const char *mark = strchr(words, '$');
  if (!mark)
    return lw_format("%s", words);
  size_t index = changed_step(cure, device, c);
  if (index == c->step_count)
    return lw_format("%.*sthe step%s", (int)(mark - words), words, mark + 1);
  if (index == subject && strncmp(words, with, strlen(with)) == 0)
    return lw_format("%s", mark + 1 + (mark[1] == ' '));
  struct lw_identifier name = lw_step_title(device, c, index);
  bool namesake = subject < c->step_count && index != subject &&
                  strcmp(name.text, lw_step_title(device, c, subject).text) == 0;
  return lw_format("%.*s%s%s%s", (int)(mark - words), words, namesake ? "another " : "", name.text,
                   mark + 1);
}

char *lw_cure_cause(const struct lw_cure *cure, const struct lw_device *device,
                    const struct lw_case *c, size_t subject) {
  return worded(changes[cure->change].cause, cure, device, c, subject);
}

char *lw_cure_workaround(const struct lw_cure *cure, const struct lw_device *device,
                         const struct lw_case *c) {
  return worded(changes[cure->change].workaround, cure, device, c, c->step_count);
}
