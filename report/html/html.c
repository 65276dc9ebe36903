#include "report/html/html.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/scoped.h"
#include "common/system/file.h"
#include "common/text/terminal.h"
#include "report/base/json_values.h"
#include "report/html/file.h"

extern const char embedded_index_html[], embedded_report_css[], embedded_model_js[], embedded_widgets_js[],
    embedded_highlight_js[], embedded_chart_js[], embedded_overview_js[], embedded_source_js[],
    embedded_main_js[], embedded_folders_js[], embedded_outcomes_js[], embedded_kernels_js[],
    embedded_mcdc_js[];

#define DATA_MARK "@DATA@"
#define FILE_PREFIX "cucov-"

/* Its parts in order. `source` and `data` may be NULL. */
struct page {
  const char *before;
  const struct covered_file *source;
  json_t *data; /* is released */
  const char *after;
};

static void write_source(const struct covered_file *file, FILE *out) {
  if (file->text)
    json_write_bytes(file->text, file->text_size, out);
  else
    fputs("null", out);
  putc(',', out);
}

static bool write_page(const char *folder, const char *name, struct page page, struct error *error) {
  SCOPED_FREE char *path = must_printf("%s/%s", folder, name);
  FILE *out = fopen(path, "we");
  bool ok = out;
  if (out) {
    fputs(page.before, out);
    if (page.source) write_source(page.source, out);
    if (page.data) json_write(json_incref(page.data), out);
    fputs(page.after, out);
    ok = !ferror(out);
    ok &= !fclose(out);
  }
  json_decref(page.data);
  return ok || failure(error, "cannot write %s: %s", path, strerror(errno));
}

static bool make_folders(const char *folder, struct error *error) {
  SCOPED_FREE char *path = must_printf("%s/", folder);
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    struct stat status;
    *slash = 0;
    if (mkdir(path, 0777) && (stat(path, &status) || !S_ISDIR(status.st_mode)))
      return failure(error, "cannot make the folder %s: %s; name another with -o", path, strerror(errno));
    *slash = '/';
  }
  return true;
}

/* An earlier report's source must not be published with this one. */
static void remove_earlier_files(const char *folder) {
  DIR *directory = opendir(folder);
  if (!directory) return;
  for (struct dirent *entry; (entry = readdir(directory));) {
    if (strncmp(entry->d_name, FILE_PREFIX, strlen(FILE_PREFIX))) continue;
    const char *number = entry->d_name + strlen(FILE_PREFIX);
    size_t digits = strspn(number, "0123456789");
    if (digits && !strcmp(number + digits, ".js")) unlinkat(dirfd(directory), entry->d_name, 0);
  }
  closedir(directory);
}

static bool write_file_data(const char *folder, size_t id, const struct covered_file *file,
                            const struct file_sets *sets, struct error *error) {
  SCOPED_FREE char *name = must_printf(FILE_PREFIX "%zu.js", id);
  SCOPED_FREE char *call = must_printf("receiveFile(%zu,", id);
  return write_page(folder, name, (struct page){call, file, html_file_data(file, sets), ");\n"}, error);
}

static bool write_files(const struct coverage *coverage, const struct html_sets *sets, const char *parent,
                        struct error *error) {
  SCOPED_FREE char *folder = must_printf("%s/files", parent);
  bool ok = make_folders(folder, error);
  if (ok) remove_earlier_files(folder);
  SCOPED_FREE struct file_sets *split = html_split_sets(coverage, sets);
  for (size_t i = 0; i < coverage->files.count; i++) {
    if (ok && items_are_present(coverage->files.items[i].items))
      ok = write_file_data(folder, i, &coverage->files.items[i], &split[i], error);
    file_sets_free(&split[i]);
    terminal_progress("writing files", i + 1, coverage->files.count);
  }
  terminal_progress("writing files", 0, 0);
  return ok;
}

static bool write_assets(const char *folder, struct error *error) {
  SCOPED_FREE char *script = must_printf(
      "\"use strict\";\n%s%s%s%s%s%s%s%s%s%s%s", embedded_model_js, embedded_widgets_js,
      embedded_highlight_js, embedded_chart_js, embedded_folders_js, embedded_overview_js,
      embedded_outcomes_js, embedded_kernels_js, embedded_mcdc_js, embedded_source_js, embedded_main_js);
  return write_page(folder, "cucov.js", (struct page){script, .after = ""}, error) &&
         write_page(folder, "cucov.css", (struct page){embedded_report_css, .after = ""}, error);
}

static bool write_index(const char *folder, json_t *data, struct error *error) {
  const char *mark = strstr(embedded_index_html, DATA_MARK);
  SCOPED_FREE char *before = must_strndup(embedded_index_html, (size_t)(mark - embedded_index_html));
  return write_page(folder, "index.html", (struct page){before, NULL, data, mark + strlen(DATA_MARK)}, error);
}

bool report_html(const struct html_input *input, const char *folder, struct error *error) {
  if (!*folder) return failure(error, "-o needs the name of a folder");
  SCOPED(html_sets_free) struct html_sets sets = html_sets_of(input->activity);
  return write_files(input->report->coverage, &sets, folder, error) && write_assets(folder, error) &&
         write_index(folder, html_index_data(input, &sets), error);
}
