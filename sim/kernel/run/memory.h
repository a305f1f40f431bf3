/* Addresses, the objects behind them, and the record of accesses that finds races. */
#ifndef LW_KERNEL_MEMORY_H
#define LW_KERNEL_MEMORY_H

#include "sim/kernel/run/state.h"
#include "sim/rules/race.h"

#include <string.h>

/* A generic address is a space, an object's index there, and an offset from the middle of that
 * object's window. */
enum { LW_SPACE_SHIFT = 60, LW_WINDOW_BITS = 40, LW_MAX_SHORT_INDEX = 4094 };

static inline uint64_t lw_generic_address(enum lw_space space, uint32_t index) {
  return (uint64_t)space << LW_SPACE_SHIFT | (uint64_t)index << LW_WINDOW_BITS |
         UINT64_C(1) << (LW_WINDOW_BITS - 1);
}

/* The same address in the shared or the private space. */
uint32_t lw_short_address(uint64_t generic);

/* Accesses to one word, of one kind and in one epoch, by some of 32 consecutive lanes of a group.
 */
struct lw_access_record {
  uint32_t lanes; /* none in an empty list */
  uint32_t group;
  uint32_t epoch;
  lw_site site;
  uint32_t next; /* an older one */
  uint8_t run;   /* the first of those lanes, divided by 32 */
  uint8_t bytes; /* a bit for each of the word's */
  uint8_t fn;    /* of an atomic */
  uint8_t scope;
};

struct lw_access_list {
  struct lw_access_record newest;
  int32_t growth; /* since it was last pruned, less what that left */
};

/* Strong accesses are the volatile and the atomic ones. */
struct lw_strong_accesses {
  struct lw_access_list reads;
  struct lw_access_list writes;
  struct lw_access_record last_write; /* of its lane alone */
  uint32_t later_reads;
  struct lw_vector_clock *released[2];       /* to the device, and to one group */
  struct lw_vector_clock **within_subgroups; /* to each subgroup of that group; may be NULL */
  uint32_t group;

  bool delayed;        /* no lane has read the last write yet */
  uint32_t stale_bits; /* from before it */
  uint64_t stale_in;   /* the state's `strong_issues` when lanes missed it */
};

/* Four bytes of shared or global memory. */
struct lw_memory_word {
  uint32_t bits;
  uint32_t unspecified;
  uint32_t flags; /* for each byte, a byte of LW_BYTE_WRITTEN and LW_FED_* */
  lw_site origin; /* of the unspecified bits; 0 if they were never stored to */
  lw_site stored_at;
  uint32_t notes[2]; /* on each half, with tracking */
  struct lw_access_list writes;
  struct lw_access_list reads;
  struct lw_strong_accesses *strong;
};

enum { LW_PAGE_WORDS = 64 };

/* An object outside private memory. Its words are made a page at a time, when first accessed. */
struct lw_memory_region {
  const char *name;
  size_t size;
  const unsigned char *initial; /* NULL for zeros */
  bool unset;
  bool read_only;
  bool shared;
  bool trusted;
  bool size_is_guess;
  uint8_t skew;      /* the bytes from the middle of its window to its start */
  uint8_t scattered; /* what has fed the addresses of stores */
  struct lw_memory_word **pages;
};

/* Where a lane's access goes. */
struct lw_memory_place {
  struct lw_memory_region *region; /* NULL in private memory */
  uint32_t row;                    /* the first of a private object */
  size_t offset;
  uint8_t fed; /* of the address */
  size_t size; /* of the object */
};

/* From memory.c. */
struct lw_memory_word *lw_page_in(struct lw_executor_state *state, struct lw_memory_region *region,
                                  size_t word);
void lw_empty_region(struct lw_executor_state *state, struct lw_memory_region *region);

static inline struct lw_memory_word *lw_word_at(struct lw_executor_state *state,
                                                struct lw_memory_region *region, size_t offset) {
  size_t word = offset / LW_WORD_BYTES;
  struct lw_memory_word *page = region->pages ? region->pages[word / LW_PAGE_WORDS] : NULL;
  return page ? page + word % LW_PAGE_WORDS : lw_page_in(state, region, word);
}

static inline const struct lw_memory_word *lw_word_if_made(const struct lw_memory_region *region,
                                                           size_t offset) {
  size_t word = offset / LW_WORD_BYTES;
  const struct lw_memory_word *page = region->pages ? region->pages[word / LW_PAGE_WORDS] : NULL;
  return page ? page + word % LW_PAGE_WORDS : NULL;
}

/* From address.c. */
void lw_run_addressing(const struct lw_issue *issue);
void lw_check_index(const struct lw_issue *issue);

/* An access before it is checked. */
struct lw_wanted_access {
  struct lw_lane_value address;
  int64_t offset;
  enum lw_space space;
  unsigned size;
  unsigned alignment;
  enum lw_access kind;
};

/* False, with the launch stopped, if the access is not valid. */
bool lw_find_place(const struct lw_issue *issue, unsigned lane,
                   const struct lw_wanted_access *wanted, struct lw_memory_place *place);

static inline uint32_t lw_private_row(const struct lw_issue *issue, uint32_t object) {
  const struct lw_code *code = issue->state->code;
  uint32_t slot = code->objects[object].slot;
  return code->objects[object].automatic
             ? issue->chain->first_row + issue->chain->routine->frame.slots[slot].row
             : code->statics->slots[slot].row;
}

/* From private.c. A `size` is 1, 2, 4 or 8, and the offset is a multiple of it. */

struct lw_lane_value lw_read_private(const struct lw_issue *issue, uint32_t row, size_t offset,
                                     unsigned size, unsigned lane);
void lw_write_private(const struct lw_issue *issue, uint32_t row, size_t offset, unsigned size,
                      unsigned lane, struct lw_lane_value value);
/* The issue's load or store, where all its lanes have this one place. */
void lw_run_private_access(const struct lw_issue *issue, uint32_t row, size_t offset);

/* From access.c. */
void lw_run_access(const struct lw_issue *issue);

/* One lane's plain access. */
struct lw_lane_value lw_read_place(const struct lw_issue *issue, unsigned lane,
                                   const struct lw_memory_place *place, unsigned size);
void lw_write_place(const struct lw_issue *issue, unsigned lane,
                    const struct lw_memory_place *place, unsigned size, struct lw_lane_value value);

/* From transfers.c. */
void lw_run_async_copy(const struct lw_issue *issue);
void lw_run_matrix_access(const struct lw_issue *parts, unsigned count);

/* From races.c. */

/* One lane's access to some bytes of one word. */
struct lw_word_access {
  const struct lw_issue *issue;
  const struct lw_memory_region *region;
  size_t offset;
  struct lw_memory_word *word;
  unsigned lane;
  enum lw_access kind;
  uint32_t past; /* the group's, for this memory */
  struct lw_access_record record;
  uint8_t unchanged; /* the bytes to which a store gives the value that they have */
};

/* These check an access against the earlier ones, and record it. The second returns whether another
 * lane has stored the same, with nothing between, and the third the LW_FED_* of the word's value.
 */
void lw_check_read(const struct lw_word_access *access);
bool lw_check_store(const struct lw_word_access *access);
uint8_t lw_check_strong_access(const struct lw_word_access *access);

/* A fault with the places of an access and of an earlier one, and then the lanes of the two. */
struct lw_fault *lw_describe_pair(const struct lw_word_access *access,
                                  const struct lw_access_record *record, enum lw_access earlier);
void lw_flag_pair(const struct lw_word_access *access, int other, struct lw_fault *fault);

static inline enum lw_access lw_write_kind(const struct lw_access_record *record) {
  return record->fn == LW_FN_NONE ? LW_ACCESS_WRITE : LW_ACCESS_ATOMIC;
}

/* Whether the plain load at a site has been seen to give the first guess of a swap loop. */
bool lw_is_guess(const struct lw_executor_state *state, lw_site site);
void lw_forget_accesses(struct lw_executor_state *state, struct lw_memory_word *word);

/* From stale.c. The last two take a strong access that has been checked. */
void lw_note_release(const struct lw_issue *issue);
void lw_delay_write(const struct lw_word_access *access);
uint32_t lw_visible_bits(const struct lw_word_access *access);

/* From visibility.c. */
void lw_run_visibility(const struct lw_issue *issue);
/* Whether the store by that local index, which happens before the access, has been made available
 * and visible to it. A store needs no visibility, so its `read_scope` is the device. */
bool lw_is_made_visible(const struct lw_word_access *access, enum lw_memory_scope read_scope,
                        const struct lw_access_record *store, unsigned item);
void lw_forget_links(struct lw_executor_state *state, uint32_t group);

/* From records.c. */
void lw_add_record(struct lw_executor_state *state, struct lw_access_list *list,
                   const struct lw_access_record *record, uint32_t past, bool keep);
/* Removes a record from its list, and returns the one to look at next. `before` may be NULL. */
struct lw_access_record *lw_remove_record(struct lw_executor_state *state,
                                          struct lw_access_record *record,
                                          struct lw_access_record *before);

static inline struct lw_access_record *lw_newest_record(struct lw_access_list *list) {
  return list->newest.lanes ? &list->newest : NULL;
}

static inline struct lw_access_record *lw_older_record(const struct lw_executor_state *state,
                                                       const struct lw_access_record *record) {
  return record->next ? &state->records[record->next] : NULL;
}

/* Whether a list is empty, or has only a group's accesses before the epoch `past`. */
static inline bool lw_is_past(const struct lw_access_list *list, uint32_t group, uint32_t past) {
  const struct lw_access_record *newest = &list->newest;
  return !newest->lanes || (newest->group == group && newest->epoch < past && !newest->next);
}

/* The same, where a plain load also sees what those accesses have stored. */
static inline bool lw_sees_all(const struct lw_access_record *load,
                               const struct lw_access_list *writes, uint32_t past) {
  return !writes->newest.lanes || (lw_is_past(writes, load->group, past) &&
                                   LW_MAX(load->scope, writes->newest.scope) <= LW_ACROSS_GROUP);
}

/* A record's `run`, `bytes`, `fn` and `scope` as one number. */
static inline uint32_t lw_record_kind(const struct lw_access_record *record) {
  uint32_t kind;
  memcpy(&kind, &record->run, sizeof kind);
  return kind;
}

static inline bool lw_can_merge(const struct lw_access_record *a,
                                const struct lw_access_record *b) {
  return a->epoch == b->epoch && a->site == b->site && a->group == b->group &&
         lw_record_kind(a) == lw_record_kind(b);
}

/* lw_add_record() for a plain read of a whole word. */
static inline void lw_add_word_read(struct lw_executor_state *state, struct lw_access_list *list,
                                    struct lw_access_record record, uint32_t past) {
  if (lw_is_past(list, record.group, past))
    *list = (struct lw_access_list){.newest = record};
  else if (lw_can_merge(&list->newest, &record))
    list->newest.lanes |= record.lanes;
  else
    lw_add_record(state, list, &record, past, false);
}

/* From ordering.c. */

/* A local index among the record's whose access does not happen before the lane's next; or -1. */
int lw_find_unordered(const struct lw_issue *issue, unsigned lane, unsigned memory,
                      const struct lw_access_record *record);

/* Whether the lane has seen a release of that access, so that a fence would order the two. */
bool lw_lacks_acquire(const struct lw_issue *issue, unsigned lane, unsigned memory,
                      const struct lw_access_record *record, unsigned item);

/* Adds to a clock what happens before the next accesses to `orders` by the lowest of the lanes, but
 * for its own past. Returns those of the lanes for which that is the same. */
lw_lane_set lw_recall_past(const struct lw_issue *issue, lw_lane_set lanes, unsigned orders,
                           struct lw_vector_clock **clock);
/* Whether the clock has the record's access by that local index. */
bool lw_clock_knows(const struct lw_issue *issue, const struct lw_vector_clock *clock,
                    unsigned memory, const struct lw_access_record *record, unsigned item);

void lw_start_epoch(const struct lw_issue *issue);
void lw_run_fence(const struct lw_issue *issue);
/* What a strong access releases into its word and acquires from it. */
void lw_pass_clocks(const struct lw_word_access *access);
void lw_forget_releases(struct lw_executor_state *state, struct lw_strong_accesses *word);

/* A barrier of all the parts' lanes. */
void lw_order_meeting(const struct lw_issue *parts, unsigned count, unsigned orders);
/* A value that passes between lanes takes along what they have seen released. */
void lw_share_observations(const struct lw_issue *parts, unsigned count);
/* The halves of a barrier, for lanes that arrive at different times. */
void lw_release_to_barrier(const struct lw_issue *issue, struct lw_lane_clocks *barrier);
void lw_acquire_from_barrier(struct lw_executor_state *state, const struct lw_issue *parts,
                             unsigned count, struct lw_lane_clocks *barrier);

void lw_note_exits(struct lw_subgroup *subgroup, lw_lane_set lanes);
void lw_end_ordering(struct lw_executor_state *state, struct lw_work_group *group);

#endif
