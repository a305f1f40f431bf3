/* The cures that change a case's blocks. */
#include "fuzz/cures/passes.h"
#include "sim/case/analyse.h"
#include "sim/machine/simulate.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_UNROLLED = 8 };

/* Whether two steps are uniform tests, the first in divergent code that ends before the second. A
 * compiler that knows how the second will go may jump straight to its arm, past the point where the
 * lanes were to join. */
static bool may_thread(const struct lw_case *c, size_t first, size_t second) {
  const struct lw_step *early = &c->steps[first], *late = &c->steps[second];
  return early->op == LW_OP_IF && late->op == LW_OP_IF && early->flow == LW_VARYING &&
         lw_tests_uniform(c, early) && lw_tests_uniform(c, late) && early->end < second &&
         late->depth < early->depth;
}

bool lw_cure_hide_tests(struct lw_curing *curing) {
  const struct lw_case *from = curing->from;
  bool changed = false;
  curing->to->step_count = 0;
  for (size_t i = 0; i < from->step_count; i++) {
    struct lw_step step = from->steps[i];
    bool again = false;
    for (size_t later = i; step.op == LW_OP_IF && later < from->step_count; later++)
      again |= may_thread(from, i, later);
    if (again) {
      lw_ref never = lw_add_filled(curing->to, LW_UNIFORM, lw_scalar_type(LW_BOOL), false);
      step.operand[0] = lw_add_op(curing->to, LW_OP_XOR, step.operand[0], lw_use(never));
    }
    lw_add_step(curing->to, step);
    changed |= again;
  }
  return changed;
}

static void add_store(struct lw_case *c) {
  lw_add_step(
      c, (struct lw_step){.op = LW_OP_OBSERVE, .operand = {lw_add_nullary(c, LW_OP_LOCAL_ID)}});
}

bool lw_cure_part_tests(struct lw_curing *curing) {
  const struct lw_case *from = curing->from;
  bool changed = false;
  curing->to->step_count = 0;
  for (size_t i = 0; i < from->step_count; i++) {
    bool again = false;
    for (size_t earlier = 0; from->steps[i].op == LW_OP_IF && earlier < i; earlier++)
      again |= may_thread(from, earlier, i);
    if (again)
      add_store(curing->to);
    lw_add_step(curing->to, from->steps[i]);
    changed |= again;
  }
  return changed;
}

/* Whether a step is a uniform `if` that only computes the condition of a later, divergent one. */
static bool short_circuits(const struct lw_case *c, size_t index) {
  const struct lw_step *first = &c->steps[index];
  if (first->op != LW_OP_IF || !lw_tests_uniform(c, first))
    return false;
  bool feeds = false;
  for (const struct lw_step *step = first + 1; step < c->steps + first->end; step++) {
    if (lw_is_collective(step->op) || step->op == LW_OP_BARRIER)
      return false;
    for (const struct lw_step *later = c->steps + first->end; later < c->steps + c->step_count;
         later++)
      feeds |= later->op == LW_OP_IF && step->result &&
               later->operand[0].variable == step->result && !lw_tests_uniform(c, later);
  }
  return feeds;
}

/* Makes the first operand of each step that `fits` look divergent, and leaves its value alone. */
static bool vary_operands(struct lw_curing *curing, bool (*fits)(const struct lw_case *, size_t),
                          enum lw_scalar scalar) {
  const struct lw_case *from = curing->from;
  bool changed = false;
  curing->to->step_count = 0;
  for (size_t i = 0; i < from->step_count; i++) {
    struct lw_step step = from->steps[i];
    if (fits(from, i)) {
      lw_ref zero = lw_add_filled(curing->to, LW_INPUT, lw_scalar_type(scalar), 0);
      step.operand[0] = lw_add_op(curing->to, LW_OP_XOR, step.operand[0], lw_use(zero));
      changed = true;
    }
    lw_add_step(curing->to, step);
  }
  return changed;
}

bool lw_cure_vary_tests(struct lw_curing *curing) {
  return vary_operands(curing, short_circuits, LW_BOOL);
}

bool lw_cure_inline_calls(struct lw_curing *curing) {
  const struct lw_case *from = curing->from;
  bool in_call[LW_MAX_DEPTH + 1] = {0};
  curing->to->step_count = 0;
  for (const struct lw_step *step = from->steps; step < from->steps + from->step_count; step++) {
    if (step->op != LW_OP_END)
      in_call[step->depth] = step->op == LW_OP_CALL;
    if (!in_call[step->depth])
      lw_add_step(curing->to, *step);
  }
  return curing->to->step_count < from->step_count;
}

static void note_step(void *context, const struct lw_snapshot *snapshot, uint64_t bank_conflicts) {
  (void)bank_conflicts;
  ((bool *)context)[snapshot->step] = true;
}

/* A block that stored something still does, so that a lane which wrongly enters it still shows. */
static void add_stub(struct lw_curing *curing, size_t first, size_t end) {
  bool stores = false;
  for (const struct lw_step *step = curing->from->steps + first; step < curing->from->steps + end;
       step++)
    stores |= step->op == LW_OP_OBSERVE || lw_has(step->op, LW_WRITES);
  if (stores)
    add_store(curing->to);
}

bool lw_cure_prune_blocks(struct lw_curing *curing) {
  const struct lw_case *from = curing->from;
  bool *ran = lw_alloc(from->step_count + 1, sizeof *ran);
  struct lw_simulation simulation;
  bool traced = !lw_has_tiles(from) && lw_simulate(from, lw_dialect_of(curing->device),
                                                   curing->mapping, note_step, ran, &simulation);
  bool changed = false;
  curing->to->step_count = 0;
  for (size_t i = 0; traced && i < from->step_count; i++) {
    size_t next = from->steps[i].next;
    lw_add_step(curing->to, from->steps[i]);
    if (next <= i + 1 || memchr(ran + i + 1, true, next - i - 1) ||
        !memchr(curing->chosen + i + 1, true, next - i - 1))
      continue;
    add_stub(curing, i + 1, next);
    i = next - 1;
    changed = true;
  }
  free(ran);
  return changed;
}

/* The first jump of this kind that belongs to the loop, or NULL. */
static const struct lw_step *jump_of(const struct lw_case *c, size_t loop, enum lw_op op) {
  for (size_t i = loop + 1; i < c->steps[loop].end; i++) {
    if (c->steps[i].op == op)
      return &c->steps[i];
    if (c->steps[i].op == LW_OP_FOR)
      i = c->steps[i].end;
  }
  return NULL;
}

static bool is_left_apart(const struct lw_case *c, size_t index) {
  const struct lw_step *loop = &c->steps[index];
  if (loop->op != LW_OP_FOR || !(loop->operand[0].literal || lw_tests_uniform(c, loop)))
    return false;
  const struct lw_step *jump = jump_of(c, index, LW_OP_BREAK);
  return jump && jump->flow == LW_VARYING;
}

bool lw_cure_vary_bounds(struct lw_curing *curing) {
  return vary_operands(curing, is_left_apart, LW_U32);
}

static void rename_operand(struct lw_operand *operand, const lw_ref *renamed) {
  if (renamed[operand->variable])
    operand->variable = renamed[operand->variable];
}

/* Each turn declares variables of its own. */
static void add_turn(struct lw_curing *curing, size_t loop, unsigned turn) {
  const struct lw_case *from = curing->from;
  struct lw_case *c = curing->to;
  lw_ref *renamed = lw_alloc(from->variable_count, sizeof *renamed);
  lw_ref counter = from->steps[loop].result;
  renamed[counter] = lw_add_op(c, LW_OP_COPY, lw_u32(turn), (struct lw_operand){0}).variable;
  for (size_t i = loop + 1; i < from->steps[loop].end; i++) {
    struct lw_step step = from->steps[i];
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++)
      rename_operand(&step.operand[k], renamed);
    rename_operand(&step.guard, renamed);
    const struct lw_variable *result = &from->variables[step.result];
    if (step.declares)
      renamed[step.result] = lw_add_private(c, result->name, result->type);
    step.result = renamed[step.result] ? renamed[step.result] : step.result;
    lw_add_step(c, step);
  }
  free(renamed);
}

static void unroll(struct lw_curing *curing, size_t loop) {
  const struct lw_step *step = &curing->from->steps[loop];
  struct lw_case *c = curing->to;
  bool fixed = step->operand[0].literal;
  uint64_t bound = LW_MIN(step->operand[1].bits, fixed ? step->operand[0].bits : UINT64_MAX);
  struct lw_operand turns = lw_add_op(c, LW_OP_COPY, step->operand[0], (struct lw_operand){0});
  for (unsigned turn = 0; turn < bound; turn++) {
    if (!fixed)
      lw_add_step(c, (struct lw_step){.op = LW_OP_IF,
                                      .operand = {lw_add_op(c, LW_OP_LT, lw_u32(turn), turns)}});
    add_turn(curing, loop, turn);
    if (!fixed)
      lw_add_step(c, (struct lw_step){.op = LW_OP_END});
  }
}

static bool can_unroll(const struct lw_curing *curing, size_t index) {
  const struct lw_step *step = &curing->from->steps[index];
  return step->op == LW_OP_FOR && step->operand[1].bits <= MOST_UNROLLED &&
         !jump_of(curing->from, index, LW_OP_BREAK) &&
         !jump_of(curing->from, index, LW_OP_CONTINUE);
}

/* Of nested loops it takes the innermost, since that is the one which a compiler may mix up with a
 * loop of its own. */
bool lw_cure_unroll_loops(struct lw_curing *curing) {
  const struct lw_case *from = curing->from;
  bool changed = false;
  curing->to->step_count = 0;
  for (size_t i = 0; i < from->step_count; i++) {
    bool innermost = can_unroll(curing, i);
    for (size_t inner = i + 1; innermost && inner < from->steps[i].end; inner++)
      innermost = !can_unroll(curing, inner);
    if (innermost)
      unroll(curing, i);
    else
      lw_add_step(curing->to, from->steps[i]);
    i = innermost ? from->steps[i].end : i;
    changed |= innermost;
  }
  return changed;
}

bool lw_cure_test_loops_first(struct lw_curing *curing) {
  bool changed = false;
  for (size_t i = 0; i < curing->from->step_count; i++) {
    const struct lw_step *step = &curing->from->steps[i];
    if (step->op == LW_OP_FOR && lw_form_of(curing->device, curing->from, step).spelling) {
      curing->to->steps[i].spelling = LW_SPELL_USUAL;
      changed = true;
    }
  }
  return changed;
}

bool lw_cure_switch_as_ifs(struct lw_curing *curing) {
  struct {
    struct lw_operand selector; /* none unless the open block at this depth is a switch */
    unsigned ifs;
  } blocks[LW_MAX_DEPTH + 1] = {0};
  struct lw_case *c = curing->to;
  bool changed = false;
  c->step_count = 0;
  for (size_t i = 0; i < curing->from->step_count; i++) {
    const struct lw_step *step = &curing->from->steps[i];
    struct lw_operand *selector = &blocks[step->depth].selector;
    unsigned *ifs = &blocks[step->depth].ifs;
    if ((step->op == LW_OP_CASE || step->op == LW_OP_DEFAULT) && *ifs)
      lw_add_step(c, (struct lw_step){.op = LW_OP_ELSE});
    if (step->op == LW_OP_SWITCH) {
      *selector = lw_add_op(c, LW_OP_COPY, step->operand[0], (struct lw_operand){0});
      changed = true;
    } else if (step->op == LW_OP_CASE) {
      struct lw_operand taken = lw_add_op(c, LW_OP_EQ, *selector, step->operand[0]);
      lw_add_step(c, (struct lw_step){.op = LW_OP_IF, .operand = {taken}});
      ++*ifs;
    } else if (step->op == LW_OP_END && lw_present(*selector)) {
      for (*selector = (struct lw_operand){0}; *ifs; --*ifs)
        lw_add_step(c, (struct lw_step){.op = LW_OP_END});
    } else if (step->op != LW_OP_DEFAULT) {
      lw_add_step(c, *step);
    }
  }
  return changed;
}
