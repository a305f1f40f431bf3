/* Checks each access against the earlier ones to its word.
 *
 * Two accesses to one byte race if one of them writes, and neither happens before the other or
 * they are not coherent (visibility.c), except:
 * - both are volatile or atomic, at scopes that include each other;
 * - both store the same value, and then a read needs only one of them before it;
 * - one is atomic, and the other is a plain read whose lane then swaps that word by comparison.
 *   CUDA's own guide builds atomics so, and the read is only a guess;
 * - the earlier is a volatile or atomic write, which the later lane has observed through that word;
 * - the earlier is a read, and a barrier of any kind lies between, where the dialect allows that;
 * - the object is `trusted`. */
#include "sim/kernel/run/memory.h"

#include <stdlib.h>
#include <string.h>

/* Strong accesses do not race with each other at the usual scope, so only the latest are examined.
 */
enum { MOST_RACES = 256, RECENT = 8 };

#define EACH_RECORD(record, access, list)                                                          \
  for (struct lw_access_record * (record) = lw_newest_record(list); (record);                      \
       (record) = lw_older_record((access)->issue->state, record))

static unsigned memory_of(const struct lw_word_access *access) { return !access->region->shared; }

static inline bool is_own(const struct lw_word_access *access,
                          const struct lw_access_record *record) {
  return record->group == access->record.group && record->run == access->record.run &&
         record->lanes & access->record.lanes;
}

/* The local index of a lane whose recorded access to these bytes is concurrent, or -1. */
static inline int concurrent_lane(const struct lw_word_access *access,
                                  const struct lw_access_record *record) {
  if (!(record->bytes & access->record.bytes) ||
      (record->group == access->record.group && record->epoch < access->past) ||
      (is_own(access, record) && record->lanes == access->record.lanes))
    return -1;
  return lw_find_unordered(access->issue, access->lane, memory_of(access), record);
}

static bool is_in_scope(const struct lw_word_access *access, enum lw_memory_scope scope,
                        uint32_t group, unsigned item) {
  const struct lw_subgroup *own = access->issue->subgroup;
  if (scope == LW_ACROSS_DEVICE || group != access->record.group)
    return scope == LW_ACROSS_DEVICE;
  access->issue->state->execution->width_matters |= scope == LW_ACROSS_SUBGROUP;
  if (scope == LW_ACROSS_SUBGROUP)
    return access->issue->state->mapping.subgroup[item] == own->index;
  return scope == LW_ACROSS_GROUP || item == own->item[access->lane];
}

/* What an earlier access was. */
enum earlier_kind { A_READ, A_PLAIN_STORE, A_STRONG_WRITE };

/* As concurrent_lane(), but a lane also counts if its access happens before this one and is not
 * coherent with it. */
static inline int racing_lane(const struct lw_word_access *access,
                              const struct lw_access_record *record, enum earlier_kind kind) {
  int other = concurrent_lane(access, record);
  enum lw_memory_scope own = access->record.scope, theirs = record->scope;
  if (other >= 0 || LW_MAX(own, theirs) == LW_ACROSS_DEVICE ||
      !(record->bytes & access->record.bytes))
    return other;
  bool is_private = LW_MAX(own, theirs) == LW_PRIVATE_ACCESS;
  bool scopes_atomics = access->issue->state->code->vulkan_model;
  if (access->kind == LW_ACCESS_WRITE || kind == A_READ ||
      (access->issue->at->order != LW_NOT_ATOMIC && !scopes_atomics))
    own = LW_ACROSS_DEVICE;
  if (kind == A_READ || (kind == A_STRONG_WRITE && !scopes_atomics))
    theirs = LW_ACROSS_DEVICE;
  enum lw_memory_scope scope = is_private ? LW_WITHIN_LANE : LW_MAX(own, theirs);
  for (uint32_t lanes = record->lanes; scope != LW_ACROSS_DEVICE && lanes; lanes &= lanes - 1) {
    int item = 32 * record->run + __builtin_ctz(lanes);
    if (!is_in_scope(access, scope, record->group, item) &&
        (is_private || !lw_is_made_visible(access, own, record, item)))
      return item;
  }
  return -1;
}

bool lw_is_guess(const struct lw_executor_state *state, lw_site site) {
  for (size_t i = 0; i < state->guess_count; i++)
    if (state->guesses[i] == site)
      return true;
  return false;
}

struct lw_fault *lw_describe_pair(const struct lw_word_access *access,
                                  const struct lw_access_record *record, enum lw_access earlier) {
  static const char *const roles[] = {"the other read", "the other store", "the other atomic"};
  struct lw_executor_state *state = access->issue->state;
  struct lw_fault *fault = lw_alloc(1, sizeof *fault);
  lw_describe_site(state, access->record.site, access->record.group, &fault->site);
  lw_describe_site(state, record->site, record->group, &fault->other);
  fault->other_role = roles[earlier];
  return fault;
}

void lw_flag_pair(const struct lw_word_access *access, int other, struct lw_fault *fault) {
  lw_flag_lanes(access->issue->subgroup, lw_lane_bit(access->lane), &fault->site);
  fault->other.lanes[other] = true;
}

static const char *article(enum lw_access kind) { return kind == LW_ACCESS_ATOMIC ? "an" : "a"; }

static const char *missing_coherence(const struct lw_word_access *access,
                                     const struct lw_access_record *record) {
  if (LW_MAX(access->record.scope, record->scope) == LW_PRIVATE_ACCESS)
    return "one of the two is neither coherent nor nonprivate, so no fence or barrier orders them";
  return access->issue->state->code->vulkan_model
             ? "the memory is not coherent across the two, and MakeAvailable or MakeVisible of "
               "enough scope is missing between them"
             : "the buffer is not declared coherent across the two, so no fence or barrier makes "
               "the value visible";
}

static const char *missing_order(const struct lw_word_access *access,
                                 const struct lw_access_record *record, int other) {
  if (lw_find_unordered(access->issue, access->lane, memory_of(access), record) < 0)
    return missing_coherence(access, record);
  if (lw_find_unordered(access->issue, access->lane, LW_EXECUTION, record) < 0)
    return access->region->shared ? "the barrier between them does not order shared memory"
                                  : "the barrier between them does not order global memory";
  if (lw_lacks_acquire(access->issue, access->lane, memory_of(access), record, other))
    return "this lane has seen a later signal, but no fence of enough scope, or acquire, follows "
           "that";
  return record->group == access->record.group
             ? "no barrier orders the two"
             : "that takes a release by that group and an acquire by this one";
}

/* False if it is no race after all. `why` may be NULL. */
static bool __attribute__((cold))
note_race(const struct lw_word_access *access, const struct lw_access_record *record,
          enum lw_access earlier, int other, const char *why) {
  struct lw_executor_state *state = access->issue->state;
  if (access->region->trusted ||
      (earlier == LW_ACCESS_READ && state->code->dialect->barrier_ends_reads &&
       lw_find_unordered(access->issue, access->lane, LW_EXECUTION, record) < 0))
    return false;
  struct lw_noted_race race = {
      {access->record.site, record->site},
      {access->record.group, record->group},
      .guess = access->kind == LW_ACCESS_READ && earlier == LW_ACCESS_ATOMIC ? access->record.site
               : access->kind == LW_ACCESS_ATOMIC                            ? record->site
                                                                             : 0};
  for (size_t i = 0; i < state->race_count; i++) {
    const struct lw_noted_race *old = &state->races[i];
    if (memcmp(old->sites, race.sites, sizeof race.sites) != 0)
      continue;
    if (memcmp(old->groups, race.groups, sizeof race.groups) == 0)
      lw_flag_pair(access, other, old->fault);
    return true;
  }
  if (state->race_count == MOST_RACES)
    return true;
  race.fault = lw_describe_pair(access, record, earlier);
  race.fault->kind = LW_FAULT_RACE;
  lw_flag_pair(access, other, race.fault);
  snprintf(race.fault->text, sizeof race.fault->text,
           "this %s at byte %zu of %s races with %s %s by another %s: %s",
           lw_access_name(access->kind), access->offset, access->region->name, article(earlier),
           lw_access_name(earlier), race.groups[0] == race.groups[1] ? "lane" : "group",
           why ? why : missing_order(access, record, other));
  LW_APPEND(state->races, state->race_count, race);
  return true;
}

static bool stores_the_same(const struct lw_word_access *access,
                            const struct lw_access_record *record) {
  return access->kind == LW_ACCESS_WRITE && record->fn == LW_FN_NONE &&
         !(record->bytes & access->record.bytes & ~access->unchanged);
}

/* Looks for one race with a list. */
static void check_list(const struct lw_word_access *access, struct lw_access_list *list,
                       enum earlier_kind kind) {
  bool writes = kind != A_READ;
  EACH_RECORD(record, access, list) {
    int other = racing_lane(access, record, kind);
    if (other < 0 || (writes && stores_the_same(access, record)) ||
        (access->kind == LW_ACCESS_ATOMIC && lw_is_guess(access->issue->state, record->site)))
      continue;
    if (note_race(access, record, writes ? lw_write_kind(record) : LW_ACCESS_READ, other, NULL))
      return;
  }
}

/* The plain stores that remain for a byte have all stored its present value. */
static inline void check_against_stores(const struct lw_word_access *access) {
  uint8_t unordered = access->record.bytes;
  struct lw_access_record culprit = {0};
  EACH_RECORD(record, access, &access->word->writes) {
    if (is_own(access, record) || racing_lane(access, record, A_PLAIN_STORE) < 0)
      unordered &= ~record->bytes;
    else if (record->bytes & unordered && !(culprit.bytes & unordered))
      culprit = *record;
    if (!unordered)
      return;
  }
  if (culprit.bytes & unordered)
    note_race(access, &culprit, LW_ACCESS_WRITE, racing_lane(access, &culprit, A_PLAIN_STORE),
              NULL);
}

/* Whether the word's strong writes were all observed by a strong access that happens before this
 * plain one, as when the last group to take a ticket resets the counter (PTX ISA, "Causality
 * order"). */
static bool has_observed(const struct lw_word_access *access) {
  struct lw_strong_accesses *strong = access->word->strong;
  const struct lw_access_record *last = &strong->last_write;
  if (last->fn != LW_FN_NONE && !(access->record.bytes & ~last->bytes) &&
      racing_lane(access, last, A_STRONG_WRITE) < 0)
    return true;
  unsigned left = LW_MIN(strong->later_reads, LW_MAX_WIDTH);
  EACH_RECORD(record, access, &strong->reads) {
    if (!left--)
      break;
    if (!(access->record.bytes & ~record->bytes) &&
        (is_own(access, record) || concurrent_lane(access, record) < 0))
      return true;
  }
  return false;
}

void lw_check_read(const struct lw_word_access *access) {
  struct lw_memory_word *word = access->word;
  if (!lw_sees_all(&access->record, &word->writes, access->past))
    check_against_stores(access);
  if (word->strong && !has_observed(access))
    check_list(access, &word->strong->writes, A_STRONG_WRITE);
  lw_add_record(access->issue->state, &word->reads, &access->record, access->past, false);
}

/* Checks a plain store against a list, and takes the stored bytes out of the records. */
static inline void overwrite(const struct lw_word_access *access, struct lw_access_list *list,
                             enum earlier_kind kind) {
  struct lw_executor_state *state = access->issue->state;
  bool writes = kind != A_READ;
  for (struct lw_access_record *record = lw_newest_record(list), *before = NULL; record;) {
    int other = racing_lane(access, record, kind);
    if (other < 0 || !writes || !stores_the_same(access, record)) {
      if (other >= 0)
        note_race(access, record, writes ? lw_write_kind(record) : LW_ACCESS_READ, other, NULL);
      record->bytes &= ~access->record.bytes;
    }
    if (!record->bytes) {
      record = lw_remove_record(state, record, before);
      continue;
    }
    before = record;
    record = lw_older_record(state, record);
  }
}

bool lw_check_store(const struct lw_word_access *access) {
  struct lw_memory_word *word = access->word;
  const struct lw_access_record *newest = lw_newest_record(&word->writes);
  bool repeats = newest && access->unchanged == access->record.bytes &&
                 !(access->record.bytes & ~newest->bytes) && concurrent_lane(access, newest) >= 0;
  access->issue->state->execution->stores_repeat |= repeats;
  if (!repeats) {
    overwrite(access, &word->writes, A_PLAIN_STORE);
    overwrite(access, &word->reads, A_READ);
  }
  if (word->strong) {
    if (!has_observed(access))
      overwrite(access, &word->strong->writes, A_STRONG_WRITE);
    overwrite(access, &word->strong->reads, A_READ);
    lw_forget_releases(access->issue->state, word->strong);
    word->strong->delayed = false;
  }
  lw_add_record(access->issue->state, &word->writes, &access->record, access->past, true);
  return repeats;
}

static bool has_read(const struct lw_word_access *access, struct lw_access_list *reads,
                     unsigned depth, lw_site *site) {
  EACH_RECORD(record, access, reads) {
    *site = record->site;
    if (is_own(access, record) && record->bytes & access->record.bytes &&
        record->epoch >= access->past)
      return true;
    if (!--depth)
      break;
  }
  return false;
}

static void note_unordered(const struct lw_word_access *access,
                           const struct lw_access_record *record, enum lw_access earlier, int other,
                           bool loses_update) {
  struct lw_executor_state *state = access->issue->state;
  struct lw_fault **fault = &state->execution->unordered;
  if (*fault && (state->lost_update || !loses_update))
    return;
  free(*fault);
  *fault = lw_describe_pair(access, record, earlier);
  (*fault)->kind = loses_update ? LW_FAULT_LOST_UPDATE : LW_FAULT_RACE;
  lw_flag_pair(access, other, *fault);
  state->lost_update = loses_update;
  if (loses_update)
    snprintf((*fault)->text, sizeof(*fault)->text,
             "byte %zu of %s is read and then stored to in two steps, so an update by another lane "
             "between them is lost",
             access->offset, access->region->name);
  else
    snprintf((*fault)->text, sizeof(*fault)->text,
             "nothing orders this %s at byte %zu of %s and %s %s by another lane",
             lw_access_name(access->kind), access->offset, access->region->name, article(earlier),
             lw_access_name(earlier));
}

static bool commutes(const struct lw_word_access *access, const struct lw_access_record *record) {
  enum lw_fn fn = access->record.fn;
  bool sums =
      (fn == LW_FN_ADD || fn == LW_FN_SUB) && (record->fn == LW_FN_ADD || record->fn == LW_FN_SUB);
  if (lw_is(access->issue->at->scalar, LW_FLOATS))
    return (fn == record->fn && (fn == LW_FN_MIN || fn == LW_FN_MAX)) ||
           (sums && access->issue->state->dispatch.tracking); /* within the bound that it notes */
  return sums || (fn == record->fn && fn != LW_FN_XCHG && fn != LW_FN_CAS);
}

/* What a concurrent strong access feeds into the value that this one reads or leaves. */
static uint8_t meet_strong(const struct lw_word_access *access,
                           const struct lw_access_record *record, enum lw_access earlier,
                           int other) {
  struct lw_executor_state *state = access->issue->state;
  if (!is_in_scope(access, LW_MAX(record->scope, access->record.scope), record->group, other) &&
      (earlier == LW_ACCESS_READ || !stores_the_same(access, record)))
    note_race(access, record, earlier, other, "the scope of one does not include the other");
  state->made_choice |= access->kind == LW_ACCESS_ATOMIC || earlier == LW_ACCESS_ATOMIC;
  if (access->kind == LW_ACCESS_ATOMIC && earlier == LW_ACCESS_ATOMIC)
    return commutes(access, record) ? 0 : LW_FED_ATOMIC_ORDER;
  lw_site site;
  bool stores = access->kind == LW_ACCESS_WRITE && earlier != LW_ACCESS_READ;
  bool loses_update = stores && !state->lost_update &&
                      has_read(access, &access->word->strong->reads, LW_MAX_WIDTH, &site);
  if (stores && stores_the_same(access, record) && !loses_update)
    return 0;
  note_unordered(access, record, earlier, other, loses_update);
  if (earlier == LW_ACCESS_READ)
    return 0;
  return access->kind == LW_ACCESS_READ && earlier == LW_ACCESS_ATOMIC ? LW_FED_ATOMIC_ORDER
                                                                       : LW_FED_VOLATILE;
}

static uint8_t meet_recent(const struct lw_word_access *access, struct lw_access_list *list,
                           bool writes) {
  uint8_t fed = 0;
  unsigned left = RECENT;
  EACH_RECORD(record, access, list) {
    int other = concurrent_lane(access, record);
    if (other >= 0)
      fed |= meet_strong(access, record, writes ? lw_write_kind(record) : LW_ACCESS_READ, other);
    if (!--left)
      break;
  }
  return fed;
}

uint8_t lw_check_strong_access(const struct lw_word_access *access) {
  struct lw_executor_state *state = access->issue->state;
  struct lw_memory_word *word = access->word;
  bool reads = access->kind == LW_ACCESS_READ;
  state->execution->schedule_matters = true;
  if (state->dispatch.ignores_races)
    return 0;
  if (!word->strong) {
    lw_charge_memory(state, sizeof *word->strong);
    word->strong = lw_alloc(1, sizeof *word->strong);
  }
  lw_site site;
  if (access->record.fn == LW_FN_CAS && has_read(access, &word->reads, LW_MAX_LANES, &site) &&
      state->guess_count < MOST_RACES && !lw_is_guess(state, site))
    LW_APPEND(state->guesses, state->guess_count, site);
  if (reads) {
    check_against_stores(access);
  } else {
    check_list(access, &word->writes, A_PLAIN_STORE);
    check_list(access, &word->reads, A_READ);
  }
  uint8_t fed = meet_recent(access, &word->strong->writes, true);
  if (!reads)
    fed |= meet_recent(access, &word->strong->reads, false);
  bool fresh =
      !word->strong->later_reads || !lw_can_merge(&word->strong->reads.newest, &access->record);
  lw_add_record(state, reads ? &word->strong->reads : &word->strong->writes, &access->record,
                access->past, false);
  word->strong->later_reads = reads ? word->strong->later_reads + fresh : 0;
  if (!reads) {
    word->strong->last_write = access->record;
    lw_delay_write(access);
  }
  if (access->kind == LW_ACCESS_WRITE)
    lw_forget_releases(state, word->strong);
  lw_pass_clocks(access);
  return fed;
}

static void empty_list(struct lw_executor_state *state, struct lw_access_list *list) {
  while (list->newest.next && list->newest.lanes)
    lw_remove_record(state, &list->newest, NULL);
}

void lw_forget_accesses(struct lw_executor_state *state, struct lw_memory_word *word) {
  empty_list(state, &word->reads);
  empty_list(state, &word->writes);
  if (!word->strong)
    return;
  empty_list(state, &word->strong->reads);
  empty_list(state, &word->strong->writes);
  lw_forget_releases(state, word->strong);
  state->bytes -= sizeof *word->strong;
  free(word->strong);
}
