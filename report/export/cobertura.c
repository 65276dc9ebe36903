#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "analysis/source/locate.h"
#include "common/utf8.h"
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
  for (size_t left = strlen(text), size; left; text += size, left -= size) {
    size = utf8_character_size(text, left);
    bool is_noncharacter =
        size == 3 && (!memcmp(text, "\xEF\xBF\xBE", 3) || !memcmp(text, "\xEF\xBF\xBF", 3));
    if (strchr("<>&\"'\t\n\r", *text))
      buffer_printf(out, "&#%d;", *text);
    else if (!size || is_noncharacter || (unsigned char)*text < ' ')
      buffer_add_text(out, UTF8_REPLACEMENT);
    else
      buffer_add(out, text, size);
    size += !size;
  }
}

static void add_attribute(struct buffer *out, const char *name, const char *value) {
  buffer_printf(out, " %s=\"", name);
  add_escaped(out, value);
  buffer_add_text(out, "\"");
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
  for (size_t i = 0; i < classes->count; i++) {
    const struct covered_file *file = classes->items[i].file;
    if (file->path[0] != '/')
      return must_strndup(file->location, strlen(file->location) - strlen(file->path));
    size_t size = locate_shared_folders(first, file->location);
    if (size < shared) shared = size;
  }
  return must_strndup(first, shared + 1);
}

static void add_class(struct buffer *out, const struct xml_class *class, const char *folder) {
  struct buffer name = {0};
  size_t shared = locate_shared_folders(folder, class->file->location) + 1;
  for (const char *at = folder + shared; *at; at++)
    if (*at == '/') buffer_add_text(&name, "../");
  buffer_add_text(&name, class->file->location + shared);
  buffer_add_text(out, "<class");
  add_attribute(out, "name", buffer_text(&name));
  add_attribute(out, "filename", buffer_text(&name));
  buffer_free(&name);
  add_rates(out, class->counts);
  buffer_add_text(out, ">\n<methods/>\n<lines>\n");
  for (size_t i = 0; i < class->exported.lines.count; i++) {
    const struct exported_line *line = &class->exported.lines.items[i];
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
  char *folder = source_folder(classes), *shown = must_strndup(folder, strlen(folder) - (folder[1] != 0));
  add_escaped(out, shown);
  buffer_add_text(out, "</source></sources>\n<packages>\n<package name=\"\"");
  add_rates(out, all);
  buffer_add_text(out, ">\n<classes>\n");
  for (size_t i = 0; i < classes->count; i++) add_class(out, &classes->items[i], folder);
  buffer_add_text(out, "</classes>\n</package>\n</packages>\n</coverage>\n");
  free(shown);
  free(folder);
}

void report_cobertura(const struct report *report, FILE *out) {
  const struct coverage *coverage = report->coverage;
  class_list classes = {0};
  struct line_counts all = {0};
  size_t dropped = 0;
  for (size_t i = 0; i < coverage->files.count; i++) {
    struct xml_class class = {&coverage->files.items[i], .exported = export_file(&coverage->files.items[i])};
    bool changed = class.file->status == SOURCE_CHANGED;
    if (class.exported.lines.count) export_note_trouble(class.file, "Cobertura", changed);
    if (changed || !class.exported.lines.count) {
      export_free(&class.exported);
      continue;
    }
    for (size_t j = 0; j < class.exported.lines.count; j++) {
      count_line(&class.counts, &class.exported.lines.items[j]);
      count_line(&all, &class.exported.lines.items[j]);
    }
    dropped += class.exported.dropped_outcomes;
    LIST_ADD(&classes, class);
  }
  struct buffer document = {0};
  add_document(&document, &classes, all);
  fwrite(must(document.failed ? NULL : document.data), 1, document.size, out);
  export_note_omissions(coverage, "Cobertura");
  if (dropped)
    complain("Cobertura leaves out %zu %s with no line that counts", dropped,
             kind_name(ITEM_BRANCH, dropped));
  if (document.size > GITLAB_MOST_BYTES)
    complain("GitLab takes at most 10 MiB a file; split this one with --include");
  buffer_free(&document);
  for (size_t i = 0; i < classes.count; i++) export_free(&classes.items[i].exported);
  free(classes.items);
}
