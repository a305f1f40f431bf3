/* The database as commands use it: with messages and exit statuses. */
#ifndef LW_CLI_DATABASE_H
#define LW_CLI_DATABASE_H

#include "cli/cli.h"
#include "reports/store.h"

/* These return LW_EXIT_DONE, or another status after a message. */
int lw_open_database(const char *path, enum lw_access access, struct lw_store **store);
int lw_resolve_id(struct lw_store *store, const char *id, struct lw_target *target);

/* Reports the store's latest failure, and returns the status for it. */
int lw_complain_of_store(struct lw_store *store);

/* Writes a driver's or a user's text with control characters spelt out, as in \x1b, so that it
 * cannot drive a terminal. Newlines and tabs are kept if `lines`. NULL writes nothing. */
void lw_print_plain(FILE *to, const char *text, bool lines);

/* Such text as a JSON string of valid UTF-8. NULL gives null. */
struct json_object *lw_json_text(const char *text);

/* The one of `names` that an option spells, in any letter case. Exits with a message if none. */
const char *lw_name_option(struct argp_state *state, const char *option, const char *text,
                           const char *const *names, size_t count);

#endif
