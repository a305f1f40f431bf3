/* Commands and files, for tests that use the program as a person would. */
#include "tests/support/test.h"

#include <stdarg.h>
#include <sys/wait.h>

char *read_file(const char *path) {
  FILE *from = fopen(path, "r");
  ck_assert_msg(from, "cannot read %s", path);
  char *text;
  size_t size;
  FILE *to = lw_open_text(&text, &size);
  for (int byte; (byte = getc_unlocked(from)) != EOF;)
    putc_unlocked(byte, to);
  fclose(to);
  fclose(from);
  return text;
}

void write_file(const char *path, const char *text) {
  FILE *to = fopen(path, "w");
  ck_assert_msg(to && fputs(text, to) >= 0 && fclose(to) == 0, "cannot write %s", path);
}

const struct ran *shell(const char *format, ...) {
  static struct ran ran;
  va_list arguments;
  char *command;
  va_start(arguments, format);
  ck_assert_int_ge(vasprintf(&command, format, arguments), 0);
  va_end(arguments);
  char *redirected = lw_format("(%s\n) </dev/null >.stdout 2>.stderr", command);
  int status = system(redirected);
  free(redirected);
  free(command);
  free(ran.out);
  free(ran.err);
  ran.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  ran.out = read_file(".stdout");
  ran.err = read_file(".stderr");
  return &ran;
}
