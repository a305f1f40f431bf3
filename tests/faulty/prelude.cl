/* The words in which faults.def writes its faults. They need a compiler built on Clang. */

/* `value`, or `change` if it is a T and `condition` holds. Both may call it `v`. */
#define WHEN(T, value, condition, change) ({ \
  __typeof__(value) whole_ = (value); \
  if (__builtin_types_compatible_p(__typeof__(whole_), T)) { \
    T v; \
    __builtin_memcpy(&v, &whole_, sizeof v); \
    if ((condition) && ARMED) v = (change); \
    __builtin_memcpy(&whole_, &v, sizeof v); \
  } \
  whole_; })

#define LANE get_sub_group_local_id()
#define SIZE get_sub_group_size()
#define SHORT_LAST (get_sub_group_id() > 0 && SIZE < get_max_sub_group_size())
#define ACTIVE sub_group_non_uniform_reduce_add(1u)
#define WIDTH get_max_sub_group_size()
#define PARTIAL (ACTIVE < SIZE)
#define ROWS (get_local_size(1) > 1)
#define LANES (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define ID (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
