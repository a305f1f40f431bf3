/* ESIMD for the C-like printer: a work-group is one work-item, and the lanes are the elements of
 * its vectors. */
#include "devices/languages/sycl/frame.h"

/* clang-format off */
#define ACCESSES(way, spelt)                                                                       \
  GATHER(SLM_GATHER, "$1", way, spelt), GATHER(GATHER, "$1 * $z", way, spelt),                     \
  SCATTER(SLM_SCATTER, "$1", way, spelt), SCATTER(SCATTER, "$1 * $z", way, spelt)
#define GATHER(op, offset, way, spelt)                                                             \
  {LW_ON(op), .spelling = (spelt), .text = "lw_gather<" way ", $L, $n, $a>($0, LW_EACH(" offset    \
   "), LW_EACH($g), LW_EACH($2), LW_EACH(&$r))"}
#define SCATTER(op, offset, way, spelt)                                                            \
  {LW_ON(op), .spelling = (spelt), .text = "lw_scatter<" way ", $L, $n, $a>($0, LW_EACH(" offset   \
   "), LW_EACH($g), LW_EACH($2))"}

static const struct lw_pattern patterns[] = {
  {LW_ON(LOCAL_X), .text = "id % $x"},
  {LW_ON(LOCAL_Y), .text = "id / $x % $y"},
  {LW_ON(LOCAL_Z), .text = "id / $x / $y"},

  /* A lone bfloat16 has no operators here. */
  {LW_ON(CONVERT), LW_BIT(LW_BF16), .results = LW_BOOLS, .text = "(float)$0 != 0"},
  {LW_ON(ADD) | LW_ON(SUB) | LW_ON(MUL) | LW_ON(EQ) | LW_ON(NE) | LW_ON(LT) | LW_ON(LE) | LW_ON(GT) | LW_ON(GE),
   LW_BIT(LW_BF16), .text = "($R)$(= f32, (float)$0, (float)$1)"},
  LW_CPP_PATTERNS,
  {LW_ON(SPLAT), .text = "lw_splat<$R>($0)"},
  {LW_ON(INSERT), .text = "lw_insert($0, 0x$k, $2)"},
  {LW_ON(EXTRACT), .text = "$0[0x$k]"},

  ACCESSES("LW_VECTORS", LW_SPELL_USUAL),
  ACCESSES("LW_VIEWS", LW_SPELL_VIEW),
  ACCESSES("LW_ACCESSOR", LW_SPELL_ACCESSOR),
  {LW_ON(BARRIER), .scope = LW_SCOPE_GROUP, .text = "esimd::barrier()"},
};
/* clang-format on */

static const char prelude[] = {
#include "devices/languages/esimd/prelude.hpp.inc"
};

static const struct lw_syntax syntax = {
    LW_CPP_FIELDS,
    LW_SYCL_FRAME(prelude, "SYCL_ESIMD_KERNEL ", "{1, 1, 1}"),
    .vector = "std::array<$0,$1>",
    .shared_array = "lw_slm<$0> $1{$2, lw_handler}",
    .each_lane = "for (uint id = 0; id < $0; id++) ",
    .patterns = patterns,
    .pattern_count = LW_COUNT(patterns),
};

/* The elements of a vector cannot branch apart; masks take the place of that. */
static bool supports(const struct lw_device *device, const struct lw_form *form) {
  enum lw_family family = lw_ops[form->op].family;
  bool narrow_vector = form->type.length > 1 && lw_bytes(form->type.scalar) < 4;
  if (family == LW_FAMILY_CONTROL ||
      (family == LW_FAMILY_MEMORY && (form->storage > LW_SHARED || narrow_vector)))
    return false;
  return lw_clike_supports(&syntax, device, form);
}

static void emit(const struct lw_device *device, const struct lw_kernel *kernels, size_t count,
                 FILE *to, FILE *needs) {
  (void)needs;
  lw_clike_emit(&syntax, device, kernels, count, to);
}

static bool fit(struct lw_device *device) {
  enum { ELEMENTS = 32 };
  device->width = device->max_lanes = ELEMENTS;
  device->required_widths = 0;
  device->scalars &= ~LW_MASKS;
  for (unsigned axis = 0; axis < 3; axis++)
    device->max_shape[axis] = ELEMENTS;
  return (device->features & (LW_SYCL_ESIMD | LW_SYCL_BEFORE_DG2)) == LW_SYCL_ESIMD;
}

static bool offline(struct lw_device *device, struct lw_error *error) {
  (void)error;
  *device = (struct lw_device){
      .name = "the compiler alone",
      .platform = "DPC++",
      .family = "esimd/compiler",
      .note = "Nothing is run: no device here has the ESIMD aspect (Intel's GPUs from DG2 on). "
              "What can be shown is that DPC++ compiles every generated kernel, and refuses "
              "those that lanewise's validator refuses (but for two rules that it does not "
              "check: see the manual).",
      .compile_only = true,
      .shared_bytes = 32 << 10,
      .scalars = LW_BASIC | LW_BIT(LW_BF16),
      .features = LW_SYCL_ESIMD};
  return true;
}

const struct lw_language lw_esimd_language = {
    .dialect = &lw_dialects[LW_ESIMD],
    .format = LW_FORMAT_CPP,
    .file = "kernel.cpp",
    .fit = fit,
    .offline = offline,
    .supports = supports,
    .emit = emit,
};
