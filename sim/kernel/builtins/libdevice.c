/* NVIDIA's libdevice, whose names say their types and rounding, and CUDA's two system calls. */
#include "sim/kernel/builtins/call.h"

#include <string.h>

/* The functions of integers, by the names of their formulas. */
static const struct {
  const char *name;
  const char *formula;
  enum lw_scalar scalar;
} integers[] = {
    {"abs", "abs", LW_I32},
    {"llabs", "abs", LW_I64},
    {"min", "min", LW_I32},
    {"umin", "min", LW_U32},
    {"llmin", "min", LW_I64},
    {"ullmin", "min", LW_U64},
    {"max", "max", LW_I32},
    {"umax", "max", LW_U32},
    {"llmax", "max", LW_I64},
    {"ullmax", "max", LW_U64},
    {"popc", "popcount", LW_U32},
    {"popcll", "popcount", LW_U64},
    {"clz", "clz", LW_U32},
    {"clzll", "clz", LW_U64},
    {"ffs", "ffs", LW_U32},
    {"ffsll", "ffs", LW_U64},
    {"brev", "bit_reverse", LW_U32},
    {"brevll", "bit_reverse", LW_U64},
    {"mulhi", "mul_hi", LW_I32},
    {"umulhi", "mul_hi", LW_U32},
    {"mul64hi", "mul_hi", LW_I64},
    {"umul64hi", "mul_hi", LW_U64},
    {"mul24", "mul_low_24", LW_I32},
    {"umul24", "mul_low_24", LW_U32},
    {"hadd", "hadd", LW_I32},
    {"uhadd", "hadd", LW_U32},
    {"rhadd", "rhadd", LW_I32},
    {"urhadd", "rhadd", LW_U32},
    {"sad", "sad", LW_I32},
    {"usad", "sad", LW_U32},
    {"byte_perm", "byte_perm", LW_U32},
};

/* Takes a type's name from the start of `*name`. */
static bool take_type(const char **name, enum lw_scalar *scalar) {
  static const struct {
    const char *name;
    enum lw_scalar scalar;
  } types[] = {{"float", LW_F32}, {"double", LW_F64}, {"half", LW_F16}, {"int", LW_I32},
               {"uint", LW_U32},  {"ll", LW_I64},     {"ull", LW_U64},  {"longlong", LW_I64}};
  for (size_t i = 0; i < LW_COUNT(types); i++) {
    if (lw_skip_prefix(name, types[i].name)) {
      *scalar = types[i].scalar;
      return true;
    }
  }
  return false;
}

static void convert(struct lw_builtin *builtin, enum lw_scalar from, enum lw_scalar to,
                    enum lw_direction rounding) {
  lw_reg value = lw_builtin_calculate(
      builtin, (struct lw_calculation){.op = LW_CALC_CONVERT, to, from, rounding},
      lw_builtin_argument(builtin, 0, from, 0), 0, 0);
  lw_set_builtin_result(builtin, lw_scalar_type(to), 0, value);
}

/* The halves of a double. */
static bool emit_halves(struct lw_builtin *builtin, const char *name) {
  if (strcmp(name, "hiloint2double") == 0) {
    for (unsigned half = 0; half < 2; half++)
      lw_set_builtin_result(builtin, (struct lw_type){LW_U32, 2}, half,
                            lw_builtin_argument(builtin, 1 - half, LW_U32, 0));
    return true;
  }
  if (!lw_is_among(name, "double2hiint double2loint"))
    return false;
  builtin->types[0].value = (struct lw_type){LW_U32, 2};
  lw_set_builtin_result(builtin, lw_scalar_type(LW_U32), 0,
                        lw_builtin_argument(builtin, 0, LW_U32, strstr(name, "hi") != NULL));
  return true;
}

/* As in float2int_rz and int_as_float. */
static bool emit_conversion(struct lw_builtin *builtin, const char *name,
                            enum lw_direction rounding) {
  enum lw_scalar from, to;
  if (!take_type(&name, &from))
    return false;
  bool same_bits = lw_skip_prefix(&name, "_as_");
  if ((!same_bits && !lw_skip_prefix(&name, "2")) || !take_type(&name, &to) || *name)
    return false;
  if (same_bits)
    lw_set_builtin_result(builtin, lw_scalar_type(to), 0, lw_builtin_argument(builtin, 0, from, 0));
  else
    convert(builtin, from, to, rounding);
  return true;
}

/* `name` is without its rounding, and may be changed. With a rounding it may start with its type,
 * as fadd_rn and dsqrt_rz do, and a function of floats may end with an `f`. */
static bool emit_real(struct lw_builtin *builtin, char *name, struct lw_calculation how,
                      bool has_rounding) {
  const struct lw_external_call *call = builtin->call;
  how.type = call->argument_count && call->arguments->size == 8 ? LW_F64 : LW_F32;
  for (int attempt = 0; attempt < 2 && *name; attempt++) {
    if (lw_is_among(name, "llrint llround")) {
      convert(builtin, how.type, LW_I64,
              strcmp(name, "llrint") == 0 ? LW_TO_NEAREST_EVEN : LW_TO_NEAREST_AWAY);
      return true;
    }
    if (lw_emit_formula(builtin, name, how) ||
        (has_rounding && strchr("fd", *name) && lw_emit_formula(builtin, name + 1, how)))
      return true;
    char *last = strchr(name, '\0') - 1;
    *last = *last == 'f' ? '\0' : *last;
  }
  return false;
}

static bool emit_system_call(struct lw_builtin *builtin, const char *name) {
  if (strcmp(name, "__assertfail") == 0)
    LW_EMIT(builtin->call->builder, TRAP, .text = "an assertion failed");
  else if (strcmp(name, "lw_wrong_mask") == 0)
    LW_EMIT(builtin->call->builder, TRAP,
            .text = "the mask of a _sync function must name just the active lanes that pass it");
  else if (strcmp(name, "lw_overrun") == 0)
    LW_EMIT(builtin->call->builder, TRAP, .overruns = true,
            .text = "this access, at a constant index, reaches outside its variable");
  else if (strcmp(name, "lw_stray_subscript") == 0)
    LW_EMIT(
        builtin->call->builder, TRAP, .overruns = true,
        .text =
            "this access goes through a constant index outside its row or field; C and C++ leave "
            "that undefined even within the variable (C11 6.5.6, [expr.add])");
  else if (strcmp(name, "lw_check_subscript") == 0)
    LW_EMIT(builtin->call->builder, CHECK_INDEX,
            .in = {lw_builtin_argument(builtin, 0, LW_U64, 0),
                   lw_builtin_argument(builtin, 1, LW_U64, 0)});
  else if (strcmp(name, "vprintf") == 0) /* thousands of runs would each print */
    lw_set_builtin_result(builtin, lw_scalar_type(LW_I32), 0,
                          lw_constant_operand(builtin->call->builder, 0));
  else
    return false;
  return true;
}

bool lw_emit_libdevice(struct lw_builtin *builtin) {
  static const char *const roundings[] = {[LW_TO_NEAREST_EVEN] = "_rn",
                                          [LW_TO_ZERO] = "_rz",
                                          [LW_DOWNWARD] = "_rd",
                                          [LW_UPWARD] = "_ru"};
  const char *rest = builtin->call->name;
  if (!lw_skip_prefix(&rest, "__nv_"))
    return emit_system_call(builtin, rest);
  for (size_t i = 0; i < LW_COUNT(integers); i++)
    if (strcmp(rest, integers[i].name) == 0)
      return lw_emit_formula(builtin, integers[i].formula,
                             (struct lw_calculation){.type = integers[i].scalar});
  struct lw_calculation how = {.flags = lw_skip_prefix(&rest, "fast_") ? LW_CALC_APPROXIMATE : 0};
  char name[sizeof builtin->name];
  snprintf(name, sizeof name, "%s", rest);
  char *suffix = strrchr(name, '_');
  bool has_rounding = false;
  for (size_t i = 0; suffix && !has_rounding && i < LW_COUNT(roundings); i++) {
    has_rounding = strcmp(suffix, roundings[i]) == 0;
    how.rounding = has_rounding ? i : 0;
  }
  if (has_rounding)
    *suffix = '\0';
  return emit_halves(builtin, name) || emit_conversion(builtin, name, how.rounding) ||
         emit_real(builtin, name, how, has_rounding);
}
