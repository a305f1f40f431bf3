/* Turns a failed attempt into the record of a mismatch. */
#include "reports/describe.h"

#include "sim/case/text.h"
#include "sim/machine/recording.h"
#include "sim/rules/rules.h"

#include <stdlib.h>
#include <string.h>

/* A copy of the text, or NULL if it is missing or empty. */
static char *copy_text(const char *text) { return text && *text ? lw_format("%s", text) : NULL; }

static char *shape_text(const unsigned shape[3]) {
  if (shape[2] > 1)
    return lw_format("%ux%ux%u", shape[0], shape[1], shape[2]);
  return shape[1] > 1 ? lw_format("%ux%u", shape[0], shape[1]) : lw_format("%u", shape[0]);
}

static void name_step(const struct lw_step *step, struct lw_mismatch *mismatch) {
  mismatch->op = copy_text(lw_ops[step->op].name);
  mismatch->fn = copy_text(lw_fns[step->fn].name);
  mismatch->scope = copy_text(lw_scope_name(step->scope));
  mismatch->type = copy_text(lw_type_name(step->type).text);
}

void lw_describe_symptom(const struct lw_device *device, const struct lw_case *c,
                         const struct lw_symptom *symptom, struct lw_mismatch *mismatch) {
  const struct lw_step report = {.op = LW_OP_SUBGROUP_ID, .type = lw_scalar_type(LW_U32)};
  unsigned width = symptom->mapping.width ? symptom->mapping.width : lw_known_width(device, c);
  mismatch->kind = symptom->kind;
  mismatch->while_compiling = symptom->while_compiling;
  const struct lw_compiler *compiler = lw_compiler_of(device);
  bool ran_its_code = compiler->back_end && !device->reference && !symptom->while_compiling &&
                      symptom->kind != LW_KIND_UNPORTABLE;
  mismatch->component = copy_text(ran_its_code ? compiler->name : symptom->compiler);
  mismatch->width = width;
  mismatch->shape = shape_text(c->shape);
  mismatch->shape_class = copy_text(lw_shape_class_name(lw_shape_class(c->shape, mismatch->width)));
  if (lw_is_judged(symptom->kind) || symptom->blamed < c->step_count) {
    name_step(symptom->blamed < c->step_count ? &c->steps[symptom->blamed] : &report, mismatch);
    mismatch->mask_class = copy_text(lw_mask_class_name(symptom->mask));
  }
}

static void describe_blame(const struct lw_case *c, size_t blamed, struct lw_mismatch *mismatch) {
  struct lw_error error;
  struct lw_case *read = lw_parse_case(mismatch->case_text, strlen(mismatch->case_text), &error);
  mismatch->step = lw_step_text(c, blamed);
  mismatch->line = read && blamed < read->step_count ? read->steps[blamed].line : 0;
  lw_case_free(read);
}

static void describe_lanes(const struct lw_case *c, const struct lw_difference *difference,
                           struct lw_mismatch *mismatch) {
  const struct lw_snapshot *expected = &difference->expected;
  size_t values = lw_rows(expected->type) * expected->count;
  mismatch->expected = lw_snapshot_copy(expected);
  mismatch->observed = lw_duplicate(difference->observed, values, sizeof(uint64_t));
  mismatch->wrong = lw_duplicate(difference->wrong, expected->count, sizeof(bool));
  mismatch->observation = expected->step < c->step_count
                              ? lw_step_text(c, expected->step)
                              : copy_text(c->variables[expected->variable].name);
}

static void describe_verdict(const struct lw_dialect *dialect, const struct lw_attempt *attempt,
                             const struct lw_symptom *symptom, struct lw_mismatch *mismatch) {
  const struct lw_case *c = attempt->failing;
  const struct lw_difference *difference = &attempt->verdict.difference;
  struct lw_rule rule = symptom->kind == LW_KIND_WRONG ? lw_rule_broken(dialect, c, symptom->blamed)
                                                       : lw_convergence_rule(dialect);
  if (symptom->wrong_width)
    rule = lw_rule_on(dialect, LW_TOPIC_WIDTH);
  mismatch->rule = copy_text(rule.text);
  mismatch->rule_source = copy_text(rule.source);
  if (symptom->mapping.width)
    mismatch->mapping = lw_duplicate(&symptom->mapping, 1, sizeof symptom->mapping);
  struct lw_layout *layout = lw_layout_new(c, dialect);
  mismatch->out_bytes = layout->out_stride;
  mismatch->out = lw_duplicate(attempt->out, layout->out_stride, 1);
  lw_layout_free(layout);
  if (symptom->aspect == LW_EVENNESS) {
    mismatch->reason = copy_text(attempt->verdict.uneven.text);
    return;
  }
  mismatch->reason = copy_text(difference->reason);
  if (difference->assumes_convergence && symptom->kind == LW_KIND_WRONG)
    mismatch->assumption = copy_text(lw_convergence_rule(dialect).text);
  if (difference->expected.count)
    describe_lanes(c, difference, mismatch);
}

void lw_describe_attempt(const struct lw_worker *worker, const struct lw_attempt *attempt,
                         const struct lw_symptom *symptom, struct lw_mismatch *mismatch) {
  const struct lw_device *device = lw_worker_device(worker);
  const struct lw_case *c = attempt->failing;
  lw_mismatch_free(mismatch);
  lw_describe_symptom(device, c, symptom, mismatch);
  mismatch->case_text = lw_case_text(c);
  mismatch->source = lw_emit_case(device, c);
  mismatch->needs = lw_case_needs(device, c);
  mismatch->options = lw_worker_options(worker, c);
  mismatch->log = copy_text(attempt->log);
  mismatch->trials = 1;
  if (symptom->blamed < c->step_count)
    describe_blame(c, symptom->blamed, mismatch);
  if (lw_is_judged(symptom->kind))
    describe_verdict(lw_dialect_of(device), attempt, symptom, mismatch);
}
