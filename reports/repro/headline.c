/* Makes a report's title from the outline of its case. */
#include "reports/repro/headline.h"

#include "devices/languages/text.h"
#include "reports/repro/case_program.h"
#include "reports/store/evidence.h"
#include "reports/symptom.h"
#include "sim/case/analyse.h"
#include "sim/case/instrument.h"
#include "sim/case/real.h"
#include "sim/case/text.h"

#include <ctype.h>
#include <stdlib.h>

#define TEXT(...) lw_string(&outline->wording->arena, __VA_ARGS__)

enum { MOST_LANDMARKS = 3, MOST_BLOCKS = 3, MANY_PARAMETERS = 32 };

struct outline {
  struct lw_wording *wording;
  const struct lw_case *c;
  bool *ran;      /* by step; for one that opens a block, whether a lane entered that */
  size_t subject; /* the step that the title starts with, or the case's step_count */
};

static void note_step(void *context, const struct lw_snapshot *snapshot, uint64_t conflicts) {
  (void)conflicts;
  for (size_t i = 0; i < snapshot->count; i++)
    ((bool *)context)[snapshot->step] |= snapshot->state[i] != LW_ABSENT;
}

static bool starts_construct(const struct lw_step *step) {
  return lw_has(step->op, LW_OPENS) && !lw_has(step->op, LW_CLOSES);
}

/* The values from outside that a helper reads. */
static size_t count_parameters(const struct lw_case *c, size_t call) {
  bool *seen = lw_alloc(c->variable_count, sizeof *seen);
  size_t count = 0;
  for (const struct lw_step *step = c->steps + call; step < c->steps + c->steps[call].end; step++) {
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++) {
      lw_ref ref = step->operand[k].variable;
      count += ref && !seen[ref];
      seen[ref] = true;
    }
    seen[step->result] |= step->declares;
  }
  free(seen);
  return count;
}

static const char *helper_words(const struct outline *outline, size_t call) {
  size_t count = count_parameters(outline->c, call);
  const char *words = outline->c->steps[call].operand[0].bits ? "a helper function"
                                                              : "a function that is not inlined";
  return count > MANY_PARAMETERS ? TEXT("%s and has over %d parameters", words, MANY_PARAMETERS)
                                 : words;
}

static const char *loop_words(const struct lw_case *c, size_t loop) {
  const struct lw_step *step = &c->steps[loop];
  for (size_t i = loop + 1; i < step->end; i++) {
    if (c->steps[i].op == LW_OP_BREAK)
      return "a loop with a break";
    i = c->steps[i].op == LW_OP_FOR ? c->steps[i].end : i;
  }
  return c->variables[step->operand[0].variable].spread == LW_VARYING ? "a divergent loop"
                                                                      : "a loop";
}

/* The construct that starts at `first`, as it is to a step in it that ran or did not. */
static const char *construct_words(const struct outline *outline, size_t first, bool entered) {
  const struct lw_step *step = &outline->c->steps[first];
  if (step->op == LW_OP_CALL)
    return helper_words(outline, first);
  if (step->op == LW_OP_FOR)
    return loop_words(outline->c, first);
  if (!entered)
    return "an untaken branch";
  bool varies = outline->c->variables[step->operand[0].variable].spread == LW_VARYING;
  return TEXT("a %s %s", varies ? "divergent" : "uniform",
              step->op == LW_OP_SWITCH ? "switch" : "branch");
}

/* Such as " in an untaken branch in a loop". */
static const char *place_of(const struct outline *outline, size_t index) {
  const struct lw_step *steps = outline->c->steps;
  const char *place = "";
  for (size_t i = index, blocks = 0; i-- > 0 && blocks < MOST_BLOCKS;) {
    if (!starts_construct(&steps[i]) || steps[i].end <= index)
      continue;
    size_t arm = i;
    while (steps[arm].next <= index)
      arm = steps[arm].next;
    place = TEXT("%s in %s", place, construct_words(outline, i, outline->ran[arm]));
    blocks++;
  }
  return place;
}

/* The steps that only record a lane's place, or the lanes that run together, are not the kernel's
 * own. */
static bool is_notable(const struct outline *outline, size_t index) {
  const struct lw_step *step = &outline->c->steps[index];
  if (lw_ops[step->op].family == LW_FAMILY_PLACE)
    return step->depth && lw_is_built_in(step->op);
  if (step->op == LW_OP_GATHER || step->op == LW_OP_SCATTER)
    return !lw_is_judged(outline->wording->mismatch->kind) && !outline->c->steps[index].depth &&
           lw_present(step->guard);
  return step->op == LW_OP_BARRIER || step->op == LW_OP_EXIT ||
         (lw_is_built_in(step->op) && !lw_reports_split(outline->c, index));
}

/* A notable step, or else a construct that holds none and no other construct. An `if` round a lone
 * `break` is part of its loop. */
static bool is_landmark(const struct outline *outline, size_t index) {
  const struct lw_step *steps = outline->c->steps;
  if (!starts_construct(&steps[index]))
    return is_notable(outline, index);
  if (steps[index].op == LW_OP_IF && steps[index + 1].op == LW_OP_BREAK)
    return false;
  for (size_t i = index + 1; i < steps[index].end; i++)
    if (i == outline->subject || is_notable(outline, i) ||
        (starts_construct(&steps[i]) && steps[i + 1].op != LW_OP_BREAK))
      return false;
  return true;
}

static const char *landmark_words(const struct outline *outline, size_t index) {
  const struct lw_step *step = &outline->c->steps[index];
  if (starts_construct(step))
    return construct_words(outline, index, true);
  if (step->op == LW_OP_EXIT)
    return "a return";
  if (step->op == LW_OP_BARRIER)
    return step->scope == LW_SCOPE_GROUP ? "a barrier" : "a subgroup barrier";
  const char *words = lw_step_words(outline->wording, step);
  return lw_present(step->guard) ? TEXT("%s under a condition", words) : words;
}

/* Lists the landmarks among some steps, and adds their number to `count`. */
static const char *landmarks(const struct outline *outline, size_t from, size_t to, size_t *count) {
  const char *list = "", *last = NULL;
  for (size_t i = from; i < to && *count <= MOST_LANDMARKS; i++) {
    if (i == outline->subject || !is_landmark(outline, i))
      continue;
    const char *words = TEXT("%s%s", landmark_words(outline, i), place_of(outline, i));
    if (last && strcmp(last, words) == 0)
      continue;
    list = last ? TEXT("%s%s%s", list, *list ? ", " : "", last) : list;
    last = words;
    ++*count;
  }
  return !last ? "" : *list ? TEXT("%s and then %s", list, last) : last;
}

/* Such as "0, not 1", if what the first wrong lane holds is the subject's result; else NULL. */
static const char *values_of(const struct outline *outline) {
  const struct lw_mismatch *mismatch = outline->wording->mismatch;
  const struct lw_snapshot *expected = &mismatch->expected;
  const struct lw_step *steps = outline->c->steps;
  if (!expected->count || expected->of_cells || expected->type.length > 1 ||
      outline->subject >= expected->step || expected->step >= outline->c->step_count ||
      steps[expected->step].operand[0].variable != steps[outline->subject].result)
    return NULL;
  const bool *first = memchr(mismatch->wrong, true, expected->count);
  size_t item = first ? (size_t)(first - mismatch->wrong) : 0;
  if (!first || expected->state[item] == LW_ABSENT || expected->state[item] == LW_CHOSEN ||
      lw_holds_old_values(mismatch))
    return NULL;
  enum lw_scalar scalar = expected->type.scalar;
  size_t high = scalar == LW_MASK ? expected->count + item : item;
  return TEXT("%s, not %s",
              lw_scalar_text(scalar, mismatch->observed[item], mismatch->observed[high]).text,
              lw_scalar_text(scalar, expected->bits[item], expected->bits[high]).text);
}

static const char *predicate_of(const struct outline *outline) {
  const char *values = values_of(outline);
  return values ? TEXT("gives %s,", values) : "is wrong";
}

/* What the wrong lanes did, if that is more than to hold a wrong value; else NULL. */
static const char *misstep_of(const struct outline *outline) {
  const struct lw_mismatch *mismatch = outline->wording->mismatch;
  const struct lw_snapshot *expected = &mismatch->expected;
  bool unwritten = expected->count && !expected->of_cells, absent = unwritten;
  for (size_t i = 0; i < expected->count; i++) {
    unwritten &= !mismatch->wrong[i] || mismatch->observed[i] == lw_poison(expected->type.scalar);
    absent &= !mismatch->wrong[i] || expected->state[i] == LW_ABSENT;
  }
  return absent || unwritten ? TEXT("some %ss %s", lw_invocation_name(outline->wording),
                                    absent ? "run code that they must skip" : "store nothing")
                             : NULL;
}

/* The arithmetic that makes the subject's operands, or else that takes its result. */
static const char *arithmetic_beside(const struct outline *outline, bool makes, const char *first) {
  const struct lw_case *c = outline->c;
  const struct lw_step *subject = &c->steps[outline->subject];
  const char *list = "";
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
    bool of_mask = step->op == LW_OP_CONVERT && step->type.scalar == LW_MASK;
    const char *words = step->op == LW_OP_COPY || of_mask ? NULL : lw_arithmetic_words(step->op);
    if (words &&
        (makes ? lw_step_reads(subject, step->result) : lw_step_reads(step, subject->result)) &&
        !strstr(list, words))
      list = TEXT("%s %s %s", list, *list ? "and" : first, words);
  }
  return list;
}

/* Such as "a right shift of uint64_t gives 0, not 1, after a maximum". */
static const char *of_arithmetic(const struct outline *outline) {
  const struct lw_step *step = &outline->c->steps[outline->subject];
  const char *types =
      TEXT("%s%s%s", lw_type_name(step->type).text, step->op == LW_OP_CONVERT ? " to " : "",
           step->op == LW_OP_CONVERT ? lw_type_name(step->wanted).text : "");
  if (step->op == LW_OP_COPY && step->operand[0].literal)
    return TEXT("a constant %s %s", lw_reword_types(outline->wording, types),
                predicate_of(outline));
  return TEXT("%s of %s%s %s%s", lw_arithmetic_words(step->op),
              step->operand[0].literal ? "a constant " : "",
              lw_reword_types(outline->wording, types), predicate_of(outline),
              arithmetic_beside(outline, true, "after"));
}

/* Of a built-in with no landmark beside it. After `reduce`, the bug's title has the types and the
 * values that one built-in by itself needs, so this then only adds an example. */
static const char *of_built_in(const struct outline *outline, const char *title) {
  const struct lw_step *step = &outline->c->steps[outline->subject];
  const char *makers = arithmetic_beside(outline, true, "after");
  const char *takers = arithmetic_beside(outline, false, "where its result goes into");
  if (!*makers && !*takers && step->turns == 1 && outline->wording->mismatch->original) {
    const char *values = values_of(outline);
    return values ? TEXT("%s (%s)", title, values) : NULL;
  }
  return TEXT("%s %s%s%s", lw_step_words(outline->wording, step),
              step->depth ? "is wrong" : predicate_of(outline), place_of(outline, outline->subject),
              *takers ? takers : makers);
}

/* NULL where the bug's title says more. */
static const char *of_wrong_result(struct outline *outline, const char *title) {
  const struct lw_mismatch *mismatch = outline->wording->mismatch;
  const struct lw_case *c = outline->c;
  size_t blamed = 0, count = 0;
  while (blamed < c->step_count && c->steps[blamed].line != mismatch->line)
    blamed++;
  if (blamed == c->step_count)
    return NULL;
  while (blamed + 1 < c->step_count && c->steps[blamed + 1].line == mismatch->line &&
         lw_step_reads(&c->steps[blamed + 1], c->steps[blamed].result))
    blamed++; /* past what the line computes for an operand */
  const struct lw_step *step = &c->steps[blamed];
  const char *misstep = misstep_of(outline);
  bool computes = lw_arithmetic_words(step->op) && step->declares && !step->depth;
  bool loads = step->op == LW_OP_GATHER && step->declares && !step->depth;
  bool named = !misstep && (computes || loads || lw_is_built_in(step->op));
  outline->subject = named ? blamed : c->step_count;
  size_t at = named ? blamed : LW_MIN(mismatch->expected.step, c->step_count);
  bool in_block = !named && at < c->step_count && c->steps[at].depth;
  at = in_block ? c->step_count : at;
  const char *before = landmarks(outline, 0, at, &count);
  const char *after = landmarks(outline, at, c->step_count, &count);
  if (named && computes && count <= MOST_LANDMARKS)
    return of_arithmetic(outline);
  if (named && !loads && !count)
    return of_built_in(outline, title);
  if ((!named && !count) || count > MOST_LANDMARKS)
    return NULL;
  const char *head = named     ? TEXT("%s is wrong", lw_step_words(outline->wording, step))
                     : misstep ? misstep
                               : "a value is wrong";
  if (in_block)
    return TEXT("%s in a kernel with %s", head, before);
  return TEXT("%s%s%s%s%s%s%s", head, named ? place_of(outline, at) : "", *before ? " after " : "",
              before, *before && *after ? ", and" : "", *after ? " before " : "", after);
}

/* Of a crash, a hang or a refusal. After `reduce`, the bug's title describes a lone landmark. */
static const char *of_stop(const struct outline *outline) {
  const struct lw_mismatch *mismatch = outline->wording->mismatch;
  const struct lw_case *c = outline->c;
  size_t count = 0;
  const char *list = landmarks(outline, 0, c->step_count, &count);
  bool says_more = !mismatch->original || count > 1;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    says_more |= mismatch->kind != LW_KIND_COMPILE && (step->depth || lw_present(step->guard));
  if (!count || count > MOST_LANDMARKS || !says_more || lw_is_invalid_output(mismatch))
    return NULL;
  if (mismatch->kind == LW_KIND_COMPILE)
    return TEXT("a kernel with %s does not compile", list);
  return TEXT(mismatch->while_compiling ? "the compiler %s on %s" : "a kernel %s with %s",
              mismatch->kind == LW_KIND_CRASH ? "crashes" : "hangs", list);
}

static const char *outlined(struct lw_wording *wording, const struct lw_case *c,
                            const char *title) {
  const struct lw_dialect *dialect = wording->program->stack->language->dialect;
  struct outline whole = {wording, c, lw_arena_alloc(&wording->arena, c->step_count + 1, 1),
                          c->step_count};
  struct outline *outline = &whole;
  struct lw_mapping mapping;
  lw_expected_mapping(wording->mismatch, c, dialect, &mapping);
  if (!lw_simulate(c, dialect, &mapping, note_step, outline->ran, &(struct lw_simulation){0}))
    return NULL;
  const char *text =
      wording->mismatch->kind == LW_KIND_WRONG ? of_wrong_result(outline, title) : of_stop(outline);
  if (!text)
    return NULL;
  text = TEXT("%.*s", (int)(strlen(text) - (text[strlen(text) - 1] == ',')), text);
  if (lw_has_style(c, LW_STYLE_RESTRICT) && wording->program->format == LW_FORMAT_CUDA_CPP)
    text = TEXT("%s, with __restrict__ inputs", text);
  if (lw_lanes(c) == c->shape[0])
    return text;
  return TEXT("%s, in a work-group of %s", text, lw_shape_words(wording, c->shape));
}

const char *lw_headline(struct lw_wording *wording) {
  const struct lw_mismatch *mismatch = wording->mismatch;
  const char *title = mismatch->title ? mismatch->title : "a fault of the driver";
  bool undefined = lw_is_compiled_to_undefined(mismatch);
  title = undefined ? title : lw_reword(wording, title);
  bool outlines = !undefined && !lw_is_users_kernel(mismatch) && !lw_blames_mapping(mismatch) &&
                  mismatch->kind != LW_KIND_UNPORTABLE;
  struct lw_case *c = outlines ? lw_mismatch_case(mismatch, &(struct lw_error){0}) : NULL;
  const char *own = c ? outlined(wording, c, title) : NULL;
  lw_case_free(c);
  char *text = lw_arena_keep(&wording->arena, lw_format("%s", own ? own : title));
  static const char *const openings[] = {"a ", "an ", "the ", "some ", "control "};
  for (size_t i = 0; i < LW_COUNT(openings); i++)
    if (strncmp(text, openings[i], strlen(openings[i])) == 0)
      *text = (char)toupper((unsigned char)*text);
  return text;
}
