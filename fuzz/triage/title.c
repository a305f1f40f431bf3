/* What a failure is called: as it is first seen, and once its cures are known. */
#include "fuzz/triage/title.h"

#include "devices/runners/reference/reference.h"
#include "devices/worker/log.h"
#include "fuzz/reduce/conditions.h"
#include "sim/case/real.h"

#include <stdlib.h>
#include <string.h>

static char *title_of_sizes(const struct lw_symptom *symptom) {
  return lw_format(symptom->wrong_width
                       ? "a kernel does not run at the subgroup size that it requires"
                       : "a subgroup other than the last is short");
}

static bool stops_compiler(const struct lw_symptom *symptom) {
  return symptom->while_compiling && symptom->kind != LW_KIND_COMPILE;
}

static bool is_undefined(const struct lw_symptom *symptom) {
  return symptom->kind == LW_KIND_CRASH && !symptom->while_compiling &&
         strncmp(symptom->words, LW_UNDEFINED_WORDS " ", strlen(LW_UNDEFINED_WORDS " ")) == 0;
}

/* The verb, and the compiler that is blamed. */
static void write_predicate(FILE *to, const struct lw_symptom *symptom, bool plural) {
  static const char *const verbs[LW_KINDS][2] = {
      [LW_KIND_WRONG] = {"is wrong", "are wrong"},
      [LW_KIND_CRASH] = {"crashes", "crash"},
      [LW_KIND_HANG] = {"hangs", "hang"},
      [LW_KIND_COMPILE] = {"does not compile", "do not compile"},
      [LW_KIND_UNPORTABLE] = {"does not run in lockstep", "do not run in lockstep"}};
  if (is_undefined(symptom))
    fprintf(to, " %s compiled to code with undefined behaviour", plural ? "are" : "is");
  else if (symptom->is_flaw)
    fprintf(to, " %s compiled to invalid SPIR-V", plural ? "are" : "is");
  else
    fprintf(to, " %s", verbs[symptom->kind][plural]);
  if (symptom->compiler || stops_compiler(symptom))
    fprintf(to, "%s %s", stops_compiler(symptom) ? "" : " with",
            symptom->compiler ? symptom->compiler : "the compiler");
}

static void set_text(char **field, char *text) {
  free(*field);
  *field = text;
}

bool lw_refused_alike(const char *a, const char *b) {
  char *first = lw_without_identifiers(lw_format("%s", a ? a : ""));
  char *second = lw_without_identifiers(lw_format("%s", b ? b : ""));
  bool alike = strcmp(first, second) == 0;
  free(second);
  free(first);
  return alike;
}

bool lw_aborted_alike(const char *a, const char *b) {
  enum { OPENING_WORDS = 5 }; /* of which the first is the kind of failure */
  size_t length = 0;
  for (int word = 0; a && word < OPENING_WORDS; word++)
    length += strspn(a + length, " ") + strcspn(a + length + strspn(a + length, " "), " ");
  return a && b && strncmp(a, b, length) == 0 && strchr(" ", b[length]);
}

static char *guessed_title(const char *subject, const struct lw_symptom *symptom,
                           const char *before, const char *rest) {
  char *title;
  FILE *to = lw_open_text(&title, NULL);
  fputs(subject, to);
  write_predicate(to, symptom, false);
  fprintf(to, "%s%s", *rest ? before : "", rest);
  fclose(to);
  return title;
}

static void guess_from_words(const struct lw_symptom *symptom, struct lw_mismatch *mismatch) {
  set_text(&mismatch->signature,
           lw_format("%s%s%s%s%s%s", lw_kind_names[symptom->kind],
                     stops_compiler(symptom) ? " while compiling" : "",
                     symptom->compiler ? " with " : "", symptom->compiler ? symptom->compiler : "",
                     symptom->words[0] ? ": " : "", symptom->words));
  char *cause = lw_format("? %s", mismatch->signature);
  set_text(&mismatch->cause,
           symptom->kind == LW_KIND_COMPILE ? lw_without_identifiers(cause) : cause);
  const char *cause_alone = is_undefined(symptom) ? strstr(symptom->quoted, ": ") : NULL;
  set_text(&mismatch->title, guessed_title("a kernel", symptom, ": ",
                                           cause_alone ? cause_alone + 2 : symptom->quoted));
}

static void guess_from_blame(const struct lw_case *c, const struct lw_dialect *dialect,
                             const struct lw_symptom *symptom, struct lw_mismatch *mismatch) {
  const struct lw_step *step = symptom->blamed < c->step_count ? &c->steps[symptom->blamed] : NULL;
  unsigned width = symptom->mapping.width;
  bool divergent = lw_step_conditions(c, symptom) & LW_BIT(LW_IF_DIVERGENT);
  bool is_short = lw_case_conditions(c, dialect, width) & LW_BIT(LW_IF_SHORT);
  struct lw_word subject = {"the lane mapping"};
  if (step && lw_ops[step->op].family == LW_FAMILY_CONTROL)
    subject = (struct lw_word){"control flow"};
  else if (step)
    subject = lw_step_name(&(struct lw_step){.op = step->op, .scope = step->scope});
  set_text(&mismatch->cause, lw_format("? %s%s", subject.text,
                                       divergent  ? " +divergent"
                                       : is_short ? " +short"
                                                  : ""));
  set_text(&mismatch->title, guessed_title(subject.text, symptom, " ",
                                           divergent  ? "in divergent flow"
                                           : is_short ? "in a group with a short subgroup"
                                                      : ""));
  set_text(&mismatch->signature, lw_format("%s %s %s %s %s", lw_kind_names[symptom->kind],
                                           step ? lw_step_name(step).text : "mapping",
                                           step ? lw_type_name(step->type).text : "u32",
                                           lw_mask_class_name(symptom->mask),
                                           lw_shape_class_name(lw_shape_class(c->shape, width))));
}

void lw_guess_cause(const struct lw_case *c, const struct lw_dialect *dialect,
                    const struct lw_symptom *symptom, struct lw_mismatch *mismatch) {
  if (!lw_is_judged(symptom->kind))
    return guess_from_words(symptom, mismatch);
  if (symptom->aspect == LW_RESULTS)
    return guess_from_blame(c, dialect, symptom, mismatch);
  set_text(&mismatch->signature,
           lw_format(symptom->wrong_width ? LW_WIDTH_SIGNATURE : LW_UNEVEN_SIGNATURE));
  set_text(&mismatch->cause,
           lw_format(symptom->wrong_width ? "subgroup width" : "uneven subgroups"));
  set_text(&mismatch->title, title_of_sizes(symptom));
}

/* If a count or an index is off by one in every wrong lane, says which way; else NULL. */
static const char *off_by_one(const struct lw_diagnosis *diagnosis) {
  const struct lw_mismatch *example = diagnosis->example;
  const struct lw_snapshot *expected = &example->expected;
  if (diagnosis->failure->symptom.kind != LW_KIND_WRONG || !example->wrong ||
      lw_ops[diagnosis->failure->symptom.op].family != LW_FAMILY_PLACE ||
      expected->type.scalar != LW_U32 || diagnosis->failure->symptom.op == LW_OP_SUBGROUP_SIZE)
    return NULL;
  bool small = true, large = true;
  for (size_t i = 0; i < expected->count; i++) {
    small &= !example->wrong[i] || example->observed[i] + 1 == expected->bits[i];
    large &= !example->wrong[i] || example->observed[i] == expected->bits[i] + 1;
  }
  return small == large ? NULL : small ? "is one too small" : "is one too large";
}

static const char *relatives_of(const struct lw_diagnosis *diagnosis, const struct lw_step *step) {
  bool group = step->scope == LW_SCOPE_GROUP;
  if (diagnosis->reach == LW_REACHES_SCOPE)
    return group ? "work-group collectives" : "subgroup operations";
  switch (lw_ops[step->op].family) {
  case LW_FAMILY_VOTE:
    return "votes";
  case LW_FAMILY_MOVE:
    return "shuffles";
  case LW_FAMILY_FOLD:
    return "reductions and scans";
  default:
    return "operations on lane masks";
  }
}

static void write_lone_step(FILE *to, const struct lw_diagnosis *diagnosis) {
  const struct lw_failure *failure = diagnosis->failure;
  const struct lw_selector *selector = &diagnosis->needs.selector;
  const struct lw_step *step = &failure->c->steps[failure->symptom.blamed];
  bool plural = diagnosis->reach != LW_REACHES_OPERATION;
  fputs(lw_step_title(diagnosis->device, failure->c, failure->symptom.blamed).text, to);
  if (plural && *selector->name.text)
    fprintf(to, " and other built-ins of %s", selector->name.text);
  else if (plural)
    fprintf(to, " and other %s", relatives_of(diagnosis, step));
  if (selector->scalars || (selector->where & LW_AT_VECTOR))
    fprintf(to, " on %s%s%s", selector->where & LW_AT_VECTOR ? "vectors" : "",
            selector->scalars && (selector->where & LW_AT_VECTOR) ? " of " : "",
            lw_list_scalars(selector->scalars, " and ").text);
  if (!plural && off_by_one(diagnosis))
    fprintf(to, " %s", off_by_one(diagnosis));
  else
    write_predicate(to, &failure->symptom, plural);
}

/* The step that the title names first, or else the case's step_count. Where several steps are
 * needed, the one blamed may only show the fault. */
static size_t subject_of(const struct lw_diagnosis *diagnosis) {
  const struct lw_symptom *symptom = &diagnosis->failure->symptom;
  bool named = diagnosis->needs.site == LW_IN_STEP ||
               (lw_is_judged(symptom->kind) && lw_is_built_in(symptom->op) && !symptom->of_flow);
  return named ? symptom->blamed : diagnosis->failure->c->step_count;
}

static void write_steps(FILE *to, const struct lw_diagnosis *diagnosis) {
  const struct lw_failure *failure = diagnosis->failure;
  if (subject_of(diagnosis) < failure->c->step_count)
    fprintf(to, "a result that depends on %s",
            lw_step_title(diagnosis->device, failure->c, subject_of(diagnosis)).text);
  else if (!lw_is_judged(failure->symptom.kind))
    fputs("a kernel", to);
  else
    fputs(failure->symptom.of_flow ? "control flow" : "a result", to);
  write_predicate(to, &failure->symptom, false);
}

static char *cause_of(const struct lw_diagnosis *diagnosis, const struct lw_cure *cure) {
  const struct lw_failure *failure = diagnosis->failure;
  bool seen = failure->symptom.mapping.width || lw_known_width(diagnosis->device, failure->c);
  if (cure->change == LW_CURE_PAD && (!seen || lw_lanes(failure->c) > failure->c->shape[0]))
    return lw_format("when the size along x is no multiple of %u", failure->mapping.width);
  return lw_cure_cause(cure, diagnosis->device, failure->c, subject_of(diagnosis));
}

/* A title names all that the fault needs. Where several steps are needed, it starts with the cause
 * that the most specific cure points to, and has the next too if either is a kind of block. */
static bool is_worth_naming(const struct lw_diagnosis *diagnosis, size_t index) {
  const struct lw_needs *needs = &diagnosis->needs;
  enum lw_cure_change change = diagnosis->passing[index].change;
  if (needs->taken_by & LW_CHANGE_BIT(change))
    return true;
  const struct lw_cure *telling = diagnosis->telling.cures;
  if (needs->site == LW_IN_STEPS && index == 0)
    return change != LW_CURE_OPTIMISE;
  if (needs->site == LW_IN_STEPS)
    return lw_is_of_code(&diagnosis->telling, 1) && change == telling[1].change &&
           lw_same_selector(&diagnosis->passing[index].selector, &telling[1].selector) &&
           (lw_change_is(telling[0].change, LW_OF_BLOCKS) || lw_change_is(change, LW_OF_BLOCKS));
  return change == LW_CURE_GLOBAL || (change == LW_CURE_ANY_WIDTH && !needs->taken_by);
}

/* With no cure to go by, the title names the first barrier, built-in or access that the example
 * needs. */
static void write_needed_step(FILE *to, const struct lw_diagnosis *diagnosis) {
  const struct lw_case *c = diagnosis->failure->c;
  for (size_t i = 0; i < c->step_count; i++) {
    enum lw_op op = c->steps[i].op;
    if (i != subject_of(diagnosis) && (op == LW_OP_BARRIER || lw_is_tested(op))) {
      fprintf(to, " in a kernel with %s", lw_step_title(diagnosis->device, c, i).text);
      return;
    }
  }
}

char *lw_title_of(const struct lw_diagnosis *diagnosis) {
  const struct lw_needs *needs = &diagnosis->needs;
  if (lw_is_of_sizes(needs->site))
    return title_of_sizes(&diagnosis->failure->symptom);
  char *title;
  FILE *to = lw_open_text(&title, NULL);
  if (needs->site == LW_IN_MAPPING)
    fputs("the lanes' subgroup and lane ids are wrong", to);
  else
    (needs->site == LW_IN_STEP ? write_lone_step : write_steps)(to, diagnosis);
  const char *before = " ";
  for (size_t i = 0; i < diagnosis->passing_count; i++) {
    const struct lw_cure *cure = &diagnosis->passing[i];
    char *cause = is_worth_naming(diagnosis, i) ? cause_of(diagnosis, cure) : NULL;
    if (cause && *cause) {
      fprintf(to, "%s%s", before, cause);
      before = needs->site == LW_IN_STEPS ? " and " : ", ";
    }
    free(cause);
  }
  if (needs->site == LW_IN_STEPS && !diagnosis->passing_count &&
      lw_is_judged(diagnosis->failure->symptom.kind))
    write_needed_step(to, diagnosis);
  fclose(to);
  return title;
}
