/* SYCL 2020 and sycl_ext_oneapi_sub_group_mask for the C-like printer. */
#include "devices/languages/clike/shorthand.h"
#include "devices/languages/sycl/frame.h"

#define MOVABLE (LW_NUMBERS | LW_VECTORS)

#define SUB "item.get_sub_group()"
#define ALL "item.get_group()"
#define LANE SUB ".get_local_linear_id()"
#define BALLOT(predicate) "sycl::ext::oneapi::group_ballot(" SUB predicate ")"
#define FULL "~sub_group_mask()"
#define UP_TO_LANE "(" FULL " >> (sub_group_mask().size() - 1 - " LANE "))"

/* clang-format off */
/* The algorithms that both kinds of group have. Spelt explicitly, they take a predicate or a first
 * value. */
#define ALGORITHMS(scope, group)                                                                   \
  {VOTES, scope, .text = "sycl::$o_of_group(" group ", $0 != 0)"},                                 \
  {VOTES, scope, EXPLICIT, .text = "sycl::$o_of_group(" group ", $T($0), []($T x) { return x != 0; })"}, \
  {LW_ON(ANY), scope, VENDOR, .text = "!sycl::none_of_group(" group ", $0 != 0)"},                 \
  {LW_ON(BROADCAST), MOVABLE, scope, .text = "sycl::group_broadcast(" group ", $T($0), $1)"},      \
  FOLD(REDUCE, "reduce", scope, group, "$T($i), sycl::$F<$T>()"),                                  \
  FOLD(SCAN_INCLUSIVE, "inclusive_scan", scope, group, "sycl::$F<$T>(), $T($i)"),                  \
  FOLD(SCAN_EXCLUSIVE, "exclusive_scan", scope, group, "$T($i), sycl::$F<$T>()")
#define FOLD(op, name, scope, group, with_first)                                                   \
  {LW_ON(op), LW_NUMBERS, NUMERIC, scope,                                                          \
   .text = "sycl::" name "_over_group(" group ", $T($0), sycl::$F<$T>())"},                        \
  {LW_ON(op), LW_NUMBERS, NUMERIC, scope, EXPLICIT,                                                \
   .text = "sycl::" name "_over_group(" group ", $T($0), " with_first ")"},                        \
  {LW_ON(op), .fns = LW_WITH(LOGICAL_AND) | LW_WITH(LOGICAL_OR), scope,                            \
   .text = "sycl::" name "_over_group(" group ", $0 != 0, sycl::$f<bool>())"}
/* clang-format on */

/* clang-format off */
static const struct lw_pattern patterns[] = {
  {LW_ON(LOCAL_X), .text = "(uint)item.get_local_id(2)"},
  {LW_ON(LOCAL_Y), .text = "(uint)item.get_local_id(1)"},
  {LW_ON(LOCAL_Z), .text = "(uint)item.get_local_id(0)"},
  {LW_ON(LANE_ID), .text = LANE},
  {LW_ON(SUBGROUP_ID), .text = SUB ".get_group_linear_id()"},
  {LW_ON(SUBGROUP_SIZE), .text = SUB ".get_local_linear_range()"},
  {LW_ON(SUBGROUP_WIDTH), .text = "(uint)" SUB ".get_max_local_range()[0]"},
  {LW_ON(SUBGROUP_COUNT), .text = SUB ".get_group_linear_range()"},
  {LW_ON(LANEMASK_EQ), .text = "$@only(" LANE ")"},
  {LW_ON(LANEMASK_LT), .text = "~(" FULL " << " LANE ")"},
  {LW_ON(LANEMASK_LE), .text = UP_TO_LANE},
  {LW_ON(LANEMASK_GT), .text = "~" UP_TO_LANE},
  {LW_ON(LANEMASK_GE), .text = FULL " << " LANE},

  LW_CPP_PATTERNS,
  {LW_ON(CONVERT), LW_MASKS, .text = "($R)$0[0]"},
  {LW_ON(CONVERT), .results = LW_MASKS, .text = "lw_mask($0, 0)"},
  {LW_ON(SPLAT), .text = "$R($0)"},
  {LW_ON(INSERT), .text = "$0; $r[0x$k] = $2"},
  {LW_ON(EXTRACT), .text = "$0[0x$k]"},
  VECTOR_OPERATORS(LW_FLOATS),

  {LW_ON(BALLOT), .text = BALLOT(", $0 != 0")},
  {LW_ON(BALLOT_COUNT), .text = "$0.bits.count()"},
  {LW_ON(BALLOT_COUNT), COMPOSED, .text = "$@count_up($0.bits)"},
  {LW_ON(BALLOT_COUNT), EXPLICIT, .text = "$@count_down($0.bits)"},
  {LW_ON(BALLOT_COUNT_INCLUSIVE), .text = "($0.bits & " UP_TO_LANE ").count()"},
  {LW_ON(BALLOT_COUNT_EXCLUSIVE), .text = "($0.bits & ~(" FULL " << " LANE ")).count()"},
  {LW_ON(BALLOT_LSB), .text = "(uint)$0.bits.find_low()[0]"},
  {LW_ON(BALLOT_MSB), .text = "(uint)$0.bits.find_high()[0]"},
  {LW_ON(BALLOT_BIT), .text = "$0.bits.test($1 % $0.bits.size())"},
  {LW_ON(INVERSE_BALLOT), .text = "(bool)$0.bits[" LANE "]"},

  ALGORITHMS(SUBGROUP, SUB),
  ALGORITHMS(GROUP, ALL),
  {LW_ON(ANY), SUBGROUP, COMPOSED, .text = BALLOT(", $0 != 0") ".any()"},
  {LW_ON(ALL), SUBGROUP, COMPOSED, .text = "(" BALLOT(", $0 != 0") " | ~" BALLOT("") ").all()"},
  {LW_ON(ALL), SUBGROUP, VENDOR, .text = BALLOT(", $0 != 0") " == " BALLOT("")},
  {LW_ON(COUNT), SUBGROUP, .text = BALLOT(", $0 != 0") ".count()"},
  {LW_ON(ELECT), .text = SUB ".leader()"},
  {LW_ON(ELECT), COMPOSED, .text = BALLOT("") ".find_low()[0] == " LANE},

  {LW_ON(BROADCAST_FIRST), MOVABLE, .text = "sycl::group_broadcast(" SUB ", $T($0))"},
  {LW_ON(BROADCAST), MOVABLE, GROUP, EXPLICIT,
   .text = "sycl::group_broadcast(" ALL ", $T($0), sycl::id<3>($1 / $x / $y, $1 / $x % $y, $1 % $x))"},
  {LW_ON(SHUFFLE), MOVABLE, .when = LW_WHEN_WHOLE, .text = "sycl::select_from_group(" SUB ", $T($0), $1)"},
  {LW_ON(SHUFFLE_UP), MOVABLE, .when = LW_WHEN_WHOLE, .text = "sycl::shift_group_right(" SUB ", $T($0), $1)"},
  {LW_ON(SHUFFLE_DOWN), MOVABLE, .when = LW_WHEN_WHOLE, .text = "sycl::shift_group_left(" SUB ", $T($0), $1)"},
  {LW_ON(SHUFFLE_XOR), MOVABLE, .when = LW_WHEN_WHOLE, .text = "sycl::permute_group_by_xor(" SUB ", $T($0), $1)"},

  {VOTES, GROUP, COMPOSED, .text = "$@joint_vote(" ALL ", $0 != 0, scratch_u32, id)"},
  {LW_ON(REDUCE), LW_NUMBERS, NUMERIC, GROUP, COMPOSED, .text = "$@joint_reduce(" ALL ", $0, scratch_$t, id)"},
  {LW_ON(SCAN_INCLUSIVE), LW_NUMBERS, NUMERIC, GROUP, COMPOSED, .text = "$@joint_inclusive(" ALL ", $0, scratch_$t, id)"},
  {LW_ON(SCAN_EXCLUSIVE), LW_NUMBERS, NUMERIC, GROUP, COMPOSED, .text = "$@joint_exclusive(" ALL ", $0, scratch_$t, id)"},

  {LW_ON(GATHER), .when = LW_WHEN_VECTOR, .text = "$@load(&$0[$1])"},
  {LW_ON(SCATTER), .when = LW_WHEN_VECTOR, .text = "$@store(&$0[$1], $2)"},

  /* SYCL does not say how a float's min, max and compare-exchange take NaN and signed zeros. */
  {LW_ON(ATOMIC), INTS | LONGS, FETCHES, .text = "$M<$T>($0[$1]).fetch_$f($2)"},
  {LW_ON(ATOMIC), FLOAT | DOUBLE, SUMS, .text = "$M<$T>($0[$1]).fetch_$f($2)"},
  {LW_ON(ATOMIC), INTS | LONGS | FLOAT | DOUBLE, LW_WITH(XCHG), .text = "$M<$T>($0[$1]).exchange($2)"},
  {LW_ON(ATOMIC), INTS | LONGS, STEPS, .text = "$M<$T>($0[$1])$F"},
  {LW_ON(ATOMIC), INTS | LONGS, LW_WITH(CAS), .text = "$@swap($0[$1], $3, $2)"},

  {LW_ON(BARRIER), GROUP, .text = "sycl::group_barrier(" ALL ")"},
  {LW_ON(BARRIER), SUBGROUP, .text = "sycl::group_barrier(" SUB ")"},
};
/* clang-format on */

static const char support[] = {
#include "devices/languages/sycl/support.hpp.inc"
};

static const char prelude[] = {
#include "devices/languages/sycl/prelude.hpp.inc"
};

static const struct lw_syntax syntax = {
    LW_CPP_FIELDS,
    LW_SYCL_FRAME(prelude, "$1", "{$4, $3, $2}"),
    .fn_names = {[LW_FN_ADD] = "plus",
                 [LW_FN_MUL] = "multiplies",
                 [LW_FN_MIN] = "minimum",
                 [LW_FN_MAX] = "maximum",
                 [LW_FN_AND] = "bit_and",
                 [LW_FN_OR] = "bit_or",
                 [LW_FN_XOR] = "bit_xor",
                 [LW_FN_INC] = "++",
                 [LW_FN_DEC] = "--"},
    .memory_scopes = {[LW_SHARED] = "lw_local_atomic",
                      [LW_GLOBAL] = "lw_global_atomic",
                      [LW_DEVICE] = "lw_global_atomic"},
    .width = "(uint)" SUB ".get_max_local_range()[0]",
    .vector = "sycl::vec<$0,$1>",
    .shared_array = "lw_local<$0> $1{$2, lw_handler}",
    .required_width = "[[sycl::reqd_sub_group_size($0)]] ",
    .patterns = patterns,
    .pattern_count = LW_COUNT(patterns),
    .support = support,
};

/* A bfloat16 is a class: the moves take it, but neither the folds nor `vec` do. */
static bool supports(const struct lw_device *device, const struct lw_form *form) {
  if (form->type.scalar == LW_BF16 &&
      (form->type.length > 1 || lw_ops[form->op].family == LW_FAMILY_FOLD))
    return false;
  bool splits_subgroup = form->scope == LW_SCOPE_SUBGROUP && form->divergent;
  bool wide_atomic = form->op == LW_OP_ATOMIC && lw_bits(form->type.scalar) == 64;
  return !splits_subgroup && (!wide_atomic || (device->features & LW_SYCL_ATOMIC64)) &&
         lw_clike_supports(&syntax, device, form);
}

static void emit(const struct lw_device *device, const struct lw_kernel *kernels, size_t count,
                 FILE *to, FILE *needs) {
  (void)needs;
  lw_clike_emit(&syntax, device, kernels, count, to);
}

const struct lw_language lw_sycl_language = {
    .dialect = &lw_dialects[LW_SYCL],
    .format = LW_FORMAT_CPP,
    .file = "kernel.cpp",
    .supports = supports,
    .emit = emit,
};
