/* Lets any front end turn PTX with markers into PTX with probes and notes, as a child process. */
#include <jansson.h>
#include <string.h>

#include "cli/command.h"
#include "cli/options.h"
#include "common/hash.h"
#include "common/scoped.h"
#include "common/system/file.h"
#include "instrument/base/settings.h"
#include "instrument/lower/build_notes.h"

enum { MAX_NUMBER = 1 << 24 }; /* of a probe, a line or an outcome */

static bool read_site(json_t *row, struct site_list *list, struct error *error) {
  static const char *const kinds[SITE_KINDS] = {"line", "function", "branch", "condition"};
  const char *kind = "", *decision = "";
  struct site site = {.text = ""};
  json_int_t file = 0, line = 0, last_line = 0, probe = -1, position = 0, outcome = 0;
  json_error_t problem;
  if (json_unpack_ex(row, &problem, JSON_STRICT, "{s:s s:I s:I s?I s?I s?I s?I s?s s?s s?s}", "kind", &kind,
                     "file", &file, "line", &line, "last_line", &last_line, "probe", &probe, "position",
                     &position, "outcome", &outcome, "decision", &decision, "text", &site.text, "cause",
                     &site.cause))
    return failure(error, "site %zu: %s", list->sites.count, problem.text);
  while (site.kind < SITE_KINDS && strcmp(kind, kinds[site.kind])) site.kind++;
  if (site.kind == SITE_KINDS)
    return failure(error, "site %zu: there is no kind \"%s\"", list->sites.count, kind);
  if ((size_t)file >= list->notes.file_count || !line || (probe < 0) != (site.cause != NULL) ||
      (uint64_t)(line | last_line | (probe + 1) | position | outcome) >= MAX_NUMBER)
    return failure(
        error, "site %zu: it needs a listed file, a line, either a probe or a cause, and numbers below %d",
        list->sites.count, MAX_NUMBER);
  site.file = (uint32_t)file;
  site.line = (uint32_t)line;
  site.last_line = (uint32_t)(last_line > line ? last_line : line);
  site.probe = (uint32_t)probe;
  site.position = (uint32_t)position;
  site.outcome = (uint32_t)outcome;
  site.decision = hash_more(hash_bytes(decision, strlen(decision)), &site.position, sizeof site.position);
  if (probe >= list->notes.probe_count) list->notes.probe_count = site.probe + 1;
  LIST_ADD(&list->sites, (struct listed_site){site, NOTES_NO_PROBE, NOTES_NO_PROBE});
  return true;
}

static bool read_file(json_t *name, const char *root, struct notes_file *file, struct error *error) {
  if (!(file->path = json_string_value(name))) return failure(error, "a file's name is no string");
  SCOPED_FREE char *path =
      *file->path == '/' ? must_strdup(file->path) : must_printf("%s/%s", root, file->path);
  SCOPED(buffer_free) struct buffer contents = {0};
  if (!file_read(path, &contents, error)) return false;
  file->hash = hash_bytes(buffer_text(&contents), contents.size);
  return true;
}

/* The list points into `document`. */
static bool read_list(json_t *document, struct site_list *list, struct error *error) {
  struct notes *notes = &list->notes;
  json_t *files = NULL, *sites = NULL;
  json_error_t problem;
  if (json_unpack_ex(document, &problem, JSON_STRICT, "{s:s s:s s:o s:o}", "root", &notes->root, "arch",
                     &notes->arch, "files", &files, "sites", &sites))
    return failure(error, "%s", problem.text);
  if (*notes->root != '/' || !json_array_size(files) || !json_array_size(sites))
    return failure(error,
                   "the list needs an absolute root, and arrays of files and sites that are not empty");
  notes->file_count = json_array_size(files);
  notes->files = must_calloc(notes->file_count, sizeof *notes->files);
  for (size_t i = 0; i < notes->file_count; i++)
    if (!read_file(json_array_get(files, i), notes->root, &notes->files[i], error)) return false;
  notes->source = notes->files[0].path;
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (!read_site(json_array_get(sites, i), list, error)) return false;
  return true;
}

static bool write_lowered(const char *path, const struct site_list *list, struct error *error) {
  SCOPED(buffer_free) struct buffer text = {0}, notes = {0}, out = {0};
  SCOPED(ptx_free) struct ptx ptx = {0};
  SCOPED(lowering_free) struct lowering lowering = {0};
  uint64_t id = 0;
  if (!file_read(path, &text, error) || !ptx_read(buffer_text(&text), text.size, &ptx, error) ||
      !lowering_plan(&ptx, list->notes.probe_count, list->notes.eager, &lowering, error))
    return false;
  build_notes(list, &lowering, &notes, &id);
  lowering_write(&lowering, id, &notes, NULL, &out);
  return (!out.failed && file_write_descriptor(1, out.data, out.size)) ||
         failure(error, "cannot write the result");
}

static int lower(int argc, char **argv) {
  const struct usage usage = {
      "PTX SITES",
      "For the authors of front ends: turns the markers in PTX into probes, adds notes for the sites that "
      "the JSON\n"
      "file SITES lists, and prints the result. It reads CUCOV_LEVEL and CUCOV_EAGER. See ARCHITECTURE.md.",
      "  cucov lower kernel.ptx sites.json > probed.ptx",
      (const struct option_spec[]){{0}},
      .fewest_operands = 2,
      .most_operands = 2};
  char **operands = argv + options_parse(argc, argv, &usage);
  struct settings settings;
  struct error error;
  json_error_t problem;
  json_auto_t *document = json_load_file(operands[1], 0, &problem);
  bool done = (document || failure(&error, "%s:%d: %s", operands[1], problem.line, problem.text)) &&
              settings_read(&settings, &error);
  struct site_list list = {.notes = {.level = done ? settings.level : 0, .eager = done && settings.eager}};
  done = done && read_list(document, &list, &error) && write_lowered(operands[0], &list, &error);
  if (!done) complain("%s", error.message);
  free(list.notes.files);
  free(list.sites.items);
  return done ? STATUS_OK : STATUS_ERROR;
}

COMMAND("lower", "add probes to the PTX of another front end", lower);
