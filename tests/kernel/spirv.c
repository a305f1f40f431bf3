/* The reader of SPIR-V and the languages of shaders: what shaders compute on the executor, which
 * faults they show, and what is refused. */
#include "sim/kernel/spirv/spirv.h"
#include "base/child.h"
#include "devices/compilers/source/source.h"
#include "sim/kernel/execute.h"
#include "tests/support/test.h"

enum { WORDS = 256, PARAMETERS = 6, WIDTH = 8 };

/* The latest shader, and what became of it. */
static struct lw_compiled compiled;
static struct lw_code *code;
static struct lw_error error;
static struct lw_execution execution;
static uint32_t data[PARAMETERS][WORDS];
static bool has_compiled, has_run;

static void release(void) {
  if (has_run)
    lw_execution_free(&execution);
  if (has_compiled)
    lw_compiled_free(&compiled);
  lw_code_free(code);
  code = NULL;
  has_compiled = has_run = false;
}

static bool load_with(struct lw_user_source source, unsigned lanes) {
  release();
  char *text = lw_get_file(source.path, &source.size);
  ck_assert_ptr_nonnull(text);
  source.text = text;
  source.language = lw_source_language_of(source.path);
  has_compiled = true;
  enum lw_status status = lw_compile_source(&source, &compiled);
  struct lw_spirv_options options = {
      source.path, source.entry, {lanes}, .constants = source.constants};
  error = compiled.error;
  if (status == LW_OK)
    code = lw_read_spirv(compiled.image.bytes, compiled.image.size, &options, &error);
  free(text);
  return code;
}

static bool load(const char *path) { return load_with((struct lw_user_source){.path = path}, 0); }

#define PRELUDE                                                                                    \
  "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : require\n"                         \
  "#extension GL_KHR_shader_subgroup_shuffle : require\n"                                          \
  "#extension GL_KHR_memory_scope_semantics : require\n"                                           \
  "layout(local_size_x = 16) in; uint id = gl_LocalInvocationIndex; shared uint s[16];\n"          \
  "layout(binding = 0) coherent buffer B { uint b[]; };\n"

/* The text starts on line 7. */
static bool load_glsl(const char *text) {
  char *whole = lw_format(PRELUDE "%s\n", text);
  write_file("k.comp", whole);
  free(whole);
  return load("k.comp");
}

static bool run(unsigned groups) {
  ck_assert_msg(code, "%s", error.text);
  struct lw_buffer buffers[PARAMETERS];
  struct lw_dispatch_argument arguments[PARAMETERS];
  for (size_t i = 0; i < PARAMETERS; i++) {
    size_t size = i < code->parameter_count ? code->objects[code->parameters[i].object].size : 0;
    buffers[i] = (struct lw_buffer){.data = data[i], .size = sizeof data[i]};
    arguments[i] = (struct lw_dispatch_argument){i, data[i], size};
  }
  struct lw_dispatch dispatch = {.shape = {code->shape[0], code->shape[1], code->shape[2]},
                                 .groups = {groups, 1, 1},
                                 .width = WIDTH,
                                 .arguments = arguments,
                                 .buffers = buffers,
                                 .buffer_count = PARAMETERS};
  has_run = true;
  return lw_execute_code(code, &dispatch, &execution);
}

static void run_cleanly(unsigned groups) {
  bool clean = run(groups);
  ck_assert_msg(clean, "%s", execution.fault_count ? execution.faults->text : execution.error.text);
  for (size_t i = 0; i < sizeof data; i++)
    ck_assert(!(execution.bytes[i / sizeof *data][i % sizeof *data] & LW_BYTE_UNSPECIFIED));
}

static void clear(void) { memset(data, 0, sizeof data); }

/* Debian 12's lavapipe gives the same counts. */
static const struct {
  const char *name;
  unsigned held;
} shaders[] = {{"arithmetic", 58}, {"memory", 13}, {"flow", 71}};

START_TEST(shaders_compute_what_they_expect_before_and_after_optimisation) {
  assert_status(shell("cp \"$srcdir\"/tests/kernel/shaders/* . && mv %s.comp k.comp && "
                      "glslangValidator -V --target-env vulkan1.2 k.comp -o plain.spv && "
                      "spirv-opt -O plain.spv -o k.spv",
                      shaders[_i].name),
                0);
  for (int optimised = 0; optimised < 2; optimised++) {
    clear();
    load(optimised ? "k.spv" : "k.comp");
    run_cleanly(1);
    ck_assert_msg(!data[1][0], "line %u fails", data[1][0]);
    ck_assert_uint_eq(data[1][1], shaders[_i].held);
  }
}
END_TEST

#define ALL_MEMORY "gl_StorageSemanticsBuffer | gl_StorageSemanticsShared"
#define HAND_OVER(release)                                                                         \
  "void main() { if (id != 0) return; if (gl_WorkGroupID.x == 0) { b[1] = 5;\n"                    \
  "atomicStore(b[0], 1u, " release ", gl_StorageSemanticsBuffer, gl_SemanticsRelease); } else {\n" \
  "while (atomicLoad(b[0], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) == 0);" \
  "b[2] = b[1]; } }"
#define THROUGH(qualifier)                                                                         \
  "layout(binding = 1) " qualifier " buffer C { uint c[]; }; void main() { if (id != 0) return;\n" \
  "c[gl_WorkGroupID.x] = 1; memoryBarrierBuffer(); if (atomicAdd(b[0], 1) == 0) return;\n"         \
  "memoryBarrierBuffer(); b[1] = c[0] + c[1]; }"

#define IN_GROUP(head, fence)                                                                      \
  head " buffer C { uint c[]; }; void main() { c[id] = id; " fence ";\nb[id] = c[15 - id]; }"
#define BUFFER "layout(binding = 1) "
#define VULKAN_MODEL "#pragma use_vulkan_memory_model\n" BUFFER
#define FENCED "memoryBarrierBuffer(); barrier()"
#define FLUSHED                                                                                    \
  "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, "               \
  "gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible)"
#define AVAILABLE(scope)                                                                           \
  "memoryBarrier(gl_Scope" scope ", gl_StorageSemanticsBuffer, "                                   \
  "gl_SemanticsRelease | gl_SemanticsMakeAvailable);"
#define VISIBLE(scope)                                                                             \
  "memoryBarrier(gl_Scope" scope ", gl_StorageSemanticsBuffer, "                                   \
  "gl_SemanticsAcquire | gl_SemanticsMakeVisible);"
#define NONPRIVATE(fence) IN_GROUP(VULKAN_MODEL "nonprivate", fence)
#define THEN(head, first, fence, second)                                                           \
  head " buffer C { uint c[]; }; void main() { " first "; " fence ";\n" second "; }"

/* Lane 0 signals for its group, and the last group reads what all lanes have stored. */
#define BY_LEADERS(qualifier, before, release, acquire, after)                                     \
  VULKAN_MODEL qualifier " buffer C { uint c[]; }; void main() { "                                 \
                         "c[gl_GlobalInvocationID.x] = 1; " before "; if (id == 0) { " release     \
                         "s[0] = atomicAdd(b[0], 1); " acquire "} " after ";\n"                    \
                         "if (s[0] == 1) b[1 + id] = c[id] + c[16 + id]; }"
#define FLUSHED_ALL FLUSHED "; barrier()"

/* Lane 0 hands a value to another lane through a flag. The width is 8. */
#define ORDER(scope, order) "gl_Scope" scope ", gl_StorageSemanticsBuffer, gl_Semantics" order
#define FENCE(scope, order) "memoryBarrier(" ORDER(scope, order) ");"
#define BY_FLAG(reader, signal, wait)                                                              \
  "void main() { if (id == 0) { b[1] = 5; " signal " } if (id == " reader ") { " wait              \
  "\nb[2] = b[1]; } }"
#define SIGNAL(scope) FENCE(scope, "Release") "atomicAdd(b[0], 1);"
#define AWAIT(scope) "while (atomicOr(b[0], 0) == 0);" FENCE(scope, "Acquire")
#define RELEASES(scope) "atomicAdd(b[0], 1u, " ORDER(scope, "Release") ");"
#define ACQUIRES(scope) "while (atomicLoad(b[0], " ORDER(scope, "Acquire") ") == 0);"
#define BY_BARRIER(reader, between)                                                                \
  "void main() { if (id == 0) b[1] = 5; " between " if (id == " reader ")\nb[2] = b[1]; }"
#define WAIT "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, 0, 0);"
#define NARROW_BARRIER "controlBarrier(gl_ScopeWorkgroup, " ORDER("Subgroup", "AcquireRelease") ");"

enum { CLEAN = LW_FAULT_KINDS };

static const struct {
  const char *text;
  unsigned groups;
  int kind;
  unsigned line;
} faults[] = {
    {"void main() { s[id] = id; subgroupBarrier(); b[id] = s[id ^ 1]; }", 1, CLEAN, 0},
    {"void main() { s[id] = id; subgroupBarrier(); b[id] = s[id ^ 8]; }", 1, LW_FAULT_RACE, 7},
    {"void main() { s[id] = id; memoryBarrier(); b[id] = s[id ^ 1]; }", 1, LW_FAULT_RACE, 7},
    {"void main() { b[id] = 1; subgroupMemoryBarrierBuffer(); barrier(); b[id + 16] = b[id ^ 1]; }",
     1, CLEAN, 0},
    {"void main() { b[id] = 1; subgroupMemoryBarrierBuffer(); barrier(); b[id + 16] = b[id ^ 8]; }",
     1, LW_FAULT_RACE, 7},
    /* A release and an acquire pair only if each is in the other's scope. */
    {BY_FLAG("8", SIGNAL("Workgroup"), AWAIT("Subgroup")), 1, LW_FAULT_RACE, 8},
    {BY_FLAG("8", SIGNAL("Subgroup"), AWAIT("Device")), 1, LW_FAULT_RACE, 8},
    {BY_FLAG("7", SIGNAL("Subgroup"), ACQUIRES("Device")), 1, CLEAN, 0},
    /* Another subgroup's release does not end the first. */
    {BY_FLAG("7", RELEASES("Device") "} if (id == 8) {" RELEASES("Device"),
             "while (atomicOr(b[0], 0) < 2);" FENCE("Subgroup", "Acquire")),
     1, CLEAN, 0},
    {BY_BARRIER("8", FENCE("Device", "Release") WAIT FENCE("Workgroup", "Acquire")), 1, CLEAN, 0},
    {BY_BARRIER("8", FENCE("Device", "Release") WAIT FENCE("Subgroup", "Acquire")), 1,
     LW_FAULT_RACE, 8},
    {BY_BARRIER("8", FENCE("Device", "Release") NARROW_BARRIER), 1, LW_FAULT_RACE, 8},
    /* barrier() alone orders only shared memory. */
    {"void main() { b[id] = id; barrier(); b[id + 16] = b[15 - id]; }", 1, LW_FAULT_RACE, 7},
    {"void main() { if (id == 9) { b[0] = 1; memoryBarrierBuffer(); } barrier(); b[id + 1] = b[0]; "
     "}",
     1, CLEAN, 0},
    {"void main() { b[id] = id; controlBarrier(gl_ScopeWorkgroup, gl_ScopeDevice, " ALL_MEMORY
     ", gl_SemanticsAcquireRelease); b[id + 16] = b[15 - id]; }",
     1, CLEAN, 0},
    {HAND_OVER("gl_ScopeDevice"), 2, CLEAN, 0},
    {HAND_OVER("gl_ScopeWorkgroup"), 2, LW_FAULT_RACE, 9},
    {THROUGH("coherent"), 2, CLEAN, 0},
    {THROUGH(""), 2, LW_FAULT_RACE, 9},
    {"#pragma use_vulkan_memory_model\n" THROUGH("devicecoherent"), 2, CLEAN, 0},
    {"#pragma use_vulkan_memory_model\n" THROUGH("workgroupcoherent"), 2, LW_FAULT_RACE, 10},
    {IN_GROUP(BUFFER "coherent", FENCED), 1, CLEAN, 0},
    {IN_GROUP(BUFFER, FENCED), 1, LW_FAULT_RACE, 8},
    {IN_GROUP(VULKAN_MODEL "workgroupcoherent", FENCED), 1, CLEAN, 0},
    {IN_GROUP(VULKAN_MODEL "subgroupcoherent", FENCED), 1, LW_FAULT_RACE, 9},
    {NONPRIVATE(FLUSHED), 1, CLEAN, 0},
    {NONPRIVATE(FENCED), 1, LW_FAULT_RACE, 9},
    {NONPRIVATE(AVAILABLE("Workgroup") "barrier();" VISIBLE("Workgroup")), 1, CLEAN, 0},
    {NONPRIVATE(AVAILABLE("Workgroup") FENCED), 1, LW_FAULT_RACE, 9},
    {NONPRIVATE(FENCED ";" AVAILABLE("Device") VISIBLE("Device")), 1, LW_FAULT_RACE, 9},
    {NONPRIVATE(AVAILABLE("Device") VISIBLE("Device") FENCED), 1, LW_FAULT_RACE, 9},
    {NONPRIVATE(AVAILABLE("Subgroup") FENCED ";" VISIBLE("Device")), 1, LW_FAULT_RACE, 9},
    {NONPRIVATE("if (id > 0) " AVAILABLE("Device") FENCED ";" VISIBLE("Device")), 1, LW_FAULT_RACE,
     9},
    {THEN(VULKAN_MODEL "nonprivate", FLUSHED "; c[id] = id", FENCED, "b[id] = c[15 - id]"), 1,
     LW_FAULT_RACE, 9},
    /* A store that follows another needs only availability, and one that follows a read neither. */
    {THEN(VULKAN_MODEL "nonprivate", "c[id] = 1", AVAILABLE("Workgroup") FENCED, "c[15 - id] = 2"),
     1, CLEAN, 0},
    {THEN(VULKAN_MODEL "nonprivate", "c[id] = 1", FENCED, "c[15 - id] = 2"), 1, LW_FAULT_RACE, 9},
    {THEN(BUFFER, "c[id] = 1", FENCED, "c[15 - id] = 2"), 1, LW_FAULT_RACE, 8},
    {THEN(VULKAN_MODEL "nonprivate", "b[id] = c[id]", FENCED, "c[15 - id] = 2"), 1, CLEAN, 0},
    {THEN(VULKAN_MODEL, "b[id] = c[id]", FLUSHED, "c[15 - id] += 2"), 1, LW_FAULT_RACE, 9},
    {THEN(VULKAN_MODEL, "s[id] = 1", "barrier()", "c[id] = s[15 - id]"), 1, CLEAN, 0},
    /* Chains. */
    {BY_LEADERS("nonprivate", FLUSHED, AVAILABLE("Device"), VISIBLE("Device"), FLUSHED_ALL), 2,
     CLEAN, 0},
    {BY_LEADERS("workgroupcoherent", FENCED, AVAILABLE("Device"), VISIBLE("Device"), FENCED), 2,
     CLEAN, 0},
    {BY_LEADERS("nonprivate", FENCED, AVAILABLE("Device"), VISIBLE("Device"), FLUSHED_ALL), 2,
     LW_FAULT_RACE, 9},
    {BY_LEADERS("nonprivate", FLUSHED, AVAILABLE("Device"), VISIBLE("Device"), FENCED), 2,
     LW_FAULT_RACE, 9},
    {BY_LEADERS("workgroupcoherent", FENCED, AVAILABLE("Device"), "memoryBarrierBuffer();", FENCED),
     2, LW_FAULT_RACE, 9},
    {IN_GROUP(VULKAN_MODEL, FLUSHED), 1, LW_FAULT_RACE, 9},
    {BUFFER "buffer C { uint c[]; }; void main() { c[id] = id; barrier(); b[id] = c[id]; }", 1,
     CLEAN, 0},
    {"void main() { if (id < 9)\nbarrier(); }", 1, LW_FAULT_DIVERGENT, 8},
    {"void f() { barrier(); }\nvoid main() { if (id < 8) f(); else f(); }", 1, LW_FAULT_DIVERGENT,
     7},
    {"void main() { b[id + 241] = 1; }", 1, LW_FAULT_OUT_OF_RANGE, 7},
    {"shared uint t[2][8]; void main() { t[0][id] = 1; }", 1, LW_FAULT_OUT_OF_RANGE, 7},
    {"void main() { uvec4 v = uvec4(0); b[id] = v[id]; }", 1, LW_FAULT_OUT_OF_RANGE, 7},
    {"layout(constant_id = 0) const uint N = 1;\n"
     "void main() { uint v[N]; v[0] = 1; if (N > 1) v[N] = 2; b[id] = v[0]; }",
     1, CLEAN, 0},
    {"layout(constant_id = 0) const uint N = 1; void main() { uint v[N]; v[N] = 2; }", 1,
     LW_FAULT_OUT_OF_RANGE, 7},
    {"layout(constant_id = 0) const uint N = 8; const uint M = 2 * N;\n"
     "void main() {\nb[id] = s[M]; }",
     1, LW_FAULT_OUT_OF_RANGE, 9},
    {"void main() { while (b[0] == 0); }", 1, LW_FAULT_HANG, 7},
};

START_TEST(faults_show_at_their_lines) {
  load_glsl(faults[_i].text);
  if (faults[_i].kind == CLEAN) {
    run_cleanly(faults[_i].groups);
    return;
  }
  ck_assert(!run(faults[_i].groups));
  ck_assert_uint_ge(execution.fault_count, 1);
  ck_assert_int_eq(execution.faults->kind, faults[_i].kind);
  ck_assert_str_eq(execution.faults->site.trace[0].file, "k.comp");
  ck_assert_uint_eq(execution.faults->site.trace[0].line, faults[_i].line);
}
END_TEST

START_TEST(undefined_results_are_unspecified) {
  load_glsl("uint f(uint i) { uint v[2]; if (i == 0) v[i] = 1; return v[0]; }\n"
            "void main() { uint x, far = subgroupShuffleXor(id, 8); if (id > 0) return;\n"
            "b[0] = x; b[1] = s[id]; b[2] = 1u << id + 32; b[3] = 1 / id; b[4] = far;\n"
            "b[5] = uint(float(id) - 2.0); for (uint i = 0; i < 2; i++) b[7 - i] = f(i);\n"
            "b[8] = (int(id) - 7) % 4; b[9] = 7 % (int(id) - 4); b[10] = clamp(id, 3, id);\n"
            "b[11] = uint(pow(id - 2.0, 2)); b[12] = uint(smoothstep(1.0, id, 0.0)); }");
  ck_assert(run(1));
  for (size_t i = 0; i < 13; i++)
    ck_assert_msg(!(execution.bytes[0][4 * i] & LW_BYTE_UNSPECIFIED) == (i == 7), "b[%zu]", i);
}
END_TEST

START_TEST(a_large_local_array_is_unspecified_again_in_each_call) {
  load_glsl("uint f(uint i) { uint v[4096]; if (i == 0) v[i] = 1; return v[0]; }\n"
            "void main() { if (id == 0) for (uint i = 0; i < 2; i++) b[i] = f(i); }");
  ck_assert(run(1));
  ck_assert(!(execution.bytes[0][0] & LW_BYTE_UNSPECIFIED));
  ck_assert(execution.bytes[0][4] & LW_BYTE_UNSPECIFIED);
}
END_TEST

START_TEST(a_trace_goes_through_calls_and_included_files) {
  assert_status(shell("mkdir inc"), 0);
  write_file("inc/put.glsl", "\nvoid put() {\n  b[AT] = 1;\n}\n");
  write_file("k.comp", "\xef\xbb\xbf/* A\r\n comment */\r\n# version 450\r\n"
                       "layout(binding = 0) buffer B { uint b[]; };\r\n#include \"put.glsl\"\r\n"
                       "void main() {\r\n  put();\r\n}\r\n");
  load_with((struct lw_user_source){.path = "k.comp",
                                    .includes = {(const char *[]){"inc"}, 1},
                                    .defines = {(const char *[]){"AT=(250 + 6)"}, 1}},
            0);
  ck_assert(!run(1));
  const struct lw_fault_site *site = &execution.faults->site;
  ck_assert_uint_eq(site->depth, 2);
  ck_assert_str_eq(site->trace[0].file, "inc/put.glsl");
  ck_assert_uint_eq(site->trace[0].line, 3);
  ck_assert_str_eq(site->trace[1].file, "k.comp");
  ck_assert_uint_eq(site->trace[1].line, 7);
}
END_TEST

START_TEST(parameters_come_in_the_order_of_their_bindings) {
  write_file(
      "k.comp",
      "#version 450\n#extension GL_EXT_buffer_reference : require\n"
      "layout(buffer_reference) buffer Floats { float at[]; };\n"
      "struct Size { uint rows; vec2 scale; };\n"
      "layout(push_constant) uniform P { uint n; Floats far; Size size; } p;\n"
      "layout(set = 1, binding = 0) uniform U { uint offset; };\n"
      "layout(binding = 7) buffer Out { uint dst[]; } outs[2];\n"
      "layout(binding = 2) readonly buffer A { uvec2 pairs[]; };\n"
      "layout(binding = 2) readonly buffer B { uint words[]; };\n"
      "layout(binding = 9) uniform sampler2D unused;\n"
      "void main() { outs[p.n].dst[offset] = words[3] + uint(p.far.at[1] * p.size.scale.y); }");
  ck_assert_msg(load("k.comp"), "%s", error.text);
  const struct lw_kernel_parameter *all = compiled.signature.parameters;
  const char *names[] = {"words", "outs[0]", "outs[1]", "offset", "p"};
  ck_assert_uint_eq(compiled.signature.parameter_count, LW_COUNT(names));
  for (size_t i = 0; i < LW_COUNT(names); i++)
    ck_assert_str_eq(all[i].name, names[i]);
  ck_assert(all[0].read_only && lw_same_type(all[0].type, (struct lw_type){LW_U32, 1}));
  ck_assert(!all[1].read_only && all[3].kind == LW_PARAMETER_REFERENCE);
  ck_assert(all[4].kind == LW_PARAMETER_VALUE && all[4].field_count == 4);
  ck_assert(all[4].fields[1].is_pointer && all[4].fields[1].pointee.scalar == LW_F32);
  ck_assert_str_eq(all[4].fields[3].name, "size.scale");
  ck_assert_uint_eq(all[4].fields[3].offset, 24);

  uint64_t far = lw_buffer_address(5);
  data[0][3] = 100, data[3][0] = 4, data[4][0] = 1;
  data[5][1] = 0x40400000, data[4][7] = 0x40000000; /* 3.0 and 2.0 */
  memcpy(&data[4][2], &far, sizeof far);
  run_cleanly(1);
  ck_assert_uint_eq(data[2][4], 106);
}
END_TEST

static bool specialise(const char *constant, unsigned lanes) {
  write_file("k.comp", "#version 450\nlayout(local_size_x_id = 0) in;\n"
                       "layout(constant_id = 0) const uint SIZE = 32;\n"
                       "layout(constant_id = 1) const float SCALE = 2;\n"
                       "layout(binding = 0) buffer B { uint b[]; }; shared uint s[SIZE / 4];\n"
                       "void main() { s[0] = 0; b[0] = uint(SCALE * s.length()); }\n");
  return load_with(
      (struct lw_user_source){.path = "k.comp", .constants = {&constant, constant != NULL}}, lanes);
}

START_TEST(constants_are_specialised) {
  const struct {
    const char *constant;
    unsigned lanes, size, result;
  } rows[] = {{NULL, 0, 32, 16}, {NULL, 8, 8, 4}, {"SIZE=64", 0, 64, 32}, {"1=0.5", 0, 32, 4}};
  for (size_t i = 0; i < LW_COUNT(rows); i++) {
    specialise(rows[i].constant, rows[i].lanes);
    run_cleanly(1);
    ck_assert_uint_eq(code->shape[0], rows[i].size);
    ck_assert_uint_eq(data[0][0], rows[i].result);
  }
  ck_assert(!specialise("WIDTH=4", 0));
  assert_contains(error.text,
                  "no specialisation constant 'WIDTH'; the shader has 0 (SIZE), 1 (SCALE)");
  ck_assert(!specialise("SIZE=big", 0));
  assert_contains(error.text, "big");
  ck_assert(!specialise(NULL, 2));
  assert_contains(error.text, "k.comp:6: an array whose length is 0");
}
END_TEST

static const char wave_sum[] = "RWStructuredBuffer<uint> dst : register(u0);\n"
                               "StructuredBuffer<uint> src : register(t1);\n"
                               "cbuffer Sizes : register(b0) { uint bias; };\n"
                               "groupshared uint parts[2];\n"
                               "uint get(StructuredBuffer<uint> from, uint i) { return from[i]; }\n"
                               "[numthreads(16, 1, 1)] void total(uint id : SV_GroupIndex) {\n"
                               "  uint sum = WaveActiveSum(get(src, id));\n"
                               "  if (WaveIsFirstLane()) parts[id / WaveGetLaneCount()] = sum;\n"
                               "  GroupMemoryBarrierWithGroupSync();\n"
                               "  dst[id] = parts[0] + parts[1] + bias;\n"
                               "}\n";

START_TEST(hlsl_and_slang_keep_their_registers_apart) {
  const char *path = _i ? "k.slang" : "k.hlsl";
  write_file(path, wave_sum);
  load_with((struct lw_user_source){.path = path, .entry = "total"}, 0);
  for (unsigned i = 0; i < 16; i++)
    data[0][i] = i;
  data[2][0] = 1000;
  run_cleanly(1);
  ck_assert_uint_eq(data[1][15], 1120);
  write_file(path, "[numthreads(1, 1, 1)] void main() {\n  absent();\n}\n");
  ck_assert(!load(path));
  assert_contains(error.text, _i ? "k.slang:2:" : "k.hlsl:2:");
  assert_contains(error.text, "'absent'");
}
END_TEST

START_TEST(a_buffer_reference_must_be_coherent_too) {
  write_file("k.comp", "#version 450\n#extension GL_EXT_buffer_reference : require\n"
                       "layout(local_size_x = 4) in; uint id = gl_LocalInvocationIndex;\n"
                       "layout(buffer_reference) QUALIFIER buffer R { uint c[]; };\n"
                       "layout(push_constant) uniform P { R r; };\n"
                       "void main() { r.c[id] = id; " FENCED "; r.c[4 + id] = r.c[3 - id]; }\n");
  assert_status(shell("lanewise check k.comp -D QUALIFIER=coherent --arg u32[8]"), 0);
  const struct ran *ran = shell("lanewise check k.comp -D QUALIFIER=restrict --arg u32[8]");
  assert_status(ran, 1);
  assert_contains(ran->out, "not declared coherent");
}
END_TEST

START_TEST(hlsl_is_held_to_its_own_rules) {
  write_file("k.hlsl", "RWStructuredBuffer<uint> b;\n"
                       "[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {\n"
                       "  if (id < LANES) b[id] = QuadReadLaneAt(id, id ^ 1);\n}\n");
  assert_status(shell("lanewise check k.hlsl -D LANES=4 --arg u32[4] --width 4"), 0);
  const struct ran *ran = shell("lanewise check k.hlsl -D LANES=2 --arg u32[4] --width 4");
  assert_status(ran, 1);
  assert_contains(ran->out, "unspecified");
}
END_TEST

START_TEST(hlsl_prefixes_leave_out_the_lane_itself) {
  write_file("k.hlsl", "RWStructuredBuffer<uint> b;\n"
                       "[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {\n"
                       "  b[id] = 100 * WavePrefixSum(id + 2) + WavePrefixProduct(id + 2.0);\n}\n");
  load("k.hlsl");
  run_cleanly(1);
  const uint32_t expected[] = {1, 202, 506, 924};
  ck_assert_mem_eq(data[0], expected, sizeof expected);
}
END_TEST

START_TEST(hlsl_skips_the_side_that_it_does_not_need) {
  write_file("k.hlsl", "RWStructuredBuffer<uint> b; static uint calls = 0;\n"
                       "bool odd(uint i) { calls++; return b[i] % 2; }\n"
                       "[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {\n"
                       "  uint i = 254 + id, n = 256, sum = 0;\n"
                       "  for (uint k = i; k < n && b[k] > 0; k += k < n ? b[k] : 1) sum++;\n"
                       "  uint2 pair = i >= n ? (id == 2 ? 7 : 8) : (odd(i) ? b[i] : 9);\n"
                       "  bool2 both = bool2(id, 1) && bool2(1, 1);\n"
                       "  b[id] = pair.y * 10000 + sum * 1000 + both.x * 100 +\n"
                       "          (i >= n || odd(i) && id) * 10;\n"
                       "  b[id] += calls;\n}\n");
  load("k.hlsl");
  data[0][254] = 1, data[0][255] = 2;
  run_cleanly(1);
  const uint32_t expected[] = {12002, 91102, 70110, 80110};
  ck_assert_mem_eq(data[0], expected, sizeof expected);
  ck_assert(lw_put_file(".", "k.spv", compiled.image.bytes, compiled.image.size, stderr));
  assert_status(shell("spirv-val --target-env vulkan1.2 k.spv"), 0);
}
END_TEST

static const struct {
  const char *text;
  const char *message;
} refusals[] = {
    {"layout(binding = 1, r32ui) uniform uimage2D i;\nvoid main() { b[0] = imageLoad(i, "
     "ivec2(0)).x; }",
     "k.comp:8: OpTypeImage is not supported"},
    {"#extension GL_NV_cooperative_matrix : require\n"
     "void main() {\nb[0] = uint(fcoopmatNV<32, gl_ScopeSubgroup, 8, 8>(float(id))[0]); }",
     "k.comp:9: OpTypeCooperativeMatrixNV is not supported"},
    {"#extension GL_EXT_shader_realtime_clock : require\nvoid main() { b[0] = "
     "clockRealtime2x32EXT().x; }",
     "k.comp:8: OpReadClockKHR is not supported"},
    {"#extension GL_NV_shader_sm_builtins : require\nvoid main() { b[0] = gl_SMIDNV; }",
     "k.comp:8: the built-in variable SMIDNV is not supported"},
    {"#extension GL_AMD_shader_trinary_minmax : require\nvoid main() { b[0] = mid3(id, 1u, 2u); }",
     "k.comp:8: instruction 8 of SPV_AMD_shader_trinary_minmax is not supported"},
    {"void main() {\nb[0] = absent; }", "k.comp:8: 'absent' : undeclared identifier"},
    {"", "k.comp: Linking compute stage: Missing entry point"},
};

START_TEST(the_rest_is_refused_by_name_at_its_line) {
  ck_assert(!load_glsl(refusals[_i].text));
  assert_contains(error.text, refusals[_i].message);
}
END_TEST

static bool load_assembly(const char *body) {
  char *text = lw_format(
      "OpCapability Shader\nOpCapability DotProduct\nOpCapability DotProductInput4x8BitPacked\n"
      "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %%main \"main\" %%b\n"
      "OpExecutionMode %%main LocalSize 1 1 1\nOpDecorate %%B Block\nOpMemberDecorate %%B 0 Offset "
      "0\n"
      "OpDecorate %%b DescriptorSet 0\nOpDecorate %%b Binding 0\n%%void = OpTypeVoid\n"
      "%%F = OpTypeFunction %%void\n%%u = OpTypeInt 32 0\n%%B = OpTypeStruct %%u\n"
      "%%pB = OpTypePointer StorageBuffer %%B\n%%pu = OpTypePointer StorageBuffer %%u\n"
      "%%b = OpVariable %%pB StorageBuffer\n%%zero = OpConstant %%u 0\n"
      "%%x = OpConstant %%u 0x030201ff\n%%top = OpConstant %%u 0x7fffffff\n"
      "%%main = OpFunction %%void None %%F\n%%start = OpLabel\n%%p = OpAccessChain %%pu %%b "
      "%%zero\n"
      "%s\nOpReturn\nOpFunctionEnd\n",
      body);
  write_file("k.spvasm", text);
  free(text);
  assert_status(shell("spirv-as --target-env vulkan1.3 k.spvasm -o k.spv"), 0);
  return load("k.spv");
}

START_TEST(integer_dot_products_extend_each_side) {
  const struct {
    const char *instruction;
    uint32_t result;
  } rows[] = {{"SDot %u %x %x", 15},
              {"UDot %u %x %x", 65039},
              {"SUDot %u %x %x", -241},
              {"SDotAccSat %u %x %x %top", INT32_MAX},
              {"UDotAccSat %u %x %x %top", INT32_MAX + 65039U}};
  for (size_t i = 0; i < LW_COUNT(rows); i++) {
    char *body =
        lw_format("%%r = Op%s PackedVectorFormat4x8Bit\nOpStore %%p %%r", rows[i].instruction);
    load_assembly(body);
    free(body);
    run_cleanly(1);
    ck_assert_uint_eq(data[0][0], rows[i].result);
  }
}
END_TEST

START_TEST(a_malformed_module_is_refused_with_its_place) {
  ck_assert(!load_assembly("OpStore %p %absent"));
  assert_contains(error.text, "k.spv (offset 0x");
  assert_contains(error.text, "has no value here");
  ck_assert(!load_assembly("%r = OpFunctionCall %void %main"));
  assert_contains(error.text, "recursive");
  ck_assert(!load_assembly("OpStore %p %p"));
  assert_contains(error.text, "k.spv: spirv-val says error: line ");
  assert_status(shell("cp k.spvasm k.spv"), 0);
  ck_assert(!load("k.spv"));
  assert_contains(error.text, "not binary SPIR-V");
}
END_TEST

START_TEST(calls_that_multiply_are_refused) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  fputs("void f0() {}\n", to);
  for (int i = 1; i < 40; i++)
    fprintf(to, "void f%d() { f%d(); f%d(); }\n", i, i - 1, i - 1);
  fputs("void main() { f39(); }", to);
  fclose(to);
  ck_assert(!load_glsl(text));
  assert_contains(error.text, "more than 2097152");
  free(text);
}
END_TEST

/* Each is read or refused with a cause; a module that is cut short is never read. */
START_TEST(damage_does_no_harm) {
  assert_status(shell("cp \"$srcdir\"/tests/kernel/shaders/* ."), 0);
  ck_assert(load("memory.comp"));
  size_t count = compiled.image.size / 4;
  const struct lw_spirv_options options = {.path = "k.spv"};
  uint32_t *words = lw_duplicate(compiled.image.bytes, count, 4), state = 1;
  for (int i = 0; i < 500; i++) {
    state = state * 1664525 + 1013904223;
    size_t at = (state >> 8) % count;
    uint32_t old = words[at];
    ck_assert(i % 8 || !lw_read_spirv(words, 4 * at + i % 3, &options, &error) ||
              words[at - 1] == 0x10038 /* OpFunctionEnd */);
    words[at] = i % 2 ? old ^ 1U << state % 31 : state >> 24;
    *error.text = '\0';
    struct lw_code *read = lw_read_spirv(words, 4 * count, &options, &error);
    ck_assert(read || *error.text);
    lw_code_free(read);
    words[at] = old;
  }
  for (size_t i = 0; i < count; i++)
    words[i] = __builtin_bswap32(words[i]);
  struct lw_code *swapped = lw_read_spirv(words, 4 * count, &options, &error);
  ck_assert(swapped && swapped->instruction_count == code->instruction_count);
  lw_code_free(swapped);
  free(words);
}
END_TEST

START_TEST(generated_kernels_agree_with_the_simulator_of_cases) {
  const struct ran *ran =
      shell("lanewise fuzz --device %s:reference --kernels %d --seed 1 --jobs 1 "
            "--no-reduce --fail-on any --json",
            _i ? "spirv-opt" : "vulkan", _i ? 16 : 64);
  assert_status(ran, 0);
  assert_contains(ran->out, _i ? "\"kernels\":16," : "\"kernels\":64,");
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("spirv", 60, &tests);
  if (!getenv("LANEWISE_SLANGC") && getenv("LANEWISE_TEST_DRIVERS")) {
    char *slangc = lw_format("%s/slang/slangtorch/bin/slangc", getenv("LANEWISE_TEST_DRIVERS"));
    setenv("LANEWISE_SLANGC", slangc, 1);
    free(slangc);
  }
  tcase_add_checked_fixture(tests, clear, release);
  tcase_add_loop_test(tests, shaders_compute_what_they_expect_before_and_after_optimisation, 0,
                      LW_COUNT(shaders));
  tcase_add_loop_test(tests, faults_show_at_their_lines, 0, LW_COUNT(faults));
  tcase_add_test(tests, undefined_results_are_unspecified);
  tcase_add_test(tests, a_large_local_array_is_unspecified_again_in_each_call);
  tcase_add_test(tests, a_trace_goes_through_calls_and_included_files);
  tcase_add_test(tests, parameters_come_in_the_order_of_their_bindings);
  tcase_add_test(tests, constants_are_specialised);
  if (!getenv("LANEWISE_SLANGC"))
    fputs("Slang is skipped: LANEWISE_SLANGC is not set\n", stderr);
  tcase_add_loop_test(tests, hlsl_and_slang_keep_their_registers_apart, 0,
                      getenv("LANEWISE_SLANGC") ? 2 : 1);
  tcase_add_loop_test(tests, the_rest_is_refused_by_name_at_its_line, 0, LW_COUNT(refusals));
  tcase_add_test(tests, a_buffer_reference_must_be_coherent_too);
  tcase_add_test(tests, hlsl_is_held_to_its_own_rules);
  tcase_add_test(tests, hlsl_prefixes_leave_out_the_lane_itself);
  tcase_add_test(tests, hlsl_skips_the_side_that_it_does_not_need);
  tcase_add_test(tests, integer_dot_products_extend_each_side);
  tcase_add_test(tests, a_malformed_module_is_refused_with_its_place);
  tcase_add_test(tests, calls_that_multiply_are_refused);
  tcase_add_test(tests, damage_does_no_harm);
  tcase_add_loop_test(tests, generated_kernels_agree_with_the_simulator_of_cases, 0, 2);
  return suite;
}
