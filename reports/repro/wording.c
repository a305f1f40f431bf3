/* The words of a kernel's own API and language. */
#include "reports/repro/wording.h"

#include "devices/languages/text.h"
#include "devices/runners/reference/reference.h"
#include "reports/store/evidence.h"
#include "sim/rules/rules.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum construct {
  POSITION,
  INTEGERS,
  COMPARISON,
  CONVERSION,
  CONSTANT,
  ASSIGNMENT,
  BRANCH,
  LOOP,
  CALL,
  CONSTRUCTS
};

/* What the specifications of all these languages agree on. */
static const char *const meanings[CONSTRUCTS] = {
    [POSITION] = "Each invocation has coordinates of its own in its work-group and its launch.",
    [INTEGERS] = "Integer and bitwise operations are exact, and an unsigned result wraps.",
    [COMPARISON] = "A comparison is true just when its relation holds, and a conditional gives the "
                   "operand that its condition selects.",
    [CONVERSION] = "A conversion keeps a value that the new type can hold. An integer is extended "
                   "by its own signedness, or keeps its low bits.",
    [CONSTANT] = "A constant has the value that is written, if its type can hold that.",
    [ASSIGNMENT] = "A variable holds the value that was last assigned to it.",
    [BRANCH] = "An invocation runs just the arm of a branch that its own condition selects.",
    [LOOP] = "An invocation runs a loop's body until its own condition ends the loop.",
    [CALL] = "A function's parameters have the values of its arguments.",
};

static const struct language_words {
  unsigned formats;
  const char *invocation;
  const char *types;
  const char *clauses[CONSTRUCTS + 1]; /* the last is for a row with no other */
} languages[] = {
#define FORMAT(id) LW_BIT(LW_FORMAT_##id)
#define LANGUAGE(formats, invocation, types, ...)                                                  \
  {formats, invocation, types, {[CONSTRUCTS] = NULL, __VA_ARGS__}},
#include "reports/repro/clauses.def"
    LANGUAGE(~0U, "invocation", NULL)
#undef LANGUAGE
#undef FORMAT
};

static const struct built_in_row {
  lw_op_set ops;
  bool group;
  const char *words;
  const char *pattern;
  const char *cuda_section;
} built_ins[] = {
#define BUILT_IN(ops, group, words, names, section) {ops, group, words, "@(" names ")", section},
#include "reports/repro/built_ins.def"
#undef BUILT_IN
};

static const struct language_words *language_of(const struct lw_wording *wording) {
  const struct language_words *language = languages;
  while (!(language->formats & LW_BIT(wording->program->format)))
    language++;
  return language;
}

const char *lw_invocation_name(const struct lw_wording *wording) {
  return language_of(wording)->invocation;
}

/* A word may have dots inside, as PTX's instructions and our own steps do. */
static size_t word_length(const char *at) {
  size_t length = strspn(at, LETTERS);
  while (length && at[length] == '.' && strspn(at + length + 1, LETTERS))
    length += 1 + strspn(at + length + 1, LETTERS);
  return length;
}

static bool has_word(const char *words, const char *word) {
  for (const char *at = words; (at = strstr(at, word)); at++)
    if ((at == words || at[-1] == ' ') && strcspn(at, " ") == strlen(word))
      return true;
  return false;
}

static const char *joined(struct lw_wording *wording, const char *words, const char *more) {
  return lw_string(&wording->arena, "%s%s%s", words, *words && *more ? " " : "", more);
}

static const struct built_in_row *owner_of(const char *word) {
  for (const struct built_in_row *row = built_ins; row < built_ins + LW_COUNT(built_ins); row++)
    if (fnmatch(row->pattern, word, FNM_EXTMATCH) == 0)
      return row;
  return NULL;
}

/* The row's names in the source outside `//` comments, apart by spaces. A few are enough. */
static const char *names_in_source(struct lw_wording *wording, const struct built_in_row *row) {
  enum { MOST_NAMES = 8 };
  const char *names = "";
  unsigned count = 0;
  for (const char *at = wording->program->source; *at && count < MOST_NAMES;) {
    size_t length = word_length(at);
    char word[80];
    snprintf(word, sizeof word, "%.*s", (int)LW_MIN(length, sizeof word), at);
    if (length && fnmatch(row->pattern, word, FNM_EXTMATCH) == 0 && owner_of(word) == row &&
        !has_word(names, word)) {
      names = joined(wording, names, word);
      count++;
    }
    at += length ? length : strncmp(at, "//", 2) == 0 ? strcspn(at, "\n") : 1;
  }
  return names;
}

static const struct built_in_row *row_of(enum lw_op op, bool group) {
  for (const struct built_in_row *row = built_ins; row < built_ins + LW_COUNT(built_ins); row++)
    if ((row->ops >> op & 1) && row->group == (group && lw_is_collective(op)))
      return row;
  return NULL;
}

static enum lw_op op_named(const char *name, size_t length) {
  enum lw_op op = 0;
  while (op < LW_OPS &&
         (strlen(lw_ops[op].name) != length || strncmp(lw_ops[op].name, name, length) != 0))
    op++;
  return op;
}

/* Some of our operations are also English words. As operations, they end a phrase. */
static bool ends_phrase(const char *rest) {
  static const char *const followers[] = {" is ",      " in ",     " and ",  " on ",   " does ",
                                          " from ",    " crashes", " hangs", " with ", " to ",
                                          " through ", " by ",     " would "};
  bool ends = !*rest || strchr(".,:", *rest);
  for (size_t i = 0; i < LW_COUNT(followers); i++)
    ends |= strncmp(rest, followers[i], strlen(followers[i])) == 0;
  return ends;
}

static enum lw_op first_op(const struct built_in_row *row) {
  enum lw_op op = 0;
  while (!(row->ops >> op & 1))
    op++;
  return op;
}

/* NULL if the source has none, or several. */
static const char *only_collective(struct lw_wording *wording) {
  const char *names = "";
  for (const struct built_in_row *row = built_ins; row < built_ins + LW_COUNT(built_ins); row++)
    if (lw_is_collective(first_op(row)))
      names = joined(wording, names, names_in_source(wording, row));
  return *names && !strchr(names, ' ') ? names : NULL;
}

static const char *row_words(struct lw_wording *wording, const struct built_in_row *row) {
  const char *names = names_in_source(wording, row);
  if (*names)
    return strchr(names, ' ') ? row->words : names;
  const char *part = lw_is_collective(first_op(row)) ? only_collective(wording) : NULL;
  return part ? lw_string(&wording->arena, "%s made with %s", row->words, part) : row->words;
}

const char *lw_step_words(struct lw_wording *wording, const struct lw_step *step) {
  const struct built_in_row *row = row_of(step->op, step->scope == LW_SCOPE_GROUP);
  return row ? row_words(wording, row) : lw_ops[step->op].name;
}

const char *lw_arithmetic_words(enum lw_op op) {
  static const char *const words[LW_OPS] = {[LW_OP_COPY] = "a copy",
                                            [LW_OP_CONVERT] = "a conversion",
                                            [LW_OP_BITCAST] = "a bit cast",
                                            [LW_OP_ADD] = "an addition",
                                            [LW_OP_SUB] = "a subtraction",
                                            [LW_OP_MUL] = "a multiplication",
                                            [LW_OP_DIV] = "a division",
                                            [LW_OP_REM] = "a remainder",
                                            [LW_OP_MIN] = "a minimum",
                                            [LW_OP_MAX] = "a maximum",
                                            [LW_OP_AND] = "an AND",
                                            [LW_OP_OR] = "an OR",
                                            [LW_OP_XOR] = "an XOR",
                                            [LW_OP_NOT] = "a NOT",
                                            [LW_OP_SHL] = "a left shift",
                                            [LW_OP_SHR] = "a right shift",
                                            [LW_OP_AFFINE] = "a multiply-add on the halves",
                                            [LW_OP_SELECT] = "a selection",
                                            [LW_OP_SPLAT] = "a splat",
                                            [LW_OP_INSERT] = "a write to a component",
                                            [LW_OP_EXTRACT] = "a read of a component"};
  return op >= LW_OP_EQ && op <= LW_OP_GE ? "a comparison" : words[op];
}

const char *lw_shape_words(struct lw_wording *wording, const unsigned shape[3]) {
  const char *words = lw_string(&wording->arena, "%u", shape[0]);
  for (unsigned i = 1; i < (shape[2] > 1 ? 3U : shape[1] > 1 ? 2 : 1); i++)
    words = lw_string(&wording->arena, "%s x %u", words, shape[i]);
  return words;
}

bool lw_is_compiled_to_undefined(const struct lw_mismatch *mismatch) {
  return mismatch->log && strstr(mismatch->log, LW_UNDEFINED_WORDS ": ") == mismatch->log;
}

bool lw_is_invalid_output(const struct lw_mismatch *mismatch) {
  return mismatch->log && strstr(mismatch->log, LW_INVALID_WORDS) == mismatch->log;
}

/* For a step's name such as `reduce.add.group`. NULL for any other word. */
static const char *reworded_step(struct lw_wording *wording, const char *word, const char *rest) {
  size_t length = strcspn(word, ".");
  enum lw_op op = op_named(word, length);
  const struct built_in_row *row = op < LW_OPS ? row_of(op, strstr(word, ".group")) : NULL;
  if (!row || owner_of(word) == row || (!strpbrk(word, "._") && !ends_phrase(rest)))
    return NULL;
  bool is_in_kernel = strncmp(rest, " would ", strlen(" would ")) != 0;
  return is_in_kernel ? row_words(wording, row) : row->words;
}

static const char *reworded_type(struct lw_wording *wording, const char *word, const char *rest) {
  (void)rest;
  struct lw_type type;
  const char *name = language_of(wording)->types;
  if (strcmp(word, lw_scalar_name(LW_BF16)) == 0)
    return "bfloat16";
  if (!name || !lw_find_type(word, &type) || type.scalar < LW_I8 || type.scalar > LW_F64)
    return NULL;
  for (enum lw_scalar scalar = LW_I8; scalar < type.scalar; scalar++)
    name = strchr(name, ' ') + 1;
  int length = (int)strcspn(name, " ");
  return type.length > 1 ? lw_string(&wording->arena, "%.*s[%u]", length, name, type.length)
                         : lw_string(&wording->arena, "%.*s", length, name);
}

static const char *reworded_lane(struct lw_wording *wording, const char *word, const char *rest) {
  (void)rest;
  if (strcmp(word, "lane") == 0 || strcmp(word, "lanes") == 0)
    return lw_string(&wording->arena, "%s%s", lw_invocation_name(wording), word + strlen("lane"));
  return strcmp(word, "step") == 0 ? "statement" : NULL;
}

/* Gives a better word, or NULL. `rest` is the text after it. */
typedef const char *rewording(struct lw_wording *wording, const char *word, const char *rest);

static const char *reword_each(struct lw_wording *wording, const char *text, rewording *reword) {
  char *result;
  FILE *to = lw_open_text(&result, NULL);
  for (const char *at = text ? text : ""; *at;) {
    size_t length = LW_MAX(word_length(at), 1);
    char *word = lw_format("%.*s", (int)length, at);
    at += length;
    const char *better = reword(wording, word, at);
    fputs(better ? better : word, to);
    free(word);
  }
  fclose(to);
  return lw_arena_keep(&wording->arena, result);
}

const char *lw_reword(struct lw_wording *wording, const char *text) {
  return lw_reword_reason(wording, lw_reword_types(wording, text));
}

const char *lw_reword_types(struct lw_wording *wording, const char *text) {
  return reword_each(wording, text, reworded_type);
}

const char *lw_reword_reason(struct lw_wording *wording, const char *text) {
  return reword_each(wording, reword_each(wording, text, reworded_step), reworded_lane);
}

struct clause_list {
  struct lw_wording *wording;
  struct lw_clause *clauses;
  size_t count;
};

static struct lw_clause *add_clause(struct clause_list *list, const char *text,
                                    const char *source) {
  for (size_t i = 0; i < list->count; i++)
    if (list->clauses[i].text == text)
      return &list->clauses[i];
  LW_APPEND(list->clauses, list->count, (struct lw_clause){"", text, source});
  return &list->clauses[list->count - 1];
}

static void add_construct(struct clause_list *list, enum construct construct) {
  const char *source = language_of(list->wording)->clauses[construct];
  if (source)
    add_clause(list, meanings[construct], source);
}

/* NULL if the API has no rule of its own on the topic. */
static struct lw_clause *add_topic(struct clause_list *list, enum lw_topic topic) {
  struct lw_rule rule = lw_rule_on(list->wording->program->stack->language->dialect, topic);
  return rule.common ? NULL : add_clause(list, rule.text, rule.source);
}

static void add_built_ins(struct clause_list *list, const struct built_in_row *row) {
  struct lw_wording *wording = list->wording;
  const char *names = names_in_source(wording, row);
  enum lw_op op = first_op(row);
  struct lw_clause *clause =
      *names ? add_topic(list, lw_topic_of(op, row->group ? LW_SCOPE_GROUP : LW_SCOPE_SUBGROUP))
             : NULL;
  if (!clause)
    return;
  clause->built_ins = joined(wording, clause->built_ins, names);
  if (wording->program->format == LW_FORMAT_CUDA_CPP && row->cuda_section &&
      !strstr(clause->source, row->cuda_section))
    clause->source = lw_string(&wording->arena, "CUDA Programming Guide, %s; %s", row->cuda_section,
                               clause->source);
}

static enum construct construct_of(enum lw_op op) {
  if (op == LW_OP_CALL)
    return CALL;
  if (op == LW_OP_FOR || lw_has(op, LW_JUMPS))
    return LOOP;
  if (lw_ops[op].family == LW_FAMILY_CONTROL)
    return BRANCH;
  if (lw_ops[op].family == LW_FAMILY_PLACE)
    return POSITION;
  if (op == LW_OP_CONVERT)
    return CONVERSION;
  if (op == LW_OP_SELECT || (lw_ops[op].family == LW_FAMILY_ARITHMETIC && lw_ops[op].result == 'b'))
    return COMPARISON;
  return op >= LW_OP_ADD && op < LW_OP_EQ ? INTEGERS : ASSIGNMENT;
}

/* An operation that the source builds from others has no clause but theirs. */
static void add_blamed(struct clause_list *list, enum lw_op op) {
  const struct lw_mismatch *mismatch = list->wording->mismatch;
  bool group = mismatch->scope && strcmp(mismatch->scope, lw_scope_name(LW_SCOPE_GROUP)) == 0;
  const struct built_in_row *row = row_of(op, group);
  enum lw_topic topic = lw_topic_of(op, group ? LW_SCOPE_GROUP : LW_SCOPE_SUBGROUP);
  struct lw_type type = {LW_BOOL, 1};
  lw_find_type(mismatch->type ? mismatch->type : "", &type);
  if (topic == LW_TOPIC_ARITHMETIC || topic == LW_TOPIC_PROGRAM) {
    enum construct construct = construct_of(op);
    bool rounds =
        lw_is(type.scalar, LW_FLOATS) && (construct == INTEGERS || construct == CONVERSION);
    if (op == LW_OP_COPY)
      add_construct(list, CONSTANT);
    if (!rounds || construct == CONVERSION)
      add_construct(list, construct);
    if (rounds)
      add_topic(list, LW_TOPIC_ARITHMETIC);
  } else if (topic == LW_TOPIC_MEMORY || topic == LW_TOPIC_TILE || topic == LW_TOPIC_MAPPING ||
             topic == LW_TOPIC_PARTITION || (row && *names_in_source(list->wording, row))) {
    add_topic(list, topic);
    if (op == LW_OP_GATHER)
      add_construct(list, ASSIGNMENT);
  }
}

/* A stored kernel asks for its lanes' places whether or not its case does. */
static bool is_idle_query(const struct built_in_row *row, const struct lw_case *c) {
  lw_op_set ops = 0;
  for (size_t i = 0; c && i < c->step_count; i++)
    ops |= (lw_op_set)1 << c->steps[i].op;
  return c && lw_ops[first_op(row)].family == LW_FAMILY_PLACE && !(row->ops & ops);
}

static void add_flow(struct clause_list *list, const struct lw_case *c) {
  const struct lw_mismatch *mismatch = list->wording->mismatch;
  bool promised = mismatch->kind == LW_KIND_WRONG && !mismatch->assumption;
  for (size_t i = 0; c && i < c->step_count; i++) {
    enum lw_op op = c->steps[i].op;
    if (lw_has(op, LW_OPENS) || op == LW_OP_CONVERT)
      add_construct(list, construct_of(op));
    else if (lw_present(c->steps[i].guard))
      add_construct(list, construct_of(LW_OP_IF));
    if (lw_is_collective(op) && c->steps[i].flow == LW_VARYING && promised)
      add_topic(list, LW_TOPIC_CONVERGENCE);
  }
}

struct lw_clause *lw_clauses_of(struct lw_wording *wording, size_t *count) {
  struct clause_list list = {.wording = wording};
  const char *name = wording->mismatch->op;
  enum lw_op blamed = name ? op_named(name, strlen(name)) : LW_OPS;
  if (lw_has_wrong_width(wording->mismatch))
    add_topic(&list, LW_TOPIC_WIDTH);
  if (blamed < LW_OPS)
    add_blamed(&list, blamed);
  struct lw_case *c = lw_is_users_kernel(wording->mismatch)
                          ? NULL
                          : lw_mismatch_case(wording->mismatch, &(struct lw_error){0});
  for (const struct built_in_row *row = built_ins; row < built_ins + LW_COUNT(built_ins); row++)
    if (blamed == LW_OPS || !is_idle_query(row, c))
      add_built_ins(&list, row);
  add_flow(&list, c);
  lw_case_free(c);
  if (!list.count)
    add_construct(&list, ASSIGNMENT);
  *count = list.count;
  return lw_arena_keep(&wording->arena, list.clauses);
}
