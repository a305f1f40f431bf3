/* Checks a case's limits, declarations, blocks and scopes. */
#include "sim/case/analyse.h"
#include "sim/case/instrument.h"
#include "sim/case/layout.h"
#include "sim/case/tile.h"

#include <stdlib.h>
#include <string.h>

static bool check_header(const struct lw_case *c, struct lw_error *error) {
  uint64_t lanes = 1;
  for (int i = 0; i < 3; i++)
    lanes *= LW_MIN(c->shape[i], LW_MAX_LANES + 1);
  if (lanes < 1 || lanes > LW_MAX_LANES)
    return lw_fail(error, 0, "a group has 1 to %d lanes", LW_MAX_LANES);
  if (c->width > LW_MAX_WIDTH)
    return lw_fail(error, 0, "a width is 1 to %d lanes", LW_MAX_WIDTH);
  if (c->groups < 1 || c->groups > LW_MAX_GROUPS)
    return lw_fail(error, 0, "a case has 1 to %d groups", LW_MAX_GROUPS);
  if (c->launches < 1 || c->launches > LW_MAX_LAUNCHES)
    return lw_fail(error, 0, "a case has 1 to %d launches", LW_MAX_LAUNCHES);
  if (c->optimise < LW_OPTIMISE_DEFAULT || c->optimise > 3)
    return lw_fail(error, 0, "an optimisation level is 0 to 3");
  if (c->step_count > LW_MAX_STEPS)
    return lw_fail(error, c->steps[LW_MAX_STEPS].line, "a case has at most %d steps", LW_MAX_STEPS);
  if (c->variable_count > LW_MAX_VARIABLES)
    return lw_fail(error, c->variables[LW_MAX_VARIABLES].line, "a case has at most %d variables",
                   LW_MAX_VARIABLES - 1);
  return true;
}

static bool is_name(const char *name) {
  static const char characters[] =
      "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return strspn(name, "_0123456789") == 0 && name[0] && !name[strspn(name, characters)];
}

static bool check_array(const struct lw_variable *array, size_t *cells, struct lw_error *error) {
  if (!lw_type_in(array->type, LW_PLAIN))
    return lw_fail(error, array->line, "the cells of '%s' must be bools or numbers", array->name);
  if (array->rank < 1 || array->rank > LW_MAX_RANK)
    return lw_fail(error, array->line, "an array has 1 to %d dimensions", LW_MAX_RANK);
  uint64_t own = 1;
  for (unsigned i = 0; i < array->rank; i++)
    own = LW_MIN(own * array->extent[i], LW_MAX_CELLS + 1);
  *cells += own;
  if (own == 0)
    return lw_fail(error, array->line, "'%s' has no cells", array->name);
  return *cells <= LW_MAX_CELLS ||
         lw_fail(error, array->line, "a case's arrays have at most %d cells in all", LW_MAX_CELLS);
}

static bool check_data(const struct lw_case *c, const struct lw_variable *variable,
                       struct lw_error *error) {
  size_t full = lw_data_count(c, variable);
  bool fills = variable->data_count == 1 && full && variable->type.scalar != LW_MASK;
  bool unset = variable->data_count == 0 && lw_is_array(variable);
  if (variable->data_count != full && !fills && !unset)
    return lw_fail(error, variable->line, "'%s' needs %zu values, not %zu", variable->name, full,
                   variable->data_count);
  uint64_t all = 0;
  for (size_t i = 0; i < variable->data_count; i++)
    all |= variable->data[i];
  return all <= lw_all_ones(variable->type.scalar) ||
         lw_fail(error, variable->line, "a value of '%s' does not fit %s", variable->name,
                 lw_scalar_name(variable->type.scalar));
}

static bool check_variables(const struct lw_case *c, struct lw_error *error) {
  size_t cells = 0;
  size_t values = 0;
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    if (!is_name(variable->name))
      return lw_fail(error, variable->line, "a name is a letter, then letters, digits or '_'");
    if (lw_is_array(variable) && !check_array(variable, &cells, error))
      return false;
    values += (size_t)lw_rows(variable->type) * lw_lanes(c);
    if (values > LW_MAX_VALUES)
      return lw_fail(error, variable->line, "a group holds at most %d values, over all its lanes",
                     LW_MAX_VALUES);
    if (!check_data(c, variable, error))
      return false;
  }
  return true;
}

struct block {
  size_t first; /* the step that opened the construct */
  size_t arm;   /* the step that opened its current arm */
  unsigned turns;
};

struct walk {
  struct lw_case *c;
  struct lw_error *error;
  struct block blocks[LW_MAX_DEPTH + 1]; /* number 0 is the whole case */
  unsigned depth;
  struct origin {
    bool declared;
    bool counter;
    unsigned depth;
    size_t arm;
  } * origins; /* by variable */
};

static bool check_visible(const struct walk *walk, const struct lw_step *step, lw_ref ref) {
  const struct origin *origin = &walk->origins[ref];
  const struct lw_variable *variable = &walk->c->variables[ref];
  if (variable->storage != LW_PRIVATE)
    return true;
  if (!origin->declared)
    return lw_fail(walk->error, step->line, "'%s' has no value yet", variable->name);
  return (origin->depth <= walk->depth && walk->blocks[origin->depth].arm == origin->arm) ||
         lw_fail(walk->error, step->line,
                 "'%s' belongs to a block that has ended; set it before that", variable->name);
}

static bool check_assignment(struct walk *walk, struct lw_step *step) {
  struct origin *origin = &walk->origins[step->result];
  const struct lw_variable *variable = &walk->c->variables[step->result];
  step->declares = variable->storage == LW_PRIVATE && !origin->declared;
  if (step->declares) {
    *origin =
        (struct origin){true, step->op == LW_OP_FOR, walk->depth, walk->blocks[walk->depth].arm};
    return true;
  }
  if (origin->counter || step->op == LW_OP_FOR)
    return lw_fail(walk->error, step->line, "only its loop may set the counter '%s'",
                   variable->name);
  return check_visible(walk, step, step->result);
}

static bool check_jump(const struct walk *walk, const struct lw_step *step) {
  const char *name = lw_ops[step->op].name;
  for (unsigned depth = walk->depth; depth > 0; depth--) {
    enum lw_op around = walk->c->steps[walk->blocks[depth].first].op;
    if (around == LW_OP_FOR && step->op != LW_OP_EXIT)
      return true;
    if (around == LW_OP_CALL || (around == LW_OP_SWITCH && step->op == LW_OP_BREAK))
      return lw_fail(walk->error, step->line, "%s cannot leave a %s", name, lw_ops[around].name);
  }
  return step->op == LW_OP_EXIT || lw_fail(walk->error, step->line, "%s is outside any loop", name);
}

static bool open_block(struct walk *walk, size_t index) {
  const struct lw_step *step = &walk->c->steps[index];
  uint64_t turns = step->turns * (step->op == LW_OP_FOR ? step->operand[1].bits : 1);
  if (walk->depth == LW_MAX_DEPTH)
    return lw_fail(walk->error, step->line, "blocks nest at most %d deep", LW_MAX_DEPTH);
  if (turns > LW_MAX_TURNS)
    return lw_fail(walk->error, step->line, "nested loops take at most %d turns", LW_MAX_TURNS);
  walk->blocks[++walk->depth] = (struct block){index, index, turns};
  return true;
}

static bool check_arm(const struct walk *walk, const struct lw_step *step) {
  const struct lw_step *steps = walk->c->steps;
  const struct block *block = &walk->blocks[walk->depth];
  enum lw_op before = steps[block->arm].op;
  if (step->op == LW_OP_ELSE)
    return before == LW_OP_IF || lw_fail(walk->error, step->line, "else follows no if");
  if (before != LW_OP_SWITCH && before != LW_OP_CASE)
    return lw_fail(walk->error, step->line, "%s belongs in a switch, before any default",
                   lw_ops[step->op].name);
  for (size_t arm = block->first; step->op == LW_OP_CASE && arm != block->arm;) {
    arm = steps[arm].next;
    if (steps[arm].operand[0].bits == step->operand[0].bits)
      return lw_fail(walk->error, step->line, "this switch already has that case");
  }
  return true;
}

static bool close_block(struct walk *walk, size_t index) {
  struct lw_step *steps = walk->c->steps;
  struct block *block = &walk->blocks[walk->depth];
  if (walk->depth == 0)
    return lw_fail(walk->error, steps[index].line, "no block is open here");
  if (steps[index].op != LW_OP_END && !check_arm(walk, &steps[index]))
    return false;
  steps[index].depth = steps[block->first].depth;
  steps[index].turns = steps[block->first].turns;
  steps[block->arm].next = index;
  block->arm = index;
  if (steps[index].op == LW_OP_END) {
    for (size_t arm = block->first; arm != index; arm = steps[arm].next)
      steps[arm].end = index;
    walk->depth--;
  }
  return true;
}

static bool check_place(struct walk *walk, size_t index) {
  struct lw_step *step = &walk->c->steps[index];
  step->depth = walk->depth;
  step->turns = walk->blocks[walk->depth].turns;
  step->next = step->end = 0;
  if (lw_has(step->op, LW_CLOSES))
    return close_block(walk, index);
  if (index && step[-1].op == LW_OP_SWITCH)
    return lw_fail(walk->error, step->line, "a switch starts with case or default");
  if (lw_has(step->op, LW_OPENS))
    return open_block(walk, index);
  return !lw_has(step->op, LW_JUMPS) || check_jump(walk, step);
}

static bool check_steps(struct walk *walk) {
  struct lw_case *c = walk->c;
  uint64_t work = 0;
  for (size_t i = 0; i < c->step_count; i++) {
    struct lw_step *step = &c->steps[i];
    for (unsigned k = 0; k < LW_READS_IN_STEP; k++)
      if (!check_visible(walk, step, lw_read_by(step, k)))
        return false;
    if (!lw_check_step(c, step, walk->error) || !check_place(walk, i) ||
        !check_assignment(walk, step))
      return false;
    work += (uint64_t)walk->blocks[walk->depth].turns * c->groups * c->launches;
    if (work > LW_MAX_WORK)
      return lw_fail(walk->error, step->line,
                     "a case runs at most %d steps, over all its turns, groups and launches",
                     LW_MAX_WORK);
  }
  return walk->depth == 0 || lw_fail(walk->error, c->steps[walk->blocks[walk->depth].first].line,
                                     "this block is never closed");
}

/* The judge must be told the device's mask. A compiler may make one instruction of two in different
 * blocks, whose lanes would then take part in each other's collectives. */
static bool check_activemask(struct lw_case *c, struct lw_error *error) {
  const struct lw_step *first = lw_activemask_of(c);
  bool in_force = false;
  for (size_t i = 0; i < c->step_count; i++) {
    struct lw_step *step = &c->steps[i];
    if (step->op == LW_OP_ACTIVEMASK && step != first)
      return lw_fail(error, step->line, "a case has at most one activemask");
    if (step == first && !lw_is_witnessed(c, i))
      return lw_fail(error, step->line, "the next step must observe the result of activemask");
    in_force = step == first || (in_force && lw_ops[step->op].family != LW_FAMILY_CONTROL);
    step->opportunistic = in_force && step->scope == LW_SCOPE_SUBGROUP && step->result;
  }
  return true;
}

static bool check_records(const struct lw_case *c, struct lw_error *error) {
  struct lw_layout *layout = lw_layout_new(c, &lw_dialects[LW_OPENCL]);
  size_t bytes = LW_MAX(layout->in_stride, layout->out_stride);
  lw_layout_free(layout);
  return bytes <= LW_MAX_RECORD ||
         lw_fail(error, 0, "a case reads, and observes, at most %d MiB", LW_MAX_RECORD >> 20);
}

/* The simulator runs tile operations lowered, so the limits hold for that form too. */
static bool check_lowered(const struct lw_case *c, struct lw_error *error) {
  if (!lw_has_tiles(c))
    return true;
  struct lw_case *lowered = lw_lower(c, error);
  bool fits = lowered;
  lw_case_free(lowered);
  return fits;
}

bool lw_validate(struct lw_case *c, struct lw_error *error) {
  if (!check_header(c, error) || !check_variables(c, error))
    return false;
  struct walk walk = {.c = c, .error = error, .blocks[0].turns = 1};
  walk.origins = lw_alloc(c->variable_count, sizeof *walk.origins);
  bool valid = check_steps(&walk) && check_activemask(c, error) && check_lowered(c, error) &&
               check_records(c, error);
  free(walk.origins);
  if (valid) {
    lw_analyse_spread(c);
    lw_analyse_liveness(c);
  }
  return valid;
}
