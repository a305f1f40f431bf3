/* What surrounds a kernel in SYCL and in ESIMD. */
#ifndef LW_SYCL_FRAME_H
#define LW_SYCL_FRAME_H

#include "devices/features/native.h"
#include "devices/languages/cpp/language.h"

/* The code that launches a module's kernels, which follows lw_cpp_prelude. */
static const char lw_sycl_launch_code[] = {
#include "devices/languages/sycl/launch.hpp.inc"
};

static const struct lw_parameter lw_sycl_parameters[] = {{"sycl::nd_item<3>", "item"}, {0}};

/* Fields of a struct lw_syntax: a kernel is a function that submits it, and an entry. */
#define LW_SYCL_FRAME(prelude, attribute, range)                                                   \
  .preludes = {lw_cpp_prelude, lw_sycl_launch_code, (prelude)}, .work_group = "item.get_group(2)", \
  .parameters = lw_sycl_parameters,                                                                \
  .entry = "static void lw_submit$0(sycl::handler &lw_handler, const lw_launch lw_now) {\n",       \
  .opening = "  lw_handler.parallel_for(lw_now.range, [=](sycl::nd_item<3> item) " attribute "{\n" \
             "  const uchar *in = lw_now.in;\n"                                                    \
             "  uchar *out = lw_now.out;\n"                                                        \
             "  const uint launch = lw_now.number;\n",                                             \
  .closing = "  });\n}\n\n"                                                                        \
             "extern \"C\" lw_status k$0(LW_PARAMETERS) {\n"                                       \
             "  return lw_run(LW_ARGUMENTS, lw_submit$0, " range ");\n}\n"

#endif
