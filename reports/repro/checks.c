/* Chooses the checks of a case's program. Each holds on every conforming device that meets the
 * premises before it. */
#include "reports/repro/choices.h"
#include "reports/repro/model.h"
#include "reports/repro/ranges.h"
#include "reports/store/evidence.h"
#include "sim/case/real.h"

#include "devices/languages/text.h"

/* One value in a record of `out`. */
struct row {
  size_t offset;
  uint64_t expected;
};

struct checker {
  const struct lw_repro_case *subject;
  const struct lw_mismatch *mismatch;
  struct lw_repro_program *program;
  struct lw_model model;
  struct row *rows; /* of the check being made */
  size_t row_count;
};

static uint64_t recorded(const struct checker *checker, size_t offset, enum lw_scalar scalar) {
  const struct lw_mismatch *mismatch = checker->mismatch;
  if (offset + lw_bytes(scalar) > mismatch->out_bytes)
    return 0;
  return lw_load_bytes((const char *)mismatch->out + offset, lw_bytes(scalar));
}

static void add_row(struct checker *checker, size_t offset, uint64_t expected) {
  LW_APPEND(checker->rows, checker->row_count, (struct row){offset, expected});
}

/* Finds the argument that holds an offset, and gives the offset of its first element. */
static size_t locate(const struct checker *checker, size_t offset, struct lw_repro_check *check) {
  const struct lw_plain_kernel *plain = checker->subject->plain;
  for (size_t i = 0; plain && i < plain->buffer_count; i++) {
    struct lw_region region = plain->buffers[i].region;
    if (plain->buffers[i].is_input || offset < region.offset ||
        offset >= region.offset + region.count * lw_bytes(region.scalar))
      continue;
    check->argument = i;
    check->name = checker->program->arguments[i].name;
    check->scalar = plain->buffers[i].scalar;
    return region.offset;
  }
  check->argument = 1;
  check->scalar = check->scalar == LW_BOOL   ? LW_U8
                  : check->scalar == LW_MASK ? LW_U64
                                             : check->scalar;
  return 0;
}

static bool is_taken(const struct lw_repro_program *program, const char *name) {
  for (size_t i = 0; i < program->check_count; i++)
    if (strcmp(program->checks[i].name, name) == 0)
      return true;
  return false;
}

/* Makes a check of the rows so far, which lie in one region, if there are any. */
static void end_check(struct checker *checker, enum lw_check_role role, const char *name,
                      enum lw_scalar scalar) {
  struct lw_repro_program *program = checker->program;
  size_t count = checker->row_count;
  if (!count)
    return;
  size_t *at = lw_arena_alloc(&program->arena, count, sizeof *at);
  uint64_t *expected = lw_arena_alloc(&program->arena, count, sizeof *expected);
  uint64_t *observed = lw_arena_alloc(&program->arena, count, sizeof *observed);
  struct lw_repro_check check = {role,
                                 name,
                                 .scalar = scalar,
                                 .count = count,
                                 .at = at,
                                 .expected = role < LW_CHECK_RECORDED ? expected : NULL,
                                 .observed = observed};
  size_t start = locate(checker, checker->rows[0].offset, &check);
  const char *stem = check.name = lw_string(&program->arena, "%s", check.name);
  for (unsigned number = 2; is_taken(program, check.name); number++)
    check.name = lw_string(&program->arena, "%s%u", stem, number);
  for (size_t i = 0; i < count; i++) {
    at[i] = (checker->rows[i].offset - start) / lw_bytes(scalar);
    expected[i] = checker->rows[i].expected;
    observed[i] = recorded(checker, checker->rows[i].offset, scalar);
  }
  LW_APPEND(program->checks, program->check_count, check);
  free(checker->rows);
  checker->rows = NULL;
  checker->row_count = 0;
}

static void end_check_of(struct checker *checker, enum lw_check_role role, lw_ref ref) {
  const struct lw_variable *variable = &checker->subject->c->variables[ref];
  end_check(checker, role, variable->name, variable->type.scalar);
}

static const char *const report_names[LW_REPORT_ROWS] = {"subgroup", "lane", "width"};

/* Where a row of the lane report starts in one run, or SIZE_MAX if the kernel leaves it out. */
static size_t report_offset(const struct lw_repro_case *subject, unsigned row, size_t run) {
  size_t bytes = sizeof(uint32_t) * lw_lanes(subject->c);
  if (subject->plain)
    return subject->report[row] ? subject->layout->slot[subject->report[row]].offset + run * bytes
                                : SIZE_MAX;
  struct lw_region report = subject->layout->report;
  return report.count ? report.offset + (run * LW_REPORT_ROWS + row) * bytes : SIZE_MAX;
}

static void check_mapping(struct checker *checker) {
  const struct lw_case *c = checker->subject->c;
  for (unsigned row = 0; row < LW_REPORT_ROWS; row++) {
    for (size_t run = 0; run < (size_t)c->launches * c->groups; run++)
      for (size_t item = 0; item < lw_lanes(c); item++)
        add_row(checker, report_offset(checker->subject, row, run) + sizeof(uint32_t) * item, 0);
    end_check(checker, LW_CHECK_MAPPING, report_names[row], LW_U32);
  }
}

static bool may_split(const struct checker *checker) {
  const struct lw_repro_case *subject = checker->subject;
  return (!subject->stack->language->dialect->reconverges || lw_activemask_of(subject->c)) &&
         checker->mismatch->kind == LW_KIND_WRONG;
}

/* Adds a check for each step that has outputs in the list. */
static void require_outputs(struct checker *checker, enum lw_check_role role,
                            const struct lw_outputs *outputs) {
  const struct lw_case *c = checker->subject->c;
  for (size_t step = 0; step <= c->step_count; step++) {
    lw_ref last = 0;
    for (const struct lw_output *output = outputs->items; output < outputs->items + outputs->count;
         output++) {
      if (output->step != step)
        continue;
      if (last && output->variable != last)
        end_check_of(checker, role, last);
      last = output->variable;
      add_row(checker, output->offset,
              role == LW_CHECK_CHOICES
                  ? recorded(checker, output->offset, c->variables[last].type.scalar)
                  : output->bits);
    }
    end_check_of(checker, role, last);
  }
}

static void require_subgroups(struct checker *checker) {
  const struct lw_repro_case *subject = checker->subject;
  const struct lw_mapping *mapping = subject->mapping;
  const struct lw_snapshot *failing = &checker->mismatch->expected;
  for (unsigned row = 0; row < LW_REPORT_ROWS; row++) {
    size_t start =
        report_offset(subject, row, (size_t)failing->launch * subject->c->groups + failing->group);
    if (start == SIZE_MAX ||
        (row == LW_REPORT_WIDTH && !subject->plain &&
         !lw_depends_on_width(subject->c, subject->stack->language->dialect, mapping)))
      continue;
    for (size_t item = 0; item < mapping->lanes; item++) {
      const unsigned places[] = {mapping->subgroup[item], mapping->lane[item], mapping->width};
      add_row(checker, start + sizeof(uint32_t) * item, places[row]);
    }
    end_check(checker, LW_CHECK_SUBGROUPS, report_names[row], LW_U32);
  }
  if (may_split(checker))
    require_outputs(checker, LW_CHECK_SUBGROUPS, &checker->model.splits);
}

/* The poison on either side of global and device arrays, where it was overwritten. */
static bool check_margins(struct checker *checker) {
  const struct lw_repro_case *subject = checker->subject;
  for (lw_ref ref = 1; !subject->plain && ref < subject->c->variable_count; ref++) {
    struct lw_region memory = subject->layout->memory[ref];
    size_t sides[] = {memory.offset - LW_REGION_ALIGNMENT,
                      memory.offset + memory.count * lw_bytes(memory.scalar)};
    for (size_t i = 0; memory.count && i < 2 * LW_REGION_ALIGNMENT; i++) {
      size_t offset = sides[i / LW_REGION_ALIGNMENT] + i % LW_REGION_ALIGNMENT;
      if (offset < checker->mismatch->out_bytes && recorded(checker, offset, LW_U8) != LW_POISON)
        add_row(checker, offset, LW_POISON);
    }
  }
  bool caught = checker->row_count;
  end_check(checker, LW_CHECK_EXPECTED, "margin", LW_U8);
  return caught;
}

/* Lanes may run apart, or with those of other turns, so a ballot of the active lanes has several
 * right answers. It is blamed with no assumption only on a device that promises reconvergence. */
static bool is_free_ballot(const struct checker *checker) {
  const struct lw_mismatch *mismatch = checker->mismatch;
  bool broke_a_promise =
      mismatch->op && strcmp(mismatch->op, lw_ops[LW_OP_BALLOT].name) == 0 && !mismatch->assumption;
  return checker->model.is_report && may_split(checker) && !broke_a_promise;
}

/* Checks the values that have one right answer, and says whether that decides the matter. If they
 * are `derived`, the answer is the one that follows from the device's own choices. Any NaN stands
 * for another, unless the fault is just that it was another. */
static bool check_exact(struct checker *checker, bool derived) {
  const struct lw_snapshot *failing = &checker->mismatch->expected;
  enum lw_scalar scalar = failing->type.scalar;
  bool passes = checker->subject->passes, caught = false;
  for (size_t i = 0; i < checker->model.failing.count; i++) {
    const struct lw_output *output = &checker->model.failing.items[i];
    uint64_t bits = output->bits, seen = recorded(checker, output->offset, scalar);
    enum lw_state state = derived && !passes ? failing->state[output->item] : output->state;
    if (derived && state == LW_EXACT)
      bits = passes ? seen : failing->bits[output->row * failing->count + output->item];
    bool wrong = !passes && checker->mismatch->wrong[output->item] && seen != bits;
    if (state != LW_ABSENT && (state != LW_EXACT || is_free_ballot(checker)))
      continue;
    if (state == LW_EXACT && lw_is_nan(scalar, bits) && !(wrong && lw_is_nan(scalar, seen)))
      continue;
    add_row(checker, output->offset, bits);
    caught |= wrong || passes;
  }
  end_check_of(checker, LW_CHECK_EXPECTED, failing->variable);
  return caught;
}

/* A check of recorded values, while it gets its right answers. */
struct allowing {
  const struct checker *checker;
  struct lw_repro_check *check;
  size_t *elements; /* by row and item of the observation; SIZE_MAX if it is not checked */
};

static void allow_value(const struct allowing *allowing, size_t element, uint64_t bits) {
  struct lw_arena *arena = &allowing->checker->program->arena;
  lw_allow_bits(allowing->check, element, bits, bits, arena);
  if (lw_is_nan(allowing->check->scalar, bits) &&
      !allowing->checker->subject->stack->language->dialect->keeps_nan_bits)
    lw_allow_nans(allowing->check, element, arena);
}

static void allow_choice(void *context, unsigned row, size_t item, const struct lw_choice *choice) {
  const struct allowing *allowing = context;
  struct lw_arena *arena = &allowing->checker->program->arena;
  size_t element = allowing->elements[row * allowing->checker->mismatch->expected.count + item];
  if (element == SIZE_MAX)
    return;
  if (choice->anything)
    lw_allow_bits(allowing->check, element, 0, lw_all_ones(allowing->check->scalar), arena);
  if (choice->ranged)
    lw_allow_reals(allowing->check, element, choice->low, choice->high, arena);
  if (choice->any_nan)
    lw_allow_nans(allowing->check, element, arena);
  for (size_t i = 0; i < choice->few_count; i++)
    allow_value(allowing, element, choice->few[i]);
  for (size_t i = 0; i < choice->many_count; i++)
    allow_value(allowing, element, choice->many[i]);
}

/* After the device's own choices, only the judge's answer is known. Where that holds old values of
 * atomics, it may be a mixture of orders. */
static void allow_right_answers(struct allowing *allowing) {
  const struct checker *checker = allowing->checker;
  const struct lw_model *model = &checker->model;
  const struct lw_snapshot *judged = &checker->mismatch->expected;
  if (model->derived && lw_holds_old_values(checker->mismatch))
    return;
  for (size_t i = 0; i < model->failing.count; i++) {
    const struct lw_output *output = &model->failing.items[i];
    enum lw_state state = model->derived ? judged->state[output->item] : output->state;
    size_t element = allowing->elements[i];
    if (element == SIZE_MAX)
      continue;
    if (state == LW_ABSENT)
      allow_value(allowing, element, lw_poison(judged->type.scalar));
    else if (state != LW_UNSPECIFIED)
      allow_value(allowing, element, model->derived ? judged->bits[i] : output->bits);
    else if (!checker->mismatch->wrong[output->item])
      lw_allow_bits(allowing->check, element, 0, lw_all_ones(allowing->check->scalar),
                    &checker->program->arena);
  }
  if (!model->derived)
    lw_find_choices(checker->subject, allow_choice, allowing);
}

/* If each recorded value is right by itself, the fault is in how they go together, and the ranges
 * would not show it. */
static void check_recorded(struct checker *checker) {
  const struct lw_outputs *failing = &checker->model.failing;
  size_t *elements = lw_alloc(failing->count + 1, sizeof *elements);
  for (size_t i = 0; i < failing->count; i++) {
    const struct lw_output *output = &failing->items[i];
    bool checked = output->state != LW_UNSPECIFIED || checker->mismatch->wrong[output->item];
    elements[i] = checked ? checker->row_count : SIZE_MAX;
    if (checked)
      add_row(checker, output->offset, 0);
  }
  if (checker->row_count) {
    end_check_of(checker, LW_CHECK_RECORDED, checker->mismatch->expected.variable);
    struct lw_repro_check *check = &checker->program->checks[checker->program->check_count - 1];
    allow_right_answers(&(struct allowing){checker, check, elements});
    bool tells = false;
    for (size_t i = 0; i < check->count; i++)
      tells |= !lw_allows(check, i, check->observed[i]);
    check->range_count = tells ? check->range_count : 0;
  }
  free(elements);
}

/* What the one atomic step on the array leaves, in C; NULL unless it is that simple. */
static const char *atomic_in_c(const struct checker *checker) {
  static const char *const plain[LW_FNS] = {[LW_FN_ADD] = "(uint64_t)old + x",
                                            [LW_FN_SUB] = "(uint64_t)old - x",
                                            [LW_FN_MIN] = "x < old ? x : old",
                                            [LW_FN_MAX] = "x > old ? x : old",
                                            [LW_FN_AND] = "old & x",
                                            [LW_FN_OR] = "old | x",
                                            [LW_FN_XOR] = "old ^ x",
                                            [LW_FN_XCHG] = "x",
                                            [LW_FN_CAS] = "old == compared ? x : old",
                                            [LW_FN_INC] = "((void)x, (uint64_t)old + 1)",
                                            [LW_FN_DEC] = "((void)x, (uint64_t)old - 1)"};
  static const char *const bounded[LW_FNS] = {
      [LW_FN_INC] = "old >= x ? 0 : old + 1", [LW_FN_DEC] = "old == 0 || old > x ? x : old - 1"};
  const struct lw_model *model = &checker->model;
  const struct lw_case *c = checker->subject->c;
  const struct lw_variable *array = &c->variables[model->array];
  const struct lw_dialect *dialect = checker->subject->stack->language->dialect;
  if (!model->update_count || !model->updates_sure || !array->data_count || dialect->weak_cas ||
      checker->mismatch->expected.of_cells || !lw_is(array->type.scalar, LW_INTEGERS) ||
      c->launches > 1 || (c->groups > 1 && array->storage == LW_SHARED))
    return NULL;
  for (size_t i = 0; i < model->update_count; i++)
    if (model->updates[i].step != model->updates[0].step || model->updates[i].offset == SIZE_MAX ||
        (i && model->updates[i].offset < model->updates[i - 1].offset))
      return NULL;
  enum lw_fn fn = c->steps[model->updates[0].step].fn;
  return dialect->bounded_inc && bounded[fn] ? bounded[fn] : plain[fn];
}

static bool check_order(struct checker *checker) {
  const char *update = atomic_in_c(checker);
  const struct lw_model *model = &checker->model;
  const struct lw_case *c = checker->subject->c;
  size_t count = model->update_count;
  if (!update)
    return false;
  uint64_t *lists = lw_arena_alloc(&checker->program->arena, 4 * count, sizeof *lists);
  uint64_t *cell = lists, *first = cell + count, *x = first + count, *compared = x + count;
  for (size_t i = 0; i < count; i++) {
    const struct lw_lane_write *write = &model->updates[i];
    add_row(checker, write->offset, 0);
    cell[i] = write->cell;
    first[i] = lw_datum(&c->variables[model->array], write->cell);
    x[i] = write->operand;
    compared[i] = write->compared;
  }
  bool swaps = c->steps[model->updates[0].step].fn == LW_FN_CAS;
  checker->program->atomics = (struct lw_repro_atomics){
      c->steps[model->updates[0].step].fn, update, cell, first, x, swaps ? compared : NULL};
  end_check_of(checker, LW_CHECK_ORDER, checker->mismatch->expected.variable);
  return true;
}

/* The stored kernel cannot be run to see that the check of an order catches its fault, so it looks
 * for the recorded values too. */
static void check_values(struct checker *checker) {
  const struct lw_model *model = &checker->model;
  require_subgroups(checker);
  bool caught = check_margins(checker);
  if ((!model->derived && check_exact(checker, false)) || caught)
    return;
  bool ordered = check_order(checker);
  if (ordered && checker->subject->plain)
    return;
  if (!ordered)
    require_outputs(checker, LW_CHECK_CHOICES, &model->chosen);
  if (model->derived && !model->flow_derived && check_exact(checker, true))
    return;
  if (!checker->subject->passes)
    check_recorded(checker);
}

bool lw_add_exact_checks(const struct lw_repro_case *subject, struct lw_repro_program *program) {
  struct lw_repro_case unrun = *subject;
  unrun.passes = true;
  struct checker checker = {&unrun, subject->mismatch, .program = program};
  lw_build_model(&checker.model, &unrun);
  bool exact = checker.model.defined && !checker.model.derived;
  if (exact) {
    require_subgroups(&checker);
    exact = check_exact(&checker, false);
  }
  lw_model_free(&checker.model);
  return exact;
}

void lw_add_case_checks(const struct lw_repro_case *subject, struct lw_repro_program *program) {
  struct checker checker = {subject, subject->mismatch, .program = program};
  if (!lw_is_judged(subject->mismatch->kind))
    return;
  if (lw_blames_mapping(subject->mismatch) &&
      report_offset(subject, LW_REPORT_LANE, 0) != SIZE_MAX) {
    check_mapping(&checker);
    return;
  }
  lw_build_model(&checker.model, subject);
  if (checker.model.defined)
    check_values(&checker);
  lw_model_free(&checker.model);
  if (!program->check_count || program->checks[program->check_count - 1].role <= LW_CHECK_CHOICES)
    program->doubt = "the kernel ran, but no value that it gives is sure to be right or wrong";
  else if (subject->for_script && program->checks->role == LW_CHECK_SUBGROUPS)
    lw_add_other_checks(subject, program);
}
