#include "instrument/cxx/rewrite.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "device/layout.h"
#include "instrument/base/snippets.h"

extern const char embedded_probes_inc[];

/* The first line marker names the unit, so it stays first. It is repeated after the definitions. */
static void add_definitions(const struct tokens *tokens, const struct scan *scan,
                            const struct scan_options *options, const char *spelling, struct buffer *out) {
  const struct snippet_value values[] = {
      {"stride", NULL, PROBE_VARIABLE_STRIDE},
      {"always_inline", scan->has_other_targets ? "" : "__attribute__((always_inline))", 0},
      {"hit", NULL, CUCOV_HIT_BYTE},
      {"padded_count", NULL, (scan->probe_count + 64ULL) / 64 * 64},
      {"is_constant", options->gcc ? "__cucov_is_constant(1)" : "__builtin_is_constant_evaluated()", 0},
      {"uncached", options->gcc >= 13 ? "const __cucov_new & = __cucov_new()" : "", 0},
      {"and_uncached", options->gcc >= 13 ? ", const __cucov_new & = __cucov_new()" : "", 0},
      {0},
  };
  if (*tokens->text == '#') buffer_add(out, tokens->text, strcspn(tokens->text, "\n"));
  buffer_add_text(out, "\n# 1 \"<cucov>\" 3\n");
  if (options->gcc) snippet_add(out, embedded_probes_inc, options->gcc >= 13 ? "new_gcc" : "old_gcc", values);
  snippet_add(out, embedded_probes_inc, spelling, values);
  if (options->level == LEVEL_CONDITION) snippet_add(out, embedded_probes_inc, "operands", values);
}

/* A directive must start its line, and the lines after it must keep their numbers. */
static void start_line_again(const char *text, uint32_t offset, struct buffer *out) {
  unsigned long lines = 1;
  const char *line = text + offset;
  while (line > text) {
    const char *newline = memrchr(text, '\n', (size_t)(line - 1 - text));
    line = newline ? newline + 1 : text;
    if (line[0] == '#' && line[1] == ' ' && isdigit((unsigned char)line[2])) {
      lines += strtoul(line + 2, NULL, 10) - 1;
      break;
    }
    lines++;
  }
  buffer_printf(out, "\n# %lu\n", lines);
}

void rewrite_source(const struct tokens *tokens, const struct scan *scan, const struct scan_options *options,
                    const char *spelling, const char *more_definitions, struct buffer *out) {
  if (!options->empty_probes) {
    add_definitions(tokens, scan, options, spelling, out);
    buffer_add_text(out, more_definitions);
  }
  size_t copied = 0;
  for (size_t i = 0; i < scan->edits.count;) {
    uint32_t offset = scan->edits.items[i].offset;
    buffer_add(out, tokens->text + copied, offset - copied);
    copied = offset;
    buffer_add_text(out, INSERTION_OPENS);
    for (; i < scan->edits.count && scan->edits.items[i].offset == offset; i++)
      buffer_add_text(out, scan->edits.items[i].text);
    buffer_add_text(out, INSERTION_CLOSES);
    const char *next = tokens->text + offset;
    if (offset && next[-1] == '\n' && next[strspn(next, " \t")] == '#')
      start_line_again(tokens->text, offset, out);
  }
  buffer_add(out, tokens->text + copied, tokens->size - copied);
}
