/* The command line of `lanewise check`. */
#include "cli/check.h"

#include "sim/case/text.h"

#include <stdlib.h>

enum {
  SHARED_BYTES = 32 << 10,
  MOST_SHARED_BYTES = 1 << 20,
  MOST_TRIALS = 1 << 16,
  MOST_JOBS = 256,
  MOST_WORDS = 1024,
  MOST_OPTIONS = 48,
};

/* The names that --dialect takes, and a suffix of each language. */
static const char *const dialects[] = {"cuda", "hip",  "opencl", "clcpp", "metal",
                                       "glsl", "hlsl", "slang",  "ptx",   "spirv"};
static const char *const suffixes[LW_COUNT(dialects)] = {
    ".cu", ".hip", ".cl", ".clcpp", ".metal", ".comp", ".hlsl", ".slang", ".ptx", ".spv"};

/* What must be looked at once all options are read. */
struct pending_options {
  const char *place, *nan, *dialect;
  bool has_type;
  bool of_claim; /* an option was given that needs --is */
};

static void add_word(char *text, void *into) {
  struct lw_words *words = into;
  if (!*text)
    lw_bad_usage("-I, -D, --arg, --spec and --expect need a value");
  if (words->count == MOST_WORDS)
    lw_bad_usage("give at most %d each of -I, -D, --arg, --spec and --expect", MOST_WORDS);
  LW_APPEND(words->items, words->count, text);
}

static void parse_widths(char *text, void *into) {
  struct lw_sizes sizes = {0};
  struct lw_error error;
  unsigned *widths = into, count = 0;
  bool read = lw_parse_sizes(text, &sizes, &error);
  for (unsigned width = 1; width <= LW_MAX_WIDTH; width *= 2) {
    *widths |= sizes.has[width] ? width : 0;
    count += sizes.has[width];
  }
  if (!read || count != lw_count_sizes(&sizes))
    lw_bad_usage("--width takes a list of powers of two up to %d, not '%s'", LW_MAX_WIDTH, text);
}

static void parse_groups(char *text, void *groups) {
  struct lw_error error;
  if (!lw_parse_groups(text, groups, &error))
    lw_bad_usage("--group %s", error.text);
}

static void parse_grid(char *text, void *grid) {
  if (!lw_parse_shape(text, LW_MAX_GRID, grid))
    lw_bad_usage("--groups takes a shape such as 8, 8x4 or 4x4x2 of at most %d groups, not '%s'",
                 LW_MAX_GRID, text);
}

static void parse_claim(char *text, void *claim) {
  struct lw_error error;
  if (!lw_parse_claim(text, claim, &error))
    lw_bad_usage("--is: %s", error.text);
}

static void parse_type(char *text, void *into) {
  struct lw_type type;
  if (!lw_find_type(text, &type) || !lw_type_in(type, LW_PLAIN))
    lw_bad_usage("--type takes bool, i8 to i64, u8 to u64, f16, bf16, f32 or f64, not '%s'", text);
  *(enum lw_scalar *)into = type.scalar;
}

static void parse_tolerance(char *text, void *into) {
  uint64_t bits[2];
  struct lw_error error;
  double *tolerance = into;
  *tolerance = lw_parse_scalar(LW_F64, text, bits, &error) ? lw_real(LW_F64, *bits) : NAN;
  if (!isfinite(*tolerance) || *tolerance < 0)
    lw_bad_usage("--rtol and --atol take a number such as 0 or 1e-5, not '%s'", text);
}

/* These two write rows of the table of options, and return their end. */

static struct lw_option *list_launch_options(struct lw_option *to, struct lw_check_options *options,
                                             struct pending_options *pending) {
  struct lw_check *check = &options->check;
  const struct lw_option rows[] = {
      {"--entry", "NAME",
       "The kernel, such as scan or 'scan<int, {group}>' (default: the only one)",
       .text = &check->entry},
      {"--group", "SHAPE,...",
       "Work-groups: 256, 32x4, 4x4x2, 1..64, 32..1024:32, 32..512:pow2, pow2 or all (default: the "
       "kernel's own, or a sweep for a claim)",
       .parse = parse_groups, .into = &check->groups},
      {"--width", "N,...", "Subgroup widths (default: 32 for CUDA, 32,64 for HIP, else 8,16,32,64)",
       .parse = parse_widths, .into = &check->widths},
      {"--arg", "V",
       "The next parameter: 7, 'f32[64]', 'u32[64]=0..63', 'u32[64]~0..7', FILE.npy, null, or a "
       "struct as rows=4,scale=0.5. A claim finds its own buffers",
       .parse = add_word, .into = &check->arguments},
      {"--shared", "BYTES", "Shared memory that is sized at launch (default: 32768)",
       .number = &check->shared_bytes, .most = MOST_SHARED_BYTES},
      {"--spec", "NAME=VALUE", "Set a shader's specialisation constant, by name or by id",
       .parse = add_word, .into = &check->constants},
      {"-I", "DIR", "Look for included files here", .parse = add_word, .into = &check->includes},
      {"-D", "NAME=VALUE", "Define a macro; {group} stands for the group size", .parse = add_word,
       .into = &check->defines},
      {"--dialect", "D",
       "cuda, hip, opencl, clcpp, metal, glsl, hlsl, slang, ptx or spirv (default: by the suffix)",
       .text = &pending->dialect, .choices = dialects, .choice_count = LW_COUNT(dialects)},
      {"--trials", "N", "Runs for each group and width (default: up to 12, or 4 to 64 for a claim)",
       .count = &check->trials, .least = 1, .most = MOST_TRIALS},
      {"--seed", "N", "Draw other inputs and schedules (default: 0)", .number = &check->seed,
       .most = UINT64_MAX},
      {"--steps", "N", "Call it a hang when a subgroup has run this many instructions",
       .number = &check->steps, .least = 1, .most = UINT64_MAX},
      {"--groups", "SHAPE", "The grid of work-groups (default: 1)", .parse = parse_grid,
       .into = &check->grid},
      {"--save", "DIR", "Write each buffer afterwards as DIR/K.npy, where K counts --arg from 0",
       .text = &options->save},
      {"--expect", "K=FILE.npy", "Hold buffer K to this array. May be repeated", .parse = add_word,
       .into = &check->expected},
      {"--rtol", "X", "The relative tolerance of --expect (default: by the buffer's type)",
       .given = &check->tolerance_given, .parse = parse_tolerance,
       .into = &check->tolerance.relative},
      {"--atol", "X", "The absolute tolerance of --expect", .given = &check->tolerance_given,
       .parse = parse_tolerance, .into = &check->tolerance.absolute}};
  return mempcpy(to, rows, sizeof rows);
}

static struct lw_option *list_claim_options(struct lw_option *to, struct lw_check_options *options,
                                            struct pending_options *pending) {
  struct lw_check *check = &options->check;
  const struct lw_option rows[] = {
      {.help = "With a claim:"},
      {"--is", "OP[.FN][.SCOPE]",
       "What it claims to be, such as scan_inclusive.add.group, reduce.max, compact or append",
       .given = &options->has_claim, .parse = parse_claim, .into = &check->claim},
      {"--type", "T", "The type of its input: bool, i8 to u64, f16, bf16, f32 or f64",
       .given = &pending->has_type, .parse = parse_type, .into = &check->claim.type},
      {"--items", "N", "Elements for each thread (default: 1)", .given = &pending->of_claim,
       .count = &check->claim.items, .least = 1, .most = LW_MAX_ITEMS},
      {"--nan", "RULE", "Add NaNs to the inputs, which the kernel must propagate or ignore",
       .given = &pending->of_claim, .text = &pending->nan, .choices = lw_nan_claim_names + 1,
       .choice_count = LW_NAN_CLAIMS - 1},
      {"--finite", NULL, "Give a minimum or maximum no infinite inputs", .given = &check->finite},
      {"--operand", "N", "The lane or distance that a shuffle or broadcast uses",
       .given = &pending->of_claim, .text = &check->operand},
      {"--segment", "N", "The size of a shuffle's segments or a reduction's clusters",
       .given = &pending->of_claim, .count = &check->claim.segment, .least = 1,
       .most = LW_MAX_WIDTH},
      {"--result", "WHERE",
       "Where a reduction or vote leaves its result: elements, threads, first or packed (default: "
       "wherever it writes)",
       .given = &check->place_given, .text = &pending->place, .choices = lw_result_place_names,
       .choice_count = LW_RESULT_PLACES},
      {"--jobs", "N", "Workers (default: one a core)", .count = &check->jobs, .least = 1,
       .most = MOST_JOBS},

      {.help = "On a device:"},
      LW_DEVICE_OPTIONS(&options->choice),
      LW_BUILD_OPTION(&options->choice)};
  return mempcpy(to, rows, sizeof rows);
}

static void read_options(int argc, char **argv, struct lw_check_options *options,
                         struct pending_options *pending) {
  struct lw_option own[MOST_OPTIONS] = {0};
  list_claim_options(list_launch_options(own, options, pending), options, pending);
  const struct lw_usage usage = {
      .operands = "FILE",
      .doc = "Runs your own kernel on the reference, with no GPU, and reports races, lost updates, "
             "bad accesses, divergence, hangs and unspecified results. FILE is CUDA, HIP, OpenCL, "
             "Metal, GLSL, HLSL, Slang, PTX or SPIR-V. With --is, the kernel is also held to a "
             "collective over a sweep of sizes, on the reference or on a --device. With --device "
             "alone, a kernel that the reference finds defined runs on the device too, and a "
             "disagreement is stored as a mismatch.\v"
             "The status is 1 if the kernel or the device fails, and 2 if it does not compile or "
             "take its "
             "arguments.",
      .options = own,
      .if_none = "give a kernel's source file",
      .if_several = "give one source file, not also '%s'",
      .database = true,
  };
  options->common = lw_parse_options(&usage, argc, argv);
  options->check.path = *options->common.operands;
}

static void settle_language(struct lw_check *check, const char *dialect) {
  const char *name = check->path;
  for (size_t i = 0; i < LW_COUNT(dialects); i++)
    name = dialect == dialects[i] ? suffixes[i] : name;
  const struct lw_source_language *language = check->language = lw_source_language_of(name);
  if (!language)
    lw_bad_usage("%s does not end in %s; give --dialect", check->path, lw_source_suffixes());
  check->dialect = &lw_dialects[language->dialect];
  if (check->widths & ~language->all_widths)
    lw_bad_usage("%s has no --width but %s", language->name,
                 strchr(lw_widths_text(language->all_widths).text, ' ') + 1);
  if (check->constants.count && !lw_is_shader(language))
    lw_bad_usage("--spec is for a shader; %s takes -D", language->name);
}

static void settle_claim(struct lw_check *check, const struct pending_options *pending) {
  struct lw_error error;
  if (!pending->has_type)
    lw_bad_usage("--is needs --type");
  while (pending->place && lw_result_place_names[check->place] != pending->place)
    check->place++;
  while (lw_nan_claim_names[check->claim.nan] != pending->nan)
    check->claim.nan++;
  if (check->operand)
    lw_number_option("--operand", check->operand, 0, LW_MAX_LANES - 1);
  if (!lw_claim_is_sound(&check->claim, &error))
    lw_bad_usage("%s", error.text);
  if (check->place_given && !lw_has_single_result(&check->claim))
    lw_bad_usage("--result is for a reduction or a vote");
  if (!check->settings.timeout)
    check->settings.timeout = LW_DEFAULT_TIMEOUT;
}

/* A large grid takes as long as it takes, so it has a timeout only if the user gives one. */
static void settle_launch(const struct lw_check_options *options,
                          const struct pending_options *pending) {
  const struct lw_check *check = &options->check;
  if (pending->has_type || pending->of_claim || check->finite || check->place_given)
    lw_bad_usage("--type, --items, --nan, --finite, --operand, --segment and --result need --is");
}

void lw_read_check_options(int argc, char **argv, struct lw_check_options *options) {
  struct pending_options pending = {0};
  struct lw_check *check = &options->check;
  struct lw_error error;
  *options = (struct lw_check_options){
      .check = {.claim.items = 1, .shared_bytes = SIZE_MAX, .grid = lw_line_of(1)}};
  read_options(argc, argv, options, &pending);
  check->shared_is_guess = check->shared_bytes == SIZE_MAX;
  if (check->shared_is_guess)
    check->shared_bytes = SHARED_BYTES;
  check->settings = options->choice.settings;
  if (options->has_claim)
    settle_claim(check, &pending);
  else
    settle_launch(options, &pending);
  options->choice.settings = check->settings;
  if (check->tolerance_given && !check->expected.count)
    lw_bad_usage("--rtol and --atol need --expect");
  if (options->save && !*options->save)
    lw_bad_usage("--save needs a folder");
  if (options->has_claim && options->choice.name_count && lw_shape_size(check->grid) > 1)
    lw_bad_usage(
        "on a device, a claim is launched as one group; leave out --groups, --is or --device");
  if (!lw_names_are_sound(check, &error))
    lw_bad_usage("%s", error.text);
  settle_language(check, pending.dialect);
  if (check->settings.build_options && !options->choice.name_count)
    lw_bad_usage("--build-option needs --device");
}

void lw_check_options_free(struct lw_check_options *options) {
  struct lw_check *check = &options->check;
  free(check->includes.items);
  free(check->defines.items);
  free(check->constants.items);
  free(check->arguments.items);
  free(check->expected.items);
  lw_device_options_free(&options->choice);
}
