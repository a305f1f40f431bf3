/* Runs one subgroup: chooses which of its lanes go next, and follows their jumps. */
#include "base/stop.h"
#include "sim/kernel/run/tracking.h"

#include <inttypes.h>

enum { TIME_SLICE = 1 << 16 };

void lw_start_subgroup(struct lw_executor_state *state, struct lw_subgroup *subgroup) {
  struct lw_call_chain *chain = lw_entry_chain(state);
  const struct lw_routine *entry = chain->routine;
  if (!lw_reserve_rows(state, subgroup, chain->first_row + entry->frame.rows))
    return;
  subgroup->live = subgroup->present;
  subgroup->strand_count = 1;
  subgroup->strands[0] = (struct lw_strand){
      .lanes = subgroup->present, .chain = chain, .at = &state->code->instructions[entry->start]};
  struct lw_issue issue = lw_issue_of(state, subgroup, subgroup->strands);
  lw_unset_rows(&issue, chain->first_row + 1, chain->first_row + entry->lasting);
  lw_enter_frame(&issue, state->code->statics, 0);
  lw_enter_frame(&issue, &entry->frame, chain->first_row);
}

struct lw_strand *lw_split_strand(struct lw_subgroup *subgroup, struct lw_strand *strand,
                                  lw_lane_set lanes) {
  if (lanes == strand->lanes)
    return strand;
  struct lw_strand *part = &subgroup->strands[subgroup->strand_count++];
  *part = *strand;
  part->lanes = lanes;
  strand->lanes &= ~lanes;
  return part;
}

/* Lanes inside a call come after those that have yet to make it, and before those that have. */
static bool is_earlier(struct lw_strand a, struct lw_strand b) {
  bool shallower = a.chain->depth < b.chain->depth;
  while (a.chain != b.chain) {
    struct lw_strand *deeper = a.chain->depth > b.chain->depth ? &a : &b;
    deeper->at = deeper->chain->call;
    deeper->chain = deeper->chain->caller;
  }
  return a.at == b.at ? shallower : a.at < b.at;
}

/* The strand to run next, which takes in the others at its site; or NULL. */
static struct lw_strand *choose_strand(struct lw_subgroup *subgroup) {
  struct lw_strand *strands = subgroup->strands;
  struct lw_strand *best = NULL;
  for (struct lw_strand *strand = strands; strand < strands + subgroup->strand_count; strand++) {
    if (strand->state == LW_AHEAD)
      return strand;
    if (strand->state == LW_READY && (!best || is_earlier(*strand, *best)))
      best = strand;
  }
  for (unsigned i = subgroup->strand_count; best && i-- > 0;) {
    struct lw_strand *other = &strands[i];
    if (other == best || other->at != best->at || other->chain != best->chain ||
        other->state > LW_GIVING_WAY)
      continue;
    best->lanes |= other->lanes;
    *other = strands[--subgroup->strand_count];
    best = best == &strands[subgroup->strand_count] ? other : best;
  }
  return best;
}

static uint64_t LW_VECTORISED gather_bools(const uint64_t *bits, size_t count) {
  uint64_t set = 0;
#pragma omp simd reduction(| : set)
  for (size_t i = 0; i < count; i++)
    set |= (bits[i] & 1) << i;
  return set;
}

static lw_lane_set lanes_where_true(const struct lw_issue *issue, const struct lw_row *row) {
  unsigned width = issue->state->width;
  lw_lane_set high = width > 64 ? gather_bools(row->bits + 64, width - 64) : 0;
  return (high << 64 | gather_bools(row->bits, LW_MIN(width, 64))) & issue->lanes;
}

/* Notes what feeds a condition, and returns the lanes in which it is unspecified. */
static lw_lane_set examine_condition(const struct lw_issue *issue, const struct lw_row *row) {
  for (unsigned i = 0; i < LW_FEEDS; i++) {
    lw_lane_set fed = row->fed[i] & issue->lanes & ~row->unset;
    issue->subgroup->steered[i] |= fed;
    issue->state->execution->steered |= fed ? LW_FED_APPROXIMATE << i & LW_FED_ANY : 0;
  }
  if (issue->state->dispatch.tracking)
    lw_start_steering(issue, row);
  lw_lane_set doubtful = 0;
  LW_EACH_LANE(lane, row->unspecified & issue->lanes)
    doubtful |= (lw_lane_set)(lw_get_value(issue, row, lane).unspecified & 1) << lane;
  return doubtful;
}

/* A jump with a guard always goes forward. Returns false if the lanes part, each at their place. */
static bool run_branch(struct lw_issue *issue, struct lw_strand *strand) {
  const struct lw_instruction *at = issue->at;
  const struct lw_instruction *target = &issue->state->code->instructions[at->target];
  const struct lw_row *row = lw_row_of(issue, at->guard);
  lw_lane_set doubtful = row->tagged & issue->lanes ? examine_condition(issue, row) : 0;
  lw_lane_set taken = lanes_where_true(issue, row) ^ (at->negated ? issue->lanes : 0);
  if (!doubtful && (!taken || taken == issue->lanes)) {
    issue->at = taken ? target : at + 1;
    return true;
  }
  issue->state->diverged = true;
  strand->chain = issue->chain;
  strand->at = at + 1;
  if (doubtful) {
    lw_set_lanes(issue, doubtful);
    const struct lw_instruction *join = lw_skip_both_ways(issue);
    lw_split_strand(issue->subgroup, strand, doubtful)->at = join ? join : at;
  }
  if (taken & ~doubtful)
    lw_split_strand(issue->subgroup, strand, taken & ~doubtful)->at = target;
  return false;
}

static void park(const struct lw_issue *issue, struct lw_strand *strand) {
  strand->chain = issue->chain;
  strand->at = issue->at;
}

/* Under the random schedule, one lane may go on alone from a volatile or atomic access. It stops
 * before the end of a loop's turn and before a meeting, so the same lanes meet as otherwise. */
static bool sends_lane_ahead(const struct lw_issue *issue, struct lw_strand *strand) {
  struct lw_executor_state *state = issue->state;
  if (state->dispatch.schedule != LW_SCHEDULE_RANDOM || state->code->lockstep || issue->span == 1 ||
      !lw_chance(&state->random, 75))
    return false;
  lw_lane_set lanes = issue->lanes;
  for (unsigned skipped = lw_below(&state->random, lw_count_lanes(lanes)); skipped; skipped--)
    lanes &= lanes - 1;
  park(issue, strand);
  lw_split_strand(issue->subgroup, strand, lanes & -lanes)->state = LW_AHEAD;
  return true;
}

/* What comes of one instruction. For all but the first, the strands are up to date. */
enum outcome_of_step { GOES_ON, CHOOSE_AGAIN, ENDS_TURN, IDLES };

static enum outcome_of_step rejoin(const struct lw_issue *issue, struct lw_strand *strand) {
  park(issue, strand);
  strand->state = LW_READY;
  return CHOOSE_AGAIN;
}

static enum outcome_of_step run_jump(struct lw_issue *issue, struct lw_strand *strand) {
  if (issue->at->guard)
    return run_branch(issue, strand) ? GOES_ON : CHOOSE_AGAIN;
  const struct lw_instruction *target = &issue->state->code->instructions[issue->at->target];
  bool loops = target <= issue->at;
  if (loops && strand->state == LW_AHEAD)
    return rejoin(issue, strand);
  issue->at = target;
  if (!loops)
    return GOES_ON;
  park(issue, strand);
  issue->subgroup->idleness.loop = lw_site_of(issue);
  if (!lw_is_idle(issue->state, issue->subgroup))
    return GOES_ON;
  if (!issue->state->lanes_give_way)
    return IDLES;
  strand->state = LW_GIVING_WAY;
  return CHOOSE_AGAIN;
}

static enum outcome_of_step run_strong_access(struct lw_issue *issue, struct lw_strand *strand) {
  struct lw_executor_state *state = issue->state;
  if (sends_lane_ahead(issue, strand))
    return CHOOSE_AGAIN;
  lw_run_access(issue);
  issue->at++;
  park(issue, strand);
  enum lw_schedule schedule = state->dispatch.schedule;
  return schedule == LW_SCHEDULE_ALTERNATING ||
                 (schedule == LW_SCHEDULE_RANDOM && lw_chance(&state->random, 50))
             ? ENDS_TURN
             : GOES_ON;
}

static enum outcome_of_step run_control(struct lw_issue *issue, struct lw_strand *strand) {
  const struct lw_instruction *at = issue->at;
  if (at->opcode == LW_DO_CALL) {
    lw_run_call(issue);
    return GOES_ON;
  }
  if (at->opcode == LW_DO_RETURN && issue->chain->caller) {
    lw_run_return(issue);
    return GOES_ON;
  }
  park(issue, strand);
  if (at->opcode == LW_DO_TRAP)
    lw_stop_launch(issue, at->overruns ? LW_FAULT_OUT_OF_RANGE : LW_FAULT_TRAP, issue->lanes, "%s",
                   at->text ? at->text : "the kernel traps");
  else if (at->opcode == LW_DO_RETURN || at->opcode == LW_DO_EXIT)
    lw_end_lanes(issue->state, issue->subgroup, strand);
  else if (strand->state == LW_AHEAD)
    return rejoin(issue, strand);
  else
    lw_arrive(issue->state, issue->subgroup, strand);
  return CHOOSE_AGAIN;
}

static inline enum outcome_of_step run_instruction(struct lw_issue *issue,
                                                   struct lw_strand *strand) {
  const struct lw_instruction *at = issue->at;
  switch (at->opcode) {
  case LW_DO_MOVE:
    lw_copy_row(issue, lw_row_of(issue, at->out[0]), lw_row_of(issue, at->in[0]));
    break;
  case LW_DO_CALCULATE:
    lw_run_calculation(issue);
    break;
  case LW_DO_UNSPECIFIED:
    lw_run_unspecified(issue);
    break;
  case LW_DO_SPECIAL:
    lw_run_special(issue);
    break;
  case LW_DO_ADDRESS:
  case LW_DO_TO_GENERIC:
  case LW_DO_FROM_GENERIC:
  case LW_DO_IN_SPACE:
  case LW_DO_INDEX:
  case LW_DO_BYTES_LEFT:
    lw_run_addressing(issue);
    break;
  case LW_DO_CHECK_INDEX:
    lw_check_index(issue);
    break;
  case LW_DO_LOAD:
  case LW_DO_STORE:
  case LW_DO_ATOMIC:
    if (at->order != LW_NOT_ATOMIC)
      return run_strong_access(issue, strand);
    if (at->direct)
      lw_run_private_access(issue, lw_private_row(issue, at->target), at->offset);
    else
      lw_run_access(issue);
    break;
  case LW_DO_FENCE:
    lw_run_fence(issue);
    break;
  case LW_DO_MAKE_AVAILABLE:
  case LW_DO_MAKE_VISIBLE:
    lw_run_visibility(issue);
    break;
  case LW_DO_COPY_ASYNC:
  case LW_DO_COMMIT_COPIES:
  case LW_DO_AWAIT_COPIES:
    lw_run_async_copy(issue);
    break;
  case LW_DO_JUMP:
    return run_jump(issue, strand);
  default:
    return run_control(issue, strand);
  }
  issue->at++;
  return GOES_ON;
}

static enum outcome_of_step run_strand(struct lw_executor_state *state,
                                       struct lw_subgroup *subgroup, struct lw_strand *strand,
                                       uint64_t last_step) {
  struct lw_issue issue = lw_issue_of(state, subgroup, strand);
  bool alone = subgroup->strand_count == 1;
  for (;;) {
    subgroup->steps++;
    state->execution->steps++;
    if (subgroup->any_steered)
      lw_end_steering(&issue);
    enum outcome_of_step outcome = run_instruction(&issue, strand);
    if (outcome != GOES_ON)
      return outcome;
    if (state->stopped || subgroup->steps >= last_step || (!alone && issue.at->joins)) {
      park(&issue, strand);
      return CHOOSE_AGAIN;
    }
  }
}

/* Lanes that gave way are ready again once no others can run. */
static bool recall_strands(struct lw_subgroup *subgroup) {
  bool any = false;
  for (unsigned i = 0; i < subgroup->strand_count; i++)
    if (subgroup->strands[i].state == LW_GIVING_WAY) {
      subgroup->strands[i].state = LW_READY;
      any = true;
    }
  return any;
}

static void check_limits(struct lw_executor_state *state, struct lw_subgroup *subgroup,
                         const struct lw_strand *strand) {
  const struct lw_dispatch *dispatch = &state->dispatch;
  struct lw_execution *execution = state->execution;
  bool late = false;
  if (dispatch->deadline && execution->steps - state->timed_at >= TIME_SLICE) {
    state->timed_at = execution->steps;
    late = lw_now() > dispatch->deadline;
  }
  if (!late && subgroup->steps < dispatch->step_limit)
    return;
  struct lw_issue issue = lw_issue_of(state, subgroup, strand);
  if (late)
    lw_stop_launch(&issue, LW_FAULT_HANG, issue.lanes,
                   "these lanes are still running when the time is up");
  else
    lw_stop_launch(&issue, LW_FAULT_HANG, issue.lanes,
                   "these lanes are still running after %" PRIu64 " instructions of their subgroup",
                   dispatch->step_limit);
  lw_fail(&execution->error, 0, "%s", state->stop.text);
  execution->ending = LW_RUN_REFUSED;
  execution->out_of_steps = true;
}

enum lw_pause lw_run_subgroup(struct lw_executor_state *state, struct lw_subgroup *subgroup) {
  uint64_t last_step = LW_MIN(subgroup->steps + TIME_SLICE, state->dispatch.step_limit);
  while (!state->stopped) {
    struct lw_strand *strand = choose_strand(subgroup);
    if (!strand)
      return recall_strands(subgroup) ? LW_PAUSE_IDLE : LW_PAUSE_BLOCKED;
    check_limits(state, subgroup, strand);
    if (state->stopped || subgroup->steps >= last_step)
      return LW_PAUSE_BUSY;
    subgroup->idleness.ran = true;
    enum outcome_of_step outcome = run_strand(state, subgroup, strand, last_step);
    if (outcome != CHOOSE_AGAIN)
      return outcome == IDLES ? LW_PAUSE_IDLE : LW_PAUSE_TURN;
  }
  return LW_PAUSE_BLOCKED;
}
