#include "report/text/annotate.h"

#include <string.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "common/text/lines.h"
#include "report/base/describe.h"
#include "report/base/operands.h"
#include "report/base/print.h"

enum { TAB_WIDTH = 8 };

static void print_mark(FILE *out, const struct item *line, enum side side) {
  static const char *const marks[] = {"ran", "MISSED", "?", ""};
  static const enum colour colours[] = {COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW, COLOUR_DIM};
  enum state state = line ? line->on[side].state : STATE_ABSENT;
  fprintf(out, " %s%-6s%s", terminal_colour(out, colours[state]), marks[state],
          terminal_colour(out, COLOUR_RESET));
}

static void print_code(FILE *out, struct span code) {
  SCOPED(buffer_free) struct buffer text = {0};
  for (size_t i = 0, tab_stop = 0; i < code.size; i++) {
    if (code.bytes[i] == '\t') {
      buffer_printf(&text, "%*s", (int)(TAB_WIDTH - terminal_width(must_text(&text) + tab_stop) % TAB_WIDTH),
                    "");
      tab_stop = text.size;
    } else {
      buffer_add(&text, code.bytes[i] ? &code.bytes[i] : " ", 1);
    }
  }
  print_line(out, COLOUR_RESET, " |%s%s", text.size ? " " : "", buffer_text(&text));
}

/* What the line's own mark already tells needs no remark. */
static bool needs_remark(const struct item *item, const struct item *line, enum side side) {
  struct result result = item->on[side];
  if (result.state == STATE_COVERED || result.state == STATE_ABSENT) return false;
  if (item == line) return result.no_code || result.state == STATE_UNMEASURED;
  return !line || line->on[side].state != result.state;
}

static void print_remarks(FILE *out, const struct covered_file *file, uint32_t number,
                          const char **last_cause) {
  struct items on_line = items_on_line(file->items, number);
  const struct item *line = items_find_line(on_line, number);
  FOR_ITEMS(item, on_line) {
    for (enum side side = SIDE_DEVICE; side <= SIDE_HOST; side++) {
      if (!needs_remark(item, line, side)) continue;
      struct result result = item->on[side];
      const char *cause = result_cause(result);
      if (item == line && last_cause[side] && !strcmp(cause, last_cause[side])) continue;
      SCOPED_FREE char *name = describe_item(item, on_line);
      SCOPED_FREE char *test = item->kind == ITEM_MCDC && !cause
                                   ? operand_describe_test(file, mcdc_decision(on_line, item), item)
                                   : NULL;
      print_line(out, COLOUR_YELLOW, "%20s ^ %s: %s on the %s%s%s", "", name, state_name(result.state),
                 side_name(side),
                 cause  ? ": "
                 : test ? "; it needs "
                        : "",
                 cause  ? cause
                 : test ? test
                        : "");
    }
  }
  for (int side = 0; line && side < SIDES; side++) last_cause[side] = result_cause(line->on[side]);
}

void annotate_file(const struct covered_file *file, FILE *out) {
  print_heading(out, file->path);
  const char *trouble = locate_trouble(file);
  if (trouble)
    print_line(
        out, COLOUR_YELLOW, "This file %s. %s", trouble,
        file->text ? "The text that was built is shown." : "The text that was built is unknown; see --root.");
  if (!file->text) return;
  print_line(out, COLOUR_BOLD, "  line device host");
  SCOPED(lines_free) struct lines source = lines_split(file->text, file->text_size);
  const char *last_cause[SIDES] = {0};
  for (uint32_t number = 1; number <= source.count; number++) {
    const struct item *line = items_find_line(file->items, number);
    fprintf(out, "%6u", number);
    print_mark(out, line, SIDE_DEVICE);
    print_mark(out, line, SIDE_HOST);
    print_code(out, lines_at(&source, number));
    print_remarks(out, file, number, last_cause);
  }
}
