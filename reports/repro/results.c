/* The expected and observed values in a reproducer's report. */
#include "reports/repro/results.h"

#include "reports/repro/markdown.h"
#include "reports/store/evidence.h"
#include "sim/case/real.h"
#include "sim/case/text.h"

#include <stdlib.h>

#define HEADING "\n## Expected and observed\n\n"

enum { MOST_ROWS = 64 };

static void write_value(FILE *to, const struct lw_snapshot *expected, const uint64_t *bits,
                        size_t item) {
  enum lw_scalar scalar = expected->type.scalar;
  for (unsigned row = 0; row < expected->type.length; row++) {
    uint64_t low = bits[row * expected->count + item];
    uint64_t high = scalar == LW_MASK ? bits[expected->count + item] : 0;
    bool unwritten = bits != expected->bits && low == lw_poison(scalar) &&
                     low != expected->bits[row * expected->count + item];
    fprintf(to, "%s%s", row ? " " : "",
            unwritten ? "unwritten" : lw_scalar_text(scalar, low, high).text);
  }
}

/* A lane's row, after its index. The caller frees it. */
static char *row_of(const struct lw_mismatch *mismatch, size_t item, bool placed) {
  static const char *const notes[] = {[LW_ABSENT] = "inactive",
                                      [LW_EXACT] = "",
                                      [LW_CHOSEN] = " (one of several)",
                                      [LW_BOUNDED] = " (within rounding)",
                                      [LW_UNSPECIFIED] = "unspecified"};
  enum lw_state state = mismatch->expected.state[item];
  char *row;
  FILE *to = lw_open_text(&row, NULL);
  if (placed)
    fprintf(to, "%u | %u | ", mismatch->mapping->subgroup[item], mismatch->mapping->lane[item]);
  bool any_order = state != LW_ABSENT && lw_holds_old_values(mismatch);
  if (state != LW_ABSENT && state != LW_UNSPECIFIED && !any_order)
    write_value(to, &mismatch->expected, mismatch->expected.bits, item);
  fprintf(to, "%s | ", any_order ? "its old value in any one order" : notes[state]);
  if (state != LW_ABSENT || mismatch->wrong[item])
    write_value(to, &mismatch->expected, mismatch->observed, item);
  const char *verdict = any_order ? "**no order explains it**" : "**wrong**";
  fprintf(to, " | %s |\n", mismatch->wrong[item] ? verdict : "");
  fclose(to);
  return row;
}

/* Writes one row for a lane and those after it that are alike, and gives the last of them. */
static size_t write_run(FILE *to, const struct lw_mismatch *mismatch, size_t first, bool placed) {
  char *row = row_of(mismatch, first, placed);
  size_t last = first;
  for (bool alike = true; alike && last + 1 < mismatch->expected.count; last += alike) {
    char *next = row_of(mismatch, last + 1, placed);
    alike = strcmp(row, next) == 0;
    free(next);
  }
  if (last > first)
    fprintf(to, "| %zu to %zu | %s", first, last, row);
  else
    fprintf(to, "| %zu | %s", first, row);
  free(row);
  return last;
}

static void write_caption(FILE *to, const struct lw_wording *wording) {
  static const char step[] = "observe ";
  const struct lw_snapshot *expected = &wording->mismatch->expected;
  const char *name = wording->mismatch->observation;
  const size_t *groups = wording->program->groups;
  lw_write_code(to, name + (strncmp(name, step, strlen(step)) == 0 ? strlen(step) : 0));
  if (groups[0] * groups[1] * groups[2] > 1)
    fprintf(to, " in group %u", expected->group);
  if (wording->program->launches > 1)
    fprintf(to, " in launch %u", expected->launch);
  if (expected->turn)
    fprintf(to, " in iteration %u of the loops around it", expected->turn);
}

/* A long table has the first wrong rows, and a few right ones beside them. The lanes' places are
 * left out where they are only their indices again. */
static void write_lanes(FILE *to, const struct lw_wording *wording) {
  enum { SHORT_TABLE = 8, MOST_RIGHT_ROWS = 4 };
  const struct lw_mismatch *mismatch = wording->mismatch;
  const struct lw_snapshot *expected = &mismatch->expected;
  const struct lw_mapping *mapping = expected->of_cells ? NULL : mismatch->mapping;
  const bool *wrong = mismatch->wrong;
  bool placed = false;
  size_t count = expected->count, wrong_count = 0, shown = 0;
  for (size_t item = 0; item < count; item++) {
    wrong_count += wrong[item];
    placed |= mapping && (mapping->subgroup[item] || mapping->lane[item] != item);
  }
  fputs(HEADING, to);
  write_caption(to, wording);
  fprintf(to,
          " is wrong in %zu of %zu places.\n\n| Index of the %s | %sExpected | Observed | |\n"
          "|---|---|---|---|%s\n",
          wrong_count, count, expected->of_cells ? "element" : lw_invocation_name(wording),
          placed ? "Subgroup | Index in it | " : "", placed ? "---|---|" : "");
  for (size_t item = 0, rows = 0, right = 0; item < count && rows < SHORT_TABLE; item++) {
    bool beside = (item && wrong[item - 1]) || (item + 1 < count && wrong[item + 1]);
    if (count <= SHORT_TABLE || wrong[item] || (beside && right++ < MOST_RIGHT_ROWS)) {
      size_t last = write_run(to, mismatch, item, placed);
      shown += wrong[item] ? last + 1 - item : 0;
      item = last;
      rows++;
    }
  }
  if (shown < wrong_count)
    fputs("\nThe other wrong places are left out.\n", to);
}

/* `rows` are the three checks of the subgroup, the lane and the width. */
static void write_mapping(FILE *to, const struct lw_wording *wording,
                          const struct lw_repro_check *rows) {
  const char *demand = wording->program->must_be_even ? ", and only the last may be short" : "";
  if (lw_has_wrong_width(wording->mismatch))
    demand = ", whose size is the required one";
  fprintf(to,
          HEADING "Each %1$s must have a place of its own in one subgroup%2$s. They report:\n\n"
                  "| Index of the %1$s | Subgroup | Index in it | Subgroup size |\n"
                  "|---|---|---|---|\n",
          lw_invocation_name(wording), demand);
  for (size_t i = 0; i < LW_MIN(rows->count, MOST_ROWS); i++)
    fprintf(to, "| %zu | %u | %u | %u |\n", i, (unsigned)rows[0].observed[i],
            (unsigned)rows[1].observed[i], (unsigned)rows[2].observed[i]);
}

static bool passes(const struct lw_repro_check *check, size_t i) {
  if (check->role != LW_CHECK_NEAR || check->expected[i] == check->observed[i])
    return check->expected[i] == check->observed[i];
  double want = lw_real(check->scalar, check->expected[i]);
  double got = lw_real(check->scalar, check->observed[i]);
  return isnan(want) ? isnan(got) : fabs(got - want) <= lw_real(LW_F64, check->tolerances[i]);
}

static void write_elements(FILE *to, const struct lw_repro_program *program) {
  size_t rows = 0;
  for (const struct lw_repro_check *check = program->checks;
       check < program->checks + program->check_count; check++) {
    bool recorded = check->role == LW_CHECK_RECORDED && program->users;
    bool compares = recorded || check->role == LW_CHECK_EXPECTED || check->role == LW_CHECK_NEAR;
    for (size_t i = 0; compares && i < check->count; i++) {
      if ((!recorded && passes(check, i)) || rows == MOST_ROWS)
        continue;
      if (!rows++)
        fprintf(to, HEADING "The first %s:\n\n| Element | Expected | Observed |\n|---|---|---|\n",
                recorded ? "elements of the wrong answer" : "wrong elements");
      fprintf(
          to, "| `%s[%zu]` | %s | %s |\n", program->arguments[check->argument].name, check->at[i],
          recorded ? "one of several" : lw_scalar_text(check->scalar, check->expected[i], 0).text,
          lw_scalar_text(check->scalar, check->observed[i], 0).text);
    }
  }
}

void lw_write_results(FILE *to, const struct lw_wording *wording) {
  const struct lw_repro_program *program = wording->program;
  for (size_t i = 0; i < program->check_count; i++)
    if (program->checks[i].role == LW_CHECK_MAPPING)
      return write_mapping(to, wording, &program->checks[i]);
  if (!program->users && wording->mismatch->expected.count && wording->mismatch->observation)
    write_lanes(to, wording);
  else
    write_elements(to, program);
}
