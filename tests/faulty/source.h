/* Reads and rewrites the source that the faulty driver is given. */
#ifndef LW_FAULTY_SOURCE_H
#define LW_FAULTY_SOURCE_H

#include <stdbool.h>

bool is_wrong_result(const char *name);

/* The source with the wrong results that `is_on` picks, for the caller to free. They act only where
 * the expression `armed` is true. */
char *plant_faults(const char *source, bool (*is_on)(const char *name), const char *armed);

/* Whether all the words, joined by '+', occur in a kernel or the functions that it calls.
 * A NULL `kernel` stands for any. */
bool kernel_has(const char *source, const char *kernel, const char *words);

#endif
