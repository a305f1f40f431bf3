/* Makes addresses, and finds what they point to. */
#include "sim/kernel/builder.h"
#include "sim/kernel/run/memory.h"

#include <inttypes.h>

/* A short address is the object's index plus 1, and an offset from a quarter into its window. */
enum { SHORT_BITS = 20, SHORT_START = 1 << (SHORT_BITS - 2) };

/* LW_DO_INDEX moves a pointer this far once an index is out of range, where no object reaches. */
#define STRAYED (INT64_C(1) << (LW_WINDOW_BITS - 2))

_Static_assert(LW_MAX_PRIVATE_BYTES < (1 << SHORT_BITS) - SHORT_START, "an object fits a window");

static enum lw_space space_of(uint64_t address) { return address >> LW_SPACE_SHIFT; }

static uint32_t index_of(uint64_t address) {
  return (address & ((UINT64_C(1) << LW_SPACE_SHIFT) - 1)) >> LW_WINDOW_BITS;
}

static int64_t offset_of(uint64_t address) {
  return (int64_t)(address & ((UINT64_C(1) << LW_WINDOW_BITS) - 1)) -
         (INT64_C(1) << (LW_WINDOW_BITS - 1));
}

static bool is_short(enum lw_space space) { return space >= LW_SPACE_SHARED; }

uint64_t lw_buffer_address(size_t index) { return lw_generic_address(LW_SPACE_GLOBAL, index); }

bool lw_looks_like_address(uint64_t bits) {
  return space_of(bits) >= LW_SPACE_GLOBAL && space_of(bits) <= LW_SPACE_PRIVATE &&
         index_of(bits) < 2 * LW_MAX_BUFFERS && offset_of(bits) >= -(INT64_C(1) << 32) &&
         offset_of(bits) < INT64_C(1) << 32;
}

uint32_t lw_short_address(uint64_t generic) {
  int64_t within =
      LW_MIN(LW_MAX(offset_of(generic) + SHORT_START, 0), (INT64_C(1) << SHORT_BITS) - 1);
  return (index_of(generic) + 1) << SHORT_BITS | within;
}

static uint64_t to_generic(enum lw_space space, uint64_t address) {
  if (!is_short(space))
    return address;
  uint32_t window = (uint32_t)address >> SHORT_BITS;
  uint32_t within = address & ((1 << SHORT_BITS) - 1);
  return window ? lw_generic_address(space, window - 1) + within - SHORT_START : within;
}

/* An address of another space becomes null. */
static uint64_t from_generic(const struct lw_issue *issue, enum lw_space space, uint64_t address) {
  if (!is_short(space) || space_of(address) != space)
    return is_short(space) ? 0 : address;
  if (index_of(address) > LW_MAX_SHORT_INDEX)
    lw_refuse_launch(issue->state, "a lane has more than %d private variables at once",
                     LW_MAX_SHORT_INDEX);
  return lw_short_address(address);
}

struct found_object {
  struct lw_memory_place place;
  const char *name;
  size_t size;
  unsigned skew;
};

static bool find_private(const struct lw_issue *issue, uint32_t slot, struct found_object *found) {
  const struct lw_code *code = issue->state->code;
  const struct lw_call_chain *chain = issue->chain;
  while (chain && slot < chain->first_slot)
    chain = chain->caller;
  const struct lw_frame *frame = chain ? &chain->routine->frame : code->statics;
  slot -= chain ? chain->first_slot : 0;
  if (slot >= frame->slot_count)
    return false;
  const struct lw_object *object = &code->objects[frame->slots[slot].object];
  *found = (struct found_object){{.row = (chain ? chain->first_row : 0) + frame->slots[slot].row},
                                 object->name,
                                 object->size,
                                 0};
  return true;
}

static inline bool find_object(const struct lw_issue *issue, uint64_t address,
                               struct found_object *found) {
  const struct lw_executor_state *state = issue->state;
  uint32_t index = index_of(address);
  struct lw_memory_region *region;
  if (space_of(address) == LW_SPACE_GLOBAL && index < state->region_count)
    region = &state->regions[index];
  else if (space_of(address) == LW_SPACE_SHARED && index < state->shared_count)
    region = &issue->subgroup->group->shared[index];
  else
    return space_of(address) == LW_SPACE_PRIVATE && find_private(issue, index, found);
  *found = (struct found_object){{.region = region}, region->name, region->size, region->skew};
  return true;
}

static bool outgrows_guess(const struct found_object *object, int64_t offset, unsigned size) {
  enum { ROOMIEST_GPU = 227 << 10 }; /* a block's shared memory at compute capability 9.0 */
  return object->place.region && object->place.region->size_is_guess && offset >= 0 &&
         offset < ROOMIEST_GPU && (uint64_t)offset + size > object->size;
}

static void ask_for_shared(struct lw_executor_state *state, const struct found_object *object,
                           int64_t offset) {
  state->execution->lacks_shared |= !state->stopped;
  lw_refuse_launch(state,
                   "the kernel uses byte %" PRId64 " of %s, which has %zu bytes by default; give "
                   "the size of its shared memory with --shared",
                   offset, object->name, object->size);
}

static bool __attribute__((cold))
stop_at_access(const struct lw_issue *issue, unsigned lane, const struct lw_wanted_access *wanted,
               uint64_t address) {
  const char *noun = lw_access_name(wanted->kind);
  lw_lane_set bit = lw_lane_bit(lane);
  struct found_object object = {0};
  bool found = find_object(issue, address, &object);
  int64_t offset = offset_of(address) - object.skew;
  if (!found)
    lw_stop_launch(issue, LW_FAULT_OUT_OF_RANGE, bit, "this %s goes through %s", noun,
                   address >> 32 && address < (uint64_t)-SHORT_START
                       ? "a pointer to no buffer or live variable"
                       : "a null pointer, or one that is not of its state space");
  else if (offset >= STRAYED / 2 && offset < 3 * STRAYED / 2)
    lw_stop_launch(issue, LW_FAULT_OUT_OF_RANGE, bit,
                   "this %s of %s has an index outside its array", noun, object.name);
  else if (outgrows_guess(&object, offset, wanted->size))
    ask_for_shared(issue->state, &object, offset);
  else if (offset < 0 || (uint64_t)offset + wanted->size > object.size)
    lw_stop_launch(issue, LW_FAULT_OUT_OF_RANGE, bit,
                   "this %s of %u bytes is at byte %" PRId64 " of %s, which has %zu bytes", noun,
                   wanted->size, offset, object.name, object.size);
  else if (address % wanted->alignment && object.skew % wanted->alignment)
    lw_stop_launch(issue, LW_FAULT_MISALIGNED, bit,
                   "this %s needs a multiple of %u, and %s may lie at any multiple of %u among the "
                   "other shared variables; declare it with that alignment",
                   noun, wanted->alignment, object.name, object.skew);
  else if (address % wanted->alignment)
    lw_stop_launch(issue, LW_FAULT_MISALIGNED, bit,
                   "this %s is at byte %" PRId64 " of %s, which is not a multiple of %u", noun,
                   offset, object.name, wanted->alignment);
  else if (wanted->kind != LW_ACCESS_READ && object.place.region && object.place.region->read_only)
    lw_stop_launch(issue, LW_FAULT_OUT_OF_RANGE, bit, "this %s is to %s, which is read-only", noun,
                   object.name);
  else
    lw_stop_launch(issue, LW_FAULT_OUT_OF_RANGE, bit,
                   "this %s is for global memory, and %s is not there", noun, object.name);
  return false;
}

bool lw_find_place(const struct lw_issue *issue, unsigned lane,
                   const struct lw_wanted_access *wanted, struct lw_memory_place *place) {
  enum lw_space space = wanted->space;
  if (wanted->address.unspecified & (is_short(space) ? UINT32_MAX : UINT64_MAX)) {
    lw_stop_at_unspecified(issue, lane, wanted->address.origin, "an address");
    return false;
  }
  uint64_t address = to_generic(space, wanted->address.bits + wanted->offset);
  struct found_object object;
  if (!find_object(issue, address, &object))
    return stop_at_access(issue, lane, wanted, address);
  uint64_t offset = offset_of(address) - object.skew;
  if (offset > object.size || offset + wanted->size > object.size ||
      address & (wanted->alignment - 1) ||
      (wanted->kind != LW_ACCESS_READ && object.place.region && object.place.region->read_only) ||
      (space != LW_SPACE_GENERIC && !is_short(space) && space_of(address) != LW_SPACE_GLOBAL))
    return stop_at_access(issue, lane, wanted, address);
  *place = (struct lw_memory_place){object.place.region, object.place.row, offset,
                                    wanted->address.fed, object.size};
  return true;
}

static uint64_t object_address(const struct lw_issue *issue) {
  const struct lw_instruction *at = issue->at;
  const struct lw_object *object = &issue->state->code->objects[at->target];
  uint64_t address = issue->state->addresses[at->target];
  if (object->space == LW_SPACE_PRIVATE)
    address = lw_generic_address(LW_SPACE_PRIVATE,
                                 object->slot + (object->automatic ? issue->chain->first_slot : 0));
  return from_generic(issue, at->space, address) + at->offset;
}

static uint64_t indexed(const struct lw_instruction *at, uint64_t base, uint64_t bits) {
  int64_t index = lw_extend(at->scalar, bits & lw_all_ones(at->scalar));
  int64_t distance;
  bool strays = (at->target && (uint64_t)index >= at->target) ||
                __builtin_mul_overflow(index, at->offset, &distance) || distance >= STRAYED / 4 ||
                distance <= -STRAYED / 4;
  if (!strays)
    return base + distance;
  return base >> LW_SPACE_SHIFT ? base - offset_of(base) + STRAYED : base;
}

static uint64_t bytes_left(const struct lw_issue *issue, uint64_t address) {
  struct found_object object;
  uint64_t offset = offset_of(address);
  return find_object(issue, address, &object) && offset < object.size ? object.size - offset : 0;
}

static inline uint64_t derived_address(const struct lw_issue *issue, uint64_t address,
                                       uint64_t index) {
  const struct lw_instruction *at = issue->at;
  switch (at->opcode) {
  case LW_DO_TO_GENERIC:
    return to_generic(at->space, address);
  case LW_DO_FROM_GENERIC:
    return from_generic(issue, at->space, address);
  case LW_DO_INDEX:
    return indexed(at, address, index);
  case LW_DO_BYTES_LEFT:
    return bytes_left(issue, address);
  default:
    if (at->space != LW_SPACE_CONSTANT && at->space != LW_SPACE_GLOBAL)
      return space_of(address) == at->space;
    return space_of(address) == LW_SPACE_GLOBAL && index_of(address) < issue->state->region_count &&
           issue->state->regions[index_of(address)].read_only == (at->space == LW_SPACE_CONSTANT);
  }
}

static void derive_with_doubt(const struct lw_issue *issue, unsigned lane) {
  const struct lw_instruction *at = issue->at;
  struct lw_lane_value base = lw_get_operand(issue, 0, lane);
  struct lw_lane_value index = lw_get_operand(issue, 1, lane);
  bool narrow = at->opcode == LW_DO_TO_GENERIC && is_short(at->space);
  bool doubtful = base.unspecified & (narrow ? UINT32_MAX : UINT64_MAX);
  lw_put_result(issue, 0, lane,
                (struct lw_lane_value){
                    derived_address(issue, base.bits, index.bits),
                    doubtful || index.unspecified & lw_all_ones(at->scalar) ? UINT64_MAX : 0,
                    doubtful ? base.origin : index.origin, .fed = base.fed | index.fed});
}

void lw_run_addressing(const struct lw_issue *issue) {
  const struct lw_instruction *at = issue->at;
  const struct lw_row *rows[] = {lw_row_of(issue, at->in[0]), lw_row_of(issue, at->in[1])};
  struct lw_row *result = lw_row_of(issue, at->out[0]);
  if (at->opcode == LW_DO_ADDRESS) {
    lw_fill_row(issue, result, object_address(issue));
  } else if ((rows[0]->unspecified | rows[1]->unspecified) & issue->lanes) {
    LW_EACH_LANE(lane, issue->lanes)
      derive_with_doubt(issue, lane);
  } else if (lw_is_uniform(issue, rows[0]) && lw_is_uniform(issue, rows[1])) {
    lw_fill_row(issue, result,
                derived_address(issue, rows[0]->bits[issue->first], rows[1]->bits[issue->first]));
  } else {
    uint64_t *bits = lw_result_bits(issue, result);
    LW_EACH_LANE(lane, issue->lanes)
      bits[lane - issue->first] = derived_address(issue, rows[0]->bits[lane], rows[1]->bits[lane]);
    lw_commit_row(issue, result, rows, LW_COUNT(rows));
  }
}

void lw_check_index(const struct lw_issue *issue) {
  const struct lw_row *index = lw_row_of(issue, issue->at->in[0]);
  const struct lw_row *length = lw_row_of(issue, issue->at->in[1]);
  LW_EACH_LANE(lane, issue->lanes & ~index->unspecified)
    if (index->bits[lane] >= length->bits[lane])
      lw_stop_launch(issue, LW_FAULT_OUT_OF_RANGE, lw_lane_bit(lane),
                     "this access has the index %" PRId64 " in a row or field of %" PRIu64
                     " elements; C and C++ leave that undefined even within the variable (C11 "
                     "6.5.6, [expr.add])",
                     (int64_t)index->bits[lane], length->bits[lane]);
}
