/* The stack wgsl: its shaders are valid and right, and a fault is blamed on the part that has it.
 */
#include "tests/support/cases.h"
#include "tests/support/drivers.h"
#include "tests/support/test.h"
#include "tests/support/workers.h"

#include <unistd.h>

#define WGPU "$LANEWISE_TEST_DRIVERS/wgpu/wgpu/resources/libwgpu_native-release.so"

static void use_swiftshader(void) { use_vulkan(SWIFTSHADER); }

static const char memory[] =
    "lanewise 1\ngroup 12\ngroups 2\nlaunches 2\n"
    "shared cells : i32[48] = -24..71\nglobal flags : bool[24] = true false false ...\n"
    "global halves : f16[24] = 0.5\ndevice total : i32[1] = 7\n"
    "in id : i32 = -128 127 -1 3 0 ...\nin let : bool = 1 1 0 ...\nin lane : f16 = 1 -2 0.25 ...\n"
    "in f32 : f32x3 = -0 nan inf 0.1 ...\nuniform n : u32 = 2 3\n"
    "me = local_id\nat = mul me, 4\nmin = mul id, id\nobserve f32\n"
    "g = group_id\nfirst = mul g, 12\ntrial = add first, me\nscatter halves[trial], lane\n"
    "for i < n max 3 {\n  call noinline {\n    min = sub min, id\n    was = gather flags[trial]\n"
    "    now = xor was, let\n    scatter flags[trial], now\n    observe was\n"
    "    call inline { min = shl min, i; observe min }\n  }\n}\n"
    "ones = splat.i32x3 1\nv = gather.i32x3 cells[at] if let else ones\nobserve v\nbarrier\n"
    "old = atomic.min cells[0], id\natomic.sub total[0], 3\n"
    "least = scan_exclusive.min.group id\nobserve least\nbarrier\nobserve cells\n";

/* As constant expressions, none of these would compile. */
static const char constants[] =
    "lanewise 1\ngroup 8\nshared cells : u32[4] = 0\nin x : u32 = 1..8\nuniform never : bool = 0\n"
    "a = shl 0x7fffffff:i32, 3\nobserve a\nb = mul 3e38:f32, 3e38\nobserve b\n"
    "c = bitcast.f32 0x7f800000:u32\nobserve c\nd = shuffle_down x, 200\n"
    "h = affine 0xffff1235, 0xfffffff3\nobserve h\n"
    "e = quad_broadcast x, 5\nif never {\n  f = div x, 0\n  scatter cells[9], f\n"
    "  g = broadcast x, 128\n}\n";

/* WGSL's analysis cannot tell that all lanes take these branches alike. */
static const char barriers[] = "lanewise 1\ngroup 20\nin x : u32 = 0..19\nn = reduce.max.group x\n"
                               "big = gt n, 3\nfor i < n max 2 {\n  s = reduce.add.group x\n"
                               "  observe s\n  if big { break }\n}\n";

static const struct {
  const char *text, *device, *part;
} cases[] = {
    {memory, "wgsl", "array<atomic<i32>, 48>"},
    {memory, "wgsl:reference", "ptr<function, i32>"},
    {constants, "wgsl:reference", "let lw_literal0 = 0x7fffffffi;"},
    {barriers, "wgsl:reference", "if bool(lw_uniform(u32(big), id)) {"},
};

START_TEST(shaders_give_what_the_simulator_does) {
  use_vulkan(LAVAPIPE);
  write_file("a.lw", cases[_i].text);
  const struct ran *ran = shell(
      "lanewise emit a.lw --device %1$s && lanewise run a.lw --device %1$s", cases[_i].device);
  assert_contains(ran->out, cases[_i].part);
  /* naga's stride is reported only if the results are right. */
  bool flawed = strstr(ran->out, "invalid SPIR-V: a Workgroup array has an ArrayStride");
  assert_status(ran, flawed);
  ck_assert(flawed || strstr(ran->out, "legal"));
}
END_TEST

/* Without its prefix, no name of the printer's may be one of WGSL's reserved words. */
START_TEST(a_polished_shader_compiles) {
  struct lw_device device = device_named("wgsl:reference");
  struct lw_case *c = case_of(strchr(barriers, '\n') + 1);
  struct lw_layout *layout = lw_layout_new(c, lw_dialect_of(&device));
  struct lw_plain_kernel plain = {0};
  char *needs, *source = lw_emit(&device, &(struct lw_kernel){c, layout, &plain}, 1, &needs);
  char *polished = lw_polish(source);
  struct lw_worker *worker = worker_for(&device, NULL);
  struct lw_outcome outcome = lw_worker_compile(
      worker, (struct lw_source){polished, needs, .options = ""}, 0, LW_START_TIMEOUT);
  ck_assert_msg(outcome.status == LW_OK, "%s", lw_worker_log(worker));
  lw_worker_free(worker);
  free(polished);
  free(source);
  free(needs);
  free(plain.buffers);
  lw_layout_free(layout);
  lw_case_free(c);
}
END_TEST

START_TEST(generated_kernels_are_right_on_the_reference) {
  const struct ran *ran = shell("lanewise fuzz --device wgsl:reference --kernels 96 --seed 1 "
                                "--jobs 1 --no-reduce --json");
  assert_status(ran, 0);
  /* Those with a shared array of bools are refused, for naga's stride. */
  assert_contains(
      shell("lanewise query --csv \"SELECT 'most' FROM campaigns WHERE kernels >= 80\"")->out,
      "\nmost");
  /* Its other known fault is that no buffer is declared coherent. */
  assert_contains(
      shell("lanewise query --csv \"SELECT 'n' || count(*) FROM mismatches m JOIN details "
            "ON mismatch = m.id WHERE signature NOT LIKE '%%ArrayStride%%' AND "
            "coalesce(log, '') NOT LIKE '%%not declared coherent%%'\"")
          ->out,
      "n0");
}
END_TEST

/* The stride of numbers is the natural one, so those kernels are still judged. */
START_TEST(a_forbidden_stride_is_reported_once_and_hides_nothing) {
  const struct ran *ran =
      shell("lanewise run $srcdir/tests/findings/naga-workgroup-array-stride.lw --db a "
            "--device wgsl:reference; lanewise reduce 1 --db a && "
            "lanewise fuzz --device wgsl:reference --kernels 24 --seed 1 --jobs 1 --only atomic "
            "--no-builtin-known --no-reduce --db a --json --fail-on new");
  assert_status(ran, 0);
  assert_contains(ran->out, "a Workgroup array has an ArrayStride");
  assert_contains(ran->out, "\"kernels\":23,");
  assert_contains(ran->out, "\"bugs\":1,");
}
END_TEST

/* On NVIDIA's driver this case gives wrong results, and naga's invalid SPIR-V is why. */
START_TEST(wgpu_is_blamed_for_the_stride_of_its_bools) {
  struct lw_device device = device_named("wgsl");
  assert_blamed(&device, "group 2\nshared a : bool[2] = true\nx = gather a[local_id]\nobserve x\n",
                LW_KIND_WRONG, "wgpu");
  assert_blamed(&device, "group 2\nshared a : u32[2] = 1\nx = gather a[local_id]\nobserve x\n",
                LW_KIND_WRONG, NULL);
}
END_TEST

static void plant_in_driver(void) {
  use_faulty_vulkan("scan");
  assert_status(shell("sed -i s/true/false/ faulty.json"),
                0); /* wgpu takes no portability driver */
}

static void plant_in_compiler(void) {
  assert_status(shell("cc -D_GNU_SOURCE -I\"$srcdir\" -shared -fPIC -o faulty.so "
                      "\"$srcdir/tests/faulty/wgpu.c\" -Wl,--no-as-needed \"$LANEWISE_WGPU\" "
                      "-Wl,-rpath,\"${LANEWISE_WGPU%%/*}\" && cp \"${LANEWISE_WGPU%%/*}\"/*.h ."),
                0);
  set_expanded("LANEWISE_WGPU", "$PWD/faulty.so");
  set_expanded("CC", "\"cc -Wl,--copy-dt-needed-entries,-rpath,$(dirname " WGPU ")\"");
}

static const struct {
  void (*plant)(void);
  const char *step, *blamed;
} faults[] = {{plant_in_driver, "scan_inclusive.add", "driver"},
              {plant_in_compiler, "reduce.add", "wgpu"}};

START_TEST(a_planted_fault_is_blamed_on_its_part) {
  faults[_i].plant();
  assert_status(shell("printf 'lanewise 1\\ngroup 2\\nin x : u32 = 1 2\\ny = %s x\\nobserve y\\n' "
                      ">a.lw && lanewise run a.lw --device wgsl --db lanewise.db",
                      faults[_i].step),
                1);
  assert_contains(shell("lanewise query 'SELECT component FROM bugs'")->out, "wgpu or driver");
  assert_status(shell("lanewise reduce 1"), 0);
  assert_status(shell("lanewise query --csv 'SELECT component FROM bugs' | tr -d '\\r' | "
                      "grep -x '%s'",
                      faults[_i].blamed),
                0);
  assert_status(shell("lanewise replay 1"), 1);
  assert_status(shell("lanewise repro 2 --out r && make -C r CFLAGS='-Wall -Wextra -Werror'"), 0);
  assert_status(shell("r/repro"), 1);
  assert_contains(shell("cat r/repro.c")->out, "> x_in: array<u32>;");
  assert_status(shell("VULKAN_FAULT= make -B -C r run COMPILER=" WGPU), 0);
}
END_TEST

static const char *const refusals[][3] = {
    {"group 2\\nin x : u64 = 1 2\\ny = reduce.add x", "", "lacks the type u64"},
    {"group 2\\nin x : u32 = 1 2\\ny = scan_inclusive.min x", "", "has no scan_inclusive.min"},
    {"group 2 x 2\\ny = lane_id", "", "along y"},
    {"group 2\\ny = lane_id", "--compiler /bin/sh", "pip install wgpu"},
    {"group 2\\ny = lane_id", "--build-option=-O0", "WebGPU takes none"},
};

START_TEST(what_is_lacking_is_named_and_is_no_finding) {
  const struct ran *ran = shell("printf 'lanewise 1\\n%s\\nobserve y\\n' >a.lw && "
                                "lanewise run a.lw --device wgsl %s 2>&1",
                                refusals[_i][0], refusals[_i][1]);
  ck_assert_int_gt(ran->status, 1);
  assert_contains(ran->out, refusals[_i][2]);
}
END_TEST

Suite *test_suite(void) {
  const char *folder = getenv("LANEWISE_TEST_DRIVERS");
  char library[4096];
  snprintf(library, sizeof library, "%s/wgpu/wgpu/resources/libwgpu_native-release.so",
           folder ? folder : "");
  if (access(library, R_OK) != 0 || access(SWIFTSHADER_LIBRARY, R_OK) != 0)
    skip_unless_ci("these tests need the drivers that `bash .ci/run tools` installs");
  setenv("LANEWISE_WGPU", library, true);
  TCase *tests;
  Suite *suite = new_suite("wgsl", 240, &tests);
  tcase_add_checked_fixture(tests, use_swiftshader, NULL);
  tcase_add_loop_test(tests, shaders_give_what_the_simulator_does, 0, LW_COUNT(cases));
  tcase_add_test(tests, a_polished_shader_compiles);
  tcase_add_test(tests, generated_kernels_are_right_on_the_reference);
  tcase_add_test(tests, a_forbidden_stride_is_reported_once_and_hides_nothing);
  tcase_add_test(tests, wgpu_is_blamed_for_the_stride_of_its_bools);
  tcase_add_loop_test(tests, a_planted_fault_is_blamed_on_its_part, 0, LW_COUNT(faults));
  tcase_add_loop_test(tests, what_is_lacking_is_named_and_is_no_finding, 0, LW_COUNT(refusals));
  return suite;
}
