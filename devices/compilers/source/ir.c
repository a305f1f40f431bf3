/* Changes to the text of LLVM's IR. */
#include "devices/compilers/source/ir.h"

#include "base/base.h"
#include "base/text.h"
#include "devices/compilers/source/subscripts.h"

#include <stdlib.h>
#include <string.h>

#define ENTRY "\nentry:\n"
#define ALLOCA " = alloca "
#define SPACE_CAST " = addrspacecast "

/* Where the line's alloca has its type; NULL if it is another instruction. */
static const char *allocated_type(const char *line) {
  const char *after_name = line + strspn(line, " ");
  after_name += strcspn(after_name, " \n");
  return strncmp(after_name, ALLOCA, strlen(ALLOCA)) == 0 ? after_name + strlen(ALLOCA) : NULL;
}

static void write_alloca(const char *line, const char *type, FILE *to) {
  const char *name = line + strspn(line, " "), *end = lw_line_after(line);
  const char *alignment = memmem(type, end - type, ", align ", strlen(", align "));
  int named = (int)(type - strlen(ALLOCA) - name), typed = alignment ? (int)(alignment - type) : 0;
  /* A variable of the source has a name, which is in quotes only if it is not ASCII. */
  int quoted = name[named - 1] == '"';
  bool is_numbered = name[1] >= '0' && name[1] <= '9';
  if (!typed || is_numbered || !strchr("[<{%", *type) || type[typed - 1] == '*') {
    fwrite(line, 1, end - line, to);
    return;
  }
  const char *ending = quoted ? ".lw\"" : ".lw";
  fprintf(to, "  %.*s%s" ALLOCA "%.*s", named - quoted, name, ending, (int)(end - type), type);
  fprintf(to, "  %.*s = bitcast %.*s* %.*s%s to %.*s*\n", named, name, typed, type, named - quoted,
          name, ending, typed, type);
}

/* Without optimisation, LLVM selects instructions for one block at a time. So the allocas get a
 * block of their own, and the rest of the function uses a copy of each address:
 *
 *   entry:                         lw.frame:
 *     %a = alloca [4 x i32]          %a.lw = alloca [4 x i32]
 *     ...                            %a = bitcast [4 x i32]* %a.lw to [4 x i32]*
 *                                    br label %entry
 *                                  entry:
 *                                    ...
 *
 * Every version reads `T*`, as `ptr` if it has no typed pointers. */
static char *shield_allocas(const char *ir) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  const char *ir_end = strchr(ir, '\0');
  for (const char *entry; (entry = memmem(ir, ir_end - ir, ENTRY, strlen(ENTRY)));) {
    fprintf(to, "%.*s\nlw.frame:\n", (int)(entry - ir), ir);
    const char *line = entry + strlen(ENTRY), *end = line;
    for (const char *at = line; *at == ' '; at = lw_line_after(at))
      end = allocated_type(at) ? lw_line_after(at) : end;
    for (; line < end; line = lw_line_after(line)) {
      if (allocated_type(line))
        write_alloca(line, allocated_type(line), to);
      else
        fwrite(line, 1, lw_line_after(line) - line, to);
    }
    fputs("  br label %entry" ENTRY, to);
    ir = end;
  }
  fputs(ir, to);
  fclose(to);
  return text;
}

/* The address space of the typed pointer whose type ends at `end`. */
static unsigned long space_of(const char *line, const char *end) {
  const char *open = end[-2] == ')' ? memrchr(line, '(', end - line) : NULL;
  return open ? strtoul(open + 1, NULL, 10) : 0;
}

/* OpenCL's private and generic spaces are one in PTX. clang 14 still casts between them with
 * addrspacecast, which its own reader refuses. */
static void mend_space_casts(char *ir) {
  const char *ir_end = strchr(ir, '\0');
  for (char *cast = ir; (cast = memmem(cast, ir_end - cast, SPACE_CAST, strlen(SPACE_CAST)));
       cast++) {
    const char *end = strchrnul(cast, '\n'), *to = memmem(cast, end - cast, " to ", strlen(" to "));
    const char *from_end = to ? memrchr(cast, '*', to - cast) : NULL;
    const char *to_end = to ? memrchr(to, '*', end - to) : NULL;
    if (from_end && to_end && space_of(cast, from_end + 1) == space_of(to, to_end + 1))
      memcpy(cast, " = bitcast       ", sizeof SPACE_CAST - 1);
  }
}

char *lw_prepare_ir(const char *ir, bool keeps_traps) {
  char *checked = lw_check_subscripts(ir, keeps_traps), *text = shield_allocas(checked);
  free(checked);
  mend_space_casts(text);
  return text;
}
