/* The steps that a cure changes, and their description as text. */
#include "fuzz/cures/selector.h"

#include "reports/symptom.h"

#include <stdlib.h>
#include <string.h>

static const char *const flag_names[] = {"subgroup",     "group",   "divergent", "vector",
                                         "reassignment", "uniform", "once"};

static lw_op_set set_of(enum lw_op op) { return (lw_op_set)1 << op; }

static enum lw_family family_of(enum lw_op op) {
  bool lane_mask = lw_ops[op].family == LW_FAMILY_PLACE && lw_ops[op].result == 'm';
  return lane_mask ? LW_FAMILY_QUERY : lw_ops[op].family;
}

lw_op_set lw_family_of(enum lw_op op) {
  lw_op_set set = 0;
  for (enum lw_op other = 0; other < LW_OPS; other++)
    set |= family_of(other) == family_of(op) ? set_of(other) : 0;
  return set;
}

lw_op_set lw_all_built_ins(void) {
  lw_op_set set = 0;
  for (enum lw_op op = 0; op < LW_OPS; op++)
    set |= lw_is_built_in(op) && !lw_has(op, LW_READS | LW_WRITES) ? set_of(op) : 0;
  return set;
}

struct lw_selector lw_selector_like(const struct lw_step *step) {
  unsigned scope = step->scope == LW_SCOPE_GROUP ? LW_AT_GROUP : LW_AT_SUBGROUP;
  return (struct lw_selector){set_of(step->op), .where = lw_is_collective(step->op) ? scope : 0};
}

static unsigned flags_of(const struct lw_step *step) {
  return (step->scope == LW_SCOPE_GROUP ? LW_AT_GROUP : LW_AT_SUBGROUP) |
         (step->flow != LW_SAME_IN_GROUP ? LW_AT_DIVERGENT : LW_AT_UNIFORM) |
         (step->type.length > 1 ? LW_AT_VECTOR : 0) | (step->turns <= 1 ? LW_AT_ONCE : 0) |
         (step->result && !step->declares ? LW_AT_REASSIGNMENT : 0);
}

/* A kernel carries a bool in a number of its own choosing. */
static bool fits_type(const struct lw_selector *selector, const struct lw_step *step) {
  enum lw_scalar scalar = step->op == LW_OP_CONVERT ? step->wanted.scalar : step->type.scalar;
  return !selector->scalars || lw_is(scalar, selector->scalars) ||
         (scalar == LW_BOOL && lw_is_collective(step->op) && lw_is(LW_U32, selector->scalars));
}

/* Such a selector lists all built-ins, since only a device can say which of them it fits. */
static bool is_extension(const struct lw_selector *selector) {
  return *selector->name.text && selector->ops == lw_all_built_ins();
}

bool lw_selector_fits(const struct lw_selector *selector, const struct lw_device *device,
                      const struct lw_case *c, size_t index) {
  const struct lw_step *step = &c->steps[index];
  bool named = device && *selector->name.text;
  if (selector->ops >> step->op & 1) {
    bool fits_fn = named || !selector->fns || (selector->fns & LW_BIT(step->fn));
    if (!fits_fn || !fits_type(selector, step) || (selector->where & ~flags_of(step)))
      return false;
  } else if (!named || !lw_is_built_in(step->op) || lw_is_tile(step) ||
             (selector->where & ~flags_of(step) & (LW_AT_DIVERGENT | LW_AT_VECTOR)) ||
             ((selector->ops & lw_family_of(step->op)) && !fits_type(selector, step))) {
    return false;
  }
  return !named || (is_extension(selector) ? lw_step_requires : lw_step_calls)(device, c, index,
                                                                               selector->name.text);
}

size_t lw_first_fit(const struct lw_selector *selector, const struct lw_device *device,
                    const struct lw_case *c) {
  size_t index = 0;
  while (index < c->step_count && !lw_selector_fits(selector, device, c, index))
    index++;
  return index;
}

bool lw_same_selector(const struct lw_selector *a, const struct lw_selector *b) {
  return a->ops == b->ops && a->fns == b->fns && a->scalars == b->scalars && a->where == b->where &&
         strcmp(a->name.text, b->name.text) == 0;
}

static bool sets_meet(unsigned a, unsigned b) { return !a || !b || (a & b); }

bool lw_selectors_overlap(const struct lw_selector *a, const struct lw_selector *b) {
  const unsigned scopes = LW_AT_SUBGROUP | LW_AT_GROUP, flows = LW_AT_DIVERGENT | LW_AT_UNIFORM;
  bool by_name = (*a->name.text && *b->name.text) || is_extension(a) || is_extension(b);
  bool same_code = by_name ? strcmp(a->name.text, b->name.text) == 0
                           : (a->ops & b->ops) && sets_meet(a->fns, b->fns) &&
                                 sets_meet(a->where & scopes, b->where & scopes) &&
                                 sets_meet(a->where & flows, b->where & flows);
  return same_code && sets_meet(a->scalars, b->scalars);
}

/* Names for sets of operations, the larger first. */
static const struct {
  const char *name;
  enum lw_op member; /* LW_OPS for all built-ins */
} families[] = {{"built_ins", LW_OPS},   {"masks", LW_OP_BALLOT_COUNT},
                {"votes", LW_OP_BALLOT}, {"moves", LW_OP_SHUFFLE},
                {"folds", LW_OP_REDUCE}, {"arithmetic", LW_OP_COPY}};

static lw_op_set members(size_t family) {
  enum lw_op member = families[family].member;
  return member == LW_OPS ? lw_all_built_ins() : lw_family_of(member);
}

static unsigned size_of(lw_op_set set) {
  return __builtin_popcountll((uint64_t)set) + __builtin_popcountll((uint64_t)(set >> 64));
}

static void write_each(FILE *to, lw_op_set set, const char *sign, const char **before) {
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    if (set >> op & 1) {
      fprintf(to, "%s%s%s", *before, sign, lw_ops[op].name);
      *before = ",";
    }
  }
}

/* A family that is nearly whole is written with its exceptions, as in "folds,-reduce". */
static void write_ops(FILE *to, lw_op_set left) {
  const char *before = "";
  for (size_t family = 0; family < LW_COUNT(families); family++) {
    lw_op_set set = members(family);
    if (3 * size_of(set & ~left) > size_of(set))
      continue;
    fprintf(to, "%s%s", before, families[family].name);
    before = ",";
    write_each(to, set & ~left, "-", &before);
    left &= ~set;
  }
  write_each(to, left, "", &before);
}

/* A part of a selector that is a set, with the word that starts it. */
struct set_clause {
  const char *keyword;
  unsigned size;
  const char *(*name)(unsigned member);
};

static const char *fn_name(unsigned fn) { return lw_fns[fn].name; }
static const char *scalar_name(unsigned scalar) { return lw_scalar_name(scalar); }
static const char *flag_name(unsigned flag) { return flag_names[flag]; }

static const struct set_clause clauses[] = {{"by", LW_FNS, fn_name},
                                            {"on", LW_SCALARS, scalar_name},
                                            {"where", LW_COUNT(flag_names), flag_name}};

void lw_write_selector(FILE *to, const struct lw_selector *selector) {
  const unsigned sets[] = {selector->fns, selector->scalars, selector->where};
  write_ops(to, selector->ops);
  for (size_t i = 0; i < LW_COUNT(clauses); i++) {
    if (sets[i])
      fprintf(to, " %s ", clauses[i].keyword);
    for (unsigned left = sets[i]; left; left &= left - 1)
      fprintf(to, "%s%s", left == sets[i] ? "" : ",", clauses[i].name(__builtin_ctz(left)));
  }
  if (*selector->name.text)
    fprintf(to, " using %s", selector->name.text);
}

static bool parse_ops(char *list, lw_op_set *ops) {
  for (const char *name; (name = strsep(&list, ","));) {
    bool excepted = *name == '-';
    name += excepted;
    size_t family = 0;
    while (family < LW_COUNT(families) && strcmp(name, families[family].name) != 0)
      family++;
    enum lw_op op = 0;
    if (family == LW_COUNT(families) && !lw_find_op(name, &op))
      return false;
    lw_op_set set = family < LW_COUNT(families) ? members(family) : set_of(op);
    *ops = excepted ? *ops & ~set : *ops | set;
  }
  return true;
}

static bool parse_set(const struct set_clause *clause, char *list, unsigned *set) {
  for (const char *name; (name = strsep(&list, ","));) {
    unsigned member = 0;
    while (member < clause->size && strcmp(name, clause->name(member)) != 0)
      member++;
    if (member == clause->size)
      return false;
    *set |= LW_BIT(member);
  }
  return true;
}

static bool parse_clause(const char *keyword, char *value, struct lw_selector *selector) {
  unsigned *const sets[] = {&selector->fns, &selector->scalars, &selector->where};
  for (size_t i = 0; i < LW_COUNT(clauses); i++)
    if (strcmp(keyword, clauses[i].keyword) == 0)
      return parse_set(&clauses[i], value, sets[i]);
  snprintf(selector->name.text, sizeof selector->name.text, "%s", value);
  return strcmp(keyword, "using") == 0 && strlen(value) < sizeof selector->name.text;
}

bool lw_parse_selector(const char *text, struct lw_selector *selector) {
  char *copy = lw_format("%s", text), *rest = copy;
  *selector = (struct lw_selector){0};
  bool valid = parse_ops(strsep(&rest, " "), &selector->ops);
  while (valid && rest) {
    const char *keyword = strsep(&rest, " ");
    valid = rest && parse_clause(keyword, strsep(&rest, " "), selector);
  }
  free(copy);
  return valid;
}
