/* The database as commands use it: with messages and exit statuses. */
#include "cli/database.h"

#include "reports/plain.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int complain_of(const struct lw_store_failure *failure) {
  char *text = lw_plain(failure->text, strlen(failure->text), LW_KEEP_LINE, NULL);
  int status = lw_complain(failure->environment ? LW_EXIT_ENVIRONMENT : LW_EXIT_USAGE, "%s", text);
  free(text);
  return status;
}

int lw_open_database(const char *path, enum lw_access access, struct lw_store **store) {
  signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files then acts as a full disk does */
  struct lw_store_failure failure;
  *store = lw_store_open(path, access, &failure);
  return *store ? LW_EXIT_DONE : complain_of(&failure);
}

int lw_complain_of_store(struct lw_store *store) {
  struct lw_store_failure failure = lw_store_failure(store);
  return complain_of(&failure);
}

int lw_resolve_id(struct lw_store *store, const char *id, struct lw_target *target) {
  if (!lw_store_resolve(store, id, target))
    return lw_complain_of_store(store);
  if (target->mismatch)
    return LW_EXIT_DONE;
  return lw_complain(LW_EXIT_USAGE,
                     "there is no mismatch or bug '%s'; 'lanewise list' shows the bugs, and "
                     "'lanewise list --mismatches' the mismatches",
                     id);
}

void lw_print_plain(FILE *to, const char *text, bool lines) {
  if (!text)
    return;
  char *plain = lw_plain(text, strlen(text), lines ? LW_KEEP_LINES : LW_KEEP_LINE, NULL);
  fputs(plain, to);
  free(plain);
}

const char *lw_name_option(struct argp_state *state, const char *option, const char *text,
                           const char *const *names, size_t count) {
  char choices[256] = "";
  for (size_t i = 0; i < count; i++) {
    if (!strcasecmp(text, names[i]))
      return names[i];
    size_t length = strlen(choices);
    snprintf(choices + length, sizeof choices - length, "%s%s", i ? ", " : "", names[i]);
  }
  argp_error(state, "%s takes one of %s; not '%s'", option, choices, text);
  return NULL;
}

struct json_object *lw_json_text(const char *text) {
  char *plain = text ? lw_plain(text, strlen(text), LW_KEEP_UTF8, NULL) : NULL;
  struct json_object *string = plain ? json_object_new_string(plain) : NULL;
  free(plain);
  return string;
}
