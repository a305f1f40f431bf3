/* How an attempt failed, and whether two failed in the same way. */
#ifndef LW_SYMPTOM_H
#define LW_SYMPTOM_H

#include "devices/worker/attempt.h"
#include "reports/store/evidence.h"

/* The part of an attempt's results that is in question. */
enum lw_aspect { LW_RESULTS, LW_EVENNESS };

struct lw_symptom {
  enum lw_kind kind;
  enum lw_aspect aspect;
  bool wrong_width; /* in the aspect of evenness: it is not the required one */
  bool while_compiling;
  bool is_flaw;         /* it is refused only as invalid, and runs right all the same */
  bool aborts;          /* with a message of the driver's, which `words` has */
  const char *compiler; /* the front end that failed, or NULL if the driver did */
  char words[96];       /* of a crash or a refusal, as lw_plain_words() gives them */
  char quoted[96];      /* the same line, as lw_quote_log() gives it */

  /* For a crash, a hang or a refusal, the step blamed is only the likeliest. It is the case's
   * step_count if the lane report is at fault, or there is no step. */
  size_t blamed;
  enum lw_op op;
  enum lw_mask_class mask;

  /* The rest is known only if the kernel ran to its end. */
  struct lw_mapping mapping; /* its width is 0 if there was none to be seen */
  bool of_flow; /* a lane skipped a block or entered one wrongly, whichever step is blamed later */
  size_t seen;  /* the first wrong `observe`, or else the case's step_count */
  unsigned launch;
  unsigned group;
  unsigned turn;
  unsigned item; /* the local id of the first wrong lane, if lanes were observed */
};

/* False if the attempt did not fail in that aspect. */
bool lw_find_symptom(const struct lw_attempt *attempt, enum lw_aspect aspect,
                     struct lw_symptom *symptom);

/* Whether a driver implements the operation by itself, so that its being wrong says which code is.
 * Blame for the others moves between a branch, a store and a load as observations come and go. */
bool lw_is_built_in(enum lw_op op);

/* Whether the attempt failed in the same way as `like`; if so, `symptom` is its own. */
bool lw_fails_like(const struct lw_attempt *attempt, const struct lw_symptom *like,
                   struct lw_symptom *symptom);

#endif
