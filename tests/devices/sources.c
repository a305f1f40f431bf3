/* A user's source on its way to the reference: the languages, entries, signatures and refusals. */
#include "base/child.h"
#include "devices/compilers/source/ptx/overruns.h"
#include "devices/compilers/source/source.h"
#include "sim/kernel/execute.h"
#include "tests/support/test.h"

#include <sys/stat.h>
#include <unistd.h>

enum { LANES = 64 };

#define FOLDER LW_SOURCE_DIR "/tests/devices/user_kernels/"

static struct lw_compiled compiled;
static struct lw_code *code;
static struct lw_error error;

/* Compiles and reads it. `text` NULL stands for the file's, and `define` may be NULL. */
static enum lw_status build(const char *path, const char *text, const char *entry,
                            const char *define, unsigned width) {
  ck_assert(mkdir("scratch", S_IRWXU) == 0);
  setenv("TMPDIR", "scratch", true);
  char *own = text ? NULL : read_file(path);
  struct lw_user_source source = {
      lw_source_language_of(path),          path,          text ? text : own, .entry = entry,
      .defines = {&define, define != NULL}, .width = width};
  source.size = strlen(source.text);
  enum lw_status status = lw_compile_source(&source, &compiled);
  ck_assert_msg(rmdir("scratch") == 0, "files are left behind");
  error = compiled.error;
  code = status ? NULL
                : lw_read_compiled(&source, &compiled, (unsigned[3]){0}, source.constants, &error);
  free(own);
  return status ? status : code ? LW_OK : LW_UNSUPPORTED;
}

static void release(void) {
  if (code)
    lw_code_free(code);
  lw_compiled_free(&compiled);
}

static void describe(const struct lw_kernel_parameter *each, FILE *to) {
  static const char *const kinds[] = {"buffer", "reference", "value", "shared"};
  fprintf(to, "%s:%s%s %s", each->name, each->read_only ? "const " : "", kinds[each->kind],
          each->type.length ? lw_type_name(each->type).text : "other");
  for (size_t i = 0; !each->type.length && i < each->field_count; i++) {
    const struct lw_kernel_field *field = &each->fields[i];
    fprintf(to, " %s@%zu=%s[%zu]", field->name, field->offset,
            field->is_pointer ? "pointer" : lw_scalar_name(field->scalar), field->count);
  }
}

/* Such as "in:const buffer u32, n:value u32; MAX_LANES SHAPE WIDTH". */
static void assert_signature(const char *expected) {
  const struct lw_signature *signature = &compiled.signature;
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  for (unsigned i = 0; i < signature->parameter_count; i++) {
    fputs(i ? ", " : "", to);
    describe(&signature->parameters[i], to);
  }
  fprintf(to, "; %u %u %u", signature->max_lanes, signature->shape[0], signature->width);
  fclose(to);
  ck_assert_str_eq(text, expected);
  free(text);
}

/* Gives the kernel 1 to 64, a buffer for its results, the number 64, and shared memory. */
static bool run(unsigned width, enum lw_schedule schedule, uint32_t out[LANES],
                struct lw_execution *execution) {
  uint32_t in[LANES], count = LANES;
  for (unsigned i = 0; i < LANES; i++)
    in[i] = out[i] = i + 1;
  const struct lw_buffer buffers[] = {{"in", in, .size = sizeof in},
                                      {"out", out, .size = sizeof in},
                                      {"n", &count, .size = sizeof count}};
  const struct lw_dispatch_argument arguments[] = {
      {.buffer = 0}, {.buffer = 1}, {2, &count, sizeof count}, {.size = sizeof in}};
  struct lw_dispatch dispatch = {
      {LANES, 1, 1}, {1, 1, 1},         width,   .dynamic_shared = sizeof in, arguments,
      buffers,       LW_COUNT(buffers), schedule};
  return lw_execute_code(code, &dispatch, execution);
}

enum route { BARE, LATEST_CLANG, TOOLKIT, NVRTC };

/* False if this machine lacks what the route needs, which in CI it has. */
static bool choose(enum route route) {
  const char *drivers = getenv("LANEWISE_TEST_DRIVERS");
  char *home = lw_format("%s/cuda13/nvidia/cu13", route >= TOOLKIT && drivers ? drivers : "none");
  setenv("CUDA_HOME", home, true);
  free(home);
  if (route == LATEST_CLANG || route == NVRTC)
    setenv("LANEWISE_CLANG", route == NVRTC ? "./none" : "clang-22", true);
  if (route != BARE && !drivers)
    fputs("skipped in part: LANEWISE_TEST_DRIVERS is not set\n", stderr);
  return route == BARE || drivers;
}

#define USUAL "in:const buffer u32, out:buffer u32, n:"

static const struct {
  const char *file;
  const char *entry;
  enum route route;
  unsigned width;
  const char *signature;
} languages[] = {
    {"language.metal", "features_u32", BARE, 32,
     USUAL "const reference u32, scratch:shared u32; 256 0 0"},
    {"language.metal", "features_u32", LATEST_CLANG, 32,
     USUAL "const reference u32, scratch:shared u32; 256 0 0"},
    {"language.cl", "features", BARE, 32, USUAL "value u32, scratch:shared u32; 0 64 32"},
    {"language.cl", "features", LATEST_CLANG, 32, USUAL "value u32, scratch:shared u32; 0 64 32"},
    {"language.cu", "library::features<unsigned, 4>", BARE, 32, USUAL "value u32; 256 0 0"},
    {"language.cu", "library::features<unsigned, 4>", LATEST_CLANG, 32, USUAL "value u32; 256 0 0"},
    {"language.hip", "features<32>", BARE, 32, USUAL "value u32; 0 0 0"},
    {"language.hip", "features<warpSize>", LATEST_CLANG, 64, USUAL "value u32; 0 0 0"},
    {"libraries.cu", "features", TOOLKIT, 32, USUAL "value u32; 0 0 0"},
    {"libraries.cu", "features", NVRTC, 32, USUAL "value u32; 0 0 0"},
};

START_TEST(each_feature_of_a_language_gives_the_right_value) {
  if (!choose(languages[_i].route))
    return;
  char *path = lw_format(FOLDER "%s", languages[_i].file);
  unsigned width = languages[_i].width;
  ck_assert_msg(!build(path, NULL, languages[_i].entry, "FUNCTION_CONSTANT_scale=7", width), "%s",
                error.text);
  ck_assert_int_eq(!strstr(compiled.image.bytes, "LLVM NVPTX"), languages[_i].route == NVRTC);
  assert_signature(languages[_i].signature);
  for (unsigned schedule = 0; schedule < LW_SCHEDULES; schedule++) {
    uint32_t out[LANES];
    struct lw_execution execution;
    bool clean = run(width, schedule, out, &execution);
    ck_assert_msg(clean, "%s:%u: %s", path,
                  execution.fault_count ? execution.faults->site.trace->line : 0,
                  execution.fault_count ? execution.faults->text : execution.error.text);
    for (unsigned i = 0; i < LANES; i++) {
      ck_assert_msg(!out[i], "%s:%u fails in lane %u", path, out[i], i);
      ck_assert_uint_eq(execution.bytes[1][i * sizeof *out] & LW_BYTE_UNSPECIFIED, 0);
    }
    lw_execution_free(&execution);
  }
  free(path);
  release();
}
END_TEST

enum { CLEAN = LW_FAULT_KINDS };

static const struct {
  const char *suffix;
  const char *entry;
  unsigned kind;
  const char *text;
} troubles[] = {
    {"metal", "branches", CLEAN, ""},
    {"metal", "turns", CLEAN, ""},
    {"metal", "benign", CLEAN, ""},
    {"metal", "unfenced", LW_FAULT_RACE, "of cell"},
    {"metal", "early_exit", LW_FAULT_DIVERGENT, ""},
    {"metal", "half_subgroup", LW_FAULT_DIVERGENT, ""},
    {"metal", "ragged_delta", LW_FAULT_OPERAND, "must be the same"},
    {"metal", "past_array", LW_FAULT_OUT_OF_RANGE, "of cells, which has 24"},
    {"metal", "past_private", LW_FAULT_OUT_OF_RANGE, "byte 28 of own, which has 28"},
    {"metal", "endless", LW_FAULT_HANG, ""},
    {"cu", "exits", CLEAN, ""},
    {"cu", "idioms", CLEAN, ""},
    {"cu", "outside_mask", LW_FAULT_OPERAND, "mask"},
    {"cu", "stuck_mask", LW_FAULT_DIVERGENT, ""},
    {"cu", "asserts", LW_FAULT_TRAP, "assertion"},
    {"cu", "past_dynamic", LW_FAULT_OUT_OF_RANGE, "of cells"},
};

static bool names_marked_line(const struct lw_fault_site *site, const char *text,
                              const char *entry) {
  char *marker = lw_format("// %s\n", entry);
  unsigned line = 1;
  for (const char *at = text, *end = strstr(text, marker); at < end; at++)
    line += *at == '\n';
  free(marker);
  return site->depth && site->trace->line == line;
}

START_TEST(a_kernel_is_held_to_the_rules_of_its_language) {
  choose(BARE);
  char *path = lw_format(FOLDER "troubles.%s", troubles[_i].suffix), *text = read_file(path);
  ck_assert_msg(!build(path, text, troubles[_i].entry, NULL, 0), "%s", error.text);
  for (unsigned schedule = 0; schedule < LW_SCHEDULES; schedule++) {
    uint32_t out[LANES] = {0};
    struct lw_execution execution;
    const struct lw_dispatch dispatch = {{16, 1, 1},
                                         {1, 1, 1},
                                         *troubles[_i].suffix == 'm' ? 8 : 32,
                                         .dynamic_shared = sizeof out,
                                         &(struct lw_dispatch_argument){0},
                                         &(struct lw_buffer){"out", out, .size = sizeof out},
                                         1,
                                         schedule};
    lw_execute_code(code, &dispatch, &execution);
    const struct lw_fault *fault = execution.fault_count ? execution.faults : NULL;
    ck_assert_msg((fault ? fault->kind : CLEAN) == troubles[_i].kind, "%s",
                  fault ? fault->text : "no fault");
    if (fault) {
      assert_contains(fault->text, troubles[_i].text);
      ck_assert(names_marked_line(&fault->site, text, troubles[_i].entry) ||
                names_marked_line(&fault->other, text, troubles[_i].entry));
    }
    for (unsigned i = 0; !fault && i < LANES; i++)
      ck_assert_uint_eq(out[i], 0);
    lw_execution_free(&execution);
  }
  free(text);
  free(path);
  release();
}
END_TEST

/* Each has a fault on line 3 that an optimiser would remove or hide. */
static const char *const faulty[][2] = {
    {"a.cu",
     "__global__ void k(int *in, int *out) {\n int x; if (in[0] == 9) x = 5;\n in[x] = 1; }"},
    {"a.cl", "kernel void k(global int *in, global int *out) {\n\n int unused = in[64]; }"},
    {"a.hip", "__global__ void k(int *in, int *out) {\n\n atomicAdd(in + 64, 1); }"},
    {"a.hip",
     "__global__ void k(int *in, int *out) {\n if (threadIdx.x < 9)\n __any_sync(~0ull, 1); }"},
    {"a.metal",
     "kernel void k(device int *in, device int *out, uint t [[thread_index_in_threadgroup]]) {\n"
     " threadgroup int cells[8];\n cells[t] = 0; }"},
};

START_TEST(a_fault_survives_and_has_its_line) {
  choose(BARE);
  ck_assert_msg(!build(faulty[_i][0], faulty[_i][1], NULL, NULL, 32), "%s", error.text);
  uint32_t out[LANES];
  struct lw_execution execution;
  ck_assert(!run(32, LW_SCHEDULE_RISING, out, &execution) && execution.fault_count);
  ck_assert_str_eq(execution.faults->site.trace->file, faulty[_i][0]);
  ck_assert_uint_eq(execution.faults->site.trace->line, 3);
  lw_execution_free(&execution);
  release();
}
END_TEST

#define PRIVATE(statement)                                                                         \
  "__global__ void k(int *in, int *out) {\n int a[4] = {}, x = in[0], b[4] = {}, *end = a + "      \
  "4;\n" statement ";\n out[0] = end[-1] + b[x] + x; }"

#define SHARED(statement)                                                                          \
  "__global__ void k(int *in, int *out) {\n __shared__ struct { int a[2][2][2], b[2]; } s, t[2]; " \
  "int x = in[0]; if (threadIdx.x) return;\n" statement "; }"

#define NESTED(statement)                                                                          \
  "__global__ void k(int *in, int *out) {\n struct { int a[2][2]; int2 b[2], c; } s = {}; int x "  \
  "= in[0];\n" statement "; }"

static const struct {
  enum route route;
  const char *path, *text;
  const char *complaint; /* NULL if it is right */
} overruns[] = {
    {BARE, "a.cu", PRIVATE("if (x == 9) a[4] = 1"), NULL},
    {BARE, "a.cu", PRIVATE("a[4] = 1"), "byte 16 of a, which has 16"},
    {LATEST_CLANG, "a.cu", PRIVATE("a[4] = 1"), "byte 16 of a, which has 16"},
    {BARE, "a.hip", PRIVATE("*(b - 1) = 1"), "byte -4 of b"},
    {BARE, "a.cu", PRIVATE("(&x)[in[0]] = 1"), "byte 4 of x"},
    {BARE, "a.cl",
     "kernel void k(global int *in, global int *out) {\n int4 é = 0, w = 0;\n"
     "((int *)&é)[4] = 1; }",
     "byte 16 of variable"},
    {BARE, "a.cu", NESTED("out[0] = (&s.a[0][x + 1])[-1] + (&s.a[0][0])[x + 2]"), NULL},
    {BARE, "a.cu", NESTED("s.a[0][x + 1] = 1"), "the index 2 in a row or field of 2"},
    {BARE, "a.cu", SHARED("s.a[0][1][0] = 0; atomicAdd(&s.a[0][0][x + 1], 1)"),
     "the index 2 in a row"},
    {BARE, "a.cu", SHARED("s.a[0][0][x] = 0; atomicAdd(&s.a[0][0][x], 1)"), NULL},
    {LATEST_CLANG, "a.cu", SHARED("s.a[0][1][1] = 0; atomicCAS(&s.a[0][0][3], 0, 1)"),
     "outside its row"},
    {BARE, "a.cl",
     "kernel void k(global int *in, global int *out) {\n local int a[2][2]; if (get_local_id(0)) "
     "return; a[1][0] = 0;\n atomic_add(&a[0][in[0] + 1], 1); }",
     "the index 2 in a row"},
    {LATEST_CLANG, "a.cu", NESTED("out[0] = s.b[-x].y"), "the index -1 in a row or field"},
    {BARE, "a.cu", SHARED("s.a[0][0][2] = 1"), "constant index outside its row or field; C"},
    {LATEST_CLANG, "a.cu", SHARED("t[0].b[2] = 1"), "constant index outside its row"},
    {LATEST_CLANG, "a.cu", SHARED("s.a[0][2][x] = 1"), "constant index outside its row"},
    {BARE, "a.cu",
     SHARED("int *end = &s.a[2][0][0]; for (int *p = &s.a[0][0][0]; p < end; p++) *p = x; "
            "memcpy(&s.b[x + 1], in, x - 1); memcpy(&s.a[1][1][x], in, 12); out[0] = s.b[1]"),
     NULL},
    {NVRTC, "a.cu", PRIVATE("memset(a + 4, 0, 1)"), "byte 16 of a, which has 16"},
    {NVRTC, "a.cu", PRIVATE("a[x] = 1; if (x == 9) a[4] = 1"), NULL},
    {NVRTC, "a.cu", PRIVATE("a[x + 3] = 1"), "byte 16 of a, which has 16"},
    {NVRTC, "a.cu", PRIVATE("atomicAdd(out - x, 1)"), "byte -4 of"},
    {NVRTC, "a.cu", PRIVATE("*(a + 4) = 1"), "outside its variable"},
    {NVRTC, "a.cu", PRIVATE("out[1] = ((int2 *)a)[2].x"), "outside its variable"},
};

START_TEST(an_access_stays_within_its_variable_and_row) {
  if (!choose(overruns[_i].route))
    return;
  const char *complaint = overruns[_i].complaint;
  ck_assert_msg(!build(overruns[_i].path, overruns[_i].text, NULL, NULL, 32), "%s", error.text);
  uint32_t out[LANES];
  struct lw_execution execution;
  ck_assert_int_eq(run(32, LW_SCHEDULE_RISING, out, &execution), !complaint);
  if (complaint) {
    ck_assert_int_eq(execution.faults->kind, LW_FAULT_OUT_OF_RANGE);
    assert_contains(execution.faults->text, complaint);
    const struct lw_source_line *place = execution.faults->site.trace;
    while (strcmp(place->file, overruns[_i].path) != 0)
      place++;
    ck_assert_uint_eq(place->line, 3);
  }
  ck_assert_int_eq(compiled.signature.unchecked_rows, overruns[_i].route == NVRTC);
  ck_assert(!compiled.signature.unchecked_constants);
  lw_execution_free(&execution);
  release();
}
END_TEST

START_TEST(a_compiler_that_ignores_the_option_for_bounds_checks_is_noticed) {
  char *marked = lw_mark_overruns(".func lw_overruns_on_purpose()\n{\n\tret;\n}\n"
                                  ".entry k()\n{\n$L__BB1_1:\n\ttrap;\n}\n");
  assert_contains(marked, "call.uni lw_overrun,");
  ck_assert(!lw_has_bounds_checks(marked));
  free(marked);
}
END_TEST

START_TEST(a_file_may_have_an_odd_name_a_byte_order_mark_and_crlf) {
  static const char path[] = "-a \"b\"/c\\d $é.METAL";
  ck_assert(mkdir("./-a \"b\"", S_IRWXU) == 0);
  write_file("-a \"b\"/lw_metal.h", "\xef\xbb\xbf#define PAST \\\r\n  64\r\n");
  ck_assert_msg(!build(path,
                       "\xef\xbb\xbf#include \"lw_metal.h\"\r\n"
                       "kernel\xc2\xa0void k(device int *out) {\r\n"
                       "  out[PAST] = 0;\r\n"
                       "} // no end of line \\",
                       "k", NULL, 0),
                "%s", error.text);
  uint32_t out[LANES];
  struct lw_execution execution;
  ck_assert(!run(32, LW_SCHEDULE_RISING, out, &execution));
  ck_assert_str_eq(execution.faults->site.trace->file, path);
  ck_assert_uint_eq(execution.faults->site.trace->line, 3);
  lw_execution_free(&execution);
  release();
}
END_TEST

#define STRUCTS                                                                                    \
  "struct Base { char tag; };\n"                                                                   \
  "struct Plan : Base { enum { A = -1 } kind; union { float f; int i; }; static const int none = " \
  "1;\n"                                                                                           \
  "  struct { short rows[2][3]; const float *data; } parts[2]; };\n"                               \
  "namespace ns { template <class T, int N> __global__ void k(T *, const Plan plan, void *rest) "  \
  "{} }"
#define PLAN                                                                                       \
  ":buffer f32x4, plan:value other tag@0=i8[1] kind@4=i32[1] f@8=f32[1] parts[0].rows@16=i16[6] "  \
  "parts[0].data@32=pointer[1] parts[1].rows@40=i16[6] parts[1].data@56=pointer[1], "              \
  "rest:buffer other; 0 0 0"

/* Every one is given -D T=float, which must not reach our headers. */
static const struct {
  const char *path;
  const char *text;
  const char *entry;
  const char *signature;
} signatures[] = {
    {"a.cu", "#undef T\n" STRUCTS, "ns::k<float4, 4>", PLAN},
    {"a.cu", "namespace a { __global__ void k(T *p) { atomicAdd(p, 1); } }", "k",
     "p:buffer f32; 0 0 0"},
    {"a.metal",
     "struct S { uint n; packed_float3 at; };\n"
     "kernel void k(device metal::atomic<T> *p, constant S &s, const device half4 *h) {}",
     "k",
     "p:buffer f32, s:const reference other n@0=u32[1] at.x@4=f32[1] at.y@8=f32[1] at.z@12=f32[1], "
     "h:const buffer f16x4; 0 0 0"},
    {"a.clcpp", "kernel void k(constant T *p, int2 size) { sub_group_reduce_add(*p); }", NULL,
     "p:const buffer f32, size:value i32x2; 0 0 0"},
    {"a.ptx",
     "\xef\xbb\xbf.version 8.0\r\n.target sm_80\r\n.address_size 64\r\n/* .entry not() {} */\r\n"
     ".entry k(.param .u64 .ptr .global a, .param .s16 b, .param .align 4 .b8 c[8]) .reqntid 32, 2 "
     "{ ret; }",
     NULL, ":buffer other, :value i16, :value other; 0 32 0"},
};

START_TEST(the_compiler_tells_the_parameters) {
  choose(BARE);
  ck_assert_msg(
      !build(signatures[_i].path, signatures[_i].text, signatures[_i].entry, "T=float", 0), "%s",
      error.text);
  assert_signature(signatures[_i].signature);
  release();
}
END_TEST

START_TEST(nvrtc_tells_the_same_parameters) {
  if (!choose(NVRTC))
    return;
  ck_assert_msg(!build("a.cu", STRUCTS, "ns::k<float4, 4>", NULL, 0), "%s", error.text);
  assert_signature(PLAN);
  release();
}
END_TEST

static const struct {
  const char *path;
  const char *text;
  const char *entry;
  enum lw_status status;
  const char *error;
} refusals[] = {
    {"a.metal", "kernel void k() {}\nvoid f() {}\n[[kernel]] void m() {}", "f", LW_REFUSED,
     "a.metal has no kernel named f; it has k, m"},
    {"a.metal", "", "k", LW_REFUSED, "it has none"},
    {"a.metal", "kernel void k() {}", "k); int x = (1", LW_REFUSED,
     "cannot be the name of a kernel"},
    {"a.metal", "template <class T> kernel void k() {}", "k", LW_REFUSED,
     "a.metal:1: k is a template"},
    {"a.metal", "\nkernel void k() {\n if (1) {\n}", "k", LW_REFUSED,
     "a.metal:2: this '{' is never closed"},
    {"a.metal", "kernel void k(uint x [[stage_in]]) {}", "k", LW_REFUSED,
     "[[stage_in]] is not supported"},
    {"a.metal", "kernel void k() {\n simdgroup_float8x8 m;\n}", "k", LW_REFUSED,
     "a.metal:2: error: unknown type name 'simdgroup_float8x8'"},
    {"a.metal", "struct S {};\nkernel void k() { metal::simd_sum(S()); }", "k", LW_REFUSED,
     "a.metal:2: "},
    {"a.cu", "template <class T> __global__ void k() {}", "k", LW_REFUSED, "k is a template"},
    {"a.cu", "__device__ void f() {}", "f", LW_REFUSED, "f is not a __global__ function"},
    {"a.cu", "__device__ int rotate(int, int);\n__global__ void k() { rotate(1, 2); }", "k",
     LW_UNSUPPORTED, "a.cu:2: rotate is not defined"},
    {"a.cu", "#include <cub/cub.cuh>", "k", LW_MISSING, "one of NVIDIA's headers: install"},
    {"a.cl", "kernel void k() {}\nkernel void m() {}", NULL, LW_REFUSED,
     "choose one with --entry: k, m"},
    {"a.cl", "kernel void k(global int *p) {\n *p = ilogb(1.0f); }", "k", LW_UNSUPPORTED,
     "a.cl:2: ilogb is not"},
    {"a.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n frob; }", "k",
     LW_UNSUPPORTED, "a.ptx:5: "},
};

START_TEST(a_refusal_names_its_place_and_cause) {
  choose(BARE);
  ck_assert_int_eq(build(refusals[_i].path, refusals[_i].text, refusals[_i].entry, NULL, 0),
                   refusals[_i].status);
  assert_contains(error.text, refusals[_i].error);
  release();
}
END_TEST

START_TEST(a_missing_compiler_is_the_machines_fault) {
  setenv("LANEWISE_CLANG", "./none", true);
  ck_assert_int_eq(build("a.cl", "kernel void k() {}", "k", NULL, 0), LW_MISSING);
  assert_contains(error.text, "LANEWISE_CLANG names './none'");
  release();
}
END_TEST

/* Any byte of the DWARF may be wrong, and a field must still lie within its parameter. */
START_TEST(damaged_debug_information_does_no_harm) {
  choose(BARE);
  ck_assert(!build("a.cu", STRUCTS, "ns::k<float4, 4>", NULL, 0));
  char *ptx = lw_format("%s", compiled.image.bytes);
  release();
  struct lw_user_source source = {lw_source_language_of("a.ptx"), "a.ptx", ptx,
                                  .size = strlen(ptx)};
  unsigned count = 0;
  for (char *at = strstr(ptx, ".debug_abbrev"); (at = strstr(at + 1, "\n.b")) && count < 1500;
       count++) {
    char *digit = at + strcspn(at, " ") + 1, old = *digit;
    *digit = (char)('1' + count % 9);
    ck_assert_int_eq(lw_compile_source(&source, &compiled), LW_OK);
    const struct lw_kernel_parameter *plan = &compiled.signature.parameters[1];
    for (size_t i = 0; i < plan->field_count; i++)
      ck_assert_uint_lt(plan->fields[i].offset, plan->size);
    lw_compiled_free(&compiled);
    *digit = old;
  }
  ck_assert_uint_gt(count, 500);
  free(ptx);
}
END_TEST

Suite *test_suite(void) {
  char *clang = lw_find_program("LANEWISE_CLANG", "clang", &error);
  if (!clang)
    skip_unless_ci(error.text);
  free(clang);
  TCase *tests;
  Suite *suite = new_suite("sources", 120, &tests);
  tcase_add_loop_test(tests, each_feature_of_a_language_gives_the_right_value, 0,
                      LW_COUNT(languages));
  tcase_add_loop_test(tests, a_kernel_is_held_to_the_rules_of_its_language, 0, LW_COUNT(troubles));
  tcase_add_loop_test(tests, a_fault_survives_and_has_its_line, 0, LW_COUNT(faulty));
  tcase_add_loop_test(tests, an_access_stays_within_its_variable_and_row, 0, LW_COUNT(overruns));
  tcase_add_test(tests, a_compiler_that_ignores_the_option_for_bounds_checks_is_noticed);
  tcase_add_test(tests, a_file_may_have_an_odd_name_a_byte_order_mark_and_crlf);
  tcase_add_loop_test(tests, the_compiler_tells_the_parameters, 0, LW_COUNT(signatures));
  tcase_add_test(tests, nvrtc_tells_the_same_parameters);
  tcase_add_loop_test(tests, a_refusal_names_its_place_and_cause, 0, LW_COUNT(refusals));
  tcase_add_test(tests, a_missing_compiler_is_the_machines_fault);
  tcase_add_test(tests, damaged_debug_information_does_no_harm);
  return suite;
}
