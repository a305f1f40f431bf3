/* Tells a front end's faults from the driver's, by running its output on the reference. */
#include "fuzz/triage/blame.h"

#include "devices/runners/reference/reference.h"
#include "reports/symptom.h"
#include "sim/kernel/execute.h"

#include <stdlib.h>

enum on_reference { PASSES, FAILS_ALIKE, UNKNOWN };

/* What is asked of the reference. */
struct question {
  const struct lw_case *c;
  enum lw_kind kind;
  double deadline;
};

/* Anything may follow from an image whose behaviour is undefined, which crashes the reference. So
 * it may from invalid SPIR-V, which drivers do not check as they do PTX. */
static bool explains(const struct lw_device *device, const struct lw_symptom *symptom,
                     enum lw_kind kind) {
  if (symptom->kind == LW_KIND_COMPILE && !symptom->compiler && !device->architecture)
    return true;
  return symptom->kind == kind ||
         (symptom->kind == LW_KIND_CRASH && !symptom->while_compiling && kind != LW_KIND_COMPILE);
}

static enum on_reference ask_once(struct lw_worker *worker, const struct question *question,
                                  unsigned schedule) {
  const struct lw_device *device = lw_worker_device(worker);
  char *source = lw_emit_case(device, question->c), *own = lw_case_needs(device, question->c);
  char *needs = lw_format(LW_SCHEDULE_NEED "=%u %s", schedule, own);
  struct lw_attempt attempt = {.c = question->c, .trials = 1, .source = source, .needs = needs};
  struct lw_symptom symptom;
  enum on_reference answer = UNKNOWN;
  if (lw_attempt_all(worker, &attempt, 1, &(struct lw_error){0})) {
    bool only_flawed = lw_has_only_flaw(&attempt) && question->kind != LW_KIND_COMPILE;
    if (!only_flawed && lw_find_symptom(&attempt, LW_RESULTS, &symptom))
      answer = explains(device, &symptom, question->kind) ? FAILS_ALIKE : UNKNOWN;
    else if (only_flawed || lw_ran(attempt.outcome))
      answer = PASSES;
  }
  lw_attempt_free(&attempt);
  free(needs);
  free(own);
  free(source);
  return answer;
}

/* A front end's fault may show in only some orders of the lanes. */
static enum on_reference ask(const struct lw_device *device,
                             const struct lw_worker_settings *settings,
                             const struct question *question) {
  if (!lw_device_accepts(device, question->c, &(struct lw_error){0}))
    return UNKNOWN;
  struct lw_worker *worker = lw_worker_new(device, settings);
  lw_worker_set_deadline(worker, question->deadline);
  unsigned schedules = question->kind == LW_KIND_COMPILE ? 1 : LW_SCHEDULES;
  enum on_reference answer = PASSES;
  for (unsigned schedule = 1; schedule <= schedules && answer == PASSES; schedule++)
    answer = ask_once(worker, question, schedule);
  lw_worker_free(worker);
  return answer;
}

/* Of the device's compiler, whose output fails, and those before it: the first whose output does.
 */
static const struct lw_compiler *first_at_fault(struct lw_device device,
                                                struct lw_worker_settings settings,
                                                const struct question *question) {
  const struct lw_compiler *compiler = lw_compiler_of(&device);
  *device.compiler_path = '\0';
  settings.build_options = NULL;
  for (device.stack = 0; device.stack < LW_STACKS; device.stack++) {
    const struct lw_stack *stack = lw_stacks[device.stack];
    if (stack->compiler == compiler->first && lw_can_stand_in_for(stack->runner) &&
        ask(&device, &settings, question) == FAILS_ALIKE)
      return first_at_fault(device, settings, question);
  }
  return compiler;
}

/* Whether a wrong image may pass, because the reference tries only some orders of the atomics, and
 * does not move a load from a `__restrict__` pointer as far as a back end may. */
static bool leaves_freedom(const struct lw_case *c) {
  bool leaves = lw_has_style(c, LW_STYLE_RESTRICT), after_atomic = false;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
    leaves |= step->op == LW_OP_ATOMIC && (step->result || after_atomic);
    after_atomic |= step->op == LW_OP_ATOMIC;
  }
  return leaves;
}

char *lw_blame(const struct lw_worker *worker, const struct lw_case *c, enum lw_kind kind) {
  const struct lw_device *device = lw_worker_device(worker);
  const struct lw_runner *runner = lw_stacks[device->stack]->runner;
  const struct lw_compiler *compiler = lw_compiler_of(device);
  bool simulated = device->reference || runner->is_reference;
  if (!lw_can_stand_in_for(runner) || !compiler->compile)
    return device->reference ? lw_format("lanewise") : NULL;
  /* A driver that is given machine code compiles nothing, though it may still refuse to load it. */
  const char *back_end = kind == LW_KIND_COMPILE ? NULL : compiler->back_end;
  if (back_end && compiler->only_if_chosen) /* its input is lanewise's own */
    return lw_format("%s", back_end);
  struct lw_device reference = lw_reference_like(runner, device);
  struct lw_case *at_its_width = lw_case_copy(c);
  if (!reference.width)
    at_its_width->width = lw_known_width(device, c);
  const struct question question = {at_its_width, kind, lw_worker_deadline(worker)};
  enum on_reference answer = ask(&reference, lw_worker_settings(worker), &question);
  if (answer == FAILS_ALIKE)
    compiler = first_at_fault(reference, *lw_worker_settings(worker), &question);
  lw_case_free(at_its_width);
  if (simulated) /* with no driver to agree with it, it may itself be at fault */
    return lw_format("%s or lanewise", compiler->name);
  /* Front ends that write PTX choose how to make atomics and loads. SPIR-V has one form of each. */
  if (answer == PASSES && kind != LW_KIND_COMPILE && device->architecture && leaves_freedom(c))
    answer = UNKNOWN;
  if (answer == PASSES)
    return back_end ? lw_format("%s", back_end) : NULL;
  return lw_format("%s%s", compiler->name, answer == UNKNOWN && !back_end ? " or driver" : "");
}
