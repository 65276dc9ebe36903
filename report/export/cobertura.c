#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "analysis/source/locate.h"
#include "common/scoped.h"
#include "common/text/utf8.h"
#include "report/export/export.h"

enum { GITLAB_MOST_BYTES = 10 << 20 };

struct line_counts {
  size_t lines, covered, outcomes, taken;
};

struct xml_class {
  const struct covered_file *file;
  struct exported_file exported;
  struct line_counts counts;
};

typedef LIST(struct xml_class) class_list;

/* XML 1.0 cannot hold most control characters, U+FFFE or U+FFFF, not even escaped. */
static void add_escaped(struct buffer *out, const char *text) {
  SCOPED_FREE char *repaired = utf8_repaired(text);
  for (char *at = repaired; *at; at++) {
    if (!strncmp(at, "\xEF\xBF\xBE", 3) || !strncmp(at, "\xEF\xBF\xBF", 3)) at[2] = UTF8_REPLACEMENT[2];
    if (strchr("<>&\"'\t\n\r", *at))
      buffer_printf(out, "&#%d;", *at);
    else if ((unsigned char)*at < ' ')
      buffer_add_text(out, UTF8_REPLACEMENT);
    else
      buffer_add(out, at, 1);
  }
}

static double rate(size_t part, size_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

static void add_rates(struct buffer *out, struct line_counts counts) {
  buffer_printf(out, " line-rate=\"%.6g\" branch-rate=\"%.6g\" complexity=\"0\"",
                rate(counts.covered, counts.lines), rate(counts.taken, counts.outcomes));
}

static void count_line(struct line_counts *counts, const struct exported_line *line) {
  counts->lines++;
  counts->covered += line->covered;
  counts->outcomes += line->outcome_count;
  counts->taken += line->taken_count;
}

/* The root that stored paths are relative to, or else the folder that holds all files. It ends in a slash. */
static char *source_folder(const class_list *classes) {
  if (!classes->count) return must_strdup("/");
  const char *first = classes->items[0].file->location;
  size_t shared = SIZE_MAX;
  EACH(class, classes) {
    const struct covered_file *file = class->file;
    if (file->path[0] != '/')
      return must_strndup(file->location, strlen(file->location) - strlen(file->path));
    shared = MIN(shared, locate_shared_folders(first, file->location));
  }
  return must_strndup(first, shared + 1);
}

static void add_class(struct buffer *out, const struct xml_class *class, const char *folder) {
  SCOPED(buffer_free) struct buffer name = {0};
  size_t shared = locate_shared_folders(folder, class->file->location) + 1;
  for (const char *at = folder + shared; *at; at++)
    if (*at == '/') buffer_add_text(&name, "../");
  add_escaped(&name, class->file->location + shared);
  buffer_printf(out, "<class name=\"%s\" filename=\"%s\"", must_text(&name), must_text(&name));
  add_rates(out, class->counts);
  buffer_add_text(out, ">\n<methods/>\n<lines>\n");
  EACH(line, &class->exported.lines) {
    buffer_printf(out, "<line number=\"%u\" hits=\"%d\"", line->number, line->covered);
    if (line->outcome_count)
      buffer_printf(out, " branch=\"true\" condition-coverage=\"%zu%% (%zu/%zu)\"",
                    100 * line->taken_count / line->outcome_count, line->taken_count, line->outcome_count);
    buffer_add_text(out, "/>\n");
  }
  buffer_add_text(out, "</lines>\n</class>\n");
}

static void add_document(struct buffer *out, const class_list *classes, struct line_counts all) {
  buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage");
  add_rates(out, all);
  buffer_printf(out,
                " lines-covered=\"%zu\" lines-valid=\"%zu\" branches-covered=\"%zu\" branches-valid=\"%zu\""
                " version=\"cucov " CUCOV_VERSION "\" timestamp=\"%lld\">\n<sources><source>",
                all.covered, all.lines, all.taken, all.outcomes, (long long)time(NULL));
  SCOPED_FREE char *folder = source_folder(classes),
                   *shown = must_strndup(folder, strlen(folder) - (folder[1] != 0));
  add_escaped(out, shown);
  buffer_add_text(out, "</source></sources>\n<packages>\n<package name=\"\"");
  add_rates(out, all);
  buffer_add_text(out, ">\n<classes>\n");
  EACH(class, classes) add_class(out, class, folder);
  buffer_add_text(out, "</classes>\n</package>\n</packages>\n</coverage>\n");
}

void report_cobertura(const struct report *report, FILE *out) {
  const struct coverage *coverage = report->coverage;
  class_list classes = {0};
  struct line_counts all = {0};
  size_t dropped = 0;
  EACH(file, &coverage->files) {
    struct xml_class class = {file, .exported = export_file(file)};
    if (!class.exported.lines.count || !export_takes(file, &cobertura_format)) {
      export_free(&class.exported);
      continue;
    }
    EACH(line, &class.exported.lines) {
      count_line(&class.counts, line);
      count_line(&all, line);
    }
    dropped += class.exported.outcomes.count - class.counts.outcomes;
    LIST_ADD(&classes, class);
  }
  SCOPED(buffer_free) struct buffer document = {0};
  add_document(&document, &classes, all);
  fputs(must_text(&document), out);
  export_note_omissions(coverage, "Cobertura");
  if (dropped)
    complain("Cobertura leaves out %zu %s with no line that counts", dropped,
             kind_name(ITEM_BRANCH, dropped));
  if (document.size > GITLAB_MOST_BYTES)
    complain("GitLab takes at most 10 MiB a file; split this one with --include");
  EACH(class, &classes) export_free(&class->exported);
  free(classes.items);
}
