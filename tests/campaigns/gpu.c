/* GPUs that are shared, hidden or dying, as mocks play them. */
#include "devices/worker/attempt.h"
#include "devices/worker/inventory.h"
#include "tests/support/cases.h"
#include "tests/support/drivers.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define FUZZ "lanewise fuzz --seed 1 --no-reduce --only ballot "

static struct lw_inventory inventory = {.program = LW_BUILD_DIR "/lanewise"};
static struct lw_error error;

static void use_mock_cuda(void) {
  assert_status(shell("cc -shared -fPIC \"$srcdir\"/tests/devices/mock_cuda.c -o libcuda.so.1"), 0);
  setenv("LD_LIBRARY_PATH", shell("printf %%s \".:$LD_LIBRARY_PATH\"")->out, true);
  unsetenv("CUDA_VISIBLE_DEVICES");
  unsetenv("SLURM_JOB_ID");
}

/* Runs a module with that source. The mock's results are wrong, but they are results. */
static struct lw_attempt run_source(struct lw_device device, const char *source, bool unconfirmed) {
  struct lw_worker *worker =
      lw_worker_new(&device, &(struct lw_worker_settings){.program = inventory.program});
  struct lw_case *c = case_of("group 4\nin x : u32 = 1 2 3 4\nobserve x\n");
  struct lw_attempt attempt = {.c = c, .trials = 1, .source = source, .unconfirmed = unconfirmed};
  struct lw_error ignored;
  lw_attempt_all(worker, &attempt, 1, &ignored);
  struct lw_attempt result = {.outcome = attempt.outcome};
  lw_attempt_free(&attempt);
  lw_case_free(c);
  lw_worker_free(worker);
  return result;
}

static atomic_bool done;
static atomic_uint guilty_runs, guilty_crashes;

static void *keep_resetting(void *device) {
  while (!done) {
    guilty_crashes +=
        run_source(*(struct lw_device *)device, "guilty", false).outcome.status == LW_CRASHED;
    guilty_runs++;
  }
  return NULL;
}

START_TEST(a_reset_by_another_job_is_not_blamed_on_an_innocent_kernel) {
  setenv("MOCK_RESET", "guilty", true);
  ck_assert_msg(lw_inventory_choose(&inventory, "cuda", &error), "%s", error.text);
  pthread_t thread;
  pthread_create(&thread, NULL, keep_resetting, (void *)inventory.chosen[0]);
  for (int i = 0; i < 4; i++)
    ck_assert(lw_ran(run_source(*inventory.chosen[0], "innocent", i % 2).outcome));
  done = true;
  pthread_join(thread, NULL);
  ck_assert_uint_gt(guilty_runs, 0);
  ck_assert_uint_eq(guilty_crashes, guilty_runs);
}
END_TEST

static void *check_health(void *worker) {
  return lw_device_is_healthy(worker, &(struct lw_error){0}) ? worker : NULL;
}

/* The mock makes the file `resets` along with a context. */
START_TEST(a_process_starts_before_the_gpu_is_reserved_and_is_replaced_after_a_reset) {
  setenv("MOCK_RESET", "guilty", true);
  ck_assert_msg(lw_inventory_choose(&inventory, "cuda", &error), "%s", error.text);
  struct lw_worker_settings settings = {.program = inventory.program};
  struct lw_worker *holder = lw_worker_new(inventory.chosen[0], &settings);
  struct lw_worker *waiter = lw_worker_new(inventory.chosen[0], &settings);
  ck_assert(lw_worker_reserve_gpu(holder));
  unlink("resets");
  pthread_t thread;
  pthread_create(&thread, NULL, check_health, waiter);
  while (access("resets", F_OK) != 0)
    usleep(1000);
  struct lw_case *c = case_of("group 1\nin x : u32 = 1\nobserve x\n");
  struct lw_attempt attempt = {.c = c, .trials = 1, .source = "guilty", .unconfirmed = true};
  ck_assert(lw_attempt_all(holder, &attempt, 1, &error) && attempt.outcome.status == LW_CRASHED);
  lw_worker_release_gpu(holder);
  void *healthy;
  pthread_join(thread, &healthy);
  ck_assert(healthy);
  lw_attempt_free(&attempt);
  lw_case_free(c);
  lw_worker_free(holder);
  lw_worker_free(waiter);
}
END_TEST

static void *run_innocent(void *device) {
  return lw_ran(run_source(*(struct lw_device *)device, "", false).outcome) ? device : NULL;
}

START_TEST(workers_take_turns_on_a_gpu_in_exclusive_process_mode) {
  setenv("MOCK_EXCLUSIVE", "1", true);
  setenv("MOCK_RESET", "never", true);
  ck_assert_msg(lw_inventory_choose(&inventory, "cuda", &error), "%s", error.text);
  pthread_t threads[3];
  for (size_t i = 0; i < LW_COUNT(threads); i++)
    pthread_create(&threads[i], NULL, run_innocent, (void *)inventory.chosen[0]);
  for (size_t i = 0; i < LW_COUNT(threads); i++) {
    void *ran;
    pthread_join(threads[i], &ran);
    ck_assert_ptr_nonnull(ran);
  }
}
END_TEST

START_TEST(a_gpu_in_exclusive_process_mode_gets_one_job) {
  const struct ran *ran = shell("MOCK_EXCLUSIVE=1 " FUZZ "--device cuda --jobs 4 --kernels 40");
  assert_status(ran, 0);
  assert_contains(ran->err, "one job, since the GPU is in exclusive-process mode");
  ck_assert(!strstr(ran->err, "replacing a worker"));
}
END_TEST

START_TEST(a_gpu_that_stops_answering_is_set_aside) {
  const struct ran *ran =
      shell("MOCK_BLOCK_AFTER=5 " FUZZ "--device cuda --jobs 1 --time 4s --junit junit.xml");
  assert_status(ran, 3);
  assert_contains(ran->err, "set aside: even a trivial kernel fails");
  assert_contains(shell("cat junit.xml")->out, "<error message=\"even a trivial kernel fails");
  assert_contains(shell("lanewise query 'SELECT state FROM campaigns'")->out, "set aside");
}
END_TEST

START_TEST(run_fails_if_a_gpu_is_dead_or_a_device_runs_no_case) {
  use_driver(INTEL_CPU);
  assert_status(shell("mkdir set"), 0);
  write_file("set/narrow.lw", "lanewise 1\ngroup 4\nwidth 4\nobserve lane_id\n");
  assert_status(shell("lanewise run set --device opencl"), 0);
  const struct ran *ran = shell("lanewise run set --device opencl --device cuda");
  assert_status(ran, 3);
  assert_contains(ran->err, "cuda:0 ran none of the cases");
  ran = shell("MOCK_FAIL=cuInit=999 lanewise run set/narrow.lw");
  assert_status(ran, 3);
  assert_contains(ran->out, "): legal");
  assert_contains(ran->err, "driver will not start");
}
END_TEST

START_TEST(a_campaign_that_cannot_start_leaves_no_green_junit) {
  assert_status(shell(FUZZ "--device cuda --kernels 1 --junit junit.xml"), 0);
  assert_status(shell(FUZZ "--device cuda:1 --kernels 1 --junit junit.xml"), 3);
  assert_contains(shell("cat junit.xml")->out, "<error message=\"the campaign did not start");
}
END_TEST

/* Runs a command, and sends it SIGTERM once the mock has launched a kernel for it. */
static const struct ran *interrupt(const char *command, int launches) {
  return shell("rm -f launches; MOCK_BLOCK_AFTER=%d %s &\n"
               "until [ $(cat launches | wc -c) -gt %d ]; do sleep 0.1; done 2>/dev/null\n"
               "kill $!; wait $!",
               launches, command, launches);
}

START_TEST(an_interrupted_run_is_not_green) {
  assert_status(interrupt(FUZZ "--device cuda --jobs 1 --time 1h", 3), 0);
  assert_status(shell("lanewise query --csv 'SELECT id FROM bugs' | tail -n +2 >known"), 0);
  const struct ran *ran = interrupt(
      FUZZ
      "--device cuda --jobs 1 --time 1h --fail-on new --known known --junit junit.xml --db gate.db",
      3);
  assert_status(ran, 3);
  assert_contains(shell("cat junit.xml")->out, "<error message=\"it was stopped");
  assert_status(shell(FUZZ "--device cuda --kernels 1 --db one.db"), 0);
  assert_status(interrupt("lanewise reduce --all --db one.db", 3), 3);
}
END_TEST

#define NVIDIA "gpu extensions=cl_khr_device_uuid vendor=0x10de "

/* An OpenCL platform that obeys no variable plays Vulkan's part. CUDA's GPU has the UUID 0xa0. */
static const struct {
  const char *device;
  const char *environment;
  const char *hidden_by;
} hidings[] = {
    {NVIDIA "uuid=0xa1", "CUDA_VISIBLE_DEVICES=1", "CUDA_VISIBLE_DEVICES"},
    {NVIDIA "uuid=0xa1", "CUDA_VISIBLE_DEVICES= MOCK_GPUS=", "CUDA_VISIBLE_DEVICES"},
    {NVIDIA "uuid=0xa0", "CUDA_VISIBLE_DEVICES=1", NULL},
    {NVIDIA "uuid=0xa1", "ROCR_VISIBLE_DEVICES=", NULL},
    {"gpu vendor=0x1002", "ROCR_VISIBLE_DEVICES=1", "ROCR_VISIBLE_DEVICES"},
    {"gpu vendor=0x1002", "ROCR_VISIBLE_DEVICES=1,0", NULL},
    {"gpu vendor=0x1002", "HIP_VISIBLE_DEVICES=-1", "HIP_VISIBLE_DEVICES"},
    {"gpu vendor=0x1002", "GPU_DEVICE_ORDINAL=10", "GPU_DEVICE_ORDINAL"},
    {"gpu vendor=0x8086", "ZE_AFFINITY_MASK=1", "ZE_AFFINITY_MASK"},
    {"gpu vendor=0x8086", "ONEAPI_DEVICE_SELECTOR=level_zero:1", "ONEAPI_DEVICE_SELECTOR"},
    {"gpu vendor=0x8086", "ONEAPI_DEVICE_SELECTOR=level_zero:gpu", NULL},
    {"vendor=0x8086", "ZE_AFFINITY_MASK=1", NULL},
    {"gpu", "SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=0", "Slurm"},
    {"gpu", "SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=0 SLURM_JOB_GPUS=0", NULL},
    {"gpu", "SLURM_JOB_ID=7 SLURM_CPUS_ON_NODE=99999", NULL},
};

START_TEST(a_hidden_gpu_is_used_only_when_it_is_named) {
  use_faulty_driver(INTEL_CPU, hidings[_i].device);
  write_file("case.lw", "lanewise 1\ngroup 1\nin x : u32 = 1\nobserve x\n");
  const char *environment = hidings[_i].environment, *hidden_by = hidings[_i].hidden_by;
  const struct ran *ran = shell("%s lanewise emit case.lw --device opencl", environment);
  assert_status(ran, hidden_by ? 3 : 0);
  if (hidden_by) {
    assert_contains(ran->err, hidden_by);
    assert_status(shell("%s lanewise emit case.lw --device opencl:0", environment), 0);
  }
}
END_TEST

START_TEST(the_default_choice_leaves_out_a_hidden_gpu) {
  use_faulty_driver(INTEL_CPU, NVIDIA "uuid=0xa1");
  setenv("CUDA_VISIBLE_DEVICES", "1", true);
  ck_assert_msg(lw_inventory_choose_default(&inventory, &error), "%s", error.text);
  for (size_t i = 0; i < inventory.count; i++)
    ck_assert_int_ne(inventory.chosen[i]->stack, LW_STACK_OPENCL);
  ck_assert_str_eq(inventory.chosen[0]->name, "Mock GPU 0");
}
END_TEST

Suite *test_suite(void) {
  require_driver(INTEL_CPU);
  TCase *tests;
  Suite *suite = new_suite("gpu", 120, &tests);
  tcase_add_checked_fixture(tests, use_mock_cuda, NULL);
  tcase_add_test(tests, a_reset_by_another_job_is_not_blamed_on_an_innocent_kernel);
  tcase_add_test(tests, a_process_starts_before_the_gpu_is_reserved_and_is_replaced_after_a_reset);
  tcase_add_test(tests, workers_take_turns_on_a_gpu_in_exclusive_process_mode);
  tcase_add_test(tests, a_gpu_in_exclusive_process_mode_gets_one_job);
  tcase_add_test(tests, a_gpu_that_stops_answering_is_set_aside);
  tcase_add_test(tests, run_fails_if_a_gpu_is_dead_or_a_device_runs_no_case);
  tcase_add_test(tests, a_campaign_that_cannot_start_leaves_no_green_junit);
  tcase_add_test(tests, an_interrupted_run_is_not_green);
  tcase_add_loop_test(tests, a_hidden_gpu_is_used_only_when_it_is_named, 0, LW_COUNT(hidings));
  tcase_add_test(tests, the_default_choice_leaves_out_a_hidden_gpu);
  return suite;
}
