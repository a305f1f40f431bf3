/* The NVRTC stack against the real NVRTC, where that is installed, and mock_cuda.c as its driver.
 */
#include "reports/repro/case_program.h"
#include "reports/repro/files.h"
#include "tests/devices/cuda_cases.h"
#include "tests/support/drivers.h"
#include "tests/support/test.h"
#include "tests/support/workers.h"

#include <dlfcn.h>

static struct lw_device devices[LW_MAX_DEVICES];
static size_t count;
static struct lw_error error;
static char compiler_log[4096];
static struct lw_toolchain toolchain;

static void load_mock(void) {
  unsetenv("CUDA_VISIBLE_DEVICES");
  ck_assert_msg(dlopen("../libcuda.so.1", RTLD_NOW), "%s", dlerror());
}

static enum lw_status probe(void) {
  return lw_probe(&(struct lw_device){.stack = LW_STACK_NVRTC}, ".", devices, &count, &error);
}

static void open_first(void) {
  ck_assert_msg(probe() == LW_OK, "%s", error.text);
  toolchain = lw_toolchain_of(devices, ".");
  ck_assert_msg(lw_toolchain_open(&toolchain, &error), "%s", error.text);
}

static enum lw_status compile(const char *source, const char *more_options) {
  char *usual = lw_build_options(devices, &(struct lw_case){.optimise = LW_OPTIMISE_DEFAULT});
  char *options = lw_format("%s %s", usual, more_options);
  FILE *log = fmemopen(compiler_log, sizeof compiler_log - 1, "w");
  struct lw_image image = lw_image_new(LW_FORMAT_CUDA_CPP, source, strlen(source), "", options);
  enum lw_status status = lw_compile(&toolchain, &image, log);
  ck_assert(status != LW_OK || (image.format == LW_FORMAT_CUBIN && !*image.options));
  lw_image_free(&image);
  fclose(log);
  free(options);
  free(usual);
  return status;
}

/* Frees the cases. */
static void assert_compile(struct lw_case **cases, size_t case_count, const char *options) {
  char *source = emit_cases(devices, cases, case_count);
  ck_assert_msg(compile(source, options) == LW_OK, "%.3000s", compiler_log);
  free(source);
}

START_TEST(describes_the_gpus_that_it_compiles_for) {
  setenv("MOCK_GPUS", "99 86 90", true);
  open_first();
  ck_assert_uint_eq(count, 2);
  ck_assert_int_eq(devices[0].stack, LW_STACK_NVRTC);
  ck_assert_str_eq(devices[0].name, "Mock GPU 1");
  assert_contains(devices[0].driver, "580.1.02 (CUDA 13.0), NVRTC 1");
  lw_toolchain_close(&toolchain);

  setenv("MOCK_GPUS", "99", true);
  ck_assert_int_eq(probe(), LW_MISSING);
  assert_contains(error.text, "does not compile for sm_99");
  setenv("MOCK_VERSION", "11080", true);
  ck_assert_int_eq(probe(), LW_MISSING);
  assert_contains(error.text, "install the CUDA toolkit");
}
END_TEST

#define KERNEL(body) "extern \"C\" __global__ void k0(int *in, int *out) {" body "}"

static const struct {
  const char *source;
  const char *options;
  enum lw_status status;
  const char *message;
} outcomes[] = {
    {KERNEL("*out = N;"), "-DN=1\t-Xptxas=-O1 -Xptxas=-O0", LW_OK, ""},
    {"#include <stdint.h>\n#include <climits>\n#include <cstdint>\n" KERNEL(
         "uint8_t a = INT_MAX & 1; *out = (std::int64_t)a;"),
     "", LW_OK, ""},
    {KERNEL("*out = N;"), "", LW_REFUSED, "\"N\" is undefined"},
    {KERNEL(""), "-O9", LW_BROKEN, "-O9"},
    {KERNEL(""), "-Xptxas=-nonsense", LW_BROKEN, "nonsense"},
    {KERNEL(""), "-dlto", LW_BROKEN, "no cubin"},
    {KERNEL("__shared__ int a[20000]; a[*in] = 1; *out = a[in[1]];"), "", LW_UNSUPPORTED,
     "shared data"},
};

START_TEST(tells_a_refusal_from_other_failures) {
  open_first();
  ck_assert_msg(compile(outcomes[_i].source, outcomes[_i].options) == outcomes[_i].status, "%s",
                compiler_log);
  assert_contains(compiler_log, outcomes[_i].message);
  lw_toolchain_close(&toolchain);
}
END_TEST

/* One session serves all, since it precompiles the headers once. */
START_TEST(every_form_is_valid_and_cases_compile) {
  open_first();
  struct lw_case *cases[LW_OPS];
  assert_compile(cases, every_form(devices, 512, false, cases), "--fdevice-syntax-only");
  assert_status(shell("ls *.pch"), 0);
  cases[0] = read_cuda_case("divide");
  cases[1] = read_cuda_case("masks");
  cases[2] = read_cuda_case("names");
  cases[3] = read_cuda_case("bf16");
  generate_cases(devices, 1, cases + 4, 8);
  assert_compile(cases, 4 + 8, "");
  cases[0] = read_cuda_case("scratch"); /* lanewise's own limit is no fault of NVRTC */
  char *source = emit_cases(devices, cases, 1);
  ck_assert_msg(compile(source, "") == LW_UNSUPPORTED, "%.3000s", compiler_log);
  free(source);
  lw_toolchain_close(&toolchain);
}
END_TEST

START_TEST(a_planted_refusal_is_blamed_on_nvrtc) {
  write_file("plant.h", "#define __match_any_sync planted\n");
  const struct ran *ran =
      shell("LD_LIBRARY_PATH=$PWD/..:$LD_LIBRARY_PATH lanewise run --json --device nvrtc "
            "\"$srcdir/tests/devices/cuda/masks.case\" --build-option=--pre-include=$PWD/plant.h");
  assert_status(ran, 1);
  assert_contains(ran->out, "\\\"planted\\\" is undefined");
  assert_contains(ran->out, "\"component\":\"NVRTC\"");
}
END_TEST

static const char *const blames[][2] = {
    {"group 2\nglobal a : u32[1] = 1\natomic.add a[0], 1\n", "NVRTC's ptxas"},
    {"group 2\nglobal a : u32[1] = 1\nold = atomic.add a[0], 1\nobserve old\n", "NVRTC"},
    {"group 2\nstyle restrict\nin x : u32 = 1 2\nobserve x\n", "NVRTC"},
};

START_TEST(ptxas_is_blamed_only_if_the_reference_clears_the_ptx) {
  ck_assert_msg(probe() == LW_OK, "%s", error.text);
  assert_blamed(devices, blames[_i][0], LW_KIND_WRONG, blames[_i][1]);
}
END_TEST

START_TEST(a_reproducer_of_the_stored_kernel_calls_nvrtc) {
  struct lw_mismatch mismatch = {.device = {.stack = "nvrtc"},
                                 .kind = LW_KIND_COMPILE,
                                 .while_compiling = true,
                                 .component = "NVRTC",
                                 .case_text = "lanewise 1\ngroup 4\nin x : u32 = 1\nobserve x\n",
                                 .source = KERNEL("*out = N;"),
                                 .options = "-DM=1",
                                 .needs = "architecture=80"};
  struct lw_repro_program program;
  ck_assert(lw_start_program(&mismatch, &program, &error) &&
            lw_stored_program(&mismatch, &program, &error));
  struct lw_program_files files = lw_print_program(&program, NULL, false, &program.arena);
  write_file(files.name, files.source);
  write_file("Makefile", files.makefile);
  lw_repro_program_free(&program);
  use_host_nvcc("..");
  assert_contains(shell("make -s run")->out, "FAIL: the kernel did not build");
  assert_status(shell("MOCK_GPUS=75 ./repro"), 2);
  assert_status(shell("sed -i s/-DM=/-DN=/ repro.cu && make -s run"), 0);
}
END_TEST

Suite *test_suite(void) {
  require_nvrtc();
  TCase *tests;
  Suite *suite = new_suite("nvrtc_driver", 240, &tests);
  tcase_add_unchecked_fixture(tests, build_mock_cuda, NULL);
  tcase_add_checked_fixture(tests, load_mock, NULL);
  tcase_add_test(tests, describes_the_gpus_that_it_compiles_for);
  tcase_add_loop_test(tests, tells_a_refusal_from_other_failures, 0, LW_COUNT(outcomes));
  tcase_add_test(tests, every_form_is_valid_and_cases_compile);
  tcase_add_test(tests, a_planted_refusal_is_blamed_on_nvrtc);
  tcase_add_loop_test(tests, ptxas_is_blamed_only_if_the_reference_clears_the_ptx, 0,
                      LW_COUNT(blames));
  tcase_add_test(tests, a_reproducer_of_the_stored_kernel_calls_nvrtc);
  return suite;
}
