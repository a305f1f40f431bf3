/* The state of one launch: its groups, their subgroups, and the registers of those. */
#ifndef LW_KERNEL_STATE_H
#define LW_KERNEL_STATE_H

#include "base/random.h"
#include "sim/kernel/execute.h"
#include "sim/kernel/routine.h"
#include "sim/kernel/run/clock.h"
#include "sim/machine/trials.h"
#include "sim/rules/collective.h"

/* Sets of a subgroup's lanes. */
typedef lw_u128 lw_lane_set;

static inline lw_lane_set lw_lane_bit(unsigned lane) { return (lw_lane_set)1 << lane; }

static inline bool lw_has_lane(lw_lane_set lanes, unsigned lane) { return (lanes >> lane) & 1; }

static inline unsigned lw_lowest_lane(lw_lane_set lanes) {
  return (uint64_t)lanes ? __builtin_ctzll(lanes) : 64 + __builtin_ctzll(lanes >> 64);
}

static inline unsigned lw_highest_lane(lw_lane_set lanes) {
  return lanes >> 64 ? 127 - __builtin_clzll(lanes >> 64) : 63 - __builtin_clzll(lanes);
}

static inline unsigned lw_count_lanes(lw_lane_set lanes) {
  return __builtin_popcountll(lanes) + __builtin_popcountll(lanes >> 64);
}

#define LW_EACH_LANE(lane, lanes)                                                                  \
  for (lw_lane_set lane##_left = (lanes); lane##_left; lane##_left = 0)                            \
    for (unsigned(lane); lane##_left && ((lane) = lw_lowest_lane(lane##_left), true);              \
         lane##_left &= lane##_left - 1)

/* An instruction under one chain of calls. 0 is none. */
typedef uint32_t lw_site;

/* One lane's value, with all that is known of it. */
struct lw_lane_value {
  uint64_t bits;
  uint64_t unspecified;
  lw_site origin; /* of the unspecified bits */
  uint8_t fed;
  unsigned note : 24; /* with tracking: an index into the state's `notes`, or 0 */
};

/* A note tells all that is in doubt about a value, so it cannot outlast a new doubt. */
static inline void lw_add_feeds(struct lw_lane_value *value, uint8_t fed) {
  value->fed |= fed;
  if (fed)
    value->note = 0;
}

enum { LW_FEEDS = 4 }; /* the LW_FED_* flags, of which LW_FED_APPROXIMATE is the lowest */

struct lw_unspecified_part {
  uint64_t bits;
  lw_site origin;
  uint32_t note;
};

/* A register, or four bytes of private memory, in all lanes of a subgroup. */
struct lw_row {
  lw_lane_set tagged;      /* the union of the next sets */
  lw_lane_set unspecified; /* in some bits */
  lw_lane_set unset;       /* never assigned, so that neither `bits` nor `parts` mean anything */
  lw_lane_set noted;
  lw_lane_set fed[LW_FEEDS];
  struct lw_unspecified_part *parts; /* by lane; allocated when first needed */
  _Alignas(16) uint64_t bits[];
};

/* A chain of calls. All lanes that are in one have their frames at the same rows. */
struct lw_call_chain {
  struct lw_call_chain *caller;
  struct lw_call_chain **callees; /* by the number of the call */
  const struct lw_routine *routine;
  const struct lw_instruction *call;
  unsigned depth;
  uint32_t first_row;
  uint32_t first_slot;
  lw_site first_site;
};

/* Lanes of a subgroup that are at one site. */
struct lw_strand {
  lw_lane_set lanes;
  struct lw_call_chain *chain;
  const struct lw_instruction *at;
  enum { LW_READY, LW_AHEAD, LW_GIVING_WAY, LW_AWAITS_MEMBERS, LW_AWAITS_GROUP, LW_RELEASED } state;
  uint8_t barrier;
};

enum { LW_BARRIERS = 16, LW_POLLS = 16 };

/* What a barrier orders, as the bits of `orders` have it. Every barrier orders execution. */
enum { LW_SHARED_MEMORY, LW_GLOBAL_MEMORY, LW_EXECUTION, LW_MEMORIES };

/* What a lane knows through fences, atomics, and barriers of only some lanes. The arrays are by
 * scope, and have the subgroup's clocks only if the code `scopes_subgroups`. */
struct lw_lane_clocks {
  struct lw_vector_clock *known;
  struct lw_vector_clock *observed[LW_WITHIN_LANE]; /* what its next fence will acquire */
  struct lw_vector_clock *fenced[LW_WITHIN_LANE];   /* what its next atomic store will release */
};

/* What a subgroup has done since memory last changed, to tell waiting from work. */
struct lw_idleness {
  uint64_t changes;         /* the launch's count at that time */
  uint64_t polls[LW_POLLS]; /* hashes of recent volatile and atomic reads */
  bool polled_again;        /* in this turn of a loop, one gave what it gave before */
  bool ran;                 /* since the scheduler last looked for a hang */
  lw_site loop;             /* the head of the loop that it last went round */
  uint64_t turns;
  uint64_t samples; /* of its state */
  uint64_t sample;
  unsigned repeats; /* how often that state has come back */
};

/* With tracking: where a lane's ways meet again after a fed branch, if it has a `chain`. */
struct lw_tracked_lane {
  const struct lw_call_chain *chain;
  const struct lw_instruction *first, *end;
  uint32_t atomics; /* that it has made while it was not steered */
};

struct lw_async_copy;

struct lw_subgroup {
  struct lw_work_group *group;
  unsigned index;
  lw_lane_set present;
  lw_lane_set live;
  uint16_t item[LW_MAX_WIDTH]; /* each lane's local index */

  struct lw_strand *strands;
  unsigned strand_count;
  char *rows;
  uint32_t row_count;
  lw_lane_set steered[LW_FEEDS]; /* the lanes that have branched on a fed value */
  lw_lane_set any_steered;       /* with tracking, their union */
  struct lw_tracked_lane *tracked;

  uint32_t barrier[LW_MEMORIES];
  uint32_t published[LW_MEMORIES];  /* that barrier, when its lanes last met the whole group */
  lw_lane_set just_fenced;          /* all memory for the device, with no access since */
  lw_lane_set arrived[LW_BARRIERS]; /* at a barrier that counts subgroups, while some are to come */
  struct lw_async_copy *copies;
  size_t copy_count;
  size_t copy_room;
  uint64_t steps;
  unsigned asleep; /* the turns that it is yet to miss */
  struct lw_idleness idleness;
};

struct lw_group_barrier {
  unsigned waiting; /* lanes */
  unsigned counted; /* the widths of the subgroups that have arrived */
  unsigned needed;  /* or 0 for all lanes */
  struct lw_lane_clocks released;
};

struct lw_last_barriers {
  uint32_t group[LW_MEMORIES];
  uint32_t subgroup[LW_MEMORIES];
};

struct lw_work_group {
  uint32_t index;
  unsigned id[3];
  unsigned live;
  struct lw_subgroup *subgroups;
  struct lw_memory_region *shared;
  struct lw_group_barrier barriers[LW_BARRIERS];
  uint64_t last_collective; /* a hash of what its last collective gave */

  uint32_t now;
  uint32_t barrier[LW_MEMORIES];
  uint32_t past[LW_MEMORIES];      /* the last barrier before any lane exited */
  struct lw_last_barriers *exited; /* by local index, of the lanes that have exited */
  struct lw_lane_clocks *clocks;   /* by local index; NULL until one is needed */
  uint8_t fenced[2];               /* by scope, the memory fenced since the last barrier */
  bool has_released;
};

/* A race that is reported at the end, unless its read turns out to be the guess of a swap loop. */
struct lw_noted_race {
  lw_site sites[2];
  uint32_t groups[2];
  lw_site guess;
  struct lw_fault *fault;
};

/* One lane at a collective. */
struct lw_meeting_seat {
  bool taken;
  const struct lw_issue *part;
  unsigned lane;
  struct lw_lane_value operand[3];
};

struct lw_executor_state {
  const struct lw_code *code;
  struct lw_dispatch dispatch;
  struct lw_execution *execution;
  struct lw_arena arena;
  bool stopped;
  struct lw_fault stop;
  size_t bytes; /* counted against the limit on memory */

  unsigned lanes;
  unsigned width;
  unsigned subgroup_count;
  struct lw_mapping mapping;
  uint16_t (*local_ids)[3]; /* by local index */
  uint32_t group_count;
  size_t row_size;
  char *constants;
  struct lw_row *scratch;

  struct lw_call_chain **chains; /* in the order of their sites */
  size_t chain_count;

  struct lw_memory_region *regions; /* the buffers, and then the global and constant objects */
  size_t region_count;
  struct lw_memory_region *shared; /* what each group's are copied from */
  size_t shared_count;
  size_t shared_bytes;
  uint64_t *addresses; /* by object; of a private one, only its space */

  struct lw_access_record *records; /* record 0 is none */
  uint32_t record_count;
  uint32_t spare_record;
  uint8_t *never_ordered; /* a bit for each group that has ended without releasing anything */
  struct lw_group_links **links; /* by group; NULL until anything is made available or visible */
  struct lw_noted_race *races;
  size_t race_count;
  lw_site *guesses;
  size_t guess_count;
  bool lost_update; /* the execution's `unordered` is one */
  bool diverged;    /* the lanes of some subgroup have parted */
  bool made_choice; /* something has happened that LW_FED_ATOMIC_ORDER stands for */

  /* For stale reads. The first has each group's epoch at its last release, by scope. */
  uint32_t (*released_at)[LW_ACROSS_GROUP + 1];
  uint64_t strong_issues;
  const struct lw_memory_word *stale_word; /* of the execution's `stale` */
  const struct lw_subgroup *stale_reader;

  /* With tracking. */
  struct lw_value_note *notes; /* note 0 is none */
  uint32_t note_count;
  struct lw_cell_write *writes; /* all of them, if the run has premises */
  size_t write_count;
  struct lw_site_facts *sites;
  size_t site_count;
  bool *escapes; /* by object: its address is taken */
  uint8_t doubted[2 * LW_OBJECT_CLASSES];

  struct lw_random random;
  uint64_t timed_at;   /* the step at which the deadline was last looked at */
  uint64_t changes;    /* of shared and global memory, and of anything else that can end a wait */
  bool read_global;    /* since the scheduler last looked for a hang */
  bool lanes_give_way; /* lanes that wait in a loop let others of their subgroup go first */
  struct lw_participant *participants;
  struct lw_meeting_seat *seats;
  struct lw_issue *parts; /* room for those of any meeting */
};

/* Some lanes of one subgroup, running one instruction. */
struct lw_issue {
  struct lw_executor_state *state;
  struct lw_subgroup *subgroup;
  struct lw_call_chain *chain;
  const struct lw_instruction *at;
  char *frame;
  lw_lane_set lanes;
  unsigned first; /* the lowest lane */
  unsigned span;  /* from there to the highest */
  bool dense;     /* none is missing between them */
};

static inline void lw_set_lanes(struct lw_issue *issue, lw_lane_set lanes) {
  issue->lanes = lanes;
  issue->first = lw_lowest_lane(lanes);
  issue->span = lw_highest_lane(lanes) + 1 - issue->first;
  lw_lane_set run = lanes >> issue->first;
  issue->dense = !(run & (run + 1));
}

static inline struct lw_row *lw_stack_row(const struct lw_issue *issue, uint32_t row) {
  return (struct lw_row *)(issue->subgroup->rows + row * issue->state->row_size);
}

static inline struct lw_issue lw_issue_of(struct lw_executor_state *state,
                                          struct lw_subgroup *subgroup,
                                          const struct lw_strand *strand) {
  struct lw_issue issue = {state, subgroup, strand->chain, strand->at,
                           .frame = subgroup->rows + strand->chain->first_row * state->row_size};
  lw_set_lanes(&issue, strand->lanes);
  return issue;
}

static inline struct lw_row *lw_row_of(const struct lw_issue *issue, lw_reg operand) {
  char *rows = operand & LW_CONSTANT_BIT ? issue->state->constants : issue->frame;
  return (struct lw_row *)(rows + (operand & ~LW_CONSTANT_BIT) * issue->state->row_size);
}

static inline lw_site lw_site_in(const struct lw_code *code, const struct lw_call_chain *chain,
                                 const struct lw_instruction *at) {
  return chain->first_site + (at - code->instructions - chain->routine->start);
}

static inline lw_site lw_site_of(const struct lw_issue *issue) {
  return lw_site_in(issue->state->code, issue->chain, issue->at);
}

static inline uint8_t lw_feeds_of(const lw_lane_set fed[LW_FEEDS], unsigned lane) {
  uint8_t flags = 0;
  for (unsigned i = 0; i < LW_FEEDS; i++)
    flags |= lw_has_lane(fed[i], lane) * LW_FED_APPROXIMATE << i;
  return flags;
}

static inline void lw_clear_tags(struct lw_row *row, lw_lane_set lanes) {
  if (!(row->tagged & lanes))
    return;
  row->tagged &= ~lanes;
  row->unspecified &= ~lanes;
  row->unset &= ~lanes;
  row->noted &= ~lanes;
  for (unsigned i = 0; i < LW_FEEDS; i++)
    row->fed[i] &= ~lanes;
}

static inline uint64_t lw_low_bytes(unsigned size) { return UINT64_MAX >> (64 - 8 * size); }

static inline struct lw_lane_value lw_bytes_of(struct lw_lane_value value, unsigned first,
                                               unsigned size) {
  value.bits = value.bits >> 8 * first & lw_low_bytes(size);
  value.unspecified = value.unspecified >> 8 * first & lw_low_bytes(size);
  return value;
}

/* The bytes of `high` after the `size` bytes of `low`. */
static inline struct lw_lane_value lw_joined_bytes(struct lw_lane_value low, unsigned size,
                                                   struct lw_lane_value high) {
  return (struct lw_lane_value){low.bits | high.bits << 8 * size,
                                low.unspecified | high.unspecified << 8 * size,
                                low.unspecified ? low.origin : high.origin, low.fed | high.fed,
                                (size ? low.note == high.note : !low.fed) ? high.note : 0};
}

/* From rows.c. */

struct lw_lane_value lw_tagged_value(const struct lw_issue *issue, const struct lw_row *row,
                                     unsigned lane);
void lw_tag_value(const struct lw_issue *issue, struct lw_row *row, unsigned lane,
                  struct lw_lane_value value);

static inline struct lw_lane_value lw_get_value(const struct lw_issue *issue,
                                                const struct lw_row *row, unsigned lane) {
  return row->tagged ? lw_tagged_value(issue, row, lane)
                     : (struct lw_lane_value){.bits = row->bits[lane]};
}

static inline struct lw_lane_value lw_get_operand(const struct lw_issue *issue, unsigned operand,
                                                  unsigned lane) {
  return lw_get_value(issue, lw_row_of(issue, issue->at->in[operand]), lane);
}

static inline void lw_put_value(const struct lw_issue *issue, struct lw_row *row, unsigned lane,
                                struct lw_lane_value value) {
  row->bits[lane] = value.bits;
  if (row->tagged || value.unspecified || value.fed || value.note)
    lw_tag_value(issue, row, lane, value);
}

static inline void lw_put_result(const struct lw_issue *issue, unsigned result, unsigned lane,
                                 struct lw_lane_value value) {
  lw_put_value(issue, lw_row_of(issue, issue->at->out[result]), lane, value);
}

/* The bits that an unspecified value holds. They are chosen to spoil what they reach. */
uint64_t lw_junk_bits(const struct lw_executor_state *state, uint64_t key);

/* A value whose `bits` are unspecified from this site on. */
struct lw_lane_value lw_unspecified_value(const struct lw_issue *issue, unsigned lane,
                                          uint64_t bits);

/* Makes the subgroup's stack at least so long, which moves it. False if memory is refused. */
bool lw_reserve_rows(struct lw_executor_state *state, struct lw_subgroup *subgroup, uint32_t count);
void lw_unset_rows(const struct lw_issue *issue, uint32_t first, uint32_t end);
/* Whether the lanes have the same bits, and no tags. */
bool lw_is_uniform(const struct lw_issue *issue, const struct lw_row *row);
void lw_fill_row(const struct lw_issue *issue, struct lw_row *to, uint64_t bits);
void lw_copy_row(const struct lw_issue *issue, struct lw_row *to, const struct lw_row *from);

void lw_copy_bits(const struct lw_issue *issue, struct lw_row *to, const struct lw_row *from);
void lw_take_feeds(const struct lw_issue *issue, struct lw_row *to,
                   const struct lw_row *const *sources, unsigned count);

/* Gives the lanes the scratch row's bits, and the feeds of `sources`, none of them unspecified. */
static inline void lw_commit_row(const struct lw_issue *issue, struct lw_row *to,
                                 const struct lw_row *const *sources, unsigned count) {
  lw_lane_set tagged = 0;
  if (!issue->dense)
    lw_copy_bits(issue, to, issue->state->scratch);
  for (unsigned k = 0; k < count; k++)
    tagged |= sources[k]->tagged;
  if (tagged & issue->lanes)
    lw_take_feeds(issue, to, sources, count);
  else
    lw_clear_tags(to, issue->lanes);
}

/* Where to compute a result for lw_commit_row(): its own row, if no lane would be overwritten. */
static inline uint64_t *lw_result_bits(const struct lw_issue *issue, struct lw_row *to) {
  return (issue->dense ? to : issue->state->scratch)->bits + issue->first;
}

/* From compute.c: the instructions that stay within one lane's registers. */
void lw_run_calculation(const struct lw_issue *issue);
void lw_run_unspecified(const struct lw_issue *issue);
void lw_run_special(const struct lw_issue *issue);

/* From fault.c. */

/* Counts memory that is about to be allocated. If it passes the limit, refuses the launch. */
bool lw_charge_memory(struct lw_executor_state *state, size_t bytes);
void lw_refuse_launch(struct lw_executor_state *state, const char *format, ...) LW_PRINTF(2);

void lw_describe_site(const struct lw_executor_state *state, lw_site site, uint32_t group,
                      struct lw_fault_site *described);
void lw_flag_lanes(const struct lw_subgroup *subgroup, lw_lane_set lanes,
                   struct lw_fault_site *site);

/* Stops the launch, and returns its fault. If that has stopped already it returns NULL, and adds
 * the lanes to a fault of the same kind. */
struct lw_fault *lw_stop_launch(const struct lw_issue *issue, enum lw_fault_kind kind,
                                lw_lane_set lanes, const char *format, ...) LW_PRINTF(4)
    __attribute__((cold));

/* Stops it because an unspecified value is used as `use`, such as "an address". */
void lw_stop_at_unspecified(const struct lw_issue *issue, unsigned lane, lw_site origin,
                            const char *use) __attribute__((cold));
void lw_describe_origin(const struct lw_executor_state *state, lw_site origin,
                        struct lw_fault *fault);

/* From strands.c. */

enum lw_pause {
  LW_PAUSE_BLOCKED, /* no lane can run: they have ended or wait, or the launch has stopped */
  LW_PAUSE_TURN,
  LW_PAUSE_BUSY, /* it has used up its time */
  LW_PAUSE_IDLE, /* it seems to wait in a loop */
};

void lw_start_subgroup(struct lw_executor_state *state, struct lw_subgroup *subgroup);
enum lw_pause lw_run_subgroup(struct lw_executor_state *state, struct lw_subgroup *subgroup);

/* Moves some of a strand's lanes into a new one, or returns it if they are all of them. */
struct lw_strand *lw_split_strand(struct lw_subgroup *subgroup, struct lw_strand *strand,
                                  lw_lane_set lanes);

/* From calls.c. Each moves the issue to where its lanes go on. */
struct lw_call_chain *lw_entry_chain(struct lw_executor_state *state);
void lw_enter_frame(const struct lw_issue *issue, const struct lw_frame *frame, uint32_t first_row);
void lw_run_call(struct lw_issue *issue);
void lw_run_return(struct lw_issue *issue);

/* The bits of an unspecified value that is one of two specified ones, as the reference that
 * std::max returns. A load through such an address is no fault, and its result is unspecified. */
#define LW_EITHER_VALUE UINT64_C(0x7e17be7a7e170000)

/* From doubt.c. For lanes whose condition is unspecified: if the two ways of the jump differ only
 * in what they assign, makes all that unspecified and returns where they meet. Else NULL. */
const struct lw_instruction *lw_skip_both_ways(const struct lw_issue *issue);

/* From idle.c. */
void lw_note_poll(const struct lw_issue *issue, uint64_t hash);
/* Called at the end of each turn of a loop. */
bool lw_is_idle(struct lw_executor_state *state, struct lw_subgroup *subgroup);
/* Whether it will do the same for ever, unless memory changes. */
bool lw_is_in_cycle(const struct lw_executor_state *state, const struct lw_subgroup *subgroup);

/* From meet.c. */

/* The strand has come to a collective or a barrier. It goes on, or waits, or the launch stops. */
void lw_arrive(struct lw_executor_state *state, struct lw_subgroup *subgroup,
               struct lw_strand *strand);
/* Ends the strand's lanes, and lets those go on that waited only for them. */
void lw_end_lanes(struct lw_executor_state *state, struct lw_subgroup *subgroup,
                  struct lw_strand *strand);
/* Stops the launch because all the group's lanes wait for each other. */
void lw_stop_at_deadlock(struct lw_executor_state *state, struct lw_work_group *group);

/* From collectives.c. The parts are the lanes that meet, each at its own instruction. */
void lw_run_meeting(const struct lw_issue *parts, unsigned count);

/* From schedule.c. */
void lw_run_groups(struct lw_executor_state *state);

#endif
