/* Stale reads: what a device may do with a volatile or relaxed write that no fence follows.
 *
 * The first instruction of another subgroup that reads such a word, with nothing to order the two,
 * gets the value from before the write. That is coherent, since no lane has seen the new value, and
 * it never keeps a lane waiting. Any release by the writer's group, at a scope that includes the
 * reader, ends the delay. So the reader's side needs no fence, as in CUDA's own guide. */
#include "sim/kernel/run/memory.h"

#include <stdlib.h>

void lw_note_release(const struct lw_issue *issue) {
  if (!issue->state->released_at || issue->at->scope == LW_ACROSS_SUBGROUP)
    return;
  const struct lw_work_group *group = issue->subgroup->group;
  issue->state->released_at[group->index][LW_ACROSS_GROUP] = group->now;
  if (issue->at->scope == LW_ACROSS_DEVICE && issue->at->orders != LW_ORDERS_SHARED)
    issue->state->released_at[group->index][LW_ACROSS_DEVICE] = group->now;
}

void lw_delay_write(const struct lw_word_access *access) {
  struct lw_strong_accesses *strong = access->word->strong;
  strong->delayed = !access->word->unspecified;
  strong->stale_bits = access->word->bits;
  strong->stale_in = 0;
}

/* The local index of the lane whose write the reader may miss, or -1. */
static int missed_writer(const struct lw_word_access *access) {
  const struct lw_issue *issue = access->issue;
  const struct lw_access_record *write = &access->word->strong->last_write;
  bool same_group = write->group == access->record.group;
  /* A relaxed load of what atomics update only shows their order, which is no fault. */
  if (issue->at->order != LW_VOLATILE &&
      (issue->at->order != LW_RELAXED || write->fn != LW_FN_NONE))
    return -1;
  if (write->epoch <
      issue->state->released_at[write->group][same_group ? LW_ACROSS_GROUP : LW_ACROSS_DEVICE])
    return -1;
  int writer = lw_find_unordered(issue, access->lane, !access->region->shared, write);
  return writer < 0 ||
                 (same_group && issue->state->mapping.subgroup[writer] == issue->subgroup->index)
             ? -1
             : writer;
}

/* A word that its reader comes back to was only polled, so it explains nothing. */
static void forget_poll(const struct lw_word_access *access) {
  struct lw_executor_state *state = access->issue->state;
  if (state->stale_word != access->word || state->stale_reader != access->issue->subgroup)
    return;
  free(state->execution->stale);
  state->execution->stale = NULL;
  state->stale_word = NULL;
}

static void note_stale_read(const struct lw_word_access *access, int writer) {
  struct lw_executor_state *state = access->issue->state;
  const struct lw_access_record *write = &access->word->strong->last_write;
  if (state->execution->stale)
    return;
  struct lw_fault *fault = lw_describe_pair(access, write, lw_write_kind(write));
  lw_flag_pair(access, writer, fault);
  snprintf(fault->text, sizeof fault->text,
           "this read at byte %zu of %s can miss another %s's write, which no fence of enough "
           "scope follows",
           access->offset, access->region->name,
           write->group == access->record.group ? "subgroup" : "group");
  state->execution->stale = fault;
  state->stale_word = access->word;
  state->stale_reader = access->issue->subgroup;
}

uint32_t lw_visible_bits(const struct lw_word_access *access) {
  struct lw_executor_state *state = access->issue->state;
  struct lw_strong_accesses *strong = access->word->strong;
  uint64_t now = state->strong_issues;
  if (strong->stale_in != now)
    forget_poll(access);
  int writer = strong->delayed || strong->stale_in == now ? missed_writer(access) : -1;
  strong->delayed = false;
  strong->stale_in = writer < 0 ? 0 : now;
  if (writer < 0 || strong->stale_bits == access->word->bits)
    return access->word->bits;
  note_stale_read(access, writer);
  state->changes++;
  return strong->stale_bits;
}
