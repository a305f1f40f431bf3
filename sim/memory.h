/* Arrays: their cells, the accesses to them, and the barriers that order those. */
#ifndef LW_MEMORY_H
#define LW_MEMORY_H

#include "sim/order.h"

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

struct lw_pending {
  lw_ref array;
  uint32_t cell;
  uint32_t trial;
};

struct lw_memory {
  struct lw_cell **cells; /* by variable: [trial][cell] */
  size_t *sizes;          /* by variable: its cells */
  unsigned room;          /* trials that `cells` has room for */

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

/* From sim/settle.c: what concurrent atomics, or colliding stores, leave in a cell. */

/* What an atomic makes of `old`, and in `choice` what else it may. */
uint64_t lw_apply_atomic(const struct lw_machine *machine, const struct lw_event *event,
                         uint64_t old, struct lw_choice *choice);

void lw_settle_cell(struct lw_machine *machine, struct lw_pending at);

/* Settles, in those trials, every cell of the arrays whose storage is at most `widest`. */
void lw_settle_arrays(struct lw_machine *machine, lw_trials trials, enum lw_storage widest);

#endif
