/* Arrays: their cells, the accesses to them, and the barriers that order those. */
#ifndef LW_MEMORY_H
#define LW_MEMORY_H

#include "sim/machine.h"

/* Who last accessed a cell in one way, and in which epoch; see sim/order.c. */
typedef uint32_t lw_stamp;

enum lw_access { LW_ACCESS_READ, LW_ACCESS_WRITE, LW_ACCESS_ATOMIC, LW_ACCESSES };

enum lw_cell_state {
  LW_CELL_UNSET,
  LW_CELL_EXACT,
  LW_CELL_UNSPECIFIED,
  LW_CELL_PENDING, /* `link` is the last of the events that are yet to be settled */
  LW_CELL_OPEN,    /* `link` is the choice among the values that they may have left */
};

struct lw_cell {
  uint64_t bits; /* had the lanes taken turns in order */
  lw_stamp stamps[LW_ACCESSES];
  uint32_t link;
  uint16_t writer; /* the step that last wrote it, plus 1 */
  uint8_t state;
  uint8_t state_before; /* when the pending events began */
};

/* Epochs are the times between barriers. They are shared by all trials, and only ever rise. */
struct lw_clock {
  uint32_t now;
  uint32_t launch_start;
  uint32_t group_start;
  uint32_t group_barrier[LW_TRIALS];
  uint32_t (*subgroup_barrier)[LW_TRIALS];
  uint32_t (*exited)[LW_TRIALS]; /* by item: the epoch after its last barrier, if it has exited */
};

struct lw_pending {
  lw_ref array;
  uint32_t cell;
  uint32_t trial;
};

struct lw_memory {
  struct lw_cell **cells; /* by variable: [trial][cell] */
  size_t *sizes;          /* by variable: its cells */
  unsigned room;          /* trials that `cells` has room for */
  struct lw_clock clock;

  struct lw_event *events;
  size_t event_count;
  size_t event_room;
  struct lw_pending *pending; /* cells that have had events since they were last settled */
  size_t pending_count;
  struct lw_choice *choices; /* each owns its `many` */
  size_t choice_count;
};

static inline struct lw_cell *lw_cells_of(const struct lw_memory *memory, lw_ref array,
                                          unsigned trial) {
  return memory->cells[array] + trial * memory->sizes[array];
}

struct lw_memory *lw_memory_new(const struct lw_case *c);
void lw_memory_free(struct lw_memory *memory, const struct lw_case *c);

/* Gives each array its first contents if its life starts with the machine's current group. */
void lw_start_arrays(struct lw_machine *machine);

void lw_execute_memory(struct lw_moment *moment);
void lw_execute_barrier(struct lw_moment *moment);

/* The reading of every cell by `observe`. */
void lw_read_whole_array(struct lw_moment *moment);

/* A cell's value as the moment's watcher settles it, after which it is exact. `place` is the lane
 * that reads it or, for a whole array, the cell. */
enum lw_state lw_resolve_cell(const struct lw_moment *moment, struct lw_pending at, unsigned row,
                              size_t place);

/* From sim/order.c: what happens before what. */

void lw_start_clock(struct lw_machine *machine);
void lw_note_barrier(const struct lw_moment *moment);
void lw_note_exit(const struct lw_moment *moment);

/* Whether the stamped accesses may happen at the same time as one that `item` makes now. */
bool lw_is_concurrent(const struct lw_machine *machine, lw_stamp stamp, unsigned item,
                      unsigned trial);

/* The stamp that covers the earlier accesses and one that `item` makes now. */
lw_stamp lw_restamp(const struct lw_machine *machine, lw_stamp stamp, unsigned item,
                    unsigned trial);

/* Who made them, such as "lane 3" or "several lanes". */
struct lw_word lw_stamp_text(const struct lw_machine *machine, lw_stamp stamp);

/* From sim/settle.c: what concurrent atomics, or colliding stores, leave in a cell. */

/* What an atomic makes of `old`, and in `choice` what else it may. */
uint64_t lw_apply_atomic(const struct lw_machine *machine, const struct lw_event *event,
                         uint64_t old, struct lw_choice *choice);

/* Adds an event, filled in but for its link, to a cell. */
void lw_add_event(struct lw_memory *memory, struct lw_pending at, struct lw_event event);

void lw_settle_cell(struct lw_machine *machine, struct lw_pending at);

/* Settles, in those trials, every cell of the arrays whose storage is at most `widest`. */
void lw_settle_arrays(struct lw_machine *machine, lw_trials trials, enum lw_storage widest);

#endif
