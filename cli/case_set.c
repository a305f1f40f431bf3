/* Reads the cases that a path names. */
#include "cli/case_set.h"

#include "cli/cli.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static int is_case(const struct dirent *entry) {
  return fnmatch("*.lw", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

bool lw_read_cases(const char *path, struct lw_case_set *set) {
  struct dirent **entries = NULL;
  int count = strcmp(path, "-") == 0 ? -1 : scandir(path, &entries, is_case, alphasort);
  *set = (struct lw_case_set){.is_folder = count >= 0, .count = count < 0 ? 1 : count};
  set->paths = lw_alloc(set->count, sizeof(char *));
  set->cases = lw_alloc(set->count, sizeof(struct lw_case *));
  bool read = set->count;
  if (!read)
    lw_complain(LW_EXIT_USAGE, "%s: the folder has no .lw file", path);
  for (size_t i = 0; i < set->count; i++) {
    const char *slash = entries && path[strlen(path) - 1] == '/' ? "" : "/";
    set->paths[i] =
        entries ? lw_format("%s%s%s", path, slash, entries[i]->d_name) : lw_format("%s", path);
    set->cases[i] = lw_read_case(set->paths[i]);
    read &= set->cases[i] != NULL;
    free(entries ? entries[i] : NULL);
  }
  free(entries);
  return read;
}

void lw_case_set_free(struct lw_case_set *set) {
  for (size_t i = 0; i < set->count; i++) {
    free(set->paths[i]);
    lw_case_free(set->cases[i]);
  }
  free(set->paths);
  free(set->cases);
}
