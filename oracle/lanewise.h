/* lanewise: a reference simulator and judge for GPU collectives.
 *
 * Link with `pkg-config --cflags --libs lanewise`. The library prints nothing and has no global
 * state: threads may use it freely, each with a context of its own. It aborts if memory runs out.
 */
#ifndef LANEWISE_H
#define LANEWISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Holds one case, its last simulation, and what a device returned for it. */
struct lanewise;

enum lanewise_verdict {
  LANEWISE_LEGAL,     /* some conforming device could return all of this */
  LANEWISE_ILLEGAL,   /* none could */
  LANEWISE_UNDEFINED, /* the inputs break the dialect's rules, so nothing can be said */
  LANEWISE_NONE,      /* nothing was observed */
  LANEWISE_ERROR      /* bad input, or a call out of order */
};

struct lanewise *lanewise_new(void);
void lanewise_free(struct lanewise *context);

/* Why a call last failed, or gave an illegal or undefined verdict. It belongs to the context. */
const char *lanewise_message(const struct lanewise *context);

/* Replaces the case with the one in the text of a case file. */
bool lanewise_parse(struct lanewise *context, const char *text);

/* Simulates the case, and forgets what was reported. False on bad input or undefined behaviour.
 * A NULL dialect is the case's, or else cuda; a zero width is the case's, or else the dialect's.
 * `subgroups` and `lanes` give each local id's place; with both NULL, subgroups are consecutive. */
bool lanewise_simulate(struct lanewise *context, const char *dialect, unsigned width,
                       const unsigned *subgroups, const unsigned *lanes);

/* The next two address the values of an observed variable, or of a global or device array.
 * `index` is the local id or the cell. Where there are more values it counts on, over components
 * (a mask has two of 64 bits, the low one first), loop turns, groups, launches, and then the
 * variable's next `observe`. A value is its bit pattern, zero-extended. */

/* Gets one right answer. False if the lane is inactive, or the value unspecified or not there. */
bool lanewise_expected(struct lanewise *context, const char *name, size_t index, uint64_t *bits);

/* Notes what a device returned. Report each active lane, and each cell that may have changed. */
bool lanewise_report(struct lanewise *context, const char *name, size_t index, uint64_t bits);

/* Judges all that was reported since the simulation. */
enum lanewise_verdict lanewise_judge(struct lanewise *context);

/* Judges one observation, as `lanewise eval` does a line. It needs no case, and changes none. */
enum lanewise_verdict lanewise_judge_observation(struct lanewise *context, const char *json);

#ifdef __cplusplus
}
#endif

#endif
