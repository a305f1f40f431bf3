/* Prints docs/operations.md from the tables that the simulator itself reads. */
#include "sim/case/layout.h"
#include "sim/rules/rules.h"

#include <stddef.h>

static const char introduction[] = {
#include "tests/manual/operations.md.inc"
};

static const char *const topic_titles[LW_TOPICS] = {[LW_TOPIC_MAPPING] = "Mapping",
                                                    [LW_TOPIC_WIDTH] = "Required widths",
                                                    [LW_TOPIC_CONVERGENCE] = "Convergence",
                                                    [LW_TOPIC_ARITHMETIC] = "Arithmetic",
                                                    [LW_TOPIC_MASKS] = "Masks",
                                                    [LW_TOPIC_BALLOT] = "Ballot",
                                                    [LW_TOPIC_VOTE] = "Votes",
                                                    [LW_TOPIC_MATCH] = "Matching",
                                                    [LW_TOPIC_ACTIVEMASK] = "The active mask",
                                                    [LW_TOPIC_ELECT] = "Election",
                                                    [LW_TOPIC_BROADCAST] = "Broadcasts",
                                                    [LW_TOPIC_SHUFFLE] = "Shuffles",
                                                    [LW_TOPIC_FILL] = "Fills",
                                                    [LW_TOPIC_ROTATE] = "Rotation",
                                                    [LW_TOPIC_QUAD] = "Quads",
                                                    [LW_TOPIC_FOLD] = "Folds",
                                                    [LW_TOPIC_PARTITION] = "Partitioned folds",
                                                    [LW_TOPIC_GROUP] = "Work-groups",
                                                    [LW_TOPIC_MEMORY] = "Memory",
                                                    [LW_TOPIC_ATOMIC] = "Atomics",
                                                    [LW_TOPIC_TILE] = "Tiles",
                                                    [LW_TOPIC_BARRIER] = "Barriers",
                                                    [LW_TOPIC_PROGRAM] = "Programs"};

/* Names a set of scalars, by its largest named parts. */
static void print_types(unsigned set) {
  static const struct {
    unsigned set;
    const char *name;
  } parts[] = {{LW_ANY_TYPE, "any"},      {LW_NUMBERS, "numbers"}, {LW_INTEGERS, "integers"},
               {LW_UNSIGNED, "unsigned"}, {LW_FLOATS, "floats"},   {LW_VECTORS, "vectors"}};
  const char *separator = "";
  if (!set)
    fputs("-", stdout);
  for (size_t i = 0; i < LW_COUNT(parts) + LW_SCALARS; i++) {
    bool named = i < LW_COUNT(parts);
    unsigned part = named ? parts[i].set : LW_BIT(i - LW_COUNT(parts));
    if ((set & part) == part) {
      printf("%s%s", separator, named ? parts[i].name : lw_scalar_name(i - LW_COUNT(parts)));
      separator = ", ";
      set &= ~part;
    }
  }
}

static const char *letter_name(char letter) {
  static const char *const names[] = {
      ['T'] = "T",        ['b'] = "bool", ['A'] = "array",   ['e'] = "component", ['u'] = "u32",
      ['V'] = "variable", ['R'] = "R",    ['k'] = "literal", ['F'] = "T",         ['m'] = "mask"};
  return names[(int)letter];
}

static void print_signature(const struct lw_op_row *row) {
  bool optional = false;
  for (const char *letter = row->operands; *letter; letter++) {
    if (*letter == '?')
      optional = true;
    else
      printf(optional ? "%s[%s]" : "%s%s", letter > row->operands ? ", " : "",
             letter_name(*letter));
  }
  if (row->result != '-')
    printf("%s→ %s", *row->operands ? " " : "", letter_name(row->result));
}

static void print_operation(enum lw_op op) {
  const struct lw_op_row *row = &lw_ops[op];
  printf("| `%s%s` | ", row->name, lw_takes_fn(op) ? ".FN" : "");
  print_signature(row);
  fputs(" | ", stdout);
  if (lw_takes_fn(op))
    fputs("[by function](#functions)", stdout);
  else
    print_types(row->types);
  printf(" | %s%s%s%s |\n", row->documentation,
         lw_has(op, LW_GROUP) ? " Subgroup or group scope." : "",
         lw_has(op, LW_SEGMENTED) ? " Takes a segment." : "",
         lw_has(op, LW_GUARDED) ? " Takes a mask." : "");
}

static void print_operations_under(enum lw_topic topic) {
  const char *heading = "| Operation | Operands | T | Meaning |\n|---|---|---|---|\n";
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    if (lw_topic_of(op, lw_default_scope(op)) == topic) {
      fputs(heading, stdout);
      heading = "";
      print_operation(op);
    } else if (lw_has(op, LW_GROUP) && lw_topic_of(op, LW_SCOPE_GROUP) == topic) {
      printf("- `%s%s.group`\n", lw_ops[op].name, lw_takes_fn(op) ? ".FN" : "");
      heading = "";
    }
  }
  if (!*heading)
    putchar('\n');
}

static void print_topic(enum lw_topic topic) {
  printf("\n## %s\n\n", topic_titles[topic]);
  print_operations_under(topic);
  puts("| Dialect | Rule | Source |\n|---|---|---|");
  for (enum lw_dialect_id id = 0; id < LW_DIALECTS; id++) {
    struct lw_rule rule = lw_rule_on(&lw_dialects[id], topic);
    if (!rule.common)
      printf("| %s | %s | %s |\n", lw_dialects[id].name, rule.text, rule.source);
  }
  bool shared = false;
  for (enum lw_dialect_id id = 0; id < LW_DIALECTS; id++) {
    if (lw_rule_on(&lw_dialects[id], topic).common) {
      printf("%s%s", shared ? ", " : "| ", lw_dialects[id].name);
      shared = true;
    }
  }
  if (shared)
    printf(" | %s | common rule |\n", lw_rule_on(NULL, topic).text);
}

static void print_functions(void) {
  puts("\n## Functions\n\n| FN | Reductions and scans | `atomic` | `tile_atomic` "
       "|\n|---|---|---|---|");
  for (enum lw_fn fn = LW_FN_ADD; fn < LW_FNS; fn++) {
    const unsigned sets[] = {lw_fns[fn].fold_types, lw_fns[fn].atomic_types, lw_fns[fn].tile_types};
    printf("| `%s` |", lw_fns[fn].name);
    for (size_t i = 0; i < LW_COUNT(sets); i++) {
      putchar(' ');
      print_types(sets[i]);
      fputs(" |", stdout);
    }
    putchar('\n');
  }
  puts("\nA logical function gives a bool, and a sum of bools gives a u32. `affine` is the "
       "operation of that "
       "name.\nIt does not commute, so it shows in which order a device combines the terms.\n\n"
       "`argmin` and `argmax` give a u32: the lane that holds the least or the greatest term, and "
       "the lowest such "
       "lane\nin a tie. That is a `lane_id`, or at group scope a `local_id`. Their identity is "
       "0xffffffff. A term "
       "that is a NaN,\nor that the dialect may flush or assume away, makes the result "
       "unspecified.");
}

/* A field of struct lw_dialect, and the words for its values. A set of scalars has none. */
#define FIELD(name) offsetof(struct lw_dialect, name), sizeof lw_dialects->name
static const struct difference {
  const char *question;
  size_t offset;
  size_t size;
  const char *answers[4];
} differences[] = {
    {"Subgroups are consecutive local ids", FIELD(fixed_mapping), {"no", "yes"}},
    {"Only the last subgroup may be short", FIELD(even_subgroups), {"no", "yes"}},
    {"Active lanes follow the source's branches", FIELD(reconverges), {"assumed", "yes"}},
    {"A collective needs its whole subgroup", FIELD(whole_subgroup), {"no", "yes"}},
    {"A lane may exit before a barrier", FIELD(exit_before_barrier), {"no", "yes"}},
    {"Shuffle off the end",
     FIELD(edge),
     {"unspecified", "own value", "own value, or wraps",
      "own value, or wraps; operands count modulo the width"}},
    {"Reading an inactive lane", FIELD(active_source), {"unspecified", "undefined"}},
    {"Broadcast from no lane",
     FIELD(stray_broadcast),
     {"unspecified", "undefined", "undefined if all take part",
      "undefined, even if only inactive"}},
    {"A shuffle's delta must be uniform", FIELD(uniform_delta), {"no", "yes"}},
    {"A delta that must be uniform and is not", FIELD(lenient_delta), {"undefined", "unspecified"}},
    {"Broadcast and rotate must be uniform", FIELD(uniform_source), {"no", "yes"}},
    {"A quad operation needs all four lanes", FIELD(whole_quads), {"no", "yes"}},
    {"Elected lane", FIELD(lowest_elected), {"any", "lowest"}},
    {"A mask's bits above the width", FIELD(junk_high_bits), {"0", "any, up to 64"}},
    {"A vote's true", FIELD(nonzero_true), {"1", "non-zero"}},
    {"Search of an empty mask", FIELD(empty_find_width), {"unspecified", "the width"}},
    {"Counts and searches of bits past a short subgroup",
     FIELD(short_masks),
     {"counted", "unspecified"}},
    {"Lowest lane of an exclusive scan", FIELD(exclusive_zero), {"identity", "identity or 0"}},
    {"Colliding stores of one step", FIELD(colliding_stores), {"undefined", "one wins"}},
    {"`inc` and `dec` wrap at their operand", FIELD(bounded_inc), {"no", "yes"}},
    {"`cas` may fail on equal values", FIELD(weak_cas), {"no", "yes"}},
    {"Subnormals may be flushed in", FIELD(flushes), {0}},
    {"Also in global atomics on", FIELD(flushes_global), {0}},
    {"Rounding is to nearest even in", FIELD(nearest_even), {0}},
    {"Float atomics may round and flush in any way", FIELD(emulated_atomics), {"no", "yes"}},
    {"Arithmetic may assume finite values", FIELD(finite_math), {"no", "yes"}},
    {"A move may spoil any float but a normal one", FIELD(loose_floats), {"no", "yes"}},
    {"A moved NaN keeps its bits", FIELD(keeps_nan_bits), {"no", "yes"}},
    {"Fold of min or max with NaNs", FIELD(nan_rule), {"any term", "skipped", "unspecified"}},
};

static void print_difference(const struct difference *difference) {
  printf("\n| %s |", difference->question);
  for (enum lw_dialect_id id = 0; id < LW_DIALECTS; id++) {
    unsigned value =
        lw_load_bytes((const char *)&lw_dialects[id] + difference->offset, difference->size);
    putchar(' ');
    if (difference->answers[0])
      fputs(difference->answers[value], stdout);
    else
      print_types(value);
    fputs(" |", stdout);
  }
}

static void print_dialects(void) {
  fputs("\n## Dialects at a glance\n\n| |", stdout);
  for (enum lw_dialect_id id = 0; id < LW_DIALECTS; id++)
    printf(" %s |", lw_dialects[id].name);
  fputs("\n|---|", stdout);
  for (enum lw_dialect_id id = 0; id < LW_DIALECTS; id++)
    fputs("---|", stdout);
  fputs("\n| Default width |", stdout);
  for (enum lw_dialect_id id = 0; id < LW_DIALECTS; id++)
    printf(" %u |", lw_dialects[id].width);
  for (size_t i = 0; i < LW_COUNT(differences); i++)
    print_difference(&differences[i]);
  putchar('\n');
}

int main(void) {
  fputs(introduction, stdout);
  print_dialects();
  for (enum lw_topic topic = 0; topic < LW_TOPICS; topic++)
    print_topic(topic);
  print_functions();
  return fflush(stdout) != 0;
}
