#include "instrument/cxx/rewrite.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/scoped.h"
#include "device/layout.h"
#include "instrument/base/snippets.h"

extern const char embedded_probes_inc[];

const char *rewrite_spaces(const struct scan_options *options) {
  return options->is_without_cuda ? "" : "__attribute__((host)) __attribute__((device))";
}

/* Unoptimised, Clang gives each inlined call's argument a place in the frame. */
static const char *spell_inlining(const struct tokens *tokens, const struct scan *scan,
                                  const struct scan_options *options) {
  bool would_grow_frames = tokens->language != LANGUAGE_CXX && options->unoptimised && !options->gcc;
  if (options->side == SIDE_DEVICE) return "__attribute__((always_inline))";
  return scan->has_other_targets || would_grow_frames
             ? "__attribute__((no_instrument_function))"
             : "__attribute__((always_inline, no_instrument_function))";
}

void rewrite_add_touch(const char *spelling, bool is_gcc, const char *index, struct buffer *out) {
  const struct snippet_value values[] = {{"hit", NULL, CUCOV_HIT_BYTE},
                                         {"index", index, 0},
                                         {"volatile", is_gcc ? "__volatile__" : "", 0},
                                         {"byte_is", is_gcc ? ": \"m\"" : "\"+m\"", 0},
                                         {"and", is_gcc ? "," : ":", 0},
                                         {0}};
  size_t start = out->size;
  snippet_add(out, embedded_probes_inc, spelling, values);
  for (size_t at = start; at < out->size; at++)
    if (out->data[at] == '\n') out->data[at] = ' ';
}

static void add_host_definitions(const struct tokens *tokens, const struct scan_options *options,
                                 const struct snippet_value *values, struct buffer *out) {
  bool has_templates = tokens->language == LANGUAGE_CXX;
  if (options->gcc && has_templates)
    snippet_add(out, embedded_probes_inc, options->gcc >= 13 ? "new_gcc" : "old_gcc", values);
  snippet_add(out, embedded_probes_inc, has_templates ? "on_host" : "on_host_in_c", values);
}

/* The first line marker names the unit, so it stays first. It is repeated after the definitions. */
static void add_definitions(const struct tokens *tokens, const struct scan *scan,
                            const struct scan_options *options, const char *spelling, struct buffer *out) {
  SCOPED(buffer_free) struct buffer touch = {0};
  if (options->side == SIDE_HOST) rewrite_add_touch(spelling, options->gcc, "N", &touch);
  const struct snippet_value values[] = {
      {"stride", NULL, PROBE_VARIABLE_STRIDE},
      {"spaces", rewrite_spaces(options), 0},
      {"always_inline", spell_inlining(tokens, scan, options), 0},
      {"touch", must_text(&touch), 0},
      {"padded_count", NULL, (scan->probe_count + 64ULL) / 64 * 64},
      {"is_constant", options->gcc ? "__cucov_is_constant(1)" : "__builtin_is_constant_evaluated()", 0},
      {"uncached", options->gcc >= 13 ? "const __cucov_new & = __cucov_new()" : "", 0},
      {"and_uncached", options->gcc >= 13 ? ", const __cucov_new & = __cucov_new()" : "", 0},
      {0},
  };
  if (*tokens->text == '#') buffer_add(out, tokens->text, strcspn(tokens->text, "\n"));
  buffer_add_text(out, "\n# 1 \"<cucov>\" 3\n");
  if (options->side == SIDE_HOST)
    add_host_definitions(tokens, options, values, out);
  else
    snippet_add(out, embedded_probes_inc, spelling, values);
  if (options->level >= LEVEL_CONDITION && tokens->language == LANGUAGE_CXX)
    snippet_add(out, embedded_probes_inc, "operands", values);
  if (options->level >= LEVEL_MCDC)
    snippet_add(out, embedded_probes_inc,
                tokens->language != LANGUAGE_CXX ? "mcdc_in_c"
                : options->side == SIDE_HOST     ? "mcdc_on_host"
                                                 : "mcdc_on_device",
                values);
}

/* nvcc has its host compiler preprocess the text again, with the user's macros. So each name is made a
 * reserved one, in the form that attributes take too. */
static void reserve_names(struct buffer *text) {
  SCOPED(buffer_free) struct buffer old = *text;
  SCOPED(tokens_free) struct tokens tokens = {0};
  struct error ignored;
  *text = (struct buffer){0};
  tokens_read(must_text(&old), old.size, &tokens, &ignored);
  size_t copied = 0;
  EACH(token, &tokens.list) {
    const char *name = old.data + token->offset;
    if (token->symbol < FIRST_NAME || *name == '_') continue;
    buffer_printf(text, "%.*s__%.*s__", (int)(token->offset - copied), old.data + copied, (int)token->length,
                  name);
    copied = token->offset + token->length;
  }
  buffer_add_text(text, old.data + copied);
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
    SCOPED(buffer_free) struct buffer definitions = {0};
    add_definitions(tokens, scan, options, spelling, &definitions);
    if (options->side == SIDE_HOST && !options->is_without_cuda) reserve_names(&definitions);
    buffer_add_text(out, must_text(&definitions));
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
